//! What carries over from one frame to the next: the poses of rigs, the strides of walkers, and
//! measured velocities.
//!
//! Placing a thing reads what the last frame committed, and commits nothing. So no result depends
//! on how often the scene is looked at.

use diorama_geometry::{Ground, Placement, SolvedPose, Stride};
use diorama_ir::{Placing, Reading, Scene, ThingId, Time, Value};
use glam::DVec3;
use indexmap::IndexMap;

use super::Placed;

/// The inner state of a rig, from which its parts are placed and its readings are taken.
#[derive(Clone)]
pub enum RigState {
    /// A chain of bones, posed by inverse kinematics.
    Chain {
        /// The solution for each `reach`, if that has a goal and an influence.
        reached: Vec<Option<SolvedPose>>,
        bones: Vec<Placement>,
        /// The angle of each hinge.
        angles: Vec<f64>,
    },
    /// A body on legs, with the placed shapes that it walks on.
    Walker { stride: Stride, ground: Value },
}

/// The state of rigs and measured things at the last frame.
pub struct FrameHistory {
    /// The state of each thing when it was last placed.
    latest: Vec<Option<Box<RigState>>>,
    /// The state of each thing at the last frame.
    committed: Vec<Option<Box<RigState>>>,
    /// The time of the last frame.
    committed_at: Option<Time>,
    /// The things whose placement depends on the frame before.
    stateful: Vec<ThingId>,
    /// The things whose velocity is measured by finite differences. Each has its position at the
    /// last frame, and its velocity up to then.
    measured: IndexMap<ThingId, [DVec3; 2]>,
}

/// The ground that a list of placed things makes up.
pub fn ground_of(shapes: &Value) -> Ground<'_> {
    let shapes = if let Value::List(shapes) = shapes {
        &shapes[..]
    } else {
        &[]
    };
    let placed = shapes.iter().filter_map(Value::as_placed);
    let with_shapes = placed.filter_map(|(at, shape)| Some((at, &**shape?)));
    Ground(with_shapes.collect())
}

impl FrameHistory {
    pub fn new(scene: &Scene) -> FrameHistory {
        let remembers = |id: &ThingId| scene.things[id.index()].placing.remembers();
        let measured = scene.measured().map(|thing| (thing, [DVec3::ZERO; 2]));
        FrameHistory {
            latest: vec![None; scene.things.len()],
            committed: vec![None; scene.things.len()],
            committed_at: None,
            stateful: scene.order.iter().copied().filter(remembers).collect(),
            measured: measured.collect(),
        }
    }

    /// The things that must be placed before [`FrameHistory::commit`].
    pub fn needed_each_frame(&self) -> Vec<ThingId> {
        self.stateful
            .iter()
            .chain(self.measured.keys())
            .copied()
            .collect()
    }

    /// Stores the state that placing a thing has given it.
    pub fn record(&mut self, thing: ThingId, state: Option<RigState>) {
        self.latest[thing.index()] = state.map(Box::new);
    }

    pub fn latest(&self, thing: ThingId) -> Option<&RigState> {
        self.latest[thing.index()].as_deref()
    }

    /// The state of a thing at the last frame, with its age in seconds.
    pub fn committed(&self, thing: ThingId, now: Time) -> Option<(&RigState, f64)> {
        let then = self.committed_at?;
        let state = self.committed[thing.index()].as_deref()?;
        let age = now.max(then) - then;
        Some((state, age.seconds()))
    }

    /// Ends a frame: the latest states become those that the next frame starts from.
    pub fn commit(&mut self, placed: &[Placed], now: Time) {
        for thing in &self.stateful {
            self.committed[thing.index()] = self.latest[thing.index()].clone();
        }
        let seconds = self
            .committed_at
            .replace(now)
            .map(|then| (now - then).seconds());
        for (thing, [position, velocity]) in &mut self.measured {
            let before = std::mem::replace(position, placed[thing.index()].world.position());
            *velocity = seconds.map_or(DVec3::ZERO, |seconds| (*position - before) / seconds);
        }
    }

    /// A measured velocity, the angle of a chain's hinge, or a reading of a walker's foot.
    pub fn read(&self, scene: &Scene, id: ThingId, reading: Reading) -> Option<Value> {
        if reading == Reading::Velocity
            && let Some([_, velocity]) = self.measured.get(&id)
        {
            return Some((*velocity).into());
        }
        if let Reading::HingeAngle(hinge) = reading
            && let Some(RigState::Chain { angles, .. }) = self.latest(id)
        {
            return angles.get(hinge as usize).copied().map(Value::Number);
        }
        let foot = &scene.things[id.index()];
        let owner = foot.parent?;
        let Placing::Part { place: leg, .. } = foot.placing else {
            return None;
        };
        let Placing::Walker(walker) = &scene.things[owner.index()].placing else {
            return None;
        };
        let RigState::Walker { stride, ground } = self.latest(owner)? else {
            return None;
        };
        let step = &stride.steps[leg as usize];
        match reading {
            Reading::IsPlanted => Some(Value::Bool(step.is_planted())),
            Reading::Velocity => Some(walker.gait.foot_velocity(step, &ground_of(ground)).into()),
            _ => None,
        }
    }
}
