//! Lowering drives the evaluator: it turns the values into plain data, and checks the whole.

mod arrivals;
mod belt;
mod body;
mod bulk;
mod control;
mod crowd;
mod element;
mod experiment;
mod fields;
mod inspect;
mod joint;
mod load;
mod model;
mod movers;
mod needless;
mod overrides;
mod people;
pub mod pooling;
mod route;
mod run;
mod scene;
mod soft;
mod source;
mod station;
mod statistics;
#[cfg(test)]
mod tests;
mod vehicle;

pub use self::inspect::{Inquiry, Observation, QUESTION, inspect, observe};
pub use self::overrides::Overrides;
