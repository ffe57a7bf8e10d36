//! How the first replication went over time, for charts. It is run again for this, so no result can change.

use std::collections::HashMap;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Observers, Plan, QuantileSketch, Simulation, TraceEvent, TraceRow};
use diorama_ir::{ElementId, Kind, LoadTypeId, Model, Time};

use super::closed::Checkpoint;
use super::monitor::{Monitor, on_threads};

/// The measured span is cut into about so many steps, at most.
const STEPS: f64 = 100.0;
/// A replication that runs far longer than the mean is followed only for so many.
const MAX_STEPS: usize = 2000;

/// It covers the span after the warm-up. Times are in seconds.
#[derive(Debug, Default)]
pub struct History {
    pub steps: Vec<Step>,
    /// For each load type, those that reached a sink, carried or not.
    pub delivered: Vec<Output>,
    /// In a model with no sink, how many left the element of its headline in each step.
    pub passed: Vec<u64>,
    /// How many loads went from one element to another, by whatever means.
    pub moves: HashMap<(ElementId, ElementId), u64>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub from: f64,
    pub to: f64,
    /// The mean work in process.
    pub wip: f64,
}

/// Some of the loads that reached a sink.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// For each step.
    pub done: Vec<u64>,
    /// With how often each came, rising.
    pub lead_times: Vec<(f64, u64)>,
}

impl History {
    /// `elapsed` is about how long the measured span is.
    pub fn record(model: &Model, elapsed: f64, monitor: &Monitor) -> Result<History, Diagnostic> {
        on_threads(None, 1, || {
            follow(
                model,
                Time::from_seconds(round_time(elapsed / STEPS)),
                monitor,
            )
        })?
    }

    /// All types together.
    pub fn all_delivered(&self) -> Output {
        let done = (0..self.steps.len())
            .map(|step| self.delivered.iter().map(|output| output.done[step]).sum());
        let mut lead_times: Vec<_> = self
            .delivered
            .iter()
            .flat_map(|output| &output.lead_times)
            .copied()
            .collect();
        lead_times.sort_by(|a, b| a.0.total_cmp(&b.0));
        Output {
            done: done.collect(),
            lead_times,
        }
    }
}

fn follow(model: &Model, step: Time, monitor: &Monitor) -> Result<History, Diagnostic> {
    let warmup = model.run.warmup;
    let mut moves = HashMap::new();
    let mut travelling = HashMap::new();
    let mut has_dropped_route = vec![false; model.elements.len()];
    for route in model.routes.iter() {
        has_dropped_route[route.from.index()] |= route.dropped;
    }
    let mut trace = |row: TraceRow| {
        let (Some((load, _)), kind) = (row.load, &model.elements[row.element.index()].kind) else {
            return;
        };
        let counts = u64::from(row.time > warmup || warmup == Time::ZERO);
        match (row.event, kind) {
            (_, Kind::Vehicle(_))
            | (TraceEvent::Leave, Kind::Sink)
            | (TraceEvent::Enter, Kind::Outlet(_)) => {}
            // A load leaves its inlet only as an outlet passes it on.
            (TraceEvent::Leave, Kind::Outlet(_)) => {
                if let Some(inlet) = travelling.insert(load, row.element) {
                    *moves.entry((inlet, row.element)).or_default() += counts;
                }
            }
            (TraceEvent::Leave, _) => _ = travelling.insert(load, row.element),
            (TraceEvent::Drop, _) if has_dropped_route[row.element.index()] => {
                _ = travelling.insert(load, row.element)
            }
            (TraceEvent::Enter, _) => {
                if let Some(from) = travelling.remove(&load) {
                    *moves.entry((from, row.element)).or_default() += counts;
                }
            }
            _ => {}
        }
    };
    let plan = Plan::new(model);
    let progress = |now| monitor.hear(now);
    let mut simulation = Simulation::new(
        &plan,
        0,
        Observers {
            trace: Some(&mut trace),
            progress: Some(&progress),
            claim_memory: None,
        },
    );
    simulation.run_until(warmup)?;
    let history = step_through(model, &mut simulation, step)?;
    drop(simulation);
    Ok(History { moves, ..history })
}

/// From the end of the warm-up.
fn step_through(
    model: &Model,
    simulation: &mut Simulation,
    step: Time,
) -> Result<History, Diagnostic> {
    let checkpoint = Checkpoint::of(model);
    let types = || (0..).map(LoadTypeId);
    let mut history = History {
        delivered: vec![Output::default(); model.load_types.len()],
        ..History::default()
    };
    let mut area = 0.0;
    while !simulation.has_ended() && history.steps.len() < MAX_STEPS {
        let from = simulation.now();
        simulation.run_until(from + step)?;
        let added = simulation.wip_area() - std::mem::replace(&mut area, simulation.wip_area());
        let from = from.seconds();
        let to = simulation.now().seconds();
        if to > from {
            history.steps.push(Step {
                from,
                to,
                wip: added / (to - from),
            });
            history.passed.extend(
                checkpoint
                    .as_ref()
                    .map(|checkpoint| simulation.departures(checkpoint.element)),
            );
            for (load_type, output) in types().zip(&mut history.delivered) {
                output.done.push(
                    simulation
                        .delivered(load_type)
                        .map(QuantileSketch::count)
                        .sum(),
                );
            }
        }
    }
    into_differences(&mut history.passed);
    for (load_type, output) in types().zip(&mut history.delivered) {
        into_differences(&mut output.done);
        let leads = simulation
            .delivered(load_type)
            .flat_map(QuantileSketch::values);
        output.lead_times = leads
            .map(|(nanoseconds, count)| (nanoseconds / 1e9, count))
            .collect();
        output.lead_times.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    Ok(history)
}

/// From a running count, what each step added.
fn into_differences(counts: &mut [u64]) {
    let mut before = 0;
    for count in counts {
        *count -= std::mem::replace(&mut before, *count);
    }
}

/// The least round length on a clock that is no shorter.
fn round_time(seconds: f64) -> f64 {
    const ROUND: [u32; 17] = [
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 28_800, 43_200,
    ];
    let round = ROUND
        .into_iter()
        .map(f64::from)
        .find(|round| *round >= seconds);
    if seconds < 0.5 {
        seconds.max(1e-9)
    } else {
        round.unwrap_or((seconds / 86_400.0).ceil() * 86_400.0)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use diorama_base::source::Memory;
    use diorama_compiler::{Overrides, compile};

    #[test]
    fn a_steady_fork_has_a_steady_history() {
        // Loads come every 10 s and stay 4 s; they go to the two sinks in turn. The steps last a minute.
        let text =
            "source parts { every: 10 s }\nstation press { time: 4 s, dispatch: \"round_robin\" }\nsink a\nsink b
            parts -> press -> [a, b]\nrun { warmup: 1 min, duration: 1 h }";
        let model = compile(
            &Memory::default().with("m", text),
            Path::new("m"),
            &Overrides::default(),
        )
        .model
        .unwrap();
        let history = History::record(&model, 3600.0, &Monitor::default()).unwrap();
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
        assert_eq!(
            [(0, 1), (1, 2), (1, 3)].map(|(a, b)| history.moves[&(ElementId(a), ElementId(b))]),
            [360, 180, 180]
        );
    }
}
