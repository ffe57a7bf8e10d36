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
use super::desire::Moment;
use super::flock::Flock;
use super::grid::CHUNK;
use super::measures::Measures;
use super::member::{Gait, Member, Traits};
use super::outlook::{Interests, Outlook, Own, Term, View};
use super::rules::{Rules, Turn};
use super::solid::Solid;
use super::steering::Steering;
use super::traits::TraitTerms;
use super::wish::{self, Wish};
use crate::motion::Scope;

/// The most members in a cube as wide as their sight. Each looks at all the others, so more would take for ever.
const MAX_IN_SIGHT: usize = 20_000;
/// In metres.
const FURTHEST: f64 = 1e12;

pub struct Crowd<'a> {
    model: &'a Model,
    source: &'a ir::Crowd,
    gait: Gait,
    seed: u64,
    /// What `velocity` and `with` read, and what all else does.
    first_interests: Interests,
    interests: Interests,
    /// That of the last step.
    outlook: Outlook,
    /// Each with its place.
    first_attributes: Vec<(usize, Term<'a>)>,
    first_velocity: Term<'a>,
    trait_terms: TraitTerms<'a>,
    ground_term: Option<Term<'a>>,
    shape: Option<Term<'a>>,
    color: Option<Term<'a>>,
    wishes: Vec<Wish<'a>>,
    rules: Rules<'a>,

    flock: Flock,
    attributes: Attributes,
    /// By index, or one for all.
    traits: Vec<Traits>,
    ground: Option<Arc<[Solid]>>,
    /// How far the members are from the start of the flock's last step to its end.
    share: f64,
    /// Of those two.
    measures: [Measures; 2],
}

/// So many for each member, by index.
#[derive(Default)]
struct Attributes {
    each: usize,
    values: Vec<Value>,
}

impl Attributes {
    fn of(&self, index: u32) -> &[Value] {
        &self.values[index as usize * self.each..][..self.each]
    }

    fn own<'o>(&'o self, member: &'o Member, gait: Gait) -> Option<Own<'o>> {
        Some(Own {
            member,
            attributes: self.of(member.index),
            gait,
        })
    }
}

impl<'a> Crowd<'a> {
    fn thing(&self) -> &'a ir::Thing {
        &self.model.scene.things[self.source.thing.index()]
    }

    pub(super) fn look(&self, scope: &mut Scope, now: Time) -> Result<Outlook, Box<Diagnostic>> {
        self.interests.look(scope, now, self.thing().span)
    }

    /// Something of each member, by index. Of several faults it gives that of the lowest.
    fn of_each<T: Send>(
        &self,
        outlook: &Outlook,
        work: impl Fn(&View, &mut Interpreter) -> Result<T, Box<Diagnostic>> + Sync,
    ) -> Result<Vec<T>, Box<Diagnostic>> {
        let places = self.flock.places().par_iter().with_min_len(CHUNK);
        let each = places.map_init(
            || Interpreter::new(self.model),
            |machine, &place| {
                let own = self
                    .attributes
                    .own(&self.flock.after[place as usize], self.gait);
                work(&View { outlook, own }, machine)
            },
        );
        each.collect::<Vec<_>>().into_iter().collect()
    }

    fn update_traits_and_ground(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let view = View { outlook, own: None };
        let machine = &mut Interpreter::new(self.model);
        if self.traits.is_empty() || self.trait_terms.terms().any(|term| term.changes) {
            self.traits = match self.trait_terms.terms().any(|term| term.is_personal) {
                true => self.of_each(outlook, |view, machine| {
                    self.trait_terms.eval(view, machine)
                })?,
                false => vec![self.trait_terms.eval(&view, machine)?],
            };
        }
        if let Some(term) = self
            .ground_term
            .as_ref()
            .filter(|term| term.changes || self.ground.is_none())
        {
            self.ground = wish::solids(&term.value(&view, machine)?);
        }
        Ok(())
    }

    /// Ends a step of the flock. `mind` gives what becomes of one member.
    fn steer(
        &mut self,
        outlook: &Outlook,
        step: u64,
        mind: impl Fn(
            &[Wish],
            &mut Steering,
            &View,
            &mut Interpreter,
        ) -> Result<Member, Box<Diagnostic>>
        + Sync,
    ) -> Result<(), Box<Diagnostic>> {
        let model = self.model;
        let gait = self.gait;
        let wishes = &self.wishes;
        let attributes = &self.attributes;
        let mind = &mind;
        let moment = Moment {
            gait,
            step,
            now: outlook.now.seconds(),
            seconds: 1.0 / model.run.fps,
            seed: self.seed,
        };
        self.flock.steer(&moment, &self.traits, || {
            let mut machine = Interpreter::new(model);
            move |steering: &mut Steering| {
                let view = View {
                    outlook,
                    own: attributes.own(steering.member(), gait),
                };
                mind(wishes, steering, &view, &mut machine)
            }
        })
    }

    /// Runs the rules, and then works out where the members will be a frame later.
    pub(super) fn step(
        &mut self,
        mut outlook: Outlook,
        step: u64,
        assigned: &mut Assigned,
    ) -> Result<(), Box<Diagnostic>> {
        self.run_rules(&mut outlook, step, assigned)?;
        self.update_traits_and_ground(&outlook)?;
        let view = View {
            outlook: &outlook,
            own: None,
        };
        let machine = &mut Interpreter::new(self.model);
        self.wishes
            .iter_mut()
            .try_for_each(|wish| wish.prepare(&view, machine))?;
        let sight = || {
            self.traits
                .iter()
                .map(|traits| traits.sight)
                .fold(0.0, f64::max)
        };
        let reach = self
            .wishes
            .iter()
            .filter_map(Wish::reach)
            .reduce(f64::max)
            .map(|reach| reach.min(sight()));
        self.flock.turn_over(reach);
        let thing = self.thing();
        let ground = self.ground.clone();
        if reach.is_some() && self.flock.grid.has_cell_with_more_than(MAX_IN_SIGHT) {
            let message = format!(
                "more than the limit of 20,000 members of `{}` are in sight of each other",
                thing.name
            );
            let stop = Diagnostic::error(Code::Limit, message).label(thing.span, "");
            return Err(view.blame(
                stop.help("spread them out, or shorten their `sight`")
                    .into(),
            ));
        }
        self.steer(&outlook, step, |wishes, steering, view, machine| {
            wishes
                .iter()
                .try_for_each(|wish| wish.add_to(steering, view, machine))?;
            let member = steering.advance(ground.as_deref());
            if is_in_range(&member.position) {
                return Ok(member);
            }
            let stop = Diagnostic::error(Code::Limit, "the step leads out of all bounds")
                .label(thing.span, "");
            Err(view.blame(stop.help("lower the `speed`, or the weights").into()))
        })?;
        self.measures = [std::mem::take(&mut self.measures[1]), Measures::default()];
        self.outlook = outlook;
        Ok(())
    }

    fn run_rules(
        &mut self,
        outlook: &mut Outlook,
        step: u64,
        assigned: &mut Assigned,
    ) -> Result<(), Box<Diagnostic>> {
        if self.rules.is_empty() {
            return Ok(());
        }
        let rules = &self.rules;
        let flock = &self.flock;
        let each = self.attributes.each;
        let model = self.model;
        let gait = self.gait;
        if rules.assign_vars {
            let desk = &mut (outlook, assigned);
            let machine = &mut Interpreter::new(model);
            return flock
                .places()
                .iter()
                .enumerate()
                .try_for_each(|(index, &place)| {
                    let attributes = &mut self.attributes.values[index * each..][..each];
                    rules.run(
                        Turn {
                            desk,
                            machine,
                            member: &flock.after[place as usize],
                            attributes,
                            gait,
                        },
                        step,
                    )
                });
        }
        let chunks = self
            .attributes
            .values
            .par_chunks_mut(CHUNK * each.max(1))
            .zip(flock.places().par_chunks(CHUNK));
        let outcomes = chunks.map(|(values, places)| {
            let desk = &mut &*outlook;
            let machine = &mut Interpreter::new(model);
            values
                .chunks_mut(each)
                .zip(places)
                .try_for_each(|(attributes, &place)| {
                    rules.run(
                        Turn {
                            desk,
                            machine,
                            member: &flock.after[place as usize],
                            attributes,
                            gait,
                        },
                        step,
                    )
                })
        });
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    /// A run that ends within a frame ends the frame there.
    pub(super) fn move_to(&mut self, share: f64, is_last: bool) {
        self.share = share;
        if is_last && share < 1.0 {
            let Flock { before, after, .. } = &mut self.flock;
            for (after, before) in after.iter_mut().zip(before) {
                *after = before.toward(after, share);
            }
            self.share = 1.0;
            self.measures[1] = Measures::default();
        }
    }
}

fn is_in_range(vector: &DVec3) -> bool {
    vector.abs().cmple(DVec3::splat(FURTHEST)).all()
}
