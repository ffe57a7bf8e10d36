//! Picks, from the places where the grammar found something absent or left over, those that are mistakes of their own.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::diagnostic::Diagnostic;

use super::MAX_MISTAKES;
use super::draft::{SCAR, Section};
use super::lexer::{Kind, Tokens};
use super::parser::{Pair, Pairs, Rule};
use super::wording::{self, Fault, Wanted};

/// After one of these, parsing is back in step.
const SEPARATORS: [char; 3] = [',', ';', '\n'];

/// The stretches of the file, from one separator to the next, that hold a fault. Each gets one message at most.
#[derive(Default)]
pub struct Faults {
    stretches: Vec<Range<u32>>,
    /// Once a reserved word has been refused as a name, its uses need no message.
    misused_keywords: HashSet<String>,
}

impl Faults {
    pub fn find(
        &mut self,
        pairs: Pairs,
        section: &Section,
        tokens: &Tokens,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let text = section.text;
        let mut in_step_from = 0;

        let most = diagnostics.len() + MAX_MISTAKES;
        for (wanted, range) in pairs.flatten().filter_map(|pair| fault(&pair)) {
            let follows_fault = range.start < in_step_from;
            if range.end < in_step_from {
                continue;
            }
            let start = if follows_fault {
                range.start
            } else {
                text[..range.start].rfind(SEPARATORS).map_or(0, |at| at + 1)
            };
            let end = text[range.end..]
                .find(SEPARATORS)
                .map_or(text.len(), |length| range.end + length);
            in_step_from = end + 1;
            let stretch = section.span(start..end);
            self.stretches.push(stretch.start..stretch.end);
            if follows_fault || text[start..end].contains(SCAR) || diagnostics.len() > most {
                continue;
            }
            let at_line_end = text[range.start..]
                .trim_start_matches([' ', '\t'])
                .bytes()
                .next()
                .is_none_or(|b| b == b'\n');
            let index = tokens.index_at(section.span(range.start..range.start).start);
            if !at_line_end && tokens.kind(index) == Kind::Keyword {
                if wanted == Wanted::Name {
                    self.misused_keywords.insert(tokens.text(index).to_owned());
                } else if self.misused_keywords.contains(tokens.text(index)) {
                    continue;
                }
            }
            diagnostics.push(wording::explain(&Fault {
                tokens,
                wanted,
                index,
                at_line_end,
            }));
        }
    }

    pub fn surround(&self, offset: u32) -> bool {
        let next = self
            .stretches
            .partition_point(|stretch| stretch.end <= offset);
        self.stretches
            .get(next)
            .is_some_and(|stretch| stretch.contains(&offset))
    }
}

pub fn is_fault(pair: &Pair) -> bool {
    wanted(pair.as_rule()).is_some()
}

fn fault(pair: &Pair) -> Option<(Wanted, Range<usize>)> {
    let range = || pair.as_span().start()..pair.as_span().end();
    if pair.as_rule() == Rule::route {
        // What is no other item is read as a route, even without an arrow.
        let stops = pair
            .clone()
            .into_inner()
            .filter(|part| part.as_rule() == Rule::expression)
            .count();
        return (stops == 1).then(|| (Wanted::Item, range()));
    }
    wanted(pair.as_rule()).map(|wanted| (wanted, range()))
}

fn wanted(rule: Rule) -> Option<Wanted> {
    Some(match rule {
        Rule::no_value => Wanted::Value,
        Rule::no_name => Wanted::Name,
        Rule::no_field => Wanted::Field,
        Rule::no_member => Wanted::Member,
        Rule::no_type => Wanted::Type,
        Rule::no_unit => Wanted::Unit,
        Rule::no_module => Wanted::Module,
        Rule::no_statement => Wanted::Statement,
        Rule::no_parameters => Wanted::Parameters,
        Rule::no_colon => Wanted::Colon,
        Rule::no_equals => Wanted::Equals,
        Rule::no_in => Wanted::In,
        Rule::no_else => Wanted::Else,
        Rule::no_block | Rule::stray_head => Wanted::Block,
        Rule::no_branch => Wanted::Branch,
        Rule::stray_item => Wanted::ItemEnd,
        Rule::stray_field | Rule::stray_entry => Wanted::Comma,
        Rule::stray_rest => Wanted::ValueEnd,
        _ => return None,
    })
}
