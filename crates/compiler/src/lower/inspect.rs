//! Compiles a model, and on the way answers what an editor or the prompt asks about it.

use std::path::Path;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Files, Sources, Span};
use diorama_ir as ir;
use diorama_syntax as syntax;

use super::model;
use super::overrides::{Overrides, Parsed};
use crate::eval::Program;
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::inspect::{Answer, Sighting};
use crate::eval::modules::Modules;

/// The name under which messages show what was typed at the prompt.
pub const QUESTION: &str = "<input>";

#[derive(Default)]
pub struct Inquiry<'a> {
    /// Expressions whose values are wanted.
    pub watched: &'a [Span],
    /// One more expression, which sees the model's top-level names.
    pub question: Option<&'a str>,
    /// The model is still being put together, so what it lacks as a whole is no mistake.
    pub is_unfinished: bool,
    /// A run is to give the velocity and the like of every thing, and not only what the model reads.
    pub reads_everything: bool,
}

#[derive(Default)]
pub struct Observation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// Where there are errors, it has stand-ins for what failed.
    pub model: Option<ir::Model>,
    pub sightings: Vec<Sighting>,
    pub answer: Option<Answer>,
}

impl Observation {
    pub fn sound_model(&self) -> Option<&ir::Model> {
        self.model
            .as_ref()
            .filter(|_| !self.diagnostics.iter().any(Diagnostic::is_error))
    }
}

/// The model as it is written. Like [`inspect`], it needs a large stack.
pub fn observe(files: &dyn Files, path: &Path, watched: &[Span]) -> Observation {
    inspect(
        files,
        path,
        &Overrides::default(),
        &Inquiry {
            watched,
            ..Inquiry::default()
        },
    )
}

pub fn inspect(
    files: &dyn Files,
    path: &Path,
    overrides: &Overrides,
    inquiry: &Inquiry,
) -> Observation {
    let mut sources = Sources::default();
    let mut mistakes = DiagnosticSink::default();
    let Some(modules) = Modules::load(files, path, &mut sources, &mut mistakes) else {
        return Observation {
            sources,
            diagnostics: mistakes.into_sorted(),
            ..Observation::default()
        };
    };
    if !inquiry.is_unfinished
        && sources
            .text(modules.all[modules.main().0].file)
            .trim()
            .is_empty()
    {
        let empty = Diagnostic::error(Code::File, format!("`{}` is empty", path.display()));
        mistakes.add(
            empty.help("a model needs at least one item, such as `source parts { every: 10 s }`"),
        );
    }
    let parsed = Parsed::new(overrides, &mut sources);
    let question = inquiry
        .question
        .map(|text| syntax::parse_expression(sources.add(QUESTION, text), text));
    let mut program = Program::new(files, &sources, &modules, &mut mistakes);
    let asked = parsed.apply(&mut program, &mut mistakes);
    if let Some((expr, flaws)) = &question {
        mistakes.extend([flaws.clone(), program.add_expression(expr)].concat());
    }
    program.inputs.watched = inquiry.watched;
    program.inputs.is_unfinished = inquiry.is_unfinished;

    let (mut evaluator, mut model) = model::evaluate(&program, &mistakes, &asked);
    if let Some(model) = model.as_ref().filter(|_| !evaluator.mistakes.has_errors()) {
        evaluator
            .mistakes
            .extend(super::statistics::misleading_statistics(model, &sources));
    }
    if let Some(model) = model.as_mut().filter(|_| inquiry.reads_everything) {
        evaluator.read_everything(&mut model.scene);
    }
    let answer = question
        .as_ref()
        .and_then(|(expr, _)| evaluator.answer(expr).ok());
    let model = model.map(|model| ir::Model {
        locals: evaluator.locals,
        ..model
    });
    let sightings = evaluator.sightings();
    let mistakes = std::mem::take(&mut evaluator.mistakes);
    drop(evaluator);
    Observation {
        diagnostics: mistakes.into_sorted(),
        sources,
        model,
        sightings,
        answer,
    }
}
