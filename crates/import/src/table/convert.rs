//! From the text of each column to its values.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use diorama_base::diagnostic::did_you_mean;
use diorama_base::units::{Dimension, Unit};

use super::grid::{Grid, TextColumn};
use super::heading::column_name;
use super::layout::is_value;
use super::number::{Mark, Number, is_rounded_code};
use super::options::Settings;
use super::survey::{Content, Readings, Survey, flag, is_placeholder};
use super::{Cells, Column, TableError, quote};

/// What a bare 1 in a column stands for.
#[derive(Clone)]
pub struct Scale {
    /// How many of the unit.
    size: f64,
    pub unit: Unit,
}

impl Scale {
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
pub struct Reader<'g> {
    pub grid: &'g Grid,
    pub column: &'g TextColumn,
    pub settings: &'g Settings<'g>,
    pub scale: Option<Scale>,
    pub survey: Survey,
}

pub fn columns(grid: &Grid, settings: &Settings) -> Result<Vec<Column>, TableError> {
    for name in settings
        .text
        .iter()
        .chain(settings.units.iter().map(|(name, ..)| name))
    {
        check_column_exists(grid, name)?;
    }
    let mut readers = grid
        .columns
        .iter()
        .map(|column| Reader::new(grid, column, settings))
        .collect::<Result<Vec<_>, _>>()?;
    // One program wrote the file, so what the other columns agree on settles what a column leaves open.
    let marks = Readings::shared(readers.iter().map(|reader| reader.survey.marks));
    let orders = Readings::shared(readers.iter().map(|reader| reader.survey.orders));
    for reader in &mut readers {
        reader.survey.marks.narrow(marks);
        reader.survey.orders.narrow(orders);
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

impl<'g> Reader<'g> {
    fn new(
        grid: &'g Grid,
        column: &'g TextColumn,
        settings: &'g Settings,
    ) -> Result<Reader<'g>, TableError> {
        let heading = &column.heading;
        let from_header = heading.unit.clone().map(|unit| Scale { size: 1.0, unit });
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
            (None, Some(&(_, size, dimension))) => Some(Scale {
                size,
                unit: Unit::si(dimension),
            }),
            (own, _) => own,
        };
        let survey = if settings.keeps_as_text(&heading.name) {
            Survey::TEXT
        } else {
            Survey::new(column, scale.is_some(), settings.start.is_some())
        };
        Ok(Reader {
            grid,
            column,
            settings,
            scale,
            survey,
        })
    }

    pub fn name(&self) -> &str {
        &self.column.heading.name
    }

    fn cells(&self, all: &[Reader<'g>]) -> Result<Cells, TableError> {
        Ok(match self.survey.content {
            Content::Empty => Cells::Empty,
            Content::Text => {
                let mut known: HashSet<Arc<str>> = HashSet::new();
                Cells::Text(self.each(|_, cell| Ok(shared(&mut known, cell)))?)
            }
            Content::Flags => Cells::Flags(
                self.each(|_, cell| flag(cell).ok_or_else(|| self.stray(cell, "true or false")))?,
            ),
            Content::Numbers => self.numbers()?,
            Content::Dates | Content::Clocks => {
                let unit = self
                    .scale
                    .as_ref()
                    .map(|scale| scale.unit.clone())
                    .filter(|unit| unit.dimension() == Dimension::TIME);
                let values = if self.survey.content == Content::Dates {
                    self.dates(all)?
                } else {
                    self.clocks(all)?
                };
                Cells::Numbers {
                    values,
                    unit: unit.unwrap_or_else(|| Unit::si(Dimension::TIME)),
                }
            }
        })
    }

    /// Reads every filled cell, given with the index of its record, and adds the row to an error.
    pub fn each<T>(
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

    pub fn stray(&self, cell: &str, expected: &str) -> TableError {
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

    fn numbers(&self) -> Result<Cells, TableError> {
        if let Some(meant) = self
            .column
            .heading
            .misspelt_unit()
            .filter(|_| self.scale.is_none())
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
        let first_in_cell = || {
            self.column
                .cells()
                .filter(|cell| cell.ends_with(|c: char| !c.is_ascii_digit()) || cell.contains('^'))
                .find_map(|cell| Unit::parse_loosely(Number::parse(cell)?.unit))
        };
        let own = self.scale.as_ref().map(|scale| scale.unit.clone());
        let shown = own.or_else(first_in_cell);
        let dimension = shown.as_ref().map_or(Dimension::NONE, Unit::dimension);

        let values = self.each(|_, cell| {
            let number = Number::parse(cell).ok_or_else(|| self.stray(cell, "a number"))?;
            let count = self.count(&number, cell)?;
            let unit = (!number.unit.is_empty()).then(|| {
                &*units
                    .entry(number.unit)
                    .or_insert_with(|| Unit::parse_loosely(number.unit))
            });
            let value = match (unit, &self.scale) {
                (Some(Some(unit)), _) if unit.dimension() == dimension => unit.to_si(count),
                (Some(_), _) => return Err(self.stray(cell, &dimension.describe())),
                (None, Some(scale)) => scale.to_si(count),
                (None, None) => match &shown {
                    Some(unit) if count != 0.0 => {
                        let help = format!(
                            "give it one, or add `units: {{ {}: {} }}`",
                            self.name(),
                            unit.after("1")
                        );
                        return Err(self.refuse(
                            cell,
                            "has no unit, while other cells have one",
                            help,
                        ));
                    }
                    _ => count,
                },
            };
            if value.is_finite() {
                Ok(value)
            } else {
                Err(self.stray(cell, "a number of a usable size"))
            }
        })?;
        if shown.is_none() {
            self.refuse_day_numbers(&values)?;
            self.refuse_rounded_codes()?;
        }
        Ok(Cells::Numbers {
            values,
            unit: shown.unwrap_or_else(|| Unit::si(Dimension::NONE)),
        })
    }

    /// Different codes that a spreadsheet has rounded alike would be taken for one.
    fn refuse_rounded_codes(&self) -> Result<(), TableError> {
        let Some(record) = self.column.cells().position(is_rounded_code) else {
            return Ok(());
        };
        let help = format!(
            "export the column with all its digits; if these are amounts, add `units: {{ {}: 1 }}`",
            self.name()
        );
        let error = self.refuse(
            self.column.cell(record),
            "looks like a long code that a spreadsheet has rounded",
            help,
        );
        Err(error.in_row(self.grid.rows[record]))
    }

    /// The number before any unit.
    fn count(&self, number: &Number, cell: &str) -> Result<f64, TableError> {
        let mut marks = self.survey.marks.of(Mark::ALL);
        let mark = match (self.settings.mark, marks.next(), marks.next()) {
            (Some(mark), ..) | (None, Some(mark), None) => mark,
            _ => match Mark::ALL.map(|mark| number.value(mark)) {
                [Some(point), Some(comma)] if point != comma && !self.takes_point(cell) => {
                    let help = "add `decimal: \".\"` or `decimal: \",\"`";
                    let complaint = format!(
                        "is ambiguous: {point} with a decimal point, or {comma} with a decimal comma"
                    );
                    return Err(self.refuse(cell, &complaint, help));
                }
                _ => Mark::Point,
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

    /// Where commas separate the cells, `1.234` has a decimal point: that is what a clean file looks like.
    fn takes_point(&self, cell: &str) -> bool {
        cell.contains('.') && (self.grid.separator == b',' || self.grid.columns.len() == 1)
    }
}

/// One copy of each text, since a column of a million part names has few different ones.
fn shared(known: &mut HashSet<Arc<str>>, cell: &str) -> Arc<str> {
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
