//! Finds the least and the most units that the loads in each element hold, by a data-flow analysis
//! that runs to a fixed point. Every route counts as open, so the bounds hold whatever the
//! conditions give.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use diorama_ir::{ElementId, Formula, Kind, Role, Route};

use super::estimate::Estimator;
use super::graph::FlowGraph;
use super::needs::{self, Named, Units, possible_units, sure_units};

/// The count from which a most counts as unlimited, so that the analysis of a loop ends.
const MAX_COUNTED: u32 = 16;

/// How many units of one resource a load holds.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bounds {
    pub least: u32,
    pub most: u32,
}

/// What a load holds. It has none of a resource that is left out.
pub type Held = BTreeMap<ElementId, Bounds>;

/// What the loads in each element hold.
#[derive(Default)]
pub struct Holdings {
    /// For each element that a route from a source leads to, what its loads hold. For a combiner,
    /// those are the carriers.
    inside: BTreeMap<ElementId, Held>,
    /// The resources that some `take` names.
    taken: BTreeSet<ElementId>,
    /// Whether loads may hold more than is noted here, so that no most is known.
    pub is_open_ended: bool,
}

impl Holdings {
    /// If the budget runs out, nothing is known.
    pub fn new(graph: &FlowGraph, budget: &mut Estimator) -> Holdings {
        let routes = &graph.model.routes;
        if routes
            .iter()
            .all(|route| route.holding_formulas().count() == 0)
        {
            return Holdings::default();
        }
        let named = needs::taken(graph.model);
        let mut holdings = Holdings {
            inside: BTreeMap::new(),
            taken: named.resources.into_iter().collect(),
            is_open_ended: !named.is_complete,
        };
        if holdings.follow_routes(graph, budget).is_none() {
            holdings.inside.clear();
            holdings.is_open_ended = true;
        }
        holdings
    }

    /// Whether some load may ever hold a unit of this resource.
    pub fn may_be_taken(&self, resource: ElementId) -> bool {
        self.is_open_ended || self.taken.contains(&resource)
    }

    /// The units that every load in an element holds.
    pub fn surely_in(&self, id: ElementId) -> Units {
        let held = self.inside.get(&id).into_iter().flatten();
        held.filter(|(_, bounds)| bounds.least > 0)
            .map(|(resource, bounds)| (*resource, bounds.least))
            .collect()
    }

    /// What a load holds as it sets out along a route. `None` if no load does, or nothing is known.
    pub fn setting_out(&self, graph: &FlowGraph, route: &Route) -> Option<Held> {
        let mut held = self.inside.get(&route.from)?.clone();
        if route.dropped {
            return Some(Held::new());
        }
        if let Kind::Station(station) = graph.kind(route.from)
            && let Role::Separator { copies } = &station.role
        {
            if copies.is_none() {
                return Some(self.anything());
            }
            for bounds in held.values_mut() {
                bounds.least = 0;
            }
        }
        Some(held)
    }

    /// What a load may hold that comes out of a carrier, or back from being a body.
    fn anything(&self) -> Held {
        let any_number = Bounds {
            least: 0,
            most: u32::MAX,
        };
        self.taken.iter().map(|id| (*id, any_number)).collect()
    }

    fn follow_routes(&mut self, graph: &FlowGraph, budget: &mut Estimator) -> Option<()> {
        for (id, element) in graph.elements() {
            let held = match &element.kind {
                Kind::Source(_) => Held::new(),
                Kind::Buffer(buffer) if buffer.initial > 0 => Held::new(),
                Kind::Outlet(_) => self.anything(),
                _ => continue,
            };
            self.inside.insert(id, held);
        }
        let mut worklist: VecDeque<_> = self.inside.keys().copied().collect();
        while let Some(id) = worklist.pop_front() {
            for &route in graph.outgoing(id) {
                let is_packed = graph.is_combiner(route.to)
                    && !std::ptr::eq(route, graph.incoming(route.to)[0]);
                if is_packed {
                    continue;
                }
                let mut held = self.setting_out(graph, route)?;
                give(&mut held, route.give.as_deref());
                take(&mut held, route.take.as_ref().map(|take| &take.needs));
                let known = self.inside.get(&route.to);
                budget.spend(1 + held.len() + known.map_or(0, Held::len))?;
                if let Some(known) = known {
                    held = either(known, &held);
                }
                if known != Some(&held) {
                    self.inside.insert(route.to, held);
                    worklist.push_back(route.to);
                }
            }
        }
        Some(())
    }
}

/// Takes off what a load gives back.
fn give(held: &mut Held, formula: Option<&Formula>) {
    let Some(formula) = formula else {
        return;
    };
    if let Some(value) = formula.constant() {
        let sure = sure_units(value);
        for (resource, possible) in possible_units(value) {
            if let Some(bounds) = held.get_mut(&resource) {
                bounds.least = bounds.least.saturating_sub(possible);
                if bounds.most < u32::MAX {
                    let given = sure.get(&resource).copied().unwrap_or(0);
                    bounds.most = bounds.most.saturating_sub(given);
                }
            }
        }
    } else {
        let named = Named::by([formula]);
        for (resource, bounds) in held.iter_mut() {
            if !named.is_complete || named.resources.contains(resource) {
                bounds.least = 0;
            }
        }
    }
    held.retain(|_, bounds| bounds.most > 0);
}

/// Adds what a load takes.
fn take(held: &mut Held, formula: Option<&Formula>) {
    let Some(value) = formula.and_then(Formula::constant) else {
        for resource in Named::by(formula).resources {
            held.entry(resource).or_default().most = u32::MAX;
        }
        return;
    };
    for (resource, count) in sure_units(value) {
        let bounds = held.entry(resource).or_default();
        bounds.least = bounds.least.saturating_add(count);
    }
    for (resource, count) in possible_units(value) {
        let bounds = held.entry(resource).or_default();
        let most = bounds.most.saturating_add(count);
        bounds.most = if most < MAX_COUNTED { most } else { u32::MAX };
    }
}

/// What a load holds that may have come either of two ways.
fn either(first: &Held, second: &Held) -> Held {
    let bounds = |resource: &ElementId| {
        let one = first.get(resource).copied().unwrap_or_default();
        let other = second.get(resource).copied().unwrap_or_default();
        let least = one.least.min(other.least);
        let most = one.most.max(other.most);
        (*resource, Bounds { least, most })
    };
    first.keys().chain(second.keys()).map(bounds).collect()
}
