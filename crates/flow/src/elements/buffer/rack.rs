//! What a rack has beyond a buffer: which load has which slot, and its stock by key.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, Blank, ElementId, LoadId, Time, Value};
use foldhash::HashMap;

use super::put_away::PutAway;
use crate::elements::tally::key_text;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::stats::{TimeWeighted, Window, count, ratio};
use crate::kernel::stock::KeyStock;
use crate::observe::results::Fields;
use crate::observe::snapshot::{LoadPosition, MAX_SLOTS_LISTED, Viewer};
use crate::plan::Plan;

/// The most keys that one rack may see.
const MAX_KEYS: usize = 1_000_000;

/// The slots of all racks. They lie in the world, since fleets ask for them too. No order of any map
/// here shows.
pub struct Racks<'a> {
    all: HashMap<ElementId, Rack<'a>>,
    /// What `slot` is at an end that is no rack.
    nowhere: Value,
}

/// The slots of one rack.
pub struct Rack<'a> {
    id: ElementId,
    spec: &'a ir::Rack,
    put_away: PutAway<'a>,
    key: Option<BoundFormula<'a>>,
    /// The loads that are in it, and those that are to come. One that moves within it is in both.
    stored: HashMap<LoadId, Address>,
    coming: HashMap<LoadId, Address>,
    /// The load in each of the slots that a snapshot lists.
    listed: Vec<Option<LoadId>>,
    /// 1 while no slot is free.
    full: TimeWeighted,
}

/// A load's slot, and the place of its key among those of the rack.
#[derive(Clone, Copy)]
struct Address {
    slot: u32,
    key: u32,
}

impl<'a> Racks<'a> {
    pub fn new(plan: &Plan<'a>, kernel: &mut Kernel) -> Racks<'a> {
        let mut all = HashMap::default();
        for (id, element) in plan.elements() {
            if let Some(spec) = element.rack() {
                all.insert(id, Rack::new(id, spec, kernel));
            }
        }
        Racks {
            all,
            nowhere: Value::Blank(Blank::of_name("slot")),
        }
    }

    #[inline]
    pub fn get(&self, id: ElementId) -> Option<&Rack<'a>> {
        self.all.get(&id)
    }

    #[inline]
    pub fn get_mut(&mut self, id: ElementId) -> Option<&mut Rack<'a>> {
        self.all.get_mut(&id)
    }

    /// What a fleet reads as `slot`, when it picks a load up at an element or sets it down there.
    pub fn record(&self, id: ElementId, load: LoadId, is_coming: bool) -> Value {
        let record = self.get(id).and_then(|rack| {
            let slot = rack.slot_of(load, is_coming)?;
            Some(&rack.spec.slots[slot as usize].record)
        });
        record.unwrap_or(&self.nowhere).clone()
    }

    pub fn restart_results(&mut self, now: Time) {
        for rack in self.all.values_mut() {
            rack.full.restart(now);
        }
    }
}

impl<'a> Rack<'a> {
    fn new(id: ElementId, spec: &'a ir::Rack, kernel: &mut Kernel) -> Rack<'a> {
        kernel.status[id.index()].free = spec.slots.len() as u32;
        Rack {
            id,
            spec,
            put_away: PutAway::new(id, spec, kernel),
            key: BoundFormula::optional(id, "key", &spec.key, kernel),
            stored: HashMap::default(),
            coming: HashMap::default(),
            listed: vec![None; spec.slots.len().min(MAX_SLOTS_LISTED)],
            full: TimeWeighted::default(),
        }
    }

    /// The slot that a load is in, or that is kept for it.
    pub fn slot_of(&self, load: LoadId, is_coming: bool) -> Option<u32> {
        let loads = if is_coming {
            &self.coming
        } else {
            &self.stored
        };
        Some(loads.get(&load)?.slot)
    }

    pub fn has_slot_for(&mut self, load: LoadId, kernel: &mut Kernel) -> bool {
        self.put_away.first_for(load, kernel).is_some()
    }

    pub fn has_free_slot(&self) -> bool {
        self.put_away.free.count() > 0
    }

    fn stock<'k>(&self, address: Address, kernel: &'k mut Kernel) -> &'k mut KeyStock {
        &mut kernel.stocks.of(self.id)[address.key as usize]
    }

    fn count_free_slots(&mut self, kernel: &mut Kernel) {
        let free = self.spec.slots.len() - self.stored.len() - self.coming.len();
        kernel.status[self.id.index()].free = free as u32;
        self.full.set(kernel.now, u32::from(free == 0));
    }

    /// Gives a load that is to come its slot, unless it has one. If none fits, the run stops.
    pub fn keep_slot(&mut self, load: LoadId, kernel: &mut Kernel) {
        if self.coming.contains_key(&load) {
            return;
        }
        let Some(slot) = self.put_away.take_for(load, kernel) else {
            return self.refuse(load, kernel);
        };
        let key = match &mut self.key {
            Some(key) => key.key(load, kernel),
            None => Value::LoadType(kernel.loads[load].load_type),
        };
        let entry = kernel.stocks.of(self.id).entry(key);
        let key = entry.index();
        entry.or_default().coming += 1;
        if let Some(field) = self.key.as_ref().filter(|_| key >= MAX_KEYS) {
            field.refuse(
                "this gives more than a million keys; use a coarser one",
                kernel,
            );
        }
        let key = key as u32;
        self.coming.insert(load, Address { slot, key });
        self.count_free_slots(kernel);
    }

    #[cold]
    fn refuse(&self, load: LoadId, kernel: &mut Kernel) {
        let load = &kernel.loads[load];
        let element = &kernel.model.elements[self.id.index()];
        let message = format!(
            "{} {} fits no free slot of `{}`",
            kernel.model.load_types[load.load_type.index()].name,
            load.number,
            element.name
        );
        let span = self
            .spec
            .fits
            .as_ref()
            .map_or(element.span, |fits| fits.span);
        let help = "it is one of the `initial` loads, or a rule has changed it on its way in";
        let stop = Diagnostic::error(Code::NoSlot, message).label(span, "");
        kernel.halt(stop.help(help));
    }

    /// Frees the slot of a load that will not come after all.
    pub fn cancel_slot(&mut self, load: LoadId, kernel: &mut Kernel) {
        if let Some(address) = self.coming.remove(&load) {
            self.stock(address, kernel).coming -= 1;
            self.put_away.free.insert(address.slot);
            self.count_free_slots(kernel);
        }
    }

    /// Puts a load into its slot, which it gets now if it has none.
    pub fn store(&mut self, load: LoadId, kernel: &mut Kernel) {
        self.keep_slot(load, kernel);
        let Some(address) = self.coming.remove(&load) else {
            return;
        };
        let now = kernel.now;
        let stock = self.stock(address, kernel);
        stock.coming -= 1;
        stock.raise(now);
        self.stored.insert(load, address);
        self.list(address, Some(load));
    }

    fn list(&mut self, address: Address, load: Option<LoadId>) {
        if let Some(listed) = self.listed.get_mut(address.slot as usize) {
            *listed = load;
        }
    }

    /// Takes a load out of the stock. It keeps its slot.
    pub fn withdraw(&mut self, load: LoadId, kernel: &mut Kernel) {
        let now = kernel.now;
        if let Some(&address) = self.stored.get(&load) {
            self.stock(address, kernel).lower(now);
        }
    }

    /// Frees the slot of a withdrawn load, which leaves by a route if it `is_done`.
    pub fn release(&mut self, load: LoadId, is_done: bool, kernel: &mut Kernel) {
        if let Some(address) = self.stored.remove(&load) {
            self.stock(address, kernel).done += u64::from(is_done);
            self.put_away.free.insert(address.slot);
            self.list(address, None);
            self.count_free_slots(kernel);
        }
    }

    pub fn show(&self, viewer: &mut Viewer) {
        for (load, slot) in self.listed.iter().zip(0..) {
            if let Some(load) = *load {
                viewer.load(load, LoadPosition::Slot(slot));
            }
        }
    }

    /// Its results beyond those of a buffer.
    pub fn results(&self, window: Window, plan: &Plan, kernel: &mut Kernel) -> Fields {
        let end = window.end;
        let slots = self.spec.slots.len() as f64;
        let wip = kernel.occupancies[self.id.index()].wip;
        let fill = Value::record([
            ("mean", window.share(wip.area(end) / slots)),
            ("max", ratio(wip.max(end).into(), slots)),
        ]);
        // Keys that are numbers sort by those, and others by their text.
        let keys = kernel.stocks.of(self.id).iter();
        let mut keys: Vec<_> = keys
            .map(|(key, stock)| ((key.number(), key_text(key, plan)), stock))
            .collect();
        keys.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let by_key = keys.into_iter().map(|((_, text), key)| {
            let mean = window.share(key.stock.area(end));
            let without = window.length().0 as f64 - key.in_stock.area(end);
            let figures = Value::record([
                ("stock", Value::record([("mean", mean)])),
                ("done", count(key.done)),
                ("out_of_stock", window.share(without)),
            ]);
            (text, figures)
        });
        vec![
            ("fill", fill),
            ("full", window.share(self.full.area(end))),
            ("by_key", Value::record(by_key)),
        ]
    }
}
