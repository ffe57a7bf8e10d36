//! Sources that an event fires.

use std::collections::VecDeque;

use diorama_ir::{ElementId, Kind, LoadId, Source, Timing, Value, WhenBlocked};

use super::World;
use super::usage::Usage;

impl World<'_> {
    pub(super) fn fire(&mut self, id: ElementId, source: &Source, cause: Option<LoadId>) {
        let Timing::On { when, .. } = &source.timing else {
            panic!("no event fires this source")
        };
        self.bind_cause(source, cause);
        if when
            .as_ref()
            .is_some_and(|when| !self.field(id, "when", when, cause).is_true())
        {
            return;
        }
        self.note_if(self.postponed.is_some(), Usage::SourceFiresSource);
        self.with_triggers_postponed(|world| {
            world.postponed.as_mut().unwrap().push_back((id, cause))
        });
    }

    fn bind_cause(&mut self, source: &Source, load: Option<LoadId>) {
        if let (Timing::On { cause, .. }, Some(load)) = (&source.timing, load) {
            self.interpreter.get_mut().bind(*cause, Value::Load(load));
        }
    }

    /// Lets a source make its loads. The sources that are fired meanwhile create afterwards, in that order.
    pub(super) fn with_triggers_postponed(&mut self, make_loads: impl FnOnce(&mut Self)) {
        if self.postponed.is_some() {
            return make_loads(self);
        }
        self.postponed = Some(VecDeque::new());
        make_loads(self);
        while let Some((id, cause)) = self.postponed.as_mut().unwrap().pop_front() {
            let Kind::Source(source) = self.kind(id) else {
                panic!("no source")
            };
            self.answer(id, source, cause);
        }
        self.postponed = None;
    }

    fn may_create(&self, id: ElementId, source: &Source) -> bool {
        let is_held =
            source.when_blocked == WhenBlocked::Wait && !self.state(id).waiting.is_empty();
        self.is_on(source.shift) && !is_held
    }

    /// Draws the loads of an event, and creates or keeps them.
    fn answer(&mut self, id: ElementId, source: &Source, cause: Option<LoadId>) {
        let is_kept = !self.may_create(id, source) || !self.state(id).source.kept.is_empty();
        let mut kept = Vec::new();
        self.bind_cause(source, cause);
        for _ in 0..self.batch_size(id, source) {
            self.note(if is_kept {
                Usage::FiredLoadsAreKept
            } else {
                Usage::SourceIsFired
            });
            self.bind_cause(source, cause);
            let load = self.draw_for_source(id, source);
            if is_kept {
                kept.push(load);
            } else {
                self.create_fired_load(id, load);
            }
        }
        if !kept.is_empty() {
            self.state_mut(id).source.kept.push_back(kept);
        }
    }

    fn create_fired_load(&mut self, id: ElementId, load: LoadId) {
        self.state_mut(id).waiting.push(load);
        self.create(id, load);
    }

    pub(super) fn create_kept_loads(&mut self, id: ElementId, source: &Source) -> bool {
        let mut has_created = false;
        while self.may_create(id, source)
            && let Some(loads) = self.state_mut(id).source.kept.pop_front()
        {
            self.with_triggers_postponed(|world| {
                for load in loads {
                    world.create_fired_load(id, load);
                }
            });
            has_created = true;
        }
        has_created
    }

    /// Fired loads can leave from step 4 on.
    pub(super) fn release_fired_loads(&mut self) -> bool {
        let mut has_released = false;
        for (id, _) in self.sources() {
            for load in self.state(id).waiting.clone() {
                if self.load(load).ready.is_none() {
                    self.make_ready(id, load);
                    has_released = true;
                }
            }
        }
        has_released
    }
}
