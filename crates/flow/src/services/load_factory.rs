//! Makes loads: draws their types and attributes, and stops a run in which they pile up.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{
    self as ir, AttributeDraw, AttributeId, ElementId, Formula, LoadId, LoadTypeId, Value,
};

use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::loads::{Load, SPARE_LOADS};
use crate::kernel::memory::BYTES_PER_LOAD;
use crate::world::World;

/// What draws the loads of one source or buffer, from that element's streams.
pub struct LoadFactory<'a> {
    element: ElementId,
    /// The line in which its loads are numbered.
    line: u32,
    load_type: Box<BoundFormula<'a>>,
    fixed_type: Option<LoadTypeId>,
    /// A source's `with`.
    own_attributes: &'a [(AttributeId, Formula)],
    /// The fields of those, and then of the types' own attributes. All types share the source's,
    /// and so their streams.
    fields: Vec<BoundFormula<'a>>,
    /// For each load type that it has made, its attributes in the order of drawing, each with its
    /// place in `fields`.
    attributes: Vec<Option<Vec<(AttributeId, usize)>>>,
}

impl<'a> LoadFactory<'a> {
    pub fn new(element: ElementId, load_type: &'a Formula, world: &World) -> LoadFactory<'a> {
        let fixed_type = if let Some(Value::LoadType(fixed)) = load_type.constant() {
            Some(*fixed)
        } else {
            None
        };
        let load_type = Box::new(BoundFormula::of(element, "load", load_type, &world.kernel));
        let line = world.plan.line_of[element.index()];
        LoadFactory {
            element,
            line,
            load_type,
            fixed_type,
            own_attributes: &[],
            fields: Vec::new(),
            attributes: Vec::new(),
        }
    }

    /// The factory of a source, whose `with` takes the place of the types' own attributes.
    pub fn of_source(source: ElementId, spec: &'a ir::Source, world: &World) -> LoadFactory<'a> {
        let field = |(attribute, formula): &'a (AttributeId, Formula)| {
            let name = &world.plan.model.attributes[attribute.index()];
            BoundFormula::new(formula, &[world.name(source), "with", name], &world.kernel)
        };
        LoadFactory {
            own_attributes: &spec.attributes,
            fields: spec.attributes.iter().map(field).collect(),
            ..LoadFactory::new(source, &spec.load, world)
        }
    }

    #[inline(always)]
    pub fn draw(&mut self, world: &mut World<'a, '_>) -> LoadId {
        let load = self.blank(None, world);
        if world.kernel.loads.has_attributes() {
            self.draw_attributes(load, |_| false, world);
        }
        load
    }

    /// A load with no attributes yet.
    #[inline(always)]
    pub fn blank(&mut self, load_type: Option<LoadTypeId>, world: &mut World) -> LoadId {
        let load_type = load_type
            .or(self.fixed_type)
            .unwrap_or_else(|| self.load_type.load_type(&mut world.kernel));
        new_load(self.element, self.line, load_type, world)
    }

    /// Draws those that a table has not given.
    #[inline(never)]
    pub fn draw_attributes(
        &mut self,
        load: LoadId,
        is_given: impl Fn(AttributeId) -> bool,
        world: &mut World<'a, '_>,
    ) {
        let (order, fields) = self.fields_for(world.kernel.loads[load].load_type, world);
        for &(attribute, index) in order {
            if !is_given(attribute) {
                fields[index].draw_into(load, attribute, &mut world.kernel);
            }
        }
    }

    /// A type's attributes in the order of drawing, each with its place among the fields.
    #[inline(always)]
    pub fn fields_for(
        &mut self,
        load_type: LoadTypeId,
        world: &World<'a, '_>,
    ) -> (&[(AttributeId, usize)], &mut [BoundFormula<'a>]) {
        if !matches!(self.attributes.get(load_type.index()), Some(Some(_))) {
            self.bind_fields(load_type, world);
        }
        let order = self.attributes[load_type.index()].as_deref();
        (order.unwrap_or_default(), &mut self.fields)
    }

    #[cold]
    fn bind_fields(&mut self, load_type: LoadTypeId, world: &World<'a, '_>) {
        let model = world.plan.model;
        if self.attributes.len() <= load_type.index() {
            self.attributes.resize(load_type.index() + 1, None);
        }
        self.attributes[load_type.index()].get_or_insert_with(|| {
            let declared = &model.load_types[load_type.index()];
            let locate = |draw| {
                let AttributeDraw {
                    attribute,
                    formula,
                    is_of_source,
                } = draw;
                let shared = self
                    .own_attributes
                    .iter()
                    .position(|(own, _)| is_of_source && *own == attribute);
                let index = shared.unwrap_or_else(|| {
                    let key = [
                        world.name(self.element),
                        &declared.name,
                        &model.attributes[attribute.index()],
                    ];
                    self.fields
                        .push(BoundFormula::new(formula, &key, &world.kernel));
                    self.fields.len() - 1
                });
                (attribute, index)
            };
            declared
                .draws(self.own_attributes)
                .into_iter()
                .map(locate)
                .collect()
        });
    }
}

/// A load with no attributes, and the next number of its line.
#[inline(always)]
fn new_load(creator: ElementId, line: u32, load_type: LoadTypeId, world: &mut World) -> LoadId {
    let id = world
        .kernel
        .loads
        .reuse_slot()
        .unwrap_or_else(|| grow_slab(creator, world));
    let kernel = &mut world.kernel;
    let number = &mut kernel.total.numbers[line as usize];
    *number += 1;
    kernel.loads.initialize(id, *number, load_type, kernel.now);
    id
}

/// A new load with the type, attributes and age of this one, but nothing in it.
pub fn copy_load(creator: ElementId, original: LoadId, world: &mut World) -> LoadId {
    let Load {
        created,
        entered,
        load_type,
        ..
    } = world.kernel.loads[original];
    let copy = new_load(
        creator,
        world.plan.line_of[creator.index()],
        load_type,
        world,
    );
    let loads = &mut world.kernel.loads;
    loads[copy].created = created;
    loads[copy].entered = entered;
    loads.attributes.copy(original, copy);
    copy
}

/// Adds a slot for a load, and halts the run if that is past `max_loads` or the memory that it
/// allows.
#[cold]
fn grow_slab(creator: ElementId, world: &mut World) -> LoadId {
    let count = world.kernel.loads.slots();
    world.kernel.loads.sample_memory();
    if let Some(capacity) = world.kernel.loads.next_capacity() {
        // This may wait until other replications have ended.
        if let Some(claim_memory) = world.kernel.observers.claim_memory {
            claim_memory(world.kernel.loads.bytes_for(capacity));
            world.kernel.report_progress();
        }
        if world.kernel.loads.reserve(capacity).is_err() {
            stop_at_pile_up(
                creator,
                format!("there is no memory for more than {count} loads"),
                "",
                world,
            );
        }
    }
    let id = world.kernel.loads.add_slot();

    let limit = world.plan.model.run.max_loads;
    let alive = u64::from(world.kernel.total.wip.get()) + world.kernel.loads.carried;
    let memory = &world.kernel.loads.memory;
    if id.0 >= limit && alive >= u64::from(limit) {
        stop_at_pile_up(
            creator,
            format!("there are more than {limit} loads at once"),
            "",
            world,
        );
    } else if count >= memory.room() + world.plan.source_count.min(SPARE_LOADS / 2) {
        let gigabytes = memory.max_bytes as f64 / 1e9;
        let message = format!("{count} loads take more than {gigabytes} GB at once");
        let each = memory.bytes_per_load();
        let note =
            format!(". It allows {BYTES_PER_LOAD} bytes for each load, and these take {each}");
        stop_at_pile_up(creator, message, &note, world);
    }
    id
}

/// Halts the run, and points at the element that holds the most.
fn stop_at_pile_up(creator: ElementId, what: String, note: &str, world: &mut World) {
    let held = |id: &ElementId| {
        let kept = world
            .triggers
            .get(*id)
            .map_or(0, |trigger| trigger.kept.len());
        world.kernel.content(*id) as usize + kept
    };
    let ids = world.plan.elements().map(|(id, _)| id);
    let fullest = ids.filter(|id| held(id) > 0).max_by_key(held);
    let fullest = world.plan.element(fullest.unwrap_or(creator));
    let stop = Diagnostic::error(
        Code::MaxLoads,
        format!("{what}, most of them in `{}`", fullest.name),
    );
    let help = format!(
        "loads come faster than they leave; limit a queue or a source, or raise `max_loads` in `run`{note}"
    );
    world
        .kernel
        .halt(stop.label(fullest.span, "they pile up here").help(help));
}
