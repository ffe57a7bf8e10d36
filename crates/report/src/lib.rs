//! Presents results and diagnostics to people and to programs: as tables for a terminal, as JSON
//! and CSV, and as an HTML report.
//!
//! This crate runs no simulation. It takes what `diorama-study` has found and `diorama-replay` has
//! recorded, and gives text.
//!
//! # Invariants
//!
//! - A person reads a figure in a unit that suits its size, with no more digits than mean
//!   something.
//! - A program reads a figure in SI, except that a `throughput` is per hour. JSON and CSV have the
//!   same numbers.
//! - A user's text stays text: it cannot steer a terminal, become markup, or be a formula in a
//!   spreadsheet.
//! - Text for a terminal always has ANSI colours, which the caller strips where they are unwanted.
//! - A kind of element that loads pass needs no mention here. It gets a table of the results that
//!   all such kinds have, and its key figure from [`diorama_ir::Kind::capabilities`].
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | [`table`], [`sweep_table`] | a run and a sweep, for a terminal |
//! | [`json`], [`csv`] | the same for programs and spreadsheets, and the trace |
//! | [`html`] | the report, with its charts, flow diagram and replay |
//! | [`diagnostics`], [`expects`], [`changes`] | errors and warnings, `expect`s, and `diorama diff` |
//! | `headline`, `sections`, `samples` | which figures a run shows |
//! | `bottleneck`, `growth`, `sweep_conclusion` | what was found, in sentences |
//! | `numbers`, `grid`, [`text`] | units and digits, columns, and styles |
//!
//! # Example
//!
//! A press that takes 30 s for a part that comes every minute is busy half of the time.
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::{Overrides, compile};
//! use diorama_study::Monitor;
//!
//! let text = "source parts { every: 1 min }
//!             station press { time: 30 s }
//!             sink out
//!             parts -> press -> out
//!             run { duration: 1 h }";
//! let files = MemoryFiles::default().with("line.flow", text);
//! let compiled = compile(&files, Path::new("line.flow"), &Overrides::default());
//! let model = compiled.model.unwrap();
//! let study = diorama_study::run(&model, None, None, &Monitor::default()).unwrap();
//!
//! assert!(diorama_report::csv::run(&study).contains("press,station,utilization,0.5,"));
//! assert!(diorama_report::table::render("line.flow", &study, false).contains("50.0"));
//! ```

mod bottleneck;
pub mod changes;
pub mod csv;
pub mod diagnostics;
pub mod expects;
mod grid;
mod growth;
mod headline;
pub mod html;
pub mod json;
mod numbers;
mod samples;
mod sections;
mod sweep_conclusion;
pub mod sweep_table;
pub mod table;
pub mod text;
