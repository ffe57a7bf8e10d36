//! The outline (document symbols): the declarations of a file, as a tree.

use std::ops::Range;
use std::path::Path;

use diorama_base::source::Files;
use diorama_syntax::tree::{Item, ItemKind};

use super::analysis::{Analysis, analyze};
use super::symbols::Role;

/// One declaration in the outline.
pub struct OutlineEntry {
    pub name: String,
    /// The kind or keyword that declares it.
    pub detail: String,
    pub role: Role,
    /// The range of the whole item.
    pub whole: Range<usize>,
    pub name_range: Range<usize>,
    /// The declarations inside a template.
    pub inner: Vec<OutlineEntry>,
}

/// The declarations of a file. Those in a `for` or an `if` are listed as if they stood outside it.
pub fn outline(files: &dyn Files, path: &Path) -> Vec<OutlineEntry> {
    analyze(files, path, |analysis| {
        Some(headings(analysis, analysis.items))
    })
    .unwrap_or_default()
}

fn headings(analysis: &Analysis, items: &[Item]) -> Vec<OutlineEntry> {
    let mut found = Vec::new();
    for item in items {
        let inner = match &item.kind {
            ItemKind::Template(template) => headings(analysis, &template.body),
            ItemKind::For { body, .. } => headings(analysis, body),
            ItemKind::If(branches) => {
                let bodies = branches
                    .cases
                    .iter()
                    .map(|(_, body)| body)
                    .chain(&branches.otherwise);
                bodies.flat_map(|body| headings(analysis, body)).collect()
            }
            _ => Vec::new(),
        };
        match item.name() {
            None => found.extend(inner),
            Some(name) => found.push(OutlineEntry {
                name: name.text.clone(),
                detail: analysis.declarer(item).to_owned(),
                role: analysis.role_of_item(item),
                whole: item.span.to(name.span).range(),
                name_range: name.span.range(),
                inner,
            }),
        }
    }
    found
}

impl<'a> Analysis<'a> {
    /// The kind or keyword that an item starts with.
    pub fn declarer(&self, item: &Item) -> &'a str {
        self.sources
            .snippet(item.span)
            .split(|letter: char| letter.is_whitespace() || letter == '{')
            .next()
            .unwrap_or("")
    }
}
