//! Words that the language sets aside for features that are not built yet, so that using one gets a plain answer.

use super::Kind;

pub const KINDS: &[&str] =
    &["constraint", "rig", "walker", "particle", "spring", "bend", "cloth", "force", "inlet", "outlet"];

pub const FUNCTIONS: &[&str] = &["rolling"];

pub const MODULES: &[&str] = &["creatures", "wheels"];

pub fn fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Station | Kind::Combiner | Kind::Separator => &["holder"],
        Kind::World => &["wind", "viscosity", "air_density", "attraction", "integrator"],
        _ => &[],
    }
}
