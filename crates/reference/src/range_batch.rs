//! Batches between a least and a most, whose loads wait in the queue.

use diorama_ir::{Batch, BatchSizes, ElementId, LoadId, Value};

use super::World;
use super::batch::Action;
use super::station::UnitId;
use super::usage::Usage;

impl World<'_> {
    pub(super) fn has_range(&self, id: ElementId) -> bool {
        matches!(self.station(id).batch, Batch::Range(_))
    }

    fn batch_sizes(&self, id: ElementId, first: LoadId) -> BatchSizes {
        let Batch::Range(sizes) = &self.station(id).batch else {
            panic!("no range")
        };
        BatchSizes::of(&self.eval(sizes, Some(first))).unwrap()
    }

    /// The waiting loads of one key that fit a server, the oldest first.
    fn group(&self, unit: UnitId, key: &Option<Value>) -> Vec<LoadId> {
        let mut loads = self.queued_with_key(unit.0, key);
        loads.retain(|load| self.fits(unit, *load));
        loads
    }

    /// The first load of the group of this key, if that can begin on this server.
    fn first_of_ready_group(&self, unit: UnitId, key: &Option<Value>) -> Option<LoadId> {
        let group = self.group(unit, key);
        let first = self.best_load_for(unit, &group)?;
        let has_least = group.len() >= self.batch_sizes(unit.0, first).least as usize;
        let max_wait = self.station(unit.0).max_wait;
        let is_overdue =
            max_wait.is_some_and(|wait| self.load(group[0]).entered + wait <= self.now);
        (has_least || is_overdue).then_some(first)
    }

    /// The load that a server's batch takes next.
    fn next_of_batch(&self, unit: UnitId) -> Option<LoadId> {
        let server = self.server(unit);
        if server.loads.len() == server.most {
            return None;
        }
        self.best_load_for(unit, &self.group(unit, self.key_of_batch(unit)))
    }

    pub(super) fn next_range_action(&self, id: ElementId) -> Option<Action> {
        let mut not_begun = self.gathering_servers(id).into_iter();
        if let Some(unit) = not_begun.find(|unit| self.next_of_batch(*unit).is_some()) {
            return Some(Action::TopUp(unit));
        }
        let mut keys = Vec::new();
        for load in &self.state(id).waiting {
            let key = &self.load(*load).batch_key;
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let mut pairs = Vec::new();
        for unit in self.free_servers(id) {
            let firsts = keys
                .iter()
                .filter_map(|key| self.first_of_ready_group(unit, key));
            pairs.extend(firsts.map(|first| (unit, first)));
        }
        let (unit, first) = self.best_pair(&pairs)?;
        Some(Action::Begin(unit, first))
    }

    pub(super) fn do_range_action(&mut self, action: Action) {
        match action {
            Action::TopUp(unit) => {
                self.note(Usage::RangeBatchTakesMore);
                self.fill_batch(unit);
            }
            Action::Begin(unit, first) => {
                let sizes = self.batch_sizes(unit.0, first);
                let waiting = self.group(unit, &self.load(first).batch_key).len() as u32;
                self.note_if(waiting < sizes.least, Usage::MaxWaitWaivesTheLeast);
                self.note_if(waiting > sizes.most, Usage::RangeBatchLeavesLoads);
                self.give_first_load(unit, first);
                self.server_mut(unit).most = sizes.most as usize;
                self.fill_batch(unit);
                self.close(unit);
            }
            Action::HandBack(_) | Action::Preempt(..) => panic!("such a batch never gives way"),
        }
    }

    fn fill_batch(&mut self, unit: UnitId) {
        while let Some(load) = self.next_of_batch(unit) {
            self.leave_line(unit.0, load);
            self.server_mut(unit).loads.push(load);
        }
    }
}
