//! The wording of syntax errors: what was expected, and a hint for each common mistake.

use diorama_base::diagnostic::{Diagnostic, did_you_mean};
use diorama_base::source::Span;
use diorama_base::units::Unit;

use super::errors::syntax_error;
use super::lexer::{Bracket, Kind, Tokens};

/// The reserved words that start an item.
const ITEM_KEYWORDS: [&str; 11] = [
    "let", "param", "var", "fn", "template", "use", "for", "if", "on", "expect", "report",
];

/// What the grammar expected at an error node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Item,
    /// The end of the line, or `;`.
    ItemEnd,
    Statement,
    Value,
    /// An operator, or the end of the value.
    ValueEnd,
    Name,
    Field,
    /// The name after a `.`.
    Member,
    Type,
    Unit,
    Module,
    Parameters,
    Colon,
    Comma,
    Equals,
    In,
    Else,
    /// The braces round items or statements.
    Block,
    /// The braces round a value of an `if`.
    Branch,
}

impl Expected {
    /// The words that follow "expected".
    fn words(self) -> &'static str {
        match self {
            Expected::Item => "an element, a route or a definition",
            Expected::ItemEnd => "the end of the line",
            Expected::Statement => "an assignment, `let` or `if`",
            Expected::Value => "a value",
            Expected::ValueEnd => "an operator or the end of the value",
            Expected::Name | Expected::Member => "a name",
            Expected::Field => "a field",
            Expected::Type => "a type",
            Expected::Unit => "a unit",
            Expected::Module => "a file or a module",
            Expected::Parameters => "`(`",
            Expected::Colon => "`:`",
            Expected::Comma => "`,`",
            Expected::Equals => "`=`",
            Expected::In => "`in`",
            Expected::Else => "`else`",
            Expected::Block | Expected::Branch => "`{`",
        }
    }

    /// The help that shows how such a thing is written, if there is any.
    fn example(self) -> Option<&'static str> {
        Some(match self {
            Expected::Item => {
                "these look like `station pack { time: 8 s }`, `pack -> out` and `let n = 2`"
            }
            Expected::Statement => {
                "a rule changes a `var` or an attribute of the load, as in `count = count + 1`"
            }
            Expected::Field | Expected::Colon => "a field is written `name: value`",
            Expected::Type => {
                "write a type as in `distance: Length`, and a default as in `servers = 2`"
            }
            Expected::Module => "write `use \"parts.flow\"` or `use std.loads`",
            Expected::Parameters => "a function is written `fn double(x) = 2 * x`",
            Expected::In => "a loop is written `for i in 0..5`",
            Expected::Else | Expected::Branch => {
                "a choice of values is written `if c { a } else { b }`"
            }
            _ => return None,
        })
    }
}

/// A place where the grammar expected something other than what it found.
pub struct Mismatch<'f> {
    pub tokens: &'f Tokens<'f>,
    pub expected: Expected,
    /// The index of the token that comes next: the one that was found.
    pub index: usize,
    /// Whether the line ends before that token.
    pub at_line_end: bool,
}

/// The diagnostic for a mismatch: that of the first common mistake which it looks like, or else the
/// generic one.
pub fn explain(mismatch: &Mismatch) -> Diagnostic {
    if let Some(diagnostic) = mismatch.mistaken_keyword() {
        return diagnostic;
    }
    if mismatch.expected == Expected::Item {
        return mismatch.not_an_item();
    }
    mismatch
        .misused_word()
        .or_else(|| mismatch.misused_symbol())
        .or_else(|| mismatch.broken_quantity())
        .unwrap_or_else(|| mismatch.generic())
}

/// A token near a mismatch. Where there is none, it is a `LineEnd` with no text.
#[derive(Clone, Copy)]
struct Nearby<'t> {
    kind: Kind,
    text: &'t str,
}

impl Mismatch<'_> {
    /// The token so many steps from the one found, which is step 0. Looking ahead stops at the end
    /// of the line.
    fn token(&self, steps: isize) -> Nearby<'_> {
        let index = self.index.wrapping_add_signed(steps);
        let kind = match usize::try_from(steps) {
            Ok(_) if self.at_line_end => Kind::LineEnd,
            Ok(ahead) => self.tokens.kind_ahead(self.index, ahead),
            Err(_) => self.tokens.kind(index),
        };
        let text = if kind == Kind::LineEnd {
            ""
        } else {
            self.tokens.text(index)
        };
        Nearby { kind, text }
    }

    /// The span of the token so many steps from the one found.
    fn span(&self, steps: isize) -> Span {
        self.tokens.span(self.index.wrapping_add_signed(steps))
    }

    /// Whether a whole value comes just before the mismatch.
    fn follows_value(&self) -> bool {
        matches!(
            self.expected,
            Expected::ItemEnd
                | Expected::ValueEnd
                | Expected::Comma
                | Expected::Block
                | Expected::Branch
        )
    }

    /// The generic message: "expected this after that, but found the other".
    fn generic(&self) -> Diagnostic {
        let before = self.token(-1);
        let found = self.token(0);
        let starts_line = !self.at_line_end
            && self
                .tokens
                .list
                .get(self.index)
                .is_some_and(|token| token.starts_line);
        let mut message = format!("expected {}", self.expected.words());
        if before.kind != Kind::LineEnd
            && !(starts_line && matches!(self.expected, Expected::Field | Expected::Statement))
        {
            message += &format!(" after {}", quote(before.text));
        }
        // Where nothing stands in its place, point at what it should have followed.
        let nothing_found = matches!(found.kind, Kind::LineEnd | Kind::Close(_));
        if !nothing_found {
            message += &format!(", but found {}", quote(found.text));
        }
        let steps = if nothing_found && self.index > 0 {
            -1
        } else {
            0
        };
        self.with_example(syntax_error(self.span(steps), message))
    }

    /// The diagnostic with an example of what was expected as its help, if there is one.
    fn with_example(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self.expected.example() {
            Some(example) => diagnostic.help(example),
            None => diagnostic,
        }
    }

    /// The generic message, with a fix that replaces the token found.
    fn replace_found(&self, help: &str, replacement: &str) -> Diagnostic {
        self.generic().help(help).fix(self.span(0), replacement)
    }

    /// The error for a line that went wrong soon after a first word such as `const` or `expct`.
    fn mistaken_keyword(&self) -> Option<Diagnostic> {
        // Before one of these, the first word is meant as a name.
        let is_used_as_name = matches!(
            self.token(1).kind,
            Kind::Equals | Kind::Colon | Kind::Comma | Kind::Dot | Kind::Operator | Kind::LineEnd
        );
        let first = match self.expected {
            Expected::Item if !is_used_as_name => 0,
            Expected::ItemEnd if self.token(-1).kind == Kind::Name => -2,
            _ => return None,
        };
        let Nearby { kind, text: word } = self.token(first);
        if kind != Kind::Name
            || !self.tokens.list[self.index.wrapping_add_signed(first)].starts_line
        {
            return None;
        }
        let meant = match word {
            "const" | "constant" | "set" | "define" => "let",
            "parameter" => "param",
            "def" | "func" | "function" => "fn",
            "import" | "include" => "use",
            "assert" => "expect",
            _ => did_you_mean(word, ITEM_KEYWORDS)?,
        };
        let diagnostic = syntax_error(
            self.span(first),
            format!("expected {}, but found `{word}`", Expected::Item.words()),
        );
        Some(diagnostic.offer(self.span(first), meant))
    }

    /// The error for a word, a number or a text in the wrong place, such as `elif` or a reserved
    /// word as a name.
    fn misused_word(&self) -> Option<Diagnostic> {
        let Nearby { kind, text: word } = self.token(0);
        let stands_as_name = match self.expected {
            Expected::Name => word != "in" || self.token(-1).text != "for",
            Expected::Value => !matches!(word, "for" | "else") && self.token(1).kind != Kind::Name,
            _ => false,
        };
        Some(match (kind, word) {
            (Kind::Keyword, _) if stands_as_name => self.reserved_word(),
            (Kind::Keyword, "in")
                if self.follows_value() && self.token(-1).kind == Kind::Number =>
            {
                self.replace_found("inches are written `inch`", "inch")
            }
            (Kind::Keyword, "if") if self.follows_value() => {
                self.generic().help(Expected::Branch.example()?)
            }
            (Kind::Name, "elif" | "elsif" | "elseif") => {
                self.replace_found("write `else if`", "else if")
            }
            (Kind::Name, "mod") if self.follows_value() => {
                self.generic().help("the remainder is `mod(a, b)`")
            }
            (Kind::Name, "AND" | "OR" | "And" | "Or") if self.follows_value() => {
                self.replace_found("write it in lower case", &word.to_lowercase())
            }
            (Kind::Name | Kind::Keyword, _)
                if self.expected == Expected::Comma && self.token(1).kind == Kind::Colon =>
            {
                let end = Span {
                    start: self.span(-1).end,
                    ..self.span(-1)
                };
                self.generic()
                    .help("separate fields with `,`, or give each its own line")
                    .fix(end, ",")
            }
            (Kind::Name, "when" | "where") if self.expected == Expected::ItemEnd => self
                .generic()
                .help("the condition of a route goes between braces: `a -> b { when: … }`"),
            (Kind::Name, _)
                if self.expected == Expected::ItemEnd
                    && self.token(1).kind == Kind::Open(Bracket::Curly) =>
            {
                self.generic()
                    .help("a name is one word; join its parts with `_`")
            }
            (Kind::Number, _) if self.expected == Expected::Name => {
                self.generic().help("a name starts with a letter")
            }
            (Kind::Text, _) if matches!(self.expected, Expected::Name | Expected::Field) => {
                self.replace_found("a name has no quotes", word.trim_matches('"'))
            }
            _ => return None,
        })
    }

    fn reserved_word(&self) -> Diagnostic {
        let word = self.token(0).text;
        syntax_error(
            self.span(0),
            format!(
                "expected {}, but `{word}` is a reserved word",
                self.expected.words()
            ),
        )
        .help(format!(
            "if it is meant as a name, choose another, such as `{word}_1`"
        ))
    }

    /// The error for a symbol in the wrong place, such as `=` for `:`.
    fn misused_symbol(&self) -> Option<Diagnostic> {
        let before = self.token(-1).text;
        let found = self.token(0).text;
        let next = self.token(1).text;
        Some(match (self.expected, found) {
            (Expected::Colon, "=") => self.replace_found("a field is written `name: value`", ":"),
            (Expected::Equals, ":") if self.token(2).kind == Kind::Equals => self
                .generic()
                .help("the type comes from the value, so leave it out"),
            (Expected::Equals, ":" | "==") => {
                self.replace_found("a name gets its value with `=`", "=")
            }
            (Expected::Equals, "+" | "-" | "*" | "/") if next == "=" || next == found => self
                .generic()
                .help(format!("write it out, as in `n = n {found} 1`")),
            (Expected::Equals, "{") if before == ")" => {
                self.generic().help(Expected::Parameters.example()?)
            }
            (Expected::Equals, "[") => self
                .generic()
                .help("only an element or a `var` takes an index; use a list here"),
            (Expected::Equals | Expected::Colon | Expected::ItemEnd, "-") if self.is_hyphen() => {
                self.replace_found("join the words of a name with `_`", "_")
            }
            (Expected::Comma, "=") if matches!(self.token(-2).text, "(" | ",") => {
                self.replace_found("name an argument with `:`, or compare with `==`", ":")
            }
            (_, "=") if self.follows_value() && self.token(-2).kind != Kind::Name => {
                self.replace_found("compare with `==`", "==")
            }
            (Expected::ItemEnd, "=") if next == "{" => {
                self.replace_found("the fields follow the name directly", "")
            }
            (Expected::ItemEnd, ",") => self
                .generic()
                .help("separate items with `;`; for several stops, write `[a, b]`"),
            (Expected::ItemEnd, "->") => self
                .generic()
                .help("a route stands on a line of its own, and its fields come last"),
            (Expected::ItemEnd, "(" | ":") if self.token(-1).kind == Kind::Name => self
                .generic()
                .help("fields go between braces, as in `station pack { time: 8 s }`"),
            (Expected::Name, "(") if before == "for" => {
                self.generic().help(Expected::In.example()?)
            }
            (Expected::Block, ":") => self.generic().help("a body goes between `{` and `}`"),
            (Expected::Value, "+") if self.token(1).kind == Kind::Number => {
                self.replace_found("a positive number has no sign", "")
            }
            _ => return None,
        })
    }

    /// Whether the token found has no space on either side, as the `-` in `pack-line`.
    fn is_hyphen(&self) -> bool {
        self.tokens.touches_previous(self.index) && self.tokens.touches_previous(self.index + 1)
    }

    /// The error for a miswritten quantity, such as `1 h 30 min`, `10 000` or `360 per hour`.
    fn broken_quantity(&self) -> Option<Diagnostic> {
        let before = self.token(-1);
        let found = self.token(0);
        let starts_value =
            |kind| matches!(kind, Kind::Number | Kind::Name | Kind::Open(Bracket::Round));
        let is_unit = |Nearby { kind, text }: Nearby| {
            matches!(kind, Kind::Name | Kind::UnitSign) && Unit::is_name(text)
        };
        if !self.follows_value() {
            return None;
        }
        let sign = [0, -1]
            .into_iter()
            .find(|&step| self.token(step).text == "%" && starts_value(self.token(step + 1).kind));
        if let Some(step) = sign {
            let message = "`%` means percent, and is not an operator";
            return Some(
                syntax_error(self.span(step), message).help("the remainder is `mod(a, b)`"),
            );
        }
        let help = match (before.kind, found.kind) {
            (Kind::Name, Kind::Number) if is_unit(before) && self.repeats_dimension() => {
                let sum = format!(
                    "{} {} + {} {}",
                    self.token(-2).text,
                    before.text,
                    found.text,
                    self.token(1).text
                );
                let or_comma = if self.expected == Expected::Comma {
                    ", or separate them with `,`"
                } else {
                    ""
                };
                format!("add the parts up, as in `{sum}`{or_comma}")
            }
            (Kind::Number, Kind::Number) if found.text.len() == 3 && !found.text.contains('.') => {
                format!(
                    "group thousands with `_`, as in `{}_{}`",
                    before.text, found.text
                )
            }
            (Kind::Name, Kind::Name) if found.text == "per" || before.text == "per" => {
                "write a rate as in `360/h`".to_owned()
            }
            (Kind::Name, _) if is_unit(found) && self.token(-2).kind == Kind::Number => {
                "a unit has no spaces inside; join its parts with `*` or `/`, as in `N*m`"
                    .to_owned()
            }
            (Kind::Name | Kind::Close(_), _) if is_unit(found) => unit_needs_literal(found.text),
            _ => return None,
        };
        Some(self.generic().help(help))
    }

    /// Whether the number found is between two units of one dimension, as in `1 h 30 min`.
    fn repeats_dimension(&self) -> bool {
        let dimension = |steps| Unit::parse(self.token(steps).text).map(|unit| unit.dimension());
        self.token(-2).kind == Kind::Number && dimension(-1) == dimension(1)
    }

    /// The error for a line that is an expression, but no item.
    fn not_an_item(&self) -> Diagnostic {
        let first = self.token(0);
        let second = self.token(1);
        let diagnostic = syntax_error(
            self.span(0),
            format!(
                "expected {}, but found {}",
                Expected::Item.words(),
                quote(first.text)
            ),
        );
        let start = Span {
            end: self.span(0).start,
            ..self.span(0)
        };
        let word = first.text;
        match (first.kind, second.kind) {
            (Kind::Keyword, _) if word == "else" => {
                diagnostic.help("`else` follows the `}` of an `if`")
            }
            (Kind::Keyword, Kind::Arrow | Kind::Equals) => self.reserved_word(),
            (Kind::Name, Kind::Equals) => {
                let help = format!(
                    "define it with `let {word} = …`; only a rule, `on event {{ … }}`, assigns to a `var`"
                );
                diagnostic.help(help).fix(start, "let ")
            }
            (Kind::Name, Kind::Colon) => {
                let help = format!(
                    "a field belongs between the braces of an element; a constant is `let {word} = …`"
                );
                diagnostic.help(help)
            }
            (Kind::Name, Kind::Comma) => {
                diagnostic.help("several stops of a route go in a list: `[a, b] -> c`")
            }
            (Kind::Name, Kind::Text | Kind::Number) => {
                let help = format!(
                    "an element's name starts with a letter and is written without quotes, as in `{word} first`"
                );
                diagnostic.help(help)
            }
            (Kind::Name, Kind::Operator) if matches!(second.text, ">" | "-" | "<") => {
                diagnostic.help("a route is written `from -> to`")
            }
            _ => self.with_example(diagnostic),
        }
    }
}

/// The help for a unit that follows a name or a calculation.
pub fn unit_needs_literal(unit: &str) -> String {
    format!("a unit follows only a number, a vector or a list; here, multiply by `1 {unit}`")
}

/// A token in backticks, shortened if it is long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("`{}…`", &text[..cut]),
        None => format!("`{text}`"),
    }
}
