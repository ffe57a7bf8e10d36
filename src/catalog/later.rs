//! Words that the language sets aside for features that are not built yet, so that using one gets a plain answer.

use super::Kind;

pub const KINDS: &[&str] = &[];

pub const FUNCTIONS: &[&str] = &[];

pub const MODULES: &[&str] = &[];

pub fn fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        _ => &[],
    }
}
