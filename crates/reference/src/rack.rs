//! The slots of racks, and their stock.

use std::collections::BTreeMap;

use diorama_formula::random::Stream;
use diorama_ir::{Blank, ElementId, LoadId, Put, Rack, State, Terminal, Value};

use super::calls::Berth;
use super::usage::Usage;
use super::{TICK, World};

/// A slot that has been given to a load. None is ever deleted.
pub struct Booking {
    rack: ElementId,
    load: LoadId,
    slot: usize,
    key: Value,
    stage: Stage,
}

/// How far a load has got with its slot.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Coming,
    Stored,
    Gone,
}

/// What is summed up for one key of a rack.
#[derive(Clone, Copy, Default)]
pub struct KeySums {
    load_seconds: f64,
    seconds_in_stock: f64,
    done: f64,
}

impl<'m> World<'m> {
    pub(super) fn rack(&self, id: ElementId) -> Option<&'m Rack> {
        self.model.elements[id.index()].rack()
    }

    fn booking(&self, id: ElementId, load: LoadId, stage: Stage) -> Option<usize> {
        self.bookings
            .iter()
            .position(|it| (it.rack, it.load, it.stage) == (id, load, stage))
    }

    pub(super) fn free_slots(&self, id: ElementId) -> Vec<usize> {
        let is_free = |slot: &usize| {
            let mut bookings = self.bookings.iter();
            !bookings.any(|it| (it.rack, it.slot) == (id, *slot) && it.stage != Stage::Gone)
        };
        let slots = self.rack(id).unwrap().slots.len();
        (0..slots).filter(is_free).collect()
    }

    fn bind_slot(&self, rack: &Rack, slot: usize) {
        let record = rack.slots[slot].record.clone();
        self.interpreter.borrow_mut().bind(rack.slot, record);
    }

    /// The free slots that a load fits, as they are listed.
    pub(super) fn slots_for(&self, id: ElementId, load: LoadId) -> Vec<usize> {
        let rack = self.rack(id).unwrap();
        let mut slots = self.free_slots(id);
        let has_free_slot = !slots.is_empty();
        slots.retain(|slot| {
            self.bind_slot(rack, *slot);
            self.holds(rack.fits.as_ref(), Some(load))
        });
        self.note_if(has_free_slot && slots.is_empty(), Usage::NoFreeSlotFits);
        slots
    }

    /// Gives a load its slot, if the element is a rack and has not done so.
    pub(super) fn book_slot(&mut self, id: ElementId, load: LoadId) {
        let Some(rack) = self.rack(id) else { return };
        if self.booking(id, load, Stage::Coming).is_some() {
            return;
        }
        let slots = self.slots_for(id, load);
        let rank = |slot: &usize| {
            self.bind_slot(rack, *slot);
            let keys = rack.put.keys().iter();
            keys.map(|key| self.eval(key, Some(load)).number().unwrap())
                .collect::<Vec<_>>()
        };
        let slot = if let Put::Random = rack.put {
            let share = self.with_stream(&[self.name(id), "put"], Stream::unit);
            slots[(share * slots.len() as f64) as usize]
        } else {
            let slots = slots.iter().copied();
            slots
                .min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap())
                .unwrap()
        };
        self.note_if(slot != slots[0], Usage::PutPassesFirstSlot);
        let key = match &rack.key {
            Some(key) => self.field(id, "key", key, Some(load)),
            None => Value::LoadType(self.load(load).load_type),
        };
        self.bookings.push(Booking {
            rack: id,
            load,
            slot,
            key,
            stage: Stage::Coming,
        });
    }

    /// A load is about to enter an element.
    pub(super) fn fill_slot(&mut self, id: ElementId, load: LoadId) {
        self.book_slot(id, load);
        if let Some(place) = self.booking(id, load, Stage::Coming) {
            self.bookings[place].stage = Stage::Stored;
        }
    }

    /// A load leaves an element by a route, or else is dropped.
    pub(super) fn empty_slot(&mut self, id: ElementId, load: LoadId, is_done: bool) {
        let Some(place) = self.booking(id, load, Stage::Stored) else {
            return;
        };
        self.bookings[place].stage = Stage::Gone;
        if is_done && self.is_measuring() {
            let key = self.name_of_key(&self.bookings[place].key);
            self.statistics.keys.entry((id, key)).or_default().done += 1.0;
        }
    }

    fn slot_at_end(&self, id: ElementId, load: LoadId, is_target: bool) -> Option<usize> {
        let stage = if is_target {
            Stage::Coming
        } else {
            Stage::Stored
        };
        Some(self.bookings[self.booking(id, load, stage)?].slot)
    }

    /// Where a vehicle stops for a load's slot, if this end of a route is that.
    pub(super) fn berth_at_slot(
        &self,
        terminal: &Terminal,
        id: ElementId,
        load: LoadId,
        is_target: bool,
    ) -> Option<Berth> {
        let Terminal::Slot { among, .. } = terminal else {
            return None;
        };
        let at = self.rack(id)?.slots[self.slot_at_end(id, load, is_target)?].at;
        self.note(Usage::VehicleGoesToSlot);
        if among.is_empty() {
            return Some(Berth { element: id, at });
        }
        Some(self.berth_at(self.network.nearest(&at)?))
    }

    /// Gives `slot` its value for a fleet that handles a load at an element.
    pub(super) fn bind_slot_at_end(
        &self,
        fleet: ElementId,
        id: ElementId,
        load: LoadId,
        is_target: bool,
    ) {
        let Some(local) = self.fleet(fleet).slot else {
            return;
        };
        let record = match self.slot_at_end(id, load, is_target) {
            Some(slot) => self.rack(id).unwrap().slots[slot].record.clone(),
            None => Value::Blank(Blank::of_name("slot")),
        };
        self.interpreter.borrow_mut().bind(local, record);
    }

    /// For each key that a rack has seen, by this name, its `stock` or its `coming`.
    pub(super) fn counts_by_key(
        &self,
        id: ElementId,
        state: State,
        name: impl Fn(&Value) -> String,
    ) -> BTreeMap<String, f64> {
        let mut counts = BTreeMap::new();
        for booking in self.bookings.iter().filter(|it| it.rack == id) {
            let is_counted = match state {
                State::Coming => booking.stage == Stage::Coming,
                _ => booking.stage == Stage::Stored && !self.has_called_from(id, booking.load),
            };
            *counts.entry(name(&booking.key)).or_default() += f64::from(u8::from(is_counted));
        }
        counts
    }

    fn has_called_from(&self, id: ElementId, load: LoadId) -> bool {
        let mut calls = self.calls.iter();
        calls.any(|call| {
            call.load == load && self.trip(call).0.from == id && self.load(load).at == Some(id)
        })
    }

    fn name_of_key(&self, key: &Value) -> String {
        match key {
            Value::LoadType(id) => self.model.load_types[id.index()].name.clone(),
            Value::Text(text) => text.to_string(),
            _ => key.number().unwrap().to_string(),
        }
    }

    /// Adds the tick that begins now to the sums of each key.
    pub(super) fn measure_stock(&mut self) {
        for (id, _) in self.elements() {
            for (key, count) in self.counts_by_key(id, State::Stock, |key| self.name_of_key(key)) {
                let sums = self.statistics.keys.entry((id, key)).or_default();
                sums.load_seconds += count * TICK.seconds();
                sums.seconds_in_stock += count.min(1.0) * TICK.seconds();
            }
        }
    }

    pub(super) fn results_by_key(&self) -> Vec<(String, Option<f64>)> {
        let seconds = (self.end() - self.warmup()).seconds();
        let mut results = Vec::new();
        for ((id, key), sums) in &self.statistics.keys {
            for (name, value) in [
                ("stock.mean", sums.load_seconds / seconds),
                ("done", sums.done),
                ("out_of_stock", 1.0 - sums.seconds_in_stock / seconds),
            ] {
                results.push((
                    format!("{}.by_key.{key}.{name}", self.name(*id)),
                    Some(value),
                ));
            }
        }
        results
    }
}
