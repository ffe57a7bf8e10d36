//! Chooses the slot for a load, by a rack's `fits` and `put`.

use diorama_formula::random::Stream;
use diorama_ir::{self as ir, ElementId, Expr, Formula, LoadId, Put};

use super::free_slots::FreeSlots;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::rank::BoundRank;

/// The free slots of a rack, and its rules. What reads only the slot is worked out at the start, and
/// decides which slots are in `free`, and in what order.
pub struct PutAway<'a> {
    spec: &'a ir::Rack,
    pub free: FreeSlots,
    /// Its `fits`, if that reads the load.
    fits: Option<BoundFormula<'a>>,
    choice: Choice<'a>,
}

/// Which of the free slots that fit is taken.
enum Choice<'a> {
    First,
    Random(Stream),
    Lowest(BoundRank<'a>),
}

fn reads_only_slot(formula: &Formula) -> bool {
    let is_other = |node: &Expr| matches!(node, Expr::Load) || node.varies_for_a_load();
    !formula.node.any(&is_other)
}

/// Makes a slot the one that formulas read as `slot`.
fn bind(spec: &ir::Rack, slot: u32, kernel: &mut Kernel) {
    let record = spec.slots[slot as usize].record.clone();
    kernel.interpreter.get_mut().bind(spec.slot, record);
}

/// Whether a load may go into a slot.
fn fits(
    condition: &mut Option<BoundFormula>,
    spec: &ir::Rack,
    (load, slot): (Option<LoadId>, u32),
    kernel: &mut Kernel,
) -> bool {
    condition.as_mut().is_none_or(|condition| {
        bind(spec, slot, kernel);
        condition.holds(load, kernel)
    })
}

impl<'a> PutAway<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Rack, kernel: &mut Kernel) -> PutAway<'a> {
        let mut order: Vec<_> = (0..spec.slots.len() as u32).collect();
        let mut condition = BoundFormula::optional(id, "fits", &spec.fits, kernel);
        let mut of_slot = condition.take_if(|condition| reads_only_slot(condition.formula));
        order.retain(|slot| fits(&mut of_slot, spec, (None, *slot), kernel));
        let choice = match &spec.put {
            Put::First => Choice::First,
            Put::Random => Choice::Random(kernel.stream(&[kernel.name(id), "put"])),
            Put::Lowest(keys) if keys.keys.iter().all(reads_only_slot) => {
                let mut rank = BoundRank::of(id, "put", keys, kernel);
                order.sort_by_cached_key(|slot| {
                    bind(spec, *slot, kernel);
                    rank.evaluate(None, kernel)
                });
                Choice::First
            }
            Put::Lowest(keys) => Choice::Lowest(BoundRank::of(id, "put", keys, kernel)),
        };
        PutAway {
            spec,
            free: FreeSlots::new(order, spec.slots.len()),
            fits: condition,
            choice,
        }
    }

    /// The first free slot that a load fits.
    pub fn first_for(&mut self, load: LoadId, kernel: &mut Kernel) -> Option<u32> {
        let mut free = self.free.iter();
        free.find(|slot| fits(&mut self.fits, self.spec, (Some(load), *slot), kernel))
    }

    /// Takes the slot that a load is to get out of those that are free.
    pub fn take_for(&mut self, load: LoadId, kernel: &mut Kernel) -> Option<u32> {
        let slot = self.choose(load, kernel)?;
        self.free.remove(slot);
        Some(slot)
    }

    fn choose(&mut self, load: LoadId, kernel: &mut Kernel) -> Option<u32> {
        let spec = self.spec;
        let any_of = |count: usize, stream: &mut Stream| (stream.unit() * count as f64) as usize;
        let mut fitting = |condition: &mut Option<BoundFormula>, free: &FreeSlots| {
            let free = free.iter();
            free.filter(|slot| fits(condition, spec, (Some(load), *slot), kernel))
                .collect::<Vec<_>>()
        };
        match &mut self.choice {
            Choice::First => self.first_for(load, kernel),
            Choice::Random(stream) if self.fits.is_none() => {
                let before = any_of(self.free.count() as usize, stream);
                self.free.nth(before as u32)
            }
            Choice::Random(stream) => {
                let slots = fitting(&mut self.fits, &self.free);
                slots.get(any_of(slots.len(), stream)).copied()
            }
            Choice::Lowest(rank) => {
                let slots = fitting(&mut self.fits, &self.free);
                slots.into_iter().min_by_key(|slot| {
                    bind(spec, *slot, kernel);
                    rank.evaluate(load, kernel)
                })
            }
        }
    }
}
