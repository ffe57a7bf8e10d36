//! Renames a declaration everywhere, unless that would change what the model means.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Files, Span};
use diorama_compiler::{self as lower, Observation};
use diorama_ir as ir;
use diorama_syntax::lexer::{Kind, Tokens};

use super::analysis::{Cursor, analyze};
use super::index::Symbol;
use super::navigation::{Location, mentions, references};
use super::overlay::Overlay;

/// The place of the name at the cursor, or why it cannot be renamed.
pub fn renamable(at: Cursor) -> Result<Range<usize>, String> {
    let verdict = analyze(at.files, at.path, |analysis| {
        let (span, symbol) = analysis.symbol_at(&analysis.index(), at.offset)?;
        let name = analysis.name(symbol);
        Some(match analysis.home(symbol) {
            None => Err(format!("`{name}` belongs to the language")),
            Some(home) if analysis.is_library(home.file) => {
                Err(format!("`{name}` belongs to the standard library"))
            }
            Some(_) if matches!(symbol, Symbol::Entry(_)) => {
                Err("the fields of a record cannot be renamed".to_owned())
            }
            Some(_) => Ok(span.range()),
        })
    });
    verdict.unwrap_or_else(|| Err("there is no declared name here".to_owned()))
}

/// The places that get the new name, file by file and in written order. `others` are as for [`references`].
pub fn rename(at: Cursor, others: &[PathBuf], new_name: &str) -> Result<Vec<Location>, String> {
    renamable(at)?;
    match Tokens::new(FileId(0), new_name).list[..] {
        [only] if only.kind == Kind::Keyword => {
            return Err(format!("`{new_name}` is a reserved word"));
        }
        [only] if only.kind == Kind::Name && only.range().len() == new_name.len() => {}
        _ => {
            return Err(format!(
                "`{new_name}` is not a name: use letters, digits and `_`, and start with no digit"
            ));
        }
    }
    let places: Vec<Location> = references(at, others)
        .into_iter()
        .map(|reference| reference.location)
        .collect();
    let by_file = || {
        places.chunk_by(|one, next| at.files.identity(&one.path) == at.files.identity(&next.path))
    };
    let renamed = by_file().fold(Overlay::new(at.files), |files, own| {
        files.with(&own[0].path, replaced(own, new_name))
    });
    let changed: Vec<&PathBuf> = by_file().map(|own| &own[0].path).collect();
    let users = others
        .iter()
        .filter(|path| !changed.contains(path) && uses_any(at.files, path, &changed));
    for path in changed.iter().copied().chain(users) {
        let [before, after] =
            [at.files, &renamed as &dyn Files].map(|files| lower::observe(files, path, &[]));
        if filled_attributes(&after) < filled_attributes(&before) {
            return Err(
                "a column of `arrivals` fills this attribute by its name: rename that first"
                    .to_owned(),
            );
        }
        let before = errors(before);
        let after = errors(after);
        if after.len() > before.len() {
            let fresh = after
                .iter()
                .find(|error| before.iter().all(|old| old.message != error.message));
            return Err(format!(
                "this would break the model: {}",
                fresh.unwrap_or(&after[0]).message
            ));
        }
        if is_captured(&bindings(at.files, path), &bindings(&renamed, path)) {
            return Err(format!(
                "`{new_name}` already means something else where the name is used"
            ));
        }
    }
    Ok(places)
}

fn replaced(places: &[Location], new_name: &str) -> String {
    let old = &places[0].text;
    let mut new = String::new();
    let mut end = 0;
    for place in places {
        new.extend([&old[end..place.range.start], new_name]);
        end = place.range.end;
    }
    new + &old[end..]
}

fn uses_any(files: &dyn Files, path: &Path, parts: &[&PathBuf]) -> bool {
    let is_part = |used: &Path| {
        parts
            .iter()
            .any(|part| files.identity(part) == files.identity(used))
    };
    mentions(files, path, &["use"])
        && analyze(files, path, |analysis| {
            Some(analysis.sources.paths().any(is_part))
        }) == Some(true)
}

fn errors(seen: Observation) -> Vec<Diagnostic> {
    seen.diagnostics
        .into_iter()
        .filter(Diagnostic::is_error)
        .collect()
}

/// How many columns of arrivals go into attributes.
fn filled_attributes(seen: &Observation) -> usize {
    let filled = |element: &ir::Element| match &element.kind {
        ir::Kind::Source(source) if let ir::Timing::Arrivals(arrivals) = &source.timing => {
            arrivals.attributes.len()
        }
        _ => 0,
    };
    seen.model
        .iter()
        .flat_map(|model| &model.elements)
        .map(filled)
        .sum()
}

/// A token, by its file and its number there. A rename changes neither.
type TokenId = (FileId, usize);

/// For each known name, where it is declared, if the model does that.
fn bindings(files: &dyn Files, path: &Path) -> HashMap<TokenId, Option<TokenId>> {
    let bindings = analyze(files, path, |analysis| {
        let files = analysis.modules.all.iter().map(|module| module.file);
        let tokens: HashMap<_, _> = files
            .map(|file| (file, Tokens::new(file, analysis.sources.text(file))))
            .collect();
        let id = |span: Span| (span.file, tokens[&span.file].index_at(span.start));
        Some(
            analysis
                .index()
                .into_iter()
                .map(|(span, symbol)| (id(span), analysis.home(symbol).map(id)))
                .collect(),
        )
    });
    bindings.unwrap_or_default()
}

/// Whether a name has come to mean something else. One that was unknown may have become known.
fn is_captured(
    before: &HashMap<TokenId, Option<TokenId>>,
    after: &HashMap<TokenId, Option<TokenId>>,
) -> bool {
    before
        .iter()
        .any(|(token, home)| after.get(token) != Some(home))
}
