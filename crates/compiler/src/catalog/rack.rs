//! The fields of a rack, beside those that it has as a buffer.

use super::{Absent::*, Accepts, FieldSpec, Timing::*, buffer};

fields! { FIELDS:
    /// Its places, each for one load. Formulas read the other columns through `slot`.
    SLOTS "slots": Accepts::Described("a list of records with `at`, or with `x`, `y` and `z`"), Fixed, Required,
        "shelves(bays: 30, levels: 10, size: (3, 1.2, 1.8) m)";
    /// What a load is stock of, such as its article. Without it, that is its type.
    KEY "key": Accepts::Key, EachLoad, Nothing, "load.part";
    /// Whether a load may go into a slot. It reads only the two.
    FITS "fits": Accepts::Bool, LoadAndSlot, Nothing, "slot.level < 3 or load.mass < 500 kg";
    /// The put-away rule: of the free slots that fit, a load gets the one with the lowest value, or any with `"random"`.
    /// Without it, that is the first listed.
    PUT "put": Accepts::Put, EachSlot, Nothing, "slot.level";
}

/// Those of a buffer that a rack has too.
pub const STORAGE: &[&FieldSpec] = &[
    buffer::DWELL,
    buffer::PATIENCE,
    buffer::INITIAL,
    buffer::LOAD,
];
