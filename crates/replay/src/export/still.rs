//! Writes the surfaces of a recording's last frame as STL or OBJ, in metres and with Z up. The
//! endless floor is left out.

use std::io::{self, Write};
use std::sync::Arc;

use diorama_geometry::{GeometryError, MAX_TRIANGLES, Mesh, Placement, Shape};
use glam::DMat3;

use super::{GENERATOR, to_f32};
use crate::{Recording, ThingKind};

/// Writes the last frame as binary STL.
pub fn stl(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let solids = last_frame(recording)?;
    write!(out, "{:80}", format!("{GENERATOR}, in metres"))?;
    out.write_all(&(triangle_count(&solids) as u32).to_le_bytes())?;
    for solid in solids {
        let mesh = solid.mesh.placed(&solid.placement);
        for &triangle in mesh.triangles() {
            let [a, b, c] = mesh.corners(triangle);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for vector in [normal, a, b, c] {
                out.write_all(to_f32(vector)?.map(f32::to_le_bytes).as_flattened())?;
            }
            // The triangle's "attribute byte count", which is unused.
            out.write_all(&[0; 2])?;
        }
    }
    Ok(())
}

/// Writes the last frame as Wavefront OBJ, with an object for each solid.
pub fn obj(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let solids = last_frame(recording)?;
    writeln!(out, "# {GENERATOR}, in metres, with Z up")?;
    // OBJ cannot quote, so what would end a name, a statement or a line is replaced.
    let is_syntax = |letter: char| {
        letter.is_whitespace() || letter.is_control() || matches!(letter, '#' | '\\')
    };
    // Vertices are numbered from 1, through the whole file.
    let mut first_vertex = 1;
    for solid in solids {
        writeln!(out, "o {}", solid.name.replace(is_syntax, "_"))?;
        let mesh = solid.mesh.placed(&solid.placement);
        for &point in mesh.points() {
            to_f32(point)?;
            // Nanometres keep the detail of a plant that is drawn in map coordinates. Adding 0
            // turns −0 into 0.
            let [x, y, z] = ((point * 1e9).round() / 1e9 + 0.0).to_array();
            writeln!(out, "v {x} {y} {z}")?;
        }
        for triangle in mesh.triangles() {
            let [a, b, c] = triangle.map(|index| first_vertex + index as usize);
            writeln!(out, "f {a} {b} {c}")?;
        }
        first_vertex += mesh.points().len();
    }
    Ok(())
}

/// A mesh at its placement in the world.
struct Solid {
    name: String,
    mesh: Arc<Mesh>,
    placement: Placement,
}

fn triangle_count(solids: &[Solid]) -> usize {
    let counts = solids.iter().map(|solid| solid.mesh.triangles().len());
    counts.sum()
}

/// The solids in sight at the last frame. It is an error if there are none, or they are too large.
fn last_frame(recording: &Recording) -> io::Result<Vec<Solid>> {
    let frame = recording.frames - 1;
    let meshes = last_meshes(recording)?;
    let mut solids = Vec::new();
    let mut add = |name: String, shape: usize, placement: Placement| {
        let is_hidden = placement.0.matrix3 == DMat3::ZERO;
        if !is_hidden && let Some(mesh) = meshes[shape].clone() {
            solids.push(Solid {
                name,
                mesh,
                placement,
            });
        }
    };
    let mut in_world = Vec::<Placement>::new();
    for thing in &recording.things {
        let parent = thing
            .parent
            .map_or(Placement::IDENTITY, |parent| in_world[parent]);
        let placement = parent * thing.placement.at(frame);
        in_world.push(placement);
        if let ThingKind::Solid(look) = thing.kind {
            add(thing.name.clone(), look.shape, placement);
        }
    }
    for set in &recording.instance_sets {
        for member in &set.members {
            if member.track.last_frame() >= frame {
                let (name, look) = &set.looks[member.look];
                let name = format!("{name}[{}]", member.id);
                add(name, look.shape, member.track.at(frame));
            }
        }
    }
    match triangle_count(&solids) {
        0 => Err(io::Error::other("nothing in the model has a shape")),
        triangles if triangles > MAX_TRIANGLES => Err(io::Error::other(format!(
            "{}, and this has {triangles}; a .glb file shares them",
            GeometryError::TooManyTriangles
        ))),
        _ => Ok(solids),
    }
}

/// The mesh of each shape as it is at the last frame. A plane has none.
fn last_meshes(recording: &Recording) -> io::Result<Vec<Option<Arc<Mesh>>>> {
    let mut meshes: Vec<_> = recording
        .shapes
        .iter()
        .map(|shape| (*shape != Shape::Plane).then(|| shape.mesh()))
        .collect();
    for animation in &recording.vertex_animations {
        let points = animation.last_points().to_vec();
        let triangles = recording.shapes[animation.shape]
            .mesh()
            .triangles()
            .to_vec();
        let mesh =
            Mesh::new(points, triangles).map_err(|flaw| io::Error::other(flaw.to_string()))?;
        meshes[animation.shape] = Some(mesh.into());
    }
    Ok(meshes)
}
