//! Sources, and the making of loads.

use std::collections::{HashMap, VecDeque};

use diorama_engine::TraceEvent;
use diorama_formula::random::Stream;
use diorama_ir::{
    ElementId, EventKind, Formula, Kind, LoadId, LoadTypeId, Source, Time, Timing, Value,
    WhenBlocked,
};

use super::attributes::Attributes;
use super::formulas::Keys;
use super::{Load, TICK, World};

/// What a source keeps between arrivals.
#[derive(Default)]
pub struct SourceState {
    /// The time on shift that is left until the next arrival.
    pub gap_left: Option<Time>,
    /// If that gap reads `steps`, the time up to which it has followed them.
    pub gap_scaled: Option<Time>,
    /// The loads that events have drawn, and that do not yet count as created.
    pub kept: VecDeque<Vec<LoadId>>,
    pub arrivals: usize,
    /// The random streams as they were before a saturated source drew its next load.
    pub streams_before_draw: HashMap<Vec<String>, Stream>,
    drawn: u64,
}

impl<'m> World<'m> {
    pub(super) fn sources(&self) -> impl Iterator<Item = (ElementId, &'m Source)> + use<'m> {
        self.elements().filter_map(|(id, kind)| {
            if let Kind::Source(source) = kind {
                Some((id, &**source))
            } else {
                None
            }
        })
    }

    pub(super) fn prepare_sources(&mut self) {
        for (id, source) in self.sources() {
            self.state_mut(id).source.gap_left = match &source.timing {
                Timing::Saturated => Some(Time::ZERO),
                Timing::Every { first, .. } => Some(*first),
                Timing::Arrivals(table) => table.times.first().copied(),
                Timing::On { .. } => None,
                Timing::Rate(_) => panic!("Poisson arrivals are not whole ticks"),
            };
        }
    }

    pub(super) fn count_down_sources(&mut self) {
        for (id, source) in self.sources() {
            if self.is_on(source.shift)
                && let Some(left) = &mut self.state_mut(id).source.gap_left
            {
                *left = *left - TICK;
            }
            // The next load of a saturated source has not waited while that was off shift.
            if let (Timing::Saturated, Some(&load)) =
                (&source.timing, self.state(id).waiting.first())
                && !self.is_on(source.shift)
            {
                self.load_mut(load).ready = Some(self.now + TICK);
            }
        }
    }

    pub(super) fn create_loads(&mut self) -> bool {
        let mut has_created = false;
        for (id, source) in self.sources() {
            while self.is_on(source.shift)
                && self
                    .state_mut(id)
                    .source
                    .gap_left
                    .take_if(|left| *left == Time::ZERO)
                    .is_some()
            {
                self.arrive(id, source);
                has_created = true;
            }
            has_created |= self.create_kept_loads(id, source);
        }
        self.release_fired_loads() || has_created
    }

    fn arrive(&mut self, id: ElementId, source: &Source) {
        let is_spent = source.limit == Some(self.state(id).source.drawn);
        if let Timing::Saturated = source.timing {
            let streams = self.streams.borrow().clone();
            self.state_mut(id).source.streams_before_draw = streams;
        }
        let state = &mut self.state_mut(id).source;
        state.arrivals += 1;
        state.gap_scaled = None;
        self.with_triggers_postponed(|world| {
            for _ in 0..world.batch_size(id, source) {
                let load = world.draw_for_source(id, source);
                world.state_mut(id).waiting.push(load);
                if !matches!(source.timing, Timing::Saturated) {
                    world.create(id, load);
                }
                world.make_ready(id, load);
            }
        });
        if !is_spent && (!waits_for_loads_to_leave(source) || self.state(id).waiting.is_empty()) {
            self.start_gap(id, source);
        }
    }

    /// How many loads come at once, within the `limit`.
    pub(super) fn batch_size(&self, id: ElementId, source: &Source) -> u64 {
        let batch = source
            .batch
            .as_ref()
            .map_or(1.0, |batch| self.number(id, "batch", batch, None)) as u64;
        source.limit.map_or(batch, |limit| {
            batch.min(limit - self.state(id).source.drawn)
        })
    }

    pub(super) fn draw_for_source(&mut self, id: ElementId, source: &Source) -> LoadId {
        self.state_mut(id).source.drawn += 1;
        self.draw_load(id, &source.load, &source.attributes)
    }

    /// A load's creation is its `enter` at the source.
    pub(super) fn create(&mut self, id: ElementId, load: LoadId) {
        self.count_as_created(id, load);
        self.announce(id, EventKind::Enter, Some(load));
    }

    pub(super) fn source_offers(&self, id: ElementId, source: &Source) -> Option<LoadId> {
        let is_resting = matches!(source.timing, Timing::Saturated) && !self.is_on(source.shift);
        self.uncalled(id)
            .next()
            .filter(|load| !is_resting && self.load(*load).ready.is_some())
    }

    pub(super) fn leave_source(&mut self, id: ElementId, source: &Source, load: LoadId) {
        self.leave_line(id, load);
        match source.timing {
            _ if !self.state(id).waiting.is_empty() => {}
            Timing::Saturated => self.arrive(id, source),
            _ if waits_for_loads_to_leave(source) => self.start_gap(id, source),
            _ => {}
        }
    }

    pub(super) fn drop_at_source(&mut self) -> bool {
        self.drop_what_is_left(false)
    }

    pub(super) fn drop_at_source_that_takes(&mut self) -> bool {
        self.drop_what_is_left(true)
    }

    fn drop_what_is_left(&mut self, with_take: bool) -> bool {
        let has_take = |id| {
            let mut routes = self.model.routes.iter();
            routes.any(|route| route.from == id && route.take.is_some())
        };
        let mut dropping = self.sources().filter(|(id, source)| {
            source.when_blocked == WhenBlocked::Drop && has_take(*id) == with_take
        });
        let stuck = dropping.find_map(|(id, _)| Some((id, self.uncalled(id).next()?)));
        stuck
            .inspect(|(id, load)| self.drop_load(*id, *load))
            .is_some()
    }

    pub(super) fn draw_load(
        &mut self,
        creator: ElementId,
        load_type: &Formula,
        with: &Attributes,
    ) -> LoadId {
        let Value::LoadType(load_type) = self.field(creator, "load", load_type, None) else {
            panic!("no load type")
        };
        let load = self.new_load(creator, load_type);
        self.draw_attributes(load, with);
        load
    }

    pub(super) fn new_load(&mut self, creator: ElementId, load_type: LoadTypeId) -> LoadId {
        let line = self.line_of(creator);
        self.loads.push(Load {
            number: 1 + self
                .loads
                .iter()
                .filter(|load| line.contains(&load.creator))
                .count(),
            creator,
            load_type,
            created: self.now,
            attributes: vec![None; self.model.attributes.len()],
            contents: Vec::new(),
            at: None,
            entered: self.now,
            ready: None,
            route_draw: 0.0,
            rank: Keys::default(),
            ticket: 0,
            batch_key: None,
            visits: Vec::new(),
            dwell_ends: self.now,
            patience_ends: None,
            has_begun: false,
            interrupted_work: None,
        });
        LoadId(self.loads.len() as u32 - 1)
    }

    /// The elements that routes join to this one, in either direction.
    fn line_of(&self, start: ElementId) -> Vec<ElementId> {
        let mut line = vec![start];
        while let Some(route) = self
            .model
            .routes
            .iter()
            .find(|route| line.contains(&route.from) != line.contains(&route.to))
        {
            line.extend([route.from, route.to]);
        }
        line
    }

    pub(super) fn count_as_created(&mut self, id: ElementId, load: LoadId) {
        let now = self.now;
        let new = self.load_mut(load);
        new.created = now;
        new.entered = now;
        new.at = Some(id);
        self.count(Some(id), "created");
        self.count(None, "created");
        self.record(id, TraceEvent::Create, Some(load));
    }
}

fn waits_for_loads_to_leave(source: &Source) -> bool {
    matches!(source.timing, Timing::Saturated) || source.when_blocked == WhenBlocked::Wait
}
