//! Buffers, and the order of a waiting line.

use diorama_formula::Bindings;
use diorama_ir::{Buffer, ElementId, EventKind, Kind, LoadId, Order, Value};

use super::formulas::{Keys, one_key};
use super::{Load, World};

impl<'m> World<'m> {
    fn buffers(&self) -> impl Iterator<Item = (ElementId, &'m Buffer)> + use<'m> {
        self.elements().filter_map(|(id, kind)| {
            if let Kind::Buffer(buffer) = kind {
                Some((id, &**buffer))
            } else {
                None
            }
        })
    }

    pub(super) fn stock_buffers(&mut self) {
        for (id, buffer) in self.buffers() {
            for _ in 0..buffer.initial {
                let load = self.draw_load(id, &buffer.load, &[]);
                self.fill_slot(id, load);
                self.count_as_created(id, load);
                self.emit(id, EventKind::Enter, Some(load));
                self.store(id, buffer, load);
            }
        }
    }

    pub(super) fn store(&mut self, id: ElementId, buffer: &Buffer, load: LoadId) {
        self.join_line(id, &buffer.order, load);
        let end = |field, time: &Option<_>| {
            time.as_ref()
                .map(|time| self.now + self.time(id, field, time, Some(load)))
        };
        let dwell_ends = end("dwell", &buffer.dwell).unwrap_or(self.now);
        let patience_ends = end("patience", &buffer.patience);
        let stored = self.load_mut(load);
        stored.dwell_ends = dwell_ends;
        stored.patience_ends = patience_ends;
    }

    pub(super) fn join_line(&mut self, id: ElementId, order: &Order, load: LoadId) {
        self.load_mut(load).rank = match order {
            Order::OnEntry(rank) => self.keys(&[self.name(id), "order"], Some(rank), load.into()),
            _ => Keys::default(),
        };
        self.load_mut(load).ticket = self.next_ticket();
        self.state_mut(id).waiting.push(load);
    }

    pub(super) fn leave_line(&mut self, id: ElementId, load: LoadId) {
        self.state_mut(id).waiting.retain(|other| *other != load);
    }

    /// A load's rank in a queue. The lowest goes first.
    pub(super) fn rank(&self, order: &Order, load: LoadId, previous: Option<&Value>) -> Keys {
        match order {
            Order::Fifo | Order::OnEntry(_) => self.load(load).rank,
            Order::Lifo => one_key(-(self.load(load).ticket as f64)),
            Order::Pick(rank) => {
                let load = Some(load);
                self.keys(&[], Some(rank), Bindings { load, previous })
            }
        }
    }

    /// The waiting loads that have called no vehicle.
    pub(super) fn uncalled(&self, id: ElementId) -> impl Iterator<Item = LoadId> {
        self.state(id)
            .waiting
            .iter()
            .copied()
            .filter(|load| !self.has_called(*load))
    }

    /// The loads that are ready, the best first.
    pub(super) fn ready_by_rank(&self, id: ElementId, buffer: &Buffer) -> Vec<LoadId> {
        let ready = self
            .uncalled(id)
            .filter(|load| self.load(*load).ready.is_some());
        let mut ranked: Vec<_> = ready
            .map(|load| (self.rank(&buffer.order, load, None), load))
            .collect();
        ranked.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap());
        ranked.into_iter().map(|(_, load)| load).collect()
    }

    /// The loads that are ready. One that has asked for units stays the first.
    pub(super) fn buffer_offers(&self, id: ElementId, buffer: &Buffer) -> Vec<LoadId> {
        let mut loads = self.ready_by_rank(id, buffer);
        loads.sort_by_key(|load| self.ask_of(*load).is_none());
        loads
    }

    fn find_stored(&self, id: ElementId, is_wanted: impl Fn(&Load) -> bool) -> Option<LoadId> {
        self.state(id)
            .waiting
            .iter()
            .copied()
            .find(|load| is_wanted(self.load(*load)))
    }

    pub(super) fn end_dwell(&mut self, id: ElementId) -> bool {
        let rested = self.find_stored(id, |load| {
            load.ready.is_none() && load.dwell_ends == self.now
        });
        let Some(load) = rested else { return false };
        self.make_ready(id, load);
        self.displace_asker(id);
        true
    }

    pub(super) fn end_patience(&mut self, id: ElementId) -> bool {
        let Some(load) = self.find_stored(id, |load| load.patience_ends == Some(self.now)) else {
            return false;
        };
        self.drop_load(id, load);
        true
    }
}
