//! What the formulas of a scene can read: the flow, the placed things and the stepped engines.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, with_sim_time};
use diorama_ir::{
    ElementId, Formula, Model, Reading, ReadingId, State, ThingId, Time, Value, VarId,
};

use super::history::FrameHistory;
use super::{Motion, Placed};
use crate::dynamics::{Dynamics, Simulated};

/// The source of the readings of `self` in a formula.
pub type OwnReadings<'o> = &'o dyn Fn(Reading) -> Option<Value>;

/// An evaluator of scene formulas at any clock time, while the flow and the engines hold still.
pub struct Scope<'s, 'a> {
    motion: &'s mut Motion<'a>,
    pub flow: &'s dyn Env,
    pub dynamics: &'s Dynamics<'a>,
    /// The time that things are being placed for.
    placed_for: Option<Time>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(
        motion: &'s mut Motion<'a>,
        flow: &'s dyn Env,
        dynamics: &'s Dynamics<'a>,
    ) -> Scope<'s, 'a> {
        Scope {
            motion,
            flow,
            dynamics,
            placed_for: None,
        }
    }

    /// Puts everything where it is at `now`. Returns when the clock alone will next make something
    /// jump.
    pub fn place(&mut self, now: Time) -> Result<Time, Box<Diagnostic>> {
        self.place_some(&self.motion.dependencies.all.clone(), now)
    }

    /// Like [`Scope::place`], but only for the things that a formula depends on.
    pub(super) fn place_for(
        &mut self,
        formula: &Formula,
        now: Time,
    ) -> Result<Time, Box<Diagnostic>> {
        let needed = self
            .motion
            .dependencies
            .of(formula, &self.motion.model.scene);
        self.place_some(&needed, now)
    }

    fn place_some(&mut self, ranks: &[u32], now: Time) -> Result<Time, Box<Diagnostic>> {
        if self.placed_for.replace(now) != Some(now) {
            self.motion.epoch += 1;
        }
        self.motion.update(ranks, self.flow, self.dynamics, now)
    }

    /// Commits what the next frame starts from. Returns the time of that frame, unless nothing
    /// needs one.
    pub fn commit_frame(mut self, now: Time) -> Result<Option<Time>, Box<Diagnostic>> {
        let needed = self.motion.dependencies.per_frame.clone();
        let fps = self.motion.model.run.fps;
        self.place_some(&needed, now)?;
        self.motion.history.commit(&self.motion.placed, now);
        let next = Time::from_seconds(((now.seconds() * fps).round() + 1.0) / fps);
        Ok((!needed.is_empty()).then_some(next.max(now + Time::TICK)))
    }

    /// Invalidates the cached placements, for when an engine has moved its things and the clock has
    /// not.
    pub fn invalidate_placements(&mut self) {
        self.placed_for = None;
    }

    /// Where each thing is at `now`.
    pub fn placed(&mut self, now: Time) -> Result<&[Placed], Box<Diagnostic>> {
        self.place(now)?;
        Ok(&self.motion.placed)
    }

    /// Evaluates a formula, after placing what it reads. For a distribution to give the same draw
    /// each time, pass a fresh copy of the same stream.
    pub fn eval(
        &mut self,
        formula: &Formula,
        now: Time,
        own: Option<OwnReadings>,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        if let Some(value) = formula.constant() {
            return Ok(value.clone());
        }
        self.place_for(formula, now)?;
        self.eval_as_placed(formula, now, own, stream)
            .map(|(value, _)| value)
    }

    /// When the clock alone will change the formula that was evaluated last.
    pub fn next_change(&self) -> Time {
        self.motion.interpreter.next_change
    }

    /// Evaluates a formula without placing anything first. Also returns when the clock alone will
    /// change its value.
    pub(super) fn eval_as_placed(
        &mut self,
        formula: &Formula,
        now: Time,
        own: Option<OwnReadings>,
        stream: &mut Stream,
    ) -> Result<(Value, Time), Box<Diagnostic>> {
        let Motion {
            model,
            interpreter,
            placed,
            history,
            ..
        } = &mut *self.motion;
        let env = SceneEnv {
            flow: self.flow,
            dynamics: self.dynamics,
            now,
            model,
            placed,
            history,
            own,
        };
        let value = interpreter.eval(
            &formula.node,
            formula.span,
            &env,
            Bindings::default(),
            stream,
        );
        let value = value.map_err(|error| with_sim_time(*error, now))?;
        Ok((value, interpreter.next_change))
    }

    /// The value of each thing as formulas read it, and of each of the scene's readings.
    pub fn values(&mut self, now: Time) -> Result<(Vec<Value>, Vec<Value>), Box<Diagnostic>> {
        self.place(now)?;
        let Motion {
            model,
            placed,
            history,
            ..
        } = &*self.motion;
        let env = SceneEnv {
            flow: self.flow,
            dynamics: self.dynamics,
            now,
            model,
            placed,
            history,
            own: None,
        };
        let things = (0..placed.len() as u32).map(|id| env.placed(ThingId(id)));
        let readings = (0..model.scene.readings.len() as u32).map(|id| env.reading(ReadingId(id)));
        Ok((things.collect(), readings.collect()))
    }
}

/// The environment in which scene formulas are evaluated.
pub(super) struct SceneEnv<'v> {
    pub flow: &'v dyn Env,
    pub dynamics: &'v dyn Simulated,
    pub now: Time,
    pub model: &'v Model,
    pub placed: &'v [Placed],
    pub history: &'v FrameHistory,
    pub own: Option<OwnReadings<'v>>,
}

impl Env for SceneEnv<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        self.flow.var(var)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        if state.is_continuous() {
            self.flow.progress(element, self.now)
        } else {
            self.flow.live(element, state)
        }
    }

    fn live_of_key(&self, rack: ElementId, state: State, key: &Value) -> Value {
        self.flow.live_of_key(rack, state, key)
    }

    fn placed(&self, thing: ThingId) -> Value {
        let own = self.model.scene.things[thing.index()].role.shape();
        let given = self.dynamics.shape(thing);
        Value::placed(&self.placed[thing.index()].world, given.as_ref().or(own))
    }

    fn reading(&self, reading: ReadingId) -> Value {
        let (thing, reading) = self.model.scene.readings[reading.index()];
        let per_frame = || self.history.read(&self.model.scene, thing, reading);
        self.dynamics
            .read(thing, reading)
            .or_else(per_frame)
            .unwrap_or(Value::Missing)
    }

    fn own(&self, reading: Reading) -> Value {
        self.own
            .and_then(|own| own(reading))
            .unwrap_or(Value::Missing)
    }
}
