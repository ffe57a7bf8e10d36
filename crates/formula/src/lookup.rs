//! Finds a row of a table, a field of a record, or a `var` of a family.

use std::borrow::Cow::{self, Borrowed, Owned};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_ir::{Index, Value, VarId};
use indexmap::Equivalent;

use crate::error::fault;

/// The `var` at `position` in a family.
pub fn chosen_var(among: &[VarId], position: &Value, span: Span) -> Result<VarId, Box<Diagnostic>> {
    let index = position
        .number()
        .filter(|index| *index >= 0.0 && index.fract() == 0.0);
    index
        .and_then(|index| among.get(index as usize))
        .copied()
        .ok_or_else(|| fault(span, "there is no such `var`"))
}

/// A field of a record, or of each record in a list. A blank passes through.
pub(crate) fn field<'a>(of: &'a Value, name: &str) -> Cow<'a, Value> {
    match of {
        Value::List(rows) => Owned(Value::List(
            rows.iter()
                .map(|row| field(row, name).into_owned())
                .collect(),
        )),
        Value::Blank(_) => Borrowed(of),
        _ => of.field(name).map_or(Owned(Value::Missing), Borrowed),
    }
}

/// Keys that hash as those of an [`Index`] do, so that a lookup need not copy them.
#[derive(Hash)]
pub(crate) struct BorrowedKeys<'k>(pub &'k [Cow<'k, Value>]);

impl Equivalent<Vec<Value>> for BorrowedKeys<'_> {
    #[inline]
    fn equivalent(&self, row: &Vec<Value>) -> bool {
        self.0.iter().map(|key| &**key).eq(row)
    }
}

/// The message for keys that match no row.
#[cold]
pub(crate) fn no_match(index: &Index, keys: &[Cow<Value>]) -> String {
    if let Some(blank) = keys.iter().find_map(|key| key.first_blank()) {
        return blank.complaint("the key");
    }
    let pairs = index
        .key_names
        .iter()
        .zip(keys)
        .map(|(name, key)| match &**key {
            Value::Text(text) => format!("{name}: {text:?}"),
            Value::Number(number) => format!("{name}: {number}"),
            Value::Bool(truth) => format!("{name}: {truth}"),
            _ => format!("this {name}"),
        });
    format!("nothing matches {}", pairs.collect::<Vec<_>>().join(", "))
}
