//! Every element takes `at`, `turn` and `color`, but some have no use for them unless the model reads them.

use std::collections::HashSet;

use diorama_ir::{Element, ElementId, Kind};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::element::{AT, COLOR, TURN};
use crate::eval::Evaluator;

/// It comes after all that may read a field.
pub fn warn_of_looks(ev: &mut Evaluator, elements: &[Element]) {
    let visited = walked_to(elements);
    for (element, id) in elements.iter().zip((0..).map(ElementId)) {
        let (unused, reason, help): (&[&FieldSpec], _, _) = match &element.kind {
            Kind::Sensor(_) => (
                &[AT, TURN],
                "a sensor stands at its belt",
                "remove it; `distance` moves a sensor",
            ),
            Kind::Vehicle(_) => {
                let unused: &[&FieldSpec] = if visited.contains(&id) {
                    &[TURN]
                } else {
                    &[AT, TURN]
                };
                (
                    unused,
                    "vehicles keep to the paths",
                    "remove it; `home` says where they start",
                )
            }
            Kind::Resource(resource) if resource.walk.is_some() => (
                &[AT, TURN],
                "people who walk keep to the paths",
                "remove it; `home` says where they start",
            ),
            Kind::Path(_) => (
                &[AT, TURN],
                "a path runs through its nodes",
                "remove it, and move the nodes",
            ),
            Kind::Node { .. } => (&[TURN], "a node is a point", "remove it"),
            Kind::Shift(_) => (&[AT, TURN, COLOR], "a shift is not drawn", "remove it"),
            Kind::Breakdown(_) => (&[AT, TURN, COLOR], "a breakdown is not drawn", "remove it"),
            Kind::Tally(_) => (&[AT, TURN, COLOR], "a tally is not drawn", "remove it"),
            _ => continue,
        };
        let mut fields = Fields {
            id: ev.element_entity(id),
            ev: &mut *ev,
        };
        for field in unused {
            if !fields.ev.is_read(fields.id, field) {
                fields.warn_if_written(field, reason, help);
            }
        }
    }
}

/// The elements that someone may walk to for a repair. For a fleet too, that is to the node nearest to its `at`.
fn walked_to(elements: &[Element]) -> HashSet<ElementId> {
    let anyone_walks = elements
        .iter()
        .any(|element| matches!(&element.kind, Kind::Resource(it) if it.walk.is_some()));
    let repaired = elements.iter().filter_map(|element| match &element.kind {
        Kind::Breakdown(breakdown) if anyone_walks && breakdown.by.is_some() => Some(&breakdown.of),
        _ => None,
    });
    repaired.flatten().copied().collect()
}
