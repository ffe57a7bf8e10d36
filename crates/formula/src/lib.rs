//! Evaluates compiled formulas during a run, and supplies the random numbers that they draw.
//!
//! An engine describes the current moment by implementing [`Env`], and hands it to
//! [`Interpreter::eval`]. A formula that is a constant or a bare distribution can skip the
//! interpreter: see [`sampler`]. One that is evaluated often is compiled to [`code`].
//!
//! # Invariants
//!
//! - Each field draws from a [`random::Stream`] of its own, keyed by the seed, the replication and
//!   its name. So a change to one element leaves the draws of the others as they were (common
//!   random numbers).
//! - Draws are the same on every platform, because all mathematics goes through `libm`.
//! - An evaluation records what it read and when the clock will next change it, so that an engine
//!   evaluates a watched formula again only when it must.
//! - Code gives what the interpreter would, takes the same draws and notes the same reads, or else
//!   gives up. A seeded differential test holds it to that.
//! - This crate is on the event loop's hot path. Measure before changing an `#[inline]`.
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | `env` | what a formula can read |
//! | `interpreter` | the walk over an expression tree |
//! | [`code`] | formulas compiled to closures, for the usual cases |
//! | `lookup` | rows of tables, fields of records, and families of `var`s |
//! | `draw` | distributions and `choice` within formulas |
//! | `error` | run-time errors |
//! | [`random`] | keyed streams, and the samplers of distributions |
//!
//! # Example
//!
//! The processing times of a station with `time: uniform(2 s, 6 s)`, which are the same whenever
//! the same replication is run:
//!
//! ```
//! use diorama_formula::random::{Sampler, Stream};
//! use diorama_ir::Distribution;
//!
//! let time = Sampler::new(Distribution::Uniform, &[2.0, 6.0]).unwrap();
//! let times = |replication| {
//!     let mut stream = Stream::new(1, replication, &["press", "time"]);
//!     (0..10_000).map(|_| time.draw(&mut stream)).collect::<Vec<f64>>()
//! };
//! let mean = times(0).iter().sum::<f64>() / 10_000.0;
//! assert!((mean - 4.0).abs() < 0.05);
//! assert_eq!(times(0), times(0));
//! assert_ne!(times(0), times(1));
//! ```

pub mod code;
mod draw;
mod env;
mod error;
mod exponential_widths;
mod interpreter;
mod lookup;
pub mod random;

pub use self::draw::sampler;
pub use self::env::{Bindings, Env, Signal};
pub use self::error::{fault, with_sim_time};
pub use self::interpreter::Interpreter;
pub use self::lookup::chosen_var;
