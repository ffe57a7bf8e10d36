//! After a step of the bodies: which have come into an outlet, left one, or fallen out of the world.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, ElementId, EventKind, Mask, Time};
use glam::DVec3;

use super::{Body, Bulk, Freight, Standing, Trip, Visit};
use crate::Simulation;
use crate::place::{Offer, Place};

/// A run with no duration is given up when bodies have moved for so long, and nothing else has happened.
const LONGEST_DRIFT: Time = Time(600_000_000_000);

/// An outlet, as bodies meet it.
pub struct Trap<'a> {
    pub id: ElementId,
    spec: &'a ir::Outlet,
    inward: Placement,
}

impl<'a> Trap<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Outlet) -> Trap<'a> {
        Trap {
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

    /// The whole way of a step counts, so a fast body cannot skip a thin box.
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
enum News {
    Marked(ElementId, Mask),
    /// It is in the box of this outlet, or no longer in any.
    Held(Option<ElementId>),
    Lost,
}

impl Bulk<'_> {
    /// By the slots of the bodies.
    fn gather_news(&mut self, lone: Mask) -> Vec<(u32, News)> {
        let Some(rigid) = &self.rigid else {
            return Vec::new();
        };
        let mut rigid = rigid.borrow_mut();
        let mut news = Vec::new();
        self.is_moving = false;
        for inlet in self.inlets.iter() {
            self.books[inlet.index()].layers = 0.0;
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
            for trap in &self.traps {
                match trap.spec.mark {
                    _ if !(mask.meets(trap.spec.mask, lone) && trap.is_crossed(from, center)) => {}
                    Some(_) if body.marked_by.contains(&trap.id) => {}
                    Some(mark) => {
                        body.marked_by.push(trap.id);
                        mask = Mask(mask.0 | mark.0);
                        news.push((slot as u32, News::Marked(trap.id, mask)));
                    }
                    None => holder = holder.or(Some(trap.id)),
                }
            }
            let visit = body
                .trip()
                .and_then(|trip| trip.visit)
                .filter(|visit| visit.standing != Standing::Outside);
            news.extend(
                (holder != visit.map(|visit| visit.outlet))
                    .then_some((slot as u32, News::Held(holder))),
            );
        }
        news.extend(
            rigid
                .take_lost()
                .into_iter()
                .map(|id| (id.index() as u32, News::Lost)),
        );
        news
    }
}

impl Simulation<'_, '_> {
    /// Takes in a step of the bodies, and makes the moves that follow from it.
    pub fn follow_bodies(&mut self) -> Result<(), Diagnostic> {
        let was_moving = self.world.bulk.is_moving;
        for (slot, news) in self
            .world
            .bulk
            .gather_news(self.world.plan.model.physics.lone_mask)
        {
            let trip = self
                .world
                .bulk
                .body(slot)
                .and_then(|body| body.trip().copied());
            match (news, trip) {
                (News::Marked(outlet, mask), _) => self.mark(slot, outlet, mask),
                (
                    _,
                    Some(Trip {
                        visit:
                            Some(Visit {
                                standing: Standing::SpokenFor,
                                ..
                            }),
                        ..
                    }),
                ) => {}
                (News::Held(holder), Some(trip)) => self.shift_load(slot, trip, holder),
                (News::Held(holder), None) => self.discard(slot, holder),
                (News::Lost, _) => {
                    if let Some(trip) = trip {
                        self.shift_load(slot, trip, None);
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
            self.world.stir_inlets();
        }
        // The last instant of a run has its moves too.
        self.world.horizon = self.world.now;
        self.advance();
        self.stop_if_adrift();
        self.run_until(self.world.now)
    }

    fn mark(&mut self, slot: u32, outlet: ElementId, mask: Mask) {
        let world = &mut self.world;
        let Some(body) = world.bulk.body(slot) else {
            return;
        };
        let id = body.id;
        let mass = body.mass;
        let trip = body.trip().copied();
        if let Some(rigid) = &world.bulk.rigid {
            rigid.borrow_mut().set_mask(id, mask);
        }
        world.count_body(outlet, mass);
        if let Some(trip) = trip {
            world.happen(outlet, EventKind::Enter, Some(trip.load));
        }
    }

    /// A load has left the box that it was in, if any, and is now in that of `holder`, if any.
    fn shift_load(
        &mut self,
        slot: u32,
        Trip {
            load, mut visit, ..
        }: Trip,
        holder: Option<ElementId>,
    ) {
        if let Some(visit) = visit
            .as_mut()
            .filter(|visit| visit.standing == Standing::Offered)
            && let Place::Outlet(outlet) = &mut self.places[visit.outlet.index()]
        {
            visit.standing = Standing::Outside;
            outlet.offers.retain(|offer| offer.load != load);
            self.world.vanish(visit.outlet);
            self.world.wake(visit.outlet);
        }
        if let Some(id) = holder
            && let Place::Outlet(outlet) = &mut self.places[id.index()]
        {
            if self.world.plan.exits[id.index()].all.is_empty() {
                self.world.happen(id, EventKind::Enter, Some(load));
                return self.discard(slot, holder);
            }
            // One that bounces back in has not come anew.
            let earlier = visit.filter(|visit| visit.outlet == id);
            if earlier.is_some() {
                self.world.appear(id)
            } else {
                self.world.enter(id, load)
            }
            let began = earlier.map_or(self.world.now, |visit| visit.began);
            visit = Some(Visit {
                outlet: id,
                began,
                standing: Standing::Offered,
            });
            outlet.offers.push(Offer::ordinary(load, slot));
            self.world.make_ready(id, load);
            self.world.wake(id);
        }
        if let Some(trip) = self.world.bulk.body(slot).and_then(Body::trip) {
            trip.visit = visit;
        }
    }

    /// Removes a body that takes no route. If it is a load, its inlet drops it.
    fn discard(&mut self, slot: u32, outlet: Option<ElementId>) {
        if let Some((inlet, Freight::Load(trip))) = self
            .world
            .remove_body(slot, outlet)
            .and_then(|body| body.origin)
        {
            self.world.bulk.books[inlet.index()].dropped += 1;
            self.drop_load(inlet, trip.load);
        }
    }

    fn stop_if_adrift(&mut self) {
        let now = self.world.now;
        if !self.world.total.ends_when_empty || now - self.world.bulk.changed < LONGEST_DRIFT {
            return;
        }
        self.world.bulk.changed = now;
        if self.is_work_under_way() {
            return;
        }
        if self.world.total.wip.get() > 0 {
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
            self.world.halt(
                Diagnostic::error(Code::Stranded, message)
                    .label(inlet.span, "")
                    .help(help),
            );
        }
    }
}
