//! Loads that give up waiting in a station.

use diorama_ir::{ElementId, LoadId};

use super::World;
use super::usage::Usage;

impl World<'_> {
    pub(super) fn start_patience(&mut self, id: ElementId, load: LoadId) {
        let patience = self.station(id).patience.as_ref();
        self.load_mut(load).patience_ends =
            patience.map(|time| self.now + self.time(id, "patience", time, Some(load)));
    }

    /// The loads in the queue or on a server whose setup or work has never begun.
    pub(super) fn yet_to_begin(&self, id: ElementId) -> impl Iterator<Item = LoadId> {
        let state = self.state(id);
        let on_servers = state.servers.iter().filter(|server| !server.has_begun);
        let loads = on_servers
            .flat_map(|server| &server.loads)
            .chain(&state.waiting);
        loads.copied().filter(|load| !self.load(*load).has_begun)
    }

    pub(super) fn end_patience_in_station(&mut self, id: ElementId) -> bool {
        let gives_up = |load: &LoadId| self.load(*load).patience_ends == Some(self.now);
        let loads = self.yet_to_begin(id).filter(gives_up);
        let Some(load) = loads.min_by_key(|load| self.load(*load).ticket) else {
            return false;
        };
        self.note(match self.server_of(id, load) {
            None => Usage::LoadGivesUpInQueue,
            Some(unit) if self.server(unit).loads.len() > 1 => Usage::LoadGivesUpInBatch,
            Some(_) => Usage::LoadGivesUpOnServer,
        });
        self.drop_load(id, load);
        true
    }
}
