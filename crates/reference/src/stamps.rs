//! The attributes that a saturated source evaluates again as it creates a load.

use diorama_ir::{AttributeId, ElementId, Expr, Formula, Kind, LoadId, Property};

use super::World;
use super::attributes::read_by;
use super::usage::Usage;

fn reads_clock(formula: &Formula) -> bool {
    formula.node.all().any(|node| {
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

impl World<'_> {
    /// Evaluates those attributes again, with the random numbers of their first drawing.
    pub(super) fn stamp(&mut self, id: ElementId, load: LoadId) {
        let Kind::Source(source) = self.kind(id) else {
            panic!("no source")
        };
        let load_type = &self.model.load_types[self.load(load).load_type.index()];
        let routed_by = self.attributes_routed_by(id, &[]);
        let mut stale = Vec::new();
        while let Some((attribute, _)) =
            load_type
                .attributes
                .iter()
                .chain(&source.attributes)
                .find(|(own, formula)| {
                    let is_stale =
                        reads_clock(formula) || read_by(formula).any(|read| stale.contains(&read));
                    is_stale && !stale.contains(own) && !routed_by.contains(own)
                })
        {
            stale.push(*attribute);
        }

        let first_values = self.load(load).attributes.clone();
        for attribute in stale {
            self.load_mut(load).attributes[attribute.index()] = None;
        }
        let streams_now = self
            .streams
            .replace(self.state(id).source.streams_before_draw.clone());
        self.draw_attributes(load, &source.attributes);
        self.streams.replace(streams_now);
        self.note_if(
            self.load(load).attributes != first_values,
            Usage::LoadIsStamped,
        );
    }

    /// The attributes that the routes out of `sender` read, and those out of the gates behind it.
    fn attributes_routed_by(&self, sender: ElementId, passed: &[ElementId]) -> Vec<AttributeId> {
        let mut read = Vec::new();
        for route in self
            .model
            .routes
            .iter()
            .filter(|route| route.from == sender)
        {
            read.extend(route.when.iter().chain(&route.weight).flat_map(read_by));
            read.extend(route.call_formulas().flat_map(read_by));
            read.extend(route.holding_formulas().flat_map(read_by));
            if matches!(self.kind(route.to), Kind::Gate(_))
                && route.carriage.is_none()
                && !passed.contains(&route.to)
            {
                read.extend(self.attributes_routed_by(route.to, &[passed, &[route.to]].concat()));
            }
        }
        read
    }
}
