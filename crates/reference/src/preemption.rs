//! Loads that take the server of another, and what an interruption does to work.

use diorama_ir::{ElementId, EventKind, LoadId, Order, Resume};

use super::World;
use super::batch::Action;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

impl World<'_> {
    /// The server that a load would take, if this is the first key of its rank.
    fn server_to_take(&self, id: ElementId, load: LoadId, key: f64) -> Option<UnitId> {
        let order = &self.station(id).order;
        let key_on = |unit: UnitId| self.rank(order, self.server(unit).loads[0], None)[0];
        let busy = self
            .servers_in(id, ServerState::Setup)
            .chain(self.servers_in(id, ServerState::Work));
        let worse = busy
            .filter(|unit| self.can_begin(*unit) && self.fits(*unit, load) && key < key_on(*unit));
        let badness = |unit: &UnitId| (key_on(*unit), self.server(*unit).ticket);
        worse.max_by(|a, b| badness(a).partial_cmp(&badness(b)).unwrap())
    }

    /// The best load that can pre-empt does.
    pub(super) fn next_preemption(&self, id: ElementId) -> Option<Action> {
        let station = self.station(id);
        if !station.preempts_servers() {
            return None;
        }
        let with_server = |&load: &LoadId| {
            let key = self.rank(&station.order, load, None)[0];
            Some((self.server_to_take(id, load, key)?, load))
        };
        let pairs: Vec<_> = self
            .state(id)
            .waiting
            .iter()
            .filter_map(with_server)
            .collect();
        let (unit, load) = self.best_pair(&pairs)?;
        Some(Action::Preempt(unit, load))
    }

    /// For a load that is still outside.
    pub(super) fn could_preempt_on_entry(&self, id: ElementId, load: LoadId) -> bool {
        let station = self.station(id);
        let key = match &station.order {
            _ if !station.preempts_servers() => return false,
            Order::OnEntry(rank) => self.keys(&[], Some(rank), load.into())[0],
            _ => f64::NEG_INFINITY,
        };
        self.server_to_take(id, load, key).is_some()
    }

    /// The server's load gives way.
    pub(super) fn clear_server(&mut self, unit: UnitId) {
        self.note(if self.is_active(unit) {
            Usage::ServerIsPreempted
        } else {
            Usage::WaitingLoadGivesWay
        });
        self.interrupt(unit);
        self.vacate(unit);
    }

    /// Only a setup or work that is running is interrupted.
    pub(super) fn interrupt(&mut self, unit: UnitId) {
        if !self.is_active(unit) {
            return;
        }
        if self.station(unit.0).resume == Resume::Restart {
            self.note(Usage::WorkRestarts);
            let server = self.server_mut(unit);
            if server.stage == ServerState::Setup {
                server.setup.as_mut().unwrap().restart();
            } else {
                server.work.as_mut().unwrap().restart();
            }
        }
        self.count(Some(unit.0), "preemptions");
        for load in self.server(unit).loads.clone() {
            self.emit_for_server(unit.1, unit.0, EventKind::Preempt, Some(load));
        }
    }
}
