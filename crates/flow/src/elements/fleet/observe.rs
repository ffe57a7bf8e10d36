//! A fleet's results, where its vehicles are, and its saturation.

use diorama_ir::{Segment, State, Time, Value};

use super::Fleet;
use super::vehicle::{
    BLOCKED, CHARGING, DOWN, EMPTY, HANDLING, IDLE, LOADED, OFF_SHIFT, SHARES, Task, Vehicle,
};
use crate::elements::protocol::Observable;
use crate::kernel::stats::{Window, count};
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, share_of};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::{LoadPosition, MAX_LISTED, UnitPosition, Viewer};
use crate::simulation::Simulation;
use crate::world::World;

impl Observable for Fleet<'_> {
    fn restart_results(&mut self, now: Time) {
        self.busy.restart(now);
        for vehicle in &mut self.vehicles {
            vehicle.restart(now);
        }
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        fields.extend(vehicle_results(&self.vehicles, window));
        let each = self
            .vehicles
            .chunks(1)
            .map(|vehicle| Value::record(vehicle_results(vehicle, window)));
        fields.push(("each", Value::List(each.collect())));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Content, State::IsDown])
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let world = &simulation.world;
        for (vehicle, number) in self.vehicles.iter().zip(0..) {
            viewer.unit(
                number,
                SHARES[vehicle.clock.state()],
                vehicle.unit_position(world),
            );
            viewer
                .note_motion(matches!(vehicle.task, Task::Driving(_)) && vehicle.work.is_running());
            for (job, place) in vehicle
                .jobs
                .iter()
                .take(vehicle.aboard.min(MAX_LISTED))
                .zip(0..)
            {
                viewer.load(job.load, LoadPosition::Unit { number, place });
            }
        }
        // A load that has called is off its sender's lists, unless that is a belt, but keeps its
        // place.
        for job in self.open_jobs(&world.kernel.loads) {
            let pickup = job.pickup;
            let sender = &simulation.elements[pickup.sender.index()];
            if !job.is_aboard
                && let Some(position) = sender.position_of_withdrawn(pickup.spot)
            {
                viewer.load_of(pickup.sender, pickup.load, position);
            }
        }
    }

    fn note_demand(&self, demand: &mut Demand, world: &World) {
        demand.driving_time = demand
            .driving_time
            .max(demand.time_on(self.spec.shift, world));
    }

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        let end = demand.window.end;
        let time = demand.time_on(self.spec.shift, world);
        let work = self.busy.area(end) - world.resources.time_without_crew(self.id, end);
        let trips: u64 = self.vehicles.iter().map(|vehicle| vehicle.trips).sum();
        let loads = world.kernel.occupancies[self.id.index()].stay.count();
        let fill = if trips > 0 {
            loads as f64 / (trips as f64 * f64::from(self.spec.capacity))
        } else {
            1.0
        };
        let saturation = share_of(work, time * self.spec.homes.len() as f64) * fill.min(1.0);
        let mut candidate = Candidate::new(self.id, Constraint::Machine, saturation);
        candidate.serves = demand.fetches.get(&self.id).cloned().unwrap_or_default();
        Some(candidate)
    }
}

/// The mean shares, and the total distances and trips, of these vehicles.
fn vehicle_results(vehicles: &[Vehicle], window: Window) -> Fields {
    let spent = |state| {
        let total: f64 = vehicles
            .iter()
            .map(|vehicle| vehicle.clock.spent(window.end, state))
            .sum();
        total / vehicles.len() as f64
    };
    let [empty, loaded] = [0, 1].map(|index| {
        Value::Number(
            vehicles
                .iter()
                .map(|vehicle| vehicle.metres(window.end)[index])
                .sum(),
        )
    });
    let states = [
        IDLE, EMPTY, LOADED, HANDLING, BLOCKED, CHARGING, DOWN, OFF_SHIFT,
    ];
    let mut fields: Fields = states
        .map(|state| (SHARES[state].result_name(), window.share(spent(state))))
        .into();
    let in_use = (BLOCKED..SHARES.len()).map(spent).sum();
    fields.push(("utilization", window.share(in_use)));
    fields.push((
        "distance",
        Value::record([("loaded", loaded), ("empty", empty)]),
    ));
    fields.push((
        "trips",
        count(vehicles.iter().map(|vehicle| vehicle.trips).sum()),
    ));
    fields
}

impl Vehicle {
    /// The node at which it stands or queues, or else the last that it has passed.
    pub fn last_node(&self, world: &World) -> u32 {
        match self.position(world) {
            Position::AtNode(node) | Position::Past { node, .. } => node,
        }
    }

    fn unit_position(&self, world: &World) -> UnitPosition {
        match self.position(world) {
            Position::AtNode(node) => UnitPosition::AtNode(node),
            Position::Past {
                node,
                segment,
                metres,
            } => {
                let [from, to] = [node, segment.beyond(node)]
                    .map(|end| world.plan.roads.network.nodes[end as usize].at);
                let along = [0, 1, 2].map(|axis| (to[axis] - from[axis]) / segment.metres);
                UnitPosition::OnRoad(
                    [0, 1, 2].map(|axis| from[axis] + along[axis] * metres),
                    along,
                )
            }
        }
    }

    fn position<'a>(&self, world: &World<'a, '_>) -> Position<'a> {
        let Some(section) = self.sections.last() else {
            return Position::AtNode(self.node);
        };
        let mut metres = match self.task {
            _ if self.is_between_nodes() => {
                self.metres_before_section + self.metres_into_section(world.kernel.now)
            }
            Task::Queuing { .. } if !self.queues_at_node() => return Position::AtNode(section.end),
            _ => return Position::AtNode(self.node),
        };
        let roads = &world.plan.roads;
        let mut node = self.node;
        for (number, segment) in roads.follow(&roads.shortest_paths_to(section.end), node) {
            if metres < segment.metres - ROUNDING {
                return Position::Past {
                    node,
                    segment: &roads.network.segments[number as usize],
                    metres: metres.max(0.0),
                };
            }
            node = segment.beyond(node);
            metres -= segment.metres;
        }
        Position::AtNode(section.end)
    }
}

/// The metres within which a vehicle counts as being at a node.
const ROUNDING: f64 = 1e-9;

/// Where a vehicle is: at a node, or so many metres past one.
enum Position<'a> {
    AtNode(u32),
    Past {
        node: u32,
        segment: &'a Segment,
        metres: f64,
    },
}
