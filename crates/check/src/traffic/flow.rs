//! Follows the flow from the sources downstream, one group of elements at a time.

use std::collections::{BTreeMap, HashMap};

use diorama_ir::{ElementId, Kind, LoadId, LoadTypeId, Role, Route};
use indexmap::{IndexMap, IndexSet};

use super::arrivals::PLENTY;
use super::{Demand, OfferedLoad, circle};
use crate::estimate::Estimator;
use crate::layout::Layout;

/// Loads a second, by class.
pub type Flow = IndexMap<LoadId, f64>;

fn total(flow: &Flow) -> f64 {
    flow.values().sum()
}

/// Whether it comes straight from a saturated source, and so is whatever is taken.
fn is_plenty(rate: f64) -> bool {
    rate > PLENTY * 1e-6
}

pub struct Traffic<'l, 'm> {
    pub(super) layout: &'l Layout<'m>,
    pub(super) estimator: Estimator<'m>,
    pub(super) classes: HashMap<LoadTypeId, Vec<(LoadId, f64)>>,
    /// What goes along each route out of the elements that are `known`.
    along: HashMap<*const Route, Flow>,
    known: Vec<bool>,
    demands: Vec<Option<Demand>>,
    /// For each resource, the seconds that it is needed in a second, and how often.
    attended: IndexMap<ElementId, (f64, f64)>,
    carried: IndexMap<ElementId, Demand>,
    /// Whether some station's needs are not in `attended`.
    has_unknown_needs: bool,
}

impl<'l, 'm> Traffic<'l, 'm> {
    pub fn solve(layout: &'l Layout<'m>) -> Vec<Option<Demand>> {
        let count = layout.model.elements.len();
        let mut traffic = Traffic {
            layout,
            estimator: Estimator::new(layout.model),
            classes: HashMap::new(),
            along: HashMap::new(),
            known: vec![false; count],
            demands: vec![None; count],
            attended: IndexMap::new(),
            carried: IndexMap::new(),
            has_unknown_needs: false,
        };
        for group in layout.circles(|_| true) {
            let is_known = traffic.pass(&group).is_some();
            for id in group {
                traffic.known[id.index()] = is_known;
                traffic.has_unknown_needs |= match layout.kind(id) {
                    Kind::Station(station) => {
                        let needs_for_setups = station.setup.is_some() && station.needs.is_some();
                        needs_for_setups
                            || station.setup_needs.is_some()
                            || station.needs.is_some() && !is_known
                    }
                    Kind::Breakdown(breakdown) => breakdown.by.is_some(),
                    _ => false,
                };
            }
        }
        traffic.demand_resources();
        for (fleet, demand) in traffic.carried.iter() {
            traffic.demands[fleet.index()] = Some(*demand);
        }
        traffic.demands
    }

    /// Finds what a group is offered and sends on what it can do. `None` if what leaves it is unknown.
    fn pass(&mut self, group: &[ElementId]) -> Option<()> {
        let flows = match (group, self.layout.kind(group[0])) {
            (&[id], Kind::Source(source)) => {
                let is_never_blocked = self.is_never_blocked(id);
                vec![self.created(source, is_never_blocked)?]
            }
            // Only a run can tell where bodies go.
            (_, Kind::Outlet(_)) => return None,
            (&[id], _) if self.is_combiner(id) => vec![self.combined(id)?],
            _ => self.through(group)?,
        };
        let mut greatest: f64 = 1.0;
        for (&id, flow) in group.iter().zip(&flows) {
            let load = self.load_on(id, flow);
            let is_saturated = is_plenty(total(flow));
            if !is_saturated {
                self.demands[id.index()] = load
                    .map(|load| Demand {
                        load,
                        rate: total(flow),
                    })
                    .filter(|d| d.rate > 0.0);
            }
            // What a saturated element does is only known if nothing behind it holds it up.
            let needs_help =
                matches!(self.layout.kind(id), Kind::Station(station) if station.needs.is_some());
            let sets_pace = load.is_some_and(|load| !load.is_lower_bound)
                && self.is_never_blocked(id)
                && !needs_help;
            let hands_on = matches!(self.layout.kind(id), Kind::Source(_))
                && self.layout.outgoing(id).len() == 1;
            if is_saturated && !sets_pace && !hands_on {
                return None;
            }
            greatest = greatest.max(load.map_or(0.0, |load| load.share));
        }
        for (&id, flow) in group.iter().zip(flows) {
            for (class, rate) in flow {
                self.attend(id, class, rate / greatest);
                for (route, share) in self.shares(id, class)? {
                    self.carry(route, class, rate * share / greatest);
                    *self
                        .along
                        .entry(route)
                        .or_default()
                        .entry(class)
                        .or_insert(0.0) += rate * share / greatest;
                }
            }
        }
        Some(())
    }

    fn is_never_blocked(&self, id: ElementId) -> bool {
        self.layout
            .exits(id)
            .all(|route| self.layout.is_bottomless(route.to) && route.carriage.is_none())
    }

    fn is_combiner(&self, id: ElementId) -> bool {
        matches!(self.layout.kind(id), Kind::Station(station) if matches!(station.role, Role::Combiner { .. }))
    }

    fn arriving(&self, route: &Route) -> Option<Flow> {
        // A saturated source that waits for vehicles gives only what they fetch.
        self.known[route.from.index()]
            .then(|| {
                self.along
                    .get(&std::ptr::from_ref(route))
                    .cloned()
                    .unwrap_or_default()
            })
            .filter(|flow| route.carriage.is_none() || !is_plenty(total(flow)))
    }

    /// The flow through each member, with what comes round again.
    fn through(&mut self, group: &[ElementId]) -> Option<Vec<Flow>> {
        let members: IndexSet<_> = group.iter().copied().collect();
        let mut inflows = IndexMap::<LoadId, Vec<f64>>::new();
        for (member, &id) in group.iter().enumerate() {
            if self.is_combiner(id) {
                return None;
            }
            for route in self
                .layout
                .incoming(id)
                .iter()
                .filter(|route| !members.contains(&route.from))
            {
                for (class, rate) in self.arriving(route)? {
                    let is_alone = group.len() == 1 && self.layout.incoming(id).len() == 1;
                    self.estimator.spend(if inflows.contains_key(&class) {
                        1
                    } else {
                        group.len()
                    })?;
                    inflows
                        .entry(class)
                        .or_insert_with(|| vec![0.0; group.len()])[member] +=
                        Some(rate).filter(|rate| is_alone || !is_plenty(*rate))?;
                }
            }
        }
        let is_circle = group.len() > 1
            || self
                .layout
                .outgoing(group[0])
                .iter()
                .any(|route| route.to == group[0]);
        let mut flows = vec![Flow::new(); group.len()];
        for (class, inflow) in inflows {
            let rates = if is_circle {
                self.round(&members, class, inflow)?
            } else {
                inflow
            };
            for (flow, rate) in flows.iter_mut().zip(rates).filter(|(_, rate)| *rate > 0.0) {
                flow.insert(class, rate);
            }
        }
        Some(flows)
    }

    fn round(
        &mut self,
        members: &IndexSet<ElementId>,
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
                    if let Some(target) = members.get_index_of(&route.to).filter(|_| share > 0.0) {
                        *targets.entry(target).or_insert(0.0) += share;
                        unvisited.push(target);
                    }
                }
                shares[member] = Some(targets);
            }
        }
        circle::rates(
            inflow,
            shares.into_iter().map(Option::unwrap_or_default).collect(),
            &mut self.estimator,
        )
    }

    /// The carriers, at the pace of the scarcest input.
    fn combined(&mut self, id: ElementId) -> Option<Flow> {
        let routes = self.layout.incoming(id);
        let mut carriers = self.arriving(routes.first()?)?;
        let all = total(&carriers);
        if all == 0.0
            || matches!(self.layout.kind(id), Kind::Station(station) if station.max_wait.is_some())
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

    fn load_on(&mut self, id: ElementId, flow: &Flow) -> Option<OfferedLoad> {
        let mut load = None;
        for (class, rate) in flow {
            let work = self.work(id, *class)?;
            let sum = load.get_or_insert(OfferedLoad {
                share: 0.0,
                is_lower_bound: false,
            });
            sum.share += rate * work.share;
            sum.is_lower_bound |= work.is_lower_bound;
        }
        load
    }

    fn attend(&mut self, id: ElementId, class: LoadId, rate: f64) {
        let Kind::Station(station) = self.layout.kind(id) else {
            return;
        };
        let attendance = self.attendance(station, class);
        self.has_unknown_needs |= station.needs.is_some() && attendance.is_none();
        let (resources, time) = attendance.unwrap_or_default();
        for resource in resources {
            let (work, requests) = self.attended.entry(resource).or_default();
            *work += rate * time;
            *requests += rate;
        }
    }

    /// Offers a fleet the least that these loads can ask of it: handling, and a straight, full trip at top speed.
    fn carry(&mut self, route: &Route, class: LoadId, rate: f64) -> Option<()> {
        let carriage = route.carriage.filter(|_| rate > 0.0 && !is_plenty(rate))?;
        let share = rate * self.least_delivery(carriage, class)?;
        let nothing = Demand {
            load: OfferedLoad {
                share: 0.0,
                is_lower_bound: true,
            },
            rate: 0.0,
        };
        let demand = self.carried.entry(carriage.by).or_insert(nothing);
        demand.load.share += share;
        demand.rate += rate;
        Some(())
    }

    fn demand_resources(&mut self) {
        for (id, (work, rate)) in std::mem::take(&mut self.attended) {
            if let Kind::Resource(resource) = self.layout.kind(id)
                && let Some(count) = self.mean_over_time(&resource.count)
            {
                let share = work / (count * self.share_on(resource.shift));
                let load = OfferedLoad {
                    share,
                    is_lower_bound: self.has_unknown_needs,
                };
                self.demands[id.index()] = share.is_finite().then_some(Demand { load, rate });
            }
        }
    }
}
