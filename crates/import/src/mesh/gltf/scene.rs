//! Walks the scene graph: where each node is, whether it is shown, and how often.

use glam::{DAffine3, DMat3, DQuat};

use super::accessor::{AccessorReader, LoadedDocument};
use super::document::{self, Attributes, Document, Node, find};
use crate::mesh::MeshError;

/// The nodes of a document, with their places in the world.
pub struct PlacedNodes {
    /// The transform of each node into the world, whether it is shown or not.
    pub world_transforms: Vec<DAffine3>,
    /// The indices of the nodes that the default scene shows.
    pub shown: Vec<usize>,
}

impl PlacedNodes {
    /// Walks the scene graph from its roots, whose parent has the transform `root`.
    pub fn new(document: &Document, root: DAffine3) -> Result<PlacedNodes, MeshError> {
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
        // A file with no scenes shows all of its nodes.
        let mut is_shown = vec![document.scenes.is_empty(); nodes.len()];
        if document.scene.is_some() || !document.scenes.is_empty() {
            let scene = find(&document.scenes, "scene", document.scene.unwrap_or(0))?;
            for &node in &scene.nodes {
                find(nodes, "node", node)?;
                is_shown[node] = true;
            }
        }
        let mut is_hidden: Vec<bool> = nodes.iter().map(Node::is_hidden).collect();
        let mut world_transforms = vec![None; nodes.len()];
        let mut stack: Vec<_> = (0..nodes.len())
            .filter(|&node| !has_parent[node])
            .map(|node| (node, root))
            .collect();
        while let Some((node, parent_transform)) = stack.pop() {
            let world = parent_transform * nodes[node].transform();
            world_transforms[node] = Some(world);
            for &child in &nodes[node].children {
                is_shown[child] |= is_shown[node];
                is_hidden[child] |= is_hidden[node];
                stack.push((child, world));
            }
        }
        // With one parent each, only nodes in a circle, and those below them, are not reached from a root.
        let in_circle =
            |node| MeshError::damaged(format!("the parents of node {node} go round in a circle"));
        let world_transforms = world_transforms
            .into_iter()
            .enumerate()
            .map(|(node, world)| world.ok_or_else(|| in_circle(node)));
        let world_transforms = world_transforms.collect::<Result<Vec<_>, _>>()?;
        // A scale of zero hides a node, unless it has a skin: then its transform counts for nothing.
        let has_size = |node: usize| {
            nodes[node].skin.is_some() || world_transforms[node].matrix3 != DMat3::ZERO
        };
        let shown = (0..nodes.len())
            .filter(|&node| is_shown[node] && !is_hidden[node] && has_size(node))
            .collect();
        Ok(PlacedNodes {
            world_transforms,
            shown,
        })
    }
}

/// The instances of a node's mesh. Most nodes have just one.
pub struct Instances<'d> {
    pub count: usize,
    translations: Option<AccessorReader<'d, 3>>,
    rotations: Option<AccessorReader<'d, 4>>,
    scales: Option<AccessorReader<'d, 3>>,
}

impl<'d> Instances<'d> {
    pub fn open(data: &'d LoadedDocument, node: &Node) -> Result<Instances<'d>, MeshError> {
        let none = Attributes::new();
        let attributes = node
            .extensions
            .instancing
            .as_ref()
            .map_or(&none, |instancing| &instancing.attributes);
        let accessors = attributes
            .values()
            .filter_map(|&accessor| data.document.accessors.get(accessor));
        let accessor_of = |name: &str| attributes.get(name).copied();
        Ok(Instances {
            count: accessors.map(|accessor| accessor.count).max().unwrap_or(1),
            translations: data.optional_accessor(accessor_of("TRANSLATION"))?,
            rotations: data.optional_accessor(accessor_of("ROTATION"))?,
            scales: data.optional_accessor(accessor_of("SCALE"))?,
        })
    }

    /// The transform of one instance inside its node.
    pub fn transform(&self, instance: usize) -> Result<DAffine3, MeshError> {
        let translation = self
            .translations
            .as_ref()
            .map_or(Ok([0.0; 3]), |items| items.get(instance))?;
        let rotation = self
            .rotations
            .as_ref()
            .map_or(Ok([0.0, 0.0, 0.0, 1.0]), |items| items.get(instance))?;
        let scale = self
            .scales
            .as_ref()
            .map_or(Ok([1.0; 3]), |items| items.get(instance))?;
        Ok(document::transform(
            translation.into(),
            DQuat::from_array(rotation),
            scale.into(),
        ))
    }
}
