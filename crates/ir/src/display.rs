//! Prints values as a model would write them, and a model without its spans.

use diorama_base::units::{Dimension, Unit, show_number};
use serde_json::Value as Json;

use crate::{Model, Notation, Value};

/// The most members of a list that are printed.
const MAX_MEMBERS: usize = 20;
/// The length after which a text or a list is cut short.
const MAX_BYTES: usize = 600;

impl Model {
    /// A value as a model would write it, with this model's names.
    pub fn written(&self, value: &Value, notation: &Notation) -> String {
        value.written(notation, &|named| match named {
            Value::Element(id) => Some(&self.elements.get(id.index())?.name),
            Value::Thing(id) => Some(&self.scene.things.get(id.index())?.name),
            Value::LoadType(id) => Some(&self.load_types.get(id.index())?.name),
            _ => None,
        })
    }

    /// The IR with its spans left empty, so that two texts can be compared by what they mean.
    pub fn without_spans(&self) -> Json {
        fn clear_spans(json: &mut Json) {
            match json {
                Json::Object(fields) if fields.keys().eq(["file", "start", "end"]) => {
                    fields.clear()
                }
                Json::Object(fields) => {
                    for field in fields.values_mut() {
                        clear_spans(field);
                    }
                }
                Json::Array(members) => {
                    for member in members {
                        clear_spans(member);
                    }
                }
                _ => {}
            }
        }
        let mut json = serde_json::to_value(self).unwrap_or_default();
        clear_spans(&mut json);
        json
    }
}

impl Value {
    /// The value as a model would write it. `name_of` gives the name of an element, a thing or a
    /// load type.
    pub fn written<'n>(
        &self,
        notation: &Notation,
        name_of: &dyn Fn(&Value) -> Option<&'n str>,
    ) -> String {
        let unit_for = |si: f64| match notation {
            Notation::Quantity {
                unit: Some(unit), ..
            } => unit.clone(),
            Notation::Quantity { dimension, .. } => Unit::natural(si, *dimension),
            _ => Unit::si(Dimension::NONE),
        };
        match self {
            Value::Number(si) => unit_for(*si).show(*si),
            Value::Bool(truth) => truth.to_string(),
            Value::Text(text) if text.len() > MAX_BYTES => {
                quoted(&text[..text.floor_char_boundary(MAX_BYTES)]) + " …"
            }
            Value::Text(text) => quoted(text),
            Value::Vector(parts) => {
                let largest = parts
                    .iter()
                    .fold(0.0, |largest, part| part.abs().max(largest));
                let unit = unit_for(largest);
                let numbers = parts.map(|part| show_number(unit.count(part), 6));
                unit.after(&format!("({})", numbers.join(", ")))
            }
            Value::Range(range) => {
                let [start, end] = [range.start, range.end].map(|si| unit_for(si).show(si));
                format!("{start}{}{end}", if range.inclusive { "..=" } else { ".." })
            }
            Value::List(members) => {
                let inner = if let Notation::List(inner) = notation {
                    inner
                } else {
                    notation
                };
                let members = members.iter().map(|member| member.written(inner, name_of));
                format!("[{}]", comma_separated(members))
            }
            Value::Record(record) => {
                let notations = if let Notation::Record(fields) = notation {
                    &fields[..]
                } else {
                    &[]
                };
                let fields = record
                    .names
                    .iter()
                    .zip(&record.values)
                    .map(|(name, value)| {
                        let own = notations
                            .iter()
                            .find(|(own, _)| **own == **name)
                            .map_or(&Notation::Plain, |(_, own)| own);
                        format!("{name}: {}", value.written(own, name_of))
                    });
                format!("{{ {} }}", comma_separated(fields))
            }
            Value::Any(resources) => {
                let names = resources
                    .iter()
                    .map(|&one| Value::Element(one).written(notation, name_of));
                format!("any({})", comma_separated(names))
            }
            Value::Element(_) | Value::LoadType(_) | Value::Thing(_) | Value::Load(_) => {
                name_of(self).unwrap_or("a load").to_owned()
            }
            Value::Geometry(_) if self.shape().is_some() => "a shape".to_owned(),
            Value::Geometry(_) => "a curve".to_owned(),
            Value::Blank(_) => "blank".to_owned(),
            Value::Missing => "no value".to_owned(),
        }
    }
}

/// A text as a string literal of the language.
pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

/// Joins members with commas, and says how many more there are if it cuts them short.
fn comma_separated(mut members: impl ExactSizeIterator<Item = String>) -> String {
    let mut shown = Vec::new();
    let mut length = 0;
    while shown.len() < MAX_MEMBERS
        && length < MAX_BYTES
        && let Some(member) = members.next()
    {
        length += member.len();
        shown.push(member);
    }
    if members.len() > 0 {
        shown.push(format!("… {} more", members.len()));
    }
    shown.join(", ")
}
