//! The file formats of other programs.

mod color;
pub mod export;
pub mod mesh;
pub mod table;
pub mod usd;
