//! A crowd at time 0: its members get their points, then their velocities and attributes, and last their footing.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir::{self as ir, Expr, Model, Reading, Time, Value};
use glam::DVec3;
use rayon::prelude::*;

use super::{Attributes, Crowd, is_in_range};
use crate::crowd::flock::Flock;
use crate::crowd::grid::CHUNK;
use crate::crowd::member::{Gait, Member};
use crate::crowd::outlook::{Interests, Outlook, Own, Term, View};
use crate::crowd::rules::Rules;
use crate::crowd::steering::Stranded;
use crate::crowd::traits::TraitTerms;
use crate::crowd::wish::Wish;
use crate::motion::Scope;

impl<'a> Crowd<'a> {
    pub(in crate::crowd) fn new(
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
        let optional = [&source.ground, &source.shape, &source.color]
            .into_iter()
            .flatten();
        let of_wishes = source
            .wishes
            .iter()
            .flat_map(|wish| [&wish.weight, &wish.desires]);
        let formulas = trait_terms
            .terms()
            .map(|term| term.formula)
            .chain(optional)
            .chain(of_wishes);
        for formula in formulas {
            interests.add(&formula.node, model);
        }
        let mut of_points = Interests::default();
        let mut first_interests = Interests::default();
        of_points.add(&source.at.node, model);
        for formula in source
            .attributes
            .iter()
            .map(|attribute| &attribute.first)
            .chain([&source.velocity])
        {
            first_interests.add(&formula.node, model);
        }

        let mut wishes = Vec::new();
        let mut slots = 0;
        for (wish, number) in source.wishes.iter().zip(0..) {
            let wish = Wish::new(wish, slots, &stream("desires").branch(number));
            slots = wish.slots.end;
            wishes.push(wish);
        }
        let view = View {
            outlook: &of_points.look(scope, Time::ZERO, source.at.span)?,
            own: None,
        };
        let points = match view.eval(&source.at, &mut Interpreter::new(model), &mut stream("at"))? {
            Value::List(points) => points
                .iter()
                .map(|point| point.point().filter(is_in_range))
                .collect(),
            _ => None,
        };
        let points: Vec<DVec3> = points.ok_or_else(|| {
            fault(
                source.at.span,
                "`at` has a point that is too far out, or has no value",
            )
        })?;
        let members = points
            .iter()
            .zip(0..)
            .map(|(at, index)| Member::new(index, source.base.point(*at), DVec3::ZERO));
        let term = |formula: &'a Option<ir::Formula>, field| {
            Some(Term::new(formula.as_ref()?, stream(field)))
        };
        let first = |attribute: &'a ir::MemberAttribute| {
            let stream = Stream::new(
                model.run.seed,
                replication,
                &[name, "with", &attribute.name],
            );
            (
                attribute.place as usize,
                Term::new(&attribute.first, stream),
            )
        };
        Ok(Crowd {
            model,
            source,
            gait: Gait {
                is_flying: source.is_flying,
                is_banking: source.is_banking,
            },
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

    pub(in crate::crowd) fn first_look(
        &self,
        scope: &mut Scope,
    ) -> Result<Outlook, Box<Diagnostic>> {
        self.first_interests
            .look(scope, Time::ZERO, self.thing().span)
    }

    /// Gives the members their first velocities and attributes. Either may read the other.
    pub(in crate::crowd) fn draw(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        self.measures = Default::default();
        if self
            .source
            .velocity
            .node
            .any(&|node| matches!(node, Expr::Own(Reading::Attribute(_))))
        {
            self.draw_attributes(outlook)
                .and_then(|()| self.draw_velocities(outlook))
        } else {
            self.draw_velocities(outlook)
                .and_then(|()| self.draw_attributes(outlook))
        }
    }

    /// Puts the members on the ground, and out of obstacles.
    pub(in crate::crowd) fn settle(&mut self, outlook: Outlook) -> Result<(), Box<Diagnostic>> {
        self.update_traits_and_ground(&outlook)?;
        let view = View {
            outlook: &outlook,
            own: None,
        };
        let machine = &mut Interpreter::new(self.model);
        for wish in self.wishes.iter_mut().filter(|wish| wish.has_obstacles) {
            wish.prepare_obstacles(&view, machine)?;
        }
        self.flock.turn_over(None);
        let thing = self.thing();
        let ground = self.ground.clone();
        self.steer(&outlook, 0, |wishes, steering, view, machine| {
            for wish in wishes.iter().filter(|wish| wish.has_obstacles) {
                wish.add_obstacles(steering, view, machine)?;
            }
            steering
                .settle(ground.as_deref())
                .map_err(|why| stranded(thing, steering.member(), why))
        })?;
        self.measures = Default::default();
        self.outlook = outlook;
        Ok(())
    }

    fn draw_velocities(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let velocities = self.of_each(outlook, |view, machine| {
            let velocity = self
                .first_velocity
                .value(view, machine)?
                .point()
                .filter(is_in_range);
            velocity.ok_or_else(|| {
                view.blame(fault(
                    self.source.velocity.span,
                    "`velocity` needs a finite value",
                ))
            })
        })?;
        for (member, velocity) in self.flock.after.iter_mut().zip(velocities) {
            *member = Member::new(
                member.index,
                member.position,
                self.source.base.0.transform_vector3(velocity),
            );
        }
        Ok(())
    }

    fn draw_attributes(&mut self, outlook: &Outlook) -> Result<(), Box<Diagnostic>> {
        let each = self.first_attributes.len();
        let mut values = vec![Value::Missing; each * self.flock.after.len()];
        let chunks = values
            .par_chunks_mut(CHUNK * each.max(1))
            .zip(self.flock.after.par_chunks(CHUNK));
        let outcomes = chunks.map(|(values, members)| {
            let machine = &mut Interpreter::new(self.model);
            for (attributes, member) in values.chunks_mut(each).zip(members) {
                for (place, term) in &self.first_attributes {
                    let own = Some(Own {
                        member,
                        attributes,
                        gait: self.gait,
                    });
                    attributes[*place] = term.value(&View { outlook, own }, machine)?;
                }
            }
            Ok(())
        });
        outcomes
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<(), Box<Diagnostic>>>()?;
        self.attributes = Attributes { each, values };
        Ok(())
    }
}

fn stranded(crowd: &ir::Thing, member: &Member, why: Stranded) -> Box<Diagnostic> {
    let (trouble, help) = match why {
        Stranded::OffGround => (
            "where there is no `ground`",
            "start it over the ground, or make the ground larger",
        ),
        Stranded::Enclosed => (
            "inside an obstacle, with no way out",
            "start it elsewhere, or take that out of `avoid`",
        ),
    };
    let [x, y, z] = member
        .position
        .to_array()
        .map(|part| (part * 1e3).round() / 1e3 + 0.0);
    let message = format!(
        "member {} of `{}` starts at ({x}, {y}, {z}) m, {trouble}",
        member.index, crowd.name
    );
    Diagnostic::error(Code::Value, message)
        .label(crowd.span, "")
        .help(help)
        .into()
}
