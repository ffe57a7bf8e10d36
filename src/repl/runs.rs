//! Runs the model of a session: `:run`, `:step` and `:until`.

use std::sync::atomic::Ordering;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Sources;
use diorama_base::units::Dimension;
use diorama_compiler::Compiled;
use diorama_engine::{Outcome, TraceRow};
use diorama_ir::{Model, SampleReads, Time};
use diorama_report::diagnostics::render;
use diorama_report::table;
use diorama_study::{self as study, Monitor};

use super::stepper::{MAX_EVENTS, Pause, StepRequest, Stepper};
use super::{Refusal, Session, refusal};

/// The duration for stepping through a model that has none and never ends.
const ENDLESS: &str = "50 years";

/// A run that is paused or over.
pub struct Run {
    /// The state and the results so far; of several replications, pooled.
    pub outcome: Outcome,
    pub model: Model,
    sources: Sources,
    /// The duration that it was given in place of the model's own.
    duration: Option<String>,
    is_paused: bool,
    /// The simulation, which stands where `outcome` does. With none, going on means running again
    /// up to there.
    stepper: Option<Stepper>,
}

/// A compiled model that is about to be stepped through.
struct Stepping {
    model: Model,
    sources: Sources,
    /// The duration that it is given in place of the model's own.
    duration: Option<String>,
    /// The simulation to go on with, if there is one.
    stepper: Option<Stepper>,
}

impl Session {
    /// Compiles the model for a run, and shows its warnings.
    fn runnable(&mut self, duration: Option<&str>) -> Result<(Model, Sources), Refusal> {
        let Compiled {
            sources,
            diagnostics,
            model,
        } = self.draft.compile(duration);
        let shown = render(&sources, &diagnostics);
        let Some(model) = model else {
            return Err(Refusal(shown));
        };
        self.reply.remarks += &shown;
        Ok((open_to_questions(model), sources))
    }

    /// Says why a run could not go on.
    fn stopped(&self, sources: &Sources, stop: Diagnostic) -> Refusal {
        if self.interrupt.load(Ordering::Relaxed) {
            Refusal("Interrupted. All is as it was before.\n".to_owned())
        } else {
            Refusal(render(sources, &[stop]))
        }
    }

    fn monitor(&self) -> Monitor {
        let mut monitor = Monitor::default();
        monitor.interrupt = self.interrupt.clone();
        monitor
    }

    pub(super) fn run(&mut self, duration: &str) -> Result<(), Refusal> {
        let duration = (!duration.is_empty()).then(|| duration.to_owned());
        let (model, sources) = self.runnable(duration.as_deref())?;
        let monitor = self.monitor();
        let study_result = study::run(&model, None, None, &monitor)
            .map_err(|stop| self.stopped(&sources, stop))?;
        self.reply.remarks += &render(&sources, &study_result.warnings);
        self.reply.results += &table::render(
            &self.draft.path().display().to_string(),
            &study_result,
            false,
        );
        self.run = Some(Run {
            outcome: study_result.means,
            model,
            sources,
            duration,
            is_paused: false,
            stepper: None,
        });
        Ok(())
    }

    pub(super) fn step(&mut self, count: &str) -> Result<(), Refusal> {
        let steps = if count.is_empty() {
            Some(1)
        } else {
            count.parse().ok().filter(|&steps| steps > 0)
        };
        let steps = steps.ok_or_else(|| {
            refusal(
                format!("`{count}` is no count of steps"),
                "for a time, use `:until`",
            )
        })?;
        self.advance(StepRequest { until: None, steps })
    }

    pub(super) fn until(&mut self, time: &str) -> Result<(), Refusal> {
        let answer = self.ask(time)?;
        let seconds = self
            .number(&answer, Dimension::TIME)?
            .filter(|&seconds| seconds >= 0.0);
        let seconds = seconds.ok_or_else(|| {
            refusal(
                format!("`{time}` is no time on the clock"),
                "write one such as `30 min`",
            )
        })?;
        self.advance(StepRequest {
            until: Some(Time::from_seconds(seconds)),
            steps: 0,
        })
    }

    /// Compiles the model for stepping from the start. One that needs a duration gets an endless
    /// one.
    fn start_stepping(&mut self) -> Result<Stepping, Refusal> {
        let mut duration = None;
        let (model, sources) = match self.runnable(None) {
            Ok(runnable) => runnable,
            Err(refusal) => {
                duration = Some(ENDLESS.to_owned());
                self.runnable(Some(ENDLESS)).map_err(|_| refusal)?
            }
        };
        Ok(Stepping {
            model,
            sources,
            duration,
            stepper: None,
        })
    }

    /// Goes on with the paused run, or starts again if there is none or it is past the time asked
    /// for.
    fn advance(&mut self, mut request: StepRequest) -> Result<(), Refusal> {
        let goes_on = |run: &&mut Run| {
            run.is_paused && request.until.is_none_or(|until| until >= run.outcome.end)
        };
        let Stepping {
            model,
            sources,
            duration,
            stepper,
        } = match self.run.as_mut().filter(goes_on) {
            Some(run) => {
                request.until = request.until.or(Some(run.outcome.end));
                Stepping {
                    model: run.model.clone(),
                    sources: run.sources.clone(),
                    duration: run.duration.clone(),
                    stepper: run.stepper.take(),
                }
            }
            None => self.start_stepping()?,
        };
        let stepper = match stepper {
            Some(stepper) => stepper,
            None => {
                let as_run = study::with_warmup(&model, &self.monitor())
                    .map_err(|stop| self.stopped(&sources, stop))?;
                Stepper::start(&as_run, self.interrupt.clone())?
            }
        };
        let Pause {
            outcome,
            events,
            has_ended,
        } = stepper
            .advance(request)
            .map_err(|stop| self.stopped(&sources, stop))?;
        for instant in events.chunk_by(|one, next| one.time == next.time) {
            self.print(format!("at {}", instant[0].time));
            for event in instant.iter() {
                self.print(event_line(&model, event));
            }
        }
        if events.len() == MAX_EVENTS {
            self.print("  …");
        }
        if has_ended || events.last().is_none_or(|last| last.time != outcome.end) {
            let state = if has_ended { "ended" } else { "paused" };
            self.print(format!("{state} at {}", outcome.end));
        }
        self.run = Some(Run {
            outcome,
            model,
            sources,
            duration,
            is_paused: !has_ended,
            stepper: Some(stepper),
        });
        Ok(())
    }

    /// Sets the last run aside if the model has changed. A run outlives the definitions that make
    /// no difference to it, such as a `let` that names one of its results.
    pub(super) fn drop_outdated_run(&mut self) {
        let Some(run) = &self.run else { return };
        let what_is_simulated = |model: &Model| {
            Model {
                params: Vec::new(),
                expects: Vec::new(),
                experiments: Vec::new(),
                samples: SampleReads::default(),
                locals: 0,
                ..open_to_questions(model.clone())
            }
            .without_spans()
        };
        let current = self.draft.compile(run.duration.as_deref()).model;
        if current.is_none_or(|model| what_is_simulated(&model) != what_is_simulated(&run.model)) {
            self.run = None;
            self.note("The model has changed, so the last run is set aside.");
        }
    }
}

/// Makes a run keep up even what the model does not read, since any of it may be asked for
/// afterwards.
fn open_to_questions(mut model: Model) -> Model {
    model.scene.is_read = true;
    model.scene.reads_progress = true;
    model.samples.keeps_all = true;
    model
}

fn event_line(model: &Model, event: &TraceRow) -> String {
    let element = &model.elements[event.element.index()].name;
    let load = event.load.map(|(number, load_type)| {
        format!("{} {number}", model.load_types[load_type.index()].name)
    });
    let label = format!("{element}.{} ", event.event);
    let subject = load.or_else(|| event.vehicle_name(model));
    let line = format!("  {label:24}{}", subject.unwrap_or_default());
    line.trim_end().to_owned()
}
