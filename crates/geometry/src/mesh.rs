//! Triangle meshes, their measures, and lofting.

use std::fmt;
use std::sync::OnceLock;

use glam::{DMat3, DVec3};
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::Xxh3Default;

use super::bvh::Bvh;
use super::tessellation::split_quad;
use super::{Bounds, Curve, GeometryError, MAX_TRIANGLES, Placement, outer};

/// An immutable mesh of at least one triangle. Seen from outside, a triangle's corners go round
/// anticlockwise. What is derived from it is computed on first use, and cached.
#[derive(Clone)]
pub struct Mesh {
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    measures: OnceLock<Measures>,
    bvh: OnceLock<Bvh>,
    convex_pieces: OnceLock<Vec<Vec<DVec3>>>,
}

/// What one pass over the triangles gives.
#[derive(Clone, Copy)]
struct Measures {
    bounds: Bounds,
    area: f64,
    signed_volume: f64,
}

impl Mesh {
    /// The mesh, if its indices are valid, its points finite and its size within the limit.
    pub fn new(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Mesh, GeometryError> {
        if triangles.is_empty() {
            return Err(GeometryError::NoTriangles);
        }
        if triangles.len() > MAX_TRIANGLES {
            return Err(GeometryError::TooManyTriangles);
        }
        if let Some(&index) = triangles
            .as_flattened()
            .iter()
            .find(|&&index| index as usize >= points.len())
        {
            return Err(GeometryError::NoSuchPoint {
                index,
                points: points.len(),
            });
        }
        if !points.iter().all(|point| point.is_finite()) {
            return Err(GeometryError::NotFinite);
        }
        Ok(Mesh::unchecked(points, triangles))
    }

    /// A mesh from parts that are known to be valid.
    pub(super) fn unchecked(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Mesh {
        Mesh {
            points,
            triangles,
            measures: OnceLock::new(),
            bvh: OnceLock::new(),
            convex_pieces: OnceLock::new(),
        }
    }

    /// The surface through the sections, two triangles a cell. If `closed`, the last section joins
    /// the first.
    pub fn loft(sections: &[Curve], closed: bool) -> Result<Mesh, GeometryError> {
        let least = if closed { 3 } else { 2 };
        let first = sections
            .first()
            .filter(|_| sections.len() >= least)
            .ok_or(GeometryError::TooFewSections { least })?;
        let rows = sections.len();
        let columns = first.points().len();
        for (section, curve) in sections.iter().enumerate() {
            if curve.points().len() != columns {
                return Err(GeometryError::UnequalSections {
                    section,
                    points: curve.points().len(),
                    first: columns,
                });
            }
            if curve.is_closed() != first.is_closed() {
                return Err(GeometryError::MixedSections);
            }
        }
        let along = rows - usize::from(!closed);
        let across = columns - usize::from(!first.is_closed());
        if along.saturating_mul(across) > MAX_TRIANGLES / 2 {
            return Err(GeometryError::TooManyTriangles);
        }
        let index =
            |(row, column): (usize, usize)| (row % rows * columns + column % columns) as u32;
        let cells = (0..along).flat_map(|row| (0..across).map(move |column| (row, column)));
        let triangles = cells.flat_map(|(i, j)| {
            split_quad([(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(index))
        });
        Mesh::new(
            sections.iter().flat_map(Curve::points).copied().collect(),
            triangles.collect(),
        )
    }

    pub fn points(&self) -> &[DVec3] {
        &self.points
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The three points of a triangle.
    pub fn corners(&self, triangle: [u32; 3]) -> [DVec3; 3] {
        triangle.map(|index| self.points[index as usize])
    }

    /// A placed copy. Its triangles still face outward if the placement mirrors.
    pub fn placed(&self, placement: &Placement) -> Mesh {
        let mirrors = placement.mirrors();
        let triangles = self
            .triangles
            .iter()
            .map(|&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] });
        Mesh::unchecked(
            self.points
                .iter()
                .map(|&point| placement.point(point))
                .collect(),
            triangles.collect(),
        )
    }

    pub fn area(&self) -> f64 {
        self.measures().area
    }

    /// The enclosed volume: negative if the triangles face inward, and zero if the surface is open.
    pub fn signed_volume(&self) -> f64 {
        self.measures().signed_volume
    }

    /// The tightest bounds of the placed mesh.
    pub(super) fn bounds_at(&self, placement: &Placement) -> Bounds {
        if placement.0.matrix3 == DMat3::IDENTITY {
            let Bounds { min, max } = self.measures().bounds;
            return Bounds {
                min: min + placement.position(),
                max: max + placement.position(),
            };
        }
        Bounds::of(self.used_points().map(|point| placement.point(point)))
    }

    /// The corners of each convex piece of the mesh. They are costly to find, so `decompose` is
    /// called once, and all replications share its result.
    pub fn convex_pieces(&self, decompose: fn(&Mesh) -> Vec<Vec<DVec3>>) -> &[Vec<DVec3>] {
        self.convex_pieces.get_or_init(|| decompose(self))
    }

    pub(super) fn bvh(&self) -> &Bvh {
        self.bvh.get_or_init(|| Bvh::new(self))
    }

    /// The corners of all triangles, with repeats.
    fn used_points(&self) -> impl Iterator<Item = DVec3> {
        self.triangles
            .iter()
            .flat_map(|&triangle| self.corners(triangle))
    }

    /// The bounds, the area and, by the divergence theorem, the volume.
    ///
    /// Over a closed surface ∮ n dA = 0 and ∮ x nᵀ dA = V·I. Testing that, and not whether the
    /// edges pair up, also accepts the hairline cracks and T-junctions that CAD programs leave.
    fn measures(&self) -> &Measures {
        const LEAK_TOLERANCE: f64 = 1e-3;
        self.measures.get_or_init(|| {
            let bounds = Bounds::of(self.used_points());
            let center = bounds.center();
            let mut area = 0.0;
            let mut net_vector_area = DVec3::ZERO;
            let mut flux = DMat3::ZERO;
            for &triangle in &self.triangles {
                let [a, b, c] = self.corners(triangle).map(|corner| corner - center);
                let vector_area = (b - a).cross(c - a) / 2.0;
                let centroid = (a + b + c) / 3.0;
                area += vector_area.length();
                net_vector_area += vector_area;
                flux += outer(centroid, vector_area);
            }
            let volume = (flux.x_axis.x + flux.y_axis.y + flux.z_axis.z) / 3.0;
            let is_closed = net_vector_area.length() <= LEAK_TOLERANCE * area
                && flux.abs_diff_eq(DMat3::IDENTITY * volume, LEAK_TOLERANCE * volume.abs());
            Measures {
                bounds,
                area,
                signed_volume: if is_closed { volume } else { 0.0 },
            }
        })
    }

    fn summary(&self) -> Summary {
        let mut digest = Xxh3Default::new();
        for part in self.points.iter().flat_map(DVec3::to_array) {
            digest.update(&part.to_le_bytes());
        }
        for index in self.triangles.as_flattened().iter() {
            digest.update(&index.to_le_bytes());
        }
        Summary {
            points: self.points.len(),
            triangles: self.triangles.len(),
            digest: digest.digest(),
        }
    }
}

/// The counts and a hash of a mesh, which stand for its millions of numbers in printed output.
#[derive(Debug, Serialize)]
struct Summary {
    points: usize,
    triangles: usize,
    digest: u64,
}

impl Serialize for Mesh {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.summary().serialize(serializer)
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.summary().fmt(f)
    }
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Mesh) -> bool {
        std::ptr::eq(self, other)
            || (self.points == other.points && self.triangles == other.triangles)
    }
}
