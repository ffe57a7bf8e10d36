//! What the elements share beyond the kernel: resources, work that can be paused, failures, rules,
//! watched formulas, and the making of loads. No service knows a kind of element that loads pass.

pub mod actions;
pub mod calendar;
pub mod failures;
pub mod load_factory;
pub mod resources;
pub mod rules;
pub mod triggers;
pub mod watchers;
pub mod work;
