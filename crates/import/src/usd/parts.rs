//! Splits a mesh that cannot be drawn as one thing into parts that can: each has one colour and one set of faces.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_ir::{MeshPart, PrimContent, Samples};
use glam::DVec3;

use super::mesh::{SampledMesh, solid};

/// What the faces that are in no subset add to the mesh's path. No prim can have such a name.
const REST: &str = "/(rest)";

/// A `GeomSubset` that materials can be bound to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subset {
    pub name: String,
    pub faces: Vec<u32>,
    pub color: Option<[u8; 3]>,
}

/// The colour of most of a mesh, and its parts if it needs any.
#[derive(Clone, Default)]
pub struct MeshSplit {
    pub color: Option<[u8; 3]>,
    pub parts: Option<Arc<[MeshPart]>>,
}

/// Splits a mesh by time if its faces change, and else by its subsets if their colours differ. `color` is that of the
/// faces in no subset.
pub fn split(mesh: &SampledMesh, subsets: &[Subset], color: Option<[u8; 3]>) -> MeshSplit {
    let samples = mesh.contents.all();
    let keeps_faces = samples
        .windows(2)
        .all(|pair| pair[0].1.blends_with(&pair[1].1));
    if !keeps_faces {
        return MeshSplit {
            color,
            parts: Some(split_by_time(samples, color).into()),
        };
    }
    if subsets.is_empty() {
        return MeshSplit { color, parts: None };
    }
    let mut owners: HashMap<u32, usize> = HashMap::new();
    for (index, subset) in subsets.iter().enumerate() {
        for &face in &subset.faces {
            owners.insert(face, index);
        }
    }
    // The triangles of each subset, and last those of none.
    let mut groups = vec![Vec::new(); subsets.len() + 1];
    for (triangle, face) in mesh.faces.iter().enumerate() {
        groups[owners.get(face).copied().unwrap_or(subsets.len())].push(triangle);
    }
    let labels = subsets
        .iter()
        .map(|it| (format!("/{}", it.name), it.color))
        .chain([(REST.to_owned(), color)]);
    let part = |((step, color), triangles): ((String, _), Vec<usize>)| {
        let contents = mesh.contents.map(|content| submesh(content, &triangles));
        MeshPart {
            step,
            contents,
            is_shown: Samples::steady(true),
            color,
        }
    };
    let parts: Vec<MeshPart> = labels
        .zip(groups)
        .filter(|(_, triangles)| !triangles.is_empty())
        .map(part)
        .collect();
    let area = |part: &MeshPart| {
        if let PrimContent::Solid(shape) = part.contents.first() {
            shape.area()
        } else {
            0.0
        }
    };
    let color = parts
        .iter()
        .max_by(|one, other| area(one).total_cmp(&area(other)))
        .map_or(color, |part| part.color);
    let has_other_colors = parts.iter().any(|part| part.color != color);
    MeshSplit {
        color,
        parts: has_other_colors.then(|| parts.into()),
    }
}

/// A part for each stretch of time in which a mesh keeps its faces.
fn split_by_time(samples: &[(f64, PrimContent)], color: Option<[u8; 3]>) -> Vec<MeshPart> {
    let stretches: Vec<_> = samples
        .chunk_by(|(_, one), (_, next)| one.blends_with(next))
        .collect();
    let part = |(index, stretch): (usize, &&[(f64, PrimContent)])| {
        let (start, _) = stretch
            .first()
            .filter(|(_, content)| *content != PrimContent::Nothing)?;
        let mut switches = Vec::new();
        if index > 0 {
            switches.push((*start, false));
        }
        switches.push((*start, true));
        if let Some([(end, _), ..]) = stretches.get(index + 1) {
            switches.push((*end, false));
        }
        let contents = Samples::new(stretch.to_vec())?;
        Some(MeshPart {
            step: format!("/({index})"),
            contents,
            is_shown: Samples::new(switches)?,
            color,
        })
    };
    stretches.iter().enumerate().filter_map(part).collect()
}

/// Some triangles of a mesh, with only the points that they use.
fn submesh(whole: &PrimContent, triangles: &[usize]) -> PrimContent {
    let PrimContent::Solid(shape) = whole else {
        return PrimContent::Nothing;
    };
    let mesh = shape.mesh();
    let mut points: Vec<DVec3> = Vec::new();
    let mut new_indices: HashMap<u32, u32> = HashMap::new();
    let mut renumber = |index: u32| {
        *new_indices.entry(index).or_insert_with(|| {
            points.push(mesh.points()[index as usize]);
            points.len() as u32 - 1
        })
    };
    let chosen = triangles
        .iter()
        .filter_map(|&triangle| mesh.triangles().get(triangle));
    let corners = chosen.map(|corners| corners.map(&mut renumber)).collect();
    solid(points, corners).map_or(PrimContent::Nothing, PrimContent::Solid)
}
