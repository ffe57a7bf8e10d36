//! Collision masks as rapier's interaction groups, which cost nothing for each pair.

use diorama_ir::Mask;
use rapier3d_f64::prelude::{ActiveHooks, Group, InteractionGroups, InteractionTestMode};

/// How many masks get a group of their own. The last of rapier's 32 is for all further masks, whose
/// pairs a hook judges one by one.
const OWN_GROUPS: usize = 31;

/// The masks that have been seen so far. The index of each is its group.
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

    /// The interaction groups of a mask. A group lets in all that come after it. Both sides must
    /// agree, so the later one decides.
    pub fn groups(&mut self, mask: Mask) -> InteractionGroups {
        if self.known.len() < OWN_GROUPS && !self.known.contains(&mask) {
            self.known.push(mask);
        }
        let own = self
            .known
            .iter()
            .position(|&known| known == mask)
            .unwrap_or(OWN_GROUPS);
        let mut met = u32::MAX;
        for (group, &other) in self.known.iter().enumerate() {
            if !mask.meets(other, self.lone) {
                met &= !(1 << group);
            }
        }
        InteractionGroups::new(
            Group::from_bits_retain(1 << own),
            Group::from_bits_retain(met),
            InteractionTestMode::And,
        )
    }

    /// The hook that a mask needs if it has no group of its own.
    pub fn hooks(&self, mask: Mask) -> ActiveHooks {
        if self.known.contains(&mask) {
            ActiveHooks::empty()
        } else {
            ActiveHooks::FILTER_CONTACT_PAIRS
        }
    }
}
