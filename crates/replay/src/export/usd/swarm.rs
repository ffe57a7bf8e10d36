//! Things that come and go, as a point instancer with ids and velocities.

use std::collections::HashMap;

use diorama_import::usd::schema::digest::{self, Digest};
use glam::{DQuat, DVec3};

use super::mesh::Meshes;
use super::page::{Page, list, single, tuple};
use super::{MOTION, NAME, names, real_first, time_code};
use crate::{Instance, InstanceSet, Recording};

/// `digests` are those of the film's shapes.
pub fn write(
    page: &mut Page,
    meshes: &Meshes,
    digests: &[String],
    film: &Recording,
    swarm: &InstanceSet,
    identifier: &str,
) {
    page.open(
        format_args!("def PointInstancer \"{identifier}\""),
        &names::metadata(&swarm.name, identifier),
    );
    page.line(format_args!(
        "custom uniform string {NAME} = \"{}\"",
        names::encoded(&swarm.name)
    ));
    let labels: Vec<&str> = swarm.looks.iter().map(|(name, _)| name.as_str()).collect();
    let prototypes = names::identifiers(&labels);
    let paths = list(
        prototypes
            .iter()
            .map(|prototype| format!("</World/{identifier}/Prototypes/{prototype}>")),
    );
    page.line(format_args!("rel prototypes = {paths}"));
    let mut digest = arrays(page, film, swarm);
    for (_, look) in &swarm.looks {
        digest.add_text(&digests[look.shape]);
        digest.add_text(&digest::of_color(look.color));
    }
    page.line(format_args!(
        "custom uniform string {MOTION} = \"{}\"",
        digest.text()
    ));
    // Below an `over`, the prototypes are not drawn where they stand.
    page.open("over \"Prototypes\"", &[]);
    for ((label, look), prototype) in swarm.looks.iter().zip(&prototypes) {
        meshes.open(page, prototype, names::metadata(label, prototype), *look);
        page.close();
    }
    page.close();
    page.close();
}

/// An instance at one moment, with how fast it turns until the next: degrees a second, about that axis.
struct Row {
    instance: Instance,
    turn: DQuat,
    scale: DVec3,
    spin: DVec3,
}

type Cell = fn(&Row) -> String;

/// Writes the arrays, and gives their digest.
///
/// USD carries an instance on by its velocities only if all arrays have their samples at the same times.
fn arrays(page: &mut Page, film: &Recording, swarm: &InstanceSet) -> Digest {
    let keys = || {
        swarm
            .members
            .iter()
            .flat_map(|member| member.track.keys())
            .map(|(_, placement)| placement.pose())
    };
    let is_turned = keys().any(|pose| pose.turn != DQuat::IDENTITY);
    let is_scaled = keys().any(|pose| !pose.scale.abs_diff_eq(DVec3::ONE, 1e-9));
    let columns: [(bool, &str, &str, Cell); 8] = [
        (true, "int64[]", "ids", |row| {
            row.instance.id.cast_signed().to_string()
        }),
        (true, "int[]", "protoIndices", |row| {
            row.instance.look.to_string()
        }),
        (true, "point3f[]", "positions", |row| {
            vector(row.instance.placement.position())
        }),
        (true, "vector3f[]", "velocities", |row| {
            vector(row.instance.velocity)
        }),
        // Releases of USD before 2024 read only the coarse one.
        (is_turned, "quath[]", "orientations", |row| {
            tuple(real_first(row.turn).map(|it| (it * 1e4).round() / 1e4 + 0.0)).to_string()
        }),
        (is_turned, "quatf[]", "orientationsf", |row| {
            tuple(real_first(row.turn).map(single)).to_string()
        }),
        (is_turned, "vector3f[]", "angularVelocities", |row| {
            vector(row.spin)
        }),
        (is_scaled, "float3[]", "scales", |row| vector(row.scale)),
    ];
    let mut columns: Vec<_> = columns
        .iter()
        .filter(|(is_needed, ..)| *is_needed)
        .map(|column| (column, Vec::new()))
        .collect();
    let mut moments = film.moments(swarm).peekable();
    while let Some((frame, instances)) = moments.next() {
        let (until, later) = moments
            .peek()
            .map_or((frame, &[][..]), |(until, later)| (*until, later));
        let turns: HashMap<u64, DQuat> = later
            .iter()
            .map(|next| (next.id, next.placement.pose().turn))
            .collect();
        let row = |instance: Instance| {
            let pose = instance.placement.pose();
            let change = turns
                .get(&instance.id)
                .map_or(DQuat::IDENTITY, |next| *next * pose.turn.inverse());
            let angles = if change.w < 0.0 { -change } else { change }.to_scaled_axis();
            let spin = angles.map(f64::to_degrees) * film.fps / f64::from((until - frame).max(1));
            Row {
                instance,
                turn: pose.turn,
                scale: pose.scale,
                spin,
            }
        };
        let rows: Vec<Row> = instances.into_iter().map(row).collect();
        for ((.., cell), samples) in &mut columns {
            samples.push((
                time_code(film, frame),
                list(rows.iter().map(cell)).to_string(),
            ));
        }
    }
    let mut digest = Digest::default();
    for ((_, kind, name, _), samples) in columns {
        for (code, text) in samples.iter().filter(|_| !swarm.members.is_empty()) {
            // A single sample is written with no time.
            digest.add_column(
                name,
                if samples.len() == 1 { 0.0 } else { *code },
                numbers_in(text),
            );
        }
        page.attribute(kind, name, samples);
    }
    digest
}

/// The numbers of an array, as a reader will find them.
fn numbers_in(text: &str) -> impl Iterator<Item = f64> {
    text.split(['[', ']', '(', ')', ',', ' '])
        .filter_map(|word| word.parse().ok())
}

/// To a micrometre, which keeps the text short.
fn vector(vector: DVec3) -> String {
    tuple(
        vector
            .to_array()
            .map(|part| single((part * 1e6).round() / 1e6)),
    )
    .to_string()
}
