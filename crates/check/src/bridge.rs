//! Loads that become bodies: whether they can, and whether they can come back.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Kind};

use super::layout::Layout;
use super::reach::{Place, Reach};

/// Loads that no body can be made of.
pub fn unfit_loads(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let inlets = layout
        .elements()
        .filter(|(_, element)| matches!(element.kind, Kind::Inlet(_)));
    let report = inlets.filter_map(|(id, element)| {
        reach.at(Place::Arriving(id)).into_iter().find_map(|load| {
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
            let name = &element.name;
            let load = &load_type.name;
            let error = Diagnostic::error(
                Code::Unfit,
                format!("a `{load}` can reach `{name}`, but {lack}"),
            );
            Some(
                error
                    .label(element.span, "it would become a body here")
                    .help(format!("give `{load}` {remedy}")),
            )
        })
    });
    report.collect()
}

/// Inlets whose loads find no way back into the flow, and inlets and outlets that wait for loads in vain. It needs a
/// model with no flawed element, since that might be the outlet.
pub fn loose_ends(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let has_route = |id: ElementId| !layout.outgoing(id).is_empty();
    let mut removers = layout
        .outlets()
        .filter(|(_, outlet)| outlet.mark.is_none())
        .map(|(id, _)| id)
        .peekable();
    let first = removers.peek().map(|id| layout.element(*id));
    let has_way_back = removers.any(has_route);
    let report = layout.elements().filter_map(|(id, element)| {
        let name = &element.name;
        let unreached = |cause: &str, help: String| {
            Diagnostic::warning(Code::Unreached, format!("no load can reach `{name}`"))
                .label(element.span, cause)
                .help(help)
        };
        Some(match (&element.kind, reach.is_reached(id), first) {
            (Kind::Inlet(_), true, _) if has_way_back => return None,
            (Kind::Inlet(_), true, None) => {
                Diagnostic::error(Code::DeadEnd, format!("loads can enter `{name}` but never leave it"))
                    .label(element.span, "no outlet takes its bodies")
                    .help("add one, as in `outlet tray { at: (2, 0, 0) m, size: (1, 1, 1) m }` with `tray -> out`")
            }
            (Kind::Inlet(_), true, Some(outlet)) => {
                Diagnostic::warning(Code::DeadEnd, format!("the loads that enter `{name}` can only be dropped"))
                    .label(element.span, "")
                    .label(outlet.span, "no route leads out of any outlet")
                    .help(format!("add a route, as in `{} -> out` with `sink out`", outlet.name))
            }
            (Kind::Inlet(inlet), false, _) if inlet.pouring.is_none() => unreached(
                "and it pours nothing",
                format!("add a route such as `… -> {name}`, or a `shape` and a `rate`"),
            ),
            (Kind::Outlet(_), false, _) if has_route(id) => unreached(
                "no load becomes a body, and a loose body takes no route",
                "lead the loads of a source into an inlet, or remove the route".to_owned(),
            ),
            _ => return None,
        })
    });
    report.collect()
}
