//! Picks which of the grammar's error nodes to report.
//!
//! One mistake often leaves several error nodes. So, as in panic-mode recovery, only the first is
//! reported, and the others are ignored up to the next separator.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;

use super::MAX_ERRORS;
use super::lexer::{Kind, Tokens};
use super::messages::{self, Expected, Mismatch};
use super::normalized::{ERROR_MARK, Section};
use super::parser::{Pair, Pairs, Rule};

/// The synchronizing characters: after one of these, a new error is a mistake of its own.
const SEPARATORS: [char; 3] = [',', ';', '\n'];

/// The regions of the file, from one separator to the next, that hold an error node. Each gets one
/// message at most.
#[derive(Default)]
pub struct ErrorRegions {
    regions: Vec<Range<u32>>,
    /// The reserved words that have been refused as a name. Their uses need no further message.
    misused_keywords: HashSet<String>,
}

impl ErrorRegions {
    /// Records the regions of a section's error nodes, and reports the first node of each.
    pub fn report(
        &mut self,
        pairs: Pairs,
        section: &Section,
        tokens: &Tokens,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let text = section.text;
        let mut synchronized_from = 0;

        let max_diagnostics = diagnostics.len() + MAX_ERRORS;
        for (expected, range) in pairs.flatten().filter_map(|pair| error_node(&pair)) {
            let follows_error = range.start < synchronized_from;
            if range.end < synchronized_from {
                continue;
            }
            let start = if follows_error {
                range.start
            } else {
                text[..range.start].rfind(SEPARATORS).map_or(0, |at| at + 1)
            };
            let end = text[range.end..]
                .find(SEPARATORS)
                .map_or(text.len(), |length| range.end + length);
            synchronized_from = end + 1;
            let region = section.span(start..end);
            self.regions.push(region.start..region.end);
            if follows_error
                || text[start..end].contains(ERROR_MARK)
                || diagnostics.len() > max_diagnostics
            {
                continue;
            }
            let rest = text[range.start..].trim_start_matches([' ', '\t']);
            let at_line_end = rest.is_empty() || rest.starts_with('\n');
            let index = tokens.index_at(section.span(range.start..range.start).start);
            if !at_line_end && tokens.kind(index) == Kind::Keyword {
                if expected == Expected::Name {
                    self.misused_keywords.insert(tokens.text(index).to_owned());
                } else if self.misused_keywords.contains(tokens.text(index)) {
                    continue;
                }
            }
            diagnostics.push(messages::explain(&Mismatch {
                tokens,
                expected,
                index,
                at_line_end,
            }));
        }
    }

    /// Whether an offset of the file lies in a region.
    pub fn contains(&self, offset: u32) -> bool {
        let next = self.regions.partition_point(|region| region.end <= offset);
        self.regions
            .get(next)
            .is_some_and(|region| region.contains(&offset))
    }
}

/// A syntax error at a place.
pub fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message).label(span, "")
}

/// Whether a pair matched one of the grammar's `no_…` or `stray_…` rules.
pub fn is_error_node(pair: &Pair) -> bool {
    expected(pair.as_rule()).is_some()
}

/// What was expected at a pair, and its range in the section, if the pair is an error.
fn error_node(pair: &Pair) -> Option<(Expected, Range<usize>)> {
    let range = || pair.as_span().start()..pair.as_span().end();
    if pair.as_rule() == Rule::route {
        // What is no other item is read as a route, even without an arrow.
        let stops = pair
            .clone()
            .into_inner()
            .filter(|part| part.as_rule() == Rule::expression)
            .count();
        return (stops == 1).then(|| (Expected::Item, range()));
    }
    expected(pair.as_rule()).map(|expected| (expected, range()))
}

/// What was expected where an error rule matched. It is `None` for any other rule.
fn expected(rule: Rule) -> Option<Expected> {
    Some(match rule {
        Rule::no_value => Expected::Value,
        Rule::no_name => Expected::Name,
        Rule::no_field => Expected::Field,
        Rule::no_member => Expected::Member,
        Rule::no_type => Expected::Type,
        Rule::no_unit => Expected::Unit,
        Rule::no_module => Expected::Module,
        Rule::no_statement => Expected::Statement,
        Rule::no_parameters => Expected::Parameters,
        Rule::no_colon => Expected::Colon,
        Rule::no_equals => Expected::Equals,
        Rule::no_in => Expected::In,
        Rule::no_else => Expected::Else,
        Rule::no_block | Rule::stray_head => Expected::Block,
        Rule::no_branch => Expected::Branch,
        Rule::stray_item => Expected::ItemEnd,
        Rule::stray_field | Rule::stray_entry => Expected::Comma,
        Rule::stray_rest => Expected::ValueEnd,
        _ => return None,
    })
}
