//! Carries news from one element to another: shifts, failures, grants, conditions, joints and calls for vehicles.

use diorama_formula::fault;
use diorama_ir::{self as ir, ElementId, Formula, Kind, LoadId, ShiftEnd, Value};

use super::Simulation;
use super::place::{Interruption, Place};
use super::plan::LinkId;
use super::resource::Asker;
use super::watchers::Watched;
use super::world::owner;
use crate::agenda::{Alarm, Phase};

impl Simulation<'_, '_> {
    /// Brings everything into its state at time 0.
    pub(super) fn switch_on(&mut self) {
        let plan = self.world.plan;
        for (id, element) in plan.elements() {
            let shift = element.kind.shift();
            if let Some(Place::Shift(shift)) = shift.map(|shift| &mut self.places[shift.index()]) {
                shift.members.push(id);
                let ending = shift.ending(&self.world);
                self.set_shift(id, ending);
            }
            if let Kind::Sensor(spec) = &element.kind
                && let Place::Belt(belt) = &mut self.places[spec.belt.index()]
            {
                belt.add_eye(id, spec);
            }
        }
        // Gates, speeds and counts have their values before any rule or load can ask.
        for watcher in 0..self.world.watchers.len() {
            let change = self.world.look_again(watcher);
            if let Some((watched, formula, value)) = change {
                self.apply(watched, formula, &value);
            }
        }
        self.world.start_listening();
        self.world.start_wearing();
        for place in &mut self.places {
            if let Place::Buffer(buffer) = place {
                buffer.stock_up(&mut self.world);
            }
        }
    }

    /// Every alarm but those of stations and sources.
    #[inline(never)]
    pub(super) fn ring(&mut self, alarm: Alarm) {
        let id = ElementId(alarm.owner());
        let world = &mut self.world;
        match self.places.get_mut(id.index()) {
            Some(Place::Buffer(buffer)) if alarm.phase() == Phase::WORK => buffer.end_dwell(world),
            Some(Place::Buffer(buffer)) => {
                if let Some(load) = buffer.give_up(world) {
                    self.drop_load(id, load);
                }
            }
            Some(Place::Belt(belt)) => {
                for (feeder, trail) in belt.ring(alarm, world).into_iter().flatten() {
                    if let Place::Belt(feeder) = &mut self.places[feeder.index()] {
                        feeder.follow(id, trail, &mut self.world);
                    }
                }
            }
            Some(Place::Fleet(fleet)) => {
                if let Some(pickup) = fleet.ring(alarm, world) {
                    self.places[pickup.sender.index()].release(
                        pickup.load,
                        pickup.spot,
                        pickup.delivery,
                        &mut self.world,
                    );
                    if let Place::Fleet(fleet) = &mut self.places[id.index()] {
                        fleet.stow(alarm.slot(), &mut self.world);
                    }
                }
            }
            Some(Place::Gate(gate)) => gate.ring(world),
            Some(Place::Inlet(inlet)) => inlet.ring(alarm, world),
            Some(Place::Shift(shift)) => {
                let ending = shift.ring(world);
                for member in shift.members.clone() {
                    self.set_shift(member, ending);
                }
            }
            Some(_) => {}
            None => self.ring_for_world(alarm),
        }
    }

    fn ring_for_world(&mut self, alarm: Alarm) {
        match alarm.owner() {
            owner::WEAR => {
                if let Some((breakdown, of, unit, change)) = self.world.ring_wear(alarm.slot()) {
                    self.places[of.index()].interrupt(Some(unit), change, &mut self.world);
                    if let Place::Fleet(fleet) = &self.places[of.index()] {
                        let node = fleet.vehicles[unit as usize].last_node(&self.world);
                        self.world.place_repair(alarm.slot(), node);
                    }
                    self.world.follow_wear(alarm.slot(), breakdown, change);
                }
            }
            owner::CHOOSER => self.choose_next(),
            owner::CLOCK => self.world.ring_clock(alarm),
            owner::WATCHER => {
                if let Some((watched, formula, value)) = self.world.ring_watcher(alarm) {
                    self.apply(watched, formula, &value);
                }
            }
            owner::DROPPER => {
                let id = ElementId(alarm.slot());
                if let Place::Source(source) = &mut self.places[id.index()]
                    && let Some(load) = source.give_up(&mut self.world)
                {
                    self.drop_load(id, load);
                }
            }
            owner::WALKER => {
                if let Some(asker) = self.world.end_walk(alarm) {
                    self.go_on(asker);
                }
            }
            _ => {
                if let Some(asker) = self.world.grant() {
                    self.go_on(asker);
                }
            }
        }
    }

    fn go_on(&mut self, asker: Asker) {
        match asker {
            Asker::Repair { wear, .. } => self.world.repair(wear),
            Asker::Server(id, server) => {
                if let Place::Station(station) = &mut self.places[id.index()] {
                    station.proceed(server, &mut self.world);
                }
            }
        }
    }

    fn set_shift(&mut self, member: ElementId, ending: Option<ShiftEnd>) {
        self.places[member.index()].interrupt(None, Interruption::Shift(ending), &mut self.world);
        for asker in self.world.set_pool_shift(member, ending) {
            match asker {
                Asker::Repair { wear, .. } => self.world.pause_repair(wear),
                Asker::Server(id, server) => {
                    if let Place::Station(station) = &mut self.places[id.index()] {
                        station.pause(server, &mut self.world);
                        station.proceed(server, &mut self.world);
                    }
                }
            }
        }
    }

    fn apply(&mut self, watched: Watched, formula: &Formula, value: &Value) {
        let world = &mut self.world;
        let number = value.number().unwrap_or(f64::NAN);
        match watched {
            Watched::Event(listener) if value.is_true() => {
                self.vigil.last_listener = Some((world.now, listener));
                world.react(listener, None);
            }
            Watched::Count(pool) if number >= 0.0 && ir::snapped(number).fract() == 0.0 => {
                world.set_unit_count(pool, number.round() as u32);
            }
            Watched::Count(_) => world.halt(fault(
                formula.span,
                format!("this gives {number}, which is no count"),
            )),
            Watched::Speed(_) if !(0.0..=ir::Belt::TOP_SPEED).contains(&number) => {
                let message = format!(
                    "this gives {number} m/s, but a belt runs at 0 to {} m/s",
                    ir::Belt::TOP_SPEED
                );
                world.halt(fault(formula.span, message));
            }
            Watched::Rate(_) if !(0.0..=f64::INFINITY).contains(&number) => {
                world.halt(fault(
                    formula.span,
                    format!("this gives {number}, but a rate cannot be negative"),
                ));
            }
            Watched::Gate(id) | Watched::Running(id) | Watched::Speed(id) | Watched::Rate(id) => {
                match (&mut self.places[id.index()], watched) {
                    (Place::Belt(belt), Watched::Speed(_)) => belt.set_speed(number, world),
                    (Place::Belt(belt), _) => belt.set_running(value.is_true(), world),
                    (Place::Gate(gate), _) => gate.switch(value.is_true(), world),
                    (Place::Inlet(inlet), _) => {
                        if let Some(one) = &mut inlet.pouring {
                            one.set_rate(number, world);
                        }
                    }
                    _ => {}
                }
            }
            Watched::Event(_) | Watched::Sender(_) => {}
        }
    }

    /// A saturated source always has another load, so it calls no more than the next vehicle can carry.
    pub(super) fn may_call(
        &mut self,
        fleet: ElementId,
        sender: ElementId,
        delivery: LinkId,
    ) -> bool {
        let is_endless =
            matches!(&self.places[sender.index()], Place::Source(source) if source.is_saturated());
        match &mut self.places[fleet.index()] {
            Place::Fleet(fleet) if is_endless => fleet.has_use_for(delivery),
            _ => true,
        }
    }

    pub(super) fn call_vehicle(
        &mut self,
        fleet: ElementId,
        sender: ElementId,
        (load, spot): (LoadId, u32),
        delivery: LinkId,
    ) {
        let link = self.world.plan.link(delivery);
        self.places[link.to.index()].reserve(link, true, &mut self.world);
        if let Place::Fleet(fleet) = &mut self.places[fleet.index()] {
            fleet.call(
                super::fleet::Pickup {
                    sender,
                    load,
                    spot,
                    delivery,
                },
                &mut self.world,
            );
        }
        if let Place::Source(source) = &mut self.places[sender.index()] {
            source.refill(&mut self.world);
        }
    }
}
