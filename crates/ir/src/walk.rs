//! What can be told about a formula without working it out.

mod mean;

use std::sync::Arc;

use super::{AttributeId, Distribution, Node, Operator, Property, Value, VarRef};

impl Node {
    /// The formulas directly inside it.
    pub fn parts(&self) -> Vec<&Node> {
        let parts: Vec<&Arc<Node>> = match self {
            Node::Constant(_)
            | Node::Local(_)
            | Node::Now
            | Node::Steps(_)
            | Node::Load
            | Node::Previous => Vec::new(),
            Node::Var(VarRef::One(_)) | Node::Results(None) | Node::Placed(_) | Node::Probe(_) => {
                Vec::new()
            }
            Node::Reading(_) | Node::Own(_) => Vec::new(),
            Node::Field { of: part, .. }
            | Node::OfLoad { load: part, .. }
            | Node::Var(VarRef::Chosen { position: part, .. })
            | Node::Live { element: part, .. }
            | Node::Results(Some(part))
            | Node::Report { formula: part, .. } => vec![part],
            Node::Let { value, body, .. } => vec![value, body],
            Node::Operate { left, right, .. } => vec![left, right],
            Node::If {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            Node::Call {
                arguments: parts, ..
            }
            | Node::List(parts)
            | Node::Record { values: parts, .. }
            | Node::Draw {
                parameters: parts, ..
            } => parts.iter().collect(),
            Node::Each {
                over, filter, body, ..
            } => [over].into_iter().chain(filter).chain([body]).collect(),
            Node::Lookup { keys, default, .. } => keys.iter().chain(default).collect(),
            Node::Elapsed { since, limit, .. } => since.iter().chain([limit]).collect(),
        };
        parts.into_iter().map(|part| &**part).collect()
    }

    /// Whether it or a formula inside it passes a test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// Itself and all the formulas inside it.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.parts())))
    }

    /// The attributes that it may read from the load at hand.
    pub fn attributes_read(&self) -> impl Iterator<Item = AttributeId> {
        self.all().filter_map(|node| match node {
            Node::OfLoad {
                load,
                property: Property::Attribute(id),
                ..
            } if matches!(**load, Node::Load) => Some(*id),
            _ => None,
        })
    }

    /// Whether this node itself reads the clock or the state of the flow.
    pub fn reads_run(&self) -> bool {
        matches!(
            self,
            Node::Now | Node::Elapsed { .. } | Node::Steps(_) | Node::Var(_) | Node::Live { .. }
        )
    }

    /// Whether this node itself reads a thing of the scene, other than `self`.
    pub fn reads_thing(&self) -> bool {
        matches!(self, Node::Placed(_) | Node::Reading(_))
    }

    /// The exact mean of a number that depends on chance alone, where sums and products of draws give it. For a truth
    /// value, its probability.
    pub fn mean(&self) -> Option<f64> {
        match self {
            Node::Constant(Value::Bool(truth)) => Some(f64::from(u8::from(*truth))),
            Node::Constant(value) => value.number(),
            Node::Draw {
                distribution: Distribution::Choice,
                parameters,
                ..
            } => mean_of_choice(
                &parameters.first()?.means()?,
                parameters.get(1).map(|weights| &**weights),
            ),
            Node::Draw {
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
            Node::Operate {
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
            Node::If {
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
        if let Node::Constant(value) = self {
            value.number()
        } else {
            None
        }
    }

    fn means(&self) -> Option<Vec<f64>> {
        match self {
            Node::Constant(Value::List(members)) => members.iter().map(Value::number).collect(),
            Node::List(members) => members.iter().map(|member| member.mean()).collect(),
            _ => None,
        }
    }
}

fn mean_of_choice(values: &[f64], weights: Option<&Node>) -> Option<f64> {
    let weights = match weights {
        Some(weights @ Node::Constant(_)) => weights.means()?,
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
