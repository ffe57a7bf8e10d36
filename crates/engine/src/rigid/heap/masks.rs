//! The rule of masks as rapier's groups, which cost nothing for each pair.

use diorama_ir::Mask;
use rapier3d_f64::prelude::{ActiveHooks, Group, InteractionGroups, InteractionTestMode};

/// The last of the 32 groups is for all further masks, whose pairs a hook judges one by one.
const OWN_GROUPS: usize = 31;

/// Each different mask is a group.
pub struct Masks {
    lone: Mask,
    known: Vec<Mask>,
}

impl Masks {
    pub fn new(lone: Mask) -> Masks {
        Masks {
            lone,
            known: Vec::new(),
        }
    }

    /// A group lets in those that come after it. Both sides must agree, so the later one decides.
    pub fn groups(&mut self, mask: Mask) -> InteractionGroups {
        if self.known.len() < OWN_GROUPS && !self.known.contains(&mask) {
            self.known.push(mask);
        }
        let own = self
            .known
            .iter()
            .position(|&known| known == mask)
            .unwrap_or(OWN_GROUPS);
        let missed = self
            .known
            .iter()
            .enumerate()
            .filter(|(_, other)| !mask.meets(**other, self.lone));
        let met = missed.fold(u32::MAX, |met, (group, _)| met & !(1 << group));
        InteractionGroups::new(
            Group::from_bits_retain(1 << own),
            Group::from_bits_retain(met),
            InteractionTestMode::And,
        )
    }

    pub fn hooks(&self, mask: Mask) -> ActiveHooks {
        if self.known.contains(&mask) {
            ActiveHooks::empty()
        } else {
            ActiveHooks::FILTER_CONTACT_PAIRS
        }
    }
}
