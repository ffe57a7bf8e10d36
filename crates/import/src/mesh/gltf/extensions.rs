//! Which extensions a file may require and still be read. Any other might change where its triangles are.

/// The extensions that the reader follows.
const SUPPORTED: [&str; 3] = [
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
];

/// The extensions that bear only on appearance, behaviour or metadata, by how their names go on after the vendor.
const NON_GEOMETRIC_PREFIXES: [&str; 25] = [
    "animation_",
    "articulations",
    "audio",
    "bim_data",
    "gaussian_splatting",
    "geometry_metadata",
    "implicit_shapes",
    "interactivity",
    "lights_",
    "lod",
    "materials_",
    "mesh_features",
    "mesh_manifold",
    "mesh_primitive_edge_visibility",
    "node_hoverability",
    "node_selectability",
    "packing_",
    "physics_",
    "primitive_outline",
    "single_root",
    "stk_metadata",
    "structural_metadata",
    "technique",
    "texture_",
    "xmp",
];

/// Whether a file that requires this extension is still read rightly.
pub fn is_harmless(name: &str) -> bool {
    let (_, topic) = name.split_once('_').unwrap_or_default();
    SUPPORTED.contains(&name)
        || NON_GEOMETRIC_PREFIXES
            .iter()
            .any(|prefix| topic.starts_with(prefix))
}
