//! The model of a session: a file's text with what was entered since.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Disk, FileId, Sources, unreadable};
use diorama_compiler::{self as compiler, Compiled, Inquiry, Inspection, Overrides};
use diorama_ide::Overlay;
use diorama_ir::{Value, quoted};
use diorama_report::diagnostics::render;
use diorama_report::text::paragraph;
use diorama_study::Project;
use diorama_syntax::tree::ItemKind;
use diorama_syntax::{format, parse};

use super::Refusal;
use super::redefine::{Redefinition, declarations, redefine};
use super::text_edits::appended;

/// The id for a text that is parsed by itself.
const FILE: FileId = FileId(0);

/// One version of a session's model. Each change makes a new one, so that it can be undone.
#[derive(Clone, Default)]
pub struct Draft {
    /// The file that it came from or was saved to, with the text that the file had.
    pub file: Option<(PathBuf, Arc<str>)>,
    pub text: Arc<str>,
    /// The definitions entered since then.
    pub entries: Vec<Arc<str>>,
    /// What `:set` has set.
    pub overrides: Overrides,
}

/// Reads the text of a model file.
pub fn read(path: &Path) -> Result<Arc<str>, Diagnostic> {
    let mut sources = Sources::default();
    let file = sources
        .load(&Disk, path)
        .map_err(|error| unreadable(path, &error))?;
    Ok(sources.text(file).clone())
}

impl Draft {
    pub fn load(path: &Path) -> Result<Draft, Diagnostic> {
        let text = read(path)?;
        Ok(Draft {
            file: Some((path.to_owned(), text.clone())),
            text,
            ..Draft::default()
        })
    }

    pub fn path(&self) -> &Path {
        self.file
            .as_ref()
            .map_or(Path::new("repl"), |(path, _)| path)
    }

    /// The disk, with this text in place of the model's file.
    pub fn files(&self) -> Overlay<'static> {
        Overlay::new(&Disk).with(self.path(), self.text.clone())
    }

    /// Compiles it as it would be run, perhaps for another duration.
    pub fn compile(&self, duration: Option<&str>) -> Compiled {
        let mut overrides = self.overrides.clone();
        if let Some(duration) = duration {
            overrides.duration = Some(duration.to_owned());
        }
        let inquiry = Inquiry {
            reads_everything: true,
            ..Inquiry::default()
        };
        compiler::inspect(&self.files(), self.path(), &overrides, &inquiry).into()
    }

    /// Compiles it as a model that is still being written, and so may lack routes or a duration.
    pub fn inspect(&self, question: Option<&str>) -> Inspection {
        let inquiry = Inquiry {
            is_variant: false,
            question,
            is_unfinished: true,
            reads_everything: true,
            watched: &[],
        };
        compiler::inspect(&self.files(), self.path(), &self.overrides, &inquiry)
    }

    /// Draws the diagnostics that it has and `before` has not. It refuses if one is an error.
    ///
    /// They are told apart by their messages, because an entry moves the spans of all that follows
    /// it.
    pub fn diagnostics_since(&self, before: &Draft) -> Result<String, Refusal> {
        let Inspection {
            sources,
            mut diagnostics,
            ..
        } = self.inspect(None);
        if !diagnostics.is_empty() {
            let known: HashSet<String> = before
                .inspect(None)
                .diagnostics
                .into_iter()
                .map(|old| old.message)
                .collect();
            diagnostics.retain(|diagnostic| !known.contains(&diagnostic.message));
        }
        let shown = render(&sources, &diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            Err(Refusal(shown))
        } else {
            Ok(shown)
        }
    }

    /// Gives a draft with more items, each in the place of those that it redefines, and the notes
    /// and warnings about them.
    pub fn define(&self, entry: &str) -> Result<(Draft, String), Refusal> {
        let mut sources = Sources::default();
        let (entered, errors) = parse(sources.add(compiler::PROMPT_SOURCE_NAME, entry), entry);
        if !errors.is_empty() {
            return Err(Refusal(render(&sources, &errors)));
        }
        let Redefinition {
            text,
            notes,
            may_be_addition,
            names,
        } = redefine(&self.text, entry, &entered.items);
        let with_text = |text: String| {
            let mut draft = Draft {
                text: text.into(),
                ..self.clone()
            };
            draft.entries.push(entry.into());
            draft
                .overrides
                .params
                .retain(|(name, _)| !names.contains(name));
            draft
                .diagnostics_since(self)
                .map(|warnings| (draft, warnings))
        };
        if may_be_addition && let Ok(grown) = with_text(appended(&self.text, entry)) {
            return Ok(grown);
        }
        let (draft, warnings) = with_text(text)?;
        Ok((draft, paragraph(notes) + &warnings))
    }

    /// The items that declare a name, as they are written.
    pub fn declarations(&self, name: &str) -> Vec<&str> {
        declarations(&self.text, name)
    }

    /// The other files that the model reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let project = Project::new(self.files(), self.path(), self.overrides.clone());
        project.compile();
        project
            .inputs()
            .into_iter()
            .filter(|input| input != self.path())
            .collect()
    }

    /// The text to save, with the values that params are set to, and the settings that could not be
    /// written into it.
    pub fn text_to_save(&self) -> (String, Overrides) {
        let params = self
            .inspect(None)
            .model
            .map(|model| model.params)
            .unwrap_or_default();
        let mut text = self.text.to_string();
        let mut unwritten = self.overrides.clone();
        for item in parse(FILE, &self.text).0.items.iter().rev() {
            if let ItemKind::Param(binding) = &item.kind
                && let Some((name, set)) = unwritten
                    .params
                    .extract_if(.., |(name, _)| *name == binding.name.text)
                    .last()
            {
                let param = params.iter().find(|param| param.name == name);
                let written = match param.map(|param| &param.value) {
                    Some(Value::Text(bare)) => quoted(bare),
                    _ => set,
                };
                text.replace_range(binding.value.span.range(), &written);
            }
        }
        // A file keeps the layout that its writer gave it.
        let is_standard_style = self
            .file
            .as_ref()
            .is_none_or(|(_, old)| format(FILE, old).is_ok_and(|tidy| tidy == **old));
        if is_standard_style && let Ok(tidy) = format(FILE, &text) {
            text = tidy;
        }
        (text, unwritten)
    }
}
