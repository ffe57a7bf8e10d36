//! A USD stage, in metres and seconds, with Z up.

use std::mem::discriminant;
use std::sync::Arc;

use diorama_geometry::{GeometryError, MAX_TRIANGLES, Mesh, Placement, Shape};
use serde::Serialize;

use crate::{Samples, Track};

/// The prims of a USD stage, read into plain data.
#[derive(Clone, Debug, Default, Serialize)]
pub struct UsdStage {
    /// All prims, each followed by those below it.
    pub prims: Vec<Prim>,
}

/// A node of a USD stage.
#[derive(Clone, Debug, Serialize)]
pub struct Prim {
    /// Its path, such as `/World/Crate`, or `/World/Loads[7]` for an instance of a point instancer.
    pub path: String,
    /// The index in [`UsdStage::prims`] of the prim that it moves with.
    pub parent: Option<usize>,
    /// Its placement inside the parent.
    pub track: Arc<Track>,
    pub is_shown: Arc<Samples<bool>>,
    /// What it holds at time 0.
    pub content: PrimContent,
    /// The content over time, if it changes.
    pub changes: Option<Arc<Samples<PrimContent>>>,
    /// What is drawn in place of a mesh that has several colours, or whose faces change.
    pub parts: Option<Arc<[MeshPart]>>,
    /// Its colour in sRGB. For a mesh of several colours, it is that of most of it.
    pub color: Option<[u8; 3]>,
    /// The colour of its parts that have no material.
    pub display_color: Option<[u8; 3]>,
    pub origin: Option<Origin>,
    /// Whether all the samples of an exported point instancer, or mesh with moving points, are
    /// unchanged.
    pub moves_as_exported: Option<bool>,
}

/// A piece of a mesh, with one colour and one set of faces.
#[derive(Clone, Debug, Serialize)]
pub struct MeshPart {
    /// What it adds to the path of its prim.
    pub step: String,
    pub contents: Samples<PrimContent>,
    pub is_shown: Samples<bool>,
    pub color: Option<[u8; 3]>,
}

/// The shape, light or lens that a stage gives a thing, by the seconds of the run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Playback {
    pub contents: Samples<PrimContent>,
    pub is_shown: Samples<bool>,
}

/// What a prim holds: a shape, a light or a camera.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum PrimContent {
    Nothing,
    Solid(Shape),
    /// A sphere, or with `size` a rectangle in its XY plane that shines along −Z.
    Light {
        lumens: f64,
        radius: f64,
        size: Option<[f64; 2]>,
    },
    /// A camera that looks along its +X, with its +Z up. `fov` is the vertical angle.
    Camera {
        fov: f64,
    },
}

/// What a prim of an exported stage stands for.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// The full name in the model.
    pub name: String,
    /// Whether it is a point instancer, such as that of the loads.
    #[serde(rename = "is_swarm")]
    pub is_instancer: bool,
    /// Whether its own transform is still the one that the model gave it.
    pub is_as_exported: bool,
    /// The digests of the content and the colour that the model gave it.
    pub look: Vec<String>,
}

impl PrimContent {
    /// The numbers that describe a light or a camera.
    pub fn numbers(&self) -> Vec<f64> {
        match *self {
            PrimContent::Light {
                lumens,
                size: Some([width, height]),
                ..
            } => vec![lumens, width, height],
            PrimContent::Light {
                lumens,
                radius,
                size: None,
            } => vec![lumens, radius],
            PrimContent::Camera { fov } => vec![fov],
            PrimContent::Solid(_) | PrimContent::Nothing => Vec::new(),
        }
    }

    pub fn takes_color(&self) -> bool {
        matches!(self, PrimContent::Solid(_) | PrimContent::Light { .. })
    }

    /// Whether both are of one kind, with the same faces, so that there is a way from one to the
    /// other.
    pub fn blends_with(&self, other: &PrimContent) -> bool {
        match (self, other) {
            (PrimContent::Solid(Shape::Mesh(own)), PrimContent::Solid(Shape::Mesh(other))) => {
                own.points().len() == other.points().len() && own.triangles() == other.triangles()
            }
            (PrimContent::Solid(own), PrimContent::Solid(other)) => {
                discriminant(own) == discriminant(other)
            }
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// What lies a share of the way to a content that it blends with.
    fn blend(&self, other: &PrimContent, share: f64) -> Option<PrimContent> {
        let lerp = |from: f64, to: f64| from + (to - from) * share;
        Some(match (self, other) {
            (PrimContent::Solid(from), PrimContent::Solid(to)) => {
                PrimContent::Solid(blend_shapes(from, to, share)?)
            }
            (
                &PrimContent::Light {
                    lumens,
                    radius,
                    size,
                },
                &PrimContent::Light { lumens: later, .. },
            ) => PrimContent::Light {
                lumens: lerp(lumens, later),
                radius,
                size,
            },
            (&PrimContent::Camera { fov }, &PrimContent::Camera { fov: later }) => {
                PrimContent::Camera {
                    fov: lerp(fov, later),
                }
            }
            _ => return None,
        })
    }
}

/// The shape a share of the way between two of one kind.
fn blend_shapes(from: &Shape, to: &Shape, share: f64) -> Option<Shape> {
    let lerp = |from: &f64, to: &f64| from + (to - from) * share;
    Some(match (from, to) {
        (Shape::Box { size }, Shape::Box { size: later }) => Shape::Box {
            size: size.lerp(*later, share),
        },
        (Shape::Sphere { radius }, Shape::Sphere { radius: later }) => Shape::Sphere {
            radius: lerp(radius, later),
        },
        (
            Shape::Cylinder { radius, height },
            Shape::Cylinder {
                radius: wider,
                height: higher,
            },
        ) => Shape::Cylinder {
            radius: lerp(radius, wider),
            height: lerp(height, higher),
        },
        (
            Shape::Capsule { radius, height },
            Shape::Capsule {
                radius: wider,
                height: higher,
            },
        ) => Shape::Capsule {
            radius: lerp(radius, wider),
            height: lerp(height, higher),
        },
        (Shape::Mesh(from), Shape::Mesh(to)) => {
            let points = from
                .points()
                .iter()
                .zip(to.points())
                .map(|(from, to)| from.lerp(*to, share));
            let mesh = Mesh::new(points.collect(), from.triangles().to_vec()).ok()?;
            Shape::Mesh(mesh.into())
        }
        _ => return None,
    })
}

impl Samples<PrimContent> {
    /// A content holds until the next where the two do not blend.
    pub fn at(&self, seconds: f64) -> PrimContent {
        let (from, next) = self.bracket(seconds);
        let blended = next
            .filter(|(to, _)| from.blends_with(to))
            .and_then(|(to, share)| from.blend(to, share));
        blended.unwrap_or_else(|| from.clone())
    }
}

impl Playback {
    /// The shape at some time. There is none while the thing is hidden.
    pub fn shape(&self, seconds: f64) -> Option<Shape> {
        if !self.is_shown.held(seconds) {
            return None;
        }
        match self.contents.at(seconds) {
            PrimContent::Solid(shape) => Some(shape),
            _ => None,
        }
    }
}

impl UsdStage {
    /// All that it shows at time 0, as one surface.
    pub fn mesh(&self) -> Result<Mesh, GeometryError> {
        let mut placements = Vec::<Placement>::new();
        let mut parts = Vec::new();
        let mut triangle_count = 0;
        for prim in &self.prims {
            let parent = prim
                .parent
                .map_or(Placement::IDENTITY, |parent| placements[parent]);
            let world = parent * prim.track.at(0.0);
            placements.push(world);
            if let PrimContent::Solid(shape) = &prim.content
                && *prim.is_shown.held(0.0)
            {
                triangle_count += shape.faces();
                parts.push((shape, world));
            }
            if triangle_count > MAX_TRIANGLES {
                return Err(GeometryError::TooManyTriangles);
            }
        }
        let mut points = Vec::new();
        let mut triangles = Vec::with_capacity(triangle_count);
        for (shape, world) in parts {
            let part = shape.mesh().placed(&world);
            triangles.extend(
                part.triangles()
                    .iter()
                    .map(|corners| corners.map(|index| index + points.len() as u32)),
            );
            points.extend_from_slice(part.points());
        }
        Mesh::new(points, triangles)
    }

    /// The placement of a prim inside another, or inside the stage.
    pub fn track_within(&self, prim: usize, base: Option<usize>) -> Track {
        let line: Vec<usize> = self
            .line(prim)
            .take_while(|&above| Some(above) != base)
            .collect();
        let is_below = line
            .last()
            .is_some_and(|&top| self.prims[top].parent == base);
        let start = match base {
            Some(base) if !is_below => {
                Track::default().then(crate::Step::Inverse(self.track_within(base, None)))
            }
            _ => Track::default(),
        };
        line.iter().rev().fold(start, |track, &inner| {
            track.around(&self.prims[inner].track)
        })
    }

    /// A prim and its ancestors, from the inside out.
    pub fn line(&self, prim: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(prim), |&inner| self.prims[inner].parent)
    }
}
