//! Builds numbers, text and units, and decides where a unit ends.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{Unit, closest_unit};

use super::operators::{Infix, Piece};
use super::parser::{Builder, Pair, Rule};
use super::spelling::mistake;
use super::tree::{BinaryOperator, Expr, ExprKind, UnaryOperator, UnitName, WrittenUnit};
use super::wording::{quote, unit_needs_literal};

impl Builder<'_> {
    /// Adds a number, parentheses or a list with its unit, and then whatever only looked like more of the unit.
    pub fn add_literal(&mut self, pair: Pair, pieces: &mut Vec<Piece>) {
        let unit = pair
            .clone()
            .into_inner()
            .next_back()
            .filter(|part| part.as_rule() == Rule::unit);
        let range = pair.as_span().start()
            ..unit
                .as_ref()
                .map_or(pair.as_span().end(), |unit| unit.as_span().start());
        let span = self.section.span(range.clone());
        let rule = pair.as_rule();
        let inside = pair.into_inner().next().map(Pair::into_inner);
        let mut is_group = false;
        let kind = match (rule, inside) {
            (Rule::list, Some(mut parts)) => self.list(&mut parts, span),
            (Rule::parentheses, Some(mut parts)) => {
                let mut values: Vec<Expr> =
                    std::iter::from_fn(|| parts.peek().map(|_| self.value(&mut parts))).collect();
                is_group = values.len() == 1;
                if is_group {
                    values.pop().map(|value| value.kind)
                } else {
                    Some(self.vector(values, span))
                }
            }
            _ => self
                .number(self.section.text[range].trim_ascii_end(), span)
                .map(ExprKind::Number),
        };
        let literal = Expr {
            kind: kind.unwrap_or(ExprKind::Error),
            span,
        };
        let Some(unit) = unit else {
            return pieces.push(Piece::Operand(literal));
        };

        let parts: Vec<Pair> = unit.into_inner().collect();
        let takes_unit = !is_group && !awaits_exponent(pieces);
        let is_variable =
            |part: &Pair| !(is_sign(part) || takes_unit && Unit::is_name(part.as_str()));
        let unit_length = parts.windows(2).position(|pair| {
            matches!(pair[0].as_rule(), Rule::per | Rule::times) && is_variable(&pair[1])
        });
        let (unit, rest) = parts.split_at(unit_length.unwrap_or(parts.len()));
        pieces.push(Piece::Operand(match unit.last() {
            None => literal,
            Some(last) => {
                let span = span.to(self.span(last));
                let unit = if takes_unit {
                    self.unit(unit)
                } else {
                    self.misplaced_unit(unit, is_group)
                };
                let kind = unit.map_or(ExprKind::Error, |unit| ExprKind::Quantity {
                    value: Box::new(literal),
                    unit,
                });
                Expr { kind, span }
            }
        }));
        for part in rest {
            self.add_unit_part_as_arithmetic(part, pieces);
        }
    }

    fn add_unit_part_as_arithmetic(&mut self, part: &Pair, pieces: &mut Vec<Piece>) {
        let text = part.as_str();
        let span = self.span(part);
        let kind = match part.as_rule() {
            Rule::per | Rule::times => return pieces.push(Piece::infix(text, span)),
            Rule::unit_power => {
                pieces.push(Piece::infix(
                    "^",
                    Span {
                        start: span.start.saturating_sub(1),
                        end: span.start,
                        ..span
                    },
                ));
                if text.starts_with('-') {
                    pieces.push(Piece::prefix("-", span));
                }
                self.number(text.trim_start_matches('-'), span)
                    .map_or(ExprKind::Error, ExprKind::Number)
            }
            _ if is_sign(part) => {
                self.report(
                    mistake(span, format!("expected a value, but found `{text}`"))
                        .help(unit_needs_literal(text)),
                );
                ExprKind::Error
            }
            _ => ExprKind::Name(text.to_owned()),
        };
        pieces.push(Piece::Operand(Expr { kind, span }));
    }

    fn misplaced_unit(&mut self, parts: &[Pair], after_group: bool) -> Option<Box<WrittenUnit>> {
        let (text, span) = self.unit_text(parts)?;
        let diagnostic = if Unit::parse(&text).is_none() {
            mistake(
                span,
                format!("expected an operator before {}", quote(&text)),
            )
        } else if after_group {
            mistake(span, "a unit cannot follow a calculation").help(unit_needs_literal(&text))
        } else {
            mistake(span, "an exponent takes no unit").help(format!("multiply by `1 {text}`"))
        };
        self.report(diagnostic);
        None
    }

    /// The unit after `as`, where every name must be one.
    pub fn whole_unit(&mut self, unit: Pair) -> Option<Box<WrittenUnit>> {
        self.unit(&unit.into_inner().collect::<Vec<_>>())
    }

    fn unit_text(&self, parts: &[Pair]) -> Option<(String, Span)> {
        let range = parts.first()?.as_span().start()..parts.last()?.as_span().end();
        Some((
            self.section.text[range.clone()].to_owned(),
            self.section.span(range),
        ))
    }

    fn unit(&mut self, parts: &[Pair]) -> Option<Box<WrittenUnit>> {
        let (text, span) = self.unit_text(parts)?;
        let mut names: Vec<UnitName> = (parts.iter().enumerate())
            .filter(|(_, part)| part.as_rule() == Rule::unit_name)
            .map(|(position, part)| UnitName {
                name: self.name(part),
                follows_operator: position > 0,
            })
            .collect();
        names.shrink_to_fit();
        if let Some(unit) = Unit::parse(&text) {
            return Some(Box::new(WrittenUnit { unit, names, span }));
        }
        self.report(
            match names.iter().find(|part| !Unit::is_name(&part.name.text)) {
                Some(unknown) => unknown_unit(&unknown.name.text, unknown.name.span),
                None => Diagnostic::error(Code::Unit, "the exponents of this unit are too large")
                    .label(span, ""),
            },
        );
        None
    }

    fn number(&mut self, text: &str, span: Span) -> Option<f64> {
        // Past 2^53 an `f64` would silently drop some of the bits.
        let bits = |digits: &str, radix| {
            u64::from_str_radix(digits, radix)
                .ok()
                .filter(|&bits| bits <= 1 << 53)
        };
        let digits = text.replace('_', "");
        let value = match digits.split_at_checked(2) {
            Some(("0x", digits)) => bits(digits, 16).map(|bits| bits as f64),
            Some(("0b", digits)) => bits(digits, 2).map(|bits| bits as f64),
            _ => digits.parse().ok().filter(|value: &f64| value.is_finite()),
        };
        let is_zero = || {
            digits
                .bytes()
                .take_while(|b| !b.eq_ignore_ascii_case(&b'e'))
                .all(|b| !matches!(b, b'1'..=b'9'))
        };
        match value {
            None => self.report(
                mistake(span, "this number is too large").help("for no limit, write `unlimited`"),
            ),
            Some(0.0) if !is_zero() => {
                self.report(mistake(span, "this number is too small to tell from 0"))
            }
            Some(value) => return Some(value),
        }
        None
    }

    /// The content of a text literal, unless it has an unknown escape.
    pub fn text(&mut self, pair: &Pair) -> Option<String> {
        let quoted = pair.as_str();
        let mut text = String::with_capacity(quoted.len());
        let mut characters = quoted[1..quoted.len() - 1].char_indices();
        while let Some((offset, character)) = characters.next() {
            text.push(match character {
                '\\' => match characters.next()?.1 {
                    'n' => '\n',
                    escaped @ ('"' | '\\') => escaped,
                    unknown => {
                        let start = pair.as_span().start() + 1 + offset;
                        let span = self.section.span(start..start + 1 + unknown.len_utf8());
                        let help = "the escapes are `\\\"`, `\\\\` and `\\n`; in a path, write `/` between folders";
                        self.report(mistake(span, format!("`\\{unknown}` is not an escape")).help(help));
                        return None;
                    }
                },
                plain => plain,
            });
        }
        Some(text)
    }
}

/// `%` and `°` can only be units.
fn is_sign(part: &Pair) -> bool {
    matches!(part.as_str(), "%" | "°")
}

fn awaits_exponent(pieces: &[Piece]) -> bool {
    let before_signs = pieces
        .iter()
        .rfind(|piece| !matches!(piece, Piece::Prefix(UnaryOperator::Negate, _)));
    matches!(
        before_signs,
        Some(Piece::Infix(Infix::Binary(BinaryOperator::Power), _))
    )
}

fn unknown_unit(name: &str, span: Span) -> Diagnostic {
    let diagnostic =
        Diagnostic::error(Code::Unit, format!("unknown unit {}", quote(name))).label(span, "");
    let runs_on = name
        .split_once(|c: char| c.is_ascii_digit())
        .is_some_and(|(unit, _)| Unit::is_name(unit));
    match closest_unit(name) {
        Some(meant) if !runs_on || meant.contains('^') => {
            diagnostic.help(format!("did you mean `{meant}`?")).fix(span, meant)
        }
        _ if runs_on => diagnostic.help("add the parts up, as in `1 h + 30 min`"),
        _ => diagnostic.help("a count takes no unit, as in `12` or `360/h`; to multiply by a value, put `*` before it"),
    }
}
