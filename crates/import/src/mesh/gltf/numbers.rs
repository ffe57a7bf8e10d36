//! Rewrites the spellings of numbers that glTF files have, and that `serde_json` refuses.

use std::borrow::Cow;

/// The size from which a number with a point or an exponent need not be the whole number that it looks like.
const MAX_EXACT_INTEGER: f64 = (1_u64 << 53) as f64;

/// The same lines, with whole numbers such as `3.0` and `1e2` as integers, which glTF allows for an index or a count.
///
/// `NaN` and `Infinity`, which some exporters write, become `null`. That is an error only where the number is needed.
pub fn normalize(json: &str) -> Cow<'_, str> {
    let mut rewritten = String::new();
    let mut copied = 0;
    let mut start = 0;
    while start < json.len() {
        let end = start + token_length(&json.as_bytes()[start..]);
        if let Some(replacement) = json.get(start..end).and_then(replacement_for) {
            rewritten.push_str(&json[copied..start]);
            rewritten.push_str(&replacement);
            copied = end;
        }
        start = end;
    }
    if copied == 0 {
        json.into()
    } else {
        (rewritten + &json[copied..]).into()
    }
}

/// The length of the string, number or word at the start, or else 1.
fn token_length(bytes: &[u8]) -> usize {
    if bytes.starts_with(b"\"") {
        let mut length = 1;
        while let Some(&byte) = bytes.get(length) {
            length += if byte == b'\\' { 2 } else { 1 };
            if byte == b'"' {
                break;
            }
        }
        return length;
    }
    bytes
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
        .count()
        .max(1)
}

/// The text to put in the place of a token, if it is a number that needs it.
fn replacement_for(token: &str) -> Option<String> {
    let number: f64 = token.parse().ok()?;
    if !number.is_finite() {
        return Some("null".to_owned());
    }
    let is_whole = number.fract() == 0.0 && number.abs() < MAX_EXACT_INTEGER;
    (is_whole && token.contains(['.', 'e', 'E'])).then(|| (number as i64).to_string())
}
