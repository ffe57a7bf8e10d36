//! The things of a scene, and the probes.

use crate::diagnostic::Diagnostic;
use crate::eval::Evaluator;
use crate::eval::limits::Backlog;
use crate::eval::mistakes::Failed;
use crate::eval::numbering::Class;
use crate::ir::{self, ThingId, Time};

const MAX_WATCHED_STEPS: f64 = 1e8;

/// It comes after all that may add a thing or a probe.
pub fn lower(ev: &mut Evaluator) -> Result<ir::Scene, Failed> {
    let crowds = super::crowd::lower_all(ev);

    let mut backlog = Backlog::new(ev, ev.numbering.all(Class::Thing).iter().map(|&id| ev.entity(id).span));
    let mut built = Vec::new();
    while let Some(&entity) = ev.numbering.all(Class::Thing).get(built.len()) {
        built.push(ev.build(ThingId(built.len() as u32)));
        backlog.done(ev, ev.entity(entity).span);
    }
    built.push(ev.check_constraints());
    built.into_iter().collect::<Result<(), _>>()?;
    ev.finish_edits()?;
    let ids = (0..ev.numbering.all(Class::Thing).len() as u32).map(ThingId);
    let things = ids.map(|id| ev.scene.thing(id).cloned().ok_or(Failed)).collect::<Result<_, _>>()?;
    let (order, probes) = (ev.scene.order.clone(), ev.scene.probes.clone());
    let readings = ev.scene.readings.iter().copied().collect();
    Ok(ir::Scene {
        things,
        order,
        crowds: super::crowd::with_members(ev, crowds?),
        probes,
        readings,
        edited: ev.stages.edited.clone(),
        reads_clock: ev.scene.reads_clock,
        reads_progress: ev.scene.reads_progress,
        is_read: ev.scene.is_read,
    })
}

/// Refuses a run in which rigs or walkers would take too many steps.
pub fn check_frames(model: &ir::Model) -> Option<Diagnostic> {
    let scene = Some(&model.scene).filter(|scene| scene.is_read)?;
    let measured = scene.measured().map(|id| &scene.things[id.index()]);
    let thing = scene.things.iter().filter(|thing| thing.placing.remembers()).chain(measured).next()?;
    let frames = (model.run.warmup + model.run.duration?).seconds() * model.run.fps;
    (frames > MAX_WATCHED_STEPS).then(|| {
        let message = format!("moving this through {frames:.0} frames takes more than the limit of 100 million steps");
        Diagnostic::error("limit", message).label(thing.span, "").help("shorten the run, or lower `fps`")
    })
}

/// Finds the probes that would see nothing, and those that would look too often.
pub fn check_probes(model: &ir::Model) -> impl Iterator<Item = Diagnostic> {
    let run = &model.run;
    let has_sources =
        model.elements.iter().any(|element| matches!(element.kind, ir::Kind::Source(_) | ir::Kind::Inlet(_)));
    model.scene.probes.iter().filter_map(move |probe| {
        let (from, to) = probe.during.unwrap_or((run.warmup, Time::NEVER));
        if run.duration.is_none() && !has_sources && to > Time::ZERO {
            let diagnostic =
                Diagnostic::error("missing", "there is no run to watch this in").label(probe.formula.span, "");
            return Some(diagnostic.help("give the run a length, as in `run { duration: 10 s }`"));
        }
        let end = run.duration.map(|duration| to.min(run.warmup + duration)).or(probe.during.map(|_| to))?;
        let steps = (end.max(from) - from).seconds() * run.fps * f64::from(run.substeps);
        (probe.is_stepped(model) && steps > MAX_WATCHED_STEPS).then(|| {
            let message = format!("watching this from {from} to {end} takes more than the limit of 100 million steps");
            let help = "watch a part with `during:`, or lower `fps` or `substeps` in `run`";
            Diagnostic::error("limit", message).label(probe.formula.span, "").help(help)
        })
    })
}
