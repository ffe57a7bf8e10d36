//! Sources that an event fires. They create at the event, in the middle of another element's move,
//! so that part of them lies in the world. The source takes the loads over when it is time for them
//! to leave.

use std::collections::VecDeque;

use diorama_ir::{self as ir, ElementId, Kind, LoadId, Timing, Value, WhenBlocked};

use super::load_factory::LoadFactory;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase};
use crate::world::World;

/// The triggers of a replication, and the events that they have yet to answer.
#[derive(Default)]
pub struct Triggers<'a> {
    /// For each element, up to the last source with `on`.
    all: Vec<Option<Box<Trigger<'a>>>>,
    /// The sources that are to create, each with the load of its event.
    firing: VecDeque<(ElementId, Option<LoadId>)>,
    /// Whether some source is making its loads.
    is_creating: bool,
}

/// The part of a source with `on` that creates its loads.
pub struct Trigger<'a> {
    spec: &'a ir::Source,
    factory: LoadFactory<'a>,
    batch: Option<BoundFormula<'a>>,
    /// How many more it may create.
    left: u64,
    /// The loads that it has created, and that the source has yet to offer.
    pub created: Vec<LoadId>,
    /// For each event that came off shift, or while it waited, the loads that were drawn then. They
    /// do not count yet.
    pub kept: VecDeque<Vec<LoadId>>,
}

impl<'a> Triggers<'a> {
    pub fn add(&mut self, source: ElementId, trigger: Trigger<'a>) {
        self.all.resize_with(source.index(), || None);
        self.all.push(Some(Box::new(trigger)));
    }

    /// Whether the source has an `on`, and has not reached its `limit`.
    pub fn may_fire(&self, source: ElementId) -> bool {
        self.get(source).is_some_and(|trigger| trigger.left > 0)
    }

    pub fn get(&self, source: ElementId) -> Option<&Trigger<'a>> {
        self.all.get(source.index())?.as_deref()
    }

    pub fn get_mut(&mut self, source: ElementId) -> Option<&mut Trigger<'a>> {
        self.all.get_mut(source.index())?.as_deref_mut()
    }
}

impl<'a> Trigger<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Source, world: &World) -> Trigger<'a> {
        Trigger {
            spec,
            factory: LoadFactory::of_source(id, spec, world),
            batch: BoundFormula::optional(id, "batch", &spec.batch, &world.kernel),
            left: spec.limit.unwrap_or(u64::MAX),
            created: Vec::new(),
            kept: VecDeque::new(),
        }
    }

    /// Draws the loads for one event, and creates them unless the source is off shift or waits.
    fn create(&mut self, id: ElementId, cause: Option<LoadId>, world: &mut World<'a, '_>) {
        let kernel = &mut world.kernel;
        if self.left == 0 || kernel.stop.is_some() {
            return;
        }
        bind_cause(id, cause, kernel);
        let batch = self
            .batch
            .as_mut()
            .map_or(1, |batch| batch.count(0, None, kernel));
        let count = u64::from(batch).min(self.left);
        let is_off_shift = self.spec.shift.is_some_and(|shift| !kernel.flag(shift));
        let is_waiting = self.spec.when_blocked == WhenBlocked::Wait && kernel.content(id) > 0;
        let must_keep = is_off_shift || is_waiting || !self.kept.is_empty();
        let mut loads = Vec::new();
        while (loads.len() as u64) < count && world.kernel.stop.is_none() {
            // Another source may have looked at an event of the last load.
            bind_cause(id, cause, &mut world.kernel);
            let load = self.factory.draw(world);
            self.left -= 1;
            if !must_keep {
                world.create_in_source(id, load);
            }
            loads.push(load);
        }
        if loads.is_empty() {
            return;
        }
        // Only the first need tell the source, which takes them all.
        if self.created.is_empty() && self.kept.is_empty() {
            world
                .kernel
                .events
                .schedule(world.kernel.now, creation_event(id));
        }
        if must_keep {
            self.kept.push_back(loads);
        } else {
            self.created.append(&mut loads);
        }
    }
}

/// The event at which a source creates loads, or takes over those of its trigger.
#[inline(always)]
pub fn creation_event(source: ElementId) -> EventKey {
    EventKey::new(Phase::CREATE, source.0, 0)
}

/// Sets what the source's formulas read as `cause`.
pub fn bind_cause(source: ElementId, load: Option<LoadId>, kernel: &mut Kernel) {
    if let Kind::Source(spec) = &kernel.model.elements[source.index()].kind
        && let Timing::On { cause, .. } = spec.timing
    {
        kernel
            .interpreter
            .get_mut()
            .bind(cause, load.map_or(Value::Missing, Value::Load));
    }
}

/// Has a source create the loads for an event, at once unless another source is creating.
pub fn fire_source(source: ElementId, cause: Option<LoadId>, world: &mut World) {
    create_together(world, |world| {
        world.triggers.firing.push_back((source, cause))
    });
}

/// Lets a source make its loads. The sources that those fire create when it has made them all.
#[inline(always)]
pub fn create_together<'a, 'w>(
    world: &mut World<'a, 'w>,
    make_loads: impl FnOnce(&mut World<'a, 'w>),
) {
    let is_nested = std::mem::replace(&mut world.triggers.is_creating, true);
    make_loads(world);
    if !is_nested && !world.triggers.firing.is_empty() {
        create_for_fired(world);
    }
    world.triggers.is_creating = is_nested;
}

fn create_for_fired(world: &mut World) {
    while let Some((source, cause)) = world.triggers.firing.pop_front() {
        // The trigger is lent out of the world, since its loads cause events in it.
        if let Some(mut trigger) = world.triggers.all[source.index()].take() {
            trigger.create(source, cause, world);
            world.triggers.all[source.index()] = Some(trigger);
        }
    }
}
