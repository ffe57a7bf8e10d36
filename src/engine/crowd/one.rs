//! One crowd of a replication: its formulas, and the flock that they steer.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use rayon::prelude::*;

use super::Assigned;
use super::desire::Moment;
use super::flock::Flock;
use super::grid::CHUNK;
use super::measures::Measures;
use super::member::{Gait, Member, Traits};
use super::outlook::{Interests, Outlook, Own, Term, View};
use super::rules::{Rules, Turn};
use super::solid::Solid;
use super::steering::{Steering, Stranded};
use super::traits::TraitTerms;
use super::wish::{self, Wish};
use crate::diagnostic::Diagnostic;
use crate::engine::formula::{Machine, fault};
use crate::engine::motion::Scope;
use crate::engine::random::Stream;
use crate::geometry::{Placement, Shape};
use crate::ir::{self, Model, Node, Reading, Time, Value};

/// The most members in a cube as wide as their sight. Each looks at all the others, so more would take for ever.
const MOST_IN_SIGHT: usize = 20_000;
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
        Some(Own { member, attributes: self.of(member.index), gait })
    }
}

/// A member as a film shows it.
pub struct Appearance {
    pub placement: Placement,
    pub velocity: DVec3,
    pub radius: f64,
    pub shape: Option<Arc<Shape>>,
    pub color: Option<[u8; 3]>,
}

impl<'a> Crowd<'a> {
    pub(super) fn new(
        model: &'a Model,
        source: &'a ir::Crowd,
        replication: u32,
        scope: &mut Scope,
    ) -> Result<Crowd<'a>, Box<Diagnostic>> {
        let name = &model.scene.things[source.thing.index()].name;
        let stream = |field: &str| Stream::new(model.run.seed, replication, &[name, field]);
        let mut interests = Interests::default();
        let rules = Rules::new(model, source.thing, replication, &mut interests);
        let trait_terms = TraitTerms::new(&source.traits, stream);
        let optional = [&source.ground, &source.shape, &source.color].into_iter().flatten();
        let of_wishes = source.wishes.iter().flat_map(|wish| [&wish.weight, &wish.desires]);
        let formulas = trait_terms.terms().map(|term| term.formula).chain(optional).chain(of_wishes);
        formulas.for_each(|formula| interests.add(&formula.node, model));
        let (mut of_points, mut first_interests) = (Interests::default(), Interests::default());
        of_points.add(&source.at.node, model);
        source
            .attributes
            .iter()
            .map(|attribute| &attribute.first)
            .chain([&source.velocity])
            .for_each(|formula| first_interests.add(&formula.node, model));

        let (mut wishes, mut slots) = (Vec::new(), 0);
        for (wish, number) in source.wishes.iter().zip(0..) {
            let wish = Wish::new(wish, slots, &stream("desires").branch(number));
            slots = wish.slots.end;
            wishes.push(wish);
        }
        let view = View { outlook: &of_points.look(scope, Time::ZERO, source.at.span)?, own: None };
        let points = match view.work_out(&source.at, &mut Machine::new(model), &mut stream("at"))? {
            Value::List(points) => points.iter().map(|point| point.point().filter(is_in_range)).collect(),
            _ => None,
        };
        let points: Vec<DVec3> =
            points.ok_or_else(|| fault(source.at.span, "`at` has a point that is too far out, or has no value"))?;
        let members = points.iter().zip(0..).map(|(at, index)| Member::new(index, source.base.point(*at), DVec3::ZERO));
        let term = |formula: &'a Option<ir::Formula>, field| Some(Term::new(formula.as_ref()?, stream(field)));
        let first = |attribute: &'a ir::MemberAttribute| {
            let stream = Stream::new(model.run.seed, replication, &[name, "with", &attribute.name]);
            (attribute.place as usize, Term::new(&attribute.first, stream))
        };
        Ok(Crowd {
            model,
            source,
            gait: Gait { is_flying: source.is_flying, is_banking: source.is_banking },
            seed: stream("wander").bits(),
            first_interests,
            interests,
            outlook: Outlook::default(),
            first_attributes: source.attributes.iter().map(first).collect(),
            first_velocity: Term::new(&source.velocity, stream("velocity")),
            trait_terms,
            ground_term: term(&source.ground, "ground"),
            shape: term(&source.shape, "shape"),
            color: term(&source.color, "color"),
            wishes,
            rules,
            flock: Flock::new(members.collect(), slots),
            attributes: Attributes::default(),
            traits: Vec::new(),
            ground: None,
            share: 1.0,
            measures: Default::default(),
        })
    }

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
        work: impl Fn(&View, &mut Machine) -> Result<T, Box<Diagnostic>> + Sync,
    ) -> Result<Vec<T>, Box<Diagnostic>> {
        let places = self.flock.places().par_iter().with_min_len(CHUNK);
        let each = places.map_init(
            || Machine::new(self.model),
            |machine, &place| {
                let own = self.attributes.own(&self.flock.after[place as usize], self.gait);
                work(&View { outlook, own }, machine)
            },
        );
        each.collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn first_look(&self, scope: &mut Scope) -> Result<Outlook, Box<Diagnostic>> {
        self.first_interests.look(scope, Time::ZERO, self.thing().span)
    }

    /// Gives the members their first velocities and attributes. Either may read the other.
    pub(super) fn draw(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        self.measures = Default::default();
        if self.source.velocity.node.any(&|node| matches!(node, Node::Own(Reading::Attribute(_)))) {
            self.draw_attributes(outlook).and_then(|()| self.draw_velocities(outlook))
        } else {
            self.draw_velocities(outlook).and_then(|()| self.draw_attributes(outlook))
        }
    }

    /// Puts the members on the ground, and out of obstacles.
    pub(super) fn settle(&mut self, outlook: Outlook) -> Result<(), Box<Diagnostic>> {
        self.update_traits_and_ground(&outlook)?;
        let (view, machine) = (View { outlook: &outlook, own: None }, &mut Machine::new(self.model));
        for wish in self.wishes.iter_mut().filter(|wish| wish.has_obstacles) {
            wish.prepare_obstacles(&view, machine)?;
        }
        self.flock.turn_over(None);
        let (thing, moment) = (self.thing(), self.moment(&outlook, 0));
        let (wishes, attributes) = (&self.wishes, &self.attributes);
        let (model, ground, outlook_now) = (self.model, self.ground.as_deref(), &outlook);
        self.flock.steer(&moment, &self.traits, || {
            let mut machine = Machine::new(model);
            move |steering: &mut Steering| {
                let view = View { outlook: outlook_now, own: attributes.own(steering.member(), moment.gait) };
                for wish in wishes.iter().filter(|wish| wish.has_obstacles) {
                    wish.add_obstacles(steering, &view, &mut machine)?;
                }
                steering.settle(ground).map_err(|why| stranded(thing, steering.member(), why))
            }
        })?;
        (self.measures, self.outlook) = (Default::default(), outlook);
        Ok(())
    }

    fn draw_velocities(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let velocities = self.of_each(outlook, |view, machine| {
            let velocity = self.first_velocity.value(view, machine)?.point().filter(is_in_range);
            velocity.ok_or_else(|| view.blame(fault(self.source.velocity.span, "`velocity` needs a finite value")))
        })?;
        for (member, velocity) in self.flock.after.iter_mut().zip(velocities) {
            *member = Member::new(member.index, member.position, self.source.base.0.transform_vector3(velocity));
        }
        Ok(())
    }

    fn draw_attributes(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let each = self.first_attributes.len();
        let mut values = vec![Value::Missing; each * self.flock.after.len()];
        let chunks = values.par_chunks_mut(CHUNK * each.max(1)).zip(self.flock.after.par_chunks(CHUNK));
        let outcomes = chunks.map(|(values, members)| {
            let machine = &mut Machine::new(self.model);
            for (attributes, member) in values.chunks_mut(each).zip(members) {
                for (place, term) in &self.first_attributes {
                    let own = Some(Own { member, attributes, gait: self.gait });
                    attributes[*place] = term.value(&View { outlook, own }, machine)?;
                }
            }
            Ok(())
        });
        outcomes.collect::<Vec<_>>().into_iter().collect::<Result<(), Box<Diagnostic>>>()?;
        self.attributes = Attributes { each, values };
        Ok(())
    }

    fn update_traits_and_ground(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let (view, machine) = (View { outlook, own: None }, &mut Machine::new(self.model));
        if self.traits.is_empty() || self.trait_terms.terms().any(|term| term.changes) {
            self.traits = match self.trait_terms.terms().any(|term| term.is_personal) {
                true => self.of_each(outlook, |view, machine| self.trait_terms.work_out(view, machine))?,
                false => vec![self.trait_terms.work_out(&view, machine)?],
            };
        }
        if let Some(term) = self.ground_term.as_ref().filter(|term| term.changes || self.ground.is_none()) {
            self.ground = wish::solids(&term.value(&view, machine)?);
        }
        Ok(())
    }

    fn moment(&self, outlook: &Outlook, step: u64) -> Moment {
        Moment { gait: self.gait, step, now: outlook.now.seconds(), seconds: 1.0 / self.model.run.fps, seed: self.seed }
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
        let (view, machine) = (View { outlook: &outlook, own: None }, &mut Machine::new(self.model));
        self.wishes.iter_mut().try_for_each(|wish| wish.prepare(&view, machine))?;
        let sight = || self.traits.iter().map(|traits| traits.sight).fold(0.0, f64::max);
        let reach = self.wishes.iter().filter_map(Wish::reach).reduce(f64::max).map(|reach| reach.min(sight()));
        self.flock.turn_over(reach);
        let (thing, moment) = (self.thing(), self.moment(&outlook, step));
        if reach.is_some() && self.flock.grid.has_cell_with_more_than(MOST_IN_SIGHT) {
            let message =
                format!("more than the limit of 20,000 members of `{}` are in sight of each other", thing.name);
            let stop = Diagnostic::error("limit", message).label(thing.span, "");
            return Err(view.blame(stop.help("spread them out, or shorten their `sight`").into()));
        }
        let (wishes, attributes) = (&self.wishes, &self.attributes);
        let (model, ground, outlook_now) = (self.model, self.ground.as_deref(), &outlook);
        self.flock.steer(&moment, &self.traits, || {
            let mut machine = Machine::new(model);
            move |steering: &mut Steering| {
                let view = View { outlook: outlook_now, own: attributes.own(steering.member(), moment.gait) };
                wishes.iter().try_for_each(|wish| wish.add_to(steering, &view, &mut machine))?;
                let member = steering.advance(ground);
                if is_in_range(&member.position) {
                    return Ok(member);
                }
                let stop = Diagnostic::error("limit", "the step leads out of all bounds").label(thing.span, "");
                Err(view.blame(stop.help("lower the `speed`, or the weights").into()))
            }
        })?;
        self.measures = [std::mem::take(&mut self.measures[1]), Measures::default()];
        self.outlook = outlook;
        Ok(())
    }

    fn run_rules(&mut self, outlook: &mut Outlook, step: u64, assigned: &mut Assigned) -> Result<(), Box<Diagnostic>> {
        if self.rules.is_empty() {
            return Ok(());
        }
        let (rules, flock, each) = (&self.rules, &self.flock, self.attributes.each);
        let (model, gait) = (self.model, self.gait);
        if rules.assign_vars {
            let (desk, machine) = (&mut (outlook, assigned), &mut Machine::new(model));
            return flock.places().iter().enumerate().try_for_each(|(index, &place)| {
                let attributes = &mut self.attributes.values[index * each..][..each];
                rules.run(Turn { desk, machine, member: &flock.after[place as usize], attributes, gait }, step)
            });
        }
        let chunks = self.attributes.values.par_chunks_mut(CHUNK * each.max(1)).zip(flock.places().par_chunks(CHUNK));
        let outcomes = chunks.map(|(values, places)| {
            let (desk, machine) = (&mut &*outlook, &mut Machine::new(model));
            values.chunks_mut(each).zip(places).try_for_each(|(attributes, &place)| {
                rules.run(Turn { desk, machine, member: &flock.after[place as usize], attributes, gait }, step)
            })
        });
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    /// A run that ends within a frame ends the frame there.
    pub(super) fn move_to(&mut self, share: f64, is_last: bool) {
        self.share = share;
        if is_last && share < 1.0 {
            let Flock { before, after, .. } = &mut self.flock;
            after.iter_mut().zip(before).for_each(|(after, before)| *after = before.toward(after, share));
            (self.share, self.measures[1]) = (1.0, Measures::default());
        }
    }

    fn member(&self, index: u32, share: f64) -> Member {
        let place = self.flock.places()[index as usize] as usize;
        self.flock.before[place].toward(&self.flock.after[place], share)
    }

    fn center(&self) -> DVec3 {
        let after = self.measures[1].center(&self.flock.after);
        if self.share >= 1.0 { after } else { self.measures[0].center(&self.flock.before).lerp(after, self.share) }
    }

    /// Of a member, or else of the crowd.
    pub(super) fn placement(&self, index: Option<u32>) -> Placement {
        match index {
            Some(index) => self.member(index, self.share).placement(self.gait),
            None => Placement::new(self.center(), DQuat::IDENTITY, DVec3::ONE),
        }
    }

    pub(super) fn read(&self, index: Option<u32>, reading: Reading) -> Option<Value> {
        match index {
            Some(index) => self.attributes.own(&self.member(index, self.share), self.gait)?.read(reading),
            None if reading == Reading::Center => Some(self.center().into()),
            None if self.share >= 1.0 => self.measures[1].read(&self.flock.after, reading),
            None => self.measures[0].read(&self.flock.before, reading),
        }
    }

    /// By index, at a share of the frame under way.
    pub fn appearances(&self, share: f64) -> Result<Vec<Appearance>, Box<Diagnostic>> {
        let share = share.max(self.share);
        self.of_each(&self.outlook, |view, machine| {
            let index = view.own.map_or(0, |own| own.member.index);
            let mut value = |term: &Option<Term>| term.as_ref().map(|term| term.value(view, machine)).transpose();
            let member = self.member(index, share);
            Ok(Appearance {
                placement: member.placement(self.gait),
                velocity: member.velocity,
                radius: self.traits.get(index as usize).unwrap_or(&self.traits[0]).radius,
                shape: value(&self.shape)?.and_then(|shape| shape.shape().cloned()),
                color: value(&self.color)?
                    .and_then(|color| color.point())
                    .map(|rgb| rgb.to_array().map(|part| part as u8)),
            })
        })
    }
}

fn is_in_range(vector: &DVec3) -> bool {
    vector.abs().cmple(DVec3::splat(FURTHEST)).all()
}

fn stranded(crowd: &ir::Thing, member: &Member, why: Stranded) -> Box<Diagnostic> {
    let (trouble, help) = match why {
        Stranded::OffGround => ("where there is no `ground`", "start it over the ground, or make the ground larger"),
        Stranded::Enclosed => {
            ("inside an obstacle, with no way out", "start it elsewhere, or take that out of `avoid`")
        }
    };
    let [x, y, z] = member.position.to_array().map(|part| (part * 1e3).round() / 1e3 + 0.0);
    let message = format!("member {} of `{}` starts at ({x}, {y}, {z}) m, {trouble}", member.index, crowd.name);
    Diagnostic::error("value", message).label(crowd.span, "").help(help).into()
}
