//! Line joining: whether a line break ends an item, a field or an entry, or the line continues.

use super::{Layout, Progress};
use crate::errors::syntax_error;
use crate::lexer::{Bracket, Kind};
use crate::spelling::native_symbol;

impl Layout<'_, '_> {
    /// Closes the brackets that cannot reach the line that starts at `index`, and gives the blank
    /// for its line break: `\n` if that separates, and `\t` if the line continues.
    pub(super) fn start_line(&mut self, index: usize) -> char {
        self.indent = self.indentation(index);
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

        let kept = self.open.len() - self.unclosed_scopes(index);
        self.after_unclosed_text = after_unclosed_text;
        self.close_down_to(kept, index);
        self.after_unclosed_text = false;

        if self.scope().bracket == Bracket::Round
            || !after_unclosed_text && self.continues_line(index)
        {
            return '\t';
        }
        self.scope_mut().progress = Progress::NotBegun;
        '\n'
    }

    /// The indentation of the line that starts with the token at `index`.
    fn indentation(&self, index: usize) -> usize {
        let before = &self.tokens.source[..self.tokens.span(index).start as usize];
        before
            .chars()
            .rev()
            .take_while(|c| !matches!(c, '\n' | '\r'))
            .map(|c| if c == '\t' { 4 } else { 1 })
            .sum()
    }

    /// How many of the innermost brackets should have been closed before the line that starts at
    /// `index`. A bracket ends where the indentation moves out of it and the file lacks a closer
    /// for it, or where an item starts that it cannot hold.
    fn unclosed_scopes(&self, index: usize) -> usize {
        let indent = self.indent;
        let starts_item = self.starts_item(index) || self.is_route(index);
        let closes = matches!(self.tokens.kind(index), Kind::Close(_));
        let mut surplus = self.surplus;
        let mut count = 0;
        for scope in self.open.iter().rev() {
            surplus[scope.bracket as usize] -= 1;
            let lacks_closer = surplus[scope.bracket as usize] >= 0;
            let moves_out =
                !scope.unindented && (indent < scope.indent || indent == scope.indent && !closes);
            let is_foreign_item = starts_item && !scope.holds_items && indent <= scope.indent;
            let has_ended = (moves_out && lacks_closer) || is_foreign_item;
            if !has_ended {
                break;
            }
            count += 1;
        }
        count
    }

    /// Whether the line that starts at `index` belongs to the one before. A line that starts with
    /// an infix operator does, but is an error.
    fn continues_line(&mut self, index: usize) -> bool {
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
        let starts_with_operator = is_infix && follows_value;
        if starts_with_operator {
            let help = format!(
                "a line goes on after an operator, so move the `{first}` to the end of the line above"
            );
            let message = format!("a line cannot start with `{first}`");
            self.diagnostics
                .push(syntax_error(tokens.span(index), message).help(help));
        }
        starts_with_operator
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

    /// Whether the line at `index` starts a route.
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
}
