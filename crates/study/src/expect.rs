//! Checks an `expect` against the results of a run.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_engine::{Outcome, eval_on_outcome};
use diorama_ir::{Expect, Model, Side};

use super::figure::Figure;

/// Whether one `expect` holds, with what is needed to show why not.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The condition as it is written.
    pub text: String,
    pub line: u32,
    pub span: Span,
    pub passed: bool,
    /// The text and value of each side of its comparisons, if it failed.
    pub sides: Vec<(String, Figure)>,
}

impl Verdict {
    /// Evaluates `expect` on the outcome that stands for all replications.
    pub(super) fn of(
        model: &Model,
        means: &Outcome,
        expect: &Expect,
    ) -> Result<Verdict, Diagnostic> {
        let passed = eval_on_outcome(model, means, &expect.condition)?.is_true();
        // A side that `and` or `or` never reached may have no value.
        let shown = |side: &Side| {
            let value = eval_on_outcome(model, means, &side.formula).ok()?;
            let figure = Figure::of_value(model, &value, &side.notation);
            Some((side.text.clone(), figure))
        };
        let sides = if passed {
            Vec::new()
        } else {
            expect.sides.iter().filter_map(shown).collect()
        };
        Ok(Verdict {
            text: expect.text.clone(),
            line: expect.line,
            span: expect.condition.span,
            passed,
            sides,
        })
    }
}
