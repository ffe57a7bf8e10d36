//! The shapes and things of a film, as they are added.

use std::collections::HashMap;

use diorama_geometry::{Placement, Shape};
use diorama_ir::ElementId;

use super::kit::Kit;
use crate::{Color, Look, Role, Thing};

pub const STEEL: Color = [196, 203, 213];
pub const RUBBER: Color = [66, 73, 84];
pub const SLATE: Color = [104, 119, 142];
pub const PANEL: Color = [236, 239, 243];

#[derive(Default)]
pub struct Props {
    pub shapes: Vec<Shape>,
    pub things: Vec<Thing>,
    /// The shapes by a hash of their points, so that like elements share them.
    known: HashMap<u64, usize>,
}

/// The colour that a model gives, if it does.
pub fn paint(given: &Option<String>, otherwise: Color) -> Color {
    let number = given
        .as_ref()
        .and_then(|text| u32::from_str_radix(text.strip_prefix('#')?, 16).ok());
    number
        .map(u32::to_be_bytes)
        .map_or(otherwise, |[_, color @ ..]| color)
}

impl Props {
    pub fn look(&mut self, shape: Shape, color: Color) -> Look {
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        for part in shape
            .mesh()
            .points()
            .iter()
            .flat_map(|point| point.to_array())
        {
            hash.update(&part.to_le_bytes());
        }
        let known = *self.known.entry(hash.digest()).or_insert(self.shapes.len());
        if self.shapes.get(known) == Some(&shape) {
            return Look {
                shape: known,
                color,
            };
        }
        self.shapes.push(shape);
        Look {
            shape: self.shapes.len() - 1,
            color,
        }
    }

    pub fn solid(&mut self, color: Color, build: impl FnOnce(&mut Kit)) -> Role {
        let mut kit = Kit::default();
        build(&mut kit);
        kit.shape()
            .map_or(Role::Group, |shape| Role::Solid(self.look(shape, color)))
    }

    /// Gives its place among the things.
    pub fn add(
        &mut self,
        name: String,
        element: Option<ElementId>,
        placement: Placement,
        role: Role,
    ) -> usize {
        self.things.push(Thing {
            element,
            ..Thing::new(name, placement, role)
        });
        self.things.len() - 1
    }

    pub fn part(
        &mut self,
        parent: usize,
        name: &str,
        color: Color,
        build: impl FnOnce(&mut Kit),
    ) -> usize {
        let name = format!("{}.{name}", self.things[parent].name);
        let role = self.solid(color, build);
        self.things.push(Thing {
            parent: Some(parent),
            ..Thing::new(name, Placement::IDENTITY, role)
        });
        self.things.len() - 1
    }
}
