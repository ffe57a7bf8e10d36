//! Where the things of a scene are. Their placements are formulas of the moment, worked out only when someone looks.

mod probes;
mod scope;

pub use self::probes::Probes;
pub use self::scope::Scope;
use self::scope::View;
use super::dynamics::Dynamics;
use super::formula::{Facts, Machine, Subject, fault};
use super::random::Stream;
use crate::diagnostic::Diagnostic;
use crate::geometry::Placement;
use crate::ir::{Formula, Model, Placing, Posing, ThingId, Time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    /// Inside its parent.
    pub local: Placement,
    pub world: Placement,
}

pub struct Motion<'a> {
    model: &'a Model,
    machine: Machine,
    placed: Vec<Placed>,
    /// The things that move or ride on one that does, in the scene's order, each with the streams of its fields.
    moving: Vec<(ThingId, [Stream; 4])>,
    simulated: Vec<ThingId>,
}

impl<'a> Motion<'a> {
    pub fn new(model: &'a Model, replication: u32) -> Motion<'a> {
        let things = &model.scene.things;
        let mut placed = vec![Placed { local: Placement::IDENTITY, world: Placement::IDENTITY }; things.len()];
        let (mut moving, mut moves) = (Vec::new(), vec![false; things.len()]);
        for &id in &model.scene.order {
            let thing = &things[id.index()];
            match thing.placing {
                Placing::Still(local) if !thing.parent.is_some_and(|parent| moves[parent.index()]) => {
                    let world = thing.parent.map_or(local, |parent| placed[parent.index()].world * local);
                    placed[id.index()] = Placed { local, world };
                }
                _ => {
                    let stream = |field| Stream::new(model.run.seed, replication, &[&thing.name, field]);
                    moving.push((id, ["at", "turn", "scale", "target"].map(stream)));
                    moves[id.index()] = true;
                }
            }
        }
        let is_simulated = |id: &ThingId| matches!(things[id.index()].placing, Placing::Simulated(_));
        let simulated = model.scene.order.iter().copied().filter(is_simulated).collect();
        Motion { model, machine: Machine::new(model), placed, moving, simulated }
    }

    /// As of the last update.
    pub fn placed(&self) -> &[Placed] {
        &self.placed
    }

    fn update(&mut self, flow: &dyn Facts, dynamics: &Dynamics, now: Time) -> Result<Time, Box<Diagnostic>> {
        let mut next_change = Time::NEVER;
        let Motion { model, machine, placed, moving, simulated } = self;
        // These come first, since any formula may read them.
        for &id in simulated.iter() {
            placed[id.index()].world = dynamics.placement(id).unwrap_or(placed[id.index()].world);
        }
        for (id, streams) in moving {
            let thing = &model.scene.things[id.index()];
            let parent = thing.parent.map_or(Placement::IDENTITY, |parent| placed[parent.index()].world);
            let placing = match &thing.placing {
                Placing::Simulated(_) if let Some(world) = dynamics.placement(*id) => {
                    let local = thing.parent.and_then(|_| parent.inverse()).map_or(world, |inward| inward * world);
                    placed[id.index()] = Placed { local, world };
                    continue;
                }
                Placing::Simulated(until_then) => until_then,
                placing => placing,
            };
            let local = match placing {
                Placing::Simulated(_) => Placement::IDENTITY,
                Placing::Still(local) => *local,
                Placing::Recorded(recording) => recording.at(now),
                Placing::Posed(posing) => {
                    let view = View { flow, dynamics, now, model, placed, own: None };
                    // A stream starts anew each time, so a distribution is drawn once for good.
                    let mut value = |field: &Formula, place: usize| {
                        let stream = &mut streams[place].clone();
                        let value = machine.work_out(&field.node, field.span, &view, Subject::default(), stream);
                        next_change = next_change.min(machine.next_change);
                        value.map_err(|stop| dated(*stop, now))
                    };
                    let Posing { base, at, turn, scale, target } = &**posing;
                    let (at, turn, scale) = (value(at, 0)?, value(turn, 1)?, value(scale, 2)?);
                    let target = target.as_ref().map(|target| value(target, 3)).transpose()?;
                    Posing { base: *base, at, turn, scale, target }.placement(&parent).ok_or_else(|| {
                        fault(thing.span, format!("at {now}, the placement of `{}` is not finite", thing.name))
                    })?
                }
            };
            placed[id.index()] = Placed { local, world: parent * local };
        }
        Ok(next_change)
    }
}

fn dated(stop: Diagnostic, now: Time) -> Box<Diagnostic> {
    Box::new(Diagnostic { message: format!("at {now}, {}", stop.message), ..stop })
}
