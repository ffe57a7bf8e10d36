//! Signature help: the parameters of the call that is being written.

use diorama_compiler::eval::resolve::Space;
use diorama_syntax::MAX_NESTING;
use diorama_syntax::lexer::{Bracket, Kind, Tokens};

use super::analysis::{Cursor, analyze};
use super::context::{self, Enclosing};
use super::symbols::Symbol;
use crate::manual::phrases;

/// The signature of a function, as an editor shows it during a call.
pub struct Signature {
    pub name: String,
    /// Each parameter as it is shown, with its annotation and default, or `?` if it is optional.
    pub parameters: Vec<String>,
    /// The index of the parameter at the cursor.
    pub active: Option<usize>,
    pub doc: String,
}

/// The signature of the innermost call around the cursor, looking out as far as the nearest brace.
pub fn signature(at: Cursor) -> Option<Signature> {
    analyze(at.files, at.path, |analysis| {
        let tokens = Tokens::new(analysis.file, analysis.text());
        let cursor = tokens.index_at(at.offset as u32);
        let outward = std::iter::successors(Some(cursor), |&position| {
            context::opener(&tokens, position)
                .filter(|&open| tokens.kind(open) != Kind::Open(Bracket::Curly))
        });
        let (position, path) = outward.take(MAX_NESTING).find_map(|position| {
            match context::enclosing(&tokens, position) {
                Enclosing::Arguments(path) => Some((position, path)),
                _ => None,
            }
        })?;
        let function =
            analysis.resolve_path(analysis.scope_at(at.offset), Space::Function, &path)?;
        let (names, parameters): (Vec<&str>, _) = match function {
            Symbol::Builtin(builtin) => {
                (builtin.parameters().to_vec(), phrases::parameters(builtin))
            }
            Symbol::Declared(id) => analysis.written_parameters(id)?,
            _ => return None,
        };
        let commas: Vec<usize> = context::siblings_before(&tokens, position)
            .filter(|&index| tokens.kind(index) == Kind::Comma)
            .collect();
        // The nearest comma comes first.
        let separator = commas
            .first()
            .copied()
            .or(context::opener(&tokens, position))?;
        let argument_start = separator + 1;
        let active = match tokens.kind(argument_start + 1) {
            Kind::Colon => names
                .iter()
                .position(|&name| name == tokens.text(argument_start)),
            // The last of `parameters` is the `…` that takes any more arguments.
            _ if parameters.len() > names.len() => Some(commas.len().min(names.len())),
            _ => Some(commas.len()).filter(|&position| position < names.len()),
        };
        Some(Signature {
            name: analysis.name(function).to_owned(),
            parameters,
            active,
            doc: analysis.summary(function).1,
        })
    })
}
