//! The states that a snapshot shows, and into which results split a unit's time.

/// What a server, a vehicle, a person, a belt, a gate or a sensor is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    /// It has nothing to do.
    Idle,
    /// Its shift is off.
    OffShift,
    /// It has failed, and is not repaired yet.
    Down,
    /// It cannot pass a load on, or go further. A gate is closed, or a sensor blocked.
    Blocked,
    /// A server waits for a resource.
    Waiting,
    /// A server sets up.
    InSetup,
    /// A server or a unit of a resource works.
    Working,
    /// A vehicle loads or unloads.
    Handling,
    /// A vehicle stands by a load that it has brought.
    Attending,
    /// A vehicle charges.
    Charging,
    /// A vehicle drives with no load, or a person walks.
    Empty,
    /// A vehicle drives with a load.
    Loaded,
    /// A belt runs.
    Running,
    /// A belt stands still.
    Stopped,
    /// A gate, an inlet or an outlet lets loads through.
    Opened,
    /// A load is in front of a sensor.
    Covered,
}

impl UnitState {
    /// The name of the result that the time in this state counts toward.
    pub fn result_name(self) -> &'static str {
        match self {
            UnitState::Idle => "idle",
            UnitState::OffShift => "off_shift",
            UnitState::Down => "down",
            UnitState::Blocked => "blocked",
            UnitState::Waiting => "waiting",
            UnitState::InSetup => "in_setup",
            UnitState::Working => "utilization",
            UnitState::Handling => "handling",
            UnitState::Attending => "attending",
            UnitState::Charging => "charging",
            UnitState::Empty => "empty",
            UnitState::Loaded => "loaded",
            UnitState::Running => "running",
            UnitState::Stopped => "stopped",
            UnitState::Opened => "opened",
            UnitState::Covered => "covered",
        }
    }
}
