//! A body that slides toward a surface flush with the one that bears it would trip over the edge of that. So the points
//! on such an edge are dropped.

use glam::DVec3;

use super::Island;
use super::contacts::{Pair, Surfaces};
use super::mover::Mover;
use crate::rigid::manifold::Point;

/// Surfaces are flush within so many times the gap at which bodies touch.
const FLUSH: f64 = 10.0;

/// The point that bears a body most.
#[derive(Clone, Copy)]
struct Footing {
    at: DVec3,
    /// The normal there, toward the body.
    up: DVec3,
    gap: f64,
    force: f64,
}

impl Island<'_, '_> {
    pub(super) fn pass_over_seams(&mut self) {
        let mut footings: Vec<Option<Footing>> = vec![None; self.members.len()];
        for Pair { contact, surfaces } in &self.pairs {
            for point in contact.points.iter().filter(|point| point.is_pressed()) {
                for (end, up) in [(0, -point.normal), (1, point.normal)] {
                    let Some(footing) = footings.get_mut(surfaces.ends[end]) else {
                        continue;
                    };
                    if footing.is_none_or(|known| known.force < point.force.normal) {
                        *footing = Some(Footing {
                            at: point.at[1 - end],
                            up,
                            gap: point.gap,
                            force: point.force.normal,
                        });
                    }
                }
            }
        }
        for Pair { contact, surfaces } in &mut self.pairs {
            for end in 0..2 {
                let Some(Some(footing)) = footings.get(surfaces.ends[end]) else {
                    continue;
                };
                contact
                    .points
                    .retain(|point| !surfaces.is_on_seam(point, 1 - end, footing, &self.movers));
            }
        }
    }
}

impl Surfaces<'_> {
    /// Whether a point is on an edge of the body at one `end` that does not stand out from the other's footing.
    fn is_on_seam(&self, point: &Point, end: usize, footing: &Footing, movers: &[Mover]) -> bool {
        let flush = FLUSH * self.slop;
        let cosine = point.normal.dot(footing.up).abs();
        // A round body has come onto the new surface once it is nearer to that.
        let is_underfoot = cosine > 1.0 - 1e-8 || (cosine > 0.9 && point.gap <= footing.gap);
        if point.is_pressed()
            || is_underfoot
            || (point.at[end] - footing.at).dot(footing.up).abs() > flush
        {
            return false;
        }
        let form = &self.bodies[end].form;
        let state = &movers[self.ends[end]].state;
        let above = point.at[end] + footing.up * 2.0 * flush;
        form.shape
            .distance_to_point(&form.frame_at(state.center, state.turn), above, true)
            > 1.5 * flush
    }
}
