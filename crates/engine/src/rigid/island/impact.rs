//! Impacts. A slice ends where a contact closes at speed, so each impact has its own time and
//! direction.
//!
//! An impact follows Poisson's law of restitution: the impulses that stop the approach are given
//! again, times the bounce. Joints and contacts with no bounce take part throughout. One with a
//! bounce joins in only once it is approached, so a blow runs through a row of balls.

use super::Island;
use super::contacts::{IslandContact, Surfaces};
use super::joints::Phase;
use super::row::Bound;
use crate::rigid::manifold::{ContactLoad, ContactPoint};

/// The share of a step within which contacts count as closing together.
pub const INSTANT: f64 = 0.002;
/// The limit for impacts with a bounce.
const BOUNCY_CUTS: CutLimit = CutLimit {
    cuts: 16,
    work: 256,
};
/// The limit for impacts with no bounce, which an ordinary slice stops almost as well.
const DEAD_CUTS: CutLimit = CutLimit { cuts: 8, work: 32 };
/// How many more times a blow may be handed on than there are bodies.
const SPARE_ROUNDS: usize = 8;

/// How often a step may be cut at impacts.
struct CutLimit {
    cuts: usize,
    /// The most that the cuts times the island's bodies may come to.
    work: usize,
}

impl Island<'_, '_> {
    /// Whether this step may still be cut at an impact of these surfaces.
    fn may_cut_for(&self, surfaces: &Surfaces) -> bool {
        let limit = if surfaces.bounce > 0.0 {
            BOUNCY_CUTS
        } else {
            DEAD_CUTS
        };
        self.cuts < limit.cuts.min(limit.work / self.members.len())
    }

    /// The closing speed of a point, if it is on its way to an impact.
    fn impact_speed(&self, surfaces: &Surfaces, point: &ContactPoint) -> Option<f64> {
        // A contact that gives is a spring, unless it comes to bounce.
        if self.context.physics.give > 0.0 && (surfaces.bounce == 0.0 || point.force.normal > 0.0) {
            return None;
        }
        let approach = surfaces.approach(point, &self.solver_bodies);
        surfaces
            .is_impact(approach, point, &self.solver_bodies, self.context.dt)
            .then_some(approach)
    }

    /// Whether a point strikes now. With no cuts left, one that bounces within the `coming` seconds
    /// does so early.
    fn strikes(&self, surfaces: &Surfaces, point: &ContactPoint, coming: f64) -> bool {
        let has_cuts = self.may_cut_for(surfaces);
        let is_counted = surfaces.bounce > 0.0 || has_cuts || self.cuts > 0;
        let ahead = if has_cuts || surfaces.bounce == 0.0 {
            INSTANT * self.context.dt
        } else {
            coming
        };
        is_counted
            && self
                .impact_speed(surfaces, point)
                .is_some_and(|speed| point.gap <= surfaces.slop + speed * ahead)
    }

    /// Marks the points that are on their way to an impact, and returns the seconds until the
    /// first.
    pub(super) fn next_impact(&mut self) -> f64 {
        let mut first = f64::INFINITY;
        for entry in 0..self.contacts.len() {
            for index in 0..self.contacts[entry].contact.points.len() {
                let IslandContact { contact, surfaces } = &self.contacts[entry];
                let seconds = self.time_of_impact(surfaces, &contact.points[index]);
                self.contacts[entry].contact.points[index].is_landing = seconds.is_some();
                first = first.min(seconds.unwrap_or(f64::INFINITY));
            }
        }
        first
    }

    /// The seconds until a point strikes, under steady acceleration. It is never late for convex
    /// bodies that do not turn. Where it is early, the next slice comes closer.
    fn time_of_impact(&self, surfaces: &Surfaces, point: &ContactPoint) -> Option<f64> {
        if point.gap <= surfaces.slop || !self.may_cut_for(surfaces) {
            return None;
        }
        let approach = self.impact_speed(surfaces, point)?;
        let [first, second] = surfaces
            .ends
            .map(|end| self.solver_bodies[end].acceleration());
        let squared = approach * approach + 2.0 * (first - second).dot(point.normal) * point.gap;
        let seconds = 2.0 * point.gap / (approach + squared.max(0.0).sqrt());
        Some(seconds.max(INSTANT * self.context.dt))
    }

    /// Resolves the impacts that are due before a slice of the `coming` seconds, and returns
    /// whether there were any.
    pub(super) fn resolve_impacts(&mut self, coming: f64) -> bool {
        let mut has_struck = false;
        for _ in 0..self.members.len() + SPARE_ROUNDS {
            if !self.resolve_impact_round(coming) {
                break;
            }
            has_struck = true;
        }
        has_struck
    }

    /// Resolves one round of impacts, by compression and then restitution. Returns whether there
    /// were any.
    fn resolve_impact_round(&mut self, coming: f64) -> bool {
        let is_struck = |entry: &IslandContact| {
            entry
                .contact
                .points
                .iter()
                .any(|point| self.strikes(&entry.surfaces, point, coming))
        };
        if !self.contacts.iter().any(is_struck) {
            return false;
        }
        let mut system = self.system(self.context.dt);
        self.add_joints(Phase::Impact, &mut system);
        let mut bounces = Vec::new();
        for IslandContact { contact, surfaces } in &self.contacts {
            let is_support = surfaces.bounce == 0.0 && self.context.physics.give == 0.0;
            for point in &contact.points {
                if (is_support && surfaces.is_closed(point))
                    || self.strikes(surfaces, point, coming)
                {
                    let index = surfaces.add_rows(
                        point,
                        ContactLoad::default(),
                        &self.solver_bodies,
                        &mut system,
                    );
                    bounces.push((index, surfaces.bounce));
                }
            }
        }
        system.warm_start(&mut self.solver_bodies);
        system.solve(&mut self.solver_bodies);
        if bounces.iter().any(|&(_, bounce)| bounce > 0.0) {
            for (index, bounce) in bounces {
                let row = &mut system.rows[index];
                row.bound = Bound::Between((1.0 + bounce) * row.impulse, f64::INFINITY);
            }
            system.warm_start(&mut self.solver_bodies);
            system.solve(&mut self.solver_bodies);
        }
        true
    }
}
