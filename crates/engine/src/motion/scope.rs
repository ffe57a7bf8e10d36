//! What the formulas of a scene can see: the flow, the things and the engines that step.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, dated};
use diorama_ir::{
    ElementId, Formula, Model, Reading, ReadingId, State, ThingId, Time, Value, VarId,
};

use super::memory::Memory;
use super::{Motion, Placed};
use crate::dynamics::{Dynamics, Simulated};

/// What `self` has.
pub type Own<'o> = &'o dyn Fn(Reading) -> Option<Value>;

/// Works out formulas at any clock time, while the flow and the engines hold still.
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

    /// Puts everything where it is at `now`. Gives when the clock alone will next move something at a stroke.
    pub fn place(&mut self, now: Time) -> Result<Time, Box<Diagnostic>> {
        self.place_some(&self.motion.needs.all.clone(), now)
    }

    /// The same for the things that a formula reads.
    pub(super) fn place_for(
        &mut self,
        formula: &Formula,
        now: Time,
    ) -> Result<Time, Box<Diagnostic>> {
        let needed = self.motion.needs.of(formula, &self.motion.model.scene);
        self.place_some(&needed, now)
    }

    fn place_some(&mut self, movers: &[u32], now: Time) -> Result<Time, Box<Diagnostic>> {
        if self.placed_for.replace(now) != Some(now) {
            self.motion.look += 1;
        }
        self.motion.update(movers, self.flow, self.dynamics, now)
    }

    /// Keeps what the next frame goes by. Gives when that is, unless nothing needs it.
    pub fn remember(mut self, now: Time) -> Result<Option<Time>, Box<Diagnostic>> {
        let needed = self.motion.needs.remembered.clone();
        let fps = self.motion.model.run.fps;
        self.place_some(&needed, now)?;
        self.motion.memory.keep(&self.motion.placed, now);
        let next = Time::from_seconds(((now.seconds() * fps).round() + 1.0) / fps);
        Ok((!needed.is_empty()).then_some(next.max(now + Time::TICK)))
    }

    /// For when an engine shows its things elsewhere, at the same time.
    pub fn forget_places(&mut self) {
        self.placed_for = None;
    }

    /// By thing.
    pub fn placed(&mut self, now: Time) -> Result<&[Placed], Box<Diagnostic>> {
        self.place(now)?;
        Ok(&self.motion.placed)
    }

    /// For a distribution to be drawn once for good, give a fresh copy of the same stream each time.
    pub fn eval(
        &mut self,
        formula: &Formula,
        now: Time,
        own: Option<Own>,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        if let Some(value) = formula.constant() {
            return Ok(value.clone());
        }
        self.place_for(formula, now)?;
        self.eval_as_placed(formula, now, own, stream)
            .map(|(value, _)| value)
    }

    /// When the clock alone will change the formula that was worked out last.
    pub fn next_change(&self) -> Time {
        self.motion.machine.next_change
    }

    /// Moves nothing first. Also gives when the clock alone will change the value.
    pub(super) fn eval_as_placed(
        &mut self,
        formula: &Formula,
        now: Time,
        own: Option<Own>,
        stream: &mut Stream,
    ) -> Result<(Value, Time), Box<Diagnostic>> {
        let Motion {
            model,
            machine,
            placed,
            memory,
            ..
        } = &mut *self.motion;
        let view = View {
            flow: self.flow,
            dynamics: self.dynamics,
            now,
            model,
            placed,
            memory,
            own,
        };
        let value = machine.eval(
            &formula.node,
            formula.span,
            &view,
            Bindings::default(),
            stream,
        );
        Ok((
            value.map_err(|stop| dated(*stop, now))?,
            machine.next_change,
        ))
    }

    /// Each thing as formulas read it, and each of the scene's readings.
    pub fn values(&mut self, now: Time) -> Result<(Vec<Value>, Vec<Value>), Box<Diagnostic>> {
        self.place(now)?;
        let Motion {
            model,
            placed,
            memory,
            ..
        } = &*self.motion;
        let view = View {
            flow: self.flow,
            dynamics: self.dynamics,
            now,
            model,
            placed,
            memory,
            own: None,
        };
        let things = (0..placed.len() as u32).map(|id| view.placed(ThingId(id)));
        let readings = (0..model.scene.readings.len() as u32).map(|id| view.reading(ReadingId(id)));
        Ok((things.collect(), readings.collect()))
    }
}

pub(super) struct View<'v> {
    pub flow: &'v dyn Env,
    pub dynamics: &'v dyn Simulated,
    pub now: Time,
    pub model: &'v Model,
    pub placed: &'v [Placed],
    pub memory: &'v Memory,
    pub own: Option<Own<'v>>,
}

impl Env for View<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        self.flow.var(var)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        if state == State::Progress {
            self.flow.progress(element, self.now)
        } else {
            self.flow.live(element, state)
        }
    }

    fn placed(&self, thing: ThingId) -> Value {
        let own = self.model.scene.things[thing.index()].role.shape();
        let given = self.dynamics.shape(thing);
        Value::placed(&self.placed[thing.index()].world, given.as_ref().or(own))
    }

    fn reading(&self, reading: ReadingId) -> Value {
        let (thing, reading) = self.model.scene.readings[reading.index()];
        let remembered = || self.memory.read(&self.model.scene, thing, reading);
        self.dynamics
            .read(thing, reading)
            .or_else(remembered)
            .unwrap_or(Value::Missing)
    }

    fn own(&self, reading: Reading) -> Value {
        self.own
            .and_then(|own| own(reading))
            .unwrap_or(Value::Missing)
    }
}
