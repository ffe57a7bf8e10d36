//! Records how the first replication goes over time, for the report. It only pauses and reads the
//! run, so no result can change.

use std::collections::HashMap;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{ActivitySearch, QuantileSketch, Simulation};
use diorama_ir::{ElementId, Kind, LoadTypeId, Model, Time};

use super::closed_loop::Checkpoint;

/// About how many steps the measured span is cut into, at most.
const STEPS: u64 = 100;
/// The lengths from a second to half a day that are round on a clock.
const ROUND_SECONDS: [f64; 17] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0,
    14_400.0, 28_800.0, 43_200.0,
];
const DAY: f64 = 86_400.0;

/// The course of the first replication after its warm-up. Times are in seconds.
#[derive(Debug, Default)]
pub struct History {
    pub steps: Vec<HistoryStep>,
    /// The loads of each type that reached a sink, carried or not.
    pub delivered: Vec<Deliveries>,
    /// In a model with no sink, how many left the element of its headline in each step.
    pub passed: Vec<u64>,
    /// How many loads went from one element to another, by whatever means.
    pub moves: HashMap<(ElementId, ElementId), u64>,
    /// When something first works or moves after the warm-up, as [`ActivitySearch`] has it.
    pub first_activity: Time,
}

/// One interval of a [`History`].
#[derive(Debug, PartialEq)]
pub struct HistoryStep {
    pub from: f64,
    pub to: f64,
    /// The mean work in process.
    pub wip: f64,
}

/// Some of the loads that reached a sink.
#[derive(Clone, Debug, Default)]
pub struct Deliveries {
    /// How many reached it in each step.
    pub done: Vec<u64>,
    /// Their lead times in rising order, each with how often it came.
    pub lead_times: Vec<(f64, u64)>,
}

impl History {
    /// The deliveries of all load types together.
    pub fn all_delivered(&self) -> Deliveries {
        let done = (0..self.steps.len())
            .map(|step| self.delivered.iter().map(|output| output.done[step]).sum());
        let mut lead_times: Vec<_> = self
            .delivered
            .iter()
            .flat_map(|output| &output.lead_times)
            .copied()
            .collect();
        lead_times.sort_by(|a, b| a.0.total_cmp(&b.0));
        Deliveries {
            done: done.collect(),
            lead_times,
        }
    }

    /// Adds the step between two readings.
    fn add_step(&mut self, start: &Reading, end: &Reading) {
        let from = start.time.seconds();
        let to = end.time.seconds();
        let wip = (end.wip_area - start.wip_area) / (to - from);
        self.steps.push(HistoryStep { from, to, wip });
        let passed_before = start.passed.unwrap_or(0);
        self.passed
            .extend(end.passed.map(|passed| passed - passed_before));
        for (index, output) in self.delivered.iter_mut().enumerate() {
            output.done.push(end.done[index] - start.done[index]);
        }
    }
}

/// A [`History`] in the making.
///
/// The length of a run with no fixed duration is known only at its end. So it is read at the
/// multiples of every length of step that may still turn out to be the right one.
pub(super) struct HistoryRecorder<'m> {
    model: &'m Model,
    sinks: Vec<ElementId>,
    checkpoint: Option<Checkpoint>,
    /// The lengths that a step may have, in rising order. There is at least one.
    step_lengths: Vec<Time>,
    readings: Vec<Reading>,
    next_reading: Time,
    activity: ActivitySearch<'m>,
}

/// The running sums at one moment.
struct Reading {
    time: Time,
    wip_area: f64,
    /// The departures from the checkpoint, if there is one.
    passed: Option<u64>,
    /// The deliveries of each load type.
    done: Vec<u64>,
}

impl<'m> HistoryRecorder<'m> {
    /// Starts to follow a simulation that is at time 0.
    pub fn new(model: &'m Model, simulation: &mut Simulation) -> HistoryRecorder<'m> {
        simulation.count_moves();
        let step_lengths = match model.run.fixed_duration() {
            Some(duration) => vec![round_time(duration.seconds() / STEPS as f64)],
            None => round_times(),
        };
        let elements = (0..).map(ElementId).zip(&model.elements);
        let sinks = elements.filter(|(_, element)| matches!(element.kind, Kind::Sink));
        HistoryRecorder {
            model,
            sinks: sinks.map(|(id, _)| id).collect(),
            checkpoint: Checkpoint::of(model),
            next_reading: model.run.warmup + step_lengths[0],
            step_lengths,
            readings: Vec::new(),
            activity: ActivitySearch::new(model),
        }
    }

    /// Runs the simulation until a time, and pauses it on the way wherever it is to be read.
    pub fn run_until(
        &mut self,
        simulation: &mut Simulation,
        until: Time,
    ) -> Result<(), Diagnostic> {
        loop {
            let look = self.activity.next_look();
            let pause = self.next_reading.min(look.unwrap_or(Time::NEVER));
            simulation.run_until(pause.min(until))?;
            if pause > until || simulation.has_ended() {
                return Ok(());
            }
            if look == Some(pause) {
                self.activity.look(simulation);
            }
            if self.next_reading == pause {
                self.readings.push(self.read(simulation));
                self.next_reading = self.reading_after(pause);
            }
        }
    }

    fn read(&self, simulation: &Simulation) -> Reading {
        let checkpoint = self.checkpoint.as_ref();
        Reading {
            time: simulation.now(),
            wip_area: simulation.wip_area(),
            passed: checkpoint.map(|checkpoint| simulation.departures(checkpoint.element)),
            done: simulation.delivered_to(&self.sinks),
        }
    }

    /// The lengths of step that cut this span into few enough, or else the longest.
    fn lengths_for(&self, span: Time) -> &[Time] {
        let lengths = &self.step_lengths;
        let too_short = lengths.partition_point(|length| length.0.saturating_mul(STEPS) < span.0);
        &lengths[too_short.min(lengths.len() - 1)..]
    }

    /// The next time at which a step may end.
    fn reading_after(&self, now: Time) -> Time {
        let warmup = self.model.run.warmup;
        let later = (now - warmup).0 + 1;
        let lengths = self.lengths_for(Time(later)).iter();
        let ends = lengths.map(|length| warmup + Time(later.next_multiple_of(length.0)));
        ends.min().unwrap_or(Time::NEVER)
    }

    /// The history of a simulation that has ended.
    pub fn finish(self, simulation: &Simulation) -> History {
        let warmup = self.model.run.warmup;
        let last = self.read(simulation);
        let length = self.lengths_for(last.time.max(warmup) - warmup)[0];
        let ends_step = |reading: &&Reading| (reading.time - warmup).0.is_multiple_of(length.0);
        let mut history = History {
            delivered: vec![Deliveries::default(); self.model.load_types.len()],
            moves: simulation.moves_between(),
            first_activity: self.activity.first_activity(simulation),
            ..History::default()
        };
        let start = Reading {
            time: warmup,
            wip_area: 0.0,
            passed: None,
            done: vec![0; last.done.len()],
        };
        let mut before = &start;
        for reading in self.readings.iter().filter(ends_step).chain([&last]) {
            if reading.time.seconds() > before.time.seconds() {
                history.add_step(before, reading);
                before = reading;
            }
        }
        for (load_type, output) in (0..).map(LoadTypeId).zip(&mut history.delivered) {
            let leads = simulation
                .delivered(load_type)
                .flat_map(QuantileSketch::values);
            output.lead_times = leads
                .map(|(nanoseconds, count)| (nanoseconds / 1e9, count))
                .collect();
            output.lead_times.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        history
    }
}

/// Rounds seconds up to a length that is round on a clock. Below half a second, any length will do.
fn round_time(seconds: f64) -> Time {
    let round = ROUND_SECONDS.into_iter().find(|round| *round >= seconds);
    Time::from_seconds(if seconds < 0.5 {
        seconds.max(1e-9)
    } else {
        round.unwrap_or((seconds / DAY).ceil() * DAY)
    })
}

/// Round lengths from a millisecond to 500 days, in rising order.
fn round_times() -> Vec<Time> {
    const ROUND_NUMBERS: [f64; 9] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0];
    let milliseconds = ROUND_NUMBERS.map(|count| count / 1000.0);
    let days = ROUND_NUMBERS.map(|count| count * DAY);
    let all = milliseconds.into_iter().chain(ROUND_SECONDS).chain(days);
    all.map(Time::from_seconds).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use diorama_base::source::MemoryFiles;
    use diorama_compiler::{Overrides, compile};

    use crate::{Monitor, Onlookers};

    fn history_of(text: &str) -> History {
        let files = MemoryFiles::default().with("m", text);
        let compiled = compile(&files, Path::new("m"), &Overrides::default());
        let model = compiled
            .model
            .unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
        let mut history = History::default();
        let onlookers = Onlookers {
            history: Some(&mut history),
            tracer: None,
        };
        crate::run_observed(&model, None, onlookers, &Monitor::default()).unwrap();
        history
    }

    fn moves<const N: usize>(history: &History, pairs: [(u32, u32); N]) -> [u64; N] {
        pairs.map(|(from, to)| history.moves[&(ElementId(from), ElementId(to))])
    }

    #[test]
    fn a_run_with_no_duration_gets_the_step_that_suits_its_length() {
        // The last of 100 loads comes at 990 s and leaves at 1,010 s, so 10 s are just too short.
        let history = history_of(
            "source parts { every: 10 s, limit: 100 }\nbuffer oven { dwell: 20 s }\nsink out
            parts -> oven -> out",
        );
        let ends: Vec<f64> = history.steps.iter().map(|step| step.to).collect();
        let expected = (1..=67).map(|step| f64::from(15 * step)).chain([1010.0]);
        assert_eq!(ends, expected.collect::<Vec<_>>());
        assert_eq!(history.all_delivered().done[..5], [0, 2, 1, 2, 1]);
        assert!((history.steps[30].wip - 2.0).abs() < 1e-9);
    }

    #[test]
    fn the_moves_by_weights_and_conditions_add_up_to_the_deliveries() {
        for [left, right] in [
            ["weight: 1", "weight: 3"],
            ["when: load.heavy", "otherwise: true"],
        ] {
            // The slow sinks' stations block the first one at times, so not all moves are direct.
            let history = history_of(&format!(
                "load Part {{ with: {{ heavy: chance(25 %) }} }}
                source parts {{ every: 10 s, limit: 400, load: Part }}
                station sort {{ time: 1 s }}\nstation a {{ time: 25 s }}\nstation b {{ time: 1 s }}
                sink out\nparts -> sort\nsort -> a {{ {left} }}\nsort -> b {{ {right} }}\n[a, b] -> out"
            ));
            let [to_a, to_b] = moves(&history, [(1, 2), (1, 3)]);
            assert_eq!(moves(&history, [(0, 1), (2, 4), (3, 4)]), [400, to_a, to_b]);
            assert!(to_a + to_b == 400 && (60..140).contains(&to_a));
        }
    }

    #[test]
    fn moves_through_a_gate_by_vehicle_and_after_a_drop_are_counted() {
        // The ten loads come at once, and those that find no room in the buffer are dropped.
        let history = history_of(
            "source parts { batch: 10, every: 1 h, limit: 10, when_blocked: \"drop\" }
            buffer store { capacity: 3, dwell: 1 s, at: (0, 2) m }\ngate door { when: now > 5 s }
            sink out { at: (9, 2) m }\nsink scrap
            node dock { at: (0, 0) m }\nnode rack { at: (9, 0) m }\npath lane { through: [dock, rack] }
            vehicle cart { home: dock, speed: 1 m/s }\nbuffer ready { at: (0, 1) m }
            parts -> store -> door -> ready\nready -> out { by: cart }\nparts -> scrap { dropped: true }",
        );
        let pairs = [(0, 1), (1, 2), (2, 9), (9, 3), (0, 4)];
        assert_eq!(moves(&history, pairs), [3, 3, 3, 3, 7]);
    }

    #[test]
    fn the_first_activity_is_the_minute_in_which_work_begins() {
        let history = history_of(
            "source parts { arrivals: [{ time: 30 s }, { time: 200 s }] }\nstation press { time: 4 s }
            sink out\nparts -> press -> out\nrun { warmup: 1 min, duration: 1 h }",
        );
        assert_eq!(history.first_activity, Time::from_seconds(180.0));
    }

    #[test]
    fn a_steady_fork_has_a_steady_history() {
        // Loads come every 10 s and stay 4 s; they go to the two sinks in turn. The steps last a
        // minute.
        let text =
            "source parts { every: 10 s }\nstation press { time: 4 s, dispatch: \"round_robin\" }\nsink a\nsink b
            parts -> press -> [a, b]\nrun { warmup: 1 min, duration: 1 h }";
        let history = history_of(text);
        assert_eq!((history.steps.len(), history.steps[0].from), (60, 60.0));
        assert!(
            history
                .steps
                .iter()
                .all(|step| (step.wip - 0.4).abs() < 1e-9)
        );
        let output = history.all_delivered();
        assert_eq!(output.done, [6; 60]);
        assert_eq!(output.lead_times, [(4.0, 1); 360]);
        assert_eq!(moves(&history, [(0, 1), (1, 2), (1, 3)]), [360, 180, 180]);
    }
}
