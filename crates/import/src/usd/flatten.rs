//! From the tree of a stage to the list of its prims, with what each takes over from those above it.

use std::sync::Arc;

use diorama_geometry::Placement;
use diorama_ir::{Prim, Samples, UsdStage};

use super::Fault;
use super::tree::{Body, Node};

/// What a prim hands down to those below it.
#[derive(Clone, Copy)]
struct Above {
    /// Its place in the list.
    place: Option<usize>,
    /// Where it is at time 0.
    world: Placement,
    display_color: Option<[u8; 3]>,
}

pub fn stage(roots: &[Node]) -> Result<UsdStage, Fault> {
    let mut stage = UsdStage::default();
    for root in roots {
        add(
            &mut stage,
            root,
            Above {
                place: None,
                world: Placement::IDENTITY,
                display_color: None,
            },
        )?;
    }
    Ok(stage)
}

fn add(stage: &mut UsdStage, node: &Node, above: Above) -> Result<(), Fault> {
    let outer = above.place.map(|place| &stage.prims[place]);
    let path = format!("{}{}", outer.map_or("", |outer| &outer.path), node.step);
    let world = if node.is_reset {
        Placement::IDENTITY
    } else {
        above.world
    } * node.track.at(0.0);
    if !world.0.is_finite() {
        return Err(Fault::new(format!(
            "`{path}` has a transform that is too large"
        )));
    }
    let is_shown = match outer {
        Some(outer) if node.is_shown == Samples::steady(true) => outer.is_shown.clone(),
        Some(outer) => Arc::new(node.is_shown.and(&outer.is_shown)),
        None => Arc::new(node.is_shown.clone()),
    };
    let parent = above.place.filter(|_| !node.is_reset);
    let display_color = node.display_color.or(above.display_color);
    let (contents, color) = match &node.body {
        Body::Ready(contents) => (contents.clone(), node.color.or(display_color)),
        Body::Light(light) => {
            let outer = parent
                .map(|parent| stage.track_within(parent, None))
                .unwrap_or_default();
            (
                Arc::new(light.placed(&outer.around(&node.track))),
                node.color,
            )
        }
    };
    let content = contents.at(0.0);
    stage.prims.push(Prim {
        path,
        parent,
        track: node.track.clone(),
        is_shown,
        content,
        changes: Some(contents).filter(|contents| !contents.is_steady()),
        parts: node.parts.clone(),
        color,
        display_color,
        origin: node.origin.clone(),
        moves_as_exported: node.moves_as_exported,
    });
    let own = Above {
        place: Some(stage.prims.len() - 1),
        world,
        display_color,
    };
    node.children
        .nodes
        .iter()
        .try_for_each(|child| add(stage, child, own))
}
