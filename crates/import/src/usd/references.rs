//! Finds the references, payloads and sublayers that lead nowhere. USD goes on without them, and leaves a hole in the
//! scene.

use openusd::pcp::{self, ArcType};
use openusd::{sdf, usd};

use super::ReadError;
use super::layers::Layers;
use super::omissions::Omissions;

/// The endings of files that describe only materials.
const MATERIAL_FILES: [&str; 2] = [".mtlx", ".mdl"];
/// The types of prim that materials are made of.
const MATERIAL_KINDS: [&str; 3] = ["Material", "Shader", "NodeGraph"];
/// The usual names of the prims that hold materials.
const MATERIAL_SCOPES: [&str; 3] = ["Looks", "mtl", "_materials"];

/// The first error of composition that leaves a hole. Those that leave out only a material become warnings.
pub fn first_error(
    stage: &usd::Stage,
    layers: &Layers,
    omissions: &Omissions,
) -> Option<ReadError> {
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
                first = first.or_else(|| explain(&error));
                continue;
            }
        };
        let file = layers.identifier_in(asset, from);
        let name = layers.with_names(&file).to_lowercase();
        let is_material_file = MATERIAL_FILES
            .iter()
            .any(|ending| name.trim_end_matches(']').ends_with(ending));
        if is_material_file {
            omissions.note(
                "the colours of MaterialX and MDL files are not read".to_owned(),
                &layers.with_names(&file),
            );
        } else if holds_materials(stage, from, &site) {
            omissions.note(
                "a material is left out, as its file cannot give it".to_owned(),
                &layers.with_names(&file),
            );
        } else {
            first = first.or_else(|| explain(&error));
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
        let kind = kind.as_deref().and_then(sdf::Value::as_str);
        let is_material = kind.is_some_and(|kind| MATERIAL_KINDS.contains(&kind));
        is_material
            || prim
                .name()
                .is_some_and(|name| MATERIAL_SCOPES.contains(&name))
    })
}

/// An error of composition in our words. Gives `None` for what USD itself passes over, and what changes no prim.
fn explain(error: &pcp::Error) -> Option<ReadError> {
    Some(match error {
        pcp::Error::ArcCycle(circle) => ReadError::new(format!(
            "the references of `{}` go round in a circle",
            circle.composing
        )),
        pcp::Error::SublayerCycle {
            root_layer,
            seen_layer,
        } => ReadError::new(format!(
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
        } => ReadError::new(format!(
            "`{site_path}` refers to `{layer_id}`, which has no `defaultPrim`"
        ))
        .help("name a prim in the reference, as in `@parts.usda@</Crate>`"),
        pcp::Error::InvalidExternalTargetPath { .. }
        | pcp::Error::InvalidInstanceTargetPath { .. } => return None,
        other => ReadError::from_openusd(other),
    })
}

/// Refuses a reference or a payload to a prim that its file does not have, of which `openusd` says nothing.
pub fn check_targets(prim: &usd::Prim) -> Result<(), ReadError> {
    let graph = prim.prim_index().graph().map_err(ReadError::from_openusd)?;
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

/// Whether any layer says something of a prim at this node of its index, or below it.
fn has_opinions(graph: &pcp::PrimIndex, node: &pcp::Node) -> bool {
    node.has_specs()
        || node
            .children()
            .iter()
            .any(|&child| has_opinions(graph, graph.node(child)))
}

fn no_such_prim(prim: &sdf::Path, target: &sdf::Path, layer: &str) -> ReadError {
    ReadError::new(format!(
        "`{prim}` refers to `{target}` in `{layer}`, which has no such prim"
    ))
}
