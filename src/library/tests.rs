//! What miette is told of errors and problems.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Sources, Span};
use miette::{NarratableReportHandler, Severity};

use super::{Error, ErrorKind, Model};

/// Each label as `file:line:column`, the text that it covers, and its own text.
fn labels(diagnostic: &dyn miette::Diagnostic) -> Vec<String> {
    let source = diagnostic.source_code().unwrap();
    let describe = |label: miette::LabeledSpan| {
        let contents = source.read_span(label.inner(), 0, 0).unwrap();
        format!(
            "{}:{}:{} `{}` {}",
            contents.name().unwrap(),
            contents.line() + 1,
            contents.column() + 1,
            String::from_utf8_lossy(contents.data()),
            label.label().unwrap_or("-"),
        )
    };
    diagnostic.labels().unwrap().map(describe).collect()
}

#[test]
fn an_error_has_the_code_help_and_place_of_its_mistake() {
    let error = Model::from_text("let speed = 12 m\nreport twice = 2 * sped").unwrap_err();
    let problem = error.problems()[0].clone();
    for diagnostic in [&error as &dyn miette::Diagnostic, &problem] {
        assert_eq!(diagnostic.code().unwrap().to_string(), "name");
        assert_eq!(diagnostic.severity(), Some(Severity::Error));
        assert_eq!(
            diagnostic.help().unwrap().to_string(),
            "did you mean `speed`?"
        );
        assert!(labels(diagnostic)[0].starts_with("model.flow:2:20 `sped`"));
        assert!(diagnostic.related().is_none());
    }
    let mut drawn = String::new();
    NarratableReportHandler::new()
        .render_report(&mut drawn, &problem)
        .unwrap();
    assert!(
        drawn.contains("label at line 2, columns 20 to 23"),
        "{drawn}"
    );
    assert!(miette::Report::new(error).code().is_some());
}

#[test]
fn other_files_and_other_problems_are_related() {
    let mut sources = Sources::default();
    let line = sources.add("line.flow", "sink out\nsink end\n");
    let cell = sources.add("cell.flow", "\nsink out\n");
    let warning = Diagnostic::warning(Code::DeadEnd, "unused").label(Span::new(line, 14..17), "");
    let mistake = Diagnostic::error(Code::Name, "declared twice")
        .label(Span::new(line, 5..8), "again")
        .label(Span::new(cell, 6..9), "first")
        .label(Span::new(line, 0..4), "as this");
    let error = Error::new(ErrorKind::Mistake, &sources, &[warning, mistake]);

    assert_eq!(
        labels(&error),
        ["line.flow:1:6 `out` again", "line.flow:1:1 `sink` as this"]
    );
    let related: Vec<_> = miette::Diagnostic::related(&error).unwrap().collect();
    assert_eq!(related.len(), 2);
    assert_eq!(related[0].severity(), Some(Severity::Advice));
    assert_eq!(labels(related[0]), ["cell.flow:2:6 `out` first"]);
    assert_eq!(related[1].severity(), Some(Severity::Warning));
    assert_eq!(labels(related[1]), ["line.flow:2:6 `end` -"]);
}

#[test]
fn an_error_without_a_place_prints_as_the_command_does_and_has_no_labels() {
    let mut model = Model::from_text("report one = 1").unwrap();
    let error = model.set_replications(0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "  error: a run needs at least one replication"
    );
    assert!(miette::Diagnostic::labels(&error).is_none());
}

#[test]
fn handlers_draw_any_span_and_pass_on_no_control_character() {
    let text = "ä\r\n\n📦\u{2028}\x1b[2J\rb\t";
    let mut sources = Sources::default();
    let file = sources.add("line.flow", text);
    let offsets = || (0..=text.len()).filter(|&offset| text.is_char_boundary(offset));
    for start in offsets() {
        for end in offsets().filter(|&end| end >= start) {
            let mistake = Diagnostic::error(Code::Name, "wrong")
                .label(Span::new(file, start..end), "here\x1b");
            let error = Error::new(ErrorKind::Mistake, &sources, &[mistake]);
            let problem = &error.problems()[0];
            let mut drawn = String::new();
            NarratableReportHandler::new()
                .render_report(&mut drawn, problem)
                .unwrap();
            #[cfg(feature = "cli")]
            miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::none())
                .render_report(&mut drawn, problem)
                .unwrap();
            assert!(drawn.contains("snippet for line.flow"), "{start}..{end}");
            assert!(!drawn.contains(['\x1b', '\r']), "{start}..{end}");
        }
    }
}
