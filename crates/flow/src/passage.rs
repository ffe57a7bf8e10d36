//! The books that are kept for every element: what is in it, who waits for it, and its live state.

use diorama_formula::Signal;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, EventKind, LoadId, Model, Time};

use super::plan::{Exits, LinkId, Way};
use super::world::World;
use crate::TraceEvent;
use crate::TraceRow;
use crate::stats::{Durations, Level};

/// A load that enters touches only the first cache line, which ends before `waiters`.
#[repr(C, align(64))]
pub struct Passage {
    pub wip: Level,
    /// It takes any load while it holds fewer than this.
    pub room: u32,
    /// Whether the element itself must be asked, when `room` does not say yes.
    pub is_choosy: bool,
    /// Whether a rule, a condition or the trace takes notice of it.
    pub is_observed: bool,
    pub is_awake: bool,
    /// Its shortcut, if it has just one.
    pub only_way: Option<Way>,
    /// For an element with weighted routes.
    luck: Option<Box<Stream>>,
    /// The links into it whose senders are to be woken when it may take a load again.
    waiters: Vec<LinkId>,
    pub stay: Durations,
}

impl Passage {
    pub fn new(exits: &Exits, luck: impl FnOnce() -> Stream, is_observed: bool) -> Passage {
        let (wip, stay, waiters) = Default::default();
        let luck = exits.is_weighted.then(|| Box::new(luck()));
        let only_way = exits.way_for(0.0).filter(|_| !exits.is_weighted);
        Passage {
            wip,
            stay,
            room: 0,
            is_choosy: true,
            is_observed,
            is_awake: false,
            waiters,
            luck,
            only_way,
        }
    }

    /// For an element that takes any load while it holds fewer than `capacity`.
    pub fn set_capacity(&mut self, capacity: Option<u32>) {
        self.room = capacity.unwrap_or(u32::MAX);
        self.is_choosy = false;
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.wip.get() < self.room
    }

    #[inline(always)]
    fn count_leaving(&mut self, now: Time, entered: Time) {
        self.wip.lower(now);
        self.stay.record(now - entered);
    }

    #[inline(always)]
    pub fn draw_luck(&mut self) -> Option<f64> {
        self.luck.as_deref_mut().map(Stream::unit)
    }
}

/// Live state other than `content`.
#[derive(Clone, Default)]
pub struct Status {
    /// A gate is open, a shift is on, a sensor is covered; anything else is down.
    pub flag: bool,
    pub is_blocked: bool,
    pub free: u32,
    /// The loads that vehicles are to bring.
    pub expected: u32,
}

pub struct Total {
    pub wip: Level,
    pub created: u64,
    pub dropped: u64,
    /// Less what has been unpacked, which may have been packed in the warm-up.
    pub packed: i64,
    pub ends_when_empty: bool,
    /// The last `load.id` of each line.
    pub numbers: Vec<u64>,
    pub serials: u64,
}

impl Total {
    pub fn new(model: &Model) -> Total {
        let ends_when_empty = model.run.duration.is_none();
        let numbers = vec![0; model.elements.len()];
        Total {
            wip: Level::default(),
            created: 0,
            dropped: 0,
            packed: 0,
            ends_when_empty,
            numbers,
            serials: 0,
        }
    }

    #[inline(always)]
    pub fn count_creation(&mut self, now: Time) {
        self.created += 1;
        self.wip.raise(now);
    }
}

impl World<'_, '_> {
    #[inline(always)]
    pub fn enter(&mut self, element: ElementId, load: LoadId) {
        self.loads[load].entered = self.now;
        let passage = &mut self.passages[element.index()];
        passage.wip.raise(self.now);
        if passage.is_observed {
            self.observe(element, EventKind::Enter, Some(load));
        }
    }

    #[inline(always)]
    pub fn leave(&mut self, element: ElementId, load: LoadId) {
        let passage = &mut self.passages[element.index()];
        passage.count_leaving(self.now, self.loads[load].entered);
        if passage.is_observed {
            self.observe(element, EventKind::Leave, Some(load));
        }
    }

    /// For a load that has found its way clear, so that nobody looks on. Its place is then free.
    #[inline(always)]
    pub fn slip_away(&mut self, element: ElementId, load: LoadId) {
        let passage = &mut self.passages[element.index()];
        passage.count_leaving(self.now, self.loads[load].entered);
        if !passage.waiters.is_empty() {
            self.offer_room(element);
        }
    }

    /// Counts a load that did not come by a route.
    pub fn appear(&mut self, element: ElementId) {
        self.passages[element.index()].wip.raise(self.now);
        self.signal(Signal::Element(element));
    }

    /// Stops counting a load that did not leave by an ordinary route.
    pub fn vanish(&mut self, element: ElementId) {
        self.passages[element.index()].wip.lower(self.now);
        self.signal(Signal::Element(element));
    }

    #[inline(always)]
    pub fn happen(&mut self, element: ElementId, happening: EventKind, load: Option<LoadId>) {
        if self.passages[element.index()].is_observed {
            self.observe(element, happening, load);
        }
    }

    #[inline(never)]
    fn observe(&mut self, element: ElementId, happening: EventKind, load: Option<LoadId>) {
        self.trace(element, happening.into(), load);
        if matches!(happening, EventKind::Enter | EventKind::Leave) {
            self.signal(Signal::Element(element));
        }
        self.tell_listeners(element, happening, load);
    }

    pub fn trace(&mut self, element: ElementId, event: TraceEvent, load: Option<LoadId>) {
        if let Some(trace) = &mut self.watch.trace
            && self.stop.is_none()
        {
            let load =
                load.map(|load| (self.loads.details(load).serial, self.loads[load].load_type));
            trace(TraceRow {
                time: self.now,
                load,
                element,
                event,
            });
        }
    }

    pub fn set_flag(&mut self, element: ElementId, flag: bool) {
        if std::mem::replace(&mut self.status[element.index()].flag, flag) != flag {
            self.signal(Signal::Element(element));
        }
    }

    pub fn flag(&self, element: ElementId) -> bool {
        self.status[element.index()].flag
    }

    /// From now on the load may leave `sender`.
    #[inline(always)]
    pub fn make_ready(&mut self, sender: ElementId, load: LoadId) {
        let load = &mut self.loads[load];
        load.ready = self.now;
        if let Some(luck) = self.passages[sender.index()].draw_luck() {
            load.luck = luck;
            load.choice = LinkId::NONE;
        }
    }

    /// Makes a load ready, and gives its way if it can take that at once. Most loads can, and they then need not line
    /// up for a turn. With `is_first`, no other load of the model is waiting for one.
    #[inline(always)]
    pub fn way_clear_for(
        &mut self,
        sender: ElementId,
        load: LoadId,
        is_first: bool,
    ) -> Option<Way> {
        let passage = &self.passages[sender.index()];
        let is_unhindered = is_first & !passage.is_observed & !self.agenda.is_any_due(self.now);
        let is_open =
            |way: &Way, world: &World| is_unhindered && world.passages[way.to.index()].has_room();
        let only_way = passage.only_way;
        if let Some(way) = only_way.filter(|way| is_open(way, self)) {
            return Some(way);
        }
        self.make_ready(sender, load);
        if only_way.is_some() {
            return None;
        }
        self.plan.exits[sender.index()]
            .way_for(self.loads[load].luck)
            .filter(|way| is_open(way, self))
    }

    #[inline(always)]
    pub fn wake(&mut self, sender: ElementId) {
        if !std::mem::replace(&mut self.passages[sender.index()].is_awake, true) {
            self.awake.push(sender);
        }
    }

    /// Spares a turn that could only end in waiting.
    #[inline(always)]
    pub fn wake_or_wait(&mut self, sender: ElementId) {
        let is_full = |target: &Passage| !(target.has_room() | target.is_choosy);
        match self.passages[sender.index()].only_way {
            Some(Way { link, to }) if is_full(&self.passages[to.index()]) => {
                self.wait_for(link, to)
            }
            _ => self.wake(sender),
        }
    }

    #[inline(always)]
    pub fn wait_for(&mut self, link: LinkId, target: ElementId) {
        if !std::mem::replace(&mut self.is_waiting[link.index()], true) {
            self.passages[target.index()].waiters.push(link);
        }
    }

    /// Wakes those who wait for `target`. A gate that is woken passes it on.
    #[inline(always)]
    pub fn offer_room(&mut self, target: ElementId) {
        while let Some(link) = self.passages[target.index()].waiters.pop() {
            self.is_waiting[link.index()] = false;
            self.wake(self.plan.link(link).from);
        }
    }
}
