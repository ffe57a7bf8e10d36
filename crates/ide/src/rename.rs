//! Renames a declaration everywhere, unless that would change what the model means.
//!
//! It finds that out by trying: the renamed text is compiled and resolved, and compared with the
//! old.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, Files, Span};
use diorama_compiler::{self as compiler, Inspection};
use diorama_ir as ir;
use diorama_syntax::lexer::{Kind, Tokens};

use super::analysis::{Cursor, analyze};
use super::navigation::{Location, mentions, references};
use super::overlay::Overlay;
use super::symbols::Symbol;

/// The range of the name at the cursor, or why it cannot be renamed.
pub fn renamable(at: Cursor) -> Result<Range<usize>, String> {
    let verdict = analyze(at.files, at.path, |analysis| {
        let (span, symbol) = analysis.symbol_at(&analysis.symbol_table(), at.offset)?;
        let name = analysis.name(symbol);
        Some(match analysis.declaration_span(symbol) {
            None => Err(format!("`{name}` belongs to the language")),
            Some(declaration) if analysis.is_library(declaration.file) => {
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

/// The locations that get the new name, file by file and in written order, or why the rename is
/// refused. `others` are as for [`references`].
pub fn rename(at: Cursor, others: &[PathBuf], new_name: &str) -> Result<Vec<Location>, String> {
    renamable(at)?;
    check_is_name(new_name)?;
    let locations: Vec<Location> = references(at, others)
        .into_iter()
        .map(|reference| reference.location)
        .collect();
    let by_file = || {
        locations
            .chunk_by(|one, next| at.files.identity(&one.path) == at.files.identity(&next.path))
    };
    let renamed = by_file().fold(Overlay::new(at.files), |files, in_file| {
        files.with(&in_file[0].path, replaced(in_file, new_name))
    });
    let changed: Vec<&PathBuf> = by_file().map(|in_file| &in_file[0].path).collect();
    let users = others
        .iter()
        .filter(|path| !changed.contains(path) && uses_any(at.files, path, &changed));
    for path in changed.iter().copied().chain(users) {
        check_same_meaning(at.files, &renamed, path, new_name)?;
    }
    Ok(locations)
}

/// Refuses a text that is not exactly one name.
fn check_is_name(new_name: &str) -> Result<(), String> {
    match Tokens::new(FileId(0), new_name).list[..] {
        [only] if only.kind == Kind::Keyword => Err(format!("`{new_name}` is a reserved word")),
        [only] if only.kind == Kind::Name && only.range().len() == new_name.len() => Ok(()),
        _ => Err(format!(
            "`{new_name}` is not a name: use letters, digits and `_`, and start with no digit"
        )),
    }
}

/// Refuses a rename after which the model at `path` loses a column of arrivals, has more errors, or
/// binds a name differently.
fn check_same_meaning(
    original: &dyn Files,
    renamed: &dyn Files,
    path: &Path,
    new_name: &str,
) -> Result<(), String> {
    let before = compiler::observe(original, path, &[]);
    let after = compiler::observe(renamed, path, &[]);
    if filled_attributes(&after) < filled_attributes(&before) {
        return Err(
            "a column of `arrivals` fills this attribute by its name: rename that first".to_owned(),
        );
    }
    let before = errors(before);
    let after = errors(after);
    if after.len() > before.len() {
        let is_new = |error: &&Diagnostic| before.iter().all(|old| old.message != error.message);
        let shown = after.iter().find(is_new).unwrap_or(&after[0]);
        return Err(format!("this would break the model: {}", shown.message));
    }
    if is_captured(
        &name_bindings(original, path),
        &name_bindings(renamed, path),
    ) {
        return Err(format!(
            "`{new_name}` already means something else where the name is used"
        ));
    }
    Ok(())
}

/// The text of a file with the new name at each location. They are in written order, and at least
/// one.
fn replaced(locations: &[Location], new_name: &str) -> String {
    let old = &locations[0].text;
    let mut new = String::new();
    let mut end = 0;
    for location in locations {
        new.extend([&old[end..location.range.start], new_name]);
        end = location.range.end;
    }
    new + &old[end..]
}

/// Whether the model at `path` uses any of the files in `parts`, directly or not.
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

fn errors(observation: Inspection) -> Vec<Diagnostic> {
    observation
        .diagnostics
        .into_iter()
        .filter(Diagnostic::is_error)
        .collect()
}

/// How many columns of arrivals go into attributes.
fn filled_attributes(observation: &Inspection) -> usize {
    let filled = |element: &ir::Element| match &element.kind {
        ir::Kind::Source(source) if let ir::Timing::Arrivals(arrivals) = &source.timing => {
            arrivals.attributes.len()
        }
        _ => 0,
    };
    observation
        .model
        .iter()
        .flat_map(|model| &model.elements)
        .map(filled)
        .sum()
}

/// A token, by its file and its index there. A rename changes neither, as it does offsets.
type TokenId = (FileId, usize);

/// For each known name, the token that declares it, or `None` for a built-in.
fn name_bindings(files: &dyn Files, path: &Path) -> HashMap<TokenId, Option<TokenId>> {
    let name_bindings = analyze(files, path, |analysis| {
        let files = analysis.modules.all.iter().map(|module| module.file);
        let tokens: HashMap<_, _> = files
            .map(|file| (file, Tokens::new(file, analysis.sources.text(file))))
            .collect();
        let id = |span: Span| (span.file, tokens[&span.file].index_at(span.start));
        Some(
            analysis
                .symbol_table()
                .into_iter()
                .map(|(span, symbol)| (id(span), analysis.declaration_span(symbol).map(id)))
                .collect(),
        )
    });
    name_bindings.unwrap_or_default()
}

/// Whether a name has come to mean something else. One that was unknown may have become known.
fn is_captured(
    before: &HashMap<TokenId, Option<TokenId>>,
    after: &HashMap<TokenId, Option<TokenId>>,
) -> bool {
    before
        .iter()
        .any(|(token, declaration)| after.get(token) != Some(declaration))
}
