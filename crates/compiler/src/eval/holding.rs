//! What a `var` or an attribute holds when its first value is a bare `0` or `unlimited`, which fit any dimension.
//!
//! It counts as a plain number. Where that gives a mistake, the model is evaluated again with such holders left open,
//! to learn their dimensions from what is put into them.

use std::collections::HashMap;

use diorama_base::units::Dimension;
use diorama_ir::{AttributeId, Expr, Property, VarRef};

use super::Evaluator;
use super::types::Type;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Var(String),
    Attribute(String),
}

#[derive(Clone, Default)]
pub struct Holdings {
    pub learned: HashMap<Holder, Dimension>,
    /// Holders that have not been learned fit any dimension.
    pub is_learning: bool,
    /// Whether the model has such a holder.
    pub is_needed: bool,
}

impl Evaluator<'_> {
    /// The type of a holder, from that of its first value.
    pub fn held_type(&mut self, holder: impl FnOnce(&Self) -> Holder, first: &Type) -> Type {
        if *first != Type::Quantity(None) {
            return first.settled();
        }
        self.holdings.is_needed = true;
        match self.holdings.learned.get(&holder(self)) {
            Some(&dimension) => Type::of(dimension),
            None if self.holdings.is_learning => Type::Quantity(None),
            None => Type::NUMBER,
        }
    }

    pub fn attribute_holder(&self, id: AttributeId) -> Holder {
        Holder::Attribute(self.attributes.name(id).to_owned())
    }

    pub fn learn(&mut self, holder: Holder, from: &Type) {
        if let (&Type::Quantity(Some(dimension)), true) = (from, self.holdings.is_learning) {
            self.holdings.learned.entry(holder).or_insert(dimension);
        }
    }

    /// Learns from an assignment to what this formula reads.
    pub(super) fn learn_at(&mut self, target: &Expr, from: &Type) {
        let vars = match target {
            _ if !self.holdings.is_learning => return,
            Expr::OfLoad {
                property: Property::Attribute(id),
                ..
            } => {
                return self.learn(self.attribute_holder(*id), from);
            }
            Expr::Var(VarRef::One(var)) => std::slice::from_ref(var),
            Expr::Var(VarRef::Chosen { among, .. }) => among,
            _ => return,
        };
        for var in vars {
            let name = self
                .entity(self.numbering.all(super::numbering::Class::Var)[var.index()])
                .name
                .clone();
            self.learn(Holder::Var(name), from);
        }
    }
}
