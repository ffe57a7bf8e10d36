//! Which formulas keep their value for a load while it waits, so that a queue can be indexed by it.

use diorama_ir::{AttributeId, Event, EventKind, Expr, Model, Property, Statement};

/// Whether the formula gives the same for a load however long that waits in a queue.
///
/// A rule changes only the load of its event. Of those events, just `uncover` can come while the
/// load is in a queue, since its tail may have hung over an earlier belt.
pub fn is_steady(formula: &Expr, model: &Model) -> bool {
    let is_set_on_uncover = |attribute| {
        model.rules.iter().any(|rule| {
            matches!(rule.event, Event::Of(_, EventKind::Uncover)) && sets(&rule.body, attribute)
        })
    };
    !formula.any(&|node| match node {
        Expr::OfLoad {
            property: Property::Attribute(attribute),
            ..
        } => is_set_on_uncover(*attribute),
        _ => node.varies_for_a_load(),
    })
}

fn sets(statements: &[Statement], attribute: AttributeId) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::SetAttribute(set, _) => *set == attribute,
        Statement::If {
            then, otherwise, ..
        } => sets(then, attribute) || sets(otherwise, attribute),
        Statement::Let(..) | Statement::SetVar(..) => false,
    })
}
