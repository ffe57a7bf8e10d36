//! `at_time`, `highest`, `lowest` and `average`: they look at a run as it goes, and keep one value each.
//!
//! A probe looks at every step if what it reads moves, and otherwise at every event. At an event it looks just before
//! and just after, so a jump counts as a jump and not as a slope.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_ir::{Model, Operator, Probe, Summary, Time, Value};

use super::Scope;

pub struct Probes<'a> {
    model: &'a Model,
    gauges: Vec<Gauge<'a>>,
    /// The gauges whose windows have not begun, the next one last.
    waiting: Vec<usize>,
    active: Vec<usize>,
    /// When the clock alone will next change an active one at a stroke.
    next_change: Time,
    /// Probes cannot draw, but the machine wants a stream.
    unused: Stream,
}

struct Gauge<'a> {
    probe: &'a Probe,
    window: (Time, Time),
    is_stepped: bool,
    /// When it first looked, and when last and what it saw then.
    seen: Option<(Time, Time, Value)>,
    /// For an average, the integral over time.
    kept: Value,
}

impl<'a> Probes<'a> {
    pub fn new(model: &'a Model) -> Probes<'a> {
        let gauge = |probe: &'a Probe| Gauge {
            probe,
            window: probe.during.unwrap_or((model.run.warmup, Time::NEVER)),
            is_stepped: probe.is_stepped(model),
            seen: None,
            kept: Value::Missing,
        };
        let gauges: Vec<_> = model.scene.probes.iter().map(gauge).collect();
        let mut waiting: Vec<_> = (0..gauges.len()).collect();
        waiting.sort_by_key(|&place| std::cmp::Reverse(gauges[place].window.0));
        let unused = Stream::new(0, 0, &[]);
        Probes {
            model,
            gauges,
            waiting,
            active: Vec::new(),
            next_change: Time::NEVER,
            unused,
        }
    }

    /// When to look next, given the flow's next event; and whether what is watched may jump then.
    pub fn next_look(&self, now: Time, next_event: Time) -> (Time, bool) {
        let mut next = self
            .waiting
            .last()
            .map_or(Time::NEVER, |&place| self.gauges[place].window.0);
        if self.active.is_empty() {
            return (next, false);
        }
        for gauge in self.active.iter().map(|&place| &self.gauges[place]) {
            next = next.min(gauge.window.1).min(if gauge.is_stepped {
                self.model.run.step_after(now)
            } else {
                next
            });
        }
        let jump = next_event.min(self.next_change);
        (next.min(jump), jump <= next)
    }

    /// Looks at the last tick before `time`, when nothing has jumped yet.
    pub fn look_before(&mut self, time: Time, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        self.read(time, time.max(Time::TICK) - Time::TICK, scope)
    }

    pub fn look(&mut self, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        let now = scope.flow.now();
        while let Some(place) = self
            .waiting
            .pop_if(|place| self.gauges[*place].window.0 <= now)
        {
            self.active.push(place);
        }
        self.read(now, now, scope)?;
        self.active
            .retain(|&place| self.gauges[place].window.1 > now);
        Ok(())
    }

    fn read(&mut self, time: Time, clock: Time, scope: &mut Scope) -> Result<(), Box<Diagnostic>> {
        self.next_change = Time::NEVER;
        for &place in &self.active {
            let gauge = &mut self.gauges[place];
            if gauge.probe.reads_scene {
                self.next_change = self
                    .next_change
                    .min(scope.place_for(&gauge.probe.formula, clock)?);
            }
            let (value, change) =
                scope.eval_as_placed(&gauge.probe.formula, clock, None, &mut self.unused)?;
            self.next_change = self.next_change.min(change);
            gauge.note(time, value);
        }
        Ok(())
    }

    /// By probe. One whose window has not begun has none.
    pub fn values(&self) -> Vec<Value> {
        self.gauges.iter().map(Gauge::value).collect()
    }
}

fn calculate(operator: Operator, left: &Value, right: &Value) -> Value {
    operator.apply(left, right).unwrap_or(Value::Missing)
}

impl Gauge<'_> {
    fn note(&mut self, time: Time, value: Value) {
        let summary = self.probe.summary;
        let value = match value {
            Value::Bool(truth) if summary != Summary::Moment => {
                Value::Number(f64::from(u8::from(truth)))
            }
            other => other,
        };
        let (first, last, before) = self.seen.take().unwrap_or((time, time, value.clone()));
        self.kept = match (summary, self.kept.number().zip(value.number())) {
            (Summary::Average, _) => {
                let half_span = Value::Number((time - last).seconds() / 2.0);
                let area = calculate(
                    Operator::Multiply,
                    &calculate(Operator::Add, &before, &value),
                    &half_span,
                );
                if last == first {
                    area
                } else {
                    calculate(Operator::Add, &self.kept, &area)
                }
            }
            (Summary::Highest, Some((kept, new))) => Value::Number(kept.max(new)),
            (Summary::Lowest, Some((kept, new))) => Value::Number(kept.min(new)),
            _ => value.clone(),
        };
        self.seen = Some((first, time, value));
    }

    fn value(&self) -> Value {
        match &self.seen {
            Some((first, last, only)) if self.probe.summary == Summary::Average => {
                match *last - *first {
                    Time::ZERO => only.clone(),
                    span => calculate(Operator::Divide, &self.kept, &Value::Number(span.seconds())),
                }
            }
            _ => self.kept.clone(),
        }
    }
}
