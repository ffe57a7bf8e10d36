//! The probes `at_time`, `highest`, `lowest` and `average`, which sample a formula during a run and
//! keep one value each.
//!
//! A probe samples at every event, and at every step too if what it reads moves. At an event it
//! samples just before and just after, so a jump counts as a jump and not as a slope.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_ir::{Model, Operator, Probe, Summary, Time, Value};

use super::Scope;

/// All the probes of one replication.
pub struct Probes<'a> {
    model: &'a Model,
    states: Vec<ProbeState<'a>>,
    /// The indices of the probes whose windows have not begun, the next one last.
    waiting: Vec<usize>,
    /// The indices of the probes whose windows are open.
    active: Vec<usize>,
    /// When the clock alone will next make an active probe's value jump.
    next_change: Time,
    /// A stream for the interpreter, which needs one although probes cannot draw.
    unused: Stream,
}

/// What one probe has gathered so far.
struct ProbeState<'a> {
    probe: &'a Probe,
    /// When it starts and stops sampling.
    window: (Time, Time),
    /// Whether it samples at every step.
    is_stepped: bool,
    samples: Option<Samples>,
    /// The summary so far. For an average, it is the integral over time, by the trapezoid rule.
    summary_so_far: Value,
}

/// The span of a probe's samples, and the last of them.
struct Samples {
    first_time: Time,
    last_time: Time,
    last_value: Value,
}

impl<'a> Probes<'a> {
    pub fn new(model: &'a Model) -> Probes<'a> {
        let state = |probe: &'a Probe| ProbeState {
            probe,
            window: probe.during.unwrap_or((model.run.warmup, Time::NEVER)),
            is_stepped: probe.is_stepped(model),
            samples: None,
            summary_so_far: Value::Missing,
        };
        let states: Vec<_> = model.scene.probes.iter().map(state).collect();
        let mut waiting: Vec<_> = (0..states.len()).collect();
        waiting.sort_by_key(|&index| std::cmp::Reverse(states[index].window.0));
        let unused = Stream::new(0, 0, &[]);
        Probes {
            model,
            states,
            waiting,
            active: Vec::new(),
            next_change: Time::NEVER,
            unused,
        }
    }

    /// Returns when to sample next, given the flow's next event, and whether a value may jump then.
    pub fn next_sample(&self, now: Time, next_event: Time) -> (Time, bool) {
        let mut next = self
            .waiting
            .last()
            .map_or(Time::NEVER, |&index| self.states[index].window.0);
        if self.active.is_empty() {
            return (next, false);
        }
        for state in self.active.iter().map(|&index| &self.states[index]) {
            next = next.min(state.window.1);
            if state.is_stepped {
                next = next.min(self.model.run.step_after(now));
            }
        }
        let jump = next_event.min(self.next_change);
        (next.min(jump), jump <= next)
    }

    /// Samples at the last tick before `time`, when nothing has jumped yet.
    pub fn sample_before(&mut self, time: Time, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        self.sample_active(time, time.max(Time::TICK) - Time::TICK, scope)
    }

    /// Samples now, and opens and closes the windows that are due.
    pub fn sample(&mut self, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        let now = scope.flow.now();
        while let Some(index) = self
            .waiting
            .pop_if(|index| self.states[*index].window.0 <= now)
        {
            self.active.push(index);
        }
        self.sample_active(now, now, scope)?;
        self.active
            .retain(|&index| self.states[index].window.1 > now);
        Ok(())
    }

    /// Evaluates each active probe with the clock at `clock`, and records that as its value at
    /// `time`.
    fn sample_active(
        &mut self,
        time: Time,
        clock: Time,
        scope: &mut Scope,
    ) -> Result<(), Box<Diagnostic>> {
        self.next_change = Time::NEVER;
        for &index in &self.active {
            let state = &mut self.states[index];
            if state.probe.reads_scene {
                let next_move = scope.place_for(&state.probe.formula, clock)?;
                self.next_change = self.next_change.min(next_move);
            }
            let (value, change) =
                scope.eval_as_placed(&state.probe.formula, clock, None, &mut self.unused)?;
            self.next_change = self.next_change.min(change);
            state.record(time, value);
        }
        Ok(())
    }

    /// The value of each probe. It is missing for one whose window has not begun.
    pub fn values(&self) -> Vec<Value> {
        self.states.iter().map(ProbeState::value).collect()
    }
}

/// Applies an operator to numbers or vectors. The result is missing if it does not apply.
fn calculate(operator: Operator, left: &Value, right: &Value) -> Value {
    operator.apply(left, right).unwrap_or(Value::Missing)
}

impl ProbeState<'_> {
    /// Adds a sample to the summary.
    fn record(&mut self, time: Time, value: Value) {
        let summary = self.probe.summary;
        let value = match value {
            Value::Bool(truth) if summary != Summary::Moment => {
                Value::Number(f64::from(u8::from(truth)))
            }
            other => other,
        };
        let earlier = self.samples.take().unwrap_or(Samples {
            first_time: time,
            last_time: time,
            last_value: value.clone(),
        });
        self.summary_so_far = match (summary, self.summary_so_far.number().zip(value.number())) {
            (Summary::Average, _) => {
                let half_span = Value::Number((time - earlier.last_time).seconds() / 2.0);
                let sum = calculate(Operator::Add, &earlier.last_value, &value);
                let area = calculate(Operator::Multiply, &sum, &half_span);
                if earlier.last_time == earlier.first_time {
                    area
                } else {
                    calculate(Operator::Add, &self.summary_so_far, &area)
                }
            }
            (Summary::Highest, Some((summary_so_far, new))) => {
                Value::Number(summary_so_far.max(new))
            }
            (Summary::Lowest, Some((summary_so_far, new))) => {
                Value::Number(summary_so_far.min(new))
            }
            _ => value.clone(),
        };
        self.samples = Some(Samples {
            first_time: earlier.first_time,
            last_time: time,
            last_value: value,
        });
    }

    fn value(&self) -> Value {
        match &self.samples {
            Some(samples) if self.probe.summary == Summary::Average => {
                match samples.last_time - samples.first_time {
                    Time::ZERO => samples.last_value.clone(),
                    span => calculate(
                        Operator::Divide,
                        &self.summary_so_far,
                        &Value::Number(span.seconds()),
                    ),
                }
            }
            _ => self.summary_so_far.clone(),
        }
    }
}
