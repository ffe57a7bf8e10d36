//! Tournament trees over the targets of senders that have many, so that the first with room, or the
//! one with the least backlog, is found in logarithmic time.

use diorama_ir::ElementId;

use super::backlog::{Backlog, backlog_of};
use crate::kernel::Kernel;
use crate::kernel::occupancy::Observed;
use crate::plan::Plan;
use crate::world::World;

/// The trees of a replication. Senders with the same targets share one.
#[derive(Default)]
pub struct TargetTrees {
    trees: Vec<Tree>,
    /// For each element, its leaves as a tree and a place. It is empty if there are no trees.
    leaves: Vec<Vec<(u32, u32)>>,
}

struct Tree {
    /// What each target's standing was when the tree was last asked.
    standings: Vec<Standing>,
    /// The winner's place at each node. The root is at 1, and the leaves fill the second half.
    winners: Vec<u32>,
    /// The places whose standing may have changed since.
    stale: Vec<u32>,
    is_stale: Vec<bool>,
    /// The senders that have found all targets full.
    waiting: Vec<ElementId>,
}

/// How a target ranks. The lowest wins, and of equals the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// It has an admission rule, so there is no shortest until it has been asked.
    MustBeAsked,
    Open(Backlog),
    Full,
}

/// What a tree says.
pub enum Best {
    /// The place of the best among the sender's routes. It may yet have to be asked.
    Target(usize),
    AllFull,
}

impl TargetTrees {
    pub fn new(plan: &Plan, kernel: &mut Kernel) -> TargetTrees {
        let mut all = TargetTrees::default();
        for ((targets, _), number) in plan.tree_targets.iter().zip(0..) {
            all.leaves.resize(plan.exits.len(), Vec::new());
            for (target, place) in targets.iter().zip(0..) {
                all.leaves[target.index()].push((number, place));
                kernel.occupancies[target.index()].observe(Observed::CONTENT);
            }
            let count = targets.len();
            let places = 0..count as u32;
            all.trees.push(Tree {
                standings: vec![Standing::Full; count],
                winners: places.clone().chain(places.clone()).collect(),
                stale: places.collect(),
                is_stale: vec![true; count],
                waiting: Vec::new(),
            });
        }
        all
    }

    /// Has the sender woken when any target of the tree next changes.
    pub fn wait_for(&mut self, tree: u32, sender: ElementId) {
        let waiting = &mut self.trees[tree as usize].waiting;
        if waiting.last() != Some(&sender) {
            waiting.push(sender);
        }
    }
}

impl World<'_, '_> {
    /// Tells the trees that an element's room or backlog may have changed.
    #[inline(always)]
    pub fn note_standing(&mut self, target: ElementId) {
        if !self.target_trees.leaves.is_empty() {
            self.mark_leaves(target);
        }
    }

    #[inline(never)]
    fn mark_leaves(&mut self, target: ElementId) {
        let TargetTrees { trees, leaves } = &mut self.target_trees;
        for &(tree, place) in &leaves[target.index()] {
            let tree = &mut trees[tree as usize];
            if !std::mem::replace(&mut tree.is_stale[place as usize], true) {
                tree.stale.push(place);
            }
            while let Some(sender) = tree.waiting.pop() {
                self.wakeups.wake(sender, &mut self.kernel);
            }
        }
    }

    pub fn best_target(&mut self, number: u32) -> Best {
        let (targets, is_shortest) = &self.plan.tree_targets[number as usize];
        let tree = &mut self.target_trees.trees[number as usize];
        while let Some(place) = tree.stale.pop() {
            tree.is_stale[place as usize] = false;
            let target = targets[place as usize];
            let occupancy = &self.kernel.occupancies[target.index()];
            let standing = if occupancy.is_full() {
                Standing::Full
            } else if !is_shortest {
                Standing::Open(Backlog::default())
            } else if occupancy.has_room() {
                Standing::Open(backlog_of(target, self.plan, &self.kernel))
            } else {
                Standing::MustBeAsked
            };
            tree.set(place as usize, standing);
        }
        let winner = tree.winners[1] as usize;
        match tree.standings[winner] {
            Standing::Full => Best::AllFull,
            Standing::MustBeAsked | Standing::Open(_) => Best::Target(winner),
        }
    }
}

impl Tree {
    /// Changes a standing, and replays the matches from its leaf to the root.
    fn set(&mut self, place: usize, standing: Standing) {
        self.standings[place] = standing;
        let mut node = self.standings.len() + place;
        let mut best = (standing, place as u32);
        while node > 1 {
            let rival = self.winners[node ^ 1];
            best = best.min((self.standings[rival as usize], rival));
            node /= 2;
            self.winners[node] = best.1;
        }
    }
}
