//! Meshes, whose points and faces may change with time.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use diorama_geometry::{Flaw, MAX_TRIANGLES, Mesh, Shape, triangulate};
use diorama_ir::{PrimContent, Samples};
use glam::DVec3;

use super::Fault;
use super::attribute::{Attributes, Source};
use super::curve::{Curve, Moment, moments};
use super::transform::Space;

const ATTRIBUTES: [&str; 5] = [
    "points",
    "faceVertexCounts",
    "faceVertexIndices",
    "holeIndices",
    "orientation",
];
/// Of all meshes that change, with each of their samples counted.
const MAX_MOVING_TRIANGLES: usize = 100_000_000;

/// The meshes of a stage. One that many prims refer to is read once.
pub struct Meshes {
    space: Space,
    shared: HashMap<Vec<Option<Source>>, Surface>,
    triangles: usize,
    moving_triangles: usize,
}

/// A mesh over time. While it has no faces, it is nothing.
#[derive(Clone)]
pub struct Surface {
    pub contents: Samples<PrimContent>,
    /// For each triangle of its last sample, the number of the face that it is a part of.
    pub faces: Rc<[u32]>,
}

/// The corners of a mesh's faces, as USD lists them.
#[derive(Clone, Copy, PartialEq)]
struct Topology<'c> {
    counts: &'c [f64],
    indices: &'c [f64],
    holes: &'c [f64],
}

#[derive(Default)]
struct Triangulation {
    triangles: Vec<[u32; 3]>,
    faces: Vec<u32>,
}

impl Meshes {
    pub fn new(space: Space) -> Meshes {
        Meshes {
            space,
            shared: HashMap::new(),
            triangles: 0,
            moving_triangles: 0,
        }
    }

    pub fn read(&mut self, attributes: &Attributes) -> Result<Surface, Fault> {
        if attributes.has_clips() {
            return self.surface(attributes);
        }
        let sources = ATTRIBUTES
            .iter()
            .map(|name| attributes.source(name))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(known) = self.shared.get(&sources) {
            return Ok(known.clone());
        }
        let surface = self.surface(attributes)?;
        // Another reference to the same samples may play them at other times.
        if surface.contents.is_steady() {
            self.shared.insert(sources, surface.clone());
        }
        Ok(surface)
    }

    fn surface(&mut self, attributes: &Attributes) -> Result<Surface, Fault> {
        let points = attributes.reals("points", 3)?;
        let counts = indices(attributes, "faceVertexCounts")?;
        let corners = indices(attributes, "faceVertexIndices")?;
        let holes = indices(attributes, "holeIndices")?;
        let is_left_handed = attributes
            .word("orientation")?
            .is_some_and(|hand| hand == "leftHanded");
        let moments = moments(&[&points, &counts, &corners, &holes]);
        let mut last_topology = None;
        let mut cut = Triangulation::default();
        let contents = attributes.sampled(&moments, |moment: Moment| {
            let numbers = points.at(moment);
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
                counts: counts.held(moment).unwrap_or_default(),
                indices: corners.held(moment).unwrap_or_default(),
                holes: holes.held(moment).unwrap_or_default(),
            };
            let is_first = last_topology.is_none();
            if last_topology.replace(topology) != Some(topology) {
                self.count(topology, is_first)?;
                cut = topology.triangulate(&points, is_left_handed, attributes)?;
            } else {
                self.count(topology, false)?;
            }
            match solid(points, cut.triangles.clone()) {
                Err(Flaw::NoTriangles) => Ok(PrimContent::Nothing),
                shape => shape
                    .map(PrimContent::Solid)
                    .map_err(|flaw| unsound(attributes, &flaw)),
            }
        })?;
        Ok(Surface {
            contents,
            faces: cut.faces.into(),
        })
    }

    /// Counts one sample of a mesh toward the limits, before room is made for it.
    fn count(&mut self, topology: Topology, is_first: bool) -> Result<(), Fault> {
        let sizes = topology
            .counts
            .iter()
            .map(|&count| (count as usize).saturating_sub(2));
        let (total, limit, what) = match is_first {
            true => (&mut self.triangles, MAX_TRIANGLES, "triangles"),
            false => (
                &mut self.moving_triangles,
                MAX_MOVING_TRIANGLES,
                "triangles in the samples of moving meshes",
            ),
        };
        // A false count of corners is told apart later.
        *total += sizes.sum::<usize>().min(topology.indices.len());
        if *total > limit {
            let reason = format!(
                "a stage may have at most {} million {what}",
                limit / 1_000_000
            );
            return Err(Fault::new(reason).help("use coarser meshes, or instances"));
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
    ) -> Result<Triangulation, Fault> {
        let corners: u64 = self.counts.iter().map(|&count| count as u64).sum();
        if corners != self.indices.len() as u64 {
            let found = self.indices.len();
            return Err(owner.fault(format!(
                "has faces with {corners} corners in all, but {found} indices"
            )));
        }
        let indices: Vec<u32> = self.indices.iter().map(|&index| index as u32).collect();
        let holes: HashSet<u32> = self.holes.iter().map(|&face| face as u32).collect();
        let mut cut = Triangulation::default();
        let mut rest = indices.as_slice();
        for (face, &count) in (0..).zip(self.counts) {
            let corners = rest.split_off(..count as usize).unwrap_or_default();
            if !holes.contains(&face) {
                triangulate(points, corners, &mut cut.triangles)
                    .map_err(|flaw| unsound(owner, &flaw))?;
                cut.faces.resize(cut.triangles.len(), face);
            }
        }
        if is_left_handed {
            for triangle in &mut cut.triangles {
                triangle.swap(1, 2);
            }
        }
        Ok(cut)
    }
}

/// An attribute whose numbers all fit a `u32`.
fn indices(attributes: &Attributes, name: &str) -> Result<Curve<f64>, Fault> {
    let curve = attributes.integers(name)?;
    if curve
        .values()
        .flatten()
        .any(|&number| number != f64::from(number as u32))
    {
        return Err(attributes.fault(format!(
            "has a number in `{name}` that is negative or not whole"
        )));
    }
    Ok(curve)
}

pub fn unsound(attributes: &Attributes, flaw: &Flaw) -> Fault {
    Fault {
        help: flaw.help().map(str::to_owned),
        ..attributes.fault(format!("is no sound mesh: {flaw}"))
    }
}

pub fn solid(points: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Shape, Flaw> {
    Ok(Shape::Mesh(Arc::new(Mesh::new(points, triangles)?)))
}
