//! Joins loose faces where their corners are the same point.

use std::collections::HashMap;

use diorama_geometry::{Flaw, MAX_TRIANGLES, Mesh, triangulate};
use foldhash::fast::RandomState;
use glam::DVec3;

#[derive(Default)]
pub struct Welder {
    /// In the order in which they first came.
    points: Vec<DVec3>,
    numbers: HashMap<[u64; 3], u32, RandomState>,
    triangles: Vec<[u32; 3]>,
}

impl Welder {
    pub fn for_triangles(count: usize) -> Result<Welder, Flaw> {
        if count > MAX_TRIANGLES {
            return Err(Flaw::TooManyTriangles);
        }
        // A closed surface has half as many points as triangles.
        let numbers = HashMap::with_capacity_and_hasher(count / 2, RandomState::default());
        Ok(Welder {
            points: Vec::with_capacity(count / 2 + 2),
            numbers,
            triangles: Vec::with_capacity(count),
        })
    }

    pub fn point(&mut self, point: DVec3) -> Result<u32, Flaw> {
        if !point.is_finite() {
            return Err(Flaw::NotFinite);
        }
        // Adding zero turns −0 into 0.
        let point = point + 0.0;
        Ok(*self
            .numbers
            .entry(point.to_array().map(f64::to_bits))
            .or_insert_with(|| {
                self.points.push(point);
                self.points.len() as u32 - 1
            }))
    }

    pub fn triangle(&mut self, [a, b, c]: [DVec3; 3]) -> Result<(), Flaw> {
        let triangle = [self.point(a)?, self.point(b)?, self.point(c)?];
        self.triangles.push(triangle);
        Ok(())
    }

    pub fn face(&mut self, corners: &[u32]) -> Result<(), Flaw> {
        triangulate(&self.points, corners, &mut self.triangles)
    }

    pub fn finish(self) -> Result<Mesh, Flaw> {
        Mesh::new(self.points, self.triangles)
    }
}
