//! What things that an engine moves have beside their placement.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::{Kind, Kinds};

#[derive(Debug)]
pub struct Readout {
    pub name: &'static str,
    pub kinds: Kinds,
    pub gives: Gives,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Gives {
    Truth(Reading),
    Quantity(Reading, Dimension),
    Vector(Reading, Dimension),
    /// Something that the evaluator puts together for each kind, such as a list of parts.
    Parts,
}

pub const fn readout(name: &'static str, kinds: Kinds, gives: Gives, doc: &'static str) -> Readout {
    Readout {
        name,
        kinds,
        gives,
        doc,
    }
}

const ALL: &[&[Readout]] = &[
    super::body::READOUTS,
    super::soft::READOUTS,
    super::rig::READOUTS,
    super::crowd::READOUTS,
];

/// They go before a field of the same name, which gives only the start.
pub fn of(kind: Kind) -> impl Iterator<Item = &'static Readout> {
    ALL.iter()
        .copied()
        .flatten()
        .filter(move |readout| readout.kinds.has(kind))
}
