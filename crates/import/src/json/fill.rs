//! Turns the tree of a file into values, in which all records of one schema have the same fields.

use std::num::NonZeroU32;
use std::sync::Arc;

use diorama_ir::{Blank, Record, TableColumn, Value};

use super::parse::Node;
use super::{Document, JsonError, MAX_VALUES, Place, Schema};

/// What the values of one schema share.
struct Shared {
    /// The file and the field that their blanks name.
    column: Arc<TableColumn>,
    /// The names of a record's fields that can be read.
    names: Arc<[Arc<str>]>,
    /// For those fields, or for the members of a list, the number in the schema and what they
    /// share.
    parts: Vec<(usize, Shared)>,
}

impl Shared {
    fn new(schema: &Schema, path: &str, name: &str) -> Shared {
        let mut names = Vec::new();
        let mut parts = Vec::new();
        match schema {
            Schema::List(member) => parts.push((0, Shared::new(member, path, name))),
            Schema::Record(fields) => {
                for (number, (name, field)) in fields.iter().enumerate() {
                    if field.fault().is_none() {
                        names.push(name.clone());
                        parts.push((number, Shared::new(field, path, name)));
                    }
                }
            }
            _ => {}
        }
        Shared {
            column: Arc::new(TableColumn {
                path: path.to_owned(),
                name: name.to_owned(),
            }),
            names: names.into(),
            parts,
        }
    }
}

/// The document of a tree whose schema has no fault at the top.
pub fn fill(tree: Node, schema: Schema, path: &str) -> Result<Document, JsonError> {
    let mut filler = Filler::default();
    let value = filler.value(tree, &Shared::new(&schema, path, ""))?;
    Ok(Document {
        value,
        schema,
        has_blanks: filler.has_blanks,
    })
}

#[derive(Default)]
struct Filler {
    values: usize,
    has_blanks: bool,
}

impl Filler {
    fn value(&mut self, node: Node, shared: &Shared) -> Result<Value, JsonError> {
        self.values += 1;
        Ok(match node {
            Node::Null(place) => self.blank(place, shared)?,
            Node::Bool(truth) => Value::Bool(truth),
            Node::Number(number) => Value::Number(number),
            Node::Text(text) => Value::Text(text),
            Node::List(members) => {
                let of_members = shared.parts.first().map_or(shared, |(_, part)| part);
                let values = members.into_iter().map(|node| self.value(node, of_members));
                Value::List(values.collect::<Result<_, _>>()?)
            }
            Node::Record(place, fields) => self.record(place, fields, shared)?,
        })
    }

    fn record(
        &mut self,
        place: Place,
        fields: Vec<(usize, Node)>,
        shared: &Shared,
    ) -> Result<Value, JsonError> {
        let mut fields = fields.into_iter().peekable();
        let mut values = Vec::with_capacity(shared.parts.len());
        for (number, part) in &shared.parts {
            // These cannot be read.
            while fields.next_if(|(own, _)| own < number).is_some() {}
            let field = fields.next_if(|(own, _)| own == number);
            let node = field.map_or(Node::Null(place), |(_, node)| node);
            values.push(self.value(node, part)?);
        }
        Ok(Value::Record(Arc::new(Record {
            names: shared.names.clone(),
            values,
        })))
    }

    fn blank(&mut self, place: Place, shared: &Shared) -> Result<Value, JsonError> {
        if self.values > MAX_VALUES {
            return Err(JsonError::too_many_values(place));
        }
        self.has_blanks = true;
        Ok(Value::Blank(Blank {
            column: shared.column.clone(),
            row: place.line,
            character: NonZeroU32::new(place.column),
        }))
    }
}
