//! What the caller changes about a model.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_syntax as syntax;
use diorama_syntax::tree::Expr;

use crate::eval::Program;
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::resolve::DeclarationId;

/// How the name starts under which messages show a list that the caller varies.
pub const VARY_SOURCE_NAME: &str = "--vary";

/// What the caller changes about a model. Values are expressions of the language, which see the
/// model's top-level names.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The names of params, each with its new value. Of two for one name, the last counts. A param
    /// that holds a text needs no quotes.
    pub params: Vec<(String, String)>,
    /// Params with lists of values, such as `1, 2, 3` or `0..=6`, which join or replace those of
    /// every experiment.
    pub vary: Vec<(String, String)>,
    /// The duration of the run.
    pub duration: Option<String>,
    pub seed: Option<u64>,
    /// The number of replications, which switches `precision` off.
    pub replications: Option<u32>,
}

/// An expression with its syntax errors.
type ParsedExpr = (Expr, Vec<Diagnostic>);

/// The overrides with their texts parsed. Each text becomes a source of its own, so that a message
/// can point into it.
pub struct ParsedOverrides<'o> {
    overrides: &'o Overrides,
    params: Vec<ParsedExpr>,
    vary: Vec<ParsedExpr>,
    duration: Option<ParsedExpr>,
}

/// The overrides beside the params and the duration, with their names resolved.
pub struct ResolvedOverrides<'a> {
    pub vary: Vec<VariedParam<'a>>,
    pub seed: Option<u64>,
    pub replications: Option<u32>,
}

/// A param that the caller varies.
pub struct VariedParam<'a> {
    pub name: &'a str,
    pub param: DeclarationId,
    /// The list of values as the caller wrote it.
    pub text: &'a str,
    /// That text in brackets, parsed.
    pub list: &'a Expr,
    /// What is wrong with `list`. It does not count where the param takes bare texts.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'o> ParsedOverrides<'o> {
    pub fn new(overrides: &'o Overrides, sources: &mut Sources) -> ParsedOverrides<'o> {
        let mut read =
            |title: String, text: &str| syntax::parse_expression(sources.add(title, text), text);
        ParsedOverrides {
            overrides,
            params: overrides
                .params
                .iter()
                .map(|(name, text)| read(format!("--set {name}"), text))
                .collect(),
            vary: overrides
                .vary
                .iter()
                .map(|(name, text)| {
                    read(format!("{VARY_SOURCE_NAME} {name}"), &format!("[{text}]"))
                })
                .collect(),
            duration: overrides
                .duration
                .as_ref()
                .map(|text| read("--duration".to_owned(), text)),
        }
    }

    /// Sets the params and the duration in a program, and resolves the other overrides.
    pub fn apply<'a>(
        &'a self,
        program: &mut Program<'a>,
        diagnostics: &mut DiagnosticSink,
    ) -> ResolvedOverrides<'a> {
        for ((name, _), (value, syntax_errors)) in self.overrides.params.iter().zip(&self.params) {
            match program.resolution.param_named(program.modules, name) {
                Ok(param) => program.set_param(param, value, syntax_errors),
                Err(unknown) => {
                    diagnostics.add(unknown);
                }
            }
        }
        let mut vary = Vec::new();
        for ((name, text), (list, syntax_errors)) in self.overrides.vary.iter().zip(&self.vary) {
            match program.resolution.param_named(program.modules, name) {
                Ok(param) => {
                    let diagnostics =
                        [syntax_errors.clone(), program.add_expression(list)].concat();
                    vary.push(VariedParam {
                        name,
                        param,
                        text,
                        list,
                        diagnostics,
                    });
                }
                Err(unknown) => {
                    diagnostics.add(unknown);
                }
            }
        }
        if let Some((duration, syntax_errors)) = &self.duration {
            diagnostics.extend([syntax_errors.clone(), program.add_expression(duration)].concat());
            program.inputs.duration = Some(duration);
        }
        program.inputs.seed = self.overrides.seed;
        program.inputs.replications = self.overrides.replications;
        ResolvedOverrides {
            vary,
            seed: self.overrides.seed,
            replications: self.overrides.replications,
        }
    }
}
