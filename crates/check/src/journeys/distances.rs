//! Finds elements that stand far from the paths that are to serve them, and nodes that stand on
//! each other.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, ElementId};
use foldhash::{HashMap, HashSet};

/// The most metres from an element to its node. Vehicles and people go only as far as a node, so
/// the rest of the way takes no time.
pub(super) const MAX_DISTANCE: f64 = 10.0;
/// The metres within which two nodes count as being in one place.
const TWIN_DISTANCE: f64 = 1e-3;

/// Says how far an element is from the node that is taken for it, if that is too far.
pub fn far_from_node(
    elements: &[ir::Element],
    element: ElementId,
    node: ElementId,
) -> Option<String> {
    let element = &elements[element.index()];
    let node = &elements[node.index()];
    let metres = ir::distance(element.at.as_ref()?, node.at.as_ref()?);
    let distance = units::show((metres * 10.0).round() / 10.0, Dimension::LENGTH);
    (ir::snapped(metres) > MAX_DISTANCE).then(|| {
        format!(
            "`{}` is {distance} from the nearest node, `{}`",
            element.name, node.name
        )
    })
}

/// The message for an end of a route that is far from its node. `far` is what [`far_from_node`]
/// says of it, `field` names the node for that end, and `is_shared` says that the other end has the
/// same node.
pub fn far_end(far: String, field: &str, is_shared: bool, span: Span) -> Diagnostic {
    let help = format!("lead a path to it, or name the node that is meant, as in `{field}: dock`");
    let diagnostic = if is_shared {
        Diagnostic::error(
            Code::FarNode,
            format!("{far}, which the other end takes too, so the trip would be 0 m long"),
        )
    } else {
        Diagnostic::warning(
            Code::FarNode,
            format!("{far}, and the vehicles go no further"),
        )
    };
    diagnostic.label(span, "").help(help)
}

/// The warning for a place that lies too far off along the axes of a crane that do not move.
pub fn out_of_reach(
    crane: &ir::Element,
    home: &ir::Element,
    place: &ir::Element,
    span: Span,
) -> Option<Diagnostic> {
    let ir::Kind::Vehicle(fleet) = &crane.kind else {
        return None;
    };
    let (axes, home) = (&fleet.crane()?.empty, home.at?);
    let miss = |at: &[f64; 3]| ir::distance(&axes.travel(home, *at).end, at);
    let (metres, what) = match place.rack() {
        Some(rack) => {
            let misses = rack.slots.iter().map(|slot| miss(&slot.at));
            (misses.fold(0.0, f64::max), "a slot of ")
        }
        None => (miss(&place.at?), ""),
    };
    let distance = units::show((metres * 10.0).round() / 10.0, Dimension::LENGTH);
    (ir::snapped(metres) > MAX_DISTANCE).then(|| {
        let message = format!(
            "{what}`{}` is {distance} from all that `{}` can reach",
            place.name, crane.name
        );
        Diagnostic::warning(Code::FarNode, message)
            .label(span, "")
            .help("an axis of `speed` 0 does not move; `turn` turns the axes")
    })
}

/// The warning for the first slot at an end of a route that is far from its node. A truck lifts its
/// load, so the height does not count.
pub fn far_slot(elements: &[ir::Element], route: &ir::Route) -> Option<Diagnostic> {
    let carriage = route.carriage.as_ref()?;
    let ends = [(&carriage.from, route.from), (&carriage.to, route.to)];
    ends.into_iter().find_map(|(terminal, id)| {
        let ir::Terminal::Slot { nearest, .. } = terminal else {
            return None;
        };
        let rack = &elements[id.index()];
        let mut slots = rack.rack()?.slots.iter().zip(nearest.iter());
        slots.find_map(|(slot, node)| {
            let node = &elements[node.index()];
            let at = node.at?;
            let metres = ir::distance(&at, &[slot.at[0], slot.at[1], at[2]]);
            (ir::snapped(metres) > MAX_DISTANCE).then(|| {
                let distance = units::show((metres * 10.0).round() / 10.0, Dimension::LENGTH);
                let message = format!(
                    "a slot of `{}` is {distance} from the nearest node, `{}`, and the vehicles go no further",
                    rack.name, node.name
                );
                Diagnostic::warning(Code::FarNode, message)
                    .label(route.span, "")
                    .help("lead a path along the rack, with a node every few bays")
            })
        })
    })
}

/// Nodes in one place that no segment joins look like a junction, but are none. The later of two
/// gets the warning.
pub fn unjoined_twins(elements: &[ir::Element], network: &ir::Network) -> Vec<Diagnostic> {
    let joined: HashSet<_> = network
        .segments
        .iter()
        .flat_map(|segment| {
            let [start, end] = segment.ends;
            [(start, end), (end, start)]
        })
        .collect();
    // A spatial hash, whose cells are as wide as the distance sought.
    let mut cells: HashMap<[i64; 3], Vec<u32>> = HashMap::default();
    let mut found = Vec::new();
    for (node, number) in network.nodes.iter().zip(0..) {
        let cell = node
            .at
            .map(|coordinate| (coordinate / TWIN_DISTANCE).floor() as i64);
        let around = (0..27).map(|step: i64| {
            let offsets = [step % 3 - 1, step / 3 % 3 - 1, step / 9 - 1];
            [0, 1, 2].map(|axis| cell[axis].saturating_add(offsets[axis]))
        });
        let twin = around
            .filter_map(|cell| cells.get(&cell))
            .flatten()
            .find(|other| {
                ir::distance(&network.nodes[**other as usize].at, &node.at) <= TWIN_DISTANCE
                    && !joined.contains(&(**other, number))
            });
        if let Some(twin) = twin {
            let twin = &elements[network.nodes[*twin as usize].element.index()];
            let node = &elements[node.element.index()];
            let message = format!(
                "`{}` lies on `{}`, but no path joins them",
                node.name, twin.name
            );
            let help = format!(
                "paths meet only at a node that they share; use `{}` in both",
                twin.name
            );
            found.push(
                Diagnostic::warning(Code::TwinNodes, message)
                    .label(node.span, "")
                    .help(help),
            );
        }
        cells.entry(cell).or_default().push(number);
    }
    found
}
