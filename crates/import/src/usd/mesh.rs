//! Reads meshes, whose points and faces may change with time.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use diorama_geometry::{GeometryError, MAX_TRIANGLES, Mesh, Shape, triangulate};
use diorama_ir::{PrimContent, Samples};
use glam::DVec3;

use super::ReadError;
use super::attribute::{Attributes, ValueSource};
use super::curve::{Curve, SampleTime, sample_times};
use super::transform::CoordinateSpace;

/// The attributes that make a mesh. Two prims that have all of them from the same sources share one.
const ATTRIBUTES: [&str; 5] = [
    "points",
    "faceVertexCounts",
    "faceVertexIndices",
    "holeIndices",
    "orientation",
];
/// The most triangles in all meshes that change, with each of their samples counted.
const MAX_MOVING_TRIANGLES: usize = 100_000_000;

/// The meshes of a stage. One that many prims refer to is read once.
pub struct MeshReader {
    space: CoordinateSpace,
    /// The meshes that do not change, by the source of each of [`ATTRIBUTES`].
    shared: HashMap<Vec<Option<ValueSource>>, SampledMesh>,
    /// The triangles so far in the first sample of each mesh.
    triangles: usize,
    /// The triangles so far in all later samples.
    moving_triangles: usize,
}

/// A mesh over time. While it has no faces, it is nothing.
#[derive(Clone)]
pub struct SampledMesh {
    pub contents: Samples<PrimContent>,
    /// For each triangle of its last sample, the number of the face that it is a part of.
    pub faces: Rc<[u32]>,
}

/// The corners of a mesh's faces, as USD lists them.
#[derive(Clone, Copy, PartialEq)]
struct Topology<'c> {
    /// How many corners each face has.
    counts: &'c [f64],
    /// The point of each corner.
    indices: &'c [f64],
    /// The faces that are left out.
    holes: &'c [f64],
}

/// The triangles of a mesh, and the face that each is a part of.
#[derive(Default)]
struct Triangulation {
    triangles: Vec<[u32; 3]>,
    faces: Vec<u32>,
}

impl MeshReader {
    pub fn new(space: CoordinateSpace) -> MeshReader {
        MeshReader {
            space,
            shared: HashMap::new(),
            triangles: 0,
            moving_triangles: 0,
        }
    }

    /// The mesh of a prim, which it may share with an earlier one.
    pub fn read(&mut self, attributes: &Attributes) -> Result<SampledMesh, ReadError> {
        if attributes.has_clips() {
            return self.read_uncached(attributes);
        }
        let sources = ATTRIBUTES
            .iter()
            .map(|name| attributes.source(name))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(known) = self.shared.get(&sources) {
            return Ok(known.clone());
        }
        let mesh = self.read_uncached(attributes)?;
        // Another reference to the same samples may play them at other times.
        if mesh.contents.is_steady() {
            self.shared.insert(sources, mesh.clone());
        }
        Ok(mesh)
    }

    /// Reads a mesh anew. It is triangulated again only at samples whose faces differ from those before.
    fn read_uncached(&mut self, attributes: &Attributes) -> Result<SampledMesh, ReadError> {
        let points = attributes.reals("points", 3)?;
        let counts = indices(attributes, "faceVertexCounts")?;
        let corners = indices(attributes, "faceVertexIndices")?;
        let holes = indices(attributes, "holeIndices")?;
        let is_left_handed = attributes.word("orientation")?.as_deref() == Some("leftHanded");
        let sample_times = sample_times(&[&points, &counts, &corners, &holes]);
        let mut last_topology = None;
        let mut triangulation = Triangulation::default();
        let contents = attributes.sampled(&sample_times, |when: SampleTime| {
            let numbers = points.at(when);
            if numbers.is_none() && !points.keys.is_empty() {
                return Ok(PrimContent::Nothing);
            }
            let numbers = numbers.as_deref().unwrap_or_default();
            let points: Vec<DVec3> = numbers
                .as_chunks()
                .0
                .iter()
                .map(|&point| self.space.point(point))
                .collect();
            let topology = Topology {
                counts: counts.held(when).unwrap_or_default(),
                indices: corners.held(when).unwrap_or_default(),
                holes: holes.held(when).unwrap_or_default(),
            };
            let is_first = last_topology.is_none();
            if last_topology.replace(topology) != Some(topology) {
                self.count(topology, is_first)?;
                triangulation = topology.triangulate(&points, is_left_handed, attributes)?;
            } else {
                self.count(topology, false)?;
            }
            match solid(points, triangulation.triangles.clone()) {
                Err(GeometryError::NoTriangles) => Ok(PrimContent::Nothing),
                shape => shape
                    .map(PrimContent::Solid)
                    .map_err(|flaw| unsound(attributes, &flaw)),
            }
        })?;
        Ok(SampledMesh {
            contents,
            faces: triangulation.faces.into(),
        })
    }

    /// Counts one sample of a mesh toward the limits, before room is made for it.
    fn count(&mut self, topology: Topology, is_first: bool) -> Result<(), ReadError> {
        let sizes = topology
            .counts
            .iter()
            .map(|&count| (count as usize).saturating_sub(2));
        let (total, limit, what) = if is_first {
            (&mut self.triangles, MAX_TRIANGLES, "triangles")
        } else {
            (
                &mut self.moving_triangles,
                MAX_MOVING_TRIANGLES,
                "triangles in the samples of moving meshes",
            )
        };
        // A false count of corners is told apart later.
        *total += sizes.sum::<usize>().min(topology.indices.len());
        if *total > limit {
            let reason = format!(
                "a stage may have at most {} million {what}",
                limit / 1_000_000
            );
            return Err(ReadError::new(reason).help("use coarser meshes, or instances"));
        }
        Ok(())
    }
}

impl Topology<'_> {
    fn triangulate(
        self,
        points: &[DVec3],
        is_left_handed: bool,
        owner: &Attributes,
    ) -> Result<Triangulation, ReadError> {
        let corners: u64 = self.counts.iter().map(|&count| count as u64).sum();
        if corners != self.indices.len() as u64 {
            let found = self.indices.len();
            return Err(owner.error(format!(
                "has faces with {corners} corners in all, but {found} indices"
            )));
        }
        let indices: Vec<u32> = self.indices.iter().map(|&index| index as u32).collect();
        let holes: HashSet<u32> = self.holes.iter().map(|&face| face as u32).collect();
        let mut triangulation = Triangulation::default();
        let mut rest = indices.as_slice();
        for (face, &count) in (0..).zip(self.counts) {
            let corners = rest.split_off(..count as usize).unwrap_or_default();
            if !holes.contains(&face) {
                triangulate(points, corners, &mut triangulation.triangles)
                    .map_err(|flaw| unsound(owner, &flaw))?;
                triangulation
                    .faces
                    .resize(triangulation.triangles.len(), face);
            }
        }
        if is_left_handed {
            for triangle in &mut triangulation.triangles {
                triangle.swap(1, 2);
            }
        }
        Ok(triangulation)
    }
}

/// An attribute whose numbers all fit a `u32`.
fn indices(attributes: &Attributes, name: &str) -> Result<Curve<f64>, ReadError> {
    let curve = attributes.integers(name)?;
    let fits = |&number: &f64| number == f64::from(number as u32);
    if !curve.values().flatten().all(fits) {
        return Err(attributes.error(format!(
            "has a number in `{name}` that is negative or not whole"
        )));
    }
    Ok(curve)
}

/// The error for a prim whose mesh has a flaw.
pub fn unsound(attributes: &Attributes, flaw: &GeometryError) -> ReadError {
    ReadError {
        help: flaw.help().map(str::to_owned),
        ..attributes.error(format!("is no sound mesh: {flaw}"))
    }
}

/// The shape of some triangles.
pub fn solid(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Shape, GeometryError> {
    Ok(Shape::Mesh(Arc::new(Mesh::new(points, triangles)?)))
}
