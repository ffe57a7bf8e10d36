//! From the values of formulas to the desires that steer.

use std::ops::Range;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir::{self as ir, Expr, Function, Value};

use super::desire::Desire;
use super::outlook::{Term, View};
use super::solid::Solid;
use super::steering::Steering;

/// An entry of `desires`.
pub struct Wish<'a> {
    weight: Term<'a>,
    desires: Term<'a>,
    /// Its places among a member's memories.
    pub slots: Range<usize>,
    pub has_obstacles: bool,
    looks_at_neighbours: bool,
    /// As of this step, where they are the same for all members.
    shared_weight: Option<f64>,
    shared: Option<Vec<(f64, Desire)>>,
}

/// How many of the desires that a formula mentions pass a test.
pub fn mentions(node: &Expr, test: fn(ir::Desire) -> bool) -> usize {
    let own =
        matches!(*node, Expr::Call { function: Function::Desire(desire), .. } if test(desire));
    usize::from(own)
        + node
            .parts()
            .into_iter()
            .map(|part| mentions(part, test))
            .sum::<usize>()
}

impl<'a> Wish<'a> {
    pub fn new(wish: &'a ir::WeightedDesire, first_slot: usize, stream: &Stream) -> Wish<'a> {
        let node = &wish.desires.node;
        Wish {
            weight: Term::new(&wish.weight, stream.branch(0)),
            desires: Term::new(&wish.desires, stream.branch(1)),
            slots: first_slot..first_slot + mentions(node, ir::Desire::has_memory),
            has_obstacles: mentions(node, |desire| desire == ir::Desire::Avoid) > 0,
            looks_at_neighbours: mentions(node, ir::Desire::looks_at_neighbours) > 0,
            shared_weight: None,
            shared: None,
        }
    }

    /// Works out what is the same for all members in this step.
    pub fn prepare(
        &mut self,
        view: &View,
        machine: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        if !self.weight.is_personal {
            self.shared_weight = Some(self.weight(view, machine)?);
        }
        if !self.desires.is_personal && (self.desires.changes || self.shared.is_none()) {
            let is_needed = self.has_obstacles || self.shared_weight != Some(0.0);
            self.shared = is_needed.then(|| self.desires(view, machine)).transpose()?;
        }
        Ok(())
    }

    /// How far off the neighbours can be that matter to it in this step, if any do.
    pub fn reach(&self) -> Option<f64> {
        match &self.shared {
            _ if !self.looks_at_neighbours || self.shared_weight == Some(0.0) => None,
            Some(desires) => desires
                .iter()
                .filter_map(|(_, desire)| desire.reach())
                .reduce(f64::max),
            None => Some(f64::INFINITY),
        }
    }

    #[inline]
    pub fn add_to(
        &self,
        steering: &mut Steering,
        view: &View,
        machine: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        let weight = self
            .shared_weight
            .map_or_else(|| self.weight(view, machine), Ok)?;
        if weight > 0.0 || self.has_obstacles {
            match &self.shared {
                Some(desires) => add(steering, weight, desires, self.slots.clone()),
                None => add(
                    steering,
                    weight,
                    &self.desires(view, machine)?,
                    self.slots.clone(),
                ),
            }
        }
        Ok(())
    }

    /// For the start, when only what is solid counts.
    pub fn add_obstacles(
        &self,
        steering: &mut Steering,
        view: &View,
        machine: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        let personal = if self.shared.is_none() {
            self.desires(view, machine)?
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

    pub fn prepare_obstacles(
        &mut self,
        view: &View,
        machine: &mut Interpreter,
    ) -> Result<(), Box<Diagnostic>> {
        self.shared = (!self.desires.is_personal)
            .then(|| self.desires(view, machine))
            .transpose()?;
        Ok(())
    }

    fn weight(&self, view: &View, machine: &mut Interpreter) -> Result<f64, Box<Diagnostic>> {
        weight(&self.weight.value(view, machine)?)
            .ok_or_else(|| view.blame(fault(self.weight.formula.span, NO_WEIGHT)))
    }

    fn desires(
        &self,
        view: &View,
        machine: &mut Interpreter,
    ) -> Result<Vec<(f64, Desire)>, Box<Diagnostic>> {
        desires(
            &self.desires.value(view, machine)?,
            self.desires.formula.span,
        )
        .map_err(|stop| view.blame(stop))
    }
}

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

const NO_WEIGHT: &str = "the `weight` of a desire needs a finite value";

/// One that comes out negative counts as 0.
fn weight(value: &Value) -> Option<f64> {
    value
        .number()
        .filter(|weight| weight.is_finite())
        .map(|weight| weight.max(0.0))
}

/// Those in a desire or in lists of them, each with its weight.
pub fn desires(value: &Value, span: Span) -> Result<Vec<(f64, Desire)>, Box<Diagnostic>> {
    fn gather(value: &Value, into: &mut Vec<(f64, Desire)>) -> Result<(), &'static str> {
        match (ir::Desire::of(value), value) {
            (Some((kind, [own_weight, arguments @ ..])), _) => {
                let desire = desire(kind, arguments)
                    .ok_or("a desire needs finite values, and no negative length")?;
                into.push((weight(own_weight).ok_or(NO_WEIGHT)?, desire));
                Ok(())
            }
            (_, Value::List(values)) => values.iter().try_for_each(|value| gather(value, into)),
            _ => Err("this gives no desire, since something that it reads has no value"),
        }
    }
    let mut all = Vec::new();
    gather(value, &mut all)
        .map(|()| all)
        .map_err(|message| fault(span, message))
}

fn desire(kind: ir::Desire, arguments: &[Value]) -> Option<Desire> {
    use ir::Desire as Kind;
    let point = |place: usize| {
        arguments
            .get(place)?
            .point()
            .filter(|point| point.is_finite())
    };
    let size = |place: usize| {
        arguments
            .get(place)?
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
            solids: solids(arguments.first()?)?,
            height: size(1)?,
        },
        Kind::Avoid => Desire::Avoid(solids(arguments.first()?)?),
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

/// Those with a shape in a list of placed things.
pub fn solids(value: &Value) -> Option<Arc<[Solid]>> {
    let Value::List(things) = value else {
        return None;
    };
    let things = things.iter().filter_map(Value::as_placed);
    Some(
        things
            .filter_map(|(placement, shape)| Some(Solid::new(shape?.clone(), placement)))
            .collect(),
    )
}
