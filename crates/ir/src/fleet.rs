//! Nodes, paths, and the vehicles and people that use them. `None` for a capacity or limit means unlimited.

use serde::Serialize;

use super::{ElementId, Formula, Time};

#[derive(Clone, Debug, Serialize)]
pub struct Path {
    /// Two or more nodes, none twice in a row.
    pub through: Vec<ElementId>,
    pub one_way: bool,
    /// Above 0.
    pub speed: Option<f64>,
    /// Of each stretch; above 0.
    pub capacity: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fleet {
    /// A node for each vehicle.
    pub homes: Vec<ElementId>,
    /// Above 0, and finite.
    pub speed: f64,
    /// Above 0, and finite.
    pub acceleration: Option<f64>,
    /// For each load.
    pub load_time: Formula,
    pub unload_time: Formula,
    /// Above 0.
    pub capacity: u32,
    pub returns: bool,
    pub shift: Option<ElementId>,
    pub battery: Option<Battery>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Battery {
    /// In metres; above 0.
    pub range: f64,
    /// The share of a full charge with which each vehicle starts.
    pub initial: Option<Formula>,
    pub charging: Option<Charging>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Charging {
    pub charger: ElementId,
    /// From empty to full.
    pub time: Time,
    /// A share of the full charge.
    pub below: f64,
}

/// How a route's loads travel.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Carriage {
    pub by: ElementId,
    pub from: ElementId,
    pub to: ElementId,
}

/// How a resource's units get to their work, which is at the node nearest to the element's `at`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Walk {
    /// Above 0, and finite.
    pub speed: f64,
    pub home: ElementId,
}
