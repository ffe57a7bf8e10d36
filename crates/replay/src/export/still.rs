//! The surfaces of a film's last frame, in metres and with Z up. The endless floor is left out.

use std::io::{self, Write};
use std::sync::Arc;

use diorama_geometry::{Flaw, MAX_TRIANGLES, Mesh, Placement, Shape};

use super::{MAKER, single};
use crate::{Recording, Role};

pub fn stl(film: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let (parts, triangles) = parts(film)?;
    write!(out, "{:80}", format!("{MAKER}, in metres"))?;
    out.write_all(&(triangles as u32).to_le_bytes())?;
    for part in parts {
        let mesh = part.mesh.placed(&part.placement);
        for &triangle in mesh.triangles() {
            let [a, b, c] = mesh.corners(triangle);
            for vector in [(b - a).cross(c - a).normalize_or_zero(), a, b, c] {
                out.write_all(single(vector)?.map(f32::to_le_bytes).as_flattened())?;
            }
            out.write_all(&[0; 2])?;
        }
    }
    Ok(())
}

pub fn obj(film: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let (parts, _) = parts(film)?;
    writeln!(out, "# {MAKER}, in metres, with Z up")?;
    let mut first = 1;
    for part in parts {
        // OBJ cannot quote, so what would end a name, a statement or a line is replaced.
        let is_syntax = |letter: char| {
            letter.is_whitespace() || letter.is_control() || matches!(letter, '#' | '\\')
        };
        writeln!(out, "o {}", part.name.replace(is_syntax, "_"))?;
        let mesh = part.mesh.placed(&part.placement);
        for &point in mesh.points() {
            single(point)?;
            // To the nanometre, which keeps the detail of a plant that is drawn in map coordinates.
            let [x, y, z] = ((point * 1e9).round() / 1e9 + 0.0).to_array();
            writeln!(out, "v {x} {y} {z}")?;
        }
        for triangle in mesh.triangles() {
            let [a, b, c] = triangle.map(|index| first + index as usize);
            writeln!(out, "f {a} {b} {c}")?;
        }
        first += mesh.points().len();
    }
    Ok(())
}

struct Part {
    name: String,
    mesh: Arc<Mesh>,
    placement: Placement,
}

/// With the number of their triangles.
fn parts(film: &Recording) -> io::Result<(Vec<Part>, usize)> {
    let frame = film.frames - 1;
    let mut meshes: Vec<_> = film
        .shapes
        .iter()
        .map(|shape| (*shape != Shape::Plane).then(|| shape.mesh()))
        .collect();
    for warp in &film.warps {
        let last = Mesh::new(
            warp.last_points().to_vec(),
            film.shapes[warp.shape].mesh().triangles().to_vec(),
        );
        meshes[warp.shape] = Some(
            last.map_err(|flaw| io::Error::other(flaw.to_string()))?
                .into(),
        );
    }
    let part = |name: String, shape: usize, placement: Placement| {
        let is_hidden = placement.0.matrix3 == glam::DMat3::ZERO;
        Some(Part {
            name,
            mesh: meshes[shape].clone().filter(|_| !is_hidden)?,
            placement,
        })
    };
    let mut parts = Vec::new();
    let mut worlds = Vec::<Placement>::new();
    for thing in &film.things {
        let world = thing
            .parent
            .map_or(Placement::IDENTITY, |parent| worlds[parent])
            * thing.placement.at(frame);
        worlds.push(world);
        if let Role::Solid(look) = thing.role {
            parts.extend(part(thing.name.clone(), look.shape, world));
        }
    }
    for swarm in &film.swarms {
        for member in swarm
            .members
            .iter()
            .filter(|member| member.track.last_frame() >= frame)
        {
            let (name, look) = &swarm.looks[member.look];
            parts.extend(part(
                format!("{name}[{}]", member.id),
                look.shape,
                member.track.at(frame),
            ));
        }
    }
    match parts.iter().map(|part| part.mesh.triangles().len()).sum() {
        0 => Err(io::Error::other("nothing in the model has a shape")),
        triangles if triangles > MAX_TRIANGLES => Err(io::Error::other(format!(
            "{}, and this has {triangles}; a .glb file shares them",
            Flaw::TooManyTriangles
        ))),
        triangles => Ok((parts, triangles)),
    }
}
