//! Gives each load in a pile a slot that it keeps, so that a pile does not shuffle when one leaves.

use crate::layout::Stacking;

/// The loads that are shown in one element's pile, as stacks of serial numbers.
pub struct Pile {
    /// For each cell of the grid, its loads from the bottom up.
    stacks: Vec<Vec<u64>>,
    free_slots: u32,
}

impl Pile {
    pub fn new(stacking: Stacking) -> Pile {
        Pile {
            stacks: vec![Vec::new(); stacking.cells() as usize],
            free_slots: stacking.cells() * stacking.layers,
        }
    }

    /// Puts a load on the lowest stack and gives its cell, or `None` if the pile is full.
    pub fn add(&mut self, serial: u64) -> Option<u32> {
        self.free_slots = self.free_slots.checked_sub(1)?;
        let lowest = (0..self.stacks.len()).min_by_key(|cell| self.stacks[*cell].len())?;
        self.stacks[lowest].push(serial);
        Some(lowest as u32)
    }

    /// The layer of a load in this cell's stack, if it is there.
    pub fn layer_of(&self, cell: u32, serial: u64) -> Option<u32> {
        let stack = &self.stacks[cell as usize];
        let layer = stack.iter().position(|other| *other == serial)?;
        Some(layer as u32)
    }

    /// Takes a load out of this cell's stack. The top of the stack takes its slot.
    pub fn remove(&mut self, cell: u32, serial: u64) {
        if let Some(layer) = self.layer_of(cell, serial) {
            self.stacks[cell as usize].swap_remove(layer as usize);
            self.free_slots += 1;
        }
    }
}
