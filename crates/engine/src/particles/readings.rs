//! What formulas and recordings see of particles, springs and cloth.

use std::cell::Ref;
use std::sync::Arc;

use diorama_geometry::{Mesh, Placement, Shape, turn_toward};
use diorama_ir::{ClothMesh, Link, Measured, Part, Reading, ThingId, Value};
use glam::{DQuat, DVec3};

use super::Particles;
use super::equations::PointState;
use crate::rigid::RigidWorld;

impl Particles<'_> {
    /// Reads the integrator's trial state while there is one, and otherwise the state after the
    /// last step.
    fn with_state<T>(&self, look: impl FnOnce(&PointState) -> T) -> T {
        look(self.trial.borrow().as_ref().unwrap_or(&self.state))
    }

    /// The point of a body and the trial state, if the thing is a body and there is such a state.
    fn body_on_trial(&self, thing: ThingId) -> Option<(usize, Ref<'_, PointState>)> {
        let Part::Body(point) = self.mass_spring.parts[thing.index()]? else {
            return None;
        };
        let state = Ref::filter_map(self.trial.borrow(), Option::as_ref).ok()?;
        Some((point, state))
    }

    /// The placement of a thing whose point is at a position.
    pub(super) fn placement_at(
        &self,
        thing: Option<ThingId>,
        position: DVec3,
        rigid: Option<&RigidWorld>,
    ) -> Placement {
        let body = rigid
            .zip(thing)
            .and_then(|(rigid, thing)| rigid.body_of(thing));
        let (mut placement, from_center) = match (body, thing) {
            (Some(body), _) => (body.pose.placement(), body.pose.at - body.center),
            (None, Some(thing)) => (self.placements[thing.index()], DVec3::ZERO),
            (None, None) => (Placement::IDENTITY, DVec3::ZERO),
        };
        placement.0.translation = position + from_center;
        placement
    }

    /// Where this engine has put a thing, if it has.
    pub fn placement(&self, thing: ThingId, rigid: Option<&RigidWorld>) -> Option<Placement> {
        match self.mass_spring.parts[thing.index()]? {
            Part::Particle(point) if self.mass_spring.points[point].mobility > 0.0 => {
                let position = self.with_state(|state| state.positions[point]);
                Some(self.placement_at(Some(thing), position, None))
            }
            Part::Body(_) => {
                let (point, state) = self.body_on_trial(thing)?;
                Some(self.placement_at(Some(thing), state.positions[point], rigid))
            }
            Part::Spring(spring) => Some(self.coil(&self.mass_spring.springs[spring])),
            Part::Cloth(cloth) => Some(self.mass_spring.cloth_meshes[cloth].placement),
            Part::Particle(_) | Part::Bend(_) => None,
        }
    }

    /// The placement that stretches a coil of length 1 along X between a spring's ends. Its girth
    /// goes by its first length, and it does not roll as it swings.
    fn coil(&self, spring: &Link<2>) -> Placement {
        let [from, to] = self.with_state(|state| spring.points.map(|point| state.positions[point]));
        let first = self.mass_spring.positions[spring.points[1]]
            - self.mass_spring.positions[spring.points[0]];
        let direction = first.normalize_or(DVec3::X);
        let turn = DQuat::from_rotation_arc(direction, (to - from).normalize_or(direction))
            * turn_toward(direction);
        let length = from.distance(to);
        let first_length = first.length().max(spring.rest);
        let girth = if first_length > 0.0 {
            first_length
        } else {
            length
        };
        Placement::new(from.midpoint(to), turn, DVec3::new(length, girth, girth))
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let mass_spring = &self.mass_spring;
        Some(match (mass_spring.parts[thing.index()]?, reading) {
            (Part::Particle(point), Reading::Velocity) => {
                self.with_state(|state| state.velocities[point]).into()
            }
            (Part::Particle(point), Reading::Mass) => Value::Number(mass_spring.points[point].mass),
            (Part::Particle(point), Reading::Radius) => {
                Value::Number(mass_spring.points[point].radius)
            }
            (Part::Body(_), Reading::Velocity) => {
                let (point, state) = self.body_on_trial(thing)?;
                state.velocities[point].into()
            }
            (Part::Spring(spring), _) => self.of_link(&mass_spring.springs[spring], reading)?,
            (Part::Bend(bend), _) => self.of_link(&mass_spring.bends[bend], reading)?,
            (Part::Cloth(cloth), _) => self.with_state(|state| {
                self.of_cloth(&mass_spring.cloth_meshes[cloth], reading, state)
            })?,
            _ => return None,
        })
    }

    fn of_link<const N: usize>(&self, link: &Link<N>, reading: Reading) -> Option<Value>
    where
        Link<N>: Measured<N>,
    {
        self.with_state(|state| {
            let measure = link.measure(&state.positions);
            match reading {
                Reading::Measure => Some(Value::Number(measure.value)),
                Reading::Tension => Some(Value::Number(link.tension(&measure, &state.velocities))),
                _ => None,
            }
        })
    }

    fn of_cloth(&self, cloth: &ClothMesh, reading: Reading, state: &PointState) -> Option<Value> {
        let mean = |all: &[DVec3]| {
            let weighted = |point: usize| all[point] * self.mass_spring.points[point].mass;
            cloth.points.clone().map(weighted).sum::<DVec3>() / cloth.mass
        };
        Some(match reading {
            Reading::ClothPoint(point) => {
                state.positions[*cloth.of_mesh.get(point as usize)?].into()
            }
            Reading::ClothCenter => mean(&state.positions).into(),
            Reading::Velocity => mean(&state.velocities).into(),
            Reading::Mass => Value::Number(cloth.mass),
            _ => return None,
        })
    }

    /// The shape that a thing has now, if that is not the one that the model gives it.
    pub fn shape(&self, thing: ThingId) -> Option<Arc<Shape>> {
        match self.mass_spring.parts[thing.index()]? {
            Part::Cloth(cloth) => {
                let cloth_shapes = self.cloth_shapes[cloth].get_or_init(|| {
                    let cloth = &self.mass_spring.cloth_meshes[cloth];
                    let inward = cloth.placement.inverse()?;
                    let points = cloth
                        .of_mesh
                        .iter()
                        .map(|&point| inward.point(self.state.positions[point]));
                    let mesh = Mesh::new(points.collect(), cloth.mesh.triangles().to_vec()).ok()?;
                    Some(Arc::new(Shape::Mesh(mesh.into())))
                });
                cloth_shapes.clone()
            }
            Part::Particle(point) => {
                let radius = self.mass_spring.points[point].radius;
                let own = self.model.scene.things[thing.index()].role.shape()?;
                (radius > 0.0 && **own == Shape::Sphere { radius: 0.0 })
                    .then(|| Shape::Sphere { radius }.into())
            }
            _ => None,
        }
    }
}
