//! Makes the names of prims from those in a model.

use std::collections::{HashMap, HashSet};

use diorama_import::usd::schema::OWN_SHAPE;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::layer_text::quoted;

/// The part that a full name adds to that of its parent: `press` for `left.press` in `left`.
pub fn label<'n>(name: &'n str, parent: &str) -> &'n str {
    match name.strip_prefix(parent) {
        Some(rest) if rest.starts_with(['.', '/', '[']) => rest.trim_start_matches(['.', '/']),
        _ => name,
    }
}

/// A distinct identifier for each of the labels of siblings. They are in ASCII, which every release
/// of USD takes. A label that is an identifier already keeps it, and a clash gets `_2`, `_3`…
pub fn identifiers(labels: &[&str]) -> Vec<String> {
    let mut identifiers: Vec<String> = labels.iter().map(|label| identifier(label)).collect();
    let mut taken = HashSet::from([OWN_SHAPE.to_owned()]);
    let mut unsettled = Vec::new();
    for (label, identifier) in labels.iter().zip(&mut identifiers) {
        let keeps_label = *label == identifier.as_str() && taken.insert(identifier.clone());
        if !keeps_label {
            unsettled.push(identifier);
        }
    }
    // The last suffix that each stem has had, so that many clashes do not take quadratic time.
    let mut last_suffixes: HashMap<String, usize> = HashMap::new();
    for identifier in unsettled {
        let stem = identifier.clone();
        let suffix = last_suffixes.entry(stem.clone()).or_insert(1);
        while !taken.insert(identifier.clone()) {
            *suffix += 1;
            *identifier = format!("{stem}_{suffix}");
        }
    }
    identifiers
}

/// The ASCII words of a label joined by `_`, with one more in front where an identifier needs it.
fn identifier(label: &str) -> String {
    let words: Vec<&str> = label
        .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let joined = words.join("_");
    if joined.starts_with(|first: char| !first.is_ascii_digit()) {
        joined
    } else {
        format!("_{joined}")
    }
}

/// The metadata that makes other programs show a prim by its label.
pub fn metadata(label: &str, identifier: &str) -> Vec<String> {
    if label == identifier {
        return Vec::new();
    }
    vec![format!("displayName = {}", quoted(label))]
}

/// A model's name as a string literal. It is percent-encoded, so it has nothing to escape.
pub fn literal(name: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'"').add(b'\'').add(b'\\').add(b'%');
    format!("\"{}\"", utf8_percent_encode(name, ESCAPED))
}
