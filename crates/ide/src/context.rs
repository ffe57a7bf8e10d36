//! What the tokens before a position say about it. Half-typed text has tokens even where it has no
//! tree.
//!
//! A `position` here is the index of a token.

use diorama_base::units::Unit;
use diorama_syntax::lexer::{Bracket, Kind, Tokens};

/// One part of a path such as `line.s[2].wait`.
#[derive(Clone, Copy)]
pub enum PathSegment<'t> {
    Name(&'t str),
    Index,
}

/// What the innermost brackets around a position hold.
pub enum Enclosing<'t> {
    Items,
    /// The body of a rule.
    Statements,
    /// The fields of the kind or template with this path.
    Fields(Vec<PathSegment<'t>>),
    RouteFields,
    /// The arguments of the function with this path.
    Arguments(Vec<PathSegment<'t>>),
    /// The parameters of a function or template that is being declared.
    Parameters,
    Values,
}

/// The tokens before `position` that lie directly inside the same brackets, the nearest first, and
/// then the opener. A pair of brackets counts as its closer.
pub fn siblings_before(tokens: &Tokens, position: usize) -> impl Iterator<Item = usize> {
    let mut depth = Some(0_usize);
    (0..position)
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

/// The innermost bracket that is open at `position`.
pub fn opener(tokens: &Tokens, position: usize) -> Option<usize> {
    siblings_before(tokens, position)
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
            let continues_line = matches!(tokens.text(index), "->" | "{" | "else");
            tokens
                .list
                .get(index)
                .is_some_and(|token| token.starts_line && !continues_line)
        }
    }
}

/// The first token of the item, field or entry that `position` is in.
pub fn entry_start(tokens: &Tokens, mut position: usize) -> usize {
    while !starts_entry(tokens, position) {
        position -= 1;
        if matches!(tokens.kind(position), Kind::Close(_)) {
            position = opener(tokens, position).unwrap_or(0);
        }
    }
    position
}

/// What the innermost brackets around `position` hold.
pub fn enclosing<'t>(tokens: &Tokens<'t>, position: usize) -> Enclosing<'t> {
    let Some(open) = opener(tokens, position) else {
        return Enclosing::Items;
    };
    let first = entry_start(tokens, open);
    let word = if tokens.kind(first) == Kind::Keyword {
        tokens.text(first)
    } else {
        ""
    };
    match tokens.kind(open) {
        Kind::Open(Bracket::Round) if matches!(word, "fn" | "template") && open == first + 2 => {
            Enclosing::Parameters
        }
        Kind::Open(Bracket::Round) => {
            path_before(tokens, open).map_or(Enclosing::Values, Enclosing::Arguments)
        }
        Kind::Open(Bracket::Curly) => match word {
            "for" | "template" => Enclosing::Items,
            "on" => Enclosing::Statements,
            "if" => match enclosing(tokens, first) {
                outer @ (Enclosing::Items | Enclosing::Statements) => outer,
                _ => Enclosing::Values,
            },
            "" => fields_or_record(tokens, first, open),
            _ => Enclosing::Values,
        },
        _ => Enclosing::Values,
    }
}

/// What the brace at `open` holds, in an entry that starts at `first` with no keyword.
fn fields_or_record<'t>(tokens: &Tokens<'t>, first: usize, open: usize) -> Enclosing<'t> {
    let is_route = siblings_before(tokens, open)
        .take_while(|&index| index > first)
        .any(|index| tokens.text(index) == "->");
    if is_route {
        return Enclosing::RouteFields;
    }
    if tokens.kind(first) != Kind::Name {
        return Enclosing::Values;
    }
    // The kind may be a path, as in `parts.cell left {`.
    let last_name = (first..open)
        .step_by(2)
        .find(|&index| tokens.kind(index + 1) != Kind::Dot)
        .unwrap_or(first);
    let end = last_name + 1;
    let is_element = end == open || tokens.kind(end) == Kind::Name;
    match path_before(tokens, end) {
        Some(path) if is_element => Enclosing::Fields(path),
        _ => Enclosing::Values,
    }
}

/// The path that ends just before `position`.
pub fn path_before<'t>(tokens: &Tokens<'t>, mut position: usize) -> Option<Vec<PathSegment<'t>>> {
    let mut segments = Vec::new();
    loop {
        position = position.checked_sub(1)?;
        match tokens.kind(position) {
            Kind::Close(Bracket::Square) => {
                segments.push(PathSegment::Index);
                position = opener(tokens, position)?;
            }
            Kind::Name => {
                segments.push(PathSegment::Name(tokens.text(position)));
                if tokens.kind(position.wrapping_sub(1)) != Kind::Dot {
                    segments.reverse();
                    return Some(segments);
                }
                position -= 1;
            }
            _ => return None,
        }
    }
}

/// Whether a name at `position` would be a unit, or a part of one.
pub fn takes_unit(tokens: &Tokens, mut position: usize) -> bool {
    while matches!(tokens.text(position.wrapping_sub(1)), "/" | "*")
        && tokens.touches_previous(position)
    {
        let continues = tokens.touches_previous(position - 1)
            && Unit::is_name(tokens.text(position.wrapping_sub(2)));
        if continues {
            position -= 2;
        } else if tokens.text(position - 1) == "/" {
            position -= 1;
        } else {
            return false;
        }
    }
    let last = position.wrapping_sub(1);
    let is_same_line = tokens
        .list
        .get(position)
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
