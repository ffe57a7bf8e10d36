//! Where the elements of a flow model stand. One with an `at` stands there; the others are set out along the routes.

mod form;
mod layers;
mod opening;
mod stacking;
mod surveyor;

use diorama_check::types_held;
use diorama_geometry::{Heading, Placement};
use diorama_ir::{ElementId, Kind, Length, LoadType, Model, Route};
use glam::DVec3;

pub(super) use self::form::{
    Benches, CARGO_HEIGHT, DECK, ELBOW_ROOM, Form, PLINTH, Run, is_pallet,
};
pub use self::layers::layers;
pub(super) use self::opening::opening;
pub(super) use self::stacking::Stacking;
use self::surveyor::Surveyor;

/// The width of a path.
pub(super) const ROAD: f64 = 1.5;

pub(super) struct Layout {
    /// For each element that takes room on the floor.
    sites: Vec<Option<Site>>,
    /// For each element, a size that holds every load that comes to it.
    loads: Vec<DVec3>,
}

pub(super) struct Site {
    pub form: Form,
    pub placement: Placement,
}

impl Layout {
    pub fn new(model: &Model) -> Layout {
        let sizes = |types: Vec<&LoadType>| types.into_iter().map(load_size).reduce(DVec3::max);
        let mut loads: Vec<_> = types_held(model).into_iter().map(sizes).collect();
        for route in &model.routes {
            if let (Some(carriage), Some(load)) = (route.carriage, loads[route.from.index()]) {
                let carried = loads[carriage.by.index()].get_or_insert(load);
                *carried = carried.max(load);
            }
        }
        let loads: Vec<_> = loads
            .into_iter()
            .map(|load| load.unwrap_or(DVec3::new(0.5, 0.4, 0.3)))
            .collect();
        let forms = model.elements.iter().zip(&loads).map(|(element, load)| {
            let count = if let Kind::Resource(resource) = &element.kind {
                resource.count.constant()
            } else {
                None
            };
            Form::new(
                element,
                *load,
                count
                    .and_then(|count| count.number())
                    .map_or(3, |count| count as u32),
            )
        });
        let mut forms: Vec<_> = forms.collect();
        for (place, form) in opening::forms(model, &loads) {
            forms[place] = Some(form);
        }
        let placements = Surveyor::new(model, &forms).place_all();
        let site = |(form, placement): (Option<Form>, Option<Placement>)| {
            Some(Site {
                form: form?,
                placement: placement?,
            })
        };
        Layout {
            sites: forms.into_iter().zip(placements).map(site).collect(),
            loads,
        }
    }

    pub fn site(&self, element: ElementId) -> Option<&Site> {
        self.sites[element.index()].as_ref()
    }

    pub fn largest_load(&self, element: ElementId) -> DVec3 {
        self.loads[element.index()]
    }

    /// Where a route leaves and where it arrives, in the world.
    pub fn ends(&self, route: &Route) -> Option<[Heading; 2]> {
        let from = self.site(route.from)?;
        let to = self.site(route.to)?;
        let [exit, entry] = ports(route, &from.form, &to.form);
        Some([placed(exit, &from.placement), placed(entry, &to.placement)])
    }
}

pub(super) fn load_size(load_type: &LoadType) -> DVec3 {
    DVec3::new(load_type.length.metres(), load_type.width, load_type.height)
}

/// Each in its own element's frame.
fn ports(route: &Route, from: &Form, to: &Form) -> [Heading; 2] {
    [
        from.exit(route.leaves_at.map(Length::metres)),
        to.entry(route.joins_at.map(Length::metres)),
    ]
}

fn placed(heading: Heading, placement: &Placement) -> Heading {
    Heading {
        position: placement.point(heading.position),
        direction: placement.0.transform_vector3(heading.direction),
    }
}
