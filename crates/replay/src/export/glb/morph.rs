//! A mesh whose points move, as a morph target for each key. The animation gives one at a time its full weight.

use std::io;

use diorama_geometry::Mesh;
use glam::DVec3;
use serde_json::{Value, json};

use super::binary::Binary;
use crate::VertexAnimation;
use crate::export::single;

/// The first key is the mesh itself, so key k is target k − 1.
pub fn primitive(mesh: &Mesh, warp: &VertexAnimation, binary: &mut Binary) -> io::Result<Value> {
    let first_normals = mesh.smooth_normals(mesh.points());
    let mut vertices = |vectors: &mut dyn Iterator<Item = DVec3>| {
        binary.vertices(&vectors.map(single).collect::<io::Result<Vec<_>>>()?)
    };
    let points = vertices(&mut mesh.points().iter().copied())?;
    let attributes =
        json!({ "POSITION": points, "NORMAL": vertices(&mut first_normals.iter().copied())? });
    let mut targets = Vec::new();
    for (_, points) in &warp.keys[1..] {
        let normals = mesh.smooth_normals(points);
        let moves = vertices(
            &mut points
                .iter()
                .zip(mesh.points())
                .map(|(now, first)| *now - *first),
        )?;
        let turns = vertices(
            &mut normals
                .iter()
                .zip(&first_normals)
                .map(|(now, first)| *now - *first),
        )?;
        targets.push(json!({ "POSITION": moves, "NORMAL": turns }));
    }
    Ok(
        json!({ "attributes": attributes, "targets": targets, "indices": binary.indices(mesh.triangles()) }),
    )
}
