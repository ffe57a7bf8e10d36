//! Pick tours: how a loaded vehicle goes through the nodes of `via`.
//!
//! A tour is driven in legs from rest to rest. A leg ends at a stop, at the goal, or where the way
//! turns back.

use std::collections::VecDeque;

use diorama_ir::{ElementId, LoadId, LocalId, Pace, Time, TourRule, Value};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::tour_order::Lengths;
use super::vehicle::Errand;
use super::zones::ZoneSet;
use super::{Berth, Fleet};
use crate::kernel::observers::TraceEvent;
use crate::plan::roads::Roads;
use crate::world::World;

/// The most nodes that a tour puts in order.
const MAX_ORDERED: usize = 1000;
/// The length of a way that does not exist. It is more than that of any tour that does.
const NO_WAY: u64 = 1 << 44;
/// The most points whose nodes a fleet remembers.
const MAX_REMEMBERED: usize = 100_000;

/// The nodes that are nearest to the points of earlier tours. The map is only looked up.
pub(super) type NearestNodes = HashMap<[u64; 3], Option<ElementId>>;

/// What is left of a vehicle's tour.
pub(super) struct Tour {
    pub ahead: VecDeque<Visit>,
    /// The node at which it unloads.
    goal: u32,
    /// The name under which formulas read `stop`.
    pub local: LocalId,
    /// When it came to its last stop.
    pub since: Time,
}

/// A node of a tour.
pub(super) struct Visit {
    node: u32,
    /// The record of the stop, and the load that it is for. With none, the node is only passed.
    pub stop: Option<(Value, LoadId)>,
}

impl Fleet<'_> {
    /// Sends off a vehicle that has loaded, through the `via` of each of its loads.
    pub(super) fn begin_tour(&mut self, number: u32, world: &mut World) {
        let plan = world.plan;
        let network = &plan.roads.network;
        if self.nearest_nodes.len() > MAX_REMEMBERED {
            self.nearest_nodes.clear();
        }
        let vehicle = &mut self.vehicles[number as usize];
        let mut visits = Vec::new();
        let mut first = None;
        for job in &vehicle.jobs {
            let via = plan.link(job.route).route.via();
            let (Some(via), Some(formula)) = (via, world.board.via_mut(job.route)) else {
                continue;
            };
            let list = formula.value(job.load, &mut world.kernel);
            let nearest = |point: [f64; 3]| {
                let known = self.nearest_nodes.entry(point.map(f64::to_bits));
                *known.or_insert_with(|| network.nearest(&point))
            };
            match via.waypoints(&list, network, nearest) {
                Ok(waypoints) => visits.extend(waypoints.into_iter().map(|waypoint| Visit {
                    node: waypoint.node,
                    stop: waypoint.stop.map(|stop| (stop, job.load)),
                })),
                Err(fault) => return formula.refuse(&fault, &mut world.kernel),
            }
            first.get_or_insert((via, *job));
        }
        let (Some((via, job)), Some(pace)) = (first, self.spec.pace(true)) else {
            return;
        };
        let ends = [vehicle.node, job.to.node()];
        let Some(ahead) = in_order(visits, via.tour, ends, pace, &plan.roads) else {
            let message = "this gives over 1,000 nodes, the most that a `tour` puts in order";
            let fault = diorama_formula::fault(via.list.span, message);
            return world.kernel.halt(fault);
        };
        vehicle.tour = Some(Box::new(Tour {
            ahead,
            goal: job.to.node(),
            local: via.stop,
            since: world.kernel.now,
        }));
        self.continue_tour(number, world);
    }

    /// Goes on with a vehicle that is at rest on its tour.
    pub(super) fn continue_tour(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(tour) = &mut vehicle.tour else {
            return;
        };
        let here = vehicle.node;
        let is_passed = |visit: &Visit| visit.node == here && visit.stop.is_none();
        while tour.ahead.front().is_some_and(is_passed) {
            tour.ahead.pop_front();
        }
        if tour.ahead.front().map_or(tour.goal, |visit| visit.node) != here {
            return self.start_leg(number, world);
        }
        tour.since = world.kernel.now;
        let is_over = tour.ahead.is_empty();
        self.note_end_of_trip(number, TraceEvent::Arrive, Berth::Node(here), world);
        if is_over {
            self.vehicles[number as usize].tour = None;
            self.unload_next(number, world);
        } else {
            self.reach_stop(number, world);
        }
    }

    /// Plans the way as far as the vehicle can go without coming to rest, and sets off.
    fn start_leg(&mut self, number: u32, world: &mut World) {
        let vehicle = &mut self.vehicles[number as usize];
        let (Some(tour), Some(pace)) = (&mut vehicle.tour, self.spec.pace(true)) else {
            return;
        };
        let here = vehicle.node;
        let journey = &mut vehicle.journey;
        journey.clear();
        journey.heading = vehicle.heading;
        let mut node = here;
        let mut charge = vehicle.charge;
        loop {
            let visit = tour.ahead.front();
            let next = visit.map_or(tour.goal, |visit| visit.node);
            let ways = world.plan.roads.ways_to(next, pace);
            if ways.millimetres(node).is_none() {
                return self.halt_for_lack_of_way(number, Berth::Node(next), world);
            }
            let last = journey.sections.last();
            if last.is_some_and(|last| ways.segment(node) == Some(last.segment)) {
                break;
            }
            let known = journey.sections.len();
            journey.extend(node, &ways, charge, Errand::Carry, pace, world);
            let added = journey.sections[known..].iter();
            charge -= added.map(|section| section.metres).sum::<f64>();
            if visit.is_none_or(|visit| visit.stop.is_some()) {
                break;
            }
            tour.ahead.pop_front();
            node = next;
        }
        journey.arrange(pace.acceleration);
        vehicle.motion.exit = 0.0;
        self.note_end_of_trip(number, TraceEvent::Depart, Berth::Node(here), world);
        self.leave_inside_lane(number, world);
        self.go_on(number, Errand::Carry, world);
    }

    /// A vehicle that turns back inside a single lane gives up its place at the far node. It then
    /// has none at either end, and asks for one when it gets there.
    fn leave_inside_lane(&mut self, number: u32, world: &mut World) {
        let stretches = &world.plan.roads.stretches;
        let vehicle = &mut self.vehicles[number as usize];
        let Some(stretch) = stretches.around(vehicle.node) else {
            return;
        };
        let places = stretch.ends.map(|end| world.traffic.node(end));
        let is_held = |spot: &_| world.traffic.holders(*spot).contains(&(self.id, number));
        let held = places.into_iter().flatten().find(is_held);
        let sections = &mut vehicle.journey.sections;
        let wanted = sections.last().and_then(|first| first.need?.far_node);
        if held == wanted {
            return;
        }
        for section in sections.iter_mut().rev() {
            if let Some(need) = &mut section.need {
                need.far_node = None;
            }
            if stretches.around(section.end).is_none() {
                break;
            }
        }
        self.give_up_places(number, held, ZoneSet::NONE, world);
    }
}

/// The visits in the order of a rule, unless they have too many nodes. Those at one node stay
/// together, as listed.
fn in_order(
    visits: Vec<Visit>,
    rule: TourRule,
    [start, goal]: [u32; 2],
    pace: &Pace,
    roads: &Roads,
) -> Option<VecDeque<Visit>> {
    let order_by = match rule {
        TourRule::Listed => return Some(visits.into()),
        TourRule::Nearest => Lengths::nearest_first,
        TourRule::Shortest => Lengths::shortest,
    };
    let mut by_node = IndexMap::<u32, Vec<Visit>, foldhash::fast::RandomState>::default();
    for visit in visits {
        by_node.entry(visit.node).or_default().push(visit);
    }
    if by_node.len() > MAX_ORDERED {
        return None;
    }
    let inner = by_node.keys().copied();
    let places: Vec<_> = [start].into_iter().chain(inner).chain([goal]).collect();
    let mut lengths = Vec::with_capacity(places.len() * places.len());
    for &to in &places {
        let ways = roads.ways_to(to, pace);
        let length_from = |from: &u32| ways.millimetres(*from).map_or(NO_WAY, u64::from);
        lengths.extend(places.iter().map(length_from));
    }
    let order = order_by(&Lengths::new(places.len(), lengths)).into_iter();
    let ordered = order.flat_map(|place| std::mem::take(&mut by_node[place - 1]));
    Some(ordered.collect())
}
