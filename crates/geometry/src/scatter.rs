//! Seeded random points that keep a minimum spacing.
//!
//! They are placed by dart throwing (rejection sampling), with a spatial hash for the neighbours.
//! The model asks for a count, and this spreads any count over the whole region.

use std::collections::HashMap;

use glam::{DVec2, DVec3};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Bounds, Curve, GeometryError, Heading, MAX_SCATTERED};

/// The grid that points are rounded to: centimetres.
const STEPS_PER_METRE: f64 = 100.0;
/// How many positions are drawn for one point before the region counts as full.
const MAX_TRIES_PER_POINT: usize = 2000;
/// How many positions are drawn for all points together, so that a great crowd which cannot fit is
/// refused soon.
const MAX_TRIES_IN_ALL: usize = 4 * MAX_SCATTERED;

/// A request for scattered points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scatter {
    pub count: usize,
    /// The least distance between two points.
    pub spacing: f64,
    /// The width that stays free at the sides of a rectangle or the ends of a curve.
    pub margin: f64,
    /// How far a point may lie to either side of a curve.
    pub jitter: f64,
    pub seed: u64,
}

/// Where the points are drawn from, which decides what it means when one does not fit.
#[derive(Clone, Copy)]
enum Region {
    /// All come from one region, so no later point will fit either.
    Shared,
    /// Each has a slot of its own, so a later point may still fit.
    SlotEach,
}

impl Scatter {
    /// Points anywhere in a horizontal rectangle, at the height of its `min`. Each faces in a
    /// random direction.
    pub fn in_rect(&self, rect: Bounds) -> Result<Vec<Heading>, GeometryError> {
        let first = ((rect.min.truncate() + self.margin) * STEPS_PER_METRE - 1e-6).ceil();
        let last = ((rect.max.truncate() - self.margin) * STEPS_PER_METRE + 1e-6).floor();
        if self.count > 0 && !first.cmple(last).all() {
            return Err(GeometryError::NoRoom);
        }
        self.place(Region::Shared, |_, uniform| {
            let steps = first + (DVec2::new(uniform(), uniform()) * (last - first + 1.0)).floor();
            let direction = DVec2::from_angle(uniform() * std::f64::consts::TAU).extend(0.0);
            Heading {
                position: (steps / STEPS_PER_METRE).extend(rect.min.z),
                direction,
            }
        })
    }

    /// Points spaced evenly from one end of a curve to the other, facing along it. A single point
    /// is in the middle.
    pub fn along(&self, curve: &Curve) -> Result<Vec<Heading>, GeometryError> {
        let room = curve.length() - 2.0 * self.margin;
        if self.count > 0 && room < 0.0 {
            return Err(GeometryError::NoRoom);
        }
        let gaps = self.count.saturating_sub(usize::from(!curve.is_closed()));
        self.place(Region::SlotEach, |index, uniform| {
            let share = if gaps == 0 {
                0.5
            } else {
                index as f64 / gaps as f64
            };
            let Heading {
                position,
                direction,
            } = curve.at_distance(self.margin + room * share);
            let aside = DVec3::Z.cross(direction).normalize_or(DVec3::Y)
                * self.jitter
                * (2.0 * uniform() - 1.0);
            Heading {
                position: ((position + aside) * STEPS_PER_METRE).round() / STEPS_PER_METRE + 0.0,
                direction,
            }
        })
    }

    /// Places the points one by one. `draw` proposes a position for the point with an index, from a
    /// source of uniform numbers between 0 and 1.
    fn place(
        &self,
        region: Region,
        draw: impl Fn(usize, &mut dyn FnMut() -> f64) -> Heading,
    ) -> Result<Vec<Heading>, GeometryError> {
        if self.count > MAX_SCATTERED {
            return Err(GeometryError::TooManyScattered);
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut uniform = || (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64;
        let mut taken = SpatialHash {
            spacing: self.spacing,
            cells: HashMap::new(),
        };
        let mut placed = Vec::new();
        let mut tries = MAX_TRIES_PER_POINT;
        let mut all_tries = 0..MAX_TRIES_IN_ALL;
        for index in 0..self.count {
            let found = all_tries
                .by_ref()
                .take(tries)
                .map(|_| draw(index, &mut uniform))
                .find(|spot| taken.try_insert(spot.position));
            match (found, region) {
                (Some(spot), _) => placed.push(spot),
                // The scatter has failed. It goes on only to count how many points fit.
                (None, Region::SlotEach) => tries = 1,
                (None, Region::Shared) => break,
            }
        }
        if placed.len() < self.count {
            return Err(GeometryError::Crowded {
                fitted: placed.len(),
                wanted: self.count,
            });
        }
        Ok(placed)
    }
}

/// The points so far, in cubes whose side is twice the spacing, so that a point's neighbours lie in
/// eight at most.
struct SpatialHash {
    spacing: f64,
    cells: HashMap<[i64; 3], Vec<DVec3>>,
}

impl SpatialHash {
    /// Adds the point if there is room for it, and says whether there was.
    fn try_insert(&mut self, point: DVec3) -> bool {
        if self.spacing <= 0.0 {
            return true;
        }
        // Two rounded points that are not the same are a step apart.
        let reach = self.spacing.max(0.5 / STEPS_PER_METRE);
        let cell = |point: DVec3| {
            (point / (2.0 * reach))
                .floor()
                .to_array()
                .map(|part| part as i64)
        };
        let low = cell(point - reach);
        let high = cell(point + reach);
        let columns = (low[0]..=high[0]).flat_map(|x| (low[1]..=high[1]).map(move |y| (x, y)));
        let cells = columns.flat_map(|(x, y)| (low[2]..=high[2]).map(move |z| [x, y, z]));
        let mut neighbours = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        let is_free = neighbours.all(|other| other.distance(point) >= self.spacing * (1.0 - 5e-13));
        if is_free {
            self.cells.entry(cell(point)).or_default().push(point);
        }
        is_free
    }
}
