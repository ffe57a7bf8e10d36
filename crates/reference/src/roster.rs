//! Which servers of a station, and which units of a resource, are there.

use std::collections::BTreeSet;

use diorama_ir::{ElementId, Formula, Kind, Servers};

use super::World;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

/// The head count of a station or a resource, where that follows `steps`.
#[derive(Default)]
pub struct Roster {
    /// How many should be there. More are while some work overtime.
    wanted: Option<usize>,
    absent: BTreeSet<usize>,
}

impl<'m> World<'m> {
    fn head_count(&self, id: ElementId) -> Option<usize> {
        let count: &Formula = match self.kind(id) {
            Kind::Resource(resource) => &resource.count,
            Kind::Station(station) => match &station.servers {
                Servers::Roster { count, .. } => count,
                Servers::Fixed(_) | Servers::Unlimited => return None,
            },
            _ => return None,
        };
        count
            .constant()
            .is_none()
            .then(|| self.eval(count, None).number().unwrap() as usize)
    }

    /// Its servers, vehicles or units, those that are absent included. Anything else is one unit.
    pub(super) fn all_units(&self, id: ElementId) -> impl Iterator<Item = UnitId> + use<> {
        let count = match self.kind(id) {
            Kind::Station(_) => self.state(id).servers.len(),
            Kind::Vehicle(_) => self.state(id).vehicles.len(),
            Kind::Resource(resource) => resource.most as usize,
            _ => 1,
        };
        (0..count).map(move |number| (id, number))
    }

    pub(super) fn is_there(&self, (id, number): UnitId) -> bool {
        !self.state(id).roster.absent.contains(&number)
    }

    pub(super) fn units_there(&self, id: ElementId) -> impl Iterator<Item = UnitId> {
        self.all_units(id).filter(|unit| self.is_there(*unit))
    }

    /// How many are to go as soon as they are free.
    pub(super) fn surplus(&self, id: ElementId) -> usize {
        let wanted = self.state(id).roster.wanted;
        wanted.map_or(0, |wanted| {
            self.units_there(id).count().saturating_sub(wanted)
        })
    }

    pub(super) fn prepare_rosters(&mut self) {
        for (id, _) in self.elements() {
            if let Some(wanted) = self.head_count(id) {
                let absent = (wanted..self.all_units(id).count()).collect();
                let wanted = Some(wanted);
                self.state_mut(id).roster = Roster { wanted, absent };
            }
        }
    }

    pub(super) fn switch_rosters(&mut self) -> bool {
        for (id, _) in self.elements() {
            let Some(wanted) = self.head_count(id) else {
                continue;
            };
            if self.state_mut(id).roster.wanted.replace(wanted) == Some(wanted) {
                continue;
            }
            while self.units_there(id).count() < wanted {
                self.state_mut(id).roster.absent.pop_first();
            }
            self.follow_roster(id);
            let is_station = matches!(self.kind(id), Kind::Station(_));
            self.note_if(
                is_station && self.surplus(id) > 0,
                Usage::ServerWorksOvertime,
            );
            return true;
        }
        false
    }

    pub(super) fn follow_rosters(&mut self) -> bool {
        self.elements().any(|(id, _)| self.follow_roster(id))
    }

    /// Those that are too many go, as far as they can.
    pub(super) fn follow_roster(&mut self, id: ElementId) -> bool {
        let mut has_changed = false;
        while self.surplus(id) > 0
            && let Some(unit) = self.next_to_go(id)
        {
            if let Kind::Station(_) = self.kind(id) {
                self.note(match self.server(unit).stage {
                    ServerState::Idle => Usage::ServerGoes,
                    _ => Usage::GatheringServerGoes,
                });
                self.put_back(unit);
            }
            self.state_mut(id).roster.absent.insert(unit.1);
            has_changed = true;
        }
        has_changed
    }

    fn next_to_go(&self, id: ElementId) -> Option<UnitId> {
        if let Kind::Resource(_) = self.kind(id) {
            return self
                .units_there(id)
                .filter(|unit| !self.is_taken(*unit))
                .last();
        }
        let highest = |stage| {
            self.servers_in(id, stage)
                .filter(|unit| self.is_there(*unit))
                .last()
        };
        highest(ServerState::Idle)
            .or(highest(ServerState::Gathering).filter(|_| !self.is_combiner(id)))
    }
}
