//! Constraints, rigs and walkers.

use diorama_geometry::{Gait, Placement, Skeleton, Trail};
use serde::Serialize;

use crate::{Formula, Placing, Reading, Scene, ThingId};

/// A rule that moves a thing, such as `look_at`.
#[derive(Clone, Debug, Serialize)]
pub struct Constraint {
    pub name: String,
    pub rule: Formula,
    /// The share of the way that it takes the thing, from 0 to 1.
    pub influence: Formula,
}

/// The placing of a thing with constraints.
#[derive(Clone, Debug, Serialize)]
pub struct Constrained {
    /// What places it before the constraints do.
    pub own: Placing,
    /// The constraints, which apply in written order.
    pub constraints: Vec<Constraint>,
}

/// The bones of a rig, or of a walker's leg.
#[derive(Clone, Debug, Serialize)]
pub struct Chain {
    pub skeleton: Skeleton,
    /// The `reach` constraints, which inverse kinematics solves.
    pub reaches: Vec<Constraint>,
    /// Whether each pose starts from that of the frame before. If not, it starts from rest.
    pub remembers: bool,
}

/// A figure that walks on legs.
#[derive(Clone, Debug, Serialize)]
pub struct Walker {
    pub gait: Gait,
    pub way: WalkerWay,
    /// The list of placed shapes that it steps on.
    pub ground: Option<Formula>,
}

/// Where a walker goes.
#[derive(Clone, Debug, Serialize)]
pub enum WalkerWay {
    /// Along a trail, at a steady speed.
    Along { trail: Trail, speed: f64 },
    /// After the placed thing that a formula gives.
    Behind(Formula),
}

/// Where the loads that a station works on are shown.
#[derive(Clone, Debug, Serialize)]
pub struct Holder {
    pub thing: Option<ThingId>,
    /// The placement of a load inside the thing, or else in the world.
    pub grip: Placement,
    /// Whether loads stay level, as they do at the end of a bone.
    pub hangs: bool,
}

impl Scene {
    /// Whether a reading is a velocity that is taken from frame to frame.
    pub fn is_measured(&self, thing: ThingId, reading: Reading) -> bool {
        let thing = &self.things[thing.index()];
        let is_walking =
            |parent: ThingId| matches!(self.things[parent.index()].placing, Placing::Walker(_));
        if reading != Reading::Velocity {
            return false;
        }
        match thing.placing {
            Placing::Simulated(_) => false,
            Placing::Part { .. } => !thing.parent.is_some_and(is_walking),
            _ => true,
        }
    }

    /// The things whose velocity is taken from frame to frame.
    pub fn measured(&self) -> impl Iterator<Item = ThingId> {
        self.readings
            .iter()
            .filter(|(thing, reading)| self.is_measured(*thing, *reading))
            .map(|(thing, _)| *thing)
    }
}

impl Placing {
    /// All the formulas that it evaluates.
    pub fn formulas(&self) -> Vec<&Formula> {
        fn formulas_of(constraints: &[Constraint]) -> impl Iterator<Item = &Formula> {
            constraints
                .iter()
                .flat_map(|constraint| [&constraint.rule, &constraint.influence])
        }
        match self {
            Placing::Still(_) | Placing::Recorded(_) | Placing::Part { .. } => Vec::new(),
            Placing::Posed(posing) => [&posing.at, &posing.turn, &posing.scale]
                .into_iter()
                .chain(&posing.target)
                .collect(),
            Placing::Simulated(until_then) => until_then.formulas(),
            Placing::Constrained(constrained) => constrained
                .own
                .formulas()
                .into_iter()
                .chain(formulas_of(&constrained.constraints))
                .collect(),
            Placing::Chain(chain) => formulas_of(&chain.reaches).collect(),
            Placing::Walker(walker) => {
                let leader = if let WalkerWay::Behind(leader) = &walker.way {
                    Some(leader)
                } else {
                    None
                };
                walker.ground.iter().chain(leader).collect()
            }
        }
    }

    /// Whether it depends on where it was at the frame before.
    pub fn remembers(&self) -> bool {
        match self {
            Placing::Chain(chain) => chain.remembers,
            Placing::Walker(walker) => matches!(walker.way, WalkerWay::Behind(_)),
            _ => false,
        }
    }
}
