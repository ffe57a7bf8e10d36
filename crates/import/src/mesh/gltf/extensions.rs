//! Which extensions a file may require and still be read. Any other might change where its triangles are.

/// Those that the reader follows.
const UNDERSTOOD: [&str; 3] = [
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
];

/// What follows the vendor in the names of those that bear on the look, on behaviour or on metadata.
const BESIDE_THE_SURFACE: [&str; 25] = [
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

pub fn is_harmless(name: &str) -> bool {
    let (_, subject) = name.split_once('_').unwrap_or_default();
    UNDERSTOOD.contains(&name)
        || BESIDE_THE_SURFACE
            .iter()
            .any(|start| subject.starts_with(start))
}
