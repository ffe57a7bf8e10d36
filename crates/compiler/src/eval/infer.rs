//! Infers the dimension of a `var` or an attribute whose first value is a bare `0` or `unlimited`,
//! which fit any.
//!
//! At first it counts as a plain number. Where that gives an error, the model is evaluated again
//! with such dimensions left open, and each is taken from the first quantity that is stored there.

use diorama_base::units::Dimension;
use diorama_ir::{AttributeId, Expr, Property, VarRef};
use foldhash::HashMap;

use super::Evaluator;
use super::numbering::IdClass;
use super::types::Type;

/// Something that keeps a value during the run. It goes by name, since it must outlast one
/// evaluation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Var(String),
    Attribute(String),
}

/// The dimensions that have been inferred, which are handed from one evaluation to the next.
#[derive(Clone, Default)]
pub struct InferredDimensions {
    pub dimensions: HashMap<Storage, Dimension>,
    /// Whether this evaluation infers, so that a storage with no dimension yet fits any.
    pub is_inferring: bool,
    /// Whether the model has a storage whose dimension its first value leaves open.
    pub is_needed: bool,
}

impl Evaluator<'_> {
    /// The type of a storage, from that of its first value.
    pub fn stored_type(&mut self, storage: impl FnOnce(&Self) -> Storage, first: &Type) -> Type {
        if *first != Type::Quantity(None) {
            return first.settled();
        }
        self.inferred.is_needed = true;
        match self.inferred.dimensions.get(&storage(self)) {
            Some(&dimension) => Type::of(dimension),
            None if self.inferred.is_inferring => Type::Quantity(None),
            None => Type::NUMBER,
        }
    }

    pub fn attribute_storage(&self, id: AttributeId) -> Storage {
        Storage::Attribute(self.attributes.name(id).to_owned())
    }

    /// Notes that a value of this type is stored. The first dimension counts.
    pub fn infer_dimension(&mut self, storage: Storage, from: &Type) {
        if self.inferred.is_inferring
            && let &Type::Quantity(Some(dimension)) = from
        {
            self.inferred.dimensions.entry(storage).or_insert(dimension);
        }
    }

    /// Infers from an assignment to the storage that `target` reads.
    pub(super) fn infer_from_assignment(&mut self, target: &Expr, from: &Type) {
        if !self.inferred.is_inferring {
            return;
        }
        let vars = match target {
            Expr::OfLoad {
                property: Property::Attribute(id),
                ..
            } => {
                return self.infer_dimension(self.attribute_storage(*id), from);
            }
            Expr::Var(VarRef::One(var)) => std::slice::from_ref(var),
            Expr::Var(VarRef::Chosen { among, .. }) => among,
            _ => return,
        };
        for var in vars {
            let entity = self.numbering.all(IdClass::Var)[var.index()];
            let name = self.entity(entity).name.clone();
            self.infer_dimension(Storage::Var(name), from);
        }
    }
}
