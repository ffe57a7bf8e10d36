//! Finds the points that vehicles cannot hold at once without coming too close: at sharp junctions,
//! on short segments, and where lanes cross or run side by side.

use foldhash::HashMap;
use glam::DVec3;
use indexmap::IndexSet;

use super::GuidewayLimit;

/// The most pairs of links that are compared.
const MAX_COMPARED: usize = 50_000_000;
/// The most pairs of links that are close to each other.
const MAX_CLOSE: usize = 2_000_000;
/// The share of the spacing by which two places may be closer, so that rounding makes no conflict.
const MARGIN: f64 = 1e-8;

/// Two points that follow each other on a lane, or a lone point twice.
type Link = [u32; 2];

/// The conflicts that have been found so far.
struct Conflicts<'g> {
    points: &'g [[f64; 3]],
    is_home: &'g [bool],
    /// Each has the lower number first.
    pairs: IndexSet<[u32; 2], foldhash::fast::RandomState>,
}

/// Pairs of points, such that any two vehicles that are less than `spacing` apart hold one of them,
/// or the same point. No link is as long as twice the spacing.
pub(super) fn conflicts(
    points: &[[f64; 3]],
    links: &[Link],
    is_home: &[bool],
    spacing: f64,
) -> Result<Vec<[u32; 2]>, GuidewayLimit> {
    let clear = spacing * (1.0 - MARGIN);
    let mut found = Conflicts {
        points,
        is_home,
        pairs: IndexSet::default(),
    };
    let close = found.close_links(links, clear)?;
    // Both vehicles stand.
    for &(one, other) in &close {
        for pair in pairs_of(one, other) {
            if found.distance(pair) < clear {
                found.separate(&[pair]);
            }
        }
    }
    // One of them stands.
    for &(one, other) in &close {
        for (link, ends) in [(one, other), (other, one)] {
            for point in ends {
                if distance_to_line(found.at(point), found.line(link)) < clear {
                    found.separate(&link.map(|end| [end, point]));
                }
            }
        }
    }
    // Both drive.
    for &(one, other) in &close {
        found.separate(&pairs_of(one, other));
    }
    Ok(found.pairs.into_iter().collect())
}

fn pairs_of([a, b]: Link, [c, d]: Link) -> [[u32; 2]; 4] {
    [[a, c], [a, d], [b, c], [b, d]]
}

impl Conflicts<'_> {
    fn at(&self, point: u32) -> DVec3 {
        self.points[point as usize].into()
    }

    fn line(&self, link: Link) -> [DVec3; 2] {
        link.map(|point| self.at(point))
    }

    fn distance(&self, [one, other]: [u32; 2]) -> f64 {
        self.at(one).distance(self.at(other))
    }

    /// Makes sure that one of these pairs cannot be held by two vehicles. If it adds a conflict, that
    /// is for the nearest pair with the fewest homes, since a home shuts others out for good.
    fn separate(&mut self, choices: &[[u32; 2]]) {
        let sorted = |[one, other]: [u32; 2]| [one.min(other), one.max(other)];
        let is_known = |pair: &[u32; 2]| pair[0] == pair[1] || self.pairs.contains(&sorted(*pair));
        if choices.iter().any(is_known) {
            return;
        }
        let cost = |pair: &&[u32; 2]| {
            let homes = pair.iter().filter(|point| self.is_home[**point as usize]);
            (homes.count(), self.distance(**pair).to_bits())
        };
        if let Some(best) = choices.iter().min_by_key(cost) {
            self.pairs.insert(sorted(*best));
        }
    }

    /// The pairs of links that come closer than `clear`, by a spatial hash of their middles.
    fn close_links(&self, links: &[Link], clear: f64) -> Result<Vec<(Link, Link)>, GuidewayLimit> {
        let mut cells: HashMap<[i64; 2], Vec<(Link, DVec3, f64)>> = HashMap::default();
        let mut close = Vec::new();
        let mut compared = 0;
        for &link in links {
            let line = self.line(link);
            let middle = line[0].midpoint(line[1]);
            let radius = self.distance(link) / 2.0;
            let cell = [middle.x, middle.y].map(|along| (along / (3.001 * clear)).floor() as i64);
            for step in 0..9_i64 {
                let x = cell[0].saturating_add(step % 3 - 1);
                let y = cell[1].saturating_add(step / 3 - 1);
                for &(other, other_middle, other_radius) in cells.get(&[x, y]).into_iter().flatten()
                {
                    compared += 1;
                    if middle.distance(other_middle) < radius + other_radius + clear
                        && distance_between_lines(line, self.line(other)) < clear
                    {
                        close.push((other, link));
                    }
                }
            }
            if compared > MAX_COMPARED || close.len() > MAX_CLOSE {
                return Err(GuidewayLimit::TooManyConflicts);
            }
            cells.entry(cell).or_default().push((link, middle, radius));
        }
        Ok(close)
    }
}

/// The distance from a point to a line segment.
fn distance_to_line(point: DVec3, [start, end]: [DVec3; 2]) -> f64 {
    let span = end - start;
    let share = (point - start).dot(span) / span.length_squared().max(f64::MIN_POSITIVE);
    point.distance(start + span * share.clamp(0.0, 1.0))
}

/// The least distance between two line segments. It is at an end of one, or on their common normal.
fn distance_between_lines(one: [DVec3; 2], other: [DVec3; 2]) -> f64 {
    let from_ends = [(one, other), (other, one)]
        .into_iter()
        .flat_map(|(ends, line)| ends.map(|end| distance_to_line(end, line)));
    let least = from_ends.fold(f64::INFINITY, f64::min);
    let span = one[1] - one[0];
    let other_span = other[1] - other[0];
    let normal = span.cross(other_span);
    let share = (other[0] - one[0]).cross(other_span).dot(normal) / normal.length_squared();
    // Parallel lines give no number.
    if (0.0..=1.0).contains(&share) {
        least.min(distance_to_line(one[0] + span * share, other))
    } else {
        least
    }
}
