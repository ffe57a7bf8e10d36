//! References, payloads and sublayers that lead nowhere. USD goes on without them, and leaves a hole in the scene.

use openusd::pcp::{self, ArcType};
use openusd::{sdf, usd};

use super::Fault;
use super::layers::Layers;
use super::losses::Losses;

/// The endings of files that describe only materials.
const MATERIAL_FILES: [&str; 2] = [".mtlx", ".mdl"];
/// The kinds of prim that materials are made of, and the usual names of those that hold them.
const MATERIAL_KINDS: [&str; 3] = ["Material", "Shader", "NodeGraph"];
const MATERIAL_SCOPES: [&str; 3] = ["Looks", "mtl", "_materials"];

/// The first error of composition that leaves a hole. Those that leave out only a material are noted as losses.
pub fn first_fault(stage: &usd::Stage, layers: &Layers, losses: &Losses) -> Option<Fault> {
    let mut first = None;
    for error in stage.composition_errors() {
        let (asset, from, site) = match &error {
            pcp::Error::UnresolvedLayer {
                asset_path,
                introduced_by,
                site_path,
                ..
            }
            | pcp::Error::MalformedLayer {
                asset_path,
                introduced_by,
                site_path,
                ..
            } => (asset_path, introduced_by, site_path.clone()),
            pcp::Error::UnresolvedPrimPath {
                target_layer,
                introduced_by,
                site_path,
                ..
            } => (target_layer, introduced_by, site_path.clone()),
            pcp::Error::UnresolvedSublayer {
                asset_path,
                introduced_by,
            }
            | pcp::Error::MalformedSublayer {
                asset_path,
                introduced_by,
                ..
            } => (asset_path, introduced_by, sdf::Path::abs_root()),
            _ => {
                first = first.or_else(|| fault(&error));
                continue;
            }
        };
        let file = layers.identifier_in(asset, from);
        let name = layers.with_names(&file).to_lowercase();
        let is_material_file = MATERIAL_FILES
            .iter()
            .any(|ending| name.trim_end_matches(']').ends_with(ending));
        if is_material_file {
            losses.note(
                "the colours of MaterialX and MDL files are not read".to_owned(),
                &layers.with_names(&file),
            );
        } else if holds_materials(stage, from, &site) {
            losses.note(
                "a material is left out, as its file cannot give it".to_owned(),
                &layers.with_names(&file),
            );
        } else {
            first = first.or_else(|| fault(&error));
            continue;
        }
        layers.excuse(&file);
    }
    first
}

/// Whether a prim of a layer is a material, a part of one, or the place where they are kept.
fn holds_materials(stage: &usd::Stage, layer: &str, path: &sdf::Path) -> bool {
    let Some(layer) = stage.layer(layer) else {
        return false;
    };
    path.ancestors_below_root().any(|prim| {
        let kind = layer.data().try_field(&prim, "typeName").ok().flatten();
        kind.is_some_and(|kind| {
            kind.as_str()
                .is_some_and(|kind| MATERIAL_KINDS.contains(&kind))
        }) || prim
            .name()
            .is_some_and(|name| MATERIAL_SCOPES.contains(&name))
    })
}

/// There is none for what USD itself passes over, and what changes no prim.
fn fault(error: &pcp::Error) -> Option<Fault> {
    Some(match error {
        pcp::Error::ArcCycle(circle) => Fault::new(format!(
            "the references of `{}` go round in a circle",
            circle.composing
        )),
        pcp::Error::SublayerCycle {
            root_layer,
            seen_layer,
        } => Fault::new(format!(
            "the sublayers go round in a circle, where `{root_layer}` takes in `{seen_layer}`"
        )),
        pcp::Error::UnresolvedPrimPath {
            target_layer,
            prim_path,
            site_path,
            ..
        } => no_such_prim(site_path, prim_path, target_layer),
        pcp::Error::MissingDefaultPrim {
            layer_id,
            site_path,
            ..
        } => Fault::new(format!(
            "`{site_path}` refers to `{layer_id}`, which has no `defaultPrim`"
        ))
        .help("name a prim in the reference, as in `@parts.usda@</Crate>`"),
        pcp::Error::InvalidExternalTargetPath { .. }
        | pcp::Error::InvalidInstanceTargetPath { .. } => return None,
        other => Fault::of_library(other),
    })
}

/// `openusd` says nothing of a reference to a prim that a sound file does not have.
pub fn check_targets(prim: &usd::Prim) -> Result<(), Fault> {
    let graph = prim.prim_index().graph().map_err(Fault::of_library)?;
    let starts_here = |node: &pcp::Node| {
        node.parent().is_some_and(|parent| {
            graph.node(parent).path().prim_element_count() == usize::from(node.namespace_depth())
        })
    };
    let is_arc = |node: &pcp::Node| matches!(node.arc(), ArcType::Reference | ArcType::Payload);
    match graph
        .all_nodes()
        .find(|node| is_arc(node) && starts_here(node) && !has_opinions(&graph, node))
    {
        Some(node) => {
            let layer = prim
                .stage()
                .layer_identifier(node.layer_id())
                .unwrap_or_default();
            Err(no_such_prim(prim.path(), node.path(), &layer))
        }
        None => Ok(()),
    }
}

fn has_opinions(graph: &pcp::PrimIndex, node: &pcp::Node) -> bool {
    node.has_specs()
        || node
            .children()
            .iter()
            .any(|&child| has_opinions(graph, graph.node(child)))
}

fn no_such_prim(prim: &sdf::Path, target: &sdf::Path, layer: &str) -> Fault {
    Fault::new(format!(
        "`{prim}` refers to `{target}` in `{layer}`, which has no such prim"
    ))
}
