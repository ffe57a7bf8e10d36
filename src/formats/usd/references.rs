//! References, payloads and sublayers that lead nowhere. USD goes on without them, and leaves a hole in the scene.

use openusd::pcp::{self, ArcType};
use openusd::{sdf, usd};

use super::Fault;

/// There is none for what USD itself passes over, and what changes no prim.
pub fn fault(error: &pcp::Error) -> Option<Fault> {
    Some(match error {
        pcp::Error::ArcCycle(circle) => {
            Fault::new(format!("the references of `{}` go round in a circle", circle.composing))
        }
        pcp::Error::SublayerCycle { root_layer, seen_layer } => {
            Fault::new(format!("the sublayers go round in a circle, where `{root_layer}` takes in `{seen_layer}`"))
        }
        pcp::Error::UnresolvedPrimPath { target_layer, prim_path, site_path, .. } => {
            no_such_prim(site_path, prim_path, target_layer)
        }
        pcp::Error::MissingDefaultPrim { layer_id, site_path, .. } => {
            Fault::new(format!("`{site_path}` refers to `{layer_id}`, which has no `defaultPrim`"))
                .help("name a prim in the reference, as in `@parts.usda@</Crate>`")
        }
        pcp::Error::InvalidExternalTargetPath { .. } | pcp::Error::InvalidInstanceTargetPath { .. } => return None,
        other => Fault::of_library(other),
    })
}

/// `openusd` says nothing of a reference to a prim that a sound file does not have.
pub fn check_targets(prim: &usd::Prim) -> Result<(), Fault> {
    let graph = prim.prim_index().graph().map_err(Fault::of_library)?;
    let starts_here = |node: &pcp::Node| {
        node.parent()
            .is_some_and(|parent| graph.node(parent).path().prim_element_count() == usize::from(node.namespace_depth()))
    };
    let is_arc = |node: &pcp::Node| matches!(node.arc(), ArcType::Reference | ArcType::Payload);
    match graph.all_nodes().find(|node| is_arc(node) && starts_here(node) && !has_opinions(&graph, node)) {
        Some(node) => {
            let layer = prim.stage().layer_identifier(node.layer_id()).unwrap_or_default();
            Err(no_such_prim(prim.path(), node.path(), &layer))
        }
        None => Ok(()),
    }
}

fn has_opinions(graph: &pcp::PrimIndex, node: &pcp::Node) -> bool {
    node.has_specs() || node.children().iter().any(|&child| has_opinions(graph, graph.node(child)))
}

fn no_such_prim(prim: &sdf::Path, target: &sdf::Path, layer: &str) -> Fault {
    Fault::new(format!("`{prim}` refers to `{target}` in `{layer}`, which has no such prim"))
}
