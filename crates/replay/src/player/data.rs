//! A film as the JSON that `script/film.js` reads: columns of small whole numbers, each a step from the one before.

use diorama_geometry::{Bounds, Shape};
use diorama_ir::Model;
use glam::{DMat3, DQuat};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Panel;
use crate::{Look, PLAIN, Recording, Role, State, Steps, Thing, Track, VertexAnimation};

/// The power of ten that quaternions count in.
const TURN_POWER: i32 = -4;

pub fn pack(film: &Recording, model: &Model, figures: &dyn Fn(&Thing) -> Option<Panel>) -> Value {
    let mut states: IndexSet<State> = film
        .things
        .iter()
        .flat_map(|thing| thing.states.steps())
        .map(|(_, state)| *state)
        .collect();
    states.sort();
    let mut shapes: Vec<Value> = film.shapes.iter().map(shape).collect();
    for warp in film.warps.iter() {
        add_moves(&mut shapes[warp.shape], warp);
    }
    let mut pack_thing = |thing: &Thing| {
        let mut packed = json!({ "name": thing.name, "track": track(&thing.placement) });
        let mut set = |key: &str, value: Value| packed[key] = value;
        match thing.role {
            // The player's own floor stands for the endless one.
            Role::Solid(Look { shape, color }) if film.shapes[shape] != Shape::Plane => {
                set("shape", shape.into());
                set("color", json!(color));
            }
            Role::Lamp {
                lumens,
                color,
                radius,
                size,
            } => {
                set("shape", shapes.len().into());
                set("color", json!(color));
                set("lumens", lumens.into());
                let panel = size.map(|[x, y]| Shape::Box {
                    size: glam::DVec3::new(x, y, x.min(y) / 20.0),
                });
                shapes.push(shape(&panel.unwrap_or(Shape::Sphere { radius })));
            }
            Role::Camera { fov } => set("fov", fov.into()),
            _ => {}
        }
        // A member of a group that is no element's own thing is a part of a station.
        let kind = thing
            .element
            .map(|element| model.elements[element.index()].kind.name());
        let kind = kind.or(thing.member.map(|_| "server"));
        let optional = [
            ("parent", thing.parent.map(Value::from)),
            ("kind", kind.map(Value::from)),
            ("figures", figures(thing).map(|panel| json!(panel))),
            (
                "states",
                steps(&thing.states, |state| json!(states.get_index_of(state))),
            ),
            ("content", steps(&thing.content, |count| json!(count))),
        ];
        for (key, value) in optional
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
        {
            set(key, value);
        }
        packed
    };
    let things: Vec<Value> = film.things.iter().map(&mut pack_thing).collect();
    let swarms = film.swarms.iter().map(|swarm| {
        let looks = swarm
            .looks
            .iter()
            .map(|(name, look)| json!({ "name": name, "shape": look.shape, "color": look.color }));
        let members = swarm
            .members
            .iter()
            .map(|member| json!([member.id, member.look, track(&member.track)]));
        json!({ "looks": Value::from_iter(looks), "members": Value::from_iter(members) })
    });
    let states = states
        .iter()
        .map(|state| json!({ "name": state.name(), "color": state.color() }));
    let mut packed = json!({ "fps": film.fps, "start": film.start, "frames": film.frames, "excerpt": film.excerpt });
    packed["floor"] = json!(film.things.iter().find_map(|thing| match thing.role {
        Role::Solid(Look { shape, color })
            if film.shapes[shape] == Shape::Plane && color != PLAIN =>
            Some(color),
        _ => None,
    }));
    for (key, value) in [
        ("states", states.collect()),
        ("swarms", swarms.collect()),
        ("shapes", shapes),
        ("things", things),
    ] {
        packed[key] = Value::Array(value);
    }
    packed
}

fn differences(numbers: impl Iterator<Item = i64>) -> Vec<i64> {
    numbers
        .scan(0, |last, number| {
            Some(number.wrapping_sub(std::mem::replace(last, number)))
        })
        .collect()
}

fn counted(values: impl Iterator<Item = f64>, power: i32) -> Vec<i64> {
    let step = libm::exp10(power.into());
    differences(values.map(|value| (value / step).round() as i64))
}

/// A power of ten, at most this one, in which numbers of this size keep four or five digits.
fn power_for(size: f64, coarsest: i32) -> i32 {
    if size > 0.0 {
        (libm::log10(size).floor() as i32 - 4).min(coarsest)
    } else {
        0
    }
}

fn shape(shape: &Shape) -> Value {
    let mesh = shape.mesh();
    let power = power_for(
        Bounds::of(mesh.points().iter().copied())
            .size()
            .max_element(),
        -3,
    );
    let points =
        [0, 1, 2].map(|axis| counted(mesh.points().iter().map(|point| point[axis]), power));
    let triangles = differences(
        mesh.triangles()
            .iter()
            .flatten()
            .map(|corner| i64::from(*corner)),
    );
    json!({ "power": power, "points": points, "triangles": triangles })
}

/// For each axis and then each point, its way from the first key through the others.
fn add_moves(shape: &mut Value, VertexAnimation { keys, .. }: &VertexAnimation) {
    let first = &keys[0].1;
    let power = power_for(Bounds::of(first.iter().copied()).size().max_element(), -3);
    let way = |axis: usize, point: usize| {
        counted(
            keys.iter()
                .map(|(_, it)| it[point][axis] - first[point][axis]),
            power,
        )
    };
    shape["frames"] = differences(keys.iter().map(|(frame, _)| i64::from(*frame))).into();
    shape["moves"] = (0..3)
        .map(|axis| {
            (0..first.len())
                .map(|point| way(axis, point))
                .collect::<Value>()
        })
        .collect();
}

fn steps<T: PartialEq>(steps: &Steps<T>, pack: impl Fn(&T) -> Value) -> Option<Value> {
    let frames = differences(steps.steps().iter().map(|(frame, _)| i64::from(*frame)));
    let values = Value::from_iter(steps.steps().iter().map(|(_, value)| pack(value)));
    (!frames.is_empty()).then(|| json!({ "frames": frames, "values": values }))
}

/// A key is a place, a quaternion, and then the scale and the shear that come before the turn.
fn track(track: &Track) -> Value {
    const AT_REST: [f64; 13] = [
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0,
    ];
    let mut turn = DQuat::IDENTITY;
    let key = |(_, placement): &(u32, diorama_geometry::Placement)| {
        let pose = placement.pose();
        turn = if pose.turn.dot(turn) < 0.0 {
            -pose.turn
        } else {
            pose.turn
        };
        let DMat3 {
            y_axis: y,
            z_axis: z,
            ..
        } = DMat3::from_quat(turn).transpose() * placement.0.matrix3;
        [
            &pose.at.to_array()[..],
            &turn.to_array(),
            &pose.scale.to_array(),
            &[y.x, z.x, z.y],
        ]
        .concat()
    };
    let keys: Vec<Vec<f64>> = track.keys().iter().map(key).collect();
    let largest = |parts: std::ops::Range<usize>| {
        keys.iter()
            .flat_map(|key| &key[parts.clone()])
            .fold(0.0, |most, part| part.abs().max(most))
    };
    let place_power = power_for(largest(0..3), -3);
    let scale_power = power_for(largest(7..13), -4);
    let power = |part: usize| {
        if part < 3 {
            place_power
        } else if part < 7 {
            TURN_POWER
        } else {
            scale_power
        }
    };
    let mut columns: Vec<Vec<i64>> = (0..AT_REST.len())
        .map(|part| counted(keys.iter().map(|key| key[part]), power(part)))
        .collect();
    for column in columns
        .iter_mut()
        .filter(|column| column[1..].iter().all(|step| *step == 0))
    {
        column.truncate(1);
    }
    let is_at_rest =
        |part: &usize| columns[*part] == counted([AT_REST[*part]].into_iter(), power(*part));
    columns.truncate(
        (0..AT_REST.len())
            .rfind(|part| !is_at_rest(part))
            .map_or(0, |part| part + 1),
    );
    let column = |column: Vec<i64>| {
        if let [only] = column[..] {
            Value::from(only)
        } else {
            column.into()
        }
    };
    let frames = column(differences(
        track.keys().iter().map(|(frame, _)| i64::from(*frame)),
    ));
    [frames, place_power.into(), scale_power.into()]
        .into_iter()
        .chain(columns.into_iter().map(column))
        .collect()
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use diorama_geometry::Placement;

    #[test]
    fn a_track_is_packed_as_differences_without_the_columns_at_rest() {
        let at = |x| Placement::new(DVec3::new(x, 2.0, 0.0), DQuat::IDENTITY, DVec3::ONE);
        let packed = track(&Track::new(vec![(10, at(1.0)), (40, at(3.0))]));
        assert_eq!(packed, json!([[10, 30], -4, -4, [10_000, 20_000], 20_000]));
    }
}
