//! Dimensions, units, and how quantities print. Inside Diorama every quantity is an `f64` in SI units.

mod dimension;
mod print;
mod table;
#[cfg(test)]
mod tests;
mod unit;

pub use dimension::Dimension;
pub use print::{round_step, show, show_number};
pub use table::{closest_unit, spellings};
pub use unit::Unit;
