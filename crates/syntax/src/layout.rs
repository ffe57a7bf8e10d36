//! The pass over the tokens that comes before pest: where a line goes on, where an item ends, and which brackets
//! belong together. Indentation is looked at only to find where a forgotten bracket belongs.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;

use super::draft::{Draft, SCAR};
use super::lexer::{Bracket, Kind, Tokens};
use super::spelling::{self, Mend, mistake, native_symbol};
use super::{MAX_MISTAKES, MAX_NESTING};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Items,
    Expression,
}

/// The draft for pest, unless the text is nested too deeply or is hardly a model at all; and the mistakes so far.
pub fn lay_out<'a>(tokens: &Tokens<'a>, content: Content) -> (Option<Draft<'a>>, Vec<Diagnostic>) {
    let mut layout = Layout::new(tokens, content);
    for index in 0..tokens.list.len() {
        layout.token(index);
        if layout.open.len() > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            layout
                .diagnostics
                .push(mistake(tokens.span(index), message).help("name the inner parts with `let`"));
            return (None, layout.diagnostics);
        }
        if layout.diagnostics.len() > MAX_MISTAKES {
            return (None, layout.diagnostics);
        }
    }
    if tokens.cut_short {
        return (None, layout.diagnostics);
    }
    layout.close_down_to(0, tokens.list.len());
    (Some(layout.draft), layout.diagnostics)
}

/// The inside of a bracket, or of the file.
struct Scope {
    bracket: Bracket,
    holds_items: bool,
    /// The token that opened it.
    opener: usize,
    /// The indentation of the opener's line.
    indent: usize,
    /// Its lines start no further in than the opener's, so they say nothing about where it ends.
    unindented: bool,
    /// How far the item in hand has come.
    progress: Progress,
    in_comprehension: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    NotBegun,
    /// An item whose braces hold fields or values.
    Plain,
    /// A `for`, `if`, `template` or `on`, before its first brace.
    AwaitsBlock,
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

struct Layout<'t, 'a> {
    tokens: &'t Tokens<'a>,
    draft: Draft<'a>,
    diagnostics: Vec<Diagnostic>,
    file: Scope,
    open: Vec<Scope>,
    /// For each kind of bracket, how many more of them the file opens than it closes.
    surplus: [isize; 3],
    indent: usize,
    /// The rest of the line may be the inside of text, so only its brackets count.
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
            draft: Draft::new(tokens.file, tokens.source),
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

    fn scope(&self) -> &Scope {
        self.open.last().unwrap_or(&self.file)
    }

    fn scope_mut(&mut self) -> &mut Scope {
        self.open.last_mut().unwrap_or(&mut self.file)
    }

    fn token(&mut self, index: usize) {
        let token = self.tokens.list[index];
        self.supply_open_brace(index);
        let lead = if token.starts_line {
            self.start_line(index)
        } else {
            ' '
        };
        if self.open.is_empty()
            && (lead == '\n' || token.kind == Kind::Semicolon && self.file.holds_items)
        {
            self.draft.end_item();
        }
        self.draft.blank(token.start as usize, lead);
        self.follow_progress(index);

        let mend = match token.kind {
            Kind::Open(bracket) => {
                self.open_bracket(bracket, index);
                None
            }
            Kind::Close(bracket) => self.close_bracket(bracket, index),
            _ if self.after_unclosed_text => return self.draft.blank(token.end as usize, ' '),
            Kind::Comma => {
                let may_separate_numbers = self
                    .open
                    .last()
                    .is_some_and(|scope| scope.bracket != Bracket::Curly);
                spelling::comma_in_number(self.tokens, index, may_separate_numbers)
            }
            Kind::Semicolon if self.open.last().is_some_and(|scope| !scope.holds_items) => {
                Some(Mend::sure(
                    self.tokens.span(index),
                    "fields and values are separated by `,`, not `;`",
                    ",",
                ))
            }
            _ => spelling::mend(self.tokens, index),
        };
        self.after_unclosed_text |= token.kind == Kind::UnclosedText;
        match mend {
            Some(Mend {
                diagnostic,
                replacement,
            }) => {
                self.diagnostics.push(diagnostic);
                self.draft.replace(token.end as usize, &replacement);
            }
            None => self
                .draft
                .replace(token.end as usize, self.tokens.text(index)),
        }
    }

    fn follow_progress(&mut self, index: usize) {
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

    /// Closes the brackets that cannot reach the line that starts at `index`, and gives the blank for its line break.
    fn start_line(&mut self, index: usize) -> char {
        let before = self.tokens.source[..self.tokens.span(index).start as usize]
            .chars()
            .rev();
        self.indent = before
            .take_while(|c| !matches!(c, '\n' | '\r'))
            .map(|c| if c == '\t' { 4 } else { 1 })
            .sum();
        let after_unclosed_text = std::mem::take(&mut self.after_unclosed_text);
        if index == 0 {
            return ' ';
        }
        let indent = self.indent;
        if let Some(scope) = self
            .open
            .last_mut()
            .filter(|scope| scope.opener + 1 == index)
        {
            scope.unindented =
                indent <= scope.indent && !matches!(self.tokens.kind(index), Kind::Close(_));
        }
        let starts_item = self.starts_item(index) || self.is_route(index);
        let mut surplus = self.surplus;
        let ended = self.open.iter().rev().take_while(|scope| {
            let closes = matches!(self.tokens.kind(index), Kind::Close(_));
            let moves_out =
                !scope.unindented && (indent < scope.indent || indent == scope.indent && !closes);
            surplus[scope.bracket as usize] -= 1;
            moves_out && surplus[scope.bracket as usize] >= 0
                || starts_item && !scope.holds_items && indent <= scope.indent
        });
        let kept = self.open.len() - ended.count();
        self.after_unclosed_text = after_unclosed_text;
        self.close_down_to(kept, index);
        self.after_unclosed_text = false;

        if self.scope().bracket == Bracket::Round || !after_unclosed_text && self.goes_on(index) {
            return '\t';
        }
        self.scope_mut().progress = Progress::NotBegun;
        '\n'
    }

    /// Whether the line that starts at `index` belongs to the one before.
    fn goes_on(&mut self, index: usize) -> bool {
        let tokens = self.tokens;
        let scope = self.scope();
        let first = native_symbol(tokens.text(index));
        let last = native_symbol(tokens.text(index - 1));
        let is_keyword = tokens.kind(index) == Kind::Keyword;
        let in_list = scope.bracket == Bracket::Square;
        let begun = scope.progress != Progress::NotBegun;
        let joins_backward = match first {
            "->" => begun,
            "{" => begun && scope.holds_items,
            "else" => is_keyword,
            "for" => is_keyword && in_list,
            "if" => is_keyword && in_list && scope.in_comprehension,
            _ => false,
        };
        if joins_backward {
            return true;
        }
        let awaits_more = match tokens.kind(index - 1) {
            Kind::Operator | Kind::Equals | Kind::Arrow | Kind::Colon => true,
            Kind::ForeignSymbol => !last.starts_with('^') || last == "^",
            Kind::Keyword => matches!(last, "and" | "or" | "not" | "is" | "as" | "in" | "else"),
            _ => false,
        };
        if awaits_more {
            // An operand that was forgotten must not take the next item or field with it.
            let starts_field = tokens.kind_ahead(index, 1) == Kind::Colon;
            return !(starts_field
                || self.starts_item(index)
                || last != "->" && self.is_route(index));
        }
        let is_infix = tokens.kind(index) == Kind::Operator && !(first == "-" && in_list)
            || is_keyword && matches!(first, "and" | "or");
        let follows_value = begun && tokens.kind(index - 1) != Kind::Comma;
        if is_infix && follows_value {
            let help = format!(
                "a line goes on after an operator, so move the `{first}` to the end of the line above"
            );
            self.diagnostics.push(
                mistake(
                    tokens.span(index),
                    format!("a line cannot start with `{first}`"),
                )
                .help(help),
            );
        }
        is_infix && follows_value
    }

    /// Whether the line at `index` starts as only an item can.
    fn starts_item(&self, index: usize) -> bool {
        let next = self.tokens.kind_ahead(index, 1);
        match (self.tokens.kind(index), self.tokens.text(index)) {
            (
                Kind::Keyword,
                "let" | "param" | "var" | "fn" | "template" | "use" | "on" | "expect" | "report",
            ) => true,
            (Kind::Keyword, "for") => self.scope().bracket != Bracket::Square,
            (Kind::Name, "run" | "world") => next == Kind::Open(Bracket::Curly),
            (Kind::Name, _) => next == Kind::Name,
            _ => false,
        }
    }

    fn is_route(&self, index: usize) -> bool {
        let rest_of_line = self.tokens.list[index + 1..]
            .iter()
            .take_while(|token| !token.starts_line);
        // After a closing bracket, the arrow belongs to an item that began earlier: `] -> out`.
        let mut depth = 0;
        for token in std::iter::once(&self.tokens.list[index]).chain(rest_of_line) {
            match token.kind {
                Kind::Arrow => return true,
                Kind::Open(_) => depth += 1,
                Kind::Close(_) if depth == 0 => return false,
                Kind::Close(_) => depth -= 1,
                _ => {}
            }
        }
        false
    }

    fn open_bracket(&mut self, bracket: Bracket, opener: usize) {
        let scope = self.scope_mut();
        let is_block = bracket == Bracket::Curly
            && scope.holds_items
            && matches!(scope.progress, Progress::AwaitsBlock | Progress::HasBlock);
        if is_block {
            scope.progress = Progress::HasBlock;
        }
        self.open
            .push(Scope::new(bracket, is_block, opener, self.indent));
    }

    /// Where the file closes a brace that it never opens, opens it before the first field or the first line of a body.
    fn supply_open_brace(&mut self, index: usize) {
        let tokens = self.tokens;
        let scope = self.scope();
        if self.surplus[Bracket::Curly as usize] >= 0 || !scope.holds_items {
            return;
        }
        let is_due = match scope.progress {
            Progress::AwaitsBlock => {
                tokens.list[index].starts_line && tokens.kind(index) != Kind::Open(Bracket::Curly)
            }
            Progress::Plain => {
                tokens.kind(index) == Kind::Name
                    && tokens.kind_ahead(index, 1) == Kind::Colon
                    && matches!(
                        tokens.kind(index - 1),
                        Kind::Name | Kind::Close(Bracket::Square)
                    )
            }
            Progress::NotBegun | Progress::HasBlock => false,
        };
        if is_due {
            let last = tokens.span(index - 1);
            let message = format!("expected `{{` after `{}`", tokens.text(index - 1));
            self.diagnostics.push(mistake(last, message).fix(
                Span {
                    start: last.end,
                    ..last
                },
                " {",
            ));
            self.surplus[Bracket::Curly as usize] += 1;
            self.open_bracket(Bracket::Curly, index - 1);
            self.draft.insert("{");
        }
    }

    fn close_bracket(&mut self, bracket: Bracket, index: usize) -> Option<Mend> {
        let span = self.tokens.span(index);
        let closer = bracket.closer();
        let is_spare = self.surplus[bracket as usize] < 0;
        let innermost = self.open.last().map(|scope| (scope.bracket, scope.opener));
        let partner = self.open.iter().rposition(|scope| scope.bracket == bracket);
        match (innermost, partner) {
            (Some((open, opener)), _)
                if open != bracket && is_spare && self.surplus[open as usize] > 0 =>
            {
                self.surplus[bracket as usize] += 1;
                self.surplus[open as usize] -= 1;
                self.open.pop();
                let diagnostic = mistake(
                    span,
                    format!("expected `{}`, but found `{closer}`", open.closer()),
                )
                .label(self.tokens.span(opener), "to close this")
                .fix(span, open.closer());
                Some(Mend {
                    diagnostic,
                    replacement: format!("{SCAR}{}", open.closer()),
                })
            }
            (Some((open, _)), Some(partner)) if open == bracket || !is_spare => {
                self.close_down_to(partner + 1, index);
                self.open.pop();
                None
            }
            _ => {
                self.surplus[bracket as usize] += 1;
                let help = "remove it, or add the opening bracket";
                Some(Mend::scar(
                    mistake(span, format!("this `{closer}` closes nothing")).help(help),
                ))
            }
        }
    }

    /// Closes all but the outermost `kept` brackets, which is a mistake, before the token at `index`.
    fn close_down_to(&mut self, kept: usize, index: usize) {
        let Some(innermost) = self.open[kept..].last() else {
            return;
        };
        let opener = self.tokens.span(innermost.opener);
        let last = self.tokens.span(index - 1);
        let message = format!(
            "this `{}` is never closed",
            self.tokens.text(innermost.opener)
        );
        let mut closers = String::new();
        for scope in self.open.drain(kept..).rev() {
            self.surplus[scope.bracket as usize] -= 1;
            closers.push_str(scope.bracket.closer());
            // What stands in a block keeps its meaning wherever the block ends.
            self.draft.insert(if scope.holds_items { "" } else { SCAR });
            self.draft.insert(scope.bracket.closer());
        }
        if !self.after_unclosed_text {
            let diagnostic =
                mistake(opener, message).help(format!("expected `{closers}` to close it"));
            self.diagnostics.push(if last == opener {
                diagnostic
            } else {
                diagnostic.label(last, "it may end here")
            });
        }
    }
}
