//! The built-in manual: the catalog in words, for `diorama doc`, for editors, and for the reference
//! pages.

#[cfg(test)]
mod generated;
mod keywords;
mod library;
mod page;
pub(crate) mod phrases;
mod topics;

pub(crate) use self::keywords::KEYWORDS;
pub(crate) use self::page::Page;
pub(crate) use self::topics::{constant, field, keyword, kind, unit};
pub use self::topics::{explain, names};
