//! The bodies and joints that a model declares, and what formulas read of them.

mod driving;
mod start;

use std::collections::HashMap;

use diorama_formula::random::Stream;
use diorama_geometry::Placement;
use diorama_ir::{Changes, Control, Reading, ThingId, Time, Value};
use glam::{DQuat, DVec3};

pub use self::driving::RigidStep;
use super::RigidWorld;
use super::body::{BodyId, BodyView};

/// The ties between the things of a model and its bodies and joints.
#[derive(Default)]
pub struct Declared<'a> {
    /// What each thing is in this engine.
    roles: Vec<EngineRole>,
    /// The bodies that outlets have removed.
    removed: HashMap<ThingId, RemovedBody>,
    driven: Vec<Driven>,
    conveyors: Vec<Controller<'a, BodyId>>,
    /// The motors, each with the index of its joint.
    motors: Vec<Controller<'a, usize>>,
    /// When one of the formulas may next give something new.
    next_change: Option<Time>,
    /// Whether an event of the flow may make one of them give something new.
    reads_flow: bool,
}

/// What a thing is in the rigid-body engine.
#[derive(Clone, Copy)]
enum EngineRole {
    None,
    Body(BodyId),
    /// A joint, by its index.
    Joint(usize),
}

/// What formulas can still read of a body that an outlet has removed.
pub struct RemovedBody {
    pub placement: Placement,
    pub mass: f64,
    /// Its moments of inertia.
    pub moments: DVec3,
}

/// A body that formulas move, until its `release`.
struct Driven {
    id: BodyId,
    thing: ThingId,
    /// When its placement can change.
    changes: Changes,
    release: Time,
    /// Where its centre of mass is to be at the end of the step, and how it is to be turned.
    goal: (DVec3, DQuat),
    /// Its velocity and spin in the step before the last.
    earlier: Option<[DVec3; 2]>,
}

/// A formula that sets the speed of a conveyor or a motor at each step.
struct Controller<'a, T> {
    /// The body or the joint that it controls.
    target: T,
    control: &'a Control,
    stream: Stream,
}

impl Declared<'_> {
    pub fn next_change(&self) -> Time {
        self.next_change.unwrap_or(Time::NEVER)
    }

    /// Notes that a declared body is being removed.
    pub fn note_removed(&mut self, thing: ThingId, last: RemovedBody) {
        if let EngineRole::Body(id) =
            std::mem::replace(&mut self.roles[thing.index()], EngineRole::None)
        {
            self.conveyors.retain(|conveyor| conveyor.target != id);
        }
        self.removed.insert(thing, last);
    }
}

impl RigidWorld<'_> {
    /// The body that a thing is, unless it is none or has been removed.
    pub fn body_of(&self, thing: ThingId) -> Option<BodyView<'_>> {
        if let EngineRole::Body(id) = self.declared.roles.get(thing.index())? {
            self.get(*id)
        } else {
            None
        }
    }

    /// Whether a thing is a body that has been removed.
    pub fn is_removed(&self, thing: ThingId) -> bool {
        self.declared.removed.contains_key(&thing)
    }

    /// Where this engine has put a thing. There is none for a body that its own fields still place.
    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        match *self.declared.roles.get(thing.index())? {
            EngineRole::Body(id) => {
                let body = self.body(id);
                body.is_free.then(|| body.pose.placement())
            }
            EngineRole::Joint(index) => Some(self.joints[index].placement),
            EngineRole::None => self
                .declared
                .removed
                .get(&thing)
                .map(|removed| removed.placement),
        }
    }

    /// A reading of a body or a joint.
    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        match *self.declared.roles.get(thing.index())? {
            EngineRole::Body(id) => self.read_body(id, reading),
            EngineRole::Joint(index) => match reading {
                Reading::Turned => Some(Value::Number(self.joints[index].angle)),
                Reading::Offset => Some(Value::Number(self.joints[index].offset)),
                _ => None,
            },
            EngineRole::None => {
                let removed = self.declared.removed.get(&thing)?;
                match reading {
                    Reading::Velocity | Reading::Spin => Some(DVec3::ZERO.into()),
                    Reading::Mass => Some(Value::Number(removed.mass)),
                    Reading::Inertia => Some(removed.moments.into()),
                    Reading::Energy => Some(Value::Number(0.0)),
                    _ => None,
                }
            }
        }
    }

    fn read_body(&self, id: BodyId, reading: Reading) -> Option<Value> {
        let body = self.body(id);
        match reading {
            Reading::Velocity => Some(body.velocity.into()),
            Reading::Spin => Some(body.spin.into()),
            Reading::Mass => Some(Value::Number(body.mass)),
            Reading::Inertia => Some(self.moments(id).into()),
            Reading::Energy => {
                let own_spin = body.pose.turn.inverse() * body.spin;
                let inertia = self.bodies[id].geometry.solid.inertia(body.mass);
                let turning = own_spin.dot(inertia * own_spin);
                let energy = (body.mass * body.velocity.length_squared() + turning) / 2.0;
                Some(Value::Number(energy))
            }
            _ => None,
        }
    }
}
