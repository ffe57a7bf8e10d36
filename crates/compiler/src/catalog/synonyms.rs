//! What other simulators call our kinds, fields, results and functions, for "did you mean" and `doc`.

use super::{Builtin, Kind, Kinds};

/// Each kind with what others call it.
const KINDS: &[(Kind, &[&str])] = &[
    (Kind::Load, &["entity", "item", "part", "product"]),
    (
        Kind::Source,
        &["generator", "create", "arrival", "arrivals"],
    ),
    (Kind::Buffer, &["queue", "store", "storage", "delay"]),
    (Kind::Rack, &["racking", "shelf", "warehouse"]),
    (
        Kind::Station,
        &[
            "machine",
            "server",
            "process",
            "processor",
            "workstation",
            "service",
        ],
    ),
    (Kind::Belt, &["conveyor", "sorter"]),
    (Kind::Sensor, &["eye", "photoeye", "photo_eye"]),
    (Kind::Sink, &["exit", "drain", "dispose"]),
    (
        Kind::Resource,
        &["operator", "worker", "crew", "tool", "pool", "staff"],
    ),
    (
        Kind::Breakdown,
        &["failure", "downtime", "maintenance", "pm", "absence"],
    ),
    (Kind::Shift, &["calendar", "timetable", "time_table"]),
    (Kind::Vehicle, &["agv", "forklift", "transporter", "fleet"]),
    (Kind::Object, &["group", "mesh", "shape", "xform"]),
    (Kind::Inlet, &["emitter", "feeder", "spawner"]),
    (Kind::Outlet, &["collector", "absorber"]),
    (Kind::Lamp, &["light"]),
];

/// Each function with what others call it.
const FUNCTIONS: &[(Builtin, &[&str])] = &[
    (Builtin::Box, &["cube", "cuboid"]),
    (Builtin::Sphere, &["ball"]),
    (Builtin::Keys, &["keyframes"]),
];

/// Each field's name with what others call it.
const FIELDS: &[(&str, &[&str])] = &[
    ("every", &["interval", "interarrival", "period", "takt"]),
    (
        "time",
        &[
            "duration",
            "cycle",
            "cycle_time",
            "process_time",
            "processing_time",
            "service_time",
        ],
    ),
    ("duration", &["time", "length", "until"]),
    ("capacity", &["size", "places", "slots"]),
    (
        "servers",
        &["count", "machines", "capacity", "roster", "staff", "agents"],
    ),
    ("count", &["capacity", "units", "servers", "roster"]),
    (
        "needs",
        &["seize", "request", "resource", "resources", "operator"],
    ),
    ("take", &["seize", "request", "acquire", "hold"]),
    ("give", &["release", "free"]),
    ("patience", &["renege", "reneging", "abandon", "timeout"]),
    (
        "preempts",
        &["preempt", "preemptive", "preemption", "interrupt"],
    ),
    ("fits", &["eligible", "eligibility", "skills"]),
    ("order", &["rank", "sort", "discipline", "queue_discipline"]),
    ("dwell", &["delay", "time"]),
    ("after", &["mtbf", "mttf", "uptime"]),
    ("repair", &["mttr", "downtime"]),
    ("speed", &["velocity"]),
    ("at", &["position", "location", "translate", "translation"]),
    ("turn", &["rotation", "rotate", "orientation", "angle"]),
    ("target", &["look_at"]),
    ("output", &["intensity", "brightness", "lumens"]),
    ("with", &["attributes"]),
    ("weight", &["probability", "share"]),
    ("when", &["if", "condition"]),
    ("mass", &["weight"]),
];

/// Each result or event with what others call it.
const MEMBERS: &[(&str, &[&str])] = &[
    ("dropped", &["reneged", "abandoned", "balked", "lost"]),
    ("drop", &["renege", "abandon", "balk"]),
    ("preempt", &["interrupt", "preempted"]),
    ("preemptions", &["interruptions"]),
];

/// Fields that a user may look for on some kinds, each with where that is said instead.
const ELSEWHERE: &[(Kinds, &[&str], &str)] = &[
    (
        Kinds::PASSED,
        &["take", "give", "seize", "release"],
        "a load takes and gives a resource on routes, as in `door -> exam { take: bed }`; a station `needs` one for its own work",
    ),
    (
        Kinds::only(Kind::Route),
        &["needs"],
        "write `take`, and the load holds the resource until a route with `give`",
    ),
    (
        Kinds::only(Kind::Route),
        &["preempts"],
        "a `take` interrupts nothing; a station with `needs` and `preempts` does",
    ),
    (
        Kinds::only(Kind::Breakdown),
        &["every", "interval", "period"],
        "for stops by the calendar, write `on: every(12 h)`",
    ),
    (
        Kinds::only(Kind::Source).and(Kind::Combiner),
        &["patience"],
        "let the loads wait in a buffer with `patience`",
    ),
];

/// A feature that other tools have a word for, and that no one name of ours stands for.
pub struct Term {
    pub words: &'static [&'static str],
    /// How it is written here, as a clause.
    pub advice: &'static str,
    pub example: &'static str,
}

pub const TERMS: &[Term] = &[
    Term {
        words: &["seize", "release", "request", "acquire"],
        advice: "a station `needs` a resource for its own work; a load holds one from a route with `take` to one with `give`",
        example: "door -> exam -> treat -> home { take: bed, give: bed }",
    },
    Term {
        words: &[
            "preempt",
            "preemption",
            "pre_empt",
            "pre_emption",
            "interrupt",
            "preemptiveresource",
        ],
        advice: "with `preempts: true`, a station interrupts work that is worse by `order` or `priority`, and `resume` says how that goes on",
        example: "station mill { time: 5 min, queue: unlimited, order: load.urgency, preempts: true }",
    },
    Term {
        words: &["renege", "reneging", "abandon", "abandonment"],
        advice: "a station or a buffer drops the loads whose `patience` runs out, and a `dropped` route takes them",
        example: "station desk { time: 4 min, queue: unlimited, patience: exponential(2 min) }",
    },
    Term {
        words: &["balk", "balking"],
        advice: "a source with `when_blocked: \"drop\"` loses the loads that find no room; to balk at a length, give the route a `when`",
        example: "calls -> desk { when: desk.content < 3 }\ncalls -> lost { otherwise: true }",
    },
    Term {
        words: &["crane", "hoist", "gantry"],
        advice: "a crane is a `vehicle` with a `speed` for each axis, or a `resource` that a load holds from `take` to `give`; cranes on one rail do not push each other aside",
        example: "yard -> lift -> furnace { take: crane, give: crane }",
    },
    Term {
        words: &[
            "roster",
            "schedule",
            "capacity_schedule",
            "staffing",
            "head_count",
        ],
        advice: "a station's `servers` and a resource's `count` may follow `steps`; a `shift` gives working hours",
        example: "resource nurses { count: steps([7, 19] h, [6, 4], repeat: 1 day) }",
    },
    Term {
        words: &[
            "pm",
            "maintenance",
            "preventive_maintenance",
            "planned_stop",
            "scheduled_downtime",
        ],
        advice: "maintenance is a `breakdown` with `on: every(…)`, or with `clock: \"loads\"`; `ending: \"finish\"` lets the work in hand end first",
        example: "breakdown clean { of: kiln, on: every(12 h), repair: 2 h, ending: \"finish\" }",
    },
    Term {
        words: &["mtbf", "mttf", "mttr"],
        advice: "the MTBF is the mean of a breakdown's `after`, and the MTTR that of its `repair`",
        example: "breakdown jam { of: press, after: exponential(8 h), repair: exponential(20 min) }",
    },
    Term {
        words: &["absence", "absenteeism", "sickness"],
        advice: "a `breakdown` may be `of` a resource, whose units are then away on their own",
        example: "breakdown rest { of: packers, after: 2 h, repair: 10 min, ending: \"finish\" }",
    },
    Term {
        words: &["routing", "sequence", "process_plan"],
        advice: "a route to `machine[key]` leads to the member of the family whose key the formula gives",
        example: "machine -> machine[plan[load.step]]",
    },
    Term {
        words: &["service_level", "sla"],
        advice: "`share_within` gives the share of the waits up to a limit",
        example: "report service_level = share_within(desk.wait, 20 s)",
    },
    Term {
        words: &["makespan"],
        advice: "the makespan is `total.elapsed`, in a run with no `duration` and no warm-up",
        example: "report makespan = total.elapsed",
    },
];

/// The feature that others call `word`.
pub fn term(word: &str) -> Option<&'static Term> {
    TERMS.iter().find(|term| term.words.contains(&word))
}

/// What to write in place of a field that `kind` lacks, if another name would not do.
pub fn field_advice(kind: Kind, word: &str) -> Option<&'static str> {
    let mut elsewhere = ELSEWHERE.iter();
    let found = elsewhere.find(|(kinds, words, _)| kinds.has(kind) && words.contains(&word));
    found
        .map(|(.., advice)| *advice)
        .or_else(|| Some(term(word)?.advice))
}

/// Our name for the result or event that others call `word`.
pub fn member(word: &str) -> Option<&'static str> {
    MEMBERS
        .iter()
        .find(|(_, others)| others.contains(&word))
        .map(|(name, _)| *name)
}

/// Our names for all the kinds, functions, fields, results and events that others call `word`.
pub fn all(word: &str) -> impl Iterator<Item = &'static str> {
    let fields = FIELDS
        .iter()
        .filter(move |(_, others)| others.contains(&word));
    let others = [kind(word), function(word), member(word)];
    others
        .into_iter()
        .flatten()
        .chain(fields.map(|(name, _)| *name))
}

/// Our name for the kind that others call `word`.
pub fn kind(word: &str) -> Option<&'static str> {
    KINDS
        .iter()
        .find(|(_, others)| others.contains(&word))
        .map(|(kind, _)| kind.name())
}

/// Our name for the function that others call `word`.
pub fn function(word: &str) -> Option<&'static str> {
    FUNCTIONS
        .iter()
        .find(|(_, others)| others.contains(&word))
        .map(|(function, _)| function.name())
}

/// Our name for the field of `kind` that others call `word`.
pub fn field(kind: Kind, word: &str) -> Option<&'static str> {
    FIELDS
        .iter()
        .find(|(name, others)| others.contains(&word) && kind.field(name).is_some())
        .map(|(name, _)| *name)
}
