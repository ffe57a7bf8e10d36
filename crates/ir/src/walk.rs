//! What can be told about a formula without working it out.

mod mean;

use std::sync::Arc;

use super::{AttributeId, Distribution, Expr, Operator, Property, Value, VarRef};

impl Expr {
    /// The formulas directly inside it.
    pub fn parts(&self) -> Vec<&Expr> {
        let parts: Vec<&Arc<Expr>> = match self {
            Expr::Constant(_)
            | Expr::Local(_)
            | Expr::Now
            | Expr::Steps(_)
            | Expr::Load
            | Expr::Previous => Vec::new(),
            Expr::Var(VarRef::One(_)) | Expr::Results(None) | Expr::Placed(_) | Expr::Probe(_) => {
                Vec::new()
            }
            Expr::Reading(_) | Expr::Own(_) => Vec::new(),
            Expr::Field { of: part, .. }
            | Expr::OfLoad { load: part, .. }
            | Expr::Var(VarRef::Chosen { position: part, .. })
            | Expr::Live { element: part, .. }
            | Expr::Results(Some(part))
            | Expr::Report { formula: part, .. } => vec![part],
            Expr::Let { value, body, .. } => vec![value, body],
            Expr::Operate { left, right, .. } => vec![left, right],
            Expr::If {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            Expr::Call {
                arguments: parts, ..
            }
            | Expr::List(parts)
            | Expr::Record { values: parts, .. }
            | Expr::Draw {
                parameters: parts, ..
            } => parts.iter().collect(),
            Expr::Each {
                over, filter, body, ..
            } => [over].into_iter().chain(filter).chain([body]).collect(),
            Expr::Lookup { keys, default, .. } => keys.iter().chain(default).collect(),
            Expr::Elapsed { since, limit, .. } => since.iter().chain([limit]).collect(),
        };
        parts.into_iter().map(|part| &**part).collect()
    }

    /// Whether it or a formula inside it passes a test.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// Itself and all the formulas inside it.
    pub fn all(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.parts())))
    }

    /// The attributes that it may read from the load at hand.
    pub fn attributes_read(&self) -> impl Iterator<Item = AttributeId> {
        self.all().filter_map(|node| match node {
            Expr::OfLoad {
                load,
                property: Property::Attribute(id),
                ..
            } if matches!(**load, Expr::Load) => Some(*id),
            _ => None,
        })
    }

    /// Whether this node itself reads the clock or the state of the flow.
    pub fn reads_run(&self) -> bool {
        matches!(
            self,
            Expr::Now | Expr::Elapsed { .. } | Expr::Steps(_) | Expr::Var(_) | Expr::Live { .. }
        )
    }

    /// Whether this node itself reads a thing of the scene, other than `self`.
    pub fn reads_thing(&self) -> bool {
        matches!(self, Expr::Placed(_) | Expr::Reading(_))
    }

    /// The exact mean of a number that depends on chance alone, where sums and products of draws give it. For a truth
    /// value, its probability.
    pub fn mean(&self) -> Option<f64> {
        match self {
            Expr::Constant(Value::Bool(truth)) => Some(f64::from(u8::from(*truth))),
            Expr::Constant(value) => value.number(),
            Expr::Draw {
                distribution: Distribution::Choice,
                parameters,
                ..
            } => mean_of_choice(
                &parameters.first()?.means()?,
                parameters.get(1).map(|weights| &**weights),
            ),
            Expr::Draw {
                distribution,
                parameters,
                ..
            } => distribution.mean(
                &parameters
                    .iter()
                    .map(|part| part.constant())
                    .collect::<Option<Vec<_>>>()?,
            ),
            // Each mention of a distribution draws anew, so the sides are independent.
            Expr::Operate {
                operator,
                left,
                right,
                ..
            } => match operator {
                Operator::Add => Some(left.mean()? + right.mean()?),
                Operator::Subtract => Some(left.mean()? - right.mean()?),
                Operator::Multiply => Some(left.mean()? * right.mean()?),
                Operator::Divide => Some(left.mean()? / right.constant()?),
                _ => None,
            },
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                let share = condition.mean()?;
                Some(share * then.mean()? + (1.0 - share) * otherwise.mean()?)
            }
            _ => None,
        }
        .filter(|mean| !mean.is_nan())
    }

    fn constant(&self) -> Option<f64> {
        if let Expr::Constant(value) = self {
            value.number()
        } else {
            None
        }
    }

    fn means(&self) -> Option<Vec<f64>> {
        match self {
            Expr::Constant(Value::List(members)) => members.iter().map(Value::number).collect(),
            Expr::List(members) => members.iter().map(|member| member.mean()).collect(),
            _ => None,
        }
    }
}

fn mean_of_choice(values: &[f64], weights: Option<&Expr>) -> Option<f64> {
    let weights = match weights {
        Some(weights @ Expr::Constant(_)) => weights.means()?,
        Some(_) => return None,
        None => vec![1.0; values.len()],
    };
    Some(
        values
            .iter()
            .zip(&weights)
            .map(|(value, weight)| value * weight)
            .sum::<f64>()
            / weights.iter().sum::<f64>(),
    )
}

impl Distribution {
    /// For all but `choice`.
    pub fn mean(self, parameters: &[f64]) -> Option<f64> {
        use Distribution::*;
        match (self, parameters) {
            (Uniform | UniformInt, &[min, max]) => Some((min + max) / 2.0),
            (Exponential | Erlang | Normal | Lognormal | Gamma | Chance, &[mean, ..]) => Some(mean),
            (Triangular, &[min, mode, max]) => Some((min + mode + max) / 3.0),
            (Weibull, &[scale, shape]) => Some(scale * libm::tgamma(1.0 + 1.0 / shape)),
            _ => None,
        }
    }
}
