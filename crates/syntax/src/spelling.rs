//! Repairs for tokens that Diorama spells another way, such as `&&`, `'text'` or `0,5`.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;

use super::errors::syntax_error;
use super::lexer::{Bracket, Kind, Tokens};
use super::normalized::ERROR_MARK;

/// An error, and the text that the parser reads in its place.
pub struct Repair {
    pub diagnostic: Diagnostic,
    pub replacement: String,
}

impl Repair {
    /// The repair of an error whose meaning is plain, so that parsing and checking go on as if it
    /// were fixed.
    pub fn certain(span: Span, message: impl Into<String>, replacement: &str) -> Repair {
        let help = format!("write `{}`", replacement.trim());
        let diagnostic = syntax_error(span, message)
            .help(help)
            .fix(span, replacement);
        Repair {
            diagnostic,
            replacement: replacement.to_owned(),
        }
    }

    /// The repair of an error whose meaning is in doubt: the parser reads an [`ERROR_MARK`].
    pub fn marked(diagnostic: Diagnostic) -> Repair {
        Repair {
            diagnostic,
            replacement: ERROR_MARK.to_owned(),
        }
    }
}

/// The repair for the token at `index`, if the language has no such token.
pub fn repair(tokens: &Tokens, index: usize) -> Option<Repair> {
    let text = tokens.text(index);
    let span = tokens.span(index);
    Some(match tokens.kind(index) {
        Kind::ForeignSymbol => symbol(tokens, index),
        Kind::ForeignText => {
            let mut inside = text.chars();
            inside.next();
            inside.next_back();
            let message = "text goes between straight double quotes";
            match inside.as_str() {
                inside if inside.contains(['"', '\\']) => {
                    Repair::marked(syntax_error(span, message))
                }
                inside => Repair::certain(span, message, &format!("\"{inside}\"")),
            }
        }
        Kind::UnclosedText => Repair::marked(
            syntax_error(span, "this text has no closing quote")
                .help("text starts and ends with `\"`, on one line"),
        ),
        Kind::BareColor => {
            Repair::certain(span, "a color goes between quotes", &format!("\"{text}\""))
        }
        Kind::ClockTime => clock_time(text, span),
        Kind::BareFraction if follows_value(tokens, index) => Repair::marked(
            syntax_error(span, format!("expected a name after the `.` of `{text}`"))
                .help("a number has one decimal point at most, and an entry of a list is `xs[0]`"),
        ),
        Kind::BareFraction => {
            Repair::certain(span, "a number starts with a digit", &format!("0{text}"))
        }
        Kind::Dot if tokens.touches_previous(index) && tokens.kind(index - 1) == Kind::Number => {
            let number = tokens.text(index - 1);
            let help = format!("write `{number}` or `{number}.0`");
            Repair::marked(
                syntax_error(span, "expected a digit after the decimal point")
                    .help(help)
                    .fix(span, ""),
            )
        }
        Kind::Unknown => unknown_character(text, span),
        _ => return None,
    })
}

/// Whether the token at `index` touches the end of a name, a number or a bracket.
fn follows_value(tokens: &Tokens, index: usize) -> bool {
    tokens.touches_previous(index)
        && matches!(
            tokens.kind(index - 1),
            Kind::Name | Kind::Number | Kind::Close(_)
        )
}

/// How Diorama spells a foreign symbol. Any other text is returned as it is.
pub fn native_symbol(foreign: &str) -> &str {
    match foreign {
        "&&" | "&" => "and",
        "||" | "|" => "or",
        "!" => "not",
        "=>" | "-->" | "→" | "⟶" | "➔" => "->",
        "**" => "^",
        "===" => "==",
        "!==" | "<>" | "≠" => "!=",
        "=<" | "≤" => "<=",
        "≥" => ">=",
        ":=" => "=",
        "+/-" => "+-",
        "..." | "…" => "..",
        "−" | "–" | "—" => "-",
        "×" | "·" | "⋅" => "*",
        "÷" => "/",
        "²" => "^2",
        "³" => "^3",
        native => native,
    }
}

/// The repair for a foreign operator, with the spaces that a word such as `and` needs round it.
fn symbol(tokens: &Tokens, index: usize) -> Repair {
    let foreign = tokens.text(index);
    let span = tokens.span(index);
    let native = native_symbol(foreign);
    let message = format!("`{foreign}` is not an operator");
    if foreign == "=>" && !is_in_route(tokens, index) {
        return Repair::marked(
            syntax_error(span, message)
                .help("write `>=` to compare, or `=` before the body of a function"),
        );
    }
    let is_word = native.starts_with(char::is_alphabetic);
    let space = |touches: bool| if is_word && touches { " " } else { "" };
    let before =
        space(native != "not" && tokens.touches_previous(index) || follows_value(tokens, index));
    let after = space(tokens.touches_previous(index + 1));
    Repair::certain(span, message, &format!("{before}{native}{after}"))
}

/// Whether only stops and arrows lead up to `index`, as far back as a route is likely to reach.
fn is_in_route(tokens: &Tokens, index: usize) -> bool {
    for before in (0..index).rev().take(64) {
        match tokens.kind(before) {
            Kind::Keyword | Kind::Colon | Kind::Equals => return false,
            Kind::Open(Bracket::Curly) | Kind::Semicolon => return true,
            _ if tokens.list[before].starts_line => return true,
            _ => {}
        }
    }
    true
}

/// The repair for a time such as `8:30`, which suggests `8 h + 30 min`.
fn clock_time(text: &str, span: Span) -> Repair {
    let parts = text
        .split(':')
        .map(|part| part.trim_start_matches('0'))
        .zip(["h", "min", "s"]);
    let terms: Vec<String> = parts
        .filter(|(n, _)| !n.is_empty())
        .map(|(n, unit)| format!("{n} {unit}"))
        .collect();
    let sum = if terms.is_empty() {
        "0 h".to_owned()
    } else {
        terms.join(" + ")
    };
    Repair::marked(
        syntax_error(span, format!("`{text}` is not a time"))
            .help(format!("write a time with units, as in `{sum}`")),
    )
}

fn unknown_character(text: &str, span: Span) -> Repair {
    let character = text.chars().next().unwrap_or_default();
    let shown = if character.is_ascii_graphic() {
        format!("`{character}`")
    } else if character.escape_debug().len() == 1 {
        format!("`{character}` (U+{:04X})", character as u32)
    } else {
        format!("U+{:04X}", character as u32)
    };
    let diagnostic = syntax_error(span, format!("the character {shown} has no meaning here"));
    Repair::marked(match character {
        '?' => diagnostic.help("to choose between two values, write `if c { a } else { b }`"),
        '$' | '€' | '£' | '¥' => diagnostic.help("write money as a plain number"),
        '\\' => diagnostic.help("a line goes on after an operator, or inside `( )`"),
        _ if character.is_control() => diagnostic
            .help("it cannot be seen; delete it")
            .fix(span, ""),
        _ => diagnostic,
    })
}

/// The error for a comment that starts with `#` or `/*`.
pub fn foreign_comment(source: &str, span: Span) -> Diagnostic {
    let is_hash = source[span.range()].starts_with('#');
    let opener = Span {
        end: span.start + if is_hash { 1 } else { 2 },
        ..span
    };
    let written = &source[opener.range()];
    let diagnostic = syntax_error(
        opener,
        format!("a comment starts with `//`, not `{written}`"),
    );
    if is_hash {
        diagnostic.fix(opener, "//")
    } else {
        diagnostic.help("start each of its lines with `//`")
    }
}

/// The repair for the comma at `index`, if it stands inside a number: `0,5` or `10,000`. Between
/// list entries or arguments (`may_separate_numbers`), only a leading zero after it gives that
/// away.
pub fn comma_in_number(
    tokens: &Tokens,
    index: usize,
    may_separate_numbers: bool,
) -> Option<Repair> {
    let between_numbers = tokens.touches_previous(index)
        && tokens.touches_previous(index + 1)
        && tokens.kind(index - 1) == Kind::Number
        && tokens.kind(index + 1) == Kind::Number;
    if !between_numbers {
        return None;
    }
    let whole = tokens.text(index - 1);
    let rest = tokens.text(index + 1);
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    if may_separate_numbers && !(rest.starts_with('0') && digits > 1) {
        return None;
    }
    let span = tokens.span(index - 1).to(tokens.span(index + 1));
    let diagnostic = syntax_error(span, format!("`{whole},{rest}` is not a number"));
    let may_group_thousands = digits == 3 && whole != "0" || whole.contains('.');
    let diagnostic = if may_group_thousands {
        diagnostic.help("write a decimal point as in `1.5`, and group thousands as in `10_000`")
    } else {
        diagnostic
            .help(format!("write a decimal point: `{whole}.{rest}`"))
            .fix(tokens.span(index), ".")
    };
    Some(Repair::marked(diagnostic))
}
