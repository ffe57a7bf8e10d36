//! Carries events to their owners, and news from the services and from one element to another:
//! shifts, failures, grants, watched fields, belt joints and loads that vehicles have fetched.

use diorama_ir::{ElementId, EventKind, Kind, LoadId, ShiftEnd};

use crate::elements::Element;
use crate::elements::protocol::{FollowUp, Receiver};
use crate::elements::stops::Interruption;
use crate::kernel::event_queue::{EventKey, Phase, owner};
use crate::kernel::link::Way;
use crate::services::failures::FailureEvent;
use crate::services::resources::claim::{ClaimNews, Requester};
use crate::services::rules::Rules;
use crate::services::watchers::{Attempt, Watched, WatchedChange};
use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// Brings everything into its state at time 0.
    pub(crate) fn start(&mut self) {
        let plan = self.world.plan;
        for (id, element) in plan.elements() {
            if let Some(shift) = element.kind.shift()
                && let Element::Shift(shift) = &mut self.elements[shift.index()]
            {
                shift.members.push(id);
                let ending = shift.ending(&self.world);
                self.set_shift(id, ending);
            }
            if let Kind::Sensor(spec) = &element.kind
                && let Element::Belt(belt) = &mut self.elements[spec.belt.index()]
            {
                belt.add_eye(id, spec);
            }
        }
        // Gates, speeds and counts have their values before any rule or load can ask.
        for watcher in 0..self.world.watchers.len() {
            if let Some(change) = self
                .world
                .watchers
                .evaluate(watcher, &mut self.world.kernel)
            {
                self.apply_watched(change);
            }
        }
        let world = &mut self.world;
        world.rules = Rules::start(&plan.listeners, &mut world.watchers, &mut world.kernel);
        if let Some(until) = &plan.model.run.until {
            world
                .watchers
                .add(Watched::Until, &until.formula, &mut world.kernel);
        }
        world.failures.start(&mut world.kernel);
        for element in &mut self.elements {
            element.start(world);
        }
    }

    /// Lets what a server has finished at this event leave, or else wait. `is_only_step` says that no
    /// move or deferred step is left in this instant.
    #[inline(never)]
    pub(crate) fn pass_on(&mut self, event: EventKey, is_only_step: bool) {
        let (sender, server) = (event.owner() as usize, event.slot());
        let Element::Station(station) = &mut self.elements[sender] else {
            return;
        };
        let Some(departure) = station.depart(server, is_only_step, &mut self.world) else {
            return;
        };
        self.hand_over(departure.load, departure.way, !departure.is_server_taken);
        if departure.is_server_taken
            && let Element::Station(station) = &mut self.elements[sender]
        {
            station.free_server_last(server, &mut self.world);
        }
    }

    /// Puts a load into its target. `is_last` says that this ends the only step of the instant.
    #[inline(always)]
    fn hand_over(&mut self, load: LoadId, way: Way, is_last: bool) {
        match &mut self.elements[way.to.index()] {
            Element::Station(station) => {
                station.take_apart(load, way.link, is_last, &mut self.world)
            }
            Element::Buffer(buffer) => buffer.take(load, way.link, &mut self.world),
            Element::Sink(sink) => sink.take(load, way.link, &mut self.world),
            target => target.take(load, way.link, &mut self.world),
        }
    }

    /// Hands any other event to the element or the service that owns it.
    #[inline(never)]
    pub(crate) fn dispatch_event(&mut self, event: EventKey, is_only_step: bool) {
        match self.elements.get_mut(event.owner() as usize) {
            Some(Element::Buffer(buffer)) if event.phase() == Phase::WORK => {
                if let Some((load, way)) = buffer.end_dwell(is_only_step, &mut self.world) {
                    self.hand_over(load, way, true);
                }
            }
            _ => self.dispatch_rare_event(event),
        }
    }

    #[inline(never)]
    fn dispatch_rare_event(&mut self, event: EventKey) {
        let world = &mut self.world;
        match event.owner() {
            owner::DROPPER => self.dispatch_to(ElementId(event.slot()), event),
            owner::FAILURE => {
                let has_work = |of: ElementId, unit| match &self.elements[of.index()] {
                    Element::Station(station) => station.has_work_in_hand(unit),
                    _ => world.resources.is_taken(of, unit),
                };
                if let Some(failure) =
                    world
                        .failures
                        .on_event(event.slot(), has_work, &mut world.kernel)
                {
                    self.apply_failure(failure);
                }
            }
            owner::CLOCK => {
                let listener =
                    Rules::on_clock_event(event, &world.plan.listeners, &mut world.kernel);
                world.react(listener, None);
            }
            owner::WATCHER => {
                if let Some(change) = world.watchers.on_event(event.slot(), &mut world.kernel) {
                    self.apply_watched(change);
                }
            }
            owner::WALKER => {
                if let Some(requester) = world.allocator().end_walk(event) {
                    self.tell_requester(requester, ClaimNews::Granted);
                }
            }
            element => self.dispatch_to(ElementId(element), event),
        }
    }

    /// Makes the next grant of resources.
    #[inline(never)]
    pub(crate) fn grant_next(&mut self) {
        let Some(claim) = self.world.allocator().grant_plainly() else {
            return self.grant_by_matching();
        };
        let requester = self.world.resources.requester(claim);
        match &mut self.elements[requester.owner.index()] {
            Element::Station(station) => station.run_granted(requester.slot, &mut self.world),
            _ => {
                std::hint::cold_path();
                self.tell_requester(requester, ClaimNews::Granted);
            }
        }
    }

    #[inline(never)]
    fn grant_by_matching(&mut self) {
        let mut news = std::mem::take(&mut self.claim_news);
        self.world.allocator().grant_by_matching(&mut news);
        for (requester, news) in news.drain(..) {
            self.tell_requester(requester, news);
        }
        self.claim_news = news;
    }

    /// Hands an event to an element, and carries out what follows from it.
    #[inline(always)]
    fn dispatch_to(&mut self, id: ElementId, event: EventKey) {
        if let Some(follow_up) = self.elements[id.index()].on_event(event, &mut self.world) {
            self.carry_out(id, follow_up);
        }
    }

    /// Does what an event of the element `id` means for other elements.
    #[inline(never)]
    fn carry_out(&mut self, id: ElementId, follow_up: FollowUp) {
        match follow_up {
            FollowUp::Drop(load) => self.drop_load(id, load),
            FollowUp::TellFeeders(reports) => {
                for (feeder, report) in reports {
                    if let Element::Belt(feeder) = &mut self.elements[feeder.index()] {
                        feeder.follow(id, report, &mut self.world);
                    }
                }
            }
            FollowUp::Stow { vehicle, pickup } => {
                self.lift(pickup.sender, pickup.load, pickup.spot, pickup.delivery);
                let sender = &mut self.elements[pickup.sender.index()];
                sender.release(pickup.load, pickup.spot, pickup.delivery, &mut self.world);
                if self.world.plan.has_takes {
                    self.exchange_units(pickup.load, pickup.route);
                }
                if let Element::Fleet(fleet) = &mut self.elements[id.index()] {
                    fleet.stow(vehicle, &mut self.world);
                }
            }
            FollowUp::AnswerSharedCall => self.answer_shared_call(id),
            FollowUp::SwitchShift { members, ending } => {
                for member in members {
                    self.set_shift(member, ending);
                }
            }
        }
    }

    /// Stops or restarts the unit first, then tells the rules, and only then begins the repair or
    /// new wear.
    fn apply_failure(&mut self, failure: FailureEvent) {
        let world = &mut self.world;
        let (change, kind) = if failure.fails {
            (Interruption::Fails, EventKind::Fail)
        } else {
            (Interruption::Repaired, EventKind::Repaired)
        };
        let element = &mut self.elements[failure.of.index()];
        element.interrupt(Some(failure.unit), change, world);
        world.note_standing(failure.of);
        // A crew walks to where the vehicle has failed.
        if let Element::Fleet(fleet) = element
            && let Some(claim) = world.failures.crew_claim(failure)
        {
            let node = fleet.last_node(failure.unit, world);
            world.resources.set_node(claim, node);
        }
        let revoked = world
            .allocator()
            .set_absence(failure.of, failure.unit, failure.fails);
        if let Element::Resource(_) = element {
            world.set_flag(failure.of, world.resources.is_down(failure.of));
        }
        for requester in revoked {
            self.tell_requester(requester, ClaimNews::Revoked);
        }
        let world = &mut self.world;
        world.kernel.server = failure.unit;
        let is_any_down = world.failures.records[failure.breakdown.index()].down.get() > 0;
        world.set_flag(failure.breakdown, is_any_down);
        world.emit(failure.breakdown, kind, None);
        let (failures, mut allocator) = world.failures_and_allocator();
        failures.begin_next_phase(failure, &mut allocator);
    }

    fn tell_requester(&mut self, requester: Requester, news: ClaimNews) {
        match requester.load {
            // Nothing revokes or pre-empts what a load has.
            Some(load) => self.note_granted(load),
            None => self.elements[requester.owner.index()].on_claim(
                requester.slot,
                news,
                &mut self.world,
            ),
        }
    }

    /// Puts an element on shift, or with an `ending` off it. A resource may then revoke its claims.
    fn set_shift(&mut self, member: ElementId, ending: Option<ShiftEnd>) {
        self.elements[member.index()].interrupt(None, Interruption::Shift(ending), &mut self.world);
        self.world.note_standing(member);
        let revoked = self.world.allocator().set_shift(member, ending);
        for requester in revoked {
            self.tell_requester(requester, ClaimNews::Revoked);
        }
    }

    fn apply_watched(&mut self, change: WatchedChange) {
        match change {
            WatchedChange::Retry(sender, Attempt::Move) => self.world.wake(sender),
            WatchedChange::Retry(id, Attempt::Choice) => match &mut self.elements[id.index()] {
                Element::Station(station) => station.choose_again(&mut self.world),
                Element::Fleet(fleet) => fleet.retry_stops(&mut self.world),
                _ => {}
            },
            WatchedChange::Value(Watched::Setting(id, setting), formula, value) => {
                self.elements[id.index()].on_setting(
                    setting,
                    &value,
                    formula.span,
                    &mut self.world,
                );
            }
            WatchedChange::Value(Watched::Until, _, value) => self.note_until(value.is_true()),
            WatchedChange::Value(Watched::Event(listener), _, value) => {
                if value.is_true() {
                    self.watchdog.last_listener = Some((self.world.kernel.now, listener));
                    self.world.react(listener, None);
                }
            }
        }
    }
}
