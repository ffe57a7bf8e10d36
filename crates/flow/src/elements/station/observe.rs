//! A station's results, its look, and its saturation.

use diorama_ir::{Formula, State, Time, Value};

use super::Station;
use super::server::{BLOCKED, OFF_SHIFT, SHARES, Server, ServerState};
use crate::elements::protocol::Observable;
use crate::kernel::stats::{Durations, Window, count, ratio};
use crate::observe::bottleneck::saturation::{
    Candidate, Constraint, Demand, ResourceUser, share_of,
};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::{LoadPosition, MAX_LISTED, MAX_UNITS, UnitPosition, Viewer};
use crate::replication::Shares;
use crate::services::resources::needs::{resources_in, resources_named};
use crate::simulation::Simulation;
use crate::world::World;

/// The time blocked, as a share of the time active, from which a station is held up by what follows.
const OFTEN_BLOCKED: f64 = 0.15;

impl Station<'_> {
    /// The statistics of its `wait`.
    pub fn waits(&mut self) -> &mut Durations {
        &mut self.wait
    }
}

impl Observable for Station<'_> {
    fn restart_results(&mut self, now: Time) {
        for server in self.servers.iter_mut() {
            server.clock.restart(now);
        }
        self.queue_length.restart(now);
        self.wait.restart();
        self.cold.preparation.restart_results();
        self.cold.dropped = 0;
        self.cold.preemptions = 0;
        if let Some(roster) = &mut self.cold.roster {
            roster.restart(now);
        }
        self.restart_batches();
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        // `idle` is the first state, and the last of the results.
        for state in (1..SHARES.len()).chain([0]) {
            fields.push((SHARES[state].result_name(), self.share(state, window)));
        }
        fields.push(("queue_length", self.queue_length.results(window)));
        fields.push(("wait", self.wait.results()));
        fields.push(("setups", count(self.cold.preparation.setups)));
        fields.push(("dropped", count(self.cold.dropped)));
        fields.push(("preemptions", count(self.cold.preemptions)));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        let states: &[State] = if simulation.world.plan.model.scene.reads_progress {
            &[
                State::Content,
                State::IsDown,
                State::Reserved,
                State::Progress,
            ]
        } else {
            &[State::Content, State::IsDown, State::Reserved]
        };
        simulation.live_record(self.id, states)
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        for (server, number) in self.servers.iter().zip(0..MAX_UNITS) {
            viewer.unit(number, SHARES[server.clock.state()], UnitPosition::Fixed);
            if !matches!(server.state, ServerState::Idle | ServerState::Finished) {
                let loads = std::iter::once(&server.load)
                    .chain(self.batch(number))
                    .take(MAX_LISTED);
                for (load, place) in loads.zip(0..) {
                    viewer.load(*load, LoadPosition::Unit { number, place });
                }
            }
        }
        let mut places = [0; MAX_UNITS as usize];
        for &(load, number) in self.finished.iter().take(MAX_LISTED) {
            if let Some(place) = places.get_mut(number as usize) {
                viewer.load(
                    load,
                    LoadPosition::Unit {
                        number,
                        place: *place,
                    },
                );
                *place += 1;
            }
        }
        for ((load, _), place) in self
            .queue
            .iter(&simulation.world.kernel.loads)
            .take(MAX_LISTED)
            .zip(0..)
        {
            viewer.load(load, LoadPosition::Queue(place));
        }
    }

    fn note_demand(&self, demand: &mut Demand, world: &World) {
        demand.note_drops(self.id, self.cold.dropped);
        let spec = self.cold.spec;
        let formulas = [&spec.needs, &spec.setup_needs].into_iter().flatten();
        let resources: Vec<_> = formulas.flat_map(resources_named).collect();
        if resources.is_empty() {
            return;
        }
        let saturation = self.saturation(demand, world);
        let active_time = if self.cold.is_unlimited {
            0.0
        } else {
            self.active_time(demand.window.end)
        };
        for resource in resources {
            let user = ResourceUser {
                element: self.id,
                saturation,
                active_time,
            };
            demand.users.entry(resource).or_default().push(user);
        }
    }

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        if self.cold.is_unlimited {
            return None;
        }
        let end = demand.window.end;
        let servers = self.servers.iter();
        let blocked: f64 = servers.map(|server| server.clock.spent(end, BLOCKED)).sum();
        Some(Candidate {
            is_often_blocked: blocked > OFTEN_BLOCKED * self.active_time(end),
            ..Candidate::new(self.id, Constraint::Machine, self.saturation(demand, world))
        })
    }
}

impl Station<'_> {
    /// The share of a state in the time that its servers were there.
    fn share(&self, state: usize, window: Window) -> Value {
        if self.cold.is_unlimited {
            return Value::Missing;
        }
        let spent = |server: &Server| server.clock.ticks(window.end, state);
        let Some(roster) = &self.cold.roster else {
            let spent: f64 = self.servers.iter().map(|server| spent(server) as f64).sum();
            return window.share(spent / self.servers.len() as f64);
        };
        let mut part = 0.0;
        let mut whole = 0.0;
        for (number, server) in self.servers.iter().enumerate() {
            // A server's own clock has its absence as off shift.
            let absent = roster.time_absent(number, window.end);
            part += (spent(server) - if state == OFF_SHIFT { absent } else { 0 }) as f64;
            whole += (window.length().0 - absent) as f64;
        }
        ratio(part, whole)
    }

    /// How many servers it has had on average, while its shift was on.
    fn mean_servers(&self, demand: &Demand, world: &World) -> f64 {
        if self.cold.is_unlimited {
            return f64::INFINITY;
        }
        if self.cold.roster.is_none() {
            return self.servers.len() as f64;
        }
        let window = demand.window;
        let on_duty = |server: &Server| {
            (window.length().0 - server.clock.ticks(window.end, OFF_SHIFT)) as f64
        };
        share_of(
            self.servers.iter().map(on_duty).sum(),
            demand.time_on(self.cold.spec.shift, world),
        )
    }

    /// The share of its capacity that it has used, in the time in which it could work.
    fn saturation(&self, demand: &Demand, world: &World) -> f64 {
        let spec = self.cold.spec;
        let end = demand.window.end;
        // It can work only while all that it always needs is there.
        let needs = spec
            .needs
            .as_ref()
            .and_then(Formula::constant)
            .map(resources_in)
            .unwrap_or_default();
        let shifts = needs
            .iter()
            .map(|id| world.plan.element(*id).kind.shift())
            .chain([spec.shift]);
        let time = shifts
            .map(|shift| demand.time_on(shift, world))
            .fold(f64::INFINITY, f64::min);
        let work = self.active_time(end) - world.resources.time_without_crew(self.id, end);
        share_of(work.max(0.0), time * self.mean_servers(demand, world)).min(1.0)
            * self.batch_fill()
    }

    /// How each of the servers that a replay shows has spent its time, if there are several.
    pub fn server_shares(&self, window: Window) -> Option<Vec<Shares>> {
        let length = window.length().0.max(1) as f64;
        let shares_of = |server: &Server| {
            let share = |state: usize| {
                (
                    SHARES[state].result_name(),
                    server.clock.spent(window.end, state) / length,
                )
            };
            (0..SHARES.len()).map(share).collect()
        };
        let shown = self.servers.iter().take(MAX_UNITS as usize);
        (self.servers.len() > 1 && !self.cold.is_unlimited).then(|| shown.map(shares_of).collect())
    }
}
