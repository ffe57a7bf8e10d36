//! Turns jumps into glides. The engine moves a load, a vehicle or a person from one place to the
//! next in no time, which the eye cannot follow.

use std::f64::consts::{PI, TAU};

use diorama_geometry::Placement;
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::Sample;
use super::stance::Stance;
use crate::track::TrackBuilder;

/// How long a glide takes: its distance at `speed`, in metres a second, kept within two bounds.
#[derive(Clone, Copy)]
pub struct GlideTiming {
    pub speed: f64,
    pub min_seconds: f64,
    pub max_seconds: f64,
}

/// The track of something that jumps. After a jump it is shown at an offset from its true stance,
/// which shrinks steadily to nothing. So it also catches up with a goal that moves.
pub struct Smoother {
    /// The stance at which it was last shown.
    pub shown: Stance,
    pub track: TrackBuilder,
    glide: Option<Glide>,
    /// How far its origin is above the point that it stands on.
    lift: f64,
    /// The tilt with which it was last shown. Only a body tilts, and a load that has been one
    /// rights itself as it glides on.
    tilt: DQuat,
    /// From the point that it stands on to its origin, as it was last shown.
    to_origin: DVec3,
    /// How far it has moved at the last sample, unless it has turned too.
    pub shift: Option<DVec3>,
}

/// A glide under way. The offset, yaw and tilt are those at its start, from the true stance to the
/// one that is shown.
#[derive(Clone, Copy)]
struct Glide {
    offset: DVec3,
    yaw: f64,
    tilt: DQuat,
    /// The time since frame 0 at which it ends.
    end: f64,
    duration: f64,
}

impl Glide {
    /// The share of the glide that is still to go.
    fn remaining(self, sample: &Sample) -> f64 {
        ((self.end - sample.seconds) / self.duration).max(0.0)
    }
}

impl Smoother {
    /// Starts the track of a vehicle or a person, which is upright with its origin on the floor.
    pub fn upright(stance: Stance, sample: &mut Sample) -> Smoother {
        Smoother::new(stance, DQuat::IDENTITY, 0.0, sample)
    }

    /// Starts the track of something whose origin is `lift` above its underside.
    pub fn new(stance: Stance, tilt: DQuat, lift: f64, sample: &mut Sample) -> Smoother {
        // A track takes about the room of three keys, however short it is.
        sample.keys += 3;
        Smoother {
            shown: stance,
            track: TrackBuilder::new(sample.frame, origin_placement(stance, tilt, lift)),
            glide: None,
            lift,
            tilt,
            to_origin: to_origin(stance, lift),
            shift: None,
        }
    }

    pub fn is_gliding(&self) -> bool {
        self.glide.is_some()
    }

    /// Starts a glide from where it is shown, after a jump to `goal`.
    pub fn glide_to(&mut self, goal: Stance, timing: GlideTiming, sample: &mut Sample) {
        if goal == self.shown {
            self.glide = None;
            return;
        }
        let offset = self.shown.at - goal.at;
        let duration =
            (offset.length() / timing.speed).clamp(timing.min_seconds, timing.max_seconds);
        self.glide = Some(Glide {
            offset,
            // It turns the shorter way.
            yaw: (self.shown.yaw() - goal.yaw() + PI).rem_euclid(TAU) - PI,
            tilt: self.tilt,
            end: sample.seconds + duration,
            duration,
        });
        sample.is_moving = true;
    }

    /// Starts a glide after a jump of the heading alone, as at a corner. It falls no further
    /// behind.
    pub fn turn_to(&mut self, goal: Stance, timing: GlideTiming, sample: &mut Sample) {
        let behind = self
            .glide
            .map_or(DVec3::ZERO, |glide| glide.offset * glide.remaining(sample));
        self.shown.at = goal.at + behind;
        self.glide_to(goal, timing, sample);
    }

    /// Records it at this sample, given its true stance.
    pub fn show(&mut self, stance: Stance, sample: &mut Sample) {
        let tilt = match self.glide {
            Some(glide) if glide.tilt != DQuat::IDENTITY => {
                DQuat::IDENTITY.slerp(glide.tilt, glide.remaining(sample))
            }
            _ => DQuat::IDENTITY,
        };
        self.show_tilted(stance, tilt, sample);
    }

    /// Records it at this sample, given its true stance and the tilt to show.
    pub fn show_tilted(&mut self, mut stance: Stance, tilt: DQuat, sample: &mut Sample) {
        self.glide = self.glide.filter(|glide| glide.end > sample.seconds);
        if let Some(glide) = self.glide {
            let remaining = glide.remaining(sample);
            stance.at += glide.offset * remaining;
            if glide.yaw != 0.0 {
                stance.forward = stance.forward.rotate_z(glide.yaw * remaining);
            }
            sample.is_moving = true;
        }
        let has_turned = stance.forward != self.shown.forward
            || stance.roll != self.shown.roll
            || tilt != self.tilt;
        self.shift = (!has_turned).then(|| stance.at - self.shown.at);
        self.shown = stance;
        let costs_key = if has_turned {
            self.tilt = tilt;
            self.to_origin = to_origin(stance, self.lift);
            let placement = origin_placement(stance, tilt, self.lift);
            self.track.push(sample.frame, placement, sample.tolerance)
        } else {
            let origin = stance.at + self.to_origin;
            self.track
                .push_position(sample.frame, origin, sample.tolerance)
        };
        sample.keys += u64::from(costs_key);
    }

    /// The placement of the middle of its underside as shown, from which its cargo is placed.
    pub fn underside(&self) -> Placement {
        let down = Placement(DAffine3::from_translation(DVec3::NEG_Z * self.lift));
        origin_placement(self.shown, self.tilt, self.lift) * down
    }
}

/// The way from a stance to the origin that is `lift` above it.
fn to_origin(stance: Stance, lift: f64) -> DVec3 {
    stance.placement().0.matrix3.z_axis * lift
}

/// The placement of an origin that is `lift` above a stance, and tilted about itself.
fn origin_placement(stance: Stance, tilt: DQuat, lift: f64) -> Placement {
    let mut placement = stance.placement();
    placement.0.translation += placement.0.matrix3.z_axis * lift;
    if tilt != DQuat::IDENTITY {
        placement.0.matrix3 *= DMat3::from_quat(tilt);
    }
    placement
}
