//! Runs the whole front end on a model, and on the way answers what an editor or the prompt asks
//! about it.

use std::path::Path;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Files, Sources, Span};
use diorama_ir as ir;
use diorama_syntax as syntax;

use crate::eval::Program;
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::inspect::{Answer, ObservedValue};
use crate::eval::modules::Modules;
use crate::lower::overrides::{Overrides, ParsedOverrides};
use crate::lower::{model, statistics};

/// The name under which messages show what was typed at the prompt.
pub const PROMPT_SOURCE_NAME: &str = "<input>";

/// What an editor or the prompt wants to know beside the model.
#[derive(Default)]
pub struct Inquiry<'a> {
    /// The spans of the expressions whose values are wanted.
    pub watched: &'a [Span],
    /// One more expression, which sees the model's top-level names.
    pub question: Option<&'a str>,
    /// Whether the model is still being put together, so that what it lacks as a whole is no error.
    pub is_unfinished: bool,
    /// Whether a run is to give the velocity and the like of every thing, and not only what the
    /// model reads.
    pub reads_everything: bool,
    /// Whether the model is one variant of a sweep, whose experiments have no axes.
    pub is_variant: bool,
}

/// The result of compiling a model, with the answers to an [`Inquiry`].
#[derive(Default)]
pub struct Inspection {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// The model. Where there are errors, it has stand-ins for what failed.
    pub model: Option<ir::Model>,
    /// The values of the watched expressions.
    pub observed_values: Vec<ObservedValue>,
    /// The answer to the question, unless that has an error.
    pub answer: Option<Answer>,
}

impl Inspection {
    /// The model, unless there is an error.
    pub fn sound_model(&self) -> Option<&ir::Model> {
        self.model
            .as_ref()
            .filter(|_| !self.diagnostics.iter().any(Diagnostic::is_error))
    }
}

/// Compiles a model as it is written, and watches some of its expressions. Like [`inspect`], it
/// needs a large stack.
pub fn observe(files: &dyn Files, path: &Path, watched: &[Span]) -> Inspection {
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

/// Compiles a model and answers an inquiry. It must be called inside
/// [`on_large_stack`](crate::on_large_stack).
pub fn inspect(
    files: &dyn Files,
    path: &Path,
    overrides: &Overrides,
    inquiry: &Inquiry,
) -> Inspection {
    let mut sources = Sources::default();
    let mut diagnostics = DiagnosticSink::default();
    let Some(modules) = Modules::load(files, path, &mut sources, &mut diagnostics) else {
        return Inspection {
            sources,
            diagnostics: diagnostics.into_sorted(),
            ..Inspection::default()
        };
    };
    let main_text = sources.text(modules.all[modules.main().0].file);
    if !inquiry.is_unfinished && main_text.trim().is_empty() {
        let empty = Diagnostic::error(Code::File, format!("`{}` is empty", path.display()));
        diagnostics.add(
            empty.help("a model needs at least one item, such as `source parts { every: 10 s }`"),
        );
    }
    inspect_parsed(files, sources, &modules, diagnostics, overrides, inquiry)
}

/// Does all that follows the parsing, of which `diagnostics` has the errors.
pub(crate) fn inspect_parsed(
    files: &dyn Files,
    mut sources: Sources,
    modules: &Modules,
    mut diagnostics: DiagnosticSink,
    overrides: &Overrides,
    inquiry: &Inquiry,
) -> Inspection {
    let parsed = ParsedOverrides::new(overrides, &mut sources);
    let question = inquiry
        .question
        .map(|text| syntax::parse_expression(sources.add(PROMPT_SOURCE_NAME, text), text));
    let mut program = Program::new(files, &sources, modules, &mut diagnostics);
    let overrides = parsed.apply(&mut program, &mut diagnostics);
    if let Some((expr, syntax_errors)) = &question {
        diagnostics.extend([syntax_errors.clone(), program.add_expression(expr)].concat());
    }
    program.inputs.has_question = question.is_some();
    program.inputs.watched = inquiry.watched;
    program.inputs.is_unfinished = inquiry.is_unfinished;
    program.inputs.is_variant = inquiry.is_variant;

    let (mut evaluator, lowered) = model::evaluate(&program, &diagnostics, &overrides);
    let (mut model, flawed) = lowered
        .map(|lowered| (lowered.model, lowered.flawed))
        .unzip();
    let is_sound = !evaluator.diagnostics.has_errors();
    if let Some(model) = &mut model
        && inquiry.reads_everything
    {
        evaluator.read_everything(&mut model.scene);
    }
    let answer = question
        .as_ref()
        .and_then(|(expr, _)| evaluator.answer(expr).ok());
    let model = model.map(|model| ir::Model {
        locals: evaluator.locals,
        ..model
    });
    let observed_values = evaluator.observed_values();
    let mut diagnostics = std::mem::take(&mut evaluator.diagnostics);
    // The checks of a large model need the memory.
    drop(evaluator);
    if let Some(model) = &model {
        let found = flawed
            .flatten()
            .map_or(Vec::new(), |flawed| diorama_check::check(model, &flawed));
        let is_sound = is_sound && !found.iter().any(Diagnostic::is_error);
        diagnostics.extend(found);
        if is_sound {
            diagnostics.extend(statistics::misleading_statistics(model, &sources));
        }
    }
    Inspection {
        diagnostics: diagnostics.into_sorted(),
        sources,
        model,
        observed_values,
        answer,
    }
}
