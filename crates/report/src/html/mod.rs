//! The report: one HTML file that needs no network. Every text passes through `maud`, which escapes it.

mod chart;
mod diagram;
mod graph;
mod page;
mod panels;
mod run;
mod states;
mod sweep;
mod trends;

pub use self::page::{mistakes, reloading};
pub use self::run::{RunReport, run};
pub use self::sweep::sweep;
