//! Reads messages. The reader of `lsp-server` gives up at the first malformed one, and this one
//! finds the next.

use std::io::{self, BufRead, Read, Write};

use diorama_base::source::MAX_MODEL_BYTES;
use lsp_server::{ErrorCode, Message, ResponseError};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Event, response_error};

/// The size of the largest message. It leaves room for the largest model with escapes in it.
const MAX_MESSAGE_BYTES: u64 = 4 * MAX_MODEL_BYTES;

/// Reads the next message, or gives `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Event> {
    let malformed = |code, message: String| Some(Event::Malformed(response_error(code, message)));
    let Some(length) = read_header(input)? else {
        return malformed(
            ErrorCode::ParseError,
            format!("a message needs a Content-Length of at most {MAX_MESSAGE_BYTES}"),
        );
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    let json: Json = match serde_json::from_slice(&body) {
        Ok(json) => json,
        Err(error) => return malformed(ErrorCode::ParseError, error.to_string()),
    };
    match Message::deserialize(&json) {
        // A request whose id is of no use would pass for a notification, and never be answered.
        Ok(Message::Notification(_)) if json.get("id").is_some() => malformed(
            ErrorCode::InvalidRequest,
            "an id is a text or a 32-bit integer".to_owned(),
        ),
        Ok(message) => Some(Event::Message(message)),
        Err(_) => malformed(
            ErrorCode::InvalidRequest,
            "this is no request, response or notification".to_owned(),
        ),
    }
}

/// Reads a header, and gives its length if it has a valid one. The outer `None` is the end of the
/// input. What is left of a broken message may come before it on its line.
fn read_header(input: &mut impl BufRead) -> Option<Option<u64>> {
    let mut length = None;
    let mut has_begun = false;
    loop {
        let mut line = Vec::new();
        input
            .take(MAX_MESSAGE_BYTES)
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value
                .trim()
                .parse()
                .ok()
                .filter(|&length| length <= MAX_MESSAGE_BYTES);
        }
        if !line.trim().is_empty() {
            has_begun = true;
        } else if has_begun {
            return Some(length);
        }
    }
}

/// Writes the answer to a message whose id cannot be told.
pub fn write_error(output: &mut impl Write, error: ResponseError) -> io::Result<()> {
    let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
