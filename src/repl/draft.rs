//! The model of a session: a file's text with what was entered since.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Refusal;
use crate::diagnostic::Diagnostic;
use crate::ide::Overlay;
use crate::ir::{Value, quoted};
use crate::lower::{self, Compiled, Inquiry, Observation, Overrides};
use crate::report::diagnostics::render;
use crate::source::{Disk, FileId, Sources, unreadable};
use crate::syntax::lexer::doc_line;
use crate::syntax::tree::{Element, Item, ItemKind};
use crate::syntax::walk::{Node, walk};
use crate::syntax::{format, parse};

const FILE: FileId = FileId(0);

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

pub fn read(path: &Path) -> Result<Arc<str>, Diagnostic> {
    let mut sources = Sources::default();
    let file = sources.load(&Disk, path).map_err(|error| unreadable(path, &error))?;
    Ok(sources.text(file).clone())
}

impl Draft {
    pub fn load(path: &Path) -> Result<Draft, Diagnostic> {
        let text = read(path)?;
        Ok(Draft { file: Some((path.to_owned(), text.clone())), text, ..Draft::default() })
    }

    pub fn path(&self) -> &Path {
        self.file.as_ref().map_or(Path::new("repl"), |(path, _)| path)
    }

    pub fn files(&self) -> Overlay<'static> {
        Overlay::new(&Disk).with(self.path(), self.text.clone())
    }

    /// As it would be run, perhaps for another duration.
    pub fn compile(&self, duration: Option<&str>) -> Compiled {
        let duration = duration.map(str::to_owned).or(self.overrides.duration.clone());
        let inquiry = Inquiry { reads_everything: true, ..Inquiry::default() };
        lower::inspect(&self.files(), self.path(), &Overrides { duration, ..self.overrides.clone() }, &inquiry).into()
    }

    /// As a model that is still being written, and so may lack routes or a duration.
    pub fn inspect(&self, question: Option<&str>) -> Observation {
        lower::inspect(
            &self.files(),
            self.path(),
            &self.overrides,
            &Inquiry { question, is_unfinished: true, reads_everything: true, watched: &[] },
        )
    }

    /// The warnings that it has and `before` has not, or else its new mistakes.
    pub fn news_since(&self, before: &Draft) -> Result<String, Refusal> {
        let Observation { sources, mut diagnostics, .. } = self.inspect(None);
        if !diagnostics.is_empty() {
            let known: HashSet<String> = before.inspect(None).diagnostics.into_iter().map(|old| old.message).collect();
            diagnostics.retain(|diagnostic| !known.contains(&diagnostic.message));
        }
        let shown = render(&sources, &diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) { Err(Refusal(shown)) } else { Ok(shown) }
    }

    /// With more items, each in the place of those that it redefines, and the warnings about them.
    pub fn define(&self, entry: &str) -> Result<(Draft, String), Refusal> {
        let mut sources = Sources::default();
        let (entered, mistakes) = parse(sources.add(lower::QUESTION, entry), entry);
        if !mistakes.is_empty() {
            return Err(Refusal(render(&sources, &mistakes)));
        }
        let keys: HashSet<Key> = entered.items.iter().flat_map(|item| keys(item, entry)).collect();
        let old = parse(FILE, &self.text).0.items;
        let mut outdated = old.iter().filter(|item| self::keys(item, &self.text).iter().any(|key| keys.contains(key)));
        let has_doc = entered.items.first().is_some_and(|item| item.doc.is_some());
        let mut text = String::new();
        match outdated.next().map(|first| if has_doc { with_doc(first, &self.text) } else { first.span.range() }) {
            None => text.extend([&self.text, line_end_for(&self.text), entry.trim(), "\n"]),
            Some(first) => {
                // A comment at the end of the entry must not take in the rest of the old line.
                let is_line_end = self.text[first.end..].starts_with(['\n', '\r']) || !entry.contains("//");
                text.extend([&self.text[..first.start], entry.trim(), if is_line_end { "" } else { "\n" }]);
                let mut end = first.end;
                for gone in outdated.map(|item| with_doc(item, &self.text)) {
                    text += &self.text[end..gone.start.max(end)];
                    end = gone.end;
                }
                text += &self.text[end..];
            }
        }
        let mut draft = Draft { text: text.into(), ..self.clone() };
        draft.entries.push(entry.into());
        draft.overrides.params.retain(|(name, _)| !keys.contains(&("value", name.clone())));
        let warnings = draft.news_since(self)?;
        Ok((draft, warnings))
    }

    /// The items that declare a name, as they are written.
    pub fn declarations(&self, name: &str) -> Vec<&str> {
        let declares = |item: &&Item| keys(item, &self.text).iter().any(|(_, key)| key.split('[').next() == Some(name));
        parse(FILE, &self.text)
            .0
            .items
            .iter()
            .filter(declares)
            .map(|item| &self.text[with_doc(item, &self.text)])
            .collect()
    }

    /// The text to save, with the values that params are set to, and the settings that could not be written into it.
    pub fn settled(&self) -> (String, Overrides) {
        let params = self.inspect(None).model.map(|model| model.params).unwrap_or_default();
        let (mut text, mut rest) = (self.text.to_string(), self.overrides.clone());
        for item in parse(FILE, &self.text).0.items.iter().rev() {
            if let ItemKind::Param(binding) = &item.kind
                && let Some((name, set)) = rest.params.extract_if(.., |(name, _)| *name == binding.name.text).last()
            {
                let written = match params.iter().find(|param| param.name == name).map(|param| &param.value) {
                    Some(Value::Text(bare)) => quoted(bare),
                    _ => set,
                };
                text.replace_range(binding.value.span.range(), &written);
            }
        }
        // A file keeps the layout that its writer gave it.
        let is_own = self.file.as_ref().is_none_or(|(_, old)| format(FILE, old).is_ok_and(|tidy| tidy == **old));
        (format(FILE, &text).ok().filter(|_| is_own).unwrap_or(text), rest)
    }
}

fn line_end_for(text: &str) -> &'static str {
    if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }
}

/// Two items with a key in common cannot both stay.
type Key = (&'static str, String);

fn keys(item: &Item, text: &str) -> Vec<Key> {
    let bare = |range: Range<usize>| text[range].split_whitespace().collect::<String>();
    let mut keys = Vec::new();
    walk(std::slice::from_ref(item), &mut |node| {
        let Node::Item(inner) = node else { return false };
        let is_outermost = std::ptr::eq(inner, item);
        let name = inner.name().map_or("", |name| &name.text).to_owned();
        keys.extend(match &inner.kind {
            ItemKind::Element(Element { indices, .. }) | ItemKind::Var { indices, .. } => Some((
                "value",
                indices.iter().fold(name, |name, index| format!("{name}[{}]", bare(index.span.range()))),
            )),
            ItemKind::Report(_) => Some(("report", name)),
            _ if !is_outermost => None,
            ItemKind::Function(_) => Some(("function", name)),
            ItemKind::Template(_) => Some(("kind", name)),
            ItemKind::Route(route) => {
                Some(("route", route.stops.iter().map(|stop| bare(stop.span.range()) + "->").collect()))
            }
            _ if name.is_empty() => Some(("text", bare(inner.span.range()))),
            _ => Some(("value", name)),
        });
        matches!(inner.kind, ItemKind::For { .. } | ItemKind::If(_))
    });
    keys
}

/// The place of an item with the `///` lines above it.
fn with_doc(item: &Item, text: &str) -> Range<usize> {
    let mut start = item.span.start as usize;
    let is_doc = |line: &&str| doc_line(line.trim()).is_some();
    if let Some(above) = text[..start].trim_end_matches([' ', '\t']).strip_suffix('\n') {
        let length: usize = above.rsplit('\n').take_while(is_doc).map(|line| line.len() + 1).sum();
        start = above.len() + 1 - length;
    }
    start..item.span.end as usize
}
