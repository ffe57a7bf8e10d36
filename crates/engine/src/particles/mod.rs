//! The mass-spring engine. It moves particles and cloth, and gives rigid bodies the forces of
//! springs, formulas, the air and attraction.

mod collision;
mod contacts;
mod equations;
mod forces;
mod implicit;
mod implicit_contact;
mod matrix;
mod mounts;
mod readings;
mod step_check;
mod stepping;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, Shape};
use diorama_ir::{
    BodyMass, End, Expr, Force, Formula, Integrator, Lead, MassSpringSystem, Model, StableStep,
    Start, StepDemand, ThingId, Time, Value,
};
use glam::DVec3;

use self::contacts::PointContacts;
use self::equations::PointState;
use self::mounts::ReactionEstimates;
pub use self::stepping::ParticleStep;
use super::crowd::SteeringForce;
use super::motion::Scope;
use super::rigid::RigidWorld;

/// The speed in m/s below which a point counts as still.
const STILL_SPEED: f64 = 1e-9;
/// How long all points must be still before the engine sleeps: a second.
const STILL_TIME: Time = Time(1_000_000_000);

/// The mass-spring system of one replication.
pub struct Particles<'a> {
    model: &'a Model,
    mass_spring: MassSpringSystem<'a>,
    state: PointState,
    /// The end of the last step.
    clock: Time,
    /// When a point last moved. It is none if a formula may move one at any time, so the engine
    /// never sleeps.
    last_moved: Option<Time>,
    contacts: PointContacts,
    reaction_estimates: ReactionEstimates,
    /// What bounds the step at each point, however the points move.
    stable_step: StableStep,
    /// The tightest of those bounds.
    steady_demand: StepDemand,
    applied: Vec<AppliedForce<'a>>,
    /// Each force that is desires, with its range in `applied`.
    steering_forces: RefCell<Vec<(Range<usize>, SteeringForce)>>,
    /// Whether a spring or a force acts on each thing.
    is_pulled: Vec<bool>,
    /// Where each thing was at the start.
    placements: Vec<Placement>,
    /// The random stream of each guide, which is a held point that a formula or a thing moves.
    guide_streams: Vec<Stream>,
    wind_stream: Stream,
    wind_reads_self: bool,
    /// Whether a force or the wind reads other things than `self`.
    reads_others: bool,
    /// Whether a `force` that is no desire may depend on how the points move.
    has_feedback: bool,
    /// Whether some force may depend on a velocity.
    is_damped: bool,
    /// The wind at each point in the last step.
    winds: Vec<DVec3>,
    /// The acceleration of each point in the last implicit step.
    last_accelerations: Vec<DVec3>,
    /// The state that formulas are being evaluated for, within a step.
    trial: RefCell<Option<PointState>>,
    /// The current shape of each cloth. It is built when it is first read.
    cloth_shapes: Vec<OnceCell<Option<Arc<Shape>>>>,
}

/// A `force`, as it acts on one thing.
struct AppliedForce<'a> {
    force: &'a Force,
    thing: ThingId,
    /// The random stream. It starts anew each time, so a distribution is drawn once for each thing.
    stream: Stream,
    reads_self: bool,
}

/// The source of the values at time 0 from which the mass-spring system is built.
struct InitialValues<'r, 's, 'a> {
    model: &'a Model,
    replication: u32,
    scope: &'r mut Scope<'s, 'a>,
    placements: &'r [Placement],
}

impl InitialValues<'_, '_, '_> {
    fn stream(&self, thing: ThingId, field: &str) -> Stream {
        let name = &self.model.scene.things[thing.index()].name;
        Stream::new(self.model.run.seed, self.replication, &[name, field])
    }
}

impl Start for InitialValues<'_, '_, '_> {
    fn value(
        &mut self,
        thing: ThingId,
        field: &str,
        formula: &Formula,
    ) -> Result<Value, Box<Diagnostic>> {
        self.scope
            .eval(formula, Time::ZERO, None, &mut self.stream(thing, field))
    }

    fn placement(&mut self, thing: ThingId) -> Result<Placement, Box<Diagnostic>> {
        Ok(self.placements[thing.index()])
    }

    fn body_mass(&mut self, thing: ThingId) -> Result<Option<BodyMass>, Box<Diagnostic>> {
        let rigid = self.scope.dynamics.rigid();
        let body = rigid.as_ref().and_then(|rigid| rigid.body_of(thing));
        Ok(body
            .zip(self.model.physics.body(thing))
            .map(|(view, body)| BodyMass::new(body, view.shape, view.pose, view.mass)))
    }
}

fn is_self(node: &Expr) -> bool {
    matches!(node, Expr::Own(_))
}

/// Whether an expression can change while all points stand still.
fn may_change_at_rest(node: &Expr) -> bool {
    let is_desire = matches!(
        node,
        Expr::Call {
            function: diorama_ir::Function::Desire(_),
            ..
        }
    );
    node.reads_thing() || node.reads_run() || is_desire
}

/// The name of a thing, which keys its random streams.
fn name_of(model: &Model, thing: ThingId) -> &str {
    &model.scene.things[thing.index()].name
}

/// Each `force` of a model, once for each thing that it acts on.
fn applied_forces(model: &Model, replication: u32) -> Vec<AppliedForce<'_>> {
    let mut applied = Vec::new();
    for force in &model.soft.forces {
        let reads_self = force.value.node.any(&is_self);
        for &thing in &force.on {
            let key = [name_of(model, force.thing), "value", name_of(model, thing)];
            let stream = Stream::new(model.run.seed, replication, &key);
            applied.push(AppliedForce {
                force,
                thing,
                stream,
                reads_self,
            });
        }
    }
    applied
}

/// Each `force` that is desires, with its range among the [`applied_forces`].
fn steering_forces(model: &Model, replication: u32) -> Vec<(Range<usize>, SteeringForce)> {
    let mut steering_forces = Vec::new();
    let mut first = 0;
    for force in &model.soft.forces {
        let end = first + force.on.len();
        if let Some(limits) = force.steering {
            let key = [name_of(model, force.thing), "wander"];
            let stream = Stream::new(model.run.seed, replication, &key);
            steering_forces.push((first..end, SteeringForce::new(&force.value, limits, stream)));
        }
        first = end;
    }
    steering_forces
}

impl<'a> Particles<'a> {
    /// Builds the system at time 0. Returns none for a model that needs none.
    pub fn new(
        model: &'a Model,
        replication: u32,
        scope: &mut Scope<'_, 'a>,
    ) -> Result<Option<Particles<'a>>, Box<Diagnostic>> {
        let soft = &model.soft;
        if !(soft.has_things() || soft.reaches_all_bodies() && scope.dynamics.rigid.is_some()) {
            return Ok(None);
        }
        let placements: Vec<Placement> = scope
            .placed(Time::ZERO)?
            .iter()
            .map(|placed| placed.world)
            .collect();
        let mut initial_values = InitialValues {
            model,
            replication,
            scope,
            placements: &placements,
        };
        let mass_spring = MassSpringSystem::new(model, &mut initial_values)?;
        mass_spring.check_step(model)?;

        let applied = applied_forces(model, replication);
        let mut is_pulled = vec![false; mass_spring.parts.len()];
        let spring_ends = soft.springs.iter().flat_map(|spring| &spring.ends);
        let bend_ends = soft.bends.iter().flat_map(|bend| &bend.ends);
        for end in spring_ends.chain(bend_ends) {
            if let End::OnBody(body, _) = end {
                is_pulled[body.index()] = true;
            }
        }
        for force in &applied {
            is_pulled[force.thing.index()] = true;
        }
        let guide_streams = mass_spring.guides.iter().map(|guide| match guide.lead {
            Lead::Anchor(_, owner, number) => initial_values.stream(owner, &number.to_string()),
            Lead::Thing(_) => Stream::unused(),
        });
        let guide_streams = guide_streams.collect();

        let formulas = || {
            soft.forces
                .iter()
                .map(|force| &force.value)
                .chain(&soft.wind)
        };
        let may_change_at_rest = soft.attraction
            || !mass_spring.guides.is_empty()
            || formulas().any(|formula| formula.node.any(&may_change_at_rest));
        let reads_points = |node: &Expr| is_self(node) || node.reads_thing();
        let has_feedback = soft
            .forces
            .iter()
            .any(|force| force.steering.is_none() && force.value.node.any(&reads_points));
        let has_varying_force = soft
            .forces
            .iter()
            .any(|force| force.value.constant().is_none());
        let is_damped = soft.viscosity + soft.air_density > 0.0
            || mass_spring
                .springs
                .iter()
                .any(|spring| spring.damping > 0.0)
            || mass_spring.bends.iter().any(|bend| bend.damping > 0.0)
            || has_varying_force;
        let mut state = PointState {
            positions: mass_spring.positions.clone(),
            velocities: mass_spring.velocities.clone(),
        };
        if let Some(rigid) = scope.dynamics.rigid() {
            mounts::follow(&mass_spring, &rigid, &mut state);
        }
        let stable_step = StableStep::steady(&mass_spring, soft.viscosity);
        Ok(Some(Particles {
            model,
            state,
            clock: Time::ZERO,
            last_moved: (!may_change_at_rest).then_some(Time::ZERO),
            contacts: PointContacts::default(),
            reaction_estimates: ReactionEstimates::new(model, &mass_spring, &stable_step),
            steady_demand: stable_step.highest(),
            stable_step,
            is_pulled,
            placements,
            guide_streams,
            wind_stream: Stream::new(model.run.seed, replication, &["world", "wind"]),
            wind_reads_self: soft
                .wind
                .as_ref()
                .is_some_and(|wind| wind.node.any(&is_self)),
            reads_others: formulas().any(|formula| formula.node.any(&Expr::reads_thing)),
            has_feedback,
            is_damped,
            applied,
            steering_forces: RefCell::new(steering_forces(model, replication)),
            winds: Vec::new(),
            last_accelerations: Vec::new(),
            trial: RefCell::new(None),
            cloth_shapes: vec![OnceCell::new(); mass_spring.cloth_meshes.len()],
            mass_spring,
        }))
    }

    /// Whether all points have come to rest. Then only a body that is awake brings a step.
    fn is_asleep(&self) -> bool {
        self.last_moved
            .is_some_and(|last_moved| self.clock >= last_moved + STILL_TIME)
    }

    pub fn next_step(&self) -> Option<Time> {
        (!self.is_asleep()).then(|| self.model.run.step_after(self.clock))
    }

    /// Gives the bodies their forces, before they move.
    pub fn push_bodies(&mut self, step: &ParticleStep, rigid: &mut RigidWorld) {
        let reactions =
            self.contacts
                .take_body_forces(&step.implicit_contacts, rigid, step.seconds);
        for push in step.body_forces.iter().chain(&reactions) {
            if push.is_passive {
                rigid.brake(push.body, push.force);
            } else {
                rigid.push(push.body, push.force, push.torque);
            }
        }
    }

    /// The second half of a step, once the bodies have moved: resolves collisions, and commits the
    /// new state.
    pub fn advance(&mut self, step: ParticleStep, rigid: Option<&RigidWorld>) {
        let ParticleStep {
            end,
            seconds,
            mut state,
            last_accelerations,
            winds,
            ..
        } = step;
        if let Some(rigid) = rigid {
            let lead = match self.model.soft.integrator {
                Integrator::Verlet | Integrator::Rk4 => 0.5,
                Integrator::Euler | Integrator::Implicit => 1.0,
            };
            let expected = state.velocities.clone();
            mounts::follow(&self.mass_spring, rigid, &mut state);
            let velocities = [&self.state.velocities[..], &expected, &state.velocities];
            self.reaction_estimates.learn(
                &self.mass_spring,
                velocities,
                self.model.physics.gravity,
                seconds,
            );
            self.contacts.resolve_collisions(
                &self.mass_spring,
                rigid,
                &self.state,
                &mut state,
                seconds,
                lead,
            );
        }
        let is_moving = |velocity: &DVec3| velocity.length_squared() > STILL_SPEED * STILL_SPEED;
        if state.velocities.iter().any(is_moving) {
            self.last_moved = self.last_moved.map(|_| end);
        }
        self.clock = end;
        self.state = state;
        self.last_accelerations = last_accelerations;
        self.winds = winds;
        for shape in &mut self.cloth_shapes {
            shape.take();
        }
    }
}
