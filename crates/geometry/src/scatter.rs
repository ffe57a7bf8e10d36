//! Seeded points that keep their distance.

use std::collections::HashMap;

use glam::{DVec2, DVec3};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Bounds, Curve, Flaw, Heading, MAX_SCATTERED};

/// Points are rounded to centimetres.
const STEPS_A_METRE: f64 = 100.0;
/// How often a place is drawn for one point before the room counts as full.
const TRIES: usize = 2000;
/// The same for all points together, so that a great crowd which cannot fit is refused soon.
const ALL_TRIES: usize = 4 * MAX_SCATTERED;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scatter {
    pub count: usize,
    /// The least distance between two points.
    pub spacing: f64,
    /// What stays free at the sides of a rectangle or the ends of a curve.
    pub margin: f64,
    /// How far a point may lie to either side of a curve.
    pub jitter: f64,
    pub seed: u64,
}

impl Scatter {
    /// Anywhere in a level rectangle, at the height of its `min`. Each point faces its own way.
    pub fn in_rect(&self, rect: Bounds) -> Result<Vec<Heading>, Flaw> {
        let first = ((rect.min.truncate() + self.margin) * STEPS_A_METRE - 1e-6).ceil();
        let last = ((rect.max.truncate() - self.margin) * STEPS_A_METRE + 1e-6).floor();
        if self.count > 0 && !first.cmple(last).all() {
            return Err(Flaw::NoRoom);
        }
        self.place(false, |_, unit| {
            let steps = first + (DVec2::new(unit(), unit()) * (last - first + 1.0)).floor();
            let direction = DVec2::from_angle(unit() * std::f64::consts::TAU).extend(0.0);
            Heading {
                position: (steps / STEPS_A_METRE).extend(rect.min.z),
                direction,
            }
        })
    }

    /// Evenly from one end of a curve to the other, facing along it. A single point is in the middle.
    pub fn along(&self, curve: &Curve) -> Result<Vec<Heading>, Flaw> {
        let room = curve.length() - 2.0 * self.margin;
        if self.count > 0 && room < 0.0 {
            return Err(Flaw::NoRoom);
        }
        let gaps = self.count.saturating_sub(usize::from(!curve.is_closed()));
        self.place(true, |index, unit| {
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
                * (2.0 * unit() - 1.0);
            Heading {
                position: ((position + aside) * STEPS_A_METRE).round() / STEPS_A_METRE + 0.0,
                direction,
            }
        })
    }

    /// `draw` offers a place for the point of that number, from numbers between 0 and 1. Where each point has its own
    /// slot, a later one may fit though an earlier one did not.
    fn place(
        &self,
        has_slots: bool,
        draw: impl Fn(usize, &mut dyn FnMut() -> f64) -> Heading,
    ) -> Result<Vec<Heading>, Flaw> {
        if self.count > MAX_SCATTERED {
            return Err(Flaw::TooManyScattered);
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut unit = || (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64;
        let mut taken = Taken {
            spacing: self.spacing,
            cells: HashMap::new(),
        };
        let mut placed = Vec::new();
        let mut tries = TRIES;
        let mut all_tries = 0..ALL_TRIES;
        for index in 0..self.count {
            match all_tries
                .by_ref()
                .take(tries)
                .map(|_| draw(index, &mut unit))
                .find(|spot| taken.take(spot.position))
            {
                Some(spot) => placed.push(spot),
                // It has failed, and only counts on.
                None if has_slots => tries = 1,
                None => break,
            }
        }
        if placed.len() < self.count {
            return Err(Flaw::Crowded {
                fitted: placed.len(),
                wanted: self.count,
            });
        }
        Ok(placed)
    }
}

/// The points so far, in cubes whose side is twice the spacing, so that a point's neighbours lie in eight at most.
struct Taken {
    spacing: f64,
    cells: HashMap<[i64; 3], Vec<DVec3>>,
}

impl Taken {
    /// Adds the point if there is room for it.
    fn take(&mut self, point: DVec3) -> bool {
        if self.spacing <= 0.0 {
            return true;
        }
        // Two rounded points that are not the same are a step apart.
        let reach = self.spacing.max(0.5 / STEPS_A_METRE);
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
