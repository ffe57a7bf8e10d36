//! Where the things of a scene are. Their placements are formulas of the moment, worked out only when someone looks.

mod probes;

pub use self::probes::Probes;
use super::formula::{Facts, Machine, Subject, fault};
use super::random::Stream;
use crate::diagnostic::Diagnostic;
use crate::geometry::Placement;
use crate::ir::{ElementId, Formula, Model, Placing, Posing, State, ThingId, Time, Value, VarId};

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
        Motion { model, machine: Machine::new(model), placed, moving }
    }

    /// As of the last update.
    pub fn placed(&self) -> &[Placed] {
        &self.placed
    }

    /// Puts everything where it is at `now`, if the flow is as `flow` says. Gives when the clock alone will next
    /// move something at a stroke.
    pub fn update(&mut self, flow: &impl Facts, now: Time) -> Result<Time, Box<Diagnostic>> {
        let mut next_change = Time::NEVER;
        let Motion { model, machine, placed, moving } = self;
        for (id, streams) in moving {
            let thing = &model.scene.things[id.index()];
            let parent = thing.parent.map_or(Placement::IDENTITY, |parent| placed[parent.index()].world);
            let local = match &thing.placing {
                Placing::Still(local) => *local,
                Placing::Recorded(recording) => recording.at(now),
                Placing::Posed(posing) => {
                    let view = View { flow, now, model, placed };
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

    /// Works out a formula that draws nothing, on the last update. Also gives when the clock alone will change it.
    fn work_out(
        &mut self,
        formula: &Formula,
        flow: &impl Facts,
        now: Time,
        stream: &mut Stream,
    ) -> Result<(Value, Time), Box<Diagnostic>> {
        let view = View { flow, now, model: self.model, placed: &self.placed };
        let value = self
            .machine
            .work_out(&formula.node, formula.span, &view, Subject::default(), stream)
            .map_err(|stop| dated(*stop, now))?;
        Ok((value, self.machine.next_change))
    }

    /// Each thing as formulas read it.
    pub fn values(&self) -> Vec<Value> {
        let things = self.model.scene.things.iter().zip(&self.placed);
        things.map(|(thing, placed)| Value::placed(&placed.world, thing.role.shape())).collect()
    }
}

fn dated(stop: Diagnostic, now: Time) -> Box<Diagnostic> {
    Box::new(Diagnostic { message: format!("at {now}, {}", stop.message), ..stop })
}

/// The flow and the scene together.
struct View<'v, F> {
    flow: &'v F,
    now: Time,
    model: &'v Model,
    placed: &'v [Placed],
}

impl<F: Facts> Facts for View<'_, F> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        self.flow.var(var)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        self.flow.live(element, state)
    }

    fn placed(&self, thing: ThingId) -> Value {
        Value::placed(&self.placed[thing.index()].world, self.model.scene.things[thing.index()].role.shape())
    }
}
