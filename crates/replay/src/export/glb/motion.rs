//! Writes a node's poses over time, as its own transform and as channels of the one animation.

use std::io;

use diorama_geometry::Pose;
use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use super::binary::Binary;
use crate::export::to_f32;
use crate::{Member, Recording, VertexAnimation};

/// How a value goes from one key to the next.
#[derive(Clone, Copy)]
enum Interpolation {
    Linear,
    Step,
}

/// The poses of a node over time.
pub struct Motion {
    /// One or more poses at rising frames.
    keys: Vec<(u32, Pose)>,
    scale_interpolation: Interpolation,
}

impl Motion {
    /// The motion of a node that is always there.
    pub fn new(keys: Vec<(u32, Pose)>) -> Motion {
        Motion {
            keys,
            scale_interpolation: Interpolation::Linear,
        }
    }

    /// The motion of a node that shows these members in turn. glTF cannot add or remove a node, so
    /// a scale of zero hides it. The scale jumps, unless some member changes its size.
    pub fn of_members(members: &[&Member], frames: u32) -> Motion {
        let hidden = |pose: Pose| Pose {
            scale: DVec3::ZERO,
            ..pose
        };
        let mut keys = Vec::new();
        let mut scale_interpolation = Interpolation::Step;
        for Member { track, .. } in members {
            let first_pose = track.at(track.first_frame()).pose();
            if let Some(before) = track.first_frame().checked_sub(1) {
                keys.push((before, hidden(first_pose)));
            }
            let slack = 1e-6 * first_pose.scale.length();
            for (frame, placement) in track.keys() {
                let pose = placement.pose();
                if !pose.scale.abs_diff_eq(first_pose.scale, slack) {
                    scale_interpolation = Interpolation::Linear;
                }
                keys.push((*frame, pose));
            }
            let after = track.last_frame() + 1;
            if after < frames {
                keys.push((after, hidden(track.at(track.last_frame()).pose())));
            }
        }
        Motion {
            keys,
            scale_interpolation,
        }
    }
}

/// One part of a node's transform at each key of its motion.
struct Property<const N: usize> {
    /// Its name in glTF.
    path: &'static str,
    values: Vec<[f32; N]>,
    /// The value of a node that does not state it.
    default: [f32; N],
    interpolation: Interpolation,
}

/// The file's one animation, which plays the whole recording.
pub struct Animation {
    fps: f64,
    last_frame: u32,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Animation {
    pub fn new(recording: &Recording) -> Animation {
        Animation {
            fps: recording.fps,
            last_frame: recording.frames - 1,
            channels: Vec::new(),
            samplers: Vec::new(),
        }
    }

    /// Gives the node with this index its first pose, and a channel for each part that changes.
    pub fn add_motion(
        &mut self,
        motion: &Motion,
        index: usize,
        node: &mut Value,
        binary: &mut Binary,
    ) -> io::Result<()> {
        let mut translation = Property {
            path: "translation",
            values: Vec::new(),
            default: [0.0; 3],
            interpolation: Interpolation::Linear,
        };
        let mut rotation = Property {
            path: "rotation",
            values: Vec::new(),
            default: [0.0, 0.0, 0.0, 1.0],
            interpolation: Interpolation::Linear,
        };
        let mut scale = Property {
            path: "scale",
            values: Vec::new(),
            default: [1.0; 3],
            interpolation: motion.scale_interpolation,
        };
        let mut turn = DQuat::IDENTITY;
        for (_, pose) in &motion.keys {
            // Of a turn's two quaternions it takes the one nearer the last, since not every player
            // goes the shortest way.
            turn = if pose.turn.dot(turn) < 0.0 {
                -pose.turn
            } else {
                pose.turn
            };
            translation.values.push(to_f32(pose.at)?);
            rotation.values.push(turn.as_quat().to_array());
            scale.values.push(to_f32(pose.scale)?);
        }
        self.add_property(&translation, motion, index, node, binary)?;
        self.add_property(&rotation, motion, index, node, binary)?;
        self.add_property(&scale, motion, index, node, binary)
    }

    fn add_property<const N: usize>(
        &mut self,
        property: &Property<N>,
        motion: &Motion,
        index: usize,
        node: &mut Value,
        binary: &mut Binary,
    ) -> io::Result<()> {
        let Property { path, values, .. } = property;
        if values[0] != property.default {
            node[*path] = values[0].to_vec().into();
        }
        if values.iter().all(|value| *value == values[0]) {
            return Ok(());
        }
        let frames = motion.keys.iter().map(|(frame, _)| *frame);
        // The last value is held, so that the animation lasts as long as the recording.
        let held = values.last().map(|last| (self.last_frame, last));
        let mut times = Vec::<[f32; 1]>::new();
        let mut kept = Vec::new();
        for (frame, value) in frames.zip(values).chain(held) {
            // Times must rise strictly, in single precision too.
            let time = self.time(frame);
            if times.last().is_some_and(|last| *last >= time) {
                continue;
            }
            // A run of equal values needs only its two ends.
            if kept.ends_with(&[*value; 2]) {
                times.pop();
                kept.pop();
            }
            times.push(time);
            kept.push(*value);
        }
        let input = binary.bounded_floats(&times)?;
        let output = binary.floats(&kept)?;
        self.add_channel(index, path, input, output, property.interpolation);
        Ok(())
    }

    /// Gives the node with this index a channel for the weights of its mesh's morph targets.
    pub fn add_morph(
        &mut self,
        animation: &VertexAnimation,
        index: usize,
        binary: &mut Binary,
    ) -> io::Result<()> {
        let targets = animation.keys.len() - 1;
        // A row is a time, and the key that is shown then. The last key is held to the end.
        let mut rows: Vec<([f32; 1], usize)> = Vec::new();
        for (key, (frame, _)) in animation.keys.iter().enumerate() {
            rows.push((self.time(*frame), key));
        }
        rows.push((self.time(self.last_frame), targets));
        rows.dedup_by_key(|(time, _)| *time);

        let mut times = Vec::new();
        let mut ones = Vec::new();
        for (row, &(time, key)) in rows.iter().enumerate() {
            times.push(time);
            if let Some(target) = key.checked_sub(1) {
                ones.push(row * targets + target);
            }
        }
        let output = binary.sparse_weights(&ones, rows.len() * targets)?;
        let input = binary.bounded_floats(&times)?;
        self.add_channel(index, "weights", input, output, Interpolation::Linear);
        Ok(())
    }

    /// The seconds at a frame, as an item of an accessor.
    fn time(&self, frame: u32) -> [f32; 1] {
        [(f64::from(frame) / self.fps) as f32]
    }

    /// Adds a channel and its sampler. `input` and `output` are the accessors of times and values.
    fn add_channel(
        &mut self,
        node: usize,
        path: &str,
        input: usize,
        output: usize,
        interpolation: Interpolation,
    ) {
        let interpolation = match interpolation {
            Interpolation::Linear => "LINEAR",
            Interpolation::Step => "STEP",
        };
        let sampler = self.samplers.len();
        self.channels
            .push(json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
        self.samplers
            .push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }

    /// The animation as glTF, or `None` if nothing moves.
    pub fn finish(self) -> Option<Value> {
        if self.channels.is_empty() {
            return None;
        }
        Some(json!({ "name": "run", "channels": self.channels, "samplers": self.samplers }))
    }
}
