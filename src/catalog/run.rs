//! The settings of a run.

use super::field::{PERIOD, SPAN};
use super::{Absent::*, Accepts, Bounds::*, Field, Timing::*};

fields! { FIELDS:
    /// How long it measures, after the warm-up. Without it, the model runs until it is empty.
    DURATION "duration": PERIOD, Fixed, Nothing, "8 h";
    /// How long it runs before it measures.
    WARMUP "warmup": SPAN, Fixed, Number(0.0), "30 min";
    /// Chooses the random numbers.
    SEED "seed": Accepts::Count(NotNegative), Fixed, Number(1.0), "42";
    /// How many independent runs are averaged.
    REPLICATIONS "replications": Accepts::Count(Positive), Fixed, Number(1.0), "10";
    /// The run stops if it holds more loads than this at once.
    MAX_LOADS "max_loads": Accepts::Count(Positive), Fixed, Number(1e7), "50_000_000";
}
