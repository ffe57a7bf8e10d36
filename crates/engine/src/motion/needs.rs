//! Which moving things must be placed before a formula is worked out. Each goes by its rank in the scene's order.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use diorama_ir::{Expr, Formula, Scene, ThingId};

pub struct Needs {
    /// By thing; none for one that stands still.
    ranks: Vec<Option<u32>>,
    /// By rank: the parent, and what the thing's formulas read.
    direct: Vec<Vec<u32>>,
    /// By the address of a formula, which is kept so that no other gets it.
    known: HashMap<usize, (Arc<Expr>, Arc<[u32]>)>,
    pub all: Arc<[u32]>,
    /// What is placed at each frame, for the sake of the next.
    pub remembered: Arc<[u32]>,
}

impl Needs {
    pub fn new(
        scene: &Scene,
        movers: impl Iterator<Item = ThingId>,
        remembered: Vec<ThingId>,
    ) -> Needs {
        let movers: Vec<_> = movers.collect();
        let mut ranks = vec![None; scene.things.len()];
        for (id, rank) in movers.iter().zip(0..) {
            ranks[id.index()] = Some(rank);
        }
        let direct = |id: &ThingId| {
            let thing = &scene.things[id.index()];
            let mut read = BTreeSet::from_iter(thing.parent);
            for formula in thing.placing.formulas() {
                gather(&formula.node, scene, &mut read);
            }
            read.into_iter()
                .filter_map(|id| ranks[id.index()])
                .collect()
        };
        let direct = movers.iter().map(direct).collect();
        let all = (0..movers.len() as u32).collect();
        let mut needs = Needs {
            ranks,
            direct,
            known: HashMap::new(),
            all,
            remembered: Arc::default(),
        };
        needs.remembered = needs.of_things(remembered);
        needs
    }

    pub fn of(&mut self, formula: &Formula, scene: &Scene) -> Arc<[u32]> {
        let address = Arc::as_ptr(&formula.node).addr();
        if let Some((_, ranks)) = self.known.get(&address) {
            return ranks.clone();
        }
        let mut read = BTreeSet::new();
        gather(&formula.node, scene, &mut read);
        let ranks = self.of_things(read);
        // An engine may put a formula together anew for each step.
        if self.known.len() == self.known.capacity() {
            self.known
                .retain(|_, (node, _)| Arc::strong_count(node) > 1);
            self.known.reserve(self.known.len());
        }
        self.known
            .insert(address, (formula.node.clone(), ranks.clone()));
        ranks
    }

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

fn gather(node: &Expr, scene: &Scene, read: &mut BTreeSet<ThingId>) {
    match *node {
        Expr::Placed(thing) => _ = read.insert(thing),
        Expr::Reading(id) => {
            let (thing, reading) = scene.readings[id.index()];
            read.extend((!scene.is_measured(thing, reading)).then_some(thing));
        }
        _ => {
            for part in node.parts() {
                gather(part, scene, read);
            }
        }
    }
}
