//! Draws from the distributions that formulas name.

use std::sync::Arc;

use diorama_ir::{Distribution, Expr, Formula, Value};

use crate::random::{Sampler, Stream, weighted};

/// The sampler for a formula that is a constant number or a bare distribution, and so needs no
/// interpreter.
pub fn sampler(formula: &Formula) -> Option<Sampler> {
    match &*formula.node {
        Expr::Draw {
            distribution,
            parameters,
            ..
        } => constant_sampler(*distribution, parameters),
        expr => constant_number(expr).map(Sampler::Constant),
    }
}

/// The sampler of a distribution whose parameters are all constant.
pub(crate) fn constant_sampler(
    distribution: Distribution,
    parameters: &[Arc<Expr>],
) -> Option<Sampler> {
    let numbers = parameters.iter().map(|number| constant_number(number));
    Sampler::new(distribution, &numbers.collect::<Option<Vec<_>>>()?)
}

fn constant_number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Constant(value) => value.number(),
        _ => None,
    }
}

/// Draws from any distribution but `choice`. A blank parameter gives that blank.
pub(crate) fn draw(
    distribution: Distribution,
    parameters: &[Value],
    stream: &mut Stream,
) -> Result<Value, &'static str> {
    let mut numbers = [f64::NAN; 3];
    for (number, parameter) in numbers.iter_mut().zip(parameters) {
        *number = parameter.number().unwrap_or(f64::NAN);
    }
    let numbers = &numbers[..parameters.len().min(3)];
    if let Some(sampler) = Sampler::new(distribution, numbers) {
        return Ok(Value::Number(sampler.draw(stream)));
    }
    if let Some(blank) = parameters.iter().find(|parameter| parameter.is_blank()) {
        return Ok(blank.clone());
    }
    if let Some(objection) = distribution.objection(numbers) {
        return Err(objection);
    }
    // Only `chance` is sound and yet has no sampler, since it gives no number.
    Ok(Value::Bool(stream.unit() < numbers[0]))
}

/// The index of one of `values`, each as likely as any other. It is that of a blank only if all are
/// blanks.
pub(crate) fn even_choice(values: &[Value], stream: &mut Stream) -> usize {
    let index = stream.below(values.len() as u64) as usize;
    if !values[index].is_blank() {
        return index;
    }
    // A second draw, among the rest, keeps their chances equal. So a list with no blank is never
    // searched.
    let mut filled = (0..values.len()).filter(|&index| !values[index].is_blank());
    match filled.clone().count() {
        0 => index,
        count => filled
            .nth(stream.below(count as u64) as usize)
            .unwrap_or(index),
    }
}

/// The index of one of `values`, by `weights`. One that is blank, or whose weight is, has no
/// chance.
pub(crate) fn weighted_choice(
    values: &[Value],
    weights: &[Value],
    stream: &mut Stream,
) -> Option<usize> {
    let weights = values.iter().zip(weights).map(|pair| match pair {
        (Value::Blank(_), _) | (_, Value::Blank(_)) => 0.0,
        (_, weight) => weight.number().unwrap_or(f64::NAN),
    });
    let are_sound = weights
        .clone()
        .all(|weight| weight >= 0.0 && weight.is_finite());
    weighted(weights, stream.unit()).filter(|_| are_sound)
}
