//! The first pass: maps every name to its declaration, and reports the errors that names alone can
//! tell.
//!
//! It looks at all the text, also at what is never evaluated, and needs no values. So an editor can
//! use it by itself.

mod expressions;
mod items;
mod names;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_syntax::tree::{Binding, Expr, Function, Name, Template};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::diagnostics::DiagnosticSink;
use super::modules::{ModuleId, Modules};
use crate::catalog::{Builtin, Constant, Kind};

pub use self::names::declared_twice;

/// Resolves every name in every module.
pub fn resolve<'a>(modules: &'a Modules, diagnostics: &mut DiagnosticSink) -> Resolution<'a> {
    let mut resolver = Resolver {
        modules,
        diagnostics,
        found: Resolution::default(),
    };
    for module in &modules.all {
        resolver.module(module);
    }
    resolver.found
}

/// The declarations and scopes of a model, and what each name in it means.
#[derive(Default)]
pub struct Resolution<'a> {
    /// Every declaration, by id.
    pub declarations: Vec<Declaration<'a>>,
    /// Every scope, by id.
    pub scopes: Vec<Scope<'a>>,
    /// The top-level scope of each module, by the module's id.
    pub module_scopes: Vec<ScopeId>,
    /// What the name at a span stands for, where it is used and where it is declared. A name that
    /// is missing here has been reported.
    pub targets: HashMap<Span, Target>,
    /// The scope that a construct opens. A function, template, loop or rule's `let` is known by the
    /// span of its name, a branch by that of its condition, and an `else` by that of the whole
    /// item.
    pub opened: HashMap<Span, ScopeId>,
    /// Calls and items with an error among their arguments or fields.
    pub flawed: HashSet<Span>,
    /// Names in units, such as the `h` of `6 m/h`, that are also declared as values.
    pub hidden_by_units: HashMap<Span, DeclarationId>,
    /// Members that are declared with indices, and so are a list even when there are none.
    pub indexed: HashSet<DeclarationId>,
    /// The names of the fields on the way to what a `has` asks for: `b` and `c` in `has(a.b.c)`.
    pub asked_by_has: HashSet<Span>,
    /// Whether an item was left out for an error, so that the model is not whole.
    pub has_gaps: bool,
    /// Whether that item is a `use`.
    pub lacks_module: bool,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Declared(DeclarationId),
    Constant(Constant),
    Builtin(Builtin),
    Kind(Kind),
}

/// The index of a declaration in [`Resolution::declarations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeclarationId(u32);

impl DeclarationId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The index of a scope in [`Resolution::scopes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub usize);

/// A name that a model declares.
pub struct Declaration<'a> {
    pub name: &'a Name,
    pub meaning: Meaning<'a>,
    pub scope: ScopeId,
    /// Its index among the declarations of its scope, and so among the slots of a frame.
    pub slot: usize,
}

/// What a declaration declares.
pub enum Meaning<'a> {
    Let(&'a Binding),
    Param(&'a Binding),
    /// A parameter, a loop's variable or a rule's `let`.
    Local,
    /// An element, a load type, a template's instance, a `var` or a `report`, or a family of them.
    Member {
        /// The top-level items of its file or template that hold its declarations.
        items: Vec<usize>,
    },
    Function(&'a Function),
    Template(&'a Template),
    Module(ModuleId),
    /// Something whose declaration has an error.
    Broken,
}

/// A space of names. Kinds, called functions and values do not get in each other's way. Nor does a
/// `report` that bears a value's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Value,
    Report,
    Function,
    Kind,
}

/// A lexical scope: a file, a template, a function, a loop, a branch or what follows a rule's
/// `let`.
#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    /// Its declarations, in the order of their slots.
    pub declarations: Vec<DeclarationId>,
    names: IndexMap<(Space, &'a str), DeclarationId, RandomState>,
    /// The files whose names it sees, if it is a file.
    imports: Vec<ScopeId>,
    /// For a file: whether a `use` failed, so that an unknown name may be no error.
    lacks_import: bool,
}

impl<'a> Resolution<'a> {
    /// Resolves an expression as if it stood at the top level of the model's own file, and gives
    /// its errors.
    pub fn add_expression(&mut self, modules: &'a Modules, expr: &'a Expr) -> Vec<Diagnostic> {
        let mut diagnostics = DiagnosticSink::default();
        let main = self.module_scopes[modules.main().0];
        let mut resolver = Resolver {
            modules,
            diagnostics: &mut diagnostics,
            found: std::mem::take(self),
        };
        resolver.expr(expr, main);
        *self = resolver.found;
        diagnostics.into_sorted()
    }

    pub fn declaration(&self, id: DeclarationId) -> &Declaration<'a> {
        &self.declarations[id.index()]
    }

    /// Whether a declaration has an error, so that its uses are to cause no more.
    fn is_broken(&self, id: DeclarationId) -> bool {
        matches!(self.declaration(id).meaning, Meaning::Broken)
    }

    /// The declaration that the name at this span stands for, if it is one of the model's.
    pub fn declared_at(&self, span: Span) -> Option<DeclarationId> {
        match self.targets.get(&span) {
            Some(&Target::Declared(id)) => Some(id),
            _ => None,
        }
    }

    /// What a scope itself declares under a name.
    pub fn own(&self, scope: ScopeId, space: Space, name: &str) -> Option<DeclarationId> {
        let find = |space| self.scopes[scope.0].names.get(&(space, name)).copied();
        find(space).or_else(|| (space == Space::Value).then(|| find(Space::Report))?)
    }

    /// The names that a scope itself declares.
    pub fn own_names(&self, scope: ScopeId, space: Space) -> impl Iterator<Item = &'a str> {
        let names = self.scopes[scope.0].names.keys();
        names
            .filter(move |(own, _)| *own == space || (*own, space) == (Space::Report, Space::Value))
            .map(|key| key.1)
    }

    /// The scopes that are seen from one, the nearest first.
    pub fn visible(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[scope.0].parent).flat_map(|scope| {
            std::iter::once(scope).chain(self.scopes[scope.0].imports.iter().copied())
        })
    }

    /// The nearest declaration of a name that is seen from a scope.
    pub fn find(&self, scope: ScopeId, space: Space, name: &str) -> Option<DeclarationId> {
        self.visible(scope)
            .find_map(|scope| self.own(scope, space, name))
    }
}

/// The state of the pass.
struct Resolver<'a, 'm> {
    modules: &'a Modules,
    diagnostics: &'m mut DiagnosticSink,
    /// What has been resolved so far.
    found: Resolution<'a>,
}
