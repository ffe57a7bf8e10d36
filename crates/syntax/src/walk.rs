//! Traversal of the syntax tree, for tools that care about only a few kinds of node.

use diorama_base::source::Span;

use super::tree::{
    Branches, Clause, Element, Expr, ExprKind, Field, Fields, Item, ItemKind, Parameter, Route,
    Statement, StatementKind,
};

/// A reference to any node of the tree.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Item(&'a Item),
    Statement(&'a Statement),
    Expr(&'a Expr),
}

/// Visits the nodes depth first, in written order, each before its children. Where `visit` gives
/// `false`, the children are skipped.
pub fn walk<'a>(items: &'a [Item], visit: &mut impl FnMut(Node<'a>) -> bool) {
    let mut pending: Vec<Node> = items.iter().rev().map(Node::Item).collect();
    while let Some(node) = pending.pop() {
        if visit(node) {
            let first_child = pending.len();
            node.add_children(&mut pending);
            pending[first_child..].reverse();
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

    /// The element that this node declares, if it is such an item.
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

    /// The fields that stand directly between the node's braces.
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

    fn add_children(self, children: &mut Vec<Node<'a>>) {
        match self {
            Node::Item(item) => item_children(item, children),
            Node::Expr(expr) => expr_children(expr, children),
            Node::Statement(statement) => match &statement.kind {
                StatementKind::Let(binding) => children.push(Node::Expr(&binding.value)),
                StatementKind::Assign { target, value } => {
                    children.extend([target, value].map(Node::Expr))
                }
                StatementKind::If(branches) => {
                    branch_children(branches, children, |body| body.iter().map(Node::Statement))
                }
                StatementKind::Error => {}
            },
        }
    }
}

fn field_values(fields: &Fields) -> impl Iterator<Item = Node<'_>> {
    fields.entries.iter().map(|field| Node::Expr(&field.value))
}

fn defaults(parameters: &[Parameter]) -> impl Iterator<Item = Node<'_>> {
    parameters
        .iter()
        .filter_map(|parameter| parameter.default.as_ref())
        .map(Node::Expr)
}

/// Adds the conditions of an `if`, and the `nodes` of each body.
fn branch_children<'a, Body, Nodes: IntoIterator<Item = Node<'a>>>(
    branches: &'a Branches<Body>,
    children: &mut Vec<Node<'a>>,
    nodes: impl Fn(&'a Body) -> Nodes,
) {
    for (condition, body) in &branches.cases {
        children.push(Node::Expr(condition));
        children.extend(nodes(body));
    }
    children.extend(branches.otherwise.iter().flat_map(nodes));
}

fn item_children<'a>(item: &'a Item, children: &mut Vec<Node<'a>>) {
    match &item.kind {
        ItemKind::Let(binding) | ItemKind::Param(binding) | ItemKind::Report(binding) => {
            children.push(Node::Expr(&binding.value));
        }
        ItemKind::Var { indices, value, .. } => {
            children.extend(indices.iter().chain([value]).map(Node::Expr))
        }
        ItemKind::Function(function) => {
            children.extend(defaults(&function.parameters));
            children.push(Node::Expr(&function.body));
        }
        ItemKind::Template(template) => {
            children.extend(defaults(&template.parameters));
            children.extend(template.body.iter().map(Node::Item));
        }
        ItemKind::Element(element) => {
            children.extend(element.indices.iter().map(Node::Expr));
            children.extend(field_values(&element.fields));
        }
        ItemKind::Settings { fields, .. } => children.extend(field_values(fields)),
        ItemKind::Route(route) => {
            children.extend(route.stops.iter().map(Node::Expr));
            children.extend(field_values(&route.fields));
        }
        ItemKind::For { sequence, body, .. } => {
            children.push(Node::Expr(sequence));
            children.extend(body.iter().map(Node::Item));
        }
        ItemKind::If(branches) => {
            branch_children(branches, children, |body| body.iter().map(Node::Item))
        }
        ItemKind::On { event, body } => {
            children.push(Node::Expr(event));
            children.extend(body.iter().map(Node::Statement));
        }
        ItemKind::Expect(condition) => children.push(Node::Expr(condition)),
        ItemKind::Use(_) | ItemKind::Error { .. } => {}
    }
}

fn expr_children<'a>(expr: &'a Expr, children: &mut Vec<Node<'a>>) {
    match &expr.kind {
        ExprKind::Number(_)
        | ExprKind::Bool(_)
        | ExprKind::Text(_)
        | ExprKind::Name(_)
        | ExprKind::Error => {}
        ExprKind::Quantity { value: inner, .. }
        | ExprKind::As { value: inner, .. }
        | ExprKind::Unary { operand: inner, .. }
        | ExprKind::Member { target: inner, .. } => children.push(Node::Expr(inner)),
        ExprKind::Vector(members) | ExprKind::List(members) => {
            children.extend(members.iter().map(Node::Expr))
        }
        ExprKind::Comprehension { value, clauses } => {
            children.push(Node::Expr(value));
            for clause in clauses {
                match clause {
                    Clause::For { sequence, .. } => children.push(Node::Expr(sequence)),
                    Clause::If(condition) => children.push(Node::Expr(condition)),
                }
            }
        }
        ExprKind::Record(fields) => children.extend(field_values(fields)),
        ExprKind::Chain { first, rest } => {
            children.push(Node::Expr(first));
            children.extend(rest.iter().map(|link| Node::Expr(&link.operand)));
        }
        ExprKind::Within {
            left,
            right,
            tolerance,
        } => children.extend([left, right, tolerance].map(|expr| Node::Expr(expr))),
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
        } => children.extend([Node::Expr(first), Node::Expr(second)]),
        ExprKind::If(branches) => branch_children(branches, children, |value| [Node::Expr(value)]),
        ExprKind::Call { callee, arguments } => {
            children.push(Node::Expr(callee));
            children.extend(arguments.iter().map(|argument| Node::Expr(&argument.value)));
        }
    }
}

/// The span of every unit, in written order.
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
