//! Lowering: drives the evaluator, turns its values into the IR's plain data, and has the whole
//! checked.
//!
//! `model` gives the order of the steps, and `element` dispatches on the kind of an element. Most
//! other files lower some kinds through `fields`, and check what the catalog cannot say, such as
//! fields that rule each other out.

mod arrivals;
mod belt;
mod body;
mod bulk;
mod carriage;
mod control;
mod crowd;
mod dynamic_things;
mod element;
mod experiment;
mod fields;
mod holding;
mod joint;
mod load;
pub(crate) mod model;
pub(crate) mod overrides;
pub mod pooling;
pub(crate) mod rack;
mod rank;
mod resource;
mod roster;
mod round;
mod route;
mod run;
pub mod samples;
mod scene;
mod soft;
mod source;
mod station;
mod station_conflicts;
pub(crate) mod statistics;
mod stop;
#[cfg(test)]
mod tests;
pub(crate) mod tour;
pub(crate) mod travel;
mod unused_fields;
mod vehicle;
