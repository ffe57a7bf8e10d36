//! The report: one HTML file that needs no network. Every text passes through `maud`, which escapes
//! it.

mod chart;
mod diagram;
mod diagram_layout;
mod distributions;
mod flow_rates;
mod page;
mod panels;
mod run;
mod state_bars;
mod sweep;
mod sweep_charts;
mod trends;

pub use self::page::{error_page, with_reload_script};
pub use self::run::{RunReport, run};
pub use self::sweep::sweep;
