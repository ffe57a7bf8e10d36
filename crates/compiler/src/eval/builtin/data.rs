//! `table` and `has`, and the cache of files and of what is computed from long lists.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{MAX_TABLE_BYTES, Span, unreadable};
use diorama_import::dxf;
use diorama_import::table::{self, Cells, Options, Table};
use diorama_ir::{self as ir, Blank, Function, Index, TableColumn};
use foldhash::HashMap;

use super::Call;
use super::json::JsonRecord;
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::modules::beside;
use crate::eval::types::Type;
use crate::eval::value::Value;

/// A cache of what has been read, or computed from long lists, so that a loop does not do it again.
/// Lists are known by their address, and kept so that it is not used for another.
#[derive(Default)]
pub struct DataCache {
    /// The value of each file, by its path and the options that it was read with.
    files: HashMap<(PathBuf, String), Result<Value, ErrorReported>>,
    /// The file that each table's rows come from.
    origins: HashMap<usize, Rc<TableOrigin>>,
    /// The columns that have been taken from tables, by name.
    columns: HashMap<(usize, String), (Rows, ir::Value)>,
    /// The hash indices that `lookup` has built, by the names of their keys.
    pub(super) indices: HashMap<(usize, Vec<String>), (Rows, Arc<Index>)>,
    /// Each DXF file as it has been parsed, since a model takes its layers one by one.
    pub(super) drawings: HashMap<PathBuf, Rc<dxf::Document>>,
    /// The types of the records in JSON files, by the address of their fields.
    pub(super) json_records: HashMap<usize, JsonRecord>,
}

/// The records of a table.
type Rows = Arc<[ir::Value]>;

/// Where the records of a table come from.
pub struct TableOrigin {
    pub path: String,
    /// The number of the row that names the columns.
    pub header_row: u32,
    /// The number in the file of each record's row.
    pub rows: Vec<u32>,
}

/// The length up to which a list is gone through again, and not cached.
pub(super) const MAX_UNCACHED_LEN: usize = 16;

/// The identity of a list, by which the cache knows it.
pub(super) fn address(rows: &Arc<[ir::Value]>) -> usize {
    Arc::as_ptr(rows).addr()
}

impl Evaluator<'_> {
    /// The file that these rows come from, if they are a whole table.
    pub fn origin(&self, rows: &Arc<[ir::Value]>) -> Option<Rc<TableOrigin>> {
        self.data.origins.get(&address(rows)).cloned()
    }

    /// Notes that `copy` has the rows of the same file as `rows`, if those come from one.
    pub(in crate::eval) fn share_origin(&mut self, rows: &Rows, copy: &Rows) {
        if let Some(origin) = self.origin(rows) {
            self.data.origins.insert(address(copy), origin);
        }
    }

    /// `has(x)`.
    pub(super) fn has(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        self.apply(Function::Has, &[&given.value], Type::Bool, call.span)
    }

    /// `table(path, …)`: reads a CSV file as a list of records.
    pub(super) fn table(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [path] = call.required()?;
        let written = self.known_text(call, "path", path);
        let options = self.table_options(call);
        let written = written?;
        let options = options?;
        self.once_per_file(
            beside(self.sources, path.span.file, &written),
            format!("{options:?}"),
            |this, file| {
                let bytes = this
                    .files
                    .read(file, MAX_TABLE_BYTES)
                    .map_err(|error| unreadable(file, &error).label(path.span, ""))?;
                let table = table::read(&bytes, &options)
                    .map_err(|error| error.diagnostic(&written, call.span))?;
                Ok(this.records(table, written))
            },
        )
    }

    /// The value of a file that is read with these options. `read` is called only the first time.
    pub(super) fn once_per_file(
        &mut self,
        file: PathBuf,
        options: String,
        read: impl FnOnce(&mut Self, &Path) -> Result<Value, Diagnostic>,
    ) -> Result<Value, ErrorReported> {
        let key = (file, options);
        if let Some(known) = self.data.files.get(&key) {
            return known.clone();
        }
        let value = read(self, &key.0).map_err(|error| self.report(error));
        self.data.files.insert(key, value.clone());
        value
    }

    /// The argument `name`, as a text that is known before the run.
    pub(super) fn known_text(
        &mut self,
        call: Call,
        name: &str,
        given: &ArgumentValue,
    ) -> Result<String, ErrorReported> {
        self.require(&call.part(name), &Type::Text, &given.value.ty, given.span)?;
        self.require_known(&given.value, &call.part(name), given.span)?;
        given
            .value
            .as_text()
            .map(str::to_owned)
            .ok_or_else(|| self.report_missing(&call.part(name), given.span))
    }

    /// The argument `name`, if it is given, as one text or a list of them.
    pub(super) fn known_texts(
        &mut self,
        call: Call,
        name: &str,
    ) -> Result<Option<Vec<String>>, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(None);
        };
        let values = given
            .value
            .members()
            .map_or(vec![given.value.clone()], |members| {
                members.iter().collect()
            });
        self.try_each(values, |this, value| {
            this.known_text(call, name, &ArgumentValue { value, ..*given })
        })
        .map(Some)
    }

    fn table_options(&mut self, call: Call) -> Result<Options, ErrorReported> {
        let [start, encoding, separator, decimal, dates] =
            ["start", "encoding", "separator", "decimal", "dates"].map(|name| {
                call.optional(name)
                    .map(|given| self.known_text(call, name, given))
                    .transpose()
            });
        let mut options = Options {
            start: start?,
            encoding: encoding?,
            separator: separator?,
            decimal: decimal?,
            dates: dates?,
            ..Options::default()
        };
        if let Some(given) = call.optional("header") {
            let row = self.require_whole(&given.value, &call.part("header"), given.span)?;
            let row = u32::try_from(row).ok().filter(|row| *row > 0);
            let row = row.ok_or_else(|| "rows count from 1".to_owned());
            options.header = Some(self.or_report(row, given.span)?);
        }
        if call.optional("footer").is_some() {
            options.footer = Some(self.known_flag(call, "footer", false)?);
        }
        for (name, texts) in [("text", &mut options.text), ("empty", &mut options.empty)] {
            *texts = self.known_texts(call, name)?.unwrap_or_default();
        }
        if let Some(given) = call.optional("units") {
            let wanted = "a record such as `{ time: 1 min }`";
            let Type::Record(fields) = &given.value.ty else {
                return Err(self.mismatch(
                    &call.part("units"),
                    wanted,
                    &given.value.ty,
                    given.span,
                ));
            };
            options.units = self.try_each(fields.iter(), |this, (name, ty)| {
                match given.value.field(name).and_then(|size| size.as_number()) {
                    Some(size) => Ok((name.to_string(), size, ty.dimension().unwrap_or_default())),
                    None => Err(this.mismatch(&call.part("units"), wanted, ty, given.span)),
                }
            })?;
        }
        Ok(options)
    }

    /// A table as a list of records, with a blank for each empty cell.
    fn records(&mut self, table: Table, path: String) -> Value {
        let Table {
            columns,
            header_row,
            rows,
        } = table;
        let names: Arc<[Arc<str>]> = columns
            .iter()
            .map(|column| column.name.as_str().into())
            .collect();
        let types = columns.iter().map(|column| match &column.cells {
            Cells::Numbers { unit, .. } => Type::of(unit.dimension()),
            Cells::Text(_) => Type::Text,
            Cells::Flags(_) => Type::Bool,
            Cells::Empty => Type::Any,
        });
        let ty = Type::list(Type::record(names.iter().cloned().zip(types)));
        let source = |column: &table::Column| {
            Arc::new(TableColumn {
                path: path.clone(),
                name: column.name.clone(),
            })
        };
        let sources: Vec<_> = columns.iter().map(source).collect();
        let record = |row: usize| {
            let cells = columns.iter().map(|column| match &column.cells {
                Cells::Numbers { values, .. } => values[row].map(ir::Value::Number),
                Cells::Text(texts) => texts[row].clone().map(ir::Value::Text),
                Cells::Flags(flags) => flags[row].map(ir::Value::Bool),
                Cells::Empty => None,
            });
            let values = cells.zip(&sources).map(|(cell, column)| {
                cell.unwrap_or_else(|| {
                    ir::Value::Blank(Blank {
                        column: column.clone(),
                        row: rows[row],
                        character: None,
                    })
                })
            });
            let values = values.collect();
            ir::Value::Record(Arc::new(ir::Record {
                names: names.clone(),
                values,
            }))
        };
        let records: Arc<[ir::Value]> = (0..rows.len()).map(record).collect();
        // Only blanks hold on to their column.
        self.blanks.are_possible |= sources.iter().any(|column| Arc::strong_count(column) > 1);
        self.data.origins.insert(
            address(&records),
            Rc::new(TableOrigin {
                path,
                header_row,
                rows,
            }),
        );
        Value::known(ty, ir::Value::List(records))
    }

    /// The list of one field of each record.
    pub(in crate::eval) fn column(
        &mut self,
        rows: &Arc<[ir::Value]>,
        name: &str,
        span: Span,
    ) -> Result<ir::Value, ErrorReported> {
        let key = (address(rows), name.to_owned());
        if let Some((_, column)) = self.data.columns.get(&key) {
            return Ok(column.clone());
        }
        self.spend(rows.len(), span)?;
        let cell = |row: &ir::Value| match row {
            ir::Value::Blank(_) => row.clone(),
            _ => row.field(name).cloned().unwrap_or(ir::Value::Missing),
        };
        let column = ir::Value::List(rows.iter().map(cell).collect());
        if rows.len() > MAX_UNCACHED_LEN {
            self.data
                .columns
                .insert(key, (rows.clone(), column.clone()));
        }
        Ok(column)
    }
}
