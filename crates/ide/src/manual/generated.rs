//! Writes the reference pages and the editors' word lists from the catalog, and fails when those on
//! disk are stale.

use std::path::Path;
use std::{env, fs};

use diorama_base::units::{self, Dimension};
use diorama_compiler::catalog::{Builtin, Constant, Kind};
use serde_json::{Map, json};

use super::{KEYWORDS, Page, library, phrases, topics};

/// The environment variable that makes the test write the files, and not just compare them.
const UPDATE: &str = "UPDATE_GENERATED";

#[test]
fn generated_files_are_current() {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let read = |path: &str| {
        fs::read_to_string(root.join(path))
            .unwrap_or_default()
            .replace("\r\n", "\n")
    };
    let textmate = "editors/vscode/syntaxes/diorama.tmLanguage.json";
    let vim = "editors/vim/syntax/diorama.vim";
    let files = [
        ("docs/reference/elements.md", elements()),
        ("docs/reference/functions.md", functions()),
        (
            "docs/reference/units.md",
            document("Units", &topics::all_units().markdown(), []),
        ),
        (
            "docs/reference/library.md",
            document(
                "The standard library",
                "`use std.NAME` takes in a module.",
                library::modules(),
            ),
        ),
        ("editors/vscode/snippets.json", snippets()),
        (
            textmate,
            with_word_lists(read(textmate), |list| format!("(?#{list})(?:"), "|", ')'),
        ),
        (
            vim,
            with_word_lists(read(vim), |list| format!("let s:{list} = '"), "\\|", '\''),
        ),
    ];
    for (path, text) in files {
        if env::var_os(UPDATE).is_some() {
            fs::write(root.join(path), &text).unwrap();
        }
        assert!(
            read(path) == text,
            "{path} is stale: run `{UPDATE}=1 cargo test --lib generated`"
        );
    }
}

/// A reference page in Markdown, with a note that it is generated.
fn document(title: &str, lead: &str, sections: impl IntoIterator<Item = Page>) -> String {
    let sections = sections
        .into_iter()
        .map(|page| format!("\n## {}\n\n{}\n", page.title, page.markdown()));
    let note = format!(
        "<!-- Generated from crates/compiler/src/catalog by `{UPDATE}=1 cargo test --lib generated`. -->"
    );
    format!(
        "{note}\n\n# {title}\n\n{lead}\n{}",
        sections.collect::<String>()
    )
}

/// The reference page of all kinds.
fn elements() -> String {
    let pages = || {
        Kind::ALL
            .iter()
            .map(|&kind| topics::kind(kind))
            .chain([topics::constant(Constant::Total)])
    };
    let links: Vec<_> = pages()
        .map(|page| format!("[{0}](#{0})", page.title))
        .collect();
    let lead = "`diorama doc NAME` prints any part of this page. A field with no default is off when left out. The \
                Formula column says when a formula in the field is worked out; where it is empty, the value is fixed \
                before the run.";
    document(
        "Elements",
        &format!("{lead}\n\n{}", links.join(" · ")),
        pages(),
    )
}

/// The reference page of functions, constants and keywords.
fn functions() -> String {
    let row = |name: &str, doc: &str| vec![format!("`{name}`"), doc.to_owned()];
    let functions = Builtin::ALL
        .iter()
        .map(|&builtin| row(&phrases::call(builtin), builtin.doc()));
    let constants = Constant::ALL
        .iter()
        .map(|constant| row(constant.name(), constant.doc()));
    let keywords = KEYWORDS.iter().map(|keyword| {
        row(
            keyword.word,
            &format!("{} `{}`", keyword.doc, keyword.example),
        )
    });
    let sections = [
        Page::new("Functions").table(&["Function", "Gives"], functions),
        Page::new("Constants").table(&["Name", "Meaning"], constants),
        Page::new("Keywords").table(&["Word", "Meaning"], keywords),
    ];
    let lead = "Arguments go by position, and then by name. One marked `?` may be left out, and `…` stands for any more.";
    document("Functions, constants and keywords", lead, sections)
}

/// The snippets for VS Code, as JSON.
fn snippets() -> String {
    let mut snippets = Map::new();
    let mut add = |name: &str, body: &str, doc: &str| {
        let snippet = json!({ "prefix": name, "body": body, "description": doc });
        snippets.insert(name.to_owned(), snippet);
    };
    for &kind in Kind::ALL.iter().filter(|kind| !kind.is_part()) {
        add(
            kind.name(),
            &phrases::skeleton(kind, phrases::placeholder),
            kind.doc(),
        );
    }
    for keyword in KEYWORDS {
        if let Some(snippet) = keyword.snippet {
            add(keyword.word, snippet, keyword.doc);
        }
    }
    format!("{:#}\n", json!(snippets))
}

/// The text with each list of words, which runs from its `opener` to the next `closer`, written
/// anew.
fn with_word_lists(
    mut text: String,
    opener: impl Fn(&str) -> String,
    separator: &str,
    closer: char,
) -> String {
    let lists: [(&str, Vec<&str>); 6] = [
        (
            "keywords",
            KEYWORDS.iter().map(|keyword| keyword.word).collect(),
        ),
        ("kinds", Kind::declarable().map(Kind::name).collect()),
        (
            "functions",
            Builtin::ALL.iter().map(|builtin| builtin.name()).collect(),
        ),
        (
            "constants",
            Constant::ALL
                .iter()
                .map(|constant| constant.name())
                .collect(),
        ),
        ("types", Dimension::type_names().collect()),
        ("units", units::spellings().flatten().copied().collect()),
    ];
    for (list, words) in lists {
        let opener = opener(list);
        assert_eq!(text.matches(&opener).count(), 1, "{opener}");
        let start = text.find(&opener).unwrap() + opener.len();
        let end = start + text[start..].find(closer).unwrap();
        text.replace_range(start..end, &words.join(separator));
    }
    text
}
