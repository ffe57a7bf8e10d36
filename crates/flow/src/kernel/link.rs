//! The names by which the kernel knows routes. The plan has what they stand for.

use diorama_ir::ElementId;

/// The index of a link in the plan. The model's routes come first, in written order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);

impl LinkId {
    pub const NONE: LinkId = LinkId(u32::MAX);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A link, with its target at hand.
#[derive(Clone, Copy)]
pub struct Way {
    pub link: LinkId,
    pub to: ElementId,
}

impl Way {
    /// Stands for no way, where an `Option` would be larger.
    pub const NONE: Way = Way {
        link: LinkId::NONE,
        to: ElementId(u32::MAX),
    };
}
