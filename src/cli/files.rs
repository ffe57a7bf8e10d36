//! Finding models, and writing files so that none is ever left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;
use walkdir::WalkDir;

use crate::diagnostic::Diagnostic;
use crate::source::{FileError, is_model, unreadable};

/// The files among `paths`, and the models in the folders among them, by name. Hidden folders are passed over.
pub fn models_below(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut models = Vec::new();
    for path in paths {
        if !path.is_dir() {
            models.push(path.clone());
            continue;
        }
        let known = models.len();
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let entry = entry.map_err(|error| unreadable(path, &FileError::System(error.to_string())))?;
            if is_model(entry.path()) && !entry.file_type().is_dir() {
                models.push(entry.into_path());
            }
        }
        if models.len() == known {
            let message = format!("there is no model below `{}`", path.display());
            return Err(Diagnostic::error("file", message).help("the name of a model ends in `.flow` or `.scene`"));
        }
    }
    Ok(models)
}

/// Finds out before a long run whether its files can be written.
pub fn can_write(outputs: &[&Option<PathBuf>], inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut taken = Vec::new();
    // Opening a pipe only to close it would end its reader.
    for path in outputs.iter().copied().flatten().filter(|path| !path.exists() || path.is_file() || path.is_dir()) {
        let draft = Draft::new(path, inputs)?;
        if taken.contains(&draft.path) {
            let message = format!("`{}` is named for two outputs", path.display());
            return Err(Diagnostic::error("file", message).help("give each a name of its own"));
        }
        taken.push(draft.path);
    }
    Ok(())
}

pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let mut draft = Draft::new(path, &[])?;
    let written = draft.write_all(content.as_ref());
    draft.keep(written)
}

/// A file being written. It takes its place, whole, at [`Draft::keep`], and vanishes if it is dropped before.
pub struct Draft {
    path: PathBuf,
    file: File,
    /// With none, the file is a device or a pipe, and is written directly.
    temporary: Option<TempPath>,
}

impl Draft {
    /// Refuses a path that leads to one of `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Draft, Diagnostic> {
        if path.is_file() && inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
            let message = format!("will not write over `{}`, which is read as input", path.display());
            return Err(Diagnostic::error("file", message).help("choose another name"));
        }
        Draft::open(path).map_err(|error| unwritable(path, &error))
    }

    fn open(path: &Path) -> io::Result<Draft> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Draft { path: path.to_owned(), file: File::create(path)?, temporary: None });
        }
        // A link stays a link.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".diorama-")
            .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?
            .into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Draft { path, file, temporary: Some(temporary) })
    }

    /// Puts the file in its place, given how writing it went.
    pub fn keep(self, written: io::Result<()>) -> Result<(), Diagnostic> {
        let Draft { path, file, temporary } = self;
        drop(file);
        let kept = written.and_then(|()| temporary.map_or(Ok(()), |temporary| Ok(temporary.persist(&path)?)));
        match kept {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(&path, &error)),
            _ => Ok(()),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "there is no such folder".to_owned(),
        kind @ (io::ErrorKind::IsADirectory | io::ErrorKind::PermissionDenied) => kind.to_string(),
        _ => error.to_string(),
    };
    Diagnostic::error("file", format!("cannot write `{}`: {cause}", path.display()))
}
