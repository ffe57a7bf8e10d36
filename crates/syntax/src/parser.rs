//! Runs pest over the normalized text, and holds the state that the builders of the tree share.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_grammar::Grammar;
pub use diorama_grammar::Rule;
use pest::Parser;
use pest::error::InputLocation;

use super::MAX_ERRORS;
use super::errors::{ErrorRegions, syntax_error};
use super::layout::{self, Content};
use super::lexer::Tokens;
use super::normalized::Section;
use super::tree::Name;

/// A node of pest's parse tree.
pub type Pair<'i> = pest::iterators::Pair<'i, Rule>;
/// A sequence of sibling nodes of pest's parse tree.
pub type Pairs<'i> = pest::iterators::Pairs<'i, Rule>;

/// What `build` makes of each section of the text, and all the errors in written order. The first
/// is `None` if the text is nested too deeply or has too many errors.
pub fn run<T>(
    tokens: &Tokens,
    content: Content,
    build: impl Fn(&mut TreeBuilder, Pairs) -> T,
) -> (Option<Vec<T>>, Vec<Diagnostic>) {
    let (normalized, mut diagnostics) = layout::normalize(tokens, content);
    let rule = match content {
        Content::Items => Rule::file,
        Content::Expression => Rule::lone_expression,
    };
    let mut error_regions = ErrorRegions::default();
    let parse = |section: Section| match Grammar::parse(rule, section.text) {
        Ok(pairs) => {
            error_regions.report(pairs.clone(), &section, tokens, &mut diagnostics);
            let mut builder = TreeBuilder {
                tokens,
                section: &section,
                error_regions: &error_regions,
                diagnostics: &mut diagnostics,
                depth: 0,
                was_too_deep: false,
            };
            let built = build(&mut builder, pairs);
            (diagnostics.len() <= MAX_ERRORS).then_some(built)
        }
        // The grammar matches all normalized text, so pest has run out of stack: `if if if …` nests
        // without brackets.
        Err(error) => {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let token = tokens.index_at(section.span(offset..offset).start);
            diagnostics.push(too_deep(tokens.span(token)));
            None
        }
    };
    let built = normalized.and_then(|normalized| normalized.sections().map(parse).collect());
    diagnostics.sort_by_key(Diagnostic::span);
    if diagnostics.len() > MAX_ERRORS {
        let next = diagnostics.split_off(MAX_ERRORS).swap_remove(0);
        let message =
            format!("there are more than {MAX_ERRORS} mistakes, and the rest are not shown");
        diagnostics.push(Diagnostic {
            labels: next.labels,
            ..Diagnostic::error(Code::Syntax, message)
        });
    }
    (built, diagnostics)
}

/// The error for an expression that is nested too deeply.
pub fn too_deep(span: Span) -> Diagnostic {
    syntax_error(span, "this expression is nested too deeply")
        .help("name its inner parts with `let`")
}

/// The builder that turns the pairs of one section into the tree. Its methods are in `items`,
/// `expressions`, `operators` and `literals`.
pub struct TreeBuilder<'b> {
    pub tokens: &'b Tokens<'b>,
    pub section: &'b Section<'b>,
    error_regions: &'b ErrorRegions,
    diagnostics: &'b mut Vec<Diagnostic>,
    /// An upper bound on how deep the current expression lies in the tree.
    pub depth: usize,
    /// Whether too deep an expression has been reported, which is done only once in a section.
    pub was_too_deep: bool,
}

impl TreeBuilder<'_> {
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

    /// Reports an error that the grammar lets through, unless it may follow from one that the
    /// grammar found.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        let is_follow_on = diagnostic
            .span()
            .is_some_and(|span| self.error_regions.contains(span.start));
        if !is_follow_on && self.diagnostics.len() <= 2 * MAX_ERRORS {
            self.diagnostics.push(diagnostic);
        }
    }
}

/// Consumes the next pair, if it matched `rule`.
pub fn take<'i>(pairs: &mut Pairs<'i>, rule: Rule) -> Option<Pair<'i>> {
    pairs
        .peek()
        .filter(|pair| pair.as_rule() == rule)
        .and_then(|_| pairs.next())
}
