//! The engine and the reference agree, load by load and in their results.

use std::collections::BTreeSet;

use diorama_engine::{Observers, Outcome, Plan, TraceRow, simulate};
use diorama_ir::{Model, Time, Value};
use proptest::prelude::*;

use super::census::{Census, Mark, Verdict};
use super::deadlocks::holds_for_good;
use super::models::wide::{self, wide_models};
use super::models::{Dice, Scope, Topic, depots, fans, shops, sketches, stores, tours};
use super::{ALL_TOPICS, EVERYTHING, Run, histories, is_close, model_of, result, traced};
use crate::World;
use crate::usage::Usage::{self, *};

const RANKING: &[Usage] = &[
    StationChoosesAmongSeveral,
    FullQueueChooses,
    PickAmongServers,
    BufferChoosesAmongSeveral,
    FullBufferMovesEarly,
    SenderWaitsForFullBuffer,
    MoveWaitsForBuffer,
];
const FORKS: &[Usage] = &[
    ShortestAvoidsOffShift,
    ShortestCountsServers,
    ShortestAvoidsDown,
];
const BATCHES: &[Usage] = &[
    PartBatchCloses,
    ClosedBatchTakesMore,
    FullBatchPassesOpenOne,
    OpenBatchGivesWay,
    DownServerHandsBack,
    CarrierFromQueue,
    ClosedCarrierTakesMore,
    MatchFromInsideBuffer,
    WaitOnServer,
];
const RESOURCES: &[Usage] = &[RequestKeepsItsAge, UnitsAreKept];
const TRIGGERS: &[Usage] = &[
    GapIsScaled,
    GapIsDrawnAnew,
    SourceIsFired,
    SourceFiresSource,
    FiredLoadsAreKept,
    SourceSetsAttribute,
    AttributeReadsItself,
    LoadIsStamped,
];
const TRAFFIC: &[Usage] = &[
    WayPointIsPassed,
    VehicleWaitsForStretch,
    LaneWaitsForFarNode,
    CallOnTheWayHome,
    NoTurnInLane,
    ChargeIsDrawn,
    ChargeIsSpread,
];
const DISPATCH: &[Usage] = &[
    CallHasFormula,
    PickPassesOldest,
    FleetsCompete,
    AttendantTakesOver,
    AttendantIsReleased,
];

/// A rule has to apply in one case of so many, where its topic is stressed.
pub const OFTEN: usize = 100;
/// The same where all topics are mixed. Only a run with more cases than usual can tell.
pub const AT_TIMES: usize = 1000;

pub fn compare(scope: Scope) -> Census {
    Census::take(sketches(scope), |sketch| agree(&sketch.text()))
}

pub fn compare_wide(write: fn(&mut Dice) -> String, seconds: u32) -> Census {
    Census::take(wide_models(write, seconds), |text| agree(&text))
}

#[test]
fn on_lines() {
    compare(Scope {
        stressed: &[],
        others: &[],
    })
    .falls_short_in_at_most(8);
}

#[test]
fn on_controls() {
    compare(Scope {
        stressed: &[],
        others: &[Topic::Controls, Topic::Ranking, Topic::Triggers],
    })
    .falls_short_in_at_most(10);
}

#[test]
fn on_ranking() {
    let census = compare(Scope {
        stressed: &[Topic::Ranking],
        others: &[],
    });
    census.falls_short_in_at_most(8);
    census.uses(OFTEN, RANKING);
}

#[test]
fn on_forks() {
    let census = compare(Scope {
        stressed: &[Topic::Forks, Topic::Stops],
        others: &[],
    });
    census.falls_short_in_at_most(8);
    census.uses(OFTEN, FORKS);
}

#[test]
fn on_batches() {
    let census = compare(Scope {
        stressed: &[Topic::Batches],
        others: &[Topic::Stops, Topic::Resources],
    });
    census.falls_short_in_at_most(20);
    census.uses(OFTEN, BATCHES);
}

#[test]
fn on_ranked_batches() {
    let census = compare(Scope {
        stressed: &[Topic::Batches, Topic::Ranking],
        others: &[Topic::Stops, Topic::Resources],
    });
    census.falls_short_in_at_most(20);
    census.uses(AT_TIMES, &[RANKING, BATCHES].concat());
}

#[test]
fn on_resources() {
    let census = compare(Scope {
        stressed: &[Topic::Resources],
        others: &[Topic::Stops],
    });
    census.falls_short_in_at_most(8);
    census.uses(OFTEN, RESOURCES);
}

#[test]
fn on_triggers() {
    let census = compare(Scope {
        stressed: &[Topic::Triggers],
        others: &[Topic::Stops],
    });
    census.falls_short_in_at_most(8);
    census.uses(OFTEN, TRIGGERS);
}

#[test]
fn on_traffic() {
    let census = compare(Scope {
        stressed: &[Topic::Vehicles],
        others: &[Topic::Stops],
    });
    census.falls_short_in_at_most(20);
    census.uses(OFTEN, TRAFFIC);
}

#[test]
fn on_plants() {
    compare(Scope {
        stressed: &[],
        others: &ALL_TOPICS[1..],
    })
    .falls_short_in_at_most(15);
}

#[test]
fn on_fleets() {
    compare(EVERYTHING).falls_short_in_at_most(15);
}

#[test]
fn on_all_rules_at_once() {
    let stressed = &[
        Topic::Vehicles,
        Topic::Ranking,
        Topic::Batches,
        Topic::Resources,
        Topic::Triggers,
    ];
    let census = compare(Scope {
        stressed,
        others: ALL_TOPICS,
    });
    census.falls_short_in_at_most(20);
    census.uses(
        AT_TIMES,
        &[RANKING, FORKS, BATCHES, RESOURCES, TRIGGERS, TRAFFIC].concat(),
    );
    census.uses(AT_TIMES, &[CallIsForTheBest]);
}

#[test]
fn on_vehicles_at_many_nodes() {
    compare_wide(wide::car_park, 40).falls_short_in_at_most(5);
}

#[test]
fn on_fleets_that_choose() {
    let census = compare_wide(depots::fleets, 40);
    census.falls_short_in_at_most(15);
    census.uses(20, DISPATCH);
}

#[test]
fn on_charging() {
    let census = compare_wide(depots::charging, 40);
    census.falls_short_in_at_most(15);
    let rules = [
        VehicleWaitsForCharger,
        IdleVehicleRunsDown,
        TopUpGivesWay,
        CallEndsTopUp,
    ];
    census.uses(20, &rules);
}

#[test]
fn on_zones_and_turns() {
    let census = compare_wide(depots::zones, 40);
    census.falls_short_in_at_most(25);
    let rules = [
        VehicleWaitsForZone,
        StepEntersSeveralZones,
        ZoneIsKeptAtNode,
        VehicleTurnsAtBend,
        VehicleTurnsBeforeTrip,
    ];
    census.uses(10, &rules);
}

#[test]
fn on_racks() {
    let census = compare_wide(stores::store, 40);
    census.falls_short_in_at_most(10);
    let rules = [
        NoFreeSlotFits,
        PutPassesFirstSlot,
        VehicleGoesToSlot,
        RackOffersEveryLoad,
    ];
    census.uses(10, &rules);
}

#[test]
fn on_pick_tours() {
    let census = compare_wide(tours::pickers, 40);
    census.falls_short_in_at_most(10);
    let rules = [
        TourLeavesTheList,
        TourPassesNode,
        LoadsShareTour,
        StopWasAwaited,
    ];
    census.uses(10, &rules);
    census.uses(50, &[TourTurnsInLane]);
}

#[test]
fn on_milk_runs() {
    let census = compare_wide(tours::milk_run, 40);
    census.falls_short_in_at_most(10);
    let rules = [
        RoundPassesNode,
        RoundIsLate,
        LoadIsLeftBehind,
        LoadRidesPastHome,
    ];
    census.uses(10, &rules);
}

#[test]
fn on_cranes() {
    let census = compare_wide(depots::cranes, 40);
    census.falls_short_in_at_most(15);
    census.uses(20, &[DISPATCH, &[CraneMoves]].concat());
}

#[test]
fn on_batches_of_many_keys() {
    let census = compare_wide(wide::oven, 40);
    census.falls_short_in_at_most(5);
    census.uses(10, &[PartBatchCloses, OpenBatchGivesWay]);
}

#[test]
fn on_matches_among_many_loads() {
    let census = compare_wide(wide::put_wall, 40);
    census.falls_short_in_at_most(5);
    census.uses(2, &[MatchFromInsideBuffer]);
}

#[test]
fn on_sorters_with_many_chutes() {
    compare_wide(wide::sorter, 40).falls_short_in_at_most(10);
}

#[test]
fn on_tray_sorters() {
    let census = compare_wide(wide::tray_sorter, 40);
    census.falls_short_in_at_most(10);
    census.uses(4, &[LoadWaitsForCell, TakenCellPasses]);
}

#[test]
fn on_route_switches() {
    compare_wide(fans::switch, 20).falls_short_in_at_most(5);
}

#[test]
fn on_dispatch_to_many_targets() {
    let census = compare_wide(fans::dispatcher, 20);
    census.falls_short_in_at_most(5);
    census.uses(OFTEN, FORKS);
}

#[test]
fn on_merges_of_many_inlets() {
    compare_wide(fans::merge, 20).falls_short_in_at_most(5);
}

#[test]
fn on_teams_of_resources() {
    let census = compare_wide(shops::teams, 20);
    census.falls_short_in_at_most(5);
    census.uses(OFTEN, RESOURCES);
}

#[test]
fn on_flow_shops() {
    let census = compare_wide(shops::flow_shop, 20);
    census.falls_short_in_at_most(5);
    census.uses(10, &[StationChoosesAmongSeveral, FullQueueChooses]);
}

pub fn agree(text: &str) -> Verdict {
    let model = model_of(text);
    let Run {
        trace,
        outcome,
        stopped,
    } = traced(&model);
    // A trace has every element observed, so a run without one takes other paths.
    let untraced = simulate(&Plan::new(&model), 0, Observers::default());
    let [with_trace, without_trace] =
        [&outcome, &untraced].map(|outcome| outcome.as_ref().map(figures));
    prop_assert_eq!(with_trace, without_trace);
    let stop = if outcome.is_ok() {
        Time::NEVER
    } else {
        stopped
    };
    let mut reference = World::start(&model);
    reference.run_until(stopped);
    let last_exact = reference.last_exact.get();
    if let Some(difference) =
        first_difference(&model, &trace, &reference.trace, stop.min(last_exact))
    {
        return Err(TestCaseError::fail(difference));
    }
    let mut marks: Vec<_> = reference.usage.take().into_iter().map(Mark::Used).collect();
    match outcome {
        _ if last_exact < Time::NEVER => marks.push(Mark::Inexact),
        Ok(outcome) => {
            prop_assert_eq!(outcome.end, reference.end());
            for (name, expected) in reference.results() {
                let found = result(&model, &outcome, &name);
                let is_alike = expected
                    .zip(found)
                    .map_or(expected == found, |(a, b)| is_close(a, b));
                prop_assert!(
                    is_alike,
                    "{name} is {found:?} in the engine, and {expected:?} in the reference"
                );
            }
        }
        Err(deadlock) => {
            holds_for_good(&deadlock, &mut reference)?;
            marks.push(Mark::Deadlock);
        }
    }
    Ok(marks)
}

fn figures(outcome: &Outcome) -> (&Value, [&[Value]; 3]) {
    (
        &outcome.total,
        [&outcome.results, &outcome.live, &outcome.vars],
    )
}

/// Of all histories that differ before `stop`, the one that does so first.
fn first_difference(
    model: &Model,
    engine: &[TraceRow],
    reference: &[TraceRow],
    stop: Time,
) -> Option<String> {
    let sides = [engine, reference].map(|trace| {
        histories(
            model,
            &trace[..trace.partition_point(|row| row.time < stop)],
        )
    });
    let names: BTreeSet<_> = sides.iter().flat_map(|side| side.keys()).collect();
    let differences = names.into_iter().filter_map(|name| {
        let [ours, theirs] = sides
            .each_ref()
            .map(|side| side.get(name).map_or(&[][..], Vec::as_slice));
        let alike = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let time = [ours, theirs]
            .into_iter()
            .filter_map(|history| Some(history.get(alike)?.0))
            .min()?;
        Some((time, name, [ours, theirs]))
    });
    let (time, name, histories) = differences.min()?;
    let [ours, theirs] = histories.map(|history| {
        history
            .iter()
            .map(|(time, what)| format!("{time}: {what}"))
            .collect::<Vec<_>>()
            .join(", ")
    });
    Some(format!(
        "{name} differs at {time}\n   engine: {ours}\nreference: {theirs}\n"
    ))
}
