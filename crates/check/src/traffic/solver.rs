//! Follows the flow from the sources downstream, one strongly connected component at a time.

use std::collections::BTreeMap;

use diorama_ir::{ElementId, Kind, LoadId, LoadTypeId, Route};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::arrivals::SATURATED_RATE;
use super::resources::{ResourceWork, has_uncounted_needs};
use super::{Demand, OfferedLoad, equations};
use crate::estimate::Estimator;
use crate::graph::FlowGraph;
use crate::holdings::Holdings;

/// The loads per second of each class.
pub type Flow = IndexMap<LoadId, f64, RandomState>;

fn total(flow: &Flow) -> f64 {
    flow.values().sum()
}

/// Whether a rate comes straight from a saturated source, and so is whatever is taken.
fn is_saturated_rate(rate: f64) -> bool {
    rate > SATURATED_RATE * 1e-6
}

/// Whether loads wait for a vehicle or a resource before they move along a route.
fn makes_loads_wait(route: &Route) -> bool {
    route.carriage.is_some() || route.take.is_some()
}

/// The flows through a model, as far as they have been solved.
pub struct Traffic<'l, 'm> {
    pub(super) graph: &'l FlowGraph<'m>,
    pub(super) estimator: Estimator<'m>,
    /// For each load type as it is declared, its classes with their shares.
    pub(super) classes: HashMap<LoadTypeId, Vec<(LoadId, f64)>>,
    /// The flow along each route out of an element whose outflow is known.
    route_flows: HashMap<*const Route, Flow>,
    is_outflow_known: Vec<bool>,
    pub(super) demands: Vec<Option<Demand>>,
    pub(super) holdings: Holdings,
    /// The work that is asked of each resource.
    pub(super) resource_work: IndexMap<ElementId, ResourceWork>,
    /// The work that is asked of each fleet.
    carried: IndexMap<ElementId, Demand>,
    /// For each fleet with a round, the loads per second on each of its legs.
    pub(super) round_flows: HashMap<ElementId, Vec<f64>>,
    /// Whether some station's needs are not in `resource_work`.
    pub(super) has_unknown_needs: bool,
}

impl<'l, 'm> Traffic<'l, 'm> {
    /// The demand on each element, where that can be known.
    pub fn solve(graph: &'l FlowGraph<'m>) -> Vec<Option<Demand>> {
        let count = graph.model.elements.len();
        let mut estimator = Estimator::new(graph.model);
        let mut traffic = Traffic {
            graph,
            holdings: Holdings::new(graph, &mut estimator),
            estimator,
            classes: HashMap::default(),
            route_flows: HashMap::default(),
            is_outflow_known: vec![false; count],
            demands: vec![None; count],
            resource_work: IndexMap::new(),
            carried: IndexMap::new(),
            round_flows: HashMap::default(),
            has_unknown_needs: false,
        };
        for component in graph.components(|_| true) {
            let is_known = traffic.solve_component(&component).is_some();
            for id in component {
                traffic.is_outflow_known[id.index()] = is_known;
                traffic.has_unknown_needs |= has_uncounted_needs(graph.kind(id), is_known);
            }
        }
        traffic.demand_resources();
        for (fleet, mut demand) in std::mem::take(&mut traffic.carried) {
            let share = traffic.share_with_rounds(fleet, demand.load.share);
            demand.load.share = share.unwrap_or(demand.load.share);
            traffic.demands[fleet.index()] = Some(demand);
        }
        traffic.demands
    }

    /// Finds what a component is offered, and sends on what it can do. `None` if what leaves it is
    /// unknown.
    fn solve_component(&mut self, component: &[ElementId]) -> Option<()> {
        let flows = self.inflows(component)?;
        // An overloaded member lets only so much through: the flows are divided by this.
        let mut overload: f64 = 1.0;
        for (&id, flow) in component.iter().zip(&flows) {
            let load = self.offered_load(id, flow);
            let is_saturated = is_saturated_rate(total(flow));
            if !is_saturated {
                self.demands[id.index()] = load
                    .map(|load| Demand {
                        load,
                        rate: total(flow),
                    })
                    .filter(|demand| demand.rate > 0.0);
            }
            // What a saturated element does is only known if nothing behind it holds it up.
            let needs_help =
                matches!(self.graph.kind(id), Kind::Station(station) if station.needs.is_some());
            let sets_pace = load.is_some_and(|load| !load.is_lower_bound)
                && self.is_never_blocked(id)
                && !needs_help;
            let hands_on = matches!(self.graph.kind(id), Kind::Source(_))
                && self.graph.outgoing(id).len() == 1;
            if is_saturated && !sets_pace && !hands_on {
                return None;
            }
            overload = overload.max(load.map_or(0.0, |load| load.share));
        }
        for (&id, mut flow) in component.iter().zip(flows) {
            for rate in flow.values_mut() {
                *rate /= overload;
            }
            self.add_resource_work(id, &flow);
            for (class, rate) in flow {
                for (route, share) in self.shares(id, class)? {
                    let sent = rate * share;
                    if !is_saturated_rate(sent) {
                        self.add_takes(route, sent);
                    }
                    self.add_fleet_work(route, class, sent);
                    let route_flow = self.route_flows.entry(route).or_default();
                    *route_flow.entry(class).or_insert(0.0) += sent;
                }
            }
        }
        Some(())
    }

    /// The flow that each member of a component is offered.
    fn inflows(&mut self, component: &[ElementId]) -> Option<Vec<Flow>> {
        let kind = self.graph.kind(component[0]);
        if let Kind::Outlet(_) = kind {
            // Only a run can tell where bodies go.
            return None;
        }
        if let [id] = *component {
            if let Kind::Source(source) = kind {
                let is_never_blocked = self.is_never_blocked(id);
                return Some(vec![self.source_flow(source, is_never_blocked)?]);
            }
            if self.graph.is_combiner(id) {
                return Some(vec![self.combiner_flow(id)?]);
            }
        }
        self.flows_through(component)
    }

    fn is_never_blocked(&self, id: ElementId) -> bool {
        self.graph
            .exits(id)
            .all(|route| self.graph.has_unlimited_room(route.to) && !makes_loads_wait(route))
    }

    /// The flow that comes along a route, if it is known.
    fn arriving(&self, route: &Route) -> Option<Flow> {
        if !self.is_outflow_known[route.from.index()] {
            return None;
        }
        let flow = self.route_flows.get(&std::ptr::from_ref(route));
        let flow = flow.cloned().unwrap_or_default();
        // A saturated source gives only what vehicles fetch, or what gets its resources.
        let is_paced_by_route = makes_loads_wait(route) && is_saturated_rate(total(&flow));
        (!is_paced_by_route).then_some(flow)
    }

    /// The flow through each member, with what comes round again.
    fn flows_through(&mut self, component: &[ElementId]) -> Option<Vec<Flow>> {
        let members: IndexSet<_, RandomState> = component.iter().copied().collect();
        let mut inflows = IndexMap::<LoadId, Vec<f64>, RandomState>::default();
        for (member, &id) in component.iter().enumerate() {
            if self.graph.is_combiner(id) {
                return None;
            }
            for route in self
                .graph
                .incoming(id)
                .iter()
                .filter(|route| !members.contains(&route.from))
            {
                for (class, rate) in self.arriving(route)? {
                    let is_alone = component.len() == 1 && self.graph.incoming(id).len() == 1;
                    let is_new = !inflows.contains_key(&class);
                    self.estimator
                        .spend(if is_new { component.len() } else { 1 })?;
                    // How a saturated flow merges with others, only a run can tell.
                    if is_saturated_rate(rate) && !is_alone {
                        return None;
                    }
                    let inflow = inflows
                        .entry(class)
                        .or_insert_with(|| vec![0.0; component.len()]);
                    inflow[member] += rate;
                }
            }
        }
        let is_cycle = component.len() > 1
            || self
                .graph
                .outgoing(component[0])
                .iter()
                .any(|route| route.to == component[0]);
        let mut flows = vec![Flow::default(); component.len()];
        for (class, inflow) in inflows {
            let rates = if is_cycle {
                self.solve_cycle(&members, class, inflow)?
            } else {
                inflow
            };
            for (flow, rate) in flows.iter_mut().zip(rates).filter(|(_, rate)| *rate > 0.0) {
                flow.insert(class, rate);
            }
        }
        Some(flows)
    }

    /// The rate of one class through each member of a cycle, given what comes from outside.
    fn solve_cycle(
        &mut self,
        members: &IndexSet<ElementId, RandomState>,
        class: LoadId,
        inflow: Vec<f64>,
    ) -> Option<Vec<f64>> {
        let mut shares = vec![None; members.len()];
        let mut unvisited: Vec<_> = (0..members.len())
            .filter(|member| inflow[*member] > 0.0)
            .collect();
        while let Some(member) = unvisited.pop() {
            if shares[member].is_none() {
                let mut targets = BTreeMap::new();
                for (route, share) in self.shares(members[member], class)? {
                    if share > 0.0
                        && let Some(target) = members.get_index_of(&route.to)
                    {
                        *targets.entry(target).or_insert(0.0) += share;
                        unvisited.push(target);
                    }
                }
                shares[member] = Some(targets);
            }
        }
        equations::rates(
            inflow,
            shares.into_iter().map(Option::unwrap_or_default).collect(),
            &mut self.estimator,
        )
    }

    /// The flow of a combiner's carriers, at the pace of its scarcest input.
    fn combiner_flow(&mut self, id: ElementId) -> Option<Flow> {
        let routes = self.graph.incoming(id);
        let mut carriers = self.arriving(routes.first()?)?;
        let all = total(&carriers);
        if all == 0.0
            || matches!(self.graph.kind(id), Kind::Station(station) if station.max_wait.is_some())
        {
            return None;
        }
        let mut starts = f64::INFINITY;
        for route in routes {
            let mut count = 0.0;
            for (class, rate) in &carriers {
                let each = route
                    .count
                    .as_ref()
                    .map_or(Some(1.0), |count| self.estimator.mean(count, Some(*class)))?;
                count += each * rate / all;
            }
            starts = starts.min(total(&self.arriving(route)?) / count);
        }
        for rate in carriers.values_mut() {
            *rate *= starts / all;
        }
        starts.is_finite().then_some(carriers)
    }

    /// Offers a fleet the least that these loads can ask of it: handling, and a straight, full trip
    /// at top speed.
    fn add_fleet_work(&mut self, route: &Route, class: LoadId, rate: f64) -> Option<()> {
        // How several fleets divide the work is known only in the run.
        let &[fleet] = route.fleets() else {
            return None;
        };
        if rate <= 0.0 || is_saturated_rate(rate) {
            return None;
        }
        let share = rate * self.min_fleet_share(route, fleet, class)?;
        let nothing = Demand {
            load: OfferedLoad {
                share: 0.0,
                is_lower_bound: true,
            },
            rate: 0.0,
        };
        let demand = self.carried.entry(fleet).or_insert(nothing);
        demand.load.share += share;
        demand.rate += rate;
        self.add_round_flow(route, fleet, class, rate);
        Some(())
    }
}
