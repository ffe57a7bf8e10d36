//! The bodies and joints that a model declares, and what formulas read of them.

mod driving;
mod start;

use std::collections::HashMap;

use diorama_formula::random::Stream;
use diorama_geometry::Placement;
use diorama_ir::{Changes, Control, Reading, ThingId, Time, Value};
use glam::{DQuat, DVec3};

pub use self::driving::Orders;
use super::Rigid;
use super::body::{BodyId, BodyView};

#[derive(Default)]
pub struct Declared<'a> {
    /// By thing.
    parts: Vec<Part>,
    /// Those that an outlet has taken, as they were last.
    gone: HashMap<ThingId, (Placement, f64, DVec3)>,
    driven: Vec<Driven>,
    conveyors: Vec<Dial<'a, BodyId>>,
    /// Each with its place among the links.
    motors: Vec<Dial<'a, usize>>,
    /// When one of the formulas may next give something new.
    next_change: Option<Time>,
    /// Whether an event of the flow may make one of them give something new.
    heeds_flow: bool,
}

#[derive(Clone, Copy)]
enum Part {
    None,
    Body(BodyId),
    Link(usize),
}

struct Driven {
    id: BodyId,
    thing: ThingId,
    changes: Changes,
    release: Time,
    /// Where its centre of mass is to be at the end of the step, and how it is to be turned.
    goal: (DVec3, DQuat),
    /// Its velocity and spin in the step before the last.
    earlier: Option<[DVec3; 2]>,
}

/// A formula that sets something at each step.
struct Dial<'a, T> {
    of: T,
    control: &'a Control,
    stream: Stream,
}

impl Declared<'_> {
    pub fn next_change(&self) -> Time {
        self.next_change.unwrap_or(Time::NEVER)
    }

    pub fn leave(&mut self, thing: ThingId, placement: Placement, mass: f64, moments: DVec3) {
        if let Part::Body(id) = std::mem::replace(&mut self.parts[thing.index()], Part::None) {
            self.conveyors.retain(|conveyor| conveyor.of != id);
        }
        self.gone.insert(thing, (placement, mass, moments));
    }
}

impl Rigid<'_> {
    pub fn of_thing(&self, thing: ThingId) -> Option<BodyView<'_>> {
        if let Part::Body(id) = self.declared.parts.get(thing.index())? {
            self.get(*id)
        } else {
            None
        }
    }

    /// Whether it is a body that has been removed.
    pub fn is_gone(&self, thing: ThingId) -> bool {
        self.declared.gone.contains_key(&thing)
    }

    /// There is none for a body that its own fields still place.
    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        match *self.declared.parts.get(thing.index())? {
            Part::Body(id) => Some(self.body(id))
                .filter(|body| body.is_free)
                .map(|body| body.pose.placement()),
            Part::Link(place) => Some(self.links[place].placement),
            Part::None => self.declared.gone.get(&thing).map(|gone| gone.0),
        }
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let (mass, moments, velocity, spin, energy) =
            match *self.declared.parts.get(thing.index())? {
                Part::Link(place) if reading == Reading::Turned => {
                    return Some(Value::Number(self.links[place].angle));
                }
                Part::Link(place) if reading == Reading::Offset => {
                    return Some(Value::Number(self.links[place].offset));
                }
                Part::Link(_) => return None,
                Part::Body(id) => {
                    let body = self.body(id);
                    let own = body.pose.turn.inverse() * body.spin;
                    let turning = own.dot(self.bodies[id].form.solid.inertia(body.mass) * own);
                    let energy = (body.mass * body.velocity.length_squared() + turning) / 2.0;
                    (
                        body.mass,
                        self.moments(id),
                        body.velocity,
                        body.spin,
                        energy,
                    )
                }
                Part::None => {
                    let &(_, mass, moments) = self.declared.gone.get(&thing)?;
                    (mass, moments, DVec3::ZERO, DVec3::ZERO, 0.0)
                }
            };
        match reading {
            Reading::Velocity => Some(velocity.into()),
            Reading::Spin => Some(spin.into()),
            Reading::Mass => Some(Value::Number(mass)),
            Reading::Inertia => Some(moments.into()),
            Reading::Energy => Some(Value::Number(energy)),
            _ => None,
        }
    }
}
