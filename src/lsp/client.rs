//! What the editor can do and where its files are, and what the server offers in return.

use std::path::{Path, PathBuf};

use diorama_base::source::is_model;
use gen_lsp_types::{CodeActionKind, MarkupContent, MarkupKind, TextDocumentSyncKind};
use serde_json::{Value as Json, json};
use walkdir::{DirEntry, WalkDir};

use super::documents::path_of;
use super::roles::TOKEN_TYPES;

/// The most files and folders that a search for models looks at, since the workspace may be a whole
/// disk.
const MAX_ENTRIES: usize = 100_000;

/// The editor, as its `initialize` request describes it.
#[derive(Default)]
pub struct Client {
    capabilities: Json,
    /// The folders of its workspace.
    folders: Vec<PathBuf>,
}

impl Client {
    pub fn new(params: &Json) -> Client {
        let folders = params["workspaceFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|folder| &folder["uri"]);
        let mut folders: Vec<_> = folders
            .chain([&params["rootUri"]])
            .filter_map(Json::as_str)
            .map(|uri| path_of(&uri.into()))
            .collect();
        folders.dedup();
        Client {
            capabilities: params["capabilities"].clone(),
            folders,
        }
    }

    /// Whether it has the capability at a path such as `/textDocument/rename/prepareSupport`.
    pub fn supports(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Json::Bool(true))
    }

    /// Wraps a text as Markdown, or as plain text if the client's list of formats at this path
    /// lacks Markdown.
    pub fn markup(&self, formats: &str, value: String) -> MarkupContent {
        match self.capabilities.pointer(formats).and_then(Json::as_array) {
            Some(formats) if !formats.contains(&json!(MarkupKind::Markdown)) => {
                let lines: Vec<_> = value
                    .lines()
                    .filter(|line| !line.starts_with("```"))
                    .collect();
                MarkupContent {
                    kind: MarkupKind::PlainText,
                    value: lines.join("\n"),
                }
            }
            _ => MarkupContent {
                kind: MarkupKind::Markdown,
                value,
            },
        }
    }

    /// The models in the workspace.
    pub fn models(&self) -> Vec<PathBuf> {
        self.folders
            .iter()
            .flat_map(|folder| models_below(folder, usize::MAX))
            .collect()
    }

    /// The models on disk that may use the one at `path`: those of the workspace, or else those in
    /// its folder and the one above.
    pub fn models_near(&self, path: &Path) -> Vec<PathBuf> {
        let mut models = self.models();
        if !self.folders.iter().any(|folder| path.starts_with(folder)) {
            for folder in path.ancestors().skip(1).take(2) {
                models.extend(models_below(folder, 1));
            }
        }
        models
    }

    /// What the server offers, in the forms that this client understands.
    pub fn server_capabilities(&self) -> Json {
        let has_literals = self
            .capabilities
            .pointer("/textDocument/codeAction/codeActionLiteralSupport")
            .is_some();
        let code_actions = if has_literals {
            json!({ "codeActionKinds": [CodeActionKind::QuickFix] })
        } else {
            json!(true)
        };
        let rename = if self.supports("/textDocument/rename/prepareSupport") {
            json!({ "prepareProvider": true })
        } else {
            json!(true)
        };
        json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Incremental, "save": true },
            "completionProvider": { "triggerCharacters": [".", "\""] },
            "hoverProvider": true,
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": code_actions,
            "renameProvider": rename,
            "semanticTokensProvider": { "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": [] }, "full": true },
        })
    }
}

fn models_below(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };
    let entries = WalkDir::new(folder)
        .max_depth(depth)
        .into_iter()
        .filter_entry(is_searched)
        .take(MAX_ENTRIES);
    entries
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| is_model(path))
}
