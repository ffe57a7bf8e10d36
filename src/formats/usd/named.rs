//! The prims of an exported stage by the names that they have in the model, so one may be renamed or put below another.

use std::collections::HashMap;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::OWN_SHAPE;
use crate::geometry::{Placement, Shape};
use crate::ir::{PrimContent, Samples, Stage};

pub struct Named {
    pub stage: Stage,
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
    pub motion: Option<&'s str>,
}

impl Named {
    pub fn new(stage: Stage) -> Named {
        let (mut names, mut places, mut bodies) = (Vec::<Option<String>>::new(), HashMap::new(), HashMap::new());
        for (place, prim) in stage.prims.iter().enumerate() {
            let owner = prim.parent.and_then(|parent| Some((parent, names[parent].as_ref()?)));
            let step = owner.and_then(|(parent, _)| prim.path.strip_prefix(&stage.prims[parent].path));
            let name = match (&prim.origin, owner, step) {
                // A copy has the name of its original, and counts as added.
                (Some(origin), ..) if !places.contains_key(&origin.name) => Some(origin.name.clone()),
                (None, Some((parent, _)), Some(step)) if step.strip_prefix('/') == Some(OWN_SHAPE) => {
                    bodies.insert(parent, place);
                    None
                }
                (None, Some((_, instancer)), Some(step)) if step.starts_with('[') => Some(format!("{instancer}{step}")),
                _ => (prim.content != PrimContent::Nothing).then(|| prim.path.clone()),
            };
            places.extend(name.clone().map(|name| (name, place)));
            names.push(name);
        }
        Named { stage, names, places, bodies }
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
        Look { content, color: prim.color, is_shown: &prim.is_shown, motion: prim.motion.as_deref() }
    }
}

/// The same before a content is written and after it is read back.
pub fn content_digest(content: &PrimContent) -> String {
    let mut digest = Xxh3Default::new();
    if let PrimContent::Solid(shape) = content {
        let mesh = shape.mesh();
        let parts = mesh.points().iter().flat_map(|point| (point.as_vec3() + 0.0).to_array());
        parts.for_each(|part| digest.update(&part.to_le_bytes()));
        mesh.triangles().as_flattened().iter().for_each(|index| digest.update(&index.to_le_bytes()));
    }
    content.numbers().iter().for_each(|number| digest.update(format!("{number:.4e}").as_bytes()));
    format!("{:016x}", digest.digest())
}

pub fn color_digest([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
