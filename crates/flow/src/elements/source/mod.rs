//! A source creates loads, and holds those that cannot leave yet.

mod arrivals;
mod clock_attributes;
mod gaps;
mod handover;
mod observe;

use std::collections::VecDeque;

use diorama_base::source::Span;
use diorama_formula::sampler;
use diorama_ir::{self as ir, Arrivals, ElementId, LoadId, Time, Timing, Value, WhenBlocked};

use self::arrivals::ArrivalProcess;
use self::clock_attributes::ClockAttributes;
use self::gaps::SteppedGaps;
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile};
use crate::elements::stops::Interruption;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, owner};
use crate::kernel::link::Way;
use crate::services::calendar::Calendar;
use crate::services::load_factory::LoadFactory;
use crate::services::resources::claim::ClaimNews;
use crate::services::triggers::{Trigger, create_together};
use crate::transfer::offer::Offer;
use crate::world::World;

/// Where loads come into the model.
pub struct Source<'a> {
    id: ElementId,
    spec: &'a ir::Source,
    process: ArrivalProcess<'a>,
    factory: LoadFactory<'a>,
    /// The loads that it offers, oldest first.
    backlog: VecDeque<LoadId>,
    /// How many more it may create.
    left: u64,
    created: u64,
    dropped: u64,
    when_blocked: WhenBlocked,
    /// Whether its next creation is in the event queue, or waits for a held load to leave.
    has_next: bool,
    /// Whether it is saturated and off shift, and so offers nothing.
    is_off_shift: bool,
    /// Whether it creates one load at a time, at gaps that nothing in the model affects.
    has_fast_path: bool,
    batch: Option<Box<BoundFormula<'a>>>,
    calendar: Option<Calendar<'a>>,
    /// The attributes that a saturated source evaluates again, if there are any.
    clock_attributes: Option<Box<ClockAttributes<'a>>>,
}

impl<'a> Declared<'a> for Source<'a> {
    type Spec = ir::Source;

    fn profile(_: &ir::Source) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, spec: &'a ir::Source, world: &mut World<'a, '_>) -> Self {
        let process = match &spec.timing {
            Timing::Saturated => ArrivalProcess::Saturated { uncreated: 0 },
            Timing::Every {
                gap,
                stepped: Some(stepped),
                ..
            } => ArrivalProcess::Stepped(Box::new(SteppedGaps::new(id, gap, stepped, world))),
            Timing::Every { gap, .. } => {
                ArrivalProcess::Every(BoundFormula::of(id, "every", gap, &world.kernel))
            }
            Timing::Rate(rate) => {
                let gaps = world.kernel.stream(&[world.name(id), "rate"]);
                ArrivalProcess::Poisson {
                    rate: Box::new(BoundFormula::of(id, "rate", rate, &world.kernel)),
                    gaps,
                    is_arrival_due: false,
                }
            }
            Timing::Arrivals(arrivals) => ArrivalProcess::Listed { arrivals, next: 0 },
            Timing::On { .. } => {
                let trigger = Trigger::new(id, spec, world);
                world.triggers.add(id, trigger);
                ArrivalProcess::Triggered
            }
        };
        let has_own_gaps =
            matches!(&spec.timing, Timing::Every { gap, .. } if sampler(gap).is_some());
        let is_saturated = matches!(process, ArrivalProcess::Saturated { .. });
        let mut source = Source {
            clock_attributes: is_saturated
                .then(|| ClockAttributes::new(id, spec, world))
                .flatten()
                .map(Box::new),
            id,
            spec,
            process,
            factory: LoadFactory::of_source(id, spec, world),
            backlog: VecDeque::new(),
            left: spec.limit.unwrap_or(u64::MAX),
            created: 0,
            dropped: 0,
            when_blocked: spec.when_blocked,
            has_next: false,
            is_off_shift: false,
            has_fast_path: has_own_gaps
                && spec.batch.is_none()
                && spec.when_blocked == WhenBlocked::Queue,
            batch: BoundFormula::optional(id, "batch", &spec.batch, &world.kernel).map(Box::new),
            calendar: Calendar::of(spec.shift, world),
        };
        match spec.timing {
            Timing::Every { first, .. } => source.schedule(source.after(first, world), world),
            Timing::Saturated => source.schedule(source.after(Time::ZERO, world), world),
            _ => source.schedule_next(world),
        }
        source
    }
}

impl<'a> Behavior<'a> for Source<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    /// The main loop calls `on_plain_event` itself, so this is kept out of the general dispatch.
    #[inline(never)]
    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        if matches!(event.phase(), Phase::DROP | Phase::LATE_DROP) {
            return self.give_up(world).map(FollowUp::Drop);
        }
        if self.has_fast_path {
            // With moves pending, no load leaves at once.
            self.on_plain_event(false, world);
        } else {
            self.on_event_general(world);
        }
        None
    }

    fn interrupt(&mut self, _: Option<u32>, change: Interruption, world: &mut World) {
        self.set_shift(matches!(change, Interruption::Shift(Some(_))), world);
    }

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.has_fast_path
    }

    /// Handles an arrival at a plain source. If the new load can leave at once, it gives that and its way, which
    /// needs `is_only_step`.
    #[inline(always)]
    pub fn on_plain_event(
        &mut self,
        is_only_step: bool,
        world: &mut World<'a, '_>,
    ) -> Option<(LoadId, Way)> {
        let load = self.factory.draw(world);
        self.left -= 1;
        self.schedule_next(world);
        let Some(way) = world.direct_way(self.id, load, is_only_step && self.backlog.is_empty())
        else {
            world.wakeups.moves_after = Phase::CHOOSE;
            self.count_created(load, world);
            self.backlog.push_back(load);
            world.wake(self.id);
            return None;
        };
        self.created += 1;
        world.kernel.occupancies[self.id.index()]
            .stay
            .record(Time::ZERO);
        world.kernel.count_creation_of(self.id, load);
        Some((load, way))
    }

    #[inline(never)]
    fn on_event_general(&mut self, world: &mut World<'a, '_>) {
        // Only a look for a move lifts this again, so there must be one even if nothing is created.
        world.wakeups.moves_after = Phase::CHOOSE;
        world.wake(self.id);
        if !self.create(world) {
            return;
        }
        match self.when_blocked {
            WhenBlocked::Queue => {}
            WhenBlocked::Wait if world.kernel.content(self.id) > 0 => return,
            WhenBlocked::Wait => {}
            WhenBlocked::Drop => self.schedule_drop(world),
        }
        self.schedule_next(world);
    }

    /// Creates the loads that are due, and says whether it has come to an arrival.
    fn create(&mut self, world: &mut World<'a, '_>) -> bool {
        match &mut self.process {
            ArrivalProcess::Saturated { .. } => {
                self.has_next = false;
                self.replenish(world);
                return false;
            }
            ArrivalProcess::Poisson {
                is_arrival_due: false,
                ..
            } => {
                self.schedule_next(world);
                return false;
            }
            ArrivalProcess::Stepped(gaps) => {
                if let Some(next_look) = gaps.go_on(self.calendar, world) {
                    self.schedule(next_look, world);
                    return false;
                }
            }
            ArrivalProcess::Triggered => {
                self.take_over_fired_loads(world);
                return true;
            }
            _ => {}
        }
        create_together(world, |world| {
            for _ in 0..self.batch_size(world) {
                let load = match self.process {
                    ArrivalProcess::Listed { arrivals, next } => self.listed(arrivals, next, world),
                    _ => self.factory.draw(world),
                };
                self.hold(load, world);
                if world.kernel.stop.is_some() {
                    break;
                }
            }
        });
        if let ArrivalProcess::Listed { next, .. } = &mut self.process {
            *next += 1;
        }
        true
    }

    /// Offers what events have created, and creates what they have left for a time when that is
    /// allowed.
    fn take_over_fired_loads(&mut self, world: &mut World) {
        self.has_next = false;
        let is_on_shift = self
            .calendar
            .is_none_or(|calendar| calendar.is_on(world.kernel.now));
        loop {
            let is_waiting =
                self.when_blocked == WhenBlocked::Wait && world.kernel.content(self.id) > 0;
            let Some(trigger) = world.triggers.get_mut(self.id) else {
                return;
            };
            if !trigger.created.is_empty() {
                for load in std::mem::take(&mut trigger.created) {
                    self.created += 1;
                    self.enqueue(load, world);
                }
            } else if let Some(loads) = trigger.kept.pop_front_if(|_| is_on_shift && !is_waiting) {
                create_together(world, |world| {
                    for load in loads {
                        self.create_drawn(load, world);
                        self.enqueue(load, world);
                    }
                });
            } else {
                return;
            }
        }
    }

    fn batch_size(&mut self, world: &mut World) -> u64 {
        let batch = self.batch.as_mut();
        let size = batch.map_or(1, |batch| batch.count(0, None, &mut world.kernel));
        u64::from(size).min(self.left)
    }

    /// Draws the load of a row of the table of arrivals.
    fn listed(&mut self, arrivals: &Arrivals, row: usize, world: &mut World<'a, '_>) -> LoadId {
        let load = self
            .factory
            .blank(arrivals.types.as_ref().map(|types| types[row]), world);
        for (attribute, column) in &arrivals.attributes {
            world.kernel.set_attribute(load, *attribute, &column[row]);
        }
        let is_given = |attribute| {
            arrivals
                .attributes
                .iter()
                .any(|(filled, column)| *filled == attribute && column[row] != Value::Missing)
        };
        self.factory.draw_attributes(load, is_given, world);
        load
    }

    #[inline(always)]
    fn hold(&mut self, load: LoadId, world: &mut World) {
        self.left -= 1;
        self.count_created(load, world);
        self.enqueue(load, world);
    }

    #[inline(always)]
    fn count_created(&mut self, load: LoadId, world: &mut World) {
        self.created += 1;
        world.create_in_source(self.id, load);
    }

    /// Creates a load that was drawn some time ago.
    #[inline(always)]
    fn create_drawn(&mut self, load: LoadId, world: &mut World) {
        world.kernel.loads[load].created = world.kernel.now;
        world.kernel.loads[load].entered = world.kernel.now;
        if let Some(clock_attributes) = &mut self.clock_attributes {
            clock_attributes.renew(load, world);
        }
        self.count_created(load, world);
    }

    #[inline(always)]
    fn enqueue(&mut self, load: LoadId, world: &mut World) {
        world.kernel.make_ready(self.id, load);
        self.backlog.push_back(load);
        world.wake_or_wait(self.id);
    }

    /// Draws a saturated source's next load.
    #[inline(always)]
    fn replenish(&mut self, world: &mut World<'a, '_>) {
        if self.left == 0 {
            return world.kernel.pause_if_open_ended();
        }
        let load = match &mut self.clock_attributes {
            Some(clock_attributes) => clock_attributes.draw(&mut self.factory, world),
            None => self.factory.draw(world),
        };
        self.left -= 1;
        if let ArrivalProcess::Saturated { uncreated } = &mut self.process {
            *uncreated += 1;
        }
        self.enqueue(load, world);
    }

    #[inline(always)]
    fn first_offer(&self) -> Option<Offer> {
        self.backlog
            .front()
            .filter(|_| !self.is_off_shift)
            .map(|load| Offer::ordinary(*load, 0))
    }

    /// Goes on once the loads that it waited with have left. Few sources wait: not inlined.
    #[inline(never)]
    fn resume_arrivals(&mut self, world: &mut World) {
        self.schedule_next(world);
    }

    /// Gives a saturated source a load to offer, if it has none.
    #[inline(always)]
    pub fn refill(&mut self, world: &mut World<'a, '_>) {
        if self.is_saturated() && self.backlog.is_empty() && !self.has_next {
            self.replenish(world);
        }
    }

    pub fn is_saturated(&self) -> bool {
        matches!(self.process, ArrivalProcess::Saturated { .. })
    }

    fn schedule_drop(&self, world: &mut World) {
        let may_ask = world.plan.exits[self.id.index()].takes;
        let phase = if may_ask {
            Phase::LATE_DROP
        } else {
            Phase::DROP
        };
        world.kernel.events.schedule(
            world.kernel.now,
            EventKey::new(phase, owner::DROPPER, self.id.0),
        );
    }

    /// Gives up the first load that could not leave. The next may then try.
    fn give_up(&mut self, world: &mut World) -> Option<LoadId> {
        let load = self.backlog.pop_front()?;
        self.dropped += 1;
        if !self.backlog.is_empty() {
            world.wake(self.id);
            self.schedule_drop(world);
        }
        Some(load)
    }

    /// Takes in a change of shift. Only a saturated source needs telling: the others count their
    /// shift into their gaps.
    fn set_shift(&mut self, is_off: bool, world: &mut World) {
        self.is_off_shift = is_off && self.is_saturated();
        if self.is_off_shift && world.plan.exits[self.id.index()].takes {
            world.wake(self.id);
        }
        if !is_off
            && self.is_saturated()
            && let Some(load) = self.backlog.front()
        {
            world.kernel.loads[*load].ready = world.kernel.now;
            world.wake(self.id);
        }
    }
}
