//! Answers questions: expressions, `:type` and `:show`.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_base::units::Dimension;
use diorama_compiler::eval::inspect::{Answer, Part};
use diorama_compiler::eval::value::Reads;
use diorama_compiler::lower::samples;
use diorama_compiler::{Inspection, PROMPT_SOURCE_NAME};
use diorama_engine::{Outcome, eval_on_outcome};
use diorama_ide as ide;
use diorama_ir::{Expr, Formula, Model, Notation, Scene, Time, Value};
use diorama_report::diagnostics::render;

use super::{Refusal, Session, histogram, refusal};

/// How often a distribution is drawn from, to show its shape.
const DRAWS: usize = 10_000;

/// An expression that has been compiled together with the model.
pub struct Question {
    answer: Answer,
    /// The model, unless it has errors.
    model: Option<Model>,
    sources: Sources,
}

impl Session {
    /// Compiles an expression in the scope of the model.
    pub(super) fn ask(&mut self, expression: &str) -> Result<Question, Refusal> {
        let Inspection {
            sources,
            diagnostics,
            model,
            answer,
            ..
        } = self.draft.inspect(Some(expression));
        let is_own = |diagnostic: &&Diagnostic| {
            diagnostic
                .labels
                .iter()
                .any(|label| sources.path(label.span.file) == PROMPT_SOURCE_NAME)
        };
        let own: Vec<Diagnostic> = diagnostics.iter().filter(is_own).cloned().collect();
        if own.iter().any(Diagnostic::is_error) {
            return Err(Refusal(render(&sources, &own)));
        }
        let Some(answer) = answer else {
            return Err(Refusal(render(&sources, &diagnostics)));
        };
        self.reply.remarks += &render(&sources, &own);
        Ok(Question {
            answer,
            model,
            sources,
        })
    }

    /// The errors of a model that cannot be worked with.
    pub(super) fn model_errors(&self) -> Refusal {
        let Inspection {
            sources,
            diagnostics,
            ..
        } = self.draft.inspect(None);
        Refusal(render(&sources, &diagnostics))
    }

    /// Shows the value of an expression.
    pub(super) fn evaluate(&mut self, expression: &str) -> Result<(), Refusal> {
        let question = self.ask(expression)?;
        match &question.answer.whole.value {
            Some(known) => self.print(known),
            None => self.show_evaluated(&question)?,
        }
        Ok(())
    }

    pub(super) fn show_type(&mut self, expression: &str) -> Result<(), Refusal> {
        let about = self.ask(expression)?.answer.whole.about;
        self.print(about.replace('`', ""));
        Ok(())
    }

    pub(super) fn show(&mut self, name: &str) -> Result<(), Refusal> {
        if name.is_empty() {
            self.print(self.draft.text.clone().trim_end());
            return Ok(());
        }
        let written = self.draft.declarations(name).join("\n");
        let is_declared = !written.is_empty();
        if is_declared {
            self.print(written);
        }
        // A function or a template has a definition and no value.
        let question = match self.ask(name) {
            Err(_) if is_declared => return Ok(()),
            question => question?,
        };
        let Answer { whole, parts } = &question.answer;
        let has_members = parts.first().is_some_and(|part| !part.name.is_empty());
        let lacks_run = self.run.is_none() && parts.iter().any(|part| needs_run(part.reads));
        match (&whole.value, &question.model) {
            (Some(known), Some(model)) if has_members => {
                if !is_declared {
                    self.print(format!("{known}, {}", whole.about));
                }
                for line in ide::figures(model, |element| element.name == *known).iter() {
                    self.print(line.replace('`', ""));
                }
                if self.run.is_some() {
                    self.show_evaluated(&question)
                } else {
                    Ok(())
                }
            }
            (Some(known), _) => {
                self.print(known);
                Ok(())
            }
            (None, _) if is_declared && lacks_run => Ok(()),
            (None, _) => self.show_evaluated(&question),
        }
    }

    /// The value of a question in SI, or `None` if it is no quantity of this dimension.
    pub(super) fn number(
        &self,
        question: &Question,
        wanted: Dimension,
    ) -> Result<Option<f64>, Refusal> {
        let [part] = &question.answer.parts[..] else {
            return Ok(None);
        };
        let Notation::Quantity { dimension, .. } = part.notation else {
            return Ok(None);
        };
        let value = self.value(question, &part.formula, part.reads)?;
        Ok(value
            .number()
            .filter(|&si| dimension == wanted || si == 0.0))
    }

    /// Evaluates a formula on the last run, or before any run if it needs none.
    fn value(
        &self,
        question: &Question,
        formula: &Formula,
        reads: Reads,
    ) -> Result<Value, Refusal> {
        let Some(model) = &question.model else {
            return Err(self.model_errors());
        };
        let as_run = self.run.as_ref().map_or(model, |run| &run.model);
        if formula.node.any(&|node| is_new(node, &model.scene)) || asks_more(formula, as_run) {
            return Err(refusal(
                "a run watches only what the model asks for",
                "make this a `report`, and then `:run`",
            ));
        }
        let outcome = match &self.run {
            _ if needs_load(reads) => return Ok(Value::Missing),
            Some(run) => &run.outcome,
            None if needs_run(reads) => {
                return Err(refusal(
                    "only a run can tell this",
                    "start one with `:run`, `:step` or `:until TIME`",
                ));
            }
            None => &before_the_run(),
        };
        eval_on_outcome(model, outcome, formula)
            .map_err(|stop| Refusal(render(&question.sources, &[stop])))
    }

    /// Shows what only a run or a draw can tell.
    fn show_evaluated(&mut self, question: &Question) -> Result<(), Refusal> {
        let Question { answer, model, .. } = question;
        if answer.parts.is_empty() || answer.parts.iter().any(|part| needs_load(part.reads)) {
            self.print(answer.whole.about.replace('`', ""));
            return Ok(());
        }
        let Some(model) = model else {
            return Err(self.model_errors());
        };
        let width = answer
            .parts
            .iter()
            .map(|part| part.name.len() + 2)
            .max()
            .unwrap_or(0);
        let mut lines = Vec::new();
        for part in &answer.parts {
            let Part {
                name,
                formula,
                notation,
                reads,
            } = part;
            let value = |formula: &Formula| self.value(question, formula, *reads);
            let show = |value: &Value| model.written(value, notation);
            if !name.is_empty() {
                lines.push(format!("  {name:width$}{}", show(&value(formula)?)));
            } else if reads.any_of(Reads::CHANCE) {
                let draws = Formula {
                    node: Arc::new(Expr::List(vec![formula.node.clone(); DRAWS])),
                    ..*formula
                };
                let Value::List(draws) = value(&draws)? else {
                    continue;
                };
                lines.extend(histogram::lines(
                    &draws,
                    formula.node.mean(),
                    notation,
                    &show,
                ));
            } else {
                lines.push(show(&value(formula)?));
            }
        }
        for line in lines.iter() {
            self.print(line);
        }
        Ok(())
    }
}

/// Whether an expression reads something that the question has added to the scene. It is compiled
/// after the model, so its probes, things and readings come after the model's.
fn is_new(node: &Expr, scene: &Scene) -> bool {
    match node {
        Expr::Probe(probe) => probe.index() >= scene.probes.len(),
        Expr::Placed(thing) => thing.index() >= scene.things.len(),
        Expr::Reading(reading) => reading.index() >= scene.readings.len(),
        _ => false,
    }
}

/// Whether a formula has a `percentile` or a `share_within` that the model has not.
fn asks_more(formula: &Formula, model: &Model) -> bool {
    let asked = samples::of_formulas(model, [formula].into_iter());
    asked.iter().any(|(owner, read)| {
        let mut known = model.samples.of(owner).iter();
        let known = known.find(|known| known.path == read.path);
        read.statistics()
            .any(|wanted| !known.is_some_and(|known| known.statistics().any(|it| it == wanted)))
    })
}

/// Whether a formula has a value only for some load.
fn needs_load(reads: Reads) -> bool {
    reads.any_of(Reads::LOAD | Reads::PREVIOUS | Reads::SERVER)
}

/// Whether a formula has a value only in a run. Before one the clock stands at 0, but there is no
/// state.
fn needs_run(reads: Reads) -> bool {
    reads.any_of(Reads::STATE | Reads::RESULTS | Reads::SCENE)
}

/// An outcome at time 0 with nothing in it, for formulas that need no run.
fn before_the_run() -> Outcome {
    Outcome {
        crowding: None,
        end: Time::ZERO,
        total: Value::Missing,
        results: Vec::new(),
        live: Vec::new(),
        vars: Vec::new(),
        things: Vec::new(),
        readings: Vec::new(),
        probes: Vec::new(),
        reports: Vec::new(),
        negative_times: Vec::new(),
        warnings: Vec::new(),
    }
}
