//! Values as a model would write them, and a model apart from how it was written.

use diorama_base::units::{Dimension, Unit, show_number};
use serde_json::Value as Json;

use super::{Model, Notation, Value};

/// A longer list is cut short, and so is a list or text that would pass so many bytes.
const MAX_MEMBERS: usize = 20;
const LONGEST: usize = 600;

impl Model {
    pub fn written(&self, value: &Value, notation: &Notation) -> String {
        value.written(notation, &|named| match named {
            Value::Element(id) => Some(&self.elements.get(id.index())?.name),
            Value::Thing(id) => Some(&self.scene.things.get(id.index())?.name),
            Value::LoadType(id) => Some(&self.load_types.get(id.index())?.name),
            _ => None,
        })
    }

    /// The IR with its spans left empty, so that two texts can be compared by what they mean.
    pub fn without_places(&self) -> Json {
        fn clear_spans(json: &mut Json) {
            match json {
                Json::Object(fields) if fields.keys().eq(["file", "start", "end"]) => {
                    fields.clear()
                }
                Json::Object(fields) => fields.values_mut().for_each(clear_spans),
                Json::Array(members) => members.iter_mut().for_each(clear_spans),
                _ => {}
            }
        }
        let mut json = serde_json::to_value(self).unwrap_or_default();
        clear_spans(&mut json);
        json
    }
}

impl Value {
    /// `name_of` gives the name of an element, a thing or a load type.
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
            Value::Text(text) if text.len() > LONGEST => {
                quoted(&text[..text.floor_char_boundary(LONGEST)]) + " …"
            }
            Value::Text(text) => quoted(text),
            Value::Vector(parts) => {
                let unit = unit_for(
                    parts
                        .iter()
                        .fold(0.0, |largest, part| part.abs().max(largest)),
                );
                unit.after(&format!(
                    "({})",
                    parts
                        .map(|part| show_number(unit.count(part), 6))
                        .join(", ")
                ))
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
                format!(
                    "[{}]",
                    row(members.iter().map(|member| member.written(inner, name_of)))
                )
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
                format!("{{ {} }}", row(fields))
            }
            Value::Any(resources) => {
                format!(
                    "any({})",
                    row(resources
                        .iter()
                        .map(|&one| Value::Element(one).written(notation, name_of)))
                )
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

/// A text as a literal.
pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

fn row(mut members: impl ExactSizeIterator<Item = String>) -> String {
    let mut shown = Vec::new();
    let mut length = 0;
    while shown.len() < MAX_MEMBERS
        && length < LONGEST
        && let Some(member) = members.next()
    {
        length += member.len();
        shown.push(member);
    }
    shown.extend((members.len() > 0).then(|| format!("… {} more", members.len())));
    shown.join(", ")
}
