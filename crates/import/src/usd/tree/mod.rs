//! Walks the prims of a composed stage, and builds a tree in which instances share their prototypes.
//!
//! `node` has the types of the tree. `content` gives a node its shape, light or lens, and `instances` gives a point
//! instancer its children.

mod content;
mod instances;
mod node;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use diorama_ir::{Origin, PrimContent, Samples};
use glam::DMat3;
use openusd::sdf::{self, Specifier};
use openusd::usd;

pub use self::node::{Children, NodeContent, PrimNode};
use super::attribute::Attributes;
use super::binding::{BindingEffect, MaterialBindings, MaterialColors};
use super::curve::sample_times;
use super::light::{LightKind, LightUnits};
use super::mesh::MeshReader;
use super::open::decode_name;
use super::parts::{MeshSplit, Subset};
use super::schema::{CAMERA_AXES, DIGEST, LOOK, MOTION, NAME};
use super::transform::{self, CoordinateSpace, Transform};
use super::{MAX_DEPTH, MAX_PRIMS, ReadError, color, digest, references};

/// The types of prim that neither stand anywhere nor hold anything that does.
const UNPLACED_TYPES: [&str; 6] = [
    "Material",
    "Shader",
    "NodeGraph",
    "GeomSubset",
    "SkelAnimation",
    "BlendShape",
];
/// The types of light from afar, which have no output in lumens.
const SKY_LIGHT_TYPES: [&str; 3] = ["DistantLight", "DomeLight", "DomeLight_1"];

/// The prims below the root of a stage.
pub fn read(
    root: &Attributes,
    space: CoordinateSpace,
    light_units: LightUnits,
) -> Result<Children, ReadError> {
    let mut builder = TreeBuilder {
        space,
        light_units,

        nothing: NodeContent::Ready(Arc::new(Samples::steady(PrimContent::Nothing))),
        meshes: MeshReader::new(space),
        materials: MaterialColors::default(),
        splits: HashMap::new(),
        shared: HashMap::new(),
        in_progress: Vec::new(),
    };
    builder.children(
        root,
        &Inherited {
            space,
            is_drawn: true,
            bindings: MaterialBindings::default(),
        },
    )
}

/// What the prims below a prim take from it.
#[derive(Clone)]
struct Inherited {
    space: CoordinateSpace,
    /// Whether its `purpose` has it drawn. Guides are no part of a scene, and a proxy only stands in for what is to be
    /// rendered.
    is_drawn: bool,
    bindings: MaterialBindings,
}

/// All that decides how a mesh is split.
#[derive(PartialEq, Eq, Hash)]
struct SplitKey {
    /// The address of its faces, which meshes that are shared have in common.
    faces_address: usize,
    subsets: Vec<Subset>,
    color: Option<[u8; 3]>,
}

/// All that decides what is below an instanceable prim.
#[derive(PartialEq, Eq, Hash)]
struct PrototypeKey {
    path: sdf::Path,
    is_drawn: bool,
    bindings: Vec<BindingEffect>,
}

/// The state of the walk, with its caches.
struct TreeBuilder {
    /// The space of the stage.
    space: CoordinateSpace,
    light_units: LightUnits,
    /// The content that all empty prims share.
    nothing: NodeContent,
    meshes: MeshReader,
    materials: MaterialColors,
    /// The meshes that have been split. Each is kept with its faces, so that their address is not used again.
    splits: HashMap<SplitKey, (MeshSplit, Rc<[u32]>)>,
    /// What is below each prototype of instanceable prims, for each purpose and material that it can inherit.
    shared: HashMap<PrototypeKey, Children>,
    /// The prims that are being read, from the outside in, to find one that is its own prototype.
    in_progress: Vec<sdf::Path>,
}

impl TreeBuilder {
    /// The nodes of the prims that are defined just below `parent`.
    fn children(
        &mut self,
        parent: &Attributes,
        inherited: &Inherited,
    ) -> Result<Children, ReadError> {
        let prototype = parent.prim.prototype().map_err(ReadError::from_openusd)?;
        let prototype = prototype.filter(|_| inherited.space == self.space);
        let key = prototype.and_then(|path| {
            Some(PrototypeKey {
                path,
                is_drawn: inherited.is_drawn,
                bindings: inherited.bindings.effects()?,
            })
        });
        if let Some(known) = key.as_ref().and_then(|key| self.shared.get(key)) {
            return Ok(known.clone());
        }
        let mut nodes = Vec::new();
        let mut count = 0;
        for child in parent.prim.children().map_err(ReadError::from_openusd)? {
            if child.specifier().map_err(ReadError::from_openusd)? == Some(Specifier::Def)
                && let Some(node) = self.node(parent, child, inherited)?
            {
                count += 1 + node.children.count;
                nodes.push(node);
            }
            if count > MAX_PRIMS {
                break;
            }
        }
        let children = Children::new(nodes)?;
        if let Some(key) = key {
            self.shared.insert(key, children.clone());
        }
        Ok(children)
    }

    /// The node of a prim and all below it. Gives `None` for one that is inactive, or of a type that has no place.
    fn node(
        &mut self,
        parent: &Attributes,
        prim: usd::Prim,
        from_parent: &Inherited,
    ) -> Result<Option<PrimNode>, ReadError> {
        let kind = prim
            .type_name()
            .map_err(ReadError::from_openusd)?
            .map(String::from)
            .unwrap_or_default();
        if UNPLACED_TYPES.contains(&kind.as_str())
            || !prim.is_active().map_err(ReadError::from_openusd)?
        {
            return Ok(None);
        }
        references::check_targets(&prim)?;
        let attributes = parent.of_child(prim)?;
        let path = attributes.prim.path();
        if self.in_progress.contains(path) {
            return Err(attributes.error("is a prototype of itself"));
        }
        if self.in_progress.len() >= MAX_DEPTH {
            return Err(ReadError::new(format!(
                "its prims are nested more than {MAX_DEPTH} deep"
            )));
        }
        self.in_progress.push(path.clone());
        let node = self.active_node(&kind, &attributes, from_parent);
        self.in_progress.pop();
        node.map(Some)
    }

    /// Builds the node of a prim that is known to have one. `kind` is the name of its type.
    fn active_node(
        &mut self,
        kind: &str,
        attributes: &Attributes,
        from_parent: &Inherited,
    ) -> Result<PrimNode, ReadError> {
        let schemas = attributes
            .prim
            .api_schemas()
            .map_err(ReadError::from_openusd)?;
        let schemas = schemas.iter().map(|schema| schema.as_str()).chain([kind]);
        attributes
            .omissions
            .note_physics(schemas, attributes.prim.path().as_str());
        let own = self.inherited(kind, attributes, from_parent)?;
        // USD passes over the ops of a prim that cannot be placed. A type that it does not know may well be.
        let transform = if matches!(kind, "" | "Scope") {
            Transform::default()
        } else {
            transform::read(attributes)?
        };
        let outer = if transform.is_reset {
            self.space
        } else {
            from_parent.space
        };
        let display_colors = color::displayed(attributes);
        let mut node = PrimNode {
            step: format!("/{}", attributes.prim.path().name().unwrap_or_default()),
            track: outer.converted(&transform.track, own.space).into(),
            is_reset: transform.is_reset,
            is_shown: if kind.is_empty() {
                Samples::steady(true)
            } else {
                is_visible(attributes)?
            },
            content: self.nothing.clone(),
            parts: None,
            color: None,
            display_color: color::mean(&display_colors),
            origin: None,
            moves_as_exported: None,
            children: Children::new(Vec::new())?,
        };
        if own.is_drawn {
            self.add_content(&mut node, kind, attributes, &own.bindings)?;
        }
        let is_instancer = kind == "PointInstancer";
        let motion = if is_instancer {
            self.add_instances(&mut node, attributes, &own, &display_colors)?
        } else {
            node.children = self.children(attributes, &own)?;
            attributes
                .has(MOTION)
                .then(|| digest::of_points(attributes))
                .transpose()?
        };
        if motion.is_some() {
            node.moves_as_exported = Some(motion == attributes.word(MOTION)?);
        }
        if let Some(name) = attributes.word(NAME)? {
            node.origin = Some(Origin {
                name: decode_name(&name),
                is_instancer,
                is_as_exported: attributes.word(DIGEST)? == Some(transform.digest.text())
                    && !transform.is_reset,
                look: attributes.words(LOOK)?,
            });
        }
        Ok(node)
    }

    /// What a prim hands down, which holds for itself too.
    fn inherited(
        &mut self,
        kind: &str,
        attributes: &Attributes,
        from_parent: &Inherited,
    ) -> Result<Inherited, ReadError> {
        let axes = match kind {
            "Camera" => CAMERA_AXES.transpose(),
            _ if LightKind::named(kind).is_some() || SKY_LIGHT_TYPES.contains(&kind) => {
                DMat3::IDENTITY
            }
            _ => self.space.axes,
        };
        // A prim with no type has neither a purpose nor a visibility.
        let purpose = attributes.word("purpose")?.filter(|_| !kind.is_empty());
        Ok(Inherited {
            space: CoordinateSpace { axes, ..self.space },
            is_drawn: purpose.map_or(from_parent.is_drawn, |purpose| {
                purpose != "guide" && purpose != "proxy"
            }),
            bindings: from_parent.bindings.with(attributes, &mut self.materials),
        })
    }
}

/// A prim's own visibility over time, whatever that of its parent.
fn is_visible(attributes: &Attributes) -> Result<Samples<bool>, ReadError> {
    let curve = attributes.word_curve("visibility")?;
    let is_visible = |when| Ok(curve.held(when).is_none_or(|words| words != ["invisible"]));
    attributes.sampled(&sample_times(&[&curve]), is_visible)
}
