//! Writes a mesh whose points move, with a morph target for each key. At each key the animation
//! gives one target its full weight.

use std::io;

use diorama_geometry::Mesh;
use glam::DVec3;
use serde_json::{Value, json};

use super::binary::Binary;
use crate::VertexAnimation;
use crate::export::to_f32;

/// The glTF primitive of such a mesh. The first key is the mesh itself, so key k is target k − 1.
pub fn primitive(
    mesh: &Mesh,
    animation: &VertexAnimation,
    binary: &mut Binary,
) -> io::Result<Value> {
    let first_points = mesh.points();
    let first_normals = mesh.smooth_normals(first_points);
    let attributes = add_attributes(first_points, &first_normals, binary)?;
    let mut targets = Vec::new();
    for (_, points) in &animation.keys[1..] {
        let point_changes = changes(first_points, points);
        let normal_changes = changes(&first_normals, &mesh.smooth_normals(points));
        targets.push(add_attributes(&point_changes, &normal_changes, binary)?);
    }
    let indices = binary.indices(mesh.triangles());
    Ok(json!({ "attributes": attributes, "targets": targets, "indices": indices }))
}

fn changes(from: &[DVec3], to: &[DVec3]) -> Vec<DVec3> {
    from.iter().zip(to).map(|(from, to)| *to - *from).collect()
}

/// Adds positions and normals to the buffer, and gives the object that names their accessors.
fn add_attributes(points: &[DVec3], normals: &[DVec3], binary: &mut Binary) -> io::Result<Value> {
    let mut add = |vectors: &[DVec3]| {
        let vectors: io::Result<Vec<_>> = vectors.iter().copied().map(to_f32).collect();
        binary.vertices(&vectors?)
    };
    let points = add(points)?;
    let normals = add(normals)?;
    Ok(json!({ "POSITION": points, "NORMAL": normals }))
}
