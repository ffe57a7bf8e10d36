//! Checks the routes: dead ends, elements that nothing reaches, loads that no route takes, and
//! cycles of gates.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Kind};

use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// The most members of a cycle that a message names.
const MAX_NAMED: usize = 8;

/// Errors for the elements that loads can enter but never leave.
pub fn dead_ends(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        if !reach.is_reached(id) || !is_dead_end(graph, id) {
            continue;
        }
        let name = &element.name;
        let message = if element.kind.capabilities().takes_loads {
            format!("loads can enter `{name}` but never leave it")
        } else {
            format!("the loads that `{name}` creates can never leave it")
        };
        let cause = match graph.outgoing(id).first() {
            None => "no route leads out of it",
            Some(route) if route.dropped => "its route is only for dropped loads",
            Some(_) => "its route only leads back to it",
        };
        let help = format!(
            "add a route to the next element or to a sink, as in `{name} -> out` with `sink out`"
        );
        found.push(
            Diagnostic::error(Code::DeadEnd, message)
                .label(element.span, cause)
                .help(help),
        );
    }
    found
}

fn is_dead_end(graph: &FlowGraph, id: ElementId) -> bool {
    let capabilities = graph.kind(id).capabilities();
    let is_source = !capabilities.takes_loads;
    // Dropping is a way out, except for a source that has no route at all.
    let is_lone_source = is_source && graph.outgoing(id).is_empty();
    if !capabilities.passes_loads_on()
        || (drops_what_cannot_leave(graph.kind(id)) && !is_lone_source)
    {
        return false;
    }
    // Loads that start in a buffer may go round through it alone.
    let is_fed = is_source || graph.incoming(id).iter().any(|route| route.from != id);
    graph.exits(id).all(|exit| exit.to == id && is_fed)
}

/// Whether a load that finds no way out is dropped. A station drops only those that it has not begun.
fn drops_what_cannot_leave(kind: &Kind) -> bool {
    let capabilities = kind.capabilities();
    capabilities.can_drop && !capabilities.has_servers
}

/// Warnings for the elements that no load can reach. Inlets are left to `bodies::loose_ends`.
pub fn unreached(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        let capabilities = element.kind.capabilities();
        if !capabilities.takes_loads || capabilities.is_opening || reach.is_reached(id) {
            continue;
        }
        let name = &element.name;
        let warning = Diagnostic::warning(Code::Unreached, format!("no load can reach `{name}`"));
        let incoming = graph.incoming(id);
        let closed_route = incoming.iter().find(|route| reach.is_reached(route.from));
        found.push(match closed_route {
            Some(route) => warning
                .label(element.span, "")
                .label(route.span, "this route is never open")
                .help("check the conditions on the way, or remove the element"),
            None if incoming.is_empty() => warning
                .label(element.span, "no route leads to it")
                .help(format!(
                    "add a route such as `… -> {name}`, or remove the element"
                )),
            None => warning
                .label(element.span, "no load reaches the elements before it")
                .help("lead a route from a source to the first of them"),
        });
    }
    found
}

/// Warnings for loads that every route out of an element refuses. That stops a run, but only one in
/// which such a load does come.
pub fn refused_loads(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        let kind = &element.kind;
        let can_wait_in_vain =
            !kind.capabilities().is_pass_through() && !drops_what_cannot_leave(kind);
        let has_exit = graph.exits(id).next().is_some();
        let has_unconditional_exit = graph.exits(id).any(|exit| exit.when.is_none());
        if !can_wait_in_vain || !has_exit || has_unconditional_exit {
            continue;
        }
        let mut leaving = reach.at(Location::Leaving(id)).into_iter();
        let Some(load) = leaving.find(|load| reach.open_exits(id, *load).is_empty()) else {
            continue;
        };
        let name = &element.name;
        let load_type = &reach.load_type(load).name;
        let message =
            format!("a `{load_type}` can reach `{name}`, but every route out of there refuses it");
        let help = "the run would stop there; add a route with `otherwise: true` for the rest";
        found.push(
            Diagnostic::warning(Code::Refused, message)
                .label(element.span, "")
                .help(help),
        );
    }
    found
}

/// Errors for the cycles that consist of gates alone.
pub fn gate_cycles(graph: &FlowGraph) -> Vec<Diagnostic> {
    let is_gate = |id: ElementId| matches!(graph.kind(id), Kind::Gate(_)) && !graph.is_flawed(id);
    if !graph.elements().any(|(id, _)| is_gate(id)) {
        return Vec::new();
    }
    let loops_to_itself = |id: ElementId| is_gate(id) && graph.exits(id).any(|exit| exit.to == id);
    graph
        .components(|route| is_gate(route.from) && is_gate(route.to))
        .iter()
        .filter(|gates| gates.len() > 1 || loops_to_itself(gates[0]))
        .map(|gates| gate_cycle_error(graph, gates))
        .collect()
}

fn gate_cycle_error(graph: &FlowGraph, gates: &[ElementId]) -> Diagnostic {
    let named = gates
        .iter()
        .take(MAX_NAMED)
        .map(|gate| graph.element(*gate));
    let mut names: Vec<_> = named
        .clone()
        .map(|gate| format!("`{}`", gate.name))
        .collect();
    if gates.len() > MAX_NAMED {
        names.push(format!("{} more", gates.len() - MAX_NAMED));
    }
    let message = match names.split_last() {
        Some((last, others @ [_, ..])) => {
            format!("the gates {} and {last} form a circle", others.join(", "))
        }
        _ => format!(
            "the gate {} leads in a circle back to itself",
            names.concat()
        ),
    };
    let help = "a gate holds no load, so a load would go round for ever in no time; \
                put a buffer, station or belt into the circle";
    let mut error = Diagnostic::error(Code::GateCircle, message).help(help);
    for gate in named {
        error = error.label(gate.span, "");
    }
    error
}
