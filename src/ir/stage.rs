//! A USD stage, in metres and seconds, with Z up.

use std::sync::Arc;

use serde::Serialize;

use super::{Samples, Track};
use crate::geometry::{Flaw, MAX_TRIANGLES, Mesh, Placement, Shape};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Stage {
    /// A prim is followed by those below it.
    pub prims: Vec<Prim>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Prim {
    /// Such as `/World/Crate`, or `/World/Loads[7]` for an instance of a point instancer.
    pub path: String,
    /// The place in [`Stage::prims`] of the prim that it moves with.
    pub parent: Option<usize>,
    /// Inside the parent.
    pub track: Arc<Track>,
    pub is_shown: Arc<Samples<bool>>,
    pub content: PrimContent,
    /// In sRGB.
    pub color: Option<[u8; 3]>,
    pub origin: Option<Origin>,
    /// Of an exported cloth, the digest of its points over time.
    pub motion: Option<String>,
}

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
    /// It looks along its +X, with its +Z up. `fov` is the vertical angle.
    Camera {
        fov: f64,
    },
}

/// What a prim of an exported stage stands for.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// The full name in the model.
    pub name: String,
    /// Whether its own transform is still the one that the model gave it.
    pub is_as_exported: bool,
    /// The digests of the content and the colour that the model gave it.
    pub look: Vec<String>,
}

impl PrimContent {
    /// Those of a light or a camera.
    pub fn numbers(&self) -> Vec<f64> {
        match *self {
            PrimContent::Light { lumens, size: Some([width, height]), .. } => vec![lumens, width, height],
            PrimContent::Light { lumens, radius, size: None } => vec![lumens, radius],
            PrimContent::Camera { fov } => vec![fov],
            PrimContent::Solid(_) | PrimContent::Nothing => Vec::new(),
        }
    }

    pub fn takes_color(&self) -> bool {
        matches!(self, PrimContent::Solid(_) | PrimContent::Light { .. })
    }
}

impl Stage {
    /// All that it shows at time 0, as one surface.
    pub fn mesh(&self) -> Result<Mesh, Flaw> {
        let (mut places, mut parts, mut count) = (Vec::<Placement>::new(), Vec::new(), 0);
        for prim in &self.prims {
            let world = prim.parent.map_or(Placement::IDENTITY, |parent| places[parent]) * prim.track.at(0.0);
            places.push(world);
            if let (PrimContent::Solid(shape), true) = (&prim.content, prim.is_shown.held(0.0)) {
                count += shape.faces();
                parts.push((shape, world));
            }
            if count > MAX_TRIANGLES {
                return Err(Flaw::TooManyTriangles);
            }
        }
        let (mut points, mut triangles) = (Vec::new(), Vec::with_capacity(count));
        for (shape, world) in parts {
            let part = shape.mesh().placed(&world);
            triangles.extend(part.triangles().iter().map(|corners| corners.map(|index| index + points.len() as u32)));
            points.extend_from_slice(part.points());
        }
        Mesh::new(points, triangles)
    }

    /// The placement of a prim inside another, or inside the stage.
    pub fn track_within(&self, prim: usize, base: Option<usize>) -> Track {
        let line: Vec<usize> = self.line(prim).take_while(|&above| Some(above) != base).collect();
        let is_below = line.last().is_some_and(|&top| self.prims[top].parent == base);
        let start = match base {
            Some(base) if !is_below => Track::default().then(super::Step::Inverse(self.track_within(base, None))),
            _ => Track::default(),
        };
        line.iter().rev().fold(start, |track, &inner| track.around(&self.prims[inner].track))
    }

    /// A prim and those that it moves with, from the inside out.
    pub fn line(&self, prim: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(prim), |&inner| self.prims[inner].parent)
    }
}
