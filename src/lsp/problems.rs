//! Diagnostics as the editor is told them, and the quick fixes that go with them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_ide::Findings;
use diorama_report::diagnostics::lsp;
use gen_lsp_types::{CodeActionKind, Range, TextEdit, Uri};
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::documents::Documents;
use super::lines::Lines;

/// Those of the latest check, by file.
#[derive(Default)]
pub struct Problems {
    by_file: IndexMap<Uri, Vec<Problem>>,
    revision: u64,
}

struct Problem {
    diagnostic: Json,
    range: Option<Range>,
    /// Its title, and the file and the edit.
    fix: Option<(String, Uri, TextEdit)>,
}

impl Problems {
    /// Takes new findings, and gives the parameters of the notifications that tell of them.
    pub fn update(&mut self, all: &[Findings], documents: &Documents) -> Vec<Json> {
        // A file that had problems must be told that they are gone.
        self.by_file
            .retain(|_, problems| !std::mem::take(problems).is_empty());
        self.by_file.extend(
            documents
                .all()
                .map(|document| (document.uri.clone(), Vec::new())),
        );
        self.revision = documents.revision;
        let mut seen = HashSet::new();
        for findings in all {
            let mut uris = HashMap::new();
            let mut lines = HashMap::new();
            let mut uri = |path: &Path| {
                uris.entry(path.to_owned())
                    .or_insert_with(|| documents.uri(path))
                    .clone()
            };
            for diagnostic in &findings.diagnostics {
                let Findings { sources, model, .. } = findings;
                let file = uri(diagnostic
                    .span()
                    .map_or(model, |span| sources.path(span.file)));
                let fix = diagnostic.fix.as_ref().map(|fix| {
                    let lines = lines
                        .entry(fix.span.file)
                        .or_insert_with(|| Lines::new(sources.text(fix.span.file)));
                    let edit =
                        TextEdit::new(lines.range(fix.span.range()), fix.replacement.clone());
                    (
                        title(sources.snippet(fix.span), &fix.replacement),
                        uri(sources.path(fix.span.file)),
                        edit,
                    )
                });
                let diagnostic = shaped(findings, diagnostic, &mut uri);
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
            let mut params =
                json!({ "uri": uri, "diagnostics": Vec::from_iter(problems.iter().map(|one| &one.diagnostic)) });
            if let Some(document) = documents.all().find(|document| document.uri == *uri) {
                params["version"] = document.version.into();
            }
            params
        });
        params.collect()
    }

    /// None are offered while the diagnostics are behind the text, since their places may have moved.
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
            let (title, uri, edit) = problem.fix.as_ref()?;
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

/// As `check --json` gives it, with the editor's addresses for the files.
fn shaped(
    findings: &Findings,
    diagnostic: &Diagnostic,
    uri: &mut impl FnMut(&Path) -> Uri,
) -> Json {
    let mut shaped = lsp(&findings.sources, &findings.model, diagnostic);
    shaped
        .as_object_mut()
        .map(|fields| fields.shift_remove("file"));
    let related = shaped["relatedInformation"]
        .as_array_mut()
        .into_iter()
        .flatten();
    for (related, label) in related.zip(diagnostic.labels.iter().skip(1)) {
        related["location"]["uri"] = json!(uri(findings.sources.path(label.span.file)));
    }
    shaped
}

fn title(old: &str, new: &str) -> String {
    match (old.trim(), new.trim()) {
        (old, "") => format!("Remove `{old}`"),
        ("", new) => format!("Insert `{new}`"),
        (_, new) => format!("Change to `{new}`"),
    }
}
