//! How an exported stage differs from the one that its model gives.

use diorama_geometry::{Placement, Shape};
use diorama_ir::{PrimContent, Samples, Track, UsdStage};
use glam::DVec3;

use super::named::{Look, Named};

/// Of a matrix entry, or of 1 if that is more.
const TOLERANCE: f64 = 1e-7;

pub struct Change {
    /// The name in the model, or the path of a prim that has none.
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    /// Inside its parent. If either moves, `seconds` is the first time at which they differ.
    Moved {
        seconds: Option<f64>,
        from: Placement,
        to: Placement,
    },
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
    /// A lamp or a camera.
    Adjusted {
        from: PrimContent,
        to: PrimContent,
    },
    Hidden,
    /// It is shown, but at other times.
    Retimed,
    Missing,
    Added,
}

/// `edited` names the things that the model has taken from a stage. One that this left empty may be missing.
pub fn between(own: UsdStage, other: UsdStage, edited: &[String]) -> Vec<Change> {
    let own = Named::new(own);
    let other = Named::new(other);
    let twin = |prim: usize| other.place(own.name(prim)?);
    let mut changes = Vec::new();
    for (prim, name) in own.all() {
        let mut note = |kind| {
            changes.push(Change {
                name: name.to_owned(),
                kind,
            })
        };
        let Some(theirs) = twin(prim) else {
            if own.look(prim).content != PrimContent::Nothing || !edited.iter().any(|it| it == name)
            {
                note(Kind::Missing);
            }
            continue;
        };
        let base = own
            .stage
            .line(prim)
            .skip(1)
            .find(|&above| twin(above).is_some());
        let before = own.stage.track_within(prim, base);
        let after = other.stage.track_within(theirs, base.and_then(twin));
        if let Some(time) = first_difference(&before, &after) {
            let seconds = (!before.is_still() || !after.is_still()).then_some(time);
            note(Kind::Moved {
                seconds,
                from: before.at(time),
                to: after.at(time),
            });
        }
        of_look(own.look(prim), other.look(theirs)).for_each(note);
    }
    let added = other.all().filter(|(_, name)| own.place(name).is_none());
    changes.extend(added.map(|(_, name)| Change {
        name: name.to_owned(),
        kind: Kind::Added,
    }));
    changes
}

/// How many points differ as `f32`s, of those that both have.
pub fn changed_points(from: &[DVec3], to: &[DVec3]) -> usize {
    from.iter()
        .zip(to)
        .filter(|(one, other)| one.as_vec3() != other.as_vec3())
        .count()
}

pub(super) fn first_difference(own: &Track, other: &Track) -> Option<f64> {
    if own == other {
        return None;
    }
    let mut times = [own.times(), other.times()].concat();
    times.sort_by(f64::total_cmp);
    // Also between the samples, and not halfway, since whole turns look like none.
    let between = times
        .windows(2)
        .flat_map(|pair| [pair[0], pair[0] + 0.382 * (pair[1] - pair[0])]);
    let last = times.last().copied().unwrap_or(0.0);
    // An instance may go on after its last sample.
    between.chain([last, last + 1.0]).find(|&time| {
        let mut entries = own
            .at(time)
            .0
            .to_cols_array()
            .into_iter()
            .zip(other.at(time).0.to_cols_array());
        entries.any(|(own, other)| (own - other).abs() > TOLERANCE * own.abs().max(1.0))
    })
}

fn of_look(own: Look, other: Look) -> impl Iterator<Item = Kind> {
    let is_seen = own.content != PrimContent::Nothing;
    let showing = (is_seen && !is_shown_alike(own.is_shown, other.is_shown)).then(|| {
        if other.is_shown.is_ever() {
            Kind::Retimed
        } else {
            Kind::Hidden
        }
    });
    let color = own
        .color
        .zip(other.color)
        .filter(|(from, to)| is_seen && from != to);
    let shape = |content: PrimContent| {
        if let PrimContent::Solid(shape) = content {
            Some(shape)
        } else {
            None
        }
    };
    let later = later_change(&own, &other).filter(|_| other.is_shown.is_ever());
    let differs = (is_seen || other.is_shown.is_ever()) && !is_alike(&own.content, &other.content);
    let content = differs.then(|| match (own.content, other.content) {
        (
            from @ (PrimContent::Solid(_) | PrimContent::Nothing),
            to @ (PrimContent::Solid(_) | PrimContent::Nothing),
        ) => Kind::Reshaped {
            from: shape(from),
            to: shape(to),
        },
        (from, to) => Kind::Adjusted { from, to },
    });
    let content = content.or(later);
    [
        content,
        color.map(|(from, to)| Kind::Recolored { from, to }),
        showing,
    ]
    .into_iter()
    .flatten()
}

/// Two layers with different frame rates give the same second but for rounding.
fn is_shown_alike(own: &Samples<bool>, other: &Samples<bool>) -> bool {
    own.first() == other.first()
        && own
            .times()
            .chain(other.times())
            .all(|time| own.held(time) == other.held(time))
}

/// How two contents that may change with time first differ, at one of their samples.
fn later_change(own: &Look, other: &Look) -> Option<Kind> {
    let mut times: Vec<f64> = [own, other]
        .iter()
        .flat_map(|look| look.changes)
        .flat_map(|it| it.times())
        .collect();
    times.sort_by(f64::total_cmp);
    let at = |look: &Look, time| {
        look.changes
            .map_or_else(|| look.content.clone(), |changes| changes.at(time))
    };
    let mut pairs = times
        .into_iter()
        .map(|time| (at(own, time), at(other, time)));
    Some(match pairs.find(|(from, to)| !is_alike(from, to))? {
        (PrimContent::Solid(_), _) | (_, PrimContent::Solid(_)) => Kind::Reanimated,
        (from, to) => Kind::Adjusted { from, to },
    })
}

/// As far as a stage can tell, whose points and sizes are `f32`s.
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
