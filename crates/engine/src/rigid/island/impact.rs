//! Impacts. A part of a step ends where a contact closes at speed, so each impact has its own time and direction.
//!
//! An impact follows Poisson's law: the impulses that stop the approach are given again, times the bounce. Joints and
//! contacts with no bounce take part throughout. One with a bounce joins in only once it is approached, so a blow runs
//! through a row of balls.

use super::Island;
use super::contacts::{Pair, Surfaces};
use super::joints::Stage;
use super::row::Bound;
use crate::rigid::manifold::{Load, Point};

/// Contacts that close within this share of a step close together.
pub const INSTANT: f64 = 0.002;
/// A step is cut for impacts with a bounce at most so often, and less if that times its bodies would pass the second.
const BOUNCY_CUTS: (usize, usize) = (16, 256);
/// The same for those with none, which the parts of a step stop almost as well.
const DEAD_CUTS: (usize, usize) = (8, 32);
/// A blow may be handed on once for each body, and so many times more.
const SPARE_ROUNDS: usize = 8;

impl Island<'_, '_> {
    fn may_cut_for(&self, surfaces: &Surfaces) -> bool {
        let (most, work) = if surfaces.bounce > 0.0 {
            BOUNCY_CUTS
        } else {
            DEAD_CUTS
        };
        self.cuts < most.min(work / self.members.len())
    }

    /// The speed of a point that is on its way to an impact.
    fn hard_approach(&self, surfaces: &Surfaces, point: &Point) -> Option<f64> {
        // A contact that gives is a spring, unless it comes to bounce.
        if self.setting.laws.give > 0.0 && (surfaces.bounce == 0.0 || point.force.normal > 0.0) {
            return None;
        }
        let approach = surfaces.approach(point, &self.movers);
        surfaces
            .is_hard(approach, point, &self.movers, self.setting.span)
            .then_some(approach)
    }

    /// Whether a point strikes now. With no cuts left, one that bounces within the `coming` seconds does so early.
    fn strikes(&self, surfaces: &Surfaces, point: &Point, coming: f64) -> bool {
        let has_cuts = self.may_cut_for(surfaces);
        let is_counted = surfaces.bounce > 0.0 || has_cuts || self.cuts > 0;
        let ahead = if has_cuts || surfaces.bounce == 0.0 {
            INSTANT * self.setting.span
        } else {
            coming
        };
        is_counted
            && self
                .hard_approach(surfaces, point)
                .is_some_and(|speed| point.gap <= surfaces.slop + speed * ahead)
    }

    /// Marks the points that are on their way to an impact, and gives the seconds until the first.
    pub(super) fn next_impact(&mut self) -> f64 {
        let mut first = f64::INFINITY;
        for pair in 0..self.pairs.len() {
            for place in 0..self.pairs[pair].contact.points.len() {
                let Pair { contact, surfaces } = &self.pairs[pair];
                let seconds = self.time_of_impact(surfaces, &contact.points[place]);
                self.pairs[pair].contact.points[place].is_landing = seconds.is_some();
                first = first.min(seconds.unwrap_or(f64::INFINITY));
            }
        }
        first
    }

    /// It is never late for convex bodies that do not turn. Where it is early, the next part comes closer.
    fn time_of_impact(&self, surfaces: &Surfaces, point: &Point) -> Option<f64> {
        if point.gap <= surfaces.slop || !self.may_cut_for(surfaces) {
            return None;
        }
        let approach = self.hard_approach(surfaces, point)?;
        let [first, second] = surfaces.ends.map(|end| self.movers[end].acceleration());
        let squared = approach * approach + 2.0 * (first - second).dot(point.normal) * point.gap;
        let seconds = 2.0 * point.gap / (approach + squared.max(0.0).sqrt());
        Some(seconds.max(INSTANT * self.setting.span))
    }

    /// Makes the impacts that are due before a part of the `coming` seconds, and says whether there were any.
    pub(super) fn strike(&mut self, coming: f64) -> bool {
        let rounds = 0..self.members.len() + SPARE_ROUNDS;
        rounds.take_while(|_| self.strike_once(coming)).count() > 0
    }

    fn strike_once(&mut self, coming: f64) -> bool {
        let is_struck = |pair: &Pair| {
            pair.contact
                .points
                .iter()
                .any(|point| self.strikes(&pair.surfaces, point, coming))
        };
        if !self.pairs.iter().any(is_struck) {
            return false;
        }
        let mut system = self.system(self.setting.span);
        self.add_joints(Stage::Impact, &mut system);
        let mut bounces = Vec::new();
        for Pair { contact, surfaces } in &self.pairs {
            let is_support = surfaces.bounce == 0.0 && self.setting.laws.give == 0.0;
            for point in &contact.points {
                if (is_support && surfaces.is_closed(point))
                    || self.strikes(surfaces, point, coming)
                {
                    bounces.push((
                        surfaces.add_rows(point, Load::default(), &self.movers, &mut system),
                        surfaces.bounce,
                    ));
                }
            }
        }
        system.warm_start(&mut self.movers);
        system.solve(&mut self.movers);
        if bounces.iter().any(|&(_, bounce)| bounce > 0.0) {
            for (place, bounce) in bounces {
                let row = &mut system.rows[place];
                row.bound = Bound::Between((1.0 + bounce) * row.impulse, f64::INFINITY);
            }
            system.warm_start(&mut self.movers);
            system.solve(&mut self.movers);
        }
        true
    }
}
