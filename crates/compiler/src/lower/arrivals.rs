//! A source's `arrivals`: a list of times, or a table whose columns give types and attributes.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension, Unit};
use diorama_ir::{self as ir, AttributeId, Expr, LoadTypeId, Time, Value};
use diorama_syntax::tree::Name;
use indexmap::IndexMap;

use super::fields::Fields;
use crate::catalog::load::PROPERTIES;
use crate::catalog::source::{ARRIVALS, LOAD};
use crate::eval::attribute::Attribute;
use crate::eval::builtin::Origin;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::limits::MAX_TIME;
use crate::eval::numbering::Class;
use crate::eval::types::Type;

const TIME_COLUMN: &str = "time";
const TYPE_COLUMN: &str = "load";

struct Table<'f, 'e, 'a> {
    fields: &'f mut Fields<'e, 'a>,
    rows: Arc<[Value]>,
    /// None for a plain list of times.
    columns: Rc<[(Arc<str>, Type)]>,
    origin: Option<Rc<Origin>>,
    span: Span,
}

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
    let mut table = Table {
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

impl Table<'_, '_, '_> {
    fn cell(&self, row: usize, column: &str) -> &Value {
        match &self.rows[row] {
            Value::Record(record) => record.get(column).unwrap_or(&Value::Missing),
            time => time,
        }
    }

    fn column(&self, name: &str) -> Option<&Type> {
        self.columns
            .iter()
            .find(|(own, _)| **own == *name)
            .map(|(_, ty)| ty)
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|(name, _)| &**name)
    }

    fn title(&self) -> String {
        self.origin
            .as_ref()
            .map_or("`arrivals`".to_owned(), |origin| {
                format!("`{}`", origin.path)
            })
    }

    fn place(&self, row: usize) -> String {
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
        match self.origin {
            Some(_) => self.fields.ev.mistakes.add_remark(warning),
            None => _ = self.fields.ev.report(warning),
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
            _ => "an attribute holds the same kind of value as its first one in the load type's `with`".to_owned(),
        };
        let wanted = wanted.describe();
        let found = found.describe();
        let first = (0..self.rows.len()).find(|&row| *self.cell(row, column) != Value::Missing);
        let place = first.map_or(self.header(), |row| self.place(row));
        Err(self.refuse(
            format!("{place}: the column `{column}` needs {wanted}, but holds {found}"),
            help,
        ))
    }

    fn times(&mut self) -> Result<Vec<Time>, ErrorReported> {
        let time = |row| match self.cell(row, TIME_COLUMN).number() {
            Some(seconds) if (0.0..=MAX_TIME).contains(&seconds) => Ok(Time::from_seconds(seconds)),
            other => Err((row, other)),
        };
        (0..self.rows.len())
            .map(time)
            .collect::<Result<_, _>>()
            .map_err(|(row, seconds)| {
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
                self.refuse(format!("{}: {cause}", self.place(row)), help)
            })
    }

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
        let (mut known, count) = (HashMap::new(), self.rows.len());
        let load_type = |row| {
            let cell = self.cell(row, TYPE_COLUMN).clone();
            match known.get(&cell) {
                Some(&id) => Ok(id),
                None => self
                    .load_type(row, &cell)
                    .inspect(|&id| _ = known.insert(cell, id)),
            }
        };
        (0..count)
            .map(load_type)
            .collect::<Result<_, _>>()
            .map(Some)
    }

    fn load_type(&mut self, row: usize, cell: &Value) -> Result<LoadTypeId, ErrorReported> {
        let value = match cell {
            Value::LoadType(id) => return Ok(*id),
            Value::Text(text) => {
                let name = Name {
                    text: text.to_string(),
                    span: self.span,
                };
                let place = self.place(row);
                let frame = self.fields.ev.entity(self.fields.id).frame.clone();
                Some(
                    self.fields
                        .ev
                        .load_type_named(&name, &frame, &format!("{place}: "))?,
                )
            }
            _ => self.fields.given(LOAD),
        };
        if let Some(&Value::LoadType(id)) = value.as_ref().and_then(|value| value.as_known()) {
            return Ok(id);
        }
        let help = "fill it in, or give the source one type for such rows, as in `load: Carton`";
        Err(self.refuse(format!("{}: the load type is empty", self.place(row)), help))
    }

    /// The attributes that the columns fill, each with its name.
    fn attributes(
        &mut self,
        types: Option<&[LoadTypeId]>,
    ) -> Result<Vec<(AttributeId, Arc<str>)>, ErrorReported> {
        let mut declared: IndexMap<String, Vec<Attribute>> = IndexMap::new();
        // For each attribute of each type, whether its first value is fixed rather than drawn.
        let mut owners = HashMap::new();
        for load_type in self.possible_types(types)? {
            let ev = &mut *self.fields.ev;
            if ev.is_flawed(ev.load_entity(load_type)) {
                return Err(ErrorReported);
            }
            for attribute in ev.attributes_of(ev.load_entity(load_type))? {
                owners.insert(
                    (load_type, attribute.id),
                    ev.first_value(&attribute)?.as_known().is_some(),
                );
                declared
                    .entry(ev.attributes.name(attribute.id).to_owned())
                    .or_default()
                    .push(attribute);
            }
        }
        let mut filled = Vec::new();
        let mut unfilled = Vec::new();
        for (name, attributes) in &declared {
            // A header is read in lower case.
            let is_its = |column: &str| {
                column == name || (self.origin.is_some() && column == name.to_lowercase())
            };
            let Some((column, found)) = self
                .columns
                .iter()
                .find(|(column, _)| is_its(column))
                .cloned()
            else {
                unfilled.push((name.as_str(), &attributes[0]));
                continue;
            };
            for attribute in attributes {
                let ev = &mut *self.fields.ev;
                let first = ev.first_value(attribute)?.ty;
                let holder = ev.attribute_holder(attribute.id);
                ev.learn(holder.clone(), &found);
                let wanted = ev.held_type(|_| holder, &first);
                self.check_type(&column, &found, &wanted)?;
            }
            let id = attributes[0].id;
            let is_ever_fixed = owners
                .iter()
                .any(|(&(_, own), &is_fixed)| own == id && is_fixed);
            let is_fixed = |row: usize| {
                types.map_or(is_ever_fixed, |types| {
                    owners.get(&(types[row], id)) == Some(&true)
                })
            };
            self.warn_of_gaps(&column, is_fixed);
            filled.push((id, column));
        }
        let columns = self.columns.clone();
        let is_used = |name: &str| {
            [TIME_COLUMN, TYPE_COLUMN].contains(&name)
                || filled.iter().any(|(_, own)| **own == *name)
        };
        let unused: Vec<&str> = columns
            .iter()
            .map(|(name, _)| &**name)
            .filter(|name| !is_used(name))
            .collect();
        self.check_leftovers(&unused, &unfilled, types.is_some() || self.fields.has(LOAD))?;
        Ok(filled)
    }

    /// An empty cell leaves the value in `with`. That goes without saying for a draw, and for some empty texts or flags.
    fn warn_of_gaps(&mut self, column: &str, is_fixed: impl Fn(usize) -> bool) {
        let is_gap = |&row: &usize| *self.cell(row, column) == Value::Missing && is_fixed(row);
        let gaps: Vec<usize> = (0..self.rows.len()).filter(is_gap).collect();
        if let Some(&first) = gaps
            .first()
            .filter(|_| !matches!(self.column(column), Some(Type::Text | Type::Bool)))
        {
            let more = if gaps.len() > 1 {
                format!(" here and in {} more", gaps.len() - 1)
            } else {
                String::new()
            };
            let message = format!(
                "{}: `{column}` is empty{more}, so the value in `with` holds",
                self.place(first)
            );
            self.warn(
                Code::Gap,
                message,
                "fill in the cells, or give the attribute a distribution to draw from",
            );
        }
    }

    fn possible_types(
        &mut self,
        types: Option<&[LoadTypeId]>,
    ) -> Result<Vec<LoadTypeId>, ErrorReported> {
        fn gather(value: &Value, into: &mut Vec<LoadTypeId>) {
            match value {
                Value::LoadType(id) => into.push(*id),
                Value::List(members) => {
                    for member in members.iter() {
                        gather(member, into);
                    }
                }
                _ => {}
            }
        }
        let mut possible = types.unwrap_or_default().to_vec();
        if possible.is_empty() {
            match &*self.fields.formula(LOAD)?.node {
                Expr::Constant(value) => gather(value, &mut possible),
                Expr::Draw { parameters, .. }
                    if let Some(Expr::Constant(values)) =
                        parameters.first().map(|values| &**values) =>
                {
                    gather(values, &mut possible);
                }
                _ => possible.extend(
                    (0..self.fields.ev.numbering.all(Class::LoadType).len() as u32).map(LoadTypeId),
                ),
            }
        }
        possible.sort();
        possible.dedup();
        Ok(possible)
    }

    /// A misspelt or missing column must not leave an attribute at its first value unnoticed.
    fn check_leftovers(
        &mut self,
        unused: &[&str],
        unfilled: &[(&str, &Attribute)],
        has_type: bool,
    ) -> Result<(), ErrorReported> {
        let title = self.title();
        let wanted = unfilled
            .iter()
            .map(|(name, _)| *name)
            .chain(self.column(TYPE_COLUMN).is_none().then_some(TYPE_COLUMN));
        let is_slip = |column: &str, name: &str| {
            did_you_mean(column, [name]).is_some() && column.len().min(name.len()) > 2
        };
        for name in wanted {
            let is_doubtful = name == TYPE_COLUMN && has_type || self.is_assigned(name, unfilled);
            if let Some(column) = unused
                .iter()
                .find(|column| is_slip(column, name))
                .filter(|_| !is_doubtful)
            {
                let message = format!(
                    "{title} has no column `{name}`, but one named `{column}` that nothing takes"
                );
                return Err(
                    self.refuse(message, format!("did you mean `{name}`? Spell them alike"))
                );
            }
        }
        let mut missed = Vec::new();
        for (name, attribute) in unfilled {
            let is_fixed = self.fields.ev.first_value(attribute)?.as_known().is_some();
            if (is_fixed && !self.is_assigned(name, unfilled)) || !unused.is_empty() && !is_fixed {
                missed.push(*name);
            }
        }
        let is_telling = |column: &&str| PROPERTIES.contains(column) && *column != "id";
        let (message, help) = match (&missed[..], unused) {
            ([], []) => return Ok(()),
            ([], _) if has_type && unfilled.is_empty() && !unused.iter().any(is_telling) => return Ok(()),
            ([], _) => (
                format!("nothing takes the columns {} of {title}", listed(unused, "and")),
                "a column fills the attribute of its name in the load type's `with`, and `load` names the type"
                    .to_owned(),
            ),
            _ => (
                format!(
                    "{title} has no column for {}, so the value in `with` holds for every load",
                    listed(&missed, "or")
                ),
                match unused {
                    [] => "add the column; a value that is the same for all can be a `let`".to_owned(),
                    _ => format!("nothing takes {}: is one of those meant?", listed(unused, "or")),
                },
            ),
        };
        self.warn(Code::Column, message, &help);
        Ok(())
    }

    fn is_assigned(&self, name: &str, attributes: &[(&str, &Attribute)]) -> bool {
        attributes.iter().any(|(own, attribute)| {
            *own == name && self.fields.ev.attributes.assigned.contains(&attribute.id)
        })
    }
}
