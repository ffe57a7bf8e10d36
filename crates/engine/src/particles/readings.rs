//! What formulas and films see of particles, springs and cloth.

use std::cell::Ref;
use std::sync::Arc;

use diorama_geometry::{Mesh, Placement, Shape, turn_toward};
use diorama_ir::{ClothMesh, Link, Measured, Part, Reading, ThingId, Value};
use glam::{DQuat, DVec3};

use super::Particles;
use super::system::State;
use crate::rigid::Rigid;

impl Particles<'_> {
    /// Of the state on trial, while there is one.
    fn seen<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(self.trial.borrow().as_ref().unwrap_or(&self.state))
    }

    /// The part that a thing is; but a body only while it is on trial, and then with the state.
    fn body_on_trial(&self, thing: ThingId) -> Option<(usize, Ref<'_, State>)> {
        let Part::Body(point) = self.web.parts[thing.index()]? else {
            return None;
        };
        Some((
            point,
            Ref::filter_map(self.trial.borrow(), Option::as_ref).ok()?,
        ))
    }

    /// The placement of a thing whose point is at a position.
    pub(super) fn carried(
        &self,
        thing: Option<ThingId>,
        position: DVec3,
        rigid: Option<&Rigid>,
    ) -> Placement {
        let body = rigid
            .zip(thing)
            .and_then(|(rigid, thing)| rigid.of_thing(thing));
        let (mut placement, from_center) = match (body, thing) {
            (Some(body), _) => (body.pose.placement(), body.pose.at - body.center),
            (None, Some(thing)) => (self.placements[thing.index()], DVec3::ZERO),
            (None, None) => (Placement::IDENTITY, DVec3::ZERO),
        };
        placement.0.translation = position + from_center;
        placement
    }

    pub fn placement(&self, thing: ThingId, rigid: Option<&Rigid>) -> Option<Placement> {
        match self.web.parts[thing.index()]? {
            Part::Particle(point) if self.web.points[point].mobility > 0.0 => {
                Some(self.carried(Some(thing), self.seen(|state| state.positions[point]), None))
            }
            Part::Body(_) => {
                let (point, state) = self.body_on_trial(thing)?;
                Some(self.carried(Some(thing), state.positions[point], rigid))
            }
            Part::Spring(spring) => Some(self.coil(&self.web.springs[spring])),
            Part::Cloth(sheet) => Some(self.web.sheets[sheet].placement),
            Part::Particle(_) | Part::Bend(_) => None,
        }
    }

    /// Of a coil of length 1 along X. Its girth goes by its first length, and it does not roll as it swings.
    fn coil(&self, spring: &Link<2>) -> Placement {
        let [from, to] = self.seen(|state| spring.points.map(|point| state.positions[point]));
        let first = self.web.positions[spring.points[1]] - self.web.positions[spring.points[0]];
        let way = first.normalize_or(DVec3::X);
        let turn = DQuat::from_rotation_arc(way, (to - from).normalize_or(way)) * turn_toward(way);
        let size = Some(first.length().max(spring.rest))
            .filter(|size| *size > 0.0)
            .unwrap_or(from.distance(to));
        Placement::new(
            from.midpoint(to),
            turn,
            DVec3::new(from.distance(to), size, size),
        )
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let web = &self.web;
        Some(match (web.parts[thing.index()]?, reading) {
            (Part::Particle(point), Reading::Velocity) => {
                self.seen(|state| state.velocities[point]).into()
            }
            (Part::Particle(point), Reading::Mass) => Value::Number(web.points[point].mass),
            (Part::Particle(point), Reading::Radius) => Value::Number(web.points[point].radius),
            (Part::Body(_), Reading::Velocity) => self
                .body_on_trial(thing)
                .map(|(at, it)| it.velocities[at])?
                .into(),
            (Part::Spring(spring), _) => self.of_link(&web.springs[spring], reading)?,
            (Part::Bend(bend), _) => self.of_link(&web.bends[bend], reading)?,
            (Part::Cloth(sheet), _) => {
                self.seen(|state| self.of_cloth(&web.sheets[sheet], reading, state))?
            }
            _ => return None,
        })
    }

    fn of_link<const N: usize>(&self, link: &Link<N>, reading: Reading) -> Option<Value>
    where
        Link<N>: Measured<N>,
    {
        self.seen(|state| match (reading, link.measure(&state.positions)) {
            (Reading::Measure, measure) => Some(Value::Number(measure.value)),
            (Reading::Tension, measure) => {
                Some(Value::Number(link.tension(&measure, &state.velocities)))
            }
            _ => None,
        })
    }

    fn of_cloth(&self, sheet: &ClothMesh, reading: Reading, state: &State) -> Option<Value> {
        let mean = |all: &[DVec3]| {
            sheet
                .points
                .clone()
                .map(|point| all[point] * self.web.points[point].mass)
                .sum::<DVec3>()
                / sheet.mass
        };
        Some(match reading {
            Reading::ClothPoint(point) => {
                state.positions[*sheet.of_mesh.get(point as usize)?].into()
            }
            Reading::ClothCenter => mean(&state.positions).into(),
            Reading::Velocity => mean(&state.velocities).into(),
            Reading::Mass => Value::Number(sheet.mass),
            _ => return None,
        })
    }

    /// The shape that a thing has now, if that is not the one that the model gives it.
    pub fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        match self.web.parts[thing.index()]? {
            Part::Cloth(sheet) => {
                let bent = self.bent[sheet].get_or_init(|| {
                    let sheet = &self.web.sheets[sheet];
                    let inward = sheet.placement.inverse()?;
                    let points = sheet
                        .of_mesh
                        .iter()
                        .map(|&point| inward.point(self.state.positions[point]));
                    let mesh = Mesh::new(points.collect(), sheet.mesh.triangles().to_vec()).ok()?;
                    Some(Arc::new(Shape::Mesh(mesh.into())))
                });
                bent.clone()
            }
            Part::Particle(point) => {
                let radius = self.web.points[point].radius;
                let own = self.model.scene.things[thing.index()].role.shape()?;
                (radius > 0.0 && **own == Shape::Sphere { radius: 0.0 })
                    .then(|| Shape::Sphere { radius }.into())
            }
            _ => None,
        }
    }
}
