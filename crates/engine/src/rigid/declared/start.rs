//! Puts the declared bodies and joints into the world, as their fields give them at time 0.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::Dimension;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, Pose};
use diorama_ir::{self as ir, Allowed, Changes, Formula, Mask, Model, Springing, Time, Value};
use glam::DVec3;

use super::{Declared, Dial, Driven, Part};
use crate::motion::Scope;
use crate::rigid::Rigid;
use crate::rigid::body::{NewBody, Origin, Status, check_free};
use crate::rigid::form::frame;
use crate::rigid::joint::{Drawn, Link, Spring};

/// Works out the fields of one body or joint at time 0.
struct Start<'s, 'v, 'a> {
    scope: &'s mut Scope<'v, 'a>,
    thing: &'a ir::Thing,
    seed: u64,
    replication: u32,
}

impl Start<'_, '_, '_> {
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
        Ok(formula
            .as_ref()
            .map(|formula| self.value(field, formula))
            .transpose()?
            .and_then(|value| value.point()))
    }

    fn number(
        &mut self,
        field: &str,
        formula: &Option<Formula>,
        allowed: Allowed,
    ) -> Result<Option<f64>, Box<Diagnostic>> {
        let checked = |formula| {
            allowed.check(
                field,
                formula,
                &self.value(field, formula)?,
                Dimension::NONE,
            )
        };
        formula.as_ref().map(checked).transpose()
    }

    fn spring(&mut self, fields: &Springing) -> Result<Spring, Box<Diagnostic>> {
        Ok(Spring {
            stiffness: self
                .number("stiffness", &fields.stiffness, Allowed::Positive)?
                .filter(|k| k.is_finite()),
            damping: self.number("damping", &fields.damping, Allowed::NotNegative)?,
        })
    }

    fn refuse(&self, what: impl std::fmt::Display, help: &str) -> Box<Diagnostic> {
        Diagnostic::error(Code::Value, format!("`{}` {what}", self.thing.name))
            .label(self.thing.span, "")
            .help(help)
            .into()
    }
}

impl<'a> Rigid<'a> {
    /// The world at time 0. A step of many bodies is spread over `threads`.
    pub fn new(
        model: &'a Model,
        replication: u32,
        threads: usize,
        scope: &mut Scope<'_, 'a>,
    ) -> Result<Rigid<'a>, Box<Diagnostic>> {
        let mut rigid = Rigid::empty(model, threads);
        let things = &model.scene.things;
        let seed = model.run.seed;
        rigid.declared.parts = vec![Part::None; things.len()];
        let placed = scope.placed(Time::ZERO)?;
        let starts: Vec<_> = model
            .physics
            .bodies
            .iter()
            .map(|body| placed[body.thing.index()].world)
            .collect();
        for (body, placement) in model.physics.bodies.iter().zip(starts) {
            rigid.declare_body(
                body,
                placement,
                &mut Start {
                    scope,
                    thing: &things[body.thing.index()],
                    seed,
                    replication,
                },
            )?;
        }
        for joint in &model.physics.joints {
            let start = &mut Start {
                scope,
                thing: &things[joint.thing.index()],
                seed,
                replication,
            };
            rigid.declare_joint(joint, start)?;
        }
        rigid.throw(scope)?;
        let Declared {
            driven,
            conveyors,
            motors,
            ..
        } = &rigid.declared;
        let controls = conveyors
            .iter()
            .map(|dial| dial.control)
            .chain(motors.iter().map(|dial| dial.control));
        let changes: Vec<_> = controls
            .map(|control| control.changes)
            .chain(driven.iter().map(|body| body.changes))
            .collect();
        rigid.declared.next_change = (!changes.is_empty()).then_some(Time::ZERO);
        rigid.declared.heeds_flow = changes.contains(&Changes::AtStrokes);
        rigid.survey();
        Ok(rigid)
    }

    fn declare_body(
        &mut self,
        body: &'a ir::Body,
        placement: Placement,
        start: &mut Start<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let Some(shape) = start.thing.role.shape() else {
            return Ok(());
        };
        if placement.shears() || placement.inverse().is_none() {
            let what = if placement.shears() {
                "is sheared by the `scale` of its parent"
            } else {
                "has no size"
            };
            return Err(start.refuse(what, "scale the body itself, by numbers other than 0"));
        }
        let mut matter = body
            .matter
            .draw(|field, formula| start.value(field, formula))?;
        matter.velocity = body.base * matter.velocity;
        matter.spin = body.base * matter.spin;
        let new = NewBody {
            shape: shape.clone(),
            pose: evened(placement.pose()),
            matter,
        };
        let release = start
            .number("release", &body.release, Allowed::NotNegative)?
            .map(Time::from_seconds);
        let status = match body.drive {
            Changes::Never if body.is_fixed => Status::Fixed,
            Changes::Never if release.is_none_or(|release| release == Time::ZERO) => Status::Awake,
            _ => Status::Driven,
        };
        if body.is_ever_free() {
            check_free(&new).map_err(|unfit| {
                start.refuse(unfit, "check the units of its shape and its mass")
            })?;
        }
        let mask = if body.is_fixed {
            Mask::FIXED
        } else {
            Mask::MOVING
        };
        let id = self.insert(
            &new,
            Origin::Declared(body.thing),
            status,
            body.is_ever_free(),
            mask,
        );
        self.declared.parts[body.thing.index()] = Part::Body(id);
        if status == Status::Driven {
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
            self.declared.conveyors.push(Dial {
                of: id,
                control,
                stream: start.stream("surface_velocity"),
            });
        }
        Ok(())
    }

    /// Frees the driven bodies that are released at time 0, with the velocity that they would have set off at.
    fn throw(&mut self, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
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
            let way = frame(&to).transform_point(self.bodies[id].form.solid.center) - from.center;
            let turn = to.turn * from.pose.turn.inverse();
            self.free(
                id,
                [way, 2.0 * turn.xyz() * turn.w.signum()].map(|change| change / MOMENT.seconds()),
            );
        }
        Ok(())
    }

    fn declare_joint(
        &mut self,
        joint: &'a ir::Joint,
        start: &mut Start<'_, '_, 'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let axis = start.vector("axis", &joint.axis)?.unwrap_or(DVec3::Z);
        let axis = joint.base.0.transform_vector3(axis).try_normalize();
        let drawn = Drawn {
            at: start
                .vector("at", &joint.at)?
                .map(|at| joint.base.point(at)),
            axis: axis.ok_or_else(|| {
                start.refuse(
                    "has an `axis` with no direction",
                    "give one such as `(0, 1, 0)`",
                )
            })?,
            strength: start.number("strength", &joint.strength, Allowed::NotNegative)?,
            linear: start.spring(&joint.linear)?,
            angular: start.spring(&joint.angular)?,
            length: start.number("length", &joint.length, Allowed::Positive)?,
        };
        let ends = [joint.first, Some(joint.second)].map(|end| Some(self.of_thing(end?)?.id));
        let place = self.links.len();
        for end in ends.into_iter().flatten() {
            self.bodies[end].links.push(place);
        }
        self.links.push(Link::new(
            joint,
            &drawn,
            ends.map(|end| end.map(|id| &self.bodies[id])),
        ));
        self.declared.parts[joint.thing.index()] = Part::Link(place);
        if let Some(control) = &joint.motor {
            self.declared.motors.push(Dial {
                of: place,
                control,
                stream: start.stream("motor"),
            });
        }
        Ok(())
    }
}

/// Rounding in a turned placement leaves the parts of an even scale a little apart, and a ball would be an ellipsoid.
fn evened(pose: Pose) -> Pose {
    Pose {
        scale: pose
            .scale
            .map(|part| f64::from_bits((part.to_bits() + 0x200) & !0x3ff)),
        ..pose
    }
}
