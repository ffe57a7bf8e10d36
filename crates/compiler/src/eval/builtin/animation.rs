//! `keys`, and the probes that watch a run: `at_time`, `highest`, `lowest` and `average`.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::{Keys, Tcb};
use diorama_ir::{self as ir, Expr, Function, Geometry, LocalId, ProbeId, Space, Summary, Time};

use super::Call;
use crate::catalog::run::{DURATION, WARMUP};
use crate::catalog::{Builtin, Timing};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

impl Evaluator<'_> {
    /// `keys(…)`: keyframe animation along a Kochanek–Bartels (TCB) spline, or along straight
    /// lines.
    pub(super) fn keys(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [at, values] = call.required()?;
        let (times, measure) = self.as_list(&at.value, &call.part("at"), at.span)?;
        let time = match call.optional("time") {
            Some(time) => {
                self.scalar(&[(&measure, at.span), (&time.value.ty, time.span)], call)?;
                time.value.clone()
            }
            None => {
                self.require(
                    &call.part("at"),
                    &Type::list(Type::TIME),
                    &times.ty,
                    at.span,
                )?;
                Value::leaf(Type::TIME, Expr::Now, Reads::CLOCK)
            }
        };
        let points = self.point_of(&values.value, values.span)?;
        let (mut list, member) = self.as_list(&points, &call.part("values"), values.span)?;
        let ty = self.numeric(&[(&member, values.span)], call)?;
        self.refuse_blank(&list, &call.part("values"), values.span)?;
        self.require_known(&times, &call.part("at"), at.span)?;
        let times: Vec<f64> = times
            .members()
            .ok_or(ErrorReported)?
            .iter()
            .map(|time| time.as_number().unwrap_or(f64::NAN))
            .collect();
        self.spend(times.len(), at.span)?;
        let count = list.members().map(|members| members.len());
        if count != Some(times.len()) {
            let count = count.map_or("a number that only the run can tell".to_owned(), |count| {
                count.to_string()
            });
            let message = format!(
                "`keys` needs a value for each of its {} keys, but has {count}",
                times.len()
            );
            return Err(self.report(Diagnostic::error(Code::Value, message).label(values.span, "")));
        }
        let [tension, continuity, bias] = ["tension", "continuity", "bias"].map(|name| {
            self.known_number(call, name, &Type::NUMBER)
                .map(Option::unwrap_or_default)
        });
        let shape = Tcb {
            tension: tension?,
            continuity: continuity?,
            bias: bias?,
        };
        let smooth = self.known_flag(call, "smooth", true)?.then_some(shape);
        if smooth.is_none() && shape != Tcb::default() {
            let diagnostic = Diagnostic::error(
                Code::Call,
                "straight keys have no `tension`, `continuity` or `bias`",
            );
            return Err(self.report(
                diagnostic
                    .label(call.span, "")
                    .help("remove that, or `smooth: false`"),
            ));
        }
        let repeats = self.known_flag(call, "repeat", false)?;
        let keys = self.or_report(
            Keys::new(times, smooth, repeats).map_err(ir::flawed),
            at.span,
        )?;
        let keys = Value::known(Type::Any, Geometry::Keys(keys.into()).into());
        if ty == Type::of(Dimension::ANGLE) {
            list = self.apply(
                Function::Space(Space::Unwind),
                &[&list],
                list.ty.clone(),
                values.span,
            )?;
        }
        let turns = ty == Type::Vector(Some(Dimension::ANGLE));
        self.apply(
            Function::Space(Space::Keys { turns }),
            &[&keys, &list, &time],
            ty,
            call.span,
        )
    }

    /// Adds a probe, which watches a formula during the run, and gives the formula that reads its
    /// result.
    pub(super) fn probe(&mut self, summary: Summary, call: Call) -> Result<Value, ErrorReported> {
        let given = call.optional("value").ok_or(ErrorReported)?;
        let subject = call.subject();
        let during = match (call.optional("time"), call.optional("during")) {
            (Some(time), _) => {
                let moment = self.known_time(&time.value, Time::ZERO, subject, time.span)?;
                Some((self.within_run(moment, time.span)?, moment))
            }
            (_, Some(during)) => {
                let (from, to) = self.interval(&during.value, &call.part("during"), during.span)?;
                Some((self.within_run(from, during.span)?, to))
            }
            _ => None,
        };
        let value = &if call.builtin == Builtin::AtTime {
            given.value.clone()
        } else {
            self.point_of(&given.value, given.span)?
        };
        let ty = match (summary, &value.ty) {
            (Summary::Moment, ty)
            | (Summary::Average, ty @ Type::Vector(_))
            | (_, ty @ (Type::Quantity(_) | Type::Any)) => ty.clone(),
            (Summary::Average, Type::Bool) => Type::NUMBER,
            (_, ty) => {
                return Err(self.mismatch(subject, "a number or a quantity", ty, given.span));
            }
        };
        if summary != Summary::Moment {
            self.guard_field(call.builtin.name(), value, given.span)?;
        }
        if value.as_known().is_some() && value.ty == ty {
            return Ok(value.clone());
        }
        self.require_timing(value, Timing::Probed, subject, given.span)?;
        let staged = self.stage(value, given.span)?;
        self.spend(staged.size as usize, given.span)?;
        if has_free_name(&staged.node, &mut Vec::new()) {
            let message =
                format!("{subject} cannot watch something that is chosen only after the run");
            let help = "put the loop or the call inside it, or loop over a list that is known before the run";
            return Err(self.report(
                Diagnostic::error(Code::Formula, message)
                    .label(given.span, "")
                    .help(help),
            ));
        }
        let reads_clock = staged.reads.any_of(Reads::CLOCK);
        let reads_scene = staged.reads.any_of(Reads::SCENE);
        let formula = ir::Formula {
            node: staged.node.clone(),
            span: given.span,
        };
        self.scene.probes.push(ir::Probe {
            formula,
            summary,
            during,
            reads_clock,
            reads_scene,
        });
        let probe = Expr::Probe(ProbeId(self.scene.probes.len() as u32 - 1));
        Ok(Value {
            unit: value.unit.clone(),
            ..Value::leaf(ty, probe, Reads::RESULTS)
        })
    }

    /// An interval of time that is known before the run.
    pub fn interval(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(Time, Time), ErrorReported> {
        self.require(
            subject,
            &Type::Range(Some(Dimension::TIME)),
            &value.ty,
            span,
        )?;
        let ends = match self.require_known(value, subject, span)? {
            ir::Value::Range(range) if 0.0 <= range.start && range.start <= range.end => {
                Some([range.start, range.end])
            }
            _ => None,
        };
        let ends = ends.ok_or_else(|| {
            format!("{subject} needs an interval that starts at 0 or later, and does not end before that")
        });
        Ok(self.or_report(ends, span)?.map(Time::from_seconds).into())
    }

    /// Refuses a time that the run is sure not to reach. The caller may shorten a run, and then it
    /// has no value.
    pub fn within_run(&mut self, time: Time, span: Span) -> Result<Time, ErrorReported> {
        let run = self.run();
        let duration = self.given(run, DURATION);
        let warmup = self.given(run, WARMUP);
        let seconds = |value: Result<Value, ErrorReported>| value.ok()?.as_number();
        let Some(duration) = duration.and_then(seconds) else {
            return Ok(time);
        };
        let Some(warmup) = warmup.map_or(Some(0.0), seconds) else {
            return Ok(time);
        };
        if self.inputs.duration.is_some() {
            return Ok(time);
        }
        let end = Time::from_seconds(duration) + Time::from_seconds(warmup);
        if time <= end {
            return Ok(time);
        }
        let diagnostic =
            Diagnostic::error(Code::Value, format!("the run ends at {end}, before {time}"));
        Err(self.report(
            diagnostic
                .label(span, "")
                .help("choose an earlier time, or a longer `duration`"),
        ))
    }
}

/// Whether a formula reads a name that something around it binds.
fn has_free_name(node: &Expr, bound: &mut Vec<LocalId>) -> bool {
    match node {
        Expr::Local(local) => !bound.contains(local),
        Expr::Let { local, .. } | Expr::Each { local, .. } => {
            bound.push(*local);
            let found = node
                .parts()
                .into_iter()
                .any(|part| has_free_name(part, bound));
            bound.pop();
            found
        }
        _ => node
            .parts()
            .into_iter()
            .any(|part| has_free_name(part, bound)),
    }
}
