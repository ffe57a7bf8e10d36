//! The servers of stations, combiners and separators, and their setups and work.

use diorama_formula::Bindings;
use diorama_ir::{ElementId, EventKind, Kind, LoadId, Route, ShiftEnd, Station, Time, Value};

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::usage::Usage;
use super::{TICK, World};

/// One server of a station.
#[derive(Default)]
pub struct Server {
    pub stage: ServerState,
    pub loads: Vec<LoadId>,
    /// For a combiner, the route by which the carrier and each of its loads came.
    pub came_by: Vec<*const Route>,
    /// What it is set up for.
    pub key: Option<Value>,
    /// When it got its first load.
    pub first_load_at: Time,
    /// Its turn among the servers that got their first load, or that finished.
    pub ticket: usize,
    /// The time left of the setup or work. It is not drawn until that begins.
    left: Option<Time>,
    attended_left: Option<Time>,
    pub claim: Option<Claim>,
    /// Whether its setup or work has had all that it needs, so that it counts as in hand.
    pub has_begun: bool,
}

/// What a server is doing.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ServerState {
    #[default]
    Idle,
    /// Its batch or carrier has not closed.
    Gathering,
    Setup,
    Work,
    Finished,
}

/// A server, a vehicle or a belt: its element, and its number there.
pub type UnitId = (ElementId, usize);

impl<'m> World<'m> {
    pub(super) fn station(&self, id: ElementId) -> &'m Station {
        let Kind::Station(station) = self.kind(id) else {
            panic!("no station")
        };
        station
    }

    pub(super) fn all_servers(&self) -> Vec<UnitId> {
        self.elements()
            .flat_map(|(id, _)| (0..self.state(id).servers.len()).map(move |number| (id, number)))
            .collect()
    }

    pub(super) fn server(&self, (id, number): UnitId) -> &Server {
        &self.state(id).servers[number]
    }

    pub(super) fn server_mut(&mut self, (id, number): UnitId) -> &mut Server {
        &mut self.state_mut(id).servers[number]
    }

    pub(super) fn prepare_stations(&mut self) {
        for (id, kind) in self.elements() {
            if let Kind::Station(station) = kind {
                let server = |_| Server {
                    key: station.initial_key.clone(),
                    ..Server::default()
                };
                self.state_mut(id).servers = (0..station.servers.most().unwrap_or(1))
                    .map(server)
                    .collect();
            }
        }
    }

    pub(super) fn can_begin(&self, unit: UnitId) -> bool {
        !self.is_down(unit.0, Some(unit.1)) && self.is_on(self.station(unit.0).shift)
    }

    /// Whether nothing but resources could hold up its setup or work.
    pub(super) fn may_go_on(&self, unit: UnitId) -> bool {
        let has_job = matches!(
            self.server(unit).stage,
            ServerState::Setup | ServerState::Work
        );
        let shift = self.station(unit.0).shift;
        has_job
            && !self.is_down(unit.0, Some(unit.1))
            && (self.is_on(shift)
                || self.ending(shift) == ShiftEnd::Finish && self.server(unit).has_begun)
    }

    pub(super) fn is_active(&self, unit: UnitId) -> bool {
        self.may_go_on(unit)
            && self
                .server(unit)
                .claim
                .as_ref()
                .is_none_or(Claim::is_granted)
    }

    pub(super) fn setup_key(&self, id: ElementId, load: LoadId) -> Value {
        let key = self.station(id).setup_key.as_ref();
        key.map_or(Value::LoadType(self.load(load).load_type), |key| {
            self.eval(key, Some(load))
        })
    }

    pub(super) fn servers_in(
        &self,
        id: ElementId,
        stage: ServerState,
    ) -> impl Iterator<Item = UnitId> {
        (0..self.state(id).servers.len())
            .map(move |number| (id, number))
            .filter(move |unit| self.server(*unit).stage == stage)
    }

    /// The server's batch or carrier takes up its setup or work, and asks for what that needs.
    pub(super) fn close(&mut self, unit: UnitId) {
        let id = unit.0;
        let station = self.station(id);
        let load = self.server(unit).loads[0];
        let key = self.setup_key(id, load);
        let previous = self.server_mut(unit).key.replace(key.clone());
        match &station.setup {
            Some(setup) if previous.as_ref() != Some(&key) => {
                let bindings = Bindings {
                    load: Some(load),
                    previous: Some(previous.as_ref().unwrap_or(&key)),
                };
                self.server_mut(unit).left = Some(whole_ticks(&self.draw(
                    &[self.name(id), "setup"],
                    setup,
                    bindings,
                )));
                self.server_mut(unit).stage = ServerState::Setup;
                self.count(Some(id), "setups");
                self.claim_for(
                    unit,
                    station.setup_needs.as_ref().or(station.needs.as_ref()),
                );
            }
            _ => {
                self.server_mut(unit).stage = ServerState::Work;
                self.claim_for(unit, station.needs.as_ref());
            }
        }
        self.start_work(unit);
    }

    /// Starts the work, if it is ready to start.
    pub(super) fn start_work(&mut self, unit: UnitId) -> bool {
        if !self.is_active(unit) {
            return false;
        }
        if !std::mem::replace(&mut self.server_mut(unit).has_begun, true) {
            self.note_if(
                self.server(unit).first_load_at < self.now,
                Usage::WaitOnServer,
            );
            for load in self.server(unit).loads.clone() {
                self.observe(
                    Some(unit.0),
                    "wait",
                    (self.now - self.load(load).entered).seconds(),
                );
            }
        }
        if self.server(unit).left.is_some() {
            return false;
        }
        let id = unit.0;
        let station = self.station(unit.0);
        let loads = self.server(unit).loads.clone();
        for load in loads.iter() {
            self.emit(id, EventKind::Start, Some(*load));
        }
        self.server_mut(unit).left = Some(self.time(id, "time", &station.time, Some(loads[0])));
        self.server_mut(unit).attended_left = station
            .attended
            .as_ref()
            .map(|time| self.time(id, "attended", time, Some(loads[0])));
        true
    }

    pub(super) fn work_for_tick(&mut self) {
        for unit in self.all_servers() {
            if self.is_active(unit) {
                let server = self.server_mut(unit);
                for left in [&mut server.left, &mut server.attended_left]
                    .into_iter()
                    .flatten()
                {
                    *left = *left - TICK;
                }
            }
        }
    }

    pub(super) fn end_work(&mut self, id: ElementId) -> bool {
        for unit in self.all_servers().into_iter().filter(|unit| unit.0 == id) {
            if !self.is_active(unit) {
                continue;
            }
            let station = self.station(unit.0);
            let server = self.server_mut(unit);
            if server
                .attended_left
                .take_if(|left| *left == Time::ZERO)
                .is_some()
            {
                server.claim = None;
                return true;
            }
            if server.left.take_if(|left| *left == Time::ZERO).is_none() {
                continue;
            }
            if server.stage == ServerState::Work {
                self.finish(unit);
                return true;
            }
            server.stage = ServerState::Work;
            if station.setup_needs.is_some() {
                self.claim_for(unit, station.needs.as_ref());
            }
            self.start_work(unit);
            return true;
        }
        false
    }

    fn finish(&mut self, unit: UnitId) {
        let id = unit.0;
        let ticket = self.next_ticket();
        let server = self.server_mut(unit);
        server.stage = ServerState::Finished;
        server.claim = None;
        server.attended_left = None;
        server.ticket = ticket;
        let mut leaving = Vec::new();
        for load in server.loads.clone() {
            self.emit(id, EventKind::Finish, Some(load));
            self.count_load_toward_failure(unit);
            leaving.extend(self.separate(id, load));
        }
        for load in leaving.iter() {
            self.make_ready(id, *load);
        }
        self.server_mut(unit).loads = leaving;
    }

    /// The finished loads, the oldest first.
    pub(super) fn station_offers(&self, id: ElementId) -> Vec<LoadId> {
        let mut finished: Vec<_> = self
            .servers_in(id, ServerState::Finished)
            .map(|unit| self.server(unit))
            .collect();
        finished.sort_by_key(|server| server.ticket);
        finished
            .into_iter()
            .flat_map(|server| server.loads.clone())
            .collect()
    }

    pub(super) fn leave_station(&mut self, id: ElementId, load: LoadId) {
        let server = self
            .state_mut(id)
            .servers
            .iter_mut()
            .find(|server| server.loads.contains(&load))
            .unwrap();
        server.loads.retain(|other| *other != load);
        if server.loads.is_empty() {
            server.stage = ServerState::Idle;
        }
        self.serve_queue(id);
    }
}
