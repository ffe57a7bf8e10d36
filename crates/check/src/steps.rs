//! Refuses the runs that would take too many steps, or steps that are too long.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Changes, Formula, Model, Placing, Probe, ThingId, Time};

const MAX_STEPS: f64 = 1e8;
const FEWER_STEPS: &str = "shorten the run, or lower `fps` or `substeps` in `run`";

pub fn check(model: &Model) -> Vec<Diagnostic> {
    let probes = model
        .scene
        .probes
        .iter()
        .filter_map(|probe| of_probe(probe, model));
    probes
        .chain(of_stepping(model))
        .chain(of_frames(model))
        .chain(of_springs(model))
        .collect()
}

fn too_many(steps: f64, doing: impl FnOnce() -> String) -> Option<Diagnostic> {
    let message = || format!("{} takes more than the limit of 100 million steps", doing());
    (steps > MAX_STEPS).then(|| Diagnostic::error(Code::Limit, message()))
}

fn moving(model: &Model, thing: ThingId, rate: f64) -> Option<Diagnostic> {
    let thing = &model.scene.things[thing.index()];
    let end = model.run.warmup + model.run.duration?;
    Some(
        too_many(end.seconds() * rate, || {
            format!("moving `{}` for {end}", thing.name)
        })?
        .label(thing.span, ""),
    )
}

/// Of the things that are sure to take every step. Free bodies may sleep.
fn of_stepping(model: &Model) -> Option<Diagnostic> {
    let is_endless = |body: &&ir::Body| body.drive == Changes::Always && body.release.is_none();
    let driven = model
        .physics
        .bodies
        .iter()
        .filter(is_endless)
        .map(|body| body.thing);
    let crowds = model.scene.crowds.iter().map(|crowd| crowd.thing);
    let thing = driven.chain(crowds).chain(model.soft.things()).next()?;
    Some(moving(model, thing, model.run.step_rate())?.help(FEWER_STEPS))
}

/// Of rigs, walkers and whatever else goes by the frame before.
fn of_frames(model: &Model) -> Option<Diagnostic> {
    let scene = Some(&model.scene).filter(|scene| scene.is_read)?;
    let remembering = scene
        .order
        .iter()
        .copied()
        .filter(|id| scene.things[id.index()].placing.remembers());
    let thing = remembering.chain(scene.measured()).next()?;
    Some(moving(model, thing, model.run.fps)?.help("shorten the run, or lower `fps`"))
}

/// Of one that would see nothing, or would look too often.
fn of_probe(probe: &Probe, model: &Model) -> Option<Diagnostic> {
    let run = &model.run;
    let span = probe.formula.span;
    let (from, to) = probe.during.unwrap_or((run.warmup, Time::NEVER));
    let is_source =
        |element: &ir::Element| matches!(element.kind, ir::Kind::Source(_) | ir::Kind::Inlet(_));
    if run.duration.is_none() && to > Time::ZERO && !model.elements.iter().any(is_source) {
        let mistake =
            Diagnostic::error(Code::Missing, "there is no run to watch this in").label(span, "");
        return Some(mistake.help("give the run a length, as in `run { duration: 10 s }`"));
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
    let mistake =
        too_many(steps, || format!("watching this from {from} to {end}"))?.label(span, "");
    Some(mistake.help("watch a part with `during:`, or lower `fps` or `substeps` in `run`"))
}

/// Finds before the run what the engine would find at its start, as far as nothing is drawn.
fn of_springs(model: &Model) -> Option<Diagnostic> {
    if !model.soft.has_things() && !model.soft.reaches_all_bodies() {
        return None;
    }
    let mistake = ir::MassSpringSystem::new(model, &mut Foreseen { model })
        .and_then(|web| web.check_step(model))
        .err()?;
    (mistake.code != Code::Unknown).then_some(*mistake)
}

/// The start of a run, as far as it is known before.
struct Foreseen<'m> {
    model: &'m Model,
}

fn known<T>(value: Option<T>) -> Result<T, Box<Diagnostic>> {
    value.ok_or_else(|| Diagnostic::error(Code::Unknown, "only the run can tell").into())
}

impl Foreseen<'_> {
    fn still(&self, thing: ThingId) -> Option<Placement> {
        let thing = &self.model.scene.things[thing.index()];
        let Placing::Still(local) = thing.placing.at_first() else {
            return None;
        };
        thing
            .parent
            .map_or(Some(*local), |parent| Some(self.still(parent)? * *local))
    }
}

impl ir::Start for Foreseen<'_> {
    fn value(
        &mut self,
        _: ThingId,
        _: &str,
        formula: &Formula,
    ) -> Result<ir::Value, Box<Diagnostic>> {
        known(formula.constant().cloned())
    }

    fn placement(&mut self, thing: ThingId) -> Result<Placement, Box<Diagnostic>> {
        known(self.still(thing))
    }

    fn heft(&mut self, thing: ThingId) -> Result<Option<ir::BodyMass>, Box<Diagnostic>> {
        let body = self.model.physics.body(thing);
        let shape = self.model.scene.things[thing.index()].role.shape();
        let Some((body, shape)) = body.zip(shape) else {
            return Ok(None);
        };
        let pose = known(self.still(thing))?.pose();
        let matter = known(
            body.matter
                .draw(|_, formula| known(formula.constant().cloned()))
                .ok(),
        )?;
        Ok(Some(ir::BodyMass::new(
            body,
            shape,
            pose,
            matter.mass_of(shape, pose.scale),
        )))
    }
}
