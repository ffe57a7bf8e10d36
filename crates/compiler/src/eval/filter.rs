//! Narrows a comprehension such as `[… for r in rows if r.group == g]` by a hash index, so that
//! going through a table once for each group does not cost rows times groups.
//!
//! The index only passes over rows that are sure to fail. The others take their turn as usual.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::source::Span;
use diorama_ir as ir;
use diorama_syntax::tree::{BinaryOperator, Clause, Expr, ExprKind, Name};
use foldhash::HashMap;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::resolve::DeclarationId;
use super::types::Type;
use super::value::Members;

/// The fewest rows for which an index is worth making.
const MIN_ROWS: usize = 16;

/// The list that each `for` clause went through last, by the span of its variable.
#[derive(Default)]
pub struct FilterIndices(HashMap<Span, ColumnIndex>);

/// The rows of a list by their value in one field.
struct ColumnIndex {
    rows: Arc<[ir::Value]>,
    /// The positions of the rows with each key. `None` if some row has no key.
    positions: Option<HashMap<Key, Vec<usize>>>,
}

/// A value that equals no other key. A fraction is none, since `==` forgives rounding.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Text(Arc<str>),
    Whole(i64),
    /// An empty cell, which equals nothing.
    Blank,
}

/// A condition that is or starts with `row.field == wanted`, where `wanted` is the same for all rows.
struct Filter<'a> {
    field: &'a str,
    wanted: &'a Expr,
    /// The steps in which it refuses a row.
    steps: usize,
}

impl<'a> Evaluator<'a> {
    /// The positions of the members that may pass the first of the `clauses` after a `for`. `None`
    /// if all must be tried. The steps of the others are counted, so an index moves no limit.
    pub(super) fn candidates(
        &mut self,
        (variable, sequence): (&Name, Span),
        members: &Members,
        clauses: &'a [Clause],
        frame: &Rc<Frame>,
    ) -> Result<Option<Vec<usize>>, ErrorReported> {
        if let Members::Known(rows, row_type) = members
            && rows.len() >= MIN_ROWS
            && self.inputs.watched.is_empty()
            && let Some(Clause::If(condition)) = clauses.first()
            && let Some(row) = self.resolution.declared_at(variable.span)
            && let Some(filter) = self.filter(condition, row)
            && let Some((_, ty @ (Type::Text | Type::Quantity(_)))) = row_type.field(filter.field)
            && let wanted = self.eval(filter.wanted, frame)?
            && wanted.ty.fits(ty)
            && let Some(key @ (Key::Text(_) | Key::Whole(_))) = wanted.as_known().and_then(Key::of)
            && let Some(positions) = self.filters.positions(variable.span, rows, filter.field)
        {
            let candidates = positions.get(&key).cloned().unwrap_or_default();
            self.spend((rows.len() - candidates.len()) * filter.steps, sequence)?;
            return Ok(Some(candidates));
        }
        Ok(None)
    }

    /// A condition on the variable `row` as a filter, if it is one.
    fn filter(&self, condition: &'a Expr, row: DeclarationId) -> Option<Filter<'a>> {
        let ExprKind::Chain { first, rest } = &condition.kind else {
            return None;
        };
        let sides = |cell: &'a Expr, wanted: &'a Expr| {
            let ExprKind::Member { target, name } = &cell.kind else {
                return None;
            };
            let is_of_row = self.resolution.declared_at(target.span) == Some(row);
            Some(Filter {
                field: is_of_row.then_some(&name.text)?,
                wanted,
                // The turn, the comparison, the row and its field.
                steps: 4 + self.steady_steps(wanted, row)?,
            })
        };
        match &rest[..] {
            [link] if link.operator == BinaryOperator::Equal => {
                sides(first, &link.operand).or_else(|| sides(&link.operand, first))
            }
            [link, ..] if link.operator == BinaryOperator::And => {
                let mut filter = self.filter(first, row)?;
                filter.steps += 1;
                Some(filter)
            }
            _ => None,
        }
    }

    /// The steps of an expression that only reads and calculates, and does not read `row`. `None`
    /// for any other.
    fn steady_steps(&self, expr: &Expr, row: DeclarationId) -> Option<usize> {
        let steps = |part| self.steady_steps(part, row);
        match &expr.kind {
            ExprKind::Number(_) | ExprKind::Text(_) => Some(1),
            ExprKind::Name(_) => (self.resolution.declared_at(expr.span) != Some(row)).then_some(1),
            ExprKind::Member { target, .. } => Some(1 + steps(target)?),
            ExprKind::Index { target, index } => Some(steps(target)? + steps(index)?),
            ExprKind::Chain { first, rest } => {
                let mut total = 1 + steps(first)?;
                for link in rest {
                    total += steps(&link.operand).filter(|_| !link.operator.is_comparison())?;
                }
                Some(total)
            }
            _ => None,
        }
    }
}

impl FilterIndices {
    /// The positions of the rows by their key in a field, for the `for` clause at `variable`. They
    /// are kept until it goes through another list.
    fn positions(
        &mut self,
        variable: Span,
        rows: &Arc<[ir::Value]>,
        field: &str,
    ) -> Option<&HashMap<Key, Vec<usize>>> {
        let new = || ColumnIndex {
            rows: rows.clone(),
            positions: positions_by_key(rows, field),
        };
        let index = self.0.entry(variable).or_insert_with(new);
        if !Arc::ptr_eq(&index.rows, rows) {
            *index = new();
        }
        index.positions.as_ref()
    }
}

fn positions_by_key(rows: &[ir::Value], field: &str) -> Option<HashMap<Key, Vec<usize>>> {
    let mut positions = HashMap::<_, Vec<_>>::default();
    for (position, row) in rows.iter().enumerate() {
        let key = Key::of(row.field(field)?)?;
        positions.entry(key).or_default().push(position);
    }
    Some(positions)
}

impl Key {
    fn of(value: &ir::Value) -> Option<Key> {
        match *value {
            ir::Value::Text(ref text) => Some(Key::Text(text.clone())),
            ir::Value::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                Some(Key::Whole(number as i64))
            }
            ir::Value::Blank(_) => Some(Key::Blank),
            _ => None,
        }
    }
}
