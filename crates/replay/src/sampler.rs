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

/// Runs the first replication once, as far as the windows go, and records each of them.
pub fn record_windows<const N: usize>(
    plant: &Plant,
    plan: &Plan,
    windows: [&mut Window; N],
) -> Result<[Recording; N], Diagnostic> {
    let moves: [RefCell<RecentMoves>; N] = std::array::from_fn(|_| RefCell::default());
    let mut note_move = |row| {
        for moves in &moves {
            moves.borrow_mut().note(row);
        }
    };
    let observers = Observers {
        trace: Some(&mut note_move),
        defers_trace: true,
        ..Observers::default()
    };
    let mut simulation = Simulation::new(plan, 0, observers);
    let mut samplers = windows.map(|window| Sampler::new(plant, window));
    let mut is_traced = false;
    loop {
        let due = samplers
            .iter_mut()
            .zip(&moves)
            .filter_map(|(sampler, moves)| {
                let frame = sampler.next_frame?;
                Some((sampler.window.time(frame), frame, sampler, moves))
            });
        let Some((time, frame, sampler, moves)) = due.min_by_key(|(time, ..)| *time) else {
            return Ok(samplers.map(Sampler::finish));
        };
        simulation.run_until(time)?;
        if !std::mem::replace(&mut is_traced, true) {
            simulation.start_trace();
        }
        sampler.sample(&mut simulation, frame, &mut moves.borrow_mut())?;
    }
}

/// The recorders of one window.
struct Sampler<'p, 'w> {
    window: &'w mut Window,
    flow: FlowRecorder<'p>,
    scene: SceneRecorder<'p>,
    crowds: CrowdRecorder<'p>,
    /// Whether the scene can move with no event of the flow.
    scene_moves: bool,
    /// The number of frames from one sample to the next while something moves.
    stride: u32,
    /// The frame to sample next, until the window is over.
    next_frame: Option<u32>,
}

impl<'p, 'w> Sampler<'p, 'w> {
    fn new(plant: &'p Plant<'p>, window: &'w mut Window) -> Sampler<'p, 'w> {
        let model = plant.model;
        let scene_moves = model.scene.reads_clock;
        let stride = if window.purpose == Purpose::Replay && !scene_moves {
            (window.fps / REPLAY_SAMPLE_RATE) as u32
        } else {
            1
        };
        Sampler {
            window,
            flow: FlowRecorder::new(plant),
            scene: SceneRecorder::new(model),
            crowds: CrowdRecorder::new(model),
            scene_moves,
            stride,
            next_frame: Some(0),
        }
    }

    /// Samples a simulation that has run until the `wanted` frame, and chooses the next. While
    /// nothing moves, that is the frame before the next event, so an idle stretch costs nothing.
    fn sample(
        &mut self,
        simulation: &mut Simulation,
        wanted: u32,
        moves: &mut RecentMoves,
    ) -> Result<(), Diagnostic> {
        let window = &mut *self.window;
        if simulation.has_ended() {
            window.end_run(simulation.now());
        }
        let frame = wanted.min(window.last_frame());
        self.scene.sample(simulation, frame, window)?;
        self.crowds.sample(simulation, frame, window)?;
        let flow_moves = self.flow.sample(simulation, moves, frame, window)?;

        let still_until = if self.scene_moves || flow_moves {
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
            frame.saturating_add(self.stride)
        };
        self.next_frame = window.advance(frame, wanted_next)?;
        if self.next_frame.is_none() {
            moves.stop();
        }
        Ok(())
    }

    fn finish(self) -> Recording {
        let mut recording = self.window.empty_recording();
        self.flow.finish(&mut recording);
        self.scene.finish(&mut recording);
        self.crowds.finish(&mut recording);
        recording
    }
}
