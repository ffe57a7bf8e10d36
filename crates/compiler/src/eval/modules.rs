//! Reads and parses a model and every file that it uses.

use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileId, Files, Sources, Span, unreadable};
use diorama_syntax::{self as syntax, tree};
use foldhash::HashMap;

use super::diagnostics::{DiagnosticSink, ErrorReported, listed};
use super::limits::MAX_DEPTH;

pub use diorama_stdlib::LIBRARY;

/// The index of a module in [`Modules::all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub usize);

/// A parsed file. It is one module, however often it is used.
pub struct Module {
    pub file: FileId,
    pub tree: tree::File,
    /// What the names of its elements start with, from the `as` of its first `use`.
    pub prefix: String,
    /// Whether it belongs to the standard library.
    pub is_library: bool,
}

/// All the files of a model. Each comes after those that it uses, so the model's own is the last.
#[derive(Default)]
pub struct Modules {
    pub all: Vec<Module>,
    /// The module of each `use`, by the span of its name there. One that failed is missing.
    pub used: HashMap<Span, ModuleId>,
}

impl Modules {
    /// Reads the model at `path` and all that it uses, depth first. It gives `None` if that file
    /// cannot be read.
    pub fn load(
        files: &dyn Files,
        path: &Path,
        sources: &mut Sources,
        diagnostics: &mut DiagnosticSink,
    ) -> Option<Modules> {
        let file = sources
            .load(files, path)
            .map_err(|error| diagnostics.add(unreadable(path, &error)))
            .ok()?;
        let mut loader = Loader {
            files,
            sources,
            diagnostics,
            modules: Modules::default(),
            known: HashMap::default(),
            open: Vec::new(),
        };
        loader.add(
            ModuleOrigin::File(files.identity(path)),
            file,
            String::new(),
        );
        Some(loader.modules)
    }

    /// The model's own file.
    pub fn main(&self) -> ModuleId {
        ModuleId(self.all.len() - 1)
    }
}

/// The file that `path` means when it is written in the file `from`.
pub fn beside(sources: &Sources, from: FileId, path: &str) -> PathBuf {
    sources
        .path(from)
        .parent()
        .unwrap_or(Path::new(""))
        .join(path)
}

/// What identifies a module, however its path is spelt.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ModuleOrigin {
    File(PathBuf),
    Library(&'static str),
}

/// The state of the search through the `use`s.
struct Loader<'a> {
    files: &'a dyn Files,
    sources: &'a mut Sources,
    diagnostics: &'a mut DiagnosticSink,
    modules: Modules,
    /// The modules that are loaded.
    known: HashMap<ModuleOrigin, ModuleId>,
    /// The modules whose `use`s are being followed, outermost first.
    open: Vec<(ModuleOrigin, FileId)>,
}

impl Loader<'_> {
    /// Parses a file, and adds it after the modules that it uses.
    fn add(&mut self, origin: ModuleOrigin, file: FileId, prefix: String) -> ModuleId {
        let (tree, diagnostics) = syntax::parse(file, self.sources.text(file));
        self.diagnostics.extend(diagnostics);
        self.open.push((origin.clone(), file));
        for item in &tree.items {
            if let tree::ItemKind::Use(usage) = &item.kind
                && let Ok(module) = self.follow(usage, &prefix)
            {
                self.modules.used.insert(usage.module_span, module);
            }
        }
        self.open.pop();
        let id = ModuleId(self.modules.all.len());
        self.modules.all.push(Module {
            file,
            tree,
            prefix,
            is_library: matches!(origin, ModuleOrigin::Library(_)),
        });
        self.known.insert(origin, id);
        id
    }

    /// The module that a `use` names, which is loaded if it is new.
    fn follow(&mut self, usage: &tree::Use, prefix: &str) -> Result<ModuleId, ErrorReported> {
        let span = usage.module_span;
        let prefix = usage.alias.iter().fold(prefix.to_owned(), |prefix, alias| {
            format!("{prefix}{}.", alias.text)
        });
        match &usage.module {
            tree::Module::File(path) => {
                self.follow_file(&beside(self.sources, span.file, path), span, prefix)
            }
            tree::Module::Library(names) => {
                let (name, text) = self.find_in_library(names, span)?;
                if let Some(&module) = self.known.get(&ModuleOrigin::Library(name)) {
                    return Ok(module);
                }
                let file = self.sources.add(format!("std.{name}"), text);
                Ok(self.add(ModuleOrigin::Library(name), file, prefix))
            }
        }
    }

    fn follow_file(
        &mut self,
        path: &Path,
        span: Span,
        prefix: String,
    ) -> Result<ModuleId, ErrorReported> {
        let origin = ModuleOrigin::File(self.files.identity(path));
        if let Some(&module) = self.known.get(&origin) {
            return Ok(module);
        }
        if let Some(start) = self.open.iter().position(|(open, _)| *open == origin) {
            let cycle = self.open[start..].iter().chain([&self.open[start]]);
            let cycle: Vec<_> = cycle
                .map(|&(_, file)| self.sources.path(file).display().to_string())
                .collect();
            let diagnostic = Diagnostic::error(
                Code::Circle,
                format!("circular `use`: {}", cycle.join(" → ")),
            )
            .label(span, "this closes the circle")
            .help("move what the files share into a file of its own");
            return Err(self.diagnostics.add(diagnostic));
        }
        if self.open.len() > MAX_DEPTH {
            let message = format!("files use each other more than {MAX_DEPTH} deep");
            return Err(self
                .diagnostics
                .add(Diagnostic::error(Code::Limit, message).label(span, "")));
        }
        match self.sources.load(self.files, path) {
            Ok(file) => Ok(self.add(origin, file, prefix)),
            Err(error) => Err(self
                .diagnostics
                .add(unreadable(path, &error).label(span, ""))),
        }
    }

    /// The name and the text of a module of the standard library.
    fn find_in_library(
        &mut self,
        names: &[tree::Name],
        span: Span,
    ) -> Result<(&'static str, &'static str), ErrorReported> {
        let written = names
            .iter()
            .map(|name| name.text.as_str())
            .collect::<Vec<_>>()
            .join(".");
        let name = written.strip_prefix("std.");
        if let Some(&module) = LIBRARY.iter().find(|(known, _)| Some(*known) == name) {
            return Ok(module);
        }
        let known: Vec<_> = LIBRARY
            .iter()
            .map(|(name, _)| format!("std.{name}"))
            .collect();
        let diagnostic = Diagnostic::error(Code::Module, format!("there is no module `{written}`"))
            .label(span, "")
            .help(format!(
                "the library has {}; a file's name goes in quotes",
                listed(&known, "and")
            ));
        Err(self
            .diagnostics
            .add_misspelt(diagnostic, &written, known.iter().map(String::as_str)))
    }
}
