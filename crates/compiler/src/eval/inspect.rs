//! What editors and the prompt ask of the evaluator: the values seen at a place, and one more
//! expression.

use diorama_base::source::Span;
use diorama_ir::{self as ir, Formula, Notation};
use diorama_syntax::tree::{Expr, Name};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::types::Type;
use super::value::{Form, Reads, Value};
use crate::catalog::{Kinds, Live, ResultShape, ResultSpec};
use crate::scene::reading::plain_readouts;

/// How many values are kept of a place that is evaluated again and again.
const MAX_KEPT: usize = 200;

/// The span of the expression.
#[derive(PartialEq)]
pub struct ObservedValue {
    pub span: Span,
    /// Its type in words, and for a formula what it depends on.
    pub about: String,
    /// The value as a model would write it, if it is known before the run.
    pub value: Option<String>,
    /// The fields of a record, or the columns of a table.
    pub members: Vec<String>,
}

/// The answer to an expression that was typed at the prompt.
pub struct Answer {
    /// The value as a whole.
    pub whole: ObservedValue,
    /// What to evaluate on a run: the value itself, with no name, or the results and live state
    /// that it stands for.
    pub parts: Vec<Part>,
}

/// One formula of an [`Answer`].
pub struct Part {
    /// Its path below the value, such as `wait.mean`.
    pub name: String,
    pub formula: Formula,
    pub notation: Notation,
    pub reads: Reads,
}

impl<'a> Evaluator<'a> {
    /// Keeps the value of an expression, if an editor watches it.
    pub(super) fn record_if_watched(&mut self, span: Span, value: &Value) {
        if self.inputs.watched.contains(&span) {
            let kept = self.watched_values.entry(span).or_default();
            if kept.len() < MAX_KEPT {
                kept.push(value.clone());
            }
        }
    }

    /// The different values that the watched places had.
    pub fn observed_values(&self) -> Vec<ObservedValue> {
        let mut different = Vec::new();
        for (&span, values) in &self.watched_values {
            for value in values {
                let described = self.observed_value(value, span);
                if !different.contains(&described) {
                    different.push(described);
                }
            }
        }
        different
    }

    /// Describes a value for an editor.
    fn observed_value(&self, value: &Value, span: Span) -> ObservedValue {
        let written =
            |known: &ir::Value| known.written(&value.notation(), &|named| self.name_of(named));
        let mut about = value.ty.describe();
        if let Some(staged) = value.as_staged() {
            about += &format!(" that {}", staged.reads.describe());
            if let (Some(mean), Type::Quantity(_)) = (staged.node.mean(), &value.ty) {
                about += &format!(", with a mean of `{}`", written(&ir::Value::Number(mean)));
            }
        }
        if let Form::Results(results) = &value.form {
            about = format!("a group of results: {}", results.advice());
        }
        let members = match value.ty.innermost().0 {
            Type::Record(fields) => fields.iter().map(|(name, _)| name.to_string()).collect(),
            _ => Vec::new(),
        };
        ObservedValue {
            span,
            about,
            value: value.as_known().map(written),
            members,
        }
    }

    /// Evaluates an expression as if it stood at the top level of the model's own file.
    pub fn answer(&mut self, expr: &'a Expr) -> Result<Answer, ErrorReported> {
        let frame = self.main_frame();
        self.in_namespace(frame.namespace, |this| {
            let value = this.eval(expr, &frame)?;
            this.warn_of_hidden_names();
            let mut parts = Vec::new();
            this.add_parts("", &value, expr.span, &mut parts)?;
            Ok(Answer {
                whole: this.observed_value(&value, expr.span),
                parts,
            })
        })
    }

    /// Appends the formulas that a value stands for: itself, or each result and live state of an
    /// element or a group.
    fn add_parts(
        &mut self,
        path: &str,
        value: &Value,
        span: Span,
        parts: &mut Vec<Part>,
    ) -> Result<(), ErrorReported> {
        let fixed = |spec: &ResultSpec| {
            matches!(spec.shape, ResultShape::Value(_) | ResultShape::Group(_)).then_some(spec.name)
        };
        let members: Vec<&str> = match (&value.form, &value.ty) {
            (Form::Results(results), _) => results.specs().into_iter().filter_map(fixed).collect(),
            (Form::Known(_), &Type::Element(kinds)) if let Some(kind) = kinds.iter().next() => {
                Live::of(kind)
                    .map(Live::name)
                    .chain(kind.results().iter().copied().flatten().filter_map(fixed))
                    .chain(Kinds::SIMULATED.has(kind).then_some("position"))
                    .chain(plain_readouts(kind))
                    .collect()
            }
            (
                Form::Instance(_)
                | Form::Module(_)
                | Form::Settings
                | Form::Prims(_)
                | Form::Constraint(_)
                | Form::Event(_),
                _,
            ) => {
                return Ok(());
            }
            (_, ty)
                if ty.contains(&|part| {
                    matches!(part, Type::Instance | Type::Group | Type::Event)
                }) =>
            {
                return Ok(());
            }
            _ => {
                let staged = self.stage(value, span)?;
                let formula = Formula {
                    node: staged.node.clone(),
                    span,
                };
                parts.push(Part {
                    name: path.to_owned(),
                    formula,
                    notation: value.notation(),
                    reads: staged.reads,
                });
                return Ok(());
            }
        };
        for name in members {
            let name = Name {
                text: name.to_owned(),
                span,
            };
            let member = self.member(value, &name, span, &self.main_frame())?;
            let path = format!("{path}.{}", name.text);
            self.add_parts(path.trim_start_matches('.'), &member, span, parts)?;
        }
        Ok(())
    }
}
