//! A fleet's results, where its vehicles are, and its saturation.

use diorama_ir::{Segment, State, Time, Value};

use super::Fleet;
use super::vehicle::{
    ATTENDING, BLOCKED, CHARGING, DOWN, EMPTY, HANDLING, IDLE, LOADED, OFF_SHIFT, SHARES, Task,
    Vehicle,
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
        self.wait.restart();
        if let Some(batteries) = &mut self.batteries {
            batteries.restart(now);
        }
        if let Some(rounds) = &mut self.rounds {
            rounds.restart_results();
        }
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
        fields.push(("wait", self.wait.results()));
        fields.push(("calls", world.board.of(self.id).count.results(window)));
        fields.extend(self.batteries.iter().flat_map(|it| it.results(window)));
        fields.extend(self.rounds.iter().flat_map(|rounds| rounds.results()));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        let states = [State::Content, State::IsDown, State::Free, State::Charge];
        simulation.live_record(self.id, &states)
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let world = &simulation.world;
        for (vehicle, number) in self.vehicles.iter().zip(0..) {
            let position = self
                .position_of_crane(world)
                .or_else(|| self.position_in_turn(vehicle, world))
                .or_else(|| self.position_on_course(number, world));
            let position = position.unwrap_or_else(|| vehicle.unit_position(world));
            viewer.unit(number, SHARES[vehicle.clock.state()], position);
            let moves = matches!(vehicle.task, Task::Driving(_) | Task::Turning { .. });
            viewer.note_motion(moves && vehicle.work.is_running());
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
        for job in self.open_jobs(world) {
            let pickup = job.pickup;
            let sender = &simulation.elements[pickup.sender.index()];
            // Of the fleets that share a call, the first lists its load.
            let fleets = world.plan.link(pickup.route).route.fleets();
            if !job.is_aboard
                && (job.vehicle.is_some() || fleets.first() == Some(&self.id))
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
        let busy = share_of(work, time * self.spec.homes.len() as f64);
        let saturation = match &self.rounds {
            Some(rounds) => rounds.saturation(busy, self.spec.capacity),
            None => busy * fill.min(1.0),
        };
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
        IDLE, EMPTY, LOADED, HANDLING, ATTENDING, BLOCKED, CHARGING, DOWN, OFF_SHIFT,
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
        let Some(section) = self.journey.sections.last() else {
            return Position::AtNode(self.node);
        };
        let mut metres = match self.task {
            _ if self.is_between_nodes() => {
                self.metres_before_section + self.metres_into_section(world.kernel.now)
            }
            Task::Queuing { .. } if !self.queues_at_node() => return Position::AtNode(section.end),
            _ => return Position::AtNode(self.node),
        };
        let mut node = self.node;
        let inner = self.journey.inner_steps[section.inner()].iter().copied();
        for step in inner.chain([section.last_step()]) {
            let segment = &world.plan.roads.network.segments[step.segment as usize];
            if metres < segment.metres - ROUNDING {
                return Position::Past {
                    node,
                    segment,
                    metres: metres.max(0.0),
                };
            }
            node = step.node;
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
