//! How the loads in a station's queue get their servers. A station without `batch` has batches of one.

use diorama_ir::{Batch, ElementId, LoadId, Role, Servers, Value};

use super::World;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

/// The things that a station does with its queue.
#[derive(Clone, Copy)]
pub enum Action {
    /// The server takes more loads of its batch's key.
    TopUp(UnitId),
    /// The server is down, and puts its loads back.
    HandBack(UnitId),
    /// The server puts back what it has, and begins a batch with this load.
    Begin(UnitId, LoadId),
    /// This load takes the server from another.
    Preempt(UnitId, LoadId),
}

impl World<'_> {
    /// For a combiner, the value of its `match`. A load has the same random numbers until it has entered.
    pub(super) fn batch_key(&self, id: ElementId, load: LoadId) -> Option<Value> {
        let station = self.station(id);
        let (field, key) = match &station.role {
            Role::Combiner { matching } => ("match", matching.as_ref()?),
            _ => ("batch_key", station.batch_key.as_ref()?),
        };
        let number = self.load(load).number.to_string();
        let visits = self.load(load).visits.iter().filter(|other| **other == id);
        let visits = visits.count().to_string();
        let stream = [self.name(id), field, &number, &visits];
        let before = self.with_stream(&stream, |stream| stream.clone());
        let value = self.draw(&stream, key, load.into());
        self.with_stream(&stream, |stream| *stream = before);
        Some(value)
    }

    /// Whether these loads of one key are enough, or one of them has waited for long enough.
    pub(super) fn is_full_batch(&self, id: ElementId, loads: &[LoadId]) -> bool {
        let station = self.station(id);
        let is_overdue = |load: &LoadId| {
            station
                .max_wait
                .is_some_and(|wait| self.load(*load).entered + wait <= self.now)
        };
        loads.len() >= self.loads_per_batch(id) || loads.iter().any(is_overdue)
    }

    fn open_batch(&self, id: ElementId) -> Option<UnitId> {
        self.servers_in(id, ServerState::Gathering)
            .find(|unit| !self.is_full_batch(id, &self.server(*unit).loads))
    }

    fn loads_per_batch(&self, id: ElementId) -> usize {
        let Batch::Fixed(count) = self.station(id).batch else {
            panic!("a range of sizes is not gathered on a server")
        };
        count as usize
    }

    fn room_in_batch(&self, unit: UnitId) -> usize {
        self.loads_per_batch(unit.0) - self.server(unit).loads.len()
    }

    pub(super) fn key_of_batch(&self, unit: UnitId) -> &Option<Value> {
        &self.load(self.server(unit).loads[0]).batch_key
    }

    pub(super) fn queued_with_key(&self, id: ElementId, key: &Option<Value>) -> Vec<LoadId> {
        self.state(id)
            .waiting
            .iter()
            .copied()
            .filter(|load| self.load(*load).batch_key == *key)
            .collect()
    }

    /// The queued loads that a batch has room for.
    fn wanted_by_batch(&self, unit: UnitId) -> Vec<LoadId> {
        if self.room_in_batch(unit) == 0 {
            Vec::new()
        } else {
            self.queued_with_key(unit.0, self.key_of_batch(unit))
        }
    }

    /// The first that applies of the manual's four.
    pub(super) fn next_batch_action(&self, id: ElementId) -> Option<Action> {
        if let Some(unit) = self
            .gathering_servers(id)
            .into_iter()
            .find(|unit| !self.wanted_by_batch(*unit).is_empty())
        {
            return Some(Action::TopUp(unit));
        }
        let free = self.free_servers(id);
        let down = self
            .servers_in(id, ServerState::Gathering)
            .find(|unit| self.is_down(id, Some(unit.1)));
        if let Some(unit) = down.filter(|_| !free.is_empty()) {
            return Some(Action::HandBack(unit));
        }
        let queue = &self.state(id).waiting;
        let open = self.open_batch(id);
        let is_in_full_batch = |load: &LoadId| {
            self.is_full_batch(id, &self.queued_with_key(id, &self.load(*load).batch_key))
        };
        let in_full_batches: Vec<_> = queue.iter().copied().filter(is_in_full_batch).collect();
        let giving_way = open.filter(|unit| self.can_begin(*unit));
        let takers = if free.is_empty() {
            giving_way.as_slice()
        } else {
            &free
        };
        if let Some((unit, load)) = self.best_pairing(takers, &in_full_batches) {
            return Some(Action::Begin(unit, load));
        }
        let (unit, load) = self.best_pairing(&free, queue).filter(|_| open.is_none())?;
        Some(Action::Begin(unit, load))
    }

    pub(super) fn do_batch_action(&mut self, action: Action) {
        match action {
            Action::TopUp(unit) => {
                self.note_if(
                    self.server(unit).stage != ServerState::Gathering,
                    Usage::ClosedBatchTakesMore,
                );
                self.gather_batch(unit);
            }
            Action::HandBack(unit) => {
                self.note(Usage::DownServerHandsBack);
                self.put_back(unit);
            }
            Action::Begin(unit, load) => {
                match self.open_batch(unit.0) {
                    Some(open) if open == unit => self.note(Usage::OpenBatchGivesWay),
                    Some(_) => self.note(Usage::FullBatchPassesOpenOne),
                    None => {}
                }
                self.put_back(unit);
                self.give_first_load(unit, load);
                self.gather_batch(unit);
            }
            Action::Preempt(unit, load) => {
                self.clear_server(unit);
                self.give_first_load(unit, load);
                self.close(unit);
            }
        }
    }

    pub(super) fn put_back(&mut self, unit: UnitId) {
        let mut queue = std::mem::take(&mut self.server_mut(unit).loads);
        self.server_mut(unit).stage = ServerState::Idle;
        queue.extend(&self.state(unit.0).waiting);
        queue.sort_by_key(|load| self.load(*load).ticket);
        self.state_mut(unit.0).waiting = queue;
    }

    fn gather_batch(&mut self, unit: UnitId) {
        while let Some(load) = self.best_load_for(unit, &self.wanted_by_batch(unit)) {
            self.leave_line(unit.0, load);
            self.server_mut(unit).loads.push(load);
        }
        if self.room_in_batch(unit) == 0 && self.server(unit).stage == ServerState::Gathering {
            self.close(unit);
        }
    }

    /// How many loads like this one the servers would take right now.
    pub(super) fn places_in_batches(&self, id: ElementId, load: LoadId) -> usize {
        let station = self.station(id);
        let free_servers = match self.free_servers(id).len() {
            1.. if matches!(station.servers, Servers::Unlimited) => u32::MAX as usize,
            count => count,
        };
        if station.batch.is_single() {
            return free_servers;
        }
        let key = self.batch_key(id, load);
        let of_its_key = self
            .gathering_servers(id)
            .into_iter()
            .filter(|unit| *self.key_of_batch(*unit) == key);
        let in_batches: usize = of_its_key.map(|unit| self.room_in_batch(unit)).sum();
        let in_new_batch = match station.batch_key {
            _ if free_servers == 0 || self.open_batch(id).is_some() => 0,
            Some(_) => 1,
            None => self.loads_per_batch(id),
        };
        in_batches + in_new_batch
    }
}
