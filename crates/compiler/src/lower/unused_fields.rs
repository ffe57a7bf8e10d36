//! Warns of an `at`, a `turn` or a `color` that does nothing. Every element takes them, but some
//! have no use for them unless the model reads them.

use diorama_ir::{Element, ElementId, Kind, Siting};
use foldhash::HashSet;

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::element::{AT, COLOR, TURN};
use crate::eval::Evaluator;

/// The fields that an element has no use for, with the words of the warning.
struct Unused {
    fields: &'static [&'static FieldSpec],
    reason: String,
    help: &'static str,
}

/// Warns of the unused fields of all elements. It comes after all that may read a field.
pub fn warn_of_unused_fields(ev: &mut Evaluator, elements: &[Element]) {
    let visited = walked_to(elements);
    for (element, id) in elements.iter().zip((0..).map(ElementId)) {
        let Some(unused) = unused_by(&element.kind, visited.contains(&id)) else {
            continue;
        };
        let mut fields = Fields {
            id: ev.element_entity(id),
            ev: &mut *ev,
        };
        for field in unused.fields {
            if !fields.ev.is_read(fields.id, field) {
                fields.warn_if_written(field, &unused.reason, unused.help);
            }
        }
    }
}

/// What a kind has no use for, which goes by where it stands. `is_visited` says that someone may
/// walk to it.
#[deny(clippy::wildcard_enum_match_arm)]
fn unused_by(kind: &Kind, is_visited: bool) -> Option<Unused> {
    let unused = |fields, reason: &str, help| {
        Some(Unused {
            fields,
            reason: reason.to_owned(),
            help,
        })
    };
    let start_help = "remove it; `home` says where they start";
    match kind.capabilities().siting {
        Siting::Floor | Siting::Opening => None,
        Siting::Belt => unused(
            &[AT, TURN],
            "a sensor stands at its belt",
            "remove it; `distance` moves a sensor",
        ),
        Siting::Network => {
            if let Kind::Node { .. } = kind {
                unused(&[TURN], "a node is a point", "remove it")
            } else if let Kind::Path(_) = kind {
                unused(
                    &[AT, TURN],
                    "a path runs through its nodes",
                    "remove it, and move the nodes",
                )
            } else if let Kind::Zone(_) = kind {
                unused(
                    &[AT, TURN],
                    "a zone lies on its nodes and paths",
                    "remove it",
                )
            } else if matches!(kind, Kind::Vehicle(fleet) if fleet.crane().is_some()) {
                unused(&[AT], "a crane moves about", start_help).filter(|_| !is_visited)
            } else {
                let reason = if let Kind::Resource(_) = kind {
                    "people who walk keep to the paths"
                } else {
                    "vehicles keep to the paths"
                };
                let fields: &[_] = if is_visited { &[TURN] } else { &[AT, TURN] };
                unused(fields, reason, start_help)
            }
        }
        Siting::Nowhere => unused(
            &[AT, TURN, COLOR],
            &format!("a {} is not drawn", kind.name()),
            "remove it",
        ),
    }
}

/// The elements that someone may walk to for a repair. For a fleet or people too, that is to the node nearest
/// to its `at`.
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
