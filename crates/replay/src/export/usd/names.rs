//! From a model's names to those of prims.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::OWN_SHAPE;
use super::page::quoted;

/// What a full name adds to that of the parent.
pub fn label<'n>(name: &'n str, parent: &str) -> &'n str {
    let rest = name
        .strip_prefix(parent)
        .filter(|rest| rest.starts_with(['.', '/', '[']));
    rest.map_or(name, |rest| rest.trim_start_matches(['.', '/']))
}

/// Distinct identifiers in ASCII, which every release of USD takes. A label that is one already stays as it is.
pub fn identifiers(labels: &[&str]) -> Vec<String> {
    let plain: Vec<String> = labels.iter().map(|label| identifier(label)).collect();
    let mut taken = HashSet::from([OWN_SHAPE.to_owned()]);
    let stays: Vec<bool> = labels
        .iter()
        .zip(&plain)
        .map(|(label, it)| label == it && taken.insert(it.clone()))
        .collect();
    let mut tries: HashMap<String, usize> = HashMap::new();
    let distinct = |(plain, stays): (String, bool)| {
        let tried = tries.entry(plain.clone()).or_insert(1);
        let mut name = plain.clone();
        while !stays && !taken.insert(name.clone()) {
            *tried += 1;
            name = format!("{plain}_{tried}");
        }
        name
    };
    plain.into_iter().zip(stays).map(distinct).collect()
}

fn identifier(label: &str) -> String {
    let words = label.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let joined = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    if joined.starts_with(|first: char| !first.is_ascii_digit()) {
        joined
    } else {
        format!("_{joined}")
    }
}

/// Other programs show a prim by its label.
pub fn metadata(label: &str, identifier: &str) -> Vec<String> {
    (label != identifier)
        .then(|| format!("displayName = {}", quoted(label)))
        .into_iter()
        .collect()
}

/// With nothing that a string would have to escape.
pub fn encoded(name: &str) -> impl Display {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'"').add(b'\'').add(b'\\').add(b'%');
    utf8_percent_encode(name, ESCAPED)
}
