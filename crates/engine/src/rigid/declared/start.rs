//! Puts the declared bodies and joints into the world, as their fields give them at time 0.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Dimension;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, Pose};
use diorama_ir::{
    self as ir, AllowedRange, Changes, Formula, Mask, Model, SpringDamper, Time, Value,
};
use glam::DVec3;

use super::{Controller, Declared, Driven, EngineRole};
use crate::motion::Scope;
use crate::rigid::RigidWorld;
use crate::rigid::body::{BodyOrigin, BodyStatus, NewBody, check_free};
use crate::rigid::geometry::frame;
use crate::rigid::joint::{JointParameters, SimulatedJoint, Spring};

/// An evaluator of the fields of one body or joint, at time 0.
struct FieldEvaluator<'s, 'v, 'a> {
    scope: &'s mut Scope<'v, 'a>,
    thing: &'a ir::Thing,
    seed: u64,
    replication: u32,
}

impl FieldEvaluator<'_, '_, '_> {
    fn stream(&self, field: &str) -> Stream {
        Stream::new(self.seed, self.replication, &[&self.thing.name, field])
    }

    fn value(&mut self, field: &str, formula: &Formula) -> Result<Value, Box<Diagnostic>> {
        match formula.constant() {
            Some(value) => Ok(value.clone()),
            None => self
                .scope
                .eval(formula, Time::ZERO, None, &mut self.stream(field)),
        }
    }

    fn vector(
        &mut self,
        field: &str,
        formula: &Option<Formula>,
    ) -> Result<Option<DVec3>, Box<Diagnostic>> {
        let Some(formula) = formula else {
            return Ok(None);
        };
        Ok(self.value(field, formula)?.point())
    }

    fn number(
        &mut self,
        field: &str,
        formula: &Option<Formula>,
        allowed: AllowedRange,
    ) -> Result<Option<f64>, Box<Diagnostic>> {
        let Some(formula) = formula else {
            return Ok(None);
        };
        let value = self.value(field, formula)?;
        allowed
            .check(field, formula, &value, Dimension::NONE)
            .map(Some)
    }

    fn spring(&mut self, fields: &SpringDamper) -> Result<Spring, Box<Diagnostic>> {
        let stiffness = self.number("stiffness", &fields.stiffness, AllowedRange::Positive)?;
        let damping = self.number("damping", &fields.damping, AllowedRange::NotNegative)?;
        Ok(Spring {
            stiffness: stiffness.filter(|stiffness| stiffness.is_finite()),
            damping,
        })
    }

    /// An error that names this thing, and says `what` is wrong with it.
    fn refuse(&self, what: impl std::fmt::Display, help: &str) -> Box<Diagnostic> {
        Diagnostic::error(Code::Value, format!("`{}` {what}", self.thing.name))
            .label(self.thing.span, "")
            .help(help)
            .into()
    }
}

impl<'a> RigidWorld<'a> {
    /// The world at time 0. A step of many bodies is spread over `threads`.
    pub fn new(
        model: &'a Model,
        replication: u32,
        threads: usize,
        scope: &mut Scope<'_, 'a>,
    ) -> Result<RigidWorld<'a>, Box<Diagnostic>> {
        let mut rigid = RigidWorld::empty(model, threads);
        let things = &model.scene.things;
        let seed = model.run.seed;
        rigid.declared.roles = vec![EngineRole::None; things.len()];
        let placed = scope.placed(Time::ZERO)?;
        let starts: Vec<_> = model
            .physics
            .bodies
            .iter()
            .map(|body| placed[body.thing.index()].world)
            .collect();
        for (body, placement) in model.physics.bodies.iter().zip(starts) {
            let fields = &mut FieldEvaluator {
                scope,
                thing: &things[body.thing.index()],
                seed,
                replication,
            };
            rigid.declare_body(body, placement, fields)?;
        }
        for joint in &model.physics.joints {
            let fields = &mut FieldEvaluator {
                scope,
                thing: &things[joint.thing.index()],
                seed,
                replication,
            };
            rigid.declare_joint(joint, fields)?;
        }
        rigid.release_at_start(scope)?;
        let Declared {
            driven,
            conveyors,
            motors,
            ..
        } = &rigid.declared;
        let controls = conveyors
            .iter()
            .map(|controller| controller.control)
            .chain(motors.iter().map(|controller| controller.control));
        let changes: Vec<_> = controls
            .map(|control| control.changes)
            .chain(driven.iter().map(|body| body.changes))
            .collect();
        rigid.declared.next_change = (!changes.is_empty()).then_some(Time::ZERO);
        rigid.declared.reads_flow = changes.contains(&Changes::AtStrokes);
        rigid.check_start();
        Ok(rigid)
    }

    fn declare_body(
        &mut self,
        body: &'a ir::Body,
        placement: Placement,
        fields: &mut FieldEvaluator<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let Some(shape) = fields.thing.role.shape() else {
            return Ok(());
        };
        if placement.shears() || placement.inverse().is_none() {
            let what = if placement.shears() {
                "is sheared by the `scale` of its parent"
            } else {
                "has no size"
            };
            return Err(fields.refuse(what, "scale the body itself, by numbers other than 0"));
        }
        let mut matter = body
            .matter
            .draw(|field, formula| fields.value(field, formula))?;
        matter.velocity = body.base * matter.velocity;
        matter.spin = body.base * matter.spin;
        let new = NewBody {
            shape: shape.clone(),
            pose: evened(placement.pose()),
            matter,
        };
        let release = fields
            .number("release", &body.release, AllowedRange::NotNegative)?
            .map(Time::from_seconds);
        let status = match body.drive {
            Changes::Never if body.is_fixed => BodyStatus::Fixed,
            Changes::Never if release.is_none_or(|release| release == Time::ZERO) => {
                BodyStatus::Awake
            }
            _ => BodyStatus::Driven,
        };
        if body.is_ever_free() {
            check_free(&new).map_err(|unfit| {
                fields.refuse(unfit, "check the units of its shape and its mass")
            })?;
        }
        let mask = if body.is_fixed {
            Mask::FIXED
        } else {
            Mask::MOVING
        };
        let id = self.insert(
            &new,
            BodyOrigin::Declared(body.thing),
            status,
            body.is_ever_free(),
            mask,
        );
        self.declared.roles[body.thing.index()] = EngineRole::Body(id);
        if status == BodyStatus::Driven {
            let release = release.unwrap_or(Time::NEVER);
            let goal = (self.bodies[id].state.center, self.bodies[id].state.turn);
            self.declared.driven.push(Driven {
                id,
                thing: body.thing,
                changes: body.drive,
                release,
                goal,
                earlier: None,
            });
        }
        if let Some(control) = &body.surface_velocity {
            self.declared.conveyors.push(Controller {
                target: id,
                control,
                stream: fields.stream("surface_velocity"),
            });
        }
        Ok(())
    }

    /// Frees the driven bodies that are released at time 0, with the velocity that they would have
    /// set off at.
    fn release_at_start(&mut self, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        /// The time over which that velocity is measured: a microsecond.
        const MOMENT: Time = Time(1000);
        let thrown: Vec<_> = self
            .declared
            .driven
            .extract_if(.., |driven| driven.release == Time::ZERO)
            .collect();
        if thrown.is_empty() {
            return Ok(());
        }
        let placed = scope.placed(MOMENT)?;
        for Driven { id, thing, .. } in thrown {
            let from = self.body(id);
            let to = placed[thing.index()].world.pose();
            let shift =
                frame(&to).transform_point(self.bodies[id].geometry.solid.center) - from.center;
            let turn = to.turn * from.pose.turn.inverse();
            let changes = [shift, 2.0 * turn.xyz() * turn.w.signum()];
            self.free(id, changes.map(|change| change / MOMENT.seconds()));
        }
        Ok(())
    }

    fn declare_joint(
        &mut self,
        joint: &'a ir::Joint,
        fields: &mut FieldEvaluator<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let axis = fields.vector("axis", &joint.axis)?.unwrap_or(DVec3::Z);
        let axis = joint.base.0.transform_vector3(axis).try_normalize();
        let parameters = JointParameters {
            at: fields
                .vector("at", &joint.at)?
                .map(|at| joint.base.point(at)),
            axis: axis.ok_or_else(|| {
                fields.refuse(
                    "has an `axis` with no direction",
                    "give one such as `(0, 1, 0)`",
                )
            })?,
            strength: fields.number("strength", &joint.strength, AllowedRange::NotNegative)?,
            linear: fields.spring(&joint.linear)?,
            angular: fields.spring(&joint.angular)?,
            length: fields.number("length", &joint.length, AllowedRange::Positive)?,
        };
        let ends = [joint.first, Some(joint.second)].map(|end| Some(self.body_of(end?)?.id));
        let index = self.joints.len();
        for end in ends.into_iter().flatten() {
            self.bodies[end].joints.push(index);
        }
        let bodies = ends.map(|end| end.map(|id| &self.bodies[id]));
        self.joints
            .push(SimulatedJoint::new(joint, &parameters, bodies));
        self.declared.roles[joint.thing.index()] = EngineRole::Joint(index);
        if let Some(control) = &joint.motor {
            self.declared.motors.push(Controller {
                target: index,
                control,
                stream: fields.stream("motor"),
            });
        }
        Ok(())
    }
}

/// Rounds the last 10 bits off a pose's scale. Rounding in a turned placement leaves the parts of
/// an even scale a little apart, and a ball would be an ellipsoid.
fn evened(pose: Pose) -> Pose {
    let rounded = |part: f64| f64::from_bits((part.to_bits() + 0x200) & !0x3ff);
    Pose {
        scale: pose.scale.map(rounded),
        ..pose
    }
}
