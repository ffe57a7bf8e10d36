//! What becomes of a table's blank cells before the run.

use std::sync::Arc;

use diorama_base::source::Span;
use diorama_ir::{self as ir, FieldNames};
use foldhash::HashMap;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::value::{Form, Value};
use crate::catalog::FieldSpec;

/// The records of a table.
type Rows = Arc<[ir::Value]>;

/// What the evaluator keeps about blanks.
#[derive(Default)]
pub struct Blanks {
    /// Whether a table with a blank has been read. Until then, no value is searched for one.
    pub(super) are_possible: bool,
    /// The names of the fields that hold formulas, by span, for the message if one gives a blank in
    /// the run.
    fields: FieldNames,
    /// The rows of `arrivals` tables, each with its copy without blanks, by the address of the
    /// original. That is kept so that its address is not used again.
    arrivals: HashMap<usize, (Rows, Rows)>,
}

impl Evaluator<'_> {
    /// Refuses a value that is known to be a blank, or to hold one.
    pub(super) fn refuse_blank(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if !self.blanks.are_possible {
            return Ok(());
        }
        match known_blank(value) {
            Some(blank) => Err(self.report(blank.refusal(subject, span))),
            None => Ok(()),
        }
    }

    /// Refuses a blank in a field: now if the value is known, and otherwise when the run works it
    /// out.
    pub(super) fn guard_field(
        &mut self,
        name: &'static str,
        value: &Value,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if value.as_known().is_none() {
            self.blanks.fields.entry(span).or_insert(name);
        }
        if !self.blanks.are_possible {
            return Ok(());
        }
        self.refuse_blank(value, &format!("`{name}`"), span)
    }

    /// [`Self::guard_field`] for a field of the element at hand. Where a template passes its
    /// argument on, `span` is that of the argument, and the formula may have either span.
    pub(super) fn guard_own_field(
        &mut self,
        field: &FieldSpec,
        value: &Value,
        span: Span,
    ) -> Result<(), ErrorReported> {
        self.guard_field(field.name, value, span)?;
        let written = self
            .context
            .owner
            .and_then(|owner| self.written(owner, field));
        if let Some(written) = written
            && written.value.span != span
            && value.as_known().is_none()
        {
            self.guard_field(field.name, value, written.value.span)?;
        }
        Ok(())
    }

    /// The value for [`ir::Model::guarded_fields`].
    pub fn guarded_fields(&self) -> Option<Arc<FieldNames>> {
        self.blanks
            .are_possible
            .then(|| Arc::new(self.blanks.fields.clone()))
    }

    /// A source's `arrivals`, where an empty cell is no blank: it leaves the attribute to the load
    /// type's `with`.
    pub(super) fn arrivals_without_blanks(
        &mut self,
        arrivals: Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Some(ir::Value::List(rows)) = arrivals.as_known().filter(|_| self.blanks.are_possible)
        else {
            return Ok(arrivals);
        };
        let address = Arc::as_ptr(rows).addr();
        if !self.blanks.arrivals.contains_key(&address) {
            self.spend(rows.len(), span)?;
            // The checks of a whole table know its rows. Those of a list that is made from one do
            // not.
            if self.origin(rows).is_none()
                && let Some(blank) = rows.iter().find_map(blank_time)
            {
                let refusal = blank.refusal("the time of an arrival", span);
                return Err(self.report(refusal.help("fill it in, or remove the row")));
            }
            let cleared: Rows = rows.iter().map(with_gaps_for_blanks).collect();
            self.share_origin(rows, &cleared);
            self.blanks
                .arrivals
                .insert(address, (rows.clone(), cleared));
        }
        let (_, cleared) = &self.blanks.arrivals[&address];
        Ok(Value::known(
            arrivals.ty.clone(),
            ir::Value::List(cleared.clone()),
        ))
    }
}

/// The first blank among the known parts of a value.
fn known_blank(value: &Value) -> Option<&ir::Blank> {
    match &value.form {
        Form::Known(known) => known.first_blank(),
        Form::List(parts) | Form::Record(parts) => parts.iter().find_map(known_blank),
        _ => None,
    }
}

/// The blank that stands for the time of an arrival, which is a record or a bare time.
fn blank_time(arrival: &ir::Value) -> Option<&ir::Blank> {
    match arrival.field("time").unwrap_or(arrival) {
        ir::Value::Blank(blank) => Some(blank),
        _ => None,
    }
}

/// A row with [`ir::Value::Missing`] in place of each blank.
fn with_gaps_for_blanks(row: &ir::Value) -> ir::Value {
    match row {
        ir::Value::Record(record) if record.values.iter().any(ir::Value::is_blank) => {
            let cell = |value: &ir::Value| {
                if value.is_blank() {
                    ir::Value::Missing
                } else {
                    value.clone()
                }
            };
            let values = record.values.iter().map(cell).collect();
            ir::Value::Record(Arc::new(ir::Record {
                names: record.names.clone(),
                values,
            }))
        }
        _ => row.clone(),
    }
}
