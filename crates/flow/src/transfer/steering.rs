//! Finds the move of a sender that has [`Steering`], without a search. It gives the move that the
//! search would, and leaves to that all that is not plain: a target that must be asked, a condition
//! with no value, a load that has to wait.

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
            Steering::Branches { cases, is_shortest } => {
                let case = match &exits.switch {
                    Some(switch) => switch.case(offer.load, &world.kernel),
                    None => Some(0),
                };
                case.and_then(|case| match &cases[case][..] {
                    [
                        Branch {
                            way, test: None, ..
                        },
                    ] => with_room(*way, world),
                    branches => best_branch(branches, *is_shortest, offer.load, world),
                })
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

#[inline(always)]
fn with_room(way: Way, world: &World) -> Option<Way> {
    Some(way).filter(|way| world.kernel.occupancies[way.to.index()].has_room())
}

/// The first open branch whose target has room, or the one with the least backlog.
#[inline(always)]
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
