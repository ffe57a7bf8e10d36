//! Visits the parts of a tree, for tools that care about only a few of them.

use diorama_base::source::Span;

use super::tree::{
    Branches, Clause, Element, Expr, ExprKind, Field, Fields, Item, ItemKind, Parameter, Route,
    Statement, StatementKind,
};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Item(&'a Item),
    Statement(&'a Statement),
    Expr(&'a Expr),
}

/// Visits each node before its parts, which are skipped where `visit` gives `false`.
pub fn walk<'a>(items: &'a [Item], visit: &mut impl FnMut(Node<'a>) -> bool) {
    let mut pending: Vec<Node> = items.iter().rev().map(Node::Item).collect();
    while let Some(node) = pending.pop() {
        if visit(node) {
            let known = pending.len();
            node.add_parts(&mut pending);
            pending[known..].reverse();
        }
    }
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        match self {
            Node::Item(item) => item.span,
            Node::Statement(statement) => statement.span,
            Node::Expr(expr) => expr.span,
        }
    }

    pub fn element(self) -> Option<&'a Element> {
        if let Node::Item(Item {
            kind: ItemKind::Element(element),
            ..
        }) = self
        {
            Some(element)
        } else {
            None
        }
    }

    /// Those that stand directly between its braces.
    pub fn fields(self) -> &'a [Field] {
        match self {
            Node::Item(Item {
                kind:
                    ItemKind::Element(Element { fields, .. })
                    | ItemKind::Route(Route { fields, .. })
                    | ItemKind::Settings { fields, .. },
                ..
            })
            | Node::Expr(Expr {
                kind: ExprKind::Record(fields),
                ..
            }) => &fields.entries,
            _ => &[],
        }
    }

    fn add_parts(self, parts: &mut Vec<Node<'a>>) {
        match self {
            Node::Item(item) => item_parts(item, parts),
            Node::Expr(expr) => expr_parts(expr, parts),
            Node::Statement(statement) => match &statement.kind {
                StatementKind::Let(binding) => parts.push(Node::Expr(&binding.value)),
                StatementKind::Assign { target, value } => {
                    parts.extend([target, value].map(Node::Expr))
                }
                StatementKind::If(branches) => {
                    branch_parts(branches, parts, |body| body.iter().map(Node::Statement))
                }
                StatementKind::Error => {}
            },
        }
    }
}

fn values(fields: &Fields) -> impl Iterator<Item = Node<'_>> {
    fields.entries.iter().map(|field| Node::Expr(&field.value))
}

fn defaults(parameters: &[Parameter]) -> impl Iterator<Item = Node<'_>> {
    parameters
        .iter()
        .filter_map(|parameter| parameter.default.as_ref())
        .map(Node::Expr)
}

fn branch_parts<'a, Body, Nodes: IntoIterator<Item = Node<'a>>>(
    branches: &'a Branches<Body>,
    parts: &mut Vec<Node<'a>>,
    nodes: impl Fn(&'a Body) -> Nodes,
) {
    for (condition, body) in &branches.cases {
        parts.push(Node::Expr(condition));
        parts.extend(nodes(body));
    }
    parts.extend(branches.otherwise.iter().flat_map(nodes));
}

fn item_parts<'a>(item: &'a Item, parts: &mut Vec<Node<'a>>) {
    match &item.kind {
        ItemKind::Let(binding) | ItemKind::Param(binding) | ItemKind::Report(binding) => {
            parts.push(Node::Expr(&binding.value));
        }
        ItemKind::Var { indices, value, .. } => {
            parts.extend(indices.iter().chain([value]).map(Node::Expr))
        }
        ItemKind::Function(function) => {
            parts.extend(defaults(&function.parameters).chain([Node::Expr(&function.body)]))
        }
        ItemKind::Template(template) => {
            parts
                .extend(defaults(&template.parameters).chain(template.body.iter().map(Node::Item)));
        }
        ItemKind::Element(element) => parts.extend(
            element
                .indices
                .iter()
                .map(Node::Expr)
                .chain(values(&element.fields)),
        ),
        ItemKind::Settings { fields, .. } => parts.extend(values(fields)),
        ItemKind::Route(route) => parts.extend(
            route
                .stops
                .iter()
                .map(Node::Expr)
                .chain(values(&route.fields)),
        ),
        ItemKind::For { sequence, body, .. } => {
            parts.push(Node::Expr(sequence));
            parts.extend(body.iter().map(Node::Item));
        }
        ItemKind::If(branches) => branch_parts(branches, parts, |body| body.iter().map(Node::Item)),
        ItemKind::On { event, body } => {
            parts.push(Node::Expr(event));
            parts.extend(body.iter().map(Node::Statement));
        }
        ItemKind::Expect(condition) => parts.push(Node::Expr(condition)),
        ItemKind::Use(_) | ItemKind::Error { .. } => {}
    }
}

fn expr_parts<'a>(expr: &'a Expr, parts: &mut Vec<Node<'a>>) {
    match &expr.kind {
        ExprKind::Number(_)
        | ExprKind::Bool(_)
        | ExprKind::Text(_)
        | ExprKind::Name(_)
        | ExprKind::Error => {}
        ExprKind::Quantity { value: inner, .. }
        | ExprKind::As { value: inner, .. }
        | ExprKind::Unary { operand: inner, .. }
        | ExprKind::Member { target: inner, .. } => parts.push(Node::Expr(inner)),
        ExprKind::Vector(members) | ExprKind::List(members) => {
            parts.extend(members.iter().map(Node::Expr))
        }
        ExprKind::Comprehension { value, clauses } => {
            parts.push(Node::Expr(value));
            parts.extend(
                clauses
                    .iter()
                    .map(|(Clause::For { sequence: expr, .. } | Clause::If(expr))| {
                        Node::Expr(expr)
                    }),
            );
        }
        ExprKind::Record(fields) => parts.extend(values(fields)),
        ExprKind::Chain { first, rest } => {
            parts.push(Node::Expr(first));
            parts.extend(rest.iter().map(|link| Node::Expr(&link.operand)));
        }
        ExprKind::Within {
            left,
            right,
            tolerance,
        } => parts.extend([left, right, tolerance].map(|expr| Node::Expr(expr))),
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
        } => parts.extend([Node::Expr(first), Node::Expr(second)]),
        ExprKind::If(branches) => branch_parts(branches, parts, |value| [Node::Expr(value)]),
        ExprKind::Call { callee, arguments } => {
            parts.push(Node::Expr(callee));
            parts.extend(arguments.iter().map(|argument| Node::Expr(&argument.value)));
        }
    }
}

/// Where units stand, in written order.
pub fn unit_spans(items: &[Item]) -> Vec<Span> {
    let mut spans = Vec::new();
    walk(items, &mut |node| {
        if let Node::Expr(Expr {
            kind: ExprKind::Quantity { unit, .. } | ExprKind::As { unit, .. },
            ..
        }) = node
        {
            spans.push(unit.span);
        }
        true
    });
    spans.sort();
    spans
}
