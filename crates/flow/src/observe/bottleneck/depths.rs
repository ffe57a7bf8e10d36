//! How far along the flow a candidate is: the depth of its strongly connected component (Kosaraju),
//! since routes may loop.

use std::cell::OnceCell;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::saturation::{Candidate, Served};
use crate::plan::Plan;

/// The depths of all elements, which are found when they are first compared.
pub struct Depths<'p, 'a> {
    plan: &'p Plan<'a>,
    of_elements: OnceCell<Vec<u32>>,
}

impl<'p, 'a> Depths<'p, 'a> {
    pub fn new(plan: &'p Plan<'a>) -> Depths<'p, 'a> {
        Depths {
            plan,
            of_elements: OnceCell::new(),
        }
    }

    /// The candidate that is furthest along the flow. Of equals, the first.
    pub fn furthest<'c>(&self, candidates: Vec<&'c Candidate>) -> Option<&'c Candidate> {
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        let candidates = candidates.into_iter().rev();
        candidates.max_by_key(|candidate| self.of(candidate.places()).max())
    }

    /// Whether loads may come to a candidate once they have come to one of these places.
    pub fn is_ahead(
        &self,
        candidate: &Candidate,
        places: impl IntoIterator<Item = Served>,
    ) -> bool {
        candidate.is_road(self.plan) || self.of(candidate.places()).max() >= self.of(places).min()
    }

    fn of(&self, places: impl IntoIterator<Item = Served>) -> impl Iterator<Item = u32> {
        let depths = self.of_elements.get_or_init(|| self.find());
        places.into_iter().map(|served| match served {
            Served::At(element) => depths[element.index()],
            // What carries loads lies between their sender and their target.
            Served::After(element) => depths[element.index()] + 1,
        })
    }

    fn find(&self) -> Vec<u32> {
        let plan = self.plan;
        let loops = plan.elements().map(|(id, _)| (id.0, id.0));
        let links = plan
            .model
            .routes
            .iter()
            .map(|route| (route.from.0, route.to.0));
        let graph = DiGraph::<(), ()>::from_edges(loops.chain(links));
        // The components come in reverse topological order, so every route into one is seen before
        // it.
        let mut depths = vec![0_u32; graph.node_count()];
        for component in kosaraju_scc(&graph).into_iter().rev() {
            let senders = component.iter().flat_map(|node| &plan.inlets[node.index()]);
            let depth = senders
                .map(|link| depths[plan.link(*link).from.index()])
                .max()
                .unwrap_or(0)
                + 2;
            for node in component {
                depths[node.index()] = depth;
            }
        }
        depths
    }
}
