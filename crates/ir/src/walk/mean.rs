//! The mean of a formula over its draws, as a formula of its own that may read the clock and the state.

use std::sync::Arc;

use diorama_base::source::Span;

use crate::{Distribution, Expr, Formula, Function, ListFunction, Math, Operator, Value};

impl Formula {
    /// Its mean, or what is always in proportion to that. `None` where it does not follow from the means of the parts.
    pub fn mean_over_draws(&self) -> Option<Formula> {
        let node = mean_formula(&self.node, self.span)
            .or_else(|| changing_factor(&self.node, self.span))?;
        Some(Formula {
            node,
            span: self.span,
        })
    }
}

/// The mean of one side of a product, where that of the other never changes.
fn changing_factor(node: &Expr, span: Span) -> Option<Arc<Expr>> {
    let Expr::Operate {
        operator: Operator::Multiply,
        left,
        right,
        ..
    } = node
    else {
        return None;
    };
    let is_steady = |side: &Expr| !side.any(&Expr::reads_run);
    [(left, right), (right, left)]
        .into_iter()
        .find(|(side, _)| is_steady(side))
        .and_then(|(_, other)| mean_formula(other, span))
}

fn mean_formula(node: &Arc<Expr>, span: Span) -> Option<Arc<Expr>> {
    if !draws(node) {
        return Some(node.clone());
    }
    if let Some(fixed) = node.mean() {
        return Some(Arc::new(Expr::Constant(Value::Number(fixed))));
    }
    let mean = |part: &Arc<Expr>| mean_formula(part, span);
    let operate = |operator, left, right| {
        Arc::new(Expr::Operate {
            operator,
            left,
            right,
            span,
        })
    };
    let number = |number| Arc::new(Expr::Constant(Value::Number(number)));
    let sum = |terms| {
        let arguments = vec![Arc::new(Expr::List(terms)), number(0.0)];
        Arc::new(Expr::Call {
            function: Function::List(ListFunction::Sum),
            arguments,
            span,
        })
    };
    let weighted = |terms: Vec<(Arc<Expr>, Arc<Expr>)>| {
        let total = sum(terms.iter().map(|(_, weight)| weight.clone()).collect());
        let products = terms
            .into_iter()
            .map(|(value, weight)| operate(Operator::Multiply, value, weight));
        Some(operate(Operator::Divide, sum(products.collect()), total))
    };
    let average = |parts: &[Arc<Expr>]| {
        weighted(
            parts
                .iter()
                .map(|part| Some((mean(part)?, number(1.0))))
                .collect::<Option<_>>()?,
        )
    };
    match &**node {
        // Each mention of a distribution draws anew, so the sides are independent.
        Expr::Operate {
            operator: operator @ (Operator::Add | Operator::Subtract | Operator::Multiply),
            left,
            right,
            ..
        } => Some(operate(*operator, mean(left)?, mean(right)?)),
        Expr::Operate {
            operator: Operator::Divide,
            left,
            right,
            ..
        } if !draws(right) => Some(operate(Operator::Divide, mean(left)?, right.clone())),
        Expr::Call {
            function: function @ Function::Math(Math::Negate | Math::Scale),
            arguments,
            ..
        } => {
            let arguments = arguments.iter().map(mean).collect::<Option<_>>()?;
            Some(Arc::new(Expr::Call {
                function: *function,
                arguments,
                span,
            }))
        }
        Expr::Call {
            function: function @ Function::List(ListFunction::Index),
            arguments,
            ..
        } if let [list, place] = &arguments[..]
            && !draws(place) =>
        {
            Some(Arc::new(Expr::Call {
                function: *function,
                arguments: vec![mean(list)?, place.clone()],
                span,
            }))
        }
        Expr::List(members) => Some(Arc::new(Expr::List(
            members.iter().map(mean).collect::<Option<_>>()?,
        ))),
        Expr::Let { local, value, body } if !draws(value) => Some(Arc::new(Expr::Let {
            local: *local,
            value: value.clone(),
            body: mean(body)?,
        })),
        Expr::If {
            condition,
            then,
            otherwise,
        } if !draws(condition) => Some(Arc::new(Expr::If {
            condition: condition.clone(),
            then: mean(then)?,
            otherwise: mean(otherwise)?,
        })),
        Expr::If {
            condition,
            then,
            otherwise,
        } => {
            let Expr::Draw {
                distribution: Distribution::Chance,
                parameters,
                ..
            } = &**condition
            else {
                return None;
            };
            let share = mean(parameters.first()?)?;
            let rest = operate(Operator::Subtract, number(1.0), share.clone());
            weighted(vec![(mean(then)?, share), (mean(otherwise)?, rest)])
        }
        Expr::Draw {
            distribution,
            parameters,
            ..
        } => match (distribution, &parameters[..]) {
            (Distribution::Uniform | Distribution::UniformInt | Distribution::Triangular, _) => {
                average(parameters)
            }
            (Distribution::Weibull, [scale, shape]) => {
                let Expr::Constant(Value::Number(shape)) = **shape else {
                    return None;
                };
                Some(operate(
                    Operator::Multiply,
                    mean(scale)?,
                    number(distribution.mean(&[1.0, shape])?),
                ))
            }
            (Distribution::Choice, [values]) => average(&members(values)?),
            (Distribution::Choice, [values, weights]) if !draws(weights) => {
                let values = members(values)?
                    .iter()
                    .map(mean)
                    .collect::<Option<Vec<_>>>()?;
                weighted(values.into_iter().zip(members(weights)?).collect())
            }
            (Distribution::Weibull | Distribution::Choice | Distribution::Chance, _) => None,
            _ => mean(parameters.first()?),
        },
        _ => None,
    }
}

fn draws(node: &Expr) -> bool {
    node.any(&|part| matches!(part, Expr::Draw { .. }))
}

fn members(list: &Expr) -> Option<Vec<Arc<Expr>>> {
    match list {
        Expr::List(members) => Some(members.clone()),
        Expr::Constant(Value::List(values)) => Some(
            values
                .iter()
                .map(|value| Arc::new(Expr::Constant(value.clone())))
                .collect(),
        ),
        _ => None,
    }
}
