//! Formats diagnostics: drawn with their source for a terminal, on one line, or as JSON for an
//! editor.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ariadne::{Color, Config, IndexType, Report, ReportKind};
use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Sources, Span};
use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value as Json, json};

use super::text::printable;

/// How many diagnostics are drawn with their source. Any more get one line each.
const MAX_DRAWN: usize = 100;
/// The length at which a line of source is no longer shown, because it would flood the terminal.
const MAX_LINE_BYTES: usize = 400;

/// Draws diagnostics with ANSI colours, which `anstream` strips where they are not wanted.
pub fn render(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let drawn = &diagnostics[..diagnostics.len().min(MAX_DRAWN)];
    let files: IndexSet<FileId> = drawn
        .iter()
        .flat_map(|one| &one.labels)
        .map(|label| label.span.file)
        .collect();
    let mut cache = ariadne::sources(files.iter().map(|&file| {
        (
            file_name(sources, file),
            without_controls(sources.text(file)),
        )
    }));
    let mut text = String::new();
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        match diagnostic.span() {
            None => text += &without_place(diagnostic),
            Some(span) if index < MAX_DRAWN && first_line(sources, span).is_some() => {
                let title = format!("{}[{}]", severity(diagnostic), diagnostic.code);
                let report = with_source(sources, diagnostic, span, &title);
                let mut bytes = Vec::new();
                // Writing to memory cannot fail.
                let _ = report.write(&mut cache, &mut bytes);
                text += &String::from_utf8_lossy(&bytes);
            }
            Some(_) => text += &format!("{}\n", printable(&one_line(sources, diagnostic))),
        }
    }
    text
}

/// Lays a diagnostic out for ariadne, which underlines its labels in the source.
fn with_source<'a>(
    sources: &Sources,
    diagnostic: &Diagnostic,
    primary: Span,
    title: &'a str,
) -> Report<'a, (String, Range<usize>)> {
    let place = |span: Span| Some((file_name(sources, span.file), first_line(sources, span)?));
    let color = if diagnostic.is_error() {
        Color::Red
    } else {
        Color::Yellow
    };
    let labels = diagnostic
        .labels
        .iter()
        .enumerate()
        .filter_map(|(rank, label)| {
            // ariadne underlines only a label that has a message.
            let text = if label.text.is_empty() {
                "here"
            } else {
                &label.text
            };
            let label_color = if rank == 0 { color } else { Color::Blue };
            let line = sources.line_number(label.span) as i32;
            let drawn = ariadne::Label::new(place(label.span)?)
                .with_message(printable(text))
                .with_color(label_color)
                .with_order(line);
            Some(drawn)
        });
    let start = (file_name(sources, primary.file), primary.range());
    let mut report = Report::build(ReportKind::Custom(title, color), start)
        .with_config(Config::new().with_index_type(IndexType::Byte))
        .with_message(printable(&diagnostic.message))
        .with_labels(labels);
    report.with_helps(diagnostic.help.as_deref().map(printable));
    report.finish()
}

/// The part of a span that lies on its first line, unless that line is too long to show.
pub fn first_line(sources: &Sources, span: Span) -> Option<Range<usize>> {
    let text = sources.text(span.file);
    let start = text.floor_char_boundary(span.start as usize);
    let ends_line = |byte: u8| byte == b'\n' || byte == b'\r';
    let before = text[..start]
        .bytes()
        .rev()
        .take(MAX_LINE_BYTES)
        .take_while(|&byte| !ends_line(byte))
        .count();
    let after = text[start..]
        .bytes()
        .take(MAX_LINE_BYTES)
        .take_while(|&byte| !ends_line(byte))
        .count();
    let end = text.floor_char_boundary((span.end as usize).clamp(start, start + after));
    (before + after < MAX_LINE_BYTES).then_some(start..end)
}

/// Blanks the characters that a terminal would obey, or that ariadne would count as a line end.
/// Every offset stays as it was, and a text that has none is shared, not copied.
pub fn without_controls(text: &Arc<str>) -> Arc<str> {
    let blanked = |letter: char| match letter {
        '\n' | '\r' | '\t' => letter,
        '\u{2028}' | '\u{2029}' => '\u{2002}',
        _ if letter.is_ascii_control() => ' ',
        _ if letter.is_control() => '\u{a0}',
        _ => letter,
    };
    if text.chars().all(|letter| blanked(letter) == letter) {
        return text.clone();
    }
    text.chars().map(blanked).collect::<String>().into()
}

/// Draws a diagnostic that has no place in a file, in colour.
#[cfg(feature = "fancy")]
fn without_place(diagnostic: &Diagnostic) -> String {
    use miette::{GraphicalReportHandler, GraphicalTheme, MietteDiagnostic, Severity};

    let severity = if diagnostic.is_error() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut report = MietteDiagnostic::new(printable(&diagnostic.message)).with_severity(severity);
    report.help = diagnostic.help.as_deref().map(printable);
    let mut theme = GraphicalTheme::unicode();
    theme.characters.error = "error:".into();
    theme.characters.warning = "warning:".into();
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = GraphicalReportHandler::new_themed(theme)
        .with_wrap_lines(false)
        .render_report(&mut text, &report);
    text
}

#[cfg(not(feature = "fancy"))]
use self::without_place_or_color as without_place;

/// Draws a diagnostic that has no place in a file in miette's layout, but without its handler.
#[cfg(any(test, not(feature = "fancy")))]
fn without_place_or_color(diagnostic: &Diagnostic) -> String {
    let indented = |heading: &str, margin: &str, text: &str| {
        printable(text)
            .split('\n')
            .enumerate()
            .map(|(index, line)| {
                let indent = if index == 0 { heading } else { margin };
                let indent = if line.trim().is_empty() {
                    indent.trim_end()
                } else {
                    indent
                };
                format!("{indent}{line}\n")
            })
            .collect::<String>()
    };
    let heading = format!("  {}: ", severity(diagnostic));
    let mut text = indented(&heading, "  │ ", &diagnostic.message);
    if let Some(help) = &diagnostic.help {
        text += &indented("  help: ", "        ", help);
    }
    text
}

/// Formats a diagnostic as compilers do: `line.flow:4:36: error: … (help: …)`.
pub fn one_line(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let mut line = String::new();
    if let Some(span) = diagnostic.span() {
        let at = sources.position(span.file, span.start);
        let _ = write!(
            line,
            "{}:{}:{}: ",
            file_name(sources, span.file),
            at.line + 1,
            at.column + 1
        );
    }
    let _ = write!(line, "{}: {}", severity(diagnostic), diagnostic.message);
    if let Some(help) = &diagnostic.help {
        let _ = write!(line, " (help: {help})");
    }
    line
}

fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() {
        "error"
    } else {
        "warning"
    }
}

/// The path of a file, safe to print.
pub fn file_name(sources: &Sources, file: FileId) -> String {
    printable(&sources.path(file).to_string_lossy())
}

/// A diagnostic in the shape of the language server protocol, with the `file` that it is in. One
/// that has no place stands at the start of `model`.
pub fn lsp_json(sources: &Sources, model: &Path, diagnostic: &Diagnostic) -> Json {
    let position = |file, offset| {
        let position = sources.position(file, offset);
        json!({ "line": position.line, "character": position.utf16_column })
    };
    let range = |span: Span| {
        let start = position(span.file, span.start);
        let end = position(span.file, span.end);
        json!({ "start": start, "end": end })
    };
    let origin = json!({ "line": 0, "character": 0 });
    let help = diagnostic
        .help
        .as_ref()
        .map(|help| format!("\nhelp: {help}"))
        .unwrap_or_default();
    let related = diagnostic.labels.iter().skip(1).map(|label| {
        let location =
            json!({ "uri": file_uri(sources.path(label.span.file)), "range": range(label.span) });
        json!({ "location": location, "message": label.text })
    });
    let primary = diagnostic.span();
    let file = primary.map_or(model, |span| sources.path(span.file));
    json!({
        "file": file.to_string_lossy(),
        "range": primary.map_or_else(|| json!({ "start": origin, "end": origin }), range),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.code.name(),
        "source": "diorama",
        "message": format!("{}{help}", diagnostic.message),
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}

/// The `file:` URI of a path, which is made absolute first.
pub fn file_uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~');
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    format!(
        "file:///{}",
        percent_encode(path.trim_start_matches('/').as_bytes(), ESCAPED)
    )
}

#[cfg(test)]
mod tests {
    use diorama_base::diagnostic::Code;

    use super::*;

    fn drawn(text: &str, range: Range<usize>) -> String {
        let mut sources = Sources::default();
        let span = Span::new(sources.add("line.flow", text), range);
        let diagnostic = Diagnostic::error(Code::Dimension, "this needs a speed")
            .label(span, "a length")
            .help("try m/s");
        anstream::adapter::strip_str(&render(&sources, &[diagnostic])).to_string()
    }

    #[test]
    fn a_mistake_is_underlined_in_its_line() {
        let text = drawn("belt band {\n  speed: 0.5 m\n}", 21..26);
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        assert_eq!(lines[0], "error[dimension]: this needs a speed");
        assert_eq!(
            lines[3..6],
            [
                " 2 │   speed: 0.5 m",
                "   │          ──┬──",
                "   │            ╰──── a length"
            ]
        );
        assert!(text.contains("line.flow:2:10") && text.contains("try m/s"));
    }

    #[test]
    fn a_diagnostic_without_a_place_reads_the_same_with_and_without_miette() {
        let warning = Diagnostic::warning(Code::Warmup, "first\nsecond").help("try\n\nthis");
        let expected = "  warning: first\n  │ second\n  help: try\n\n        this\n";
        assert_eq!(without_place_or_color(&warning), expected);

        let error = Diagnostic::error(Code::File, "cannot read `a\x1b.flow`");
        for diagnostic in [warning, error] {
            let drawn = anstream::adapter::strip_str(&without_place(&diagnostic)).to_string();
            assert_eq!(drawn, without_place_or_color(&diagnostic));
        }
    }

    #[test]
    fn only_line_ends_count_as_lines() {
        let text = "// a\u{2028}b\u{85}c\x0c\nx";
        assert!(drawn(text, text.len() - 1..text.len()).contains("line.flow:2:1"));
    }

    #[test]
    fn an_endless_line_is_not_shown() {
        let expected = "line.flow:1:257: error: this needs a speed (help: try m/s)\n";
        assert_eq!(drawn(&"(".repeat(100_000), 256..257), expected);
    }

    #[test]
    fn any_span_can_be_drawn() {
        let text = "ä\r\n\n📦\u{2028}\x1b[2J\t";
        for start in (0..=text.len()).filter(|&start| text.is_char_boundary(start)) {
            for end in (start..=text.len()).filter(|&end| text.is_char_boundary(end)) {
                assert!(
                    drawn(text, start..end).contains("a length"),
                    "{start}..{end}"
                );
            }
        }
    }
}
