//! The mean of a formula over its random draws: as a number, or as a formula that may read the
//! clock and the state.

use std::sync::Arc;

use diorama_base::source::Span;

use crate::{Distribution, Expr, Formula, Function, ListFunction, Math, Operator, Value};

impl Expr {
    /// The exact mean of a number that depends on chance alone, where sums and products of draws
    /// give it. For a truth value, its probability.
    pub fn mean(&self) -> Option<f64> {
        match self {
            Expr::Constant(Value::Bool(truth)) => Some(f64::from(u8::from(*truth))),
            Expr::Constant(value) => value.number(),
            Expr::Draw {
                distribution: Distribution::Choice,
                parameters,
                ..
            } => {
                let values = parameters.first()?.member_means()?;
                mean_of_choice(&values, parameters.get(1).map(|weights| &**weights))
            }
            Expr::Draw {
                distribution,
                parameters,
                ..
            } => {
                let numbers = parameters.iter().map(|part| part.constant_number());
                distribution.mean(&numbers.collect::<Option<Vec<_>>>()?)
            }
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
                Operator::Divide => Some(left.mean()? / right.constant_number()?),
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

    fn constant_number(&self) -> Option<f64> {
        if let Expr::Constant(value) = self {
            value.number()
        } else {
            None
        }
    }

    /// The mean of each member of a list.
    fn member_means(&self) -> Option<Vec<f64>> {
        match self {
            Expr::Constant(Value::List(members)) => members.iter().map(Value::number).collect(),
            Expr::List(members) => members.iter().map(|member| member.mean()).collect(),
            _ => None,
        }
    }
}

/// The weighted mean of `values`, if the weights are constant.
fn mean_of_choice(values: &[f64], weights: Option<&Expr>) -> Option<f64> {
    let weights = match weights {
        Some(weights @ Expr::Constant(_)) => weights.member_means()?,
        Some(_) => return None,
        None => vec![1.0; values.len()],
    };
    let products = values
        .iter()
        .zip(&weights)
        .map(|(value, weight)| value * weight);
    Some(products.sum::<f64>() / weights.iter().sum::<f64>())
}

impl Formula {
    /// Its mean, or what is always in proportion to that. `None` where it does not follow from the
    /// means of the parts.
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
fn changing_factor(expr: &Expr, span: Span) -> Option<Arc<Expr>> {
    let Expr::Operate {
        operator: Operator::Multiply,
        left,
        right,
        ..
    } = expr
    else {
        return None;
    };
    let is_steady = |side: &Expr| !side.any(&Expr::reads_run);
    [(left, right), (right, left)]
        .into_iter()
        .find(|(side, _)| is_steady(side))
        .and_then(|(_, other)| mean_formula(other, span))
}

/// An expression for the mean that draws nothing, by the linearity of expectation.
fn mean_formula(expr: &Arc<Expr>, span: Span) -> Option<Arc<Expr>> {
    if !has_draw(expr) {
        return Some(expr.clone());
    }
    if let Some(fixed) = expr.mean() {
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
        let terms = parts.iter().map(|part| Some((mean(part)?, number(1.0))));
        weighted(terms.collect::<Option<_>>()?)
    };
    match &**expr {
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
        } if !has_draw(right) => Some(operate(Operator::Divide, mean(left)?, right.clone())),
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
        } if let [list, index] = &arguments[..]
            && !has_draw(index) =>
        {
            Some(Arc::new(Expr::Call {
                function: *function,
                arguments: vec![mean(list)?, index.clone()],
                span,
            }))
        }
        Expr::List(members) => Some(Arc::new(Expr::List(
            members.iter().map(mean).collect::<Option<_>>()?,
        ))),
        Expr::Let { local, value, body } if !has_draw(value) => Some(Arc::new(Expr::Let {
            local: *local,
            value: value.clone(),
            body: mean(body)?,
        })),
        Expr::If {
            condition,
            then,
            otherwise,
        } if !has_draw(condition) => Some(Arc::new(Expr::If {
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
            (Distribution::Choice, [values, weights]) if !has_draw(weights) => {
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

fn has_draw(expr: &Expr) -> bool {
    expr.any(&|part| matches!(part, Expr::Draw { .. }))
}

/// The members of a list that is written out or constant.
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
