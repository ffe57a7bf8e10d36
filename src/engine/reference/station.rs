//! Stations, combiners and separators.

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::{TICK, World};
use crate::engine::formula::Subject;
use crate::ir::{ElementId, Ending, Happening, Kind, LoadId, Role, Route, Station, Time, Value};

#[derive(Default)]
pub struct Server {
    pub stage: Stage,
    pub loads: Vec<LoadId>,
    /// For a combiner, the route by which each load came.
    came_by: Vec<*const Route>,
    key: Option<Value>,
    /// That of the batch's first load, when it was seated.
    batch_key: Option<Value>,
    /// Of the setup or work; not drawn until that begins.
    left: Option<Time>,
    attended_left: Option<Time>,
    pub claim: Option<Claim>,
    /// Counts up through the whole run.
    finished: usize,
    /// Whether its setup or work has had all that it needs, so that it counts as in hand.
    has_begun: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Idle,
    Gathering,
    Setup,
    Work,
    Finished,
}

/// A station, and the number of one of its servers.
pub type Seat = (ElementId, usize);

impl<'m> World<'m> {
    pub(super) fn station(&self, id: ElementId) -> &'m Station {
        let Kind::Station(station) = self.kind(id) else { panic!("no station") };
        station
    }

    pub(super) fn seats(&self) -> Vec<Seat> {
        self.elements().flat_map(|(id, _)| (0..self.spot(id).servers.len()).map(move |number| (id, number))).collect()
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
                let server = |_| Server { key: station.initial_key.clone(), ..Server::default() };
                self.spot_mut(id).servers = (0..station.servers).map(server).collect();
            }
        }
    }

    fn can_begin(&self, seat: Seat) -> bool {
        !self.is_down(seat.0, Some(seat.1)) && self.is_on(self.station(seat.0).shift)
    }

    /// Whether nothing but resources could hold up its setup or work.
    pub(super) fn may_go_on(&self, seat: Seat) -> bool {
        let has_job = matches!(self.server(seat).stage, Stage::Setup | Stage::Work);
        let shift = self.station(seat.0).shift;
        has_job
            && !self.is_down(seat.0, Some(seat.1))
            && (self.is_on(shift) || self.ending(shift) == Ending::Finish && self.server(seat).has_begun)
    }

    pub(super) fn is_active(&self, seat: Seat) -> bool {
        self.may_go_on(seat) && self.server(seat).claim.as_ref().is_none_or(Claim::is_granted)
    }

    fn setup_key(&self, id: ElementId, load: LoadId) -> Value {
        let key = self.station(id).setup_key.as_ref();
        key.map_or(Value::LoadType(self.load(load).load_type), |key| self.look(key, Some(load)))
    }

    fn batch_key(&self, id: ElementId, load: LoadId) -> Option<Value> {
        self.station(id).batch_key.as_ref().map(|key| self.look(key, Some(load)))
    }

    fn seats_in(&self, id: ElementId, stage: Stage) -> impl Iterator<Item = Seat> {
        (0..self.spot(id).servers.len())
            .map(move |number| (id, number))
            .filter(move |seat| self.server(*seat).stage == stage)
    }

    /// The server that would take this load right now.
    fn seat_for(&self, id: ElementId, load: LoadId) -> Option<Seat> {
        let station = self.station(id);
        if let Some(seat) = self.seats_in(id, Stage::Gathering).next() {
            return (self.can_begin(seat) && self.batch_key(id, load) == self.server(seat).batch_key).then_some(seat);
        }
        let needs_setup =
            |seat: &Seat| station.setup.is_some() && self.server(*seat).key != Some(self.setup_key(id, load));
        self.seats_in(id, Stage::Idle).filter(|seat| self.can_begin(*seat)).min_by_key(needs_setup)
    }

    fn routes_into(&self, id: ElementId) -> impl Iterator<Item = &'m Route> + use<'m> {
        self.model.routes.iter().filter(move |route| route.to == id)
    }

    /// Whether a combiner's server wants another load from this route.
    fn lacks(&self, seat: Seat, route: &Route) -> bool {
        let server = self.server(seat);
        let Some(&carrier) = server.loads.first() else {
            return std::ptr::eq(route, self.routes_into(seat.0).next().unwrap());
        };
        let count = route.count.as_ref().map_or(1.0, |count| self.look(count, Some(carrier)).number().unwrap());
        server.came_by.iter().filter(|other| std::ptr::eq(**other, route)).count() < count as usize
    }

    pub(super) fn station_has_room(&self, route: &Route, load: LoadId) -> bool {
        let (id, station) = (route.to, self.station(route.to));
        if matches!(station.role, Role::Combiner { .. }) {
            return self.seat_for(id, load).is_some_and(|seat| self.lacks(seat, route));
        }
        let comes_back = self.load(load).at == Some(id);
        let idle = || self.seats_in(id, Stage::Idle).filter(|seat| self.can_begin(*seat)).count();
        let on_servers = if station.batch > 1 { usize::from(self.seat_for(id, load).is_some()) } else { idle() };
        let in_line = |places: u32| (places as usize).saturating_sub(self.spot(id).waiting.len());
        comes_back || station.queue.is_none_or(|places| self.reservations(id) < in_line(places) + on_servers)
    }

    pub(super) fn enter_station(&mut self, route: &Route, load: LoadId) {
        let (id, station) = (route.to, self.station(route.to));
        if matches!(station.role, Role::Combiner { .. }) {
            let seat = self.seat_for(id, load).unwrap();
            self.server_mut(seat).came_by.push(route);
            return self.seat_load(seat, load);
        }
        match self.seat_for(id, load) {
            Some(seat) => self.seat_load(seat, load),
            None => self.join_line(id, &station.order, load),
        }
        while self.fill(id) {}
    }

    pub(super) fn fill_stations(&mut self) -> bool {
        self.seats().into_iter().any(|seat| self.start_work(seat))
            || self.elements().any(|(id, kind)| matches!(kind, Kind::Station(_)) && self.fill(id))
    }

    /// Gives one waiting load a server, if that can be done.
    fn fill(&mut self, id: ElementId) -> bool {
        let station = self.station(id);
        let takers: Vec<_> =
            self.spot(id).waiting.iter().copied().filter(|load| self.seat_for(id, *load).is_some()).collect();
        let Some(&first) = takers.first() else { return false };
        let idle = self
            .seats_in(id, Stage::Gathering)
            .chain(self.seats_in(id, Stage::Idle))
            .find(|seat| self.can_begin(*seat));
        let previous = self.server(idle.unwrap()).key.clone().unwrap_or_else(|| self.setup_key(id, first));
        let load = self.first_in_line(&station.order, takers, Some(&previous)).unwrap();
        self.spot_mut(id).waiting.retain(|other| *other != load);
        self.seat_load(idle.unwrap(), load);
        true
    }

    fn seat_load(&mut self, seat: Seat, load: LoadId) {
        let (id, station) = (seat.0, self.station(seat.0));
        if self.server(seat).loads.is_empty() {
            self.server_mut(seat).batch_key = self.batch_key(id, load);
        }
        let server = self.server_mut(seat);
        match server.loads.first() {
            Some(&carrier) if matches!(station.role, Role::Combiner { .. }) => self.pack(id, load, carrier),
            _ => {
                server.loads.push(load);
                self.observe(Some(id), "wait", (self.now - self.load(load).entered).seconds());
            }
        }
        self.server_mut(seat).stage = Stage::Gathering;
        let is_full = match station.role {
            Role::Combiner { .. } => !self.routes_into(id).any(|route| self.lacks(seat, route)),
            _ => self.server(seat).loads.len() == station.batch as usize,
        };
        if is_full {
            self.close_batch(seat);
        }
    }

    fn pack(&mut self, id: ElementId, load: LoadId, carrier: LoadId) {
        self.load_mut(load).at = None;
        self.load_mut(carrier).contents.push(load);
        self.count(None, "packed");
        self.record(id, "pack", Some(load));
    }

    pub(super) fn end_gathering(&mut self) -> bool {
        let is_overdue = |seat: &Seat| {
            let (server, max_wait) = (self.server(*seat), self.station(seat.0).max_wait);
            let has_waited = |max_wait| self.load(server.loads[0]).entered + max_wait <= self.now;
            server.stage == Stage::Gathering && max_wait.is_some_and(has_waited)
        };
        let Some(seat) = self.seats().into_iter().find(is_overdue) else { return false };
        self.close_batch(seat);
        while self.fill(seat.0) {}
        true
    }

    fn close_batch(&mut self, seat: Seat) {
        let (id, station) = (seat.0, self.station(seat.0));
        self.server_mut(seat).came_by.clear();
        let load = self.server(seat).loads[0];
        self.server_mut(seat).has_begun = false;
        let key = self.setup_key(id, load);
        let previous = self.server_mut(seat).key.replace(key.clone());
        match &station.setup {
            Some(setup) if previous.as_ref() != Some(&key) => {
                let subject = Subject { load: Some(load), previous: Some(previous.as_ref().unwrap_or(&key)) };
                self.server_mut(seat).left = Some(whole_ticks(&self.draw(&[self.name(id), "setup"], setup, subject)));
                self.server_mut(seat).stage = Stage::Setup;
                self.count(Some(id), "setups");
                self.claim_for(seat, station.setup_needs.as_ref().or(station.needs.as_ref()));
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
        self.server_mut(seat).has_begun = true;
        if self.server(seat).left.is_some() {
            return false;
        }
        let (id, station, loads) = (seat.0, self.station(seat.0), self.server(seat).loads.clone());
        loads.iter().for_each(|load| self.happen(id, Happening::Start, Some(*load)));
        self.server_mut(seat).left = Some(self.time(id, "time", &station.time, Some(loads[0])));
        self.server_mut(seat).attended_left =
            station.attended.as_ref().map(|time| self.time(id, "attended", time, Some(loads[0])));
        true
    }

    pub(super) fn work_for_tick(&mut self) {
        for seat in self.seats() {
            if self.is_active(seat) {
                let server = self.server_mut(seat);
                [&mut server.left, &mut server.attended_left]
                    .into_iter()
                    .flatten()
                    .for_each(|left| *left = *left - TICK);
            }
        }
    }

    pub(super) fn end_work(&mut self, id: ElementId) -> bool {
        for seat in self.seats().into_iter().filter(|seat| seat.0 == id) {
            if !self.is_active(seat) {
                continue;
            }
            let (station, server) = (self.station(seat.0), self.server_mut(seat));
            if server.attended_left.take_if(|left| *left == Time::ZERO).is_some() {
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
        let (id, finished) = (seat.0, self.trace.len());
        let server = self.server_mut(seat);
        (server.stage, server.claim, server.attended_left, server.finished) = (Stage::Finished, None, None, finished);
        let mut leaving = Vec::new();
        for load in server.loads.clone() {
            self.happen(id, Happening::Finish, Some(load));
            self.wear_by_load(seat);
            leaving.extend(self.separate(id, load));
        }
        leaving.iter().for_each(|load| self.make_ready(id, *load));
        self.server_mut(seat).loads = leaving;
    }

    /// The loads that a finished one turns into.
    fn separate(&mut self, id: ElementId, load: LoadId) -> Vec<LoadId> {
        let Role::Separator { copies } = &self.station(id).role else { return vec![load] };
        let Some(copies) = copies else {
            let contents = std::mem::take(&mut self.load_mut(load).contents);
            for &part in &contents {
                (self.load_mut(part).at, self.load_mut(part).entered) = (Some(id), self.load(load).entered);
                self.add(None, "packed", -1.0);
                self.record(id, "unpack", Some(part));
            }
            return [contents, vec![load]].concat();
        };
        let mut loads = vec![load];
        for _ in 1..self.number(id, "copies", copies, Some(load)) as usize {
            let copy = self.new_load(id, self.load(load).load_type);
            self.count_as_created(id, copy);
            let original = self.load(load);
            let inherited = (original.attributes.clone(), original.created, original.entered);
            let new = self.load_mut(copy);
            (new.attributes, new.created, new.entered) = inherited;
            loads.push(copy);
        }
        loads
    }

    /// Oldest first.
    pub(super) fn station_offers(&self, id: ElementId) -> Vec<LoadId> {
        let mut finished: Vec<_> = self.seats_in(id, Stage::Finished).map(|seat| self.server(seat)).collect();
        finished.sort_by_key(|server| server.finished);
        finished.into_iter().flat_map(|server| server.loads.clone()).collect()
    }

    pub(super) fn leave_station(&mut self, id: ElementId, load: LoadId) {
        let server = self.spot_mut(id).servers.iter_mut().find(|server| server.loads.contains(&load)).unwrap();
        server.loads.retain(|other| *other != load);
        if server.loads.is_empty() {
            server.stage = Stage::Idle;
        }
        while self.fill(id) {}
    }
}
