//! Declaring names and looking them up.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Unit;
use diorama_syntax::tree::Name;

use super::{Declaration, DeclarationId, Meaning, Resolver, Scope, ScopeId, Space, Target};
use crate::catalog::{Builtin, Constant, Kind, synonyms};
use crate::eval::diagnostics::listed;
use crate::eval::modules::LIBRARY;

impl<'a> Resolver<'a, '_> {
    pub(super) fn new_scope(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.found.scopes.push(Scope {
            parent,
            ..Scope::default()
        });
        ScopeId(self.found.scopes.len() - 1)
    }

    /// Opens the scope of a construct, which the evaluator finds again by that span.
    pub(super) fn open(&mut self, construct: Span, parent: ScopeId) -> ScopeId {
        let scope = self.new_scope(Some(parent));
        self.found.opened.insert(construct, scope);
        scope
    }

    /// Opens a scope that holds just one variable.
    pub(super) fn open_with(&mut self, variable: &'a Name, parent: ScopeId) -> ScopeId {
        let scope = self.open(variable.span, parent);
        self.declare(scope, Space::Value, variable, Meaning::Local);
        scope
    }

    /// Declares a name. Every declaration gets a slot, also one that is refused, so that parameters
    /// keep their indices.
    pub(super) fn declare(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: &'a Name,
        meaning: Meaning<'a>,
    ) {
        let id = DeclarationId(self.found.declarations.len() as u32);
        let home = &mut self.found.scopes[scope.0];
        self.found.declarations.push(Declaration {
            name,
            meaning,
            scope,
            slot: home.declarations.len(),
        });
        home.declarations.push(id);
        self.found.targets.insert(name.span, Target::Declared(id));
        let first = *home.names.entry((space, &name.text)).or_insert(id);
        if self.found.is_broken(id) || self.found.is_broken(first) {
            return;
        }
        if first != id {
            self.diagnostics.add(declared_twice(
                &name.text,
                name.span,
                self.found.declaration(first).name.span,
            ));
            // Which of the two a use means cannot be told.
            self.found.declarations[first.index()].meaning = Meaning::Broken;
            self.found.declarations[id.index()].meaning = Meaning::Broken;
            self.found.has_gaps = true;
        } else if matches!(space, Space::Value | Space::Report)
            && Constant::from_name(&name.text).is_some_and(Constant::is_reserved)
        {
            let message = format!(
                "`{}` has a fixed meaning, and cannot be declared",
                name.text
            );
            self.diagnostics.add(
                Diagnostic::error(Code::Name, message)
                    .label(name.span, "")
                    .help("choose another name"),
            );
            self.found.declarations[id.index()].meaning = Meaning::Broken;
            self.found.has_gaps = true;
        }
    }

    /// Declares a member, or adds one more item to its declaration. Members may be declared in many
    /// places: as a family, or in both branches of an `if`.
    pub(super) fn declare_member(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: &'a Name,
        item: usize,
    ) {
        if let Some(&id) = self.found.scopes[scope.0]
            .names
            .get(&(space, name.text.as_str()))
            && let Meaning::Member { items } = &mut self.found.declarations[id.index()].meaning
        {
            if items.last() != Some(&item) {
                items.push(item);
            }
            self.found.targets.insert(name.span, Target::Declared(id));
        } else {
            self.declare(scope, space, name, Meaning::Member { items: vec![item] });
        }
    }

    /// Looks a name up from a scope, and notes or reports the outcome.
    pub(super) fn refer(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: &str,
        span: Span,
    ) -> Option<Target> {
        let target = match self.found.find(scope, space, name) {
            Some(id) => self
                .unambiguous(scope, space, id, span)
                .then_some(Target::Declared(id))?,
            None => {
                built_in(space, name).or_else(|| self.report_unknown(scope, space, name, span))?
            }
        };
        self.found.targets.insert(span, target);
        Some(target)
    }

    /// Looks a name up in a module, as in `parts.cell`.
    pub(super) fn refer_inside(
        &mut self,
        module: ScopeId,
        space: Space,
        name: &Name,
    ) -> Option<Target> {
        if self.found.find(module, space, &name.text).is_some() {
            return self.refer(module, space, &name.text, name.span);
        }
        if !self.found.scopes[module.0].lacks_import {
            let message = format!("this module has no {} `{}`", noun(space), name.text);
            let candidates = self
                .found
                .visible(module)
                .flat_map(|scope| self.found.own_names(scope, space));
            self.diagnostics.add_misspelt(
                Diagnostic::error(Code::Name, message).label(name.span, ""),
                &name.text,
                candidates,
            );
        }
        None
    }

    /// The scope of the module that a target stands for.
    pub(super) fn module_of(&self, target: Target) -> Option<ScopeId> {
        let Target::Declared(id) = target else {
            return None;
        };
        let Meaning::Module(module) = self.found.declaration(id).meaning else {
            return None;
        };
        Some(self.found.module_scopes[module.0])
    }

    /// The top-level scope of the file that holds a scope.
    fn file_of(&self, mut scope: ScopeId) -> &Scope<'a> {
        while let Some(parent) = self.found.scopes[scope.0].parent {
            scope = parent;
        }
        &self.found.scopes[scope.0]
    }

    /// Whether only one of the used files declares the name. It reports it if two do.
    fn unambiguous(&mut self, scope: ScopeId, space: Space, id: DeclarationId, span: Span) -> bool {
        let Declaration {
            name, scope: home, ..
        } = *self.found.declaration(id);
        let imports = &self.file_of(scope).imports;
        if !imports.contains(&home) {
            return true;
        }
        // A file that shadows a name of the files that it uses does so for its own users too.
        let hidden = &self.found.scopes[home.0].imports;
        let mut rivals = imports
            .iter()
            .filter(|&other| *other != home && !hidden.contains(other));
        let Some(rival) = rivals.find_map(|&other| self.found.own(other, space, &name.text)) else {
            return true;
        };
        let diagnostic = Diagnostic::error(
            Code::Name,
            format!("two of the used files declare `{}`", name.text),
        )
        .label(span, "")
        .label(name.span, "declared here")
        .label(self.found.declaration(rival).name.span, "and here")
        .help("name one of the files, as in `use \"parts.flow\" as parts`");
        self.diagnostics.add(diagnostic);
        false
    }

    /// Reports an unknown name, with the best help that there is. It always gives `None`.
    fn report_unknown(
        &mut self,
        scope: ScopeId,
        space: Space,
        name: &str,
        span: Span,
    ) -> Option<Target> {
        if self.file_of(scope).lacks_import {
            return None;
        }
        let mut diagnostic =
            Diagnostic::error(Code::Name, format!("unknown {} `{name}`", noun(space)))
                .label(span, "");
        let has = |space| {
            self.found.find(scope, space, name).is_some() || built_in(space, name).is_some()
        };
        diagnostic.help = match space {
            Space::Value if has(Space::Function) => Some(format!(
                "`{name}` is a function: call it, as in `{name}(…)`"
            )),
            Space::Value if Unit::is_name(name) => {
                Some(format!("a unit follows a number, as in `x * 1 {name}`"))
            }
            Space::Value if has(Space::Kind) => {
                Some(format!("`{name}` is a kind: name an element of that kind"))
            }
            Space::Function if has(Space::Kind) => {
                Some(format!("`{name}` is a kind: write `{name} name {{ … }}`"))
            }
            Space::Function if has(Space::Value) => {
                Some(format!("`{name}` is a value; a list takes `[ ]`"))
            }
            Space::Kind if let Some(module) = module_with_template(name) => Some(format!(
                "it is in the standard library: add `use std.{module}`"
            )),
            _ => None,
        };
        if diagnostic.help.is_some() {
            self.diagnostics.add(diagnostic);
        } else if let Some(meant) = synonym(space, name) {
            self.diagnostics.add(diagnostic.offer(span, meant));
        } else if matches!(space, Space::Kind | Space::Function)
            && let Some(term) = synonyms::term(name)
        {
            self.diagnostics.add(diagnostic.help(term.advice));
        } else {
            if space == Space::Kind {
                diagnostic.help = Some(format!(
                    "the kinds are {}",
                    listed(built_in_names(space), "and")
                ));
            }
            let declared = self
                .found
                .visible(scope)
                .flat_map(|scope| self.found.own_names(scope, space));
            self.diagnostics
                .add_misspelt(diagnostic, name, declared.chain(built_in_names(space)));
        }
        None
    }
}

/// The diagnostic for a second declaration of a name.
pub fn declared_twice(name: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(Code::Repeated, format!("`{name}` is declared twice"))
        .label(span, "declared again here")
        .label(first, "first declared here")
        .help("rename or remove one of them")
}

/// The module of the standard library that declares a template of this name.
fn module_with_template(name: &str) -> Option<&'static str> {
    let heading = format!("\ntemplate {name}(");
    LIBRARY
        .iter()
        .find(|(_, text)| text.contains(&heading))
        .map(|(module, _)| *module)
}

fn synonym(space: Space, name: &str) -> Option<&'static str> {
    match space {
        Space::Kind => synonyms::kind(name),
        Space::Function => synonyms::function(name),
        Space::Value | Space::Report => None,
    }
}

/// What a message calls a name in this space.
fn noun(space: Space) -> &'static str {
    match space {
        Space::Value | Space::Report => "name",
        Space::Function => "function",
        Space::Kind => "kind",
    }
}

fn built_in(space: Space, name: &str) -> Option<Target> {
    match space {
        Space::Value | Space::Report => Constant::from_name(name).map(Target::Constant),
        Space::Function => Builtin::from_name(name).map(Target::Builtin),
        Space::Kind => Kind::from_name(name).map(Target::Kind),
    }
}

fn built_in_names<'n>(space: Space) -> Vec<&'n str> {
    match space {
        Space::Value | Space::Report => Constant::ALL
            .iter()
            .map(|constant| constant.name())
            .chain(["true", "false"])
            .collect(),
        Space::Function => Builtin::ALL.iter().map(|builtin| builtin.name()).collect(),
        Space::Kind => Kind::declarable().map(Kind::name).collect(),
    }
}
