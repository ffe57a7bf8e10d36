//! What is kept for every element: how many loads are in it, who waits for it, and its live state.

use diorama_formula::random::Stream;
use diorama_ir::{EventKind, Model, Time};

use super::link::{LinkId, Way};
use super::stats::{Durations, TimeWeighted};

/// How many loads are in an element, and whether it takes another. A load that enters touches only
/// the first cache line, which ends before `waiters`.
#[repr(C, align(64))]
pub struct Occupancy {
    pub wip: TimeWeighted,
    /// The count below which it takes any load: its capacity, less the places that are reserved.
    pub room: u32,
    /// Whether the element itself must be asked, when `room` does not say yes.
    pub has_admission_rule: bool,
    /// The events of it that a rule, a condition or the trace takes notice of.
    observed: Observed,
    /// Whether it is among the senders that are to look for a move.
    pub is_awake: bool,
    /// Its shortcut, if it has just one.
    pub only_way: Option<Way>,
    /// The stream for its draws among weighted routes.
    route_stream: Option<Box<Stream>>,
    /// The links into it whose senders are to be woken when it may take a load again.
    pub waiters: Vec<LinkId>,
    pub stay: Durations,
}

/// A set of kinds of event. The rarer ones share a bit.
#[derive(Clone, Copy)]
pub struct Observed(u8);

impl Observed {
    pub const NONE: Observed = Observed(0);
    pub const ALL: Observed = Observed(u8::MAX);
    /// The events that change how many loads are in an element.
    pub const CONTENT: Observed =
        Observed(Observed::of(EventKind::Enter).0 | Observed::of(EventKind::Leave).0);

    #[inline(always)]
    pub const fn of(kind: EventKind) -> Observed {
        Observed(match kind {
            EventKind::Enter => 1,
            EventKind::Leave => 2,
            EventKind::Start => 4,
            EventKind::Finish => 8,
            _ => 16,
        })
    }
}

impl Occupancy {
    /// That of an empty element, which takes nothing without being asked.
    pub fn new(
        only_way: Option<Way>,
        route_stream: Option<Stream>,
        observed: Observed,
    ) -> Occupancy {
        Occupancy {
            wip: TimeWeighted::default(),
            room: 0,
            has_admission_rule: true,
            observed,
            is_awake: false,
            only_way,
            route_stream: route_stream.map(Box::new),
            waiters: Vec::new(),
            stay: Durations::default(),
        }
    }

    #[inline(always)]
    pub fn is_observed(&self) -> bool {
        self.observed.0 != 0
    }

    #[inline(always)]
    pub fn is_observed_at(&self, kind: EventKind) -> bool {
        self.observed.0 & Observed::of(kind).0 != 0
    }

    pub fn observe(&mut self, events: Observed) {
        self.observed.0 |= events.0;
    }

    /// Has the element asked about every load.
    pub fn set_admission_rule(&mut self) {
        self.room = 0;
        self.has_admission_rule = true;
    }

    /// Makes it take any load while it holds fewer than `capacity`, with no admission rule.
    pub fn set_capacity(&mut self, capacity: Option<u32>) {
        self.room = capacity.unwrap_or(u32::MAX);
        self.has_admission_rule = false;
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.wip.get() < self.room
    }

    /// Whether its capacity alone says that it takes no load now.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        !(self.has_room() | self.has_admission_rule)
    }

    #[inline(always)]
    pub fn count_leaving(&mut self, now: Time, entered: Time) {
        self.wip.lower(now);
        self.stay.record(now - entered);
    }

    #[inline(always)]
    pub fn draw_for_route(&mut self) -> Option<f64> {
        self.route_stream.as_deref_mut().map(Stream::unit)
    }
}

/// An element's live state other than `content`.
#[derive(Clone, Default)]
pub struct Status {
    /// Whether a gate is open, a shift is on, a sensor is covered, or anything else is down.
    pub flag: bool,
    pub is_blocked: bool,
    /// Whether a watched formula has read any of this.
    pub is_watched: bool,
    /// The free units of a resource, the free vehicles of a fleet, or the free slots of a rack.
    pub free: u32,
    /// The servers or vehicles that share its backlog, or else 1. It is [`u32::MAX`] for unlimited
    /// servers.
    pub units: u32,
    /// The loads that it keeps a place for: vehicles are to bring them, or they wait for resources.
    pub expected: u32,
    /// The bodies that have passed an inlet or outlet since time 0. The end of the warm-up does not
    /// reset this, so that it changes nothing for the formulas that read it.
    pub bodies: u64,
    /// Their mass, in kilograms.
    pub body_mass: f64,
}

/// The counts of loads in the whole model.
pub struct Totals {
    pub wip: TimeWeighted,
    pub created: u64,
    pub dropped: u64,
    /// The loads packed, less those unpacked, which may have been packed in the warm-up.
    pub packed: i64,
    pub ends_when_empty: bool,
    /// The last `load.id` of each line.
    pub numbers: Vec<u64>,
    /// The last number that a load has got in the trace.
    pub serials: u64,
}

impl Totals {
    pub fn new(model: &Model) -> Totals {
        let ends_when_empty = model.run.ends_when_empty();
        let numbers = vec![0; model.elements.len()];
        Totals {
            wip: TimeWeighted::default(),
            created: 0,
            dropped: 0,
            packed: 0,
            ends_when_empty,
            numbers,
            serials: 0,
        }
    }

    #[inline(always)]
    pub fn count_creation(&mut self, now: Time) {
        self.created += 1;
        self.wip.raise(now);
    }
}
