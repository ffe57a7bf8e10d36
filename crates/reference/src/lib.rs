//! A naive simulator, written from the manual, that the engine is compared with.
//!
//! It shares only the IR, the random streams and the formula machine with the engine. It has no agenda and predicts
//! nothing: the clock goes in ticks of a quarter of a second, every load on a belt is pushed along in each, and
//! everything is looked at again after everything that happens. So it takes only models whose times are whole ticks.

#![cfg(test)]

mod attributes;
mod batch;
mod battery;
mod belt;
mod buffer;
mod formulas;
mod gap;
mod moves;
mod packing;
mod queue;
mod ranking;
mod resources;
mod results;
mod rules;
mod sensor;
mod source;
mod stamps;
mod station;
mod stops;
mod tests;
mod traffic;
mod trigger;
mod usage;
mod vehicle;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, VecDeque};

use diorama_engine::TraceRow;
use diorama_formula::Interpreter;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Kind, LoadId, LoadTypeId, Model, Network, Time, Value};

use self::belt::Rider;
use self::results::Ledger;
use self::sensor::Eye;
use self::source::Supply;
use self::station::Server;
use self::stops::Wear;
use self::usage::Usage;
use self::vehicle::{Call, Vehicle};

const TICK: Time = Time(250_000_000);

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
    /// From 0 to 1, for choosing among weighted routes.
    luck: f64,
    /// Its place in a waiting line: the lowest goes first.
    rank: f64,
    /// Its turn among those that have joined a waiting line.
    ticket: usize,
    batch_key: Option<Value>,
    dwell_ends: Time,
    patience_ends: Option<Time>,
}

/// What an element holds. Each kind uses the parts that it needs.
#[derive(Default)]
struct Spot {
    /// In order of arrival: a source's backlog, a buffer's loads, or a station's queue.
    waiting: Vec<LoadId>,
    servers: Vec<Server>,
    vehicles: Vec<Vehicle>,
    /// The foremost first.
    riders: Vec<Rider>,
    supply: Supply,
    eye: Eye,
    /// In a round robin, the first route that has not had its turn.
    turn: usize,
    /// A gate's luck, for the next load that passes it.
    luck: f64,
}

struct World<'m> {
    model: &'m Model,
    network: Network,
    now: Time,
    /// The time by which shifts go. It catches up with the clock when they switch, after work has ended.
    calendar: Time,
    /// A load that a slower belt has held back may arrive between two ticks, and a gap that is scaled may end there.
    /// Nothing after that can be trusted.
    last_exact: Cell<Time>,
    loads: Vec<Load>,
    spots: Vec<Spot>,
    wear: Vec<Wear>,
    /// In the order in which they were made, or taken on.
    calls: Vec<Call>,
    tickets: usize,
    /// While a source makes its loads, the sources that those have fired, each with its cause.
    postponed: Option<VecDeque<(ElementId, Option<LoadId>)>>,
    vars: Vec<Value>,
    /// For each rule, source and tally with an event of its own, whether that held when it was last looked at.
    held: HashMap<rules::Listener, bool>,
    machine: RefCell<Interpreter>,
    streams: RefCell<HashMap<Vec<String>, Stream>>,
    trace: Vec<TraceRow>,
    ledger: Ledger,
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
            calls: Vec::new(),
            tickets: 0,
            postponed: None,
            loads: Vec::new(),
            spots: model.elements.iter().map(|_| Spot::default()).collect(),
            wear: Vec::new(),
            vars: model.vars.iter().map(|var| var.initial.clone()).collect(),
            held: HashMap::new(),
            machine: RefCell::new(Interpreter::new(model)),
            streams: RefCell::default(),
            trace: Vec::new(),
            ledger: Ledger::default(),
            usage: RefCell::default(),
        };
        world.prepare_gates();
        world.prepare_stations();
        world.prepare_vehicles();
        world.prepare_wear();
        world.prepare_sources();
        world.stock_buffers();
        world.settle();
        world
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
        self.warmup() + self.model.run.duration.expect("the model has a duration")
    }

    fn warmup(&self) -> Time {
        self.model.run.warmup
    }

    /// Does one thing at a time, always of the earliest phase that has something to do, until nothing is left.
    fn settle(&mut self) {
        let phases: [fn(&mut Self) -> bool; _] = [
            // Step 1
            Self::end_what_is_due,
            // Step 2
            Self::switch_shifts,
            Self::pause_work,
            Self::switch_breakdowns,
            Self::scale_gaps,
            Self::notice_clock,
            Self::notice_conditions,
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
            // Step 6
            Self::expire,
        ];
        while phases.iter().any(|phase| phase(self)) {}
    }

    fn end_what_is_due(&mut self) -> bool {
        self.elements().any(|(id, kind)| match kind {
            Kind::Station(_) => self.end_work(id),
            Kind::Buffer(_) => self.end_dwell(id),
            Kind::Belt(_) => self.end_ride(id) || self.cover_eyes(id),
            Kind::Vehicle(_) => self.end_task(id),
            _ => false,
        })
    }

    fn expire(&mut self) -> bool {
        self.elements().any(|(id, kind)| match kind {
            Kind::Buffer(_) => self.end_patience(id),
            Kind::Station(_) => self.close_overdue(id),
            Kind::Belt(_) => self.end_delays(id),
            _ => false,
        })
    }

    fn tick(&mut self) {
        self.measure_tick();
        self.wear_for_tick();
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

    fn spot(&self, id: ElementId) -> &Spot {
        &self.spots[id.index()]
    }

    fn spot_mut(&mut self, id: ElementId) -> &mut Spot {
        &mut self.spots[id.index()]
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
