//! Constraints, rigs and walkers.

use diorama_geometry::{Gait, Placement, Skeleton, Trail};
use serde::Serialize;

use super::{Formula, Placing, Reading, Scene, ThingId};

#[derive(Clone, Debug, Serialize)]
pub struct Constraint {
    pub name: String,
    pub rule: Formula,
    pub influence: Formula,
}

#[derive(Clone, Debug, Serialize)]
pub struct Constrained {
    pub own: Placing,
    /// In written order.
    pub constraints: Vec<Constraint>,
}

/// The bones of a rig, or of a walker's leg.
#[derive(Clone, Debug, Serialize)]
pub struct Chain {
    pub skeleton: Skeleton,
    pub reaches: Vec<Constraint>,
    /// Whether each pose starts from that of the frame before. If not, it starts from rest.
    pub remembers: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Walker {
    pub gait: Gait,
    pub way: WalkerWay,
    /// A list of placed shapes.
    pub ground: Option<Formula>,
}

#[derive(Clone, Debug, Serialize)]
pub enum WalkerWay {
    Along {
        trail: Trail,
        speed: f64,
    },
    /// A placed thing.
    Behind(Formula),
}

/// Where the loads that a station works on are shown.
#[derive(Clone, Debug, Serialize)]
pub struct Holder {
    pub thing: Option<ThingId>,
    /// Inside the thing, or else in the world.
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
        reading == Reading::Velocity
            && match thing.placing {
                Placing::Simulated(_) => false,
                Placing::Part { .. } => !thing.parent.is_some_and(is_walking),
                _ => true,
            }
    }

    /// The things that have such a reading.
    pub fn measured(&self) -> impl Iterator<Item = ThingId> {
        self.readings
            .iter()
            .filter(|(thing, reading)| self.is_measured(*thing, *reading))
            .map(|(thing, _)| *thing)
    }
}

impl Placing {
    /// All that it works out.
    pub fn formulas(&self) -> Vec<&Formula> {
        fn of(constraints: &[Constraint]) -> impl Iterator<Item = &Formula> {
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
            Placing::Constrained(held) => held
                .own
                .formulas()
                .into_iter()
                .chain(of(&held.constraints))
                .collect(),
            Placing::Chain(chain) => of(&chain.reaches).collect(),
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

    /// Whether it goes by where it was at the frame before.
    pub fn remembers(&self) -> bool {
        match self {
            Placing::Chain(chain) => chain.remembers,
            Placing::Walker(walker) => matches!(walker.way, WalkerWay::Behind(_)),
            _ => false,
        }
    }
}
