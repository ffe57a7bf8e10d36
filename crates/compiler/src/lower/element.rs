//! Lowers the elements of the flow: what all of them have, and the dispatch on their kind.

use diorama_ir::{self as ir, Dispatch, ElementId};
use glam::DVec3;

use super::fields::Fields;
use super::{belt, bulk, control, rack, resource, source, station, vehicle};
use crate::catalog::Kind;
use crate::catalog::element::{AT, COLOR, DISPATCH, TURN};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::limits::Backlog;
use crate::eval::numbering::IdClass;
use crate::eval::{Evaluator, color};
use crate::scene::placement::{as_vector, turned};

/// Lowers all elements, and lists those that have an error. A sink stands in for each of those, so
/// that ids stay and the others can still be checked.
pub fn lower_all(ev: &mut Evaluator) -> (Vec<ir::Element>, Vec<ElementId>) {
    let ids = ev.numbering.all(IdClass::Element).to_vec();
    let mut elements = Vec::with_capacity(ids.len());
    let mut flawed = Vec::new();
    let mut backlog = Backlog::new(ev, ids.iter().map(|&id| ev.entity(id).span));
    for (id, number) in ids.into_iter().zip(0..) {
        let mut element = stand_in(ev, id);
        if fill(ev, id, &mut element).is_err() {
            flawed.push(ElementId(number));
        }
        backlog.done(ev, element.span);
        elements.push(element);
    }
    (elements, flawed)
}

/// A sink with the name of an element.
pub(super) fn stand_in(ev: &Evaluator, id: EntityId) -> ir::Element {
    let entity = ev.entity(id);
    ir::Element {
        name: entity.name.clone(),
        span: entity.span,
        doc: entity.item.doc.clone(),
        at: None,
        borrows_at: false,
        turn: None,
        color: None,
        dispatch: Dispatch::First,
        kind: ir::Kind::Sink,
    }
}

/// Fills in an element, with its kind last, so that it stays a stand-in if anything fails.
pub(super) fn fill(
    ev: &mut Evaluator,
    id: EntityId,
    element: &mut ir::Element,
) -> Result<(), ErrorReported> {
    let kind = ev.kind_of(id).ok_or(ErrorReported)?;
    let fields = &mut Fields::of(ev, id)?;
    let namespace = fields.ev.entity(id).frame.namespace;
    let placement = fields.ev.placement(namespace)?;
    // What has no place of its own inside a placed template stands at the template's.
    let at = fields.given(AT).and_then(|at| at.as_known().map(as_vector));
    let own = belt::path(fields)?
        .map(|path| path[0])
        .or(at.map(|at| placement.point(at).to_array()));
    element.borrows_at = own.is_none() && fields.ev.is_placed(namespace);
    element.at = own.or(element.borrows_at.then(|| placement.position().to_array()));
    let turn = turned(
        &placement,
        fields
            .value(TURN)?
            .as_known()
            .map_or(DVec3::ZERO, as_vector),
    );
    element.turn = (fields.given(TURN).is_some() || turn != DVec3::ZERO).then_some(turn.to_array());
    element.color = color_of(fields);
    let rules = [
        ("first", Dispatch::First),
        ("round_robin", Dispatch::RoundRobin),
        ("shortest", Dispatch::Shortest),
    ];
    element.dispatch = fields.choice(DISPATCH, &rules)?;
    element.kind = lower_kind(fields, kind)?;
    Ok(())
}

/// Lowers the fields that only this kind has. There is no catch-all, so a new kind does not compile
/// until it has an arm.
#[deny(clippy::wildcard_enum_match_arm)]
fn lower_kind(fields: &mut Fields, kind: Kind) -> Result<ir::Kind, ErrorReported> {
    Ok(match kind {
        Kind::Source => ir::Kind::Source(source::source(fields)?.into()),
        Kind::Buffer => ir::Kind::Buffer(station::buffer(fields, None)?.into()),
        Kind::Rack => {
            let rack = rack::rack(fields)?;
            ir::Kind::Buffer(station::buffer(fields, Some(rack))?.into())
        }
        Kind::Station | Kind::Combiner | Kind::Separator => {
            ir::Kind::Station(station::station(fields, kind)?.into())
        }
        Kind::Belt => ir::Kind::Belt(belt::belt(fields)?.into()),
        Kind::Sensor => ir::Kind::Sensor(belt::sensor(fields)?),
        Kind::Gate => ir::Kind::Gate(control::gate(fields)?),
        Kind::Tally => ir::Kind::Tally(control::tally(fields)?.into()),
        Kind::Sink => ir::Kind::Sink,
        Kind::Resource => ir::Kind::Resource(resource::resource(fields)?),
        Kind::Shift => ir::Kind::Shift(resource::shift(fields)?),
        Kind::Breakdown => ir::Kind::Breakdown(resource::breakdown(fields)?.into()),
        Kind::Node => vehicle::node(fields)?,
        Kind::Path => ir::Kind::Path(vehicle::path(fields)?.into()),
        Kind::Zone => ir::Kind::Zone(vehicle::zone(fields)?.into()),
        Kind::Vehicle => ir::Kind::Vehicle(vehicle::fleet(fields)?.into()),
        Kind::Inlet => ir::Kind::Inlet(bulk::inlet(fields)?.into()),
        Kind::Outlet => ir::Kind::Outlet(bulk::outlet(fields)?.into()),
        // These are no elements of the flow, so they have ids of another class and never get here.
        Kind::Load
        | Kind::Object
        | Kind::Lamp
        | Kind::Camera
        | Kind::Stage
        | Kind::Body
        | Kind::Joint
        | Kind::Particle
        | Kind::Spring
        | Kind::Bend
        | Kind::Cloth
        | Kind::Force
        | Kind::Constraint
        | Kind::Rig
        | Kind::Bone
        | Kind::Walker
        | Kind::Foot
        | Kind::Crowd
        | Kind::Member
        | Kind::Experiment
        | Kind::Route
        | Kind::Run
        | Kind::World => return Err(ErrorReported),
    })
}

/// The field `color` as `#rrggbb`, if it is written.
pub fn color_of(fields: &mut Fields) -> Option<String> {
    let [red, green, blue] = color::parse(fields.given(COLOR)?.as_text()?)?;
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}
