//! The reference simulator: a naive one, written from the manual, that property tests compare with the engine.
//!
//! It has no event queue and predicts nothing. The clock goes in ticks of a quarter of a second, every load on a belt
//! is pushed along in each, and everything is looked at again after everything that happens.
//!
//! # Invariants
//!
//! - Its rules come from the manual's text, never from the engine's code. Where the two disagree, a hand trace decides.
//! - It shares only the IR, the random streams, the formula interpreter and the type of a trace row with the engine.
//! - It takes only models whose times are whole ticks, and panics on others. It knows no bodies and no acceleration.
//!
//! `World::settle` lists the steps of an instant, and each module has the rules of one topic. `tests` generates the models.
//!
//! # Example
//!
//! ```
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::{Overrides, compile};
//!
//! let text = "source parts { every: 10 s }; station press { time: 4 s }; sink out
//!     parts -> press -> out
//!     run { duration: 100 s }";
//! let files = MemoryFiles::default().with("model.flow", text);
//! let model = compile(&files, "model.flow".as_ref(), &Overrides::default()).model.unwrap();
//!
//! let results = diorama_reference::simulate(&model);
//! assert_eq!(results["out.done"], Some(10.0));
//! assert_eq!(results["press.utilization"], Some(0.4));
//! ```

mod attending;
mod attributes;
mod batch;
mod battery;
mod belt;
mod buffer;
mod calls;
mod cells;
mod crane;
mod formulas;
mod gap;
mod granting;
mod handling;
mod holding;
mod moves;
mod packing;
mod patience;
mod preemption;
mod queue;
mod rack;
mod range_batch;
mod ranking;
mod resources;
mod results;
mod roster;
mod round;
mod rules;
mod sensor;
mod shortest;
mod source;
mod stamps;
mod station;
mod stops;
#[cfg(test)]
mod tests;
mod tour;
mod traffic;
mod trigger;
mod turning;
mod usage;
mod vehicle;
mod walking;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use diorama_engine::TraceRow;
use diorama_formula::Interpreter;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Event, Kind, LoadId, LoadTypeId, Model, Network, Time, Value};

use self::belt::Rider;
use self::calls::Call;
use self::formulas::Keys;
use self::holding::{Ask, Holding};
use self::rack::Booking;
use self::results::Statistics;
use self::roster::Roster;
use self::sensor::PhotoEye;
use self::source::SourceState;
use self::station::{Server, Work};
use self::stops::FailureClock;
use self::usage::Usage;
use self::vehicle::Vehicle;

/// The step of the clock.
const TICK: Time = Time(250_000_000);

/// More things than ever happen at one time in a model that goes on.
const MOST_IN_AN_INSTANT: usize = 5000;

/// The results of a model with a `duration`, by names such as `press.wait.mean`. `None` is a statistic of no observations.
pub fn simulate(model: &Model) -> BTreeMap<String, Option<f64>> {
    let mut world = World::start(model);
    world.run();
    assert_eq!(
        world.now,
        world.end(),
        "something happens between two ticks"
    );
    world.results()
}

/// A load, from its drawing on. None is ever deleted.
struct Load {
    /// What `load.id` gives.
    number: usize,
    creator: ElementId,
    load_type: LoadTypeId,
    created: Time,
    attributes: Vec<Option<Value>>,
    contents: Vec<LoadId>,
    /// `None` before it counts as created, once it is packed, and when it is gone.
    at: Option<ElementId>,
    entered: Time,
    /// Since when it could leave.
    ready: Option<Time>,
    /// The random number from 0 to 1 that chooses among weighted routes.
    route_draw: f64,
    /// Its place in a waiting line: the lowest goes first.
    rank: Keys,
    /// Its turn among those that have joined a waiting line, or that a station offers.
    ticket: usize,
    batch_key: Option<Value>,
    /// The stations that it has entered, once for each visit.
    visits: Vec<ElementId>,
    dwell_ends: Time,
    patience_ends: Option<Time>,
    /// Whether its setup or work has begun in this visit to a station.
    has_begun: bool,
    /// How far it had got when it lost its server.
    interrupted_work: Option<Work>,
}

/// What an element holds. Each kind uses the parts that it needs.
#[derive(Default)]
struct ElementState {
    /// In order of arrival: a source's backlog, a buffer's loads, or a station's queue.
    waiting: Vec<LoadId>,
    servers: Vec<Server>,
    roster: Roster,
    /// The node at which each unit of a resource is, if they walk.
    whereabouts: Vec<u32>,
    vehicles: Vec<Vehicle>,
    /// The loads on a belt, the foremost first.
    riders: Vec<Rider>,
    /// How many nanometres the cells of a belt have moved.
    travelled: i64,
    source: SourceState,
    eye: PhotoEye,
    /// In a round robin, the first route that has not had its turn.
    turn: usize,
    /// A gate's random number, for the next load that passes it.
    route_draw: f64,
}

/// The whole state of a run.
struct World<'m> {
    model: &'m Model,
    network: Network,
    now: Time,
    /// The time by which shifts go. It catches up with the clock when they switch, after work has ended.
    calendar: Time,
    /// A load that a slower belt has held back may arrive between two ticks, and a gap that is scaled may end there.
    /// Nothing after that can be trusted.
    last_exact: Cell<Time>,
    /// The first instant at whose end the run's `until` held.
    until_met: Option<Time>,
    loads: Vec<Load>,
    states: Vec<ElementState>,
    failure_clocks: Vec<FailureClock>,
    /// The calls for vehicles, in the order in which they were made, or taken on.
    calls: Vec<Call>,
    bookings: Vec<Booking>,
    /// The loads that have asked for units and have not yet moved, in the order in which they asked.
    asks: Vec<Ask>,
    /// The units that loads hold, in the order in which they were taken.
    holdings: Vec<Holding>,
    /// What `server` reads.
    server_at_hand: Cell<Option<usize>>,
    tickets: usize,
    /// While a source makes its loads, the sources that those have fired, each with its cause.
    postponed: Option<VecDeque<(ElementId, Option<LoadId>)>>,
    vars: Vec<Value>,
    /// For each event of the clock or of a condition, whether it held when it was last looked at.
    held: HashMap<*const Event, bool>,
    interpreter: RefCell<Interpreter>,
    streams: RefCell<HashMap<Vec<String>, Stream>>,
    trace: Vec<TraceRow>,
    statistics: Statistics,
    usage: RefCell<BTreeSet<Usage>>,
}

impl<'m> World<'m> {
    /// The model as it is once time 0 has settled.
    fn start(model: &'m Model) -> World<'m> {
        let mut world = World {
            model,
            network: Network::new(&model.elements),
            now: Time::ZERO,
            calendar: Time::ZERO,
            last_exact: Cell::new(Time::NEVER),
            until_met: None,
            calls: Vec::new(),
            bookings: Vec::new(),
            asks: Vec::new(),
            holdings: Vec::new(),
            server_at_hand: Cell::new(None),
            tickets: 0,
            postponed: None,
            loads: Vec::new(),
            states: model
                .elements
                .iter()
                .map(|_| ElementState::default())
                .collect(),
            failure_clocks: Vec::new(),
            vars: model.vars.iter().map(|var| var.initial.clone()).collect(),
            held: HashMap::new(),
            interpreter: RefCell::new(Interpreter::new(model)),
            streams: RefCell::default(),
            trace: Vec::new(),
            statistics: Statistics::default(),
            usage: RefCell::default(),
        };
        world.prepare_gates();
        world.prepare_stations();
        world.prepare_rosters();
        world.prepare_walkers();
        world.prepare_vehicles();
        world.prepare_failure_clocks();
        world.prepare_sources();
        world.stock_buffers();
        world.settle();
        world
    }

    /// Goes to the end of the run, which shows only on the way if there is an `until`.
    fn run(&mut self) {
        while self.now < self.end().min(self.last_exact.get()) {
            self.run_until(self.now + TICK);
        }
    }

    fn run_until(&mut self, end: Time) {
        while self.now < end.min(self.last_exact.get()) {
            self.tick();
            self.settle();
        }
    }

    /// Notes that something happens between this tick and the next.
    fn lose_exactness(&self) {
        self.last_exact.set(self.last_exact.get().min(self.now));
    }

    /// A number that is higher than all before it.
    fn next_ticket(&mut self) -> usize {
        self.tickets += 1;
        self.tickets
    }

    fn end(&self) -> Time {
        let duration = self.model.run.duration.expect("the model has a duration");
        (self.warmup() + duration).min(self.until_met.unwrap_or(Time::NEVER))
    }

    fn warmup(&self) -> Time {
        self.model.run.warmup
    }

    /// Does one thing at a time, always of the earliest phase that has something to do, until nothing is left.
    fn settle(&mut self) {
        let phases: [fn(&mut Self) -> bool; _] = [
            // At once
            Self::follow_rosters,
            // Step 1
            Self::end_what_is_due,
            // Step 2
            Self::switch_shifts,
            Self::switch_rosters,
            Self::pause_work,
            Self::switch_breakdowns,
            Self::scale_gaps,
            Self::notice_clock,
            Self::notice_conditions,
            Self::begin_awaited_stop,
            Self::withdraw_ask,
            // Step 3
            Self::give_places,
            Self::fill_stations,
            Self::move_a_load,
            // Step 4
            Self::create_loads,
            Self::choose_by_rank,
            Self::drop_at_source,
            Self::uncover_eyes,
            // Step 5
            Self::send_vehicle,
            Self::grant_request,
            Self::drop_at_source_that_takes,
            // Step 6
            Self::expire,
        ];
        let has_settled = (0..MOST_IN_AN_INSTANT).any(|_| !phases.iter().any(|phase| phase(self)));
        assert!(has_settled, "no time passes at {}", self.now);
        if let Some(until) = &self.model.run.until
            && self.holds(Some(&until.formula), None)
        {
            self.until_met.get_or_insert(self.now);
        }
    }

    fn end_what_is_due(&mut self) -> bool {
        self.elements().any(|(id, kind)| match kind {
            Kind::Station(_) => self.end_work(id),
            Kind::Buffer(_) => self.end_dwell(id),
            Kind::Belt(_) => self.end_ride(id) || self.cover_eyes(id),
            Kind::Vehicle(_) => self.end_task(id),
            _ => false,
        }) || self.end_walk()
    }

    fn expire(&mut self) -> bool {
        self.elements().any(|(id, kind)| match kind {
            Kind::Buffer(_) => self.end_patience(id),
            Kind::Station(_) => self.close_overdue(id) || self.end_patience_in_station(id),
            Kind::Belt(_) => self.end_delays(id),
            _ => false,
        })
    }

    fn tick(&mut self) {
        self.measure_tick();
        self.run_failure_clocks();
        self.work_for_tick();
        self.drive_for_tick();
        self.count_down_sources();
        self.push_belts();
        self.now += TICK;
    }

    fn elements(&self) -> impl Iterator<Item = (ElementId, &'m Kind)> + use<'m> {
        (0..)
            .map(ElementId)
            .zip(self.model.elements.iter().map(|element| &element.kind))
    }

    fn kind(&self, id: ElementId) -> &'m Kind {
        &self.model.elements[id.index()].kind
    }

    fn name(&self, id: ElementId) -> &'m str {
        &self.model.elements[id.index()].name
    }

    fn state(&self, id: ElementId) -> &ElementState {
        &self.states[id.index()]
    }

    fn state_mut(&mut self, id: ElementId) -> &mut ElementState {
        &mut self.states[id.index()]
    }

    fn load(&self, id: LoadId) -> &Load {
        &self.loads[id.index()]
    }

    fn load_mut(&mut self, id: LoadId) -> &mut Load {
        &mut self.loads[id.index()]
    }

    fn content(&self, id: ElementId) -> usize {
        self.loads.iter().filter(|load| load.at == Some(id)).count()
    }
}
