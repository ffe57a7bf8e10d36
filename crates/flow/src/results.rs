//! Turns the books into results, and wipes them at the end of the warm-up.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::units::Dimension;
use diorama_formula::Env;
use diorama_ir::{ElementId, Function, Kind, LoadTypeId, Role, State, Value};
use indexmap::IndexMap;

use super::place::Place;
use super::plan::Plan;
use super::sink::Sink;
use super::{MAX_UNITS, Simulation, belt, fleet, station};
use crate::outcome::{Outcome, state_name};
use crate::replication::{Observed, Shares};
use crate::spread::QuantileSketch;
use crate::stats::{Durations, Window, count, ratio};

type Fields = Vec<(&'static str, Value)>;

impl Simulation<'_, '_> {
    /// Has the sinks count the loads that others carry, if the model packs any. It comes before the first event.
    pub fn count_carried_loads(&mut self) {
        let is_combiner = |kind: &Kind| matches!(kind, Kind::Station(station) if matches!(station.role, Role::Combiner { .. }));
        if self
            .world
            .plan
            .elements()
            .any(|(_, element)| is_combiner(&element.kind))
        {
            for sink in sinks(&self.places) {
                sink.count_contents(&mut self.world);
            }
        }
    }

    pub(super) fn restart_results(&mut self) {
        self.restart_saturations();
        let now = self.now();
        let world = &mut self.world;
        self.counted_from = Some(now);
        world.total.wip.restart(now);
        world.total.created = 0;
        world.total.dropped = 0;
        world.total.packed = 0;
        world.activity.restart(now);
        for passage in &mut world.passages {
            passage.wip.restart(now);
            passage.stay = Durations::default();
        }
        for pool in world.resources.pools.iter_mut().flatten() {
            pool.present.restart(now);
            pool.used.restart(now);
            pool.wait = Durations::default();
        }
        for record in &mut world.wears.records {
            record.count = 0;
            record.down.restart(now);
        }
        for tally in world.rules.tallies.values_mut() {
            *tally = Default::default();
        }
        for books in world.bulk.books.iter_mut() {
            books.restart(now);
        }
        for place in &mut self.places {
            match place {
                Place::Source(source) => {
                    source.created = 0;
                    source.dropped = 0;
                }
                Place::Buffer(buffer) => {
                    buffer.created = 0;
                    buffer.dropped = 0;
                }
                Place::Sink(sink) => {
                    sink.leads.clear();
                    sink.carried.clear();
                }
                Place::Gate(gate) => gate.clock.restart(now),
                Place::Fleet(fleet) => {
                    for vehicle in fleet.vehicles.iter_mut() {
                        vehicle.restart(now);
                    }
                }
                Place::Station(station) => {
                    for server in station.servers.iter_mut() {
                        server.clock.restart(now);
                    }
                    station.queue_length.restart(now);
                    (station.wait, *station.setups()) = Default::default();
                }
                Place::Belt(belt) => {
                    belt.clock.restart(now);
                    for eye in &mut belt.eyes {
                        eye.count = 0;
                        eye.covered.restart(now);
                        eye.blocked.restart(now);
                    }
                }
                Place::Shift(_) | Place::Inlet(_) | Place::Outlet(_) | Place::Other => {}
            }
        }
    }

    /// The results up to now. During the warm-up they cover the run so far.
    pub fn outcome(&mut self) -> Result<Outcome, Diagnostic> {
        self.verdict()?;
        let plan = self.world.plan;
        let now = self.now();
        let window = self.window();
        let results = plan
            .elements()
            .map(|(id, _)| Value::record(self.results_of(id, window)));
        Ok(Outcome {
            end: now,
            results: results.collect(),
            total: self.total(window),
            live: plan
                .elements()
                .map(|(id, element)| self.live_state(id, &element.kind))
                .collect(),
            vars: self.world.vars.clone(),
            things: Vec::new(),
            readings: Vec::new(),
            crowding: self.world.crowding.most(&plan.roads.network, now),
            warnings: Vec::new(),
            probes: Vec::new(),
            reports: Vec::new(),
            negative_times: self
                .world
                .negative_times
                .iter()
                .map(|(span, count)| (*span, *count))
                .collect(),
        })
    }

    fn window(&self) -> Window {
        Window {
            start: self.counted_from.unwrap_or_default(),
            end: self.now(),
        }
    }

    /// The loads in the whole model.
    pub fn wip(&self) -> u32 {
        self.world.total.wip.get()
    }

    /// The most loads that the whole model has held for any time, since the warm-up.
    pub fn most_wip(&self) -> u32 {
        self.world.total.wip.max(self.now())
    }

    /// The loads in one element times seconds, since the warm-up.
    pub fn content_area(&self, element: ElementId) -> f64 {
        self.world.passages[element.index()].wip.area(self.now()) / 1e9
    }

    /// How often a load has been created or has left an element, since the warm-up.
    pub fn moves(&self) -> u64 {
        self.world.total.created
            + self
                .world
                .passages
                .iter()
                .map(|passage| passage.stay.count())
                .sum::<u64>()
    }

    /// Whether no source has another load to come, unless an event of the flow calls for one.
    pub fn arrivals_have_ended(&self) -> bool {
        !self.sources_have_more()
    }

    /// How many loads have left an element, since the warm-up.
    pub fn departures(&self, element: ElementId) -> u64 {
        self.world.passages[element.index()].stay.count()
    }

    /// The lead times so far, in nanoseconds, of the loads of a type that have reached a sink, carried or not.
    pub fn delivered(&self, load_type: LoadTypeId) -> impl Iterator<Item = &QuantileSketch> {
        let books = sinks(&self.places).flat_map(|sink| [&sink.leads, &sink.carried]);
        books.filter_map(move |leads| leads.get(load_type.index()))
    }

    /// Takes the observations out of the books, which are then of no more use.
    pub fn take_observations(&mut self) -> Vec<(Observed, QuantileSketch)> {
        let plan = self.world.plan;
        let mut observations = Vec::new();
        for ((id, _), place) in plan.elements().zip(&mut self.places) {
            let Place::Sink(sink) = place else { continue };
            let types = || (0..).map(LoadTypeId);
            observations.extend(
                types()
                    .map(|load_type| Observed::Lead(id, load_type))
                    .zip(sink.leads.drain(..)),
            );
            observations.extend(
                types()
                    .map(Observed::CarriedLead)
                    .zip(sink.carried.drain(..)),
            );
        }
        for (id, tally) in std::mem::take(&mut self.world.rules.tallies) {
            observations.push((Observed::Tally(id), tally.all));
            for (key, group) in tally.groups {
                observations.push((Observed::TallyGroup(id, key_text(&key, plan)), group));
            }
        }
        observations.retain(|(_, values)| values.count() > 0);
        observations
    }

    /// For each station with several servers, how those that a replay shows have spent their time.
    pub fn server_shares(&self) -> Vec<(ElementId, Vec<Shares>)> {
        let window = self.window();
        let length = window.length().0.max(1) as f64;
        let mut stations = Vec::new();
        for ((id, _), place) in self.world.plan.elements().zip(&self.places) {
            if let Place::Station(one) = place
                && one.servers.len() > 1
            {
                let shares = one.servers.iter().take(MAX_UNITS as usize).map(|server| {
                    let share = |state: usize| {
                        (
                            station::SHARES[state],
                            server.clock.spent(window.end, state) / length,
                        )
                    };
                    (0..station::SHARES.len()).map(share).collect()
                });
                stations.push((id, shares.collect()));
            }
        }
        stations
    }

    fn live_state(&self, id: ElementId, kind: &Kind) -> Value {
        let states: &[State] = match kind {
            Kind::Gate(_) => &[State::Content, State::IsOpen],
            Kind::Shift(_) => &[State::IsOn],
            Kind::Sensor(_) => &[State::IsCovered, State::IsBlocked],
            Kind::Resource(_) => &[State::Free],
            Kind::Station(_) if self.world.plan.model.scene.reads_progress => {
                &[State::Content, State::IsDown, State::Progress]
            }
            // After the run, these counts are the results of the same names.
            Kind::Inlet(_) | Kind::Outlet(_) => {
                let counted = self.world.bulk.books[id.index()].counted.fields();
                return Value::record(
                    counted
                        .into_iter()
                        .chain([("content", self.facts().live(id, State::Content))]),
                );
            }
            Kind::Tally(_) | Kind::Node { .. } | Kind::Path(_) => &[],
            _ => &[State::Content, State::IsDown],
        };
        Value::record(
            states
                .iter()
                .map(|state| (state_name(*state), self.facts().live(id, *state))),
        )
    }

    fn results_of(&mut self, id: ElementId, window: Window) -> Fields {
        let world = &self.world;
        let end = window.end;
        let passage = &world.passages[id.index()];
        let mut fields = vec![
            ("done", count(passage.stay.count())),
            ("throughput", window.rate(passage.stay.count())),
            ("wip", passage.wip.results(window)),
            ("stay", passage.stay.results()),
        ];
        match &mut self.places[id.index()] {
            Place::Source(source) => fields.extend([
                ("created", count(source.created)),
                ("dropped", count(source.dropped)),
            ]),
            Place::Buffer(buffer) => fields.extend([
                ("created", count(buffer.created)),
                ("dropped", count(buffer.dropped)),
            ]),
            Place::Gate(gate) => fields.push(("opened", window.share(gate.clock.spent(end, 1)))),
            Place::Belt(one) => {
                let [stopped, down] =
                    [belt::STOPPED, belt::DOWN].map(|state| one.clock.spent(end, state));
                fields.extend([
                    ("stopped", window.share(stopped + down)),
                    ("down", window.share(down)),
                ]);
            }
            Place::Sink(sink) => {
                let [done, throughput, lead, by_type] =
                    deliveries(&mut sink.leads, window, world.plan);
                let stay = if sink.leads.iter().any(|lead| lead.count() > 0) {
                    Value::Number(0.0)
                } else {
                    Value::Missing
                };
                let stay = Value::record([("mean", stay.clone()), ("max", stay)]);
                fields = vec![
                    done,
                    throughput,
                    fields.swap_remove(2),
                    ("stay", stay),
                    lead,
                    by_type,
                ];
            }
            Place::Station(one) => {
                let spent = |state| {
                    one.servers
                        .iter()
                        .map(|server| server.clock.spent(end, state))
                        .sum::<f64>()
                };
                let share = |state: usize| {
                    (
                        station::SHARES[state],
                        window.share(spent(state) / one.servers.len() as f64),
                    )
                };
                fields.extend((1..station::SHARES.len()).chain([0]).map(share));
                fields.extend([
                    ("queue_length", one.queue_length.results(window)),
                    ("wait", one.wait.results()),
                ]);
                fields.push(("setups", count(*one.setups())));
            }
            Place::Fleet(fleet) => {
                fields.extend(vehicle_results(&fleet.vehicles, window));
                fields.push((
                    "each",
                    Value::List(
                        fleet
                            .vehicles
                            .chunks(1)
                            .map(|one| Value::record(vehicle_results(one, window)))
                            .collect(),
                    ),
                ));
            }
            Place::Inlet(_) => {
                fields = world
                    .bulk
                    .results_of_inlet(id, window)
                    .chain(fields)
                    .collect()
            }
            Place::Outlet(_) => {
                fields = world.bulk.books[id.index()]
                    .counted
                    .fields()
                    .into_iter()
                    .chain(fields)
                    .collect()
            }
            Place::Shift(_) | Place::Other => return self.results_of_control(id, window),
        }
        fields
    }

    fn results_of_control(&mut self, id: ElementId, window: Window) -> Fields {
        let world = &mut self.world;
        let end = window.end;
        match &world.plan.element(id).kind {
            Kind::Sensor(sensor) if let Place::Belt(belt) = &self.places[sensor.belt.index()] => {
                let eyes = belt.eyes.iter().filter(|eye| eye.id == id);
                let share = |clock: &crate::stats::StateClock<2>| window.share(clock.spent(end, 1));
                eyes.flat_map(|eye| {
                    [
                        ("count", count(eye.count)),
                        ("covered", share(&eye.covered)),
                        ("blocked", share(&eye.blocked)),
                    ]
                })
                .collect()
            }
            Kind::Resource(_) if let Some(pool) = &world.resources.pools[id.index()] => {
                vec![
                    (
                        "utilization",
                        ratio(pool.used.area(end), pool.present.area(end)),
                    ),
                    ("wait", pool.wait.results()),
                ]
            }
            Kind::Breakdown(_) => {
                let record = &world.wears.records[id.index()];
                vec![
                    ("count", count(record.count)),
                    ("downtime", Value::Number(record.down.area(end) / 1e9)),
                ]
            }
            Kind::Tally(_) if let Some(tally) = world.rules.tallies.get_mut(&id) => {
                let tallied = |spread: &mut QuantileSketch| {
                    let mut fields = spread.results(1.0).to_vec();
                    fields.insert(1, ("sum", Value::Number(spread.sum())));
                    fields
                };
                let mut groups: Vec<_> = tally
                    .groups
                    .iter_mut()
                    .map(|(key, group)| (key.number(), key_text(key, world.plan), group))
                    .collect();
                groups.sort_by(|a, b| {
                    (a.0, &a.1)
                        .partial_cmp(&(b.0, &b.1))
                        .unwrap_or(std::cmp::Ordering::Equal)
                });
                let groups = Value::record(
                    groups
                        .into_iter()
                        .map(|(_, key, group)| (key, Value::record(tallied(group)))),
                );
                tallied(&mut tally.all)
                    .into_iter()
                    .chain([("groups", groups)])
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn total(&mut self, window: Window) -> Value {
        let plan = self.world.plan;
        let total = &self.world.total;
        let mut leads = vec![QuantileSketch::default(); plan.model.load_types.len()];
        for sink in sinks(&self.places) {
            absorb_each(&mut leads, &sink.leads);
        }
        let [done, throughput, lead, by_type] = deliveries(&mut leads, window, plan);
        let mut delivered = by_type.1.clone();
        if sinks(&self.places).any(|sink| !sink.carried.is_empty()) {
            for sink in sinks(&self.places) {
                absorb_each(&mut leads, &sink.carried);
            }
            delivered = by_load_type(&mut leads, window, plan);
        }
        self.world.activity.settle(window.end);
        let candidates = plan
            .elements()
            .filter(|(_, element)| matches!(element.kind, Kind::Station(_) | Kind::Vehicle(_)));
        let times: IndexMap<_, _> = candidates
            .map(|(id, element)| (&*element.name, self.world.activity.as_bottleneck(id)))
            .collect();
        let bottleneck = self.bottleneck(window);
        Value::record([
            ("created", count(total.created)),
            ("dropped", count(total.dropped)),
            done,
            throughput,
            ("packed", count(total.packed.max(0) as u64)),
            ("in_system", count(total.wip.get().into())),
            ("wip", total.wip.results(window)),
            // It takes all replications to tell.
            ("is_growing", Value::Bool(false)),
            ("elapsed", Value::Number(window.length().seconds())),
            lead,
            by_type,
            ("delivered", delivered),
            (
                "bottleneck",
                bottleneck.map_or(Value::Missing, |limit| {
                    Value::Text(self.world.name(limit.element).into())
                }),
            ),
            (
                "bottleneck_saturation",
                bottleneck.map_or(Value::Missing, |limit| Value::Number(limit.saturation)),
            ),
            (
                "bottleneck_shares",
                Value::record(
                    times
                        .iter()
                        .map(|(name, time)| (*name, window.share(time.0 as f64))),
                ),
            ),
        ])
    }
}

fn sinks<'p>(places: &'p [Place]) -> impl Iterator<Item = &'p Sink> {
    places.iter().filter_map(|place| {
        if let Place::Sink(sink) = place {
            Some(sink)
        } else {
            None
        }
    })
}

fn absorb_each(all: &mut [QuantileSketch], more: &[QuantileSketch]) {
    for (all, more) in all.iter_mut().zip(more) {
        all.absorb(more);
    }
}

/// `done`, `throughput`, `lead` and `by_type`, from the lead times of each type.
fn deliveries(
    leads: &mut [QuantileSketch],
    window: Window,
    plan: &Plan,
) -> [(&'static str, Value); 4] {
    let mut all = QuantileSketch::default();
    for lead in &*leads {
        all.absorb(lead);
    }
    let [done, throughput, lead] = delivery(&mut all, window);
    [
        done,
        throughput,
        lead,
        ("by_type", by_load_type(leads, window, plan)),
    ]
}

/// `leads` may end before the last type.
fn by_load_type(leads: &mut [QuantileSketch], window: Window, plan: &Plan) -> Value {
    let mut leads = leads.iter_mut();
    Value::record(plan.model.load_types.iter().map(|load_type| {
        let figures = delivery(
            leads.next().unwrap_or(&mut QuantileSketch::default()),
            window,
        );
        (&*load_type.name, Value::record(figures))
    }))
}

fn delivery(lead: &mut QuantileSketch, window: Window) -> [(&'static str, Value); 3] {
    [
        ("done", count(lead.count())),
        ("throughput", window.rate(lead.count())),
        ("lead", Value::record(lead.results(1e9))),
    ]
}

fn vehicle_results(vehicles: &[fleet::Vehicle], window: Window) -> Fields {
    let spent = |state| {
        vehicles
            .iter()
            .map(|vehicle| vehicle.clock.spent(window.end, state))
            .sum::<f64>()
            / vehicles.len() as f64
    };
    let metres = |load: usize| {
        Value::Number(
            vehicles
                .iter()
                .map(|vehicle| vehicle.metres(window.end)[load])
                .sum(),
        )
    };
    let mut fields: Fields = [0, 6, 7, 4, 3, 5, 2, 1]
        .map(|state| (fleet::SHARES[state], window.share(spent(state))))
        .into();
    fields.push((
        "utilization",
        window.share((3..fleet::SHARES.len()).map(spent).sum()),
    ));
    fields.push((
        "distance",
        Value::record([("loaded", metres(1)), ("empty", metres(0))]),
    ));
    fields.push((
        "trips",
        count(vehicles.iter().map(|vehicle| vehicle.trips).sum()),
    ));
    fields
}

fn key_text(key: &Value, plan: &Plan) -> String {
    match key {
        Value::LoadType(load_type) => plan.model.load_types[load_type.index()].name.clone(),
        Value::Element(element) => plan.element(*element).name.clone(),
        _ => match Function::Show(Dimension::NONE).apply(std::slice::from_ref(key)) {
            Ok(Value::Text(text)) => text.to_string(),
            _ => format!("{key:?}"),
        },
    }
}
