//! The entry point: refuses models that are too large, and chooses the part of the run to record.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{ActivitySearch, Observers, Plan, Simulation, in_own_pool};
use diorama_ir::{Element, Kind, Model, Placing, Time};

use crate::Recording;
use crate::flow::Plant;
use crate::sampler::record_windows;
use crate::window::{MAX_COST, Window};

/// The most elements in a recording. Each vehicle counts as one.
const MAX_ELEMENTS: usize = 20_000;
/// The most objects, lamps and cameras, and also the most members of crowds.
const MAX_THINGS: usize = 100_000;

/// What a recording is for, which sets its accuracy and its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The report's player, for which it must be small and look right.
    Replay,
    /// A file for other programs, which must be right at every frame.
    Export,
}

/// Records the first replication of a model.
///
/// Unless the model chooses a window with `record`, a run that is too long for a file of a handy
/// size is cut short.
pub fn record(model: &Model, purpose: Purpose) -> Result<Recording, Diagnostic> {
    record_with(model, purpose, |plan| first_activity(model, plan))
}

/// Does what [`record()`] does, and spares it the run that finds the time of the first activity.
pub fn record_from(
    model: &Model,
    purpose: Purpose,
    first_activity: Time,
) -> Result<Recording, Diagnostic> {
    record_with(model, purpose, |_| Ok(first_activity))
}

fn record_with(
    model: &Model,
    purpose: Purpose,
    first_activity: impl FnOnce(&Plan) -> Result<Time, Diagnostic> + Send,
) -> Result<Recording, Diagnostic> {
    in_own_pool(model, || {
        check_size(model)?;
        let plan = Plan::new(model);
        let plant = Plant::new(model);
        match model.run.record {
            Some((start, end)) => record_requested(&plant, &plan, purpose, start, end),
            None => record_default(&plant, &plan, purpose, first_activity(&plan)?),
        }
    })
}

/// Records the window that the model asks for.
fn record_requested(
    plant: &Plant,
    plan: &Plan,
    purpose: Purpose,
    start: Time,
    end: Time,
) -> Result<Recording, Diagnostic> {
    check_frame_count(plant.model, start, end)?;
    let mut window = Window::new(plant.model, purpose, start, Some(end));
    let [recording] = record_windows(plant, plan, [&mut window])?;
    if let Some(run_end) = window.run_end()
        && run_end < start
    {
        let message = format!("`record` starts at {start}, but the run is over at {run_end}");
        let help = match plant.model.run.until {
            Some(_) => "start `record` before `until` holds",
            None => "start `record` earlier, or give the run a `duration`",
        };
        return Err(Diagnostic::error(Code::Value, message).help(help));
    }
    Ok(recording)
}

/// Records the whole run if it fits the budget, and otherwise what fits from `start`.
fn record_default(
    plant: &Plant,
    plan: &Plan,
    purpose: Purpose,
    start: Time,
) -> Result<Recording, Diagnostic> {
    let model = plant.model;
    let mut late = Window::new(model, purpose, start, None);
    let mut early = Window::new(model, purpose, Time::ZERO, None);
    // Engines that step cost more than a recording, so then one run serves both windows. A flow
    // costs less, and its run is seldom short enough to try the second.
    let takes_steps = model.physics.is_needed || model.scene.reads_clock;
    let [part, whole] = if takes_steps && start > Time::ZERO {
        record_windows(plant, plan, [&mut late, &mut early])?
    } else {
        let [part] = record_windows(plant, plan, [&mut late])?;
        if start == Time::ZERO || late.ends_early() {
            return Ok(part);
        }
        let [whole] = record_windows(plant, plan, [&mut early])?;
        [part, whole]
    };
    let is_cut = late.ends_early() || early.ends_early();
    Ok(if is_cut { part } else { whole })
}

/// Runs the first replication until something works or moves after the warm-up.
fn first_activity(model: &Model, plan: &Plan) -> Result<Time, Diagnostic> {
    let mut simulation = Simulation::new(plan, 0, Observers::default());
    let mut search = ActivitySearch::new(model);
    while let Some(time) = search.next_look() {
        simulation.run_until(time)?;
        search.look(&mut simulation);
    }
    Ok(search.first_activity(&simulation))
}

/// Refuses a model with more in it than a recording can show.
fn check_size(model: &Model) -> Result<(), Diagnostic> {
    let count_of = |element: &Element| {
        if let Kind::Vehicle(fleet) = &element.kind {
            fleet.homes.len()
        } else {
            1
        }
    };
    let scene = &model.scene;
    let elements: usize = model.elements.iter().map(count_of).sum();
    let members: usize = scene.crowds.iter().map(|crowd| crowd.count as usize).sum();
    for (count, max, noun) in [
        (elements, MAX_ELEMENTS, "elements and vehicles"),
        (members, MAX_THINGS, "members of crowds"),
        (scene.things.len(), MAX_THINGS, "objects"),
    ] {
        if count > max {
            let message = format!(
                "a replay or export shows at most {max} {noun}, and this model has {count}"
            );
            return Err(
                Diagnostic::error(Code::Limit, message).help("film a smaller part of the model")
            );
        }
    }
    Ok(())
}

/// Refuses too long a window at once where that is possible: a scene that reads the clock is
/// sampled at every frame, so its cost is known beforehand.
fn check_frame_count(model: &Model, start: Time, end: Time) -> Result<(), Diagnostic> {
    let Some(duration) = model.run.fixed_duration() else {
        return Ok(());
    };
    if !model.scene.reads_clock {
        return Ok(());
    }
    let moving = model
        .scene
        .things
        .iter()
        .filter(|thing| !matches!(thing.placing, Placing::Still(_)))
        .count();
    let max = MAX_COST.keys.min(MAX_COST.samples / moving.max(1) as u64);
    let end = end.min(model.run.warmup + duration).max(start);
    let frames = (end - start).seconds() * model.run.fps;
    if frames > max as f64 {
        let message = format!(
            "`record` asks for {frames:.0} frames, but a film of this scene can hold {max}"
        );
        return Err(
            Diagnostic::error(Code::Limit, message).help("shorten `record`, or lower `fps`")
        );
    }
    Ok(())
}
