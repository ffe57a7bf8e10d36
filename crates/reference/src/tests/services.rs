//! The engine and the reference agree on holding, rosters, patience, pairing, pre-emption and planned stops.

use super::agreement::{AT_TIMES, OFTEN, compare, compare_wide};
use super::models::Topic::*;
use super::models::{Scope, contests, shops};
use crate::usage::Usage::{self, *};

pub const ALL_SERVICES: Scope = Scope {
    stressed: &[Holding, Staffing, Pairing, Ranges, Preemption, PlannedStops],
    others: &[
        Controls, Forks, Ranking, Batches, Stops, Resources, Triggers, Vehicles, Walking,
    ],
};

/// The main rules of a topic apply in one case of so many, where it is stressed.
const ROUTINELY: usize = 10;

const HOLDING: &[Usage] = &[LoadWaitsForUnits, UnitIsGivenOnRoute];
const HOLDING_DETAILS: &[Usage] = &[
    AskIsWithdrawn,
    GrantedLoadWaitsForRoom,
    HeldUnitMeetsNeeds,
    DropFreesUnits,
];
const STAFFING: &[Usage] = &[
    ServerGoes,
    ServerWorksOvertime,
    LoadGivesUpInQueue,
    LoadGivesUpOnServer,
];
const STAFFING_DETAILS: &[Usage] = &[
    GatheringServerGoes,
    UnlimitedServersWork,
    LoadGivesUpInBatch,
];
const PAIRING: &[Usage] = &[LoadDoesNotFit, LaterKeyDecides, KeyIsBlank];
const RANGES: &[Usage] = &[
    MaxWaitWaivesTheLeast,
    RangeBatchLeavesLoads,
    RangeBatchTakesMore,
];
const PREEMPTION: &[Usage] = &[
    ServerIsPreempted,
    WaitingLoadGivesWay,
    WorkRestarts,
    UnitsArePreempted,
];
const PLANNED_STOPS: &[Usage] = &[
    EventCallsStop,
    EventComesDuringStop,
    StopIsPending,
    LoadWears,
    UnitLeavesItsWork,
];

#[test]
fn on_holding() {
    let census = compare(Scope {
        stressed: &[Holding],
        others: &[Controls, Ranking, Batches, Stops, Resources, Vehicles],
    });
    census.falls_short_in_at_most(25);
    census.uses(ROUTINELY, HOLDING);
    census.uses(OFTEN, HOLDING_DETAILS);
    census.uses(ROUTINELY, &[GrantedLoadCallsVehicle]);
}

#[test]
fn on_loads_that_contend_for_units() {
    let census = compare_wide(contests::clinic, 20);
    census.falls_short_in_at_most(15);
    census.uses(
        ROUTINELY,
        &[
            AskIsWithdrawn,
            HeldUnitMeetsNeeds,
            HeldUnitStopsWork,
            PackedLoadHoldsUnits,
        ],
    );
    census.uses(OFTEN, &[BetterLoadDisplacesAsker, GrantedLoadWaitsForRoom]);
}

#[test]
fn on_staffing() {
    let census = compare(Scope {
        stressed: &[Staffing],
        others: &[Forks, Ranking, Batches, Stops, Resources],
    });
    census.falls_short_in_at_most(10);
    census.uses(ROUTINELY, STAFFING);
    census.uses(OFTEN, STAFFING_DETAILS);
}

#[test]
fn on_pairing_and_ranges_of_batch_sizes() {
    let census = compare(Scope {
        stressed: &[Pairing, Ranges],
        others: &[Controls, Ranking, Batches, Stops, Resources, Staffing],
    });
    census.falls_short_in_at_most(15);
    census.uses(ROUTINELY, PAIRING);
    census.uses(OFTEN, RANGES);
}

#[test]
fn on_stations_that_preempt_each_other() {
    let census = compare_wide(contests::emergencies, 20);
    census.falls_short_in_at_most(0);
    census.uses(ROUTINELY, PREEMPTION);
    census.uses(OFTEN, &[SetupIsTakenOver, HolderIsSpared]);
}

#[test]
fn on_planned_stops() {
    let census = compare(Scope {
        stressed: &[PlannedStops, Resources],
        others: &[Controls, Batches, Stops, Preemption],
    });
    census.falls_short_in_at_most(15);
    census.uses(ROUTINELY, PLANNED_STOPS);
}

#[test]
fn on_people_who_walk() {
    let census = compare(Scope {
        stressed: &[Walking, Holding, Resources],
        others: &[Stops, Preemption, PlannedStops],
    });
    census.falls_short_in_at_most(25);
    census.uses(ROUTINELY, &[PersonWalksToLoad]);
}

#[test]
fn on_all_services_at_once() {
    let census = compare(ALL_SERVICES);
    census.falls_short_in_at_most(25);
    census.uses(
        OFTEN,
        &[HOLDING, STAFFING, PAIRING, PREEMPTION, PLANNED_STOPS].concat(),
    );
    census.uses(
        AT_TIMES,
        &[HOLDING_DETAILS, STAFFING_DETAILS, RANGES].concat(),
    );
}

#[test]
fn on_routes_by_a_computed_key() {
    let census = compare_wide(shops::job_shop, 20);
    census.falls_short_in_at_most(10);
    census.uses(
        OFTEN,
        &[LoadWaitsForUnits, AskIsWithdrawn, ServerIsPreempted],
    );
}
