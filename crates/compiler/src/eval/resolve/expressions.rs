//! Resolves expressions and statements, and checks the arguments of calls.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_syntax::tree::{Argument, Clause, Expr, ExprKind, Statement, StatementKind};

use super::{Meaning, Resolver, ScopeId, Space, Target};
use crate::catalog::Builtin;
use crate::eval::diagnostics::listed;

/// What a function takes.
struct Signature<'a> {
    name: &'a str,
    /// The name of each parameter, and whether it is required.
    parameters: Vec<(&'a str, bool)>,
    /// Whether it takes any number of arguments by position.
    takes_more: bool,
    /// Whether it takes named arguments beyond its parameters, as `lookup` does.
    takes_any_name: bool,
}

impl<'a> Resolver<'a, '_> {
    /// Resolves every name in an expression.
    pub(super) fn expr(&mut self, expr: &'a Expr, scope: ScopeId) {
        match &expr.kind {
            ExprKind::Number(_) | ExprKind::Bool(_) | ExprKind::Text(_) | ExprKind::Error => {}
            ExprKind::Name(_) | ExprKind::Member { .. } => {
                self.path(expr, Space::Value, scope);
            }
            ExprKind::Quantity { value, unit } => {
                self.expr(value, scope);
                // The evaluator warns if such a name turns out to be a quantity.
                for part in unit.names.iter().filter(|part| part.follows_operator) {
                    if let Some(id) = self.found.find(scope, Space::Value, &part.name.text) {
                        self.found.hidden_by_units.insert(part.name.span, id);
                    }
                }
            }
            ExprKind::Vector(members) | ExprKind::List(members) => {
                for expr in members.iter() {
                    self.expr(expr, scope);
                }
            }
            ExprKind::Comprehension { value, clauses } => {
                let mut scope = scope;
                for clause in clauses {
                    match clause {
                        Clause::For { variable, sequence } => {
                            self.expr(sequence, scope);
                            scope = self.open_with(variable, scope);
                        }
                        Clause::If(condition) => self.expr(condition, scope),
                    }
                }
                self.expr(value, scope);
            }
            ExprKind::Record(fields) => {
                if self.report_repeats(fields) {
                    self.found.flawed.insert(expr.span);
                }
                for field in fields.entries.iter() {
                    self.expr(&field.value, scope);
                }
            }
            ExprKind::Unary { operand: value, .. } | ExprKind::As { value, .. } => {
                self.expr(value, scope)
            }
            ExprKind::Chain { first, rest } => {
                self.expr(first, scope);
                for link in rest.iter() {
                    self.expr(&link.operand, scope);
                }
            }
            ExprKind::Within {
                left,
                right,
                tolerance,
            } => {
                for expr in [left, right, tolerance] {
                    self.expr(expr, scope);
                }
            }
            ExprKind::Range {
                start: first,
                end: second,
                ..
            }
            | ExprKind::Is {
                value: first,
                load_type: second,
            }
            | ExprKind::Index {
                target: first,
                index: second,
            } => {
                self.expr(first, scope);
                self.expr(second, scope);
            }
            ExprKind::If(branches) => {
                let cases = branches
                    .cases
                    .iter()
                    .flat_map(|(condition, value)| [condition, value]);
                for expr in cases.chain(&branches.otherwise) {
                    self.expr(expr, scope);
                }
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, expr.span, scope),
        }
    }

    /// Resolves a name, or a name inside a module. What a member of anything else is, only its
    /// value can tell.
    fn path(&mut self, expr: &'a Expr, space: Space, scope: ScopeId) -> Option<Target> {
        match &expr.kind {
            ExprKind::Name(name) => return self.refer(scope, space, name, expr.span),
            ExprKind::Member { target, name } => match self.path(target, Space::Value, scope) {
                Some(outer) if let Some(module) = self.module_of(outer) => {
                    return self.refer_inside(module, space, name);
                }
                Some(Target::Declared(id))
                    if matches!(self.found.declaration(id).meaning, Meaning::Broken) =>
                {
                    return None;
                }
                None if matches!(target.kind, ExprKind::Name(_)) => return None,
                _ => {}
            },
            ExprKind::Error => return None,
            _ => self.expr(expr, scope),
        }
        if space == Space::Function {
            let diagnostic = Diagnostic::error(Code::Call, "only a function can be called")
                .label(expr.span, "this is not the name of a function")
                .help("a function takes its subject as an argument, as in `len(list)`; to multiply, write `*`");
            self.diagnostics.add(diagnostic);
        }
        None
    }

    /// Resolves a call, and checks its arguments against the function's signature.
    fn call(&mut self, callee: &'a Expr, arguments: &'a [Argument], span: Span, scope: ScopeId) {
        let target = self.path(callee, Space::Function, scope);
        if let (Some(Target::Builtin(Builtin::Has)), [argument]) = (target, arguments) {
            self.note_asked(&argument.value);
        }
        let signature = match target {
            Some(Target::Builtin(builtin)) => Some(Signature {
                name: builtin.name(),
                parameters: builtin
                    .parameters()
                    .iter()
                    .zip(0..)
                    .map(|(&name, i)| (name, i < builtin.required()))
                    .collect(),
                takes_more: builtin.takes_more(),
                takes_any_name: builtin == Builtin::Lookup,
            }),
            Some(Target::Declared(id))
                if let Meaning::Function(function) = self.found.declaration(id).meaning =>
            {
                let parameters = function.parameters.iter();
                Some(Signature {
                    name: &function.name.text,
                    parameters: parameters
                        .map(|each| (each.name.text.as_str(), each.default.is_none()))
                        .collect(),
                    takes_more: false,
                    takes_any_name: false,
                })
            }
            _ => None,
        };
        if let Some(error) = signature.and_then(|signature| signature.check(arguments, span).err())
        {
            self.diagnostics.add(error);
            self.found.flawed.insert(span);
        }
        for argument in arguments.iter() {
            self.expr(&argument.value, scope);
        }
    }

    /// Notes the fields in the path that a `has` asks for.
    fn note_asked(&mut self, mut path: &Expr) {
        loop {
            let (owner, field) = match &path.kind {
                ExprKind::Member { target, name } => (target, name.span),
                ExprKind::Index { target, index } => (target, index.span),
                _ => return,
            };
            self.found.asked_by_has.insert(field);
            path = owner;
        }
    }

    /// Resolves the statements of a rule. Each `let` opens a scope for those after it.
    pub(super) fn statements(&mut self, statements: &'a [Statement], outer: ScopeId) {
        let mut scope = outer;
        for statement in statements {
            match &statement.kind {
                StatementKind::Let(binding) => {
                    self.expr(&binding.value, scope);
                    scope = self.open_with(&binding.name, scope);
                }
                StatementKind::Assign { target, value } => {
                    self.expr(target, scope);
                    self.expr(value, scope);
                }
                StatementKind::If(branches) => {
                    for (condition, body) in &branches.cases {
                        self.expr(condition, scope);
                        self.statements(body, scope);
                    }
                    if let Some(body) = &branches.otherwise {
                        self.statements(body, scope);
                    }
                }
                StatementKind::Error => {}
            }
        }
    }
}

impl Signature<'_> {
    /// Checks the number and the names of a call's arguments.
    fn check(&self, arguments: &[Argument], call: Span) -> Result<(), Diagnostic> {
        let function = self.name;
        let names = || self.parameters.iter().map(|&(name, _)| name);
        let error = |message: String, span| {
            let usage = format!(
                "it is called as `{function}({})`",
                names().collect::<Vec<_>>().join(", ")
            );
            Diagnostic::error(Code::Call, message)
                .label(span, "")
                .help(usage)
        };
        let by_position = arguments
            .iter()
            .take_while(|argument| argument.name.is_none())
            .count();
        let most = if self.takes_any_name {
            1
        } else {
            self.parameters.len()
        };
        if by_position > most && !self.takes_more {
            let plural = if most == 1 { "" } else { "s" };
            let message = format!(
                "`{function}` takes {most} argument{plural}, but this call has {by_position}"
            );
            return Err(error(message, arguments[most].value.span));
        }
        let mut given: Vec<&str> = names().take(by_position).collect();
        for name in arguments
            .iter()
            .filter_map(|argument| argument.name.as_ref())
        {
            if given.contains(&name.text.as_str()) {
                return Err(error(format!("`{}` is given twice", name.text), name.span));
            }
            if !self.takes_any_name && !names().any(|known| known == name.text) {
                let message = format!("`{function}` has no parameter `{}`", name.text);
                return Err(error(message, name.span).suggest(name.span, &name.text, names()));
            }
            given.push(&name.text);
        }
        let missing = self
            .parameters
            .iter()
            .filter(|(name, required)| *required && !given.contains(name));
        let missing: Vec<_> = missing.map(|&(name, _)| name).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(error(
            format!("`{function}` needs {}", listed(missing, "and")),
            call,
        ))
    }
}
