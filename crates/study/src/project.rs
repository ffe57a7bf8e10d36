//! A model file with its settings, which can be compiled again and again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use diorama_base::source::{FileError, Files};
use diorama_compiler::{Compiled, Overrides, compile};
use indexmap::IndexMap;
use xxhash_rust::xxh3::Xxh3;

/// A model file and its overrides. Its clones share the files that have been read.
#[derive(Clone)]
pub struct Project {
    pub path: PathBuf,
    pub overrides: Overrides,
    files: Arc<FileCache>,
}

impl Project {
    pub fn new(files: impl Files + 'static, path: &Path, overrides: Overrides) -> Project {
        let files = Arc::new(FileCache {
            origin: Box::new(files),
            cached: Mutex::default(),
        });
        Project {
            path: path.to_owned(),
            overrides,
            files,
        }
    }

    pub fn compile(&self) -> Compiled {
        compile(&*self.files, &self.path, &self.overrides)
    }

    /// The files, each as it was when it was first read.
    pub(super) fn files(&self) -> &dyn Files {
        &*self.files
    }

    /// The name of the model's file, without its folder.
    pub fn name(&self) -> String {
        file_name(&self.path)
    }

    /// Every file that has been asked for so far, even if it could not be read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.files.cached().keys().cloned().collect()
    }

    /// Whether one of the inputs has changed since it was read.
    pub fn is_stale(&self) -> bool {
        let is_changed = |(path, read): (&PathBuf, &Result<Vec<u8>, FileError>)| match read {
            Ok(bytes) => self.files.origin.read(path, bytes.len() as u64) != *read,
            Err(FileError::Missing) => self.files.origin.read(path, 0) != *read,
            Err(_) => false,
        };
        self.files.cached().iter().any(is_changed)
    }

    /// A hash of the files and of `settings`. It does not depend on where the files lie.
    pub(super) fn fingerprint(&self, settings: &[u8]) -> String {
        let mut hash = Xxh3::new();
        let cached = self.files.cached();
        let contents = cached.values().flatten().map(Vec::as_slice);
        for bytes in contents.chain([settings]) {
            hash.update(&(bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        }
        format!("{:016x}", hash.digest())
    }
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// A cache that reads each file once, so that saving it in the middle of a sweep cannot mix two
/// models.
struct FileCache {
    origin: Box<dyn Files>,
    cached: Mutex<IndexMap<PathBuf, Result<Vec<u8>, FileError>>>,
}

impl FileCache {
    fn cached(&self) -> MutexGuard<'_, IndexMap<PathBuf, Result<Vec<u8>, FileError>>> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for FileCache {
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
        let mut cached = self.cached();
        let entry = cached.entry(path.to_owned());
        match entry.or_insert_with(|| self.origin.read(path, limit)) {
            Ok(bytes) if bytes.len() as u64 > limit => Err(FileError::TooLarge { limit }),
            read => read.clone(),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.origin.identity(path)
    }
}
