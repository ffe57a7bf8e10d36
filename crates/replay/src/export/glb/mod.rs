//! A film as binary glTF 2.0. Its one root node turns Z up into the format's Y up.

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
use super::MAKER;
use crate::{Color, InstanceSet, Look, Member, Recording, Role, Thing};

const LIGHTS: &str = "KHR_lights_punctual";
const ROOT: usize = 0;

pub fn glb(film: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer::new(film);
    let mut nodes = Vec::new();
    for thing in &film.things {
        nodes.push(writer.thing(thing, thing.parent.map_or(ROOT, |parent| nodes[parent]))?);
    }
    film.swarms
        .iter()
        .try_for_each(|swarm| writer.swarm(swarm))?;
    writer.finish(out)
}

struct Writer<'f> {
    film: &'f Recording,
    binary: Binary,
    animation: Animation,
    nodes: Vec<Value>,
    meshes: Vec<Value>,
    materials: Vec<Value>,
    cameras: Vec<Value>,
    lights: Vec<Value>,
    primitive_of: HashMap<usize, Value>,
    material_of: HashMap<Color, usize>,
    mesh_of: HashMap<(usize, Color), usize>,
}

impl<'f> Writer<'f> {
    fn new(film: &'f Recording) -> Writer<'f> {
        Writer {
            film,
            binary: Binary::default(),
            animation: Animation::new(film),
            nodes: vec![
                json!({ "name": "World", "rotation": [-FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2] }),
            ],
            meshes: Vec::new(),
            materials: Vec::new(),
            cameras: Vec::new(),
            lights: Vec::new(),
            primitive_of: HashMap::new(),
            material_of: HashMap::new(),
            mesh_of: HashMap::new(),
        }
    }

    /// Gives the node in which the thing's children stand.
    fn thing(&mut self, thing: &Thing, parent: usize) -> io::Result<usize> {
        let name = &thing.name;
        let keys = thing.placement.keys();
        let mut outer = Vec::new();
        let mut inner = Vec::new();
        for (frame, placement) in keys {
            let (pose, turn) = placement.pose_after_turn();
            outer.push((*frame, pose));
            inner.push((
                *frame,
                Pose {
                    turn,
                    ..Pose::IDENTITY
                },
            ));
        }
        let mut node = self.moving_node(
            parent,
            name,
            &Motion {
                keys: outer,
                pops: false,
            },
        )?;
        // A node cannot shear, but two can.
        if keys.iter().any(|(_, placement)| placement.shears()) {
            node = self.moving_node(
                node,
                &format!("{name} shear"),
                &Motion {
                    keys: inner,
                    pops: false,
                },
            )?;
        }
        match thing.role {
            Role::Group => {}
            Role::Solid(look) => {
                if let Some(warp) = self.film.warp(look.shape) {
                    let primitive = morph::primitive(
                        &self.film.shapes[look.shape].mesh(),
                        warp,
                        &mut self.binary,
                    )?;
                    self.primitive_of.insert(look.shape, primitive);
                    self.animation.morph(warp, node, &mut self.binary)?;
                }
                self.nodes[node]["mesh"] = self.mesh(look)?.into();
            }
            Role::Lamp {
                lumens,
                color,
                size,
                ..
            } => {
                let mut light = match size {
                    None => json!({ "type": "point", "intensity": lumens / (4.0 * PI) }),
                    Some(_) => {
                        json!({ "type": "spot", "intensity": lumens / PI, "spot": { "outerConeAngle": FRAC_PI_2 } })
                    }
                };
                light["name"] = json!(name);
                light["color"] = json!(linear(color));
                self.nodes[node]["extensions"][LIGHTS]["light"] =
                    push(&mut self.lights, light).into();
            }
            Role::Camera { fov } => {
                let camera = json!({ "name": name, "type": "perspective", "perspective": { "yfov": fov, "znear": 0.05 } });
                let camera = push(&mut self.cameras, camera);
                // A camera of glTF looks along its −Z, with its +Y up.
                self.node(
                    node,
                    json!({ "name": format!("{name} lens"), "camera": camera, "rotation": [0.5, -0.5, -0.5, 0.5] }),
                );
            }
        }
        Ok(node)
    }

    /// Members that look alike and are never there together share a node, so a long run needs no more than a short one.
    fn swarm(&mut self, swarm: &InstanceSet) -> io::Result<()> {
        let group = self.node(ROOT, json!({ "name": swarm.name }));
        let mut by_look = vec![Vec::new(); swarm.looks.len()];
        for member in swarm.members.iter() {
            by_look[member.look].push(member);
        }
        for ((name, look), members) in swarm.looks.iter().zip(by_look) {
            for (place, members) in in_turns(members).iter().enumerate() {
                let motion = Motion::of_members(members, self.film.frames);
                let node = self.moving_node(group, &format!("{name}[{place}]"), &motion)?;
                self.nodes[node]["mesh"] = self.mesh(*look)?.into();
            }
        }
        Ok(())
    }

    fn moving_node(&mut self, parent: usize, name: &str, motion: &Motion) -> io::Result<usize> {
        let node = self.node(parent, json!({ "name": name }));
        self.animation
            .play(motion, node, &mut self.nodes[node], &mut self.binary)?;
        Ok(node)
    }

    fn node(&mut self, parent: usize, node: Value) -> usize {
        let number = push(&mut self.nodes, node);
        match &mut self.nodes[parent]["children"] {
            Value::Array(children) => children.push(number.into()),
            none => *none = json!([number]),
        }
        number
    }

    fn mesh(&mut self, Look { shape, color }: Look) -> io::Result<usize> {
        if let Some(&mesh) = self.mesh_of.get(&(shape, color)) {
            return Ok(mesh);
        }
        if !self.primitive_of.contains_key(&shape) {
            let shaded = self.film.shapes[shape].mesh().shaded();
            let points = self.binary.vertices(&shaded.points)?;
            let normals = self.binary.vertices(&shaded.normals)?;
            let indices = self.binary.indices(&shaded.triangles);
            let primitive = json!({ "attributes": { "POSITION": points, "NORMAL": normals }, "indices": indices });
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
        let Binary {
            bytes,
            views,
            accessors,
        } = self.binary;
        let mut document = json!({
            "asset": { "version": "2.0", "generator": MAKER },
            "scene": 0,
            "scenes": [{ "nodes": [ROOT], "extras": { "start": self.film.start, "fps": self.film.fps } }],
        });
        if !self.lights.is_empty() {
            document["extensionsUsed"] = json!([LIGHTS]);
            document["extensions"][LIGHTS]["lights"] = self.lights.into();
        }
        let lists = [
            ("nodes", self.nodes),
            ("meshes", self.meshes),
            ("materials", self.materials),
            ("cameras", self.cameras),
            ("animations", Vec::from_iter(self.animation.finish())),
            ("accessors", accessors),
            ("bufferViews", views),
            (
                "buffers",
                Vec::from_iter((!bytes.is_empty()).then(|| json!({ "byteLength": bytes.len() }))),
            ),
        ];
        // The format forbids an empty list.
        for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            document[key] = Value::Array(list);
        }
        write_container(&document, &bytes, out)
    }
}

/// The fewest lists in which each member comes only after the one before has had a frame to vanish in.
fn in_turns(members: Vec<&Member>) -> Vec<Vec<&Member>> {
    let mut lists = Vec::new();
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

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

fn material(color: Color) -> Value {
    let [red, green, blue] = linear(color);
    let [r, g, b] = color;
    json!({
        "name": format!("#{r:02x}{g:02x}{b:02x}"),
        "pbrMetallicRoughness": { "baseColorFactor": [red, green, blue, 1], "metallicFactor": 0, "roughnessFactor": 0.7 },
        "doubleSided": true,
    })
}
