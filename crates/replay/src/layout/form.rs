//! The measures of a flow element in its own frame, in which loads pass along +X and the floor is at z = 0.

use std::f64::consts::{FRAC_PI_2, PI};

use diorama_engine::{MAX_LISTED, MAX_UNITS};
use diorama_geometry::{Bounds, Curve, Heading, Placement};
use diorama_ir::{Belt, Element, Kind, Opening, Role, Station};
use glam::{DVec2, DVec3};

use super::stacking::Stacking;

/// The height at which loads ride and are worked on.
pub const DECK: f64 = 0.8;
/// The height of what loads are piled on.
pub const PLINTH: f64 = 0.12;
/// The room that a person takes.
pub const ELBOW_ROOM: f64 = 0.7;

pub enum Form {
    /// The hood that loads come out of, behind the pile of those that cannot leave.
    Source {
        hood: DVec3,
        pile: Stacking,
    },
    Buffer {
        pile: Stacking,
    },
    Station(Benches),
    Belt(Run),
    Gate {
        size: DVec2,
    },
    Sink {
        hood: DVec3,
    },
    /// Where the units of a resource wait.
    Crew {
        count: u32,
    },
    /// An inlet or an outlet, which has its place in the world from the start, and its box in that frame.
    Opening {
        placement: Placement,
        own: Opening,
    },
}

/// A station's servers side by side, behind a table for its queue.
pub struct Benches {
    /// Of one bench, and the height of the machine over it.
    pub size: DVec3,
    pub count: u32,
    pub batch: Stacking,
    pub queue: Option<Stacking>,
    pitch: DVec2,
    abreast: u32,
}

pub struct Run {
    pub curve: Curve,
    pub width: f64,
}

impl Form {
    /// `load` is a size that holds every load that comes here. `None` for what takes no room on the floor.
    pub fn new(element: &Element, load: DVec3, units: u32) -> Option<Form> {
        let hood = (load + DVec3::new(0.35, 0.4, 0.3)).max(DVec3::new(0.9, 0.9, 0.6));
        let pile =
            |wanted: u32, room| Stacking::new(wanted.min(MAX_LISTED as u32), load, 0.1, room);
        Some(match &element.kind {
            Kind::Source(_) => Form::Source {
                hood,
                pile: pile(u32::MAX, DVec3::new(0.6, hood.y, 1.3)),
            },
            Kind::Buffer(buffer) => Form::Buffer {
                pile: pile(
                    buffer.capacity.unwrap_or(u32::MAX),
                    DVec3::new(2.3, 1.8, 1.5),
                ),
            },
            Kind::Station(station) => Form::Station(Benches::new(station, load)),
            Kind::Belt(belt) => {
                Form::Belt(Run::new(belt, element.at.unwrap_or_default().into(), load)?)
            }
            Kind::Gate(_) => Form::Gate {
                size: DVec2::new(0.3, hood.y),
            },
            Kind::Sink => Form::Sink {
                hood: hood + DVec3::X * 0.3,
            },
            Kind::Resource(resource) if resource.walk.is_none() => Form::Crew {
                count: units.clamp(1, MAX_UNITS),
            },
            _ => return None,
        })
    }

    /// Boxes that together cover it.
    pub fn footprint(&self) -> Vec<Bounds> {
        let around = |size: DVec2| Bounds::around(DVec3::ZERO, size.extend(0.0) / 2.0);
        let mut bounds = match self {
            Form::Source { hood, .. } | Form::Sink { hood } => around(hood.truncate()),
            Form::Buffer { pile } => around(pile.size() + 0.2),
            Form::Station(benches) => around(benches.block()),
            Form::Gate { size } => around(*size + DVec2::Y * 0.2),
            Form::Crew { count } => around(DVec2::new((*count).into(), 1.0) * ELBOW_ROOM),
            Form::Opening { own, .. } => around(super::opening::ground(own)),
            Form::Belt(run) => {
                let stretch = |[from, to]: [DVec3; 2]| {
                    let side =
                        (to - from).cross(DVec3::Z).normalize_or_zero() * (run.width / 2.0 + 0.05);
                    Bounds::of([from - side, from + side, to - side, to + side])
                };
                return run.stretches().map(stretch).collect();
            }
        };
        match self {
            Form::Source { pile, .. } => bounds.max.x += pile.size().x + 0.1,
            Form::Station(Benches {
                queue: Some(queue), ..
            }) => bounds.min.x -= queue.size().x + 0.1,
            _ => {}
        }
        vec![bounds]
    }

    pub fn bounds(&self) -> Bounds {
        self.footprint()
            .into_iter()
            .fold(Bounds::EMPTY, Bounds::union)
    }

    /// Where a route comes to it: on a belt, at this distance.
    pub fn entry(&self, distance: Option<f64>) -> Heading {
        match self {
            Form::Belt(run) => run.port(distance.unwrap_or(0.0), 1.0),
            _ => Heading {
                position: DVec3::X * self.bounds().min.x,
                direction: DVec3::X,
            },
        }
    }

    pub fn exit(&self, distance: Option<f64>) -> Heading {
        match self {
            Form::Belt(run) => run.port(distance.unwrap_or(run.curve.length()), -1.0),
            _ => Heading {
                position: DVec3::X * self.bounds().max.x,
                direction: DVec3::X,
            },
        }
    }

    /// Where a load is as it comes into sight here, or goes out of it.
    pub fn inside(&self) -> DVec3 {
        match self {
            Form::Buffer { .. } => DVec3::Z * PLINTH,
            Form::Opening { own, .. } => own.frame.position(),
            _ => DVec3::Z * DECK,
        }
    }

    /// A pile, and the middle of its underside.
    pub fn pile(&self) -> Option<(Stacking, DVec3)> {
        match self {
            Form::Source { hood, pile } => Some((
                *pile,
                DVec3::new(hood.x.midpoint(pile.size().x) + 0.05, 0.0, DECK),
            )),
            Form::Buffer { pile } => Some((*pile, self.inside())),
            _ => None,
        }
    }

    /// Where a person stands to work on it, facing +Y.
    pub fn workplace(&self, unit: u32) -> DVec3 {
        match self {
            Form::Station(benches) => {
                benches.centre(unit) - DVec3::Y * (benches.size.y / 2.0 + 0.28)
            }
            Form::Belt(run) => {
                let Heading {
                    position,
                    direction,
                } = run.curve.along(0.5);
                position + direction.cross(DVec3::Z) * (run.width / 2.0 + 0.4)
            }
            _ => DVec3::Y * (self.bounds().min.y - 0.3),
        }
    }
}

impl Benches {
    fn new(station: &Station, load: DVec3) -> Benches {
        let on_bench = if matches!(station.role, Role::Separator { .. }) {
            station.batch.max(4)
        } else {
            station.batch
        };
        let batch = Stacking::new(on_bench, load, 0.06, DVec3::new(1.7, 1.4, 1.0));
        let cargo = if matches!(station.role, Role::Plain) || !is_pallet(load) {
            0.0
        } else {
            CARGO_HEIGHT
        };
        let headroom = (f64::from(batch.layers) * load.z).max(cargo) + 0.4;
        let size = (batch.size() + 0.3)
            .max(DVec2::new(1.1, 0.9))
            .extend(headroom.max(0.75));
        let count = station.servers.clamp(1, MAX_UNITS);
        let abreast = count.div_ceil(count.div_ceil(6));
        let aisle = if station.needs.is_some() || station.setup_needs.is_some() {
            0.85
        } else {
            0.4
        };
        let room = DVec3::new(1.8, if count > 1 { 1.0 } else { load.y }, 1.3);
        let queue = station.queue.unwrap_or(u32::MAX).min(16);
        let queue = (queue > 0).then(|| Stacking::new(queue, load, 0.1, room));
        Benches {
            size,
            count,
            batch,
            queue,
            pitch: size.truncate() + DVec2::new(0.6, aisle),
            abreast,
        }
    }

    /// The floor that all the benches take.
    pub fn block(&self) -> DVec2 {
        let counts = DVec2::new(
            self.count.div_ceil(self.abreast).into(),
            self.abreast.into(),
        );
        self.pitch * (counts - 1.0) + self.size.truncate() + DVec2::Y * 0.4
    }

    pub fn centre(&self, server: u32) -> DVec3 {
        let server = server % self.count;
        let place = DVec2::new(
            (server / self.abreast).into(),
            (server % self.abreast).into(),
        );
        let last = DVec2::new(
            (self.count.div_ceil(self.abreast) - 1).into(),
            (self.abreast - 1).into(),
        );
        (self.pitch * (place - last / 2.0)).extend(0.0)
    }

    /// The queue, and the middle of its table.
    pub fn table(&self) -> Option<(Stacking, DVec3)> {
        self.queue.map(|queue| {
            (
                queue,
                DVec3::new(-self.block().x.midpoint(queue.size().x) - 0.05, 0.0, DECK),
            )
        })
    }
}

/// How high a pallet is stacked.
pub const CARGO_HEIGHT: f64 = 1.8;

/// Whether what a load of this size carries stands on it. Other loads hide their contents.
pub fn is_pallet(size: DVec3) -> bool {
    size.z <= size.x / 4.0
}

impl Run {
    fn new(belt: &Belt, start: DVec3, load: DVec3) -> Option<Run> {
        let length = belt.length.metres();
        let points = match &belt.path {
            Some(path) => path
                .iter()
                .map(|point| DVec3::from(*point) - start)
                .collect(),
            None if belt.closed => oval(length),
            None => vec![DVec3::ZERO, DVec3::X * length],
        };
        let is_closed = points.len() > 3 && points.first() == points.last();
        Some(Run {
            curve: Curve::polyline(points, is_closed).ok()?,
            width: belt.width.unwrap_or(load.y * 1.15 + 0.1),
        })
    }

    pub fn stretches(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let points = self.curve.points();
        let ends = points
            .iter()
            .skip(1)
            .chain(points.first().filter(|_| self.curve.is_closed()));
        points
            .iter()
            .zip(ends)
            .map(|(from, to)| [*from, *to])
            .filter(|[from, to]| from != to)
    }

    /// Beyond an open end it goes straight on.
    pub fn point(&self, distance: f64) -> DVec3 {
        let beyond = if self.curve.is_closed() {
            0.0
        } else {
            distance - distance.clamp(0.0, self.curve.length())
        };
        let Heading {
            position,
            direction,
        } = self.curve.at_distance(distance);
        position + direction * beyond
    }

    /// At an end a route runs along the belt. Elsewhere it meets the belt's right side, going in (1) or out (−1).
    fn port(&self, distance: f64, inward: f64) -> Heading {
        let Heading {
            position,
            direction,
        } = self.curve.at_distance(distance);
        if !self.curve.is_closed() && (distance <= 0.0 || distance >= self.curve.length() - 1e-6) {
            return Heading {
                position,
                direction,
            };
        }
        let right = direction.cross(DVec3::Z).normalize_or(DVec3::NEG_Y);
        Heading {
            position: position + right * self.width / 2.0,
            direction: -inward * right,
        }
    }
}

/// A loop of exactly this length that starts along +X and turns left.
fn oval(length: f64) -> Vec<DVec3> {
    const SEGMENTS: u32 = 12;
    let radius = (length / 12.0).min(1.5);
    let bend = f64::from(2 * SEGMENTS) * radius * libm::sin(FRAC_PI_2 / f64::from(SEGMENTS));
    let straight = length / 2.0 - bend;
    let half = |x: f64, from: f64| {
        (0..=SEGMENTS).map(move |step| {
            let (sin, cos) = libm::sincos(from + PI * f64::from(step) / f64::from(SEGMENTS));
            DVec3::new(x + radius * cos, radius * (1.0 + sin), 0.0)
        })
    };
    let round = half(straight, -FRAC_PI_2).chain(half(0.0, FRAC_PI_2).take(SEGMENTS as usize));
    [DVec3::ZERO]
        .into_iter()
        .chain(round)
        .chain([DVec3::ZERO])
        .collect()
}
