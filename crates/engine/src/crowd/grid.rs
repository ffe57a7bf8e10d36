//! Neighbour search on a uniform grid. Points are sorted by cell, so the grid needs no bounds and
//! no table of empty cells.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

/// The bits of a cell's number along one axis. Points further out share the last cell, which costs
/// time and changes no answer.
const BITS: u32 = 21;
/// The difference in number between cells that are adjacent along Y.
const ROW: u64 = 1 << BITS;
/// The difference in number between cells that are adjacent along Z.
const LAYER: u64 = ROW << BITS;
/// The number of points that a thread takes at a time. Fewer are not worth a second thread.
pub const CHUNK: usize = 512;

/// Points, sorted by their cells. A point's *rank* is its position in that order.
#[derive(Default)]
pub struct Grid {
    /// Each point's cell and its original index, by rank. Cells are numbered along X, then Y, then
    /// Z.
    entries: Vec<(u64, u32)>,
}

impl Grid {
    /// Sorts points into cells that are `reach` wide, and counted from `origin`.
    pub fn sort_into_cells<T: Sync>(
        &mut self,
        points: &[T],
        position: impl Fn(&T) -> DVec3 + Sync,
        origin: DVec3,
        reach: f64,
    ) {
        // A little wider, so that rounding puts no neighbour two cells away.
        let per_cell = 1.0 / (reach * (1.0 + 1e-6)).max(1e-9);
        let cell = |point: DVec3| {
            let cell = (point - origin) * per_cell + (ROW / 2) as f64 + 0.5;
            let [x, y, z] = cell
                .to_array()
                .map(|part| u64::from((part as u32).clamp(1, ROW as u32 - 2)));
            z * LAYER + y * ROW + x
        };
        let entries = points.par_iter().enumerate().with_min_len(8 * CHUNK);
        entries
            .map(|(index, point)| (cell(position(point)), index as u32))
            .collect_into_vec(&mut self.entries);
        self.entries
            .par_sort_unstable_by_key(|&(cell, index)| u128::from(cell) << 32 | u128::from(index));
    }

    /// The original index of each point, by rank.
    pub fn sources(&self) -> impl IndexedParallelIterator<Item = usize> {
        self.entries
            .par_iter()
            .with_min_len(8 * CHUNK)
            .map(|&(_, index)| index as usize)
    }

    pub fn has_cell_with_more_than(&self, limit: usize) -> bool {
        self.entries
            .iter()
            .zip(self.entries.iter().skip(limit))
            .any(|(first, last)| first.0 == last.0)
    }

    /// Starts a search for the neighbours of points, in order of rank.
    pub fn sweep(&self) -> NeighbourSweep<'_> {
        let layer = |entry: Option<&(u64, u32)>| entry.map(|(cell, _)| cell / LAYER);
        let is_flat = layer(self.entries.first()) == layer(self.entries.last());
        NeighbourSweep {
            entries: &self.entries,
            cell: None,
            rows: vec![0..0; if is_flat { 3 } else { 9 }],
            found: Vec::new(),
        }
    }
}

/// A cursor that finds the neighbours of one point after another, in order of rank.
pub struct NeighbourSweep<'g> {
    entries: &'g [(u64, u32)],
    /// The cell of the last point.
    cell: Option<u64>,
    /// The ranks in each row of three cells round `cell`. These ranges only ever move forward.
    rows: Vec<Range<usize>>,
    /// A buffer for the answer.
    found: Vec<u32>,
}

impl NeighbourSweep<'_> {
    /// The ranks of the other points within `reach` of one. `sorted` has the points by rank.
    pub fn near<T>(
        &mut self,
        sorted: &[T],
        position: impl Fn(&T) -> DVec3,
        rank: usize,
        reach: f64,
    ) -> &mut [u32] {
        self.move_to(self.entries[rank].0);
        let center = position(&sorted[rank]);
        let limit = reach * reach;
        let mut count = 0;
        let found = &mut self.found[..];
        for row in &self.rows {
            for (other, point) in row.clone().zip(&sorted[row.clone()]) {
                // No branch, since a third of the answers would be mispredicted.
                found[count] = other as u32;
                let is_near = position(point).distance_squared(center) <= limit;
                count += usize::from(is_near & (other != rank));
            }
        }
        &mut found[..count]
    }

    /// Moves `rows` to the surroundings of a cell: by binary search the first time, and then by
    /// scanning on.
    fn move_to(&mut self, cell: u64) {
        let is_first = match self.cell.replace(cell) {
            Some(last) if last == cell => return,
            last => last.is_none(),
        };
        let middles =
            [cell, cell - LAYER, cell + LAYER].map(|middle| [middle - ROW, middle, middle + ROW]);
        let first_from = |from: usize, cell: u64| {
            if is_first {
                return self.entries.partition_point(|entry| entry.0 < cell);
            }
            let passed = self.entries[from..]
                .iter()
                .take_while(|entry| entry.0 < cell);
            from + passed.count()
        };
        for (row, middle) in self.rows.iter_mut().zip(middles.as_flattened()) {
            *row = first_from(row.start, middle - 1)..first_from(row.end, middle + 2);
        }
        let candidates = self.rows.iter().map(Range::len).sum();
        self.found.resize(self.found.len().max(candidates), 0);
    }
}

/// The least distance between two of the points, if there are two.
pub fn least_distance(points: &[DVec3]) -> Option<f64> {
    // Some pairs give a bound, and cells of that width hold few points each, as in Rabin's method.
    let partners = |index: usize| [index - 1, (index.wrapping_mul(0x9e37_79b9) >> 7) % index];
    let pairs = (1..points.len()).flat_map(|index| partners(index).map(|other| (index, other)));
    let bound = pairs
        .map(|(one, other)| points[one].distance_squared(points[other]))
        .reduce(f64::min)?
        .sqrt();
    if bound == 0.0 {
        return Some(0.0);
    }
    let mut grid = Grid::default();
    let extent = points
        .iter()
        .map(|point| (*point - points[0]).abs().max_element())
        .fold(0.0, f64::max);
    // The median is not thrown by a stray.
    let origin = [0, 1, 2].map(|axis| {
        let mut parts: Vec<f64> = points
            .iter()
            .step_by(points.len() / 32 + 1)
            .map(|point| point[axis])
            .collect();
        parts.sort_by(f64::total_cmp);
        parts[parts.len() / 2]
    });
    let cell_width = bound.max((extent / ROW as f64 * 4.0).min(0.01));
    grid.sort_into_cells(points, |point| *point, origin.into(), cell_width);
    let sorted: Vec<DVec3> = grid.sources().map(|source| points[source]).collect();
    let mut sweep = grid.sweep();
    let mut least = bound;
    for (rank, point) in sorted.iter().enumerate() {
        let near = sweep.near(&sorted, |point| *point, rank, least);
        least = near
            .iter()
            .map(|&other| sorted[other as usize].distance(*point))
            .fold(least, f64::min);
    }
    Some(least)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Whole steps put points on each other and on the borders of cells; the strays are past the
    /// last cell.
    fn points() -> impl Strategy<Value = Vec<DVec3>> {
        let part = || {
            prop_oneof![
                6 => -6.0..6.0_f64,
                6 => (-8..8).prop_map(|halves| f64::from(halves) / 2.0),
                1 => (-2.0..2.0_f64).prop_map(|near| near + 1e8_f64.copysign(near)),
            ]
        };
        (
            prop::collection::vec([part(), part(), part()], 0..80),
            any::<bool>(),
        )
            .prop_map(|(points, is_flat)| {
                points
                    .into_iter()
                    .map(|[x, y, z]| DVec3::new(x, y, if is_flat { 1.0 } else { z }))
                    .collect()
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

        #[test]
        fn the_grid_finds_the_same_neighbours_as_a_search_of_all_pairs(
            points in points(),
            reach in prop_oneof![Just(0.0), Just(0.5), Just(1.0), Just(f64::INFINITY), 0.1..8.0],
            stride in 1..4_usize,
            first in 0..40_usize,
        ) {
            let mut grid = Grid::default();
            grid.sort_into_cells(&points, |point| *point, DVec3::ZERO, reach);
            let sources: Vec<usize> = grid.sources().collect();
            let sorted: Vec<DVec3> = sources.iter().map(|&source| points[source]).collect();
            let mut sweep = grid.sweep();
            for rank in (first.min(points.len() / 2)..points.len()).step_by(stride) {
                let near = sweep.near(&sorted, |point| *point, rank, reach);
                let mut found: Vec<usize> = near.iter().map(|&other| sources[other as usize]).collect();
                found.sort_unstable();
                let is_near = |other: &usize| points[*other].distance_squared(sorted[rank]) <= reach * reach;
                let all: Vec<usize> = (0..points.len()).filter(|other| *other != sources[rank]).filter(is_near).collect();
                prop_assert_eq!(found, all);
            }
        }

        #[test]
        fn the_least_distance_is_that_of_a_search_of_all_pairs(points in points()) {
            let pairs = (0..points.len()).flat_map(|one| (0..one).map(move |other| (one, other)));
            let least = pairs.map(|(one, other)| points[one].distance(points[other])).reduce(f64::min);
            prop_assert_eq!(least_distance(&points), least);
        }
    }
}
