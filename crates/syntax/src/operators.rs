//! Operator precedence: from a flat row of operands and operators to a tree.
//!
//! It uses precedence climbing, and gathers the operators of one level into a flat chain. So a sum
//! of any length adds only one level to the tree, and to the stack.

use std::iter::Peekable;
use std::vec;

use diorama_base::source::Span;

use super::errors::syntax_error;
use super::parser::TreeBuilder;
use super::tree::{BinaryOperator, Expr, ExprKind, Link, UnaryOperator, WrittenUnit};

/// One entry in the flat row of an expression.
pub enum Term {
    Operand(Expr),
    Prefix(UnaryOperator, Span),
    Infix(Infix, Span),
    /// `as` and its unit, unless that was broken.
    As(Option<Box<WrittenUnit>>, Span),
}

/// An operator that stands between two operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOperator),
    Range {
        inclusive: bool,
    },
    Is,
    /// The `+-` of `a == b +- t`.
    Tolerance,
}

/// How tightly an operator binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Comparison,
    As,
    Range,
    Sum,
    Product,
    Sign,
    Power,
}

impl Term {
    pub fn prefix(symbol: &str, span: Span) -> Term {
        let operator = if symbol == "-" {
            UnaryOperator::Negate
        } else {
            UnaryOperator::Not
        };
        Term::Prefix(operator, span)
    }

    pub fn infix(symbol: &str, span: Span) -> Term {
        use BinaryOperator::*;
        let binary = [
            Add,
            Subtract,
            Multiply,
            Divide,
            Power,
            Equal,
            NotEqual,
            Less,
            LessOrEqual,
            Greater,
            GreaterOrEqual,
            And,
            Or,
        ];
        let infix = match symbol {
            ".." | "..=" => Infix::Range {
                inclusive: symbol == "..=",
            },
            "is" => Infix::Is,
            _ => binary
                .into_iter()
                .find(|operator| operator.symbol() == symbol)
                .map_or(Infix::Tolerance, Infix::Binary),
        };
        Term::Infix(infix, span)
    }

    /// How tightly it binds to what stands before it. Operands and prefixes do not bind at all.
    fn level(&self) -> Precedence {
        use BinaryOperator::*;
        match self {
            Term::Operand(_) | Term::Prefix(..) => Precedence::Lowest,
            Term::As(..) => Precedence::As,
            Term::Infix(Infix::Range { .. }, _) => Precedence::Range,
            Term::Infix(Infix::Binary(Or), _) => Precedence::Or,
            Term::Infix(Infix::Binary(And), _) => Precedence::And,
            Term::Infix(Infix::Binary(Add | Subtract), _) => Precedence::Sum,
            Term::Infix(Infix::Binary(Multiply | Divide), _) => Precedence::Product,
            Term::Infix(Infix::Binary(Power), _) => Precedence::Power,
            Term::Infix(..) => Precedence::Comparison,
        }
    }
}

impl TreeBuilder<'_> {
    /// The tree of a row, which covers `span`.
    pub fn apply_precedence(&mut self, terms: Vec<Term>, span: Span) -> Expr {
        let mut parser = RowParser {
            builder: self,
            terms: terms.into_iter().peekable(),
            span,
        };
        parser.parse_above(Precedence::Lowest)
    }
}

/// An infix operator with the operand to its right, before it is known what they make.
struct PendingLink {
    infix: Infix,
    span: Span,
    operand: Expr,
}

/// The state of precedence climbing over one row.
struct RowParser<'r, 'b> {
    builder: &'r mut TreeBuilder<'b>,
    terms: Peekable<vec::IntoIter<Term>>,
    span: Span,
}

impl RowParser<'_, '_> {
    /// The next operand, with all the operators after it that bind tighter than `floor`.
    fn parse_above(&mut self, floor: Precedence) -> Expr {
        let mut left = self.operand();
        while let Some(level) = self
            .terms
            .peek()
            .map(Term::level)
            .filter(|&level| level > floor)
        {
            left = match self.terms.next_if(|term| matches!(term, Term::As(..))) {
                Some(Term::As(unit, span)) => Expr {
                    span: left.span.to(span),
                    kind: unit.map_or(ExprKind::Error, |unit| ExprKind::As {
                        value: Box::new(left),
                        unit,
                    }),
                },
                _ => self.chain(left, level),
            };
        }
        left
    }

    /// The next operand, with its prefix operators.
    fn operand(&mut self) -> Expr {
        match self.terms.next() {
            Some(Term::Operand(operand)) => operand,
            Some(Term::Prefix(operator, span)) => {
                let floor = match operator {
                    UnaryOperator::Not => Precedence::Not,
                    UnaryOperator::Negate => Precedence::Sign,
                };
                unary(operator, span, self.parse_above(floor))
            }
            _ => Expr::error(self.span),
        }
    }

    /// `first` with all the operators of one level that follow it.
    fn chain(&mut self, first: Expr, level: Precedence) -> Expr {
        let mut links = Vec::new();
        let mut span = first.span;
        while let Some(Term::Infix(infix, at)) = self.terms.next_if(|term| term.level() == level) {
            let negation = |term: &Term| {
                infix == Infix::Is && matches!(term, Term::Prefix(UnaryOperator::Not, _))
            };
            // `load is not Box` is `not (load is Box)`.
            if self.terms.next_if(negation).is_some() {
                let load_type = self.parse_above(level);
                if links.is_empty() && self.terms.peek().is_none_or(|next| next.level() != level) {
                    return unary(UnaryOperator::Not, span, is(first, load_type));
                }
                links.push(PendingLink {
                    infix,
                    span: at,
                    operand: load_type,
                });
                continue;
            }
            // A power is right-associative: `2^3^2` is `2^(3^2)`.
            let floor = if level == Precedence::Power {
                Precedence::Sign
            } else {
                level
            };
            let operand = self.parse_above(floor);
            span = span.to(operand.span);
            links.push(PendingLink {
                infix,
                span: at,
                operand,
            });
        }
        let kind = self
            .join(Box::new(first), links, level)
            .unwrap_or(ExprKind::Error);
        Expr { kind, span }
    }

    /// What `first` and its links, all of one level, make together. It is `None`, with an error, if
    /// they cannot be chained.
    fn join(
        &mut self,
        first: Box<Expr>,
        mut links: Vec<PendingLink>,
        level: Precedence,
    ) -> Option<ExprKind> {
        use BinaryOperator::{Equal, NotEqual};
        if let [comparison, tolerance] = &links[..]
            && let Infix::Binary(operator @ (Equal | NotEqual)) = comparison.infix
            && tolerance.infix == Infix::Tolerance
        {
            let tolerance = Box::new(links.pop()?.operand);
            let right = Box::new(links.pop()?.operand);
            let span = first.span.to(tolerance.span);
            let kind = ExprKind::Within {
                left: first,
                right,
                tolerance,
            };
            return Some(if operator == Equal {
                kind
            } else {
                unary(UnaryOperator::Not, span, Expr { kind, span }).kind
            });
        }
        if let Some(tolerance) = links
            .iter()
            .take(2)
            .find(|link| link.infix == Infix::Tolerance)
        {
            return self.refuse(
                tolerance.span,
                "a tolerance belongs after `==`",
                "write `a == b +- t` to compare, or `uniform(a, b)` for a value that varies",
            );
        }
        match &links[..] {
            [_, second, ..] if level == Precedence::Comparison => self.refuse(
                second.span,
                "comparisons cannot be chained",
                "join them with `and`, as in `a < b and b < c`",
            ),
            [_, second, ..] if level == Precedence::Range => self.refuse(
                second.span,
                "a range has just two ends",
                "for even steps, write `linspace(first, last, count)`",
            ),
            [only] if let Infix::Range { inclusive } = only.infix => Some(ExprKind::Range {
                start: first,
                end: Box::new(links.pop()?.operand),
                inclusive,
            }),
            [only] if only.infix == Infix::Is => Some(is(*first, links.pop()?.operand).kind),
            _ => {
                // Most chains have one link, and a vector that grows by itself starts with room for
                // four.
                let mut rest = Vec::with_capacity(links.len());
                for link in links {
                    let Infix::Binary(operator) = link.infix else {
                        return None;
                    };
                    rest.push(Link {
                        operator,
                        operator_span: link.span,
                        operand: link.operand,
                    });
                }
                Some(ExprKind::Chain { first, rest })
            }
        }
    }

    /// Reports an error, and gives `None`.
    fn refuse(&mut self, span: Span, message: &str, help: &str) -> Option<ExprKind> {
        self.builder.report(syntax_error(span, message).help(help));
        None
    }
}

/// The operator applied to an operand. Its span starts no later than `from`.
fn unary(operator: UnaryOperator, from: Span, operand: Expr) -> Expr {
    Expr {
        span: from.to(operand.span),
        kind: ExprKind::Unary {
            operator,
            operand: Box::new(operand),
        },
    }
}

/// The test `value is load_type`.
fn is(value: Expr, load_type: Expr) -> Expr {
    let span = value.span.to(load_type.span);
    Expr {
        kind: ExprKind::Is {
            value: Box::new(value),
            load_type: Box::new(load_type),
        },
        span,
    }
}
