//! Works out where one thing is, once all that it reads is placed.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Interpreter, dated, fault};
use diorama_geometry::Placement;
use diorama_ir::{
    self as ir, Chain, Constraint, Formula, Placing, Posing, Thing, ThingId, Time, Value, Walker,
    WalkerWay,
};

use super::memory::{State, ground_of};
use super::{Placed, View};

/// How many streams come before those of the constraints.
const OWN_STREAMS: usize = 4;

pub struct Placer<'p> {
    id: ThingId,
    thing: &'p Thing,
    parent: Placement,
    view: View<'p>,
    machine: &'p mut Interpreter,
    streams: &'p [Stream],
    state: Option<State>,
    pub next_change: Time,
}

type EvalResult<T> = Result<T, Box<Diagnostic>>;

impl<'p> Placer<'p> {
    pub fn new(
        id: ThingId,
        view: View<'p>,
        machine: &'p mut Interpreter,
        streams: &'p [Stream],
    ) -> Placer<'p> {
        let thing = &view.model.scene.things[id.index()];
        let parent = thing.parent.map_or(Placement::IDENTITY, |parent| {
            view.placed[parent.index()].world
        });
        Placer {
            id,
            thing,
            parent,
            view,
            machine,
            streams,
            state: None,
            next_change: Time::NEVER,
        }
    }

    pub fn place(&mut self) -> EvalResult<(Placed, Option<State>)> {
        Ok((self.by(&self.thing.placing)?, self.state.take()))
    }

    fn by(&mut self, placing: &Placing) -> EvalResult<Placed> {
        let local = match placing {
            Placing::Still(local) => *local,
            Placing::Recorded(recording) => recording.at(self.view.now),
            Placing::Posed(posing) => self.posed(posing)?,
            Placing::Simulated(until_then) => {
                return match self.view.dynamics.placement(self.id) {
                    Some(world) => Ok(self.in_world(world)),
                    None => self.by(until_then),
                };
            }
            Placing::Constrained(constrained) => {
                let mut world = self.by(&constrained.own)?.world;
                for (place, constraint) in constrained.constraints.iter().enumerate() {
                    let influence = self.influence(constraint, place)?;
                    if influence > 0.0 {
                        let rule = self.value(&constraint.rule, OWN_STREAMS + 2 * place)?;
                        world = ir::constrain(world, &rule, influence)
                            .map_err(self.blame(&constraint.rule))?;
                    }
                }
                return Ok(self.in_world(world));
            }
            Placing::Chain(chain) => self.reach(chain).map(|()| Placement::IDENTITY)?,
            Placing::Walker(walker) => return self.walk(walker).map(|world| self.in_world(world)),
            Placing::Part { place, rest } => return Ok(self.part(*place as usize, *rest)),
        };
        Ok(self.inside(local))
    }

    fn inside(&self, local: Placement) -> Placed {
        Placed {
            local,
            world: self.parent * local,
        }
    }

    fn in_world(&self, world: Placement) -> Placed {
        let inward = self.thing.parent.and_then(|_| self.parent.inverse());
        Placed {
            local: inward.map_or(world, |inward| inward * world),
            world,
        }
    }

    /// A stream starts anew each time, so a distribution is drawn once for good.
    fn value(&mut self, formula: &Formula, stream: usize) -> EvalResult<Value> {
        if let Some(value) = formula.constant() {
            return Ok(value.clone());
        }
        let stream = &mut self.streams[stream].clone();
        let value = self.machine.eval(
            &formula.node,
            formula.span,
            &self.view,
            Bindings::default(),
            stream,
        );
        self.next_change = self.next_change.min(self.machine.next_change);
        value.map_err(|stop| dated(*stop, self.view.now))
    }

    fn blame(&self, formula: &Formula) -> impl FnOnce(String) -> Box<Diagnostic> {
        move |message| dated(*fault(formula.span, message), self.view.now)
    }

    fn posed(
        &mut self,
        Posing {
            base,
            at,
            turn,
            scale,
            target,
        }: &Posing<Formula>,
    ) -> EvalResult<Placement> {
        let at = self.value(at, 0)?;
        let turn = self.value(turn, 1)?;
        let scale = self.value(scale, 2)?;
        let target = target
            .as_ref()
            .map(|target| self.value(target, 3))
            .transpose()?;
        Posing {
            base: *base,
            at,
            turn,
            scale,
            target,
        }
        .placement(&self.parent)
        .ok_or_else(|| {
            let Thing { name, span, .. } = self.thing;
            fault(
                *span,
                format!(
                    "at {}, the placement of `{name}` is not finite",
                    self.view.now
                ),
            )
        })
    }

    /// Smooth keys overshoot their values, so it is held between 0 and 1.
    fn influence(&mut self, constraint: &Constraint, place: usize) -> EvalResult<f64> {
        let influence = self
            .value(&constraint.influence, OWN_STREAMS + 2 * place + 1)?
            .number();
        let influence = influence.ok_or_else(|| "`influence` has no value".to_owned());
        Ok(influence
            .map_err(self.blame(&constraint.influence))?
            .clamp(0.0, 1.0))
    }

    fn reach(
        &mut self,
        Chain {
            skeleton,
            reaches,
            remembers,
        }: &Chain,
    ) -> EvalResult<()> {
        let mut posture = skeleton.rest();
        let mut reached = Vec::new();
        for (place, reach) in reaches.iter().enumerate() {
            let influence = self.influence(reach, place)?;
            let mut goal = None;
            if influence > 0.0 {
                let rule = self.value(&reach.rule, OWN_STREAMS + 2 * place)?;
                goal = ir::goal(&rule, &self.parent).map_err(self.blame(&reach.rule))?;
            }
            let last = match self.view.memory.kept(self.id, self.view.now) {
                Some((State::Chain { reached, .. }, age)) => {
                    reached[place].as_ref().map(|last| (last, age))
                }
                _ => None,
            };
            // A search from rest is slow, and would come out the same again.
            let found = match self.view.memory.latest(self.id) {
                Some(State::Chain { reached, .. }) if !remembers => reached[place].as_ref(),
                _ => None,
            };
            let pose = goal.map(|goal| {
                let found = found.filter(|found| skeleton.was_for(found, goal));
                found.cloned().unwrap_or_else(|| skeleton.reach(goal, last))
            });
            if let Some(pose) = &pose {
                posture = skeleton.blend(&posture, &pose.posture, influence);
            }
            reached.push(pose);
        }
        let bones = skeleton.placements(&posture).collect();
        self.state = Some(State::Chain {
            reached,
            bones,
            angles: posture.angles,
        });
        Ok(())
    }

    fn walk(&mut self, Walker { gait, way, ground }: &Walker) -> EvalResult<Placement> {
        let ground = ground
            .as_ref()
            .map_or(Ok(Value::Missing), |ground| self.value(ground, 0))?;
        let stride = match way {
            WalkerWay::Along { trail, speed } => gait.along(trail, *speed, self.view.now.seconds()),
            WalkerWay::Behind(formula) => {
                let leader = self
                    .value(formula, 1)?
                    .as_placed()
                    .map(|(leader, _)| leader);
                let last = match self.view.memory.kept(self.id, self.view.now) {
                    Some((State::Walker { stride, .. }, age)) => Some((stride, age)),
                    _ => None,
                };
                gait.behind(
                    &leader.ok_or_else(ir::misfit).map_err(self.blame(formula))?,
                    last,
                )
            }
        };
        let body = gait.body(&stride, &ground_of(&ground));
        self.state = Some(State::Walker { stride, ground });
        Ok(body)
    }

    fn part(&self, place: usize, rest: Placement) -> Placed {
        let View { model, memory, .. } = self.view;
        match self.thing.parent.map(|owner| {
            (
                &model.scene.things[owner.index()].placing,
                memory.latest(owner),
            )
        }) {
            Some((_, Some(State::Chain { bones, .. }))) => self.inside(bones[place]),
            Some((Placing::Walker(walker), Some(State::Walker { stride, ground }))) => {
                let mut foot = self.parent;
                foot.0.translation = walker.gait.foot(&stride.steps[place], &ground_of(ground));
                self.in_world(foot)
            }
            _ => self.inside(rest),
        }
    }
}
