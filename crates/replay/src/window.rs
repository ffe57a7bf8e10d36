//! The span of a run that is recorded: its frames, and the budget that cuts it short.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Model, Time};

use crate::track::Tolerance;
use crate::{Purpose, Recording};

/// The most that a window which the model asks for may cost. Unit tests have a lower limit, since
/// they would take minutes to reach the real one.
pub const MAX_COST: Cost = Cost {
    keys: if cfg!(test) { 100_000 } else { 5_000_000 },
    samples: 200_000_000,
    events: u64::MAX,
};
/// The highest frame number, which leaves room in a `u32` to count on.
const MAX_FRAMES: u32 = 2_000_000_000;

/// What a recording costs. It is counted and not timed, so a model is always cut at the same frame.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The number of keys and steps, a measure of the recording's size.
    pub keys: u64,
    /// The number of times that a thing has been sampled, a measure of the time taken.
    pub samples: u64,
    /// The number of rows of the trace, which take the time where many fall between two frames.
    pub events: u64,
}

impl Cost {
    /// What a window may cost if the model has not asked for it.
    fn budget(model: &Model, purpose: Purpose) -> Cost {
        match purpose {
            Purpose::Replay => Cost {
                keys: 120_000,
                samples: 5_000_000,
                events: 2_000_000,
            },
            // An animation is wanted whole, while a flow's run is mostly far longer than anyone
            // would watch.
            Purpose::Export if model.elements.is_empty() => Cost {
                keys: 2_000_000,
                samples: 50_000_000,
                events: u64::MAX,
            },
            Purpose::Export => Cost {
                keys: 200_000,
                samples: 1_500_000,
                events: u64::MAX,
            },
        }
    }

    fn exceeds(self, budget: Cost) -> bool {
        self.keys > budget.keys || self.samples > budget.samples || self.events > budget.events
    }
}

/// What decides where a window ends, if the run does not end first.
#[derive(Clone, Copy)]
enum Extent {
    /// The model's `record`. To exceed [`MAX_COST`] is an error.
    Requested,
    /// This budget, which is not yet spent.
    Budget(Cost),
    /// The budget has been spent, and the last frame is fixed.
    Cut,
}

/// The frames that are being recorded, and what has been spent on them.
pub struct Window {
    pub fps: f64,
    pub purpose: Purpose,
    pub spent: Cost,
    start: Time,
    /// The last frame as far as is known. It only ever moves earlier.
    last_frame: u32,
    extent: Extent,
    run_end: Option<Time>,
}

impl Window {
    /// A window from `start`, up to the `end` that the model asks for or as far as the budget goes.
    pub fn new(model: &Model, purpose: Purpose, start: Time, end: Option<Time>) -> Window {
        let run = &model.run;
        let run_end = run.fixed_duration().map(|duration| run.warmup + duration);
        let extent = match end {
            Some(_) => Extent::Requested,
            None => Extent::Budget(Cost::budget(model, purpose)),
        };
        let mut window = Window {
            fps: run.fps,
            purpose,
            spent: Cost::default(),
            start,
            last_frame: MAX_FRAMES,
            extent,
            run_end,
        };
        for end in end.into_iter().chain(run_end) {
            window.last_frame = window.last_frame.min(window.nearest_frame(end));
        }
        window
    }

    fn nearest_frame(&self, time: Time) -> u32 {
        ((time.max(self.start) - self.start).seconds() * self.fps).round() as u32
    }

    /// The simulation's clock at a frame.
    pub fn time(&self, frame: u32) -> Time {
        self.start + Time::from_seconds(f64::from(frame) / self.fps)
    }

    /// The last frame before this time, or else 0.
    pub fn frame_before(&self, time: Time) -> u32 {
        let nearest = self.nearest_frame(time);
        if self.time(nearest) < time {
            nearest
        } else {
            nearest.saturating_sub(1)
        }
    }

    /// The given tolerance for a replay, and next to none for an export.
    pub fn tolerance(&self, for_replay: Tolerance) -> Tolerance {
        match self.purpose {
            Purpose::Replay => for_replay,
            Purpose::Export => Tolerance {
                metres: 1e-8,
                relative: 1e-9,
            },
        }
    }

    /// Notes that the run has ended at this time.
    pub fn end_run(&mut self, end: Time) {
        self.last_frame = self.last_frame.min(self.nearest_frame(end));
        self.run_end = Some(end);
    }

    /// When the run ends, if that is known.
    pub fn run_end(&self) -> Option<Time> {
        self.run_end
    }

    pub fn last_frame(&self) -> u32 {
        self.last_frame
    }

    /// Checks the cost so far, and gives the frame to sample after `frame`: `wanted`, if the window
    /// lasts so long. It is `None` at the end of the window.
    pub fn advance(&mut self, frame: u32, wanted: u32) -> Result<Option<u32>, Diagnostic> {
        match self.extent {
            Extent::Requested if self.spent.exceeds(MAX_COST) || frame == MAX_FRAMES => {
                let start = self.start;
                let now = self.time(frame);
                let message = format!(
                    "`record` asks for more than a film can hold, which is from {start} to about {now}"
                );
                return Err(Diagnostic::error(Code::Limit, message)
                    .help("shorten `record`, or lower `fps`"));
            }
            Extent::Budget(budget) if self.spent.exceeds(budget) => {
                self.last_frame = self.last_frame.min(self.round_frame_from(frame));
                self.extent = Extent::Cut;
            }
            Extent::Requested | Extent::Budget(_) | Extent::Cut => {}
        }
        Ok((frame < self.last_frame).then(|| wanted.clamp(frame + 1, self.last_frame)))
    }

    /// The next frame at a round time that makes the window at most a tenth longer, or else
    /// `frame`.
    fn round_frame_from(&self, frame: u32) -> u32 {
        const ROUND_SECONDS: [u64; 10] = [1, 5, 10, 60, 300, 600, 1800, 3600, 21_600, 86_400];
        let now = self.time(frame);
        let tenth = (now - self.start).0 / 10;
        let steps = ROUND_SECONDS.map(|seconds| seconds * 1_000_000_000);
        let Some(step) = steps.into_iter().rfind(|step| *step <= tenth) else {
            return frame;
        };
        let round = Time(now.0.next_multiple_of(step));
        self.nearest_frame(round).max(frame)
    }

    /// Whether the window stops before the run does.
    pub fn ends_early(&self) -> bool {
        self.run_end
            .is_none_or(|end| self.last_frame < self.nearest_frame(end))
    }

    /// A recording of these frames with nothing in it yet.
    pub fn empty_recording(&self) -> Recording {
        let is_excerpt = self.start > Time::ZERO || self.ends_early();
        Recording {
            fps: self.fps,
            start: self.start.seconds(),
            frames: self.last_frame + 1,
            excerpt: is_excerpt.then(|| self.excerpt()),
            shapes: Vec::new(),
            things: Vec::new(),
            instance_sets: Vec::new(),
            vertex_animations: Vec::new(),
        }
    }

    /// The sentence that says which part of the run this is.
    fn excerpt(&self) -> String {
        let start = self.start;
        let end = self.time(self.last_frame);
        let run = match self.run_end {
            Some(run_end) => format!("a run of {run_end}"),
            None => "the run".to_owned(),
        };
        let advice = match self.extent {
            Extent::Requested => "",
            Extent::Budget(_) | Extent::Cut => " To see another part, set `record` in `run`.",
        };
        format!("This shows {start} to {end} of {run}.{advice}")
    }
}
