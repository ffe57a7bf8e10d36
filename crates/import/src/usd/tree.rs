//! The prims of a composed stage, as a tree in which instances share their prototypes.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use diorama_ir::{MeshPart, Origin, PrimContent, Samples, Track};
use glam::DMat3;
use openusd::sdf::{self, Specifier};
use openusd::usd;

use super::attribute::Attributes;
use super::binding::{Bindings, Claim, Materials};
use super::curve::{Moment, moments};
use super::instancer::{Instance, Instancer};
use super::light::{self, Light, LightUnits};
use super::mesh::{Meshes, Surface};
use super::open::decoded;
use super::parts::{self, Cut, Subset};
use super::schema::CAMERA_AXES;
use super::transform::{self, Space, Transform};
use super::{
    DIGEST, Fault, LOOK, MAX_DEPTH, MAX_PRIMS, MOTION, NAME, camera, color, digest, references,
    solid,
};

/// Kinds of prim that neither stand anywhere nor hold anything that does.
const UNPLACED: [&str; 6] = [
    "Material",
    "Shader",
    "NodeGraph",
    "GeomSubset",
    "SkelAnimation",
    "BlendShape",
];
/// Kinds of prim that would be seen, but are not read.
const UNREAD: [&str; 9] = [
    "BasisCurves",
    "NurbsCurves",
    "HermiteCurves",
    "NurbsPatch",
    "Points",
    "TetMesh",
    "Volume",
    "ParticleField3DGaussianSplat",
    "GeometryLight",
];
/// Lights from afar, which have no output in lumens.
const SKIES: [&str; 3] = ["DistantLight", "DomeLight", "DomeLight_1"];

#[derive(Clone)]
pub struct Node {
    /// What it adds to its parent's path.
    pub step: String,
    pub track: Arc<Track>,
    /// Whether it does not move with its parent.
    pub is_reset: bool,
    pub is_shown: Samples<bool>,
    pub body: Body,
    pub parts: Option<Arc<[MeshPart]>>,
    /// That of its material or its light.
    pub color: Option<[u8; 3]>,
    /// That of all from here down that have no other.
    pub display_color: Option<[u8; 3]>,
    pub origin: Option<Origin>,
    pub moves_as_exported: Option<bool>,
    pub children: Children,
}

#[derive(Clone)]
pub enum Body {
    Ready(Arc<Samples<PrimContent>>),
    Light(Rc<Light>),
}

#[derive(Clone)]
pub struct Children {
    pub nodes: Rc<[Node]>,
    /// Of all the prims below.
    count: usize,
}

impl Children {
    fn new(nodes: Vec<Node>) -> Result<Children, Fault> {
        let count = nodes.iter().map(|node| 1 + node.children.count).sum();
        if count > MAX_PRIMS {
            Err(Fault::too_many_prims())
        } else {
            Ok(Children {
                nodes: nodes.into(),
                count,
            })
        }
    }
}

/// The prims below the root of a stage.
pub fn read(root: &Attributes, space: Space, light_units: LightUnits) -> Result<Children, Fault> {
    let mut walk = Walk {
        space,
        light_units,
        nothing: Body::Ready(Arc::new(Samples::steady(PrimContent::Nothing))),
        meshes: Meshes::new(space),
        materials: Materials::default(),
        cuts: HashMap::new(),
        shared: HashMap::new(),
        under_way: Vec::new(),
    };
    walk.children(
        root,
        &Inherited {
            space,
            is_drawn: true,
            bindings: Bindings::default(),
        },
    )
}

/// What the prims below a prim take from it.
#[derive(Clone)]
struct Inherited {
    space: Space,
    /// By its `purpose`. Guides are no part of a scene, and a proxy only stands in for what is to be rendered.
    is_drawn: bool,
    bindings: Bindings,
}

/// All that decides how a mesh is cut: the address of its faces, its subsets and its own colour.
type Pattern = (usize, Vec<Subset>, Option<[u8; 3]>);

struct Walk {
    space: Space,
    light_units: LightUnits,
    nothing: Body,
    meshes: Meshes,
    materials: Materials,
    /// Each with the faces, which keeps their address from being used again.
    cuts: HashMap<Pattern, (Cut, Rc<[u32]>)>,
    /// What is below each prototype of instanceable prims, for each purpose and material that it can inherit.
    shared: HashMap<(sdf::Path, bool, Vec<Claim>), Children>,
    under_way: Vec<sdf::Path>,
}

impl Walk {
    fn children(&mut self, parent: &Attributes, inherited: &Inherited) -> Result<Children, Fault> {
        let prototype = parent.prim.prototype().map_err(Fault::of_library)?;
        let prototype = prototype.filter(|_| inherited.space == self.space);
        let key = prototype
            .and_then(|path| Some((path, inherited.is_drawn, inherited.bindings.claims()?)));
        if let Some(known) = key.as_ref().and_then(|key| self.shared.get(key)) {
            return Ok(known.clone());
        }
        let mut nodes = Vec::new();
        let mut count = 0;
        for child in parent.prim.children().map_err(Fault::of_library)? {
            if child.specifier().map_err(Fault::of_library)? == Some(Specifier::Def)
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
        self.shared.extend(key.map(|key| (key, children.clone())));
        Ok(children)
    }

    fn node(
        &mut self,
        parent: &Attributes,
        prim: usd::Prim,
        around: &Inherited,
    ) -> Result<Option<Node>, Fault> {
        let kind = prim
            .type_name()
            .map_err(Fault::of_library)?
            .map(String::from)
            .unwrap_or_default();
        if UNPLACED.contains(&kind.as_str()) || !prim.is_active().map_err(Fault::of_library)? {
            return Ok(None);
        }
        references::check_targets(&prim)?;
        let attributes = parent.of_child(prim)?;
        let path = attributes.prim.path();
        if self.under_way.contains(path) {
            return Err(attributes.fault("is a prototype of itself"));
        }
        if self.under_way.len() >= MAX_DEPTH {
            return Err(Fault::new(format!(
                "its prims are nested more than {MAX_DEPTH} deep"
            )));
        }
        self.under_way.push(path.clone());
        let node = self.active_node(&kind, &attributes, around);
        self.under_way.pop();
        node.map(Some)
    }

    fn active_node(
        &mut self,
        kind: &str,
        attributes: &Attributes,
        around: &Inherited,
    ) -> Result<Node, Fault> {
        let schemas = attributes.prim.api_schemas().map_err(Fault::of_library)?;
        let schemas = schemas.iter().map(|schema| schema.as_str()).chain([kind]);
        attributes
            .losses
            .note_physics(schemas, attributes.prim.path().as_str());
        let own = self.inherited(kind, attributes, around)?;
        // USD passes over the ops of a prim that cannot be placed. A type that it does not know may well be.
        let transform = if matches!(kind, "" | "Scope") {
            Transform::default()
        } else {
            transform::read(attributes)?
        };
        let outer = if transform.is_reset {
            self.space
        } else {
            around.space
        };
        let display_colors = color::displayed(attributes);
        let mut node = Node {
            step: format!("/{}", attributes.prim.path().name().unwrap_or_default()),
            track: outer.converted(&transform.track, own.space).into(),
            is_reset: transform.is_reset,
            is_shown: if kind.is_empty() {
                Samples::steady(true)
            } else {
                is_visible(attributes)?
            },
            body: self.nothing.clone(),
            parts: None,
            color: None,
            display_color: color::mean(&display_colors),
            origin: None,
            moves_as_exported: None,
            children: Children::new(Vec::new())?,
        };
        if own.is_drawn {
            self.fill(&mut node, kind, attributes, &own.bindings)?;
        }
        let is_swarm = kind == "PointInstancer";
        let mut motion = None;
        if is_swarm {
            let instancer = Instancer::read(attributes)?;
            let prototypes = self.prototypes(attributes, &own)?;
            let instances = instancer.instances(prototypes.len())?;
            let nodes = instances
                .into_iter()
                .filter_map(|it| self.instance(it, &prototypes, &display_colors));
            node.children = Children::new(nodes.collect())?;
            if attributes.has(MOTION) {
                motion = Some(swarm_digest(&instancer, &prototypes, node.display_color)?);
            }
        } else {
            node.children = self.children(attributes, &own)?;
            motion = attributes
                .has(MOTION)
                .then(|| digest::of_points(attributes))
                .transpose()?;
        }
        if motion.is_some() {
            node.moves_as_exported = Some(motion == attributes.word(MOTION)?);
        }
        if let Some(name) = attributes.word(NAME)? {
            node.origin = Some(Origin {
                name: decoded(&name),
                is_swarm,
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
        around: &Inherited,
    ) -> Result<Inherited, Fault> {
        let axes = match kind {
            "Camera" => CAMERA_AXES.transpose(),
            _ if light::Kind::named(kind).is_some() || SKIES.contains(&kind) => DMat3::IDENTITY,
            _ => self.space.axes,
        };
        // A prim with no type has neither a purpose nor a visibility.
        let purpose = attributes.word("purpose")?.filter(|_| !kind.is_empty());
        Ok(Inherited {
            space: Space { axes, ..self.space },
            is_drawn: purpose.map_or(around.is_drawn, |purpose| {
                purpose != "guide" && purpose != "proxy"
            }),
            bindings: around.bindings.with(attributes, &mut self.materials),
        })
    }

    /// Gives a node the shape, light or lens of its prim.
    fn fill(
        &mut self,
        node: &mut Node,
        kind: &str,
        attributes: &Attributes,
        bindings: &Bindings,
    ) -> Result<(), Fault> {
        let path = attributes.prim.path();
        if let Some(kind) = light::Kind::named(kind) {
            let light = Light::read(
                kind,
                attributes,
                self.space.metres_per_unit,
                self.light_units,
            );
            if let Some(light) = attributes.optional("a light", light.map(Some)) {
                node.body = Body::Light(light.into());
                node.color = light::tint(attributes);
            }
        } else if kind == "Camera" {
            if let Some(lens) = attributes.optional("a camera", camera::read(attributes).map(Some))
            {
                node.body = Body::Ready(lens.into());
            }
        } else if kind == "Mesh" {
            let surface = self.meshes.read(attributes)?;
            let cut = self.cut(&surface, attributes, bindings);
            node.body = Body::Ready(surface.contents.into());
            node.color = cut.color;
            node.parts = cut.parts;
        } else if let Some(contents) = solid::read(kind, attributes, self.space)? {
            node.body = Body::Ready(contents.into());
            node.color = bindings.color(path);
        } else if SKIES.contains(&kind) {
            attributes.note_loss("a distant or dome light has no lumens, and gives no lamp");
        } else if kind == "Skeleton" {
            attributes
                .note_loss("a `Skeleton` is not read, so its meshes stay as they were modelled");
        } else if UNREAD.contains(&kind) {
            attributes.note_loss(format!("a `{kind}` is not read"));
        }
        Ok(())
    }

    fn cut(&mut self, surface: &Surface, attributes: &Attributes, bindings: &Bindings) -> Cut {
        let color = bindings.color(attributes.prim.path());
        let subsets = self.subsets(attributes, bindings).map(Some);
        let subsets = attributes
            .optional("the material of a subset", subsets)
            .unwrap_or_default();
        if subsets.is_empty() || !surface.contents.is_steady() {
            return parts::cut(surface, &subsets, color);
        }
        let entry = self
            .cuts
            .entry((Rc::as_ptr(&surface.faces).addr(), subsets, color));
        let (cut, _) = entry.or_insert_with_key(|(_, subsets, _)| {
            (parts::cut(surface, subsets, color), surface.faces.clone())
        });
        cut.clone()
    }

    /// The sets of a mesh's faces that materials can be bound to.
    fn subsets(&mut self, mesh: &Attributes, bindings: &Bindings) -> Result<Vec<Subset>, Fault> {
        let mut subsets = Vec::new();
        for child in mesh.prim.children().map_err(Fault::of_library)? {
            let child = mesh.of_child(child)?;
            if child.kind()? != "GeomSubset"
                || !child.prim.is_active().map_err(Fault::of_library)?
                || child
                    .word("elementType")?
                    .is_some_and(|element| element != "face")
                || child
                    .word("familyName")?
                    .is_none_or(|family| family != "materialBind")
            {
                continue;
            }
            let indices = child.integers("indices")?;
            let faces = indices
                .held(Moment::At(0.0))
                .unwrap_or_default()
                .iter()
                .filter(|face| **face >= 0.0);
            subsets.push(Subset {
                name: child.prim.path().name().unwrap_or_default().to_owned(),
                faces: faces.map(|&face| face as u32).collect(),
                color: bindings
                    .with(&child, &mut self.materials)
                    .color(child.prim.path()),
            });
        }
        Ok(subsets)
    }

    /// A prototype has its material from the prims above itself, and its purpose from the instancer.
    fn prototypes(
        &mut self,
        instancer: &Attributes,
        own: &Inherited,
    ) -> Result<Vec<Option<Node>>, Fault> {
        let mut prototypes = Vec::new();
        for path in instancer.targets("prototypes")? {
            let prim = instancer.prim.stage().prim(&path);
            let parent = path.parent().filter(|_| prim.is_valid().unwrap_or(false));
            let missing = || {
                instancer.fault(format!(
                    "has the prototype `{path}`, but there is no such prim"
                ))
            };
            let line = instancer.down_to(&parent.ok_or_else(missing)?)?;
            let mut around = Inherited {
                space: self.space,
                is_drawn: own.is_drawn,
                bindings: Bindings::default(),
            };
            for above in &line {
                around.bindings = around.bindings.with(above, &mut self.materials);
            }
            prototypes.push(self.node(line.last().ok_or_else(missing)?, prim, &around)?);
        }
        Ok(prototypes)
    }

    /// `colors` are the display colours of the instancer, which may have one for each instance.
    fn instance(
        &self,
        instance: Instance,
        prototypes: &[Option<Node>],
        colors: &[[f64; 3]],
    ) -> Option<Node> {
        let prototype = prototypes.get(instance.prototype)?.as_ref()?;
        let own_color = colors
            .get(instance.place)
            .and_then(|&color| color::mean(&[color]));
        Some(Node {
            step: format!("[{}]", instance.key),
            track: self
                .space
                .converted(&instance.track, self.space)
                .around(&prototype.track)
                .into(),
            is_reset: false,
            is_shown: instance.is_shown.and(&prototype.is_shown),
            display_color: prototype.display_color.or(own_color),
            origin: None,
            ..prototype.clone()
        })
    }
}

/// By its own word alone.
fn is_visible(attributes: &Attributes) -> Result<Samples<bool>, Fault> {
    let curve = attributes.word_curve("visibility")?;
    let is_visible = |moment| {
        Ok(curve
            .held(moment)
            .is_none_or(|words| words != ["invisible"]))
    };
    attributes.sampled(&moments(&[&curve]), is_visible)
}

/// The digest of all that an instancer shows. Its prototypes are exported as bare meshes that stand at their origins.
fn swarm_digest(
    instancer: &Instancer,
    prototypes: &[Option<Node>],
    color: Option<[u8; 3]>,
) -> Result<String, Fault> {
    let mut digest = instancer.digest()?;
    for prototype in prototypes.iter().flatten() {
        if let Body::Ready(contents) = &prototype.body
            && contents.is_steady()
            && *prototype.track == Track::default()
            && prototype.is_shown == Samples::steady(true)
            && prototype.children.count == 0
            && prototype.parts.is_none()
            && let Some(color) = prototype.color.or(prototype.display_color).or(color)
        {
            digest.add_text(&digest::of_content(contents.first()));
            digest.add_text(&digest::of_color(color));
        } else {
            digest.add_text("changed");
        }
    }
    Ok(digest.text())
}
