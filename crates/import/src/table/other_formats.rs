//! Refuses JSON, XML and HTML by name, since their lines would pass for the rows of a table.

use serde::de::IgnoredAny;

use super::TableError;

/// How much of a file's start is looked at.
const OPENING_BYTES: usize = 4096;

/// Gives an error if the start of a text shows it to be one of these formats.
pub fn refuse(text: &str) -> Result<(), TableError> {
    let text = text.trim_start();
    let opening = &text[..text.floor_char_boundary(OPENING_BYTES)];
    let (format, help) = match markup(opening) {
        Some(markup) => (markup, "open it in a spreadsheet, and save it as CSV"),
        None if is_json(opening) => ("JSON", "read it with `json`, or export it as CSV"),
        None => return Ok(()),
    };
    Err(TableError::new(
        format!("this file is {format}, but `table` reads CSV"),
        help,
    ))
}

/// Whether a text starts as JSON or JSON Lines does. A header such as `[Time],[Qty]` or `{id},qty` does not.
fn is_json(opening: &str) -> bool {
    if !opening.starts_with(['{', '[']) {
        return false;
    }
    let packed: String = opening.split_whitespace().collect();
    if packed.trim_start_matches('[').starts_with("{\"") {
        return true;
    }
    let mut values = serde_json::Deserializer::from_str(opening).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => opening[values.byte_offset()..]
            .lines()
            .next()
            .is_none_or(|rest| rest.trim().is_empty()),
        // It is sound as far as the opening goes.
        Some(Err(error)) => error.is_eof(),
        None => false,
    }
}

/// The name of the markup language that a text starts in. A header such as `<5 kg,>5 kg` or `<DATE>,<TIME>` is none.
fn markup(opening: &str) -> Option<&'static str> {
    if !opening.starts_with('<') {
        return None;
    }
    let lower = opening.to_ascii_lowercase();
    let holds_any = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
    if holds_any(&["<!doctype html", "<html", "<tr>", "<tr ", "<td>", "<td "]) {
        Some("HTML")
    } else {
        holds_any(&["<?xml", "</", "/>", "<!"]).then_some("XML")
    }
}
