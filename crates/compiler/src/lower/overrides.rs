//! What the caller changes about a model.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_syntax::{self as syntax, tree::Expr};

use crate::eval::Program;
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::resolve::DeclarationId;

/// Values are expressions of the language, which see the model's top-level names.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Names with values. Of two for one name, the last counts. A param that holds a text needs no quotes.
    pub params: Vec<(String, String)>,
    /// Params with lists of values, such as `1, 2, 3` or `0..=6`, which join or replace those of every experiment.
    pub vary: Vec<(String, String)>,
    pub duration: Option<String>,
    pub seed: Option<u64>,
    /// It switches `precision` off.
    pub replications: Option<u32>,
}

/// An expression with its syntax mistakes.
type Reading = (Expr, Vec<Diagnostic>);

/// Each text becomes a source of its own, so that a message can point into it.
pub struct Parsed<'o> {
    overrides: &'o Overrides,
    params: Vec<Reading>,
    vary: Vec<Reading>,
    duration: Option<Reading>,
}

/// The overrides beside the params and the duration, with their names resolved.
pub struct Asked<'a> {
    pub vary: Vec<Varied<'a>>,
    pub seed: Option<u64>,
    pub replications: Option<u32>,
}

pub struct Varied<'a> {
    pub name: &'a str,
    pub param: DeclarationId,
    pub text: &'a str,
    /// The text in brackets.
    pub list: &'a Expr,
    /// They do not count where the param takes bare texts.
    pub mistakes: Vec<Diagnostic>,
}

impl<'o> Parsed<'o> {
    pub fn new(overrides: &'o Overrides, sources: &mut Sources) -> Parsed<'o> {
        let mut read =
            |title: String, text: &str| syntax::parse_expression(sources.add(title, text), text);
        Parsed {
            overrides,
            params: overrides
                .params
                .iter()
                .map(|(name, text)| read(format!("--set {name}"), text))
                .collect(),
            vary: overrides
                .vary
                .iter()
                .map(|(name, text)| read(format!("--vary {name}"), &format!("[{text}]")))
                .collect(),
            duration: overrides
                .duration
                .as_ref()
                .map(|text| read("--duration".to_owned(), text)),
        }
    }

    pub fn apply<'a>(
        &'a self,
        program: &mut Program<'a>,
        mistakes: &mut DiagnosticSink,
    ) -> Asked<'a> {
        for ((name, _), (value, flaws)) in self.overrides.params.iter().zip(&self.params) {
            match program.resolution.param_named(program.modules, name) {
                Ok(param) => program.set_param(param, value, flaws),
                Err(unknown) => _ = mistakes.add(unknown),
            }
        }
        let mut vary = Vec::new();
        for ((name, text), (list, flaws)) in self.overrides.vary.iter().zip(&self.vary) {
            match program.resolution.param_named(program.modules, name) {
                Ok(param) => {
                    let mistakes = [flaws.clone(), program.add_expression(list)].concat();
                    vary.push(Varied {
                        name,
                        param,
                        text,
                        list,
                        mistakes,
                    });
                }
                Err(unknown) => _ = mistakes.add(unknown),
            }
        }
        if let Some((duration, flaws)) = &self.duration {
            mistakes.extend([flaws.clone(), program.add_expression(duration)].concat());
            program.inputs.duration = Some(duration);
        }
        program.inputs.seed = self.overrides.seed;
        program.inputs.replications = self.overrides.replications;
        Asked {
            vary,
            seed: self.overrides.seed,
            replications: self.overrides.replications,
        }
    }
}
