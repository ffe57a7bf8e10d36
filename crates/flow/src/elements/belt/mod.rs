//! A belt (conveyor). It never ticks: positions follow from its odometer, and only arrivals are
//! events.

mod cells;
mod drive;
mod handover;
mod itinerary;
pub mod joint;
mod lane;
mod liveness;
mod marks;
mod observe;
mod photo_eye;
mod timing;
mod track;

use diorama_base::source::Span;
use diorama_formula::fault;
use diorama_ir::{self as ir, ElementId, LoadId, Time, Value};

use self::cells::Cells;
use self::drive::{Bounds, Drive, FAR, FineLength, Line, fine_length, fine_rate};
use self::itinerary::Itineraries;
use self::joint::Joints;
use self::lane::Lane;
use self::marks::Marks;
use self::photo_eye::PhotoEye;
use self::timing::Timers;
use self::track::Track;
use crate::elements::protocol::{Behavior, Declared, FollowUp, Profile, Selectivity};
use crate::elements::stops::{Interruption, Stops};
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::StateClock;
use crate::plan::Plan;
use crate::services::resources::claim::ClaimNews;
use crate::services::watchers::Watched;
use crate::transfer::offer::{Exit, Offer};
use crate::world::World;

/// The states of a belt's clock, after 0 for running.
const STOPPED: usize = 1;
const DOWN: usize = 2;

/// The watched fields of a belt.
const SPEED: u32 = 0;
const RUNNING: u32 = 1;

/// A conveyor, accumulating or rigid, with the photo-eyes along it.
pub struct Belt<'a> {
    id: ElementId,
    spec: &'a ir::Belt,
    length: FineLength,
    drive: Drive,
    cargo: Cargo,
    itineraries: Itineraries<'a>,
    /// The coordinate of the tail that left last, which counts as moving on with the belt.
    departed_tail: FineLength,
    end: End,
    pub joints: Joints,
    pub eyes: Vec<PhotoEye<'a>>,
    /// What it runs at when nothing stops it.
    speed: FineLength,
    is_switched_on: bool,
    stops: Stops,
    timers: Timers,
    /// Its time running, [`STOPPED`] and [`DOWN`].
    clock: StateClock<4>,
    /// How long it has had to run to make room for the loads that have got on, in nanoseconds.
    feeding: f64,
}

/// The loads on a belt, kept in the way that suits how they come and go.
enum Cargo {
    Lane(Lane),
    Track(Track),
}

/// A load on a belt.
#[derive(Clone, Copy)]
struct Rider {
    load: LoadId,
    /// The position of its tail, less the odometer's reading.
    coordinate: FineLength,
    length: FineLength,
    /// The length of belt that it takes up, with its gap.
    pitch: FineLength,
}

/// What is at the end of a belt.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Clear,
    Offering(LoadId),
    /// The load there is withdrawn, and about to be taken.
    Withdrawn,
}

/// What bounds the loads at this moment.
struct Limits {
    /// The line of coordinate 0.
    belt: Line,
    departed_tail: FineLength,
    leader: Line,
    end: FineLength,
}

impl Limits {
    fn departed(&self) -> Bounds {
        Bounds([
            self.belt.shifted(self.departed_tail),
            self.leader,
            Line::still(FAR),
        ])
    }
}

/// The spot of the load at the end. Others are at diverts.
const AT_END: u32 = u32::MAX;

impl<'a> Declared<'a> for Belt<'a> {
    type Spec = ir::Belt;

    fn profile(_: &ir::Belt) -> Profile {
        Profile {
            units: 1,
            can_fail: true,
            selectivity: Selectivity::ByLength,
            queueing_bytes: 0,
            needs_details: false,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Belt, world: &mut World<'a, '_>) -> Self {
        let plan = world.plan;
        let length = fine_length(spec.length);
        let diverts = &plan.exits[id.index()].diverts;
        let has_inductions = plan.inlets[id.index()]
            .iter()
            .any(|link| plan.link(*link).route.joins_at.is_some());
        let cargo = if spec.closed || has_inductions || !diverts.is_empty() {
            let distances = diverts.iter().map(|(distance, _)| fine_length(*distance));
            let marks = Marks::new(length, distances.collect(), spec.inline);
            let cells = spec.cells.map(|count| Box::new(Cells::new(length, count)));
            Cargo::Track(Track::new(spec.closed.then_some(length), marks, cells))
        } else {
            Cargo::Lane(Lane::default())
        };
        let speed = spec.speed.constant().and_then(Value::number);
        if speed.is_none() {
            world
                .watchers
                .add(Watched::Setting(id, SPEED), &spec.speed, &mut world.kernel);
        }
        if let Some(running) = &spec.running {
            world
                .watchers
                .add(Watched::Setting(id, RUNNING), running, &mut world.kernel);
        }
        let mut belt = Belt {
            id,
            spec,
            length,
            drive: Drive::default(),
            cargo,
            itineraries: Itineraries::new(id, spec.closed, plan),
            departed_tail: FAR,
            end: End::Clear,
            joints: Joints::new(id, spec, world),
            eyes: Vec::new(),
            speed: speed.map_or(0, fine_rate),
            is_switched_on: true,
            stops: Stops::default(),
            timers: Timers::new(id),
            clock: StateClock::default(),
            feeding: 0.0,
        };
        belt.refresh(world);
        belt
    }
}

impl<'a> Behavior<'a> for Belt<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        self.on_timer(event, world).map(FollowUp::TellFeeders)
    }

    fn interrupt(&mut self, _: Option<u32>, change: Interruption, world: &mut World) {
        self.stops.apply(change);
        world.set_flag(self.id, self.stops.is_down());
        self.switch(world);
    }

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, setting: u32, value: &Value, span: Span, world: &mut World) {
        if setting == RUNNING {
            self.is_switched_on = value.is_true();
            return self.switch(world);
        }
        let number = value.number().unwrap_or(f64::NAN);
        if !(0.0..=ir::Belt::TOP_SPEED).contains(&number) {
            let message = format!(
                "this gives {number} m/s, but a belt runs at 0 to {} m/s",
                ir::Belt::TOP_SPEED
            );
            return world.kernel.halt(fault(span, message));
        }
        self.speed = fine_rate(number);
        self.switch(world);
    }
}

impl<'a> Belt<'a> {
    pub fn add_eye(&mut self, id: ElementId, spec: &'a ir::Sensor) {
        let mut eye = PhotoEye::new(id, spec, Timers::FIRST_EYE + self.eyes.len() as u32);
        // The end of a loop is its start.
        if self.spec.closed && eye.distance == self.length {
            eye.distance = 0;
        }
        if let Cargo::Track(track) = &mut self.cargo {
            track
                .marks
                .add_eye(self.eyes.len(), eye.distance, self.spec.closed);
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

    fn ahead(&self, now: Time) -> Limits {
        let leader = self.joints.leader(now).unwrap_or(Line::still(FAR));
        Limits {
            belt: self.drive.line(0, now),
            departed_tail: self.departed_tail,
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

    /// Whether it runs, but for a jam. After a shift that lets work finish, it runs until it is
    /// empty.
    fn is_powered(&self) -> bool {
        self.is_switched_on
            && self.speed > 0
            && self.stops.may_go_on()
            && (self.stops.is_available() || self.len() > 0)
    }

    /// The load at the end, and then those that pass a divert now.
    fn nth_offer(&mut self, index: usize, world: &World) -> Option<Offer> {
        if !self.is_powered() {
            return None;
        }
        let at_end = if let End::Offering(load) = self.end {
            Some(Offer::ordinary(load, AT_END))
        } else {
            None
        };
        let Cargo::Track(track) = &mut self.cargo else {
            return at_end.filter(|_| index == 0);
        };
        let passing = track.offers(self.drive.odometer(world.kernel.now)).iter();
        let passing = passing.map(|one| Offer {
            load: one.rider.load,
            spot: 0,
            exit: Exit::Passing(one.divert),
        });
        at_end.into_iter().chain(passing).nth(index)
    }

    fn switch(&mut self, world: &mut World) {
        self.refresh(world);
        world.offer_room(self.id);
        world.wake(self.id);
    }

    /// Whether it is a loop on which no rule of a sensor can change a load.
    pub fn is_plain_loop(&self, plan: &Plan) -> bool {
        self.spec.closed && !self.eyes.iter().any(|eye| plan.listeners.hears(eye.id))
    }

    /// Whether its `running` or its `speed` has stopped it.
    pub fn is_switched_off(&self) -> bool {
        !self.is_switched_on || self.speed == 0
    }
}
