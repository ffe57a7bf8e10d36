//! The units of a resource, as a snapshot shows them.

use diorama_ir::{ElementId, Time};

use super::Resources;
use super::claim::{ClaimId, ClaimState};
use crate::observe::snapshot::{MAX_UNITS, UnitPosition, Viewer};
use crate::observe::unit_state::UnitState;

impl Resources<'_> {
    /// Units that walk keep their numbers. Of the others, the busy ones come first.
    pub fn show(&self, id: ElementId, viewer: &mut Viewer, now: Time) {
        let Some(pool) = self.pools.get(id) else {
            return;
        };
        let claim = |id: ClaimId| &self.claims[id];
        let walking = pool
            .walkers
            .iter()
            .map(|walker| (Some(walker), walker.holder));
        let holders = self.holders(id).filter(|_| pool.walkers.is_empty());
        let busy = holders.flat_map(|holder| {
            claim(holder)
                .granted
                .iter()
                .filter(move |one| **one == id)
                .map(move |_| holder)
        });
        let units = walking
            .chain(busy.map(|holder| (None, Some(holder))))
            .chain(std::iter::repeat((None, None)));
        let listed = pool
            .count
            .max(pool.busy)
            .max(pool.walkers.len() as u32)
            .min(MAX_UNITS);
        let mut free = pool.free;
        for ((walker, holder), number) in units.zip(0..listed) {
            let state = match holder.map(|holder| claim(holder).state) {
                Some(ClaimState::Held) => UnitState::Working,
                Some(_) => UnitState::Empty,
                None if free == 0 => UnitState::OffShift,
                None => {
                    free -= 1;
                    UnitState::Idle
                }
            };
            let job = holder.map(|holder| {
                let requester = claim(holder).requester;
                requester
                    .serves
                    .map_or((requester.owner, requester.slot), |served| (served, 0))
            });
            let set_out =
                walker.map(|walker| (walker.set_out.0, (now - walker.set_out.1).seconds()));
            viewer.unit(
                number,
                state,
                UnitPosition::Posted {
                    node: walker.map(|walker| walker.node),
                    set_out,
                    job,
                },
            );
        }
    }
}
