//! Loads in the order of their keys.

use diorama_ir::LoadId;

use crate::kernel::sorted_map::SortedMap;

/// A rank or a time, and then the order of arrival.
pub type Key = (u64, u64);

pub type SortedLoads = SortedMap<Key, LoadId>;
