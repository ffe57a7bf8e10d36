//! Refuses the runs that would take too many steps, or steps that are too long.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Changes, Formula, Model, Placing, Probe, ThingId, Time};

/// The most steps or frames in one run.
const MAX_STEPS: f64 = 1e8;
/// The help for a run with too many physics steps.
const FEWER_STEPS_HELP: &str = "shorten the run, or lower `fps` or `substeps` in `run`";

/// Errors for a run whose steps are too many, or too long to be stable.
pub fn check(model: &Model) -> Vec<Diagnostic> {
    let probes = model
        .scene
        .probes
        .iter()
        .filter_map(|probe| check_probe(probe, model));
    probes
        .chain(check_until(model))
        .chain(check_physics_steps(model))
        .chain(check_frames(model))
        .chain(check_stability(model))
        .collect()
}

fn too_many_steps(steps: f64, doing: impl FnOnce() -> String) -> Option<Diagnostic> {
    let message = || format!("{} takes more than the limit of 100 million steps", doing());
    (steps > MAX_STEPS).then(|| Diagnostic::error(Code::Limit, message()))
}

/// The error if moving a thing at `rate` steps per second takes too many.
fn check_motion(model: &Model, thing: ThingId, rate: f64) -> Option<Diagnostic> {
    let thing = &model.scene.things[thing.index()];
    let end = model.run.warmup + model.run.duration?;
    let doing = || format!("moving `{}` for {end}", thing.name);
    let error = too_many_steps(end.seconds() * rate, doing)?;
    Some(error.label(thing.span, ""))
}

/// Refuses a run that would take steps for ever if its `until` never held.
fn check_until(model: &Model) -> Option<Diagnostic> {
    let run = &model.run;
    let until = run.until.as_ref().filter(|_| run.duration.is_none())?;
    let scene = &model.scene;
    let is_endless = |probe: &Probe| probe.is_stepped(model) && probe.during.is_none();
    let cause = if model.physics.is_needed || model.soft.has_things() || !scene.crowds.is_empty() {
        "bodies, particles or crowds"
    } else if scene.probes.iter().any(is_endless) || first_moved_by_frames(model).is_some() {
        "results that follow a motion"
    } else {
        return None;
    };
    let message = format!("with {cause}, `until` needs a `duration` too");
    let error = Diagnostic::error(Code::Duration, message)
        .label(until.formula.span, "this may never hold")
        .help("add the longest that the run may take, as in `duration: 1 min`");
    Some(error)
}

/// Checks the things that are sure to take every step. Free bodies may sleep.
fn check_physics_steps(model: &Model) -> Option<Diagnostic> {
    let is_endless = |body: &&ir::Body| body.drive == Changes::Always && body.release.is_none();
    let driven = model
        .physics
        .bodies
        .iter()
        .filter(is_endless)
        .map(|body| body.thing);
    let crowds = model.scene.crowds.iter().map(|crowd| crowd.thing);
    let thing = driven.chain(crowds).chain(model.soft.things()).next()?;
    Some(check_motion(model, thing, model.run.step_rate())?.help(FEWER_STEPS_HELP))
}

/// Checks rigs, walkers and whatever else depends on the frame before.
fn check_frames(model: &Model) -> Option<Diagnostic> {
    let thing = first_moved_by_frames(model)?;
    Some(check_motion(model, thing, model.run.fps)?.help("shorten the run, or lower `fps`"))
}

/// A thing that must be moved at every frame for the sake of the results.
fn first_moved_by_frames(model: &Model) -> Option<ThingId> {
    let scene = &model.scene;
    if !scene.is_read {
        return None;
    }
    let remembering = scene
        .order
        .iter()
        .copied()
        .filter(|id| scene.things[id.index()].placing.remembers());
    remembering.chain(scene.measured()).next()
}

/// The error for a probe that would see nothing, or would look too often.
fn check_probe(probe: &Probe, model: &Model) -> Option<Diagnostic> {
    let run = &model.run;
    let span = probe.formula.span;
    let (from, to) = probe.during.unwrap_or((run.warmup, Time::NEVER));
    let starts_flow = |element: &ir::Element| element.kind.capabilities().starts_flow;
    if run.ends_when_empty() && to > Time::ZERO && !model.elements.iter().any(starts_flow) {
        let error =
            Diagnostic::error(Code::Missing, "there is no run to watch this in").label(span, "");
        return Some(error.help("give the run a length, as in `run { duration: 10 s }`"));
    }
    let end = run
        .duration
        .map(|duration| to.min(run.warmup + duration))
        .or(probe.during.map(|_| to))?;
    let steps = if probe.is_stepped(model) {
        (end.max(from) - from).seconds() * run.step_rate()
    } else {
        0.0
    };
    let error =
        too_many_steps(steps, || format!("watching this from {from} to {end}"))?.label(span, "");
    Some(error.help("watch a part with `during:`, or lower `fps` or `substeps` in `run`"))
}

/// Finds before the run what the engine would find of its springs at the start, as far as nothing
/// is drawn.
fn check_stability(model: &Model) -> Option<Diagnostic> {
    if !model.soft.has_things() && !model.soft.reaches_all_bodies() {
        return None;
    }
    let error = ir::MassSpringSystem::new(model, &mut StaticStart { model })
        .and_then(|system| system.check_step(model))
        .err()?;
    (error.code != Code::Unknown).then_some(*error)
}

/// The start of a run, as far as it is known before.
struct StaticStart<'m> {
    model: &'m Model,
}

/// A value, or the error with [`Code::Unknown`] that ends the check without a finding.
fn known<T>(value: Option<T>) -> Result<T, Box<Diagnostic>> {
    value.ok_or_else(|| Diagnostic::error(Code::Unknown, "only the run can tell").into())
}

impl StaticStart<'_> {
    /// The placement in the world of a thing that stands still, as do all above it.
    fn still_placement(&self, thing: ThingId) -> Option<Placement> {
        let thing = &self.model.scene.things[thing.index()];
        let Placing::Still(local) = thing.placing.at_first() else {
            return None;
        };
        thing.parent.map_or(Some(*local), |parent| {
            Some(self.still_placement(parent)? * *local)
        })
    }
}

impl ir::Start for StaticStart<'_> {
    fn value(
        &mut self,
        _: ThingId,
        _: &str,
        formula: &Formula,
    ) -> Result<ir::Value, Box<Diagnostic>> {
        known(formula.constant().cloned())
    }

    fn placement(&mut self, thing: ThingId) -> Result<Placement, Box<Diagnostic>> {
        known(self.still_placement(thing))
    }

    fn body_mass(&mut self, thing: ThingId) -> Result<Option<ir::BodyMass>, Box<Diagnostic>> {
        let body = self.model.physics.body(thing);
        let shape = self.model.scene.things[thing.index()].role.shape();
        let Some((body, shape)) = body.zip(shape) else {
            return Ok(None);
        };
        let pose = known(self.still_placement(thing))?.pose();
        let drawn = body
            .matter
            .draw(|_, formula| known(formula.constant().cloned()));
        let mass = known(drawn.ok())?.mass_of(shape, pose.scale);
        Ok(Some(ir::BodyMass::new(body, shape, pose, mass)))
    }
}
