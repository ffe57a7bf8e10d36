//! Gives a node the shape, light or lens of its prim, and its colours.

use std::rc::Rc;

use super::{NodeContent, PrimNode, SKY_LIGHT_TYPES, SplitKey, TreeBuilder};
use crate::usd::attribute::Attributes;
use crate::usd::binding::MaterialBindings;
use crate::usd::curve::SampleTime;
use crate::usd::light::{self, Light, LightKind};
use crate::usd::mesh::SampledMesh;
use crate::usd::parts::{self, MeshSplit, Subset};
use crate::usd::{ReadError, camera, solid};

/// The types of prim that would be seen, but are not read.
const UNREAD_TYPES: [&str; 9] = [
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

impl TreeBuilder {
    /// Gives a node the shape, light or lens of its prim.
    pub(super) fn add_content(
        &mut self,
        node: &mut PrimNode,
        kind: &str,
        attributes: &Attributes,
        bindings: &MaterialBindings,
    ) -> Result<(), ReadError> {
        let path = attributes.prim.path();
        if let Some(kind) = LightKind::named(kind) {
            let light = Light::read(
                kind,
                attributes,
                self.space.metres_per_unit,
                self.light_units,
            );
            if let Some(light) = attributes.optional("a light", light.map(Some)) {
                node.content = NodeContent::Light(light.into());
                node.color = light::tint(attributes);
            }
        } else if kind == "Camera" {
            if let Some(lens) = attributes.optional("a camera", camera::read(attributes).map(Some))
            {
                node.content = NodeContent::Ready(lens.into());
            }
        } else if kind == "Mesh" {
            let mesh_samples = self.meshes.read(attributes)?;
            let split = self.split(&mesh_samples, attributes, bindings);
            node.content = NodeContent::Ready(mesh_samples.contents.into());
            node.color = split.color;
            node.parts = split.parts;
        } else if let Some(contents) = solid::read(kind, attributes, self.space)? {
            node.content = NodeContent::Ready(contents.into());
            node.color = bindings.color(path);
        } else if SKY_LIGHT_TYPES.contains(&kind) {
            attributes.note_omission("a distant or dome light has no lumens, and gives no lamp");
        } else if kind == "Skeleton" {
            attributes.note_omission(
                "a `Skeleton` is not read, so its meshes stay as they were modelled",
            );
        } else if UNREAD_TYPES.contains(&kind) {
            attributes.note_omission(format!("a `{kind}` is not read"));
        }
        Ok(())
    }

    /// Splits a mesh by its materials. One that many prims share is split once for each set of colours.
    fn split(
        &mut self,
        mesh_samples: &SampledMesh,
        attributes: &Attributes,
        bindings: &MaterialBindings,
    ) -> MeshSplit {
        let color = bindings.color(attributes.prim.path());
        let subsets = self.subsets(attributes, bindings).map(Some);
        let subsets = attributes
            .optional("the material of a subset", subsets)
            .unwrap_or_default();
        if subsets.is_empty() || !mesh_samples.contents.is_steady() {
            return parts::split(mesh_samples, &subsets, color);
        }
        let key = SplitKey {
            faces_address: Rc::as_ptr(&mesh_samples.faces).addr(),
            subsets,
            color,
        };
        let (split, _) = self.splits.entry(key).or_insert_with_key(|key| {
            (
                parts::split(mesh_samples, &key.subsets, color),
                mesh_samples.faces.clone(),
            )
        });
        split.clone()
    }

    /// The sets of a mesh's faces that materials can be bound to.
    fn subsets(
        &mut self,
        mesh: &Attributes,
        bindings: &MaterialBindings,
    ) -> Result<Vec<Subset>, ReadError> {
        let mut subsets = Vec::new();
        for child in mesh.prim.children().map_err(ReadError::from_openusd)? {
            let child = mesh.of_child(child)?;
            if !is_material_subset(&child)? {
                continue;
            }
            let indices = child.integers("indices")?;
            let faces = indices
                .held(SampleTime::At(0.0))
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
}

/// Whether a prim is an active `GeomSubset` of faces, of the family that materials are bound to.
fn is_material_subset(prim: &Attributes) -> Result<bool, ReadError> {
    Ok(prim.kind()? == "GeomSubset"
        && prim.prim.is_active().map_err(ReadError::from_openusd)?
        && prim
            .word("elementType")?
            .is_none_or(|element| element == "face")
        && prim
            .word("familyName")?
            .is_some_and(|family| family == "materialBind"))
}
