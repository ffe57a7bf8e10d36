//! The main loop: pauses a simulation at the frames of a window, and lets each recorder sample it.

use std::cell::RefCell;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Observers, Plan, Simulation};

use crate::crowd::CrowdRecorder;
use crate::flow::{FlowRecorder, Plant, RecentMoves};
use crate::scene::SceneRecorder;
use crate::window::Window;
use crate::{Purpose, Recording};

/// How often in a second a replay samples a flow. Straight lines between the samples look as good.
const REPLAY_SAMPLE_RATE: f64 = 10.0;

/// Runs the first replication and records a window of it. While nothing moves, it skips to the
/// frame before the next event, so an idle stretch costs nothing.
pub fn record_window(
    plant: &Plant,
    plan: &Plan,
    window: &mut Window,
) -> Result<Recording, Diagnostic> {
    let model = plant.model;
    let moves = RefCell::new(RecentMoves::default());
    let mut note_move = |row| moves.borrow_mut().note(row);
    let observers = Observers {
        trace: Some(&mut note_move),
        ..Observers::default()
    };
    let mut simulation = Simulation::new(plan, 0, observers);
    let mut flow = FlowRecorder::new(plant, &moves);
    let mut scene = SceneRecorder::new(model);
    let mut crowds = CrowdRecorder::new(model);

    let scene_moves = model.scene.reads_clock;
    let stride = if window.purpose == Purpose::Replay && !scene_moves {
        (window.fps / REPLAY_SAMPLE_RATE) as u32
    } else {
        1
    };
    let mut next = Some(0);
    while let Some(wanted) = next {
        simulation.run_until(window.time(wanted))?;
        if simulation.has_ended() {
            window.end_run(simulation.now());
        }
        let frame = wanted.min(window.last_frame());
        scene.sample(&mut simulation, frame, window)?;
        crowds.sample(&simulation, frame, window)?;
        let flow_moves = flow.sample(&mut simulation, frame, window)?;

        let still_until = if scene_moves || flow_moves {
            frame
        } else {
            window.frame_before(simulation.next_instant())
        };
        let wanted_next = if still_until > frame {
            still_until
        } else if simulation.is_stepping() {
            // Bodies bounce, so no frame may be left out.
            frame.saturating_add(1)
        } else {
            frame.saturating_add(stride)
        };
        next = window.advance(frame, wanted_next)?;
    }

    let mut recording = window.empty_recording();
    flow.finish(&mut recording);
    scene.finish(&mut recording);
    crowds.finish(&mut recording);
    Ok(recording)
}
