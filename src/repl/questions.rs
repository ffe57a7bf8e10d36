//! Expressions, `:type` and `:show`.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_base::units::Dimension;
use diorama_compiler::eval::inspect::{Answer, Part};
use diorama_compiler::eval::value::Reads;
use diorama_compiler::{Observation, QUESTION};
use diorama_engine::{Outcome, eval_on_outcome};
use diorama_ide as ide;
use diorama_ir::{Expr, Formula, Model, Notation, Scene, Time, Value};
use diorama_report::diagnostics::render;

use super::{Refusal, Session, histogram, refusal};

/// How often a distribution is drawn from, to show its shape.
const DRAWS: usize = 10_000;

pub struct Asked {
    answer: Answer,
    model: Option<Model>,
    sources: Sources,
}

impl Session {
    pub(super) fn ask(&mut self, expression: &str) -> Result<Asked, Refusal> {
        let Observation {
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
                .any(|label| sources.path(label.span.file) == QUESTION)
        };
        let own: Vec<Diagnostic> = diagnostics.iter().filter(is_own).cloned().collect();
        match (answer, own.iter().any(Diagnostic::is_error)) {
            (_, true) => Err(Refusal(render(&sources, &own))),
            (None, false) => Err(Refusal(render(&sources, &diagnostics))),
            (Some(answer), false) => {
                self.reply.remarks += &render(&sources, &own);
                Ok(Asked {
                    answer,
                    model,
                    sources,
                })
            }
        }
    }

    /// The mistakes of a model that cannot be worked with.
    pub(super) fn unsound(&self) -> Refusal {
        let Observation {
            sources,
            diagnostics,
            ..
        } = self.draft.inspect(None);
        Refusal(render(&sources, &diagnostics))
    }

    pub(super) fn evaluate(&mut self, expression: &str) -> Result<(), Refusal> {
        let asked = self.ask(expression)?;
        match &asked.answer.whole.value {
            Some(known) => self.say(known),
            None => self.eval(&asked)?,
        }
        Ok(())
    }

    pub(super) fn show_type(&mut self, expression: &str) -> Result<(), Refusal> {
        let about = self.ask(expression)?.answer.whole.about;
        self.say(about.replace('`', ""));
        Ok(())
    }

    pub(super) fn show(&mut self, name: &str) -> Result<(), Refusal> {
        if name.is_empty() {
            self.say(self.draft.text.clone().trim_end());
            return Ok(());
        }
        let written = self.draft.declarations(name).join("\n");
        let is_declared = !written.is_empty();
        if is_declared {
            self.say(written);
        }
        // A function or a template has a definition and no value.
        let asked = match self.ask(name) {
            Err(_) if is_declared => return Ok(()),
            asked => asked?,
        };
        let Answer { whole, parts } = &asked.answer;
        let has_members = parts.first().is_some_and(|part| !part.name.is_empty());
        match (&whole.value, &asked.model) {
            (Some(known), Some(model)) if has_members => {
                if !is_declared {
                    self.say(format!("{known}, {}", whole.about));
                }
                for line in ide::figures(model, |element| element.name == *known).iter() {
                    self.say(line.replace('`', ""));
                }
                if self.run.is_some() {
                    self.eval(&asked)
                } else {
                    Ok(())
                }
            }
            (Some(known), _) => {
                self.say(known);
                Ok(())
            }
            (None, _)
                if is_declared
                    && self.run.is_none()
                    && parts.iter().any(|part| needs_run(part.reads)) =>
            {
                Ok(())
            }
            (None, _) => self.eval(&asked),
        }
    }

    /// In SI. `None` if it is no quantity of this dimension.
    pub(super) fn number(&self, asked: &Asked, wanted: Dimension) -> Result<Option<f64>, Refusal> {
        let [
            Part {
                formula,
                notation: Notation::Quantity { dimension, .. },
                reads,
                ..
            },
        ] = &asked.answer.parts[..]
        else {
            return Ok(None);
        };
        Ok(self
            .value(asked, formula, *reads)?
            .number()
            .filter(|&si| *dimension == wanted || si == 0.0))
    }

    fn value(&self, asked: &Asked, formula: &Formula, reads: Reads) -> Result<Value, Refusal> {
        let Some(model) = &asked.model else {
            return Err(self.unsound());
        };
        if formula.node.any(&|node| is_new(node, &model.scene)) {
            return Err(refusal(
                "a run watches only what the model asks for",
                "make this a `report`, and then `:run`",
            ));
        }
        let outcome = match &self.run {
            _ if reads.any_of(Reads::LOAD | Reads::PREVIOUS) => return Ok(Value::Missing),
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
            .map_err(|stop| Refusal(render(&asked.sources, &[stop])))
    }

    /// Shows what only a run or a draw can tell.
    fn eval(&mut self, asked: &Asked) -> Result<(), Refusal> {
        let Asked { answer, model, .. } = asked;
        if answer.parts.is_empty()
            || answer
                .parts
                .iter()
                .any(|part| part.reads.any_of(Reads::LOAD | Reads::PREVIOUS))
        {
            self.say(answer.whole.about.replace('`', ""));
            return Ok(());
        }
        let Some(model) = model else {
            return Err(self.unsound());
        };
        let width = answer
            .parts
            .iter()
            .map(|part| part.name.len() + 2)
            .max()
            .unwrap_or(0);
        let mut lines = Vec::new();
        for Part {
            name,
            formula,
            notation,
            reads,
        } in &answer.parts
        {
            let value = |formula: &Formula| self.value(asked, formula, *reads);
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
            self.say(line);
        }
        Ok(())
    }
}

/// A question is worked out after the model, so the probes, parts and readings that it adds come after the model's.
fn is_new(node: &Expr, scene: &Scene) -> bool {
    match node {
        Expr::Probe(probe) => probe.index() >= scene.probes.len(),
        Expr::Placed(thing) => thing.index() >= scene.things.len(),
        Expr::Reading(reading) => reading.index() >= scene.readings.len(),
        _ => false,
    }
}

/// Before a run the clock stands at 0, but there is no state.
fn needs_run(reads: Reads) -> bool {
    reads.any_of(Reads::STATE | Reads::RESULTS | Reads::SCENE)
}

fn before_the_run() -> Outcome {
    let (results, live, vars, things, readings, probes, reports, negative_times) =
        Default::default();
    Outcome {
        crowding: None,
        end: Time::ZERO,
        total: Value::Missing,
        results,
        live,
        vars,
        things,
        readings,
        probes,
        reports,
        negative_times,
        warnings: Vec::new(),
    }
}
