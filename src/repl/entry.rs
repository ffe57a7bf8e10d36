//! Tells what kind of entry was typed, and whether it is whole.

use diorama_base::source::FileId;
use diorama_syntax::lexer::{Kind, Tokens, doc_line};
use diorama_syntax::tree::ItemKind;
use diorama_syntax::{parse, parse_expression};

/// The id for a text that is parsed by itself.
const FILE: FileId = FileId(0);

/// The kind of an entry.
pub enum Entry<'t> {
    Nothing,
    /// A command: its name, without the colon, and the rest of the line.
    Command(&'t str, &'t str),
    Expression,
    /// Definitions for the model.
    Items,
}

impl Entry<'_> {
    pub fn of(input: &str) -> Entry<'_> {
        if let Some(command) = input.trim().strip_prefix(':') {
            let (name, argument) = command
                .split_once(char::is_whitespace)
                .unwrap_or((command, ""));
            return Entry::Command(name, argument.trim());
        }
        let tokens = Tokens::new(FILE, input);
        if tokens.list.is_empty() {
            return if tokens.foreign_comments.is_empty() {
                Entry::Nothing
            } else {
                Entry::Items
            };
        }
        if parse_expression(FILE, input).1.is_empty() {
            return Entry::Expression;
        }
        // It has a mistake either way, and gets the messages of what it looks like.
        let starts_item = tokens.kind(0) == Kind::Keyword
            && !matches!(tokens.text(0), "not" | "true" | "false" | "if");
        let has_item = parse(FILE, input)
            .0
            .items
            .iter()
            .any(|item| match &item.kind {
                ItemKind::Error { declares } => {
                    !declares.is_empty() && tokens.kind(0) == Kind::Name
                }
                _ => true,
            });
        if starts_item || has_item {
            Entry::Items
        } else {
            Entry::Expression
        }
    }
}

/// The lines of an entry that is not whole yet.
#[derive(Default)]
pub struct Pending {
    text: String,
    open_brackets: usize,
    /// Whether an operator still wants its operand, or a doc comment its item.
    wants_more: bool,
}

impl Pending {
    pub fn is_unfinished(input: &str) -> bool {
        Pending::default().add(input, false).is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Adds a line, and gives the entries that it makes whole. A command ends what came before it,
    /// so a forgotten bracket costs little.
    pub fn add(&mut self, line: &str, is_last: bool) -> Vec<String> {
        let line = line.trim_start_matches('\u{feff}');
        if line.trim_start().starts_with(':') {
            let before = Some(std::mem::take(self).text).filter(|text| !text.is_empty());
            return before.into_iter().chain([line.to_owned()]).collect();
        }
        let tokens = Tokens::new(FILE, line);
        for (index, token) in tokens.list.iter().enumerate() {
            match token.kind {
                Kind::Open(_) => self.open_brackets += 1,
                Kind::Close(_) => self.open_brackets = self.open_brackets.saturating_sub(1),
                _ => {}
            }
            self.wants_more = match token.kind {
                Kind::Keyword => matches!(tokens.text(index), "and" | "or" | "not" | "else"),
                kind => matches!(kind, Kind::Operator | Kind::Equals | Kind::Arrow),
            };
        }
        self.wants_more |= tokens.list.is_empty() && doc_line(line.trim()).is_some();
        self.text += line;
        let is_whole = self.open_brackets == 0 && !self.wants_more;
        if is_last || is_whole {
            vec![std::mem::take(self).text.trim_end().to_owned()]
        } else {
            Vec::new()
        }
    }
}

/// Whether a line belongs to the entry before it.
pub fn goes_on(input: &str) -> bool {
    matches!(Tokens::new(FILE, input).text(0), "->" | "else")
}
