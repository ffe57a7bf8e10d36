//! Writes a recording as binary glTF 2.0. Its one root node turns Z up into the format's Y up.

mod binary;
mod morph;
mod motion;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};
use std::io::{self, Write};

use diorama_geometry::Pose;
use diorama_import::color::linear;
use serde_json::{Value, json};

use self::binary::{Binary, write_container};
use self::motion::{Animation, Motion};
use super::GENERATOR;
use crate::{Color, InstanceSet, Look, Member, Recording, Thing, ThingKind};

/// The name of the glTF extension for lights.
const LIGHTS: &str = "KHR_lights_punctual";
/// The index of the root node.
const ROOT: usize = 0;

/// Writes a recording as a GLB file with one animation.
pub fn glb(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer::new(recording);
    // For each thing, the node that its children stand in.
    let mut nodes = Vec::new();
    for thing in &recording.things {
        let parent = thing.parent.map_or(ROOT, |parent| nodes[parent]);
        nodes.push(writer.add_thing(thing, parent)?);
    }
    for set in &recording.instance_sets {
        writer.add_instance_set(set)?;
    }
    writer.finish(out)
}

/// A glTF document in the making. Its items refer to each other by their indices in these lists.
struct Writer<'r> {
    recording: &'r Recording,
    binary: Binary,
    animation: Animation,
    nodes: Vec<Value>,
    meshes: Vec<Value>,
    materials: Vec<Value>,
    cameras: Vec<Value>,
    lights: Vec<Value>,
    /// The primitive of each shape, without a material.
    primitive_of: HashMap<usize, Value>,
    material_of: HashMap<Color, usize>,
    /// The mesh of each shape and colour.
    mesh_of: HashMap<(usize, Color), usize>,
}

impl<'r> Writer<'r> {
    fn new(recording: &'r Recording) -> Writer<'r> {
        let root = json!({ "name": "World", "rotation": [-FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2] });
        Writer {
            recording,
            binary: Binary::default(),
            animation: Animation::new(recording),
            nodes: vec![root],
            meshes: Vec::new(),
            materials: Vec::new(),
            cameras: Vec::new(),
            lights: Vec::new(),
            primitive_of: HashMap::new(),
            material_of: HashMap::new(),
            mesh_of: HashMap::new(),
        }
    }

    /// Adds a thing, and gives the node in which its children stand.
    fn add_thing(&mut self, thing: &Thing, parent: usize) -> io::Result<usize> {
        let name = &thing.name;
        let node = self.add_transform(thing, parent)?;
        match thing.kind {
            ThingKind::Group => {}
            ThingKind::Solid(look) => {
                if let Some(animation) = self.recording.vertex_animation(look.shape) {
                    let mesh = self.recording.shapes[look.shape].mesh();
                    let primitive = morph::primitive(&mesh, animation, &mut self.binary)?;
                    self.primitive_of.insert(look.shape, primitive);
                    self.animation
                        .add_morph(animation, node, &mut self.binary)?;
                }
                self.nodes[node]["mesh"] = self.mesh(look)?.into();
            }
            ThingKind::Lamp {
                lumens,
                color,
                size,
                ..
            } => {
                // The intensity is in candelas. glTF has no area light, so a panel is a wide spot.
                let mut light = match size {
                    None => json!({ "type": "point", "intensity": lumens / (4.0 * PI) }),
                    Some(_) => json!({
                        "type": "spot",
                        "intensity": lumens / PI,
                        "spot": { "outerConeAngle": FRAC_PI_2 },
                    }),
                };
                light["name"] = json!(name);
                light["color"] = json!(linear(color));
                let light = push(&mut self.lights, light);
                self.nodes[node]["extensions"][LIGHTS]["light"] = light.into();
            }
            ThingKind::Camera { fov } => {
                let camera = json!({
                    "name": name,
                    "type": "perspective",
                    "perspective": { "yfov": fov, "znear": 0.05 },
                });
                let camera = push(&mut self.cameras, camera);
                // A camera of glTF looks along its −Z, with its +Y up.
                let lens = json!({
                    "name": format!("{name} lens"),
                    "camera": camera,
                    "rotation": [0.5, -0.5, -0.5, 0.5],
                });
                self.add_node(node, lens);
            }
        }
        Ok(node)
    }

    /// Adds the node that moves as a thing does. One node cannot shear, so a thing that does gets a
    /// second, turned node inside the first. This gives the inner one.
    fn add_transform(&mut self, thing: &Thing, parent: usize) -> io::Result<usize> {
        let keys = thing.placement.keys();
        let mut outer = Vec::new();
        let mut inner = Vec::new();
        for (frame, placement) in keys {
            let (pose, turn) = placement.pose_after_turn();
            let turned = Pose {
                turn,
                ..Pose::IDENTITY
            };
            outer.push((*frame, pose));
            inner.push((*frame, turned));
        }
        let node = self.add_moving_node(parent, &thing.name, &Motion::new(outer))?;
        if keys.iter().any(|(_, placement)| placement.shears()) {
            let name = format!("{} shear", thing.name);
            return self.add_moving_node(node, &name, &Motion::new(inner));
        }
        Ok(node)
    }

    /// Adds an instance set. Members that look alike and are never there together share a node, so
    /// a long run needs no more nodes than a short one.
    fn add_instance_set(&mut self, set: &InstanceSet) -> io::Result<()> {
        let group = self.add_node(ROOT, json!({ "name": set.name }));
        let mut by_look = vec![Vec::new(); set.looks.len()];
        for member in &set.members {
            by_look[member.look].push(member);
        }
        for ((name, look), members) in set.looks.iter().zip(by_look) {
            for (number, members) in share_nodes(members).iter().enumerate() {
                let motion = Motion::of_members(members, self.recording.frames);
                let node = self.add_moving_node(group, &format!("{name}[{number}]"), &motion)?;
                self.nodes[node]["mesh"] = self.mesh(*look)?.into();
            }
        }
        Ok(())
    }

    fn add_moving_node(&mut self, parent: usize, name: &str, motion: &Motion) -> io::Result<usize> {
        let index = self.add_node(parent, json!({ "name": name }));
        self.animation
            .add_motion(motion, index, &mut self.nodes[index], &mut self.binary)?;
        Ok(index)
    }

    fn add_node(&mut self, parent: usize, node: Value) -> usize {
        let index = push(&mut self.nodes, node);
        match &mut self.nodes[parent]["children"] {
            Value::Array(children) => children.push(index.into()),
            missing => *missing = json!([index]),
        }
        index
    }

    /// The index of the mesh with this look, which is added if it is new.
    fn mesh(&mut self, Look { shape, color }: Look) -> io::Result<usize> {
        if let Some(&mesh) = self.mesh_of.get(&(shape, color)) {
            return Ok(mesh);
        }
        if !self.primitive_of.contains_key(&shape) {
            let shaded = self.recording.shapes[shape].mesh().shaded();
            let points = self.binary.vertices(&shaded.points)?;
            let normals = self.binary.vertices(&shaded.normals)?;
            let indices = self.binary.indices(&shaded.triangles);
            let primitive = json!({
                "attributes": { "POSITION": points, "NORMAL": normals },
                "indices": indices,
            });
            self.primitive_of.insert(shape, primitive);
        }
        let mut primitive = self.primitive_of[&shape].clone();
        let material = self
            .material_of
            .entry(color)
            .or_insert_with(|| push(&mut self.materials, material(color)));
        primitive["material"] = json!(material);
        let mesh = push(&mut self.meshes, json!({ "primitives": [primitive] }));
        self.mesh_of.insert((shape, color), mesh);
        Ok(mesh)
    }

    fn finish(self, out: &mut dyn Write) -> io::Result<()> {
        let extras = json!({ "start": self.recording.start, "fps": self.recording.fps });
        let mut document = json!({
            "asset": { "version": "2.0", "generator": GENERATOR },
            "scene": 0,
            "scenes": [{ "nodes": [ROOT], "extras": extras }],
        });
        if !self.lights.is_empty() {
            document["extensionsUsed"] = json!([LIGHTS]);
            document["extensions"][LIGHTS]["lights"] = self.lights.into();
        }
        let bytes = self.binary.bytes;
        let buffer = (!bytes.is_empty()).then(|| json!({ "byteLength": bytes.len() }));
        for (key, list) in [
            ("nodes", self.nodes),
            ("meshes", self.meshes),
            ("materials", self.materials),
            ("cameras", self.cameras),
            ("animations", Vec::from_iter(self.animation.finish())),
            ("accessors", self.binary.accessors),
            ("bufferViews", self.binary.views),
            ("buffers", Vec::from_iter(buffer)),
        ] {
            // The format forbids an empty list.
            if !list.is_empty() {
                document[key] = Value::Array(list);
            }
        }
        write_container(&document, &bytes, out)
    }
}

/// Divides members into the fewest lists in which each comes only after the one before has had a
/// frame to vanish in. This is greedy interval partitioning, which is optimal because the members
/// come in the order of their first frames.
fn share_nodes(members: Vec<&Member>) -> Vec<Vec<&Member>> {
    let mut lists = Vec::new();
    // The last frame and the index of each list, with the earliest on top.
    let mut ends = BinaryHeap::new();
    for member in members {
        let list = match ends.peek() {
            Some(&Reverse((last, list))) if last + 2 < member.track.first_frame() => {
                ends.pop();
                list
            }
            _ => push(&mut lists, Vec::new()),
        };
        lists[list].push(member);
        ends.push(Reverse((member.track.last_frame(), list)));
    }
    lists
}

/// Appends an item, and gives its index.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// A matt material of this colour, named by its hex code.
fn material(color: Color) -> Value {
    let [red, green, blue] = linear(color);
    let [r, g, b] = color;
    json!({
        "name": format!("#{r:02x}{g:02x}{b:02x}"),
        "pbrMetallicRoughness": {
            "baseColorFactor": [red, green, blue, 1],
            "metallicFactor": 0,
            "roughnessFactor": 0.7,
        },
        "doubleSided": true,
    })
}
