//! The fixed trays of a loop with `cells`.

use diorama_ir::{Belt, ElementId};

use super::World;
use super::usage::Usage;

impl World<'_> {
    /// Whether the tail of a cell with no load is at this distance. At time 0, that of cell `k` is at `k` pitches.
    pub(super) fn has_free_cell_at(
        &self,
        id: ElementId,
        belt: &Belt,
        count: u32,
        distance: i64,
    ) -> bool {
        let length = belt.length.0;
        let is_there = |tail: i64| (tail - distance) % length == 0;
        let state = self.state(id);
        let mut tails =
            (0..i64::from(count)).map(|cell| cell * length / i64::from(count) + state.travelled);
        let has_cell = tails.any(is_there);
        let is_taken = state.riders.iter().any(|rider| is_there(rider.tail));
        self.note_if(!has_cell, Usage::LoadWaitsForCell);
        self.note_if(is_taken, Usage::TakenCellPasses);
        has_cell && !is_taken
    }

    /// Moves the cells of a belt on by a tick, with or without loads.
    pub(super) fn push_cells(&mut self, id: ElementId, belt: &Belt) {
        if belt.cells.is_none() || self.is_halted(id) {
            return;
        }
        let stride = self.stride(belt);
        if self.state(id).travelled % stride != 0 {
            self.lose_exactness();
        }
        self.state_mut(id).travelled += stride;
    }
}
