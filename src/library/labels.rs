//! The labels of a diagnostic, in the form that miette's handlers draw.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Sources};
use diorama_report::diagnostics::{file_name, first_line, without_controls};
use diorama_report::text::printable;
use miette::{LabeledSpan, NamedSource, Severity, SourceCode};

/// The labels that a diagnostic has in one file, with the text of that file.
///
/// A miette diagnostic has only one source. So the labels in each further file are a diagnostic of
/// their own, which is related to the first.
#[derive(Clone, Debug)]
pub(super) struct FileLabels {
    file: FileId,
    source: NamedSource<Arc<str>>,
    labels: Vec<LabeledSpan>,
}

/// Sorts the labels of diagnostics by file. All of them share one text for each file.
pub(super) struct Labeler<'a> {
    sources: &'a Sources,
    texts: HashMap<FileId, Arc<str>>,
}

impl<'a> Labeler<'a> {
    pub fn new(sources: &'a Sources) -> Labeler<'a> {
        Labeler {
            sources,
            texts: HashMap::new(),
        }
    }

    /// The labels in each file that has any. The file of the primary label comes first.
    ///
    /// As in the command's own drawing, a label covers only the first line of its span, and one in
    /// a line that would flood the terminal is left out.
    pub fn by_file(&mut self, diagnostic: &Diagnostic) -> Vec<FileLabels> {
        let mut files: Vec<FileLabels> = Vec::new();
        for (rank, label) in diagnostic.labels.iter().enumerate() {
            let Some(range) = first_line(self.sources, label.span) else {
                continue;
            };
            let text = (!label.text.is_empty()).then(|| printable(&label.text));
            let labeled = if rank == 0 {
                LabeledSpan::new_primary_with_span(text, range)
            } else {
                LabeledSpan::new_with_span(text, range)
            };
            let file = label.span.file;
            match files.iter_mut().find(|known| known.file == file) {
                Some(known) => known.labels.push(labeled),
                None => files.push(FileLabels {
                    file,
                    source: self.source(file),
                    labels: vec![labeled],
                }),
            }
        }
        files
    }

    fn source(&mut self, file: FileId) -> NamedSource<Arc<str>> {
        let sources = self.sources;
        let text = self
            .texts
            .entry(file)
            .or_insert_with(|| without_lone_returns(without_controls(sources.text(file))));
        NamedSource::new(file_name(sources, file), text.clone())
    }
}

/// Turns each lone CR into LF. miette counts it as a line end, but draws it as part of the line.
fn without_lone_returns(text: Arc<str>) -> Arc<str> {
    if !text.split("\r\n").any(|part| part.contains('\r')) {
        return text;
    }
    let parts: Vec<String> = text
        .split("\r\n")
        .map(|part| part.replace('\r', "\n"))
        .collect();
    parts.join("\r\n").into()
}

impl fmt::Display for FileLabels {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "see also `{}`", self.source.name())
    }
}

impl std::error::Error for FileLabels {}

impl miette::Diagnostic for FileLabels {
    fn severity(&self) -> Option<Severity> {
        Some(Severity::Advice)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.source)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}
