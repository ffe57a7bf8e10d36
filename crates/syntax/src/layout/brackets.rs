//! Bracket matching, and the repair of brackets that are missing, spare or of the wrong kind.

use diorama_base::source::Span;

use super::{Layout, Progress, Scope};
use crate::errors::syntax_error;
use crate::lexer::{Bracket, Kind};
use crate::normalized::ERROR_MARK;
use crate::spelling::Repair;

impl Layout<'_, '_> {
    /// Opens a scope for the bracket at the token `opener`.
    pub(super) fn open_bracket(&mut self, bracket: Bracket, opener: usize) {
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

    /// Inserts a `{` that the file closes but never opens, if it belongs before the token at
    /// `index`: the first field, or the first line of a body.
    pub(super) fn insert_missing_brace(&mut self, index: usize) {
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
            let after_last = Span {
                start: last.end,
                ..last
            };
            self.diagnostics
                .push(syntax_error(last, message).fix(after_last, " {"));
            self.surplus[Bracket::Curly as usize] += 1;
            self.open_bracket(Bracket::Curly, index - 1);
            self.normalized.insert("{");
        }
    }

    /// Closes the scope that the bracket at `index` ends. It gives a repair if the bracket is of
    /// the wrong kind, or closes nothing.
    pub(super) fn close_bracket(&mut self, bracket: Bracket, index: usize) -> Option<Repair> {
        let span = self.tokens.span(index);
        let closer = bracket.closer();
        let is_spare = self.surplus[bracket as usize] < 0;
        let innermost = self.open.last().map(|scope| (scope.bracket, scope.opener));
        let partner = self.open.iter().rposition(|scope| scope.bracket == bracket);
        match (innermost, partner) {
            // The file has one of these too many and one of the expected kind too few: a typo.
            (Some((open, opener)), _)
                if open != bracket && is_spare && self.surplus[open as usize] > 0 =>
            {
                self.surplus[bracket as usize] += 1;
                self.surplus[open as usize] -= 1;
                self.open.pop();
                let diagnostic = syntax_error(
                    span,
                    format!("expected `{}`, but found `{closer}`", open.closer()),
                )
                .label(self.tokens.span(opener), "to close this")
                .fix(span, open.closer());
                Some(Repair {
                    diagnostic,
                    replacement: format!("{ERROR_MARK}{}", open.closer()),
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
                Some(Repair::marked(
                    syntax_error(span, format!("this `{closer}` closes nothing")).help(help),
                ))
            }
        }
    }

    /// Closes all but the outermost `kept` brackets before the token at `index`, and reports that
    /// they were never closed.
    pub(super) fn close_down_to(&mut self, kept: usize, index: usize) {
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
            self.normalized
                .insert(if scope.holds_items { "" } else { ERROR_MARK });
            self.normalized.insert(scope.bracket.closer());
        }
        if !self.after_unclosed_text {
            let diagnostic =
                syntax_error(opener, message).help(format!("expected `{closers}` to close it"));
            self.diagnostics.push(if last == opener {
                diagnostic
            } else {
                diagnostic.label(last, "it may end here")
            });
        }
    }
}
