//! Puts an entry into a model's text, in place of the items that it redefines.
//!
//! A loop or an `if` is no item of its own here. Each item in it is replaced or kept by itself, and
//! it goes only once nothing is left in it.

use std::collections::HashSet;

use diorama_base::source::{FileId, Span, lines};
use diorama_syntax::lexer::Tokens;
use diorama_syntax::parse;
use diorama_syntax::tree::{Element, Item, ItemKind};

use super::text_edits::{
    appended, edited, in_place_of, insert_after, insert_before, removal, with_doc,
};

/// The id for a text that is parsed by itself.
const FILE: FileId = FileId(0);

/// What an item defines. Two items with the same key cannot both stay.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// A name, with any indices.
    Value(String, String),
    Report(String),
    Function(String),
    Template(String),
    /// The stops of a route.
    Route(String),
    /// A rule. An event may have several, so the whole text counts too.
    Rule {
        event: String,
        text: String,
    },
    /// The whole text of an `expect` or a `use`.
    Unnamed(String),
}

impl Key {
    fn name(&self) -> Option<&str> {
        match self {
            Key::Value(name, _) | Key::Report(name) | Key::Function(name) | Key::Template(name) => {
                Some(name)
            }
            Key::Route(_) | Key::Rule { .. } | Key::Unnamed(_) => None,
        }
    }

    fn event(&self) -> Option<&str> {
        if let Key::Rule { event, .. } = self {
            Some(event)
        } else {
            None
        }
    }
}

/// An item that is no loop, no `if`, and no `let` inside one.
struct Definition<'t> {
    item: &'t Item,
    key: Key,
    /// The heads of the loops and `if`s around it. It is empty at the top level.
    heads: String,
}

/// A model's text with an entry in it.
pub struct Redefinition {
    pub text: String,
    /// What went from loops and `if`s and what stayed in them, to tell the user.
    pub notes: Vec<String>,
    /// Whether all that went ran over other values or under other conditions. The entry may then be
    /// meant to stand beside it, as one that adds members to a family does.
    pub may_be_addition: bool,
    /// The names that the entry gives a value.
    pub names: Vec<String>,
}

/// Puts `entry`, whose items are `entered`, into `text`.
pub fn redefine(text: &str, entry: &str, entered: &[Item]) -> Redefinition {
    let new: Vec<Definition> = entered
        .iter()
        .flat_map(|item| definitions(item, entry))
        .collect();
    let keys: HashSet<&Key> = new.iter().map(|definition| &definition.key).collect();
    let placed_keys: HashSet<(&Key, &str)> = new
        .iter()
        .map(|new| (&new.key, new.heads.as_str()))
        .collect();
    let nested_keys: HashSet<&Key> = new
        .iter()
        .filter(|new| !new.heads.is_empty())
        .map(|new| &new.key)
        .collect();
    let events: HashSet<&str> = nested_keys.iter().filter_map(|key| key.event()).collect();
    let has_successor =
        |old: &Key| keys.contains(old) || old.event().is_some_and(|event| events.contains(event));
    let is_in_same_place = |old: &Definition| placed_keys.contains(&(&old.key, old.heads.as_str()));

    let mut edits = Vec::new();
    let mut notes = Vec::new();
    let mut may_be_addition = true;
    let has_doc = entered.first().is_some_and(|item| item.doc.is_some());
    for outer in &parse(FILE, text).0.items {
        let old = definitions(outer, text);
        // `a[i] -> b` over other values of `i` is another route, and a rule with another body
        // another rule, unless the entry is a new version of this loop.
        let is_revised = old
            .iter()
            .any(|old| old.key.name().is_some() && keys.contains(&old.key));
        let is_replaced =
            |old: &Definition| is_in_same_place(old) || is_revised && has_successor(&old.key);
        let (gone, kept): (Vec<_>, Vec<_>) = old.into_iter().partition(is_replaced);
        let Some(first_gone) = gone.first() else {
            continue;
        };
        let is_nested_in_entry =
            |old: &Definition| old.key.name().is_none() || nested_keys.contains(&old.key);
        may_be_addition &= gone
            .iter()
            .all(|old| !old.heads.is_empty() && is_nested_in_entry(old) && !is_in_same_place(old));
        if !first_gone.heads.is_empty() {
            for old in &gone {
                notes.push(format!("Replaced: {}", summary(old.item, text)));
            }
            for old in &kept {
                notes.push(format!("Kept: {}", summary(old.item, text)));
            }
        }
        if edits.is_empty() {
            edits.push(match kept.first() {
                None if has_doc => in_place_of(with_doc(outer, text), entry, text),
                None => in_place_of(outer.span.range(), entry, text),
                // The written order settles ties, so the entry goes to the side on which the old
                // items stood.
                Some(first_kept) if first_gone.item.span < first_kept.item.span => {
                    insert_before(outer, entry, text)
                }
                Some(_) => insert_after(outer, entry, text),
            });
        } else if kept.is_empty() {
            edits.push(removal(outer, text));
        }
        if !kept.is_empty() {
            edits.extend(gone.iter().map(|old| removal(old.item, text)));
        }
    }
    let name = |key: &&Key| match key {
        Key::Value(name, indices) if indices.is_empty() => Some(name.clone()),
        _ => None,
    };
    Redefinition {
        may_be_addition: may_be_addition && !edits.is_empty(),
        text: if edits.is_empty() {
            appended(text, entry)
        } else {
            edited(text, edits)
        },
        notes,
        names: keys.iter().filter_map(name).collect(),
    }
}

/// The top-level items that declare a name, as they are written.
pub fn declarations<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let declares = |item: &&Item| {
        definitions(item, text)
            .iter()
            .any(|definition| definition.key.name() == Some(name))
    };
    parse(FILE, text)
        .0
        .items
        .iter()
        .filter(declares)
        .map(|item| &text[with_doc(item, text)])
        .collect()
}

/// The definitions in a top-level item: itself, or those in its loops and `if`s.
fn definitions<'t>(outer: &'t Item, text: &str) -> Vec<Definition<'t>> {
    let mut found = Vec::new();
    gather(outer, text, "", &mut Vec::new(), &mut found);
    found
}

/// Adds the definitions in `item` to `found`. `variables` are those of the loops around it, from
/// the outermost.
fn gather<'t>(
    item: &'t Item,
    text: &str,
    heads: &str,
    variables: &mut Vec<&'t str>,
    found: &mut Vec<Definition<'t>>,
) {
    let spelled = |span: Span| spelling(&text[span.range()], variables);
    let name = item.name().map_or("", |name| &name.text).to_owned();
    let key = match &item.kind {
        ItemKind::For {
            variable,
            sequence,
            body,
        } => {
            let heads = format!("{heads}for {}; ", spelled(sequence.span));
            variables.push(&variable.text);
            for inner in body {
                gather(inner, text, &heads, variables, found);
            }
            variables.pop();
            return;
        }
        ItemKind::If(branches) => {
            let cases = branches
                .cases
                .iter()
                .map(|(condition, body)| (spelled(condition.span), body));
            let cases: Vec<_> = cases
                .chain(branches.otherwise.iter().map(|body| (String::new(), body)))
                .collect();
            let mut heads = heads.to_owned();
            for (condition, body) in cases {
                heads += &format!("if {condition}; ");
                for inner in body {
                    gather(inner, text, &heads, variables, found);
                }
            }
            return;
        }
        ItemKind::Let(_) | ItemKind::Function(_) if !heads.is_empty() => return,
        ItemKind::Element(Element { indices, .. }) | ItemKind::Var { indices, .. } => Key::Value(
            name,
            indices
                .iter()
                .map(|index| format!("[{}]", spelled(index.span)))
                .collect(),
        ),
        ItemKind::Report(_) => Key::Report(name),
        ItemKind::Function(_) => Key::Function(name),
        ItemKind::Template(_) => Key::Template(name),
        ItemKind::Route(route) => Key::Route(
            route
                .stops
                .iter()
                .map(|stop| spelled(stop.span) + "->")
                .collect(),
        ),
        ItemKind::On { event, .. } => Key::Rule {
            event: spelled(event.span),
            text: spelled(item.span),
        },
        _ if name.is_empty() => Key::Unnamed(spelled(item.span)),
        _ => Key::Value(name, String::new()),
    };
    found.push(Definition {
        item,
        key,
        heads: heads.to_owned(),
    });
}

/// Normalizes code, so that its layout, its comments and the names of its loop variables make no
/// difference.
fn spelling(code: &str, variables: &[&str]) -> String {
    let tokens = Tokens::new(FILE, code);
    let word = |index| match variables
        .iter()
        .rposition(|variable| *variable == tokens.text(index))
    {
        Some(depth) => format!("${depth} "),
        None => format!("{} ", tokens.text(index)),
    };
    (0..tokens.list.len()).map(word).collect()
}

/// The first line of an item.
fn summary(item: &Item, text: &str) -> String {
    let mut lines = lines(&text[item.span.range()]);
    let first = lines.next().unwrap_or_default();
    format!("{first}{}", if lines.next().is_some() { " …" } else { "" })
}
