//! The catalog in words, for `diorama doc`, for editors, and for the reference pages.

#[cfg(test)]
mod generated;
mod keywords;
mod library;
mod page;
pub mod phrases;
mod topics;

pub use keywords::KEYWORDS;
pub use page::Page;
pub use topics::{constant, explain, field, keyword, kind, names, unit};
