//! Normals for drawing: smooth over a rounded surface, and sharp at a crease.

use glam::DVec3;

use super::Mesh;

/// The cosine of the widest angle, 35°, at which faces are drawn as one smooth surface.
const CREASE_COSINE: f64 = 0.819;
/// The most smooth surfaces that are told apart at one point. Further faces are drawn flat there.
const MAX_FANS_PER_POINT: usize = 16;

/// A mesh as a graphics card takes it. A point on a crease is there once for each side.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shaded {
    pub points: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

/// The faces round a point that are shaded as one smooth surface. Each fan becomes a vertex.
struct Fan {
    point: u32,
    /// The sum of their normals, each weighted by the angle of its corner.
    normal: DVec3,
    /// The fan before it at the same point, which makes a linked list for each point.
    previous: Option<u32>,
}

impl Mesh {
    /// An area-weighted normal for each point, with no creases, once the mesh is deformed to
    /// `points`.
    pub fn smooth_normals(&self, points: &[DVec3]) -> Vec<DVec3> {
        let mut sums = vec![DVec3::ZERO; points.len()];
        for triangle in self.triangles() {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            for &corner in triangle.iter() {
                sums[corner as usize] += (b - a).cross(c - a);
            }
        }
        sums.into_iter()
            .map(|sum| sum.normalize_or(DVec3::Z))
            .collect()
    }

    /// The mesh with angle-weighted vertex normals, which do not depend on how a surface was cut
    /// into triangles. Points on a crease are split.
    pub fn shaded(&self) -> Shaded {
        let mut fans: Vec<Fan> = Vec::with_capacity(self.points().len());
        let mut latest: Vec<Option<u32>> = vec![None; self.points().len()];
        let shade = |&triangle: &[u32; 3]| {
            let corners = self.corners(triangle);
            let facing = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let normal = facing.normalize_or_zero();
            [0, 1, 2].map(|corner| {
                let point = triangle[corner];
                let [one, other] =
                    [1, 2].map(|step| corners[(corner + step) % 3] - corners[corner]);
                let weighted = normal * libm::atan2(facing.length(), one.dot(other));
                let previous = latest[point as usize];
                let is_smooth = |sum: DVec3| {
                    sum.dot(weighted) >= CREASE_COSINE * sum.length() * weighted.length()
                };
                let known = std::iter::successors(previous, |&fan| fans[fan as usize].previous);
                let found = known
                    .take(MAX_FANS_PER_POINT)
                    .find(|&fan| is_smooth(fans[fan as usize].normal));
                let fan = match found {
                    Some(fan) => fan,
                    None => {
                        let fan = fans.len() as u32;
                        fans.push(Fan {
                            point,
                            normal: DVec3::ZERO,
                            previous,
                        });
                        latest[point as usize] = Some(fan);
                        fan
                    }
                };
                fans[fan as usize].normal += weighted;
                fan
            })
        };
        let triangles = self.triangles().iter().map(shade).collect();
        Shaded {
            points: fans
                .iter()
                .map(|fan| self.points()[fan.point as usize].as_vec3().into())
                .collect(),
            normals: fans
                .iter()
                .map(|fan| fan.normal.normalize_or(DVec3::Z).as_vec3().into())
                .collect(),
            triangles,
        }
    }
}
