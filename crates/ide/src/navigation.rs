//! Where a name is declared, and where it is used.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diorama_base::source::{Files, MAX_MODEL_BYTES, Span, decode};

use super::analysis::{Analysis, Cursor, analyze, touches};
use super::index::{Index, Symbol};

#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    /// The whole file.
    pub text: Arc<str>,
    pub range: Range<usize>,
    /// The file is built in, and its path leads nowhere.
    pub is_library: bool,
}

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
            return Some(analysis.location(Span::new(analysis.modules.all[module.0].file, 0..0)));
        }
        let (_, symbol) = analysis.symbol_at(&analysis.index(), at.offset)?;
        Some(analysis.location(analysis.home(symbol)?))
    })
}

/// Every mention of the name at the cursor: in its file, in those that it uses, and in the `others` that use those.
pub fn references(at: Cursor, others: &[PathBuf]) -> Vec<Reference> {
    let mut found = BTreeMap::new();
    let mut gather = |analysis: &Analysis, index: &Index, home: &(PathBuf, u32)| {
        let is_home = |span: Span| {
            span.start == home.1 && at.files.identity(analysis.sources.path(span.file)) == home.0
        };
        let wanted = index
            .iter()
            .find(|&(&span, _)| is_home(span))
            .map(|(_, &symbol)| symbol)?;
        for (&span, _) in index
            .iter()
            .filter(|&(_, &symbol)| is_same(analysis, symbol, wanted))
        {
            let reference = Reference {
                location: analysis.location(span),
                is_declaration: is_home(span),
            };
            found.insert(
                (at.files.identity(&reference.location.path), span.start),
                reference,
            );
        }
        Some(())
    };
    let subject = analyze(at.files, at.path, |analysis| {
        let index = analysis.index();
        let (_, symbol) = analysis.symbol_at(&index, at.offset)?;
        let span = analysis.home(symbol)?;
        let home = (
            at.files.identity(analysis.sources.path(span.file)),
            span.start,
        );
        gather(analysis, &index, &home);
        Some((analysis.name(symbol).to_owned(), home))
    });
    let Some((name, home)) = subject else {
        return Vec::new();
    };
    for path in others.iter().filter(|path| *path != at.path) {
        if mentions(at.files, path, &[&name, "use"]) {
            analyze(at.files, path, |analysis| {
                gather(analysis, &analysis.index(), &home)
            });
        }
    }
    found.into_values().collect()
}

/// Whether a file's text has all these words, which is much quicker to tell than what they mean.
pub fn mentions(files: &dyn Files, path: &Path, words: &[&str]) -> bool {
    let text = files
        .read(path, MAX_MODEL_BYTES)
        .and_then(|bytes| decode(&bytes, encoding_rs::UTF_8));
    text.is_ok_and(|text| words.iter().all(|word| text.contains(word)))
}

fn is_same(analysis: &Analysis, one: Symbol, other: Symbol) -> bool {
    match (one, other) {
        // Load types that use the same name share the attribute.
        (Symbol::Attribute(one), Symbol::Attribute(other)) => one.name.text == other.name.text,
        _ => analysis.home(one) == analysis.home(other),
    }
}
