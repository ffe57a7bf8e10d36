//! Draws the fields of a new body, and finds it a free spot in the inlet's box.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::fault;
use diorama_formula::random::Stream;
use diorama_geometry::{Pose, Shape, turn_of_angles};
use diorama_ir::{self as ir, ElementId, Formula, LoadId, Opening, Value, Weight};
use glam::DVec3;

use crate::bodies::NewBody;
use crate::world::World;

/// How many spots are tried before an inlet waits for the bodies to move.
const TRIES: usize = 24;

/// What has been drawn, or the fault of a formula.
type DrawResult<T> = Result<T, Box<Diagnostic>>;

/// The streams of an inlet's fields, for its loads or for its loose bodies. A copy draws the same
/// again.
#[derive(Clone)]
pub struct FieldStreams {
    inlet: ElementId,
    purpose: &'static str,
    streams: Vec<(&'static str, Stream)>,
}

impl FieldStreams {
    pub fn new(inlet: ElementId, purpose: &'static str) -> FieldStreams {
        FieldStreams {
            inlet,
            purpose,
            streams: Vec::new(),
        }
    }

    fn value(
        &mut self,
        name: &'static str,
        formula: &Formula,
        load: Option<LoadId>,
        world: &mut World,
    ) -> DrawResult<Value> {
        if let Some(value) = formula.constant() {
            return Ok(value.clone());
        }
        let index = self
            .streams
            .iter()
            .position(|(field, _)| *field == name)
            .unwrap_or_else(|| {
                self.streams.push((
                    name,
                    world
                        .kernel
                        .stream(&[world.name(self.inlet), self.purpose, name]),
                ));
                self.streams.len() - 1
            });
        world
            .kernel
            .interpret(formula, load.into(), &mut self.streams[index].1)
    }

    /// Draws a body's turn and matter. It has no position yet.
    fn body(
        &mut self,
        spec: &ir::Inlet,
        (shape, scale): (Arc<Shape>, DVec3),
        load: Option<LoadId>,
        world: &mut World,
    ) -> DrawResult<NewBody> {
        let axes = spec.opening.frame.pose().turn;
        let angles = self
            .value("turn", &spec.turn, load, world)?
            .angles()
            .filter(|angles| angles.is_finite());
        let turn = axes
            * turn_of_angles(
                angles.ok_or_else(|| fault(spec.turn.span, "this gives no finite turn"))?,
            );
        let mut matter = spec
            .matter
            .draw(|name, formula| self.value(name, formula, load, world))?;
        matter.velocity = axes * matter.velocity;
        matter.spin = axes * matter.spin;
        Ok(NewBody {
            shape,
            pose: Pose {
                at: DVec3::ZERO,
                turn,
                scale,
            },
            matter,
        })
    }

    /// Draws the body of a load, which weighs as much as the load and all that this carries.
    pub fn of_load(
        &mut self,
        spec: &ir::Inlet,
        load: LoadId,
        world: &mut World,
    ) -> DrawResult<NewBody> {
        let shape = world.bulk.solids[world.kernel.loads[load].load_type.index()].clone();
        let mut body = self.body(spec, (shape, DVec3::ONE), Some(load), world)?;
        let mut mass = 0.0;
        let mut unweighed = vec![load];
        while let Some(load) = unweighed.pop() {
            mass += world.plan.model.load_types[world.kernel.loads[load].load_type.index()].mass;
            unweighed.extend(&world.kernel.loads.details(load).contents);
        }
        body.matter.weight = Weight::Mass(mass);
        Ok(body)
    }

    /// Draws a loose body and its colour.
    pub fn loose(
        &mut self,
        spec: &ir::Inlet,
        pouring: &ir::Pouring,
        world: &mut World,
    ) -> DrawResult<(NewBody, Option<[u8; 3]>)> {
        let shape = self.value("shape", &pouring.shape, None, world)?;
        let shape = shape.shape().filter(|shape| shape.volume() > 0.0).cloned();
        let shape =
            shape.ok_or_else(|| fault(pouring.shape.span, "this gives a shape with no volume"))?;
        let scale = self.value("scale", &pouring.scale, None, world)?;
        let scale = scale.point().or(scale.number().map(DVec3::splat));
        let scale = scale.filter(|scale| scale.is_finite() && scale.element_product() != 0.0);
        let scale = scale.ok_or_else(|| {
            fault(
                pouring.scale.span,
                "this gives a scale that is 0 or not finite",
            )
        })?;
        let color = pouring.color.as_ref().map(|formula| {
            let drawn = self.value("color", formula, None, world)?;
            let known = pouring
                .palette
                .iter()
                .find(|(name, _)| matches!(&drawn, Value::Text(text) if text == name));
            let objection =
                "this gives a text that is no colour, or that does not stand whole in the formula";
            known
                .map(|(_, color)| *color)
                .ok_or_else(|| fault(formula.span, objection))
        });
        let color = color.transpose()?;
        Ok((self.body(spec, (shape, scale), None, world)?, color))
    }
}

/// Moves the body to a spot at which it overlaps nothing, and says whether there is one.
pub fn find_spot(
    body: &mut NewBody,
    opening: &Opening,
    stream: &mut Stream,
    world: &World,
) -> bool {
    let Some(rigid) = &world.bulk.rigid else {
        return false;
    };
    let middle = body.pose.turn * (body.shape.bounds().center() * body.pose.scale);
    let tries = if opening.size == DVec3::ZERO {
        1
    } else {
        TRIES
    };
    (0..tries).any(|_| {
        let shares = DVec3::from([(); 3].map(|()| stream.unit() - 0.5));
        body.pose.at = opening.frame.point(shares * opening.size) - middle;
        rigid.borrow().has_room(body)
    })
}
