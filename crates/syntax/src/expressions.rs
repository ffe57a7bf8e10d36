//! Builds operands, and lines them up with their operators.

use diorama_base::source::Span;

use super::MAX_NESTING;
use super::draft::SCAR;
use super::faults::is_fault;
use super::operators::Piece;
use super::parser::{Builder, Pair, Pairs, Rule, take, too_deep};
use super::spelling::mistake;
use super::tree::{Argument, Clause, Expr, ExprKind, Field, Fields};

/// Signs, powers, calls and the like deepen the tree as brackets do. This leaves room for a few inside every bracket.
const MAX_DEPTH: usize = 5 * MAX_NESTING;

impl Builder<'_> {
    /// The next expression, which is an error if a fault stands before or after it.
    pub fn value(&mut self, parts: &mut Pairs) -> Expr {
        let skip_faults = |parts: &mut Pairs| {
            let is_part_of_value = |pair: &Pair| is_fault(pair) && pair.as_rule() != Rule::no_else;
            std::iter::from_fn(|| {
                parts
                    .peek()
                    .filter(is_part_of_value)
                    .and_then(|_| parts.next())
            })
            .count()
        };
        let mut faults = skip_faults(parts);
        let Some(pair) = parts.next() else {
            return Expr {
                kind: ExprKind::Error,
                span: Span::new(self.tokens.file, 0..0),
            };
        };
        let value = self.expression(pair);
        faults += skip_faults(parts);
        if faults > 0 {
            Expr {
                kind: ExprKind::Error,
                ..value
            }
        } else {
            value
        }
    }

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
            if !std::mem::replace(&mut self.was_too_deep, true) {
                self.report(too_deep(self.tokens.span(self.tokens.index_at(span.start))));
            }
            return Expr {
                kind: ExprKind::Error,
                span,
            };
        }
        self.depth += added_depth;
        let mut pieces = Vec::with_capacity(row.len());
        for pair in row {
            self.add_piece(pair, &mut pieces);
        }
        self.depth -= added_depth;
        self.resolve(pieces, span)
    }

    fn add_piece(&mut self, pair: Pair, pieces: &mut Vec<Piece>) {
        let span = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::prefix => return pieces.push(Piece::prefix(pair.as_str(), span)),
            Rule::infix => return pieces.push(Piece::infix(pair.as_str(), span)),
            Rule::conversion => {
                let unit =
                    take(&mut pair.into_inner(), Rule::unit).and_then(|unit| self.whole_unit(unit));
                return pieces.push(Piece::As(unit, span));
            }
            Rule::number | Rule::parentheses | Rule::list => return self.add_literal(pair, pieces),
            Rule::member | Rule::arguments | Rule::index => {
                if let Some(Piece::Operand(target)) = pieces.pop() {
                    let span = target.span.to(span);
                    let kind = self
                        .postfix(Box::new(target), pair)
                        .unwrap_or(ExprKind::Error);
                    pieces.push(Piece::Operand(Expr { kind, span }));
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
                let is_sound = !pair.clone().into_inner().any(|part| is_fault(&part));
                let body = |this: &mut Self, parts: &mut Pairs| Some(this.value(parts));
                let branches = is_sound
                    .then(|| self.branches(&mut pair.into_inner(), body))
                    .flatten();
                branches.map_or(ExprKind::Error, |branches| ExprKind::If(Box::new(branches)))
            }
            _ => ExprKind::Error,
        };
        pieces.push(Piece::Operand(Expr { kind, span }));
    }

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
                        mistake(bracket, "expected an operator or `,` before `(`").help(help),
                    );
                    None
                }
            },
        }
    }

    /// `None` if one is broken, since then their number is in doubt.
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
                mistake(unnamed.value.span, message).help("name this one too, or move it forward"),
            );
            return None;
        }
        Some(arguments)
    }

    pub fn fields(&mut self, pair: Pair) -> Fields {
        let pairs = pair.into_inner();
        let mut fields = Fields {
            entries: Vec::with_capacity(pairs.len()),
            broken: false,
        };
        for field in pairs {
            // What a fault skips may have been more fields.
            fields.broken |= field.as_str().contains(SCAR)
                || field.clone().into_inner().any(|part| is_fault(&part));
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

    /// What stands between `(` and `)`, if there is more than one value.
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
                mistake(span, message)
                    .help("a list goes between `[` and `]`, and a decimal point is `.`"),
            );
            return ExprKind::Error;
        }
        ExprKind::Vector(components)
    }

    /// What stands between `[` and `]`.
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
            } else if is_fault(&next) {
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
                mistake(span, "a list with `for` has no other entries")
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

/// The most operators of a row that can come to lie one inside the other, where a chain does not keep them flat.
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
