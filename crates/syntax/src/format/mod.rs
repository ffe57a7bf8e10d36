//! The formatter, which gives a model's text the one standard style.
//!
//! It works on tokens and not on the tree, so that nothing but blanks and separators can change.
//! `atoms` notes what stands between the tokens, `printer` decides where lines break, and `columns`
//! lines up neighbouring elements and comments.

mod atoms;
mod columns;
mod printer;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileId, Span};

/// The text in the standard style, or its syntax errors. Line ends are CRLF if the first one was,
/// and otherwise LF.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let before = atoms::read(file, text)?;
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    let line_end = if first_line.ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let formatted = columns::join(&printer::print(&before), line_end);

    // Blanks have meaning in a few places, and no style is worth a changed model.
    let after = atoms::read(file, &formatted).unwrap_or_default();
    for (index, atom) in before.iter().enumerate() {
        if !after.get(index).is_some_and(|new| atom.means_same_as(new)) {
            let span = Span::new(file, atom.start..atom.start + atom.text.len());
            let error =
                Diagnostic::error(Code::Format, "formatting would change what this file means")
                    .label(span, "")
                    .help("write each item on a line of its own");
            return Err(vec![error]);
        }
    }
    Ok(formatted)
}
