//! Turns the entries of a crowd's `desires` into the [`Desire`]s that steer its members.

use std::ops::Range;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir::{self as ir, Expr, Function, Value};

use super::collider::Collider;
use super::desire::Desire;
use super::inputs::{CrowdEnv, MemberFormula};
use super::steering::Steering;

/// An entry of `desires`: a formula that gives desires, and one that weights them.
pub struct WeightedDesire<'a> {
    weight: MemberFormula<'a>,
    desires: MemberFormula<'a>,
    /// The indices of its memories, among those of a member.
    pub slots: Range<usize>,
    /// Whether it mentions `avoid`.
    pub has_obstacles: bool,
    looks_at_neighbours: bool,
    /// The weight in this step, if that is the same for all members.
    shared_weight: Option<f64>,
    /// The desires in this step, each with its own weight, if they are the same for all members.
    shared: Option<Vec<(f64, Desire)>>,
}

/// How many of the desires that a formula mentions pass a test.
pub fn mentions(node: &Expr, test: fn(ir::Desire) -> bool) -> usize {
    let own =
        matches!(*node, Expr::Call { function: Function::Desire(desire), .. } if test(desire));
    let in_parts = node.parts().into_iter().map(|part| mentions(part, test));
    usize::from(own) + in_parts.sum::<usize>()
}

impl<'a> WeightedDesire<'a> {
    pub fn new(
        weighted_desire: &'a ir::WeightedDesire,
        first_slot: usize,
        stream: &Stream,
    ) -> WeightedDesire<'a> {
        let node = &weighted_desire.desires.node;
        WeightedDesire {
            weight: MemberFormula::new(&weighted_desire.weight, stream.branch(0)),
            desires: MemberFormula::new(&weighted_desire.desires, stream.branch(1)),
            slots: first_slot..first_slot + mentions(node, ir::Desire::has_memory),
            has_obstacles: mentions(node, |desire| desire == ir::Desire::Avoid) > 0,
            looks_at_neighbours: mentions(node, ir::Desire::looks_at_neighbours) > 0,
            shared_weight: None,
            shared: None,
        }
    }

    /// Evaluates what is the same for all members in this step.
    pub fn prepare(
        &mut self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        if !self.weight.varies_by_member {
            self.shared_weight = Some(self.weight(env, interpreter)?);
        }
        if !self.desires.varies_by_member && (self.desires.varies_in_time || self.shared.is_none())
        {
            let is_needed = self.has_obstacles || self.shared_weight != Some(0.0);
            self.shared = is_needed
                .then(|| self.desires(env, interpreter))
                .transpose()?;
        }
        Ok(())
    }

    /// The distance within which neighbours matter to it in this step, if any do.
    pub fn reach(&self) -> Option<f64> {
        if !self.looks_at_neighbours || self.shared_weight == Some(0.0) {
            return None;
        }
        match &self.shared {
            Some(desires) => desires
                .iter()
                .filter_map(|(_, desire)| desire.reach())
                .reduce(f64::max),
            None => Some(f64::INFINITY),
        }
    }

    /// Adds its desires to one member's steering.
    #[inline]
    pub fn add_to(
        &self,
        steering: &mut Steering,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        let weight = match self.shared_weight {
            Some(weight) => weight,
            None => self.weight(env, interpreter)?,
        };
        if weight > 0.0 || self.has_obstacles {
            match &self.shared {
                Some(desires) => add(steering, weight, desires, self.slots.clone()),
                None => {
                    let desires = self.desires(env, interpreter)?;
                    add(steering, weight, &desires, self.slots.clone());
                }
            }
        }
        Ok(())
    }

    /// Adds only its obstacles, which are all that counts at the start.
    pub fn add_obstacles(
        &self,
        steering: &mut Steering,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        let personal = if self.shared.is_none() {
            self.desires(env, interpreter)?
        } else {
            Vec::new()
        };
        let desires = self
            .shared
            .iter()
            .flatten()
            .chain(&personal)
            .map(|(_, desire)| desire);
        for desire in desires.filter(|desire| matches!(desire, Desire::Avoid(_))) {
            steering.add(0.0, desire, 0);
        }
        Ok(())
    }

    /// Evaluates what [`WeightedDesire::add_obstacles`] shares between all members.
    pub fn prepare_obstacles(
        &mut self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        self.shared = (!self.desires.varies_by_member)
            .then(|| self.desires(env, interpreter))
            .transpose()?;
        Ok(())
    }

    fn weight(
        &self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<f64, Box<Diagnostic>> {
        weight(&self.weight.value(env, interpreter)?)
            .ok_or_else(|| env.add_context(fault(self.weight.formula.span, NO_WEIGHT)))
    }

    fn desires(
        &self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<Vec<(f64, Desire)>, Box<Diagnostic>> {
        let value = self.desires.value(env, interpreter)?;
        desires(&value, self.desires.formula.span).map_err(|error| env.add_context(error))
    }
}

/// Adds desires to a member's steering, and hands out `slots` to those that have a memory.
#[inline]
pub fn add(
    steering: &mut Steering,
    weight: f64,
    desires: &[(f64, Desire)],
    mut slots: Range<usize>,
) {
    for (own_weight, desire) in desires {
        let slot = if desire.has_memory() {
            slots.next()
        } else {
            None
        };
        steering.add(weight * own_weight, desire, slot.unwrap_or(usize::MAX));
    }
}

/// The message for a weight that is missing or not finite.
const NO_WEIGHT: &str = "the `weight` of a desire needs a finite value";

/// The weight that a value stands for. A negative one counts as 0.
fn weight(value: &Value) -> Option<f64> {
    value
        .number()
        .filter(|weight| weight.is_finite())
        .map(|weight| weight.max(0.0))
}

/// The desires in a value, which is a desire or a nested list of them. Each comes with its weight.
pub fn desires(value: &Value, span: Span) -> Result<Vec<(f64, Desire)>, Box<Diagnostic>> {
    fn gather(value: &Value, into: &mut Vec<(f64, Desire)>) -> Result<(), &'static str> {
        match (ir::Desire::of(value), value) {
            (Some((kind, [own_weight, arguments @ ..])), _) => {
                let desire = desire(kind, arguments)
                    .ok_or("a desire needs finite values, and no negative length")?;
                into.push((weight(own_weight).ok_or(NO_WEIGHT)?, desire));
                Ok(())
            }
            (_, Value::List(values)) => {
                for value in values.iter() {
                    gather(value, into)?;
                }
                Ok(())
            }
            _ => Err("this gives no desire, since something that it reads has no value"),
        }
    }
    let mut all = Vec::new();
    gather(value, &mut all).map_err(|message| fault(span, message))?;
    Ok(all)
}

/// Builds a desire, unless one of its arguments is not finite or is a negative length.
fn desire(kind: ir::Desire, arguments: &[Value]) -> Option<Desire> {
    use ir::Desire as Kind;
    let point = |index: usize| {
        arguments
            .get(index)?
            .point()
            .filter(|point| point.is_finite())
    };
    let size = |index: usize| {
        arguments
            .get(index)?
            .number()
            .filter(|size| size.is_finite() && *size >= 0.0)
    };
    Some(match kind {
        Kind::Head => Desire::Head(point(0)?),
        Kind::Wander => Desire::Wander { strength: size(0)? },
        Kind::Seek => Desire::Seek(point(0)?),
        Kind::Flee => Desire::Flee(point(0)?),
        Kind::MothSeek => Desire::MothSeek {
            target: point(0)?,
            radius: size(1)?,
        },
        Kind::Arrive => Desire::Arrive {
            target: point(0)?,
            slowing: size(1)?,
        },
        Kind::Pursue => Desire::Pursue(point(0)?),
        Kind::Shadow => Desire::Shadow {
            target: point(0)?,
            offset: point(1)?,
        },
        Kind::FollowCurve => Desire::FollowCurve {
            curve: arguments.first()?.curve()?.clone(),
            radius: size(1)?,
        },
        Kind::FollowSurface => Desire::FollowSurface {
            colliders: colliders(arguments.first()?)?,
            height: size(1)?,
        },
        Kind::Avoid => Desire::Avoid(colliders(arguments.first()?)?),
        Kind::Align => Desire::Align,
        Kind::Cohere => Desire::Cohere,
        Kind::Separate => Desire::Separate {
            within: if arguments.is_empty() {
                None
            } else {
                Some(size(0)?)
            },
        },
        Kind::KeepDistance => Desire::KeepDistance(size(0)?),
    })
}

/// The colliders for a list of placed things. Those with no shape are left out.
pub fn colliders(value: &Value) -> Option<Arc<[Collider]>> {
    let Value::List(things) = value else {
        return None;
    };
    let things = things.iter().filter_map(Value::as_placed);
    let colliders =
        things.filter_map(|(placement, shape)| Some(Collider::new(shape?.clone(), placement)));
    Some(colliders.collect())
}
