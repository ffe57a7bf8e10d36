//! A belt. It never ticks: positions are worked out from its odometer, and only arrivals are events.

mod drive;
mod eye;
mod joint;
mod lane;
mod timing;
mod track;
mod view;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, ElementId, LoadId, Spacing, Time, Value};

use self::drive::{Bounds, Drive, FAR, Line, Reach, rate, reach};
use self::eye::{Eye, Whereabouts};
pub use self::joint::Crossing;
use self::joint::Joints;
use self::lane::Lane;
use self::timing::Timers;
use self::track::Track;
use super::place::{Interruption, Offer, Outlet, Stops};
use super::plan::{Link, Plan};
use super::watchers::Watched;
use super::world::World;
use crate::stats::StateClock;

/// The states of a belt's clock, after 0 for running.
pub const STOPPED: usize = 1;
pub const DOWN: usize = 2;

pub struct Belt<'a> {
    id: ElementId,
    spec: &'a ir::Belt,
    length: Reach,
    drive: Drive,
    cargo: Cargo,
    /// The coordinate of the tail that left last, which counts as moving on with the belt.
    ghost: Reach,
    end: End,
    joints: Joints,
    pub eyes: Vec<Eye<'a>>,
    /// What it runs at when nothing stops it.
    speed: Reach,
    is_switched_on: bool,
    stops: Stops,
    timers: Timers,
    pub clock: StateClock<4>,
    /// In nanoseconds: how long it has had to run to make room for the loads that have got on.
    pub feeding: f64,
}

enum Cargo {
    Lane(Lane),
    Track(Track),
}

#[derive(Clone, Copy)]
struct Rider {
    load: LoadId,
    /// Of its tail.
    coordinate: Reach,
    length: Reach,
    pitch: Reach,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Clear,
    Offering(LoadId),
    /// The load there is withdrawn, and about to be taken.
    Spoken,
}

/// What bounds the loads at this moment.
struct Ahead {
    /// The line of coordinate 0.
    belt: Line,
    ghost: Reach,
    leader: Line,
    end: Reach,
}

impl Ahead {
    fn departed(&self) -> Bounds {
        Bounds([self.belt.shifted(self.ghost), self.leader, Line::still(FAR)])
    }
}

/// The spot of the load at the end. Others are at diverts.
const AT_END: u32 = u32::MAX;

impl<'a> Belt<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Belt, world: &mut World<'a, '_>) -> Belt<'a> {
        let plan = world.plan;
        let length = reach(spec.length);
        let diverts = &plan.exits[id.index()].diverts;
        let has_inductions = plan.inlets[id.index()]
            .iter()
            .any(|link| plan.link(*link).route.joins_at.is_some());
        let cargo = if spec.closed || has_inductions || !diverts.is_empty() {
            Cargo::Track(Track::new(
                length,
                spec.closed,
                diverts.iter().map(|(distance, _)| reach(*distance)),
            ))
        } else {
            Cargo::Lane(Lane::default())
        };
        let speed = spec.speed.constant().and_then(Value::number);
        if speed.is_none() {
            world.add_watcher(Watched::Speed(id), &spec.speed);
        }
        if let Some(running) = &spec.running {
            world.add_watcher(Watched::Running(id), running);
        }
        let mut belt = Belt {
            id,
            spec,
            length,
            drive: Drive::default(),
            cargo,
            ghost: FAR,
            end: End::Clear,
            joints: Joints::new(id, spec, world),
            eyes: Vec::new(),
            speed: speed.map_or(0, rate),
            is_switched_on: true,
            stops: Stops::default(),
            timers: Timers::new(id),
            clock: StateClock::default(),
            feeding: 0.0,
        };
        belt.refresh(world);
        belt
    }

    pub fn add_eye(&mut self, id: ElementId, spec: &'a ir::Sensor) {
        let eye = Eye::new(id, spec, Timers::FIRST_EYE + self.eyes.len() as u32);
        if let Cargo::Track(track) = &mut self.cargo {
            track.add_eye(self.eyes.len(), eye.distance);
        }
        self.eyes.push(eye);
    }

    fn len(&self) -> usize {
        match &self.cargo {
            Cargo::Lane(lane) => lane.len(),
            Cargo::Track(track) => track.riders().len(),
        }
    }

    fn front(&self) -> Option<Rider> {
        match &self.cargo {
            Cargo::Lane(lane) => lane.get(0).copied(),
            Cargo::Track(track) => track.front().copied(),
        }
    }

    fn ahead(&self, now: Time) -> Ahead {
        let leader = self.joints.leader(now).unwrap_or(Line::still(FAR));
        Ahead {
            belt: self.drive.line(0, now),
            ghost: self.ghost,
            leader,
            end: self.length,
        }
    }

    fn is_rigid(&self) -> bool {
        !self.spec.accumulating || matches!(self.cargo, Cargo::Track(_))
    }

    fn is_jammed(&self) -> bool {
        self.joints.is_held || self.end != End::Clear && self.is_rigid()
    }

    /// Whether it runs, but for a jam. After a shift that lets work finish, it runs until it is empty.
    fn is_powered(&self) -> bool {
        self.is_switched_on
            && self.speed > 0
            && self.stops.may_go_on()
            && (self.stops.is_available() || self.len() > 0)
    }

    /// A load as it would get on, with the position of its tail in place of a coordinate.
    fn newcomer(&self, load: LoadId, link: &Link, world: &World) -> Rider {
        let length = reach(world.plan.model.load_types[world.loads[load].load_type.index()].length);
        let pitch = match self.spec.spacing {
            Spacing::Gap(gap) => length + reach(gap),
            Spacing::Pitch(pitch) => reach(pitch).max(length),
        };
        let coordinate = link
            .route
            .joins_at
            .map_or(if self.spec.inline { -length } else { 0 }, reach);
        Rider {
            load,
            coordinate,
            length,
            pitch,
        }
    }

    fn obstacle(&self, tail: Reach, now: Time) -> Bounds {
        match &self.cargo {
            Cargo::Lane(lane) => lane.last_tail(&self.ahead(now)),
            Cargo::Track(track) => track.obstacle(tail, &self.ahead(now)),
        }
    }

    fn time_to_room(&self, load: LoadId, link: &Link, world: &World) -> Time {
        let Rider {
            coordinate: tail,
            pitch,
            ..
        } = self.newcomer(load, link, world);
        self.obstacle(tail, world.now).time_to(tail + pitch)
    }

    pub fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        !self.is_jammed() && self.has_room(load, link, world)
    }

    /// For a load that is itself leaving this belt.
    pub fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        self.len() == 1 || self.has_room(load, link, world)
    }

    fn has_room(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        if !(self.is_powered() && self.stops.is_available()) {
            return false;
        }
        let wait = self.time_to_room(load, link, world);
        if wait > Time::ZERO {
            self.timers
                .entry
                .hasten(world.now + wait, &mut world.agenda);
        }
        wait == Time::ZERO
    }

    pub fn take(&mut self, load: LoadId, link: &Link, world: &mut World) {
        world.enter(self.id, load);
        let mut rider = self.newcomer(load, link, world);
        let belt = self.drive.line(0, world.now);
        if rider.length
            + if self.spec.closed {
                0
            } else {
                rider.coordinate
            }
            > self.length
        {
            self.refuse_length(load, world);
        }
        self.feeding += rider.pitch as f64 / self.speed.max(1) as f64;
        let crossing = world.crossing.take();
        let overrun = crossing.map_or(0, |crossing| {
            crossing.overrun.clamp(-belt.slack, belt.slack)
        });
        let closest = self.obstacle(rider.coordinate, world.now).exact_position() - rider.pitch;
        let is_on_heels =
            (closest - rider.coordinate - overrun).abs() <= belt.slack && crossing.is_none();
        rider.coordinate = if is_on_heels {
            closest
        } else {
            rider.coordinate + overrun
        } - belt.position;
        if link.route.joins_at.is_none() {
            self.joints.note_entry(crossing, rider);
        }
        match &mut self.cargo {
            Cargo::Lane(lane) => lane.push(rider),
            Cargo::Track(track) => {
                world.make_ready(self.id, load);
                track.board(rider, belt);
                // An eye that is under the load as it is set down sees it at once.
                let tail = belt.position + rider.coordinate;
                let lap = if self.spec.closed { self.length } else { 0 };
                for eye in &mut self.eyes {
                    let lap = if eye.distance + belt.slack < tail {
                        lap
                    } else {
                        0
                    };
                    if (tail - belt.slack..tail + rider.length - belt.slack)
                        .contains(&(eye.distance + lap))
                    {
                        eye.cover(load, Whereabouts::Coordinate(rider.coordinate - lap), world);
                    }
                }
            }
        }
        self.refresh(world);
    }

    #[cold]
    fn refuse_length(&self, load: LoadId, world: &mut World) {
        let belt = world.plan.element(self.id);
        let load_type = &world.plan.model.load_types[world.loads[load].load_type.index()];
        let message = format!(
            "a {} is too long for the belt `{}`",
            load_type.name, belt.name
        );
        world.halt(
            Diagnostic::error(Code::LoadTooLongInRun, message)
                .label(belt.span, "")
                .help("lengthen the belt"),
        );
    }

    pub fn offer(&mut self, place: usize, world: &World) -> Option<Offer> {
        if !self.is_powered() {
            return None;
        }
        let at_end = if let End::Offering(load) = self.end {
            Some(Offer::ordinary(load, AT_END))
        } else {
            None
        };
        let Cargo::Track(track) = &mut self.cargo else {
            return at_end.filter(|_| place == 0);
        };
        let passing = track.offers(self.drive.odometer(world.now)).iter();
        let passing = passing.map(|one| Offer {
            load: one.rider.load,
            spot: 0,
            outlet: Outlet::Passing(one.divert),
        });
        at_end.into_iter().chain(passing).nth(place)
    }

    pub fn withdraw(&mut self, offer: Offer) {
        if self.end == End::Offering(offer.load) {
            self.end = End::Spoken;
        }
    }

    pub fn release(&mut self, load: LoadId, spot: u32, link: &Link, world: &mut World) {
        let front = self
            .front()
            .filter(|front| front.load == load && self.end == End::Spoken);
        let mut runs_on = false;
        if let Some(front) = front {
            let ahead = self.ahead(world.now);
            let stop = self.length - front.length;
            let lines = match &self.cargo {
                Cargo::Lane(lane) => lane.tail(0, &ahead),
                Cargo::Track(_) => None,
            };
            // One that has only just arrived goes on from where it exactly is, not from the end.
            let free = lines.map_or(ahead.belt.position + front.coordinate, |lines| {
                lines.0[0].position.min(lines.0[1].position)
            });
            let overrun = if (free - stop).abs() <= ahead.belt.slack {
                free - stop
            } else {
                0
            };
            self.ghost = stop + overrun - ahead.belt.position;
            self.end = End::Clear;
            runs_on = spot == AT_END && self.hand_on(link, overrun, world);
        }
        match &mut self.cargo {
            Cargo::Lane(lane) => lane.pop(),
            Cargo::Track(track) => {
                track.remove(load);
                self.joints.note_removal(load);
                world.wake(self.id);
            }
        }
        for eye in &mut self.eyes {
            match &mut eye.cover {
                Some((covering, whereabouts)) if *covering == load && runs_on => {
                    *whereabouts = Whereabouts::Departed
                }
                Some((covering, _)) if *covering == load => eye.uncover(world),
                _ => {}
            }
        }
        world.leave(self.id, load);
        world.count_wear(self.id, 0, 1);
        self.refresh(world);
        world.offer_room(self.id);
    }

    pub fn interrupt(&mut self, change: Interruption, world: &mut World) {
        self.stops.apply(change);
        world.set_flag(self.id, self.stops.is_down());
        self.switch(world);
    }

    pub fn set_speed(&mut self, metres_per_second: f64, world: &mut World) {
        self.speed = rate(metres_per_second);
        self.switch(world);
    }

    pub fn set_running(&mut self, is_switched_on: bool, world: &mut World) {
        self.is_switched_on = is_switched_on;
        self.switch(world);
    }

    fn switch(&mut self, world: &mut World) {
        self.refresh(world);
        world.offer_room(self.id);
        world.wake(self.id);
    }

    /// The loads that could make room by leaving, where the belt cannot make any by running.
    pub fn clogging_offers(&mut self, world: &World) -> Option<Vec<Offer>> {
        let exits = &world.plan.exits[self.id.index()];
        match &self.cargo {
            Cargo::Track(track) if self.spec.closed => {
                let outlets = (0..exits.diverts.len() as u32)
                    .map(Some)
                    .chain([None])
                    .map(Outlet::Passing);
                let offers = |rider: &Rider| {
                    outlets
                        .clone()
                        .map(|outlet| Offer {
                            load: rider.load,
                            spot: 0,
                            outlet,
                        })
                        .collect::<Vec<_>>()
                };
                Some(track.riders().iter().flat_map(offers).collect())
            }
            _ if self.end == End::Clear || !self.is_powered() => None,
            _ => Some((0..).map_while(|place| self.offer(place, world)).collect()),
        }
    }

    /// Whether it has no room for this load until one leaves, or until the belt that holds it back runs.
    pub fn is_full_for(&self, load: LoadId, link: &Link, world: &World) -> bool {
        match &self.cargo {
            Cargo::Track(track) if self.spec.closed => {
                track.is_full_for(self.newcomer(load, link, world).pitch, self.drive.slack)
            }
            _ => {
                self.is_powered()
                    && (self.is_jammed() || self.time_to_room(load, link, world) == Time::NEVER)
            }
        }
    }

    /// The belt that keeps its loads from reaching its end.
    pub fn held_by(&self, world: &World) -> Option<ElementId> {
        let next = || {
            world.plan.exits[self.id.index()]
                .all
                .first()
                .map(|link| world.plan.link(*link).to)
        };
        let is_stuck = self.is_powered() && self.end == End::Clear && !self.timers.arrival.is_set();
        if self.joints.is_held {
            next()
        } else {
            self.joints.standing_leader().filter(|_| is_stuck)
        }
    }

    /// Whether it is a loop on which no rule of a sensor can change a load.
    pub fn is_plain_loop(&self, plan: &Plan) -> bool {
        self.spec.closed && !self.eyes.iter().any(|eye| plan.listeners.hears(eye.id))
    }

    /// Whether its `running` or its `speed` has stopped it.
    pub fn is_switched_off(&self) -> bool {
        !self.is_switched_on || self.speed == 0
    }

    /// Whether a sensor on it may change, though no load comes or goes.
    pub fn may_stir_eyes(&self) -> bool {
        let will_move =
            self.len() > 0 && !self.is_switched_off() && (self.spec.closed || !self.is_powered());
        will_move || self.timers.arrival.is_set() || self.eyes.iter().any(Eye::is_unsettled)
    }

    pub fn is_carrying_on(&self) -> bool {
        !self.spec.closed && self.timers.arrival.is_set()
    }
}
