//! A node's poses over time, as its own transform and as channels of the one animation.

use std::io;

use diorama_geometry::Pose;
use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use super::binary::Binary;
use crate::export::single;
use crate::{Member, Recording, VertexAnimation};

pub struct Animation {
    fps: f64,
    last_frame: u32,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

/// Poses at rising frames, at least one.
pub struct Motion {
    pub keys: Vec<(u32, Pose)>,
    /// Whether the scale jumps from key to key.
    pub pops: bool,
}

impl Motion {
    /// Of a node that shows these members in turn. glTF cannot add or remove a node, so a scale of zero hides it.
    pub fn of_members(members: &[&Member], frames: u32) -> Motion {
        let mut keys = Vec::<(u32, Pose)>::new();
        let mut pops = true;
        let hidden = |pose: Pose| Pose {
            scale: DVec3::ZERO,
            ..pose
        };
        for member in members {
            let track = &member.track;
            let [first, last] = [track.first_frame(), track.last_frame()]
                .map(|frame| (frame, track.at(frame).pose()));
            keys.extend(
                first
                    .0
                    .checked_sub(1)
                    .map(|before| (before, hidden(first.1))),
            );
            for (frame, placement) in track.keys() {
                let pose = placement.pose();
                pops &= pose
                    .scale
                    .abs_diff_eq(first.1.scale, 1e-6 * first.1.scale.length());
                keys.push((*frame, pose));
            }
            keys.extend((last.0 + 1 < frames).then_some((last.0 + 1, hidden(last.1))));
        }
        Motion { keys, pops }
    }
}

impl Animation {
    pub fn new(film: &Recording) -> Animation {
        Animation {
            fps: film.fps,
            last_frame: film.frames - 1,
            channels: Vec::new(),
            samplers: Vec::new(),
        }
    }

    /// Gives the node of this number its first pose, and a channel for each part of it that changes.
    pub fn play(
        &mut self,
        motion: &Motion,
        number: usize,
        node: &mut Value,
        binary: &mut Binary,
    ) -> io::Result<()> {
        let poses = motion.keys.iter().map(|(_, pose)| pose);
        let places = poses
            .clone()
            .map(|pose| single(pose.at))
            .collect::<io::Result<Vec<_>>>()?;
        let scales = poses
            .clone()
            .map(|pose| single(pose.scale))
            .collect::<io::Result<Vec<_>>>()?;
        // Of the two quaternions of a turn, the one nearer the last, as not every player takes the shortest way.
        let turns = poses.scan(DQuat::IDENTITY, |last, pose| {
            *last = if pose.turn.dot(*last) < 0.0 {
                -pose.turn
            } else {
                pose.turn
            };
            Some(last.as_quat().to_array())
        });
        let mut target = Target {
            animation: self,
            motion,
            number,
            node,
            binary,
        };
        target.channel("translation", &places, [0.0; 3], "LINEAR")?;
        target.channel(
            "rotation",
            &turns.collect::<Vec<_>>(),
            [0.0, 0.0, 0.0, 1.0],
            "LINEAR",
        )?;
        target.channel(
            "scale",
            &scales,
            [1.0; 3],
            if motion.pops { "STEP" } else { "LINEAR" },
        )
    }

    /// Gives the node of this number a channel for the weights of its mesh's targets.
    pub fn morph(
        &mut self,
        warp: &VertexAnimation,
        number: usize,
        binary: &mut Binary,
    ) -> io::Result<()> {
        let targets = warp.keys.len() - 1;
        let keys = warp
            .keys
            .iter()
            .map(|(frame, _)| *frame)
            .zip(0..)
            .chain([(self.last_frame, targets)]);
        let mut keys: Vec<([f32; 1], usize)> = keys
            .map(|(at, key)| ([(f64::from(at) / self.fps) as f32], key))
            .collect();
        keys.dedup_by_key(|(time, _)| *time);
        let full = keys
            .iter()
            .enumerate()
            .filter_map(|(row, (_, key))| Some(row * targets + key.checked_sub(1)?));
        let output = binary.ones_at(&full.collect::<Vec<_>>(), keys.len() * targets)?;
        let input = binary.bounded(&keys.iter().map(|(time, _)| *time).collect::<Vec<_>>())?;
        self.channels.push(json!({ "sampler": self.samplers.len(), "target": { "node": number, "path": "weights" } }));
        self.samplers
            .push(json!({ "input": input, "output": output, "interpolation": "LINEAR" }));
        Ok(())
    }

    pub fn finish(self) -> Option<Value> {
        let Animation {
            channels, samplers, ..
        } = self;
        (!channels.is_empty())
            .then(|| json!({ "name": "run", "channels": channels, "samplers": samplers }))
    }
}

struct Target<'t> {
    animation: &'t mut Animation,
    motion: &'t Motion,
    number: usize,
    node: &'t mut Value,
    binary: &'t mut Binary,
}

impl Target<'_> {
    fn channel<const N: usize>(
        &mut self,
        path: &str,
        values: &[[f32; N]],
        default: [f32; N],
        way: &str,
    ) -> io::Result<()> {
        if values[0] != default {
            self.node[path] = values[0].to_vec().into();
        }
        if values.iter().all(|value| *value == values[0]) {
            return Ok(());
        }
        let Animation {
            fps,
            last_frame,
            channels,
            samplers,
        } = self.animation;
        let frames = self.motion.keys.iter().map(|(frame, _)| *frame);
        // Held to the last frame, so that the animation lasts as long as the film.
        let held = frames
            .zip(values)
            .chain(values.last().map(|last| (*last_frame, last)));
        let mut times = Vec::<[f32; 1]>::new();
        let mut kept = Vec::new();
        for (frame, value) in held {
            let time = [(f64::from(frame) / *fps) as f32];
            if times.last().is_some_and(|last| *last >= time) {
                continue;
            }
            if kept.ends_with(&[*value; 2]) {
                times.pop();
                kept.pop();
            }
            times.push(time);
            kept.push(*value);
        }
        let input = self.binary.bounded(&times)?;
        let output = self.binary.floats(&kept)?;
        channels.push(
            json!({ "sampler": samplers.len(), "target": { "node": self.number, "path": path } }),
        );
        samplers.push(json!({ "input": input, "output": output, "interpolation": way }));
        Ok(())
    }
}
