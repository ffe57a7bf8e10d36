//! Every kind, field, result and function of the language, declared once.
//!
//! Checking, "did you mean" and the manual all read these tables. They hold no behaviour.

/// Declares fields as constants, which lowering uses as typed keys, and lists them in a constant of their own.
macro_rules! fields {
    ($list:ident: $(
        $(#[doc = $doc:literal])+
        $key:ident $name:literal: $accepts:expr, $timing:expr, $absent:expr, $example:literal;
    )*) => {
        $(pub const $key: &FieldSpec = &FieldSpec {
            name: $name,
            accepts: $accepts,
            timing: $timing,
            absent: $absent,
            example: $example,
            doc: concat!($($doc),+).trim_ascii(),
        };)*
        pub const $list: &[&FieldSpec] = &[$($key),*];
    };
}

pub mod belt;
pub mod body;
pub mod buffer;
pub mod bulk;
pub mod control;
pub mod crowd;
mod field;
mod function;
mod kind;
pub mod load;
pub mod people;
pub mod reading;
mod result;
pub mod rig;
pub mod route;
pub mod run;
pub mod scene;
pub mod soft;
pub mod source;
pub mod station;
pub mod synonyms;
pub mod vehicle;

pub use self::field::{Absent, Accepts, Bounds, FieldSpec, Timing, element};
pub use self::function::{Builtin, Constant};
pub use self::kind::{Event, Kind, Kinds, Live};
pub use self::result::{Measure, Pooling, ResultSpec, Shape, TOTAL, result_at, results_of};
