//! The prims of a composed stage, as a tree in which instances share their prototypes.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use glam::DMat3;
use openusd::sdf::{self, Specifier, Value};
use openusd::usd;
use percent_encoding::percent_decode_str;

use super::attribute::{Attributes, Losses, numbers};
use super::layers::Layers;
use super::light::{self, Light};
use super::solid::Solids;
use super::transform::{self, CAMERA_AXES, Space};
use super::{
    DIGEST, FORMAT, FORMAT_KEY, Fault, LOOK, MAX_DEPTH, MAX_PRIMS, NAME, NAMES, Reading, color, flatten, instancer,
    references,
};
use crate::diagnostic::Diagnostic;
use crate::ir::{Origin, PrimContent, Samples, Track};

/// Kinds of prim that neither stand anywhere nor hold anything that does.
const UNPLACED: [&str; 6] = ["Material", "Shader", "NodeGraph", "GeomSubset", "SkelAnimation", "BlendShape"];
/// Kinds of prim that would be seen, but are not read.
const UNREAD: [&str; 8] =
    ["BasisCurves", "NurbsCurves", "HermiteCurves", "NurbsPatch", "Points", "TetMesh", "Volume", "Skeleton"];

#[derive(Clone)]
pub struct Node {
    /// What it adds to its parent's path.
    pub step: String,
    pub track: Arc<Track>,
    /// Whether it does not move with its parent.
    pub is_reset: bool,
    pub is_shown: Samples<bool>,
    pub body: Body,
    pub color: Option<[u8; 3]>,
    pub origin: Option<Origin>,
    pub motion: Option<String>,
    pub children: Children,
}

#[derive(Clone)]
pub enum Body {
    Ready(PrimContent),
    Light(Light),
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
        if count > MAX_PRIMS { Err(Fault::too_many_prims()) } else { Ok(Children { nodes: nodes.into(), count }) }
    }
}

pub fn read(layers: &Layers, path: &Path) -> Result<Reading, Fault> {
    let named = |fault: Fault| Fault { reason: layers.with_names(&fault.reason), ..fault };
    let stage = usd::Stage::builder().resolver(layers.clone()).open(&layers.identifier(path));
    let stage = stage.map_err(|error| layers.fault().unwrap_or_else(|| named(Fault::of_library(error))))?;
    let losses = Losses::default();
    let roots = roots(&stage, &losses);
    // A file that is missing leaves holes, which must not be blamed in its place.
    if let Some(fault) = stage.composition_errors().iter().find_map(references::fault) {
        return Err(layers.fault().unwrap_or_else(|| named(fault)));
    }
    if let Some(fault) = layers.unread() {
        return Err(fault);
    }
    let warning = |(loss, (prim, count)): (String, (String, usize))| {
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        Diagnostic::warning("file", format!("in `{}`, {loss}: `{prim}`{others}", path.display()))
    };
    check_format(&stage)?;
    let exported = exported(&stage, &losses)?;
    let stage = flatten::stage(&roots.map_err(named)?.nodes)?;
    Ok(Reading { stage, exported, warnings: losses.take().into_iter().map(warning).collect() })
}

fn roots(stage: &usd::Stage, losses: &Losses) -> Result<Children, Fault> {
    let setting = |name| stage.stage_metadata(name).map_err(Fault::of_library);
    let positive = |name: &str, number: f64| match (1e-12..1e12).contains(&number) {
        true => Ok(number),
        false => Err(Fault::new(format!("its `{name}` is {number}, which is no sound positive number"))),
    };
    let metres_per_unit = setting("metersPerUnit")?.and_then(numbers).and_then(|(_, mut numbers)| numbers.pop());
    let is_y_up = match setting("upAxis")?.and_then(|axis| axis.cast::<String>().ok()).as_deref() {
        None | Some("Y") => true,
        Some("Z") => false,
        Some(other) => return Err(Fault::new(format!("its `upAxis` is \"{other}\", not \"Y\" or \"Z\""))),
    };
    let space = Space::of_stage(positive("metersPerUnit", metres_per_unit.unwrap_or(0.01))?, is_y_up);
    let root = Attributes::of_root(stage, positive("timeCodesPerSecond", stage.time_codes_per_second())?, losses);
    Walk { space, solids: Solids::new(space), shared: HashMap::new(), under_way: Vec::new() }.children(&root, space)
}

fn exported(stage: &usd::Stage, losses: &Losses) -> Result<Option<HashSet<String>>, Fault> {
    let root = Attributes::of_root(stage, 1.0, losses);
    for prim in root.prim.children().map_err(Fault::of_library)? {
        let attributes = root.of(prim)?;
        if attributes.has(NAMES) {
            return Ok(Some(attributes.words(NAMES)?.iter().map(|name| decoded(name)).collect()));
        }
    }
    Ok(None)
}

fn decoded(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into()
}

fn check_format(stage: &usd::Stage) -> Result<(), Fault> {
    let format = |identifier: &String| {
        let layer = stage.layer(identifier)?;
        let data = layer.data().try_field(&sdf::Path::abs_root(), "customLayerData").ok()??;
        let Value::Dictionary(data) = data.as_ref() else { return None };
        data.get(FORMAT_KEY)?.clone().cast::<i64>().ok()
    };
    match stage.layer_identifiers().iter().filter_map(format).max() {
        Some(format) if format > FORMAT => {
            let reason = format!("it was exported in format {format}, and this Diorama reads up to {FORMAT}");
            Err(Fault::new(reason).help("use a later release"))
        }
        _ => Ok(()),
    }
}

struct Walk {
    space: Space,
    solids: Solids,
    /// What is below each prototype of instanceable prims.
    shared: HashMap<sdf::Path, Children>,
    under_way: Vec<sdf::Path>,
}

impl Walk {
    fn children(&mut self, parent: &Attributes, space: Space) -> Result<Children, Fault> {
        let prototype = parent.prim.prototype().map_err(Fault::of_library)?.filter(|_| space == self.space);
        if let Some(known) = prototype.as_ref().and_then(|prototype| self.shared.get(prototype)) {
            return Ok(known.clone());
        }
        let (mut nodes, mut count) = (Vec::new(), 0);
        for child in parent.prim.children().map_err(Fault::of_library)? {
            if child.specifier().map_err(Fault::of_library)? == Some(Specifier::Def)
                && let Some(node) = self.node(parent, child, space)?
            {
                count += 1 + node.children.count;
                nodes.push(node);
            }
            if count > MAX_PRIMS {
                break;
            }
        }
        let children = Children::new(nodes)?;
        self.shared.extend(prototype.map(|prototype| (prototype, children.clone())));
        Ok(children)
    }

    /// `around` is the space of the parent.
    fn node(&mut self, parent: &Attributes, prim: usd::Prim, around: Space) -> Result<Option<Node>, Fault> {
        let kind = prim.type_name().map_err(Fault::of_library)?.map(String::from).unwrap_or_default();
        if UNPLACED.contains(&kind.as_str()) || !prim.is_active().map_err(Fault::of_library)? {
            return Ok(None);
        }
        references::check_targets(&prim)?;
        let attributes = parent.of(prim)?;
        let path = attributes.prim.path();
        if self.under_way.contains(path) {
            return Err(attributes.fault("is a prototype of itself"));
        }
        if self.under_way.len() >= MAX_DEPTH {
            return Err(Fault::new(format!("its prims are nested more than {MAX_DEPTH} deep")));
        }
        self.under_way.push(path.clone());
        let node = self.active_node(&kind, &attributes, around);
        self.under_way.pop();
        node.map(Some)
    }

    fn active_node(&mut self, kind: &str, attributes: &Attributes, around: Space) -> Result<Node, Fault> {
        let (body, axes) = if let Some(light) = Light::read(kind, attributes, self.space.metres_per_unit)? {
            (Body::Light(light), DMat3::IDENTITY)
        } else if kind == "Camera" {
            (Body::Ready(light::camera(attributes)?), CAMERA_AXES.transpose())
        } else {
            let shape = self.solids.read(kind, attributes)?;
            (Body::Ready(shape.map_or(PrimContent::Nothing, PrimContent::Solid)), self.space.axes)
        };
        if UNREAD.contains(&kind) {
            attributes.note_loss(format!("a `{kind}` is not read"));
        }
        let space = Space { axes, ..self.space };
        // USD passes over the ops of a prim that cannot be placed. A type that it does not know may well be.
        let transform = if matches!(kind, "" | "Scope") { Default::default() } else { transform::read(attributes)? };
        let is_as_exported = attributes.word(DIGEST)? == Some(transform.digest.text()) && !transform.is_reset;
        let look = attributes.words(LOOK)?;
        let origin = |name: String| Origin { name: decoded(&name), is_as_exported, look };
        Ok(Node {
            step: format!("/{}", attributes.prim.path().name().unwrap_or_default()),
            track: (if transform.is_reset { self.space } else { around }).converted(&transform.track, space).into(),
            is_reset: transform.is_reset,
            is_shown: is_shown(attributes)?,
            color: match body {
                Body::Light(_) => color::mean(attributes, &light::input(attributes, "color"))?,
                Body::Ready(_) => color::of_surface(attributes)?,
            },
            body,
            origin: attributes.word(NAME)?.map(origin),
            motion: super::warp::found(attributes)?,
            children: match kind {
                "PointInstancer" => self.instances(attributes)?,
                _ => self.children(attributes, space)?,
            },
        })
    }

    fn instances(&mut self, instancer: &Attributes) -> Result<Children, Fault> {
        let mut prototypes = Vec::new();
        for path in instancer.targets("prototypes")? {
            let prim = instancer.prim.stage().prim(&path);
            if !prim.is_valid().map_err(Fault::of_library)? {
                return Err(instancer.fault(format!("has the prototype `{path}`, but there is no such prim")));
            }
            prototypes.push(self.node(instancer, prim, self.space)?);
        }
        let node = |instance: instancer::Instance| {
            let prototype = prototypes[instance.prototype].as_ref()?;
            Some(Node {
                step: format!("[{}]", instance.key),
                track: self.space.converted(&instance.track, self.space).around(&prototype.track).into(),
                is_reset: false,
                is_shown: flatten::both(&instance.is_shown, &prototype.is_shown),
                origin: None,
                motion: None,
                ..prototype.clone()
            })
        };
        Children::new(instancer::read(instancer, prototypes.len())?.into_iter().filter_map(node).collect())
    }
}

/// By its own word alone. Guides are no part of a scene, and a proxy only stands in for what is to be rendered.
fn is_shown(attributes: &Attributes) -> Result<Samples<bool>, Fault> {
    if attributes.word("purpose")?.is_some_and(|purpose| purpose == "guide" || purpose == "proxy") {
        return Ok(Samples::steady(false));
    }
    let shown = |(time, words): &(f64, Vec<String>)| (*time, words != &["invisible"]);
    let samples = attributes.word_samples("visibility")?;
    Ok(samples
        .and_then(|samples| Samples::new(samples.all().iter().map(shown).collect()))
        .unwrap_or(Samples::steady(true)))
}
