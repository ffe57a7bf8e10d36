//! The measures of a flow element in its own frame, in which loads pass along +X and the floor is
//! at z = 0.

use diorama_engine::{MAX_LISTED, MAX_UNITS};
use diorama_geometry::{Bounds, Heading, Placement};
use diorama_ir::{Element, Kind, Opening, Siting};
use glam::{DVec2, DVec3};

use super::opening::bounds_of;
use super::{BeltPath, Benches, Shelving, Stacking};

/// The height at which loads ride and are worked on.
pub const DECK_HEIGHT: f64 = 0.8;
/// The height of the base that a buffer's loads are piled on.
pub const PLINTH_HEIGHT: f64 = 0.12;
/// The distance between people who stand side by side.
pub const PERSON_SPACING: f64 = 0.7;
/// The most units in one row of a waiting area.
const MAX_WAITING_ABREAST: u32 = 8;

/// The room that an element takes, and where its loads go in that room.
pub enum Footprint {
    /// The hood that loads come out of, behind the pile of those that cannot leave.
    Source {
        hood: DVec3,
        pile: Stacking,
    },
    Buffer {
        pile: Stacking,
    },
    Rack(Shelving),
    Station(Benches),
    Belt(BeltPath),
    Gate {
        size: DVec2,
    },
    /// The hood that loads vanish into.
    Sink {
        hood: DVec3,
    },
    /// The rows in which the units of a resource wait for work.
    WaitingArea {
        abreast: u32,
        rows: u32,
    },
    /// An inlet or an outlet, which has its place in the world from the start.
    Opening {
        placement: Placement,
        /// Its box, in the frame of `placement`.
        local: Opening,
    },
    /// A box with a pile of loads on top, for a kind of element that has no drawing of its own.
    Plain {
        pile: Stacking,
    },
}

impl Footprint {
    /// The footprint of an element that stands on the floor, and `None` for any other. `load` is a
    /// size that holds every load that comes to it.
    pub(super) fn on_floor(element: &Element, load: DVec3) -> Option<Footprint> {
        if element.kind.capabilities().siting != Siting::Floor {
            return None;
        }
        let hood = (load + DVec3::new(0.35, 0.4, 0.3)).max(DVec3::new(0.9, 0.9, 0.6));
        let pile = |capacity: Option<u32>, room: DVec3| {
            let shown = capacity.unwrap_or(u32::MAX).min(MAX_LISTED as u32);
            Stacking::new(shown, load, 0.1, room)
        };
        Some(match &element.kind {
            Kind::Source(_) => Footprint::Source {
                hood,
                pile: pile(None, DVec3::new(0.6, hood.y, 1.3)),
            },
            _ if let Some(rack) = element.rack() => {
                Footprint::Rack(Shelving::new(element, rack, load))
            }
            Kind::Buffer(buffer) => Footprint::Buffer {
                pile: pile(buffer.capacity, DVec3::new(2.3, 1.8, 1.5)),
            },
            Kind::Station(station) => Footprint::Station(Benches::new(station, load)),
            Kind::Belt(belt) => {
                let origin = element.at.unwrap_or_default().into();
                Footprint::Belt(BeltPath::new(belt, origin, load)?)
            }
            Kind::Gate(_) => Footprint::Gate {
                size: DVec2::new(0.3, hood.y),
            },
            Kind::Sink => Footprint::Sink {
                hood: hood + DVec3::X * 0.3,
            },
            Kind::Resource(resource) => {
                let count = resource.most.clamp(1, MAX_UNITS);
                let rows = count.div_ceil(MAX_WAITING_ABREAST);
                Footprint::WaitingArea {
                    abreast: count.div_ceil(rows),
                    rows,
                }
            }
            // This catch-all is meant: a new kind is shown without being named here.
            _ => Footprint::Plain {
                pile: pile(None, DVec3::new(1.2, 1.0, 1.3)),
            },
        })
    }

    /// Flat boxes that together cover it: one for each segment of a belt, and else just one.
    pub(super) fn boxes(&self) -> Vec<Bounds> {
        let centred = |size: DVec2| Bounds::around(DVec3::ZERO, size.extend(0.0) / 2.0);
        let bounds = match self {
            Footprint::Belt(path) => return path.boxes(),
            Footprint::Source { hood, pile } => {
                let mut bounds = centred(hood.truncate());
                bounds.max.x += pile.size().x + 0.1;
                bounds
            }
            Footprint::Station(benches) => {
                let mut bounds = centred(benches.floor_size());
                if let Some((queue, _)) = benches.queue() {
                    bounds.min.x -= queue.size().x + 0.1;
                }
                bounds
            }
            Footprint::Rack(shelving) => shelving.bounds(),
            Footprint::Sink { hood } => centred(hood.truncate()),
            Footprint::Buffer { pile } | Footprint::Plain { pile } => centred(pile.size() + 0.2),
            Footprint::Gate { size } => centred(*size + DVec2::Y * 0.2),
            Footprint::WaitingArea { abreast, rows } => {
                centred(DVec2::new((*abreast).into(), (*rows).into()) * PERSON_SPACING)
            }
            Footprint::Opening { local, .. } => centred(bounds_of(local).size().truncate()),
        };
        vec![bounds]
    }

    /// One box that covers it.
    pub fn bounds(&self) -> Bounds {
        self.boxes().into_iter().fold(Bounds::EMPTY, Bounds::union)
    }

    /// Where a route comes to it. On a belt, that is `distance` from the start.
    pub(super) fn entry(&self, distance: Option<f64>) -> Heading {
        if let Footprint::Belt(path) = self {
            return path.entry(distance);
        }
        Heading {
            position: DVec3::X * self.bounds().min.x,
            direction: DVec3::X,
        }
    }

    /// Where a route leaves it. On a belt, that is `distance` from the start.
    pub(super) fn exit(&self, distance: Option<f64>) -> Heading {
        if let Footprint::Belt(path) = self {
            return path.exit(distance);
        }
        Heading {
            position: DVec3::X * self.bounds().max.x,
            direction: DVec3::X,
        }
    }

    /// The point at which a load comes into sight here, or goes out of it.
    pub fn spawn_point(&self) -> DVec3 {
        match self {
            Footprint::Buffer { .. } => DVec3::Z * PLINTH_HEIGHT,
            Footprint::Opening { local, .. } => local.frame.position(),
            _ => DVec3::Z * DECK_HEIGHT,
        }
    }

    /// Its pile of loads, if it has one, and the middle of the pile's underside.
    pub fn pile(&self) -> Option<(Stacking, DVec3)> {
        match self {
            Footprint::Source { hood, pile } => {
                let ahead = hood.x.midpoint(pile.size().x) + 0.05;
                Some((*pile, DVec3::new(ahead, 0.0, DECK_HEIGHT)))
            }
            Footprint::Buffer { pile } | Footprint::Plain { pile } => {
                Some((*pile, self.spawn_point()))
            }
            _ => None,
        }
    }

    /// Where a person stands to work on it, or on this server of it, facing +Y.
    pub fn workplace(&self, server: u32) -> DVec3 {
        match self {
            Footprint::Station(benches) => {
                benches.centre(server) - DVec3::Y * (benches.size.y / 2.0 + 0.28)
            }
            Footprint::Belt(path) => {
                let middle = path.curve.along(0.5);
                middle.position + middle.direction.cross(DVec3::Z) * (path.width / 2.0 + 0.4)
            }
            _ => DVec3::Y * (self.bounds().min.y - 0.3),
        }
    }
}
