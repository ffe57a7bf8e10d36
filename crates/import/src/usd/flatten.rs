//! Turns the tree of a stage into the list of its prims, with what each inherits from those above it.

use std::sync::Arc;

use diorama_geometry::Placement;
use diorama_ir::{Prim, Samples, UsdStage};

use super::ReadError;
use super::tree::{NodeContent, PrimNode};

/// What a prim hands down to those below it.
#[derive(Clone, Copy)]
struct Parent {
    /// Its index in the list, which the root does not have.
    index: Option<usize>,
    /// Where it is at time 0.
    world: Placement,
    display_color: Option<[u8; 3]>,
}

/// The list of all prims below `roots`, depth first, with a copy of a prototype for each instance.
pub fn stage(roots: &[PrimNode]) -> Result<UsdStage, ReadError> {
    let mut stage = UsdStage::default();
    let top = Parent {
        index: None,
        world: Placement::IDENTITY,
        display_color: None,
    };
    for root in roots {
        add(&mut stage, root, top)?;
    }
    Ok(stage)
}

/// Adds a node and all below it.
fn add(stage: &mut UsdStage, node: &PrimNode, above: Parent) -> Result<(), ReadError> {
    let outer = above.index.map(|index| &stage.prims[index]);
    let path = format!("{}{}", outer.map_or("", |outer| &outer.path), node.step);
    let parent_world = if node.is_reset {
        Placement::IDENTITY
    } else {
        above.world
    };
    let world = parent_world * node.track.at(0.0);
    if !world.0.is_finite() {
        return Err(ReadError::new(format!(
            "`{path}` has a transform that is too large"
        )));
    }
    let is_shown = match outer {
        Some(outer) if node.is_shown == Samples::steady(true) => outer.is_shown.clone(),
        Some(outer) => Arc::new(node.is_shown.and(&outer.is_shown)),
        None => Arc::new(node.is_shown.clone()),
    };
    let parent = above.index.filter(|_| !node.is_reset);
    let display_color = node.display_color.or(above.display_color);
    let (contents, color) = match &node.content {
        NodeContent::Ready(contents) => (contents.clone(), node.color.or(display_color)),
        NodeContent::Light(light) => {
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
    let own = Parent {
        index: Some(stage.prims.len() - 1),
        world,
        display_color,
    };
    for child in node.children.nodes.iter() {
        add(stage, child, own)?;
    }
    Ok(())
}
