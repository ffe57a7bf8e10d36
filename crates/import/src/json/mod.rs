//! Reads JSON files as records and lists. `docs/layouts.md` has the rules.
//!
//! The members of a list must share a type, which JSON does not ask of them. So `parse` builds a tree, and gathers
//! one [`Schema`] for all values that stand at like places in it. `fill` then gives each record every field of its
//! schema, with blanks for those that it lacks. `serde_json` knows the syntax.

mod fill;
mod parse;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{self, Span};
use diorama_ir::Value;
use encoding_rs::UTF_8;
use indexmap::IndexMap;

use crate::file_error::file_error;

/// The largest file, in bytes.
pub const MAX_BYTES: u64 = 64 << 20;
/// The most values, with the blanks that are filled in.
const MAX_VALUES: usize = 5_000_000;
/// How deep lists and records may nest.
const MAX_DEPTH: usize = 50;
/// The most fields and lists in the schema.
const MAX_SCHEMA_PARTS: usize = 10_000;

/// A file that has been read.
#[derive(Debug)]
pub struct Document {
    /// Its records lack the fields that are [`Schema::Unreadable`].
    pub value: Value,
    pub schema: Schema,
    pub has_blanks: bool,
}

/// What the values at like places have in common, such as those of one field in a list of records.
#[derive(Debug, Default)]
pub enum Schema {
    /// There is no value but `null`.
    #[default]
    Blank,
    Bool,
    Number,
    Text,
    List(Box<Schema>),
    /// The fields of all the records, in the order in which they first appear.
    Record(IndexMap<Arc<str>, Schema>),
    /// The values have no type in the language. That is an error only for a model that reads them.
    Unreadable(Box<JsonError>),
}

impl Schema {
    /// Why its values cannot be read, if they or the members of their lists cannot.
    pub fn fault(&self) -> Option<&JsonError> {
        match self {
            Schema::Unreadable(fault) => Some(fault),
            Schema::List(member) => member.fault(),
            _ => None,
        }
    }
}

/// Reads the bytes of a JSON file. Its blanks name it as `path`.
pub fn read(bytes: &[u8], path: &str) -> Result<Document, JsonError> {
    let text = source::decode(bytes, UTF_8).map_err(|error| JsonError {
        place: None,
        cause: error.to_string(),
        help: "save it as JSON text, in UTF-8",
    })?;
    let (tree, schema) = parse::parse(&text)?;
    if let Some(fault) = schema.fault() {
        return Err(fault.clone());
    }
    fill::fill(tree, schema, path)
}

/// A place in a file. Lines and their characters count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Why a file, or a field in it, cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonError {
    pub place: Option<Place>,
    pub cause: String,
    /// What to try.
    pub help: &'static str,
}

impl JsonError {
    fn at(place: Place, cause: impl Into<String>, help: &'static str) -> JsonError {
        JsonError {
            place: Some(place),
            cause: cause.into(),
            help,
        }
    }

    fn too_many_values(place: Place) -> JsonError {
        let millions = MAX_VALUES / 1_000_000;
        JsonError::at(
            place,
            format!("the file has more than the limit of {millions} million values and blanks"),
            "export a smaller part, or save long lists as CSV for `table`",
        )
    }

    /// The error as one about the text at `span`, in a model that names the file as `path`.
    pub fn diagnostic(&self, path: &str, span: Span) -> Diagnostic {
        file_error(path, self.place, &self.cause, span).help(self.help)
    }
}
