//! What a `needs` or `by` formula may ask for, read from the formula alone.

use diorama_ir::{ElementId, Expr, Formula, Value};

/// The resources that a value of `needs` is sure to take.
pub fn resources_in(needs: &Value) -> Vec<ElementId> {
    match needs {
        Value::List(needs) => needs.iter().flat_map(resources_in).collect(),
        _ => needs.element().into_iter().collect(),
    }
}

/// The elements that stand in a formula for `needs`.
pub fn resources_named(needs: &Formula) -> Vec<ElementId> {
    let mut values: Vec<_> = needs
        .node
        .all()
        .filter_map(|node| {
            if let Expr::Constant(value) = node {
                Some(value)
            } else {
                None
            }
        })
        .collect();
    let mut named = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::List(members) => values.extend(members.iter()),
            Value::Any(members) => named.extend(members.iter()),
            _ => named.extend(value.element()),
        }
    }
    named
}

/// Whether a formula for `needs`, if there is one, may give this resource.
pub fn may_need(needs: &Option<Formula>, resource: ElementId) -> bool {
    needs
        .as_ref()
        .is_some_and(|needs| needs.constant().is_none_or(|value| names(value, resource)))
}

fn names(needs: &Value, resource: ElementId) -> bool {
    match needs {
        Value::List(needs) => needs.iter().any(|need| names(need, resource)),
        Value::Any(resources) => resources.contains(&resource),
        _ => needs.element() == Some(resource),
    }
}
