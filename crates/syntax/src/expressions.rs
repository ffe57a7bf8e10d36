//! Builds the operands of an expression, and lines them up with their operators for `operators` to
//! group.

use diorama_base::source::Span;

use super::MAX_NESTING;
use super::errors::{is_error_node, syntax_error};
use super::normalized::ERROR_MARK;
use super::operators::Term;
use super::parser::{Pair, Pairs, Rule, TreeBuilder, take, too_deep};
use super::tree::{Argument, Clause, Expr, ExprKind, Field, Fields};

/// The greatest depth of an expression. Signs, powers, calls and the like deepen the tree as
/// brackets do, and this leaves room for a few inside every bracket.
const MAX_DEPTH: usize = 5 * MAX_NESTING;

impl TreeBuilder<'_> {
    /// The next expression. It is an error if an error node stands before or after it.
    pub fn value(&mut self, parts: &mut Pairs) -> Expr {
        let follows_error = skip_error_nodes(parts);
        let Some(pair) = parts.next() else {
            return Expr::error(Span::new(self.tokens.file, 0..0));
        };
        let value = self.expression(pair);
        let precedes_error = skip_error_nodes(parts);
        if follows_error || precedes_error {
            Expr::error(value.span)
        } else {
            value
        }
    }

    /// The tree of a pair that matched the rule `expression`.
    pub fn expression(&mut self, pair: Pair) -> Expr {
        self.row(pair.into_inner().collect())
    }

    /// The expression that a row of operands and operators makes.
    pub fn row(&mut self, row: Vec<Pair>) -> Expr {
        let ends = row.first().zip(row.last());
        let span = self.section.span(ends.map_or(0..0, |(first, last)| {
            first.as_span().start()..last.as_span().end()
        }));
        let added_depth = 1 + stacked_operators(&row);
        if self.depth + added_depth > MAX_DEPTH {
            if !self.was_too_deep {
                self.was_too_deep = true;
                let first_token = self.tokens.index_at(span.start);
                self.report(too_deep(self.tokens.span(first_token)));
            }
            return Expr::error(span);
        }
        self.depth += added_depth;
        let mut terms = Vec::with_capacity(row.len());
        for pair in row {
            self.add_term(pair, &mut terms);
        }
        self.depth -= added_depth;
        self.apply_precedence(terms, span)
    }

    /// Adds what a pair stands for to the row. A `.member`, a call or an index is applied at once
    /// to the operand before it, since nothing binds tighter.
    fn add_term(&mut self, pair: Pair, terms: &mut Vec<Term>) {
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::prefix => {
                terms.push(Term::prefix(pair.as_str(), span));
                return;
            }
            Rule::infix => {
                terms.push(Term::infix(pair.as_str(), span));
                return;
            }
            Rule::conversion => {
                let unit =
                    take(&mut pair.into_inner(), Rule::unit).and_then(|unit| self.whole_unit(unit));
                terms.push(Term::As(unit, span));
                return;
            }
            Rule::number | Rule::parentheses | Rule::list => {
                self.add_literal(pair, terms);
                return;
            }
            Rule::member | Rule::arguments | Rule::index => {
                if let Some(Term::Operand(target)) = terms.pop() {
                    let span = target.span.to(span);
                    let kind = self
                        .postfix(Box::new(target), pair)
                        .unwrap_or(ExprKind::Error);
                    terms.push(Term::Operand(Expr { kind, span }));
                }
                return;
            }
            Rule::name => ExprKind::Name(pair.as_str().to_owned()),
            Rule::boolean => ExprKind::Bool(pair.as_str() == "true"),
            Rule::text => self.text(&pair).map_or(ExprKind::Error, ExprKind::Text),
            Rule::fields => match self.fields(pair) {
                fields if fields.broken => ExprKind::Error,
                fields => ExprKind::Record(fields),
            },
            Rule::if_value => {
                let is_broken = pair.clone().into_inner().any(|part| is_error_node(&part));
                let body = |this: &mut Self, parts: &mut Pairs| Some(this.value(parts));
                if !is_broken && let Some(branches) = self.branches(&mut pair.into_inner(), body) {
                    ExprKind::If(Box::new(branches))
                } else {
                    ExprKind::Error
                }
            }
            _ => ExprKind::Error,
        };
        terms.push(Term::Operand(Expr { kind, span }));
    }

    /// `target` with a `.member`, an index or arguments after it, or `None` if that is broken.
    fn postfix(&mut self, target: Box<Expr>, pair: Pair) -> Option<ExprKind> {
        let rule = pair.as_rule();
        let span = self.span(&pair);
        let parts = &mut pair.into_inner();
        match rule {
            Rule::member => Some(ExprKind::Member {
                target,
                name: self.name(&take(parts, Rule::word)?),
            }),
            Rule::index => Some(ExprKind::Index {
                target,
                index: Box::new(self.value(parts)),
            }),
            _ => match target.kind {
                ExprKind::Name(_) | ExprKind::Member { .. } => Some(ExprKind::Call {
                    callee: target,
                    arguments: self.arguments(parts)?,
                }),
                ExprKind::Error => None,
                _ => {
                    let bracket = Span {
                        end: span.start + 1,
                        ..span
                    };
                    let help = "put `*` between factors, and `,` between entries";
                    self.report(
                        syntax_error(bracket, "expected an operator or `,` before `(`").help(help),
                    );
                    None
                }
            },
        }
    }

    /// The arguments of a call. It is `None` if one is broken, since then their number is in doubt.
    fn arguments(&mut self, pairs: &mut Pairs) -> Option<Vec<Argument>> {
        let mut arguments: Vec<Argument> = Vec::with_capacity(pairs.len());
        for pair in pairs {
            let parts = &mut pair.into_inner();
            let name = take(parts, Rule::word).map(|word| self.name(&word));
            arguments.push(Argument {
                name,
                value: self.value(parts),
            });
        }
        if arguments
            .iter()
            .any(|argument| argument.value.kind == ExprKind::Error)
        {
            return None;
        }
        let mut from_first_named = arguments
            .iter()
            .skip_while(|argument| argument.name.is_none());
        if let Some(unnamed) = from_first_named.find(|argument| argument.name.is_none()) {
            let message = "an argument without a name cannot follow one with a name";
            self.report(
                syntax_error(unnamed.value.span, message)
                    .help("name this one too, or move it forward"),
            );
            return None;
        }
        Some(arguments)
    }

    /// The fields between two braces, without those that lack a name or a colon.
    pub fn fields(&mut self, pair: Pair) -> Fields {
        let pairs = pair.into_inner();
        let mut fields = Fields {
            entries: Vec::with_capacity(pairs.len()),
            broken: false,
        };
        for field in pairs {
            // What an error node skips may have been more fields.
            fields.broken |= field.as_str().contains(ERROR_MARK)
                || field.clone().into_inner().any(|part| is_error_node(&part));
            let parts = &mut field.into_inner();
            if let Some(word) = take(parts, Rule::word)
                && take(parts, Rule::no_colon).is_none()
            {
                fields.entries.push(Field {
                    name: self.name(&word),
                    value: self.value(parts),
                });
            }
        }
        fields
    }

    /// The vector of the values between `(` and `)`, of which there are several.
    pub fn vector(&mut self, components: Vec<Expr>, span: Span) -> ExprKind {
        if components
            .iter()
            .any(|component| component.kind == ExprKind::Error)
        {
            return ExprKind::Error;
        }
        if components.len() > 3 {
            let message = format!(
                "a vector has two or three components, but this has {}",
                components.len()
            );
            self.report(
                syntax_error(span, message)
                    .help("a list goes between `[` and `]`, and a decimal point is `.`"),
            );
            return ExprKind::Error;
        }
        ExprKind::Vector(components)
    }

    /// The list or comprehension between `[` and `]`, or `None` if it is broken.
    pub fn list(&mut self, parts: &mut Pairs, span: Span) -> Option<ExprKind> {
        let mut entries = Vec::with_capacity(parts.len());
        let mut clauses = Vec::new();
        while let Some(next) = parts.peek() {
            if let Some(clause) = take(parts, Rule::for_clause) {
                let parts = &mut clause.into_inner();
                clauses.push(Clause::For {
                    variable: self.new_name(parts)?,
                    sequence: self.value(parts),
                });
            } else if let Some(clause) = take(parts, Rule::if_clause) {
                clauses.push(Clause::If(self.value(&mut clause.into_inner())));
            } else if is_error_node(&next) {
                return None;
            } else {
                entries.push(self.value(parts));
            }
        }
        if entries.iter().any(|entry| entry.kind == ExprKind::Error) {
            return None;
        }
        if clauses.is_empty() {
            return Some(ExprKind::List(entries));
        }
        if entries.len() > 1 {
            self.report(
                syntax_error(span, "a list with `for` has no other entries")
                    .help("join lists with `concat`"),
            );
            return None;
        }
        Some(ExprKind::Comprehension {
            value: Box::new(entries.pop()?),
            clauses,
        })
    }
}

/// Consumes the error nodes that come next and spoil a value, and says whether there were any. A
/// missing `else` is left for the `if` that lacks it.
fn skip_error_nodes(parts: &mut Pairs) -> bool {
    let spoils_value = |pair: Pair| is_error_node(&pair) && pair.as_rule() != Rule::no_else;
    let mut skipped = false;
    while parts.peek().is_some_and(spoils_value) {
        parts.next();
        skipped = true;
    }
    skipped
}

/// An upper bound on the depth that a row's operators add to the tree. Chains are flat, so only
/// prefixes, postfixes, powers and `as` count.
fn stacked_operators(row: &[Pair]) -> usize {
    let mut tight = 0;
    let mut loose = 0;
    let mut most = 0;
    for pair in row {
        match (pair.as_rule(), pair.as_str()) {
            (Rule::prefix, "not") | (Rule::conversion, _) => loose += 1,
            (Rule::prefix | Rule::member | Rule::arguments | Rule::index, _)
            | (Rule::infix, "^") => tight += 1,
            (Rule::infix, "and" | "or") => {
                tight = 0;
                loose = 0;
            }
            (Rule::infix, _) => tight = 0,
            _ => {}
        }
        most = most.max(tight + loose);
    }
    most
}
