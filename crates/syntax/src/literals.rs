//! Builds numbers, lists, text and units, and decides where a unit ends.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{Unit, closest_unit};

use super::errors::syntax_error;
use super::messages::{quote, unit_needs_literal};
use super::operators::{Infix, Term};
use super::parser::{Pair, Rule, TreeBuilder};
use super::tree::{BinaryOperator, Expr, ExprKind, UnaryOperator, UnitName, WrittenUnit};

impl TreeBuilder<'_> {
    /// Adds a number, parentheses or a list with its unit, and then whatever only looked like more
    /// of the unit.
    pub fn add_literal(&mut self, pair: Pair, terms: &mut Vec<Term>) {
        let unit = pair
            .clone()
            .into_inner()
            .next_back()
            .filter(|part| part.as_rule() == Rule::unit);
        let end = unit
            .as_ref()
            .map_or(pair.as_span().end(), |unit| unit.as_span().start());
        let range = pair.as_span().start()..end;
        let span = self.section.span(range.clone());
        let rule = pair.as_rule();
        let inside = pair.into_inner().next().map(Pair::into_inner);
        let mut is_group = false;
        let kind = match (rule, inside) {
            (Rule::list, Some(mut parts)) => self.list(&mut parts, span),
            (Rule::parentheses, Some(mut parts)) => {
                let mut values = Vec::new();
                while parts.peek().is_some() {
                    values.push(self.value(&mut parts));
                }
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
        match unit {
            Some(unit) => self.add_with_unit(literal, is_group, unit, terms),
            None => terms.push(Term::Operand(literal)),
        }
    }

    /// Adds a literal with all that the grammar took for its unit. The unit ends before the first
    /// name after `/` or `*` that is no unit, so `6 m/n` divides by `n`. `is_group` says that the
    /// literal is one expression in parentheses, which takes no unit.
    fn add_with_unit(&mut self, literal: Expr, is_group: bool, unit: Pair, terms: &mut Vec<Term>) {
        let parts: Vec<Pair> = unit.into_inner().collect();
        let takes_unit = !is_group && !awaits_exponent(terms);
        let is_variable =
            |part: &Pair| !(is_unit_sign(part) || takes_unit && Unit::is_name(part.as_str()));
        let unit_length = parts.windows(2).position(|pair| {
            matches!(pair[0].as_rule(), Rule::per | Rule::times) && is_variable(&pair[1])
        });
        let (unit, rest) = parts.split_at(unit_length.unwrap_or(parts.len()));
        let operand = match unit.last() {
            None => literal,
            Some(last) => {
                let span = literal.span.to(self.span(last));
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
        };
        terms.push(Term::Operand(operand));
        for part in rest {
            self.add_unit_part_as_arithmetic(part, terms);
        }
    }

    /// Adds a part that lies past the end of the unit as an ordinary operator or operand.
    fn add_unit_part_as_arithmetic(&mut self, part: &Pair, terms: &mut Vec<Term>) {
        let text = part.as_str();
        let span = self.span(part);
        let kind = match part.as_rule() {
            Rule::per | Rule::times => {
                terms.push(Term::infix(text, span));
                return;
            }
            Rule::unit_power => {
                let caret = Span {
                    start: span.start.saturating_sub(1),
                    end: span.start,
                    ..span
                };
                terms.push(Term::infix("^", caret));
                if text.starts_with('-') {
                    terms.push(Term::prefix("-", span));
                }
                self.number(text.trim_start_matches('-'), span)
                    .map_or(ExprKind::Error, ExprKind::Number)
            }
            _ if is_unit_sign(part) => {
                self.report(
                    syntax_error(span, format!("expected a value, but found `{text}`"))
                        .help(unit_needs_literal(text)),
                );
                ExprKind::Error
            }
            _ => ExprKind::Name(text.to_owned()),
        };
        terms.push(Term::Operand(Expr { kind, span }));
    }

    /// Reports a unit after parentheses or after an exponent. It always gives `None`.
    fn misplaced_unit(&mut self, parts: &[Pair], after_group: bool) -> Option<Box<WrittenUnit>> {
        let (text, span) = self.unit_text(parts)?;
        let diagnostic = if Unit::parse(&text).is_none() {
            syntax_error(
                span,
                format!("expected an operator before {}", quote(&text)),
            )
        } else if after_group {
            syntax_error(span, "a unit cannot follow a calculation").help(unit_needs_literal(&text))
        } else {
            syntax_error(span, "an exponent takes no unit").help(format!("multiply by `1 {text}`"))
        };
        self.report(diagnostic);
        None
    }

    /// The unit after `as`, where every name must be one.
    pub fn whole_unit(&mut self, unit: Pair) -> Option<Box<WrittenUnit>> {
        self.unit(&unit.into_inner().collect::<Vec<_>>())
    }

    /// The text and the span of a unit's parts together.
    fn unit_text(&self, parts: &[Pair]) -> Option<(String, Span)> {
        let range = parts.first()?.as_span().start()..parts.last()?.as_span().end();
        Some((
            self.section.text[range.clone()].to_owned(),
            self.section.span(range),
        ))
    }

    /// The unit that the parts make, or `None` with an error.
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
        let diagnostic = match names.iter().find(|part| !Unit::is_name(&part.name.text)) {
            Some(unknown) => unknown_unit(&unknown.name.text, unknown.name.span),
            None => Diagnostic::error(Code::Unit, "the exponents of this unit are too large")
                .label(span, ""),
        };
        self.report(diagnostic);
        None
    }

    /// The value of a decimal, hexadecimal or binary numeral, or `None` with an error if it is out
    /// of the range of an `f64`.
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
                syntax_error(span, "this number is too large")
                    .help("for no limit, write `unlimited`"),
            ),
            Some(0.0) if !is_zero() => self.report(syntax_error(
                span,
                "this number is too small to tell from 0",
            )),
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
            if character != '\\' {
                text.push(character);
                continue;
            }
            let (_, escaped) = characters.next()?;
            match escaped {
                'n' => text.push('\n'),
                '"' | '\\' => text.push(escaped),
                unknown => {
                    let start = pair.as_span().start() + 1 + offset;
                    let span = self.section.span(start..start + 1 + unknown.len_utf8());
                    let message = format!("`\\{unknown}` is not an escape");
                    let help = "the escapes are `\\\"`, `\\\\` and `\\n`; in a path, write `/` between folders";
                    self.report(syntax_error(span, message).help(help));
                    return None;
                }
            }
        }
        Some(text)
    }
}

/// Whether a part is `%` or `°`, which can only be units.
fn is_unit_sign(part: &Pair) -> bool {
    matches!(part.as_str(), "%" | "°")
}

/// Whether the next operand is an exponent: the row ends in `^`, and perhaps minus signs.
fn awaits_exponent(terms: &[Term]) -> bool {
    let before_signs = terms
        .iter()
        .rfind(|term| !matches!(term, Term::Prefix(UnaryOperator::Negate, _)));
    matches!(
        before_signs,
        Some(Term::Infix(Infix::Binary(BinaryOperator::Power), _))
    )
}

/// The error for an unknown unit, which may be a misspelling, a sum such as `1h30min`, or no unit
/// at all.
fn unknown_unit(name: &str, span: Span) -> Diagnostic {
    let diagnostic =
        Diagnostic::error(Code::Unit, format!("unknown unit {}", quote(name))).label(span, "");
    let has_second_number = name
        .split_once(|c: char| c.is_ascii_digit())
        .is_some_and(|(unit, _)| Unit::is_name(unit));
    let help = match closest_unit(name) {
        Some(meant) if !has_second_number || meant.contains('^') => {
            return diagnostic.offer(span, meant);
        }
        _ if has_second_number => "add the parts up, as in `1 h + 30 min`",
        _ => {
            "a count takes no unit, as in `12` or `360/h`; to multiply by a value, put `*` before it"
        }
    };
    diagnostic.help(help)
}
