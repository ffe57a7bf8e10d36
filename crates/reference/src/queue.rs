//! Who gets into a station, and when its queue is served.

use diorama_ir::{ElementId, Kind, LoadId, Order, Role, Route};

use super::World;
use super::batch::Action;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

impl World<'_> {
    /// The servers that are idle, up and on shift.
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

    /// The best of these loads, which are in order of arrival, and the one of these servers that it goes to.
    pub(super) fn best_pairing(
        &self,
        units: &[UnitId],
        loads: &[LoadId],
    ) -> Option<(UnitId, LoadId)> {
        let id = units.first()?.0;
        let station = self.station(id);
        let mut pairings = Vec::new();
        for (arrival, &load) in loads.iter().enumerate() {
            let key = self.setup_key(id, load);
            for &unit in units {
                let previous = self.server(unit).key.as_ref();
                let rank = self.rank(&station.order, load, previous.or(Some(&key)));
                let needs_setup = station.setup.is_some() && previous != Some(&key);
                pairings.push(((rank, arrival, needs_setup), (unit, load)));
            }
        }
        let differs_by_server =
            |of_load: &[((f64, _, _), _)]| of_load.iter().any(|one| one.0.0 != of_load[0].0.0);
        self.note_if(
            pairings.chunks(units.len()).any(differs_by_server),
            Usage::PickAmongServers,
        );
        let best = pairings
            .into_iter()
            .min_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap());
        best.map(|(_, pairing)| pairing)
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
    }

    fn next_action(&self, id: ElementId) -> Option<Action> {
        if self.is_combiner(id) {
            self.next_combiner_action(id)
        } else {
            self.next_batch_action(id)
        }
    }

    /// Gives one server its load or its batch, if that can be done.
    pub(super) fn serve_one(&mut self, id: ElementId) -> bool {
        while let Some(action) = self.next_action(id) {
            if self.is_combiner(id) {
                self.do_combiner_action(action);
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
                !matches!(station.order, Order::Fifo) && station.queue != Some(0)
            }
            _ => false,
        }
    }

    /// Whether it gathers batches, or packs.
    pub(super) fn gathers(&self, id: ElementId) -> bool {
        self.is_combiner(id) || !self.station(id).batch.is_single()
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
        let frees_own_place = !self.gathers(id) && matches!(self.station(id).role, Role::Plain);
        let reserved = if self.is_combiner(id) {
            self.reservations_on(route)
        } else {
            self.reservations(id)
        };
        frees_own_place && self.load(load).at == Some(id)
            || reserved < self.places_in_station(route, load)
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
        if self.uses_queue(route) {
            self.load_mut(load).batch_key = self.batch_key(id, load);
            self.join_line(id, &self.station(id).order, load);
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
