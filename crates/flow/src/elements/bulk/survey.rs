//! After a step of the bodies: which have come into an outlet, left one, or fallen out of the
//! world.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, ElementId, EventKind, Mask, Time};
use glam::DVec3;

use super::exchange::{count_body, remove_body, retry_blocked_inlets};
use super::{Body, Bulk, LoadAsBody, Payload, Visit, VisitState};
use crate::elements::Element;
use crate::simulation::Simulation;
use crate::transfer::offer::Offer;

/// A run with no duration is given up when bodies have moved for so long, and nothing else has
/// happened.
const MAX_DRIFT: Time = Time(600_000_000_000);

/// An outlet, as bodies meet it.
pub struct OutletBox<'a> {
    pub id: ElementId,
    spec: &'a ir::Outlet,
    inward: Placement,
}

impl<'a> OutletBox<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Outlet) -> OutletBox<'a> {
        OutletBox {
            id,
            spec,
            inward: Placement(spec.opening.frame.0.inverse()),
        }
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.spec
            .opening
            .corners()
            .map(|corner| self.spec.opening.frame.point(corner))
    }

    /// Whether a centre has been in the box on its way, by the slab method. The whole way of a step
    /// counts, so a fast body cannot skip a thin box.
    fn is_crossed(&self, from: DVec3, to: DVec3) -> bool {
        let from = self.inward.point(from);
        let to = self.inward.point(to);
        let reach = self.spec.opening.size / 2.0;
        if from.min(to).cmpgt(reach).any() || from.max(to).cmplt(-reach).any() {
            return false;
        }
        let mut first = 0.0_f64;
        let mut last = 1.0_f64;
        let way = to - from;
        for axis in (0..3).filter(|axis| way[*axis] != 0.0) {
            let [one, other] =
                [-reach[axis], reach[axis]].map(|side| (side - from[axis]) / way[axis]);
            first = first.max(one.min(other));
            last = last.min(one.max(other));
        }
        first <= last
    }
}

/// What a step has done to a body.
enum BodyChange {
    Marked(ElementId, Mask),
    /// It is in the box of this outlet, or no longer in any.
    Held(Option<ElementId>),
    Lost,
}

impl Bulk<'_> {
    /// What the last step has done, with the slot of each body.
    fn gather_changes(&mut self, lone: Mask) -> Vec<(u32, BodyChange)> {
        let Some(rigid) = &self.rigid else {
            return Vec::new();
        };
        let mut rigid = rigid.borrow_mut();
        let mut changes = Vec::new();
        self.is_moving = false;
        for inlet in self.inlets.iter() {
            self.counters[inlet.index()].layers = 0.0;
        }
        for seen in rigid.free_bodies() {
            let slot = seen.id.index();
            let center = seen.center;
            self.bodies
                .resize_with(self.bodies.len().max(slot + 1), || None);
            let body = self.bodies[slot].get_or_insert_with(|| Body::new(&seen, None));
            self.is_moving |= seen.is_awake && body.origin.is_some();
            body.pose = seen.pose;
            body.velocity = seen.velocity;
            let from = std::mem::replace(&mut body.center, center);
            if !std::mem::take(&mut body.is_new) && from == center {
                continue;
            }
            let mut mask = seen.mask;
            let mut holder = None;
            for outlet_box in &self.outlet_boxes {
                match outlet_box.spec.mark {
                    _ if !(mask.meets(outlet_box.spec.mask, lone)
                        && outlet_box.is_crossed(from, center)) => {}
                    Some(_) if body.marked_by.contains(&outlet_box.id) => {}
                    Some(mark) => {
                        body.marked_by.push(outlet_box.id);
                        mask = Mask(mask.0 | mark.0);
                        changes.push((slot as u32, BodyChange::Marked(outlet_box.id, mask)));
                    }
                    None => holder = holder.or(Some(outlet_box.id)),
                }
            }
            let visit = body
                .as_load()
                .and_then(|as_load| as_load.visit)
                .filter(|visit| visit.state != VisitState::Outside);
            if holder != visit.map(|visit| visit.outlet) {
                changes.push((slot as u32, BodyChange::Held(holder)));
            }
        }
        changes.extend(
            rigid
                .take_lost()
                .into_iter()
                .map(|id| (id.index() as u32, BodyChange::Lost)),
        );
        changes
    }
}

impl Simulation<'_, '_> {
    /// Takes in a step of the bodies, and makes the moves that follow from it.
    pub fn follow_bodies(&mut self) -> Result<(), Diagnostic> {
        let was_moving = self.world.bulk.is_moving;
        let lone_mask = self.world.plan.model.physics.lone_mask;
        for (slot, change) in self.world.bulk.gather_changes(lone_mask) {
            let as_load = self
                .world
                .bulk
                .body(slot)
                .and_then(|body| body.as_load().copied());
            let visit = as_load.and_then(|load| load.visit);
            let is_spoken_for = visit.is_some_and(|visit| visit.state == VisitState::SpokenFor);
            match change {
                BodyChange::Marked(outlet, mask) => self.mark(slot, outlet, mask),
                // The vehicle that is coming takes it wherever it is.
                BodyChange::Held(_) | BodyChange::Lost if is_spoken_for => {}
                BodyChange::Held(holder) => match as_load {
                    Some(as_load) => self.move_between_boxes(slot, as_load, holder),
                    None => self.discard(slot, holder),
                },
                BodyChange::Lost => {
                    if let Some(as_load) = as_load {
                        self.move_between_boxes(slot, as_load, None);
                    }
                    self.discard(slot, None);
                }
            }
        }
        if was_moving
            || self
                .world
                .bulk
                .rigid
                .as_ref()
                .is_some_and(|rigid| rigid.borrow().is_awake())
        {
            retry_blocked_inlets(&mut self.world);
        }
        // The last instant of a run has its moves too.
        self.world.kernel.horizon = self.world.kernel.now;
        self.advance();
        self.stop_if_adrift();
        self.run_until(self.world.kernel.now)
    }

    fn mark(&mut self, slot: u32, outlet: ElementId, mask: Mask) {
        let world = &mut self.world;
        let Some(body) = world.bulk.body(slot) else {
            return;
        };
        let id = body.id;
        let mass = body.mass;
        let as_load = body.as_load().copied();
        if let Some(rigid) = &world.bulk.rigid {
            rigid.borrow_mut().set_mask(id, mask);
        }
        count_body(outlet, mass, world);
        if let Some(as_load) = as_load {
            world.emit(outlet, EventKind::Enter, Some(as_load.load));
        }
    }

    /// A load has left the box that it was in, if any, and is now in that of `holder`, if any.
    fn move_between_boxes(
        &mut self,
        slot: u32,
        LoadAsBody {
            load, mut visit, ..
        }: LoadAsBody,
        holder: Option<ElementId>,
    ) {
        if let Some(visit) = visit
            .as_mut()
            .filter(|visit| visit.state == VisitState::Offered)
            && let Element::Outlet(outlet) = &mut self.elements[visit.outlet.index()]
        {
            visit.state = VisitState::Outside;
            outlet.offers.retain(|offer| offer.load != load);
            self.world.vanish(visit.outlet);
            self.world.wake(visit.outlet);
        }
        if let Some(id) = holder
            && let Element::Outlet(outlet) = &mut self.elements[id.index()]
        {
            if self.world.plan.exits[id.index()].all.is_empty() {
                self.world.emit(id, EventKind::Enter, Some(load));
                return self.discard(slot, holder);
            }
            // One that bounces back in has not come anew.
            let earlier = visit.filter(|visit| visit.outlet == id);
            if earlier.is_some() {
                self.world.appear(id)
            } else {
                self.world.enter(id, load)
            }
            let began = earlier.map_or(self.world.kernel.now, |visit| visit.began);
            visit = Some(Visit {
                outlet: id,
                began,
                state: VisitState::Offered,
            });
            outlet.offers.push(Offer::ordinary(load, slot));
            self.world.kernel.make_ready(id, load);
            self.world.wake(id);
        }
        if let Some(as_load) = self.world.bulk.body(slot).and_then(Body::as_load) {
            as_load.visit = visit;
        }
    }

    /// Removes a body that takes no route. If it is a load, its inlet drops it.
    fn discard(&mut self, slot: u32, outlet: Option<ElementId>) {
        if let Some((inlet, Payload::Load(as_load))) =
            remove_body(slot, outlet, &mut self.world).and_then(|body| body.origin)
        {
            self.world.bulk.counters[inlet.index()].dropped += 1;
            self.drop_load(inlet, as_load.load);
        }
    }

    fn stop_if_adrift(&mut self) {
        let now = self.world.kernel.now;
        if !self.world.kernel.total.ends_when_empty || now - self.world.bulk.changed < MAX_DRIFT {
            return;
        }
        self.world.bulk.changed = now;
        if self.is_work_under_way() {
            return;
        }
        if self.world.kernel.total.wip.get() > 0 {
            return self.stop_unfinished();
        }
        if let Some((inlet, _)) = self
            .world
            .bulk
            .bodies
            .iter()
            .flatten()
            .find_map(|body| body.origin.as_ref())
        {
            let inlet = self.world.plan.element(*inlet);
            let message = format!(
                "at {now}, the bodies of `{}` have moved for 10 min, and none has left",
                inlet.name
            );
            let help = "a run with no `duration` goes on until all bodies have left or lie still; give `run` a `duration`";
            self.world.kernel.halt(
                Diagnostic::error(Code::Stranded, message)
                    .label(inlet.span, "")
                    .help(help),
            );
        }
    }
}
