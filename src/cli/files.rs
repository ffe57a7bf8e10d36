//! Finds models in folders, and writes output files so that nothing is lost.

mod atomic_file;

use std::io::Write;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileError, is_model, unreadable};
use same_file::is_same_file;
use walkdir::WalkDir;

pub use self::atomic_file::AtomicFile;
use self::atomic_file::target_of;

/// The files among `paths`, and the models in the folders among them, by name. Hidden folders are
/// passed over.
pub fn models_below(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut models = Vec::new();
    for path in paths {
        if !path.is_dir() {
            models.push(path.clone());
            continue;
        }
        let known = models.len();
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let walk = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(is_visible) {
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

/// Finds out before a long run whether its results can be written, and would take the place of
/// nothing that matters.
pub fn check_outputs(outputs: &[&Option<PathBuf>], inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut taken: Vec<PathBuf> = Vec::new();
    for path in outputs.iter().copied().flatten() {
        // Opening a pipe only to close it would end its reader.
        let is_device_or_pipe = path.exists() && !path.is_file() && !path.is_dir();
        if is_device_or_pipe {
            continue;
        }
        let target = target_of(path).unwrap_or_else(|_| path.clone());
        refuse_if_input(path, inputs)?;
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
        AtomicFile::new(path)?;
        taken.push(target);
    }
    Ok(())
}

/// Refuses a path that leads to one of `inputs`, under whatever name.
pub fn refuse_if_input(path: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let is_same = |input: &PathBuf| input.is_file() && is_same_file(input, path).unwrap_or(false);
    if path.is_file() && inputs.iter().any(is_same) {
        let message = format!(
            "will not write over `{}`, which is read as input",
            path.display()
        );
        return Err(Diagnostic::error(Code::File, message).help("choose another name"));
    }
    Ok(())
}

/// Whether two paths may lead to one file. Many file systems take names that differ only in letter
/// case for one, and that cannot be asked of a new file.
fn may_be_one_file(one: &Path, other: &Path) -> bool {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase();
    lower(one) == lower(other) || is_same_file(one, other).unwrap_or(false)
}

/// Writes a file whole or not at all.
pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let mut file = AtomicFile::new(path)?;
    let written = file.write_all(content.as_ref());
    file.commit(written)
}
