//! A source's `arrivals`: a list of times, or a table whose columns give types and attributes.

mod columns;

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension, Unit};
use diorama_ir::{self as ir, LoadTypeId, Time, Value};
use diorama_syntax::tree::Name;
use foldhash::HashMap;

use super::fields::Fields;
use crate::catalog::source::{ARRIVALS, LOAD};
use crate::eval::builtin::TableOrigin;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::limits::MAX_TIME;
use crate::eval::types::{FieldTypes, Type};

/// The name of the column of arrival times.
const TIME_COLUMN: &str = "time";
/// The name of the column of load types.
const TYPE_COLUMN: &str = "load";

/// The value of `arrivals`, while it is being checked.
struct ArrivalTable<'f, 'e, 'a> {
    fields: &'f mut Fields<'e, 'a>,
    rows: Arc<[Value]>,
    /// The name and the type of each column. A plain list of times has none.
    columns: FieldTypes,
    /// The file, if the rows are a whole table.
    origin: Option<Rc<TableOrigin>>,
    span: Span,
}

/// Lowers `arrivals`. The rows are sorted by time, and keep their order in a tie.
pub fn lower(fields: &mut Fields) -> Result<ir::Arrivals, ErrorReported> {
    let value = fields.value(ARRIVALS)?;
    let span = fields.span(ARRIVALS);
    let Some(Value::List(rows)) = value.as_known().cloned() else {
        return Err(ErrorReported);
    };
    let columns = if let Type::Record(columns) = value.ty.innermost().0 {
        Some(columns.clone())
    } else {
        None
    };
    fields.ev.spend(rows.len(), span)?;
    let origin = fields.ev.origin(&rows);
    let mut table = ArrivalTable {
        fields,
        rows,
        columns: columns.clone().unwrap_or_default(),
        origin,
        span,
    };
    if columns.is_some() {
        table.check_time_column()?;
    }
    if table.rows.is_empty() && table.origin.is_some() {
        table.warn(
            Code::Empty,
            format!("{} has no rows, so no load arrives", table.title()),
            "check how it was exported",
        );
    }
    let times = table.times()?;
    let types = table.types()?;
    let attributes = if columns.is_some() {
        table.attributes(types.as_deref())?
    } else {
        Vec::new()
    };

    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by_key(|&row| times[row]);
    let column = |name: &str| {
        order
            .iter()
            .map(|&row| table.cell(row, name).clone())
            .collect()
    };
    Ok(ir::Arrivals {
        times: order.iter().map(|&row| times[row]).collect(),
        types: types.map(|types| order.iter().map(|&row| types[row]).collect()),
        attributes: attributes
            .iter()
            .map(|(id, name)| (*id, column(name)))
            .collect(),
    })
}

impl ArrivalTable<'_, '_, '_> {
    /// A cell. In a plain list of times, that is the row itself.
    fn cell(&self, row: usize, column: &str) -> &Value {
        match &self.rows[row] {
            Value::Record(record) => record.get(column).unwrap_or(&Value::Missing),
            time => time,
        }
    }

    /// The type of a column, if there is one of this name.
    fn column(&self, name: &str) -> Option<&Type> {
        self.columns
            .iter()
            .find(|(own, _)| **own == *name)
            .map(|(_, ty)| ty)
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|(name, _)| &**name)
    }

    /// The table as a message names it.
    fn title(&self) -> String {
        self.origin
            .as_ref()
            .map_or("`arrivals`".to_owned(), |origin| {
                format!("`{}`", origin.path)
            })
    }

    /// A row as a message names it.
    fn row_title(&self, row: usize) -> String {
        match &self.origin {
            Some(origin) => format!("{}, row {}", self.title(), origin.rows[row]),
            None => format!("`arrivals[{row}]`"),
        }
    }

    /// The title, with the row that names the columns.
    fn header(&self) -> String {
        self.origin.as_ref().map_or(self.title(), |origin| {
            format!("{}, row {}", self.title(), origin.header_row)
        })
    }

    fn warn(&mut self, code: Code, message: String, help: &str) {
        let warning = Diagnostic::warning(code, message)
            .label(self.span, "")
            .help(help);
        if self.origin.is_some() {
            self.fields.ev.diagnostics.add_remark(warning);
        } else {
            self.fields.ev.report(warning);
        }
    }

    fn refuse(&mut self, message: String, help: impl Into<String>) -> ErrorReported {
        self.fields.ev.report(
            Diagnostic::error(Code::Table, message)
                .label(self.span, "")
                .help(help),
        )
    }

    fn check_time_column(&mut self) -> Result<(), ErrorReported> {
        let Some(ty) = self.column(TIME_COLUMN) else {
            let help = match did_you_mean(TIME_COLUMN, self.names())
                .or(self.names().find(|name| name.contains("time")))
            {
                Some(near) => format!("is `{near}` meant? Rename it to `time`"),
                None => format!(
                    "its columns are {}; name the one with the arrival times `time`",
                    listed(self.names(), "and")
                ),
            };
            return Err(self.refuse(
                format!("{}: there is no column `time`", self.header()),
                help,
            ));
        };
        self.check_type(TIME_COLUMN, &ty.clone(), &Type::TIME)
    }

    /// Refuses a column whose type does not fit.
    fn check_type(
        &mut self,
        column: &str,
        found: &Type,
        wanted: &Type,
    ) -> Result<(), ErrorReported> {
        if found.fits(wanted) {
            return Ok(());
        }
        let help = match (found, wanted) {
            (&Type::NUMBER, &Type::Quantity(Some(dimension))) if self.origin.is_some() => {
                let unit = if dimension == Dimension::TIME {
                    "min".into()
                } else {
                    Unit::natural(1.0, dimension).text().to_owned()
                };
                format!(
                    "it has no unit: write the header as `{column} [{unit}]`, or give `table` `units: {{ {column}: 1 {unit} }}`"
                )
            }
            (Type::Text, Type::Quantity(_)) if self.origin.is_some() && column != TIME_COLUMN => {
                format!(
                    "correct the cells; to read those such as `007` as numbers, give `table` `units: {{ {column}: 1 }}`"
                )
            }
            (_, Type::Text) if self.origin.is_some() => {
                format!("to keep it as text, give `table` `text: [\"{column}\"]`")
            }
            _ if column == TIME_COLUMN => {
                "write times such as `90 s`, or dates with the option `start` of `table`".to_owned()
            }
            _ => {
                let help = "an attribute holds the same kind of value as its first one in the load type's `with`";
                help.to_owned()
            }
        };
        let wanted = wanted.describe();
        let found = found.describe();
        let first = (0..self.rows.len()).find(|&row| *self.cell(row, column) != Value::Missing);
        let row_title = first.map_or(self.header(), |row| self.row_title(row));
        Err(self.refuse(
            format!("{row_title}: the column `{column}` needs {wanted}, but holds {found}"),
            help,
        ))
    }

    /// The time of each row.
    fn times(&mut self) -> Result<Vec<Time>, ErrorReported> {
        let mut times = Vec::with_capacity(self.rows.len());
        for row in 0..self.rows.len() {
            match self.cell(row, TIME_COLUMN).number() {
                Some(seconds) if (0.0..=MAX_TIME).contains(&seconds) => {
                    times.push(Time::from_seconds(seconds))
                }
                other => return Err(self.refuse_time(row, other)),
            }
        }
        Ok(times)
    }

    fn refuse_time(&mut self, row: usize, seconds: Option<f64>) -> ErrorReported {
        let shown = units::show(seconds.unwrap_or_default(), Dimension::TIME);
        let (cause, help) = match seconds {
            None => (
                "the time is empty".to_owned(),
                "fill it in, or remove the row",
            ),
            Some(..0.0) => (
                format!("the time {shown} is before the start"),
                "remove it, or choose an earlier `start`",
            ),
            Some(_) => (
                format!("the time {shown} is past the limit of 100 years"),
                "check its unit, and `start`",
            ),
        };
        self.refuse(format!("{}: {cause}", self.row_title(row)), help)
    }

    /// The load type of each row, if there is a column for it.
    fn types(&mut self) -> Result<Option<Vec<LoadTypeId>>, ErrorReported> {
        match self.column(TYPE_COLUMN) {
            None => return Ok(None),
            Some(Type::Text | Type::LoadType | Type::Any) => {}
            Some(other) => {
                let message = format!(
                    "the column `load` of {} needs names of load types, but holds {}",
                    self.title(),
                    other.describe()
                );
                return Err(self.refuse(message, "rename the column, if it holds something else"));
            }
        }
        #[expect(
            clippy::mutable_key_type,
            reason = "the cells are texts or load types, which have no caches"
        )]
        let mut known = HashMap::default();
        let mut types = Vec::with_capacity(self.rows.len());
        for row in 0..self.rows.len() {
            let cell = self.cell(row, TYPE_COLUMN).clone();
            let id = match known.get(&cell) {
                Some(&id) => id,
                None => {
                    let id = self.load_type(row, &cell)?;
                    known.insert(cell, id);
                    id
                }
            };
            types.push(id);
        }
        Ok(Some(types))
    }

    /// The load type that a cell names. An empty one leaves it to the source's `load`.
    fn load_type(&mut self, row: usize, cell: &Value) -> Result<LoadTypeId, ErrorReported> {
        let value = match cell {
            Value::LoadType(id) => return Ok(*id),
            Value::Text(text) => {
                let name = Name {
                    text: text.to_string(),
                    span: self.span,
                };
                let prefix = format!("{}: ", self.row_title(row));
                let frame = self.fields.ev.entity(self.fields.id).frame.clone();
                Some(self.fields.ev.load_type_named(&name, &frame, &prefix)?)
            }
            _ => self.fields.given(LOAD),
        };
        if let Some(&Value::LoadType(id)) = value.as_ref().and_then(|value| value.as_known()) {
            return Ok(id);
        }
        let help = "fill it in, or give the source one type for such rows, as in `load: Carton`";
        Err(self.refuse(
            format!("{}: the load type is empty", self.row_title(row)),
            help,
        ))
    }
}
