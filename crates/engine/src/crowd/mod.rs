//! Crowds. Once a frame, all members are steered from the same old state to the next; between frames they go straight.
//!
//! `flock` and the modules that it uses know no formulas. `one` joins them to the formulas of a model.

mod desire;
mod flock;
mod force;
mod grid;
mod measures;
mod member;
mod one;
mod outlook;
mod rules;
mod solid;
mod steering;
mod traits;
mod wish;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_geometry::Placement;
use diorama_ir::{Model, Reading, ThingId, Time, Value, VarId};
use foldhash::HashMap;
use indexmap::IndexMap;

pub use self::force::{Steered, Steerer};
pub use self::one::{Appearance, Crowd};
use self::outlook::Outlook;
use super::dynamics::Dynamics;
use super::motion::{Motion, Scope};

/// What the rules of crowds have assigned to `var`s, and the flow has yet to take over.
pub type Assigned = IndexMap<VarId, Value>;

/// What each crowd sees at the start of a frame.
pub struct Outlooks(Vec<Outlook>);

pub struct Crowds<'a> {
    model: &'a Model,
    pub all: Vec<Crowd<'a>>,
    /// For a crowd its place in `all`, and for a member its index too.
    things: HashMap<ThingId, (usize, Option<u32>)>,
    now: Time,
    /// How many frames have been begun.
    frames: u64,
    pub assigned: Assigned,
}

/// How many threads the crowds of a model can keep busy.
pub fn max_threads(model: &Model) -> usize {
    model
        .scene
        .crowds
        .iter()
        .map(|crowd| (crowd.count as usize).div_ceil(grid::CHUNK))
        .max()
        .unwrap_or(1)
}

/// Starts the crowds in stages, since what each stage reads may rest on the one before.
pub fn start<'a>(
    dynamics: &mut Dynamics<'a>,
    model: &'a Model,
    replication: u32,
    motion: &mut Motion<'a>,
    flow: &dyn Env,
) -> Result<(), Box<Diagnostic>> {
    dynamics.crowds = Crowds::new(model, replication, &mut Scope::new(motion, flow, dynamics))?;
    let Some(crowds) = &dynamics.crowds else {
        return Ok(());
    };
    let outlooks = crowds.first_look(&mut Scope::new(motion, flow, dynamics))?;
    dynamics
        .crowds
        .as_mut()
        .map(|crowds| crowds.draw(outlooks))
        .transpose()?;
    let Some(crowds) = &dynamics.crowds else {
        return Ok(());
    };
    let outlooks = crowds.look(&mut Scope::new(motion, flow, dynamics))?;
    dynamics
        .crowds
        .as_mut()
        .map_or(Ok(()), |crowds| crowds.settle(outlooks))
}

impl<'a> Crowds<'a> {
    /// The members stand at their points, so that all else that they start with can read those.
    fn new(
        model: &'a Model,
        replication: u32,
        scope: &mut Scope,
    ) -> Result<Option<Crowds<'a>>, Box<Diagnostic>> {
        let mut all = Vec::new();
        let mut things = HashMap::default();
        for (place, crowd) in model.scene.crowds.iter().enumerate() {
            all.push(Crowd::new(model, crowd, replication, scope)?);
            things.insert(crowd.thing, (place, None));
            things.extend(
                crowd
                    .named
                    .iter()
                    .map(|&(thing, index)| (thing, (place, Some(index)))),
            );
        }
        let assigned = Assigned::default();
        Ok((!all.is_empty()).then_some(Crowds {
            model,
            all,
            things,
            now: Time::ZERO,
            frames: 0,
            assigned,
        }))
    }

    fn first_look(&self, scope: &mut Scope) -> Result<Outlooks, Box<Diagnostic>> {
        self.all
            .iter()
            .map(|crowd| crowd.first_look(scope))
            .collect::<Result<_, _>>()
            .map(Outlooks)
    }

    fn draw(&mut self, outlooks: Outlooks) -> Result<(), Box<Diagnostic>> {
        self.all
            .iter_mut()
            .zip(outlooks.0)
            .try_for_each(|(crowd, outlook)| crowd.draw(&outlook))
    }

    fn settle(&mut self, outlooks: Outlooks) -> Result<(), Box<Diagnostic>> {
        self.all
            .iter_mut()
            .zip(outlooks.0)
            .try_for_each(|(crowd, outlook)| crowd.settle(outlook))
    }

    pub fn next_step(&self) -> Time {
        self.model.run.step_after(self.now)
    }

    /// It falls on a step, to the tick.
    fn start_of_frame(&self, frame: u64) -> Time {
        Time::from_seconds(
            frame as f64 * f64::from(self.model.run.substeps) / self.model.run.step_rate(),
        )
    }

    fn look(&self, scope: &mut Scope) -> Result<Outlooks, Box<Diagnostic>> {
        let now = self.start_of_frame(self.frames);
        self.all
            .iter()
            .map(|crowd| crowd.look(scope, now))
            .collect::<Result<_, _>>()
            .map(Outlooks)
    }

    /// The first half of a step to `now`. There is something to see only if that step begins a frame.
    pub fn prepare(
        &self,
        now: Time,
        scope: &mut Scope,
    ) -> Result<Option<Outlooks>, Box<Diagnostic>> {
        (now > self.start_of_frame(self.frames))
            .then(|| self.look(scope))
            .transpose()
    }

    /// The second half.
    pub fn advance(
        &mut self,
        now: Time,
        is_last: bool,
        outlooks: Option<Outlooks>,
    ) -> Result<(), Box<Diagnostic>> {
        if let Some(Outlooks(outlooks)) = outlooks {
            for (crowd, mut outlook) in self.all.iter_mut().zip(outlooks) {
                outlook.vars.extend(
                    self.assigned
                        .iter()
                        .map(|(var, value)| (*var, value.clone())),
                );
                crowd.step(outlook, self.frames, &mut self.assigned)?;
            }
            self.frames += 1;
        }
        self.now = now;
        let share = self.share_at(now);
        for crowd in self.all.iter_mut() {
            crowd.move_to(share, is_last);
        }
        Ok(())
    }

    /// How far a time is through the frame under way.
    pub fn share_at(&self, time: Time) -> f64 {
        let from = self.start_of_frame(self.frames.saturating_sub(1));
        let to = self.start_of_frame(self.frames);
        if time >= to {
            1.0
        } else {
            (time - from).seconds() / (to - from).seconds()
        }
    }

    pub fn placement(&self, thing: ThingId) -> Option<Placement> {
        let &(place, index) = self.things.get(&thing)?;
        Some(self.all[place].placement(index))
    }

    pub fn read(&self, thing: ThingId, reading: Reading) -> Option<Value> {
        let &(place, index) = self.things.get(&thing)?;
        self.all[place].read(index, reading)
    }
}
