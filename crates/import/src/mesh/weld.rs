//! Vertex welding: joins loose faces where their corners are exactly the same point.
//!
//! Points are looked up by their bits in a hash map. No tolerance is needed, since a file repeats a shared corner
//! exactly.

use std::collections::HashMap;

use diorama_geometry::{GeometryError, MAX_TRIANGLES, Mesh, triangulate};
use foldhash::fast::RandomState;
use glam::DVec3;

/// A mesh under construction, in which each distinct point is stored once.
#[derive(Default)]
pub struct Welder {
    /// The distinct points, in the order in which they first came.
    points: Vec<DVec3>,
    /// The index in `points` of each point, by the bits of its coordinates.
    indices: HashMap<[u64; 3], u32, RandomState>,
    triangles: Vec<[u32; 3]>,
}

impl Welder {
    /// A welder with room for `count` triangles, unless that is more than a mesh may have.
    pub fn for_triangles(count: usize) -> Result<Welder, GeometryError> {
        if count > MAX_TRIANGLES {
            return Err(GeometryError::TooManyTriangles);
        }
        // A closed surface has half as many points as triangles.
        let indices = HashMap::with_capacity_and_hasher(count / 2, RandomState::default());
        Ok(Welder {
            points: Vec::with_capacity(count / 2 + 2),
            indices,
            triangles: Vec::with_capacity(count),
        })
    }

    /// The index of a point, which is added if it is new.
    pub fn point(&mut self, point: DVec3) -> Result<u32, GeometryError> {
        if !point.is_finite() {
            return Err(GeometryError::NotFinite);
        }
        // Adding zero turns −0 into 0.
        let point = point + 0.0;
        let bits = point.to_array().map(f64::to_bits);
        let index = self.indices.entry(bits).or_insert_with(|| {
            self.points.push(point);
            self.points.len() as u32 - 1
        });
        Ok(*index)
    }

    /// Adds a triangle by its corners.
    pub fn triangle(&mut self, [a, b, c]: [DVec3; 3]) -> Result<(), GeometryError> {
        let triangle = [self.point(a)?, self.point(b)?, self.point(c)?];
        self.triangles.push(triangle);
        Ok(())
    }

    /// Adds a polygon, given by indices from [`Welder::point`], as triangles.
    pub fn face(&mut self, corners: &[u32]) -> Result<(), GeometryError> {
        triangulate(&self.points, corners, &mut self.triangles)
    }

    pub fn finish(self) -> Result<Mesh, GeometryError> {
        Mesh::new(self.points, self.triangles)
    }
}
