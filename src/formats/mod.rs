//! The file formats of other programs.

pub mod table;
