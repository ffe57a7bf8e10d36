//! Inlets and outlets stand where their boxes are, and the elements that are set out along their routes line up there.

use diorama_geometry::{Bounds, Placement};
use diorama_ir::{Element, Kind, Model, Opening};
use glam::{DQuat, DVec2, DVec3};

use super::form::{DECK, Form};

/// The forms of inlets and outlets, by their places among the elements. `loads` has a size for each element.
pub fn forms(model: &Model, loads: &[DVec3]) -> Vec<(usize, Form)> {
    let opening_of = |id: usize| opening(&model.elements[id]);
    let ends = model
        .routes
        .iter()
        .flat_map(|route| [route.from.index(), route.to.index()]);
    let mut joined: Vec<_> = ends.filter(|id| opening_of(*id).is_some()).collect();
    joined.sort_unstable();
    joined.dedup();
    let is_inlet = |id: usize| matches!(model.elements[id].kind, Kind::Inlet(_));
    let form = |id: usize| {
        let mut own = opening_of(id)?;
        let at = own.frame.position();
        let is_joined = joined.binary_search(&id).is_ok();
        // Loads are taken to go from an inlet to the nearest outlet.
        let partners = joined
            .iter()
            .filter(|other| is_joined && is_inlet(**other) != is_inlet(id));
        let ways = partners.filter_map(|other| Some(opening_of(*other)?.frame.position() - at));
        let way = ways.min_by(|one, other| one.length_squared().total_cmp(&other.length_squared()));
        let way = own
            .frame
            .0
            .inverse()
            .transform_vector3(way.unwrap_or_default())
            * if is_inlet(id) { 1.0 } else { -1.0 };
        let way = if way.y.abs() > way.x.abs() + 1e-9 {
            DVec3::Y * way.y
        } else {
            DVec3::X * (way.x + 1e-9)
        };
        let way = own.frame.0.transform_vector3(way);
        let floor = if is_inlet(id) {
            own.size += if is_joined { loads[id] } else { DVec3::ZERO };
            at.z - loads[id].z / 2.0 - DECK
        } else {
            Bounds::around(DVec3::ZERO, own.size / 2.0)
                .placed(&own.frame)
                .min
                .z
                - DECK
        };
        let turn = DQuat::from_rotation_z(libm::atan2(way.y, way.x));
        let placement = Placement::new(at.with_z(floor.max(0.0)), turn, DVec3::ONE);
        own.frame = placement.inverse()? * own.frame;
        Some((id, Form::Opening { placement, own }))
    };
    (0..model.elements.len()).filter_map(form).collect()
}

pub fn opening(element: &Element) -> Option<Opening> {
    match &element.kind {
        Kind::Inlet(inlet) => Some(inlet.opening),
        Kind::Outlet(outlet) => Some(outlet.opening),
        _ => None,
    }
}

/// The floor under a box.
pub fn ground(own: &Opening) -> DVec2 {
    Bounds::around(DVec3::ZERO, own.size / 2.0)
        .placed(&own.frame)
        .size()
        .truncate()
}
