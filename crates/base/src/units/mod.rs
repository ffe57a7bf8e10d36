//! Dimensions, units, and how quantities print. Inside Diorama every quantity is an `f64` in SI
//! units.

mod dimension;
mod print;
mod table;
#[cfg(test)]
mod tests;
mod unit;

pub use self::dimension::Dimension;
pub use self::print::{nice_step, show, show_number};
pub use self::table::{closest_unit, spellings};
pub use self::unit::Unit;
