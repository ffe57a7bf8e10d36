//! The one style of a model's text.
//!
//! It works on tokens, so that nothing but blanks and separators can change. `pieces` notes what stands between the
//! tokens, `printer` decides where lines break, and `columns` lines up neighbouring elements and comments.

mod columns;
mod pieces;
mod printer;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileId, Span};

/// The text in the standard style, or its syntax mistakes.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let before = pieces::read(file, text)?;
    let line_end = if text
        .split_inclusive('\n')
        .next()
        .is_some_and(|line| line.ends_with("\r\n"))
    {
        "\r\n"
    } else {
        "\n"
    };
    let formatted = columns::join(&printer::print(&before), line_end);

    // Blanks have meaning in a few places, and no style is worth a changed model.
    let after = pieces::read(file, &formatted).unwrap_or_default();
    match before
        .iter()
        .enumerate()
        .find(|&(index, piece)| !after.get(index).is_some_and(|new| piece.means(new)))
    {
        None => Ok(formatted),
        Some((_, piece)) => Err(vec![
            Diagnostic::error(Code::Format, "formatting would change what this file means")
                .label(
                    Span::new(file, piece.start..piece.start + piece.text.len()),
                    "",
                )
                .help("write each item on a line of its own"),
        ]),
    }
}
