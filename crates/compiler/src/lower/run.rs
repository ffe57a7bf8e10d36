//! Lowers the settings of the run, and the params.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, Notation, Time};
use diorama_syntax::tree::ExprKind;

use super::fields::{Fields, MAX_COUNT};
use super::overrides::ResolvedOverrides;
use crate::catalog::run::*;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::value::Value;

/// Lowers `run`, with what the caller has set in place of its fields.
pub fn lower(ev: &mut Evaluator, overrides: &ResolvedOverrides) -> Result<ir::Run, ErrorReported> {
    let id = ev.run();
    let duration = ev.duration().transpose();
    let fields = &mut Fields::of(ev, id)?;
    let duration = duration?
        .and_then(|duration| duration.as_number())
        .map(Time::from_seconds);
    let finds_warmup = fields.value(WARMUP)?.as_text().is_some();
    let warmup = if finds_warmup {
        Time::ZERO
    } else {
        fields.time(WARMUP)?
    };
    if finds_warmup && duration.is_none() {
        return Err(fields.refuse(
            WARMUP,
            "`warmup: \"auto\"` needs a `duration`",
            "add a field such as `duration: 8 h`",
        ));
    }
    if warmup + duration.unwrap_or_default() > Time::LIMIT {
        return Err(fields.refuse(
            WARMUP,
            "with its warm-up, the run lasts longer than the limit of 100 years",
            "shorten it",
        ));
    }
    if let Some(count) = overrides
        .replications
        .filter(|count| !(1..=MAX_COUNT).contains(count))
    {
        let message =
            format!("the number of replications must be from 1 to 1 million, but is {count}");
        return Err(fields.ev.report(Diagnostic::error(Code::Value, message)));
    }
    Ok(ir::Run {
        duration,
        until: until(fields)?,
        warmup,
        finds_warmup,
        seed: overrides
            .seed
            .unwrap_or(fields.number(SEED)?.round() as u64),
        replications: overrides
            .replications
            .unwrap_or(fields.count(REPLICATIONS, MAX_COUNT)?),
        precision: precision(fields)?.filter(|_| overrides.replications.is_none()),
        max_loads: fields.count(MAX_LOADS, 1_000_000_000)?,
        fps: fields
            .number(FPS)
            .and_then(|fps| fields.at_most(FPS, fps, 10_000.0))?,
        substeps: fields.count(SUBSTEPS, 10_000)?,
        record: record(fields)?,
    })
}

/// The condition in `until`. One that a param has switched off is as good as none.
fn until(fields: &mut Fields) -> Result<Option<ir::Side>, ErrorReported> {
    let Some(condition) = fields.given(UNTIL) else {
        return Ok(None);
    };
    let side = fields.side(&condition, fields.span(UNTIL))?;
    let is_switched_off = side.formula.constant().is_some_and(|it| !it.is_true());
    Ok((!is_switched_off).then_some(side))
}

/// The interval in `record`.
fn record(fields: &mut Fields) -> Result<Option<(Time, Time)>, ErrorReported> {
    let Some(interval) = fields.given(RECORD) else {
        return Ok(None);
    };
    let span = fields.span(RECORD);
    let (from, to) = fields.ev.interval(&interval, "`record`", span)?;
    Ok(Some((fields.ev.within_run(from, span)?, to)))
}

/// A run that stands in for one with an error, so that the rest can still be checked.
pub fn stand_in() -> ir::Run {
    ir::Run {
        duration: Some(Time::LIMIT),
        until: None,
        warmup: Time::ZERO,
        finds_warmup: false,
        seed: 1,
        replications: 1,
        precision: None,
        max_loads: u32::MAX,
        fps: 1.0,
        substeps: 1,
        record: None,
    }
}

fn precision(fields: &mut Fields) -> Result<Option<ir::Precision>, ErrorReported> {
    fields.one_of(&[PRECISION, REPLICATIONS])?;
    fields.require_with(&[PRECISION_OF], &[PRECISION])?;
    let Some(share) = fields.finite(PRECISION) else {
        return Ok(None);
    };
    let span = fields.span(PRECISION);
    if share >= 1.0 {
        return Err(fields.refuse(
            PRECISION,
            "`precision` is a share of the mean, below 100 %",
            "write it as in `5 %`",
        ));
    }
    let Some(of) = fields.given(PRECISION_OF) else {
        return Ok(Some(ir::Precision {
            share,
            of: Vec::new(),
            span,
        }));
    };
    Ok(Some(ir::Precision {
        share,
        of: measures(fields, &of)?,
        span,
    }))
}

/// The results in `precision_of`, each with its text.
fn measures(fields: &mut Fields, of: &Value) -> Result<Vec<ir::Side>, ErrorReported> {
    let whole = fields.span(PRECISION_OF);
    let Some(members) = of.members() else {
        if of.ty.innermost().1 > 0 {
            let help = "list the results one by one";
            return Err(fields.refuse(
                PRECISION_OF,
                "the length of this list must be known before the run",
                help,
            ));
        }
        return Ok(vec![fields.side(of, whole)?]);
    };
    if members.len() == 0 {
        return Err(fields.refuse(
            PRECISION_OF,
            "`precision_of` needs at least one result",
            "remove it, for the usual two",
        ));
    }
    let written = fields
        .ev
        .written(fields.id, PRECISION_OF)
        .map(|field| &field.value.kind);
    let side = |(index, member): (usize, Value)| match written {
        Some(ExprKind::List(exprs)) => fields.side(&member, exprs[index].span),
        _ => fields.side(&member, whole).map(|side| ir::Side {
            text: format!("{}[{index}]", side.text),
            ..side
        }),
    };
    members.iter().enumerate().map(side).collect()
}

/// Every param with the value that it has in this compilation.
pub fn params(ev: &mut Evaluator) -> Result<Vec<ir::Param>, ErrorReported> {
    ev.try_each(ev.resolution.params(ev.modules), |ev, (name, id)| {
        let (value, expr) = ev.param_value(id)?;
        Ok(param(name, &value, || ev.one_line(expr.span)))
    })
}

/// A param as reports show it. A formula has no value before the run, and is shown as its text.
pub fn param(name: String, value: &Value, text: impl FnOnce() -> String) -> ir::Param {
    match value.as_known() {
        Some(known) => ir::Param {
            name,
            value: known.clone(),
            notation: value.notation(),
        },
        None => ir::Param {
            name,
            value: ir::Value::Text(text().into()),
            notation: Notation::Plain,
        },
    }
}
