//! Who gets into a station, and when its queue is served.

use diorama_ir::{ElementId, Kind, LoadId, Order, Role, Route};

use super::World;
use super::batch::Action;
use super::station::{Seat, Stage};
use super::usage::Usage;

impl World<'_> {
    /// Idle, up and on shift.
    pub(super) fn free_seats(&self, id: ElementId) -> Vec<Seat> {
        self.seats_in(id, Stage::Idle)
            .filter(|seat| self.can_begin(*seat))
            .collect()
    }

    /// The servers whose batch or carrier may still take loads, the oldest first.
    pub(super) fn taking_seats(&self, id: ElementId) -> Vec<Seat> {
        let is_taking = |seat: &Seat| {
            let server = self.server(*seat);
            !server.loads.is_empty() && !server.has_begun && self.can_begin(*seat)
        };
        let mut seats: Vec<_> = (0..self.spot(id).servers.len())
            .map(|number| (id, number))
            .filter(is_taking)
            .collect();
        seats.sort_by_key(|seat| self.server(*seat).ticket);
        seats
    }

    /// The best of these loads, which are in order of arrival, and the one of these servers that it goes to.
    pub(super) fn best_pairing(&self, seats: &[Seat], loads: &[LoadId]) -> Option<(Seat, LoadId)> {
        let id = seats.first()?.0;
        let station = self.station(id);
        let mut pairings = Vec::new();
        for (arrival, &load) in loads.iter().enumerate() {
            let key = self.setup_key(id, load);
            for &seat in seats {
                let previous = self.server(seat).key.as_ref();
                let rank = self.rank(&station.order, load, previous.or(Some(&key)));
                let needs_setup = station.setup.is_some() && previous != Some(&key);
                pairings.push(((rank, arrival, needs_setup), (seat, load)));
            }
        }
        let differs_by_server =
            |of_load: &[((f64, _, _), _)]| of_load.iter().any(|one| one.0.0 != of_load[0].0.0);
        self.note_if(
            pairings.chunks(seats.len()).any(differs_by_server),
            Usage::PickAmongServers,
        );
        let best = pairings
            .into_iter()
            .min_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap());
        best.map(|(_, pairing)| pairing)
    }

    pub(super) fn seat_first_load(&mut self, seat: Seat, load: LoadId) {
        self.leave_line(seat.0, load);
        let now = self.now;
        let ticket = self.next_ticket();
        let server = self.server_mut(seat);
        server.loads = vec![load];
        server.stage = Stage::Gathering;
        server.has_begun = false;
        server.seated = now;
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
        self.seats().into_iter().any(|seat| self.start_work(seat))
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
        self.is_combiner(id) || self.station(id).batch > 1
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
        i64::from(self.station(id).queue.unwrap_or(u32::MAX)) - self.spot(id).waiting.len() as i64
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
        self.serve_queue(id);
    }

    /// Closes a part batch or a part load whose `max_wait` has run out.
    pub(super) fn close_overdue(&mut self, id: ElementId) -> bool {
        let is_overdue = |seat: &Seat| {
            let server = self.server(*seat);
            if self.is_combiner(id) {
                self.station(id)
                    .max_wait
                    .is_some_and(|wait| server.seated + wait <= self.now)
            } else {
                self.is_full_batch(id, &server.loads)
            }
        };
        let is_gathering = |seat: &Seat| self.server(*seat).stage == Stage::Gathering;
        let Some(seat) = self
            .taking_seats(id)
            .into_iter()
            .filter(is_gathering)
            .find(is_overdue)
        else {
            return false;
        };
        self.note(Usage::PartBatchCloses);
        self.close(seat);
        true
    }
}
