//! How the first replication went over time, for charts. It is run again for this, so no result can change.

use std::cell::Cell;
use std::collections::HashMap;

use super::monitor::{Monitor, on_threads};
use crate::diagnostic::Diagnostic;
use crate::engine::{Plan, Simulation, TraceRow, Watch};
use crate::ir::{ElementId, Kind, Model, Time};

/// The measured span is cut into about so many steps, at most.
const STEPS: f64 = 100.0;
/// A replication that runs far longer than the mean is followed only for so many.
const MOST_STEPS: usize = 2000;

/// It covers the span after the warm-up. Times are in seconds.
#[derive(Debug, Default)]
pub struct History {
    pub steps: Vec<Step>,
    /// With how often each came, rising.
    pub lead_times: Vec<(f64, u64)>,
    /// How many loads went from one element to another, by whatever means.
    pub moves: HashMap<(ElementId, ElementId), u64>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub from: f64,
    pub to: f64,
    /// The mean work in process.
    pub wip: f64,
    /// Loads that reached a sink.
    pub done: u64,
}

impl History {
    /// `elapsed` is about how long the measured span is.
    pub fn record(model: &Model, elapsed: f64, monitor: &Monitor) -> Result<History, Diagnostic> {
        on_threads(None, 1, || follow(model, Time::from_seconds(round_time(elapsed / STEPS)), monitor))?
    }
}

fn follow(model: &Model, step: Time, monitor: &Monitor) -> Result<History, Diagnostic> {
    let warmup = model.run.warmup;
    let (mut moves, mut travelling, done) = (HashMap::new(), HashMap::new(), Cell::new(0));
    let mut has_dropped_route = vec![false; model.elements.len()];
    model.routes.iter().for_each(|route| has_dropped_route[route.from.index()] |= route.dropped);
    let mut trace = |row: TraceRow| {
        let (Some((load, _)), kind) = (row.load, &model.elements[row.element.index()].kind) else { return };
        let counts = u64::from(row.time > warmup || warmup == Time::ZERO);
        match (row.event, kind) {
            (_, Kind::Vehicle(_)) | ("leave", Kind::Sink) | ("enter", Kind::Outlet(_)) => {}
            // A load leaves its inlet only as an outlet passes it on.
            ("leave", Kind::Outlet(_)) => {
                if let Some(inlet) = travelling.insert(load, row.element) {
                    *moves.entry((inlet, row.element)).or_default() += counts;
                }
            }
            ("leave", _) => _ = travelling.insert(load, row.element),
            ("drop", _) if has_dropped_route[row.element.index()] => _ = travelling.insert(load, row.element),
            ("enter", _) => {
                if let Some(from) = travelling.remove(&load) {
                    *moves.entry((from, row.element)).or_default() += counts;
                }
                done.set(done.get() + counts * u64::from(matches!(kind, Kind::Sink)));
            }
            _ => {}
        }
    };
    let (plan, progress) = (Plan::new(model), |now| monitor.hear(now));
    let mut simulation = Simulation::new(&plan, 0, Watch { trace: Some(&mut trace), progress: Some(&progress) });
    simulation.run_until(warmup)?;
    let (mut steps, mut area) = (Vec::new(), 0.0);
    while !simulation.has_ended() && steps.len() < MOST_STEPS {
        let from = simulation.now();
        simulation.run_until(from + step)?;
        let added = simulation.wip_area() - std::mem::replace(&mut area, simulation.wip_area());
        let (from, to) = (from.seconds(), simulation.now().seconds());
        if to > from {
            steps.push(Step { from, to, wip: added / (to - from), done: done.take() });
        }
    }
    let mut lead_times: Vec<_> = simulation.lead_times().collect();
    lead_times.sort_by(|a, b| a.0.total_cmp(&b.0));
    drop(simulation);
    Ok(History { steps, lead_times, moves })
}

/// The least round length on a clock that is no shorter.
fn round_time(seconds: f64) -> f64 {
    const ROUND: [u32; 17] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 28_800, 43_200];
    let round = ROUND.into_iter().map(f64::from).find(|round| *round >= seconds);
    if seconds < 0.5 { seconds.max(1e-9) } else { round.unwrap_or((seconds / 86_400.0).ceil() * 86_400.0) }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::lower::{Overrides, compile};
    use crate::source::Memory;

    #[test]
    fn a_steady_fork_has_a_steady_history() {
        // Loads come every 10 s and stay 4 s; they go to the two sinks in turn. The steps last a minute.
        let text =
            "source parts { every: 10 s }\nstation press { time: 4 s, dispatch: \"round_robin\" }\nsink a\nsink b
            parts -> press -> [a, b]\nrun { warmup: 1 min, duration: 1 h }";
        let model = compile(&Memory::default().with("m", text), Path::new("m"), &Overrides::default()).model.unwrap();
        let history = History::record(&model, 3600.0, &Monitor::default()).unwrap();
        assert_eq!((history.steps.len(), history.steps[0].from), (60, 60.0));
        assert!(history.steps.iter().all(|step| step.done == 6 && (step.wip - 0.4).abs() < 1e-9));
        assert_eq!(history.lead_times, [(4.0, 1); 360]);
        assert_eq!(
            [(0, 1), (1, 2), (1, 3)].map(|(a, b)| history.moves[&(ElementId(a), ElementId(b))]),
            [360, 180, 180]
        );
    }
}
