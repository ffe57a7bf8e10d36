//! Nodes, paths, and the vehicles and people that use them. `None` for a capacity or limit means
//! unlimited.

use serde::Serialize;

use crate::{ElementId, Formula, Time};

/// A way through nodes, for vehicles and people.
#[derive(Clone, Debug, Serialize)]
pub struct Path {
    /// Two or more nodes, none twice in a row.
    pub through: Vec<ElementId>,
    pub one_way: bool,
    /// The speed limit, which is above 0.
    pub speed: Option<f64>,
    /// The most vehicles on each segment, which is above 0.
    pub capacity: Option<u32>,
}

/// A fleet of like vehicles, such as AGVs or forklifts.
#[derive(Clone, Debug, Serialize)]
pub struct Fleet {
    /// The node at which each vehicle starts.
    pub homes: Vec<ElementId>,
    /// The top speed, which is finite and above 0.
    pub speed: f64,
    /// The acceleration, which is finite and above 0. With none, a change of speed takes no time.
    pub acceleration: Option<f64>,
    /// The time to pick up one load.
    pub load_time: Formula,
    /// The time to set down one load.
    pub unload_time: Formula,
    /// The most loads on one vehicle, which is above 0.
    pub capacity: u32,
    /// Whether a vehicle that falls idle goes home.
    pub returns: bool,
    pub shift: Option<ElementId>,
    pub battery: Option<Battery>,
}

/// The battery of each vehicle of a fleet.
#[derive(Clone, Debug, Serialize)]
pub struct Battery {
    /// The metres that a full charge lasts, which is above 0.
    pub range: f64,
    /// The share of a full charge with which each vehicle starts.
    pub initial: Option<Formula>,
    pub charging: Option<Charging>,
}

/// Where and when the vehicles of a fleet recharge.
#[derive(Clone, Debug, Serialize)]
pub struct Charging {
    pub charger: ElementId,
    /// The time from empty to full.
    pub time: Time,
    /// The share of a full charge below which a vehicle goes to charge after a delivery.
    pub below: f64,
}

/// The transport of a route's loads: the fleet, and the nodes at which it picks up and delivers.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Carriage {
    pub by: ElementId,
    pub from: ElementId,
    pub to: ElementId,
}

/// How a resource's units get to their work, which is at the node nearest to the element's `at`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Walk {
    /// The walking speed, which is finite and above 0.
    pub speed: f64,
    /// The node at which the units start.
    pub home: ElementId,
}
