//! Cuts a closed mesh into convex pieces, along the planes of its own faces.

use glam::DVec3;

use super::{Bounds, Mesh};

/// A piece counts as convex if no point is further in front of a face than this share of the size of the mesh.
const DENT: f64 = 0.005;
/// Points that are within this share of it from a plane lie in that plane.
const FLAT: f64 = 1e-6;
const MAX_PIECES: usize = 256;
/// How many faces of a piece are tried as the next cut: so many of the largest, and as many from all over.
const TRIED: usize = 48;

#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    offset: f64,
}

impl Plane {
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

/// What lies of a triangle in a piece.
struct Face {
    corners: Vec<DVec3>,
    plane: Plane,
}

/// The part of the solid that is behind all of some cuts.
struct Piece {
    cuts: Vec<Plane>,
    /// Those of the largest triangles come first.
    faces: Vec<Face>,
    /// The plane of a face with the most in front of it, and how far that reaches.
    worst: (Plane, f64),
}

impl Mesh {
    /// For each piece, points whose convex hull it is. The deepest hollows are cut first.
    pub fn convex_decomposition(&self) -> Vec<Vec<DVec3>> {
        let size = Bounds::of(self.points().iter().copied()).size().length();
        let outward = self.signed_volume().signum();
        let mut faces: Vec<_> = (self
            .triangles()
            .iter()
            .map(|&triangle| self.corners(triangle)))
        .map(|[a, b, c]| ((b - a).cross(c - a) * outward, vec![a, b, c]))
        .filter(|(facing, _)| facing.length() > FLAT * FLAT * size * size)
        .collect();
        faces.sort_by(|one, other| other.0.length_squared().total_cmp(&one.0.length_squared()));
        let faces = faces.into_iter().map(|(facing, corners)| {
            let normal = facing.normalize();
            Face {
                plane: Plane {
                    normal,
                    offset: normal.dot(corners[0]),
                },
                corners,
            }
        });
        let mut pieces: Vec<_> = Piece::new(Vec::new(), faces.collect())
            .into_iter()
            .collect();
        // A cut with nothing of the solid behind it makes no more pieces.
        for _ in 0..4 * MAX_PIECES {
            let worst = (0..pieces.len())
                .max_by(|&one, &other| pieces[one].worst.1.total_cmp(&pieces[other].worst.1));
            // Each piece slows every contact, so a bumpy stone gets fewer than its bumps call for.
            let dent = DENT * size * (1.0 + pieces.len() as f64 / 32.0);
            let Some(worst) =
                worst.filter(|&worst| pieces[worst].worst.1 > dent && pieces.len() < MAX_PIECES)
            else {
                break;
            };
            let piece = pieces.swap_remove(worst);
            pieces.extend(
                [piece.worst.0, piece.worst.0.flipped()]
                    .into_iter()
                    .filter_map(|cut| piece.behind(cut, size)),
            );
        }
        pieces.iter().map(|piece| piece.points(size)).collect()
    }
}

impl Piece {
    fn new(cuts: Vec<Plane>, faces: Vec<Face>) -> Option<Piece> {
        let tried = faces
            .iter()
            .take(TRIED)
            .chain(faces.iter().skip(TRIED).step_by(faces.len() / TRIED + 1));
        let reach = |plane: Plane| {
            faces
                .iter()
                .flat_map(|face| &face.corners)
                .fold(0.0, |most, &point| plane.height(point).max(most))
        };
        let worst = tried
            .map(|face| (face.plane, reach(face.plane)))
            .max_by(|one, other| one.1.total_cmp(&other.1))?;
        Some(Piece { cuts, faces, worst })
    }

    fn behind(&self, cut: Plane, size: f64) -> Option<Piece> {
        let height = |point| {
            Some(cut.height(point))
                .filter(|height: &f64| height.abs() > FLAT * size)
                .unwrap_or(0.0)
        };
        let clipped = self.faces.iter().filter_map(|face| {
            let is_in_cut = face.corners.iter().all(|&corner| height(corner) == 0.0);
            let is_kept = match is_in_cut {
                true => face.plane.normal.dot(cut.normal) > 0.0,
                false => face.corners.iter().any(|&corner| height(corner) < 0.0),
            };
            is_kept.then(|| {
                let mut corners = Vec::new();
                for (&from, &to) in face.corners.iter().zip(face.corners.iter().cycle().skip(1)) {
                    let start = height(from);
                    let end = height(to);
                    corners.extend((start <= 0.0).then_some(from));
                    corners
                        .extend((start * end < 0.0).then(|| from.lerp(to, start / (start - end))));
                }
                Face {
                    corners,
                    plane: face.plane,
                }
            })
        });
        Piece::new(
            self.cuts.iter().copied().chain([cut]).collect(),
            clipped.collect(),
        )
    }

    /// Those of its faces, and those where three cuts meet inside the solid.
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
                    let across = [
                        b.normal.cross(c.normal),
                        c.normal.cross(a.normal),
                        a.normal.cross(b.normal),
                    ];
                    let volume = a.normal.dot(across[0]);
                    let point =
                        (across[0] * a.offset + across[1] * b.offset + across[2] * c.offset)
                            / volume;
                    if volume.abs() > 1e-6 && walls().all(|wall| wall.height(point) <= FLAT * size)
                    {
                        points.push(point);
                    }
                }
            }
        }
        points
    }
}
