//! Parses JSON text into a tree, and gathers its schema on the way.

use std::cell::Cell;
use std::sync::Arc;
use std::{fmt, io};

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{JsonError, MAX_DEPTH, MAX_SCHEMA_PARTS, MAX_VALUES, Place, Schema};
use crate::table::quote;

/// From here on, not every whole number is an `f64`.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;

/// A value as the file has it.
pub enum Node {
    /// A `null`, or a value that cannot be read.
    Null(Place),
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    List(Vec<Node>),
    /// The place of its `{`, and its fields by their rising numbers in the schema.
    Record(Place, Vec<(usize, Node)>),
}

/// The tree and the schema of a text.
pub fn parse(text: &str) -> Result<(Node, Schema), JsonError> {
    let state = State {
        text,
        offset: Cell::new(0),
        place: Cell::new(Place { line: 1, column: 0 }),
        values: Cell::new(0),
        schema_parts: Cell::new(0),
        refusal: Cell::new(None),
    };
    let mut schema = Schema::Blank;
    let mut parser = serde_json::Deserializer::from_reader(&state);
    let seed = Seed {
        state: &state,
        schema: &mut schema,
        depth: 0,
    };
    let tree = seed.deserialize(&mut parser);
    match tree.and_then(|tree| parser.end().map(|()| tree)) {
        Ok(tree) => Ok((tree, schema)),
        Err(error) => Err(state.explain(&error)),
    }
}

/// The state of a parse. `serde_json` tells no places of values, so this hands it the text byte by
/// byte, and so knows how far it has come.
struct State<'t> {
    text: &'t str,
    /// How many bytes have been read.
    offset: Cell<usize>,
    /// The place of the last character that has been read.
    place: Cell<Place>,
    values: Cell<usize>,
    schema_parts: Cell<usize>,
    /// Why the parse was given up, if not for its syntax.
    refusal: Cell<Option<JsonError>>,
}

impl io::Read for &State<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.offset.get();
        let (read, unread) = self.text.as_bytes().split_at(offset);
        let (Some(&byte), Some(slot)) = (unread.first(), buffer.first_mut()) else {
            return Ok(0);
        };
        let mut place = self.place.get();
        if read.ends_with(b"\n") || (read.ends_with(b"\r") && byte != b'\n') {
            place.line += 1;
            place.column = 0;
        }
        place.column += u32::from(self.text.is_char_boundary(offset));
        self.place.set(place);
        self.offset.set(offset + 1);
        *slot = byte;
        Ok(1)
    }
}

impl State<'_> {
    /// An error at the last character that has been read.
    fn here(&self, cause: impl Into<String>, help: &'static str) -> JsonError {
        let mut place = self.place.get();
        place.column = place.column.max(1);
        JsonError::at(place, cause, help)
    }

    /// Keeps the refusal, and gives the error that ends the parse.
    fn refuse<E: de::Error>(&self, refusal: JsonError) -> E {
        self.refusal.set(Some(refusal));
        E::custom("refused")
    }

    fn count_schema_part<E: de::Error>(&self) -> Result<(), E> {
        self.schema_parts.update(|parts| parts + 1);
        if self.schema_parts.get() <= MAX_SCHEMA_PARTS {
            return Ok(());
        }
        Err(self.refuse(self.here(
            format!(
                "the file has more than the limit of {MAX_SCHEMA_PARTS} different fields and lists"
            ),
            "write many like things as a list of records, not as the fields of one",
        )))
    }

    /// Whether the number that has just been read is written with digits alone.
    fn is_written_whole(&self) -> bool {
        let read = self.text.as_bytes().iter().take(self.offset.get());
        // The byte after the number has been read too.
        let mut before_digits = read
            .rev()
            .skip_while(|byte| !byte.is_ascii_digit())
            .skip_while(|byte| byte.is_ascii_digit() || **byte == b'-');
        !matches!(before_digits.next(), Some(b'.' | b'e' | b'E' | b'+'))
    }

    /// The error for a parse that has failed.
    fn explain(&self, error: &serde_json::Error) -> JsonError {
        if let Some(refusal) = self.refusal.take() {
            return refusal;
        }
        if self.text.trim().is_empty() {
            return self.here("the file is empty", "export it again");
        }
        if error.is_eof() {
            return self.here(
                "the file ends in the middle of a value",
                "it may be cut off; close each `\"`, `[` and `{`, or export it again",
            );
        }
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let help = match cause {
            "trailing comma" => "remove the comma before the bracket",
            "trailing characters" => {
                "a file holds one value; put several in `[ ]`, with commas between them"
            }
            "invalid escape" => "write a backslash in a text as `\\\\`",
            "number out of range" => "a number is at most about 1.8e308",
            _ => {
                "JSON has names and texts in double quotes, commas between values, and no comments, `NaN` or decimal commas"
            }
        };
        self.here(format!("this is not valid JSON: {cause}"), help)
    }
}

/// The reader of one value, which adds what it finds to the schema of its place.
struct Seed<'s, 't> {
    state: &'s State<'t>,
    schema: &'s mut Schema,
    /// How many lists and records are around it.
    depth: usize,
}

impl Seed<'_, '_> {
    /// Notes a value of this kind. If it is of another than those before, the schema becomes
    /// unreadable.
    fn meet(&mut self, kind: Schema) {
        match (noun(self.schema), noun(&kind)) {
            _ if matches!(self.schema, Schema::Blank) => *self.schema = kind,
            (Some(earlier), Some(this)) if earlier != this => self.give_up(
                format!("this is {this}, but the like values before it are {earlier} each"),
                "the members of a list, and their fields of one name, must be of one type or `null`",
            ),
            _ => {}
        }
    }

    fn give_up(&mut self, cause: String, help: &'static str) {
        if !matches!(self.schema, Schema::Unreadable(_)) {
            *self.schema = Schema::Unreadable(Box::new(self.state.here(cause, help)));
        }
    }

    fn null(&self) -> Node {
        Node::Null(self.state.place.get())
    }

    fn inner_depth<E: de::Error>(&self) -> Result<usize, E> {
        if self.depth < MAX_DEPTH {
            return Ok(self.depth + 1);
        }
        Err(self.state.refuse(self.state.here(
            format!("lists and records nest deeper than the limit of {MAX_DEPTH}"),
            "export the data in a flatter form",
        )))
    }
}

/// What a message calls a value of this schema.
fn noun(schema: &Schema) -> Option<&'static str> {
    match schema {
        Schema::Blank | Schema::Unreadable(_) => None,
        Schema::Bool => Some("a truth value"),
        Schema::Number => Some("a number"),
        Schema::Text => Some("a text"),
        Schema::List(_) => Some("a list"),
        Schema::Record(_) => Some("a record"),
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Node, D::Error> {
        let state = self.state;
        state.values.update(|values| values + 1);
        if state.values.get() > MAX_VALUES {
            return Err(state.refuse(JsonError::too_many_values(state.place.get())));
        }
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        let mut place = self.state.place.get();
        place.column = place.column.saturating_sub("ull".len() as u32);
        Ok(Node::Null(place))
    }

    fn visit_bool<E>(mut self, truth: bool) -> Result<Node, E> {
        self.meet(Schema::Bool);
        Ok(Node::Bool(truth))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Node, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Node, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E>(mut self, number: f64) -> Result<Node, E> {
        self.meet(Schema::Number);
        if number.abs() >= FIRST_INEXACT && self.state.is_written_whole() {
            self.give_up(
                "this whole number is too long to keep all its digits".to_owned(),
                "write long codes in quotes, as texts",
            );
        }
        Ok(Node::Number(number))
    }

    fn visit_str<E>(mut self, text: &str) -> Result<Node, E> {
        self.meet(Schema::Text);
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Node, A::Error> {
        let depth = self.inner_depth()?;
        let state = self.state;
        if matches!(self.schema, Schema::Blank) {
            state.count_schema_part()?;
        }
        self.meet(Schema::List(Box::default()));
        let Schema::List(schema) = self.schema else {
            IgnoredAny.visit_seq(list)?;
            return Ok(self.null());
        };
        let mut members = Vec::new();
        while let Some(member) = list.next_element_seed(Seed {
            state,
            schema,
            depth,
        })? {
            members.push(member);
        }
        Ok(Node::List(members))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut record: A) -> Result<Node, A::Error> {
        let depth = self.inner_depth()?;
        let state = self.state;
        let place = state.place.get();
        self.meet(Schema::Record(IndexMap::new()));
        let Schema::Record(schemas) = self.schema else {
            IgnoredAny.visit_map(record)?;
            return Ok(self.null());
        };
        let mut fields: Vec<(usize, Node)> = Vec::new();
        while let Some(name) = record.next_key::<String>()? {
            let number = match schemas.get_index_of(name.as_str()) {
                Some(number) => number,
                None => {
                    state.count_schema_part()?;
                    schemas.insert_full(name.as_str().into(), Schema::Blank).0
                }
            };
            let Err(position) = fields.binary_search_by_key(&number, |field| field.0) else {
                let cause = format!("this record has the field {} twice", quote(&name));
                return Err(state.refuse(state.here(cause, "remove or rename one of them")));
            };
            let value = record.next_value_seed(Seed {
                state,
                schema: &mut schemas[number],
                depth,
            })?;
            fields.insert(position, (number, value));
        }
        Ok(Node::Record(place, fields))
    }
}
