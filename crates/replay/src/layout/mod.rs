//! Where the elements of a flow model stand. One with an `at` stands there, and the others are
//! placed along the routes.
//!
//! The layout is only for show: no result depends on it.

mod auto_place;
mod belt_path;
mod benches;
mod footprint;
mod layers;
mod opening;
mod shelving;
mod stacking;

use diorama_check::types_held;
use diorama_geometry::{Heading, Placement};
use diorama_ir::{ElementId, Length, LoadType, Model, Route};
use glam::DVec3;

use self::auto_place::Placer;
pub(crate) use self::belt_path::{BeltPath, Straight};
pub(crate) use self::benches::Benches;
pub(crate) use self::footprint::{DECK_HEIGHT, Footprint, PERSON_SPACING, PLINTH_HEIGHT};
pub use self::layers::layers;
pub(crate) use self::opening::opening_of;
pub(crate) use self::shelving::Shelving;
pub(crate) use self::stacking::{CARGO_HEIGHT, Stacking, is_pallet};

/// The width of a path.
pub(crate) const ROAD_WIDTH: f64 = 1.5;
/// The size of load that an element is made for if no load ever comes to it.
const DEFAULT_LOAD: DVec3 = DVec3::new(0.5, 0.4, 0.3);

/// The floor plan of a model.
pub(crate) struct Layout {
    /// For each element, its site if it takes room on the floor.
    sites: Vec<Option<Site>>,
    /// For each element, a size that holds every load that comes to it.
    largest_loads: Vec<DVec3>,
}

/// The room that one element takes, and where that is in the world.
pub(crate) struct Site {
    pub footprint: Footprint,
    pub placement: Placement,
}

/// The two ends of a route, each with the direction in which loads pass it.
#[derive(Clone, Copy)]
pub(crate) struct Ports {
    /// Where the route leaves its sender.
    pub exit: Heading,
    /// Where it comes to its receiver.
    pub entry: Heading,
}

impl Layout {
    pub fn new(model: &Model) -> Layout {
        let largest_loads = largest_loads(model);
        let mut footprints: Vec<_> = model
            .elements
            .iter()
            .zip(&largest_loads)
            .map(|(element, load)| Footprint::on_floor(element, *load))
            .collect();
        for (index, footprint) in opening::footprints(model, &largest_loads) {
            footprints[index] = Some(footprint);
        }
        let placements = Placer::new(model, &footprints).place_all();
        let site = |(footprint, placement): (Option<Footprint>, Option<Placement>)| {
            Some(Site {
                footprint: footprint?,
                placement: placement?,
            })
        };
        Layout {
            sites: footprints.into_iter().zip(placements).map(site).collect(),
            largest_loads,
        }
    }

    /// The site of an element, if it takes room on the floor.
    pub fn site(&self, element: ElementId) -> Option<&Site> {
        self.sites[element.index()].as_ref()
    }

    /// A size that holds every load that comes to an element.
    pub fn largest_load(&self, element: ElementId) -> DVec3 {
        self.largest_loads[element.index()]
    }

    /// The ends of a route in the world.
    pub fn ports(&self, route: &Route) -> Option<Ports> {
        let from = self.site(route.from)?;
        let to = self.site(route.to)?;
        let local = Ports::local(route, &from.footprint, &to.footprint);
        Some(Ports {
            exit: in_world(local.exit, &from.placement),
            entry: in_world(local.entry, &to.placement),
        })
    }
}

impl Ports {
    /// The ends of a route, each in its own element's frame.
    fn local(route: &Route, from: &Footprint, to: &Footprint) -> Ports {
        Ports {
            exit: from.exit(route.leaves_at.map(Length::metres)),
            entry: to.entry(route.joins_at.map(Length::metres)),
        }
    }
}

/// For each element, a size that holds every load that comes to it or that it carries.
fn largest_loads(model: &Model) -> Vec<DVec3> {
    let largest = |types: Vec<&LoadType>| types.into_iter().map(load_size).reduce(DVec3::max);
    let mut loads: Vec<_> = types_held(model).into_iter().map(largest).collect();
    for route in &model.routes {
        let Some(load) = loads[route.from.index()] else {
            continue;
        };
        for fleet in route.fleets() {
            let carried = loads[fleet.index()].get_or_insert(load);
            *carried = carried.max(load);
        }
    }
    loads
        .into_iter()
        .map(|load| load.unwrap_or(DEFAULT_LOAD))
        .collect()
}

/// The length, width and height of a load.
pub(crate) fn load_size(load_type: &LoadType) -> DVec3 {
    DVec3::new(load_type.length.metres(), load_type.width, load_type.height)
}

/// A heading in the world, from one in the frame of an element with this placement.
fn in_world(heading: Heading, placement: &Placement) -> Heading {
    Heading {
        position: placement.point(heading.position),
        direction: placement.0.transform_vector3(heading.direction),
    }
}
