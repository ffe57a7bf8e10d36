//! Where the things of a scene are.
//!
//! A placement is a formula of the current moment. It is evaluated lazily: only when something
//! reads it, and after the placements that it depends on.

mod dependencies;
mod history;
mod placing;
mod probes;
mod scope;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Env, Interpreter};
use diorama_geometry::Placement;
use diorama_ir::{Model, Placing, Thing, ThingId, Time};

use self::dependencies::Dependencies;
use self::history::FrameHistory;
use self::placing::Placer;
pub use self::probes::Probes;
use self::scope::SceneEnv;
pub use self::scope::Scope;
use super::dynamics::Dynamics;

/// Where a thing is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    /// The placement relative to its parent.
    pub local: Placement,
    /// The placement in the world.
    pub world: Placement,
}

/// The placements of all things in one replication, cached until something may have changed.
pub struct Motion<'a> {
    model: &'a Model,
    interpreter: Interpreter,
    /// The latest placement of each thing.
    placed: Vec<Placed>,
    /// The things that can move, in the scene's order. An index into this list is a *rank*.
    moving_things: Vec<MovingThing>,
    dependencies: Dependencies,
    history: FrameHistory,
    /// The version of the cache. It counts up whenever the clock, the flow or an engine may have
    /// changed.
    epoch: u64,
}

/// A thing that moves, or rides on one that does.
struct MovingThing {
    id: ThingId,
    /// The random streams of the fields that pose it, and then of each constraint's `rule` and
    /// `influence`.
    streams: Vec<Stream>,
    /// The epoch in which it was last placed.
    epoch: u64,
    /// When the clock alone will next make it jump.
    next_change: Time,
}

impl<'a> Motion<'a> {
    /// Places what stands still, once and for all, and lists what moves.
    pub fn new(model: &'a Model, replication: u32) -> Motion<'a> {
        let things = &model.scene.things;
        let at_origin = Placed {
            local: Placement::IDENTITY,
            world: Placement::IDENTITY,
        };
        let mut placed = vec![at_origin; things.len()];
        let mut moving_things = Vec::new();
        let mut moves = vec![false; things.len()];
        for &id in &model.scene.order {
            let thing = &things[id.index()];
            let parent_moves = thing.parent.is_some_and(|parent| moves[parent.index()]);
            if let Placing::Still(local) = thing.placing
                && !parent_moves
            {
                let world = thing
                    .parent
                    .map_or(local, |parent| placed[parent.index()].world * local);
                placed[id.index()] = Placed { local, world };
            } else {
                moving_things.push(MovingThing {
                    id,
                    streams: streams(thing, model.run.seed, replication),
                    epoch: 0,
                    next_change: Time::NEVER,
                });
                moves[id.index()] = true;
            }
        }
        let history = FrameHistory::new(&model.scene);
        let dependencies = Dependencies::new(
            &model.scene,
            moving_things.iter().map(|moving| moving.id),
            history.needed_each_frame(),
        );
        Motion {
            model,
            interpreter: Interpreter::new(model),
            placed,
            moving_things,
            dependencies,
            history,
            epoch: 0,
        }
    }

    /// The latest placement of each thing.
    pub fn placed(&self) -> &[Placed] {
        &self.placed
    }

    /// Stops rigs and walkers from taking a step at each frame, for a run in which nothing reads
    /// them.
    pub fn skip_frames(&mut self) {
        self.dependencies.per_frame = Default::default();
    }

    /// Places the things of these ranks, unless that has been done in this epoch. Returns when the
    /// clock alone will next make one of them jump.
    fn update(
        &mut self,
        ranks: &[u32],
        flow: &dyn Env,
        dynamics: &Dynamics,
        now: Time,
    ) -> Result<Time, Box<Diagnostic>> {
        let mut next_change = Time::NEVER;
        let Motion {
            model,
            interpreter,
            placed,
            moving_things,
            history,
            epoch,
            ..
        } = self;
        for &rank in ranks {
            let moving = &mut moving_things[rank as usize];
            if moving.epoch != *epoch {
                let env = SceneEnv {
                    flow,
                    dynamics,
                    now,
                    model,
                    placed,
                    history,
                    own: None,
                };
                let mut placer = Placer::new(moving.id, env, interpreter, &moving.streams);
                let (placement, latest) = placer.place()?;
                moving.epoch = *epoch;
                moving.next_change = placer.next_change;
                placed[moving.id.index()] = placement;
                history.record(moving.id, latest);
            }
            next_change = next_change.min(moving.next_change);
        }
        Ok(next_change)
    }
}

/// The random streams of a thing's placement, in the order that [`Placer`] expects.
fn streams(thing: &Thing, seed: u64, replication: u32) -> Vec<Stream> {
    let constraints = match &thing.placing {
        Placing::Still(_) | Placing::Recorded(_) | Placing::Part { .. } => return Vec::new(),
        Placing::Constrained(constrained) => &constrained.constraints[..],
        Placing::Chain(chain) => &chain.reaches,
        _ => &[],
    };
    let own = ["at", "turn", "scale", "target"].map(|field| [&thing.name, field]);
    let others = constraints
        .iter()
        .flat_map(|constraint| ["rule", "influence"].map(|field| [&constraint.name, field]));
    own.into_iter()
        .chain(others)
        .map(|name: [&str; 2]| Stream::new(seed, replication, &name))
        .collect()
}
