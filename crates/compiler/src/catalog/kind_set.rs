//! Sets of kinds. The named sets are computed at compile time from the rows of the table of kinds.

use super::Category::{Element, Thing};
use super::Kind;

/// The set of the kinds whose category matches a pattern.
macro_rules! kinds_where {
    ($category:pat) => {{
        let mut set = Kinds(0);
        let mut index = 0;
        while index < Kind::ALL.len() {
            if matches!(Kind::ALL[index].category(), $category) {
                set = set.and(Kind::ALL[index]);
            }
            index += 1;
        }
        set
    }};
}

/// A set of kinds, as a bit mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u64);

impl Kinds {
    /// The kinds whose servers work on loads.
    pub const STATIONS: Kinds = kinds_where!(Element { serves: true, .. });
    /// The kinds that can break down.
    pub const FAILING: Kinds = kinds_where!(Element { fails: true, .. });
    /// The kinds that routes join.
    pub const PASSED: Kinds =
        kinds_where!(Element { takes: true, .. } | Element { sends: true, .. });
    /// The kinds that may drop loads.
    pub const DROPPING: Kinds = kinds_where!(Element { drops: true, .. });
    /// The kinds at which bodies come and go.
    pub const OPENINGS: Kinds = kinds_where!(Element { opening: true, .. });

    /// The kinds that stand in a scene, and take no part in the flow.
    pub const THINGS: Kinds = kinds_where!(Thing { .. });
    /// The things that come with another.
    pub const PARTS: Kinds = kinds_where!(Thing { part: true, .. });
    /// The things that an engine moves. Their other fields are not needed to place them, so they
    /// may read each other.
    pub const SIMULATED: Kinds = kinds_where!(Thing {
        simulated: true,
        ..
    });
    /// The things whose `at`, `turn` and `scale`, if they have any, are not a placement.
    pub const UNPOSED: Kinds = kinds_where!(Thing { posed: false, .. });
    /// The things that a constraint can move.
    pub const CONSTRAINED: Kinds = kinds_where!(Thing {
        constrained: true,
        ..
    });
    /// The things that a force can act on.
    pub const PUSHED: Kinds = kinds_where!(Thing { pushed: true, .. });

    /// The set of just this kind.
    pub const fn only(kind: Kind) -> Kinds {
        Kinds(1 << kind as u8)
    }

    /// This set with one more kind.
    pub const fn and(self, kind: Kind) -> Kinds {
        self.union(Kinds::only(kind))
    }

    pub const fn union(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub fn has(self, kind: Kind) -> bool {
        self.covers(Kinds::only(kind))
    }

    /// Whether every kind of `other` is in this set.
    pub fn covers(self, other: Kinds) -> bool {
        other.0 & !self.0 == 0
    }

    /// Its kinds, in the order of the table.
    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL
            .iter()
            .copied()
            .filter(move |&kind| self.has(kind))
    }
}
