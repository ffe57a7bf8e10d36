//! Finds the loads that fit no slot of the racks that they are sent to.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, LoadId, Rack};

use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// Warnings for the elements in which such a load would wait for good.
pub fn loads_without_slot(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let choosy = |id: ElementId| graph.element(id).rack().filter(|rack| rack.fits.is_some());
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        if graph.exits(id).all(|exit| choosy(exit.to).is_none()) {
            continue;
        }
        let stuck = reach
            .at(Location::Leaving(id))
            .into_iter()
            .find_map(|load| {
                let open = reach.open_exits(id, load);
                let first = *open.first()?;
                open.iter()
                    .all(|route| {
                        choosy(route.to).is_some_and(|rack| fits_nowhere(load, rack, reach))
                    })
                    .then_some((load, first))
            });
        if let Some((load, route)) = stuck {
            let message = format!(
                "a `{}` fits no slot of `{}`, and has no other way out of `{}`",
                reach.load_type(load).name,
                graph.element(route.to).name,
                element.name
            );
            let warning = Diagnostic::warning(Code::NoSlot, message).label(route.span, "");
            found.push(warning.help("widen `fits`, or add a route for such loads"));
        }
    }
    found
}

fn fits_nowhere(load: LoadId, rack: &Rack, reach: &mut Reachability) -> bool {
    rack.slots.iter().all(|slot| {
        reach.bind(rack.slot, slot.record.clone());
        reach.verdict(rack.fits.as_ref(), load) == Some(false)
    })
}
