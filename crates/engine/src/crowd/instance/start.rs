//! A crowd at time 0: its members get their points, then their velocities and attributes, and last
//! their footing.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir::{self as ir, Expr, Model, Reading, Time, Value};
use glam::DVec3;
use rayon::prelude::*;

use super::{Attributes, Crowd, is_in_range};
use crate::crowd::flock::Flock;
use crate::crowd::grid::CHUNK;
use crate::crowd::inputs::{CrowdEnv, MemberFormula, Own, ReadSet, StepInputs};
use crate::crowd::member::{Locomotion, Member};
use crate::crowd::rules::Rules;
use crate::crowd::steering::StartError;
use crate::crowd::traits::TraitFormulas;
use crate::crowd::weighted_desire::WeightedDesire;
use crate::motion::Scope;

impl<'a> Crowd<'a> {
    /// Prepares the crowd's formulas, and puts its members at their points.
    pub(in crate::crowd) fn new(
        model: &'a Model,
        source: &'a ir::Crowd,
        replication: u32,
        scope: &mut Scope,
    ) -> Result<Crowd<'a>, Box<Diagnostic>> {
        let name = &model.scene.things[source.thing.index()].name;
        let stream = |field: &str| Stream::new(model.run.seed, replication, &[name, field]);
        let mut read_set = ReadSet::default();
        let rules = Rules::new(model, source.thing, replication, &mut read_set);
        let trait_formulas = TraitFormulas::new(&source.traits, stream);
        let optional = [&source.ground, &source.shape, &source.color]
            .into_iter()
            .flatten();
        let desire_formulas = source
            .weighted_desires
            .iter()
            .flat_map(|weighted_desire| [&weighted_desire.weight, &weighted_desire.desires]);
        let formulas = trait_formulas
            .terms()
            .map(|term| term.formula)
            .chain(optional)
            .chain(desire_formulas);
        for formula in formulas {
            read_set.add(&formula.node, model);
        }
        let mut points_read_set = ReadSet::default();
        let mut initial_read_set = ReadSet::default();
        points_read_set.add(&source.at.node, model);
        for attribute in &source.attributes {
            initial_read_set.add(&attribute.first.node, model);
        }
        initial_read_set.add(&source.velocity.node, model);

        let mut weighted_desires = Vec::new();
        let mut slots = 0;
        for (weighted_desire, number) in source.weighted_desires.iter().zip(0..) {
            let weighted_desire =
                WeightedDesire::new(weighted_desire, slots, &stream("desires").branch(number));
            slots = weighted_desire.slots.end;
            weighted_desires.push(weighted_desire);
        }
        let env = CrowdEnv {
            inputs: &points_read_set.capture(scope, Time::ZERO, source.at.span)?,
            own: None,
        };
        let points = match env.eval(&source.at, &mut Interpreter::new(model), &mut stream("at"))? {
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
            Some(MemberFormula::new(formula.as_ref()?, stream(field)))
        };
        let first = |attribute: &'a ir::MemberAttribute| {
            let key: [&str; 3] = [name, "with", &attribute.name];
            let stream = Stream::new(model.run.seed, replication, &key);
            let term = MemberFormula::new(&attribute.first, stream);
            (attribute.place as usize, term)
        };
        Ok(Crowd {
            model,
            source,
            locomotion: Locomotion {
                is_flying: source.is_flying,
                is_banking: source.is_banking,
            },
            seed: stream("wander").bits(),
            initial_read_set,
            read_set,
            inputs: StepInputs::default(),
            initial_attributes: source.attributes.iter().map(first).collect(),
            initial_velocity: MemberFormula::new(&source.velocity, stream("velocity")),
            trait_formulas,
            ground_formula: term(&source.ground, "ground"),
            shape: term(&source.shape, "shape"),
            color: term(&source.color, "color"),
            weighted_desires,
            rules,
            flock: Flock::new(members.collect(), slots),
            attributes: Attributes::default(),
            traits: Vec::new(),
            ground: None,
            fraction: 1.0,
            measures: Default::default(),
        })
    }

    /// Captures what the first velocities and attributes read.
    pub(in crate::crowd) fn capture_initial(
        &self,
        scope: &mut Scope,
    ) -> Result<StepInputs, Box<Diagnostic>> {
        self.initial_read_set
            .capture(scope, Time::ZERO, self.thing().span)
    }

    /// Gives the members their first velocities and attributes. Either may read the other.
    pub(in crate::crowd) fn draw(&mut self, inputs: &StepInputs) -> Result<(), Box<Diagnostic>> {
        self.measures = Default::default();
        let is_attribute = |node: &Expr| matches!(node, Expr::Own(Reading::Attribute(_)));
        if self.source.velocity.node.any(&is_attribute) {
            self.draw_attributes(inputs)?;
            self.draw_velocities(inputs)
        } else {
            self.draw_velocities(inputs)?;
            self.draw_attributes(inputs)
        }
    }

    /// Puts the members on the ground, and out of obstacles.
    pub(in crate::crowd) fn settle(&mut self, inputs: StepInputs) -> Result<(), Box<Diagnostic>> {
        self.update_traits_and_ground(&inputs)?;
        let env = CrowdEnv {
            inputs: &inputs,
            own: None,
        };
        let interpreter = &mut Interpreter::new(self.model);
        for weighted_desire in self
            .weighted_desires
            .iter_mut()
            .filter(|weighted_desire| weighted_desire.has_obstacles)
        {
            weighted_desire.prepare_obstacles(&env, interpreter)?;
        }
        self.flock.begin_step(None);
        let thing = self.thing();
        let ground = self.ground.clone();
        self.steer(
            &inputs,
            0,
            |weighted_desires, steering, env, interpreter| {
                for weighted_desire in weighted_desires
                    .iter()
                    .filter(|weighted_desire| weighted_desire.has_obstacles)
                {
                    weighted_desire.add_obstacles(steering, env, interpreter)?;
                }
                steering
                    .settle(ground.as_deref())
                    .map_err(|why| start_error(thing, steering.member(), why))
            },
        )?;
        self.measures = Default::default();
        self.inputs = inputs;
        Ok(())
    }

    fn draw_velocities(&mut self, inputs: &StepInputs) -> Result<(), Box<Diagnostic>> {
        let velocities = self.map_members(inputs, |env, interpreter| {
            let velocity = self.initial_velocity.value(env, interpreter)?.point();
            velocity.filter(is_in_range).ok_or_else(|| {
                let message = "`velocity` needs a finite value";
                env.add_context(fault(self.source.velocity.span, message))
            })
        })?;
        for (member, velocity) in self.flock.after.iter_mut().zip(velocities) {
            let velocity = self.source.base.0.transform_vector3(velocity);
            *member = Member::new(member.index, member.position, velocity);
        }
        Ok(())
    }

    fn draw_attributes(&mut self, inputs: &StepInputs) -> Result<(), Box<Diagnostic>> {
        let per_member = self.initial_attributes.len();
        let mut values = vec![Value::Missing; per_member * self.flock.after.len()];
        let chunks = values
            .par_chunks_mut(CHUNK * per_member.max(1))
            .zip(self.flock.after.par_chunks(CHUNK));
        let results = chunks.map(|(values, members)| {
            let interpreter = &mut Interpreter::new(self.model);
            for (attributes, member) in values.chunks_mut(per_member).zip(members) {
                for (index, term) in &self.initial_attributes {
                    let own = Some(Own {
                        member,
                        attributes,
                        locomotion: self.locomotion,
                    });
                    attributes[*index] = term.value(&CrowdEnv { inputs, own }, interpreter)?;
                }
            }
            Ok(())
        });
        results
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<(), Box<Diagnostic>>>()?;
        self.attributes = Attributes { per_member, values };
        Ok(())
    }
}

/// The error for a member that has nowhere to start.
fn start_error(crowd: &ir::Thing, member: &Member, why: StartError) -> Box<Diagnostic> {
    let (trouble, help) = match why {
        StartError::OffGround => (
            "where there is no `ground`",
            "start it over the ground, or make the ground larger",
        ),
        StartError::Enclosed => (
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
