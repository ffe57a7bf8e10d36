//! Saturation: how much of its capacity an element has used, of its time on shift. Time in which
//! something else held it up does not count. Each kind measures its own.

use diorama_ir::{ElementId, Kind};
use foldhash::HashMap;

use crate::kernel::stats::Window;
use crate::plan::Plan;
use crate::services::calendar::Calendar;
use crate::services::resources::needs::resources_named;
use crate::simulation::Simulation;
use crate::world::World;

/// An element that may limit the output.
pub struct Candidate {
    pub element: ElementId,
    pub constraint: Constraint,
    /// For a gate, this is the share of the time for which a load has waited at it.
    pub saturation: f64,
    /// Where it works, if that is at other elements.
    pub serves: Vec<Served>,
    /// For a resource, the share of its time for which requests have waited.
    pub contention: f64,
    /// For a resource, the share of its work that the station with the most has.
    pub largest_user: f64,
    /// For a resource, the highest saturation among its stations.
    pub users_saturation: f64,
    /// For a station, whether what comes after it holds it up much.
    pub is_often_blocked: bool,
}

/// The way in which a candidate limits the output, which decides how it is weighed against others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    /// It has servers or vehicles, and so active periods.
    Machine,
    /// Only so many loads or vehicles can get through it.
    Way,
    /// Only so many vehicles can stop at it.
    Node,
    /// Only so much work can have it.
    Resource,
    /// It is a resource that loads hold, so only so many can be in a part of the flow.
    Held,
    Gate,
}

/// Where along the flow a candidate does its work.
#[derive(Clone, Copy)]
pub enum Served {
    At(ElementId),
    /// It takes loads on from there.
    After(ElementId),
}

/// What the elements have asked of each other in a window of the run.
pub struct Demand {
    pub window: Window,
    /// For each resource, the stations that may need it.
    pub users: HashMap<ElementId, Vec<ResourceUser>>,
    /// For each resource that loads hold, the elements that they take it into.
    pub taken_into: HashMap<ElementId, Vec<Served>>,
    /// The elements that have dropped loads, each with how many.
    pub drops: Vec<(ElementId, u64)>,
    /// For each fleet, where it fetches loads.
    pub fetches: HashMap<ElementId, Vec<Served>>,
    /// The longest that any fleet has been on shift, in nanoseconds.
    pub driving_time: f64,
    /// For each node or path with a capacity, the nanoseconds for which each place of its fullest
    /// part has been in use.
    pub road_use: HashMap<ElementId, f64>,
}

/// A station that may need a resource.
pub struct ResourceUser {
    pub element: ElementId,
    pub saturation: f64,
    /// Its time working, setting up or down, in nanoseconds. That of unlimited servers counts as none,
    /// since they are never the limit.
    pub active_time: f64,
}

impl Candidate {
    pub fn new(element: ElementId, constraint: Constraint, saturation: f64) -> Candidate {
        Candidate {
            element,
            constraint,
            saturation,
            serves: Vec::new(),
            contention: 0.0,
            largest_user: 0.0,
            users_saturation: 0.0,
            is_often_blocked: false,
        }
    }

    /// Where it works.
    pub fn places(&self) -> impl Iterator<Item = Served> {
        let own = self.serves.is_empty().then_some(Served::At(self.element));
        self.serves.iter().copied().chain(own)
    }

    /// Whether it is a path, a node or a zone, which has no one place along the flow.
    pub fn is_road(&self, plan: &Plan) -> bool {
        matches!(
            plan.element(self.element).kind,
            Kind::Path(_) | Kind::Node { .. } | Kind::Zone(_)
        )
    }

    /// Whether its saturation comes of its own work, and not of loads that something else holds up.
    pub fn is_worked(&self) -> bool {
        !matches!(self.constraint, Constraint::Held | Constraint::Gate)
    }
}

/// A part of a whole, or 0 if there is no whole.
pub fn share_of(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Demand {
    pub fn note_drops(&mut self, element: ElementId, count: u64) {
        if count > 0 {
            self.drops.push((element, count));
        }
    }

    /// The nanoseconds of the window for which a shift was on. With no shift, all of them.
    pub fn time_on(&self, shift: Option<ElementId>, world: &World) -> f64 {
        let Window { start, end } = self.window;
        let time = match Calendar::of(shift, world) {
            Some(calendar) => calendar.worked_by(end) - calendar.worked_by(start),
            None => self.window.length(),
        };
        time.0 as f64
    }
}

impl Simulation<'_, '_> {
    /// The elements that may limit the output, in written order, and the [`Demand::drops`].
    pub(super) fn candidates(&self, window: Window) -> (Vec<Candidate>, Vec<(ElementId, u64)>) {
        let world = &self.world;
        let mut demand = Demand {
            window,
            users: HashMap::default(),
            taken_into: HashMap::default(),
            drops: Vec::new(),
            fetches: HashMap::default(),
            driving_time: 0.0,
            road_use: HashMap::default(),
        };
        for route in &world.plan.model.routes {
            for &fleet in route.fleets() {
                demand
                    .fetches
                    .entry(fleet)
                    .or_default()
                    .push(Served::After(route.from));
            }
        }
        for route in &world.plan.model.routes {
            for resource in route
                .take
                .iter()
                .flat_map(|take| resources_named(&take.needs))
            {
                let places = demand.taken_into.entry(resource).or_default();
                places.push(Served::At(route.to));
            }
        }
        for (element, time) in world.traffic.use_of_places(window.end) {
            let fullest = demand.road_use.entry(element).or_default();
            *fullest = fullest.max(time);
        }
        for element in &self.elements {
            element.note_demand(&mut demand, world);
        }
        let candidates = self
            .elements
            .iter()
            .filter_map(|element| element.bottleneck_candidate(&demand, world))
            .collect();
        (candidates, demand.drops)
    }
}
