//! Lists how an exported stage differs from the one that its model gives, for `diorama diff`.

use diorama_geometry::{Placement, Shape};
use diorama_ir::{PrimContent, Samples, Track, UsdStage};
use glam::DVec3;

use super::named::{NamedPrims, PrimLook};

/// The most by which two matrix entries may differ and be equal, as a share of the entry or of 1 if that is more.
const TOLERANCE: f64 = 1e-7;

/// One difference in one prim.
pub struct Change {
    /// The name in the model, or the path of a prim that has none.
    pub name: String,
    pub kind: ChangeKind,
}

/// What differs. `from` is what the model has, and `to` what the stage has.
pub enum ChangeKind {
    /// It stands elsewhere inside its parent. If either moves, `seconds` is the first time at which they differ.
    Moved {
        seconds: Option<f64>,
        from: Placement,
        to: Placement,
    },
    /// Its shape at time 0 is another, or was added or removed.
    Reshaped {
        from: Option<Shape>,
        to: Option<Shape>,
    },
    /// A shape starts as it did, but goes on otherwise.
    Reanimated,
    Recolored {
        from: [u8; 3],
        to: [u8; 3],
    },
    /// A lamp or a camera has other settings.
    Adjusted {
        from: PrimContent,
        to: PrimContent,
    },
    /// It is never shown.
    Hidden,
    /// It is shown, but at other times.
    Retimed,
    /// The model has it, and the stage does not.
    Missing,
    /// The stage has it, and the model does not.
    Added,
}

/// The changes from `own`, the model's stage, to `other`.
///
/// `edited` names the things that the model has taken from a stage. One that this left empty may be missing.
pub fn between(own: UsdStage, other: UsdStage, edited: &[String]) -> Vec<Change> {
    let own = NamedPrims::new(own);
    let other = NamedPrims::new(other);
    let counterpart = |prim: usize| other.index_of(own.name(prim)?);
    let mut changes = Vec::new();
    for (prim, name) in own.all() {
        let mut note = |kind| {
            changes.push(Change {
                name: name.to_owned(),
                kind,
            })
        };
        let Some(other_prim) = counterpart(prim) else {
            let is_emptied_by_edit = own.look(prim).content == PrimContent::Nothing
                && edited.iter().any(|it| it == name);
            if !is_emptied_by_edit {
                note(ChangeKind::Missing);
            }
            continue;
        };
        let base = own
            .stage
            .line(prim)
            .skip(1)
            .find(|&above| counterpart(above).is_some());
        let before = own.stage.track_within(prim, base);
        let after = other
            .stage
            .track_within(other_prim, base.and_then(counterpart));
        if let Some(time) = first_difference(&before, &after) {
            let seconds = (!before.is_still() || !after.is_still()).then_some(time);
            note(ChangeKind::Moved {
                seconds,
                from: before.at(time),
                to: after.at(time),
            });
        }
        for kind in look_changes(own.look(prim), other.look(other_prim)) {
            note(kind);
        }
    }
    for (_, name) in other.all() {
        if own.index_of(name).is_none() {
            changes.push(Change {
                name: name.to_owned(),
                kind: ChangeKind::Added,
            });
        }
    }
    changes
}

/// How many points differ as `f32`s, of those that both have.
pub fn changed_points(from: &[DVec3], to: &[DVec3]) -> usize {
    from.iter()
        .zip(to)
        .filter(|(one, other)| one.as_vec3() != other.as_vec3())
        .count()
}

/// The first second at which two tracks are found to differ, at or between their samples.
pub(super) fn first_difference(own: &Track, other: &Track) -> Option<f64> {
    if own == other {
        return None;
    }
    let mut times = [own.times(), other.times()].concat();
    times.sort_by(f64::total_cmp);
    // The probe between two samples is at the golden section, since halfway through two whole turns looks like none.
    let between = times
        .windows(2)
        .flat_map(|pair| [pair[0], pair[0] + 0.382 * (pair[1] - pair[0])]);
    let last = times.last().copied().unwrap_or(0.0);
    // An instance may go on after its last sample.
    between.chain([last, last + 1.0]).find(|&time| {
        let own_entries = own.at(time).0.to_cols_array();
        let other_entries = other.at(time).0.to_cols_array();
        let mut entries = own_entries.into_iter().zip(other_entries);
        entries.any(|(own, other)| (own - other).abs() > TOLERANCE * own.abs().max(1.0))
    })
}

/// The changes of a prim's content, of its colour and of its visibility, in that order.
fn look_changes(own: PrimLook, other: PrimLook) -> Vec<ChangeKind> {
    let has_content = own.content != PrimContent::Nothing;
    let is_other_shown = other.is_shown.is_ever();
    let mut changes = Vec::new();
    if (has_content || is_other_shown) && !is_alike(&own.content, &other.content) {
        changes.push(content_change(own.content, other.content));
    } else if is_other_shown {
        changes.extend(later_change(&own, &other));
    }
    if has_content
        && let Some((from, to)) = own.color.zip(other.color)
        && from != to
    {
        changes.push(ChangeKind::Recolored { from, to });
    }
    if has_content && !is_shown_alike(own.is_shown, other.is_shown) {
        changes.push(if is_other_shown {
            ChangeKind::Retimed
        } else {
            ChangeKind::Hidden
        });
    }
    changes
}

/// The change between two contents that differ at time 0.
fn content_change(from: PrimContent, to: PrimContent) -> ChangeKind {
    let shape = |content| match content {
        PrimContent::Solid(shape) => Some(shape),
        _ => None,
    };
    let is_shape =
        |content: &PrimContent| matches!(content, PrimContent::Solid(_) | PrimContent::Nothing);
    if is_shape(&from) && is_shape(&to) {
        ChangeKind::Reshaped {
            from: shape(from),
            to: shape(to),
        }
    } else {
        ChangeKind::Adjusted { from, to }
    }
}

/// Whether two prims are shown at the same times. They are compared by value, as two layers with different frame rates
/// give the same second but for rounding.
fn is_shown_alike(own: &Samples<bool>, other: &Samples<bool>) -> bool {
    own.first() == other.first()
        && own
            .times()
            .chain(other.times())
            .all(|time| own.held(time) == other.held(time))
}

/// How two contents that may change with time first differ, at one of their samples.
fn later_change(own: &PrimLook, other: &PrimLook) -> Option<ChangeKind> {
    let mut times: Vec<f64> = [own, other]
        .iter()
        .flat_map(|look| look.changes)
        .flat_map(|it| it.times())
        .collect();
    times.sort_by(f64::total_cmp);
    let at = |look: &PrimLook, time| {
        look.changes
            .map_or_else(|| look.content.clone(), |changes| changes.at(time))
    };
    let mut pairs = times
        .into_iter()
        .map(|time| (at(own, time), at(other, time)));
    Some(match pairs.find(|(from, to)| !is_alike(from, to))? {
        (PrimContent::Solid(_), _) | (_, PrimContent::Solid(_)) => ChangeKind::Reanimated,
        (from, to) => ChangeKind::Adjusted { from, to },
    })
}

/// Whether two contents are equal as far as a stage can tell, whose points and sizes are `f32`s.
pub(super) fn is_alike(own: &PrimContent, other: &PrimContent) -> bool {
    if let (PrimContent::Solid(own), PrimContent::Solid(other)) = (own, other) {
        let own = own.mesh();
        let other = other.mesh();
        return own.points().len() == other.points().len()
            && changed_points(own.points(), other.points()) == 0
            && own.triangles() == other.triangles();
    }
    let before = own.numbers();
    let after = other.numbers();
    std::mem::discriminant(own) == std::mem::discriminant(other)
        && before.len() == after.len()
        && before
            .iter()
            .zip(after)
            .all(|(own, other)| (own - other).abs() <= 1e-6 * own.abs())
}
