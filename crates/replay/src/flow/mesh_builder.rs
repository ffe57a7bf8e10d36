//! Builds one mesh from simple solids.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use diorama_geometry::{Mesh, Placement, Shape};
use glam::{DQuat, DVec2, DVec3};

/// The corners of a square round the origin, anticlockwise.
pub const CORNERS: [DVec2; 4] = [
    DVec2::new(1.0, 1.0),
    DVec2::new(-1.0, 1.0),
    DVec2::new(-1.0, -1.0),
    DVec2::new(1.0, -1.0),
];

/// A mesh in the making. Each method adds closed solids, which may overlap. A `base` is the middle
/// of a solid's underside.
#[derive(Default)]
pub struct MeshBuilder {
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl MeshBuilder {
    /// The mesh, or `None` if nothing has been added.
    pub fn finish(self) -> Option<Shape> {
        let mesh = Mesh::new(self.points, self.triangles).ok()?;
        Some(Shape::Mesh(Arc::new(mesh)))
    }

    /// Adds a solid through rings of equally many points. Each ring is convex, and anticlockwise as
    /// seen from the next.
    fn loft(&mut self, rings: &[Vec<DVec3>]) {
        let sides = rings.first().map_or(0, Vec::len) as u32;
        let first_ring = self.points.len() as u32;
        self.points.extend(rings.iter().flatten());
        let last_ring = self.points.len() as u32 - sides;
        // The walls have two triangles between each edge of a ring and that of the next ring.
        for corner in first_ring..last_ring {
            let closes_ring = (corner - first_ring + 1).is_multiple_of(sides);
            let next = if closes_ring {
                corner + 1 - sides
            } else {
                corner + 1
            };
            self.triangles.extend([
                [corner, next, next + sides],
                [corner, next + sides, corner + sides],
            ]);
        }
        // The two ends are triangle fans.
        for corner in 2..sides {
            self.triangles.extend([
                [first_ring, first_ring + corner, first_ring + corner - 1],
                [last_ring, last_ring + corner - 1, last_ring + corner],
            ]);
        }
    }

    /// Adds an upright prism on a convex, anticlockwise outline round `base`.
    fn prism(&mut self, base: DVec3, outline: &[DVec2], height: f64) {
        let ring = |z: f64| outline.iter().map(|point| base + point.extend(z)).collect();
        self.loft(&[ring(0.0), ring(height)]);
    }

    /// Adds a box.
    pub fn block(&mut self, base: DVec3, size: impl Into<DVec3>) {
        let size: DVec3 = size.into();
        let outline = CORNERS.map(|corner| corner * size.truncate() / 2.0);
        self.prism(base, &outline, size.z);
    }

    /// Adds a box with rounded upright edges and a bevelled top.
    pub fn rounded_block(&mut self, base: DVec3, size: impl Into<DVec3>) {
        let size: DVec3 = size.into();
        let radius = (size.x.min(size.y) / 4.0).min(0.09);
        let bevel = (radius / 3.0).min(size.z / 3.0);
        let ring = |z: f64, inset: f64| {
            let mut points = Vec::new();
            for (quarter, corner) in CORNERS.into_iter().enumerate() {
                let arc_centre = corner * (size.truncate() / 2.0 - radius);
                for step in 0..4_u32 {
                    let angle = FRAC_PI_2 * (quarter as f64 + f64::from(step) / 3.0);
                    let point = arc_centre + DVec2::from_angle(angle) * (radius - inset);
                    points.push(base + point.extend(z));
                }
            }
            points
        };
        self.loft(&[
            ring(0.0, 0.0),
            ring(size.z - bevel, 0.0),
            ring(size.z, bevel),
        ]);
    }

    /// Adds an upright solid of revolution, from a profile of (radius, height) pairs that rise.
    pub fn lathe(&mut self, base: DVec3, profile: &[(f64, f64)]) {
        self.lathe_about(&Placement::new(base, DQuat::IDENTITY, DVec3::ONE), profile);
    }

    /// Adds a solid of revolution about the Z axis of a placement.
    pub fn lathe_about(&mut self, placement: &Placement, profile: &[(f64, f64)]) {
        const SIDES: u32 = 16;
        let ring = |&(radius, z): &(f64, f64)| {
            (0..SIDES)
                .map(|side| DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)))
                .map(|outward| placement.point((outward * radius).extend(z)))
                .collect()
        };
        let rings: Vec<Vec<DVec3>> = profile.iter().map(ring).collect();
        self.loft(&rings);
    }

    /// Adds a bar along a line, mitred at its corners. Its section spans the range `leftward`, to
    /// the left of the line, and the range `upward`.
    pub fn rail(&mut self, line: &[DVec3], leftward: [f64; 2], upward: [f64; 2]) {
        // For each segment, the level direction to its left.
        let lefts: Vec<DVec3> = line
            .windows(2)
            .map(|pair| DVec3::Z.cross(pair[1] - pair[0]).normalize_or(DVec3::Y))
            .collect();
        if lefts.is_empty() {
            return;
        }
        let mut before_start = lefts[0];
        let mut after_end = lefts[lefts.len() - 1];
        let is_closed = line.len() > 3 && line.first() == line.last();
        if is_closed {
            std::mem::swap(&mut before_start, &mut after_end);
        }
        let mut rings = Vec::new();
        for (index, &point) in line.iter().enumerate() {
            let before = if index == 0 {
                before_start
            } else {
                lefts[index - 1]
            };
            let after = lefts.get(index).copied().unwrap_or(after_end);
            // The mitre of a sharp corner is limited, or it would reach far out.
            let mitre = (before + after) / (1.0 + before.dot(after)).max(0.4);
            let section = [(0, 0), (1, 0), (1, 1), (0, 1)]
                .map(|(y, z)| point + mitre * leftward[y] + DVec3::Z * upward[z]);
            rings.push(section.to_vec());
        }
        self.loft(&rings);
    }

    /// Adds a flat triangle of this length that points along `forward`.
    pub fn arrow(&mut self, base: DVec3, forward: DVec3, length: f64) {
        let tip = forward.truncate().normalize_or(DVec2::X) * length / 2.0;
        let side = tip.perp() * 0.9;
        self.prism(base, &[tip, -tip + side, -tip - side], 0.006);
    }

    /// Adds four legs in the corners of a box of this size.
    pub fn legs(&mut self, base: DVec3, size: DVec3) {
        for corner in CORNERS {
            let offset = corner * (size.truncate() / 2.0 - 0.04);
            self.block(base + offset.extend(0.0), [0.06, 0.06, size.z]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The volume by the divergence theorem, so that a face which points inward shows.
    fn volume(build: impl Fn(&mut MeshBuilder)) -> f64 {
        let mut mesh = MeshBuilder::default();
        build(&mut mesh);
        let corners = mesh
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| mesh.points[corner as usize]));
        corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    #[test]
    fn solids_are_closed_and_face_outward() {
        let bend = [
            DVec3::ONE,
            DVec3::new(5.0, 1.0, 1.0),
            DVec3::new(5.0, 4.0, 1.0),
        ];
        assert!((volume(|mesh| mesh.block(DVec3::ONE, [1.0, 2.0, 3.0])) - 6.0).abs() < 1e-9);
        assert!((volume(|mesh| mesh.rail(&bend, [-0.5, 0.5], [0.0, 2.0])) - 14.0).abs() < 1e-9);
    }
}
