//! Ids in written order, for entities that may come into being in another.
//!
//! Values hold ids, so an id cannot change afterwards. Where the two orders differ, the model is expanded a second
//! time, which repeats the first step for step, but with the right ids known beforehand.

use super::expand::{Entity, EntityId, Product, Role};
use crate::catalog::{Kind, Kinds};

/// Each has ids of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Element,
    LoadType,
    Var,
    Report,
    Thing,
    Constraint,
}

impl Class {
    pub fn of(role: Role) -> Option<Class> {
        match role {
            Role::Kind(Kind::Load) => Some(Class::LoadType),
            Role::Kind(Kind::Route | Kind::Run | Kind::World | Kind::Experiment)
            | Role::Instance(_) => None,
            Role::Kind(Kind::Constraint) => Some(Class::Constraint),
            Role::Kind(kind) if Kinds::THINGS.has(kind) => Some(Class::Thing),
            Role::Kind(_) | Role::Unknown => Some(Class::Element),
            Role::Var => Some(Class::Var),
            Role::Report => Some(Class::Report),
        }
    }
}

#[derive(Default)]
pub struct Numbering {
    /// For each class, its entities by number.
    order: [Vec<EntityId>; 6],
    /// The numbers that are known beforehand, by entity.
    planned: Vec<u32>,
}

impl Numbering {
    pub fn number(&mut self, entity: EntityId, role: Role) -> u32 {
        let Some(class) = Class::of(role) else {
            return 0;
        };
        self.planned.get(entity.0).copied().unwrap_or_else(|| {
            self.order[class as usize].push(entity);
            self.order[class as usize].len() as u32 - 1
        })
    }

    pub fn all(&self, class: Class) -> &[EntityId] {
        &self.order[class as usize]
    }

    /// The numbering in written order, unless this is it.
    pub fn corrected(&self, entities: &[Entity], products: &[Product]) -> Option<Numbering> {
        let mut written = vec![usize::MAX; entities.len()];
        for (place, product) in products.iter().enumerate() {
            if let Product::Entity(entity) = product {
                written[entity.0] = place;
            }
        }
        let mut corrected = Numbering {
            order: self.order.clone(),
            planned: vec![0; entities.len()],
        };
        for order in &mut corrected.order {
            order.sort_by_key(|entity| written[entity.0]);
            for (entity, number) in order.iter().zip(0..) {
                corrected.planned[entity.0] = number;
            }
        }
        (corrected.order != self.order).then_some(corrected)
    }
}
