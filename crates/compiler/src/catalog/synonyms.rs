//! What other simulators call our kinds, fields and functions, for "did you mean".

use super::{Builtin, Kind};

/// Each kind with what others call it.
const KINDS: &[(Kind, &[&str])] = &[
    (Kind::Load, &["entity", "item", "part", "product"]),
    (
        Kind::Source,
        &["generator", "create", "arrival", "arrivals"],
    ),
    (
        Kind::Buffer,
        &["queue", "store", "storage", "rack", "delay"],
    ),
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
    (Kind::Resource, &["operator", "worker", "crew", "tool"]),
    (Kind::Breakdown, &["failure", "downtime"]),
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
    ("servers", &["count", "machines"]),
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
