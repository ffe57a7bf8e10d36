//! The GLB, OBJ and STL files hold what the recording does.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::path::Path;

use diorama_base::source::MemoryFiles;
use diorama_geometry::{Placement, Shape};
use diorama_import::mesh;
use glam::{DQuat, dvec3};
use serde_json::{Value, json};

use super::*;
use crate::{InstanceSet, Look, Member, Recording, Thing, ThingKind, Track};

type Writer = fn(&Recording, &mut dyn io::Write) -> io::Result<()>;

const WRITERS: [(&str, Writer); 3] = [("a.glb", glb), ("a.obj", obj), ("a.stl", stl)];
const CUBE: Look = Look {
    shape: 0,
    color: [255, 128, 0],
};

fn at(x: f64) -> Placement {
    Placement::new(DVec3::X * x, DQuat::IDENTITY, DVec3::ONE)
}

/// A recording of two seconds with a cube of side 2 as its one shape. A member is given by its
/// first and last frame.
fn recording_with(things: Vec<Thing>, members: &[(u32, u32)]) -> Recording {
    let member = |(&(first, last), id)| Member {
        id,
        look: 0,
        track: Track::new(vec![(first, at(10.0)), (last, at(20.0))]),
        last_velocity: DVec3::ZERO,
    };
    let members = members.iter().zip(1..).map(member).collect();
    let instance_sets = vec![InstanceSet {
        name: "loads".into(),
        looks: vec![("Tote".into(), CUBE)],
        members,
    }];
    let shapes = vec![Shape::Box {
        size: DVec3::splat(2.0),
    }];
    Recording {
        fps: 10.0,
        start: 0.0,
        frames: 21,
        excerpt: None,
        shapes,
        things,
        instance_sets,
        vertex_animations: Vec::new(),
    }
}

fn written(writer: Writer, recording: &Recording) -> Vec<u8> {
    let mut bytes = Vec::new();
    writer(recording, &mut bytes).unwrap();
    bytes
}

fn read_back((name, writer): (&str, Writer), recording: &Recording) -> Shape {
    let files = MemoryFiles::default().with(name, written(writer, recording));
    Shape::Mesh(
        mesh::read(&files, Path::new(name), Some(1.0))
            .unwrap()
            .into(),
    )
}

/// A GLB file, taken apart.
struct Glb {
    document: Value,
    buffer: Vec<u8>,
}

impl Glb {
    fn of(recording: &Recording) -> Glb {
        let bytes = written(glb, recording);
        let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        Glb {
            document: serde_json::from_slice(&bytes[20..end]).unwrap(),
            buffer: bytes.into_iter().skip(end + 8).collect(),
        }
    }

    fn node(&self, name: &str) -> Option<(usize, &Value)> {
        self.document["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
            .find(|(_, node)| node["name"] == name)
    }

    /// Each key's time, with the first number of its value.
    fn channel(&self, name: &str, path: &str) -> Vec<(f32, f32)> {
        let animation = &self.document["animations"][0];
        let target = json!({ "node": self.node(name).unwrap().0, "path": path });
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let channel = animation["channels"]
            .as_array()
            .unwrap()
            .iter()
            .find(|channel| channel["target"] == target);
        let Some(sampler) =
            channel.map(|channel| &animation["samplers"][number(&channel["sampler"])])
        else {
            return vec![];
        };
        let [times, values] = ["input", "output"].map(|part| {
            let accessor = &self.document["accessors"][number(&sampler[part])];
            let view = &self.document["bufferViews"][number(&accessor["bufferView"])];
            let bytes = &self.buffer[number(&view["byteOffset"])..][..number(&view["byteLength"])];
            bytes
                .chunks(bytes.len() / number(&accessor["count"]))
                .map(|item| f32::from_le_bytes(item[..4].try_into().unwrap()))
        });
        times.zip(values).collect()
    }
}

#[test]
fn every_format_keeps_a_mirrored_and_sheared_child_where_it_is() {
    let stretch = Placement::new(
        dvec3(1.0, 2.0, 3.0),
        DQuat::from_rotation_z(FRAC_PI_2),
        dvec3(-2.0, 1.0, 3.0),
    );
    let sheared = Placement::new(DVec3::ZERO, DQuat::IDENTITY, dvec3(2.0, 1.0, 1.0))
        * Placement::new(DVec3::X, DQuat::from_rotation_z(FRAC_PI_4), DVec3::ONE);
    let child = Thing {
        parent: Some(0),
        ..Thing::new("child".into(), sheared, ThingKind::Solid(CUBE))
    };
    let recording = recording_with(
        vec![
            Thing::new("parent".into(), stretch, ThingKind::Group),
            child,
        ],
        &[],
    );
    for writer in WRITERS {
        let shape = read_back(writer, &recording);
        let diagonal = 2_f64.sqrt();
        assert!(
            (shape.volume() - 8.0 * 2.0 * 6.0).abs() < 1e-4,
            "{}",
            writer.0
        );
        assert!(
            shape
                .bounds()
                .max
                .abs_diff_eq(dvec3(1.0 + diagonal, -2.0 + 4.0 * diagonal, 6.0), 1e-5),
            "{}",
            writer.0
        );
    }
}

#[test]
fn a_still_holds_the_last_frame_and_an_animation_starts_with_the_first() {
    let cart = Thing {
        placement: Track::new(vec![(0, at(0.0)), (10, at(5.0))]),
        ..Thing::new("cart".into(), at(0.0), ThingKind::Solid(CUBE))
    };
    let recording = recording_with(vec![cart], &[(0, 4), (6, 9), (8, 20)]);
    let reach = WRITERS
        .map(|writer| read_back(writer, &recording))
        .map(|shape| (shape.faces(), shape.bounds().min.x, shape.bounds().max.x));
    assert_eq!(reach, [(24, -1.0, 11.0), (24, 4.0, 21.0), (24, 4.0, 21.0)]);
    let glb = Glb::of(&recording);
    assert_eq!(
        glb.channel("cart", "translation"),
        [(0.0, 0.0), (1.0, 5.0), (2.0, 5.0)]
    );
    assert_eq!(
        (
            glb.channel("cart", "rotation"),
            glb.document["meshes"].as_array().unwrap().len()
        ),
        (vec![], 1)
    );
}

#[test]
fn loads_take_turns_in_a_node_and_are_hidden_in_between() {
    let glb = Glb::of(&recording_with(vec![], &[(2, 5), (4, 20), (10, 15)]));
    assert!(glb.node("Tote[1]").is_some() && glb.node("Tote[2]").is_none());
    let shown = [
        (0.1, 0.0),
        (0.2, 1.0),
        (0.5, 1.0),
        (0.6, 0.0),
        (0.9, 0.0),
        (1.0, 1.0),
        (1.5, 1.0),
        (1.6, 0.0),
        (2.0, 0.0),
    ];
    assert_eq!(glb.channel("Tote[0]", "scale"), shown);
    let places = [
        (0.1, 10.0),
        (0.2, 10.0),
        (0.5, 20.0),
        (0.6, 20.0),
        (0.9, 10.0),
        (1.0, 10.0),
        (1.5, 20.0),
        (2.0, 20.0),
    ];
    assert_eq!(glb.channel("Tote[0]", "translation"), places);
}

#[test]
fn a_camera_looks_forward_and_a_lamp_has_its_candelas() {
    let lamp = ThingKind::Lamp {
        lumens: 400.0 * PI,
        color: [255, 128, 0],
        radius: 0.1,
        size: None,
    };
    let things = [("eye", ThingKind::Camera { fov: 0.5 }), ("bulb", lamp)]
        .map(|(name, role)| Thing::new(name.into(), at(0.0), role));
    let glb = Glb::of(&recording_with(things.into(), &[]));
    let lens: DQuat =
        serde_json::from_value(glb.node("eye lens").unwrap().1["rotation"].clone()).unwrap();
    assert_eq!((lens * DVec3::NEG_Z, lens * DVec3::Y), (DVec3::X, DVec3::Z));
    let light = &glb.document["extensions"]["KHR_lights_punctual"]["lights"][0];
    assert_eq!(light["intensity"], 100.0);
    assert!((light["color"][1].as_f64().unwrap() - 0.2159).abs() < 1e-4);
}

#[test]
fn a_name_stays_a_name() {
    let name = "a\"}]\nv 9 9 9 # \\";
    let recording = recording_with(
        vec![Thing::new(name.into(), at(0.0), ThingKind::Solid(CUBE))],
        &[],
    );
    assert!(Glb::of(&recording).node(name).is_some());
    assert_eq!(
        String::from_utf8(written(obj, &recording))
            .unwrap()
            .lines()
            .nth(1),
        Some("o a\"}]_v_9_9_9____")
    );
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let far = recording_with(
        vec![Thing::new("far".into(), at(1e300), ThingKind::Solid(CUBE))],
        &[],
    );
    let refusal = |writer: Writer, recording: &Recording| {
        writer(recording, &mut io::sink()).unwrap_err().to_string()
    };
    assert!(
        WRITERS
            .iter()
            .all(|(_, writer)| refusal(*writer, &far).contains("too large"))
    );
    assert_eq!(
        refusal(stl, &recording_with(vec![], &[])),
        "nothing in the model has a shape"
    );
}
