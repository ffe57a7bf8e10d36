//! glTF 2.0, as text or as GLB: the triangles of its scene, before any animation.

mod accessor;
mod container;
mod document;
mod extensions;
mod numbers;
mod primitive;

use std::path::Path;

use diorama_base::source::Files;
use diorama_geometry::Mesh;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde::Deserialize;

use self::accessor::{Data, Items};
use self::document::{Asset, Attributes, Document, Node, Versioned, find};
use self::primitive::{Primitive, Showing, Skin};
use super::MeshError;
use super::weld::Welder;
use super::words::{quoted, text};

pub fn read(bytes: &[u8], unit: f64, files: &dyn Files, path: &Path) -> Result<Mesh, MeshError> {
    let (json, chunk) = container::split(bytes)?;
    let document = parse(&numbers::plain(&text(json)))?;
    let buffers = container::load(
        &document.buffers,
        chunk,
        files,
        path.parent().unwrap_or(path),
    );
    let data = Data {
        document: &document,
        buffers,
    };
    let y_up_to_z_up = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
    let (worlds, shown) = arrange(&document, DAffine3::from_mat3(y_up_to_z_up * unit))?;

    let mut meshes = Vec::new();
    for (index, mesh) in document.meshes.iter().enumerate() {
        let parts = mesh
            .primitives
            .iter()
            .filter_map(|part| Primitive::open(&data, part).transpose());
        let parts = parts
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| error.at(format_args!("mesh {index}")))?;
        meshes.push((
            parts
                .iter()
                .map(Primitive::triangles)
                .fold(0, usize::saturating_add),
            parts,
            &mesh.weights,
        ));
    }
    // Counted first, as a small file can show a mesh very many times.
    let mut total = 0_usize;
    let mut uses = Vec::new();
    for index in shown {
        let node = &document.nodes[index];
        let Some(mesh) = node.mesh else { continue };
        let (triangles, parts, weights) = find(&meshes, "mesh", mesh)?;
        let copies = Copies::open(&data, node)?;
        total = total.saturating_add(triangles.saturating_mul(copies.count));
        if *triangles > 0 {
            uses.push((
                index,
                mesh,
                parts,
                node.weights.as_ref().unwrap_or(weights),
                copies,
            ));
        }
    }
    let mut welder = Welder::for_triangles(total)?;
    for (index, mesh, parts, weights, copies) in uses {
        let skin = document.nodes[index]
            .skin
            .map(|skin| open_skin(&data, skin, &worlds))
            .transpose()?;
        for copy in 0..copies.count {
            let showing = Showing {
                transform: worlds[index] * copies.transform(copy)?,
                weights,
                skin: skin.as_ref(),
            };
            let added = parts
                .iter()
                .try_for_each(|part| part.add_to(&mut welder, &showing));
            added.map_err(|error| error.at(format_args!("mesh {mesh}")))?;
        }
    }
    Ok(welder.finish()?)
}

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

/// Each node's transform into the world, and the nodes that the scene shows. A scale of zero hides a node too.
fn arrange(document: &Document, root: DAffine3) -> Result<(Vec<DAffine3>, Vec<usize>), MeshError> {
    let nodes = &document.nodes;
    let mut has_parent = vec![false; nodes.len()];
    for &child in nodes.iter().flat_map(|node| &node.children) {
        if *find(&has_parent, "node", child)? {
            return Err(MeshError::damaged(format!(
                "node {child} has two parents, or is in a circle of nodes"
            )));
        }
        has_parent[child] = true;
    }
    let mut is_shown = vec![document.scenes.is_empty(); nodes.len()];
    if document.scene.is_some() || !document.scenes.is_empty() {
        for &node in &find(&document.scenes, "scene", document.scene.unwrap_or(0))?.nodes {
            find(nodes, "node", node)?;
            is_shown[node] = true;
        }
    }
    let mut is_hidden: Vec<bool> = nodes.iter().map(Node::is_hidden).collect();
    let mut worlds = vec![None; nodes.len()];
    let mut waiting: Vec<_> = (0..nodes.len())
        .filter(|&node| !has_parent[node])
        .map(|node| (node, root))
        .collect();
    while let Some((node, outer)) = waiting.pop() {
        let world = *worlds[node].insert(outer * nodes[node].transform());
        for &child in &nodes[node].children {
            is_shown[child] |= is_shown[node];
            is_hidden[child] |= is_hidden[node];
            waiting.push((child, world));
        }
    }
    // With one parent each, only nodes in a circle, and those below them, are not reached from a root.
    let in_circle =
        |node| MeshError::damaged(format!("the parents of node {node} go round in a circle"));
    let worlds = worlds
        .into_iter()
        .enumerate()
        .map(|(node, world)| world.ok_or_else(|| in_circle(node)));
    let worlds = worlds.collect::<Result<Vec<_>, _>>()?;
    // The transform of a node with a skin counts for nothing.
    let has_size = |node: usize| nodes[node].skin.is_some() || worlds[node].matrix3 != DMat3::ZERO;
    let shown = (0..nodes.len())
        .filter(|&node| is_shown[node] && !is_hidden[node] && has_size(node))
        .collect();
    Ok((worlds, shown))
}

fn open_skin<'d>(
    data: &'d Data,
    index: usize,
    worlds: &'d [DAffine3],
) -> Result<Skin<'d>, MeshError> {
    let skin = find(&data.document.skins, "skin", index)?;
    let inverse_binds = skin
        .inverse_bind_matrices
        .map(|matrices| data.items(matrices))
        .transpose()?;
    Ok(Skin {
        joints: &skin.joints,
        inverse_binds,
        worlds,
    })
}

/// The instances of a node's mesh. Most nodes have just one.
struct Copies<'d> {
    count: usize,
    translations: Option<Items<'d, 3>>,
    rotations: Option<Items<'d, 4>>,
    scales: Option<Items<'d, 3>>,
}

impl<'d> Copies<'d> {
    fn open(data: &'d Data, node: &Node) -> Result<Copies<'d>, MeshError> {
        let none = Attributes::new();
        let attributes = node
            .extensions
            .instancing
            .as_ref()
            .map_or(&none, |instancing| &instancing.attributes);
        let counts = attributes
            .values()
            .filter_map(|&accessor| data.document.accessors.get(accessor));
        Ok(Copies {
            count: counts.map(|accessor| accessor.count).max().unwrap_or(1),
            translations: attributes
                .get("TRANSLATION")
                .map(|&accessor| data.items(accessor))
                .transpose()?,
            rotations: attributes
                .get("ROTATION")
                .map(|&accessor| data.items(accessor))
                .transpose()?,
            scales: attributes
                .get("SCALE")
                .map(|&accessor| data.items(accessor))
                .transpose()?,
        })
    }

    fn transform(&self, copy: usize) -> Result<DAffine3, MeshError> {
        let translation = self
            .translations
            .as_ref()
            .map_or(Ok([0.0; 3]), |items| items.get(copy))?;
        let rotation = self
            .rotations
            .as_ref()
            .map_or(Ok([0.0, 0.0, 0.0, 1.0]), |items| items.get(copy))?;
        let scale = self
            .scales
            .as_ref()
            .map_or(Ok([1.0; 3]), |items| items.get(copy))?;
        Ok(document::transform(
            translation.into(),
            DQuat::from_array(rotation),
            scale.into(),
        ))
    }
}
