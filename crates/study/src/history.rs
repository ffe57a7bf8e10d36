//! Records how the first replication went over time, for charts. It is run again for this, so no
//! result can change.

use std::collections::HashMap;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Observers, Plan, QuantileSketch, Simulation, TraceEvent, TraceRow};
use diorama_ir::{ElementId, Kind, LoadTypeId, Model, Time};

use super::closed_loop::Checkpoint;
use super::monitor::{Monitor, on_threads};

/// About how many steps the measured span is cut into, at most.
const STEPS: f64 = 100.0;
/// The most steps that are recorded, for a replication that runs far longer than the mean.
const MAX_STEPS: usize = 2000;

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
    /// Runs the first replication again. `elapsed` is about how long the measured span is.
    pub fn record(model: &Model, elapsed: f64, monitor: &Monitor) -> Result<History, Diagnostic> {
        let step = Time::from_seconds(round_time(elapsed / STEPS));
        on_threads(None, 1, || follow(model, step, monitor))?
    }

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
}

/// Runs the first replication, with its trace and a pause at each step.
fn follow(model: &Model, step: Time, monitor: &Monitor) -> Result<History, Diagnostic> {
    let mut counter = MoveCounter::new(model);
    let mut trace = |row| counter.note(row);
    let plan = Plan::new(model);
    let progress = |now| monitor.report_clock(now);
    let observers = Observers {
        trace: Some(&mut trace),
        progress: Some(&progress),
        claim_memory: None,
    };
    let mut simulation = Simulation::new(&plan, 0, observers);
    simulation.run_until(model.run.warmup)?;
    let history = step_through(model, &mut simulation, step)?;
    drop(simulation);
    Ok(History {
        moves: counter.moves,
        ..history
    })
}

/// Counts the moves between elements in a trace, by pairing each departure with the next arrival.
struct MoveCounter<'a> {
    model: &'a Model,
    /// For each element, whether the loads that it drops go on over a route.
    has_dropped_route: Vec<bool>,
    /// The element that each load under way has left, by the number of the load.
    origins: HashMap<u64, ElementId>,
    moves: HashMap<(ElementId, ElementId), u64>,
}

impl<'a> MoveCounter<'a> {
    fn new(model: &'a Model) -> MoveCounter<'a> {
        let mut has_dropped_route = vec![false; model.elements.len()];
        for route in &model.routes {
            has_dropped_route[route.from.index()] |= route.dropped;
        }
        MoveCounter {
            model,
            has_dropped_route,
            origins: HashMap::new(),
            moves: HashMap::new(),
        }
    }

    fn note(&mut self, row: TraceRow) {
        let Some((load, _)) = row.load else { return };
        let kind = &self.model.elements[row.element.index()].kind;
        // A vehicle is the means of a move, and neither of its ends.
        if let Kind::Vehicle(_) = kind {
            return;
        }
        let is_outlet = matches!(kind, Kind::Outlet(_));
        let origin = match row.event {
            TraceEvent::Enter if !is_outlet => self.origins.remove(&load),
            TraceEvent::Leave if !matches!(kind, Kind::Sink) => {
                let previous = self.origins.insert(load, row.element);
                // A load leaves its inlet only as an outlet passes it on.
                previous.filter(|_| is_outlet)
            }
            TraceEvent::Drop if self.has_dropped_route[row.element.index()] => {
                self.origins.insert(load, row.element);
                None
            }
            _ => None,
        };
        if let Some(origin) = origin {
            let warmup = self.model.run.warmup;
            let is_measured = row.time > warmup || warmup == Time::ZERO;
            *self.moves.entry((origin, row.element)).or_default() += u64::from(is_measured);
        }
    }
}

/// Runs a simulation from the end of its warm-up, and reads it after each step.
fn step_through(
    model: &Model,
    simulation: &mut Simulation,
    step: Time,
) -> Result<History, Diagnostic> {
    let checkpoint = Checkpoint::of(model);
    let types = || (0..).map(LoadTypeId);
    let mut history = History {
        delivered: vec![Deliveries::default(); model.load_types.len()],
        ..History::default()
    };
    let mut area = 0.0;
    while !simulation.has_ended() && history.steps.len() < MAX_STEPS {
        let from = simulation.now();
        simulation.run_until(from + step)?;
        let added = simulation.wip_area() - area;
        area = simulation.wip_area();
        let from = from.seconds();
        let to = simulation.now().seconds();
        if to > from {
            history.steps.push(HistoryStep {
                from,
                to,
                wip: added / (to - from),
            });
            if let Some(checkpoint) = &checkpoint {
                history
                    .passed
                    .push(simulation.departures(checkpoint.element));
            }
            for (load_type, output) in types().zip(&mut history.delivered) {
                let sketches = simulation.delivered(load_type);
                output.done.push(sketches.map(QuantileSketch::count).sum());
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

/// Turns a running count into what each step added.
fn into_differences(counts: &mut [u64]) {
    let mut before = 0;
    for count in counts {
        let running = *count;
        *count = running - before;
        before = running;
    }
}

/// Rounds seconds up to a length that is round on a clock. Below half a second, any length will do.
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
    use diorama_base::source::MemoryFiles;
    use diorama_compiler::{Overrides, compile};

    #[test]
    fn a_steady_fork_has_a_steady_history() {
        // Loads come every 10 s and stay 4 s; they go to the two sinks in turn. The steps last a
        // minute.
        let text =
            "source parts { every: 10 s }\nstation press { time: 4 s, dispatch: \"round_robin\" }\nsink a\nsink b
            parts -> press -> [a, b]\nrun { warmup: 1 min, duration: 1 h }";
        let model = compile(
            &MemoryFiles::default().with("m", text),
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
