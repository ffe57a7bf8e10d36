//! Finds the prims of an exported stage by the names that they have in the model, so that one may be renamed or put
//! below another.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_geometry::{Placement, Shape};
use diorama_ir::{PrimContent, Samples, UsdStage};

use super::schema::OWN_SHAPE;

/// A stage, with the name that each prim has in the model.
pub struct NamedPrims {
    pub stage: UsdStage,
    /// The name of each prim. One that only holds others, or only the shape of its parent, has none. One that was not
    /// exported is named by its path.
    names: Vec<Option<String>>,
    /// The index of the prim with each name.
    indices: HashMap<String, usize>,
    /// For each prim that has parts, the index of the child that holds its own shape.
    shape_holders: HashMap<usize, usize>,
}

/// What a prim shows, as [`diorama_ir::Prim`] has it.
pub struct PrimLook<'s> {
    pub content: PrimContent,
    pub color: Option<[u8; 3]>,
    pub is_shown: &'s Arc<Samples<bool>>,
    pub changes: Option<&'s Arc<Samples<PrimContent>>>,
    pub moves_as_exported: Option<bool>,
}

impl NamedPrims {
    pub fn new(stage: UsdStage) -> NamedPrims {
        let mut names = Vec::<Option<String>>::new();
        let mut indices = HashMap::new();
        let mut shape_holders = HashMap::new();
        for (index, prim) in stage.prims.iter().enumerate() {
            let owner = prim
                .parent
                .and_then(|parent| Some((parent, names[parent].as_ref()?)));
            let step =
                owner.and_then(|(parent, _)| prim.path.strip_prefix(&stage.prims[parent].path));
            let name = match (&prim.origin, owner, step) {
                // A copy has the name of its original, and counts as added.
                (Some(origin), ..) if !indices.contains_key(&origin.name) => {
                    Some(origin.name.clone())
                }
                (None, Some((parent, _)), Some(step))
                    if step.strip_prefix('/') == Some(OWN_SHAPE) =>
                {
                    shape_holders.insert(parent, index);
                    None
                }
                (None, Some((_, instancer)), Some(step)) if step.starts_with('[') => {
                    Some(format!("{instancer}{step}"))
                }
                _ => (prim.content != PrimContent::Nothing || prim.changes.is_some())
                    .then(|| prim.path.clone()),
            };
            if let Some(name) = &name {
                indices.insert(name.clone(), index);
            }
            names.push(name);
        }
        NamedPrims {
            stage,
            names,
            indices,
            shape_holders,
        }
    }

    /// The index and the name of each prim that has a name.
    pub fn all(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.names.len()).filter_map(|index| Some((index, self.name(index)?)))
    }

    pub fn name(&self, index: usize) -> Option<&str> {
        self.names[index].as_deref()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// What a prim shows. If a child holds its shape, that is what the child shows, moved to where it stands.
    pub fn look(&self, index: usize) -> PrimLook<'_> {
        let shape_holder = self.shape_holders.get(&index);
        let prim = &self.stage.prims[*shape_holder.unwrap_or(&index)];
        let content = match (&prim.content, shape_holder.map(|_| prim.track.at(0.0))) {
            (PrimContent::Solid(shape), Some(inside)) if inside != Placement::IDENTITY => {
                PrimContent::Solid(Shape::Mesh(Arc::new(shape.mesh().placed(&inside))))
            }
            (content, _) => content.clone(),
        };
        PrimLook {
            content,
            color: prim.color,
            is_shown: &prim.is_shown,
            changes: prim.changes.as_ref(),
            moves_as_exported: prim.moves_as_exported,
        }
    }
}
