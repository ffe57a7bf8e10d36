//! What carries over from one frame to the next: the poses of rigs, the strides of walkers, and velocities.
//!
//! A look works from what was kept at the last frame, and keeps nothing. So it changes no result.

use diorama_geometry::{Ground, Placement, Reached, Stride};
use diorama_ir::{Placing, Reading, Scene, ThingId, Time, Value};
use glam::DVec3;
use indexmap::IndexMap;

use super::Placed;

/// What a thing has beside its placement, for its parts and its readings.
#[derive(Clone)]
pub enum State {
    Chain {
        reached: Vec<Option<Reached>>,
        bones: Vec<Placement>,
        angles: Vec<f64>,
    },
    Walker {
        stride: Stride,
        ground: Value,
    },
}

pub struct Memory {
    /// By thing: as of the last look, and as of the last frame.
    latest: Vec<Option<Box<State>>>,
    kept: Vec<Option<Box<State>>>,
    kept_at: Option<Time>,
    remembering: Vec<ThingId>,
    /// Each with its position at the last frame, and its velocity up to then.
    measured: IndexMap<ThingId, [DVec3; 2]>,
}

pub fn ground_of(shapes: &Value) -> Ground<'_> {
    let shapes = if let Value::List(shapes) = shapes {
        &shapes[..]
    } else {
        &[]
    };
    Ground(
        shapes
            .iter()
            .filter_map(Value::as_placed)
            .filter_map(|(at, shape)| Some((at, &**shape?)))
            .collect(),
    )
}

impl Memory {
    pub fn new(scene: &Scene) -> Memory {
        Memory {
            latest: vec![None; scene.things.len()],
            kept: vec![None; scene.things.len()],
            kept_at: None,
            remembering: scene
                .order
                .iter()
                .copied()
                .filter(|id| scene.things[id.index()].placing.remembers())
                .collect(),
            measured: scene
                .measured()
                .map(|thing| (thing, [DVec3::ZERO; 2]))
                .collect(),
        }
    }

    /// The things that must be placed before [`Memory::keep`].
    pub fn watched(&self) -> Vec<ThingId> {
        self.remembering
            .iter()
            .chain(self.measured.keys())
            .copied()
            .collect()
    }

    pub fn note(&mut self, thing: ThingId, state: Option<State>) {
        self.latest[thing.index()] = state.map(Box::new);
    }

    pub fn latest(&self, thing: ThingId) -> Option<&State> {
        self.latest[thing.index()].as_deref()
    }

    /// With its age in seconds.
    pub fn kept(&self, thing: ThingId, now: Time) -> Option<(&State, f64)> {
        let then = self.kept_at?;
        Some((
            self.kept[thing.index()].as_deref()?,
            (now.max(then) - then).seconds(),
        ))
    }

    pub fn keep(&mut self, placed: &[Placed], now: Time) {
        for thing in &self.remembering {
            self.kept[thing.index()] = self.latest[thing.index()].clone();
        }
        let seconds = self.kept_at.replace(now).map(|then| (now - then).seconds());
        for (thing, [position, velocity]) in &mut self.measured {
            let before = std::mem::replace(position, placed[thing.index()].world.position());
            *velocity = seconds.map_or(DVec3::ZERO, |seconds| (*position - before) / seconds);
        }
    }

    pub fn read(&self, scene: &Scene, id: ThingId, reading: Reading) -> Option<Value> {
        if let (Reading::Velocity, Some([_, velocity])) = (reading, self.measured.get(&id)) {
            return Some((*velocity).into());
        }
        if let (Reading::HingeAngle(hinge), Some(State::Chain { angles, .. })) =
            (reading, self.latest(id))
        {
            return angles.get(hinge as usize).copied().map(Value::Number);
        }
        let foot = &scene.things[id.index()];
        let (&Placing::Part { place, .. }, owner) = (&foot.placing, foot.parent?) else {
            return None;
        };
        let (Placing::Walker(walker), State::Walker { stride, ground }) =
            (&scene.things[owner.index()].placing, self.latest(owner)?)
        else {
            return None;
        };
        let step = &stride.steps[place as usize];
        match reading {
            Reading::IsPlanted => Some(Value::Bool(step.is_planted())),
            Reading::Velocity => Some(walker.gait.foot_velocity(step, &ground_of(ground)).into()),
            _ => None,
        }
    }
}
