//! What to say where the text departs from the grammar.

use diorama_base::diagnostic::{Diagnostic, did_you_mean};
use diorama_base::source::Span;
use diorama_base::units::Unit;

use super::lexer::{Bracket, Kind, Tokens};
use super::spelling::mistake;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Item,
    ItemEnd,
    Statement,
    Value,
    ValueEnd,
    Name,
    Field,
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
    Block,
    Branch,
}

impl Wanted {
    fn words(self) -> &'static str {
        match self {
            Wanted::Item => "an element, a route or a definition",
            Wanted::ItemEnd => "the end of the line",
            Wanted::Statement => "an assignment, `let` or `if`",
            Wanted::Value => "a value",
            Wanted::ValueEnd => "an operator or the end of the value",
            Wanted::Name | Wanted::Member => "a name",
            Wanted::Field => "a field",
            Wanted::Type => "a type",
            Wanted::Unit => "a unit",
            Wanted::Module => "a file or a module",
            Wanted::Parameters => "`(`",
            Wanted::Colon => "`:`",
            Wanted::Comma => "`,`",
            Wanted::Equals => "`=`",
            Wanted::In => "`in`",
            Wanted::Else => "`else`",
            Wanted::Block | Wanted::Branch => "`{`",
        }
    }

    fn example(self) -> Option<&'static str> {
        Some(match self {
            Wanted::Item => {
                "these look like `station pack { time: 8 s }`, `pack -> out` and `let n = 2`"
            }
            Wanted::Statement => {
                "a rule changes a `var` or an attribute of the load, as in `count = count + 1`"
            }
            Wanted::Field | Wanted::Colon => "a field is written `name: value`",
            Wanted::Type => {
                "write a type as in `distance: Length`, and a default as in `servers = 2`"
            }
            Wanted::Module => "write `use \"parts.flow\"` or `use std.loads`",
            Wanted::Parameters => "a function is written `fn double(x) = 2 * x`",
            Wanted::In => "a loop is written `for i in 0..5`",
            Wanted::Else | Wanted::Branch => {
                "a choice of values is written `if c { a } else { b }`"
            }
            _ => return None,
        })
    }
}

/// A place where the grammar wanted something else.
pub struct Fault<'f> {
    pub tokens: &'f Tokens<'f>,
    pub wanted: Wanted,
    /// The token that comes next.
    pub index: usize,
    /// The line ends before that token.
    pub at_line_end: bool,
}

pub fn explain(fault: &Fault) -> Diagnostic {
    if let Some(diagnostic) = fault.mistaken_keyword() {
        return diagnostic;
    }
    if fault.wanted == Wanted::Item {
        return fault.not_an_item();
    }
    fault
        .misused_word()
        .or_else(|| fault.misused_sign())
        .or_else(|| fault.broken_quantity())
        .unwrap_or_else(|| fault.plain())
}

impl Fault<'_> {
    /// The token so many steps from the one found, which is step 0.
    fn at(&self, steps: isize) -> (Kind, &str) {
        let index = self.index.wrapping_add_signed(steps);
        let kind = match usize::try_from(steps) {
            Ok(_) if self.at_line_end => Kind::LineEnd,
            Ok(ahead) => self.tokens.kind_ahead(self.index, ahead),
            Err(_) => self.tokens.kind(index),
        };
        (
            kind,
            if kind == Kind::LineEnd {
                ""
            } else {
                self.tokens.text(index)
            },
        )
    }

    fn span(&self, steps: isize) -> Span {
        self.tokens.span(self.index.wrapping_add_signed(steps))
    }

    fn follows_value(&self) -> bool {
        matches!(
            self.wanted,
            Wanted::ItemEnd | Wanted::ValueEnd | Wanted::Comma | Wanted::Block | Wanted::Branch
        )
    }

    /// "expected this after that, but found the other".
    fn plain(&self) -> Diagnostic {
        let before = self.at(-1);
        let found = self.at(0);
        let starts_line = !self.at_line_end
            && self
                .tokens
                .list
                .get(self.index)
                .is_some_and(|token| token.starts_line);
        let mut message = format!("expected {}", self.wanted.words());
        if before.0 != Kind::LineEnd
            && !(starts_line && matches!(self.wanted, Wanted::Field | Wanted::Statement))
        {
            message += &format!(" after {}", quote(before.1));
        }
        // Where nothing stands in its place, point at what it should have followed.
        let nothing_found = matches!(found.0, Kind::LineEnd | Kind::Close(_));
        if !nothing_found {
            message += &format!(", but found {}", quote(found.1));
        }
        let diagnostic = mistake(
            self.span(if nothing_found && self.index > 0 {
                -1
            } else {
                0
            }),
            message,
        );
        self.wanted
            .example()
            .into_iter()
            .fold(diagnostic, Diagnostic::help)
    }

    fn swap(&self, help: &str, replacement: &str) -> Diagnostic {
        self.plain().help(help).fix(self.span(0), replacement)
    }

    /// A line that went wrong soon after a first word such as `const` or `expct`.
    fn mistaken_keyword(&self) -> Option<Diagnostic> {
        let first = match self.wanted {
            Wanted::Item
                if !matches!(
                    self.at(1).0,
                    Kind::Equals
                        | Kind::Colon
                        | Kind::Comma
                        | Kind::Dot
                        | Kind::Operator
                        | Kind::LineEnd
                ) =>
            {
                0
            }
            Wanted::ItemEnd if self.at(-1).0 == Kind::Name => -2,
            _ => return None,
        };
        let (kind, word) = self.at(first);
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
            _ => did_you_mean(
                word,
                [
                    "let", "param", "var", "fn", "template", "use", "for", "if", "on", "expect",
                    "report",
                ],
            )?,
        };
        let diagnostic = mistake(
            self.span(first),
            format!("expected {}, but found `{word}`", Wanted::Item.words()),
        );
        Some(
            diagnostic
                .help(format!("did you mean `{meant}`?"))
                .fix(self.span(first), meant),
        )
    }

    fn misused_word(&self) -> Option<Diagnostic> {
        let (kind, word) = self.at(0);
        let stands_as_name = match self.wanted {
            Wanted::Name => word != "in" || self.at(-1).1 != "for",
            Wanted::Value => !matches!(word, "for" | "else") && self.at(1).0 != Kind::Name,
            _ => false,
        };
        Some(match (kind, word) {
            (Kind::Keyword, _) if stands_as_name => self.reserved(),
            (Kind::Keyword, "in") if self.follows_value() && self.at(-1).0 == Kind::Number => {
                self.swap("inches are written `inch`", "inch")
            }
            (Kind::Keyword, "if") if self.follows_value() => {
                self.plain().help(Wanted::Branch.example()?)
            }
            (Kind::Name, "elif" | "elsif" | "elseif") => self.swap("write `else if`", "else if"),
            (Kind::Name, "mod") if self.follows_value() => {
                self.plain().help("the remainder is `mod(a, b)`")
            }
            (Kind::Name, "AND" | "OR" | "And" | "Or") if self.follows_value() => {
                self.swap("write it in lower case", &word.to_lowercase())
            }
            (Kind::Name | Kind::Keyword, _)
                if self.wanted == Wanted::Comma && self.at(1).0 == Kind::Colon =>
            {
                let end = Span {
                    start: self.span(-1).end,
                    ..self.span(-1)
                };
                self.plain()
                    .help("separate fields with `,`, or give each its own line")
                    .fix(end, ",")
            }
            (Kind::Name, "when" | "where") if self.wanted == Wanted::ItemEnd => self
                .plain()
                .help("the condition of a route goes between braces: `a -> b { when: … }`"),
            (Kind::Name, _)
                if self.wanted == Wanted::ItemEnd && self.at(1).0 == Kind::Open(Bracket::Curly) =>
            {
                self.plain()
                    .help("a name is one word; join its parts with `_`")
            }
            (Kind::Number, _) if self.wanted == Wanted::Name => {
                self.plain().help("a name starts with a letter")
            }
            (Kind::Text, _) if matches!(self.wanted, Wanted::Name | Wanted::Field) => {
                self.swap("a name has no quotes", word.trim_matches('"'))
            }
            _ => return None,
        })
    }

    fn reserved(&self) -> Diagnostic {
        let word = self.at(0).1;
        mistake(
            self.span(0),
            format!(
                "expected {}, but `{word}` is a reserved word",
                self.wanted.words()
            ),
        )
        .help(format!(
            "if it is meant as a name, choose another, such as `{word}_1`"
        ))
    }

    fn misused_sign(&self) -> Option<Diagnostic> {
        let before = self.at(-1).1;
        let found = self.at(0).1;
        let next = self.at(1).1;
        Some(match (self.wanted, found) {
            (Wanted::Colon, "=") => self.swap("a field is written `name: value`", ":"),
            (Wanted::Equals, ":") if self.at(2).0 == Kind::Equals => self
                .plain()
                .help("the type comes from the value, so leave it out"),
            (Wanted::Equals, ":" | "==") => self.swap("a name gets its value with `=`", "="),
            (Wanted::Equals, "+" | "-" | "*" | "/") if next == "=" || next == found => self
                .plain()
                .help(format!("write it out, as in `n = n {found} 1`")),
            (Wanted::Equals, "{") if before == ")" => {
                self.plain().help(Wanted::Parameters.example()?)
            }
            (Wanted::Equals, "[") => self
                .plain()
                .help("only an element or a `var` takes an index; use a list here"),
            (Wanted::Equals | Wanted::Colon | Wanted::ItemEnd, "-") if self.is_hyphen() => {
                self.swap("join the words of a name with `_`", "_")
            }
            (Wanted::Comma, "=") if matches!(self.at(-2).1, "(" | ",") => {
                self.swap("name an argument with `:`, or compare with `==`", ":")
            }
            (_, "=") if self.follows_value() && self.at(-2).0 != Kind::Name => {
                self.swap("compare with `==`", "==")
            }
            (Wanted::ItemEnd, "=") if next == "{" => {
                self.swap("the fields follow the name directly", "")
            }
            (Wanted::ItemEnd, ",") => self
                .plain()
                .help("separate items with `;`; for several stops, write `[a, b]`"),
            (Wanted::ItemEnd, "->") => self
                .plain()
                .help("a route stands on a line of its own, and its fields come last"),
            (Wanted::ItemEnd, "(" | ":") if self.at(-1).0 == Kind::Name => self
                .plain()
                .help("fields go between braces, as in `station pack { time: 8 s }`"),
            (Wanted::Name, "(") if before == "for" => self.plain().help(Wanted::In.example()?),
            (Wanted::Block, ":") => self.plain().help("a body goes between `{` and `}`"),
            (Wanted::Value, "+") if self.at(1).0 == Kind::Number => {
                self.swap("a positive number has no sign", "")
            }
            _ => return None,
        })
    }

    fn is_hyphen(&self) -> bool {
        self.tokens.touches_previous(self.index) && self.tokens.touches_previous(self.index + 1)
    }

    fn broken_quantity(&self) -> Option<Diagnostic> {
        let before = self.at(-1);
        let found = self.at(0);
        let starts_value =
            |kind| matches!(kind, Kind::Number | Kind::Name | Kind::Open(Bracket::Round));
        let is_unit = |(kind, text): (Kind, &str)| {
            matches!(kind, Kind::Name | Kind::UnitSign) && Unit::is_name(text)
        };
        if !self.follows_value() {
            return None;
        }
        let sign = [0, -1]
            .into_iter()
            .find(|&step| self.at(step).1 == "%" && starts_value(self.at(step + 1).0));
        if let Some(step) = sign {
            let message = "`%` means percent, and is not an operator";
            return Some(mistake(self.span(step), message).help("the remainder is `mod(a, b)`"));
        }
        let help = match (before.0, found.0) {
            (Kind::Name, Kind::Number) if is_unit(before) && self.repeats_dimension() => {
                let sum = format!(
                    "{} {} + {} {}",
                    self.at(-2).1,
                    before.1,
                    found.1,
                    self.at(1).1
                );
                let or_comma = if self.wanted == Wanted::Comma {
                    ", or separate them with `,`"
                } else {
                    ""
                };
                format!("add the parts up, as in `{sum}`{or_comma}")
            }
            (Kind::Number, Kind::Number) if found.1.len() == 3 && !found.1.contains('.') => {
                format!("group thousands with `_`, as in `{}_{}`", before.1, found.1)
            }
            (Kind::Name, Kind::Name) if found.1 == "per" || before.1 == "per" => {
                "write a rate as in `360/h`".to_owned()
            }
            (Kind::Name, _) if is_unit(found) && self.at(-2).0 == Kind::Number => {
                "a unit has no spaces inside; join its parts with `*` or `/`, as in `N*m`"
                    .to_owned()
            }
            (Kind::Name | Kind::Close(_), _) if is_unit(found) => unit_needs_literal(found.1),
            _ => return None,
        };
        Some(self.plain().help(help))
    }

    /// As in `1 h 30 min`.
    fn repeats_dimension(&self) -> bool {
        let dimension = |steps| Unit::parse(self.at(steps).1).map(|unit| unit.dimension());
        self.at(-2).0 == Kind::Number && dimension(-1) == dimension(1)
    }

    fn not_an_item(&self) -> Diagnostic {
        let first = self.at(0);
        let second = self.at(1);
        let diagnostic = mistake(
            self.span(0),
            format!(
                "expected {}, but found {}",
                Wanted::Item.words(),
                quote(first.1)
            ),
        );
        let start = Span {
            end: self.span(0).start,
            ..self.span(0)
        };
        match (first, second.0) {
            ((Kind::Keyword, "else"), _) => diagnostic.help("`else` follows the `}` of an `if`"),
            ((Kind::Keyword, _), Kind::Arrow | Kind::Equals) => self.reserved(),
            ((Kind::Name, name), Kind::Equals) => diagnostic
                .help(format!("define it with `let {name} = …`; only a rule, `on event {{ … }}`, assigns to a `var`"))
                .fix(start, "let "),
            ((Kind::Name, name), Kind::Colon) => diagnostic
                .help(format!("a field belongs between the braces of an element; a constant is `let {name} = …`")),
            ((Kind::Name, _), Kind::Comma) => diagnostic.help("several stops of a route go in a list: `[a, b] -> c`"),
            ((Kind::Name, kind), Kind::Text | Kind::Number) => diagnostic.help(format!(
                "an element's name starts with a letter and is written without quotes, as in `{kind} first`"
            )),
            ((Kind::Name, _), Kind::Operator) if matches!(second.1, ">" | "-" | "<") => {
                diagnostic.help("a route is written `from -> to`")
            }
            _ => Wanted::Item.example().into_iter().fold(diagnostic, Diagnostic::help),
        }
    }
}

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
