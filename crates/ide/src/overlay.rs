//! An editor's unsaved texts, laid over the saved files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diorama_base::source::{FileError, Files};

/// Files of which some are replaced by texts in memory.
#[derive(Clone)]
pub struct Overlay<'f> {
    below: &'f dyn Files,
    /// The texts, by canonical path.
    texts: HashMap<PathBuf, Arc<str>>,
}

impl<'f> Overlay<'f> {
    pub fn new(below: &'f dyn Files) -> Overlay<'f> {
        Overlay {
            below,
            texts: HashMap::new(),
        }
    }

    /// Replaces the file at `path` with a text.
    pub fn with(mut self, path: &Path, text: impl Into<Arc<str>>) -> Overlay<'f> {
        self.texts.insert(self.below.identity(path), text.into());
        self
    }
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
        match self.texts.get(&self.identity(path)) {
            None => self.below.read(path, limit),
            Some(text) if text.len() as u64 > limit => Err(FileError::TooLarge { limit }),
            // Decoding drops one byte order mark. With this one, a mark in the text stays, and so
            // do the offsets.
            Some(text) => Ok(["\u{feff}", text].concat().into_bytes()),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.below.identity(path)
    }
}
