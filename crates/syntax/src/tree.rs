//! The abstract syntax tree (AST).
//!
//! Every `Error` node, and every `broken` flag, stands for an error that the parser has reported,
//! so nothing more should be said about it. Operator and `else if` chains are flat and all else
//! counts toward the nesting limit, so a recursive walk is safe.

use diorama_base::source::Span;
use diorama_base::units::Unit;

/// The tree of one source file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    pub items: Vec<Item>,
}

/// An identifier, with its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A declaration, a route, a rule or a block of them: what a file or a template is made of.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub kind: ItemKind,
    /// The `///` comments above the item or at the end of its first line, without their slashes.
    pub doc: Option<String>,
    pub span: Span,
}

/// What an [`Item`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Let(Binding),
    Param(Binding),
    Report(Binding),
    /// `var n = 0`, or one of a family: `var n[i] = 0`.
    Var {
        name: Name,
        indices: Vec<Expr>,
        value: Expr,
    },
    Function(Function),
    Template(Template),
    /// `kind name[i] { … }`. Also `load Carton { … }`, `experiment name { … }` and the use of a
    /// template, since kinds are ordinary names.
    Element(Element),
    /// `run { … }` or `world { … }`; the name is always one of these two.
    Settings {
        name: Name,
        fields: Fields,
    },
    Route(Route),
    For {
        variable: Name,
        sequence: Expr,
        body: Vec<Item>,
    },
    If(Branches<Vec<Item>>),
    Use(Use),
    /// `on event { … }`. The event is an expression such as `out.enter` or `every(10 min)`.
    On {
        event: Expr,
        body: Vec<Statement>,
    },
    Expect(Expr),
    /// An item too broken to tell its shape. It may have been a route or a `use`.
    Error {
        /// The names that it seems to declare.
        declares: Vec<Name>,
    },
}

/// A name with its value: `name = value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: Name,
    pub value: Expr,
}

/// A function: `fn name(parameters) = body`.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Expr,
}

/// A template, which declares a new kind: `template name(parameters) { body }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Vec<Item>,
}

/// A parameter of a function or a template: `name: Annotation = default`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub annotation: Option<Name>,
    pub default: Option<Expr>,
}

/// The declaration of an element: `modules.kind name[indices] { fields }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// The modules that lead to the kind: `parts` in `parts.cell left`.
    pub modules: Vec<Name>,
    pub kind: Name,
    pub name: Name,
    pub indices: Vec<Expr>,
    pub fields: Fields,
}

/// What stands between the braces of an element, a route or a record. A name may appear twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    pub entries: Vec<Field>,
    /// Whether an entry was unreadable. If so, a field that seems to be missing may not be.
    pub broken: bool,
}

/// One entry between braces: `name: value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub value: Expr,
}

/// A route: `a -> b -> c { … }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The two or more stops. One that was unreadable is an [`ExprKind::Error`].
    pub stops: Vec<Expr>,
    pub fields: Fields,
}

/// An `if` of items, statements or values: `if a { … } else if b { … } else { … }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Branches<Body> {
    /// One or more conditions, each with its body.
    pub cases: Vec<(Expr, Body)>,
    /// The body of the `else`, which an expression always has.
    pub otherwise: Option<Body>,
}

/// An import: `use module as alias`.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub module: Module,
    pub module_span: Span,
    pub alias: Option<Name>,
}

/// What a [`Use`] imports.
#[derive(Clone, Debug, PartialEq)]
pub enum Module {
    /// `use "parts.flow"`.
    File(String),
    /// `use std.people`, with `std` as the first name.
    Library(Vec<Name>),
}

/// One step in the body of a rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

/// What a [`Statement`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Let(Binding),
    /// `target = value`, where the target is a name with any `.field` and `[index]` after it.
    Assign {
        target: Expr,
        value: Expr,
    },
    If(Branches<Vec<Statement>>),
    Error,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// The place of the expression. It includes any parentheses round it, which leave no node of
    /// their own.
    pub span: Span,
}

/// What an [`Expr`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A number literal, which is finite and not negative.
    Number(f64),
    Bool(bool),
    /// A text literal, with its escapes decoded.
    Text(String),
    Name(String),
    /// A number, a vector or a list, with a unit after it.
    Quantity {
        value: Box<Expr>,
        unit: Box<WrittenUnit>,
    },
    /// `(x, y)` or `(x, y, z)`.
    Vector(Vec<Expr>),
    List(Vec<Expr>),
    /// `[value for x in xs if c]`. The first clause is a `for`.
    Comprehension {
        value: Box<Expr>,
        clauses: Vec<Clause>,
    },
    /// `{ name: value }`.
    Record(Fields),
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    /// Operators of one precedence, applied from the left: `a - b + c`. A comparison or a power has
    /// just one link.
    Chain {
        first: Box<Expr>,
        rest: Vec<Link>,
    },
    /// `left == right +- tolerance`.
    Within {
        left: Box<Expr>,
        right: Box<Expr>,
        tolerance: Box<Expr>,
    },
    /// `start..end`, or `start..=end`.
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
    },
    /// `load is Carton`.
    Is {
        value: Box<Expr>,
        load_type: Box<Expr>,
    },
    /// `x as ft`.
    As {
        value: Box<Expr>,
        unit: Box<WrittenUnit>,
    },
    If(Box<Branches<Expr>>),
    /// `callee(arguments)`. Positional arguments come before named ones.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Argument>,
    },
    /// `target[index]`.
    Index {
        target: Box<Expr>,
        index: Box<Expr>,
    },
    /// `target.name`.
    Member {
        target: Box<Expr>,
        name: Name,
    },
    Error,
}

/// An operator of a chain, with the operand to its right.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub operator: BinaryOperator,
    pub operator_span: Span,
    pub operand: Expr,
}

/// A `for` or an `if` of a list comprehension.
#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    For { variable: Name, sequence: Expr },
    If(Expr),
}

/// An argument of a call: `value`, or `name: value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

/// A unit as it stands in the text. All its names are known units.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenUnit {
    pub unit: Unit,
    pub names: Vec<UnitName>,
    pub span: Span,
}

/// One name in a [`WrittenUnit`], such as the `h` of `m/h`.
#[derive(Clone, Debug, PartialEq)]
pub struct UnitName {
    pub name: Name,
    /// Whether it follows `/` or `*`, where the writer may have meant a quantity of the same name.
    pub follows_operator: bool,
}

/// A prefix operator: `-` or `not`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Negate,
    Not,
}

/// An operator of an [`ExprKind::Chain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}

impl Item {
    /// The name that the item declares, if it has one.
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            ItemKind::Let(binding) | ItemKind::Param(binding) | ItemKind::Report(binding) => {
                Some(&binding.name)
            }
            ItemKind::Var { name, .. } | ItemKind::Settings { name, .. } => Some(name),
            ItemKind::Function(function) => Some(&function.name),
            ItemKind::Template(template) => Some(&template.name),
            ItemKind::Element(element) => Some(&element.name),
            ItemKind::Use(usage) => usage.alias.as_ref(),
            _ => None,
        }
    }
}

impl Expr {
    /// The expression that stands for an error which has been reported.
    pub(crate) fn error(span: Span) -> Expr {
        Expr {
            kind: ExprKind::Error,
            span,
        }
    }
}

impl Parameter {
    /// The span from the name to the end of the annotation or the default.
    pub fn span(&self) -> Span {
        let last = self
            .default
            .as_ref()
            .map(|value| value.span)
            .or(self.annotation.as_ref().map(|name| name.span));
        last.map_or(self.name.span, |last| self.name.span.to(last))
    }
}

impl BinaryOperator {
    #[inline]
    pub fn is_comparison(self) -> bool {
        use BinaryOperator::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual
        )
    }

    /// The operator as a model writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOperator::Add => "+",
            BinaryOperator::Subtract => "-",
            BinaryOperator::Multiply => "*",
            BinaryOperator::Divide => "/",
            BinaryOperator::Power => "^",
            BinaryOperator::Equal => "==",
            BinaryOperator::NotEqual => "!=",
            BinaryOperator::Less => "<",
            BinaryOperator::LessOrEqual => "<=",
            BinaryOperator::Greater => ">",
            BinaryOperator::GreaterOrEqual => ">=",
            BinaryOperator::And => "and",
            BinaryOperator::Or => "or",
        }
    }
}
