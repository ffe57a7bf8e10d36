//! Which columns the table of each kind of element has.

use crate::numbers::Intervals;

/// The table of one kind of element, or of a few like kinds.
pub struct Section {
    pub heading: &'static str,
    /// The kinds that it shows, as their results name them.
    pub kinds: &'static [&'static str],
    pub order: Importance,
    /// The name of a record of results whose members get rows of their own, below their element's.
    pub breakdown: Option<&'static str>,
    /// A result without which an element gets no row.
    pub required: Option<&'static str>,
    pub columns: &'static [Column],
}

/// What decides which rows are kept when a table is too long.
pub struct Importance {
    /// The results whose sum is the measure.
    pub paths: &'static [&'static str],
    /// The word for the rows that have most of it.
    pub superlative: &'static str,
}

/// One column of a [`Section`].
pub struct Column {
    pub heading: &'static str,
    /// The result that it shows, such as `wip.mean`.
    pub path: &'static str,
    pub intervals: Intervals,
    pub shown: Shown,
}

/// What some row must have, for a column to be shown.
pub enum Shown {
    Always,
    /// More than 0.
    IfAboveZero,
    /// A value, which the shares of unlimited servers lack.
    IfDefined,
    /// No value for this other result.
    InPlaceOf(&'static str),
}

/// A column that is always shown, with its intervals.
const fn main(heading: &'static str, path: &'static str) -> Column {
    Column {
        intervals: Intervals::Shown,
        ..plain(heading, path)
    }
}

/// A column that is always shown, without intervals.
const fn plain(heading: &'static str, path: &'static str) -> Column {
    Column {
        heading,
        path,
        intervals: Intervals::Hidden,
        shown: Shown::Always,
    }
}

/// A column without intervals that is shown only if some row has more than 0.
const fn optional(heading: &'static str, path: &'static str) -> Column {
    Column {
        shown: Shown::IfAboveZero,
        ..plain(heading, path)
    }
}

impl Column {
    const fn shown(self, shown: Shown) -> Column {
        Column { shown, ..self }
    }
}

/// A section that keeps its busiest rows, and has no breakdown.
const fn section(
    heading: &'static str,
    kinds: &'static [&'static str],
    columns: &'static [Column],
) -> Section {
    Section {
        heading,
        kinds,
        order: busiest(&["done", "count"]),
        breakdown: None,
        required: None,
        columns,
    }
}

const fn busiest(paths: &'static [&'static str]) -> Importance {
    Importance {
        paths,
        superlative: "busiest",
    }
}

/// The order of the kinds that store loads.
const FULLEST: Importance = Importance {
    paths: &["wip.mean"],
    superlative: "fullest",
};

// The columns that several sections have.
const THROUGHPUT: Column = main("throughput", "throughput");
const UTILIZATION: Column = main("utilization", "utilization");
const BLOCKED: Column = optional("blocked", "blocked");
const DOWN: Column = optional("down", "down");
const OFF_SHIFT: Column = optional("off shift", "off_shift");
const DROPPED: Column = optional("dropped", "dropped");
const WIP: Column = main("wip", "wip.mean");
const MAX_WIP: Column = plain("max wip", "wip.max");
const STAY: Column = main("stay", "stay.mean");
const DELIVERY: &[Column] = &[
    THROUGHPUT,
    plain("done", "done"),
    main("lead time", "lead.mean"),
    plain("median", "lead.median"),
    plain("p95", "lead.p95"),
    plain("max", "lead.max"),
];

/// The table of the load types that reach a sink.
pub const DELIVERED: Section = section("Delivered", &[], DELIVERY);

/// The table of a kind that loads pass and that has no section of its own. It has the results that
/// all such kinds have, and the kind's name takes the place of its heading.
pub const GENERIC: Section = section("", &[], &[THROUGHPUT, WIP, MAX_WIP, STAY, DROPPED, DOWN]);

/// The sections, in the order in which they are shown.
pub const SECTIONS: &[Section] = &[
    section(
        "Source",
        &["source"],
        &[
            THROUGHPUT,
            plain("created", "created"),
            DROPPED,
            optional("backlog", "wip.mean"),
            optional("wait", "stay.mean"),
        ],
    ),
    Section {
        order: busiest(&["utilization", "in_setup", "down"]),
        ..section(
            "Station",
            &["station", "combiner", "separator"],
            &[
                plain("throughput", "throughput"),
                UTILIZATION.shown(Shown::IfDefined),
                optional("setup", "in_setup"),
                optional("waiting", "waiting"),
                BLOCKED,
                DOWN,
                OFF_SHIFT,
                plain("idle", "idle").shown(Shown::IfDefined),
                plain("wip", "wip.mean").shown(Shown::InPlaceOf("utilization")),
                optional("queue", "queue_length.mean"),
                optional("wait", "wait.mean"),
                DROPPED,
                optional("pre-empted", "preemptions"),
            ],
        )
    },
    Section {
        order: FULLEST,
        ..section(
            "Buffer",
            &["buffer"],
            &[
                plain("throughput", "throughput"),
                WIP,
                MAX_WIP,
                STAY,
                DROPPED,
            ],
        )
    },
    Section {
        order: FULLEST,
        ..section(
            "Rack",
            &["rack"],
            &[
                plain("throughput", "throughput"),
                WIP,
                main("fill", "fill.mean"),
                plain("max fill", "fill.max"),
                optional("full", "full"),
                STAY,
                DROPPED,
            ],
        )
    },
    Section {
        order: FULLEST,
        ..section(
            "Belt",
            &["belt"],
            &[
                plain("throughput", "throughput"),
                WIP,
                MAX_WIP,
                STAY,
                optional("stopped", "stopped"),
                DOWN,
            ],
        )
    },
    section(
        "Vehicle",
        &["vehicle"],
        &[
            plain("trips", "trips"),
            optional("rounds", "rounds"),
            optional("round time", "round_time.mean"),
            optional("left behind", "left_behind"),
            UTILIZATION,
            plain("loaded", "loaded"),
            plain("empty", "empty"),
            optional("handling", "handling"),
            optional("attending", "attending"),
            BLOCKED,
            optional("charging", "charging"),
            DOWN,
            OFF_SHIFT,
            plain("idle", "idle"),
            optional("wait", "wait.mean"),
            optional("min charge", "charge.min"),
            optional("charger wait", "charger_wait.mean"),
        ],
    ),
    Section {
        order: busiest(&["utilization"]),
        required: Some("utilization"),
        ..section(
            "Traffic",
            &["node", "path", "zone"],
            &[
                plain("passes", "passes"),
                UTILIZATION,
                optional("wait", "wait.mean"),
                optional("max wait", "wait.max"),
            ],
        )
    },
    Section {
        order: busiest(&["utilization"]),
        ..section(
            "Resource",
            &["resource"],
            &[
                UTILIZATION,
                optional("away", "down"),
                main("wait", "wait.mean"),
                plain("max wait", "wait.max"),
            ],
        )
    },
    section(
        "Inlet",
        &["inlet"],
        &[
            plain("bodies", "count"),
            main("mass", "total_mass"),
            plain("removed", "removed.total_mass"),
            plain("remaining", "remaining.total_mass"),
            optional("lost", "lost.total_mass"),
            BLOCKED,
            optional("wip", "wip.mean"),
            optional("stay", "stay.mean"),
            DROPPED,
        ],
    ),
    section(
        "Outlet",
        &["outlet"],
        &[
            plain("bodies", "count"),
            main("mass", "total_mass"),
            optional("throughput", "throughput"),
            optional("queue", "wip.mean"),
            optional("wait", "stay.mean"),
        ],
    ),
    section(
        "Breakdown",
        &["breakdown"],
        &[main("failures", "count"), main("downtime", "downtime")],
    ),
    section("Gate", &["gate"], &[THROUGHPUT, main("opened", "opened")]),
    section(
        "Sensor",
        &["sensor"],
        &[
            plain("count", "count"),
            main("covered", "covered"),
            main("blocked", "blocked"),
        ],
    ),
    Section {
        breakdown: Some("by_type"),
        ..section("Sink", &["sink"], DELIVERY)
    },
    Section {
        breakdown: Some("groups"),
        ..section(
            "Tally",
            &["tally"],
            &[
                plain("count", "count"),
                main("mean", "mean"),
                plain("min", "min"),
                plain("median", "median"),
                plain("p95", "p95"),
                plain("max", "max"),
                plain("sum", "sum"),
            ],
        )
    },
];
