//! The owners of events that are no element's. At one instant they come after the elements, in the
//! order of this file.

use super::EventKey;

/// A source drops a load. The slot is the source's index.
pub const DROPPER: u32 = EventKey::LAST_OWNER - 4;
/// A failure, or the end of a repair. The slot is the number of the failure clock.
pub const FAILURE: u32 = EventKey::LAST_OWNER - 3;
/// An `at(…)` or `every(…)` event.
pub const CLOCK: u32 = EventKey::LAST_OWNER - 2;
/// A watched formula is evaluated again. The slot is the watcher's number.
pub const WATCHER: u32 = EventKey::LAST_OWNER - 1;
/// The last unit that walks to a claim arrives. The slot is the claim's number.
pub const WALKER: u32 = EventKey::LAST_OWNER;
