//! All that the evaluator reads: the parsed files, their names, and what the caller has set.

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::source::{Files, Sources, Span};
use diorama_syntax::tree::Expr;
use foldhash::HashMap;

use super::Evaluator;
use super::diagnostics::{DiagnosticSink, ErrorReported, listed};
use super::modules::Modules;
use super::resolve::{Declaration, DeclarationId, Meaning, Resolution, resolve};
use super::value::Value;
use crate::catalog::run::DURATION;

/// A model that is ready to be evaluated.
pub struct Program<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a Sources,
    pub modules: &'a Modules,
    pub resolution: Resolution<'a>,
    pub inputs: Inputs<'a>,
}

/// What the caller has set.
#[derive(Default)]
pub struct Inputs<'a> {
    /// The expressions that replace the values of params.
    pub params: HashMap<DeclarationId, &'a Expr>,
    /// What is wrong with such a value as an expression. It is no error where the param takes a
    /// bare text.
    pub diagnostics: HashMap<DeclarationId, Vec<Diagnostic>>,
    pub duration: Option<&'a Expr>,
    /// The expressions whose values an editor wants to see.
    pub watched: &'a [Span],
    /// Whether one more expression is evaluated after the model.
    pub has_question: bool,
    /// Whether the model is still being put together, so that what it lacks as a whole is no error
    /// yet.
    pub is_unfinished: bool,
    /// Whether the model is one variant of a sweep, whose experiments have no axes.
    pub is_variant: bool,
    pub seed: Option<u64>,
    pub replications: Option<u32>,
}

impl<'a> Program<'a> {
    /// Resolves the names of a model, with nothing set yet.
    pub fn new(
        files: &'a dyn Files,
        sources: &'a Sources,
        modules: &'a Modules,
        diagnostics: &mut DiagnosticSink,
    ) -> Self {
        Program {
            files,
            sources,
            modules,
            resolution: resolve(modules, diagnostics),
            inputs: Inputs::default(),
        }
    }

    /// Resolves an expression as if it stood at the top level of the model's own file, and gives
    /// its errors.
    pub fn add_expression(&mut self, expr: &'a Expr) -> Vec<Diagnostic> {
        self.resolution.add_expression(self.modules, expr)
    }

    /// Replaces the value of a param. `flaws` are the syntax errors of the new one.
    pub fn set_param(&mut self, id: DeclarationId, value: &'a Expr, syntax_errors: &[Diagnostic]) {
        let diagnostics = [syntax_errors, &self.add_expression(value)].concat();
        self.inputs.params.insert(id, value);
        self.inputs.diagnostics.remove(&id);
        if !diagnostics.is_empty() {
            self.inputs.diagnostics.insert(id, diagnostics);
        }
    }
}

impl Resolution<'_> {
    /// Every param with its full name. Those of the model's own file come last.
    pub fn params(&self, modules: &Modules) -> Vec<(String, DeclarationId)> {
        let mut params = Vec::new();
        for (module, scope) in modules.all.iter().zip(&self.module_scopes) {
            for &id in &self.scopes[scope.0].declarations {
                if let Meaning::Param(binding) = self.declaration(id).meaning {
                    params.push((format!("{}{}", module.prefix, binding.name.text), id));
                }
            }
        }
        params
    }

    /// The param with this full name, or the error that says what to try.
    pub fn param_named(&self, modules: &Modules, name: &str) -> Result<DeclarationId, Diagnostic> {
        let params = self.params(modules);
        if let Some(&(_, id)) = params.iter().rfind(|(known, _)| known == name) {
            return Ok(id);
        }
        let names = params.iter().map(|(name, _)| name.as_str());
        let is_let =
            |each: &Declaration| each.name.text == name && matches!(each.meaning, Meaning::Let(_));
        let help = match did_you_mean(name, names.clone()) {
            _ if self.declarations.iter().any(is_let) => {
                format!("`{name}` is a `let`: declare it as `param {name} = …`")
            }
            Some(meant) => format!("did you mean `{meant}`?"),
            None if params.is_empty() => format!("declare it in the model, as `param {name} = …`"),
            None => format!("its params are {}", listed(names, "and")),
        };
        Err(Diagnostic::error(Code::Param, format!("the model has no param `{name}`")).help(help))
    }
}

impl<'a> Evaluator<'a> {
    /// The duration of the run: what the caller has set, or else what the model says.
    pub fn duration(&mut self) -> Option<Result<Value, ErrorReported>> {
        let Some(set) = self.inputs.duration else {
            let run = self.run();
            return self.given(run, DURATION);
        };
        // It is evaluated each time, so `run.duration` in it must not lead back here.
        if std::mem::replace(&mut self.is_setting_duration, true) {
            let run = self.run();
            return self.given(run, DURATION);
        }
        let frame = self.main_frame();
        let value = self
            .eval(set, &frame)
            .and_then(|value| self.accept(DURATION, value, set.span));
        self.is_setting_duration = false;
        Some(value)
    }

    /// The value of a param, and the expression that it comes from.
    pub fn param_value(&mut self, id: DeclarationId) -> Result<(Value, &'a Expr), ErrorReported> {
        let Meaning::Param(binding) = self.resolution.declaration(id).meaning else {
            return Err(ErrorReported);
        };
        let value = self.declared_value(id, &self.main_frame(), binding.name.span)?;
        let set = self.inputs.params.get(&id).copied();
        Ok((value, set.unwrap_or(&binding.value)))
    }
}
