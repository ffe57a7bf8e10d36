//! Which moving things must be placed before a formula is evaluated.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use diorama_ir::{Expr, Formula, Scene, ThingId};

/// The dependency graph of the moving things. Each is known by its rank in the scene's order, so
/// ascending ranks are a topological order.
pub struct Dependencies {
    /// The rank of each thing, or none for one that stands still.
    ranks: Vec<Option<u32>>,
    /// What each rank depends on directly: its parent, and what its formulas read.
    direct: Vec<Vec<u32>>,
    /// A cache of [`Dependencies::of`], by the address of the expression. It holds on to the
    /// expression, so that no other gets that address.
    cache: HashMap<usize, (Arc<Expr>, Arc<[u32]>)>,
    /// Every rank.
    pub all: Arc<[u32]>,
    /// The ranks that are placed at each frame, because the next frame starts from them.
    pub per_frame: Arc<[u32]>,
}

impl Dependencies {
    pub fn new(
        scene: &Scene,
        moving_things: impl Iterator<Item = ThingId>,
        per_frame: Vec<ThingId>,
    ) -> Dependencies {
        let moving_things: Vec<_> = moving_things.collect();
        let mut ranks = vec![None; scene.things.len()];
        for (id, rank) in moving_things.iter().zip(0..) {
            ranks[id.index()] = Some(rank);
        }
        let direct = |id: &ThingId| {
            let thing = &scene.things[id.index()];
            let mut read = BTreeSet::from_iter(thing.parent);
            for formula in thing.placing.formulas() {
                add_things_read(&formula.node, scene, &mut read);
            }
            read.into_iter()
                .filter_map(|id| ranks[id.index()])
                .collect()
        };
        let direct = moving_things.iter().map(direct).collect();
        let all = (0..moving_things.len() as u32).collect();
        let mut dependencies = Dependencies {
            ranks,
            direct,
            cache: HashMap::new(),
            all,
            per_frame: Arc::default(),
        };
        dependencies.per_frame = dependencies.of_things(per_frame);
        dependencies
    }

    /// The ranks that a formula depends on, directly or not, in ascending order.
    pub fn of(&mut self, formula: &Formula, scene: &Scene) -> Arc<[u32]> {
        let address = Arc::as_ptr(&formula.node).addr();
        if let Some((_, ranks)) = self.cache.get(&address) {
            return ranks.clone();
        }
        let mut read = BTreeSet::new();
        add_things_read(&formula.node, scene, &mut read);
        let ranks = self.of_things(read);
        // An engine may build a new formula for each step, so evict those that nobody else holds.
        if self.cache.len() == self.cache.capacity() {
            self.cache
                .retain(|_, (node, _)| Arc::strong_count(node) > 1);
            self.cache.reserve(self.cache.len());
        }
        self.cache
            .insert(address, (formula.node.clone(), ranks.clone()));
        ranks
    }

    /// The ranks of these things and of all that they depend on: the transitive closure.
    fn of_things(&self, things: impl IntoIterator<Item = ThingId>) -> Arc<[u32]> {
        let mut pending: Vec<u32> = things
            .into_iter()
            .filter_map(|id| self.ranks[id.index()])
            .collect();
        let mut found = BTreeSet::new();
        while let Some(rank) = pending.pop() {
            if found.insert(rank) {
                pending.extend(&self.direct[rank as usize]);
            }
        }
        found.into_iter().collect()
    }
}

/// Adds the things whose placements an expression reads. A measured velocity comes from the last
/// frame, and needs none.
fn add_things_read(node: &Expr, scene: &Scene, read: &mut BTreeSet<ThingId>) {
    match *node {
        Expr::Placed(thing) => {
            read.insert(thing);
        }
        Expr::Reading(id) => {
            let (thing, reading) = scene.readings[id.index()];
            if !scene.is_measured(thing, reading) {
                read.insert(thing);
            }
        }
        _ => {
            for part in node.parts() {
                add_things_read(part, scene, read);
            }
        }
    }
}
