//! The attributes of a new load, from its type and from its source's `with`.

use diorama_formula::Bindings;
use diorama_ir::{AttributeId, Expr, Formula, LoadId, Property};

use super::World;
use super::usage::Usage;

/// Attributes with their formulas, in written order.
pub type Attributes = [(AttributeId, Formula)];

fn formula_of(attributes: &Attributes, wanted: AttributeId) -> Option<&Formula> {
    attributes
        .iter()
        .find(|(attribute, _)| *attribute == wanted)
        .map(|(_, formula)| formula)
}

/// The attributes of the load at hand that a formula names.
pub fn read_by(formula: &Formula) -> impl Iterator<Item = AttributeId> {
    formula.node.all().filter_map(|node| match node {
        Expr::OfLoad {
            load,
            property: Property::Attribute(read),
            ..
        } if matches!(**load, Expr::Load) => Some(*read),
        _ => None,
    })
}

impl World<'_> {
    pub(super) fn draw_attributes(&mut self, load: LoadId, with: &Attributes) {
        let load_type = &self.model.load_types[self.load(load).load_type.index()];
        for (attribute, _) in load_type.attributes.iter().chain(with) {
            self.eval_attribute(load, *attribute, with, &[]);
        }
    }

    /// `readers` are the attributes that are waiting for this one.
    fn eval_attribute(
        &mut self,
        load: LoadId,
        attribute: AttributeId,
        with: &Attributes,
        readers: &[AttributeId],
    ) {
        if self.load(load).attributes[attribute.index()].is_some() {
            return;
        }
        let load_type = &self.model.load_types[self.load(load).load_type.index()];
        let reads_itself = readers.contains(&attribute);
        let of_source = formula_of(with, attribute).filter(|_| !reads_itself);
        self.note_if(of_source.is_some(), Usage::SourceSetsAttribute);
        self.note_if(reads_itself, Usage::AttributeReadsItself);
        let formula = of_source
            .or(formula_of(&load_type.attributes, attribute))
            .unwrap();
        for read in read_by(formula) {
            self.eval_attribute(load, read, with, &[readers, &[attribute]].concat());
        }
        let owner = if of_source.is_some() {
            "with"
        } else {
            &load_type.name
        };
        let key = [
            self.name(self.load(load).creator),
            owner,
            &self.model.attributes[attribute.index()],
        ];
        self.load_mut(load).attributes[attribute.index()] =
            Some(self.draw(&key, formula, Bindings::from(load)));
    }
}
