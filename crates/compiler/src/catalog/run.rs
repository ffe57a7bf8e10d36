//! The fields of `run` and of experiments.

use diorama_base::units::Dimension;

use super::field::PERIOD;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { FIELDS:
    /// How long it measures, after the warm-up. Without it or `until`, the model runs until it is empty.
    DURATION "duration": PERIOD, Fixed, Nothing, "8 h";
    /// The run ends with the first instant at whose end this holds, unless its `duration` is over before.
    UNTIL "until": Accepts::Bool, Watched, Nothing, "inside >= 500";
    /// How long it runs before it measures. With `"auto"`, pilot runs find when the model has settled.
    WARMUP "warmup": Accepts::Warmup, Fixed, Number(0.0), "30 min";
    /// Chooses the random numbers.
    SEED "seed": Accepts::Count(NotNegative), Fixed, Number(1.0), "42";
    /// How many independent runs are made. Without it, a sweep of a model that draws makes 10.
    REPLICATIONS "replications": Accepts::Count(Positive), Fixed, Number(1.0), "10";
    /// In place of `replications`: the fewest, from 5 to 1,000, that bring the 95 % half-widths within this share.
    PRECISION "precision": Accepts::Quantity(Dimension::NONE, Positive), Fixed, Nothing, "1 %";
    /// The results that `precision` is about. Without it, the mean lead time and the throughput of the headline.
    PRECISION_OF "precision_of": Accepts::Amounts, AfterRun, Nothing, "[press.wait.mean]";
    /// The run stops if it holds more loads than this at once.
    MAX_LOADS "max_loads": Accepts::Count(Positive), Fixed, Number(1e7), "50_000_000";
    /// How many frames a second of a replay or an export has.
    FPS "fps": Accepts::Quantity(Dimension::NONE, Positive), Fixed, Number(30.0), "60";
    /// How many steps a frame has.
    SUBSTEPS "substeps": Accepts::Count(Positive), Fixed, Number(8.0), "16";
    /// The part of the run that replays and exports hold.
    RECORD "record": Accepts::Interval, Fixed, Nothing, "1 h..65 min";
}

fields! { EXPERIMENT:
    /// Lists of values for some params. Every combination is a variant.
    VARY "vary": Accepts::Variations, Fixed, Nothing, "{ places: 0..=5 }";
    /// A record of params for each variant. With `vary`, each is combined with all of those.
    CASES "cases": Accepts::Cases, Fixed, Nothing, "[{ places: 1 }, { places: 4 }]";
    /// The best variant has the most of this.
    MAXIMIZE "maximize": Accepts::Amount, AfterRun, Nothing, "total.throughput";
    /// The best variant has the least of this.
    MINIMIZE "minimize": Accepts::Amount, AfterRun, Nothing, "total.lead.mean";
    /// Only a variant for which this holds, by more than the noise, can be the best.
    SUBJECT_TO "subject_to": Accepts::Bool, AfterRun, Nothing, "total.lead.p95 < 1 h";
}
