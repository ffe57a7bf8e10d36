//! Go to definition, and find references.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diorama_base::source::{Files, MAX_MODEL_BYTES, Span, decode};

use super::analysis::{Analysis, Cursor, analyze, touches};
use super::symbols::{Symbol, SymbolTable};

/// A range in a file, with the text that is needed to turn it into lines and columns.
#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    /// The text of the whole file.
    pub text: Arc<str>,
    pub range: Range<usize>,
    /// Whether the file is built in, so that its path is not on the disk.
    pub is_library: bool,
}

/// One mention of a name.
pub struct Reference {
    pub location: Location,
    pub is_declaration: bool,
}

impl Analysis<'_> {
    pub fn location(&self, span: Span) -> Location {
        let path = self.sources.path(span.file).to_owned();
        let text = self.sources.text(span.file).clone();
        Location {
            path,
            text,
            range: span.range(),
            is_library: self.is_library(span.file),
        }
    }
}

/// The declaration of the name at the cursor, or the file that a `use` there names.
pub fn definition(at: Cursor) -> Option<Location> {
    analyze(at.files, at.path, |analysis| {
        let mut uses = analysis.modules.used.iter();
        if let Some((_, module)) =
            uses.find(|&(&span, _)| span.file == analysis.file && touches(span, at.offset))
        {
            let file = analysis.modules.all[module.0].file;
            return Some(analysis.location(Span::new(file, 0..0)));
        }
        let (_, symbol) = analysis.symbol_at(&analysis.symbol_table(), at.offset)?;
        Some(analysis.location(analysis.declaration_span(symbol)?))
    })
}

/// Every mention of the name at the cursor: in its file, in those that it uses, and in the `others`
/// that use those.
pub fn references(at: Cursor, others: &[PathBuf]) -> Vec<Reference> {
    let mut found = BTreeMap::new();
    let declared = analyze(at.files, at.path, |analysis| {
        let table = analysis.symbol_table();
        let (_, symbol) = analysis.symbol_at(&table, at.offset)?;
        let span = analysis.declaration_span(symbol)?;
        let declaration = NameKey::new(at.files, analysis, span);
        found.extend(references_in(at.files, analysis, &table, &declaration));
        Some((analysis.name(symbol).to_owned(), declaration))
    });
    let Some((name, declaration)) = declared else {
        return Vec::new();
    };
    for path in others {
        if path != at.path && mentions(at.files, path, &[&name, "use"]) {
            let references = analyze(at.files, path, |analysis| {
                Some(references_in(
                    at.files,
                    analysis,
                    &analysis.symbol_table(),
                    &declaration,
                ))
            });
            found.extend(references.unwrap_or_default());
        }
    }
    found.into_values().collect()
}

/// The place of a name in a form that is the same in every analysis, as a [`Span`] is not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NameKey {
    /// The canonical path of its file.
    file: PathBuf,
    start: u32,
}

impl NameKey {
    fn new(files: &dyn Files, analysis: &Analysis, span: Span) -> NameKey {
        NameKey {
            file: files.identity(analysis.sources.path(span.file)),
            start: span.start,
        }
    }
}

/// Every mention in one model of what is declared at `declaration`.
fn references_in(
    files: &dyn Files,
    analysis: &Analysis,
    table: &SymbolTable,
    declaration: &NameKey,
) -> Vec<(NameKey, Reference)> {
    // The offset is compared first, because a canonical path costs a system call.
    let is_declaration = |span: Span| {
        span.start == declaration.start && NameKey::new(files, analysis, span) == *declaration
    };
    let Some((_, &wanted)) = table.iter().find(|&(&span, _)| is_declaration(span)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (&span, &symbol) in table {
        if is_same(analysis, symbol, wanted) {
            let reference = Reference {
                location: analysis.location(span),
                is_declaration: is_declaration(span),
            };
            found.push((NameKey::new(files, analysis, span), reference));
        }
    }
    found
}

/// Whether a file's text has all these words, which is much quicker to tell than what they mean.
pub fn mentions(files: &dyn Files, path: &Path, words: &[&str]) -> bool {
    let text = files
        .read(path, MAX_MODEL_BYTES)
        .and_then(|bytes| decode(&bytes, encoding_rs::UTF_8));
    text.is_ok_and(|text| words.iter().all(|word| text.contains(word)))
}

/// Whether two symbols are renamed together.
fn is_same(analysis: &Analysis, one: Symbol, other: Symbol) -> bool {
    match (one, other) {
        // Load types that use the same name share the attribute.
        (Symbol::Attribute(one), Symbol::Attribute(other)) => one.name.text == other.name.text,
        _ => analysis.declaration_span(one) == analysis.declaration_span(other),
    }
}
