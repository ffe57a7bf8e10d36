//! Load types, and the order in which a new load gets its attributes.

use std::sync::Arc;

use diorama_geometry::Shape;
use glam::DVec3;
use serde::Serialize;

use crate::{AttributeId, Formula, Length};

/// A type of load: the items that flow through the model. Sizes and the mass are in SI.
#[derive(Clone, Debug, Serialize)]
pub struct LoadType {
    pub name: String,
    pub length: Length,
    pub width: f64,
    pub height: f64,
    pub mass: f64,
    pub color: Option<String>,
    /// Its shape, centred on the middle of its box. With none, the shape is that box.
    pub shape: Option<Arc<Shape>>,
    /// The formulas of its attributes, in the order in which they are drawn for a new load.
    pub attributes: Vec<(AttributeId, Formula)>,
}

/// One step in giving a new load its attributes.
#[derive(Clone, Copy)]
pub struct AttributeDraw<'m> {
    pub attribute: AttributeId,
    pub formula: &'m Formula,
    /// Whether it is the source's formula, and not the type's.
    pub is_of_source: bool,
}

impl LoadType {
    /// The shape that such a load has as a rigid body.
    pub fn solid(&self) -> Arc<Shape> {
        let size = DVec3::new(self.length.metres(), self.width, self.height);
        self.shape
            .clone()
            .unwrap_or_else(|| Shape::Box { size }.into())
    }

    /// The steps for a load that a source with these attributes makes. Each attribute comes after
    /// those that it reads. Where that leads back to one of the source's, the type's own value is
    /// drawn first, and read.
    pub fn draws<'m>(&'m self, of_source: &'m [(AttributeId, Formula)]) -> Vec<AttributeDraw<'m>> {
        let formulas = |all: &'m [(AttributeId, Formula)], is_of_source| {
            all.iter().map(move |(attribute, formula)| AttributeDraw {
                attribute: *attribute,
                formula,
                is_of_source,
            })
        };
        if of_source.is_empty() {
            return formulas(&self.attributes, false).collect();
        }
        let all = formulas(of_source, true).chain(formulas(&self.attributes, false));
        let mut order = DrawOrder {
            unvisited: all.collect(),
            done: Vec::new(),
        };
        for (attribute, _) in self.attributes.iter().chain(of_source) {
            order.visit(*attribute);
        }
        order.done
    }
}

/// A depth-first topological sort of attributes by what they read.
struct DrawOrder<'m> {
    /// The draws not yet placed. The source's come first, so they override the type's.
    unvisited: Vec<AttributeDraw<'m>>,
    done: Vec<AttributeDraw<'m>>,
}

impl DrawOrder<'_> {
    fn visit(&mut self, attribute: AttributeId) {
        let is_wanted = |draw: &AttributeDraw| draw.attribute == attribute;
        let Some(index) = self.unvisited.iter().position(is_wanted) else {
            return;
        };
        if self.done.iter().any(is_wanted) {
            return;
        }
        let draw = self.unvisited.remove(index);
        for read in draw.formula.node.attributes_read() {
            self.visit(read);
        }
        self.done.push(draw);
    }
}
