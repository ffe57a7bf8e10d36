//! Reads glTF 2.0, as text or as GLB: the triangles of its scene, before any animation.
//!
//! `container` finds the JSON and the buffers, `document` gives the JSON its types, and `scene` places the nodes.
//! `primitive` gives the triangles of each mesh, whose numbers `accessor` reads.

mod accessor;
mod container;
mod document;
mod extensions;
mod numbers;
mod primitive;
mod scene;

use std::path::Path;

use diorama_base::source::Files;
use diorama_geometry::Mesh;
use glam::{DAffine3, DMat3, DVec3};
use serde::Deserialize;

use self::accessor::LoadedDocument;
use self::document::{Asset, Document, Node, Versioned, find};
use self::primitive::{MeshPose, PosedSkin, PrimitiveReader};
use self::scene::{Instances, PlacedNodes};
use super::MeshError;
use super::weld::Welder;
use super::words::{quoted, text};

/// A mesh of the document, with its accessors checked.
struct OpenMesh<'d> {
    /// The primitives that have triangles.
    primitives: Vec<PrimitiveReader<'d>>,
    triangle_count: usize,
    /// The default weights of its morph targets.
    weights: &'d [f64],
}

/// A node that shows a mesh.
struct MeshUse<'d> {
    node: &'d Node,
    world_transform: DAffine3,
    mesh_index: usize,
    instances: Instances<'d>,
}

/// The mesh in a glTF or GLB file at `path`, with Z up. `unit` is the length of 1 in the file, in metres.
pub fn read(bytes: &[u8], unit: f64, files: &dyn Files, path: &Path) -> Result<Mesh, MeshError> {
    let chunks = container::split(bytes)?;
    let document = parse(&numbers::normalize(&text(chunks.json)))?;
    let folder = path.parent().unwrap_or(path);
    let data = LoadedDocument {
        document: &document,
        buffers: container::load_buffers(&document.buffers, chunks.binary, files, folder),
    };
    let y_up_to_z_up = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
    let placed = PlacedNodes::new(&document, DAffine3::from_mat3(y_up_to_z_up * unit))?;
    let meshes = open_meshes(&data)?;

    // The triangles are counted first, as a small file can show a mesh very many times.
    let mut total = 0_usize;
    let mut uses = Vec::new();
    for &index in &placed.shown {
        let node = &document.nodes[index];
        let Some(mesh_index) = node.mesh else {
            continue;
        };
        let mesh = find(&meshes, "mesh", mesh_index)?;
        let instances = Instances::open(&data, node)?;
        total = total.saturating_add(mesh.triangle_count.saturating_mul(instances.count));
        if mesh.triangle_count > 0 {
            uses.push(MeshUse {
                node,
                world_transform: placed.world_transforms[index],
                mesh_index,
                instances,
            });
        }
    }

    let mut welder = Welder::for_triangles(total)?;
    for used in uses {
        let mesh = &meshes[used.mesh_index];
        let skin = match used.node.skin {
            Some(skin) => Some(PosedSkin::open(&data, skin, &placed.world_transforms)?),
            None => None,
        };
        for instance in 0..used.instances.count {
            let pose = MeshPose {
                transform: used.world_transform * used.instances.transform(instance)?,
                weights: used.node.weights.as_deref().unwrap_or(mesh.weights),
                skin: skin.as_ref(),
            };
            for primitive in &mesh.primitives {
                primitive
                    .add_to(&mut welder, &pose)
                    .map_err(|error| error.at(format_args!("mesh {}", used.mesh_index)))?;
            }
        }
    }
    Ok(welder.finish()?)
}

fn open_meshes<'d>(data: &'d LoadedDocument) -> Result<Vec<OpenMesh<'d>>, MeshError> {
    let mut meshes = Vec::new();
    for (index, mesh) in data.document.meshes.iter().enumerate() {
        let mut primitives = Vec::new();
        for primitive in &mesh.primitives {
            let reader = PrimitiveReader::open(data, primitive)
                .map_err(|error| error.at(format_args!("mesh {index}")))?;
            primitives.extend(reader);
        }
        let triangle_count = primitives
            .iter()
            .map(PrimitiveReader::triangle_count)
            .fold(0, usize::saturating_add);
        meshes.push(OpenMesh {
            primitives,
            triangle_count,
            weights: &mesh.weights,
        });
    }
    Ok(meshes)
}

/// Parses the JSON, and refuses a version or a required extension that would be misread.
fn parse(json: &str) -> Result<Document, MeshError> {
    fn parse_as<'j, T: Deserialize<'j>>(json: &'j str) -> Result<T, MeshError> {
        serde_json::from_str(json.trim_end_matches('\0')).map_err(|error| {
            let cause = if error.is_eof() {
                "it is cut off"
            } else {
                "it is not valid glTF"
            };
            MeshError::damaged(format!("{cause}: {error}"))
        })
    }
    let Asset {
        version,
        min_version,
    } = parse_as::<Versioned>(json)?.asset;
    if let Some(needed) = min_version.filter(|needed| needed != "2.0") {
        return Err(container::other_version(&needed));
    }
    if version.split('.').next() != Some("2") {
        return Err(container::other_version(&version));
    }
    let document: Document = parse_as(json)?;
    match document
        .extensions_required
        .iter()
        .find(|name| !extensions::is_harmless(name))
    {
        Some(name) => Err(MeshError::new(
            format!("it needs the extension {}", quoted(name)),
            "export it without compression or other extensions",
        )),
        None => Ok(document),
    }
}
