//! Converts the text of each column to its values. Dates and clock times have their own modules.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use diorama_base::diagnostic::did_you_mean;
use diorama_base::units::{Dimension, Unit};

use super::grid::{Grid, TextColumn};
use super::heading::column_name;
use super::infer::{Candidates, CellType, Inference, is_placeholder, parse_flag};
use super::layout::is_value;
use super::number::{DecimalMark, Number, is_rounded_code};
use super::options::Settings;
use super::{Cells, Column, TableError, quote};

/// What a bare 1 in a column stands for.
#[derive(Clone)]
pub struct ColumnUnit {
    /// How many of `unit` it is.
    size: f64,
    pub unit: Unit,
}

impl ColumnUnit {
    /// A bare number of the column in SI.
    pub fn to_si(&self, count: f64) -> f64 {
        // Dividing by 100 gives the same `f64` as the unit `cm` does, and multiplying by 0.01 does not.
        let inverse = (1.0 / self.size).round();
        self.unit.to_si(if 1.0 / inverse == self.size {
            count / inverse
        } else {
            count * self.size
        })
    }
}

/// A column with all that is known about how to read it.
///
/// Its methods take the readers of all columns as `all`, since a time may have its date or its start in another.
pub struct ColumnReader<'g> {
    pub grid: &'g Grid,
    pub column: &'g TextColumn,
    pub settings: &'g Settings<'g>,
    /// The unit from the header or from the option `units`.
    pub scale: Option<ColumnUnit>,
    pub inferred: Inference,
}

/// The values of every column of a grid.
pub fn columns(grid: &Grid, settings: &Settings) -> Result<Vec<Column>, TableError> {
    let with_units = settings.units.iter().map(|(name, ..)| name);
    for name in settings.text.iter().chain(with_units) {
        check_column_exists(grid, name)?;
    }
    let mut readers = grid
        .columns
        .iter()
        .map(|column| ColumnReader::new(grid, column, settings))
        .collect::<Result<Vec<_>, _>>()?;
    // One program wrote the file, so what the other columns agree on settles what a column leaves open.
    let marks = Candidates::shared(readers.iter().map(|reader| reader.inferred.marks));
    let orders = Candidates::shared(readers.iter().map(|reader| reader.inferred.orders));
    for reader in &mut readers {
        reader.inferred.marks.narrow(marks);
        reader.inferred.orders.narrow(orders);
    }
    readers
        .iter()
        .map(|reader| {
            Ok(Column {
                name: reader.name().to_owned(),
                cells: reader.cells(&readers)?,
            })
        })
        .collect()
}

/// Refuses an option that names a column which the table does not have.
fn check_column_exists(grid: &Grid, name: &str) -> Result<(), TableError> {
    let names = || {
        grid.columns
            .iter()
            .map(|column| column.heading.name.as_str())
    };
    let wanted = column_name(name);
    if names().any(|known| known == wanted) {
        return Ok(());
    }
    let help = match did_you_mean(&wanted, names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(
            "the columns are {}",
            names().take(20).map(quote).collect::<Vec<_>>().join(", ")
        ),
    };
    Err(
        TableError::new(format!("there is no column {}", quote(name)), help)
            .in_row(grid.header_row),
    )
}

impl<'g> ColumnReader<'g> {
    fn new(
        grid: &'g Grid,
        column: &'g TextColumn,
        settings: &'g Settings,
    ) -> Result<ColumnReader<'g>, TableError> {
        let heading = &column.heading;
        let from_header = heading
            .unit
            .clone()
            .map(|unit| ColumnUnit { size: 1.0, unit });
        let given = settings
            .units
            .iter()
            .find(|(name, ..)| column_name(name) == heading.name);
        let scale = match (from_header, given) {
            (Some(own), Some(&(_, size, dimension)))
                if own.unit.dimension() != dimension
                    || (own.unit.factor() / size - 1.0).abs() > 1e-12 =>
            {
                let cause = format!(
                    "the header has `{}` in {}, but `units` says otherwise",
                    heading.name,
                    quote(&heading.note)
                );
                return Err(TableError::new(cause, "correct one of them").in_row(grid.header_row));
            }
            (None, Some(&(_, size, dimension))) => Some(ColumnUnit {
                size,
                unit: Unit::si(dimension),
            }),
            (own, _) => own,
        };
        let inferred = if settings.keeps_as_text(&heading.name) {
            Inference::TEXT
        } else {
            Inference::new(column, scale.is_some(), settings.start.is_some())
        };
        Ok(ColumnReader {
            grid,
            column,
            settings,
            scale,
            inferred,
        })
    }

    pub fn name(&self) -> &str {
        &self.column.heading.name
    }

    /// The values of the column, by the type that was inferred for it.
    fn cells(&self, all: &[ColumnReader<'g>]) -> Result<Cells, TableError> {
        Ok(match self.inferred.cell_type {
            CellType::Empty => Cells::Empty,
            CellType::Text => {
                let mut known: HashSet<Arc<str>> = HashSet::new();
                Cells::Text(self.map_cells(|_, cell| Ok(intern(&mut known, cell)))?)
            }
            CellType::Flags => Cells::Flags(self.map_cells(|_, cell| {
                parse_flag(cell).ok_or_else(|| self.wrong_type(cell, "true or false"))
            })?),
            CellType::Numbers => self.numbers()?,
            CellType::Dates => self.time_cells(self.dates(all)?),
            CellType::Clocks => self.time_cells(self.clocks(all)?),
        })
    }

    /// Seconds as cells, to be shown in the column's own unit if that is one of time.
    fn time_cells(&self, values: Vec<Option<f64>>) -> Cells {
        let unit = match &self.scale {
            Some(scale) if scale.unit.dimension() == Dimension::TIME => scale.unit.clone(),
            _ => Unit::si(Dimension::TIME),
        };
        Cells::Numbers { values, unit }
    }

    /// Reads every filled cell, given with the index of its record, and adds the row to an error.
    pub fn map_cells<T>(
        &self,
        mut read: impl FnMut(usize, &'g str) -> Result<T, TableError>,
    ) -> Result<Vec<Option<T>>, TableError> {
        let mut values = Vec::with_capacity(self.grid.rows.len());
        for (record, (cell, &row)) in self.column.cells().zip(&self.grid.rows).enumerate() {
            let value = (!cell.is_empty()).then(|| read(record, cell));
            values.push(value.transpose().map_err(|error| error.in_row(row))?);
        }
        Ok(values)
    }

    /// An error about one cell: "`x` in column `y` …".
    pub fn refuse(&self, cell: &str, complaint: &str, help: impl Into<String>) -> TableError {
        TableError::new(
            format!("{} in column `{}` {complaint}", quote(cell), self.name()),
            help,
        )
    }

    /// An error about one record's cell, with its row.
    pub fn refuse_record(
        &self,
        record: usize,
        complaint: &str,
        help: impl Into<String>,
    ) -> TableError {
        self.refuse(self.column.cell(record), complaint, help)
            .in_row(self.grid.rows[record])
    }

    /// The error for a cell that is not of the column's type. `expected` completes "is not …".
    pub fn wrong_type(&self, cell: &str, expected: &str) -> TableError {
        let as_text = format!("`text: [\"{}\"]`", self.name());
        let first = || self.grid.columns.iter().map(|column| column.cell(0));
        let is_first = self.column.cell(0) == cell;
        let help = if is_placeholder(cell) {
            format!(
                "have it count as empty with `empty: [\"{cell}\"]`, or keep the column as text with {as_text}"
            )
        } else if is_first && !first().any(is_value) {
            format!(
                "if this row names the columns, add `header: {}`; otherwise correct the cell",
                self.grid.rows[0]
            )
        } else if is_first && self.grid.rows.len() > 1 {
            let as_header = format!(
                "if this row names the columns, add `header: {}`",
                self.grid.rows[0]
            );
            format!(
                "correct or empty the cell, or keep the column as text with {as_text}; {as_header}"
            )
        } else {
            format!("correct or empty the cell, or keep the column as text with {as_text}")
        };
        self.refuse(cell, &format!("is not {expected}"), help)
    }

    /// Reads a column of numbers. Its unit is the header's or the option's, or else the first that a cell has.
    fn numbers(&self) -> Result<Cells, TableError> {
        if self.scale.is_none()
            && let Some(meant) = self.column.heading.misspelt_unit()
        {
            let cause = format!(
                "column `{}` has the unknown unit {}",
                self.name(),
                quote(&self.column.heading.note)
            );
            let help = format!(
                "did you mean `{meant}`? For plain numbers, add `units: {{ {}: 1 }}`",
                self.name()
            );
            return Err(TableError::new(cause, help).in_row(self.grid.header_row));
        }
        let mut units: HashMap<&str, Option<Unit>> = HashMap::new();
        let first_unit_in_cells = || {
            self.column
                .cells()
                .filter(|cell| cell.ends_with(|c: char| !c.is_ascii_digit()) || cell.contains('^'))
                .find_map(|cell| Unit::parse_loosely(Number::parse(cell)?.unit))
        };
        let own = self.scale.as_ref().map(|scale| scale.unit.clone());
        let display_unit = own.or_else(first_unit_in_cells);
        let dimension = display_unit
            .as_ref()
            .map_or(Dimension::NONE, Unit::dimension);

        let values = self.map_cells(|_, cell| {
            let number = Number::parse(cell).ok_or_else(|| self.wrong_type(cell, "a number"))?;
            let count = self.count(&number, cell)?;
            let value = if !number.unit.is_empty() {
                let unit = units
                    .entry(number.unit)
                    .or_insert_with(|| Unit::parse_loosely(number.unit));
                match unit {
                    Some(unit) if unit.dimension() == dimension => unit.to_si(count),
                    _ => return Err(self.wrong_type(cell, &dimension.describe())),
                }
            } else if let Some(scale) = &self.scale {
                scale.to_si(count)
            } else if let Some(unit) = &display_unit
                && count != 0.0
            {
                let help = format!(
                    "give it one, or add `units: {{ {}: {} }}`",
                    self.name(),
                    unit.after("1")
                );
                return Err(self.refuse(cell, "has no unit, while other cells have one", help));
            } else {
                count
            };
            if value.is_finite() {
                Ok(value)
            } else {
                Err(self.wrong_type(cell, "a number of a usable size"))
            }
        })?;
        if display_unit.is_none() {
            self.refuse_serial_dates(&values)?;
            self.refuse_rounded_codes()?;
        }
        Ok(Cells::Numbers {
            values,
            unit: display_unit.unwrap_or_else(|| Unit::si(Dimension::NONE)),
        })
    }

    /// Refuses long codes that a spreadsheet has rounded, since different ones would be taken for one.
    fn refuse_rounded_codes(&self) -> Result<(), TableError> {
        let Some(record) = self.column.cells().position(is_rounded_code) else {
            return Ok(());
        };
        let help = format!(
            "export the column with all its digits; if these are amounts, add `units: {{ {}: 1 }}`",
            self.name()
        );
        let complaint = "looks like a long code that a spreadsheet has rounded";
        Err(self.refuse_record(record, complaint, help))
    }

    /// The number before any unit, with the decimal mark that the option gives or the cells show.
    fn count(&self, number: &Number, cell: &str) -> Result<f64, TableError> {
        let mut marks = self.inferred.marks.of(DecimalMark::ALL);
        let mark = match (self.settings.mark, marks.next(), marks.next()) {
            (Some(mark), ..) | (None, Some(mark), None) => mark,
            _ => match DecimalMark::ALL.map(|mark| number.value(mark)) {
                [Some(point), Some(comma)] if point != comma && !self.takes_point(cell) => {
                    let help = "add `decimal: \".\"` or `decimal: \",\"`";
                    let complaint = format!(
                        "is ambiguous: {point} with a decimal point, or {comma} with a decimal comma"
                    );
                    return Err(self.refuse(cell, &complaint, help));
                }
                _ => DecimalMark::Point,
            },
        };
        number.value(mark).ok_or_else(|| {
            let source = if self.settings.mark.is_some() {
                "`decimal` says"
            } else {
                "the cells above it show"
            };
            let complaint = format!(
                "is not a number with `{}` as the decimal mark, which {source}",
                mark.sign()
            );
            self.refuse(
                cell,
                &complaint,
                "use one decimal mark throughout, and name it with `decimal:`",
            )
        })
    }

    /// Whether `1.234` has a decimal point though no cell shows it. That is so where commas separate the cells, or
    /// there is one column: that is what a clean file looks like.
    fn takes_point(&self, cell: &str) -> bool {
        cell.contains('.') && (self.grid.separator == b',' || self.grid.columns.len() == 1)
    }
}

/// Interns a cell's text, since a column of a million part names has few different ones. Its line ends become `\n`.
fn intern(known: &mut HashSet<Arc<str>>, cell: &str) -> Arc<str> {
    // Past this many, the column holds identifiers, and remembering them saves nothing.
    const MAX_REMEMBERED: usize = 1 << 16;
    if let Some(text) = known.get(cell) {
        return text.clone();
    }
    let text: Arc<str> = if cell.contains('\r') {
        cell.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        cell.into()
    };
    if known.len() < MAX_REMEMBERED {
        known.insert(text.clone());
    }
    text
}
