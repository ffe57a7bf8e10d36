//! How the loads in a station's queue get their servers. A station without `batch` has batches of one.

use diorama_ir::{ElementId, LoadId, Role, Value};

use super::World;
use super::station::{Seat, Stage};
use super::usage::Usage;

/// The things that a station does with its queue.
#[derive(Clone, Copy)]
pub enum Action {
    /// The server takes more loads of its batch's key.
    TopUp(Seat),
    /// The server is down, and puts its loads back.
    HandBack(Seat),
    /// The server puts back what it has, and begins a batch with this load.
    Begin(Seat, LoadId),
}

impl World<'_> {
    /// For a combiner, the value of its `match`.
    pub(super) fn batch_key(&self, id: ElementId, load: LoadId) -> Option<Value> {
        let station = self.station(id);
        let key = if let Role::Combiner { matching } = &station.role {
            matching
        } else {
            &station.batch_key
        };
        key.as_ref().map(|key| self.look(key, Some(load)))
    }

    /// Whether these loads of one key are enough, or one of them has waited for long enough.
    pub(super) fn is_full_batch(&self, id: ElementId, loads: &[LoadId]) -> bool {
        let station = self.station(id);
        let is_overdue = |load: &LoadId| {
            station
                .max_wait
                .is_some_and(|wait| self.load(*load).entered + wait <= self.now)
        };
        loads.len() >= station.batch as usize || loads.iter().any(is_overdue)
    }

    fn open_batch(&self, id: ElementId) -> Option<Seat> {
        self.seats_in(id, Stage::Gathering)
            .find(|seat| !self.is_full_batch(id, &self.server(*seat).loads))
    }

    fn room_in_batch(&self, seat: Seat) -> usize {
        self.station(seat.0).batch as usize - self.server(seat).loads.len()
    }

    pub(super) fn key_of_batch(&self, seat: Seat) -> &Option<Value> {
        &self.load(self.server(seat).loads[0]).batch_key
    }

    pub(super) fn queued_with_key(&self, id: ElementId, key: &Option<Value>) -> Vec<LoadId> {
        self.spot(id)
            .waiting
            .iter()
            .copied()
            .filter(|load| self.load(*load).batch_key == *key)
            .collect()
    }

    /// The queued loads that a batch has room for.
    fn wanted_by_batch(&self, seat: Seat) -> Vec<LoadId> {
        if self.room_in_batch(seat) == 0 {
            Vec::new()
        } else {
            self.queued_with_key(seat.0, self.key_of_batch(seat))
        }
    }

    /// The first that applies of the manual's four.
    pub(super) fn next_batch_action(&self, id: ElementId) -> Option<Action> {
        if let Some(seat) = self
            .taking_seats(id)
            .into_iter()
            .find(|seat| !self.wanted_by_batch(*seat).is_empty())
        {
            return Some(Action::TopUp(seat));
        }
        let free = self.free_seats(id);
        let down = self
            .seats_in(id, Stage::Gathering)
            .find(|seat| self.is_down(id, Some(seat.1)));
        if let Some(seat) = down.filter(|_| !free.is_empty()) {
            return Some(Action::HandBack(seat));
        }
        let queue = &self.spot(id).waiting;
        let open = self.open_batch(id);
        let is_in_full_batch = |load: &LoadId| {
            self.is_full_batch(id, &self.queued_with_key(id, &self.load(*load).batch_key))
        };
        let in_full_batches: Vec<_> = queue.iter().copied().filter(is_in_full_batch).collect();
        let giving_way = open.filter(|seat| self.can_begin(*seat));
        let takers = if free.is_empty() {
            giving_way.as_slice()
        } else {
            &free
        };
        if let Some((seat, load)) = self.best_pairing(takers, &in_full_batches) {
            return Some(Action::Begin(seat, load));
        }
        let (seat, load) = self.best_pairing(&free, queue).filter(|_| open.is_none())?;
        Some(Action::Begin(seat, load))
    }

    pub(super) fn do_batch_action(&mut self, action: Action) {
        match action {
            Action::TopUp(seat) => {
                self.note_if(
                    self.server(seat).stage != Stage::Gathering,
                    Usage::ClosedBatchTakesMore,
                );
                self.gather_batch(seat);
            }
            Action::HandBack(seat) => {
                self.note(Usage::DownServerHandsBack);
                self.put_back(seat);
            }
            Action::Begin(seat, load) => {
                match self.open_batch(seat.0) {
                    Some(open) if open == seat => self.note(Usage::OpenBatchGivesWay),
                    Some(_) => self.note(Usage::FullBatchPassesOpenOne),
                    None => {}
                }
                self.put_back(seat);
                self.seat_first_load(seat, load);
                self.gather_batch(seat);
            }
        }
    }

    fn put_back(&mut self, seat: Seat) {
        let mut queue = std::mem::take(&mut self.server_mut(seat).loads);
        self.server_mut(seat).stage = Stage::Idle;
        queue.extend(&self.spot(seat.0).waiting);
        queue.sort_by_key(|load| self.load(*load).ticket);
        self.spot_mut(seat.0).waiting = queue;
    }

    fn gather_batch(&mut self, seat: Seat) {
        while let Some((_, load)) = self.best_pairing(&[seat], &self.wanted_by_batch(seat)) {
            self.leave_line(seat.0, load);
            self.server_mut(seat).loads.push(load);
        }
        if self.room_in_batch(seat) == 0 && self.server(seat).stage == Stage::Gathering {
            self.close(seat);
        }
    }

    /// How many loads like this one the servers would take right now.
    pub(super) fn places_in_batches(&self, id: ElementId, load: LoadId) -> usize {
        let station = self.station(id);
        let free_servers = self.free_seats(id).len();
        if station.batch == 1 {
            return free_servers;
        }
        let key = self.batch_key(id, load);
        let of_its_key = self
            .taking_seats(id)
            .into_iter()
            .filter(|seat| *self.key_of_batch(*seat) == key);
        let in_batches: usize = of_its_key.map(|seat| self.room_in_batch(seat)).sum();
        let in_new_batch = match station.batch_key {
            _ if free_servers == 0 || self.open_batch(id).is_some() => 0,
            Some(_) => 1,
            None => station.batch as usize,
        };
        in_batches + in_new_batch
    }
}
