//! Finds the move of a sender that has [`Steering`], without a search. It gives the move that the
//! search would, and leaves to that all that is not plain: a target that must be asked, a condition
//! with no value, a load that has to wait.

use diorama_formula::code::Word;
use diorama_ir::{ElementId, LoadId};

use super::Move;
use super::backlog::backlog_of;
use super::target_tree::Best;
use crate::kernel::link::Way;
use crate::plan::exits::Exits;
use crate::plan::steering::{Branch, Steering};
use crate::simulation::Simulation;
use crate::world::World;

impl Simulation<'_, '_> {
    #[inline(never)]
    pub(super) fn steer(
        &mut self,
        sender: ElementId,
        exits: &Exits,
        steering: &Steering,
    ) -> Option<Move> {
        let offer = self.elements[sender.index()].first_offer_fast(&mut self.world)?;
        let world = &mut self.world;
        let way = match steering {
            Steering::Branches { .. } | Steering::Switched(_) => {
                steered_way(sender, offer.load, world)
            }
            Steering::Tree(tree) => match world.best_target(*tree) {
                Best::Target(place) => with_room(world.plan.way(exits.all[place]), world),
                Best::AllFull => {
                    world.target_trees.wait_for(*tree, sender);
                    return None;
                }
            },
            Steering::RoundRobin => {
                let next_turn = self.router.next_turn(sender);
                let place = exits.all.partition_point(|link| link.0 < next_turn);
                with_room(world.plan.way(exits.all[place % exits.all.len()]), world)
            }
        };
        match way {
            Some(Way { link, to }) => Some(Move { offer, link, to }),
            None => self.search_move(sender),
        }
    }
}

/// The way of a load by its sender's branches or shortcuts, if that has room.
#[inline(always)]
pub fn unsearched_way(sender: ElementId, load: LoadId, world: &World) -> Option<Way> {
    let exits = &world.plan.exits[sender.index()];
    if let (Some(Steering::Switched(ways)), Some(switch)) = (&exits.steering, &exits.switch) {
        let way = ways.get([switch.subject_of(load, &world.kernel)])?;
        let has_room = world.kernel.occupancies.get(way.to.index())?.has_room();
        return if has_room { Some(way) } else { None };
    }
    let Some(Steering::Branches { cases, is_shortest }) = &exits.steering else {
        return with_room(exits.way_for(world.kernel.loads[load].route_draw)?, world);
    };
    let case = match &exits.switch {
        Some(switch) => switch.case(load, &world.kernel)?,
        None => 0,
    };
    let [only] = &cases[case][..] else {
        return best_branch(&cases[case], *is_shortest, load, world);
    };
    if let Some(test) = &only.test
        && world.kernel.run_pure(test, load) != Word::TRUE
    {
        return None;
    }
    with_room(only.way, world)
}

/// The same, for a caller that seldom needs it.
#[inline(never)]
pub fn steered_way(sender: ElementId, load: LoadId, world: &World) -> Option<Way> {
    unsearched_way(sender, load, world)
}

#[inline(always)]
pub fn with_room(way: Way, world: &World) -> Option<Way> {
    let has_room = world.kernel.occupancies[way.to.index()].has_room();
    if has_room { Some(way) } else { None }
}

/// The first open branch whose target has room, or the one with the least backlog.
#[inline(never)]
fn best_branch(branches: &[Branch], is_shortest: bool, load: LoadId, world: &World) -> Option<Way> {
    let mut best = None;
    let mut is_any_open = false;
    for branch in branches {
        // Every condition is evaluated, since one that fails stops the run.
        if let Some(test) = &branch.test
            && !world.kernel.run_pure(test, load).truth()?
        {
            continue;
        }
        if branch.is_otherwise && is_any_open {
            continue;
        }
        is_any_open |= !branch.is_otherwise;
        let target = &world.kernel.occupancies[branch.way.to.index()];
        if best.is_some() && !is_shortest {
            continue;
        }
        if !target.has_room() {
            // A load that comes back finds its own place free.
            if !target.is_full() || world.plan.link(branch.way.link).from == branch.way.to {
                return None;
            }
            continue;
        }
        let backlog = is_shortest.then(|| backlog_of(branch.way.to, world.plan, &world.kernel));
        if best.is_none_or(|(least, _)| backlog < least) {
            best = Some((backlog, branch.way));
        }
    }
    best.map(|(_, way)| way)
}
