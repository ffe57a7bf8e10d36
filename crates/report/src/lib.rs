//! Results and diagnostics as people and programs read them.

mod bottleneck;
pub mod changes;
pub mod csv;
pub mod diagnostics;
pub mod expects;
mod figures;
mod grid;
mod growth;
mod headline;
pub mod html;
pub mod json;
mod sections;
pub mod sweep_table;
mod sweep_verdict;
pub mod table;
pub mod text;
