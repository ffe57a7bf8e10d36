//! Builds one mesh from simple solids.

use std::sync::Arc;

use diorama_geometry::{Mesh, Placement, Shape};
use glam::{DQuat, DVec2, DVec3};

#[derive(Default)]
pub struct Kit {
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl Kit {
    /// `None` if nothing has been added.
    pub fn shape(self) -> Option<Shape> {
        Mesh::new(self.points, self.triangles)
            .ok()
            .map(|mesh| Shape::Mesh(Arc::new(mesh)))
    }

    /// A solid through rings of equally many points. Each is convex, and anticlockwise as seen from the next.
    pub fn skin(&mut self, rings: &[Vec<DVec3>]) -> &mut Kit {
        let (first, sides) = (
            self.points.len() as u32,
            rings.first().map_or(0, Vec::len) as u32,
        );
        self.points.extend(rings.iter().flatten());
        let last = self.points.len() as u32 - sides;
        for corner in first..last {
            let next = if (corner - first + 1) % sides == 0 {
                corner + 1 - sides
            } else {
                corner + 1
            };
            self.triangles.extend([
                [corner, next, next + sides],
                [corner, next + sides, corner + sides],
            ]);
        }
        for corner in 2..sides {
            self.triangles.extend([
                [first, first + corner, first + corner - 1],
                [last, last + corner - 1, last + corner],
            ]);
        }
        self
    }

    /// An upright solid on a convex, anticlockwise outline round `base`.
    pub fn prism(&mut self, base: DVec3, outline: &[DVec2], height: f64) -> &mut Kit {
        self.skin(
            &[0.0, height].map(|z| outline.iter().map(|point| base + point.extend(z)).collect()),
        )
    }

    /// A box that stands on `base`.
    pub fn block(&mut self, base: DVec3, size: impl Into<DVec3>) -> &mut Kit {
        let size: DVec3 = size.into();
        self.prism(
            base,
            &CORNERS.map(|corner| corner * size.truncate() / 2.0),
            size.z,
        )
    }

    /// A box with rounded upright edges and a bevelled top.
    pub fn casing(&mut self, base: DVec3, size: impl Into<DVec3>) -> &mut Kit {
        let size: DVec3 = size.into();
        let radius = (size.x.min(size.y) / 4.0).min(0.09);
        let bevel = (radius / 3.0).min(size.z / 3.0);
        let ring = |(z, inset): (f64, f64)| {
            let point = |step: usize| {
                let quarter = step / 4;
                let within = step % 4;
                let outward = DVec2::from_angle(
                    std::f64::consts::FRAC_PI_2 * (quarter as f64 + within as f64 / 3.0),
                );
                base + (CORNERS[quarter] * (size.truncate() / 2.0 - radius)
                    + outward * (radius - inset))
                    .extend(z)
            };
            (0..16).map(point).collect()
        };
        self.skin(&[(0.0, 0.0), (size.z - bevel, 0.0), (size.z, bevel)].map(ring))
    }

    /// A solid of revolution about the upright through `base`, from (radius, height) pairs that rise.
    pub fn lathe(&mut self, base: DVec3, profile: &[(f64, f64)]) -> &mut Kit {
        self.turned(&Placement::new(base, DQuat::IDENTITY, DVec3::ONE), profile)
    }

    pub fn turned(&mut self, placement: &Placement, profile: &[(f64, f64)]) -> &mut Kit {
        const SIDES: u32 = 16;
        let ring = |&(radius, z): &(f64, f64)| {
            let outward = |side| {
                DVec2::from_angle(std::f64::consts::TAU * f64::from(side) / f64::from(SIDES))
            };
            (0..SIDES)
                .map(|side| placement.point((outward(side) * radius).extend(z)))
                .collect()
        };
        self.skin(&profile.iter().map(ring).collect::<Vec<_>>())
    }

    /// A bar along a line, mitred at its corners. It spans `across`, to the left of the line, and `upward`.
    pub fn rail(&mut self, line: &[DVec3], across: [f64; 2], upward: [f64; 2]) -> &mut Kit {
        let is_closed = line.len() > 3 && line.first() == line.last();
        let lefts: Vec<DVec3> = line
            .windows(2)
            .map(|pair| DVec3::Z.cross(pair[1] - pair[0]).normalize_or(DVec3::Y))
            .collect();
        let (Some(&first), Some(&last)) = (lefts.first(), lefts.last()) else {
            return self;
        };
        let ring = |(place, point): (usize, &DVec3)| {
            let before = place
                .checked_sub(1)
                .map_or(if is_closed { last } else { first }, |place| lefts[place]);
            let after = lefts
                .get(place)
                .copied()
                .unwrap_or(if is_closed { first } else { last });
            let left = (before + after) / (1.0 + before.dot(after)).max(0.4);
            [(0, 0), (1, 0), (1, 1), (0, 1)]
                .map(|(y, z)| *point + left * across[y] + DVec3::Z * upward[z])
                .to_vec()
        };
        self.skin(&line.iter().enumerate().map(ring).collect::<Vec<_>>())
    }

    /// A flat triangle that points along `forward`.
    pub fn arrow(&mut self, base: DVec3, forward: DVec3, size: f64) -> &mut Kit {
        let forward = forward.truncate().normalize_or(DVec2::X) * size / 2.0;
        self.prism(
            base,
            &[
                forward,
                -forward + forward.perp() * 0.9,
                -forward - forward.perp() * 0.9,
            ],
            0.006,
        )
    }

    /// Four of them, under the corners of a top of this size.
    pub fn legs(&mut self, base: DVec3, size: DVec3) -> &mut Kit {
        for corner in CORNERS {
            self.block(
                base + (corner * (size.truncate() / 2.0 - 0.04)).extend(0.0),
                [0.06, 0.06, size.z],
            );
        }
        self
    }
}

const CORNERS: [DVec2; 4] = [
    DVec2::new(1.0, 1.0),
    DVec2::new(-1.0, 1.0),
    DVec2::new(-1.0, -1.0),
    DVec2::new(1.0, -1.0),
];

#[cfg(test)]
mod tests {
    use super::*;

    /// By the divergence theorem, so that a face which points inward shows.
    fn volume(build: impl Fn(&mut Kit) -> &mut Kit) -> f64 {
        let mut kit = Kit::default();
        build(&mut kit);
        let corners = kit
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| kit.points[corner as usize]));
        corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    #[test]
    fn solids_are_closed_and_face_outward() {
        let bend = [
            DVec3::ONE,
            DVec3::new(5.0, 1.0, 1.0),
            DVec3::new(5.0, 4.0, 1.0),
        ];
        assert!((volume(|kit| kit.block(DVec3::ONE, [1.0, 2.0, 3.0])) - 6.0).abs() < 1e-9);
        assert!((volume(|kit| kit.rail(&bend, [-0.5, 0.5], [0.0, 2.0])) - 14.0).abs() < 1e-9);
    }
}
