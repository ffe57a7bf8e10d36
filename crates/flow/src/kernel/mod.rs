//! The kernel: the clock, the event queue, the loads, the `var`s and the live state that formulas
//! read. It imports nothing else of this crate, so it knows no kind of element.

pub mod attributes;
pub mod bit_set;
pub mod bound_formula;
pub mod cache;
mod durations;
mod env;
pub mod evaluation;
pub mod event_queue;
pub mod link;
pub mod loads;
pub mod memory;
pub mod move_counts;
pub mod observers;
pub mod occupancy;
pub mod quantile_sketch;
pub mod rank;
pub mod sorted_map;
pub mod stats;
pub mod stock;

use std::cell::RefCell;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_formula::Interpreter;
use diorama_formula::code::{Programs, Symbols};
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, LoadId, Model, Time, Value};
use indexmap::IndexMap;

use self::event_queue::EventQueue;
use self::link::LinkId;
use self::loads::Loads;
use self::memory::LoadMemory;
use self::move_counts::MoveCounts;
use self::observers::{Observers, TraceEvent, TraceRow};
use self::occupancy::{Occupancy, Status, Totals};
use self::stock::Stocks;

/// The state of a replication that everything else builds on.
pub struct Kernel<'a, 'w> {
    pub model: &'a Model,
    replication: u32,
    pub now: Time,
    pub events: EventQueue,
    /// The main loop pauses before the first event that is later than this.
    pub horizon: Time,
    /// The steps that the main loop may take before it checks its progress.
    pub fuel: i64,
    /// Why the run cannot go on.
    pub stop: Option<Box<Diagnostic>>,
    pub loads: Loads,
    /// The occupancy of each element.
    pub occupancies: Vec<Occupancy>,
    /// The other live state of each element.
    pub status: Vec<Status>,
    pub stocks: Box<Stocks>,
    pub total: Totals,
    pub vars: Vec<Value>,
    /// What a formula reads as `server`. Whoever evaluates one for a server, a vehicle or a unit sets
    /// it first.
    pub server: u32,
    pub programs: &'a Programs,
    pub symbols: &'a Symbols,
    /// Code borrows it while it reads the rest of the kernel.
    pub interpreter: RefCell<Interpreter>,
    /// What code that draws nothing is given for a stream.
    spare_stream: Stream,
    /// How often each formula has given a negative time.
    pub negative_times: IndexMap<Span, u64>,
    pub observers: Observers<'w>,
    /// The moves by each link, if someone has asked for them.
    pub move_counts: Option<Box<MoveCounts>>,
}

impl<'a, 'w> Kernel<'a, 'w> {
    pub fn new(
        model: &'a Model,
        programs: &'a Programs,
        replication: u32,
        occupancies: Vec<Occupancy>,
        memory: LoadMemory,
        observers: Observers<'w>,
    ) -> Kernel<'a, 'w> {
        Kernel {
            model,
            replication,
            now: Time::ZERO,
            events: EventQueue::default(),
            horizon: Time::ZERO,
            fuel: 0,
            stop: None,
            loads: Loads::new(model, programs.memo_count, memory),
            occupancies,
            status: vec![Status::default(); model.elements.len()],
            stocks: Box::default(),
            total: Totals::new(model),
            vars: model.vars.iter().map(|var| var.initial.clone()).collect(),
            server: 0,
            programs,
            symbols: &programs.symbols,
            interpreter: Interpreter::new(model).into(),
            spare_stream: Stream::unused(),
            negative_times: IndexMap::new(),
            observers,
            move_counts: None,
        }
    }

    /// The random stream of this replication that has this key.
    pub fn stream(&self, key: &[&str]) -> Stream {
        Stream::new(self.model.run.seed, self.replication, key)
    }

    pub fn name(&self, element: ElementId) -> &'a str {
        &self.model.elements[element.index()].name
    }

    /// The number of loads in an element.
    #[inline(always)]
    pub fn content(&self, element: ElementId) -> u32 {
        self.occupancies[element.index()].wip.get()
    }

    /// An element's [`Status::flag`].
    pub fn flag(&self, element: ElementId) -> bool {
        self.status[element.index()].flag
    }

    /// Ends the run after the step in hand. The first reason stands.
    #[cold]
    pub fn halt(&mut self, reason: impl Into<Box<Diagnostic>>) {
        self.stop.get_or_insert(reason.into());
        self.fuel = 0;
    }

    /// Tells the observers how far the run is, and halts it if they cancel it.
    pub fn report_progress(&mut self) {
        if let Some(progress) = self.observers.progress
            && progress(self.now).is_break()
        {
            self.halt(Diagnostic::error(Code::Cancelled, "the run was cancelled"));
        }
    }

    /// Lets a run with no duration see whether it is over, once this instant has settled.
    pub fn pause_if_open_ended(&mut self) {
        if self.total.ends_when_empty {
            self.horizon = self.now;
        }
    }

    /// Hands a row to the trace, if there is one.
    #[inline(never)]
    pub fn trace(&mut self, element: ElementId, event: TraceEvent, load: Option<LoadId>) {
        self.trace_row(element, event, load, None);
    }

    /// The same for a vehicle that departs from a place, or arrives there.
    #[inline(never)]
    pub fn trace_vehicle(
        &mut self,
        place: ElementId,
        event: TraceEvent,
        vehicle: (ElementId, u32),
    ) {
        self.trace_row(place, event, None, Some(vehicle));
    }

    #[inline(always)]
    fn trace_row(
        &mut self,
        element: ElementId,
        event: TraceEvent,
        load: Option<LoadId>,
        vehicle: Option<(ElementId, u32)>,
    ) {
        if let Some(trace) = &mut self.observers.trace
            && !self.observers.defers_trace
            && self.stop.is_none()
        {
            let load =
                load.map(|load| (self.loads.details(load).serial, self.loads[load].load_type));
            trace(TraceRow {
                time: self.now,
                load,
                element,
                event,
                vehicle,
            });
        }
    }

    /// Counts a move by a link, if moves are counted. A sender with an only way need not call it.
    #[inline(always)]
    pub fn count_move(&mut self, link: LinkId) {
        if let Some(counts) = &mut self.move_counts {
            std::hint::cold_path();
            counts.by_link[link.index()] += 1;
        }
    }

    /// Notes that the load may leave `sender` from now on, and draws among its weighted routes.
    #[inline(always)]
    pub fn make_ready(&mut self, sender: ElementId, load: LoadId) {
        let load = &mut self.loads[load];
        load.ready = self.now;
        if let Some(route_draw) = self.occupancies[sender.index()].draw_for_route() {
            load.route_draw = route_draw;
            load.choice = LinkId::NONE;
        }
    }

    /// Counts a load as created, here and now.
    #[inline(always)]
    pub fn count_creation_of(&mut self, creator: ElementId, load: LoadId) {
        self.total.count_creation(self.now);
        if self.observers.trace.is_some() {
            self.trace_creation(creator, load);
        }
    }

    /// Gives a new load its number in the trace.
    #[cold]
    #[inline(never)]
    fn trace_creation(&mut self, creator: ElementId, load: LoadId) {
        self.total.serials += 1;
        self.loads.details_mut(load).serial = self.total.serials;
        self.trace(creator, TraceEvent::Create, Some(load));
    }

    /// Takes a load out of the model.
    #[inline(always)]
    pub fn retire(&mut self, load: LoadId) {
        self.total.wip.lower(self.now);
        self.loads.discard(load);
        if self.total.ends_when_empty && self.total.wip.get() == 0 {
            self.horizon = self.now;
        }
    }

    /// Wipes the statistics of the loads at the end of the warm-up.
    pub fn restart_results(&mut self) {
        self.total.wip.restart(self.now);
        self.total.created = 0;
        self.total.dropped = 0;
        self.total.packed = 0;
        self.stocks.restart(self.now);
        if let Some(counts) = &mut self.move_counts {
            counts.restart();
        }
        for occupancy in &mut self.occupancies {
            occupancy.wip.restart(self.now);
            occupancy.stay.restart();
        }
    }
}
