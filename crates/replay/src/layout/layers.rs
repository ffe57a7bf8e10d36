//! Lays out a graph of boxes from left to right along its edges.
//!
//! This is a layered (Sugiyama-style) layout without the search for fewer crossings, so that
//! branches keep the order in which they are written. A depth-first search breaks the cycles, the
//! longest path gives each box its x, and the barycentre of its neighbours its y.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

/// The index of the axis that edges run along.
const X: usize = 0;
/// The index of the axis across them.
const Y: usize = 1;

/// The centres of boxes of these sizes, at least `gap` apart. An edge is a pair of indices.
///
/// Y grows with the order of the boxes, and so with each connected component of the graph. The
/// least x and y that a box reaches are 0.
pub fn layers(sizes: &[[f64; 2]], edges: &[(usize, usize)], gap: [f64; 2]) -> Vec<[f64; 2]> {
    let mut graph = Graph::new(sizes, edges, gap);
    graph.assign_x();
    let mut top = 0.0;
    for component in components(&graph.order, edges) {
        graph.assign_y(&component);
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for &node in &component {
            low = low.min(graph.centres[node][Y] - sizes[node][Y] / 2.0);
            high = high.max(graph.centres[node][Y] + sizes[node][Y] / 2.0);
        }
        for &node in &component {
            graph.centres[node][Y] += top - low;
        }
        top += high - low + 2.0 * gap[Y];
    }
    graph.centres
}

/// The connected components by their lowest nodes, each with its nodes in the given order.
fn components(order: &[usize], edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(order.len());
    for &(from, to) in edges {
        sets.union(from, to);
    }
    let mut components: IndexMap<usize, Vec<usize>> = (0..order.len())
        .map(|node| (sets.find(node), Vec::new()))
        .collect();
    for &node in order {
        components.entry(sets.find(node)).or_default().push(node);
    }
    components.into_values().collect()
}

/// The number nearest to `wanted` that is inside none of the open intervals. The higher wins a tie.
pub(super) fn nearest_free(wanted: f64, mut taken: Vec<[f64; 2]>) -> f64 {
    const SLACK: f64 = 1e-9;
    taken.sort_by(|one, other| one[0].total_cmp(&other[0]));
    // Merge the intervals that overlap.
    taken.dedup_by(|next, kept| {
        let overlaps = next[0] < kept[1] - SLACK;
        if overlaps {
            kept[1] = kept[1].max(next[1]);
        }
        overlaps
    });
    let blocking = taken
        .into_iter()
        .find(|[low, high]| low + SLACK < wanted && wanted < high - SLACK);
    match blocking {
        Some([low, high]) if wanted - low < high - wanted - SLACK => low,
        Some([_, high]) => high,
        None => wanted,
    }
}

/// The graph that is being laid out, without the edges that close a cycle.
struct Graph<'g> {
    sizes: &'g [[f64; 2]],
    gap: [f64; 2],
    /// The nodes in topological order.
    order: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
    /// For each node, whether it and all before it have just one successor. A feeder is placed
    /// from the node that it feeds, so that a side line stands next to where it joins.
    is_feeder: Vec<bool>,
    /// For each node, the room along Y that it needs: a feeder together with its own feeders, and
    /// another node with the successors that only it leads to.
    breadths: Vec<f64>,
    centres: Vec<[f64; 2]>,
}

impl<'g> Graph<'g> {
    fn new(sizes: &'g [[f64; 2]], edges: &[(usize, usize)], gap: [f64; 2]) -> Graph<'g> {
        let count = sizes.len();
        let edges: IndexSet<(usize, usize)> = edges.iter().copied().collect();
        let order = reverse_postorder(count, &edges);
        let mut ranks = vec![0; count];
        for (rank, &node) in order.iter().enumerate() {
            ranks[node] = rank;
        }
        let mut successors = vec![Vec::new(); count];
        let mut predecessors = vec![Vec::new(); count];
        for (from, to) in edges {
            if ranks[from] < ranks[to] {
                successors[from].push(to);
                predecessors[to].push(from);
            }
        }

        let mut is_feeder = vec![false; count];
        for &node in &order {
            is_feeder[node] = successors[node].len() == 1
                && predecessors[node].iter().all(|&before| is_feeder[before]);
        }

        let mut breadths: Vec<f64> = sizes.iter().map(|size| size[Y] + gap[Y]).collect();
        for &node in order.iter().filter(|&&node| is_feeder[node]) {
            let feeders = predecessors[node].iter();
            let needed: f64 = feeders.map(|&feeder| breadths[feeder]).sum();
            breadths[node] = breadths[node].max(needed);
        }
        for &node in order.iter().rev().filter(|&&node| !is_feeder[node]) {
            let branches = successors[node]
                .iter()
                .filter(|&&next| predecessors[next].len() == 1);
            let needed: f64 = branches.map(|&next| breadths[next]).sum();
            breadths[node] = breadths[node].max(needed);
        }
        Graph {
            sizes,
            gap,
            order,
            predecessors,
            successors,
            is_feeder,
            breadths,
            centres: vec![[0.0; 2]; count],
        }
    }

    /// The least distance along an axis between the centres of two nodes that keeps them apart.
    fn spacing(&self, one: usize, other: usize, axis: usize) -> f64 {
        self.sizes[one][axis].midpoint(self.sizes[other][axis]) + self.gap[axis]
    }

    /// Puts each node just after the last of its predecessors, and then each feeder just before
    /// the node that it feeds.
    fn assign_x(&mut self) {
        for &node in &self.order {
            let mut x = self.sizes[node][X] / 2.0;
            for &before in &self.predecessors[node] {
                x = x.max(self.centres[before][X] + self.spacing(before, node, X));
            }
            self.centres[node][X] = x;
        }
        for &node in self.order.iter().rev() {
            if self.is_feeder[node] {
                let fed = self.successors[node][0];
                self.centres[node][X] = self.centres[fed][X] - self.spacing(node, fed, X);
            }
        }
    }

    /// Puts each node of a component at the free y nearest to the mean of those that its placed
    /// neighbours propose for it. The feeders come last, from right to left.
    fn assign_y(&mut self, component: &[usize]) {
        let trunk = component.iter().filter(|&&node| !self.is_feeder[node]);
        let feeders = component.iter().rev().filter(|&&node| self.is_feeder[node]);
        let nodes: Vec<usize> = trunk.chain(feeders).copied().collect();
        // For each node, the sum and the number of the proposals.
        let mut proposals = HashMap::<usize, (f64, f64)>::new();
        for (placed, &node) in nodes.iter().enumerate() {
            let wanted = proposals.get(&node).map_or(0.0, |(sum, count)| sum / count);
            let y = nearest_free(wanted, self.blocked_ranges(node, &nodes[..placed]));
            self.centres[node][Y] = y;

            let mut feeders = self.predecessors[node].clone();
            feeders.retain(|&before| self.is_feeder[before]);
            for neighbours in [&self.successors[node], &feeders] {
                for (neighbour, offset) in self.fan_out(neighbours) {
                    let (sum, count) = proposals.entry(neighbour).or_default();
                    *sum = *sum + y + offset;
                    *count += 1.0;
                }
            }
        }
    }

    /// The ranges of y in which a node would be too near to one of these others.
    fn blocked_ranges(&self, node: usize, others: &[usize]) -> Vec<[f64; 2]> {
        let mut ranges = Vec::new();
        for &other in others {
            let [x, y] = self.centres[other];
            if (x - self.centres[node][X]).abs() < self.spacing(node, other, X) - 1e-6 {
                let spacing = self.spacing(node, other, Y);
                ranges.push([y - spacing, y + spacing]);
            }
        }
        ranges
    }

    /// Sets siblings side by side, and gives each with its offset from the middle of them all.
    fn fan_out(&self, siblings: &[usize]) -> Vec<(usize, f64)> {
        let total: f64 = siblings.iter().map(|&node| self.breadths[node]).sum();
        let mut edge = -total / 2.0;
        let mut offsets = Vec::new();
        for &node in siblings {
            edge += self.breadths[node];
            offsets.push((node, edge - self.breadths[node] / 2.0));
        }
        offsets
    }
}

/// The nodes in the reverse of the order in which a depth-first search finishes them. Only an edge
/// that closes a cycle goes backward in it. The search begins at the nodes that nothing leads to.
fn reverse_postorder(count: usize, edges: &IndexSet<(usize, usize)>) -> Vec<usize> {
    let mut successors = vec![Vec::new(); count];
    let mut has_predecessor = vec![false; count];
    for &(from, to) in edges {
        successors[from].push(to);
        has_predecessor[to] = true;
    }
    let starts = (0..count).filter(|&node| !has_predecessor[node]);
    let mut order = Vec::new();
    let mut is_seen = vec![false; count];
    for root in starts.chain(0..count) {
        if is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        let mut stack = vec![(root, successors[root].iter())];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| !is_seen[next]) {
                is_seen[next] = true;
                stack.push((next, successors[next].iter()));
            } else {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::layers;

    #[test]
    fn a_fork_is_symmetric_and_joins_again_in_line() {
        let centres = layers(
            &[[2.0, 1.0]; 4],
            &[(0, 1), (0, 2), (1, 3), (2, 3), (3, 0)],
            [1.0, 1.0],
        );
        assert_eq!(centres, [[1.0, 1.5], [4.0, 0.5], [4.0, 2.5], [7.0, 1.5]]);
    }

    #[test]
    fn a_feeder_stands_next_to_what_it_feeds() {
        let centres = layers(&[[2.0, 1.0]; 4], &[(0, 1), (1, 2), (3, 2)], [1.0, 1.0]);
        assert_eq!(centres, [[1.0, 0.5], [4.0, 0.5], [7.0, 1.5], [4.0, 2.5]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(6),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_two_boxes_overlap(
            sizes in prop::collection::vec([0.1..12.0, 0.1..5.0], 12),
            edges in prop::collection::vec((0..12_usize, 0..12_usize), 0..24),
        ) {
            let centres = layers(&sizes, &edges, [0.5, 0.5]);
            for (one, other) in (0..12).flat_map(|one| (0..one).map(move |other| (one, other))) {
                let gap = |axis: usize| {
                    (centres[one][axis] - centres[other][axis]).abs() - (sizes[one][axis] + sizes[other][axis]) / 2.0
                };
                prop_assert!(gap(0).max(gap(1)) > 0.499);
            }
        }
    }
}
