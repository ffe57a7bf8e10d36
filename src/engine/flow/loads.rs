//! The loads of a replication, in a slab, and how they come into being and leave it.

use std::ops::{Index, IndexMut};

use super::field::Field;
use super::foresight::fetch;
use super::plan::LinkId;
use super::world::World;
use crate::diagnostic::Diagnostic;
use crate::ir::{AttributeDraw, AttributeId, ElementId, Formula, LoadId, LoadTypeId, Model, Source, Time, Value};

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
    details: Vec<Details>,
    /// A run of `stride` values for each load.
    attributes: Vec<Value>,
    stride: usize,
    free: Vec<LoadId>,
    /// Those that others carry at the moment.
    pub carried: u64,
}

impl Loads {
    pub fn new(model: &Model) -> Loads {
        let stride = model.attributes.len();
        Loads { slab: Vec::new(), details: Vec::new(), attributes: Vec::new(), stride, free: Vec::new(), carried: 0 }
    }

    pub fn details(&self, load: LoadId) -> &Details {
        &self.details[load.index()]
    }

    pub fn details_mut(&mut self, load: LoadId) -> &mut Details {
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
        self.free.append(&mut self.details[load.index()].contents);
        while let Some(&inner) = self.free.get(next) {
            self.free.append(&mut self.details[inner.index()].contents);
            self.carried -= 1;
            next += 1;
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
    /// For each load type that it has made.
    attributes: Vec<Option<Vec<(AttributeId, Field<'a>)>>>,
}

impl<'a> Maker<'a> {
    pub fn new(element: ElementId, load_type: &'a Formula, world: &World) -> Maker<'a> {
        let fixed_type = if let Some(Value::LoadType(fixed)) = load_type.constant() { Some(*fixed) } else { None };
        let load_type = Box::new(Field::of(element, "load", load_type, world));
        let line = world.plan.line_of[element.index()];
        Maker { element, line, load_type, fixed_type, own_attributes: &[], attributes: Vec::new() }
    }

    pub fn of_source(source: ElementId, spec: &'a Source, world: &World) -> Maker<'a> {
        Maker { own_attributes: &spec.attributes, ..Maker::new(source, &spec.load, world) }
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
        let load_type = load_type.or(self.fixed_type).unwrap_or_else(|| self.load_type.load_type(world));
        world.new_load(self.element, self.line, load_type)
    }

    /// Draws those that a table has not given.
    #[inline(never)]
    pub fn draw_attributes(&mut self, load: LoadId, is_given: impl Fn(AttributeId) -> bool, world: &mut World<'a, '_>) {
        let (model, load_type) = (world.plan.model, world.loads[load].load_type);
        if self.attributes.len() <= load_type.index() {
            self.attributes.resize(load_type.index() + 1, None);
        }
        let fields = self.attributes[load_type.index()].get_or_insert_with(|| {
            let declared = &model.load_types[load_type.index()];
            let field = |AttributeDraw { attribute, formula, is_of_source }| {
                let owner = if is_of_source { "with" } else { &declared.name };
                let key = [world.name(self.element), owner, &model.attributes[attribute.index()]];
                (attribute, Field::new(formula, &key, world))
            };
            declared.draws(self.own_attributes).into_iter().map(field).collect()
        });
        for (attribute, field) in fields.iter_mut().filter(|(attribute, _)| !is_given(*attribute)) {
            let value = field.value(load, world);
            world.loads.set_attribute(load, *attribute, value);
        }
    }
}

impl World<'_, '_> {
    #[inline(always)]
    fn new_load(&mut self, creator: ElementId, line: u32, load_type: LoadTypeId) -> LoadId {
        let id = self.loads.free.pop().unwrap_or_else(|| self.grow_slab(creator));
        let number = &mut self.total.numbers[line as usize];
        *number += 1;
        let load = &mut self.loads[id];
        (load.created, load.entered, load.number, load.load_type) = (self.now, self.now, *number, load_type);
        let stride = self.loads.stride;
        if stride > 0 {
            self.loads.attributes[id.index() * stride..][..stride].fill(Value::Missing);
        }
        id
    }

    #[cold]
    fn grow_slab(&mut self, creator: ElementId) -> LoadId {
        let loads = &mut self.loads;
        let id = LoadId(loads.slab.len() as u32);
        let (created, entered, ready, luck, number) = Default::default();
        let (load_type, choice) = (LoadTypeId(0), LinkId::NONE);
        loads.slab.push(Load { created, entered, ready, luck, number, load_type, choice, behind: id });
        loads.details.push(Details::default());
        loads.attributes.resize(loads.slab.len() * loads.stride, Value::Missing);
        let limit = self.plan.model.run.max_loads;
        if id.0 >= limit && u64::from(self.total.wip.get()) + self.loads.carried >= u64::from(limit) {
            let fullest = self.plan.elements().map(|(id, _)| id).max_by_key(|id| self.passages[id.index()].wip.get());
            let fullest = self.plan.element(fullest.unwrap_or(creator));
            let message = format!("there are more than {limit} loads at once, most of them in `{}`", fullest.name);
            let help = "loads come faster than they leave; limit a queue or a source, or raise `max_loads` in `run`";
            self.halt(Diagnostic::error("max-loads", message).label(fullest.span, "they pile up here").help(help));
        }
        id
    }

    /// A new load with the type, attributes and age of this one, but nothing in it.
    pub fn copy_load(&mut self, creator: ElementId, original: LoadId) -> LoadId {
        let Load { created, entered, load_type, .. } = self.loads[original];
        let copy = self.new_load(creator, self.plan.line_of[creator.index()], load_type);
        (self.loads[copy].created, self.loads[copy].entered) = (created, entered);
        let (stride, values) = (self.loads.stride, &mut self.loads.attributes);
        (0..stride)
            .for_each(|slot| values[copy.index() * stride + slot] = values[original.index() * stride + slot].clone());
        copy
    }

    /// Counts a load as created, here and now.
    #[inline(always)]
    pub fn announce(&mut self, creator: ElementId, load: LoadId) {
        self.total.count_creation(self.now);
        if self.passages[creator.index()].is_observed {
            self.total.serials += 1;
            self.loads.details_mut(load).serial = self.total.serials;
            self.trace(creator, "create", Some(load));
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
        self.trace(combiner, "pack", Some(load));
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
            self.trace(separator, "unpack", Some(load));
        }
        contents
    }
}
