//! Ids in written order, for entities that may come into being in another.
//!
//! Values hold ids, so an id cannot change afterwards. Where the two orders differ, the model is
//! expanded a second time, which repeats the first step for step, but with the right ids known
//! beforehand.

use super::entity::{Entity, EntityId, Role};
use super::expand::ExpandedItem;
use crate::catalog::Category;

/// A class of entities that has ids of its own in the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdClass {
    Element,
    LoadType,
    Var,
    Report,
    Thing,
    Constraint,
}

impl IdClass {
    /// The class of an entity, or `None` if the IR gives it no id.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn of(role: Role) -> Option<IdClass> {
        match role {
            Role::Kind(kind) => match kind.category() {
                Category::LoadType => Some(IdClass::LoadType),
                Category::Element { .. } => Some(IdClass::Element),
                Category::Thing { .. } => Some(IdClass::Thing),
                Category::Constraint => Some(IdClass::Constraint),
                Category::Experiment | Category::Route | Category::Settings => None,
            },
            Role::Unknown => Some(IdClass::Element),
            Role::Instance(_) => None,
            Role::Var => Some(IdClass::Var),
            Role::Report => Some(IdClass::Report),
        }
    }
}

/// The ids of all entities.
#[derive(Default)]
pub struct Numbering {
    /// For each class, its entities by number.
    order: [Vec<EntityId>; 6],
    /// The numbers that are known beforehand, by entity.
    planned: Vec<u32>,
}

impl Numbering {
    /// The id of a new entity: the planned one, or else the next in its class.
    pub fn number(&mut self, entity: EntityId, role: Role) -> u32 {
        let Some(class) = IdClass::of(role) else {
            return 0;
        };
        self.planned.get(entity.0).copied().unwrap_or_else(|| {
            self.order[class as usize].push(entity);
            self.order[class as usize].len() as u32 - 1
        })
    }

    /// The entities of a class, in the order of their ids.
    pub fn all(&self, class: IdClass) -> &[EntityId] {
        &self.order[class as usize]
    }

    /// The numbering in written order, unless this is it.
    pub fn corrected(
        &self,
        entities: &[Entity],
        expanded_items: &[ExpandedItem],
    ) -> Option<Numbering> {
        let mut written = vec![usize::MAX; entities.len()];
        for (index, expanded) in expanded_items.iter().enumerate() {
            if let ExpandedItem::Entity(entity) = expanded {
                written[entity.0] = index;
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
