//! The units of a resource, as a snapshot shows them.

use diorama_ir::ElementId;

use super::Resources;
use super::claim::ClaimState;
use super::pool::{Holder, Pool};
use crate::observe::snapshot::{MAX_UNITS, UnitPosition, Viewer};
use crate::observe::unit_state::UnitState;
use crate::world::World;

impl Resources<'_> {
    pub fn show(&self, id: ElementId, viewer: &mut Viewer, world: &World) {
        let Some(pool) = self.pools.get(id) else {
            return;
        };
        let loads = &world.kernel.loads;
        let mut free = pool.free;
        for (holder, number) in self.holders_by_unit(id, pool).into_iter().zip(0..) {
            let unit = pool.units.as_ref().map(|units| units.all[number as usize]);
            let state = match (holder, unit) {
                (_, Some(unit)) if !unit.is_there => UnitState::OffShift,
                (_, Some(unit)) if unit.stops > 0 && pool.off_shift.is_none() => UnitState::Down,
                (Some(Holder::Claim(claim)), _) if self.claims[claim].state != ClaimState::Held => {
                    UnitState::Empty
                }
                (Some(_), _) => UnitState::Working,
                (None, _) if free == 0 => UnitState::OffShift,
                (None, _) => {
                    free -= 1;
                    UnitState::Idle
                }
            };
            let job = holder.map(|holder| match holder {
                Holder::Claim(claim) => {
                    let requester = self.claims[claim].requester;
                    let own = (requester.owner, requester.slot);
                    requester.serves.map_or(own, |served| (served, 0))
                }
                Holder::Load(load) => (loads[loads.outermost(load)].place, 0),
            });
            let walker = pool.walkers.get(number as usize);
            let mut node = walker.map(|walker| walker.node);
            let mut set_out = walker.map(|walker| {
                (
                    walker.set_out.0,
                    (world.kernel.now - walker.set_out.1).seconds(),
                )
            });
            // One that a load holds goes along with it.
            if let (Some(Holder::Load(_)), Some((place, _)), Some(_)) = (holder, job, walker) {
                node = world.plan.roads.node_near(place, world.plan.model).or(node);
                set_out = node.map(|node| (node, 0.0));
            }
            viewer.unit(number, state, UnitPosition::Posted { node, set_out, job });
        }
    }

    /// Who has each unit that is listed. Units that walk or can be away keep their numbers. Of the
    /// others, the busy ones come first.
    fn holders_by_unit(&self, id: ElementId, pool: &Pool) -> Vec<Option<Holder>> {
        let most = MAX_UNITS as usize;
        if let Some(units) = &pool.units {
            return units
                .all
                .iter()
                .take(most)
                .map(|unit| unit.holder)
                .collect();
        }
        let mut holders: Vec<_> = pool
            .walkers
            .iter()
            .take(most)
            .map(|walker| walker.holder)
            .collect();
        if holders.is_empty() {
            let held = pool.loads.keys().flat_map(|load| {
                // A load that has only been granted them counts by its claim.
                let own = self
                    .holdings
                    .of(*load)
                    .iter()
                    .filter(|unit| unit.pool == id);
                own.map(|_| Holder::Load(*load))
            });
            let claims = pool
                .users
                .iter()
                .filter(|claim| self.claims[**claim].has_units());
            let granted = claims.flat_map(|claim| {
                let units = self.claims[*claim]
                    .granted
                    .iter()
                    .filter(|pool| **pool == id);
                units.map(|_| Holder::Claim(*claim))
            });
            holders.extend(held.chain(granted).take(most).map(Some));
        }
        let listed = pool.count.max(pool.busy).min(MAX_UNITS) as usize;
        holders.resize(listed.max(holders.len()), None);
        holders
    }
}
