//! Who gets into a station, and when its queue is served.

use diorama_formula::Bindings;
use diorama_ir::{ElementId, Kind, LoadId, Order, Role, Route, Value};

use super::World;
use super::batch::Action;
use super::formulas::Keys;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

impl World<'_> {
    /// The servers that are idle, there, up and on shift.
    pub(super) fn free_servers(&self, id: ElementId) -> Vec<UnitId> {
        self.servers_in(id, ServerState::Idle)
            .filter(|unit| self.can_begin(*unit))
            .collect()
    }

    /// The servers whose batch or carrier may still take loads, the oldest first.
    pub(super) fn gathering_servers(&self, id: ElementId) -> Vec<UnitId> {
        let is_taking = |unit: &UnitId| {
            let server = self.server(*unit);
            !server.loads.is_empty() && !server.has_begun && self.can_begin(*unit)
        };
        let mut units: Vec<_> = (0..self.state(id).servers.len())
            .map(|number| (id, number))
            .filter(is_taking)
            .collect();
        units.sort_by_key(|unit| self.server(*unit).ticket);
        units
    }

    /// What `previous` is for this load on this server.
    fn previous_key(&self, unit: UnitId, load: LoadId) -> Value {
        let key = self.server(unit).key.clone();
        key.unwrap_or_else(|| self.setup_key(unit.0, load))
    }

    pub(super) fn fits(&self, unit: UnitId, load: LoadId) -> bool {
        self.station(unit.0).fits.as_ref().is_none_or(|fits| {
            let bindings = Bindings {
                load: Some(load),
                previous: Some(&self.previous_key(unit, load)),
            };
            self.for_server(unit.1, || self.draw(&[], fits, bindings).is_true())
        })
    }

    fn rank_on(&self, unit: UnitId, load: LoadId) -> Keys {
        let previous = self.previous_key(unit, load);
        self.for_server(unit.1, || {
            self.rank(&self.station(unit.0).order, load, Some(&previous))
        })
    }

    fn needs_setup(&self, unit: UnitId, load: LoadId) -> bool {
        let key = self.setup_key(unit.0, load);
        self.station(unit.0).setup.is_some()
            && !key.is_blank()
            && self.server(unit).key != Some(key)
    }

    /// The pair with the best rank, then the oldest load, then a server that is set up for it, and then the lowest.
    pub(super) fn best_pair(&self, pairs: &[(UnitId, LoadId)]) -> Option<(UnitId, LoadId)> {
        let merit = |&(unit, load): &(UnitId, LoadId)| {
            (
                self.rank_on(unit, load),
                self.load(load).ticket,
                self.needs_setup(unit, load),
                unit,
                load,
            )
        };
        let merits: Vec<_> = pairs.iter().map(merit).collect();
        let &(rank, ticket, _, unit, load) =
            merits.iter().min_by(|a, b| a.partial_cmp(b).unwrap())?;
        for other in &merits {
            self.note_if(
                other.1 == ticket && other.0 != rank,
                Usage::PickAmongServers,
            );
            self.note_if(
                other.1 < ticket && other.0[0] == rank[0],
                Usage::LaterKeyDecides,
            );
        }
        Some((unit, load))
    }

    /// The best pair of one of these servers and one of these loads that fits it.
    pub(super) fn best_pairing(
        &self,
        units: &[UnitId],
        loads: &[LoadId],
    ) -> Option<(UnitId, LoadId)> {
        let mut pairs = Vec::new();
        for &unit in units {
            for &load in loads {
                if self.fits(unit, load) {
                    pairs.push((unit, load));
                } else {
                    self.note(Usage::LoadDoesNotFit);
                }
            }
        }
        self.best_pair(&pairs)
    }

    /// The best of these loads on this server.
    pub(super) fn best_load_for(&self, unit: UnitId, loads: &[LoadId]) -> Option<LoadId> {
        let pairs: Vec<_> = loads.iter().map(|load| (unit, *load)).collect();
        self.best_pair(&pairs).map(|(_, load)| load)
    }

    pub(super) fn give_first_load(&mut self, unit: UnitId, load: LoadId) {
        self.leave_line(unit.0, load);
        let now = self.now;
        let ticket = self.next_ticket();
        let server = self.server_mut(unit);
        server.loads = vec![load];
        server.stage = ServerState::Gathering;
        server.has_begun = false;
        server.first_load_at = now;
        server.ticket = ticket;
        self.keep_a_server_idle(unit.0);
    }

    fn next_action(&self, id: ElementId) -> Option<Action> {
        if self.is_combiner(id) {
            self.next_combiner_action(id)
        } else if self.has_range(id) {
            self.next_range_action(id)
        } else {
            self.next_batch_action(id)
                .or_else(|| self.next_preemption(id))
        }
    }

    /// Gives one server its load or its batch, if that can be done.
    pub(super) fn serve_one(&mut self, id: ElementId) -> bool {
        while let Some(action) = self.next_action(id) {
            if self.is_combiner(id) {
                self.do_combiner_action(action);
            } else if self.has_range(id) {
                self.do_range_action(action);
            } else {
                self.do_batch_action(action);
            }
            if !matches!(action, Action::HandBack(_)) {
                return true;
            }
        }
        false
    }

    /// A station that does not rank serves its queue as soon as it can.
    pub(super) fn serve_queue(&mut self, id: ElementId) -> bool {
        let mut has_served = false;
        while !self.is_ranking(id) && self.serve_one(id) {
            has_served = true;
        }
        has_served
    }

    pub(super) fn fill_stations(&mut self) -> bool {
        self.all_servers()
            .into_iter()
            .any(|unit| self.start_work(unit))
            || self
                .elements()
                .any(|(id, kind)| matches!(kind, Kind::Station(_)) && self.serve_queue(id))
    }

    /// Whether it lets loads in first, and chooses in step 4.
    pub(super) fn is_ranking(&self, id: ElementId) -> bool {
        match self.kind(id) {
            Kind::Buffer(buffer) => !matches!(buffer.order, Order::Fifo),
            Kind::Station(station) => {
                let has_choice = station.queue != Some(0) || station.preempts;
                self.has_range(id) || !matches!(station.order, Order::Fifo) && has_choice
            }
            _ => false,
        }
    }

    /// Whether it gathers loads on a server: a batch of one size, or what it packs.
    pub(super) fn gathers(&self, id: ElementId) -> bool {
        self.station(id).gathers() && !self.has_range(id)
    }

    /// How many loads like this one could get in right now, if none had reserved a place.
    pub(super) fn places_in_station(&self, route: &Route, load: LoadId) -> usize {
        let id = route.to;
        let on_servers = if self.is_combiner(id) {
            self.places_in_combiner(route, load)
        } else {
            self.places_in_batches(id, load)
        };
        if !self.uses_queue(route) {
            return on_servers;
        }
        if !self.gathers(id) {
            return (self.spare_places(id) + on_servers as i64).max(0) as usize;
        }
        let by_choosing = usize::from(self.is_ranking(id) && self.next_action(id).is_some());
        on_servers.max(by_choosing) + self.spare_places(id).max(0) as usize
    }

    pub(super) fn station_has_room(&self, route: &Route, load: LoadId) -> bool {
        let id = route.to;
        let station = self.station(id);
        let frees_own_place = station.batch.is_single() && matches!(station.role, Role::Plain);
        if frees_own_place && self.load(load).at == Some(id) {
            return true;
        }
        let is_choosy = station.fits.is_some() || station.preempts_servers() || self.has_range(id);
        if is_choosy {
            return self.has_room_in_queue(id, load);
        }
        let reserved = if self.is_combiner(id) {
            self.reservations_on(route)
        } else {
            self.reservations(id)
        };
        reserved < self.places_in_station(route, load)
    }

    /// Whether a load gets into a station whose idle servers are no places.
    fn has_room_in_queue(&self, id: ElementId, load: LoadId) -> bool {
        let spare = self.spare_places(id);
        let reserved = self.reservations(id) as i64;
        if reserved < spare {
            true
        } else if reserved > spare.max(0) {
            false
        } else if self.next_action(id).is_some() {
            spare >= 0
        } else if self.has_range(id) {
            false
        } else {
            let mut idle = self.free_servers(id).into_iter();
            idle.any(|unit| self.fits(unit, load)) || self.could_preempt_on_entry(id, load)
        }
    }

    /// How many more loads the queue has a place for. It is negative when that is overfilled.
    fn spare_places(&self, id: ElementId) -> i64 {
        i64::from(self.station(id).queue.unwrap_or(u32::MAX)) - self.state(id).waiting.len() as i64
    }

    /// A ranking station whose queue is full chooses just before a load enters.
    pub(super) fn make_room(&mut self, route: &Route) {
        if self.is_ranking(route.to) && self.uses_queue(route) && self.spare_places(route.to) <= 0 {
            let has_chosen = self.serve_one(route.to);
            self.note_if(has_chosen, Usage::FullQueueChooses);
        }
    }

    pub(super) fn enter_station(&mut self, route: &Route, load: LoadId) {
        let id = route.to;
        self.load_mut(load).has_begun = false;
        if self.uses_queue(route) {
            self.load_mut(load).batch_key = self.batch_key(id, load);
            self.join_line(id, &self.station(id).order, load);
            self.start_patience(id, load);
            if self.is_ranking(id) && self.spare_places(id) < 0 {
                self.serve_one(id);
            }
        } else {
            self.pack_on_entry(route, load);
        }
        self.load_mut(load).visits.push(id);
        self.serve_queue(id);
    }

    /// Closes a part batch or a part load whose `max_wait` has run out.
    pub(super) fn close_overdue(&mut self, id: ElementId) -> bool {
        let is_overdue = |unit: &UnitId| {
            let server = self.server(*unit);
            if self.is_combiner(id) {
                self.station(id)
                    .max_wait
                    .is_some_and(|wait| server.first_load_at + wait <= self.now)
            } else {
                self.is_full_batch(id, &server.loads)
            }
        };
        let is_gathering = |unit: &UnitId| self.server(*unit).stage == ServerState::Gathering;
        let Some(unit) = self
            .gathering_servers(id)
            .into_iter()
            .filter(is_gathering)
            .find(is_overdue)
        else {
            return false;
        };
        self.note(Usage::PartBatchCloses);
        self.close(unit);
        true
    }
}
