//! The crate's tests, and the notation in which they compare trees: text with every operation in
//! parentheses, every unit in angle brackets, and `?` for an error.

mod errors;
mod formatting;
mod robustness;
mod trees;

use diorama_base::source::FileId;

use super::tree::*;
use super::{parse, parse_expression};

const FILE: FileId = FileId(0);

fn join<T>(parts: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    parts.iter().map(show).collect::<Vec<_>>().join(separator)
}

fn show_branches<Body>(branches: &Branches<Body>, body: impl Fn(&Body) -> String) -> String {
    let cases = join(&branches.cases, " else ", |(condition, then)| {
        format!("if {} {{{}}}", show(condition), body(then))
    });
    cases
        + &branches
            .otherwise
            .as_ref()
            .map_or(String::new(), |otherwise| {
                format!(" else {{{}}}", body(otherwise))
            })
}

fn show_fields(fields: &Fields) -> String {
    let entries = join(&fields.entries, ", ", |field| {
        format!("{}: {}", field.name.text, show(&field.value))
    });
    format!("{{{entries}}}{}", if fields.broken { "?" } else { "" })
}

fn show(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Number(number) => number.to_string(),
        ExprKind::Bool(truth) => truth.to_string(),
        ExprKind::Text(text) => format!("{text:?}"),
        ExprKind::Name(name) => name.clone(),
        ExprKind::Quantity { value, unit } => format!("{}<{}>", show(value), unit.unit.text()),
        ExprKind::Vector(components) => format!("vector({})", join(components, ", ", show)),
        ExprKind::List(entries) => format!("[{}]", join(entries, ", ", show)),
        ExprKind::Comprehension { value, clauses } => {
            let clauses = join(clauses, " ", |clause| match clause {
                Clause::For { variable, sequence } => {
                    format!("for {} in {}", variable.text, show(sequence))
                }
                Clause::If(condition) => format!("if {}", show(condition)),
            });
            format!("[{} {clauses}]", show(value))
        }
        ExprKind::Record(fields) => show_fields(fields),
        ExprKind::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => format!("(-{})", show(operand)),
        ExprKind::Unary {
            operator: UnaryOperator::Not,
            operand,
        } => format!("(not {})", show(operand)),
        ExprKind::Chain { first, rest } => {
            format!(
                "({} {})",
                show(first),
                join(rest, " ", |l| format!(
                    "{} {}",
                    l.operator.symbol(),
                    show(&l.operand)
                ))
            )
        }
        ExprKind::Within {
            left,
            right,
            tolerance,
        } => {
            format!("({} == {} ± {})", show(left), show(right), show(tolerance))
        }
        ExprKind::Range {
            start,
            end,
            inclusive,
        } => {
            format!(
                "({}..{}{})",
                show(start),
                if *inclusive { "=" } else { "" },
                show(end)
            )
        }
        ExprKind::Is { value, load_type } => format!("({} is {})", show(value), show(load_type)),
        ExprKind::As { value, unit } => format!("({} as <{}>)", show(value), unit.unit.text()),
        ExprKind::If(branches) => show_branches(branches, show),
        ExprKind::Call { callee, arguments } => {
            let arguments = join(arguments, ", ", |argument| match &argument.name {
                Some(name) => format!("{}: {}", name.text, show(&argument.value)),
                None => show(&argument.value),
            });
            format!("{}({arguments})", show(callee))
        }
        ExprKind::Index { target, index } => format!("{}[{}]", show(target), show(index)),
        ExprKind::Member { target, name } => format!("{}.{}", show(target), name.text),
        ExprKind::Error => "?".to_owned(),
    }
}

fn show_statements(statements: &[Statement]) -> String {
    join(statements, "; ", |statement| match &statement.kind {
        StatementKind::Let(binding) => {
            format!("let {} = {}", binding.name.text, show(&binding.value))
        }
        StatementKind::Assign { target, value } => format!("{} = {}", show(target), show(value)),
        StatementKind::If(branches) => show_branches(branches, |body| show_statements(body)),
        StatementKind::Error => "?".to_owned(),
    })
}

fn show_items(items: &[Item]) -> String {
    let binding = |word: &str, binding: &Binding| {
        format!("{word} {} = {}", binding.name.text, show(&binding.value))
    };
    let indices = |indices: &[Expr]| join(indices, "", |index| format!("[{}]", show(index)));
    let parameters = |parameters: &[Parameter]| {
        join(parameters, ", ", |parameter| {
            let annotation = parameter
                .annotation
                .as_ref()
                .map_or(String::new(), |name| format!(": {}", name.text));
            let default = parameter
                .default
                .as_ref()
                .map_or(String::new(), |value| format!(" = {}", show(value)));
            format!("{}{annotation}{default}", parameter.name.text)
        })
    };
    join(items, "; ", |item| match &item.kind {
        ItemKind::Let(item) => binding("let", item),
        ItemKind::Param(item) => binding("param", item),
        ItemKind::Report(item) => binding("report", item),
        ItemKind::Var {
            name,
            indices: keys,
            value,
        } => format!("var {}{} = {}", name.text, indices(keys), show(value)),
        ItemKind::Function(f) => format!(
            "fn {}({}) = {}",
            f.name.text,
            parameters(&f.parameters),
            show(&f.body)
        ),
        ItemKind::Template(t) => {
            format!(
                "template {}({}) {{{}}}",
                t.name.text,
                parameters(&t.parameters),
                show_items(&t.body)
            )
        }
        ItemKind::Element(e) => {
            let modules = join(&e.modules, "", |module| format!("{}.", module.text));
            format!(
                "{modules}{} {}{} {}",
                e.kind.text,
                e.name.text,
                indices(&e.indices),
                show_fields(&e.fields)
            )
        }
        ItemKind::Settings { name, fields } => format!("{} {}", name.text, show_fields(fields)),
        ItemKind::Route(route) => format!(
            "{} {}",
            join(&route.stops, " -> ", show),
            show_fields(&route.fields)
        ),
        ItemKind::For {
            variable,
            sequence,
            body,
        } => {
            format!(
                "for {} in {} {{{}}}",
                variable.text,
                show(sequence),
                show_items(body)
            )
        }
        ItemKind::If(branches) => show_branches(branches, |body| show_items(body)),
        ItemKind::Use(item) => {
            let alias = item
                .alias
                .as_ref()
                .map_or(String::new(), |alias| format!(" as {}", alias.text));
            match &item.module {
                Module::File(path) => format!("use {path:?}{alias}"),
                Module::Library(path) => {
                    format!("use {}{alias}", join(path, ".", |name| name.text.clone()))
                }
            }
        }
        ItemKind::On { event, body } => format!("on {} {{{}}}", show(event), show_statements(body)),
        ItemKind::Expect(condition) => format!("expect {}", show(condition)),
        ItemKind::Error { declares } => {
            format!("?({})", join(declares, ", ", |name| name.text.clone()))
        }
    })
}
