//! The kinds of element, and the one table of what each can do.
//!
//! The checks, the layout and the reports ask this file and keep no lists of kinds of their own.
//! No match here has a catch-all and [`Capabilities`] has no defaults, so a new kind does not
//! compile until it has answered every question.

#![deny(clippy::wildcard_enum_match_arm)]

use serde::Serialize;

use crate::{
    Belt, Breakdown, Buffer, ElementId, Fleet, Formula, Gate, Inlet, Outlet, Path, Resource, Role,
    Sensor, Servers, Shift, Source, Station, Tally, Timing, Value, WhenBlocked,
};

/// The kind of an element, with the settings that only that kind has.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Source(Box<Source>),
    Buffer(Box<Buffer>),
    /// A station, a combiner or a separator: see [`Role`].
    Station(Box<Station>),
    Belt(Box<Belt>),
    Gate(Gate),
    /// The end of the flow, where loads leave the model.
    Sink,
    Sensor(Sensor),
    Resource(Resource),
    Shift(Shift),
    Breakdown(Box<Breakdown>),
    Tally(Box<Tally>),
    /// A point of the path network. Its element has an `at`, and a capacity is above 0.
    Node {
        capacity: Option<u32>,
    },
    Path(Box<Path>),
    Vehicle(Box<Fleet>),
    Inlet(Box<Inlet>),
    Outlet(Box<Outlet>),
}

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
    /// It may drop a load that cannot leave (balking or reneging), over a `dropped` route if any.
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
                has_hidden_draws: false,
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
                key_figure: KeyFigure::Utilization,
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
            Kind::Node { .. } | Kind::Path(_) => Capabilities {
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

    /// The word that declares such an element.
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Source(_) => "source",
            Kind::Buffer(_) => "buffer",
            Kind::Station(station) => match station.role {
                Role::Plain => "station",
                Role::Combiner { .. } => "combiner",
                Role::Separator { .. } => "separator",
            },
            Kind::Belt(_) => "belt",
            Kind::Gate(_) => "gate",
            Kind::Sink => "sink",
            Kind::Sensor(_) => "sensor",
            Kind::Resource(_) => "resource",
            Kind::Shift(_) => "shift",
            Kind::Breakdown(_) => "breakdown",
            Kind::Tally(_) => "tally",
            Kind::Node { .. } => "node",
            Kind::Path(_) => "path",
            Kind::Vehicle(_) => "vehicle",
            Kind::Inlet(_) => "inlet",
            Kind::Outlet(_) => "outlet",
        }
    }

    /// The shift that the element works in, if it has one.
    pub fn shift(&self) -> Option<ElementId> {
        match self {
            Kind::Source(source) => source.shift,
            Kind::Station(station) => station.shift,
            Kind::Belt(belt) => belt.shift,
            Kind::Vehicle(fleet) => fleet.shift,
            Kind::Resource(resource) => resource.shift,
            Kind::Buffer(_)
            | Kind::Gate(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Shift(_)
            | Kind::Breakdown(_)
            | Kind::Tally(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Inlet(_)
            | Kind::Outlet(_) => None,
        }
    }

    /// The number of units that work and fail on their own, at most: servers, vehicles, a
    /// resource's units, or else 1. Unlimited servers count as 1.
    pub fn unit_count(&self) -> u32 {
        match self {
            Kind::Station(station) => station.servers.most().unwrap_or(1),
            Kind::Resource(resource) => resource.most,
            Kind::Vehicle(fleet) => fleet.homes.len() as u32,
            Kind::Source(_)
            | Kind::Buffer(_)
            | Kind::Belt(_)
            | Kind::Gate(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Shift(_)
            | Kind::Breakdown(_)
            | Kind::Tally(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Inlet(_)
            | Kind::Outlet(_) => 1,
        }
    }

    /// Whether the element's own settings let any number of loads through in no time.
    pub fn takes_no_time(&self) -> bool {
        let is_zero = |time: &Formula| time.constant() == Some(&Value::Number(0.0));
        match self {
            Kind::Source(_) => true,
            Kind::Gate(Gate::Cycle { open, .. }) => open.0 > 0,
            Kind::Gate(Gate::When(when)) => when.constant().is_some_and(Value::is_true),
            Kind::Buffer(buffer) => buffer.dwell.as_ref().is_none_or(is_zero),
            Kind::Station(station) => {
                is_zero(&station.time)
                    && station.setup.is_none()
                    && station.needs.is_none()
                    && station.fits.is_none()
                    && !matches!(station.role, Role::Combiner { .. })
            }
            Kind::Belt(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Resource(_)
            | Kind::Shift(_)
            | Kind::Breakdown(_)
            | Kind::Tally(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Vehicle(_)
            | Kind::Inlet(_)
            | Kind::Outlet(_) => false,
        }
    }

    /// The formulas that the element evaluates for each load that enters it, where `load` is that
    /// load. The checks make sure that it has the attributes that they read.
    ///
    /// Left out are those with other loads: a station's work (on a combiner's carrier), and the
    /// formulas of a source or a tally (on new loads, or the load of an event).
    pub fn entry_formulas(&self) -> Vec<&Formula> {
        let formulas = match self {
            Kind::Buffer(buffer) => {
                let keys = buffer.order.keys().iter().map(Some);
                keys.chain([buffer.dwell.as_ref(), buffer.patience.as_ref()])
                    .collect()
            }
            Kind::Station(station) => {
                let matching = match &station.role {
                    Role::Combiner { matching } => matching.as_ref(),
                    Role::Plain | Role::Separator { .. } => None,
                };
                let keys = station.order.keys().iter().map(Some);
                keys.chain([
                    station.batch_key.as_ref(),
                    matching,
                    station.patience.as_ref(),
                ])
                .collect()
            }
            Kind::Vehicle(fleet) => vec![Some(&fleet.load_time), Some(&fleet.unload_time)],
            Kind::Inlet(inlet) => inlet
                .matter
                .formulas()
                .chain([&inlet.turn])
                .map(Some)
                .collect(),
            Kind::Source(_)
            | Kind::Belt(_)
            | Kind::Gate(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Resource(_)
            | Kind::Shift(_)
            | Kind::Breakdown(_)
            | Kind::Tally(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Outlet(_) => Vec::new(),
        };
        formulas.into_iter().flatten().collect()
    }

    /// The formulas that the flow evaluates for it, but for its [entry formulas](Kind::entry_formulas).
    pub fn other_formulas(&self) -> Vec<&Formula> {
        let formulas = match self {
            Kind::Source(source) => return source.formulas().collect(),
            Kind::Station(station) => {
                let roster = match &station.servers {
                    Servers::Roster { count, .. } => Some(count),
                    Servers::Fixed(_) | Servers::Unlimited => None,
                };
                return station.work_formulas().chain(roster).collect();
            }
            Kind::Buffer(buffer) => vec![Some(&buffer.load)],
            Kind::Belt(belt) => vec![Some(&belt.speed), belt.running.as_ref()],
            Kind::Gate(Gate::When(condition)) => vec![Some(condition)],
            Kind::Resource(resource) => vec![Some(&resource.count)],
            Kind::Breakdown(spec) => return spec.formulas().collect(),
            Kind::Tally(tally) => vec![Some(&tally.value), tally.when.as_ref(), tally.by.as_ref()],
            Kind::Gate(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Shift(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Vehicle(_)
            | Kind::Inlet(_)
            | Kind::Outlet(_) => Vec::new(),
        };
        formulas.into_iter().flatten().collect()
    }
}
