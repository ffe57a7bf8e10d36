//! Approximate convex decomposition of a closed mesh, for collision detection.
//!
//! It is a greedy binary space partition: the most concave piece is cut along the plane of one of
//! its own faces. Cutting there, and not on a voxel grid, keeps the flat walls of bins and chutes
//! exact.

use glam::DVec3;

use super::{Bounds, Mesh};

/// The concavity, as a fraction of the mesh's size, up to which a piece counts as convex.
const CONCAVITY_TOLERANCE: f64 = 0.005;
/// The distance, as a fraction of the mesh's size, within which a point lies in a plane.
const PLANE_TOLERANCE: f64 = 1e-6;
/// The most pieces that a mesh is cut into.
const MAX_PIECES: usize = 256;
/// How many faces of a piece are tried as the next cut: so many of the largest, and up to as many
/// sampled from the rest.
const CANDIDATE_FACES: usize = 48;

/// The points whose dot product with the unit `normal` is `offset`.
#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    offset: f64,
}

impl Plane {
    /// The signed distance of a point: positive in front of the plane.
    fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    fn flipped(self) -> Plane {
        Plane {
            normal: -self.normal,
            offset: -self.offset,
        }
    }
}

/// The part of a triangle that lies in a piece: a convex polygon.
struct Face {
    corners: Vec<DVec3>,
    plane: Plane,
}

/// The part of the solid that is behind all of some cuts.
struct Piece {
    cuts: Vec<Plane>,
    /// The faces, with those of the largest triangles first.
    faces: Vec<Face>,
    /// The plane of the candidate face that the piece reaches furthest in front of.
    next_cut: Plane,
    /// How far the piece reaches in front of `next_cut`. It is 0 for a convex piece.
    concavity: f64,
}

impl Mesh {
    /// The convex pieces of the mesh, each as points whose convex hull it is. The deepest hollows
    /// are cut first.
    pub fn convex_decomposition(&self) -> Vec<Vec<DVec3>> {
        let size = Bounds::of(self.points().iter().copied()).size().length();
        let mut pieces = Vec::from_iter(Piece::new(Vec::new(), self.faces_by_area(size)));
        // A cut with nothing of the solid behind it makes no more pieces.
        for _ in 0..4 * MAX_PIECES {
            let most_concave = (0..pieces.len())
                .max_by(|&one, &other| pieces[one].concavity.total_cmp(&pieces[other].concavity));
            let Some(index) = most_concave else { break };
            // Each piece slows every contact, so a bumpy stone gets fewer than its bumps call for.
            let tolerance = CONCAVITY_TOLERANCE * size * (1.0 + pieces.len() as f64 / 32.0);
            let is_worth_cutting = pieces[index].concavity > tolerance && pieces.len() < MAX_PIECES;
            if !is_worth_cutting {
                break;
            }
            let piece = pieces.swap_remove(index);
            for cut in [piece.next_cut, piece.next_cut.flipped()] {
                pieces.extend(piece.behind(cut, size));
            }
        }
        pieces.iter().map(|piece| piece.points(size)).collect()
    }

    /// The triangles that are not degenerate, facing outward, the largest first.
    fn faces_by_area(&self, size: f64) -> Vec<Face> {
        let outward = self.signed_volume().signum();
        let mut triangles: Vec<_> = self
            .triangles()
            .iter()
            .map(|&triangle| self.corners(triangle))
            .map(|[a, b, c]| ((b - a).cross(c - a) * outward, vec![a, b, c]))
            .filter(|(facing, _)| facing.length() > PLANE_TOLERANCE * PLANE_TOLERANCE * size * size)
            .collect();
        triangles.sort_by(|one, other| other.0.length_squared().total_cmp(&one.0.length_squared()));
        let face = |(facing, corners): (DVec3, Vec<DVec3>)| {
            let normal = facing.normalize();
            let offset = normal.dot(corners[0]);
            Face {
                plane: Plane { normal, offset },
                corners,
            }
        };
        triangles.into_iter().map(face).collect()
    }
}

impl Piece {
    /// The piece with its next cut chosen, or `None` if it has no faces.
    fn new(cuts: Vec<Plane>, faces: Vec<Face>) -> Option<Piece> {
        let candidates = faces.iter().take(CANDIDATE_FACES).chain(
            faces
                .iter()
                .skip(CANDIDATE_FACES)
                .step_by(faces.len() / CANDIDATE_FACES + 1),
        );
        let reach = |plane: Plane| {
            faces
                .iter()
                .flat_map(|face| &face.corners)
                .fold(0.0, |most, &point| plane.height(point).max(most))
        };
        let (next_cut, concavity) = candidates
            .map(|face| (face.plane, reach(face.plane)))
            .max_by(|one, other| one.1.total_cmp(&other.1))?;
        Some(Piece {
            cuts,
            faces,
            next_cut,
            concavity,
        })
    }

    /// The part of this piece behind a plane, if there is any. Its faces are clipped by the
    /// Sutherland–Hodgman algorithm.
    fn behind(&self, cut: Plane, size: f64) -> Option<Piece> {
        let height = |point| {
            let height = cut.height(point);
            if height.abs() > PLANE_TOLERANCE * size {
                height
            } else {
                0.0
            }
        };
        let mut clipped = Vec::new();
        for face in &self.faces {
            let is_in_cut = face.corners.iter().all(|&corner| height(corner) == 0.0);
            let is_kept = if is_in_cut {
                face.plane.normal.dot(cut.normal) > 0.0
            } else {
                face.corners.iter().any(|&corner| height(corner) < 0.0)
            };
            if !is_kept {
                continue;
            }
            let mut corners = Vec::new();
            for (&from, &to) in face.corners.iter().zip(face.corners.iter().cycle().skip(1)) {
                let start = height(from);
                let end = height(to);
                if start <= 0.0 {
                    corners.push(from);
                }
                if start * end < 0.0 {
                    corners.push(from.lerp(to, start / (start - end)));
                }
            }
            clipped.push(Face {
                corners,
                plane: face.plane,
            });
        }
        let cuts = self.cuts.iter().copied().chain([cut]).collect();
        Piece::new(cuts, clipped)
    }

    /// The corners of its faces, and the points inside the solid where three cuts meet, by Cramer's
    /// rule.
    fn points(&self, size: f64) -> Vec<DVec3> {
        let mut points: Vec<_> = self
            .faces
            .iter()
            .flat_map(|face| face.corners.iter().copied())
            .collect();
        let walls = || {
            self.cuts
                .iter()
                .chain(self.faces.iter().map(|face| &face.plane))
        };
        for (first, a) in self.cuts.iter().enumerate() {
            for (second, b) in self.cuts[..first].iter().enumerate() {
                for c in &self.cuts[..second] {
                    let cofactors = [
                        b.normal.cross(c.normal),
                        c.normal.cross(a.normal),
                        a.normal.cross(b.normal),
                    ];
                    let determinant = a.normal.dot(cofactors[0]);
                    let point = (cofactors[0] * a.offset
                        + cofactors[1] * b.offset
                        + cofactors[2] * c.offset)
                        / determinant;
                    if determinant.abs() > 1e-6
                        && walls().all(|wall| wall.height(point) <= PLANE_TOLERANCE * size)
                    {
                        points.push(point);
                    }
                }
            }
        }
        points
    }
}
