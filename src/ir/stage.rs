//! A USD stage, in metres and seconds, with Z up.

use std::sync::Arc;

use serde::Serialize;

use super::{Samples, Track};
use crate::geometry::Shape;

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
}

impl Stage {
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
