//! The servers of stations, combiners and separators, and their setups and work.

use diorama_formula::Bindings;
use diorama_ir::{ElementId, EventKind, Kind, LoadId, Route, ShiftEnd, Station, Time, Value};

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::usage::Usage;
use super::{TICK, World};

#[derive(Default)]
pub struct Server {
    pub stage: Stage,
    pub loads: Vec<LoadId>,
    /// For a combiner, the route by which the carrier and each of its loads came.
    pub came_by: Vec<*const Route>,
    /// What it is set up for.
    pub key: Option<Value>,
    /// When it got its first load.
    pub seated: Time,
    /// Its turn among the servers that got their first load, or that finished.
    pub ticket: usize,
    /// Of the setup or work; not drawn until that begins.
    left: Option<Time>,
    attended_left: Option<Time>,
    pub claim: Option<Claim>,
    /// Whether its setup or work has had all that it needs, so that it counts as in hand.
    pub has_begun: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Idle,
    /// Its batch or carrier has not closed.
    Gathering,
    Setup,
    Work,
    Finished,
}

/// A station, and the number of one of its servers.
pub type Seat = (ElementId, usize);

impl<'m> World<'m> {
    pub(super) fn station(&self, id: ElementId) -> &'m Station {
        let Kind::Station(station) = self.kind(id) else {
            panic!("no station")
        };
        station
    }

    pub(super) fn seats(&self) -> Vec<Seat> {
        self.elements()
            .flat_map(|(id, _)| (0..self.spot(id).servers.len()).map(move |number| (id, number)))
            .collect()
    }

    pub(super) fn server(&self, (id, number): Seat) -> &Server {
        &self.spot(id).servers[number]
    }

    pub(super) fn server_mut(&mut self, (id, number): Seat) -> &mut Server {
        &mut self.spot_mut(id).servers[number]
    }

    pub(super) fn prepare_stations(&mut self) {
        for (id, kind) in self.elements() {
            if let Kind::Station(station) = kind {
                let server = |_| Server {
                    key: station.initial_key.clone(),
                    ..Server::default()
                };
                self.spot_mut(id).servers = (0..station.servers).map(server).collect();
            }
        }
    }

    pub(super) fn can_begin(&self, seat: Seat) -> bool {
        !self.is_down(seat.0, Some(seat.1)) && self.is_on(self.station(seat.0).shift)
    }

    /// Whether nothing but resources could hold up its setup or work.
    pub(super) fn may_go_on(&self, seat: Seat) -> bool {
        let has_job = matches!(self.server(seat).stage, Stage::Setup | Stage::Work);
        let shift = self.station(seat.0).shift;
        has_job
            && !self.is_down(seat.0, Some(seat.1))
            && (self.is_on(shift)
                || self.ending(shift) == ShiftEnd::Finish && self.server(seat).has_begun)
    }

    pub(super) fn is_active(&self, seat: Seat) -> bool {
        self.may_go_on(seat)
            && self
                .server(seat)
                .claim
                .as_ref()
                .is_none_or(Claim::is_granted)
    }

    pub(super) fn setup_key(&self, id: ElementId, load: LoadId) -> Value {
        let key = self.station(id).setup_key.as_ref();
        key.map_or(Value::LoadType(self.load(load).load_type), |key| {
            self.look(key, Some(load))
        })
    }

    pub(super) fn seats_in(&self, id: ElementId, stage: Stage) -> impl Iterator<Item = Seat> {
        (0..self.spot(id).servers.len())
            .map(move |number| (id, number))
            .filter(move |seat| self.server(*seat).stage == stage)
    }

    /// The server's batch or carrier takes up its setup or work, and asks for what that needs.
    pub(super) fn close(&mut self, seat: Seat) {
        let id = seat.0;
        let station = self.station(id);
        let load = self.server(seat).loads[0];
        let key = self.setup_key(id, load);
        let previous = self.server_mut(seat).key.replace(key.clone());
        match &station.setup {
            Some(setup) if previous.as_ref() != Some(&key) => {
                let subject = Bindings {
                    load: Some(load),
                    previous: Some(previous.as_ref().unwrap_or(&key)),
                };
                self.server_mut(seat).left = Some(whole_ticks(&self.draw(
                    &[self.name(id), "setup"],
                    setup,
                    subject,
                )));
                self.server_mut(seat).stage = Stage::Setup;
                self.count(Some(id), "setups");
                self.claim_for(
                    seat,
                    station.setup_needs.as_ref().or(station.needs.as_ref()),
                );
            }
            _ => {
                self.server_mut(seat).stage = Stage::Work;
                self.claim_for(seat, station.needs.as_ref());
            }
        }
        self.start_work(seat);
    }

    /// Starts the work, if it is ready to start.
    pub(super) fn start_work(&mut self, seat: Seat) -> bool {
        if !self.is_active(seat) {
            return false;
        }
        if !std::mem::replace(&mut self.server_mut(seat).has_begun, true) {
            self.note_if(self.server(seat).seated < self.now, Usage::WaitOnServer);
            for load in self.server(seat).loads.clone() {
                self.observe(
                    Some(seat.0),
                    "wait",
                    (self.now - self.load(load).entered).seconds(),
                );
            }
        }
        if self.server(seat).left.is_some() {
            return false;
        }
        let id = seat.0;
        let station = self.station(seat.0);
        let loads = self.server(seat).loads.clone();
        for load in loads.iter() {
            self.happen(id, EventKind::Start, Some(*load));
        }
        self.server_mut(seat).left = Some(self.time(id, "time", &station.time, Some(loads[0])));
        self.server_mut(seat).attended_left = station
            .attended
            .as_ref()
            .map(|time| self.time(id, "attended", time, Some(loads[0])));
        true
    }

    pub(super) fn work_for_tick(&mut self) {
        for seat in self.seats() {
            if self.is_active(seat) {
                let server = self.server_mut(seat);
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
        for seat in self.seats().into_iter().filter(|seat| seat.0 == id) {
            if !self.is_active(seat) {
                continue;
            }
            let station = self.station(seat.0);
            let server = self.server_mut(seat);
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
            if server.stage == Stage::Work {
                self.finish(seat);
                return true;
            }
            server.stage = Stage::Work;
            if station.setup_needs.is_some() {
                self.claim_for(seat, station.needs.as_ref());
            }
            self.start_work(seat);
            return true;
        }
        false
    }

    fn finish(&mut self, seat: Seat) {
        let id = seat.0;
        let ticket = self.next_ticket();
        let server = self.server_mut(seat);
        server.stage = Stage::Finished;
        server.claim = None;
        server.attended_left = None;
        server.ticket = ticket;
        let mut leaving = Vec::new();
        for load in server.loads.clone() {
            self.happen(id, EventKind::Finish, Some(load));
            self.wear_by_load(seat);
            leaving.extend(self.separate(id, load));
        }
        for load in leaving.iter() {
            self.make_ready(id, *load);
        }
        self.server_mut(seat).loads = leaving;
    }

    /// Oldest first.
    pub(super) fn station_offers(&self, id: ElementId) -> Vec<LoadId> {
        let mut finished: Vec<_> = self
            .seats_in(id, Stage::Finished)
            .map(|seat| self.server(seat))
            .collect();
        finished.sort_by_key(|server| server.ticket);
        finished
            .into_iter()
            .flat_map(|server| server.loads.clone())
            .collect()
    }

    pub(super) fn leave_station(&mut self, id: ElementId, load: LoadId) {
        let server = self
            .spot_mut(id)
            .servers
            .iter_mut()
            .find(|server| server.loads.contains(&load))
            .unwrap();
        server.loads.retain(|other| *other != load);
        if server.loads.is_empty() {
            server.stage = Stage::Idle;
        }
        self.serve_queue(id);
    }
}
