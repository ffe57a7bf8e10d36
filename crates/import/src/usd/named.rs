//! The prims of an exported stage by the names that they have in the model, so one may be renamed or put below another.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_geometry::{Placement, Shape};
use diorama_ir::{PrimContent, Samples, UsdStage};

use super::OWN_SHAPE;

pub struct Named {
    pub stage: UsdStage,
    /// There is none for a prim that only holds others, or only the shape of its parent. One that was not exported is
    /// named by its path.
    names: Vec<Option<String>>,
    places: HashMap<String, usize>,
    /// The prim with the shape of each that has parts.
    bodies: HashMap<usize, usize>,
}

pub struct Look<'s> {
    pub content: PrimContent,
    pub color: Option<[u8; 3]>,
    pub is_shown: &'s Arc<Samples<bool>>,
    pub changes: Option<&'s Arc<Samples<PrimContent>>>,
    pub moves_as_exported: Option<bool>,
}

impl Named {
    pub fn new(stage: UsdStage) -> Named {
        let mut names = Vec::<Option<String>>::new();
        let mut places = HashMap::new();
        let mut bodies = HashMap::new();
        for (place, prim) in stage.prims.iter().enumerate() {
            let owner = prim
                .parent
                .and_then(|parent| Some((parent, names[parent].as_ref()?)));
            let step =
                owner.and_then(|(parent, _)| prim.path.strip_prefix(&stage.prims[parent].path));
            let name = match (&prim.origin, owner, step) {
                // A copy has the name of its original, and counts as added.
                (Some(origin), ..) if !places.contains_key(&origin.name) => {
                    Some(origin.name.clone())
                }
                (None, Some((parent, _)), Some(step))
                    if step.strip_prefix('/') == Some(OWN_SHAPE) =>
                {
                    bodies.insert(parent, place);
                    None
                }
                (None, Some((_, instancer)), Some(step)) if step.starts_with('[') => {
                    Some(format!("{instancer}{step}"))
                }
                _ => (prim.content != PrimContent::Nothing || prim.changes.is_some())
                    .then(|| prim.path.clone()),
            };
            places.extend(name.clone().map(|name| (name, place)));
            names.push(name);
        }
        Named {
            stage,
            names,
            places,
            bodies,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.names.len()).filter_map(|place| Some((place, self.name(place)?)))
    }

    pub fn name(&self, place: usize) -> Option<&str> {
        self.names[place].as_deref()
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn look(&self, place: usize) -> Look<'_> {
        let body = self.bodies.get(&place);
        let prim = &self.stage.prims[*body.unwrap_or(&place)];
        let content = match (&prim.content, body.map(|_| prim.track.at(0.0))) {
            (PrimContent::Solid(shape), Some(inside)) if inside != Placement::IDENTITY => {
                PrimContent::Solid(Shape::Mesh(Arc::new(shape.mesh().placed(&inside))))
            }
            (content, _) => content.clone(),
        };
        Look {
            content,
            color: prim.color,
            is_shown: &prim.is_shown,
            changes: prim.changes.as_ref(),
            moves_as_exported: prim.moves_as_exported,
        }
    }
}
