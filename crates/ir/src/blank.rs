//! Blanks: the empty cells of tables, and the `null`s and missing fields of JSON files.
//!
//! A blank goes through arithmetic, attributes and `var`s, and remembers its cell. The field that
//! it reaches at last can therefore name the place in the file.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use indexmap::IndexMap;
use serde::Serialize;

use crate::Value;

/// An empty cell. It prints as its place in the file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Blank {
    pub column: Arc<TableColumn>,
    /// Its row or line in the file, counted from 1.
    pub row: u32,
    /// In JSON, where in that line the `null` starts, or the record that lacks the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub character: Option<NonZeroU32>,
}

/// A column of a table's file or a field of a JSON file, shared by its blanks.
#[derive(Debug, PartialEq, Serialize)]
pub struct TableColumn {
    /// The path of the file, as the model writes it.
    pub path: String,
    pub name: String,
}

/// The names of the fields that hold formulas, by the spans of those formulas.
pub type FieldNames = IndexMap<Span, &'static str, foldhash::fast::RandomState>;

impl Blank {
    /// The blank that a built-in name stands for where it has no value. It is in no file.
    pub fn of_name(name: &str) -> Blank {
        let column = TableColumn {
            path: String::new(),
            name: name.to_owned(),
        };
        Blank {
            column: Arc::new(column),
            row: 0,
            character: None,
        }
    }

    /// The error for `subject`, written at `span`, which cannot do without a value.
    pub fn refusal(&self, subject: &str, span: Span) -> Diagnostic {
        let remedy = match self.character {
            _ if self.column.path.is_empty() => "",
            Some(_) => "fill in the value, or ",
            None => "fill in the cell, or ",
        };
        Diagnostic::error(Code::Blank, self.complaint(subject))
            .label(span, "this gets the blank")
            .help(format!(
                "{remedy}say what holds without it, as in `if has(x) {{ x }} else {{ 0 }}`",
            ))
    }

    /// The message of [`Blank::refusal`].
    pub fn complaint(&self, subject: &str) -> String {
        format!("{subject} needs a value, but {self} is blank")
    }
}

impl fmt::Display for Blank {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let TableColumn { path, name } = &*self.column;
        if path.is_empty() {
            return write!(f, "`{name}`");
        }
        let row = self.row;
        let Some(character) = self.character else {
            return write!(f, "`{path}`, row {row}, column `{name}`");
        };
        write!(f, "`{path}`, line {row}, column {character}")?;
        if !name.is_empty() {
            write!(f, ", field `{name}`")?;
        }
        Ok(())
    }
}

impl Value {
    pub fn is_blank(&self) -> bool {
        matches!(self, Value::Blank(_))
    }

    /// Whether it is a blank, or a statistic of no observations.
    pub fn is_absent(&self) -> bool {
        matches!(self, Value::Blank(_) | Value::Missing)
    }

    /// The blank that it is, or the first one in its lists and records.
    pub fn first_blank(&self) -> Option<&Blank> {
        match self {
            Value::Blank(blank) => Some(blank),
            Value::List(members) => members.iter().find_map(Value::first_blank),
            Value::Record(record) => record.values.iter().find_map(Value::first_blank),
            _ => None,
        }
    }

    /// Whether it is a statistic of no observations, or has one in its lists and records.
    pub(crate) fn holds_missing(&self) -> bool {
        match self {
            Value::Missing => true,
            Value::List(members) => members.iter().any(Value::holds_missing),
            Value::Record(record) => record.values.iter().any(Value::holds_missing),
            _ => false,
        }
    }
}
