//! Finds saturated sources that would create loads without end in one instant.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Dispatch, ElementId, Expr, Kind, Property, Route, Timing};
use foldhash::{HashMap, HashSet};

use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// Errors for the saturated sources that nothing holds back.
pub fn endless_sources(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let sources: Vec<_> = graph
        .elements()
        .filter(|(_, element)| is_unlimited_source(&element.kind))
        .collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let drains = drains(graph, reach);
    let mut found = Vec::new();
    for (id, source) in sources {
        let Some(&drain) = drains.get(&id) else {
            continue;
        };
        let drain = graph.element(drain);
        let message = format!(
            "`{}` would create loads without end in no time: nothing holds it back",
            source.name
        );
        let help = "give the source a pace, as in `every: 10 s`, or a `limit`; \
                    or limit the room behind it";
        let error = Diagnostic::error(Code::Endless, message)
            .label(source.span, "it creates a load whenever one can leave")
            .label(
                drain.span,
                format!("`{}` takes any number at once", drain.name),
            )
            .help(help);
        found.push(error);
    }
    found
}

/// Whether it is a saturated source with no `limit`.
fn is_unlimited_source(kind: &Kind) -> bool {
    let Kind::Source(source) = kind else {
        return false;
    };
    matches!(source.timing, Timing::Saturated) && source.limit.is_none()
}

/// The elements through which any number of loads can go in one instant, each with one in which
/// they end up. It searches backwards from the elements with unlimited room.
fn drains(graph: &FlowGraph, reach: &mut Reachability) -> HashMap<ElementId, ElementId> {
    let unlimited = graph
        .elements()
        .map(|(id, _)| id)
        .filter(|id| graph.has_unlimited_room(*id));
    let mut worklist: Vec<_> = unlimited.collect();
    let mut drains: HashMap<_, _> = worklist.iter().map(|id| (*id, *id)).collect();
    // A load that asks for a resource waits for it, and tries no other route. But a sink frees it at once.
    let taking = graph
        .model
        .routes
        .iter()
        .filter(|route| route.take.is_some() && !matches!(graph.kind(route.to), Kind::Sink));
    let askers: HashSet<_> = taking.map(|route| route.from).collect();
    // For each sender, how many of its exits are not yet known to drain for good.
    let mut exits_in_doubt = HashMap::default();
    while let Some(target) = worklist.pop() {
        for route in graph.incoming(target) {
            if route.dropped || route.carriage.is_some() {
                continue;
            }
            let sender = route.from;
            if drains.contains_key(&sender)
                || !takes_no_time(graph, sender)
                || askers.contains(&sender)
            {
                continue;
            }
            let in_doubt = exits_in_doubt
                .entry(sender)
                .or_insert_with(|| graph.exits(sender).count());
            let mut conditions = route.when.iter().chain(&route.weight);
            if !conditions.any(|formula| can_change(&formula.node)) {
                *in_doubt -= 1;
            }
            if *in_doubt == 0 || is_open_to_all(graph, reach, route) {
                drains.insert(sender, drains[&target]);
                worklist.push(sender);
            }
        }
    }
    drains
}

fn takes_no_time(graph: &FlowGraph, id: ElementId) -> bool {
    let kind = graph.kind(id);
    let may_be_down = kind.capabilities().can_fail && !graph.breakdowns(id).is_empty();
    !graph.is_flawed(id) && kind.takes_no_time() && !may_be_down
}

/// Whether a route is sure to take every load that the sender's other routes refuse.
fn is_open_to_all(graph: &FlowGraph, reach: &mut Reachability, route: &Route) -> bool {
    let loads = reach.at(Location::Leaving(route.from));
    let is_free_choice =
        route.weight.is_none() && graph.element(route.from).dispatch != Dispatch::RoundRobin;
    let is_open = |load| reach.verdict(route.when.as_ref(), load) == Some(true);
    is_free_choice && !route.otherwise && !loads.is_empty() && loads.into_iter().all(is_open)
}

/// Whether a formula reads anything by which it could come to hold loads back.
fn can_change(expr: &Expr) -> bool {
    let varies_by_load = |part: &Expr| {
        matches!(
            part,
            Expr::OfLoad {
                property: Property::Age | Property::Id,
                ..
            }
        )
    };
    expr.any(&|part| part.reads_run() || varies_by_load(part))
}
