//! Reads the curves of DXF drawings, as text or binary. `docs/layouts.md` has the rules.
//!
//! - `tags` splits the file into pairs of a group code and a value, and `record` groups those.
//! - `document` reads the sections: the header, the layers, the blocks and the entities. `names` decodes their names.
//! - `outline` reads one entity's geometry, and cuts it into straight pieces.
//! - `insert` reads the placements of a block.
//! - `flatten` walks through the entities and their blocks, and gives the curves of the chosen layers.
//!
//! The reader is our own because it needs a dozen of the format's hundreds of record types, must name the place of a
//! fault, and must bound the work that blocks inside blocks can ask for.

mod document;
mod flatten;
mod insert;
mod names;
mod outline;
mod record;
mod tags;
#[cfg(test)]
mod tests;

use std::fmt;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_geometry::Curve;

pub use self::document::Document;
use crate::file_error::file_error;

/// The largest file, in bytes.
pub const MAX_BYTES: u64 = 256 << 20;
/// The most entities in a file, the most layers and blocks, and the most curves that are read.
const MAX_ENTITIES: usize = 1_000_000;
/// The most points of the curves that are read, the most entities with every block written out,
/// and the most tags of one record.
const MAX_PARTS: usize = 5_000_000;
/// How deep blocks may nest.
const MAX_DEPTH: usize = 64;

/// What is to be read of a drawing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the layers. Without them, it is all that are switched on.
    pub layers: Option<Vec<String>>,
    /// The metres in a unit of the drawing, in place of what the file says.
    pub unit: Option<f64>,
}

/// What has been read of a drawing.
#[derive(Debug)]
pub struct Drawing {
    /// The curves in the order of the file, in metres.
    pub curves: Vec<Curve>,
    /// A warning for each type of entity that may have geometry, but is left out.
    pub omissions: Vec<DxfProblem>,
}

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of a text file, from 1.
    Line(usize),
    /// An offset in a binary file.
    Byte(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Line(line) => write!(f, "line {line}"),
            Place::Byte(offset) => write!(f, "byte {offset}"),
        }
    }
}

/// Why a drawing, or a part of it, cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DxfProblem {
    pub place: Option<Place>,
    pub cause: String,
    /// What to try.
    pub help: String,
}

impl DxfProblem {
    fn new(cause: impl Into<String>, help: impl Into<String>) -> DxfProblem {
        DxfProblem {
            place: None,
            cause: cause.into(),
            help: help.into(),
        }
    }

    fn at(self, place: Place) -> DxfProblem {
        DxfProblem {
            place: Some(place),
            ..self
        }
    }

    /// The problem of a file that breaks the format.
    fn damaged(place: Place, cause: impl Into<String>) -> DxfProblem {
        let help = "open the drawing in a CAD program, and save it as DXF again";
        DxfProblem::new(cause, help).at(place)
    }

    /// The problem of a drawing with more than `limit` of something.
    fn too_many(place: Place, limit: usize, things: &str) -> DxfProblem {
        let millions = limit / 1_000_000;
        let cause = format!("the drawing has more than the limit of {millions} million {things}");
        DxfProblem::new(cause, "save a drawing with only the layers that you need").at(place)
    }

    /// The problem as an error about the `drawing(…)` at `span`, which names the file as `path`.
    pub fn diagnostic(self, path: &str, span: Span) -> Diagnostic {
        file_error(path, self.place, &self.cause, span).help(self.help)
    }
}
