//! Pages for the standard library, from the comments in its modules.

use diorama_base::source::FileId;
use diorama_compiler::eval::modules::LIBRARY;
use diorama_syntax::lexer::opening_comment;
use diorama_syntax::parse;
use diorama_syntax::tree::{Item, ItemKind, Parameter};

use super::Page;

/// An item that a module of the standard library declares and documents.
pub struct Entry {
    pub module: &'static str,
    pub name: String,
    /// Its declaration on one line, without the body of a template or a function.
    heading: String,
    doc: String,
}

impl Entry {
    pub fn page(&self) -> Page {
        Page::new(format!("{}: in std.{}", self.name, self.module))
            .code(&self.heading)
            .text(&self.doc)
    }
}

/// Every item of the standard library that has a name and a doc comment.
pub fn entries() -> impl Iterator<Item = Entry> {
    LIBRARY.iter().flat_map(|&(module, text)| {
        let (file, _) = parse(FileId(0), text);
        file.items.into_iter().filter_map(move |item| {
            Some(Entry {
                module,
                name: item.name()?.text.clone(),
                heading: heading(&item, text),
                doc: item.doc?,
            })
        })
    })
}

/// An item's declaration on one line. `text` is that of its module.
fn heading(item: &Item, text: &str) -> String {
    let written = |parameters: &[Parameter]| {
        parameters
            .iter()
            .map(|parameter| &text[parameter.span().range()])
            .collect::<Vec<_>>()
            .join(", ")
    };
    match &item.kind {
        ItemKind::Template(template) => format!(
            "template {}({})",
            template.name.text,
            written(&template.parameters)
        ),
        ItemKind::Function(function) => format!(
            "fn {}({})",
            function.name.text,
            written(&function.parameters)
        ),
        _ => text[item.span.range()]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// A page for each module, titled as `use` names it. The comment at its top is prose, and an
/// example where indented.
pub fn modules() -> impl Iterator<Item = Page> {
    LIBRARY.iter().map(|&(module, text)| {
        let lines = opening_comment(text);
        let mut page = Page::new(format!("std.{module}"));
        for paragraph in lines
            .split(|line| line.trim().is_empty())
            .filter(|paragraph| !paragraph.is_empty())
        {
            let code: Option<Vec<&str>> = paragraph
                .iter()
                .map(|line| line.strip_prefix("     "))
                .collect();
            page = match code {
                Some(code) => page.code(code.join("\n")),
                None => page.text(&paragraph.join(" ")),
            };
        }
        let own = entries().filter(|entry| entry.module == module);
        let row = |entry: Entry| {
            vec![
                format!("`{}`", entry.name),
                format!("`{}`", entry.heading),
                entry.doc.replace('\n', " "),
            ]
        };
        page.table(&["Name", "Declaration", "Meaning"], own.map(row))
    })
}
