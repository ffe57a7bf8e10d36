//! Every kind, field, result and function of the language, declared once.
//!
//! Checking, "did you mean" and the manual all read these tables. They hold no behaviour. The doc
//! comments inside the macros are text for users: hover and the reference pages show them.
//!
//! The file `kind.rs` has the table of kinds, and says how to add one. The fields of most kinds
//! are in modules named for them.

/// Declares each field as a constant, which lowering uses as a typed key, and the list `$list` of
/// them all.
///
/// A row is `KEY "name": what it accepts, when it is evaluated, its default, "an example";`.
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

pub(crate) mod belt;
pub(crate) mod body;
pub(crate) mod bulk;
pub(crate) mod control;
pub(crate) mod crowd;
mod field;
mod function;
mod kind;
mod kind_set;
pub mod load;
mod member;
pub(crate) mod rack;
pub(crate) mod reading;
pub(crate) mod resource;
mod result;
mod result_tables;
pub(crate) mod rig;
pub(crate) mod route;
pub mod run;
pub mod scene;
pub(crate) mod soft;
pub(crate) mod source;
pub(crate) mod station;
pub mod synonyms;
pub mod vehicle;

pub use self::field::{Absent, Accepts, Bounds, FieldSpec, Timing, element};
pub use self::function::{Builtin, Constant};
// All of it, so that the fields of a kind that is declared there need no line here.
pub use self::kind::*;
pub use self::kind_set::Kinds;
pub use self::member::{Event, Live};
pub use self::result::{
    Measure, Pooling, ResultShape, ResultSpec, function_result, result_among, result_at, results_of,
};
pub use self::result_tables::TOTAL;
