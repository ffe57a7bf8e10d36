//! Finding models, and writing files so that nothing is lost.

mod draft;

use std::io::Write;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileError, is_model, unreadable};
use same_file::is_same_file;
use walkdir::WalkDir;

pub use self::draft::Draft;
use self::draft::target_of;

/// The files among `paths`, and the models in the folders among them, by name. Hidden folders are passed over.
pub fn models_below(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut models = Vec::new();
    for path in paths {
        if !path.is_dir() {
            models.push(path.clone());
            continue;
        }
        let known = models.len();
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(path)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown)
        {
            let entry =
                entry.map_err(|error| unreadable(path, &FileError::System(error.to_string())))?;
            if is_model(entry.path()) && !entry.file_type().is_dir() {
                models.push(entry.into_path());
            }
        }
        if models.len() == known {
            let message = format!("there is no model below `{}`", path.display());
            return Err(Diagnostic::error(Code::File, message)
                .help("the name of a model ends in `.flow` or `.scene`"));
        }
    }
    Ok(models)
}

/// Finds out before a long run whether its results can be written, and would take the place of nothing that matters.
pub fn can_write(outputs: &[&Option<PathBuf>], inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut taken: Vec<PathBuf> = Vec::new();
    // Opening a pipe only to close it would end its reader.
    for path in outputs
        .iter()
        .copied()
        .flatten()
        .filter(|path| !path.exists() || path.is_file() || path.is_dir())
    {
        let target = target_of(path).unwrap_or_else(|_| path.clone());
        spare_inputs(path, inputs)?;
        if is_model(path) || is_model(&target) {
            let kind = if is_model(path) {
                "has the name of"
            } else {
                "is a link to"
            };
            let message = format!(
                "will not write results to `{}`, which {kind} a model",
                path.display()
            );
            return Err(Diagnostic::error(Code::File, message)
                .help("choose a name that ends in neither `.flow` nor `.scene`"));
        }
        if taken.iter().any(|other| may_be_one_file(other, &target)) {
            let message = format!("`{}` is named for two outputs", path.display());
            return Err(Diagnostic::error(Code::File, message).help("give each a name of its own"));
        }
        Draft::new(path)?;
        taken.push(target);
    }
    Ok(())
}

/// Refuses a path that leads to one of `inputs`, under whatever name.
pub fn spare_inputs(path: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    if path.is_file()
        && inputs
            .iter()
            .any(|input| input.is_file() && is_same_file(input, path).unwrap_or(false))
    {
        let message = format!(
            "will not write over `{}`, which is read as input",
            path.display()
        );
        return Err(Diagnostic::error(Code::File, message).help("choose another name"));
    }
    Ok(())
}

/// Many file systems take names that differ only in letter case for one, and that cannot be asked of a new file.
fn may_be_one_file(one: &Path, other: &Path) -> bool {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase();
    lower(one) == lower(other) || is_same_file(one, other).unwrap_or(false)
}

pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let mut draft = Draft::new(path)?;
    let written = draft.write_all(content.as_ref());
    draft.keep(written)
}
