//! Chooses the warm-up of `warmup: "auto"` from pilot runs, which are made longer until the model
//! settles in them.

use std::borrow::Cow;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{Observers, Plan, Simulation, in_own_pool};
use diorama_ir::{ElementId, Event, Kind, Model, StopCause, Time, Timing};
use rayon::prelude::*;

use super::monitor::{Monitor, on_threads};
use super::randomness::is_stochastic;
use super::replicate::cancelled;
use super::settling::{Settling, settling};

/// How many pilots a model that draws gets.
pub(super) const PILOTS: u32 = 16;
/// The number of equal spans that a pilot is cut into.
const BATCHES: u64 = 200;
/// The lengths of the pilots, in durations. The next is tried if the model has not settled.
const LENGTHS: [u64; 5] = [1, 3, 9, 27, 81];
/// The greatest length that is tried whatever it costs.
const ALWAYS_TRIED: u64 = 9;
/// The most moves that the last pilots may have made together, for still longer ones to be tried.
const CHEAP_MOVES: u64 = 2_000_000;

/// The model with the warm-up that a run of it would choose.
pub fn with_warmup<'m>(model: &'m Model, monitor: &Monitor) -> Result<Cow<'m, Model>, Diagnostic> {
    let mut model = Cow::Borrowed(model);
    if model.run.finds_warmup {
        on_threads(None, PILOTS as usize, || choose(model.to_mut(), monitor))??;
    }
    Ok(model)
}

/// What pilots of one length have shown.
struct PilotRound {
    /// The length of one batch.
    batch: Time,
    /// When the work in process settles.
    level: Settling,
    /// When the position of that work settles, which is all that changes in a closed loop.
    positions: Settling,
    /// Whether loads moved at first, but not in the second half.
    comes_to_rest: bool,
    /// When the last load came, if the sources ran dry.
    last_arrival: Option<Time>,
    /// The moves of all pilots together, as a measure of their cost.
    moves: u64,
}

/// Sets the model's warm-up. Gives a warning if no warm-up is sure to be long enough.
pub(super) fn choose(
    model: &mut Model,
    monitor: &Monitor,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let Some(duration) = model.run.duration else {
        return Ok(None);
    };
    let pilots = if is_stochastic(model) { PILOTS } else { 1 };
    // Pilots go on until the model settles, whatever ends the run proper.
    let until = model.run.until.take();
    let mut round_of = |durations: u64| {
        let length = duration.0.saturating_mul(durations).min(Time::LIMIT.0);
        let batch = Time((length / BATCHES).max(1));
        model.run.duration = Some(Time(batch.0 * BATCHES));
        PilotRound::run(model, batch, pilots, monitor)
    };
    let mut round = round_of(LENGTHS[0]).map_err(|mut stop| {
        stop.message += " (in a pilot run that finds the warm-up)";
        stop
    });
    for durations in LENGTHS.into_iter().skip(1) {
        let is_affordable =
            |last: &PilotRound| durations <= ALWAYS_TRIED || last.moves <= CHEAP_MOVES;
        let Ok(last) = &mut round else { break };
        if last.has_settled() || last.last_arrival.is_some() || !is_affordable(last) {
            break;
        }
        // What goes wrong only after the duration, such as too many loads, need not stop the run
        // proper.
        let Ok(longer) = round_of(durations) else {
            break;
        };
        match longer.last_arrival {
            // A model that drains shows nothing of its steady state.
            Some(time) => last.last_arrival = Some(time),
            None => *last = longer,
        }
    }
    if monitor.is_interrupted() {
        return Err(cancelled());
    }
    model.run.duration = Some(duration);
    model.run.until = until;
    let round = round?;
    let wanted =
        in_whole_cycles(model, round.warmup(duration), duration).min(Time::LIMIT - duration);
    match round.last_arrival {
        Some(last) if last < wanted + duration => {
            model.run.warmup = Time::ZERO;
            Ok(Some(no_steady_state(&format!(
                "its arrivals end after about {last}"
            ))))
        }
        _ => {
            model.run.warmup = wanted;
            Ok(round.warning(wanted))
        }
    }
}

fn no_steady_state(reason: &str) -> Diagnostic {
    Diagnostic::warning(
        Code::Warmup,
        format!("the model has no steady state: {reason}"),
    )
    .help("no warm-up was used; leave `warmup` out, or give it as a time")
}

impl PilotRound {
    fn run(
        model: &Model,
        batch: Time,
        count: u32,
        monitor: &Monitor,
    ) -> Result<PilotRound, Diagnostic> {
        let plan = Plan::new(model);
        // No measured replication has these numbers, so the choice does not favour the figures that
        // follow.
        let run_pilot = |number: u32| {
            in_own_pool(model, || {
                Pilot::run(model, &plan, u32::MAX - number, batch, monitor)
            })
        };
        let pilots: Vec<_> = (0..count)
            .into_par_iter()
            .with_max_len(1)
            .map(run_pilot)
            .collect();
        let pilots = pilots.into_iter().collect::<Result<Vec<Pilot>, _>>()?;
        let moves = pilots.iter().map(|pilot| pilot.moves).sum();
        let levels: Vec<&[f64]> = pilots.iter().map(|pilot| &*pilot.levels).collect();
        let positions: Vec<&[f64]> = pilots.iter().map(|pilot| &*pilot.positions).collect();
        let is_idle_in_second_half = |pilot: &Pilot| pilot.moves == pilot.moves_by_half_time;
        Ok(PilotRound {
            batch,
            level: settling(&levels),
            positions: settling(&positions),
            comes_to_rest: moves > 0 && pilots.iter().all(is_idle_in_second_half),
            last_arrival: pilots
                .iter()
                .filter_map(|pilot| pilot.last_arrival)
                .min()
                .filter(|_| can_run_dry(model)),
            moves,
        })
    }

    fn has_settled(&self) -> bool {
        !self.comes_to_rest && matches!(self.level.max(self.positions), Settling::After(_))
    }

    /// The length of each pilot.
    fn length(&self) -> Time {
        Time(self.batch.0 * BATCHES)
    }

    /// The warm-up that the pilots call for, in a run of this duration.
    fn warmup(&self, duration: Time) -> Time {
        match self.level.max(self.positions) {
            _ if self.comes_to_rest => Time::ZERO,
            _ if self.level == Settling::Drifting => Time(duration.0 / 2),
            Settling::After(batches) => Time(self.batch.0 * batches as u64),
            Settling::Slow | Settling::Drifting => Time(self.length().0 / 2),
        }
    }

    /// A warning, unless the pilots have shown that the warm-up that is `used` is long enough.
    fn warning(&self, used: Time) -> Option<Diagnostic> {
        let length = self.length();
        if self.comes_to_rest {
            return Some(no_steady_state(&format!(
                "no load moves after {}",
                Time(length.0 / 2)
            )));
        }
        let (message, help) = if self.level == Settling::Drifting {
            (
                format!("the model never settles: its work in process still drifts after {length}"),
                format!(
                    "look for a queue that keeps growing. No warm-up is long enough; {used} was used"
                ),
            )
        } else if !self.has_settled() {
            (
                format!("the model changes too slowly to tell in {length} whether it has settled"),
                format!(
                    "a warm-up of {used} was used; with a longer `duration`, the pilot runs are longer too"
                ),
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(Code::Warmup, message).help(help))
    }
}

/// Whether the flow ends when its sources do. Loads may go round for good, or call for new ones.
fn can_run_dry(model: &Model) -> bool {
    let mut has_sink = false;
    let mut has_source = false;
    for element in &model.elements {
        has_sink |= matches!(element.kind, Kind::Sink);
        if let Kind::Source(source) = &element.kind {
            if let Timing::On { .. } = source.timing {
                return false;
            }
            has_source = true;
        }
    }
    has_sink && has_source
}

/// Rounds a warm-up up to whole cycles of the longest calendar: a shift, `steps` that repeat, or a
/// planned stop. Where the span covers only a part of that cycle, the warm-up must not change which
/// part that is.
fn in_whole_cycles(model: &Model, warmup: Time, duration: Time) -> Time {
    let mut cycles = Vec::new();
    for element in &model.elements {
        if let Kind::Shift(shift) = &element.kind {
            cycles.push(shift.repeat);
        } else if let Kind::Breakdown(breakdown) = &element.kind
            && let StopCause::On(Event::Every(period)) = breakdown.cause
        {
            cycles.push(period);
        }
        for formula in element.kind.other_formulas() {
            cycles.extend(formula.node.steps().filter_map(|steps| steps.repeat));
        }
    }
    match cycles.iter().map(|cycle| cycle.0).max() {
        Some(cycle) if cycle > 0 && !duration.0.is_multiple_of(cycle) => {
            Time(warmup.0.next_multiple_of(cycle))
        }
        _ => warmup,
    }
}

/// One pilot run.
#[derive(Default)]
struct Pilot {
    /// The mean work in process in each batch.
    levels: Vec<f64>,
    /// The same mean with each load weighted by the number of its element, so that it tells where
    /// they are.
    positions: Vec<f64>,
    /// The end of the batch in which the sources ran dry.
    last_arrival: Option<Time>,
    moves_by_half_time: u64,
    moves: u64,
}

impl Pilot {
    fn run(
        model: &Model,
        plan: &Plan,
        replication: u32,
        batch: Time,
        monitor: &Monitor,
    ) -> Result<Pilot, Diagnostic> {
        if monitor.is_interrupted() {
            return Err(cancelled());
        }
        let progress = |now| monitor.report_clock(now);
        let memory = monitor.memory.claim();
        let claim_memory = |bytes| memory.grow_to(bytes);
        let observers = Observers {
            progress: Some(&progress),
            claim_memory: Some(&claim_memory),
            ..Observers::default()
        };
        let mut simulation = Simulation::for_results(plan, replication, observers);
        let weighted_area = |simulation: &Simulation| -> f64 {
            let elements = 0..model.elements.len() as u32;
            elements
                .map(|element| f64::from(element + 1) * simulation.content_area(ElementId(element)))
                .sum()
        };
        let mut pilot = Pilot::default();
        let mut last_area = 0.0;
        let mut last_weighted = 0.0;
        for number in 1..=BATCHES {
            simulation.run_until(Time(batch.0 * number))?;
            let area = simulation.wip_area();
            let weighted = weighted_area(&simulation);
            pilot.levels.push((area - last_area) / batch.seconds());
            pilot
                .positions
                .push((weighted - last_weighted) / batch.seconds());
            last_area = area;
            last_weighted = weighted;
            if pilot.last_arrival.is_none() && simulation.arrivals_have_ended() {
                pilot.last_arrival = Some(simulation.now());
            }
            if number == BATCHES / 2 {
                pilot.moves_by_half_time = simulation.moves();
            }
        }
        pilot.moves = simulation.moves();
        // A source may only have filled a loop, which keeps its loads.
        let loads_at_end = f64::from(simulation.wip());
        let drains = loads_at_end < pilot.levels.iter().copied().fold(0.0, f64::max);
        pilot.last_arrival = pilot.last_arrival.filter(|_| drains);
        Ok(pilot)
    }
}
