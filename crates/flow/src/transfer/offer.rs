//! A load that an element offers to the routes out of it.

use diorama_ir::LoadId;

use crate::kernel::link::LinkId;

/// A load that is ready to leave.
#[derive(Clone, Copy)]
pub struct Offer {
    pub load: LoadId,
    /// Where the element keeps it. Its meaning is the element's own.
    pub spot: u32,
    pub exit: Exit,
}

/// The routes that an offer may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Ordinary,
    /// It is not its turn, so only a combiner that looks for it may take it.
    Sought,
    /// One of a sorter's diverts, or with `None` the end of a loop. The load rides on if it cannot
    /// leave.
    Passing(Option<u32>),
    Delivery(LinkId),
    Dropped,
    /// It has the resources of the route that it has asked on, and takes no other.
    Granted,
}

impl Offer {
    #[inline(always)]
    pub fn ordinary(load: LoadId, spot: u32) -> Offer {
        Offer {
            load,
            spot,
            exit: Exit::Ordinary,
        }
    }
}
