//! What the USD reader and writer agree on: attribute names, digests, camera axes and the surfaces of lights.

pub mod digest;
mod surface;

use glam::{DMat3, DVec3};

pub use self::surface::{LightSurface, MIN_AREA};

/// The version of what an exported stage holds beside plain USD. The lamps of version 1 are in watts.
pub const FORMAT: i64 = 2;
/// The key of [`FORMAT`] in a layer's custom data.
pub const FORMAT_KEY: &str = "dioramaFormat";
/// The attribute with a prim's name in the model, percent-encoded because `openusd` reads no escapes in a text.
pub const NAME: &str = "diorama:name";
/// The attribute of the root with every [`NAME`], which tells a prim that was deleted from one that was never there.
pub const NAMES: &str = "diorama:names";
/// The attribute of the root with the names of the point instancers, such as `loads`.
pub const INSTANCERS: &str = "diorama:swarms";
/// The attribute with the [`digest::Digest`] of the ops that were exported.
pub const DIGEST: &str = "diorama:digest";
/// The attribute with the digests of the content and the colour that were exported.
pub const LOOK: &str = "diorama:look";
/// The attribute with the digest of a mesh's moving points, or of all that a point instancer shows.
pub const MOTION: &str = "diorama:motion";
/// The attribute with a lamp's exact output.
pub const LUMENS: &str = "diorama:lumens";
/// The attribute that says that an exported lamp is in nits. The lamp has it, since a layer's data is lost in
/// flattening.
pub const LIGHT_UNITS: &str = "diorama:lightUnits";
/// The child that holds the shape of an exported thing with parts, since USD wants no prims below a mesh.
pub const OWN_SHAPE: &str = "_shape";

/// The rotation from the axes of a Diorama camera, which looks along +X with +Z up, to those of USD: along −Z, with +Y
/// up.
pub const CAMERA_AXES: DMat3 = DMat3::from_cols(DVec3::NEG_Z, DVec3::NEG_X, DVec3::Y);
