//! The files that the editor has open, and the conversion between their URIs and their paths.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use diorama_base::source::{Disk, Files};
use diorama_ide::{Location, Overlay};
use diorama_report::diagnostics::file_uri;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidOpenTextDocumentParams, TextDocumentContentChangeEvent, Uri,
};
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use tempfile::TempDir;

use super::line_index::LineIndex;

/// An open file, with the text that the editor has, saved or not.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    pub text: Arc<str>,
    /// The editor's number for this text.
    pub version: i32,
}

/// All open files. A clone is a cheap snapshot for the checker.
#[derive(Clone, Default)]
pub struct Documents {
    /// The documents, by the identity of their paths.
    open: IndexMap<PathBuf, Document>,
    /// A count of the changes to anything that a model may read.
    pub revision: u64,
    /// A folder with copies of the standard library's modules, for the editor to open.
    library: Arc<OnceLock<Option<TempDir>>>,
}

impl Documents {
    pub fn open(&mut self, params: DidOpenTextDocumentParams) {
        let item = params.text_document;
        let path = path_of(&item.uri);
        self.open.insert(
            Disk.identity(&path),
            Document {
                uri: item.uri,
                path,
                text: item.text.into(),
                version: item.version,
            },
        );
        self.touch();
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(document) = self.open.values_mut().find(|document| document.uri == *uri) else {
            return;
        };
        let mut text = document.text.to_string();
        for change in params.content_changes {
            match change {
                TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) => {
                    text = whole.text
                }
                TextDocumentContentChangeEvent::TextDocumentContentChangePartial(part) => {
                    text.replace_range(LineIndex::new(&text).offsets(part.range), &part.text);
                }
            }
        }
        document.text = text.into();
        document.version = params.text_document.version;
        self.touch();
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.retain(|_, document| document.uri != *uri);
        self.touch();
    }

    /// Notes that something has changed, so that the models are checked again.
    pub fn touch(&mut self) {
        self.revision += 1;
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.open.values()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.all().map(|document| document.path.clone()).collect()
    }

    /// The open document that a path leads to.
    pub fn at(&self, path: &Path) -> Option<&Document> {
        let identity = Disk.identity(path);
        // A file's identity may change when it is first saved.
        self.open.get(&identity).or_else(|| {
            self.all()
                .find(|document| Disk.identity(&document.path) == identity)
        })
    }

    /// The disk, with the open documents in place of their files.
    pub fn files(&self) -> Overlay<'static> {
        let mut files = Overlay::new(&Disk);
        for document in self.all() {
            files = files.with(&document.path, document.text.clone());
        }
        files
    }

    /// The URI of a file, in the editor's own spelling if it has the file open.
    pub fn uri(&self, path: &Path) -> Uri {
        self.at(path).map_or_else(
            || file_uri(&Disk.identity(path)).into(),
            |document| document.uri.clone(),
        )
    }

    /// The URI of a location. A module of the standard library is first copied to a file.
    pub fn uri_of(&self, location: &Location) -> Option<Uri> {
        if !location.is_library {
            return Some(self.uri(&location.path));
        }
        let folder = self
            .library
            .get_or_init(|| tempfile::tempdir().ok())
            .as_ref()?;
        let copy = folder
            .path()
            .join(location.path.with_added_extension("flow"));
        fs::write(&copy, &*location.text).ok()?;
        Some(self.uri(&copy))
    }
}

/// The path of a URI. What is no file, such as `untitled:1`, gets a path that leads nowhere.
pub fn path_of(uri: &Uri) -> PathBuf {
    let text = uri.to_string();
    let Some(rest) = text.strip_prefix("file:") else {
        return text.replace('/', "%2F").into();
    };
    let path = percent_decode_str(rest).decode_utf8_lossy();
    let local = ["///", "//localhost/"]
        .iter()
        .find_map(|start| path.strip_prefix(start));
    match local {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(from_root) => Path::new("/").join(from_root),
        None => path.as_ref().into(),
    }
}
