//! Diagnostics as the editor is told them, and the quick fixes that go with them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_ide::ModelDiagnostics;
use diorama_report::diagnostics::lsp_json;
use gen_lsp_types::{CodeActionKind, Range, TextEdit, Uri};
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::documents::Documents;
use super::line_index::LineIndex;

/// The diagnostics of the latest check, by file.
#[derive(Default)]
pub struct Problems {
    by_file: IndexMap<Uri, Vec<Problem>>,
    /// The revision of the documents that was checked.
    revision: u64,
}

/// One diagnostic, as it was published.
struct Problem {
    diagnostic: Json,
    range: Option<Range>,
    fix: Option<QuickFix>,
}

/// An edit that mends a problem.
struct QuickFix {
    title: String,
    uri: Uri,
    edit: TextEdit,
}

impl Problems {
    /// Takes the diagnostics of a new check, and gives the parameters of the notifications that
    /// publish them.
    pub fn update(&mut self, all: &[ModelDiagnostics], documents: &Documents) -> Vec<Json> {
        // A file that had problems must be told that they are gone.
        self.by_file.retain(|_, problems| !problems.is_empty());
        for problems in self.by_file.values_mut() {
            problems.clear();
        }
        for document in documents.all() {
            self.by_file.entry(document.uri.clone()).or_default();
        }
        self.revision = documents.revision;
        let mut seen = HashSet::new();
        for checked in all {
            let mut uris = HashMap::new();
            let mut lines = HashMap::new();
            let mut uri = |path: &Path| {
                uris.entry(path.to_owned())
                    .or_insert_with(|| documents.uri(path))
                    .clone()
            };
            for diagnostic in &checked.diagnostics {
                let ModelDiagnostics { sources, model, .. } = checked;
                let file = uri(diagnostic
                    .span()
                    .map_or(model, |span| sources.path(span.file)));
                let fix = diagnostic.fix.as_ref().map(|fix| {
                    let lines = lines
                        .entry(fix.span.file)
                        .or_insert_with(|| LineIndex::new(sources.text(fix.span.file)));
                    let edit =
                        TextEdit::new(lines.range(fix.span.range()), fix.replacement.clone());
                    QuickFix {
                        title: title(sources.snippet(fix.span), &fix.replacement),
                        uri: uri(sources.path(fix.span.file)),
                        edit,
                    }
                });
                let diagnostic = to_protocol(checked, diagnostic, &mut uri);
                // Two models may use one file.
                if seen.insert((file.clone(), diagnostic.to_string())) {
                    let range = serde_json::from_value(diagnostic["range"].clone()).ok();
                    self.by_file.entry(file).or_default().push(Problem {
                        diagnostic,
                        range,
                        fix,
                    });
                }
            }
        }
        let params = self.by_file.iter().map(|(uri, problems)| {
            let diagnostics: Vec<_> = problems.iter().map(|problem| &problem.diagnostic).collect();
            let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
            if let Some(document) = documents.all().find(|document| document.uri == *uri) {
                params["version"] = document.version.into();
            }
            params
        });
        params.collect()
    }

    /// The code actions for the problems that touch a range. None are offered while the diagnostics
    /// are behind the text, since their places may have moved.
    pub fn quick_fixes(&self, uri: &Uri, asked: Range, documents: &Documents) -> Vec<Json> {
        let problems = self
            .by_file
            .get(uri)
            .filter(|_| self.revision == documents.revision)
            .into_iter()
            .flatten();
        let touched = problems.filter(|one| {
            one.range
                .is_some_and(|own| own.start <= asked.end && asked.start <= own.end)
        });
        let action = |problem: &Problem| {
            let QuickFix { title, uri, edit } = problem.fix.as_ref()?;
            Some(json!({
                "title": title,
                "kind": CodeActionKind::QuickFix,
                "diagnostics": [problem.diagnostic],
                "isPreferred": true,
                "edit": { "changes": { uri.to_string(): [edit] } },
            }))
        };
        touched.filter_map(action).collect()
    }
}

/// A diagnostic as `check --json` gives it, with the editor's URIs for the files.
fn to_protocol(
    checked: &ModelDiagnostics,
    diagnostic: &Diagnostic,
    uri: &mut impl FnMut(&Path) -> Uri,
) -> Json {
    let mut shaped = lsp_json(&checked.sources, &checked.model, diagnostic);
    if let Some(fields) = shaped.as_object_mut() {
        fields.shift_remove("file");
    }
    let related = shaped["relatedInformation"]
        .as_array_mut()
        .into_iter()
        .flatten();
    for (related, label) in related.zip(diagnostic.labels.iter().skip(1)) {
        related["location"]["uri"] = json!(uri(checked.sources.path(label.span.file)));
    }
    shaped
}

/// The title of a quick fix that replaces `old` with `new`.
fn title(old: &str, new: &str) -> String {
    match (old.trim(), new.trim()) {
        (old, "") => format!("Remove `{old}`"),
        ("", new) => format!("Insert `{new}`"),
        (_, new) => format!("Change to `{new}`"),
    }
}
