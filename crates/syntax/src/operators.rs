//! Precedence: from a row of operands and operators to a tree.

use std::iter::Peekable;
use std::vec;

use diorama_base::source::Span;

use super::parser::Builder;
use super::spelling::mistake;
use super::tree::{BinaryOperator, Expr, ExprKind, Link, UnaryOperator, WrittenUnit};

pub enum Piece {
    Operand(Expr),
    Prefix(UnaryOperator, Span),
    Infix(Infix, Span),
    /// `as` and its unit, unless that was broken.
    As(Option<Box<WrittenUnit>>, Span),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOperator),
    Range { inclusive: bool },
    Is,
    Tolerance,
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Whole,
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

impl Piece {
    pub fn prefix(symbol: &str, span: Span) -> Piece {
        Piece::Prefix(
            if symbol == "-" {
                UnaryOperator::Negate
            } else {
                UnaryOperator::Not
            },
            span,
        )
    }

    pub fn infix(symbol: &str, span: Span) -> Piece {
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
        Piece::Infix(infix, span)
    }

    /// How tightly it binds to what stands before it.
    fn level(&self) -> Level {
        use BinaryOperator::*;
        match self {
            Piece::Operand(_) | Piece::Prefix(..) => Level::Whole,
            Piece::As(..) => Level::As,
            Piece::Infix(Infix::Range { .. }, _) => Level::Range,
            Piece::Infix(Infix::Binary(Or), _) => Level::Or,
            Piece::Infix(Infix::Binary(And), _) => Level::And,
            Piece::Infix(Infix::Binary(Add | Subtract), _) => Level::Sum,
            Piece::Infix(Infix::Binary(Multiply | Divide), _) => Level::Product,
            Piece::Infix(Infix::Binary(Power), _) => Level::Power,
            Piece::Infix(..) => Level::Comparison,
        }
    }
}

impl Builder<'_> {
    pub fn resolve(&mut self, pieces: Vec<Piece>, span: Span) -> Expr {
        Row {
            builder: self,
            pieces: pieces.into_iter().peekable(),
            span,
        }
        .above(Level::Whole)
    }
}

struct Row<'r, 'b> {
    builder: &'r mut Builder<'b>,
    pieces: Peekable<vec::IntoIter<Piece>>,
    span: Span,
}

impl Row<'_, '_> {
    /// The next operand, with all the operators after it that bind tighter than `floor`.
    fn above(&mut self, floor: Level) -> Expr {
        let mut left = self.operand();
        while let Some(level) = self
            .pieces
            .peek()
            .map(Piece::level)
            .filter(|&level| level > floor)
        {
            left = match self.pieces.next_if(|piece| matches!(piece, Piece::As(..))) {
                Some(Piece::As(unit, span)) => Expr {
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

    fn operand(&mut self) -> Expr {
        match self.pieces.next() {
            Some(Piece::Operand(operand)) => operand,
            Some(Piece::Prefix(operator, span)) => {
                let operand = self.above(if operator == UnaryOperator::Not {
                    Level::Not
                } else {
                    Level::Sign
                });
                unary(operator, span, operand)
            }
            _ => Expr {
                kind: ExprKind::Error,
                span: self.span,
            },
        }
    }

    /// `first` with all the operators of one level that follow it.
    fn chain(&mut self, first: Expr, level: Level) -> Expr {
        let mut links = Vec::new();
        let mut span = first.span;
        while let Some(Piece::Infix(infix, at)) =
            self.pieces.next_if(|piece| piece.level() == level)
        {
            let negation = |piece: &Piece| {
                infix == Infix::Is && matches!(piece, Piece::Prefix(UnaryOperator::Not, _))
            };
            if self.pieces.next_if(negation).is_some() {
                let load_type = self.above(level);
                if links.is_empty() && self.pieces.peek().is_none_or(|next| next.level() != level) {
                    return unary(UnaryOperator::Not, span, is(first, load_type));
                }
                links.push((infix, at, load_type));
                continue;
            }
            // A power leans to the right: `2^3^2` is `2^(3^2)`.
            let operand = self.above(if level == Level::Power {
                Level::Sign
            } else {
                level
            });
            span = span.to(operand.span);
            links.push((infix, at, operand));
        }
        let kind = self
            .join(Box::new(first), links, level)
            .unwrap_or(ExprKind::Error);
        Expr { kind, span }
    }

    fn join(
        &mut self,
        first: Box<Expr>,
        mut links: Vec<(Infix, Span, Expr)>,
        level: Level,
    ) -> Option<ExprKind> {
        use BinaryOperator::{Equal, NotEqual};
        match links[..] {
            [
                (Infix::Binary(operator @ (Equal | NotEqual)), ..),
                (Infix::Tolerance, ..),
            ] => {
                let tolerance = Box::new(links.pop()?.2);
                let right = Box::new(links.pop()?.2);
                let span = first.span.to(tolerance.span);
                let kind = ExprKind::Within {
                    left: first,
                    right,
                    tolerance,
                };
                Some(if operator == Equal {
                    kind
                } else {
                    unary(UnaryOperator::Not, span, Expr { kind, span }).kind
                })
            }
            [(Infix::Tolerance, at, _), ..] | [_, (Infix::Tolerance, at, _), ..] => self.refuse(
                at,
                "a tolerance belongs after `==`",
                "write `a == b +- t` to compare, or `uniform(a, b)` for a value that varies",
            ),
            [_, (_, at, _), ..] if level == Level::Comparison => self.refuse(
                at,
                "comparisons cannot be chained",
                "join them with `and`, as in `a < b and b < c`",
            ),
            [_, (_, at, _), ..] if level == Level::Range => self.refuse(
                at,
                "a range has just two ends",
                "for even steps, write `linspace(first, last, count)`",
            ),
            [(Infix::Range { inclusive }, ..)] => Some(ExprKind::Range {
                start: first,
                end: Box::new(links.pop()?.2),
                inclusive,
            }),
            [(Infix::Is, ..)] => Some(is(*first, links.pop()?.2).kind),
            _ => {
                let link = |(infix, operator_span, operand)| match infix {
                    Infix::Binary(operator) => Some(Link {
                        operator,
                        operator_span,
                        operand,
                    }),
                    _ => None,
                };
                // Most chains have one link, and a vector that grows by itself starts with room for four.
                let mut rest = Vec::with_capacity(links.len());
                for piece in links {
                    rest.push(link(piece)?);
                }
                Some(ExprKind::Chain { first, rest })
            }
        }
    }

    fn refuse(&mut self, span: Span, message: &str, help: &str) -> Option<ExprKind> {
        self.builder.report(mistake(span, message).help(help));
        None
    }
}

fn unary(operator: UnaryOperator, from: Span, operand: Expr) -> Expr {
    Expr {
        span: from.to(operand.span),
        kind: ExprKind::Unary {
            operator,
            operand: Box::new(operand),
        },
    }
}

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
