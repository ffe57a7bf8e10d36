//! Readouts: what formulas can read of a moving thing beside its placement, such as `velocity`.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::{Kind, Kinds};

/// The declaration of one readout.
#[derive(Debug)]
pub struct Readout {
    pub name: &'static str,
    /// The kinds that have it.
    pub kinds: Kinds,
    pub gives: Gives,
    pub doc: &'static str,
}

/// The type of a readout, and the [`Reading`] by which the engine supplies it.
#[derive(Clone, Copy, Debug)]
pub enum Gives {
    Truth(Reading),
    Quantity(Reading, Dimension),
    Vector(Reading, Dimension),
    /// Something that the evaluator puts together for each kind, such as a list of parts.
    Parts,
}

/// A [`Readout`] on one line, for the tables.
pub const fn readout(name: &'static str, kinds: Kinds, gives: Gives, doc: &'static str) -> Readout {
    Readout {
        name,
        kinds,
        gives,
        doc,
    }
}

/// The readouts of all kinds.
const ALL: &[&[Readout]] = &[
    super::body::READOUTS,
    super::soft::READOUTS,
    super::rig::READOUTS,
    super::crowd::READOUTS,
];

/// The readouts of a kind. One hides a field of the same name, which gives only the start value.
pub fn of(kind: Kind) -> impl Iterator<Item = &'static Readout> {
    ALL.iter()
        .copied()
        .flatten()
        .filter(move |readout| readout.kinds.has(kind))
}
