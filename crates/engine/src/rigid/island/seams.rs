//! Drops ghost collisions at seams. A body that slides toward a surface flush with the one that
//! bears it would trip over that surface's edge.

use glam::DVec3;

use super::Island;
use super::contacts::{IslandContact, Surfaces};
use super::solver_body::SolverBody;
use crate::rigid::manifold::ContactPoint;

/// The height within which surfaces are flush, in multiples of the gap at which bodies touch.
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
    /// Drops the contact points that lie on a seam.
    pub(super) fn drop_seam_points(&mut self) {
        let mut footings: Vec<Option<Footing>> = vec![None; self.members.len()];
        for IslandContact { contact, surfaces } in &self.contacts {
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
        for IslandContact { contact, surfaces } in &mut self.contacts {
            for end in 0..2 {
                let Some(Some(footing)) = footings.get(surfaces.ends[end]) else {
                    continue;
                };
                contact.points.retain(|point| {
                    !surfaces.is_on_seam(point, 1 - end, footing, &self.solver_bodies)
                });
            }
        }
    }
}

impl Surfaces<'_> {
    /// Whether a point is on an edge of the body at one `end` that does not stand out from the
    /// other's footing.
    fn is_on_seam(
        &self,
        point: &ContactPoint,
        end: usize,
        footing: &Footing,
        solver_bodies: &[SolverBody],
    ) -> bool {
        let flush = FLUSH * self.slop;
        let cosine = point.normal.dot(footing.up).abs();
        // A round body has come onto the new surface once it is nearer to that.
        let is_underfoot = cosine > 1.0 - 1e-8 || (cosine > 0.9 && point.gap <= footing.gap);
        let height = (point.at[end] - footing.at).dot(footing.up);
        if point.is_pressed() || is_underfoot || height.abs() > flush {
            return false;
        }
        let geometry = &self.bodies[end].geometry;
        let state = &solver_bodies[self.ends[end]].state;
        let above = point.at[end] + footing.up * 2.0 * flush;
        let frame = geometry.frame_at(state.center, state.turn);
        geometry.shape.distance_to_point(&frame, above, true) > 1.5 * flush
    }
}
