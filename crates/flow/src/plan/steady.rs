//! Which formulas keep their value for a load while it waits or rides, so that loads can be indexed
//! by it.

use diorama_ir::{AttributeId, Event, EventKind, Expr, Model, Property, Statement};

/// Whether the formula's value for a load can change only at an event of the element that the load
/// is in, or as it reaches a sensor.
///
/// A rule changes only the load of its event. Of those events, just `uncover` can come at any point
/// of a belt, or after the load has left it.
pub fn is_steady(formula: &Expr, model: &Model) -> bool {
    let is_set_on_uncover = |attribute| {
        model.rules.iter().any(|rule| {
            matches!(rule.event, Event::Of(_, EventKind::Uncover)) && sets(&rule.body, attribute)
        })
    };
    !formula.any(&|node| match node {
        Expr::Draw { .. } => true,
        Expr::OfLoad { property, .. } => match property {
            Property::Age => true,
            Property::Attribute(attribute) => is_set_on_uncover(*attribute),
            _ => false,
        },
        _ => node.reads_run(),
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
