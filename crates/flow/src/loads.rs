//! The loads of a replication, in a slab, and how they come into being and leave it.

use std::collections::TryReserveError;
use std::ops::{Index, IndexMut};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{
    AttributeDraw, AttributeId, ElementId, Formula, LoadId, LoadTypeId, Model, Source, Time, Value,
};

use super::field::Field;
use super::foresight::fetch;
use super::memory::{BYTES_PER_LOAD, LoadMemory};
use super::plan::LinkId;
use super::world::World;
use crate::TraceEvent;

/// Those that are drawn but not created yet, and those that are made while the run stops, need room too.
const SPARE_LOADS: usize = 1024;
/// Room is made so many loads ahead, so that the step in hand can end if there is none.
const SPARE_SLOTS: usize = 4;
/// The attributes of one load in so many are measured.
const SAMPLE_INTERVAL: usize = 64;

/// It fills one cache line.
#[derive(Clone)]
#[repr(align(64))]
pub struct Load {
    pub created: Time,
    /// When it came into its present element.
    pub entered: Time,
    /// Since when it could leave.
    pub ready: Time,
    /// Its draw among weighted routes, from 0 up to 1.
    pub luck: f64,
    /// What a model reads as `load.id`.
    pub number: u64,
    pub load_type: LoadTypeId,
    /// The weighted route that it waits for.
    pub choice: LinkId,
    /// In a waiting line.
    pub behind: LoadId,
}

/// What most moves do not touch.
#[derive(Clone, Default)]
pub struct Details {
    pub contents: Vec<LoadId>,
    /// Its number in the trace.
    pub serial: u64,
    /// Its key in a sorted waiting line.
    pub turn: (u64, u64),
    /// When its patience ends.
    pub deadline: Time,
}

pub struct Loads {
    slab: Vec<Load>,
    /// Up to the last load that has needed any.
    details: Vec<Details>,
    /// A run of `stride` values for each load.
    attributes: Vec<Value>,
    stride: usize,
    free: Vec<LoadId>,
    /// Those that others carry at the moment.
    pub carried: u64,
    memory: LoadMemory,
    /// How many there is room for.
    capacity: usize,
}

impl Loads {
    pub fn new(model: &Model) -> Loads {
        Loads {
            slab: Vec::new(),
            details: Vec::new(),
            attributes: Vec::new(),
            stride: model.attributes.len(),
            free: Vec::new(),
            carried: 0,
            memory: LoadMemory::new(model),
            capacity: 0,
        }
    }

    /// How long the slab is to be for this capacity. It is aligned, and so is copied when it grows; its last growth is
    /// therefore made while it is still small.
    fn slots_for(&self, capacity: usize) -> usize {
        let most = self.memory.most_loads() + SPARE_LOADS;
        match capacity {
            _ if capacity <= self.slab.capacity() => self.slab.capacity(),
            _ if capacity > most / 4 && capacity < most => most,
            _ if capacity < most => 2 * capacity,
            _ => capacity,
        }
    }

    /// What it takes with this capacity.
    fn bytes_for(&self, capacity: usize) -> usize {
        capacity * self.memory.bytes_per_load()
            + (self.slots_for(capacity) - capacity) * size_of::<Load>()
    }

    fn reserve(&mut self, capacity: usize) -> Result<(), TryReserveError> {
        let count = self.slab.len();
        self.slab
            .try_reserve_exact(self.slots_for(capacity) - count)?;
        if self.memory.has_details {
            self.details
                .try_reserve_exact(capacity - self.details.len())?;
        }
        self.attributes
            .try_reserve_exact((capacity - count) * self.stride)?;
        self.capacity = capacity;
        Ok(())
    }

    pub fn details(&self, load: LoadId) -> &Details {
        static NONE: Details = Details {
            contents: Vec::new(),
            serial: 0,
            turn: (0, 0),
            deadline: Time::ZERO,
        };
        self.details.get(load.index()).unwrap_or(&NONE)
    }

    pub fn details_mut(&mut self, load: LoadId) -> &mut Details {
        if self.details.len() <= load.index() {
            self.details.resize_with(self.slab.len(), Details::default);
        }
        &mut self.details[load.index()]
    }

    pub fn attribute(&self, load: LoadId, attribute: AttributeId) -> Option<&Value> {
        Some(&self.attributes[load.index() * self.stride + attribute.index()])
            .filter(|value| !matches!(value, Value::Missing))
    }

    pub fn set_attribute(&mut self, load: LoadId, attribute: AttributeId, value: Value) {
        self.attributes[load.index() * self.stride + attribute.index()] = value;
    }

    #[inline(always)]
    pub fn fetch(&self, load: LoadId) {
        fetch(self.slab.as_ptr().wrapping_add(load.index()), 1);
    }

    pub fn alive(&self) -> usize {
        self.slab.len() - self.free.len()
    }

    /// Frees a load and all that it carries.
    #[inline(always)]
    fn discard(&mut self, load: LoadId) {
        self.free.push(load);
        if self.carried > 0 {
            self.discard_contents(load);
        }
    }

    #[inline(never)]
    fn discard_contents(&mut self, load: LoadId) {
        let mut next = self.free.len();
        self.free_contents_of(load);
        while let Some(&inner) = self.free.get(next) {
            self.free_contents_of(inner);
            self.carried -= 1;
            next += 1;
        }
    }

    fn free_contents_of(&mut self, load: LoadId) {
        if let Some(details) = self.details.get_mut(load.index()) {
            self.free.append(&mut details.contents);
        }
    }
}

impl Index<LoadId> for Loads {
    type Output = Load;

    #[inline(always)]
    fn index(&self, load: LoadId) -> &Load {
        &self.slab[load.index()]
    }
}

impl IndexMut<LoadId> for Loads {
    #[inline(always)]
    fn index_mut(&mut self, load: LoadId) -> &mut Load {
        &mut self.slab[load.index()]
    }
}

/// Draws the loads of one source or buffer, from that element's streams.
pub struct Maker<'a> {
    element: ElementId,
    /// That in which its loads are numbered.
    line: u32,
    load_type: Box<Field<'a>>,
    fixed_type: Option<LoadTypeId>,
    /// A source's `with`.
    own_attributes: &'a [(AttributeId, Formula)],
    /// The fields of those, and then of the types' own attributes. All types share the source's, and so their streams.
    fields: Vec<Field<'a>>,
    /// For each load type that it has made, its attributes in the order of drawing, each with its place in `fields`.
    attributes: Vec<Option<Vec<(AttributeId, usize)>>>,
}

impl<'a> Maker<'a> {
    pub fn new(element: ElementId, load_type: &'a Formula, world: &World) -> Maker<'a> {
        let fixed_type = if let Some(Value::LoadType(fixed)) = load_type.constant() {
            Some(*fixed)
        } else {
            None
        };
        let load_type = Box::new(Field::of(element, "load", load_type, world));
        let line = world.plan.line_of[element.index()];
        Maker {
            element,
            line,
            load_type,
            fixed_type,
            own_attributes: &[],
            fields: Vec::new(),
            attributes: Vec::new(),
        }
    }

    pub fn of_source(source: ElementId, spec: &'a Source, world: &World) -> Maker<'a> {
        let field = |(attribute, formula): &'a (AttributeId, Formula)| {
            Field::new(
                formula,
                &[
                    world.name(source),
                    "with",
                    &world.plan.model.attributes[attribute.index()],
                ],
                world,
            )
        };
        let fields = spec.attributes.iter().map(field).collect();
        Maker {
            own_attributes: &spec.attributes,
            fields,
            ..Maker::new(source, &spec.load, world)
        }
    }

    #[inline(always)]
    pub fn draw(&mut self, world: &mut World<'a, '_>) -> LoadId {
        let load = self.blank(None, world);
        if world.loads.stride > 0 {
            self.draw_attributes(load, |_| false, world);
        }
        load
    }

    /// A load with no attributes yet.
    #[inline(always)]
    pub fn blank(&mut self, load_type: Option<LoadTypeId>, world: &mut World) -> LoadId {
        let load_type = load_type
            .or(self.fixed_type)
            .unwrap_or_else(|| self.load_type.load_type(world));
        world.new_load(self.element, self.line, load_type)
    }

    /// Draws those that a table has not given.
    #[inline(never)]
    pub fn draw_attributes(
        &mut self,
        load: LoadId,
        is_given: impl Fn(AttributeId) -> bool,
        world: &mut World<'a, '_>,
    ) {
        let (order, fields) = self.fields_for(world.loads[load].load_type, world);
        for (attribute, place) in order.iter().filter(|(attribute, _)| !is_given(*attribute)) {
            let value = fields[*place].value(load, world);
            world.loads.set_attribute(load, *attribute, value);
        }
    }

    /// A type's attributes in the order of drawing, each with its place among the fields.
    pub fn fields_for(
        &mut self,
        load_type: LoadTypeId,
        world: &World<'a, '_>,
    ) -> (&[(AttributeId, usize)], &mut [Field<'a>]) {
        let model = world.plan.model;
        if self.attributes.len() <= load_type.index() {
            self.attributes.resize(load_type.index() + 1, None);
        }
        let order = self.attributes[load_type.index()].get_or_insert_with(|| {
            let declared = &model.load_types[load_type.index()];
            let place = |AttributeDraw {
                             attribute,
                             formula,
                             is_of_source,
                         }| {
                let shared = self
                    .own_attributes
                    .iter()
                    .position(|(own, _)| is_of_source && *own == attribute);
                let place = shared.unwrap_or_else(|| {
                    let key = [
                        world.name(self.element),
                        &declared.name,
                        &model.attributes[attribute.index()],
                    ];
                    self.fields.push(Field::new(formula, &key, world));
                    self.fields.len() - 1
                });
                (attribute, place)
            };
            declared
                .draws(self.own_attributes)
                .into_iter()
                .map(place)
                .collect()
        });
        (order, &mut self.fields)
    }
}

impl World<'_, '_> {
    #[inline(always)]
    fn new_load(&mut self, creator: ElementId, line: u32, load_type: LoadTypeId) -> LoadId {
        let id = self
            .loads
            .free
            .pop()
            .unwrap_or_else(|| self.grow_slab(creator));
        let number = &mut self.total.numbers[line as usize];
        *number += 1;
        let load = &mut self.loads[id];
        load.created = self.now;
        load.entered = self.now;
        load.number = *number;
        load.load_type = load_type;
        let stride = self.loads.stride;
        if stride > 0 {
            self.loads.attributes[id.index() * stride..][..stride].fill(Value::Missing);
        }
        id
    }

    #[cold]
    fn grow_slab(&mut self, creator: ElementId) -> LoadId {
        let count = self.loads.slab.len();
        if let Some(last) = count
            .checked_sub(1)
            .filter(|last| last.is_multiple_of(SAMPLE_INTERVAL))
        {
            self.loads
                .memory
                .sample(&self.loads.attributes[last * self.loads.stride..]);
        }
        if count + SPARE_SLOTS >= self.loads.capacity {
            self.make_room_for_loads(creator);
        }
        let loads = &mut self.loads;
        let id = LoadId(count as u32);
        let (created, entered, ready, luck, number) = Default::default();
        let load_type = LoadTypeId(0);
        let choice = LinkId::NONE;
        loads.slab.push(Load {
            created,
            entered,
            ready,
            luck,
            number,
            load_type,
            choice,
            behind: id,
        });
        loads
            .attributes
            .resize(loads.slab.len() * loads.stride, Value::Missing);
        let limit = self.plan.model.run.max_loads;
        if id.0 >= limit && u64::from(self.total.wip.get()) + self.loads.carried >= u64::from(limit)
        {
            self.stop_at_pile_up(
                creator,
                format!("there are more than {limit} loads at once"),
                "",
            );
        } else if count >= self.loads.memory.room() + self.plan.sources.len().min(SPARE_LOADS / 2) {
            let gigabytes = self.loads.memory.max_bytes as f64 / 1e9;
            let message = format!("{count} loads take more than {gigabytes} GB at once");
            let each = self.loads.memory.bytes_per_load();
            let note =
                format!(". It allows {BYTES_PER_LOAD} bytes for each load, and these take {each}");
            self.stop_at_pile_up(creator, message, &note);
        }
        id
    }

    /// It may wait until other replications have ended.
    fn make_room_for_loads(&mut self, creator: ElementId) {
        let count = self.loads.slab.len();
        // Small steps reserve little in vain, and end just past the most that there may be.
        let most = self.loads.memory.most_loads() + SPARE_LOADS;
        let step = count + 2 * SPARE_SLOTS + count / 16;
        let capacity = if count + 2 * SPARE_SLOTS < most {
            step.min(most)
        } else {
            step
        };
        if let Some(claim_memory) = self.watch.claim_memory {
            claim_memory(self.loads.bytes_for(capacity));
            self.heed_cancellation();
        }
        if self.loads.reserve(capacity).is_err() {
            self.stop_at_pile_up(
                creator,
                format!("there is no memory for more than {count} loads"),
                "",
            );
            // The run ends with the step in hand, which must not ask again.
            self.loads.capacity = usize::MAX;
        }
    }

    fn stop_at_pile_up(&mut self, creator: ElementId, what: String, note: &str) {
        let held = |id: &ElementId| {
            let kept = self
                .triggers
                .get(*id)
                .map_or(0, |trigger| trigger.kept.len());
            self.passages[id.index()].wip.get() as usize + kept
        };
        let fullest = self
            .plan
            .elements()
            .map(|(id, _)| id)
            .filter(|id| held(id) > 0)
            .max_by_key(held);
        let fullest = self.plan.element(fullest.unwrap_or(creator));
        let stop = Diagnostic::error(
            Code::MaxLoads,
            format!("{what}, most of them in `{}`", fullest.name),
        );
        let help = format!(
            "loads come faster than they leave; limit a queue or a source, or raise `max_loads` in `run`{note}"
        );
        self.halt(stop.label(fullest.span, "they pile up here").help(help));
    }

    /// A new load with the type, attributes and age of this one, but nothing in it.
    pub fn copy_load(&mut self, creator: ElementId, original: LoadId) -> LoadId {
        let Load {
            created,
            entered,
            load_type,
            ..
        } = self.loads[original];
        let copy = self.new_load(creator, self.plan.line_of[creator.index()], load_type);
        self.loads[copy].created = created;
        self.loads[copy].entered = entered;
        let stride = self.loads.stride;
        let values = &mut self.loads.attributes;
        for slot in 0..stride {
            values[copy.index() * stride + slot] = values[original.index() * stride + slot].clone();
        }
        copy
    }

    /// Counts a load as created, here and now.
    #[inline(always)]
    pub fn announce(&mut self, creator: ElementId, load: LoadId) {
        self.total.count_creation(self.now);
        if self.passages[creator.index()].is_observed {
            self.total.serials += 1;
            self.loads.details_mut(load).serial = self.total.serials;
            self.trace(creator, TraceEvent::Create, Some(load));
        }
    }

    /// Takes a load out of the model.
    #[inline(always)]
    pub fn retire(&mut self, load: LoadId) {
        self.total.wip.lower(self.now);
        self.loads.discard(load);
        if self.total.ends_when_empty && self.total.wip.get() == 0 {
            self.horizon = self.now;
        }
    }

    /// Puts a load that has just come into `combiner` into its carrier.
    pub fn pack(&mut self, combiner: ElementId, load: LoadId, carrier: LoadId) {
        self.loads.details_mut(carrier).contents.push(load);
        self.loads.carried += 1;
        self.total.packed += 1;
        self.total.wip.lower(self.now);
        self.vanish(combiner);
        self.trace(combiner, TraceEvent::Pack, Some(load));
    }

    /// Takes out what a load carries, and leaves it in `separator`.
    pub fn unpack(&mut self, separator: ElementId, carrier: LoadId) -> Vec<LoadId> {
        let contents = std::mem::take(&mut self.loads.details_mut(carrier).contents);
        for &load in &contents {
            self.loads[load].entered = self.loads[carrier].entered;
            self.loads.carried -= 1;
            self.total.packed -= 1;
            self.total.wip.raise(self.now);
            self.appear(separator);
            self.trace(separator, TraceEvent::Unpack, Some(load));
        }
        contents
    }
}
