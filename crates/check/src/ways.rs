//! Ways in and out: dead ends, elements that nothing reaches, loads that no route takes, and circles of gates.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Kind, WhenBlocked};

use super::layout::Layout;
use super::reach::{Place, Reach};

/// How many members of a circle a message names.
const MAX_NAMED: usize = 8;

fn passes_loads_on(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::Source(_) | Kind::Buffer(_) | Kind::Station(_) | Kind::Belt(_) | Kind::Gate(_)
    )
}

pub fn dead_ends(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let is_dead_end = |id: ElementId, kind: &Kind| {
        let is_fed = matches!(kind, Kind::Source(_))
            || layout.incoming(id).iter().any(|route| route.from != id);
        let drops = match kind {
            Kind::Buffer(buffer) => buffer.patience.is_some(),
            Kind::Source(source) => {
                source.when_blocked == WhenBlocked::Drop && !layout.outgoing(id).is_empty()
            }
            _ => false,
        };
        // Loads that start in a buffer may go round through it alone.
        passes_loads_on(kind)
            && reach.is_reached(id)
            && !drops
            && layout.exits(id).all(|exit| exit.to == id && is_fed)
    };
    let dead_ends = layout
        .elements()
        .filter(|(id, element)| is_dead_end(*id, &element.kind));
    let report = dead_ends.map(|(id, element)| {
        let name = &element.name;
        let message = match element.kind {
            Kind::Source(_) => format!("the loads that `{name}` creates can never leave it"),
            _ => format!("loads can enter `{name}` but never leave it"),
        };
        let cause = match layout.outgoing(id).first() {
            None => "no route leads out of it",
            Some(route) if route.dropped => "its route is only for dropped loads",
            Some(_) => "its route only leads back to it",
        };
        Diagnostic::error(Code::DeadEnd, message)
            .label(element.span, cause)
            .help(format!("add a route to the next element or to a sink, as in `{name} -> out` with `sink out`"))
    });
    report.collect()
}

pub fn unreached(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let takes_loads = |kind: &Kind| passes_loads_on(kind) || matches!(kind, Kind::Sink);
    let unreached = layout
        .elements()
        .filter(|(id, element)| takes_loads(&element.kind) && !reach.is_reached(*id));
    let report = unreached
        .filter(|(_, element)| !matches!(element.kind, Kind::Source(_)))
        .map(|(id, element)| {
            let name = &element.name;
            let warning =
                Diagnostic::warning(Code::Unreached, format!("no load can reach `{name}`"));
            match layout
                .incoming(id)
                .iter()
                .find(|route| reach.is_reached(route.from))
            {
                Some(route) => (warning.label(element.span, ""))
                    .label(route.span, "this route is never open")
                    .help("check the conditions on the way, or remove the element"),
                None if layout.incoming(id).is_empty() => {
                    (warning.label(element.span, "no route leads to it")).help(format!(
                        "add a route such as `… -> {name}`, or remove the element"
                    ))
                }
                None => (warning.label(element.span, "no load reaches the elements before it"))
                    .help("lead a route from a source to the first of them"),
            }
        });
    report.collect()
}

/// Loads that every route refuses. That stops a run, but only one in which such a load does come.
pub fn refusals(layout: &Layout, reach: &mut Reach) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in layout.elements() {
        let can_wait_in_vain = match &element.kind {
            Kind::Gate(_) => false,
            Kind::Buffer(buffer) => buffer.patience.is_none(),
            Kind::Source(source) => source.when_blocked != WhenBlocked::Drop,
            _ => true,
        };
        if !can_wait_in_vain
            || layout.exits(id).next().is_none()
            || layout.exits(id).any(|exit| exit.when.is_none())
        {
            continue;
        }
        if let Some(load) = reach
            .at(Place::Leaving(id))
            .into_iter()
            .find(|load| reach.open_routes(id, *load).is_empty())
        {
            let name = &element.name;
            let load_type = &reach.load_type(load).name;
            let message = format!(
                "a `{load_type}` can reach `{name}`, but every route out of there refuses it"
            );
            let help = "the run would stop there; add a route with `otherwise: true` for the rest";
            found.push(
                Diagnostic::warning(Code::Refused, message)
                    .label(element.span, "")
                    .help(help),
            );
        }
    }
    found
}

pub fn gate_circles(layout: &Layout) -> Vec<Diagnostic> {
    let is_gate = |id: ElementId| matches!(layout.kind(id), Kind::Gate(_)) && !layout.is_flawed(id);
    let mut circles = layout.circles(|route| is_gate(route.from) && is_gate(route.to));
    circles.retain(|gates| {
        gates.len() > 1
            || is_gate(gates[0]) && layout.exits(gates[0]).any(|exit| exit.to == gates[0])
    });
    let report = circles.into_iter().map(|gates| {
        let named = gates.iter().take(MAX_NAMED).map(|gate| layout.element(*gate));
        let mut names: Vec<_> = named.clone().map(|gate| format!("`{}`", gate.name)).collect();
        if gates.len() > MAX_NAMED {
            names.push(format!("{} more", gates.len() - MAX_NAMED));
        }
        let message = match names.split_last() {
            Some((last, others @ [_, ..])) => format!("the gates {} and {last} form a circle", others.join(", ")),
            _ => format!("the gate {} leads in a circle back to itself", names.concat()),
        };
        let help = "a gate holds no load, so a load would go round for ever in no time; put a buffer, station or belt \
                    into the circle";
        named.fold(Diagnostic::error(Code::GateCircle, message).help(help), |error, gate| error.label(gate.span, ""))
    });
    report.collect()
}
