//! Nodes, paths, and the vehicles and people that use them. `None` for a capacity or limit means
//! unlimited.

use std::sync::Arc;

use serde::Serialize;

use crate::{Crane, ElementId, Formula, LocalId, Pace, Rank, Time, Via};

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

/// Nodes and paths that together hold only so many vehicles.
#[derive(Clone, Debug, Serialize)]
pub struct Zone {
    /// One or more nodes and paths. A path brings its inner nodes, but not its ends.
    pub of: Vec<ElementId>,
    /// It is above 0.
    pub capacity: u32,
}

/// A fleet of like vehicles, such as AGVs or forklifts.
#[derive(Clone, Debug, Serialize)]
pub struct Fleet {
    /// The node at which each vehicle starts.
    pub homes: Vec<ElementId>,
    pub drive: Drive,
    /// The length of a vehicle on paths that takes room, which is above 0. Such a fleet `returns`,
    /// and takes the fastest ways.
    pub length: Option<f64>,
    /// Its rule for choosing the next job. With none, the oldest call goes first.
    pub pick: Option<Pick>,
    /// The time to pick up one load.
    pub load_time: Formula,
    /// The time to set down one load.
    pub unload_time: Formula,
    /// The name under which those two read `slot`, if either does.
    pub slot: Option<LocalId>,
    /// The time that a stop of a tour takes.
    pub stop_time: Option<Formula>,
    /// The watched condition for which a vehicle waits at such a stop.
    pub stop_when: Option<Formula>,
    /// The most loads on one vehicle, which is above 0.
    pub capacity: u32,
    /// Whether a vehicle that falls idle goes home.
    pub returns: bool,
    /// Its milk run. It then `returns`, has no `pick`, and shares no route. Its routes have neither
    /// `stays` nor `via`.
    pub round: Option<Round>,
    pub shift: Option<ElementId>,
    pub battery: Option<Battery>,
}

/// The fixed way of a milk run.
#[derive(Clone, Debug, Serialize)]
pub struct Round {
    /// Two or more nodes, of which the first is the home of all vehicles. None follows itself, and
    /// the last is not the first.
    pub nodes: Vec<ElementId>,
    /// The period of its timetable, which is above 0.
    pub every: Option<Time>,
}

impl Round {
    /// Each node with the one that follows it. The last leg leads home.
    pub fn legs(&self) -> impl Iterator<Item = (ElementId, ElementId)> {
        let nodes = self.nodes.iter().copied();
        nodes.clone().zip(nodes.cycle().skip(1))
    }
}

/// How the vehicles of a fleet move, without a load and with one.
#[derive(Clone, Debug, Serialize)]
pub enum Drive {
    /// Along the paths. The two paces differ only in their speed.
    Paths { empty: Pace, loaded: Pace },
    /// It is a single crane, with no battery.
    Crane(Crane),
}

impl Fleet {
    /// Where and when its vehicles recharge, if they do.
    pub fn charging(&self) -> Option<&Charging> {
        self.battery.as_ref()?.charging.as_ref()
    }

    /// The nodes at which they do.
    pub fn chargers(&self) -> &[ElementId] {
        self.charging().map_or(&[], |charging| &charging.chargers)
    }

    /// How a vehicle drives on the paths, unless it is a crane.
    #[inline]
    pub fn pace(&self, is_loaded: bool) -> Option<&Pace> {
        match &self.drive {
            Drive::Paths { loaded, .. } if is_loaded => Some(loaded),
            Drive::Paths { empty, .. } => Some(empty),
            Drive::Crane(_) => None,
        }
    }

    /// The formulas that are evaluated at the stops of its tours.
    pub fn stop_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.stop_when.iter().chain(&self.stop_time)
    }

    #[inline]
    pub fn crane(&self) -> Option<&Crane> {
        match &self.drive {
            Drive::Paths { .. } => None,
            Drive::Crane(crane) => Some(crane),
        }
    }
}

/// A fleet's dispatching rule, which ranks each pair of a call and a free vehicle.
#[derive(Clone, Debug, Serialize)]
pub struct Pick {
    /// It draws nothing.
    pub rank: Rank,
    pub trip: TripLocals,
}

/// The names under which a fleet's `pick` reads the members of `trip`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TripLocals {
    pub empty: LocalId,
    pub loaded: LocalId,
    pub wait: LocalId,
    pub sender: LocalId,
    pub target: LocalId,
}

/// The battery of each vehicle of a fleet.
#[derive(Clone, Debug, Serialize)]
pub struct Battery {
    /// The metres that a full charge lasts, which is above 0.
    pub range: f64,
    /// The time on shift that a full charge lasts with no driving, which is above 0.
    pub endurance: Option<Time>,
    /// The share of a full charge with which each vehicle starts.
    pub initial: Option<Formula>,
    pub charging: Option<Charging>,
}

/// Where and when the vehicles of a fleet recharge.
#[derive(Clone, Debug, Serialize)]
pub struct Charging {
    /// One or more nodes, each named once.
    pub chargers: Vec<ElementId>,
    /// Whether each has one place, or its capacity. If not, any number set off for it.
    pub has_places: bool,
    /// The time from empty to full.
    pub time: Time,
    /// The share of a full charge below which a vehicle goes to charge after a delivery.
    pub below: f64,
    /// The share at which a charge ends.
    pub to: f64,
    /// The share below which an idle vehicle goes to a free charger. It lies between those two.
    pub top_up_below: Option<f64>,
}

/// The transport of a route's loads: the fleets, and where they pick up and deliver.
#[derive(Clone, Debug, Serialize)]
pub struct Carriage {
    /// One or more, each named once. They are all cranes, or none is.
    pub by: Vec<ElementId>,
    pub from: Terminal,
    pub to: Terminal,
    /// The rank of a call, unless that is the route's own `priority`.
    pub priority: Option<Rank>,
    /// Whether the vehicle stands by until the load leaves the target, which is a station or a
    /// buffer.
    pub stays: bool,
    /// Whether the sender or the target is a rack.
    pub has_rack: bool,
    /// Its fleets are then no cranes.
    pub via: Option<Via>,
}

impl Carriage {
    /// The formulas that are evaluated as a load calls.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let ends = [&self.from, &self.to].into_iter();
        let priority = self.priority.iter().flat_map(|rank| &rank.keys);
        ends.filter_map(Terminal::formula).chain(priority)
    }

    /// Whether all its calls are alike, so that any of its loads may answer for one.
    pub fn has_like_calls(&self) -> bool {
        !self.has_rack && self.formulas().next().is_none()
    }
}

/// Where a vehicle loads or unloads at one end of a route.
#[derive(Clone, Debug, Serialize)]
pub enum Terminal {
    Node(ElementId),
    /// The node that a formula gives for each load. It is one of `among`.
    Computed {
        node: Formula,
        among: Arc<[ElementId]>,
    },
    /// The `at` of the route's element, to which a crane goes.
    Element,
    /// The load's slot in the route's rack. For a fleet on paths, `nearest` has the node for each
    /// slot, and `among` each of those once. For a crane, both are empty.
    Slot {
        nearest: Arc<[ElementId]>,
        among: Arc<[ElementId]>,
    },
}

impl Terminal {
    /// Its node, if that is the same for all loads.
    pub fn node(&self) -> Option<ElementId> {
        match self {
            Terminal::Node(node) => Some(*node),
            Terminal::Computed { .. } | Terminal::Element | Terminal::Slot { .. } => None,
        }
    }

    /// All the nodes that it may be.
    pub fn nodes(&self) -> &[ElementId] {
        match self {
            Terminal::Node(node) => std::slice::from_ref(node),
            Terminal::Computed { among, .. } | Terminal::Slot { among, .. } => among,
            Terminal::Element => &[],
        }
    }

    pub fn formula(&self) -> Option<&Formula> {
        match self {
            Terminal::Computed { node, .. } => Some(node),
            Terminal::Node(_) | Terminal::Element | Terminal::Slot { .. } => None,
        }
    }
}

/// How a resource's units get to their work, which is at the node nearest to the element's `at`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Walk {
    /// The walking speed, which is finite and above 0.
    pub speed: f64,
    /// The node at which the units start.
    pub home: ElementId,
}
