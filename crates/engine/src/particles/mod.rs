//! Moves particles and cloth, and gives bodies the forces of springs, formulas, the air and each other.

mod contacts;
mod forces;
mod grip;
mod implicit;
mod matrix;
mod mounts;
mod readings;
mod stepping;
mod stiffness;
mod system;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_geometry::{Placement, Shape};
use diorama_ir::{
    BodyMass, Demand, End, Expr, Force, Formula, Integrator, Lead, MassSpringSystem, Model,
    StableStep, Start, ThingId, Time, Value,
};
use glam::DVec3;

use self::contacts::Contacts;
use self::mounts::Hindrances;
pub use self::stepping::Step;
use self::system::State;
use super::crowd::Steerer;
use super::motion::Scope;
use super::rigid::Rigid;

/// Points that have all been slower than this, in m/s, for this long have come to rest.
const STILL: (f64, Time) = (1e-9, Time(1_000_000_000));

pub struct Particles<'a> {
    model: &'a Model,
    web: MassSpringSystem<'a>,
    state: State,
    /// The end of the last step.
    clock: Time,
    /// When something last moved. With none, a formula may stir it at any time.
    stirred: Option<Time>,
    contacts: Contacts,
    hindrances: Hindrances,
    pace: StableStep,
    steady_demand: Demand,
    pushed: Vec<Pushed<'a>>,
    /// For each force that is desires, with its places in `pushed`.
    steerers: RefCell<Vec<(Range<usize>, Steerer)>>,
    /// By thing: whether a spring or a force acts on it, and where it was at the start.
    is_pulled: Vec<bool>,
    placements: Vec<Placement>,
    guide_streams: Vec<Stream>,
    wind_stream: Stream,
    wind_reads_self: bool,
    /// Whether a force or the wind reads other things than `self`.
    reads_others: bool,
    /// Whether a `force` that is no desire may depend on how the points move.
    has_feedback: bool,
    is_damped: bool,
    /// Of the last step, at each point.
    winds: Vec<DVec3>,
    trend: Vec<DVec3>,
    /// The state for which formulas are being worked out, within a step.
    trial: RefCell<Option<State>>,
    /// The shape of each cloth, once someone has looked.
    bent: Vec<OnceCell<Option<Arc<Shape>>>>,
}

/// One of the things that a force acts on.
struct Pushed<'a> {
    force: &'a Force,
    thing: ThingId,
    /// It starts anew each time, so a distribution is drawn once for each thing.
    stream: Stream,
    reads_self: bool,
}

struct Beginning<'r, 's, 'a> {
    model: &'a Model,
    replication: u32,
    scope: &'r mut Scope<'s, 'a>,
    placements: &'r [Placement],
}

impl Beginning<'_, '_, '_> {
    fn stream(&self, thing: ThingId, field: &str) -> Stream {
        Stream::new(
            self.model.run.seed,
            self.replication,
            &[&self.model.scene.things[thing.index()].name, field],
        )
    }
}

impl Start for Beginning<'_, '_, '_> {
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

    fn heft(&mut self, thing: ThingId) -> Result<Option<BodyMass>, Box<Diagnostic>> {
        let rigid = self.scope.dynamics.rigid();
        let body = rigid.as_ref().and_then(|rigid| rigid.of_thing(thing));
        Ok(body
            .zip(self.model.physics.body(thing))
            .map(|(it, body)| BodyMass::new(body, it.shape, it.pose, it.mass)))
    }
}

fn is_self(node: &Expr) -> bool {
    matches!(node, Expr::Own(_))
}

/// Whether it can change while all points stand still.
fn is_restless(node: &Expr) -> bool {
    node.reads_thing()
        || node.reads_run()
        || matches!(
            node,
            Expr::Call {
                function: diorama_ir::Function::Desire(_),
                ..
            }
        )
}

impl<'a> Particles<'a> {
    /// There is none for a model that needs none.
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
        let mut beginning = Beginning {
            model,
            replication,
            scope,
            placements: &placements,
        };
        let web = MassSpringSystem::new(model, &mut beginning)?;
        web.check_step(model)?;

        let name = |thing: ThingId| model.scene.things[thing.index()].name.as_str();
        let pushed = soft.forces.iter().flat_map(|force| {
            let reads_self = force.value.node.any(&is_self);
            force.on.iter().map(move |&thing| {
                let stream = Stream::new(
                    model.run.seed,
                    replication,
                    &[name(force.thing), "value", name(thing)],
                );
                Pushed {
                    force,
                    thing,
                    stream,
                    reads_self,
                }
            })
        });
        let pushed: Vec<Pushed> = pushed.collect();
        let mut steerers = Vec::new();
        let mut first = 0;
        for force in &soft.forces {
            let stream =
                || Stream::new(model.run.seed, replication, &[name(force.thing), "wander"]);
            let steerer = force
                .steering
                .map(|limits| Steerer::new(&force.value, limits, stream()));
            steerers.extend(steerer.map(|steerer| (first..first + force.on.len(), steerer)));
            first += force.on.len();
        }
        let ends = soft
            .springs
            .iter()
            .flat_map(|it| &it.ends)
            .chain(soft.bends.iter().flat_map(|it| &it.ends));
        let sprung = ends.filter_map(|end| {
            if let End::OnBody(body, _) = end {
                Some(*body)
            } else {
                None
            }
        });
        let mut is_pulled = vec![false; web.parts.len()];
        for thing in sprung.chain(pushed.iter().map(|it| it.thing)) {
            is_pulled[thing.index()] = true;
        }
        let guide_streams = web.guides.iter().map(|guide| match guide.lead {
            Lead::Anchor(_, owner, number) => beginning.stream(owner, &number.to_string()),
            Lead::Thing(_) => Stream::unused(),
        });
        let guide_streams = guide_streams.collect();

        let formulas = || {
            soft.forces
                .iter()
                .map(|force| &force.value)
                .chain(&soft.wind)
        };
        let is_restless = soft.attraction
            || !web.guides.is_empty()
            || formulas().any(|it| it.node.any(&is_restless));
        let mut dampings = web
            .springs
            .iter()
            .map(|it| it.damping)
            .chain(web.bends.iter().map(|it| it.damping));
        let mut state = State {
            positions: web.positions.clone(),
            velocities: web.velocities.clone(),
        };
        if let Some(rigid) = scope.dynamics.rigid() {
            mounts::follow(&web, &rigid, &mut state);
        }
        let pace = StableStep::steady(&web, soft.viscosity);
        Ok(Some(Particles {
            model,
            state,
            clock: Time::ZERO,
            stirred: (!is_restless).then_some(Time::ZERO),
            contacts: Contacts::default(),
            hindrances: Hindrances::new(model, &web, &pace),
            steady_demand: pace.highest(),
            pace,
            is_pulled,
            placements,
            guide_streams,
            wind_stream: Stream::new(model.run.seed, replication, &["world", "wind"]),
            wind_reads_self: soft
                .wind
                .as_ref()
                .is_some_and(|wind| wind.node.any(&is_self)),
            reads_others: formulas().any(|formula| formula.node.any(&Expr::reads_thing)),
            has_feedback: (soft.forces.iter().filter(|force| force.steering.is_none())).any(
                |force| {
                    force
                        .value
                        .node
                        .any(&|node| is_self(node) || node.reads_thing())
                },
            ),
            is_damped: soft.viscosity + soft.air_density > 0.0
                || dampings.any(|damping| damping > 0.0)
                || soft
                    .forces
                    .iter()
                    .any(|force| force.value.constant().is_none()),
            pushed,
            steerers: RefCell::new(steerers),
            winds: Vec::new(),
            trend: Vec::new(),
            trial: RefCell::new(None),
            bent: vec![OnceCell::new(); web.sheets.len()],
            web,
        }))
    }

    /// Then only a body that is awake brings a step.
    fn is_asleep(&self) -> bool {
        self.stirred
            .is_some_and(|stirred| self.clock >= stirred + STILL.1)
    }

    pub fn next_step(&self) -> Option<Time> {
        (!self.is_asleep()).then(|| self.model.run.step_after(self.clock))
    }

    /// Gives the bodies their forces, before they move.
    pub fn push(&mut self, step: &Step, rigid: &mut Rigid) {
        let blows = self.contacts.deal(&step.grips, rigid, step.seconds);
        for push in step.pushes.iter().chain(&blows) {
            match push.is_passive {
                true => rigid.brake(push.body, push.force),
                false => rigid.push(push.body, push.force, push.torque),
            }
        }
    }

    /// Takes the step, once the bodies have.
    pub fn advance(&mut self, step: Step, rigid: Option<&Rigid>) {
        let Step {
            end,
            seconds,
            mut state,
            trend,
            winds,
            ..
        } = step;
        if let Some(rigid) = rigid {
            let lead = if matches!(
                self.model.soft.integrator,
                Integrator::Verlet | Integrator::Rk4
            ) {
                0.5
            } else {
                1.0
            };
            let expected = state.velocities.clone();
            mounts::follow(&self.web, rigid, &mut state);
            let velocities = [&self.state.velocities[..], &expected, &state.velocities];
            self.hindrances
                .learn(&self.web, velocities, self.model.physics.gravity, seconds);
            self.contacts
                .settle(&self.web, rigid, (&self.state, &mut state), seconds, lead);
        }
        if state
            .velocities
            .iter()
            .any(|velocity| velocity.length_squared() > STILL.0 * STILL.0)
        {
            self.stirred = self.stirred.map(|_| end);
        }
        self.clock = end;
        self.state = state;
        self.trend = trend;
        self.winds = winds;
        for shape in self.bent.iter_mut() {
            _ = shape.take();
        }
    }
}
