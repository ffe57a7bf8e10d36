//! The nodes of the tree of prims.

use std::rc::Rc;
use std::sync::Arc;

use diorama_ir::{MeshPart, Origin, PrimContent, Samples, Track};

use crate::usd::light::Light;
use crate::usd::{MAX_PRIMS, ReadError};

/// A prim, before it has inherited anything from those above it.
#[derive(Clone)]
pub struct PrimNode {
    /// What it adds to its parent's path.
    pub step: String,
    /// Its transform inside its parent, in Diorama's units and axes.
    pub track: Arc<Track>,
    /// Whether it does not move with its parent.
    pub is_reset: bool,
    /// Its own visibility over time.
    pub is_shown: Samples<bool>,
    pub content: NodeContent,
    /// The parts of a mesh that cannot be drawn as one thing.
    pub parts: Option<Arc<[MeshPart]>>,
    /// The colour of its material or its light.
    pub color: Option<[u8; 3]>,
    /// The colour of all from here down that have no other.
    pub display_color: Option<[u8; 3]>,
    /// What Diorama noted when it exported the prim.
    pub origin: Option<Origin>,
    /// Whether its points or instances still move as they were exported, if they have a digest.
    pub moves_as_exported: Option<bool>,
    pub children: Children,
}

/// What a prim itself shows.
#[derive(Clone)]
pub enum NodeContent {
    /// A shape, a lens or nothing, over time.
    Ready(Arc<Samples<PrimContent>>),
    /// A light, whose output depends on the scale that it has in the world.
    Light(Rc<Light>),
}

/// The children of a prim. Clones share them.
#[derive(Clone)]
pub struct Children {
    pub nodes: Rc<[PrimNode]>,
    /// How many prims there are below, at any depth.
    pub count: usize,
}

impl Children {
    pub fn new(nodes: Vec<PrimNode>) -> Result<Children, ReadError> {
        let count = nodes.iter().map(|node| 1 + node.children.count).sum();
        if count > MAX_PRIMS {
            Err(ReadError::too_many_prims())
        } else {
            Ok(Children {
                nodes: nodes.into(),
                count,
            })
        }
    }
}
