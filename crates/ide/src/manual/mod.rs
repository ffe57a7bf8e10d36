//! The catalog in words, for `diorama doc`, for editors, and for the reference pages.

#[cfg(test)]
mod generated;
mod keywords;
mod library;
mod page;
pub mod phrases;
mod topics;

pub use self::keywords::KEYWORDS;
pub use self::page::Page;
pub use self::topics::{constant, explain, field, keyword, kind, names, unit};
