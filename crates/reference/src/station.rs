//! The servers of stations, combiners and separators, and their setups and work.

use diorama_formula::Bindings;
use diorama_ir::{
    ElementId, EventKind, Kind, LoadId, Route, Servers, ShiftEnd, Station, Time, Value,
};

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
    /// Its turn among the servers that got their first load.
    pub ticket: usize,
    /// The most loads that its batch takes, where that is one of a range.
    pub most: usize,
    /// The setup for its key, until that is done. It outlasts a load that is pre-empted.
    pub setup: Option<Countdown>,
    /// How it was set up before its present load.
    pub before: EarlierSetup,
    /// It is not drawn until the work starts.
    pub work: Option<Work>,
    pub claim: Option<Claim>,
    /// Whether its setup or work has had all that it needs, so that it counts as in hand.
    pub has_begun: bool,
}

/// What a server goes back to if its load leaves before anything has begun.
#[derive(Default)]
pub struct EarlierSetup {
    pub key: Option<Value>,
    pub setup: Option<Countdown>,
    /// Whether the setup that took its place counts in `setups`.
    pub is_new_one_counted: bool,
}

/// A drawn time, and what is left of it.
#[derive(Clone, Copy)]
pub struct Countdown {
    whole: Time,
    left: Time,
}

impl Countdown {
    fn new(whole: Time) -> Countdown {
        Countdown { whole, left: whole }
    }

    fn is_over(self) -> bool {
        self.left == Time::ZERO
    }

    fn tick(&mut self) {
        self.left = self.left - TICK.min(self.left);
    }

    pub fn restart(&mut self) {
        self.left = self.whole;
    }
}

/// Work that has started.
pub struct Work {
    time: Countdown,
    attended: Option<Countdown>,
    is_past_attended: bool,
}

impl Work {
    pub fn restart(&mut self) {
        self.time.restart();
        if let Some(attended) = &mut self.attended {
            attended.restart();
        }
        self.is_past_attended = false;
    }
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

/// A server, a vehicle, a belt or a unit of a resource: its element, and its number there.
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
                if let Some(most) = station.servers.most() {
                    self.state_mut(id).servers = (0..most).map(server).collect();
                }
                self.keep_a_server_idle(id);
            }
        }
    }

    /// Unlimited servers are made one ahead of the need.
    pub(super) fn keep_a_server_idle(&mut self, id: ElementId) {
        if matches!(self.station(id).servers, Servers::Unlimited)
            && self.servers_in(id, ServerState::Idle).next().is_none()
        {
            self.note_if(
                self.state(id).servers.len() > 1,
                Usage::UnlimitedServersWork,
            );
            self.state_mut(id).servers.push(Server::default());
        }
    }

    pub(super) fn can_begin(&self, unit: UnitId) -> bool {
        self.is_there(unit)
            && !self.is_down(unit.0, Some(unit.1))
            && self.is_on(self.station(unit.0).shift)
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
        let station = self.station(unit.0);
        let load = self.server(unit).loads[0];
        let key = self.setup_key(unit.0, load);
        let work = self.load_mut(load).interrupted_work.take();
        let server = self.server_mut(unit);
        server.work = work;
        server.before = EarlierSetup {
            key: server.key.clone(),
            setup: server.setup,
            is_new_one_counted: false,
        };
        if key.is_blank() {
            self.note(Usage::KeyIsBlank);
        } else if self.server(unit).key.as_ref() == Some(&key) {
            self.note_if(self.server(unit).setup.is_some(), Usage::SetupIsTakenOver);
        } else {
            self.change_key(unit, &key);
        }
        if !key.is_blank() && self.server(unit).setup.is_some() {
            self.server_mut(unit).stage = ServerState::Setup;
            self.claim_for(
                unit,
                station.setup_needs.as_ref().or(station.needs.as_ref()),
            );
        } else {
            self.server_mut(unit).stage = ServerState::Work;
            if !self.is_past_attended(unit) {
                self.claim_for(unit, station.needs.as_ref());
            }
        }
        self.start_work(unit);
    }

    fn change_key(&mut self, unit: UnitId, key: &Value) {
        let id = unit.0;
        let previous = self.server_mut(unit).key.replace(key.clone());
        let Some(setup) = &self.station(id).setup else {
            return;
        };
        let bindings = Bindings {
            load: Some(self.server(unit).loads[0]),
            previous: Some(previous.as_ref().unwrap_or(key)),
        };
        let time = self.for_server(unit.1, || {
            self.draw(&[self.name(id), "setup"], setup, bindings)
        });
        self.server_mut(unit).setup = Some(Countdown::new(whole_ticks(&time)));
        self.server_mut(unit).before.is_new_one_counted = self.is_measuring();
        self.count(Some(id), "setups");
    }

    fn is_past_attended(&self, unit: UnitId) -> bool {
        let work = self.server(unit).work.as_ref();
        work.is_some_and(|work| work.is_past_attended)
    }

    /// Starts the work, if it is ready to start.
    pub(super) fn start_work(&mut self, unit: UnitId) -> bool {
        if !self.is_active(unit) {
            return false;
        }
        let id = unit.0;
        let loads = self.server(unit).loads.clone();
        if !std::mem::replace(&mut self.server_mut(unit).has_begun, true) {
            self.note_if(
                self.server(unit).first_load_at < self.now,
                Usage::WaitOnServer,
            );
            for &load in &loads {
                if !std::mem::replace(&mut self.load_mut(load).has_begun, true) {
                    let wait = self.now - self.load(load).entered;
                    self.observe(Some(id), "wait", wait.seconds());
                }
            }
        }
        if self.server(unit).stage == ServerState::Setup || self.server(unit).work.is_some() {
            return false;
        }
        for &load in &loads {
            self.emit_for_server(unit.1, id, EventKind::Start, Some(load));
        }
        let station = self.station(id);
        let draw = |field, time| {
            Countdown::new(self.for_server(unit.1, || self.time(id, field, time, Some(loads[0]))))
        };
        let work = Work {
            time: draw("time", &station.time),
            attended: station.attended.as_ref().map(|time| draw("attended", time)),
            is_past_attended: false,
        };
        self.server_mut(unit).work = Some(work);
        true
    }

    pub(super) fn work_for_tick(&mut self) {
        for unit in self.all_servers() {
            if !self.is_active(unit) {
                continue;
            }
            let server = self.server_mut(unit);
            if server.stage == ServerState::Setup {
                server.setup.as_mut().unwrap().tick();
            } else if let Some(work) = &mut server.work {
                work.time.tick();
                if let Some(attended) = &mut work.attended {
                    attended.tick();
                }
            }
        }
    }

    pub(super) fn end_work(&mut self, id: ElementId) -> bool {
        for unit in (0..self.state(id).servers.len()).map(|number| (id, number)) {
            if !self.is_active(unit) {
                continue;
            }
            let server = self.server_mut(unit);
            if server.stage == ServerState::Setup {
                if server.setup.take_if(|setup| setup.is_over()).is_some() {
                    self.end_setup(unit);
                    return true;
                }
            } else if let Some(work) = &mut server.work {
                if !work.is_past_attended && work.attended.is_some_and(Countdown::is_over) {
                    work.is_past_attended = true;
                    server.claim = None;
                    return true;
                }
                if work.time.is_over() {
                    self.finish(unit);
                    return true;
                }
            }
        }
        false
    }

    fn end_setup(&mut self, unit: UnitId) {
        let station = self.station(unit.0);
        self.server_mut(unit).stage = ServerState::Work;
        if self.is_past_attended(unit) {
            self.server_mut(unit).claim = None;
        } else if station.setup_needs.is_some() {
            self.claim_for(unit, station.needs.as_ref());
        }
        self.start_work(unit);
    }

    fn finish(&mut self, unit: UnitId) {
        let id = unit.0;
        let server = self.server_mut(unit);
        server.stage = ServerState::Finished;
        server.claim = None;
        server.work = None;
        let mut leaving = Vec::new();
        for load in server.loads.clone() {
            self.emit_for_server(unit.1, id, EventKind::Finish, Some(load));
            self.count_load_toward_failure(unit, load);
            leaving.extend(self.separate(unit, load));
        }
        for &load in &leaving {
            self.load_mut(load).ticket = self.next_ticket();
            self.make_ready(id, load);
        }
        self.server_mut(unit).loads = leaving;
    }

    /// The finished loads: those that have been granted units, and then the oldest first.
    pub(super) fn station_offers(&self, id: ElementId) -> Vec<LoadId> {
        let finished = self.servers_in(id, ServerState::Finished);
        let mut loads: Vec<_> = finished
            .flat_map(|unit| self.server(unit).loads.clone())
            .collect();
        loads.sort_by_key(|load| {
            let granted = self
                .ask_of(*load)
                .map_or(usize::MAX, |ask| ask.claim.ticket);
            (granted, self.load(*load).ready, self.load(*load).ticket)
        });
        loads
    }

    /// The server that has this load.
    pub(super) fn server_of(&self, id: ElementId, load: LoadId) -> Option<UnitId> {
        let mut servers = self.state(id).servers.iter();
        Some((id, servers.position(|server| server.loads.contains(&load))?))
    }

    pub(super) fn leave_station(&mut self, id: ElementId, load: LoadId) {
        match self.server_of(id, load) {
            Some(unit) if self.server(unit).stage == ServerState::Finished => {
                let server = self.server_mut(unit);
                server.loads.retain(|other| *other != load);
                if server.loads.is_empty() {
                    server.stage = ServerState::Idle;
                }
            }
            Some(unit) => {
                self.vacate(unit);
                self.leave_line(id, load);
            }
            None => self.leave_line(id, load),
        }
        self.follow_roster(id);
        self.serve_queue(id);
    }

    /// The server's unfinished loads go back to the queue. If nothing has begun, it is set up as it was before.
    pub(super) fn vacate(&mut self, unit: UnitId) {
        let server = self.server_mut(unit);
        server.claim = None;
        if !server.has_begun && server.stage != ServerState::Gathering {
            let before = std::mem::take(&mut server.before);
            server.key = before.key;
            server.setup = before.setup;
            if before.is_new_one_counted {
                self.add(Some(unit.0), "setups", -1.0);
            }
        }
        let first = self.server(unit).loads[0];
        self.load_mut(first).interrupted_work = self.server_mut(unit).work.take();
        self.put_back(unit);
    }
}
