//! Chooses the part of a run that is filmed, and counts off its frames.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{Plan, in_own_pool};
use diorama_ir::{Element, Kind, Model, Placing, Time};

use super::track::Tolerance;
use super::{Recording, flow};

/// The most elements in a film. Each vehicle counts as one.
const MAX_ELEMENTS: usize = 20_000;
/// The most objects, lamps and cameras.
const MAX_THINGS: usize = 100_000;
/// The most that a window which the model asks for may cost. Unit tests would take minutes to get there.
const LIMIT: Cost = Cost {
    keys: if cfg!(test) { 100_000 } else { 5_000_000 },
    looks: 200_000_000,
};
const MAX_FRAMES: u32 = 2_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// For the eye, and small.
    Replay,
    /// Right at every frame.
    Export,
}

/// Films the first replication. With no `record`, a run that is too long for a file of a handy size is cut short.
pub fn record(model: &Model, purpose: Purpose) -> Result<Recording, Diagnostic> {
    in_own_pool(model, || choose_and_shoot(model, purpose))
}

fn choose_and_shoot(model: &Model, purpose: Purpose) -> Result<Recording, Diagnostic> {
    let units = |element: &Element| {
        if let Kind::Vehicle(fleet) = &element.kind {
            fleet.homes.len()
        } else {
            1
        }
    };
    let elements = model.elements.iter().map(units).sum();
    let members = model
        .scene
        .crowds
        .iter()
        .map(|crowd| crowd.count as usize)
        .sum();
    let counts = [
        (elements, MAX_ELEMENTS, "elements and vehicles"),
        (members, MAX_THINGS, "members of crowds"),
        (model.scene.things.len(), MAX_THINGS, "objects"),
    ];
    if let Some((count, most, noun)) = counts.into_iter().find(|(count, most, _)| count > most) {
        let message =
            format!("a replay or export shows at most {most} {noun}, and this model has {count}");
        return Err(
            Diagnostic::error(Code::Limit, message).help("film a smaller part of the model")
        );
    }
    let plan = Plan::new(model);
    let set = flow::Set::new(model, &plan);
    if let Some((start, end)) = model.run.record {
        refuse_too_many_frames(model, start, end)?;
        let mut reel = Reel::new(model, purpose, start, Some(end));
        let film = set.shoot(&mut reel)?;
        let Some(run_end) = reel.run_end.filter(|end| *end < start) else {
            return Ok(film);
        };
        let message = format!("`record` starts at {start}, but the run is over at {run_end}");
        return Err(Diagnostic::error(Code::Value, message)
            .help("start `record` earlier, or give the run a `duration`"));
    }
    let shoot = |start: Time| {
        let mut reel = Reel::new(model, purpose, start, None);
        set.shoot(&mut reel).map(|film| (film, reel.ends_early()))
    };
    let start = set.first_activity()?;
    let (part, ends_early) = shoot(start)?;
    if start == Time::ZERO || ends_early {
        return Ok(part);
    }
    shoot(Time::ZERO).map(|(whole, ends_early)| if ends_early { part } else { whole })
}

/// A scene that reads the clock is looked at in every frame, so too long a window is known at once.
fn refuse_too_many_frames(model: &Model, start: Time, end: Time) -> Result<(), Diagnostic> {
    let Some(duration) = model.run.duration.filter(|_| model.scene.reads_clock) else {
        return Ok(());
    };
    let moving = model
        .scene
        .things
        .iter()
        .filter(|thing| !matches!(thing.placing, Placing::Still(_)))
        .count();
    let most = LIMIT.keys.min(LIMIT.looks / moving.max(1) as u64);
    let frames =
        (end.min(model.run.warmup + duration).max(start) - start).seconds() * model.run.fps;
    if frames > most as f64 {
        let message = format!(
            "`record` asks for {frames:.0} frames, but a film of this scene can hold {most}"
        );
        return Err(
            Diagnostic::error(Code::Limit, message).help("shorten `record`, or lower `fps`")
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    /// Keys and steps, which the size of the film goes by.
    pub keys: u64,
    /// Each thing at each frame that was looked at, which the time to make it goes by.
    pub looks: u64,
}

impl Cost {
    fn exceeds(self, budget: Cost) -> bool {
        self.keys > budget.keys || self.looks > budget.looks
    }
}

/// The frames of a window, and what has been spent on them.
pub(super) struct Reel {
    pub fps: f64,
    pub purpose: Purpose,
    pub spent: Cost,
    /// What it may spend unless the model has asked for this window.
    budget: Cost,
    start: Time,
    last: u32,
    /// Whether the model has asked for this window.
    is_asked_for: bool,
    is_cut: bool,
    run_end: Option<Time>,
}

impl Reel {
    fn new(model: &Model, purpose: Purpose, start: Time, end: Option<Time>) -> Reel {
        let fps = model.run.fps;
        let spent = Cost::default();
        let is_asked_for = end.is_some();
        let run_end = model
            .run
            .duration
            .map(|duration| model.run.warmup + duration);
        let budget = match purpose {
            Purpose::Replay => Cost {
                keys: 120_000,
                looks: 5_000_000,
            },
            // An animation is wanted whole, while a flow's run is mostly far longer than anyone would watch.
            Purpose::Export if model.elements.is_empty() => Cost {
                keys: 2_000_000,
                looks: 50_000_000,
            },
            Purpose::Export => Cost {
                keys: 200_000,
                looks: 1_500_000,
            },
        };
        let mut reel = Reel {
            fps,
            purpose,
            spent,
            budget,
            start,
            last: MAX_FRAMES,
            is_asked_for,
            is_cut: false,
            run_end,
        };
        for end in end.into_iter().chain(run_end) {
            reel.last = reel.last.min(reel.nearest_frame(end));
        }
        reel
    }

    fn nearest_frame(&self, time: Time) -> u32 {
        ((time.max(self.start) - self.start).seconds() * self.fps).round() as u32
    }

    pub fn time(&self, frame: u32) -> Time {
        self.start + Time::from_seconds(f64::from(frame) / self.fps)
    }

    /// The last frame before this time, or else 0.
    pub fn frame_before(&self, time: Time) -> u32 {
        let near = self.nearest_frame(time);
        if self.time(near) < time {
            near
        } else {
            near.saturating_sub(1)
        }
    }

    pub fn tolerance(&self, metres: f64, share: f64) -> Tolerance {
        match self.purpose {
            Purpose::Replay => Tolerance { metres, share },
            Purpose::Export => Tolerance {
                metres: 1e-8,
                share: 1e-9,
            },
        }
    }

    pub fn end_run(&mut self, end: Time) {
        self.last = self.last.min(self.nearest_frame(end));
        self.run_end = Some(end);
    }

    pub fn last(&self) -> u32 {
        self.last
    }

    /// The frame to look at after this one: `wanted`, if the window lasts so long. `None` at its end.
    pub fn advance(&mut self, frame: u32, wanted: u32) -> Result<Option<u32>, Diagnostic> {
        if self.is_asked_for && (self.spent.exceeds(LIMIT) || frame == MAX_FRAMES) {
            let start = self.start;
            let now = self.time(frame);
            let message = format!(
                "`record` asks for more than a film can hold, which is from {start} to about {now}"
            );
            return Err(
                Diagnostic::error(Code::Limit, message).help("shorten `record`, or lower `fps`")
            );
        }
        if !self.is_asked_for && !self.is_cut && self.spent.exceeds(self.budget) {
            // It ends at a round time, at most a tenth later.
            let steps = [1, 5, 10, 60, 300, 600, 1800, 3600, 21_600, 86_400]
                .map(|seconds| seconds * 1_000_000_000);
            let step = steps
                .into_iter()
                .rfind(|step| *step <= (self.time(frame) - self.start).0 / 10);
            let end = step.map_or(frame, |step| {
                self.nearest_frame(Time(self.time(frame).0.next_multiple_of(step)))
            });
            self.last = self.last.min(end.max(frame));
            self.is_cut = true;
        }
        Ok((frame < self.last).then(|| wanted.clamp(frame + 1, self.last)))
    }

    /// Whether the window stops before the run does.
    fn ends_early(&self) -> bool {
        self.run_end
            .is_none_or(|end| self.last < self.nearest_frame(end))
    }

    /// With nothing in it yet.
    pub fn film(&self) -> Recording {
        let start = self.start;
        let end = self.time(self.last);
        let run = self
            .run_end
            .map_or("the run".into(), |end| format!("a run of {end}"));
        let advice = if self.is_asked_for {
            ""
        } else {
            " To see another part, set `record` in `run`."
        };
        let excerpt = format!("This shows {start} to {end} of {run}.{advice}");
        let excerpt = (start > Time::ZERO || self.ends_early()).then_some(excerpt);
        let (shapes, things, swarms, warps) = Default::default();
        Recording {
            fps: self.fps,
            start: start.seconds(),
            frames: self.last + 1,
            excerpt,
            shapes,
            things,
            swarms,
            warps,
        }
    }
}
