//! `json`, and what is special about the records that it gives.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::unreadable;
use diorama_import::json::{self, JsonError, Schema};
use diorama_syntax::tree::Name;

use super::Call;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::modules::beside;
use crate::eval::types::Type;
use crate::eval::value::Value;

/// What a type of record in a JSON file has beside its fields. The file's value, which is cached,
/// keeps the type alive.
pub struct JsonRecord {
    /// The path of the file, as the model writes it.
    path: Rc<str>,
    /// The fields that are left out of the type, each with the reason.
    unreadable: Vec<(Arc<str>, JsonError)>,
}

impl JsonRecord {
    /// The error for reading this field, if it is in the file but cannot be read.
    pub fn refusal(&self, name: &Name) -> Option<Diagnostic> {
        let mut unreadable = self.unreadable.iter();
        let (_, fault) = unreadable.find(|(own, _)| **own == *name.text)?;
        Some(fault.diagnostic(&self.path, name.span))
    }
}

impl Evaluator<'_> {
    /// `json(path)`: reads a file as records and lists.
    pub(super) fn json(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [path] = call.required()?;
        let written = self.known_text(call, "path", path)?;
        let file = beside(self.sources, path.span.file, &written);
        self.once_per_file(file, "json".to_owned(), |this, file| {
            let bytes = this
                .files
                .read(file, json::MAX_BYTES)
                .map_err(|error| unreadable(file, &error).label(path.span, ""))?;
            let document = json::read(&bytes, &written)
                .map_err(|error| error.diagnostic(&written, call.span))?;
            this.blanks.are_possible |= document.has_blanks;
            let ty = this.type_of_schema(&document.schema, &written.as_str().into());
            Ok(Value::known(ty, document.value))
        })
    }

    fn type_of_schema(&mut self, schema: &Schema, path: &Rc<str>) -> Type {
        let schemas = match schema {
            Schema::Blank | Schema::Unreadable(_) => return Type::Any,
            Schema::Bool => return Type::Bool,
            Schema::Number => return Type::NUMBER,
            Schema::Text => return Type::Text,
            Schema::List(member) => return Type::list(self.type_of_schema(member, path)),
            Schema::Record(schemas) => schemas,
        };
        let mut fields = Vec::new();
        let mut unreadable = Vec::new();
        for (name, field) in schemas {
            match field.fault() {
                Some(fault) => unreadable.push((name.clone(), fault.clone())),
                None => fields.push((name.clone(), self.type_of_schema(field, path))),
            }
        }
        let fields = Rc::new(fields);
        let record = JsonRecord {
            path: path.clone(),
            unreadable,
        };
        self.data
            .json_records
            .insert(Rc::as_ptr(&fields).addr(), record);
        Type::Record(fields)
    }

    /// What more is known of a type, if it is that of records in a JSON file.
    pub(in crate::eval) fn json_record(&self, ty: &Type) -> Option<&JsonRecord> {
        let Type::Record(fields) = ty else {
            return None;
        };
        self.data.json_records.get(&Rc::as_ptr(fields).addr())
    }

    /// Whether `has` asks for this field, and no such record in the JSON file has it. An optional
    /// field may be missing from a whole file; outside `has`, that is taken for a misspelling.
    pub(in crate::eval) fn is_omitted(&self, record: &Type, name: &Name) -> bool {
        self.json_record(record).is_some_and(|json| {
            self.resolution.asked_by_has.contains(&name.span)
                && record.field(&name.text).is_none()
                && json.refusal(name).is_none()
        })
    }
}
