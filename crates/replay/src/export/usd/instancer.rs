//! Writes an instance set as a `PointInstancer`, with ids and velocities.

use std::collections::HashMap;

use diorama_import::usd::schema::digest::Digest;
use diorama_import::usd::schema::{MOTION, NAME};
use glam::{DQuat, DVec3};

use super::layer_text::{LayerText, float, list, quoted, tuple};
use super::mesh::Meshes;
use super::{names, real_first, time_code};
use crate::{Instance, InstanceSet, Recording};

/// Writes the instancer of a set, with a prototype for each look.
pub fn write(
    text: &mut LayerText,
    meshes: &Meshes,
    recording: &Recording,
    set: &InstanceSet,
    identifier: &str,
) {
    let metadata = names::metadata(&set.name, identifier);
    text.open_prim(
        format_args!("def PointInstancer \"{identifier}\""),
        &metadata,
    );
    text.custom("string", NAME, names::literal(&set.name));
    let labels: Vec<&str> = set.looks.iter().map(|(name, _)| name.as_str()).collect();
    let prototypes = names::identifiers(&labels);
    let paths = prototypes
        .iter()
        .map(|prototype| format!("</World/{identifier}/Prototypes/{prototype}>"));
    text.assign("rel prototypes", list(paths));

    let mut digest = write_arrays(text, recording, set);
    for (_, look) in &set.looks {
        for part in meshes.digests(*look) {
            digest.add_text(&part);
        }
    }
    text.custom("string", MOTION, quoted(&digest.text()));

    // Below an `over`, the prototypes are not drawn where they are defined.
    text.open_prim("over \"Prototypes\"", &[]);
    for ((label, look), prototype) in set.looks.iter().zip(&prototypes) {
        meshes.open_prim(text, prototype, names::metadata(label, prototype), *look);
        text.close_prim();
    }
    text.close_prim();
    text.close_prim();
}

/// An instance at one sample, with what the arrays need to know of it.
struct Row {
    instance: Instance,
    turn: DQuat,
    scale: DVec3,
    /// Its angular velocity until the next sample, in degrees a second.
    spin: DVec3,
}

/// One array attribute of the instancer.
struct Array {
    type_name: &'static str,
    name: &'static str,
    /// The text of one instance's item.
    item: fn(&Row) -> String,
    /// The text of the whole array at each time code.
    samples: Vec<(f64, String)>,
}

/// The arrays that a set needs, with no samples yet.
fn arrays_for(set: &InstanceSet) -> Vec<Array> {
    let keys = set.members.iter().flat_map(|member| member.track.keys());
    let poses = keys.map(|(_, placement)| placement.pose());
    let is_turned = poses.clone().any(|pose| pose.turn != DQuat::IDENTITY);
    let is_scaled = poses
        .clone()
        .any(|pose| !pose.scale.abs_diff_eq(DVec3::ONE, 1e-9));

    let mut arrays = Vec::new();
    let mut add = |type_name, name, item: fn(&Row) -> String| {
        arrays.push(Array {
            type_name,
            name,
            item,
            samples: Vec::new(),
        });
    };
    add("int64[]", "ids", |row| {
        row.instance.id.cast_signed().to_string()
    });
    add("int[]", "protoIndices", |row| row.instance.look.to_string());
    add("point3f[]", "positions", |row| {
        vector_text(row.instance.placement.position())
    });
    add("vector3f[]", "velocities", |row| {
        vector_text(row.instance.velocity)
    });
    if is_turned {
        // Releases of USD before 2024 read only the orientations in half precision.
        add("quath[]", "orientations", |row| {
            let rounded = real_first(row.turn).map(|part| (part * 1e4).round() / 1e4 + 0.0);
            tuple(rounded).to_string()
        });
        add("quatf[]", "orientationsf", |row| {
            tuple(real_first(row.turn).map(float)).to_string()
        });
        add("vector3f[]", "angularVelocities", |row| {
            vector_text(row.spin)
        });
    }
    if is_scaled {
        add("float3[]", "scales", |row| vector_text(row.scale));
    }
    arrays
}

/// Writes the arrays, and gives their digest. They all have their samples at the same times, since
/// only then does USD carry an instance on by its velocities.
fn write_arrays(text: &mut LayerText, recording: &Recording, set: &InstanceSet) -> Digest {
    let mut arrays = arrays_for(set);
    let mut samples = recording.instance_samples(set).peekable();
    while let Some((frame, instances)) = samples.next() {
        let rows = match samples.peek() {
            Some((next_frame, next)) => rows(&instances, next, next_frame - frame, recording.fps),
            None => rows(&instances, &[], 1, recording.fps),
        };
        for array in &mut arrays {
            let value = list(rows.iter().map(array.item)).to_string();
            array.samples.push((time_code(recording, frame), value));
        }
    }
    let mut digest = Digest::default();
    for array in arrays {
        if !set.members.is_empty() {
            for (code, value) in &array.samples {
                // A single sample is written with no time.
                let code = if array.samples.len() == 1 { 0.0 } else { *code };
                digest.add_column(array.name, code, numbers_in(value));
            }
        }
        text.attribute(array.type_name, array.name, array.samples);
    }
    digest
}

/// The rows of one sample. `next` has the instances of the sample that comes `frames` later.
fn rows(instances: &[Instance], next: &[Instance], frames: u32, fps: f64) -> Vec<Row> {
    let next_turns: HashMap<u64, DQuat> = next
        .iter()
        .map(|instance| (instance.id, instance.placement.pose().turn))
        .collect();
    let row = |&instance: &Instance| {
        let pose = instance.placement.pose();
        let change = next_turns
            .get(&instance.id)
            .map_or(DQuat::IDENTITY, |next| *next * pose.turn.inverse());
        let shortest = if change.w < 0.0 { -change } else { change };
        let degrees = shortest.to_scaled_axis().map(f64::to_degrees);
        Row {
            instance,
            turn: pose.turn,
            scale: pose.scale,
            spin: degrees * fps / f64::from(frames),
        }
    };
    instances.iter().map(row).collect()
}

/// The numbers in the text of an array, as a reader will find them.
fn numbers_in(text: &str) -> impl Iterator<Item = f64> {
    text.split(['[', ']', '(', ')', ',', ' '])
        .filter_map(|word| word.parse().ok())
}

/// The text of a vector, rounded to six decimals to keep it short.
fn vector_text(vector: DVec3) -> String {
    let rounded = vector.to_array().map(|part| (part * 1e6).round() / 1e6);
    tuple(rounded.map(float)).to_string()
}
