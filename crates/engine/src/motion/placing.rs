//! Evaluates where one thing is, once all that it reads has been placed.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Interpreter, fault, with_sim_time};
use diorama_geometry::Placement;
use diorama_ir::{
    self as ir, Chain, Constraint, Formula, Placing, Posing, Thing, ThingId, Time, Value, Walker,
    WalkerWay,
};

use super::history::{RigState, ground_of};
use super::{Placed, SceneEnv};

/// How many streams come before those of the constraints.
const OWN_STREAMS: usize = 4;

/// The evaluation of one thing's placement at one moment.
pub struct Placer<'p> {
    id: ThingId,
    thing: &'p Thing,
    /// The placement of its parent in the world.
    parent: Placement,
    env: SceneEnv<'p>,
    interpreter: &'p mut Interpreter,
    streams: &'p [Stream],
    /// The inner state that a rig has come to.
    state: Option<RigState>,
    /// When the clock alone will next change one of the formulas that have been evaluated.
    pub next_change: Time,
}

/// The result of evaluating formulas, which may stop the run.
type EvalResult<T> = Result<T, Box<Diagnostic>>;

impl<'p> Placer<'p> {
    pub fn new(
        id: ThingId,
        env: SceneEnv<'p>,
        interpreter: &'p mut Interpreter,
        streams: &'p [Stream],
    ) -> Placer<'p> {
        let thing = &env.model.scene.things[id.index()];
        let parent = thing.parent.map_or(Placement::IDENTITY, |parent| {
            env.placed[parent.index()].world
        });
        Placer {
            id,
            thing,
            parent,
            env,
            interpreter,
            streams,
            state: None,
            next_change: Time::NEVER,
        }
    }

    /// Returns where the thing is, and its inner state if it is a rig.
    pub fn place(&mut self) -> EvalResult<(Placed, Option<RigState>)> {
        let placed = self.evaluate(&self.thing.placing)?;
        Ok((placed, self.state.take()))
    }

    /// Places the thing in one way, which may wrap another.
    fn evaluate(&mut self, placing: &Placing) -> EvalResult<Placed> {
        let local = match placing {
            Placing::Still(local) => *local,
            Placing::Recorded(recording) => recording.at(self.env.now),
            Placing::Posed(posing) => self.posed(posing)?,
            Placing::Simulated(until_then) => {
                return match self.env.dynamics.placement(self.id) {
                    Some(world) => Ok(self.with_world(world)),
                    None => self.evaluate(until_then),
                };
            }
            Placing::Constrained(constrained) => {
                let mut world = self.evaluate(&constrained.own)?.world;
                for (index, constraint) in constrained.constraints.iter().enumerate() {
                    let influence = self.influence(constraint, index)?;
                    if influence > 0.0 {
                        let rule = self.value(&constraint.rule, OWN_STREAMS + 2 * index)?;
                        world = ir::constrain(world, &rule, influence)
                            .map_err(self.error_at(&constraint.rule))?;
                    }
                }
                return Ok(self.with_world(world));
            }
            Placing::Chain(chain) => {
                self.reach(chain)?;
                Placement::IDENTITY
            }
            Placing::Walker(walker) => {
                return self.walk(walker).map(|world| self.with_world(world));
            }
            Placing::Part { place, rest } => return Ok(self.part(*place as usize, *rest)),
        };
        Ok(self.with_local(local))
    }

    /// Completes a placement that is given relative to the parent.
    fn with_local(&self, local: Placement) -> Placed {
        Placed {
            local,
            world: self.parent * local,
        }
    }

    /// Completes a placement that is given in the world.
    fn with_world(&self, world: Placement) -> Placed {
        let inward = self.thing.parent.and_then(|_| self.parent.inverse());
        Placed {
            local: inward.map_or(world, |inward| inward * world),
            world,
        }
    }

    /// Evaluates a formula. Its stream starts anew each time, so a distribution always gives the
    /// same draw.
    fn value(&mut self, formula: &Formula, stream: usize) -> EvalResult<Value> {
        if let Some(value) = formula.constant() {
            return Ok(value.clone());
        }
        let stream = &mut self.streams[stream].clone();
        let value = self.interpreter.eval(
            &formula.node,
            formula.span,
            &self.env,
            Bindings::default(),
            stream,
        );
        self.next_change = self.next_change.min(self.interpreter.next_change);
        value.map_err(|error| with_sim_time(*error, self.env.now))
    }

    /// Turns a message into an error at a formula, dated with the current time.
    fn error_at(&self, formula: &Formula) -> impl FnOnce(String) -> Box<Diagnostic> {
        move |message| with_sim_time(*fault(formula.span, message), self.env.now)
    }

    /// The local placement that `at`, `turn`, `scale` and `target` give.
    fn posed(&mut self, posing: &Posing<Formula>) -> EvalResult<Placement> {
        let at = self.value(&posing.at, 0)?;
        let turn = self.value(&posing.turn, 1)?;
        let scale = self.value(&posing.scale, 2)?;
        let target = match &posing.target {
            Some(target) => Some(self.value(target, 3)?),
            None => None,
        };
        let values = Posing {
            base: posing.base,
            at,
            turn,
            scale,
            target,
        };
        values.placement(&self.parent).ok_or_else(|| {
            let Thing { name, span, .. } = self.thing;
            let message = format!(
                "at {}, the placement of `{name}` is not finite",
                self.env.now
            );
            fault(*span, message)
        })
    }

    /// The influence of a constraint. It is clamped to between 0 and 1, since smooth keys
    /// overshoot.
    fn influence(&mut self, constraint: &Constraint, index: usize) -> EvalResult<f64> {
        let value = self.value(&constraint.influence, OWN_STREAMS + 2 * index + 1)?;
        let influence = value
            .number()
            .ok_or_else(|| "`influence` has no value".to_owned())
            .map_err(self.error_at(&constraint.influence))?;
        Ok(influence.clamp(0.0, 1.0))
    }

    /// Poses a chain by inverse kinematics. The solution for each `reach` is blended in by its
    /// influence.
    fn reach(&mut self, chain: &Chain) -> EvalResult<()> {
        let skeleton = &chain.skeleton;
        let mut posture = skeleton.rest();
        let mut reached = Vec::new();
        for (index, reach) in chain.reaches.iter().enumerate() {
            let influence = self.influence(reach, index)?;
            let mut goal = None;
            if influence > 0.0 {
                let rule = self.value(&reach.rule, OWN_STREAMS + 2 * index)?;
                goal = ir::goal(&rule, &self.parent).map_err(self.error_at(&reach.rule))?;
            }
            let last = match self.env.history.committed(self.id, self.env.now) {
                Some((RigState::Chain { reached, .. }, age)) => {
                    reached[index].as_ref().map(|last| (last, age))
                }
                _ => None,
            };
            // A search from rest is slow, and would come out the same again.
            let found = match self.env.history.latest(self.id) {
                Some(RigState::Chain { reached, .. }) if !chain.remembers => {
                    reached[index].as_ref()
                }
                _ => None,
            };
            let pose = goal.map(|goal| {
                let found = found.filter(|found| skeleton.was_solved_for(found, goal));
                found.cloned().unwrap_or_else(|| skeleton.reach(goal, last))
            });
            if let Some(pose) = &pose {
                posture = skeleton.blend(&posture, &pose.posture, influence);
            }
            reached.push(pose);
        }
        let bones = skeleton.placements(&posture).collect();
        self.state = Some(RigState::Chain {
            reached,
            bones,
            angles: posture.angles,
        });
        Ok(())
    }

    /// Takes a walker's stride, and returns the placement of its body in the world.
    fn walk(&mut self, Walker { gait, way, ground }: &Walker) -> EvalResult<Placement> {
        let ground = match ground {
            Some(ground) => self.value(ground, 0)?,
            None => Value::Missing,
        };
        let stride = match way {
            WalkerWay::Along { trail, speed } => gait.along(trail, *speed, self.env.now.seconds()),
            WalkerWay::Behind(formula) => {
                let value = self.value(formula, 1)?;
                let leader = value.as_placed().map(|(leader, _)| leader);
                let last = match self.env.history.committed(self.id, self.env.now) {
                    Some((RigState::Walker { stride, .. }, age)) => Some((stride, age)),
                    _ => None,
                };
                let leader = leader
                    .ok_or_else(ir::type_mismatch)
                    .map_err(self.error_at(formula))?;
                gait.behind(&leader, last)
            }
        };
        let body = gait.body(&stride, &ground_of(&ground));
        self.state = Some(RigState::Walker { stride, ground });
        Ok(body)
    }

    /// Places a bone or a foot from the state of its rig, or else at `rest`.
    fn part(&self, index: usize, rest: Placement) -> Placed {
        let SceneEnv { model, history, .. } = self.env;
        let Some(owner) = self.thing.parent else {
            return self.with_local(rest);
        };
        match (
            &model.scene.things[owner.index()].placing,
            history.latest(owner),
        ) {
            (_, Some(RigState::Chain { bones, .. })) => self.with_local(bones[index]),
            (Placing::Walker(walker), Some(RigState::Walker { stride, ground })) => {
                let mut foot = self.parent;
                foot.0.translation = walker.gait.foot(&stride.steps[index], &ground_of(ground));
                self.with_world(foot)
            }
            _ => self.with_local(rest),
        }
    }
}
