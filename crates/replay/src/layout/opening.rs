//! The footprints of inlets and outlets. They stand where their boxes are, and the elements on
//! their routes line up with them.

use diorama_geometry::{Bounds, Placement};
use diorama_ir::{Element, Kind, Model, Opening};
use glam::DVec3;

use super::auto_place::{facing, nearest_axis};
use super::{DECK_HEIGHT, Footprint};

/// The box of an inlet or an outlet.
pub fn opening_of(element: &Element) -> Option<Opening> {
    match &element.kind {
        Kind::Inlet(inlet) => Some(inlet.opening),
        Kind::Outlet(outlet) => Some(outlet.opening),
        _ => None,
    }
}

/// The bounds of an opening's box, in the frame that the opening is given in.
pub(super) fn bounds_of(opening: &Opening) -> Bounds {
    Bounds::around(DVec3::ZERO, opening.size / 2.0).placed(&opening.frame)
}

/// The index and the footprint of each inlet and outlet. `loads` has a size for each element.
pub(super) fn footprints(model: &Model, loads: &[DVec3]) -> Vec<(usize, Footprint)> {
    let mut routed: Vec<usize> = model
        .routes
        .iter()
        .flat_map(|route| [route.from.index(), route.to.index()])
        .filter(|index| opening_of(&model.elements[*index]).is_some())
        .collect();
    routed.sort_unstable();
    routed.dedup();
    (0..model.elements.len())
        .filter_map(|index| Some((index, footprint(model, index, &routed, loads[index])?)))
        .collect()
}

/// The footprint of an element, if it is an opening. `routed` has the sorted indices of the
/// openings that have routes.
fn footprint(model: &Model, index: usize, routed: &[usize], load: DVec3) -> Option<Footprint> {
    let is_inlet = |index: usize| matches!(model.elements[index].kind, Kind::Inlet(_));
    let mut opening = opening_of(&model.elements[index])?;
    let at = opening.frame.position();
    let is_routed = routed.binary_search(&index).is_ok();

    // Loads are taken to go from an inlet to the nearest outlet. The footprint faces that way, as
    // nearly as an axis of the box does.
    let to_partner = routed
        .iter()
        .filter(|other| is_routed && is_inlet(**other) != is_inlet(index))
        .filter_map(|other| opening_of(&model.elements[*other]))
        .map(|partner| partner.frame.position() - at)
        .min_by(|one, other| one.length_squared().total_cmp(&other.length_squared()))
        .unwrap_or_default();
    let sign = if is_inlet(index) { 1.0 } else { -1.0 };
    let local_flow = opening.frame.0.inverse().transform_vector3(to_partner) * sign;
    let flow = opening
        .frame
        .0
        .transform_vector3(nearest_axis(local_flow, 1.0));

    // Its floor is raised so that its neighbours' decks are level with its loads.
    let deck = if is_inlet(index) {
        opening.size += if is_routed { load } else { DVec3::ZERO };
        at.z - load.z / 2.0
    } else {
        bounds_of(&opening).min.z
    };
    let floor = (deck - DECK_HEIGHT).max(0.0);
    let placement = Placement::new(at.with_z(floor), facing(flow), DVec3::ONE);
    opening.frame = placement.inverse()? * opening.frame;
    Some(Footprint::Opening {
        placement,
        local: opening,
    })
}
