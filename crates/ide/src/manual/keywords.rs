//! The documentation of the reserved words.

/// A reserved word, with its documentation.
pub struct Keyword {
    pub word: &'static str,
    pub doc: &'static str,
    pub example: &'static str,
    /// For a word that starts an item: the item, with the parts to fill in marked as editors mark
    /// them.
    pub snippet: Option<&'static str>,
}

/// A word that starts an item.
const fn item(
    word: &'static str,
    doc: &'static str,
    example: &'static str,
    snippet: &'static str,
) -> Keyword {
    Keyword {
        word,
        doc,
        example,
        snippet: Some(snippet),
    }
}

/// A word that stands only inside an item.
const fn inner(word: &'static str, doc: &'static str, example: &'static str) -> Keyword {
    Keyword {
        word,
        doc,
        example,
        snippet: None,
    }
}

/// Every reserved word, in the order of the lexer's list.
pub const KEYWORDS: &[Keyword] = &[
    item(
        "let",
        "Names a value.",
        "let pitch = 50 cm",
        "let ${1:name} = ${2:1}",
    ),
    item(
        "param",
        "Names a value that `--set` and experiments can replace.",
        "param packers = 2",
        "param ${1:name} = ${2:1}",
    ),
    item(
        "var",
        "Declares state that rules change during the run.",
        "var inside = 0",
        "var ${1:name} = ${2:0}",
    ),
    item(
        "fn",
        "Declares a pure function.",
        "fn travel(d: Length) = d / 0.5 m/s",
        "fn ${1:name}(${2:x}) = ${3:x}",
    ),
    item(
        "template",
        "Declares a new kind, made of other elements. Routes use its `entry` and `exit`.",
        "template cell(time: Time) { station press { time: time } }",
        "template ${1:name}(${2}) {\n\t$0\n}",
    ),
    item(
        "use",
        "Takes in another file, or a module of the library.",
        "use \"parts.flow\" as parts",
        "use ${0}",
    ),
    inner(
        "as",
        "Chooses the unit in which a value prints, or names a module.",
        "let shown = 90 s as min",
    ),
    item(
        "for",
        "Repeats items, or builds a list.",
        "for i in 0..4 { sink dock[i] }",
        "for ${1:i} in ${2:0..3} {\n\t$0\n}",
    ),
    inner(
        "in",
        "Comes before what `for` goes through.",
        "let squares = [i^2 for i in 1..=5]",
    ),
    item(
        "if",
        "Chooses between values, items or statements.",
        "if packers > 1 { buffer spare }",
        "if ${1:true} {\n\t$0\n}",
    ),
    inner(
        "else",
        "Comes before what holds when no `if` does.",
        "let time = if rush { 5 s } else { 8 s }",
    ),
    inner(
        "and",
        "True if both sides are. It stops at the first that is false.",
        "let go = ready and inside < 5",
    ),
    inner(
        "or",
        "True if either side is. It stops at the first that is true.",
        "let stop = full or late",
    ),
    inner(
        "not",
        "Turns true into false, and false into true.",
        "gate meter { when: not eye.is_blocked }",
    ),
    inner(
        "is",
        "Tests a load's type. What it guards may read that type's attributes.",
        "a -> b { when: load is Rush }",
    ),
    inner("true", "A truth value.", "a -> b { otherwise: true }"),
    inner("false", "A truth value.", "var jammed = false"),
    item(
        "on",
        "Declares a rule, which runs at an event.",
        "on out.enter { inside = inside - 1 }",
        "on ${1:event} { $0 }",
    ),
    item(
        "expect",
        "Checks the results after the run.",
        "expect out.throughput == 550/h +- 5/h",
        "expect ${0}",
    ),
    item(
        "report",
        "Declares a result of your own.",
        "report scrap = bin.done / total.done",
        "report ${1:name} = ${0}",
    ),
];
