//! The file formats of other programs.

pub mod color;
pub mod mesh;
pub mod table;
pub mod usd;
