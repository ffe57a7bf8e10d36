//! Runs pest over a draft, and holds what the builders of the tree share.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_grammar::Grammar;
pub use diorama_grammar::Rule;
use pest::Parser;
use pest::error::InputLocation;

use super::MAX_MISTAKES;
use super::draft::Section;
use super::faults::Faults;
use super::layout::{self, Content};
use super::lexer::Tokens;
use super::tree::Name;

pub type Pair<'i> = pest::iterators::Pair<'i, Rule>;
pub type Pairs<'i> = pest::iterators::Pairs<'i, Rule>;

/// What `build` makes of each section of the text, unless that was past parsing, and all the mistakes in written order.
pub fn run<T>(
    tokens: &Tokens,
    content: Content,
    build: impl Fn(&mut Builder, Pairs) -> T,
) -> (Option<Vec<T>>, Vec<Diagnostic>) {
    let (draft, mut diagnostics) = layout::lay_out(tokens, content);
    let rule = match content {
        Content::Items => Rule::file,
        Content::Expression => Rule::lone_expression,
    };
    let mut faults = Faults::default();
    let parse = |section: Section| match Grammar::parse(rule, section.text) {
        Ok(pairs) => {
            faults.find(pairs.clone(), &section, tokens, &mut diagnostics);
            let section = &section;
            let faults = &faults;
            let diagnostics = &mut diagnostics;
            let built = build(
                &mut Builder {
                    tokens,
                    section,
                    faults,
                    diagnostics,
                    depth: 0,
                    was_too_deep: false,
                },
                pairs,
            );
            (diagnostics.len() <= MAX_MISTAKES).then_some(built)
        }
        // The grammar matches every draft, so pest has run out of stack: `if if if …` nests without brackets.
        Err(error) => {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            diagnostics.push(too_deep(
                tokens.span(tokens.index_at(section.span(offset..offset).start)),
            ));
            None
        }
    };
    let built = draft.and_then(|draft| draft.sections().map(parse).collect());
    diagnostics.sort_by_key(Diagnostic::span);
    if diagnostics.len() > MAX_MISTAKES {
        let next = diagnostics.split_off(MAX_MISTAKES).swap_remove(0);
        let message =
            format!("there are more than {MAX_MISTAKES} mistakes, and the rest are not shown");
        diagnostics.push(Diagnostic {
            labels: next.labels,
            ..Diagnostic::error(Code::Syntax, message)
        });
    }
    (built, diagnostics)
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(Code::Syntax, "this expression is nested too deeply")
        .label(span, "")
        .help("name its inner parts with `let`")
}

/// Turns pest's pairs into the tree.
pub struct Builder<'b> {
    pub tokens: &'b Tokens<'b>,
    pub section: &'b Section<'b>,
    faults: &'b Faults,
    diagnostics: &'b mut Vec<Diagnostic>,
    /// A bound on how deep the expression in hand lies in the tree.
    pub depth: usize,
    pub was_too_deep: bool,
}

impl Builder<'_> {
    pub fn span(&self, pair: &Pair) -> Span {
        self.section
            .span(pair.as_span().start()..pair.as_span().end())
    }

    pub fn name(&self, pair: &Pair) -> Name {
        Name {
            text: pair.as_str().to_owned(),
            span: self.span(pair),
        }
    }

    /// Reports a mistake that the grammar lets through, unless it may follow from one that the grammar found.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        let follows = diagnostic
            .span()
            .is_some_and(|span| self.faults.surround(span.start));
        if !follows && self.diagnostics.len() <= 2 * MAX_MISTAKES {
            self.diagnostics.push(diagnostic);
        }
    }
}

/// The next pair, if it is a `rule`.
pub fn take<'i>(pairs: &mut Pairs<'i>, rule: Rule) -> Option<Pair<'i>> {
    pairs
        .peek()
        .filter(|pair| pair.as_rule() == rule)
        .and_then(|_| pairs.next())
}
