//! Words that the language sets aside for features that are not built yet, so that using one gets a plain answer.

use super::Kind;

pub const KINDS: &[&str] = &[
    "object",
    "lamp",
    "camera",
    "stage",
    "constraint",
    "rig",
    "walker",
    "body",
    "joint",
    "particle",
    "spring",
    "bend",
    "cloth",
    "force",
    "inlet",
    "outlet",
    "crowd",
];

pub const FUNCTIONS: &[&str] = &[
    "rotation",
    "to_world",
    "at_time",
    "highest",
    "lowest",
    "average",
    "box",
    "sphere",
    "ellipsoid",
    "cylinder",
    "capsule",
    "plane",
    "mesh",
    "loft",
    "polyline",
    "arc",
    "circle",
    "spline",
    "along",
    "closest",
    "below",
    "rect",
    "scatter",
    "keys",
    "rolling",
];

pub const MODULES: &[&str] = &["people", "trees", "creatures", "wheels"];

pub fn fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Load => &["shape"],
        Kind::Station | Kind::Combiner | Kind::Separator => &["holder"],
        Kind::Run => &["fps", "substeps", "record"],
        _ => &[],
    }
}
