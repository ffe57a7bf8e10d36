//! The kinds of element, and what they have in common: a name, a shift, units and formulas.
//!
//! No match here has a catch-all, so a new kind does not compile until each has an arm for it.

#![deny(clippy::wildcard_enum_match_arm)]

use serde::Serialize;

use crate::{
    Belt, Breakdown, Buffer, ElementId, Fleet, Formula, Gate, Inlet, Outlet, Path, Resource, Role,
    Sensor, Servers, Shift, Source, Station, Tally, Value, Zone,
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
    Zone(Box<Zone>),
    Vehicle(Box<Fleet>),
    Inlet(Box<Inlet>),
    Outlet(Box<Outlet>),
}

impl Kind {
    /// The word that declares such an element.
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Source(_) => "source",
            Kind::Buffer(buffer) if buffer.rack.is_some() => "rack",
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
            Kind::Zone(_) => "zone",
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
            | Kind::Zone(_)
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
            | Kind::Zone(_)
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
            | Kind::Zone(_)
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
                let of_rack = buffer.rack.iter().flat_map(|rack| rack.formulas());
                keys.chain([buffer.dwell.as_ref(), buffer.patience.as_ref()])
                    .chain(of_rack.map(Some))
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
            Kind::Vehicle(fleet) => {
                let keys = fleet.pick.iter().flat_map(|pick| &pick.rank.keys);
                let handling = [&fleet.load_time, &fleet.unload_time];
                keys.chain(handling).map(Some).collect()
            }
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
            | Kind::Zone(_)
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
            Kind::Vehicle(fleet) => return fleet.stop_formulas().collect(),
            Kind::Tally(tally) => vec![Some(&tally.value), tally.when.as_ref(), tally.by.as_ref()],
            Kind::Gate(_)
            | Kind::Sink
            | Kind::Sensor(_)
            | Kind::Shift(_)
            | Kind::Node { .. }
            | Kind::Path(_)
            | Kind::Zone(_)
            | Kind::Inlet(_)
            | Kind::Outlet(_) => Vec::new(),
        };
        formulas.into_iter().flatten().collect()
    }
}
