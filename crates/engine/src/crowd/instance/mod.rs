//! One crowd of a replication: its formulas, and the flock that they steer.

mod readings;
mod start;

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::Interpreter;
use diorama_ir::{self as ir, Model, Time, Value};
use glam::DVec3;
use rayon::prelude::*;

pub use self::readings::Appearance;
use super::Assigned;
use super::collider::Collider;
use super::desire::StepContext;
use super::flock::Flock;
use super::grid::CHUNK;
use super::inputs::{CrowdEnv, MemberFormula, Own, ReadSet, StepInputs};
use super::measures::Measures;
use super::member::{Locomotion, Member, Traits};
use super::rules::{RuleRunner, Rules, WritableVars};
use super::steering::Steering;
use super::traits::TraitFormulas;
use super::weighted_desire::{self, WeightedDesire};
use crate::motion::Scope;

/// The most members in a cube as wide as their sight. Each looks at all the others, so more would
/// take for ever.
const MAX_IN_SIGHT: usize = 20_000;
/// The greatest coordinate that a member may have, in metres.
const MAX_COORDINATE: f64 = 1e12;

/// One crowd in one replication.
pub struct Crowd<'a> {
    model: &'a Model,
    source: &'a ir::Crowd,
    locomotion: Locomotion,
    /// The seed of the members' wandering.
    seed: u64,
    /// What `velocity` and `with` read, which are evaluated once at the start.
    initial_read_set: ReadSet,
    /// What the formulas read that are evaluated at each step.
    read_set: ReadSet,
    /// The inputs of the last step.
    inputs: StepInputs,
    /// The formula for each attribute's first value, with the attribute's index.
    initial_attributes: Vec<(usize, MemberFormula<'a>)>,
    initial_velocity: MemberFormula<'a>,
    trait_formulas: TraitFormulas<'a>,
    ground_formula: Option<MemberFormula<'a>>,
    shape: Option<MemberFormula<'a>>,
    color: Option<MemberFormula<'a>>,
    weighted_desires: Vec<WeightedDesire<'a>>,
    rules: Rules<'a>,

    flock: Flock,
    attributes: Attributes,
    /// The traits of each member by index, or one entry for all.
    traits: Vec<Traits>,
    ground: Option<Arc<[Collider]>>,
    /// How far the members are through the flock's last step, from 0 to 1.
    fraction: f64,
    /// The readings of the whole crowd at the start of that step, and at its end.
    measures: [Measures; 2],
}

/// The attributes of all members, by index.
#[derive(Default)]
struct Attributes {
    /// How many attributes a member has.
    per_member: usize,
    values: Vec<Value>,
}

impl Attributes {
    fn of(&self, index: u32) -> &[Value] {
        &self.values[index as usize * self.per_member..][..self.per_member]
    }

    /// A member with its attributes, as `self`.
    fn own<'o>(&'o self, member: &'o Member, locomotion: Locomotion) -> Option<Own<'o>> {
        Some(Own {
            member,
            attributes: self.of(member.index),
            locomotion,
        })
    }
}

impl<'a> Crowd<'a> {
    fn thing(&self) -> &'a ir::Thing {
        &self.model.scene.things[self.source.thing.index()]
    }

    /// Captures the inputs of the step that starts at `now`.
    pub(super) fn capture(
        &self,
        scope: &mut Scope,
        now: Time,
    ) -> Result<StepInputs, Box<Diagnostic>> {
        self.read_set.capture(scope, now, self.thing().span)
    }

    /// Computes something for each member in parallel, by index. Of several errors, it returns that
    /// of the lowest index.
    fn map_members<T: Send>(
        &self,
        inputs: &StepInputs,
        work: impl Fn(&CrowdEnv, &mut Interpreter) -> Result<T, Box<Diagnostic>> + Sync,
    ) -> Result<Vec<T>, Box<Diagnostic>> {
        let ranks = self.flock.ranks().par_iter().with_min_len(CHUNK);
        let per_member = ranks.map_init(
            || Interpreter::new(self.model),
            |interpreter, &rank| {
                let own = self
                    .attributes
                    .own(&self.flock.after[rank as usize], self.locomotion);
                work(&CrowdEnv { inputs, own }, interpreter)
            },
        );
        per_member.collect::<Vec<_>>().into_iter().collect()
    }

    /// Evaluates the traits and the ground, at the start and then whenever they may have changed.
    fn update_traits_and_ground(&mut self, inputs: &StepInputs) -> Result<(), Box<Diagnostic>> {
        let env = CrowdEnv { inputs, own: None };
        let interpreter = &mut Interpreter::new(self.model);
        let formulas = &self.trait_formulas;
        if self.traits.is_empty() || formulas.terms().any(|term| term.varies_in_time) {
            self.traits = if formulas.terms().any(|term| term.varies_by_member) {
                self.map_members(inputs, |env, interpreter| formulas.eval(env, interpreter))?
            } else {
                vec![formulas.eval(&env, interpreter)?]
            };
        }
        if let Some(term) = &self.ground_formula
            && (term.varies_in_time || self.ground.is_none())
        {
            self.ground = weighted_desire::colliders(&term.value(&env, interpreter)?);
        }
        Ok(())
    }

    /// Finishes a step of the flock. `decide` returns the next state of one member.
    fn steer(
        &mut self,
        inputs: &StepInputs,
        step: u64,
        decide: impl Fn(
            &[WeightedDesire],
            &mut Steering,
            &CrowdEnv,
            &mut Interpreter,
        ) -> Result<Member, Box<Diagnostic>>
        + Sync,
    ) -> Result<(), Box<Diagnostic>> {
        let model = self.model;
        let locomotion = self.locomotion;
        let weighted_desires = &self.weighted_desires;
        let attributes = &self.attributes;
        let decide = &decide;
        let context = StepContext {
            locomotion,
            step,
            now: inputs.now.seconds(),
            seconds: 1.0 / model.run.fps,
            seed: self.seed,
        };
        self.flock.steer(&context, &self.traits, || {
            let mut interpreter = Interpreter::new(model);
            move |steering: &mut Steering| {
                let env = CrowdEnv {
                    inputs,
                    own: attributes.own(steering.member(), locomotion),
                };
                decide(weighted_desires, steering, &env, &mut interpreter)
            }
        })
    }

    /// Runs the rules, and then computes where the members will be a frame later.
    pub(super) fn step(
        &mut self,
        mut inputs: StepInputs,
        step: u64,
        assigned: &mut Assigned,
    ) -> Result<(), Box<Diagnostic>> {
        self.run_rules(&mut inputs, step, assigned)?;
        self.update_traits_and_ground(&inputs)?;
        let env = CrowdEnv {
            inputs: &inputs,
            own: None,
        };
        let interpreter = &mut Interpreter::new(self.model);
        for weighted_desire in &mut self.weighted_desires {
            weighted_desire.prepare(&env, interpreter)?;
        }
        let sight = || {
            self.traits
                .iter()
                .map(|traits| traits.sight)
                .fold(0.0, f64::max)
        };
        let reach = self
            .weighted_desires
            .iter()
            .filter_map(WeightedDesire::reach)
            .reduce(f64::max)
            .map(|reach| reach.min(sight()));
        self.flock.begin_step(reach);
        let thing = self.thing();
        let ground = self.ground.clone();
        if reach.is_some() && self.flock.grid.has_cell_with_more_than(MAX_IN_SIGHT) {
            let message = format!(
                "more than the limit of 20,000 members of `{}` are in sight of each other",
                thing.name
            );
            let error = Diagnostic::error(Code::Limit, message)
                .label(thing.span, "")
                .help("spread them out, or shorten their `sight`");
            return Err(env.add_context(error.into()));
        }
        self.steer(
            &inputs,
            step,
            |weighted_desires, steering, env, interpreter| {
                for weighted_desire in weighted_desires {
                    weighted_desire.add_to(steering, env, interpreter)?;
                }
                let member = steering.advance(ground.as_deref());
                if is_in_range(&member.position) {
                    return Ok(member);
                }
                let error = Diagnostic::error(Code::Limit, "the step leads out of all bounds")
                    .label(thing.span, "");
                Err(env.add_context(error.help("lower the `speed`, or the weights").into()))
            },
        )?;
        self.measures = [std::mem::take(&mut self.measures[1]), Measures::default()];
        self.inputs = inputs;
        Ok(())
    }

    /// Runs the rules for each member: in parallel, unless they assign `var`s.
    fn run_rules(
        &mut self,
        inputs: &mut StepInputs,
        step: u64,
        assigned: &mut Assigned,
    ) -> Result<(), Box<Diagnostic>> {
        if self.rules.is_empty() {
            return Ok(());
        }
        let rules = &self.rules;
        let flock = &self.flock;
        let per_member = self.attributes.per_member;
        let model = self.model;
        let locomotion = self.locomotion;
        if rules.assign_vars {
            let store = &mut WritableVars { inputs, assigned };
            let interpreter = &mut Interpreter::new(model);
            for (index, &rank) in flock.ranks().iter().enumerate() {
                let member = &flock.after[rank as usize];
                let attributes = &mut self.attributes.values[index * per_member..][..per_member];
                let runner = RuleRunner {
                    store,
                    interpreter,
                    member,
                    attributes,
                    locomotion,
                };
                rules.run(runner, step)?;
            }
            return Ok(());
        }
        let chunks = self
            .attributes
            .values
            .par_chunks_mut(CHUNK * per_member.max(1))
            .zip(flock.ranks().par_chunks(CHUNK));
        let results = chunks.map(|(values, ranks)| {
            let store = &mut &*inputs;
            let interpreter = &mut Interpreter::new(model);
            for (attributes, &rank) in values.chunks_mut(per_member).zip(ranks) {
                let member = &flock.after[rank as usize];
                let runner = RuleRunner {
                    store,
                    interpreter,
                    member,
                    attributes,
                    locomotion,
                };
                rules.run(runner, step)?;
            }
            Ok(())
        });
        results.collect::<Vec<_>>().into_iter().collect()
    }

    /// Moves the members to a fraction of the frame. A run that ends within a frame ends the frame
    /// there.
    pub(super) fn move_to(&mut self, fraction: f64, is_last: bool) {
        self.fraction = fraction;
        if is_last && fraction < 1.0 {
            let Flock { before, after, .. } = &mut self.flock;
            for (after, before) in after.iter_mut().zip(before) {
                *after = before.interpolate(after, fraction);
            }
            self.fraction = 1.0;
            self.measures[1] = Measures::default();
        }
    }
}

/// Whether a vector is finite, and within [`MAX_COORDINATE`] along each axis.
fn is_in_range(vector: &DVec3) -> bool {
    vector.abs().cmple(DVec3::splat(MAX_COORDINATE)).all()
}
