//! Collects the shapes and things that show a flow model, and has the colours that they share.

use std::collections::HashMap;

use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;
use xxhash_rust::xxh3::Xxh3;

use super::mesh_builder::MeshBuilder;
use crate::{Color, Look, Thing, ThingKind};

/// The light grey of frames and tables.
pub const STEEL: Color = [196, 203, 213];
/// The dark grey of belts, tools and wheels.
pub const RUBBER: Color = [66, 73, 84];
/// The blue-grey of plinths and gantries.
pub const SLATE: Color = [104, 119, 142];
/// The off-white of housings and signs.
pub const PANEL: Color = [236, 239, 243];

/// The colour that a model gives as `#rrggbb`, or else the default.
pub fn color_or(given: &Option<String>, default: Color) -> Color {
    let digits = given.as_deref().and_then(|text| text.strip_prefix('#'));
    let Some(number) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
        return default;
    };
    let [_, color @ ..] = number.to_be_bytes();
    color
}

/// The shapes and things of a recording in the making.
#[derive(Default)]
pub struct SceneBuilder {
    pub shapes: Vec<Shape>,
    pub things: Vec<Thing>,
    /// The index of each shape by a hash of its points, so that like elements share their shapes.
    shape_indices: HashMap<u64, usize>,
}

impl SceneBuilder {
    /// The look with this shape and colour. The shape is added if it is new.
    pub fn look(&mut self, shape: Shape, color: Color) -> Look {
        let mut hash = Xxh3::new();
        for point in shape.mesh().points() {
            for coordinate in point.to_array() {
                hash.update(&coordinate.to_le_bytes());
            }
        }
        let next_index = self.shapes.len();
        let mut index = *self
            .shape_indices
            .entry(hash.digest())
            .or_insert(next_index);
        if self.shapes.get(index) != Some(&shape) {
            self.shapes.push(shape);
            index = next_index;
        }
        Look {
            shape: index,
            color,
        }
    }

    /// A solid with the mesh that `build` makes, or a group if that makes none.
    pub fn solid(&mut self, color: Color, build: impl FnOnce(&mut MeshBuilder)) -> ThingKind {
        let mut mesh = MeshBuilder::default();
        build(&mut mesh);
        match mesh.finish() {
            Some(shape) => ThingKind::Solid(self.look(shape, color)),
            None => ThingKind::Group,
        }
    }

    /// Adds a thing with no parent, and gives its index.
    pub fn add(
        &mut self,
        name: String,
        element: Option<ElementId>,
        placement: Placement,
        kind: ThingKind,
    ) -> usize {
        self.things.push(Thing {
            element,
            ..Thing::new(name, placement, kind)
        });
        self.things.len() - 1
    }

    /// Adds a solid named `parent.name` in its parent's frame, and gives its index.
    pub fn add_part(
        &mut self,
        parent: usize,
        name: &str,
        color: Color,
        build: impl FnOnce(&mut MeshBuilder),
    ) -> usize {
        let name = format!("{}.{name}", self.things[parent].name);
        let kind = self.solid(color, build);
        self.things.push(Thing {
            parent: Some(parent),
            ..Thing::new(name, Placement::IDENTITY, kind)
        });
        self.things.len() - 1
    }
}
