//! The attributes of a saturated source's loads that read the clock.
//!
//! Such a source draws a load in order to offer it, and creates it only as it leaves. Those
//! attributes are then evaluated again, with the same random numbers, so that a due date counts
//! from the creation.

use diorama_ir::{self as ir, AttributeId, ElementId, Expr, Formula, LoadId, LoadTypeId, Property};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::kernel::bound_formula::BoundFormula;
use crate::services::load_factory::LoadFactory;
use crate::world::World;

/// What a saturated source needs in order to evaluate attributes again.
pub struct ClockAttributes<'a> {
    /// The attributes that stay as they were drawn, since the load's route may depend on them.
    fixed: HashSet<AttributeId>,
    /// For each type, the attributes that are evaluated again.
    redone: HashMap<LoadTypeId, HashSet<AttributeId>>,
    /// For each load that is yet to leave, the fields to evaluate again, as they were before its
    /// draws.
    pending: Vec<(LoadId, Vec<(AttributeId, BoundFormula<'a>)>)>,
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

impl<'a> ClockAttributes<'a> {
    /// `None` if no attribute reads the clock.
    pub fn new(id: ElementId, spec: &ir::Source, world: &World) -> Option<ClockAttributes<'a>> {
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
        let formulas = routes.flat_map(|route| {
            let choosing = route.when.iter().chain(&route.weight);
            choosing
                .chain(route.holding_formulas())
                .chain(route.call_formulas())
        });
        Some(ClockAttributes {
            fixed: formulas
                .flat_map(|formula| formula.node.attributes_read())
                .collect(),
            redone: HashMap::new(),
            pending: Vec::new(),
        })
    }

    #[inline(never)]
    pub fn draw(&mut self, factory: &mut LoadFactory<'a>, world: &mut World<'a, '_>) -> LoadId {
        let load = factory.blank(None, world);
        let load_type = world.kernel.loads[load].load_type;
        let (order, fields) = factory.fields_for(load_type, world);
        let fields = || {
            order
                .iter()
                .map(|(attribute, index)| (attribute, &fields[*index]))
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
        factory.draw_attributes(load, |_| false, world);
        load
    }

    /// Evaluates the attributes of a load again, as it is created.
    #[inline(never)]
    pub fn renew(&mut self, load: LoadId, world: &mut World) {
        let Some(index) = self
            .pending
            .iter()
            .position(|(pending, _)| *pending == load)
        else {
            return;
        };
        for (attribute, mut field) in self.pending.swap_remove(index).1 {
            field.draw_into(load, attribute, &mut world.kernel);
        }
    }
}
