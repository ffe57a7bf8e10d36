//! The attributes of a saturated source's loads that read the clock.
//!
//! Such a source draws a load in order to offer it, and creates it only as it leaves. Those attributes are then worked
//! out again, with the same random numbers, so that a due date counts from the creation.

use diorama_ir::{AttributeId, ElementId, Expr, Formula, LoadId, LoadTypeId, Property, Source};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::field::Field;
use super::loads::Maker;
use super::world::World;

pub struct Stamps<'a> {
    /// Those that stay as they were drawn, since the load's route may depend on them.
    fixed: HashSet<AttributeId>,
    /// For each type, those that are worked out again.
    redone: HashMap<LoadTypeId, HashSet<AttributeId>>,
    /// For each load that is yet to leave, the fields to work out again, as they were before its draws.
    pending: Vec<(LoadId, Vec<(AttributeId, Field<'a>)>)>,
}

fn reads_clock(formula: &Formula) -> bool {
    formula.node.any(&|node| {
        matches!(
            node,
            Expr::Now
                | Expr::Elapsed { .. }
                | Expr::Steps(_)
                | Expr::OfLoad {
                    property: Property::Created,
                    ..
                }
        )
    })
}

impl<'a> Stamps<'a> {
    /// `None` if no attribute reads the clock.
    pub fn new(id: ElementId, spec: &Source, world: &World) -> Option<Stamps<'a>> {
        let plan = world.plan;
        let of_types = plan
            .model
            .load_types
            .iter()
            .flat_map(|load_type| &load_type.attributes);
        if !of_types
            .chain(&spec.attributes)
            .any(|(_, formula)| reads_clock(formula))
        {
            return None;
        }
        let gates = plan
            .targets_of(id)
            .into_iter()
            .filter(|target| plan.is_gate(*target));
        let routes = gates
            .chain([id])
            .flat_map(|sender| &plan.exits[sender.index()].all)
            .map(|link| plan.link(*link).route);
        let formulas = routes
            .flat_map(|route| [&route.when, &route.weight])
            .flatten();
        Some(Stamps {
            fixed: formulas
                .flat_map(|formula| formula.node.attributes_read())
                .collect(),
            redone: HashMap::new(),
            pending: Vec::new(),
        })
    }

    #[inline(never)]
    pub fn draw(&mut self, maker: &mut Maker<'a>, world: &mut World<'a, '_>) -> LoadId {
        let load = maker.blank(None, world);
        let load_type = world.loads[load].load_type;
        let (order, fields) = maker.fields_for(load_type, world);
        let fields = || {
            order
                .iter()
                .map(|(attribute, place)| (attribute, &fields[*place]))
        };
        let redone = self.redone.entry(load_type).or_insert_with(|| {
            let mut redone = HashSet::new();
            for (attribute, field) in fields() {
                let follows = field
                    .formula
                    .node
                    .attributes_read()
                    .any(|read| redone.contains(&read));
                if (follows || reads_clock(field.formula)) && !self.fixed.contains(attribute) {
                    redone.insert(*attribute);
                }
            }
            redone
        });
        let to_redo = fields().filter(|(attribute, _)| redone.contains(attribute));
        self.pending.push((
            load,
            to_redo
                .map(|(attribute, field)| (*attribute, field.clone()))
                .collect(),
        ));
        maker.draw_attributes(load, |_| false, world);
        load
    }

    /// The load is being created.
    #[inline(never)]
    pub fn renew(&mut self, load: LoadId, world: &mut World) {
        let Some(place) = self
            .pending
            .iter()
            .position(|(pending, _)| *pending == load)
        else {
            return;
        };
        for (attribute, mut field) in self.pending.swap_remove(place).1 {
            let value = field.value(load, world);
            world.loads.set_attribute(load, attribute, value);
        }
    }
}
