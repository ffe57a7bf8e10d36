//! Inline joints. A belt tells the one before it where the load that it took from there really is.

use diorama_ir::{self as ir, ElementId, Kind, Spacing, Time};

use super::drive::{Bounds, FAR, FineLength, Line, fine_length};
use super::photo_eye::CoverPosition;
use super::{AT_END, Belt, Cargo, Rider};
use crate::plan::{Leg, Link, Plan};
use crate::world::World;

/// What a load that runs from one belt onto the next takes with it.
#[derive(Clone, Copy)]
pub struct Crossing {
    feeder: ElementId,
    /// Beyond this, the load no longer hinders any on the feeder.
    clear_at: FineLength,
    /// How far its head is past the joint, which is less than half a tick's travel.
    pub overrun: FineLength,
}

/// A belt's news for one that feeds it.
#[derive(Clone, Copy)]
pub struct JointNews {
    /// The tail of the last load from there, measured from the joint, while that matters.
    tail: Option<Line>,
    is_jammed: bool,
}

/// What a belt knows of the belts that it joins inline, before it and after it.
#[derive(Default)]
pub struct Joints {
    /// The last load that ran on from a feeder, while that matters to the feeder.
    crossing: Option<(Crossing, Rider)>,
    /// A feeder that is yet to hear that its load is clear.
    former: Option<ElementId>,
    /// The feeders that stop when this belt jams, as one belt would, and what they last heard.
    interlocked: Vec<ElementId>,
    told_jammed: bool,
    /// The belt that took the last load that left, while it sends news.
    pub(super) next: Option<ElementId>,
    /// That load's tail, and the time at which it was there.
    leader: Option<(Line, Time)>,
    /// Whether the next belt is jammed, and this one stops with it.
    pub is_held: bool,
}

impl Joints {
    pub fn new(id: ElementId, spec: &ir::Belt, world: &World) -> Joints {
        let plan = world.plan;
        let is_rigid = |belt: &ir::Belt| !belt.accumulating && !belt.closed;
        let is_interlocked = |link: &&Link| {
            let Kind::Belt(feeder) = &plan.element(link.from).kind else {
                return false;
            };
            let is_only_way =
                plan.exits[link.from.index()].all.len() == 1 && link.route.leaves_at.is_none();
            let is_joint = spec.inline
                && link.leg == Leg::Direct
                && link.route.joins_at.is_none()
                && link.from != id;
            let has_same_speed =
                spec.speed.constant().is_some() && spec.speed.constant() == feeder.speed.constant();
            is_joint && is_only_way && is_rigid(spec) && is_rigid(feeder) && has_same_speed
        };
        let interlocked = plan.inlets[id.index()]
            .iter()
            .map(|link| plan.link(*link))
            .filter(is_interlocked);
        Joints {
            interlocked: interlocked.map(|link| link.from).collect(),
            ..Joints::default()
        }
    }

    pub fn leader(&self, now: Time) -> Option<Line> {
        self.leader.map(|(line, since)| line.later(now - since))
    }

    /// The feeder that this load's tail may still hang over.
    pub fn overhung_by(&self, load: ir::LoadId) -> Option<ElementId> {
        let (crossing, rider) = self.crossing.as_ref()?;
        (rider.load == load).then_some(crossing.feeder)
    }

    pub fn standing_leader(&self) -> Option<ElementId> {
        self.next
            .filter(|_| self.leader.is_some_and(|(line, _)| line.rate == 0))
    }

    pub fn has_news(&self, is_jammed: bool) -> bool {
        self.crossing.is_some()
            || self.former.is_some()
            || !self.interlocked.is_empty() && is_jammed != self.told_jammed
    }

    /// A load has got on at the start.
    pub(super) fn note_entry(&mut self, crossing: Option<Crossing>, rider: Rider) {
        let last = std::mem::replace(
            &mut self.crossing,
            crossing.map(|crossing| (crossing, rider)),
        );
        let last = last
            .map(|(last, _)| last.feeder)
            .filter(|last| Some(*last) != crossing.map(|new| new.feeder));
        self.former = last.or(self.former);
    }

    /// A load has left a sorter or a loop.
    pub fn note_removal(&mut self, load: ir::LoadId) {
        if let Some((crossing, _)) = self.crossing.take_if(|(_, rider)| rider.load == load) {
            self.former = Some(crossing.feeder);
        }
    }
}

impl Belt<'_> {
    /// Whether a load that leaves from this spot by this link runs on inline.
    pub fn runs_on(&self, spot: u32, link: &Link, plan: &Plan) -> bool {
        let is_inline = matches!(&plan.element(link.to).kind, Kind::Belt(next) if next.inline);
        spot == AT_END
            && is_inline
            && link.leg == Leg::Direct
            && link.route.joins_at.is_none()
            && link.to != self.id
    }

    /// The load at the end leaves by this link. Says whether it runs on inline.
    pub(super) fn hand_on(&mut self, link: &Link, overrun: FineLength, world: &mut World) -> bool {
        let runs_on = self.runs_on(AT_END, link, world.plan);
        let (Spacing::Gap(spacing) | Spacing::Pitch(spacing)) = self.spec.spacing;
        world.crossing = runs_on.then_some(Crossing {
            feeder: self.id,
            clear_at: fine_length(spacing),
            overrun,
        });
        self.joints.next = runs_on.then_some(link.to);
        self.joints.leader = None;
        runs_on
    }

    /// The news for each belt that feeds this one and has any to hear.
    pub(super) fn tell_feeders(&mut self, world: &mut World) -> Vec<(ElementId, JointNews)> {
        let ahead = self.ahead(world.kernel.now);
        let is_jammed = self.is_jammed();
        let report = |tail| JointNews { tail, is_jammed };
        let mut news = Vec::new();
        if let Some(former) = self.joints.former.take() {
            news.push((former, report(None)));
        }
        if let Some((crossing, rider)) = self.joints.crossing {
            let bounds = match &self.cargo {
                Cargo::Lane(lane) => lane.last_tail(&ahead),
                Cargo::Track(_) => Bounds::of(ahead.belt.shifted(rider.coordinate)),
            };
            let (tail, lasts) = bounds.course();
            // A tail that has only just stopped has no slack of its own, but the next load needs
            // its exact place.
            let hinders = tail.position - tail.slack.max(ahead.belt.slack) <= crossing.clear_at;
            if !hinders {
                self.joints.crossing = None;
            }
            let next_news = if hinders {
                world.kernel.now + lasts
            } else {
                Time::NEVER
            };
            self.timers.joint.set(next_news, &mut world.kernel.events);
            news.push((crossing.feeder, report(hinders.then_some(tail))));
        }
        if std::mem::replace(&mut self.joints.told_jammed, is_jammed) != is_jammed {
            let told: Vec<_> = news.iter().map(|(feeder, _)| *feeder).collect();
            news.extend(
                self.joints
                    .interlocked
                    .iter()
                    .filter(|one| !told.contains(one))
                    .map(|one| (*one, report(None))),
            );
        }
        for (feeder, report) in &mut news {
            report.is_jammed &= self.joints.interlocked.contains(feeder);
        }
        news
    }

    /// Takes in the news of a belt that this one feeds.
    pub fn follow(&mut self, next: ElementId, report: JointNews, world: &mut World) {
        let mut has_changed =
            std::mem::replace(&mut self.joints.is_held, report.is_jammed) != report.is_jammed;
        if self.joints.next == Some(next) {
            let tail = report.tail.map(|tail| tail.shifted(self.length));
            if tail.is_none() || tail != self.joints.leader(world.kernel.now) {
                self.note_leader(world.kernel.now);
                if self.len() == 0 {
                    // A load of which no more news will come counts as moving on from where it was
                    // last.
                    let last = self
                        .joints
                        .leader(world.kernel.now)
                        .filter(|_| tail.is_none());
                    self.departed_tail = last.map_or(FAR, |last| {
                        last.position - self.drive.odometer(world.kernel.now)
                    });
                }
                self.joints.leader = tail.map(|tail| (tail, world.kernel.now));
                if tail.is_none() {
                    self.joints.next = None;
                }
                has_changed = true;
            }
            if tail.is_none() {
                let overhung = self
                    .eyes
                    .iter_mut()
                    .filter(|eye| matches!(eye.cover, Some((_, CoverPosition::Departed))));
                for eye in overhung {
                    eye.uncover(world);
                    // A rule may have opened a route to the load.
                    world.wake(next);
                }
            }
        }
        if has_changed {
            self.refresh(world);
            world.offer_room(self.id);
        }
    }

    /// Loads that the leader has held back must not jump ahead when it, or this belt, changes pace.
    pub(super) fn note_leader(&mut self, now: Time) {
        if let Some(leader) = self.joints.leader(now).filter(|_| self.len() > 0) {
            self.departed_tail = self
                .departed_tail
                .min(leader.position - self.drive.odometer(now));
        }
    }
}
