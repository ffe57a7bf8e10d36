//! Checks the loads that become bodies: whether they can, and whether they can come back.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Element, ElementId, Kind, LoadId};

use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// Errors for the inlets that get a load of which no body can be made.
pub fn unfit_loads(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        if let Kind::Inlet(_) = element.kind {
            let mut arriving = reach.at(Location::Arriving(id)).into_iter();
            found.extend(arriving.find_map(|load| unfit_load(reach, element, load)));
        }
    }
    found
}

fn unfit_load(reach: &Reachability, inlet: &Element, load: LoadId) -> Option<Diagnostic> {
    let load_type = reach.load_type(load);
    let carries_others = reach.origin(load) != load;
    let (lack, remedy) = if load_type.solid().volume() <= 0.0 {
        (
            "its shape has no volume",
            "a solid `shape`, or a mesh with no holes",
        )
    } else if load_type.mass <= 0.0 && !carries_others {
        ("it has no mass", "a `mass` above 0")
    } else {
        return None;
    };
    let name = &inlet.name;
    let load = &load_type.name;
    let message = format!("a `{load}` can reach `{name}`, but {lack}");
    let error = Diagnostic::error(Code::Unfit, message)
        .label(inlet.span, "it would become a body here")
        .help(format!("give `{load}` {remedy}"));
    Some(error)
}

/// Messages for inlets whose loads find no way back into the flow, and for inlets and outlets that
/// wait for loads in vain. It needs a model with no flawed element, since that might be the outlet.
pub fn loose_ends(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let has_route = |id: ElementId| !graph.outgoing(id).is_empty();
    // An outlet that marks bodies removes none.
    let removers: Vec<_> = graph
        .outlets()
        .filter(|(_, outlet)| outlet.mark.is_none())
        .map(|(id, _)| id)
        .collect();
    let first_remover = removers.first().map(|id| graph.element(*id));
    let has_way_back = removers.iter().copied().any(has_route);
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        let name = &element.name;
        let is_reached = reach.is_reached(id);
        if let Kind::Inlet(inlet) = &element.kind {
            if is_reached && !has_way_back {
                found.push(no_way_back(element, first_remover));
            } else if !is_reached && inlet.pouring.is_none() {
                let help = format!("add a route such as `… -> {name}`, or a `shape` and a `rate`");
                found.push(unreached(element, "and it pours nothing", &help));
            }
        }
        if let Kind::Outlet(_) = element.kind
            && !is_reached
            && has_route(id)
        {
            let cause = "no load becomes a body, and a loose body takes no route";
            let help = "lead the loads of a source into an inlet, or remove the route";
            found.push(unreached(element, cause, help));
        }
    }
    found
}

/// The message for an inlet whose loads can only stay bodies or, if there is an outlet, be dropped.
fn no_way_back(inlet: &Element, outlet: Option<&Element>) -> Diagnostic {
    let name = &inlet.name;
    let Some(outlet) = outlet else {
        let message = format!("loads can enter `{name}` but never leave it");
        let help = "add one, as in `outlet tray { at: (2, 0, 0) m, size: (1, 1, 1) m }` \
                    with `tray -> out`";
        return Diagnostic::error(Code::DeadEnd, message)
            .label(inlet.span, "no outlet takes its bodies")
            .help(help);
    };
    let message = format!("the loads that enter `{name}` can only be dropped");
    let help = format!(
        "add a route, as in `{} -> out` with `sink out`",
        outlet.name
    );
    Diagnostic::warning(Code::DeadEnd, message)
        .label(inlet.span, "")
        .label(outlet.span, "no route leads out of any outlet")
        .help(help)
}

fn unreached(element: &Element, cause: &str, help: &str) -> Diagnostic {
    let message = format!("no load can reach `{}`", element.name);
    Diagnostic::warning(Code::Unreached, message)
        .label(element.span, cause)
        .help(help)
}
