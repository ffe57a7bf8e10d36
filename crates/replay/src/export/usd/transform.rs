//! Writes the track of a thing as transform ops.

use diorama_geometry::Placement;
use diorama_import::usd::schema::CAMERA_AXES;
use diorama_import::usd::schema::digest::Digest;
use glam::{DAffine3, DMat4, DVec3};

use super::layer_text::{LayerText, list, quoted, tuple};
use super::{real_first, time_code};
use crate::{Recording, Thing, ThingKind};

/// One transform op of a prim.
struct Op {
    type_name: &'static str,
    name: &'static str,
    /// Its numbers at each time code.
    samples: Vec<(f64, Vec<f64>)>,
}

impl Op {
    /// An op with these numbers at each key. If they never change, it has just one sample.
    fn new(
        type_name: &'static str,
        name: &'static str,
        keys: &[(f64, Placement)],
        numbers: impl Fn(&Placement) -> Vec<f64>,
    ) -> Op {
        let mut samples: Vec<_> = keys
            .iter()
            .map(|(code, placement)| (*code, numbers(placement)))
            .collect();
        if let [(_, first), later @ ..] = samples.as_slice()
            && later.iter().all(|(_, next)| next == first)
        {
            samples = vec![(0.0, first.clone())];
        }
        Op {
            type_name,
            name,
            samples,
        }
    }
}

/// Writes the ops of a thing and their order, and gives their digest.
pub fn write(text: &mut LayerText, recording: &Recording, thing: &Thing) -> Digest {
    let ops = ops(&usd_keys(recording, thing));
    let mut digest = Digest::default();
    for op in &ops {
        let samples = op.samples.iter();
        let numbers = samples
            .clone()
            .map(|(code, numbers)| (*code, numbers.as_slice()));
        digest.add_op(op.name, numbers);
        let values = samples.map(|(code, numbers)| (*code, value_text(numbers)));
        text.attribute(op.type_name, op.name, values.collect());
    }
    let order = list(ops.iter().map(|op| quoted(op.name)));
    text.assign("uniform token[] xformOpOrder", order);
    digest
}

/// The text of a vector or a quaternion, or of a matrix by its four rows.
fn value_text(numbers: &[f64]) -> String {
    match numbers.as_chunks::<4>() {
        (rows @ [_, _, _, _], _) => tuple(rows.iter().map(tuple)).to_string(),
        _ => tuple(numbers).to_string(),
    }
}

/// The time code and the placement at each key of a thing. A camera has other axes in USD, which
/// changes its own placement and those of its children.
fn usd_keys(recording: &Recording, thing: &Thing) -> Vec<(f64, Placement)> {
    let axes_of = |thing: &Thing| match thing.kind {
        ThingKind::Camera { .. } => Placement(DAffine3::from_mat3(CAMERA_AXES)),
        _ => Placement::IDENTITY,
    };
    let parent = thing.parent.map(|parent| &recording.things[parent]);
    let outer = parent.map_or(Placement::IDENTITY, axes_of);
    let inner = axes_of(thing).inverse().unwrap_or(Placement::IDENTITY);
    let keys = thing.placement.keys().iter();
    keys.map(|&(frame, placement)| (time_code(recording, frame), outer * placement * inner))
        .collect()
}

/// The ops for these keys. What turns or is resized gets a translation, a rotation and a scale,
/// because a matrix would shrink on its way between samples. All else gets one matrix, as does what
/// shears. Adding 0 turns −0 into 0.
fn ops(keys: &[(f64, Placement)]) -> Vec<Op> {
    let linear_parts = keys.iter().map(|(_, placement)| placement.0.matrix3);
    let mut pairs = linear_parts.clone().zip(linear_parts.skip(1));
    let only_translates = pairs.all(|(one, next)| one == next);
    if only_translates || keys.iter().any(|(_, placement)| placement.shears()) {
        let matrix = Op::new("matrix4d", "xformOp:transform", keys, |placement| {
            let entries = DMat4::from(placement.0).to_cols_array();
            entries.map(|entry| entry + 0.0).into()
        });
        return vec![matrix];
    }
    let numbers = |vector: DVec3| (vector + 0.0).to_array().to_vec();
    let translate = Op::new("double3", "xformOp:translate", keys, |placement| {
        numbers(placement.pose().at)
    });
    let orient = Op::new("quatd", "xformOp:orient", keys, |placement| {
        real_first(placement.pose().turn).into()
    });
    // The scale is rounded, so that a size that does not change is written once.
    let scale = Op::new("double3", "xformOp:scale", keys, |placement| {
        numbers((placement.pose().scale * 1e12).round() / 1e12)
    });
    vec![translate, orient, scale]
}
