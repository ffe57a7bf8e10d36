//! `percentile` and `share_within`, which read the distribution of a result.
//!
//! Their second argument is known before the run. So the run can count a limit exactly however many
//! values there are, and each call is a result like any other, which is pooled and shown.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::Statistic;

use super::Call;
use crate::catalog::{Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::results::Results;
use crate::eval::types::Type;
use crate::eval::value::{Form, Value};

impl Evaluator<'_> {
    pub(super) fn percentile(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [of, p] = call.required()?;
        let sample = self.sample(call, of)?;
        let share = self.known_argument(&call.part("p"), p, &Type::NUMBER)?;
        if !(0.0..=1.0).contains(&share) {
            let message = format!("{} is a share from 0 to 100 %", call.part("p"));
            let error = Diagnostic::error(Code::Value, message).label(p.span, "");
            return Err(self.report(error.help("write it as in `90 %`")));
        }
        self.statistic(&sample, Statistic::Percentile(share * 100.0), call.span)
    }

    pub(super) fn share_within(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [of, limit] = call.required()?;
        let sample = self.sample(call, of)?;
        // A limit has the type of the values, as their median does.
        let median = self.statistic(&sample, Statistic::Percentile(50.0), call.span)?;
        let limit = self.known_argument(&call.part("limit"), limit, &median.ty)?;
        self.statistic(&sample, Statistic::ShareWithin(limit), call.span)
    }

    /// The results of the `lead`, `wait`, `stay`, tally or group that an argument names.
    fn sample(&mut self, call: Call, of: &ArgumentValue) -> Result<Results, ErrorReported> {
        let is_tally = matches!(of.value.ty, Type::Element(_))
            && self.is_of_kinds(&of.value, Kinds::only(Kind::Tally), false);
        match &of.value.form {
            Form::Results(results) if results.is_sample() => return Ok((**results).clone()),
            _ if is_tally => return self.results_of(&of.value, Kind::Tally, of.span),
            _ => {}
        }
        let message = format!(
            "{} needs a `lead`, a `wait`, a `stay` or a tally, but this is {}",
            call.subject(),
            of.value.ty.describe()
        );
        let error = Diagnostic::error(Code::Type, message)
            .label(of.span, "")
            .help("name one as in `desk.wait` or `out.lead`; a `tally` gathers any other values");
        Err(self.report_about(&of.value.ty, error))
    }

    /// An argument of this type that is known before the run, in SI.
    fn known_argument(
        &mut self,
        subject: &str,
        argument: &ArgumentValue,
        wanted: &Type,
    ) -> Result<f64, ErrorReported> {
        self.require(subject, wanted, &argument.value.ty, argument.span)?;
        let known = self.require_known(&argument.value, subject, argument.span)?;
        known
            .number()
            .ok_or_else(|| self.mismatch(subject, "a number", &argument.value.ty, argument.span))
    }
}
