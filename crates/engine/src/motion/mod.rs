//! Where the things of a scene are. Their placements are formulas of the moment, worked out only when someone looks,
//! and only as far as what is looked at needs them.

mod memory;
mod needs;
mod placing;
mod probes;
mod scope;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Env, Interpreter};
use diorama_geometry::Placement;
use diorama_ir::{Model, Placing, Thing, ThingId, Time};

use self::memory::Memory;
use self::needs::Needs;
use self::placing::Placer;
pub use self::probes::Probes;
pub use self::scope::Scope;
use self::scope::View;
use super::dynamics::Dynamics;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    /// Inside its parent.
    pub local: Placement,
    pub world: Placement,
}

pub struct Motion<'a> {
    model: &'a Model,
    machine: Interpreter,
    placed: Vec<Placed>,
    /// In the scene's order.
    movers: Vec<Mover>,
    needs: Needs,
    memory: Memory,
    /// It counts up whenever the clock, the flow or an engine may have changed.
    look: u64,
}

/// A thing that moves, or rides on one that does.
struct Mover {
    id: ThingId,
    /// Of the fields that pose it, and then of each constraint's `rule` and `influence`.
    streams: Vec<Stream>,
    /// The look that it was last placed for, and when the clock alone would next move it at a stroke.
    look: u64,
    next_change: Time,
}

impl<'a> Motion<'a> {
    pub fn new(model: &'a Model, replication: u32) -> Motion<'a> {
        let things = &model.scene.things;
        let mut placed = vec![
            Placed {
                local: Placement::IDENTITY,
                world: Placement::IDENTITY
            };
            things.len()
        ];
        let mut movers = Vec::new();
        let mut moves = vec![false; things.len()];
        for &id in &model.scene.order {
            let thing = &things[id.index()];
            match thing.placing {
                Placing::Still(local)
                    if !thing.parent.is_some_and(|parent| moves[parent.index()]) =>
                {
                    let world = thing
                        .parent
                        .map_or(local, |parent| placed[parent.index()].world * local);
                    placed[id.index()] = Placed { local, world };
                }
                _ => {
                    let streams = streams(thing, model.run.seed, replication);
                    movers.push(Mover {
                        id,
                        streams,
                        look: 0,
                        next_change: Time::NEVER,
                    });
                    moves[id.index()] = true;
                }
            }
        }
        let memory = Memory::new(&model.scene);
        let needs = Needs::new(
            &model.scene,
            movers.iter().map(|mover| mover.id),
            memory.watched(),
        );
        Motion {
            model,
            machine: Interpreter::new(model),
            placed,
            movers,
            needs,
            memory,
            look: 0,
        }
    }

    /// As of the last time that all were placed.
    pub fn placed(&self) -> &[Placed] {
        &self.placed
    }

    /// For a run in which nobody will look: rigs and walkers take no steps.
    pub fn skip_frames(&mut self) {
        self.needs.remembered = Default::default();
    }

    /// Places these movers, unless this look has. Gives when the clock alone will next move one at a stroke.
    fn update(
        &mut self,
        which: &[u32],
        flow: &dyn Env,
        dynamics: &Dynamics,
        now: Time,
    ) -> Result<Time, Box<Diagnostic>> {
        let mut next_change = Time::NEVER;
        let Motion {
            model,
            machine,
            placed,
            movers,
            memory,
            look,
            ..
        } = self;
        for &rank in which {
            let mover = &mut movers[rank as usize];
            if mover.look != *look {
                let view = View {
                    flow,
                    dynamics,
                    now,
                    model,
                    placed,
                    memory,
                    own: None,
                };
                let mut placer = Placer::new(mover.id, view, machine, &mover.streams);
                let (place, latest) = placer.place()?;
                mover.look = *look;
                mover.next_change = placer.next_change;
                placed[mover.id.index()] = place;
                memory.note(mover.id, latest);
            }
            next_change = next_change.min(mover.next_change);
        }
        Ok(next_change)
    }
}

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
