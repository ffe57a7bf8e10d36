//! The one table of what each kind of element can do.
//!
//! The checks, the layout and the reports ask it, and keep no lists of kinds of their own. Its match
//! has no catch-all and [`Capabilities`] has no defaults, so a new kind does not compile until it has
//! answered every question.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::{Kind, Put, Role, Timing, WhenBlocked};

/// What an element can do: one row of the table in [`Kind::capabilities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// A route may lead into it.
    pub takes_loads: bool,
    /// A route may lead out of it.
    pub sends_loads: bool,
    /// Loads stay in it between routes, so a replay shows them there.
    pub holds_loads: bool,
    /// It can bring loads or bodies into a running model, so a run with it needs no `duration`.
    pub starts_flow: bool,
    /// It joins the flow to the physics: its loads arrive or leave as bodies, not over routes.
    pub is_opening: bool,
    /// It has room for any number of loads, so it never blocks a sender.
    pub has_unlimited_room: bool,
    /// It may drop a load that waits (balking or reneging), over a `dropped` route if any.
    pub can_drop: bool,
    /// It may hold loads back for a reason other than work or lack of room, such as a missing part.
    pub can_hold_back: bool,
    /// More or fewer loads may leave it than enter, because it packs, unpacks or copies them.
    pub changes_load_count: bool,
    /// It has servers or vehicles whose time is counted by state, and so competes as a bottleneck.
    pub has_servers: bool,
    /// A `breakdown` may name it.
    pub can_fail: bool,
    /// It may draw random numbers even if none of its formulas names a distribution.
    pub has_hidden_draws: bool,
    /// Where it stands in the 3D layout.
    pub siting: Siting,
    /// The one result that sums it up in a flow diagram.
    pub key_figure: KeyFigure,
}

impl Capabilities {
    /// Whether every load in it must leave over a route, so that without one it is a dead end.
    pub fn passes_loads_on(self) -> bool {
        self.sends_loads && !self.is_opening
    }

    /// Whether loads go straight through it and never stay, as at a gate.
    pub fn is_pass_through(self) -> bool {
        self.takes_loads && self.sends_loads && !self.holds_loads
    }
}

/// Where an element stands in the 3D layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Siting {
    /// On a footprint of its own, which is placed automatically if it has no `at`. A kind that the
    /// replay has no drawing for is a plain box.
    Floor,
    /// In the box of its [`Opening`](crate::Opening).
    Opening,
    /// Beside the belt that it watches.
    Belt,
    /// On the path network, which it is part of or moves along.
    Network,
    /// It is not drawn.
    Nowhere,
}

/// The one result that sums an element up in a flow diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyFigure {
    /// The mean number of loads in it, `wip.mean`.
    Content,
    /// The share of the time that it works, `utilization`.
    Utilization,
    /// The share of the time that it is open, `opened`.
    Opened,
    /// The number of loads that it made, `created`.
    Created,
    /// The number of loads that ended in it, `done`.
    Done,
    /// The number of bodies that went through it, `done`.
    Passed,
}

impl Kind {
    /// The table of what each kind can do. A few answers depend on the element's settings.
    #[inline]
    pub fn capabilities(&self) -> Capabilities {
        match self {
            Kind::Source(source) => Capabilities {
                takes_loads: false,
                sends_loads: true,
                holds_loads: true,
                starts_flow: true,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: source.when_blocked == WhenBlocked::Drop,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: matches!(source.timing, Timing::Rate(_)),
                siting: Siting::Floor,
                key_figure: KeyFigure::Created,
            },
            Kind::Buffer(buffer) => Capabilities {
                takes_loads: true,
                sends_loads: true,
                holds_loads: true,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: buffer.capacity.is_none(),
                can_drop: buffer.patience.is_some(),
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: matches!(&buffer.rack, Some(rack) if matches!(rack.put, Put::Random)),
                siting: Siting::Floor,
                key_figure: KeyFigure::Content,
            },
            Kind::Station(station) => Capabilities {
                takes_loads: true,
                sends_loads: true,
                holds_loads: true,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: station.queue.is_none()
                    || station.servers.most().is_none()
                        && station.shift.is_none()
                        && !station.gathers(),
                can_drop: station.patience.is_some(),
                can_hold_back: matches!(station.role, Role::Combiner { .. }),
                changes_load_count: !matches!(station.role, Role::Plain),
                has_servers: true,
                can_fail: true,
                has_hidden_draws: false,
                siting: Siting::Floor,
                key_figure: match station.servers.most() {
                    Some(_) => KeyFigure::Utilization,
                    None => KeyFigure::Content,
                },
            },
            Kind::Belt(_) => Capabilities {
                takes_loads: true,
                sends_loads: true,
                holds_loads: true,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: true,
                has_hidden_draws: false,
                siting: Siting::Floor,
                key_figure: KeyFigure::Content,
            },
            Kind::Gate(_) => Capabilities {
                takes_loads: true,
                sends_loads: true,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: true,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Floor,
                key_figure: KeyFigure::Opened,
            },
            Kind::Sink => Capabilities {
                takes_loads: true,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: true,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Floor,
                key_figure: KeyFigure::Done,
            },
            Kind::Sensor(_) => Capabilities {
                takes_loads: false,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Belt,
                key_figure: KeyFigure::Content,
            },
            Kind::Resource(resource) => Capabilities {
                takes_loads: false,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: true,
                has_hidden_draws: false,
                siting: if resource.walk.is_some() {
                    Siting::Network
                } else {
                    Siting::Floor
                },
                key_figure: KeyFigure::Content,
            },
            Kind::Shift(_) | Kind::Breakdown(_) | Kind::Tally(_) => Capabilities {
                takes_loads: false,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Nowhere,
                key_figure: KeyFigure::Content,
            },
            Kind::Node { .. } | Kind::Path(_) | Kind::Zone(_) => Capabilities {
                takes_loads: false,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Network,
                key_figure: KeyFigure::Content,
            },
            Kind::Vehicle(_) => Capabilities {
                takes_loads: false,
                sends_loads: false,
                holds_loads: false,
                starts_flow: false,
                is_opening: false,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: true,
                can_fail: true,
                has_hidden_draws: false,
                siting: Siting::Network,
                key_figure: KeyFigure::Content,
            },
            Kind::Inlet(_) => Capabilities {
                takes_loads: true,
                sends_loads: false,
                holds_loads: true,
                starts_flow: true,
                is_opening: true,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: true,
                siting: Siting::Opening,
                key_figure: KeyFigure::Content,
            },
            Kind::Outlet(_) => Capabilities {
                takes_loads: false,
                sends_loads: true,
                holds_loads: false,
                starts_flow: false,
                is_opening: true,
                has_unlimited_room: false,
                can_drop: false,
                can_hold_back: false,
                changes_load_count: false,
                has_servers: false,
                can_fail: false,
                has_hidden_draws: false,
                siting: Siting::Opening,
                key_figure: KeyFigure::Passed,
            },
        }
    }
}
