//! Counts that follow `steps`: the servers of a station, and the units of a resource.

use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{self as ir, ElementId, Expr, Formula, State, Time, Value, VarId};

use super::fields::{Fields, MAX_COUNT};
use crate::catalog::FieldSpec;
use crate::eval::diagnostics::ErrorReported;

/// A moment of the run, for a formula that reads nothing but `steps`.
struct Moment(Time);

impl Env for Moment {
    fn now(&self) -> Time {
        self.0
    }

    fn var(&self, _: VarId) -> &Value {
        &Value::Missing
    }

    fn live(&self, _: ElementId, _: State) -> Value {
        Value::Missing
    }
}

/// The highest count that a field ever has. It refuses any that is not whole, or past the limit.
pub fn most(fields: &mut Fields, field: &FieldSpec) -> Result<u32, ErrorReported> {
    let count = fields.formula(field)?;
    if count.constant().is_some() {
        return fields.count(field, MAX_COUNT);
    }
    let horizon = horizon(&count);
    let mut interpreter = Interpreter::with_locals(fields.ev.locals);
    let mut most = 0.0_f64;
    let mut now = Time::ZERO;
    while now <= horizon {
        fields.ev.spend(1, count.span)?;
        let value = interpreter.eval(
            &count.node,
            count.span,
            &Moment(now),
            Bindings::default(),
            &mut Stream::unused(),
        );
        let value = value.map_err(|fault| fields.ev.report(*fault))?;
        let number = ir::snapped(value.number().unwrap_or(f64::NAN));
        if !(number >= 0.0 && number.fract() == 0.0) {
            let shown = if number.is_finite() {
                number.to_string()
            } else {
                "no finite number".to_owned()
            };
            let message = format!(
                "`{}` needs a whole number that is not negative, but from {now} on this gives {shown}",
                field.name
            );
            let help = "`round`, `floor` and `ceil` give whole numbers, and `max(0, …)` keeps one from falling below 0";
            return Err(fields.refuse(field, message, help));
        }
        most = most.max(number);
        now = interpreter.next_change;
    }
    Ok(fields.at_most(field, most, f64::from(MAX_COUNT))? as u32)
}

/// A time after which the formula only repeats itself.
fn horizon(count: &Formula) -> Time {
    let mut last_change = Time::ZERO;
    let mut period = 1_u64;
    for node in count.node.all() {
        if let Expr::Steps(steps) = node {
            match steps.repeat {
                Some(repeat) => period = least_common_multiple(period, repeat.0).min(Time::LIMIT.0),
                None => last_change = last_change.max(steps.at.last().copied().unwrap_or_default()),
            }
        }
    }
    (last_change + Time(period)).min(Time::LIMIT)
}

/// By Euclid's algorithm. It saturates.
fn least_common_multiple(a: u64, b: u64) -> u64 {
    let mut divisor = a;
    let mut rest = b;
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
