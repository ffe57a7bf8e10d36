//! Packs a recording as the JSON that `script/film.js` reads.
//!
//! Numbers are quantized to a power of ten and delta-encoded by column, which makes them short.

use diorama_geometry::{Bounds, Placement, Shape};
use diorama_ir::Model;
use glam::{DMat3, DQuat, DVec3};
use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use super::Panel;
use crate::{
    Color, DEFAULT_COLOR, InstanceSet, Look, Member, Recording, State, StepSeries, Thing,
    ThingKind, Track, VertexAnimation,
};

/// The power of ten that the parts of a quaternion count in.
const TURN_POWER: i32 = -4;
/// The coarsest power of ten for a length, which is a millimetre.
const LENGTH_POWER: i32 = -3;
/// The coarsest power of ten for a scale or a shear.
const SCALE_POWER: i32 = -4;

/// The numbers of one key: a position, a quaternion, and the scale and shear before that turn.
type KeyNumbers = [f64; 13];
/// The numbers of the identity, which the player assumes for the columns that a track leaves out.
const IDENTITY: KeyNumbers = [
    0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0,
];

/// The whole recording.
#[derive(Serialize)]
pub struct Film<'r> {
    fps: f64,
    start: f64,
    frames: u32,
    excerpt: Option<&'r str>,
    floor: Option<Color>,
    /// The states that occur. Things refer to them by index.
    states: Vec<Legend>,
    swarms: Vec<Swarm<'r>>,
    shapes: Vec<PackedShape>,
    things: Vec<PackedThing<'r>>,
}

#[derive(Serialize)]
struct Legend {
    name: &'static str,
    color: Color,
}

/// An instance set.
#[derive(Serialize)]
struct Swarm<'r> {
    looks: Vec<NamedLook<'r>>,
    #[serde(serialize_with = "members")]
    members: &'r [Member],
}

#[derive(Serialize)]
struct NamedLook<'r> {
    name: &'r str,
    shape: usize,
    color: Color,
}

/// A mesh, with a column of points for each axis.
#[derive(Serialize)]
struct PackedShape {
    power: i32,
    points: [Vec<i64>; 3],
    triangles: Vec<i64>,
    #[serde(flatten)]
    animation: Option<PackedAnimation>,
}

#[derive(Serialize)]
struct PackedAnimation {
    frames: Vec<i64>,
    /// For each axis and then each point, its offsets from the first key.
    moves: [Vec<Vec<i64>>; 3],
}

#[derive(Serialize)]
struct PackedThing<'r> {
    name: &'r str,
    track: Vec<Column>,
    #[serde(flatten)]
    appearance: Option<Appearance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    figures: Option<Panel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<Steps<Option<usize>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Steps<u32>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Appearance {
    Solid {
        shape: usize,
        color: Color,
    },
    Lamp {
        shape: usize,
        color: Color,
        lumens: f64,
    },
    Camera {
        fov: f64,
    },
}

#[derive(Serialize)]
struct Steps<T> {
    frames: Vec<i64>,
    values: Vec<T>,
}

/// A part of a track.
#[derive(Serialize)]
#[serde(untagged)]
enum Column {
    Constant(i64),
    Deltas(Vec<i64>),
}

/// Packs a recording. `panel_of` gives the figures that a click on a thing shows.
pub fn recording<'r>(
    recording: &'r Recording,
    model: &Model,
    panel_of: &dyn Fn(&Thing) -> Option<Panel>,
) -> Film<'r> {
    let mut states: IndexSet<State> = recording
        .things
        .iter()
        .flat_map(|thing| thing.states.steps())
        .map(|(_, state)| *state)
        .collect();
    states.sort();

    let mut shapes: Vec<PackedShape> = recording.shapes.iter().map(shape).collect();
    for animation in &recording.vertex_animations {
        shapes[animation.shape].animation = Some(vertex_animation(animation));
    }

    let mut things = Vec::new();
    for thing in &recording.things {
        things.push(PackedThing {
            name: &thing.name,
            track: track(&thing.placement),
            appearance: appearance(&thing.kind, recording, &mut shapes),
            parent: thing.parent,
            kind: kind_name(thing, model),
            figures: panel_of(thing),
            states: steps(&thing.states, |state| states.get_index_of(state)),
            content: steps(&thing.content, |count| *count),
        });
    }

    let legend = |state: &State| Legend {
        name: state.name(),
        color: state.color(),
    };
    Film {
        fps: recording.fps,
        start: recording.start,
        frames: recording.frames,
        excerpt: recording.excerpt.as_deref(),
        floor: floor_color(recording),
        states: states.iter().map(legend).collect(),
        swarms: recording.instance_sets.iter().map(swarm).collect(),
        shapes,
        things,
    }
}

/// What a thing looks like, if anything. A lamp gets a shape of its own, at the end of `shapes`.
fn appearance(
    kind: &ThingKind,
    recording: &Recording,
    shapes: &mut Vec<PackedShape>,
) -> Option<Appearance> {
    match *kind {
        ThingKind::Group => None,
        // The player's own floor stands for the endless one.
        ThingKind::Solid(look) if recording.shapes[look.shape] == Shape::Plane => None,
        ThingKind::Solid(Look { shape, color }) => Some(Appearance::Solid { shape, color }),
        ThingKind::Lamp {
            lumens,
            color,
            radius,
            size,
        } => {
            let lamp = match size {
                Some([x, y]) => Shape::Box {
                    size: DVec3::new(x, y, x.min(y) / 20.0),
                },
                None => Shape::Sphere { radius },
            };
            shapes.push(shape(&lamp));
            Some(Appearance::Lamp {
                shape: shapes.len() - 1,
                color,
                lumens,
            })
        }
        ThingKind::Camera { fov } => Some(Appearance::Camera { fov }),
    }
}

/// The word for the kind of element that a thing stands for. The only members of an element that do
/// not stand for it are the servers of a station.
fn kind_name(thing: &Thing, model: &Model) -> Option<&'static str> {
    match thing.element {
        Some(element) => Some(model.elements[element.index()].kind.name()),
        None => thing.member.map(|_| "server"),
    }
}

/// The colour of the first endless floor that the model gives one.
fn floor_color(recording: &Recording) -> Option<Color> {
    recording.things.iter().find_map(|thing| {
        let ThingKind::Solid(look) = thing.kind else {
            return None;
        };
        let is_floor = recording.shapes[look.shape] == Shape::Plane;
        (is_floor && look.color != DEFAULT_COLOR).then_some(look.color)
    })
}

fn swarm(set: &InstanceSet) -> Swarm<'_> {
    let looks = set.looks.iter().map(|(name, look)| NamedLook {
        name,
        shape: look.shape,
        color: look.color,
    });
    Swarm {
        looks: looks.collect(),
        members: &set.members,
    }
}

/// Writes each member as its id, its look and its track, which is packed only then.
fn members<S: Serializer>(members: &[Member], serializer: S) -> Result<S::Ok, S::Error> {
    let pack = |member: &Member| (member.id, member.look, track(&member.track));
    serializer.collect_seq(members.iter().map(pack))
}

/// The first number, and then the difference of each from the one before.
fn deltas(numbers: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut deltas = Vec::with_capacity(numbers.size_hint().0);
    let mut previous = 0;
    for number in numbers {
        deltas.push(number.wrapping_sub(previous));
        previous = number;
    }
    deltas
}

/// The deltas of the frames of some keys.
fn frame_deltas<T>(keys: &[(u32, T)]) -> Vec<i64> {
    deltas(keys.iter().map(|(frame, _)| i64::from(*frame)))
}

/// The deltas of values that are rounded to whole multiples of this power of ten.
fn quantized(values: impl Iterator<Item = f64>, power: i32) -> Vec<i64> {
    let step = libm::exp10(power.into());
    deltas(values.map(|value| in_steps(value, step)))
}

/// The nearest whole number of steps.
fn in_steps(value: f64, step: f64) -> i64 {
    (value / step).round() as i64
}

/// The power of ten, at most `coarsest`, in which numbers of this size keep five digits or more.
fn power_for(size: f64, coarsest: i32) -> i32 {
    if size > 0.0 {
        (libm::log10(size).floor() as i32 - 4).min(coarsest)
    } else {
        0
    }
}

/// The power of ten for the points of a mesh.
fn mesh_power(points: &[DVec3]) -> i32 {
    let size = Bounds::of(points.iter().copied()).size();
    power_for(size.max_element(), LENGTH_POWER)
}

fn shape(shape: &Shape) -> PackedShape {
    let mesh = shape.mesh();
    let power = mesh_power(mesh.points());
    let column = |axis: usize| quantized(mesh.points().iter().map(|point| point[axis]), power);
    let points = [0, 1, 2].map(column);
    let corners = mesh.triangles().iter().flatten();
    let triangles = deltas(corners.map(|corner| i64::from(*corner)));
    PackedShape {
        power,
        points,
        triangles,
        animation: None,
    }
}

fn vertex_animation(animation: &VertexAnimation) -> PackedAnimation {
    let keys = &animation.keys;
    let (_, first) = &keys[0];
    let power = mesh_power(first);
    let offsets = |axis: usize, point: usize| {
        let values = keys.iter().map(|(_, points)| points[point][axis]);
        quantized(values.map(|value| value - first[point][axis]), power)
    };
    let along = |axis| (0..first.len()).map(|point| offsets(axis, point)).collect();
    PackedAnimation {
        frames: frame_deltas(keys),
        moves: [0, 1, 2].map(along),
    }
}

/// A step series, or `None` if it is empty.
fn steps<T: PartialEq, P>(series: &StepSeries<T>, pack: impl Fn(&T) -> P) -> Option<Steps<P>> {
    let steps = series.steps();
    if steps.is_empty() {
        return None;
    }
    Some(Steps {
        frames: frame_deltas(steps),
        values: steps.iter().map(|(_, value)| pack(value)).collect(),
    })
}

/// A track as an array: its frames, the powers of ten of positions and of scales, and a column for
/// each of the [`KeyNumbers`]. A constant column is one number, and columns at the end that are as
/// in the identity are left out.
fn track(track: &Track) -> Vec<Column> {
    let keys = key_numbers(track.keys());
    let largest = |columns: std::ops::Range<usize>| {
        let numbers = keys.iter().flat_map(|key| &key[columns.clone()]);
        numbers.fold(0.0, |largest, number| number.abs().max(largest))
    };
    let position_power = power_for(largest(0..3), LENGTH_POWER);
    let scale_power = power_for(largest(7..13), SCALE_POWER);
    let power_of = |column: usize| match column {
        0..3 => position_power,
        3..7 => TURN_POWER,
        _ => scale_power,
    };

    let frames = frame_deltas(track.keys());
    let mut columns = vec![
        match frames[..] {
            [only] => Column::Constant(only),
            _ => Column::Deltas(frames),
        },
        Column::Constant(position_power.into()),
        Column::Constant(scale_power.into()),
    ];
    let mut needed = columns.len();
    for (index, identity) in IDENTITY.into_iter().enumerate() {
        let step = libm::exp10(power_of(index).into());
        let mut counts = keys.iter().map(|key| in_steps(key[index], step));
        let first = in_steps(keys[0][index], step);
        let is_constant = keys.iter().all(|key| key[index] == keys[0][index])
            || counts.all(|count| count == first);
        columns.push(if is_constant {
            Column::Constant(first)
        } else {
            Column::Deltas(quantized(
                keys.iter().map(|key| key[index]),
                power_of(index),
            ))
        });
        if !is_constant || first != in_steps(identity, step) {
            needed = columns.len();
        }
    }
    columns.truncate(needed);
    columns
}

/// The numbers of each key. Of a turn's two quaternions, it takes the one nearer the last.
fn key_numbers(keys: &[(u32, Placement)]) -> Vec<KeyNumbers> {
    let mut numbers = Vec::with_capacity(keys.len());
    let mut turn = DQuat::IDENTITY;
    let mut key = IDENTITY;
    let mut last_matrix = None;
    for (_, placement) in keys {
        let matrix = placement.0.matrix3;
        // Most keys only move a thing, and taking the matrix apart is the dear part.
        if last_matrix.replace(matrix) != Some(matrix) {
            let pose = placement.pose();
            turn = if pose.turn.dot(turn) < 0.0 {
                -pose.turn
            } else {
                pose.turn
            };
            let unturned = DMat3::from_quat(turn).transpose() * matrix;
            turn.write_to_slice(&mut key[3..7]);
            pose.scale.write_to_slice(&mut key[7..10]);
            key[10..].copy_from_slice(&[unturned.y_axis.x, unturned.z_axis.x, unturned.z_axis.y]);
        }
        placement.position().write_to_slice(&mut key[0..3]);
        numbers.push(key);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_is_packed_as_differences_without_the_columns_at_rest() {
        let at = |x| Placement::new(DVec3::new(x, 2.0, 0.0), DQuat::IDENTITY, DVec3::ONE);
        let packed = track(&Track::new(vec![(10, at(1.0)), (40, at(3.0))]));
        let text = serde_json::to_string(&packed).unwrap();
        assert_eq!(text, "[[10,30],-4,-4,[10000,20000],20000]");
    }
}
