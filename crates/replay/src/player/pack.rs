//! Packs a recording as the JSON that `script/film.js` reads.
//!
//! Numbers are quantized to a power of ten and delta-encoded by column, which makes them short.

use diorama_geometry::{Bounds, Placement, Shape};
use diorama_ir::Model;
use glam::{DMat3, DQuat, DVec3};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Panel;
use crate::{
    Color, DEFAULT_COLOR, InstanceSet, Look, Recording, State, StepSeries, Thing, ThingKind, Track,
    VertexAnimation,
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

/// The whole recording. `panel_of` gives the figures that a click on a thing shows.
pub fn recording(
    recording: &Recording,
    model: &Model,
    panel_of: &dyn Fn(&Thing) -> Option<Panel>,
) -> Value {
    // The states that occur. Things refer to them by index.
    let mut states: IndexSet<State> = recording
        .things
        .iter()
        .flat_map(|thing| thing.states.steps())
        .map(|(_, state)| *state)
        .collect();
    states.sort();

    let mut shapes: Vec<Value> = recording.shapes.iter().map(shape).collect();
    for animation in &recording.vertex_animations {
        add_vertex_animation(&mut shapes[animation.shape], animation);
    }

    let mut things = Vec::new();
    for thing in &recording.things {
        let mut packed = json!({ "name": thing.name, "track": track(&thing.placement) });
        add_appearance(&mut packed, &thing.kind, recording, &mut shapes);
        let state_index = |state: &State| json!(states.get_index_of(state));
        for (key, value) in [
            ("parent", thing.parent.map(Value::from)),
            ("kind", kind_name(thing, model).map(Value::from)),
            ("figures", panel_of(thing).map(|panel| json!(panel))),
            ("states", steps(&thing.states, state_index)),
            ("content", steps(&thing.content, |count| json!(count))),
        ] {
            if let Some(value) = value {
                packed[key] = value;
            }
        }
        things.push(packed);
    }

    let mut packed = json!({
        "fps": recording.fps,
        "start": recording.start,
        "frames": recording.frames,
        "excerpt": recording.excerpt,
        "floor": floor_color(recording),
    });
    let legend = |state: &State| json!({ "name": state.name(), "color": state.color() });
    packed["states"] = states.iter().map(legend).collect();
    packed["swarms"] = recording.instance_sets.iter().map(instance_set).collect();
    packed["shapes"] = Value::Array(shapes);
    packed["things"] = Value::Array(things);
    packed
}

/// Adds what a thing looks like. A lamp gets a shape of its own, at the end of `shapes`.
fn add_appearance(
    packed: &mut Value,
    kind: &ThingKind,
    recording: &Recording,
    shapes: &mut Vec<Value>,
) {
    match *kind {
        ThingKind::Group => {}
        // The player's own floor stands for the endless one.
        ThingKind::Solid(look) if recording.shapes[look.shape] == Shape::Plane => {}
        ThingKind::Solid(Look { shape, color }) => {
            packed["shape"] = shape.into();
            packed["color"] = json!(color);
        }
        ThingKind::Lamp {
            lumens,
            color,
            radius,
            size,
        } => {
            packed["shape"] = shapes.len().into();
            packed["color"] = json!(color);
            packed["lumens"] = lumens.into();
            let lamp = match size {
                Some([x, y]) => Shape::Box {
                    size: DVec3::new(x, y, x.min(y) / 20.0),
                },
                None => Shape::Sphere { radius },
            };
            shapes.push(shape(&lamp));
        }
        ThingKind::Camera { fov } => packed["fov"] = fov.into(),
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

fn instance_set(set: &InstanceSet) -> Value {
    let looks = set
        .looks
        .iter()
        .map(|(name, look)| json!({ "name": name, "shape": look.shape, "color": look.color }));
    let members = set
        .members
        .iter()
        .map(|member| json!([member.id, member.look, track(&member.track)]));
    json!({ "looks": Value::from_iter(looks), "members": Value::from_iter(members) })
}

/// The first number, and then the difference of each from the one before.
fn deltas(numbers: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut deltas = Vec::new();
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
    deltas(values.map(|value| (value / step).round() as i64))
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

/// A shape as a mesh, with a column of points for each axis.
fn shape(shape: &Shape) -> Value {
    let mesh = shape.mesh();
    let power = mesh_power(mesh.points());
    let column = |axis: usize| quantized(mesh.points().iter().map(|point| point[axis]), power);
    let points = [0, 1, 2].map(column);
    let corners = mesh.triangles().iter().flatten();
    let triangles = deltas(corners.map(|corner| i64::from(*corner)));
    json!({ "power": power, "points": points, "triangles": triangles })
}

/// Adds to a packed shape, for each axis and then each point, its offsets from the first key.
fn add_vertex_animation(shape: &mut Value, animation: &VertexAnimation) {
    let keys = &animation.keys;
    let (_, first) = &keys[0];
    let power = mesh_power(first);
    let offsets = |axis: usize, point: usize| {
        let values = keys.iter().map(|(_, points)| points[point][axis]);
        quantized(values.map(|value| value - first[point][axis]), power)
    };
    let along = |axis| Value::from_iter((0..first.len()).map(|point| offsets(axis, point)));
    shape["frames"] = frame_deltas(keys).into();
    shape["moves"] = (0..3).map(along).collect();
}

/// A step series, or `None` if it is empty.
fn steps<T: PartialEq>(series: &StepSeries<T>, pack: impl Fn(&T) -> Value) -> Option<Value> {
    let steps = series.steps();
    if steps.is_empty() {
        return None;
    }
    let values = Value::from_iter(steps.iter().map(|(_, value)| pack(value)));
    Some(json!({ "frames": frame_deltas(steps), "values": values }))
}

/// A track as an array: its frames, the powers of ten of positions and of scales, and a column for
/// each of the [`KeyNumbers`]. A constant column is one number, and columns at the end that are as
/// in the identity are left out.
fn track(track: &Track) -> Value {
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

    let mut columns = Vec::new();
    let mut needed = 0;
    for (index, identity) in IDENTITY.into_iter().enumerate() {
        let mut column = quantized(keys.iter().map(|key| key[index]), power_of(index));
        if column[1..].iter().all(|delta| *delta == 0) {
            column.truncate(1);
        }
        if column != quantized([identity].into_iter(), power_of(index)) {
            needed = index + 1;
        }
        columns.push(column);
    }
    columns.truncate(needed);

    let compact = |column: Vec<i64>| {
        if let [only] = column[..] {
            Value::from(only)
        } else {
            Value::from(column)
        }
    };
    let frames = compact(frame_deltas(track.keys()));
    let mut packed = vec![frames, position_power.into(), scale_power.into()];
    packed.extend(columns.into_iter().map(compact));
    Value::Array(packed)
}

/// The numbers of each key. Of a turn's two quaternions, it takes the one nearer the last.
fn key_numbers(keys: &[(u32, Placement)]) -> Vec<KeyNumbers> {
    let mut numbers = Vec::new();
    let mut turn = DQuat::IDENTITY;
    for (_, placement) in keys {
        let pose = placement.pose();
        turn = if pose.turn.dot(turn) < 0.0 {
            -pose.turn
        } else {
            pose.turn
        };
        let unturned = DMat3::from_quat(turn).transpose() * placement.0.matrix3;
        let mut key = IDENTITY;
        pose.at.write_to_slice(&mut key[0..3]);
        turn.write_to_slice(&mut key[3..7]);
        pose.scale.write_to_slice(&mut key[7..10]);
        key[10..].copy_from_slice(&[unturned.y_axis.x, unturned.z_axis.x, unturned.z_axis.y]);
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
        assert_eq!(packed, json!([[10, 30], -4, -4, [10_000, 20_000], 20_000]));
    }
}
