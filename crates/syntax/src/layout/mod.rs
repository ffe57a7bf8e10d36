//! The layout pass, which normalizes the tokens for pest: where a line continues, where an item
//! ends, and which brackets belong together.
//!
//! Indentation has no meaning in a correct file. It is looked at only to guess where a forgotten
//! bracket belongs.

mod brackets;
mod lines;

use diorama_base::diagnostic::Diagnostic;

use super::errors::syntax_error;
use super::lexer::{Bracket, Kind, Tokens};
use super::normalized::Normalized;
use super::spelling::{self, Repair};
use super::{MAX_ERRORS, MAX_NESTING};

/// What a text is parsed as: a file, or one expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Items,
    Expression,
}

/// The normalized text, and the errors found on the way. There is no text if the brackets nest too
/// deeply or the errors are too many.
pub fn normalize<'a>(
    tokens: &Tokens<'a>,
    content: Content,
) -> (Option<Normalized<'a>>, Vec<Diagnostic>) {
    let mut layout = Layout::new(tokens, content);
    for index in 0..tokens.list.len() {
        layout.add_token(index);
        if layout.open.len() > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            let error =
                syntax_error(tokens.span(index), message).help("name the inner parts with `let`");
            layout.diagnostics.push(error);
            return (None, layout.diagnostics);
        }
        if layout.diagnostics.len() > MAX_ERRORS {
            return (None, layout.diagnostics);
        }
    }
    if tokens.is_truncated {
        return (None, layout.diagnostics);
    }
    layout.close_down_to(0, tokens.list.len());
    (Some(layout.normalized), layout.diagnostics)
}

/// The inside of a bracket, or of the file.
struct Scope {
    bracket: Bracket,
    /// Whether it holds items or statements, and not fields or values.
    holds_items: bool,
    /// The index of the token that opened it.
    opener: usize,
    /// The indentation of the opener's line.
    indent: usize,
    /// Whether its lines start no further in than the opener's. Then they say nothing about where
    /// it ends.
    unindented: bool,
    /// How far the current item has come.
    progress: Progress,
    /// Whether a `for` has come, after which a line of a list that starts with `if` is a clause.
    in_comprehension: bool,
}

/// How far an item has come, which tells whether its next `{` opens a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// No token of it has come yet.
    NotBegun,
    /// An item whose braces hold fields or values.
    Plain,
    /// A `for`, `if`, `template` or `on`, before its first brace.
    AwaitsBlock,
    /// The same, after its first brace.
    HasBlock,
}

impl Scope {
    fn new(bracket: Bracket, holds_items: bool, opener: usize, indent: usize) -> Scope {
        let progress = Progress::NotBegun;
        Scope {
            bracket,
            holds_items,
            opener,
            indent,
            unindented: false,
            progress,
            in_comprehension: false,
        }
    }
}

/// The state of the pass.
struct Layout<'t, 'a> {
    tokens: &'t Tokens<'a>,
    normalized: Normalized<'a>,
    diagnostics: Vec<Diagnostic>,
    /// The outermost scope.
    file: Scope,
    /// The brackets that are open, the innermost last.
    open: Vec<Scope>,
    /// For each kind of bracket, how many more of them the file opens than it closes, with the
    /// repairs so far.
    surplus: [isize; 3],
    /// The indentation of the current line, with a tab as 4.
    indent: usize,
    /// Whether this line has an unclosed quote. The rest of it may be the inside of that text, so
    /// only its brackets count.
    after_unclosed_text: bool,
}

impl<'t, 'a> Layout<'t, 'a> {
    fn new(tokens: &'t Tokens<'a>, content: Content) -> Self {
        let mut surplus = [0; 3];
        for token in &tokens.list {
            match token.kind {
                Kind::Open(bracket) => surplus[bracket as usize] += 1,
                Kind::Close(bracket) => surplus[bracket as usize] -= 1,
                _ => {}
            }
        }
        let comments = tokens.foreign_comments.iter();
        Layout {
            tokens,
            normalized: Normalized::new(tokens.file, tokens.source),
            diagnostics: comments
                .map(|&span| spelling::foreign_comment(tokens.source, span))
                .collect(),
            file: match content {
                Content::Items => Scope::new(Bracket::Curly, true, 0, 0),
                Content::Expression => Scope::new(Bracket::Round, false, 0, 0),
            },
            open: Vec::new(),
            surplus,
            indent: 0,
            after_unclosed_text: false,
        }
    }

    /// The innermost scope.
    fn scope(&self) -> &Scope {
        self.open.last().unwrap_or(&self.file)
    }

    fn scope_mut(&mut self) -> &mut Scope {
        self.open.last_mut().unwrap_or(&mut self.file)
    }

    /// Writes the token at `index` or its repair, with the blanks before it.
    fn add_token(&mut self, index: usize) {
        let token = self.tokens.list[index];
        self.insert_missing_brace(index);
        let lead = if token.starts_line {
            self.start_line(index)
        } else {
            ' '
        };
        let ends_item = lead == '\n' || token.kind == Kind::Semicolon && self.file.holds_items;
        if ends_item && self.open.is_empty() {
            self.normalized.end_item();
        }
        self.normalized.blank(token.start as usize, lead);
        self.update_progress(index);

        let repair = match token.kind {
            Kind::Open(bracket) => {
                self.open_bracket(bracket, index);
                None
            }
            Kind::Close(bracket) => self.close_bracket(bracket, index),
            _ if self.after_unclosed_text => {
                self.normalized.blank(token.end as usize, ' ');
                return;
            }
            Kind::Comma => {
                let may_separate_numbers = self
                    .open
                    .last()
                    .is_some_and(|scope| scope.bracket != Bracket::Curly);
                spelling::comma_in_number(self.tokens, index, may_separate_numbers)
            }
            Kind::Semicolon if self.open.last().is_some_and(|scope| !scope.holds_items) => {
                Some(Repair::certain(
                    self.tokens.span(index),
                    "fields and values are separated by `,`, not `;`",
                    ",",
                ))
            }
            _ => spelling::repair(self.tokens, index),
        };
        self.after_unclosed_text |= token.kind == Kind::UnclosedText;
        match repair {
            Some(Repair {
                diagnostic,
                replacement,
            }) => {
                self.diagnostics.push(diagnostic);
                self.normalized.replace(token.end as usize, &replacement);
            }
            None => self
                .normalized
                .replace(token.end as usize, self.tokens.text(index)),
        }
    }

    /// Advances the current item's [`Progress`] over the token at `index`.
    fn update_progress(&mut self, index: usize) {
        let kind = self.tokens.kind(index);
        let keyword = if kind == Kind::Keyword {
            self.tokens.text(index)
        } else {
            ""
        };
        let scope = self.scope_mut();
        scope.in_comprehension |= keyword == "for";
        scope.progress = match (scope.progress, keyword) {
            _ if kind == Kind::Semicolon => Progress::NotBegun,
            (Progress::NotBegun, "for" | "if" | "else" | "template" | "on") => {
                Progress::AwaitsBlock
            }
            (Progress::NotBegun, _) => Progress::Plain,
            (progress, _) => progress,
        };
    }
}
