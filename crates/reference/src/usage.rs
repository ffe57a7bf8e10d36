//! Which of the manual's rules have decided something in a run. The tests count them, so that a rule cannot drop out of
//! the generated models unnoticed.

use super::World;

/// A rule of the manual, noted when it applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    StationChoosesAmongSeveral,
    FullQueueChooses,
    PickAmongServers,
    BufferChoosesAmongSeveral,
    FullBufferMovesEarly,
    SenderWaitsForFullBuffer,
    MoveWaitsForBuffer,
    ShortestAvoidsOffShift,
    ShortestCountsServers,
    ShortestAvoidsDown,

    PartBatchCloses,
    ClosedBatchTakesMore,
    FullBatchPassesOpenOne,
    OpenBatchGivesWay,
    DownServerHandsBack,
    CarrierFromQueue,
    ClosedCarrierTakesMore,
    MatchFromInsideBuffer,
    WaitOnServer,

    LoadWaitsForCell,
    TakenCellPasses,

    RequestKeepsItsAge,
    UnitsAreKept,

    GapIsScaled,
    GapIsDrawnAnew,
    SourceIsFired,
    SourceFiresSource,
    FiredLoadsAreKept,
    SourceSetsAttribute,
    AttributeReadsItself,
    LoadIsStamped,

    WayPointIsPassed,
    VehicleWaitsForStretch,
    LaneWaitsForFarNode,
    CallOnTheWayHome,
    CallIsForTheBest,
    NoTurnInLane,
    ChargeIsDrawn,
    ChargeIsSpread,
    VehicleWaitsForCharger,
    IdleVehicleRunsDown,
    TopUpGivesWay,
    CallEndsTopUp,

    VehicleWaitsForZone,
    StepEntersSeveralZones,
    ZoneIsKeptAtNode,
    VehicleTurnsAtBend,
    VehicleTurnsBeforeTrip,

    CallHasFormula,
    PickPassesOldest,
    FleetsCompete,
    AttendantTakesOver,
    AttendantIsReleased,
    CraneMoves,

    TourLeavesTheList,
    TourPassesNode,
    LoadsShareTour,
    StopWasAwaited,
    TourTurnsInLane,

    RoundPassesNode,
    RoundIsLate,
    LoadIsLeftBehind,
    LoadRidesPastHome,

    NoFreeSlotFits,
    PutPassesFirstSlot,
    VehicleGoesToSlot,
    RackOffersEveryLoad,

    LoadWaitsForUnits,
    AskIsWithdrawn,
    BetterLoadDisplacesAsker,
    GrantedLoadWaitsForRoom,
    GrantedLoadCallsVehicle,
    HeldUnitMeetsNeeds,
    HeldUnitStopsWork,
    UnitIsGivenOnRoute,
    DropFreesUnits,
    PackedLoadHoldsUnits,
    PersonWalksToLoad,

    ServerGoes,
    ServerWorksOvertime,
    GatheringServerGoes,
    UnlimitedServersWork,
    LoadGivesUpInQueue,
    LoadGivesUpOnServer,
    LoadGivesUpInBatch,

    LoadDoesNotFit,
    LaterKeyDecides,
    KeyIsBlank,

    MaxWaitWaivesTheLeast,
    RangeBatchLeavesLoads,
    RangeBatchTakesMore,

    ServerIsPreempted,
    WaitingLoadGivesWay,
    SetupIsTakenOver,
    WorkRestarts,
    UnitsArePreempted,
    HolderIsSpared,

    EventCallsStop,
    EventComesDuringStop,
    StopIsPending,
    LoadWears,
    UnitLeavesItsWork,
}

impl World<'_> {
    pub(super) fn note(&self, usage: Usage) {
        self.usage.borrow_mut().insert(usage);
    }

    pub(super) fn note_if(&self, applies: bool, usage: Usage) {
        if applies {
            self.note(usage);
        }
    }
}
