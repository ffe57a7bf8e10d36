//! What the tokens before a place say about it. Half-typed text has tokens even where it has no tree.

use diorama_base::units::Unit;
use diorama_syntax::lexer::{Bracket, Kind, Tokens};

/// A name with what follows it, as in `line.s[2].wait`.
#[derive(Clone, Copy)]
pub enum Step<'t> {
    Name(&'t str),
    Index,
}

/// What the innermost brackets around a place hold.
pub enum Inside<'t> {
    Items,
    Statements,
    /// Of the kind or template with this path.
    Fields(Vec<Step<'t>>),
    RouteFields,
    /// Of the function with this path.
    Arguments(Vec<Step<'t>>),
    Parameters,
    Values,
}

/// The tokens before `place` that lie directly inside the same brackets, the nearest first, and then the opener. A
/// pair of brackets counts as its closer.
pub fn backward(tokens: &Tokens, place: usize) -> impl Iterator<Item = usize> {
    let mut depth = Some(0_usize);
    (0..place)
        .rev()
        .map_while(move |index| {
            let outer = depth?;
            depth = match tokens.kind(index) {
                Kind::Close(_) => Some(outer + 1),
                Kind::Open(_) => outer.checked_sub(1),
                _ => depth,
            };
            Some((outer == 0).then_some(index))
        })
        .flatten()
}

pub fn opener(tokens: &Tokens, place: usize) -> Option<usize> {
    backward(tokens, place)
        .last()
        .filter(|&index| matches!(tokens.kind(index), Kind::Open(_)))
}

/// Whether an item, a field or an entry starts with the token at `index`.
pub fn starts_entry(tokens: &Tokens, index: usize) -> bool {
    let last = index.wrapping_sub(1);
    match tokens.kind(last) {
        Kind::LineEnd | Kind::Open(_) | Kind::Comma | Kind::Semicolon => true,
        Kind::Operator | Kind::Equals | Kind::Arrow | Kind::Colon => false,
        Kind::Keyword
            if matches!(
                tokens.text(last),
                "and" | "or" | "not" | "is" | "in" | "else"
            ) =>
        {
            false
        }
        _ => {
            let goes_on = matches!(tokens.text(index), "->" | "{" | "else");
            tokens
                .list
                .get(index)
                .is_some_and(|token| token.starts_line && !goes_on)
        }
    }
}

/// The first token of the item, field or entry that `place` is in.
pub fn entry_start(tokens: &Tokens, mut place: usize) -> usize {
    while !starts_entry(tokens, place) {
        place -= 1;
        if matches!(tokens.kind(place), Kind::Close(_)) {
            place = opener(tokens, place).unwrap_or(0);
        }
    }
    place
}

pub fn inside<'t>(tokens: &Tokens<'t>, place: usize) -> Inside<'t> {
    let Some(open) = opener(tokens, place) else {
        return Inside::Items;
    };
    let first = entry_start(tokens, open);
    let word = if tokens.kind(first) == Kind::Keyword {
        tokens.text(first)
    } else {
        ""
    };
    match tokens.kind(open) {
        Kind::Open(Bracket::Round) if matches!(word, "fn" | "template") && open == first + 2 => {
            Inside::Parameters
        }
        Kind::Open(Bracket::Round) => {
            path_before(tokens, open).map_or(Inside::Values, Inside::Arguments)
        }
        Kind::Open(Bracket::Curly) => match word {
            "for" | "template" => Inside::Items,
            "on" => Inside::Statements,
            "if" => match inside(tokens, first) {
                outer @ (Inside::Items | Inside::Statements) => outer,
                _ => Inside::Values,
            },
            "" if backward(tokens, open)
                .take_while(|&index| index > first)
                .any(|index| tokens.text(index) == "->") =>
            {
                Inside::RouteFields
            }
            "" if tokens.kind(first) == Kind::Name => {
                let end = (first..open)
                    .step_by(2)
                    .find(|&index| tokens.kind(index + 1) != Kind::Dot)
                    .unwrap_or(first)
                    + 1;
                let is_element = end == open || tokens.kind(end) == Kind::Name;
                path_before(tokens, end)
                    .filter(|_| is_element)
                    .map_or(Inside::Values, Inside::Fields)
            }
            _ => Inside::Values,
        },
        _ => Inside::Values,
    }
}

/// The path that ends just before `place`.
pub fn path_before<'t>(tokens: &Tokens<'t>, mut place: usize) -> Option<Vec<Step<'t>>> {
    let mut steps = Vec::new();
    loop {
        place = place.checked_sub(1)?;
        match tokens.kind(place) {
            Kind::Close(Bracket::Square) => {
                steps.push(Step::Index);
                place = opener(tokens, place)?;
            }
            Kind::Name => {
                steps.push(Step::Name(tokens.text(place)));
                if tokens.kind(place.wrapping_sub(1)) != Kind::Dot {
                    steps.reverse();
                    return Some(steps);
                }
                place -= 1;
            }
            _ => return None,
        }
    }
}

/// Whether a name at `place` would be a unit, or a part of one.
pub fn takes_unit(tokens: &Tokens, mut place: usize) -> bool {
    while matches!(tokens.text(place.wrapping_sub(1)), "/" | "*") && tokens.touches_previous(place)
    {
        let continues =
            tokens.touches_previous(place - 1) && Unit::is_name(tokens.text(place.wrapping_sub(2)));
        match continues {
            true => place -= 2,
            false if tokens.text(place - 1) == "/" => place -= 1,
            false => return false,
        }
    }
    let last = place.wrapping_sub(1);
    let is_same_line = tokens
        .list
        .get(place)
        .is_some_and(|token| !token.starts_line);
    is_same_line
        && match tokens.kind(last) {
            Kind::Number => true,
            Kind::Keyword => {
                tokens.text(last) == "as" && tokens.text(entry_start(tokens, last)) != "use"
            }
            Kind::Close(Bracket::Curly) => false,
            Kind::Close(_) => {
                opener(tokens, last).is_some_and(|open| path_before(tokens, open).is_none())
            }
            _ => false,
        }
}
