//! The order in which a tour visits its nodes: a travelling salesman's path between two fixed ends.

/// The most nodes for which the shortest order is exact.
const MAX_EXACT: usize = 12;

/// The lengths of the ways between the places of a tour. Place 0 is its start, and the last its
/// end. The two directions may differ.
pub struct Lengths {
    places: usize,
    /// For each goal, the length from each place.
    by_goal: Vec<u64>,
}

impl Lengths {
    pub fn new(places: usize, by_goal: Vec<u64>) -> Lengths {
        Lengths { places, by_goal }
    }

    fn of(&self, from: usize, to: usize) -> u64 {
        self.by_goal[to * self.places + from]
    }

    /// The places between the ends, by the nearest-neighbour rule. The first listed wins a tie.
    pub fn nearest_first(&self) -> Vec<usize> {
        let mut left: Vec<_> = (1..self.places - 1).collect();
        let mut order = Vec::with_capacity(left.len());
        let mut here = 0;
        while let Some(next) = (0..left.len()).min_by_key(|index| self.of(here, left[*index])) {
            here = left.remove(next);
            order.push(here);
        }
        order
    }

    /// The places between the ends in the shortest order, or for many in one that is nearly so.
    pub fn shortest(&self) -> Vec<usize> {
        if self.places - 2 <= MAX_EXACT {
            self.held_karp()
        } else {
            self.two_opt(self.nearest_first())
        }
    }

    /// The dynamic programme of Held and Karp. It runs backwards, so that of equal tours the one
    /// that keeps to the list for longest can be read off forwards.
    fn held_karp(&self) -> Vec<usize> {
        let count = self.places - 2;
        let members = |mut set: usize| {
            std::iter::from_fn(move || {
                let bit = (set != 0).then(|| set.trailing_zeros() as usize)?;
                set &= set - 1;
                Some(bit)
            })
        };
        // Bit k stands for the place k + 1. At `set * count + k` is the least length from that
        // place through all of the set to the end.
        let mut rest = vec![0; count << count];
        let by_way_of = |rest: &[u64], from: usize, set: usize, next: usize| {
            self.of(from, next + 1) + rest[(set & !(1 << next)) * count + next]
        };
        let all = (1 << count) - 1;
        for set in 0..=all {
            for bit in members(all & !set) {
                let ways = members(set).map(|next| by_way_of(&rest, bit + 1, set, next));
                let least = ways.min();
                rest[set * count + bit] = least.unwrap_or_else(|| self.of(bit + 1, count + 1));
            }
        }
        let mut order = Vec::with_capacity(count);
        let mut set = all;
        let mut here = 0;
        while let Some(next) = members(set).min_by_key(|next| by_way_of(&rest, here, set, *next)) {
            set &= !(1 << next);
            here = next + 1;
            order.push(here);
        }
        order
    }

    /// Reverses parts of an order for as long as that makes it shorter.
    fn two_opt(&self, order: Vec<usize>) -> Vec<usize> {
        let end = self.places - 1;
        let mut tour = [&[0], &order[..], &[end]].concat();
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for first in 1..end {
                // The lengths from `first` to `last`, as it is and reversed.
                let mut forward = 0;
                let mut backward = 0;
                for last in first + 1..end {
                    forward += self.of(tour[last - 1], tour[last]);
                    backward += self.of(tour[last], tour[last - 1]);
                    let [before, after] = [tour[first - 1], tour[last + 1]];
                    let old = self.of(before, tour[first]) + forward + self.of(tour[last], after);
                    let new = self.of(before, tour[last]) + backward + self.of(tour[first], after);
                    if new < old {
                        tour[first..=last].reverse();
                        std::mem::swap(&mut forward, &mut backward);
                        has_improved = true;
                    }
                }
            }
        }
        tour[1..end].to_vec()
    }
}

#[cfg(test)]
mod tests {
    use diorama_formula::random::Stream;

    use super::*;

    /// Lengths that differ by direction.
    fn random_lengths(inner: usize, seed: u64) -> Lengths {
        let mut stream = Stream::new(seed, 0, &["tour"]);
        let places = inner + 2;
        let lengths = (0..places * places).map(|_| stream.below(50));
        Lengths::new(places, lengths.collect())
    }

    fn total(lengths: &Lengths, order: &[usize]) -> u64 {
        let tour = [&[0], order, &[lengths.places - 1]].concat();
        tour.windows(2).map(|leg| lengths.of(leg[0], leg[1])).sum()
    }

    fn orders_of(places: &[usize]) -> Vec<Vec<usize>> {
        if places.is_empty() {
            return vec![Vec::new()];
        }
        let mut orders = Vec::new();
        for index in 0..places.len() {
            let mut others = places.to_vec();
            let first = others.remove(index);
            for rest in orders_of(&others) {
                orders.push([&[first], &rest[..]].concat());
            }
        }
        orders
    }

    #[test]
    fn a_small_tour_is_the_first_of_the_shortest_of_all_orders() {
        for seed in 0..28 {
            let inner = seed as usize % 7;
            let lengths = random_lengths(inner, seed);
            let orders = orders_of(&Vec::from_iter(1..=inner));
            let best = orders.into_iter().min_by_key(|it| total(&lengths, it));
            assert_eq!(Some(lengths.shortest()), best);
        }
    }

    #[test]
    fn no_reversal_shortens_a_large_tour() {
        for seed in 0..10 {
            let lengths = random_lengths(20, seed);
            let order = lengths.shortest();
            let length = total(&lengths, &order);
            assert!(length <= total(&lengths, &lengths.nearest_first()));
            for first in 0..20 {
                assert!(order.contains(&(first + 1)));
                for last in first..20 {
                    let mut other = order.clone();
                    other[first..=last].reverse();
                    assert!(total(&lengths, &other) >= length);
                }
            }
        }
    }
}
