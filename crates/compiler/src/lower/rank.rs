//! Lowers ranks: `order`, `pick` and `priority`, each a quantity or a list of keys.

use std::sync::Arc;

use diorama_ir::{self as ir, Expr, Formula, Order, Rank};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::element::{ORDER, PICK};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

/// The queue discipline, from `order` or `pick`.
pub fn order(fields: &mut Fields) -> Result<Order, ErrorReported> {
    if fields.one_of(&[ORDER, PICK])? == Some(PICK) {
        return rank(fields, PICK).map(Order::Pick);
    }
    let value = fields.value(ORDER)?;
    match value.as_text() {
        Some("lifo") => Ok(Order::Lifo),
        Some(_) => Ok(Order::Fifo),
        None if value.ty == Type::Text => {
            let help =
                "turn the text into a number, as in `if load.class == \"A\" { 0 } else { 1 }`";
            Err(fields.refuse(
                ORDER,
                "a formula for `order` needs to give a number, but this gives a text",
                help,
            ))
        }
        None => rank(fields, ORDER).map(Order::OnEntry),
    }
}

/// The rank in a field, or `None` if it is left out or is written with its default.
pub fn optional(fields: &mut Fields, field: &FieldSpec) -> Result<Option<Rank>, ErrorReported> {
    let written = fields.optional(field)?;
    written.map(|_| rank(fields, field)).transpose()
}

fn rank(fields: &mut Fields, field: &FieldSpec) -> Result<Rank, ErrorReported> {
    let whole = fields.formula(field)?;
    if !fields.value(field)?.ty.is_keys() {
        return Ok(Rank { keys: vec![whole] });
    }
    let name = field.name;
    let Some(keys) = keys_of(&whole.node) else {
        let message = format!("the keys of `{name}` must be written out as a list");
        let help = "put what varies inside it, as in `[load.class, load.due]`";
        return Err(fields.refuse(field, message, help));
    };
    if keys.is_empty() || keys.len() > Rank::MAX_KEYS {
        let message = format!(
            "`{name}` takes from 1 to {} keys, but this has {}",
            Rank::MAX_KEYS,
            keys.len()
        );
        return Err(fields.refuse(field, message, "write it as in `[load.class, load.due]`"));
    }
    let span = whole.span;
    let keys = keys.into_iter().map(|node| Formula { node, span });
    Ok(Rank {
        keys: keys.collect(),
    })
}

/// Splits a formula that gives a list into one for each member. What they share is then evaluated
/// once for each, so it must not draw.
fn keys_of(list: &Expr) -> Option<Vec<Arc<Expr>>> {
    let draws = |shared: &Expr| shared.any(&|node| matches!(node, Expr::Draw { .. }));
    let constant = |value: ir::Value| Arc::new(Expr::Constant(value));
    match list {
        Expr::List(keys) => Some(keys.clone()),
        Expr::Constant(ir::Value::List(keys)) => Some(keys.iter().cloned().map(constant).collect()),
        Expr::Let { local, value, body } if !draws(value) => {
            let bound = keys_of(body)?.into_iter().map(|body| Expr::Let {
                local: *local,
                value: value.clone(),
                body,
            });
            Some(bound.map(Arc::new).collect())
        }
        Expr::If {
            condition,
            then,
            otherwise,
        } if !draws(condition) => {
            let then = keys_of(then)?;
            let otherwise = keys_of(otherwise)?;
            let key_or_zero = |keys: &[Arc<Expr>], index: usize| {
                let zero = || constant(ir::Value::Number(0.0));
                keys.get(index).cloned().unwrap_or_else(zero)
            };
            let branched = (0..then.len().max(otherwise.len())).map(|index| Expr::If {
                condition: condition.clone(),
                then: key_or_zero(&then, index),
                otherwise: key_or_zero(&otherwise, index),
            });
            Some(branched.map(Arc::new).collect())
        }
        _ => None,
    }
}
