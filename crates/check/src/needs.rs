//! Reads which resources a formula for `needs`, `by`, `take` or `give` names.

use std::collections::BTreeMap;

use diorama_ir::{ElementId, Expr, Formula, Function, ListFunction, Model, Value};
use indexmap::IndexSet;

/// A number of units for each of some resources.
pub type Units = BTreeMap<ElementId, u32>;

/// The resources that stand in a formula.
pub struct Named {
    pub resources: IndexSet<ElementId>,
    /// Whether it can give no others, as it could by way of an attribute, a `var` or a table.
    pub is_complete: bool,
}

impl Named {
    pub fn by<'f>(formulas: impl IntoIterator<Item = &'f Formula>) -> Named {
        let mut nodes: Vec<_> = formulas.into_iter().map(|formula| &*formula.node).collect();
        let mut values = Vec::new();
        let mut is_complete = true;
        while let Some(node) = nodes.pop() {
            match node {
                Expr::Constant(value) => values.push(value),
                Expr::If {
                    then, otherwise, ..
                } => nodes.extend([&**then, otherwise]),
                Expr::Call {
                    function: Function::List(ListFunction::Index),
                    ..
                } => nodes.extend(node.parts().into_iter().take(1)),
                Expr::List(_) => nodes.extend(node.parts()),
                Expr::Live { .. } => {}
                _ => {
                    is_complete = false;
                    nodes.extend(node.parts());
                }
            }
        }
        let mut resources = IndexSet::new();
        while let Some(value) = values.pop() {
            match value {
                Value::Element(element) => {
                    resources.insert(*element);
                }
                Value::Any(elements) => resources.extend(elements.iter().copied()),
                Value::List(members) => values.extend(members.iter()),
                _ => {}
            }
        }
        Named {
            resources,
            is_complete,
        }
    }
}

/// The resources that some `take` names.
pub fn taken(model: &Model) -> Named {
    let takes = model.routes.iter().filter_map(|route| route.take.as_ref());
    Named::by(takes.map(|take| &take.needs))
}

/// The units that a value is sure to stand for, which leaves out the choices of `any(…)`.
pub fn sure_units(value: &Value) -> Units {
    count_units(value, false)
}

/// The most units of each resource that a value can stand for.
pub fn possible_units(value: &Value) -> Units {
    count_units(value, true)
}

fn count_units(value: &Value, counts_choices: bool) -> Units {
    let mut units = Units::new();
    let mut values = vec![value];
    while let Some(value) = values.pop() {
        let resources = match value {
            Value::Element(resource) => std::slice::from_ref(resource),
            Value::Any(resources) if counts_choices => resources,
            Value::List(members) => {
                values.extend(members.iter());
                continue;
            }
            _ => continue,
        };
        for resource in resources {
            *units.entry(*resource).or_default() += 1;
        }
    }
    units
}
