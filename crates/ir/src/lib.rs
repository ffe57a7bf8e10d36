//! The intermediate representation (IR): a compiled model as plain typed data.
//!
//! The compiler produces a [`Model`]; the checks, the engines and the reports read it. The
//! operators and built-in functions are here too, so that constant folding and the run share one
//! implementation.
//!
//! # Invariants
//!
//! - A model is immutable, and is shared by all its replications.
//! - Names are resolved to indices, such as [`ElementId`]. Lists are in written order, which
//!   settles ties at run time.
//! - Numbers are in SI and carry no units. [`Time`] and [`Length`] are whole nanoseconds and
//!   nanometres, so sums do not drift.
//! - Formulas have been checked for type and dimension. They keep their spans, so that a run-time
//!   error points at the source.
//! - `diorama ir` prints the serialized form, so the names of fields and variants are visible.
//!
//! # Modules
//!
//! | topic | modules |
//! | --- | --- |
//! | the whole | `model`, `id`, `time`, `study` |
//! | material flow | `kind`, `capabilities` (what each can do), `flow`, `station`, `rank`, `load`, `rule`, `fleet`, `network` |
//! | formulas | `formula`, `distribution`, `operator`, `function`, `visit`, `mean` |
//! | values | `value`, `blank`, `display` |
//! | the 3D scene | `scene`, `rig`, `crowd`, `reading`, `usd_stage`, `track` |
//! | physics | `body`, `bulk`, `soft`, `mass_spring` |
//!
//! # Example
//!
//! The arrival rate of a two-level daily pattern, read in the evening of the second day:
//!
//! ```
//! use diorama_ir::{Operator, Steps, Time, Value};
//!
//! let hours = |count: f64| Time::from_seconds(count * 3600.0);
//! let rate = Steps {
//!     at: vec![hours(6.0), hours(18.0)],
//!     values: vec![Value::Number(0.3), Value::Number(0.1)],
//!     repeat: Some(hours(24.0)),
//! };
//! let (evening, next_step) = rate.at(hours(44.0));
//! assert_eq!(next_step, hours(54.0));
//!
//! // The language's `==` forgives rounding, so three times 0.1 equals 0.3.
//! let tripled = Operator::Multiply.apply(evening, &Value::Number(3.0)).unwrap();
//! assert_eq!(Operator::Equal.apply(&tripled, &rate.values[0]), Ok(Value::Bool(true)));
//! ```

mod blank;
mod body;
mod bulk;
mod capabilities;
mod crane;
mod crowd;
mod display;
mod distribution;
mod fleet;
mod flow;
mod formula;
mod function;
mod guideway;
mod heading;
mod id;
mod kind;
mod load;
mod mass_spring;
mod mean;
mod model;
mod network;
mod operator;
mod rack;
mod rank;
mod reading;
mod rig;
mod rule;
mod scene;
mod soft;
mod station;
mod statistic;
mod study;
mod time;
mod track;
mod travel;
mod usd_stage;
mod value;
mod via;
mod visit;
mod zones;

pub use self::blank::*;
pub use self::body::*;
pub use self::bulk::*;
pub use self::capabilities::*;
pub use self::crane::*;
pub use self::crowd::*;
pub use self::display::quoted;
pub use self::distribution::*;
pub use self::fleet::*;
pub use self::flow::*;
pub use self::formula::*;
pub use self::function::*;
pub use self::guideway::*;
pub use self::heading::*;
pub use self::id::*;
pub use self::kind::*;
pub use self::load::*;
pub use self::mass_spring::*;
pub use self::model::*;
pub use self::network::*;
pub use self::operator::*;
pub use self::rack::*;
pub use self::rank::*;
pub use self::reading::*;
pub use self::rig::*;
pub use self::rule::*;
pub use self::scene::*;
pub use self::soft::*;
pub use self::station::*;
pub use self::statistic::*;
pub use self::study::*;
pub use self::time::*;
pub use self::track::*;
pub use self::travel::*;
pub use self::usd_stage::*;
pub use self::value::*;
pub use self::via::*;
pub use self::zones::*;
