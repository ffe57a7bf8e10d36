//! Turns the statistics into results, and wipes them at the end of the warm-up.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_ir::{ElementId, Kind, LoadTypeId, Role, SampleRead, State, Value};
use indexmap::IndexMap;

use crate::elements::Element;
use crate::elements::sink::Sink;
use crate::elements::tally::key_text;
use crate::kernel::stats::{Window, count};
use crate::outcome::{Outcome, state_name};
use crate::plan::Plan;
use crate::quantile_sketch::{NANOSECONDS, QuantileSketch};
use crate::replication::{Observed, Shares};
use crate::simulation::Simulation;
use crate::world::World;

/// The results of an element, by name and in the order in which they are shown.
pub type Fields = Vec<(&'static str, Value)>;

/// All elements but the one that is giving its results.
pub struct Others<'e, 'a> {
    before: &'e [Element<'a>],
    after: &'e [Element<'a>],
}

impl<'a> Others<'_, 'a> {
    pub fn get(&self, id: ElementId) -> Option<&Element<'a>> {
        let index_after = || id.index().checked_sub(self.before.len() + 1);
        self.before
            .get(id.index())
            .or_else(|| self.after.get(index_after()?))
    }
}

/// The results of every element that loads pass: `done`, `throughput`, `wip` and `stay`.
pub fn flow_results(id: ElementId, window: Window, world: &World) -> Fields {
    let occupancy = &world.kernel.occupancies[id.index()];
    vec![
        ("done", count(occupancy.stay.count())),
        ("throughput", window.rate(occupancy.stay.count())),
        ("wip", occupancy.wip.results(window)),
        ("stay", occupancy.stay.results()),
    ]
}

impl Simulation<'_, '_> {
    /// Has the sinks count the loads that others carry, if the model packs any. It comes before the
    /// first event.
    pub fn count_carried_loads(&mut self) {
        let is_combiner = |kind: &Kind| {
            let Kind::Station(station) = kind else {
                return false;
            };
            matches!(station.role, Role::Combiner { .. })
        };
        if self
            .world
            .plan
            .elements()
            .any(|(_, element)| is_combiner(&element.kind))
        {
            for sink in sinks(&self.elements) {
                sink.count_contents(&mut self.world);
            }
        }
    }

    /// Wipes all statistics at the end of the warm-up.
    pub(crate) fn restart_results(&mut self) {
        let now = self.now();
        self.counted_from = Some(now);
        self.count_passes();
        let world = &mut self.world;
        world.kernel.restart_results();
        world.active_periods.restart(now);
        world.resources.restart_results(now);
        world.failures.restart_results(now);
        world.rules.restart_results();
        world.traffic.restart(now);
        world.board.restart_results(now);
        world.racks.restart_results(now);
        for counters in &mut world.bulk.counters {
            counters.restart(now);
        }
        for element in &mut self.elements {
            element.restart_results(now);
        }
    }

    /// Counts the nodes that vehicles have passed since their last events.
    fn count_passes(&mut self) {
        for element in &mut self.elements {
            if let Element::Fleet(fleet) = element {
                fleet.count_passes(&mut self.world);
            }
        }
    }

    /// The results up to now. During the warm-up they cover the run so far.
    pub fn outcome(&mut self) -> Result<Outcome, Diagnostic> {
        self.check_stop()?;
        self.count_passes();
        let plan = self.world.plan;
        let now = self.now();
        let window = self.window();
        Ok(Outcome {
            end: now,
            results: self.element_results(window),
            total: self.total(window),
            live: self
                .elements
                .iter()
                .map(|element| element.live_state(self))
                .collect(),
            vars: self.world.kernel.vars.clone(),
            things: Vec::new(),
            readings: Vec::new(),
            crowding: self.world.traffic.crowding.most(&plan.roads.network, now),
            warnings: Vec::new(),
            probes: Vec::new(),
            reports: Vec::new(),
            negative_times: self
                .world
                .kernel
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
        self.world.kernel.total.wip.get()
    }

    /// The most loads that the whole model has held for any time, since the warm-up.
    pub fn max_wip(&self) -> u32 {
        self.world.kernel.total.wip.max(self.now())
    }

    /// The loads in one element times seconds, since the warm-up.
    pub fn content_area(&self, element: ElementId) -> f64 {
        self.world.kernel.occupancies[element.index()]
            .wip
            .area(self.now())
            / 1e9
    }

    /// How often a load has been created or has left an element, since the warm-up.
    pub fn moves(&self) -> u64 {
        self.world.kernel.total.created
            + self
                .world
                .kernel
                .occupancies
                .iter()
                .map(|occupancy| occupancy.stay.count())
                .sum::<u64>()
    }

    /// Whether no source has another load to come, unless an event of the flow calls for one.
    pub fn arrivals_have_ended(&self) -> bool {
        !self.sources_have_more()
    }

    /// How many loads have left an element, since the warm-up.
    pub fn departures(&self, element: ElementId) -> u64 {
        self.world.kernel.occupancies[element.index()].stay.count()
    }

    /// The lead times so far, in nanoseconds, of the loads of a type that have reached a sink,
    /// carried or not.
    pub fn delivered(&self, load_type: LoadTypeId) -> impl Iterator<Item = &QuantileSketch> {
        let sketches = sinks(&self.elements).flat_map(|sink| [&sink.leads, &sink.carried]);
        sketches.filter_map(move |leads| leads.get(load_type.index()))
    }

    /// Takes out the distributions of the waits and stays that keep theirs.
    fn take_times(&mut self) -> Vec<(Observed, QuantileSketch)> {
        let world = &mut self.world;
        let mut observations = Vec::new();
        for ((id, _), element) in world.plan.elements().zip(&mut self.elements) {
            let stays = match element {
                Element::Sink(sink) => sink.stays(world.plan.model).take_distribution(),
                _ => world.kernel.occupancies[id.index()]
                    .stay
                    .take_distribution(),
            };
            let waits = match element {
                Element::Station(station) => station.waits().take_distribution(),
                Element::Resource(_) => world.resources.pools[id].wait.take_distribution(),
                Element::Fleet(fleet) => fleet.wait.take_distribution(),
                Element::Road(_) => world.traffic.take_waits(id),
                _ => None,
            };
            observations.extend(stays.map(|values| (Observed::Stay(id), values)));
            observations.extend(waits.map(|values| (Observed::Wait(id), values)));
        }
        observations
    }

    /// Takes the observations out of the elements, whose results are then gone.
    pub fn take_observations(&mut self) -> Vec<(Observed, QuantileSketch)> {
        let plan = self.world.plan;
        let mut observations = self.take_times();
        for ((id, _), element) in plan.elements().zip(&mut self.elements) {
            let Element::Sink(sink) = element else {
                continue;
            };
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
        let mut stations = Vec::new();
        for ((id, _), element) in self.world.plan.elements().zip(&self.elements) {
            if let Element::Station(station) = element
                && let Some(shares) = station.server_shares(self.window())
            {
                stations.push((id, shares));
            }
        }
        stations
    }

    /// A record of these live states of an element.
    pub(crate) fn live_record(&self, id: ElementId, states: &[State]) -> Value {
        let env = self.env();
        Value::record(
            states
                .iter()
                .map(|state| (state_name(*state), env.live(id, *state))),
        )
    }

    fn element_results(&mut self, window: Window) -> Vec<Value> {
        let mut results = Vec::with_capacity(self.elements.len());
        for index in 0..self.elements.len() {
            let (before, rest) = self.elements.split_at_mut(index);
            if let [element, after @ ..] = rest {
                let others = Others { before, after };
                results.push(Value::record(element.results(
                    window,
                    others,
                    &mut self.world,
                )));
            }
        }
        results
    }

    fn total(&mut self, window: Window) -> Value {
        let plan = self.world.plan;
        let total = &self.world.kernel.total;
        let mut leads = vec![QuantileSketch::default(); plan.model.load_types.len()];
        for sink in sinks(&self.elements) {
            absorb_each(&mut leads, &sink.leads);
        }
        let [done, throughput, lead, by_type] = deliveries(None, &mut leads, window, plan);
        let mut delivered = by_type.1.clone();
        let has_carried = sinks(&self.elements).any(|sink| !sink.carried.is_empty());
        if has_carried || !plan.model.samples.of(None).is_empty() {
            for sink in sinks(&self.elements) {
                absorb_each(&mut leads, &sink.carried);
            }
            delivered = by_load_type(None, "delivered", &mut leads, window, plan);
        }
        self.world.active_periods.settle(window.end);
        let candidates = plan
            .elements()
            .filter(|(_, element)| element.kind.capabilities().has_servers);
        let times: IndexMap<_, _> = candidates
            .map(|(id, element)| (&*element.name, self.world.active_periods.as_bottleneck(id)))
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

fn sinks<'p>(elements: &'p [Element]) -> impl Iterator<Item = &'p Sink> {
    elements.iter().filter_map(|element| {
        if let Element::Sink(sink) = element {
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

/// `done`, `throughput`, `lead` and `by_type`, from the lead times of each type. They are those of
/// a sink, or with no `owner` of `total`.
pub fn deliveries(
    owner: Option<ElementId>,
    leads: &mut [QuantileSketch],
    window: Window,
    plan: &Plan,
) -> [(&'static str, Value); 4] {
    let mut all = QuantileSketch::default();
    for lead in &*leads {
        all.absorb(lead);
    }
    let [done, throughput, lead] =
        delivery(&mut all, window, plan.model.samples.get(owner, &["lead"]));
    [
        done,
        throughput,
        lead,
        (
            "by_type",
            by_load_type(owner, "by_type", leads, window, plan),
        ),
    ]
}

/// The result called `name`, which has a record for each type. `leads` may end before the last.
fn by_load_type(
    owner: Option<ElementId>,
    name: &str,
    leads: &mut [QuantileSketch],
    window: Window,
    plan: &Plan,
) -> Value {
    let mut leads = leads.iter_mut();
    Value::record(plan.model.load_types.iter().map(|load_type| {
        let figures = delivery(
            leads.next().unwrap_or(&mut QuantileSketch::default()),
            window,
            plan.model
                .samples
                .get(owner, &[name, &load_type.name, "lead"]),
        );
        (&*load_type.name, Value::record(figures))
    }))
}

fn delivery(
    lead: &mut QuantileSketch,
    window: Window,
    read: Option<&SampleRead>,
) -> [(&'static str, Value); 3] {
    [
        ("done", count(lead.count())),
        ("throughput", window.rate(lead.count())),
        ("lead", Value::record(lead.results(NANOSECONDS, read))),
    ]
}
