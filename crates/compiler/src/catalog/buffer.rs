//! Buffers.

use super::field::{self, SPAN, UNLIMITED};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { FIELDS:
    /// How many loads it holds.
    CAPACITY "capacity": Accepts::Count(PositiveOrUnlimited), Fixed, UNLIMITED, "10";
    /// The least time that a load stays. Loads that are ready pass those that are not.
    DWELL "dwell": SPAN, EachLoad, Number(0.0), "2 min";
    /// A load that is still here after this long is dropped.
    PATIENCE "patience": field::PATIENCE, EachLoad, UNLIMITED, "10 min";
    /// How many loads are created here at time 0.
    INITIAL "initial": Accepts::Count(NotNegative), Fixed, Number(0.0), "5";
    /// The type of the initial loads.
    LOAD "load": Accepts::LoadType, EachTime, PlainLoad, "Pallet";
}
