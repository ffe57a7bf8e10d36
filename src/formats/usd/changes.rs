//! What another program has changed in an exported stage.
//!
//! Prims are matched by the names that they have in the model, so one may be renamed or put below another.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;

use super::OWN_SHAPE;
use crate::geometry::{Placement, Shape};
use crate::ir::{PrimContent, Stage, Track};

/// Of a matrix entry, or of 1 if that is more.
const TOLERANCE: f64 = 1e-7;

pub struct Change {
    /// The name in the model, or the path of a prim that has none.
    pub name: String,
    /// The place in the model's own stage, unless it was added.
    pub own: Option<usize>,
    pub kind: Kind,
}

pub enum Kind {
    /// `base` is the own prim that the track lies in. The placements are those at the first time they differ.
    Moved {
        base: Option<usize>,
        track: Track,
        seconds: Option<f64>,
        from: Placement,
        to: Placement,
    },
    Reshaped {
        from: Option<Shape>,
        to: Option<Shape>,
    },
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
    /// `prim` is the place in the other stage.
    Added {
        base: Option<usize>,
        track: Track,
        prim: usize,
    },
}

/// `follows_formula` tells the own prims whose tracks are not known. They have moved if their ops were touched.
pub fn between(own: &Stage, other: &Stage, follows_formula: impl Fn(usize) -> bool) -> Vec<Change> {
    let (own, other) = (Named::new(own), Named::new(other));
    let twin = |prim: usize| other.places.get(own.names[prim].as_ref()?).copied();
    let mut changes = Vec::new();
    for (prim, name) in own.names.iter().enumerate() {
        let Some(name) = name else { continue };
        let mut note = |kind| changes.push(Change { name: name.clone(), own: Some(prim), kind });
        let Some(theirs) = twin(prim) else {
            note(Kind::Missing);
            continue;
        };
        let base = own.stage.line(prim).skip(1).find(|&above| twin(above).is_some());
        let (before, track) =
            (own.stage.track_within(prim, base), other.stage.track_within(theirs, base.and_then(twin)));
        let found = &other.stage.prims[theirs];
        let is_untouched = found.origin.as_ref().is_some_and(|it| it.is_as_exported) && track == *found.track;
        let seconds = match follows_formula(prim) {
            true => (!is_untouched).then_some(0.0),
            false => first_difference(&before, &track),
        };
        if let Some(time) = seconds {
            let (from, to) = (before.at(time), track.at(time));
            let seconds = seconds.filter(|_| !before.is_still() || !track.is_still());
            note(Kind::Moved { base, track, seconds, from, to });
        }
        own.look(prim).changes(other.look(theirs)).for_each(note);
    }
    for (prim, name) in other.names.iter().enumerate() {
        if let Some(name) = name.as_ref().filter(|&name| !own.places.contains_key(name)) {
            let known = |above: usize| Some((*own.places.get(other.names[above].as_ref()?)?, above));
            let (base, above) = other.stage.line(prim).skip(1).find_map(known).unzip();
            let kind = Kind::Added { base, track: other.stage.track_within(prim, above), prim };
            changes.push(Change { name: name.clone(), own: None, kind });
        }
    }
    changes
}

/// How many points differ as `f32`s, of those that both have.
pub fn changed_points(from: &[DVec3], to: &[DVec3]) -> usize {
    from.iter().zip(to).filter(|(one, other)| one.as_vec3() != other.as_vec3()).count()
}

fn first_difference(own: &Track, other: &Track) -> Option<f64> {
    if own == other {
        return None;
    }
    let mut times = [own.times(), other.times()].concat();
    times.sort_by(f64::total_cmp);
    // Also between the samples, and not halfway, since whole turns look like none.
    let between = times.windows(2).flat_map(|pair| [pair[0], pair[0] + 0.382 * (pair[1] - pair[0])]);
    between.chain([times.last().copied().unwrap_or(0.0)]).find(|&time| {
        let mut entries = own.at(time).0.to_cols_array().into_iter().zip(other.at(time).0.to_cols_array());
        entries.any(|(own, other)| (own - other).abs() > TOLERANCE * own.abs().max(1.0))
    })
}

struct Named<'s> {
    stage: &'s Stage,
    /// There is none for a prim that only holds others, or only the shape of its parent.
    names: Vec<Option<String>>,
    places: HashMap<String, usize>,
    /// The prim with the shape of each that has parts.
    bodies: HashMap<usize, usize>,
}

impl<'s> Named<'s> {
    fn new(stage: &'s Stage) -> Named<'s> {
        let mut named = Named { stage, names: Vec::new(), places: HashMap::new(), bodies: HashMap::new() };
        for (place, prim) in stage.prims.iter().enumerate() {
            let owner = prim.parent.and_then(|parent| Some((parent, named.names[parent].as_ref()?)));
            let step = owner.and_then(|(parent, _)| prim.path.strip_prefix(&stage.prims[parent].path));
            let name = match (&prim.origin, owner, step) {
                // A copy has the name of its original, and counts as added.
                (Some(origin), ..) if !named.places.contains_key(&origin.name) => Some(origin.name.clone()),
                (None, Some((parent, _)), Some(step)) if step.strip_prefix('/') == Some(OWN_SHAPE) => {
                    named.bodies.insert(parent, place);
                    None
                }
                (None, Some((_, instancer)), Some(step)) if step.starts_with('[') => Some(format!("{instancer}{step}")),
                _ => (prim.content != PrimContent::Nothing).then(|| prim.path.clone()),
            };
            named.places.extend(name.clone().map(|name| (name, place)));
            named.names.push(name);
        }
        named
    }

    fn look(&self, place: usize) -> Look<'s> {
        let body = self.bodies.get(&place);
        let prim = &self.stage.prims[*body.unwrap_or(&place)];
        let content = match (&prim.content, body.map(|_| prim.track.at(0.0))) {
            (PrimContent::Solid(shape), Some(inside)) if inside != Placement::IDENTITY => {
                PrimContent::Solid(Shape::Mesh(Arc::new(shape.mesh().placed(&inside))))
            }
            (content, _) => content.clone(),
        };
        Look { content, color: prim.color, is_shown: &prim.is_shown }
    }
}

struct Look<'s> {
    content: PrimContent,
    color: Option<[u8; 3]>,
    is_shown: &'s crate::ir::Samples<bool>,
}

impl Look<'_> {
    fn changes(self, other: Look) -> impl Iterator<Item = Kind> {
        let is_seen = self.content != PrimContent::Nothing;
        let showing = (is_seen && self.is_shown != other.is_shown).then(|| {
            if other.is_shown.all().iter().any(|(_, is_shown)| *is_shown) { Kind::Retimed } else { Kind::Hidden }
        });
        let color = self.color.zip(other.color).filter(|(from, to)| is_seen && from != to);
        let shape = |content: PrimContent| if let PrimContent::Solid(shape) = content { Some(shape) } else { None };
        let content = (!is_alike(&self.content, &other.content)).then(|| match (self.content, other.content) {
            (
                from @ (PrimContent::Solid(_) | PrimContent::Nothing),
                to @ (PrimContent::Solid(_) | PrimContent::Nothing),
            ) => Kind::Reshaped { from: shape(from), to: shape(to) },
            (from, to) => Kind::Adjusted { from, to },
        });
        [content, color.map(|(from, to)| Kind::Recolored { from, to }), showing].into_iter().flatten()
    }
}

/// As far as a stage can tell, whose points and sizes are `f32`s.
fn is_alike(own: &PrimContent, other: &PrimContent) -> bool {
    let numbers = |content: &PrimContent| match *content {
        PrimContent::Light { lumens, size: Some([width, height]), .. } => vec![lumens, width, height],
        PrimContent::Light { lumens, radius, size: None } => vec![lumens, radius],
        PrimContent::Camera { fov } => vec![fov],
        PrimContent::Solid(_) | PrimContent::Nothing => Vec::new(),
    };
    if let (PrimContent::Solid(own), PrimContent::Solid(other)) = (own, other) {
        let (own, other) = (own.mesh(), other.mesh());
        return own.points().len() == other.points().len()
            && changed_points(own.points(), other.points()) == 0
            && own.triangles() == other.triangles();
    }
    let (before, after) = (numbers(own), numbers(other));
    std::mem::discriminant(own) == std::mem::discriminant(other)
        && before.len() == after.len()
        && before.iter().zip(after).all(|(own, other)| (own - other).abs() <= 1e-6 * own.abs())
}
