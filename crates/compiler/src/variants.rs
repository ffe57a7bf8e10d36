//! Compiles the variants of a sweep, each at a cost that does not grow with their number.
//!
//! The files are parsed once. What only lists the variants is then cut out of the trees: the `vary`
//! and `cases` of the experiments, and the `let`s and functions that nothing else needs.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Files, Sources, Span};
use diorama_ir::Experiment;
use diorama_syntax::tree::{Field, Item, ItemKind};

use crate::catalog::Kind;
use crate::catalog::run::{CASES, VARY};
use crate::driver::{Inquiry, Inspection, inspect_parsed};
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::modules::Modules;
use crate::eval::resolve::{DeclarationId, Resolution, Target, resolve};
use crate::lower::overrides::VARY_SOURCE_NAME;
use crate::{Compiled, Overrides, on_large_stack};

/// A parsed model without the axes of its experiments.
pub struct VariantCompiler {
    sources: Sources,
    /// The trees, unless the model's file cannot be read.
    modules: Option<Modules>,
    /// What reading and parsing have found.
    diagnostics: DiagnosticSink,
    /// The fields and items that have been cut out.
    removed: Vec<Span>,
}

impl VariantCompiler {
    /// Parses the model at `path`, which has `experiment` if it is compiled with `overrides`.
    pub fn new(
        files: &dyn Files,
        path: &Path,
        overrides: &Overrides,
        experiment: &Experiment,
    ) -> Result<VariantCompiler, Diagnostic> {
        on_large_stack(|| {
            let mut sources = Sources::default();
            let mut diagnostics = DiagnosticSink::default();
            let mut modules = Modules::load(files, path, &mut sources, &mut diagnostics);
            let mut removed = Vec::new();
            if let Some(modules) = &mut modules {
                removed = axis_spans(modules, overrides, experiment);
                cut_out(modules, &removed);
            }
            VariantCompiler {
                sources,
                modules,
                diagnostics,
                removed,
            }
        })
    }

    /// Compiles the variant whose params `overrides` sets. Its experiments have no axes.
    pub fn compile(&self, files: &dyn Files, overrides: &Overrides) -> Compiled {
        let inquiry = Inquiry {
            is_variant: true,
            ..Inquiry::default()
        };
        let inspect = || {
            let sources = self.sources.clone();
            let diagnostics = self.diagnostics.clone();
            match &self.modules {
                Some(modules) => {
                    inspect_parsed(files, sources, modules, diagnostics, overrides, &inquiry)
                }
                None => Inspection {
                    diagnostics: diagnostics.into_sorted(),
                    ..Inspection::default()
                },
            }
        };
        on_large_stack(inspect)
            .unwrap_or_else(|failure| Inspection {
                diagnostics: vec![failure],
                ..Inspection::default()
            })
            .into()
    }

    /// The warnings of the whole model that are about its axes, so that no variant repeats them.
    pub fn axis_warnings<'c>(&self, whole: &'c Compiled) -> impl Iterator<Item = &'c Diagnostic> {
        let is_in_axis = |span: Span| {
            let title = whole.sources.path(span.file).to_string_lossy();
            title.starts_with(VARY_SOURCE_NAME) || is_within(span, &self.removed)
        };
        let warnings = whole.diagnostics.iter();
        warnings.filter(move |warning| warning.span().is_some_and(is_in_axis))
    }
}

/// The spans of the `vary` and `cases` fields, and of the `let`s and functions that serve only those or the
/// caller's lists.
fn axis_spans(modules: &Modules, overrides: &Overrides, experiment: &Experiment) -> Vec<Span> {
    let resolution = resolve(modules, &mut DiagnosticSink::default());
    let mut spans = Vec::new();
    for item in &modules.all[modules.main().0].tree.items {
        if let ItemKind::Element(element) = &item.kind
            && resolution.targets.get(&element.kind.span) == Some(&Target::Kind(Kind::Experiment))
        {
            let fields = element.fields.entries.iter();
            let axes = fields.filter(|field| [VARY.name, CASES.name].contains(&&*field.name.text));
            spans.extend(axes.map(span_of));
        }
    }

    // What the caller and the variants set is not resolved yet, so any word in it may be a name.
    let settings = experiment.axes.iter().flatten().flatten();
    let set = overrides.params.iter().map(|(_, text)| text);
    let needed = words(
        settings
            .map(|setting| &setting.source)
            .chain(set)
            .chain(&overrides.duration),
    );
    let varied = words(overrides.vary.iter().map(|(_, text)| text));
    let uses = uses(&resolution);
    let own_modules = modules.all.iter().filter(|module| !module.is_library);
    let items: Vec<&Item> = own_modules.flat_map(|module| &module.tree.items).collect();
    let serves_only = |item: &Item, spans: &[Span]| {
        let name = match &item.kind {
            ItemKind::Let(binding) => &binding.name,
            ItemKind::Function(function) => &function.name,
            _ => return false,
        };
        let declared = resolution.declared_at(name.span);
        let name = name.text.as_str();
        let serves_axes = match declared.and_then(|id| uses.get(&id)) {
            Some(uses) => uses.iter().all(|usage| is_within(*usage, spans)),
            None => varied.contains(name),
        };
        serves_axes && !needed.contains(name) && !spans.contains(&item.span)
    };
    // A `let` mostly stands before those that use it, so one pass from the end finds a whole chain.
    loop {
        let known = spans.len();
        for item in items.iter().rev() {
            if serves_only(item, &spans) {
                spans.push(item.span);
            }
        }
        if spans.len() == known {
            return spans;
        }
    }
}

/// The places at which each declaration is used, if there are any.
fn uses(resolution: &Resolution) -> HashMap<DeclarationId, Vec<Span>> {
    let mut uses = HashMap::<_, Vec<Span>>::new();
    for (&span, target) in &resolution.targets {
        if let Target::Declared(id) = *target
            && resolution.declaration(id).name.span != span
        {
            uses.entry(id).or_default().push(span);
        }
    }
    for (&span, &id) in &resolution.hidden_by_units {
        uses.entry(id).or_default().push(span);
    }
    uses
}

/// Takes the top-level items and their fields that have these spans out of the trees.
fn cut_out(modules: &mut Modules, spans: &[Span]) {
    for module in &mut modules.all {
        let items = &mut module.tree.items;
        items.retain(|item| !spans.contains(&item.span));
        for item in items {
            if let ItemKind::Element(element) = &mut item.kind {
                let fields = &mut element.fields.entries;
                fields.retain(|field| !spans.contains(&span_of(field)));
            }
        }
    }
}

fn span_of(field: &Field) -> Span {
    field.name.span.to(field.value.span)
}

fn is_within(span: Span, others: &[Span]) -> bool {
    let covers = |other: &Span| other.file == span.file && other.to(span) == *other;
    others.iter().any(covers)
}

/// The words of some expressions, among which are all the names in them.
fn words<'t>(texts: impl Iterator<Item = &'t String>) -> HashSet<&'t str> {
    let is_gap =
        |letter: char| letter.is_whitespace() || (letter.is_ascii_punctuation() && letter != '_');
    texts.flat_map(|text| text.split(is_gap)).collect()
}
