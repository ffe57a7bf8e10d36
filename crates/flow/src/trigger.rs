//! Sources that an event fires. They create at the event, in the middle of another element's move, so that part of
//! them lies in the world. The source takes the loads over when it is time for them to leave.

use std::collections::VecDeque;

use diorama_formula::Bindings;
use diorama_ir::{self as ir, ElementId, Kind, LoadId, Timing, Value, WhenBlocked};

use super::field::Field;
use super::loads::Maker;
use super::source::Source;
use super::world::World;

#[derive(Default)]
pub struct Triggers<'a> {
    /// For each element, up to the last source with `on`.
    all: Vec<Option<Box<Trigger<'a>>>>,
    /// The sources that are to create, each with the load of its event.
    firing: VecDeque<(ElementId, Option<LoadId>)>,
    /// Whether some source is making its loads.
    is_creating: bool,
}

pub struct Trigger<'a> {
    spec: &'a ir::Source,
    maker: Maker<'a>,
    batch: Option<Field<'a>>,
    /// How many more it may create.
    left: u64,
    /// Those that it has created, and that the source has yet to offer.
    pub created: Vec<LoadId>,
    /// For each event that came off shift, or while it waited, the loads that were drawn then. They do not count yet.
    pub kept: VecDeque<Vec<LoadId>>,
}

impl<'a> Triggers<'a> {
    pub fn get(&self, source: ElementId) -> Option<&Trigger<'a>> {
        self.all.get(source.index())?.as_deref()
    }

    pub fn get_mut(&mut self, source: ElementId) -> Option<&mut Trigger<'a>> {
        self.all.get_mut(source.index())?.as_deref_mut()
    }
}

impl<'a> World<'a, '_> {
    pub fn add_trigger(&mut self, id: ElementId, spec: &'a ir::Source) {
        let trigger = Trigger {
            spec,
            maker: Maker::of_source(id, spec, self),
            batch: Field::optional(id, "batch", &spec.batch, self),
            left: spec.limit.unwrap_or(u64::MAX),
            created: Vec::new(),
            kept: VecDeque::new(),
        };
        self.triggers.all.resize_with(id.index(), || None);
        self.triggers.all.push(Some(Box::new(trigger)));
    }

    pub fn may_fire(&self, source: ElementId) -> bool {
        self.triggers
            .get(source)
            .is_some_and(|trigger| trigger.left > 0)
    }

    /// Sets what the source's formulas read as `cause`.
    pub fn bind_cause(&mut self, source: ElementId, load: Option<LoadId>) {
        if let Kind::Source(spec) = &self.plan.element(source).kind
            && let Timing::On { cause, .. } = spec.timing
        {
            self.machine
                .bind(cause, load.map_or(Value::Missing, Value::Load));
        }
    }

    pub fn fire(&mut self, source: ElementId, cause: Option<LoadId>) {
        self.in_one_go(|world| world.triggers.firing.push_back((source, cause)));
    }

    /// Lets a source make its loads. The sources that those fire create when it has made them all.
    #[inline(always)]
    pub fn in_one_go(&mut self, make_loads: impl FnOnce(&mut Self)) {
        let is_nested = std::mem::replace(&mut self.triggers.is_creating, true);
        make_loads(self);
        if !is_nested && !self.triggers.firing.is_empty() {
            self.answer_events();
        }
        self.triggers.is_creating = is_nested;
    }

    fn answer_events(&mut self) {
        while let Some((source, cause)) = self.triggers.firing.pop_front() {
            if let Some(mut trigger) = self.triggers.all[source.index()].take() {
                self.create_at_event(source, &mut trigger, cause);
                self.triggers.all[source.index()] = Some(trigger);
            }
        }
    }

    fn create_at_event(&mut self, id: ElementId, trigger: &mut Trigger<'a>, cause: Option<LoadId>) {
        if trigger.left == 0 || self.stop.is_some() {
            return;
        }
        self.bind_cause(id, cause);
        let subject = Bindings::default();
        let count = trigger
            .batch
            .as_mut()
            .map_or(1, |batch| batch.count(0, subject, self).into())
            .min(trigger.left);
        let is_off_shift = trigger.spec.shift.is_some_and(|shift| !self.flag(shift));
        let is_waiting = trigger.spec.when_blocked == WhenBlocked::Wait
            && self.passages[id.index()].wip.get() > 0;
        let must_keep = is_off_shift || is_waiting || !trigger.kept.is_empty();
        let mut loads = Vec::new();
        while (loads.len() as u64) < count && self.stop.is_none() {
            // Another source may have looked at an event of the last load.
            self.bind_cause(id, cause);
            let load = trigger.maker.draw(self);
            trigger.left -= 1;
            if !must_keep {
                self.bear(id, load);
            }
            loads.push(load);
        }
        if loads.is_empty() {
            return;
        }
        // Only the first need tell the source, which takes them all.
        if trigger.created.is_empty() && trigger.kept.is_empty() {
            self.agenda.schedule(self.now, Source::alarm(id));
        }
        if must_keep {
            trigger.kept.push_back(loads)
        } else {
            trigger.created.append(&mut loads)
        }
    }
}
