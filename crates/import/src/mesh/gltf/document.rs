//! The parts of a glTF 2.0 document that bear on where its triangles are, under the format's own names.
//!
//! These types are our own, because version 1.4.1 of the `gltf` crate refuses or misreads files that exporters write:
//!
//! - Its `Root` parses every material, and so fails on a NaN colour. Its `Primitive` fails on `"material": -1`, its `Skin` on
//!   `"skeleton": -1` and its `View` on `"target": -1`.
//! - Its validation refuses a texture whose image is named only by `EXT_texture_webp`, and panics if `POSITION` names a
//!   missing accessor.
//! - Its `Scene` fails on `{"name": "Empty"}`, a valid scene with no nodes, even if that is not the one shown.
//! - Its `Node` and `Mesh` hold transforms and weights as `f32`s, which puts a map coordinate of 5412345.678 m at
//!   5412345.5 m.
//! - Its `Accessor` forgets the number of an unknown component type, which our error names.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde::Deserialize;

use crate::mesh::MeshError;

/// The root of the JSON. Materials, textures and animations are skipped unread, so no fault in them matters.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub extensions_required: Vec<String>,
    /// The index of the default scene.
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
}

/// The root of the JSON with only its version. It is parsed first, as the rest has another form in other versions.
#[derive(Deserialize)]
pub struct Versioned {
    pub asset: Asset,
}

/// The version of a file, and the oldest version that a reader must know.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    pub version: String,
    pub min_version: Option<String>,
}

/// The root nodes of one scene.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub nodes: Vec<usize>,
}

/// A node of the scene graph. Its transform is `matrix`, or else a scale, a rotation and a translation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    /// The weights of the morph targets, in place of those of the mesh.
    pub weights: Option<Vec<f64>>,
    pub extensions: NodeExtensions,
    matrix: Option<[f64; 16]>,
    translation: DVec3,
    rotation: DQuat,
    scale: Option<DVec3>,
}

impl Node {
    /// Whether it hides itself and all below it.
    pub fn is_hidden(&self) -> bool {
        self.extensions
            .visibility
            .as_ref()
            .is_some_and(|visibility| visibility.visible == Some(false))
    }

    /// Its transform inside its parent.
    pub fn transform(&self) -> DAffine3 {
        match self.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix)),
            None => transform(
                self.translation,
                self.rotation,
                self.scale.unwrap_or(DVec3::ONE),
            ),
        }
    }
}

/// The transform that scales, then rotates, then translates. The rotation need not have length 1.
pub fn transform(translation: DVec3, rotation: DQuat, scale: DVec3) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(scale, rotation.normalize(), translation)
}

/// The extensions of a node that are followed.
#[derive(Default, Deserialize)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<Visibility>,
}

/// The data of `KHR_node_visibility`.
#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

/// The indices of accessors, by the names of what they hold, such as `POSITION`.
pub type Attributes = HashMap<String, usize>;

/// The data of `EXT_mesh_gpu_instancing`: a transform for each copy of the node's mesh.
#[derive(Deserialize)]
pub struct Instancing {
    pub attributes: Attributes,
}

/// A mesh, which nodes may share.
#[derive(Deserialize)]
pub struct Mesh {
    pub primitives: Vec<Primitive>,
    /// The default weights of the morph targets.
    #[serde(default)]
    pub weights: Vec<f64>,
}

/// A part of a mesh that has one material.
#[derive(Deserialize)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    /// How corners make points, lines or triangles, as OpenGL numbers it.
    pub mode: Option<u32>,
    /// The morph targets, each with a displacement for every point.
    #[serde(default)]
    pub targets: Vec<Attributes>,
}

/// The nodes that deform a mesh, and the accessor with the inverse of each one's bind pose.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

/// A typed array in a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: usize,
    pub r#type: String,
    pub sparse: Option<Sparse>,
}

/// The items of an accessor that differ from those in its buffer view.
#[derive(Deserialize)]
pub struct Sparse {
    pub count: usize,
    pub indices: SparsePart,
    pub values: SparsePart,
}

/// Where the indices or the values of a sparse accessor are.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparsePart {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    /// The type of the indices. The values have that of the accessor.
    #[serde(default)]
    pub component_type: u32,
}

/// A range of a buffer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
}

/// A block of bytes. Without a URI, it is the binary chunk of a GLB.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: usize,
}

/// The item that an index refers to. `kind` names it in the error.
pub fn find<'d, T>(all: &'d [T], kind: &str, index: usize) -> Result<&'d T, MeshError> {
    all.get(index)
        .ok_or_else(|| MeshError::damaged(format!("it refers to {kind} {index}, which is missing")))
}
