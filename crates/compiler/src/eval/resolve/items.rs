//! Resolves items, and checks the names of their fields.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_syntax::tree::{
    self, Element, Expr, ExprKind, Fields, Item, ItemKind, Name, Parameter, Template, Use,
};
use foldhash::HashMap;

use super::{Meaning, Resolver, ScopeId, Space, Target};
use crate::catalog::{Absent, Accepts, FieldSpec, Kind, element, synonyms};
use crate::eval::diagnostics::listed;
use crate::eval::modules::Module;
use crate::eval::types::Annotation;

/// The fields that a kind or a template takes between its braces.
struct FieldSet<'a> {
    /// The kind or the template as a message names it.
    owner: String,
    names: Vec<&'a str>,
    required: Vec<&'a str>,
    /// The kind, unless it is a template.
    kind: Option<Kind>,
}

impl<'a> FieldSet<'a> {
    fn of_kind(kind: Kind) -> FieldSet<'a> {
        let name = |field: &FieldSpec| field.name;
        FieldSet {
            owner: if Kind::SETTINGS.contains(&kind) {
                format!("`{}`", kind.name())
            } else {
                kind.with_article()
            },
            names: kind.fields().map(name).collect(),
            required: kind
                .fields()
                .filter(|field| field.absent == Absent::Required)
                .map(name)
                .collect(),
            kind: Some(kind),
        }
    }

    fn of_template(template: &'a Template) -> FieldSet<'a> {
        let name = |parameter: &'a Parameter| parameter.name.text.as_str();
        let placement = element::PLACEMENT.iter().map(|field| field.name);
        FieldSet {
            owner: format!("`{}`", template.name.text),
            names: template
                .parameters
                .iter()
                .map(name)
                .chain(placement)
                .collect(),
            required: template
                .parameters
                .iter()
                .filter(|parameter| parameter.default.is_none())
                .map(name)
                .collect(),
            kind: None,
        }
    }
}

impl<'a> Resolver<'a, '_> {
    /// Resolves a file.
    pub(super) fn module(&mut self, module: &'a Module) {
        let scope = self.new_scope(None);
        self.found.module_scopes.push(scope);
        self.namespace(&module.tree.items, scope);
    }

    /// Resolves the body of a file or a template, to which the members declared anywhere inside
    /// belong.
    fn namespace(&mut self, items: &'a [Item], scope: ScopeId) {
        for (index, item) in items.iter().enumerate() {
            self.declare_local(item, scope);
            self.declare_members(item, scope, index);
        }
        for item in items.iter() {
            self.item(item, scope);
        }
    }

    /// Resolves the body of a `for` or an `if`.
    fn block(&mut self, items: &'a [Item], scope: ScopeId) {
        for item in items.iter() {
            self.declare_local(item, scope);
        }
        for item in items.iter() {
            self.item(item, scope);
        }
    }

    /// Declares what belongs to the scope that the item stands in: all but members.
    fn declare_local(&mut self, item: &'a Item, scope: ScopeId) {
        match &item.kind {
            ItemKind::Let(binding) => {
                self.declare(scope, Space::Value, &binding.name, Meaning::Let(binding))
            }
            ItemKind::Param(binding) => {
                self.require_top_level("param", item.span, scope);
                self.declare(scope, Space::Value, &binding.name, Meaning::Param(binding));
            }
            ItemKind::Function(function) => {
                self.declare(
                    scope,
                    Space::Function,
                    &function.name,
                    Meaning::Function(function),
                );
            }
            ItemKind::Template(template) => {
                self.declare(
                    scope,
                    Space::Kind,
                    &template.name,
                    Meaning::Template(template),
                );
            }
            ItemKind::Use(usage) => {
                self.require_top_level("use", item.span, scope);
                self.import(usage, scope);
            }
            _ => {}
        }
    }

    fn require_top_level(&mut self, keyword: &str, item: Span, scope: ScopeId) {
        if self.found.scopes[scope.0].parent.is_some() {
            let message = format!("`{keyword}` belongs at the top level of a file");
            self.diagnostics.add(
                Diagnostic::error(Code::Place, message)
                    .label(item, "")
                    .help("move it out of the braces"),
            );
        }
    }

    /// Makes the names of a used module visible, or declares its alias.
    fn import(&mut self, usage: &'a Use, scope: ScopeId) {
        let module = self.modules.used.get(&usage.module_span).copied();
        self.found.has_gaps |= module.is_none();
        self.found.lacks_module |= module.is_none();
        match (&usage.alias, module) {
            (Some(alias), _) => self.declare(
                scope,
                Space::Value,
                alias,
                module.map_or(Meaning::Broken, Meaning::Module),
            ),
            (None, None) => self.found.scopes[scope.0].lacks_import = true,
            (None, Some(module)) => {
                let used = self.found.module_scopes[module.0];
                let seen: Vec<_> = self.found.visible(used).collect();
                let lacks_import = self.found.scopes[used.0].lacks_import;
                let own = &mut self.found.scopes[scope.0];
                own.imports.retain(|import| !seen.contains(import));
                own.imports.extend(seen);
                own.lacks_import |= lacks_import;
            }
        }
    }

    /// Declares the members in an item, at any depth. `index` is that of the top-level item that
    /// holds them.
    fn declare_members(&mut self, item: &'a Item, scope: ScopeId, index: usize) {
        match &item.kind {
            ItemKind::Element(Element { name, indices, .. })
            | ItemKind::Var { name, indices, .. } => {
                self.declare_member(scope, Space::Value, name, index);
                if !indices.is_empty()
                    && let Some(id) = self.found.declared_at(name.span)
                {
                    self.found.indexed.insert(id);
                }
            }
            ItemKind::Report(binding) => {
                self.declare_member(scope, Space::Report, &binding.name, index)
            }
            ItemKind::For { body, .. } => {
                for item in body.iter() {
                    self.declare_members(item, scope, index);
                }
            }
            ItemKind::If(branches) => {
                let bodies = branches
                    .cases
                    .iter()
                    .map(|(_, body)| body)
                    .chain(&branches.otherwise);
                for item in bodies.flatten() {
                    self.declare_members(item, scope, index);
                }
            }
            ItemKind::Error { declares } => {
                self.found.has_gaps = true;
                for name in declares {
                    for space in [Space::Value, Space::Function, Space::Kind] {
                        self.declare(scope, space, name, Meaning::Broken);
                    }
                }
            }
            _ => {}
        }
    }

    /// Resolves the names that an item uses.
    fn item(&mut self, item: &'a Item, scope: ScopeId) {
        match &item.kind {
            ItemKind::Let(binding) | ItemKind::Param(binding) | ItemKind::Report(binding) => {
                self.expr(&binding.value, scope);
            }
            ItemKind::Var { indices, value, .. } => {
                for expr in indices.iter().chain([value]) {
                    self.expr(expr, scope);
                }
            }
            ItemKind::Function(function) => {
                let inner = self.parameters(&function.name, &function.parameters, scope);
                self.expr(&function.body, inner);
            }
            ItemKind::Template(template) => {
                let inner = self.parameters(&template.name, &template.parameters, scope);
                self.namespace(&template.body, inner);
            }
            ItemKind::Element(element) => self.element(element, item.span, scope),
            ItemKind::Settings { name, fields } => {
                let kind = Kind::of_settings(&name.text).unwrap_or(Kind::Run);
                self.fields(fields, &FieldSet::of_kind(kind), (item.span, name), scope);
            }
            ItemKind::Route(route) => {
                for stop in route.stops.iter() {
                    self.expr(stop, scope);
                }
                let name = Name {
                    text: String::new(),
                    span: item.span,
                };
                self.fields(
                    &route.fields,
                    &FieldSet::of_kind(Kind::Route),
                    (item.span, &name),
                    scope,
                );
            }
            ItemKind::For {
                variable,
                sequence,
                body,
            } => {
                self.expr(sequence, scope);
                let inner = self.open_with(variable, scope);
                self.block(body, inner);
            }
            ItemKind::If(branches) => {
                for (condition, body) in &branches.cases {
                    self.expr(condition, scope);
                    let inner = self.open(condition.span, scope);
                    self.block(body, inner);
                }
                if let Some(body) = &branches.otherwise {
                    let inner = self.open(item.span, scope);
                    self.block(body, inner);
                }
            }
            ItemKind::On { event, body } => {
                self.expr(event, scope);
                self.statements(body, scope);
            }
            ItemKind::Expect(condition) => self.expr(condition, scope),
            ItemKind::Use(_) | ItemKind::Error { .. } => {}
        }
    }

    /// Opens the scope of a function or a template. A default sees the parameters before it.
    fn parameters(&mut self, owner: &Name, parameters: &'a [Parameter], scope: ScopeId) -> ScopeId {
        let inner = self.open(owner.span, scope);
        for parameter in parameters {
            if let Some(name) = &parameter.annotation
                && Annotation::from_name(&name.text).is_none()
            {
                let message = format!("unknown type `{}`", name.text);
                let help = "types are such as `Number`, `Time`, `Length`, `Speed`, `Text`, `Bool` and `Element`";
                let diagnostic = Diagnostic::error(Code::Name, message)
                    .label(name.span, "")
                    .help(help);
                self.diagnostics
                    .add_misspelt(diagnostic, &name.text, Annotation::names());
            }
            if let Some(default) = &parameter.default {
                self.expr(default, inner);
            }
            self.declare(inner, Space::Value, &parameter.name, Meaning::Local);
        }
        inner
    }

    fn element(&mut self, element: &'a Element, item: Span, scope: ScopeId) {
        for index in element.indices.iter() {
            self.expr(index, scope);
        }
        let taken = match self.kind(element, scope) {
            Some(Target::Kind(Kind::Experiment)) => {
                self.require_top_level("experiment", item, scope);
                FieldSet::of_kind(Kind::Experiment)
            }
            Some(Target::Kind(kind)) => FieldSet::of_kind(kind),
            Some(Target::Declared(id))
                if let Meaning::Template(template) = self.found.declaration(id).meaning =>
            {
                FieldSet::of_template(template)
            }
            _ => {
                for field in &element.fields.entries {
                    self.expr(&field.value, scope);
                }
                return;
            }
        };
        self.fields(&element.fields, &taken, (item, &element.name), scope);
    }

    /// Resolves the kind or the template of an element, which may lie in a module.
    fn kind(&mut self, element: &Element, scope: ScopeId) -> Option<Target> {
        let mut module = None;
        for name in &element.modules {
            let target = match module {
                None => self.refer(scope, Space::Value, &name.text, name.span),
                Some(module) => self.refer_inside(module, Space::Value, name),
            }?;
            module = self.module_of(target);
            if module.is_none() {
                let is_broken = matches!(target, Target::Declared(id) if self.found.is_broken(id));
                if !is_broken {
                    let message = format!("`{}` is not a module", name.text);
                    self.diagnostics
                        .add(Diagnostic::error(Code::Name, message).label(name.span, ""));
                }
                return None;
            }
        }
        match module {
            None => self.refer(scope, Space::Kind, &element.kind.text, element.kind.span),
            Some(module) => self.refer_inside(module, Space::Kind, &element.kind),
        }
    }

    /// Resolves the fields of an item, and reports those that are unknown, repeated or missing.
    fn fields(
        &mut self,
        fields: &'a Fields,
        taken: &FieldSet,
        (item, name): (Span, &Name),
        scope: ScopeId,
    ) {
        let mut flawed = fields.broken | self.report_repeats(fields);
        for field in &fields.entries {
            let written = field.name.text.as_str();
            if !taken.names.contains(&written) {
                let diagnostic = Diagnostic::error(
                    Code::Field,
                    format!("{} has no field `{written}`", taken.owner),
                )
                .label(field.name.span, "")
                .help(format!("its fields are {}", listed(&taken.names, "and")));
                let meant = taken.kind.and_then(|kind| synonyms::field(kind, written));
                let advice = taken
                    .kind
                    .and_then(|kind| synonyms::field_advice(kind, written));
                match (meant, advice) {
                    (Some(meant), _) => self
                        .diagnostics
                        .add(diagnostic.offer(field.name.span, meant)),
                    (None, Some(advice)) => self.diagnostics.add(diagnostic.help(advice)),
                    (None, None) => self.diagnostics.add_misspelt(
                        diagnostic,
                        written,
                        taken.names.iter().copied(),
                    ),
                };
                flawed = true;
            }
            if !self.report_unquoted(
                &field.value,
                taken.kind.and_then(|kind| kind.field(written)),
                scope,
            ) {
                self.expr(&field.value, scope);
            }
        }
        let is_given = |name: &str| fields.entries.iter().any(|field| field.name.text == name);
        let missing: Vec<_> = taken
            .required
            .iter()
            .filter(|name| !is_given(name))
            .collect();
        if !flawed && let Some(first) = missing.first() {
            let example = taken
                .kind
                .and_then(|kind| kind.field(first))
                .map_or("…", |field| field.example);
            let diagnostic = Diagnostic::error(
                Code::Missing,
                format!("`{}` needs {}", name.text, listed(&missing, "and")),
            )
            .label(name.span, "")
            .help(format!("add a field such as `{first}: {example}`"));
            self.diagnostics.add(diagnostic);
        }
        if flawed {
            self.found.flawed.insert(item);
        }
    }

    /// Reports a bare word where a field takes a text, as in `order: lifo`, and says whether it
    /// did.
    fn report_unquoted(&mut self, value: &Expr, field: Option<&FieldSpec>, scope: ScopeId) -> bool {
        let (ExprKind::Name(word), Some(field)) = (&value.kind, field) else {
            return false;
        };
        let is_choice = match field.accepts {
            Accepts::Choice(choices) => choices.contains(&word.as_str()),
            Accepts::Order => ["fifo", "lifo"].contains(&word.as_str()),
            Accepts::Put => word == "random",
            Accepts::Color => crate::eval::color::parse(word).is_some(),
            _ => false,
        };
        if !is_choice || self.found.find(scope, Space::Value, word).is_some() {
            return false;
        }
        let diagnostic = Diagnostic::error(Code::Name, format!("unknown name `{word}`"))
            .label(value.span, "")
            .help(format!("a text goes in quotes: `\"{word}\"`"))
            .fix(value.span, format!("\"{word}\""));
        self.diagnostics.add(diagnostic);
        true
    }

    /// Reports the fields that are given twice, and says whether there are any.
    pub(super) fn report_repeats(&mut self, fields: &Fields) -> bool {
        let mut seen = HashMap::default();
        for tree::Field { name, .. } in &fields.entries {
            let first = *seen.entry(&name.text).or_insert(name.span);
            if first != name.span {
                let diagnostic =
                    Diagnostic::error(Code::Repeated, format!("`{}` is given twice", name.text))
                        .label(name.span, "given again here")
                        .label(first, "first given here")
                        .help("remove one of them");
                self.diagnostics.add(diagnostic);
            }
        }
        seen.len() < fields.entries.len()
    }
}
