//! The parameters of the call that is being written.

use diorama_compiler::eval::resolve::Space;
use diorama_syntax::MAX_NESTING;
use diorama_syntax::lexer::{Bracket, Kind, Tokens};

use super::analysis::{Cursor, analyze};
use super::context::{self, Inside};
use super::index::Symbol;
use crate::manual::phrases;

pub struct Signature {
    pub name: String,
    /// As they are shown.
    pub parameters: Vec<String>,
    /// The one at the cursor.
    pub active: Option<usize>,
    pub doc: String,
}

pub fn signature(at: Cursor) -> Option<Signature> {
    analyze(at.files, at.path, |analysis| {
        let tokens = Tokens::new(analysis.file, analysis.text());
        let cursor = tokens.index_at(at.offset as u32);
        let outward = std::iter::successors(Some(cursor), |&place| {
            context::opener(&tokens, place)
                .filter(|&open| tokens.kind(open) != Kind::Open(Bracket::Curly))
        });
        let (place, path) =
            outward
                .take(MAX_NESTING)
                .find_map(|place| match context::inside(&tokens, place) {
                    Inside::Arguments(path) => Some((place, path)),
                    _ => None,
                })?;
        let function = analysis.named(analysis.scope_at(at.offset), Space::Function, &path)?;
        let (names, parameters): (Vec<&str>, _) = match function {
            Symbol::Builtin(builtin) => {
                (builtin.parameters().to_vec(), phrases::parameters(builtin))
            }
            Symbol::Declared(id) => analysis.written_parameters(id)?,
            _ => return None,
        };
        let commas: Vec<usize> = context::backward(&tokens, place)
            .filter(|&index| tokens.kind(index) == Kind::Comma)
            .collect();
        let first = commas
            .first()
            .copied()
            .or(context::opener(&tokens, place))?
            + 1;
        let active = match tokens.kind(first + 1) {
            Kind::Colon => names.iter().position(|&name| name == tokens.text(first)),
            _ if parameters.len() > names.len() => Some(commas.len().min(names.len())),
            _ => Some(commas.len()).filter(|&place| place < names.len()),
        };
        Some(Signature {
            name: analysis.name(function).to_owned(),
            parameters,
            active,
            doc: analysis.summary(function).1,
        })
    })
}
