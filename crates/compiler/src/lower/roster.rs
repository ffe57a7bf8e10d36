//! Counts that follow `steps`: the servers of a station, and the units of a resource.

use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{self as ir, ElementId, Formula, State, Time, Value, VarId};

use super::fields::{Fields, MAX_COUNT};
use crate::catalog::FieldSpec;
use crate::eval::diagnostics::ErrorReported;

/// The most changes of a count before it repeats itself.
const MAX_CHANGES: u32 = 1_000_000;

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
    let mut changes = 0;
    while now <= horizon {
        changes += 1;
        if changes > MAX_CHANGES {
            let message = format!(
                "`{}` changes more than a million times before it repeats itself",
                field.name
            );
            let help =
                "give its `steps` the same `repeat`, or ones that are multiples of each other";
            return Err(fields.refuse(field, message, help));
        }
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
            let (shown, help) = if number.is_finite() {
                let help = "`round`, `floor` and `ceil` give whole numbers, and `max(0, …)` keeps one from falling below 0";
                (number.to_string(), help)
            } else {
                let help = "give it a number that is high enough";
                ("no finite number".to_owned(), help)
            };
            let message = format!(
                "`{}` needs a whole number that is not negative, but from {now} on this gives {shown}",
                field.name
            );
            return Err(fields.refuse(field, message, help));
        }
        most = most.max(number);
        now = interpreter.next_change;
    }
    Ok(fields.at_most(field, most, f64::from(MAX_COUNT))? as u32)
}

/// A time after which the formula only repeats itself.
fn horizon(count: &Formula) -> Time {
    let once = count.node.steps().filter(|steps| steps.repeat.is_none());
    let last_change = once.filter_map(|steps| steps.at.last().copied()).max();
    let repeats = count.node.steps().filter_map(|steps| steps.repeat);
    let period = ir::common_period(repeats).unwrap_or(Time::LIMIT);
    (last_change.unwrap_or_default() + period).min(Time::LIMIT)
}
