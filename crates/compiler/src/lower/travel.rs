//! Lowers how vehicles move. `trip_time` asks for this too, before the rest of the model is lowered.

use diorama_base::source::Span;
use diorama_ir::{self as ir, Axes, Crane, Drive, Network, Pace, Routing};
use glam::DVec3;

use super::element;
use super::fields::Fields;
use crate::catalog::element::TURN;
use crate::catalog::vehicle::*;
use crate::catalog::{FieldSpec, Kind};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::numbering::IdClass;
use crate::scene::placement::{as_vector, turned};

/// The network of all nodes and paths.
pub fn network(ev: &mut Evaluator, span: Span) -> Result<Network, ErrorReported> {
    let ids = ev.numbering.all(IdClass::Element).to_vec();
    ev.spend(ids.len(), span)?;
    let mut elements = Vec::with_capacity(ids.len());
    for id in ids {
        let mut element = element::stand_in(ev, id);
        if matches!(ev.kind_of(id), Some(Kind::Node | Kind::Path)) {
            element::fill(ev, id, &mut element)?;
        }
        elements.push(element);
    }
    Ok(Network::new(&elements))
}

/// How a fleet moves. It evaluates no other field, so those may read `trip_time`.
pub fn drive(ev: &mut Evaluator, id: EntityId) -> Result<Drive, ErrorReported> {
    for field in [
        SPEED,
        LOADED_SPEED,
        ACCELERATION,
        LENGTH,
        TURN_RATE,
        ROUTING,
        TURN,
    ] {
        ev.given(id, field).transpose()?;
    }
    let fields = &mut Fields { ev, id };
    match vector(fields, SPEED) {
        Some(speed) => crane(fields, speed).map(Drive::Crane),
        None => on_paths(fields),
    }
}

/// The value of a field, if that is a vector.
fn vector(fields: &mut Fields, field: &FieldSpec) -> Option<[f64; 3]> {
    match fields.given(field)?.as_known()? {
        ir::Value::Vector(parts) => Some(**parts),
        _ => None,
    }
}

/// The length of a fleet's vehicles, unless they are points.
pub fn length(fields: &mut Fields) -> Result<Option<f64>, ErrorReported> {
    let metres = fields.number(LENGTH)?;
    let metres = fields.at_most(LENGTH, metres, ir::Length::LIMIT)?;
    Ok((metres > 0.0).then_some(metres))
}

fn on_paths(fields: &mut Fields) -> Result<Drive, ErrorReported> {
    let speed = fields.number(SPEED)?;
    for field in [LOADED_SPEED, ACCELERATION] {
        if vector(fields, field).is_some() {
            let message = format!("`{}` is a vector, but `speed` is not", field.name);
            let help = "give one value, or make it a crane, as in `speed: (3, 0, 1) m/s`";
            return Err(fields.refuse(field, message, help));
        }
    }
    let routings = [
        ("shortest", Routing::Shortest),
        ("fastest", Routing::Fastest),
    ];
    let mut routing = fields.choice(ROUTING, &routings)?;
    if length(fields)?.is_some() {
        if fields.has(ROUTING) && routing == Routing::Shortest {
            let message = "a vehicle with a `length` takes the way that is fastest in the traffic";
            return Err(fields.refuse(ROUTING, message, "remove `routing`"));
        }
        routing = Routing::Fastest;
    }
    let empty = Pace {
        speed,
        acceleration: fields.finite(ACCELERATION),
        turn_rate: fields.finite(TURN_RATE),
        routing,
    };
    let loaded = Pace {
        speed: fields.finite(LOADED_SPEED).unwrap_or(speed),
        ..empty
    };
    Ok(Drive::Paths { empty, loaded })
}

fn crane(fields: &mut Fields, speed: [f64; 3]) -> Result<Crane, ErrorReported> {
    let moving = |parts: [f64; 3]| parts.map(|part| part > 0.0);
    if !moving(speed).contains(&true) {
        let help = "give the speed along X, Y and Z, as in `(3, 0, 1) m/s`";
        return Err(fields.refuse(SPEED, "no axis of this crane moves", help));
    }
    let loaded_speed = match vector(fields, LOADED_SPEED) {
        Some(loaded) if moving(loaded) == moving(speed) => loaded,
        None if !fields.has(LOADED_SPEED) => speed,
        _ => {
            let message = "the `loaded_speed` of a crane must move the same axes as its `speed`";
            let help = "write a vector that has 0 just where `speed` has";
            return Err(fields.refuse(LOADED_SPEED, message, help));
        }
    };
    let acceleration = match vector(fields, ACCELERATION) {
        Some(parts) => parts,
        None => [fields.number(ACCELERATION)?; 3],
    };
    if let Some(axis) = (0..3).find(|&axis| speed[axis] > 0.0 && acceleration[axis] == 0.0) {
        let name = ["X", "Y", "Z"][axis];
        let message = format!("this crane has a `speed` along {name}, but no `acceleration`");
        let help = "give each axis that moves an acceleration above 0";
        return Err(fields.refuse(ACCELERATION, message, help));
    }
    let own_turn = fields.value(TURN)?;
    let own_turn = own_turn.as_known().map_or(DVec3::ZERO, as_vector);
    let empty = Axes {
        speed,
        acceleration: acceleration.map(|part| (part > 0.0 && part.is_finite()).then_some(part)),
        turn: turned(&fields.base()?, own_turn).to_array(),
    };
    let loaded = Axes {
        speed: loaded_speed,
        ..empty.clone()
    };
    Ok(Crane { empty, loaded })
}
