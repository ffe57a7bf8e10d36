//! Lays out a graph of boxes from left to right along its edges.

use petgraph::unionfind::UnionFind;

/// The centres of boxes of these sizes, at least `gap` apart. Y grows with the written order, and so with each part
/// of the graph that no edge joins to the rest. The least x and y that a box reaches are 0.
pub fn layers(sizes: &[[f64; 2]], edges: &[(usize, usize)], gap: [f64; 2]) -> Vec<[f64; 2]> {
    let mut parts = UnionFind::new(sizes.len());
    for (from, to) in edges.iter() {
        _ = parts.union(*from, *to);
    }
    let mut graph = Graph::new(sizes, edges, gap);
    let mut members = indexmap::IndexMap::<usize, Vec<usize>>::new();
    for node in 0..sizes.len() {
        _ = members.entry(parts.find(node)).or_default();
    }
    for node in graph.order.iter() {
        members.entry(parts.find(*node)).or_default().push(*node);
    }
    graph.spread_along();
    let mut top = 0.0;
    for part in members.values() {
        graph.spread_across(part);
        let edge = |node: &usize, side: f64| graph.centres[*node][1] + side * sizes[*node][1] / 2.0;
        let low = part
            .iter()
            .map(|node| edge(node, -1.0))
            .fold(f64::INFINITY, f64::min);
        let high = part.iter().map(|node| edge(node, 1.0)).fold(low, f64::max);
        for node in part.iter() {
            graph.centres[*node][1] += top - low;
        }
        top += high - low + 2.0 * gap[1];
    }
    graph.centres
}

/// The place nearest to `wanted` that lies inside none of the open intervals. Upward wins a tie.
pub fn nearest_free(wanted: f64, mut taken: Vec<[f64; 2]>) -> f64 {
    const SLACK: f64 = 1e-9;
    taken.sort_by(|one, other| one[0].total_cmp(&other[0]));
    taken.dedup_by(|next, kept| {
        let is_joined = next[0] < kept[1] - SLACK;
        kept[1] = if is_joined {
            kept[1].max(next[1])
        } else {
            kept[1]
        };
        is_joined
    });
    match taken
        .iter()
        .find(|[low, high]| low + SLACK < wanted && wanted < high - SLACK)
    {
        Some(&[low, high]) if wanted - low < high - wanted - SLACK => low,
        Some(&[_, high]) => high,
        None => wanted,
    }
}

/// Without the edges that close a circle.
struct Graph<'g> {
    sizes: &'g [[f64; 2]],
    gap: [f64; 2],
    /// Each node after all that lead to it.
    order: Vec<usize>,
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
    /// Whether it and all before it lead one way only. Such nodes are set back from the one that they feed.
    feeds: Vec<bool>,
    /// The room across that it needs, with the nodes that feed it or that it alone leads to.
    breadths: Vec<f64>,
    centres: Vec<[f64; 2]>,
}

impl<'g> Graph<'g> {
    fn new(sizes: &'g [[f64; 2]], edges: &[(usize, usize)], gap: [f64; 2]) -> Graph<'g> {
        let count = sizes.len();
        let mut after = vec![Vec::new(); count];
        let mut before = vec![Vec::new(); count];
        let edges: indexmap::IndexSet<_> = edges.iter().copied().collect();
        for (from, to) in edges.iter() {
            after[*from].push(*to);
        }
        let order = forward_order(&after);
        let mut ranks = vec![0; count];
        for (rank, node) in order.iter().enumerate() {
            ranks[*node] = rank;
        }
        for (from, next) in after.iter_mut().enumerate() {
            next.retain(|to| ranks[from] < ranks[*to]);
        }
        for (from, to) in edges.iter().filter(|(from, to)| ranks[*from] < ranks[*to]) {
            before[*to].push(*from);
        }
        let mut feeds = vec![false; count];
        for &node in &order {
            feeds[node] =
                after[node].len() == 1 && before[node].iter().all(|earlier| feeds[*earlier]);
        }
        let mut breadths: Vec<f64> = sizes.iter().map(|size| size[1] + gap[1]).collect();
        for &node in order.iter().filter(|node| feeds[**node]) {
            breadths[node] =
                breadths[node].max(before[node].iter().map(|earlier| breadths[*earlier]).sum());
        }
        for &node in order.iter().rev().filter(|node| !feeds[**node]) {
            let own = after[node].iter().filter(|next| before[**next].len() == 1);
            breadths[node] = breadths[node].max(own.map(|next| breadths[*next]).sum());
        }
        Graph {
            sizes,
            gap,
            order,
            before,
            after,
            feeds,
            breadths,
            centres: vec![[0.0; 2]; count],
        }
    }

    fn apart(&self, one: usize, other: usize, axis: usize) -> f64 {
        self.sizes[one][axis].midpoint(self.sizes[other][axis]) + self.gap[axis]
    }

    fn spread_along(&mut self) {
        for &node in &self.order {
            let behind = self.before[node]
                .iter()
                .map(|one| self.centres[*one][0] + self.apart(*one, node, 0));
            self.centres[node][0] = behind.fold(self.sizes[node][0] / 2.0, f64::max);
        }
        for &node in self.order.iter().rev().filter(|node| self.feeds[**node]) {
            let fed = self.after[node][0];
            self.centres[node][0] = self.centres[fed][0] - self.apart(node, fed, 0);
        }
    }

    /// Siblings side by side, with their offsets from the middle of them all.
    fn fan(&self, siblings: &[usize]) -> Vec<(usize, f64)> {
        let mut edge = -siblings.iter().map(|one| self.breadths[*one]).sum::<f64>() / 2.0;
        let place = |one: &usize| {
            edge += self.breadths[*one];
            (*one, edge - self.breadths[*one] / 2.0)
        };
        siblings.iter().map(place).collect()
    }

    fn spread_across(&mut self, part: &[usize]) {
        let mut wishes = std::collections::HashMap::<usize, (f64, f64)>::new();
        let mut placed: Vec<usize> = Vec::new();
        let trunk = part.iter().filter(|node| !self.feeds[**node]);
        let nodes: Vec<usize> = trunk
            .chain(part.iter().rev().filter(|node| self.feeds[**node]))
            .copied()
            .collect();
        for node in nodes {
            let beside = |other: &&usize| {
                (self.centres[**other][0] - self.centres[node][0]).abs()
                    < self.apart(node, **other, 0) - 1e-6
            };
            let taken = |other: &usize| {
                [-1.0, 1.0].map(|side| self.centres[*other][1] + side * self.apart(node, *other, 1))
            };
            let wanted = wishes.get(&node).map_or(0.0, |(sum, count)| sum / count);
            let across = nearest_free(wanted, placed.iter().filter(beside).map(taken).collect());
            self.centres[node][1] = across;
            placed.push(node);
            let feeders: Vec<usize> = self.before[node]
                .iter()
                .copied()
                .filter(|one| self.feeds[*one])
                .collect();
            for (other, offset) in self
                .fan(&self.after[node])
                .into_iter()
                .chain(self.fan(&feeders))
            {
                let (sum, count) = wishes.entry(other).or_default();
                *sum = *sum + across + offset;
                *count += 1.0;
            }
        }
    }
}

/// The reverse of the order in which a depth-first search finishes, begun at the nodes that nothing leads to.
fn forward_order(after: &[Vec<usize>]) -> Vec<usize> {
    let mut is_led_to = vec![false; after.len()];
    for to in after.iter().flatten() {
        is_led_to[*to] = true;
    }
    let mut order = Vec::new();
    let mut is_seen = vec![false; after.len()];
    for root in (0..after.len())
        .filter(|node| !is_led_to[*node])
        .chain(0..after.len())
    {
        let mut trail = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            trail.push((root, after[root].iter()));
        }
        while let Some((node, rest)) = trail.last_mut() {
            match rest.find(|next| !std::mem::replace(&mut is_seen[**next], true)) {
                Some(next) => trail.push((*next, after[*next].iter())),
                None => {
                    order.push(*node);
                    trail.pop();
                }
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
