//! From the tree of a stage to the list of its prims, with what each takes over from those above it.

use std::sync::Arc;

use super::Fault;
use super::instancer::changes;
use super::tree::{Body, Node};
use crate::geometry::Placement;
use crate::ir::{Prim, Samples, Stage};

pub fn stage(roots: &[Node]) -> Result<Stage, Fault> {
    let mut stage = Stage::default();
    roots.iter().try_for_each(|root| add(&mut stage.prims, root, None, Placement::IDENTITY))?;
    Ok(stage)
}

/// When both are shown.
pub fn both(one: &Samples<bool>, other: &Samples<bool>) -> Samples<bool> {
    let at = |time| (time, *one.held(time) && *other.held(time));
    Samples::new(changes(one, other).into_iter().map(at).collect()).unwrap_or(Samples::steady(false))
}

/// `around` is where the parent starts.
fn add(prims: &mut Vec<Prim>, node: &Node, parent: Option<usize>, around: Placement) -> Result<(), Fault> {
    let above = parent.map(|parent| &prims[parent]);
    let path = format!("{}{}", above.map_or("", |above| &above.path), node.step);
    let world = if node.is_reset { Placement::IDENTITY } else { around } * node.track.at(f64::MIN);
    if !world.0.is_finite() {
        return Err(Fault::new(format!("`{path}` has a transform that is too large")));
    }
    let is_shown = match above {
        Some(above) if node.is_shown == Samples::steady(true) => above.is_shown.clone(),
        Some(above) => Arc::new(both(&node.is_shown, &above.is_shown)),
        None => Arc::new(node.is_shown.clone()),
    };
    let (content, color) = match &node.body {
        Body::Ready(content) => (content.clone(), node.color.or(above.and_then(|above| above.color))),
        Body::Light(light) => (light.placed(&world), node.color),
    };
    let (parent, track) = (parent.filter(|_| !node.is_reset), node.track.clone());
    let (origin, motion) = (node.origin.clone(), node.motion.clone());
    prims.push(Prim { path, parent, track, is_shown, content, color, origin, motion });
    let place = prims.len() - 1;
    node.children.nodes.iter().try_for_each(|child| add(prims, child, Some(place), world))
}
