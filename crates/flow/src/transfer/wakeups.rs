//! Which senders are to look for a move. Nothing polls: a sender that is refused waits on its
//! target, and a freed place wakes only those who wait for it.

use diorama_ir::ElementId;

use crate::kernel::Kernel;
use crate::kernel::event_queue::Phase;
use crate::kernel::link::LinkId;
use crate::plan::Plan;

/// The senders that are awake, and the links that wait for room.
pub struct Wakeups {
    /// The senders that may have a load that can move.
    pub awake: Vec<ElementId>,
    /// Loads do not move while an event of an earlier phase than this is due.
    pub moves_after: Phase,
    /// For each link, whether it is among the waiters of its target.
    is_waiting: Vec<bool>,
}

impl Wakeups {
    pub fn new(plan: &Plan) -> Wakeups {
        Wakeups {
            awake: Vec::new(),
            moves_after: Phase::CREATE,
            is_waiting: vec![false; plan.links.len()],
        }
    }

    #[inline(always)]
    pub fn wake(&mut self, sender: ElementId, kernel: &mut Kernel) {
        if !std::mem::replace(&mut kernel.occupancies[sender.index()].is_awake, true) {
            self.awake.push(sender);
        }
    }

    #[inline(always)]
    pub fn wait_for(&mut self, link: LinkId, target: ElementId, kernel: &mut Kernel) {
        if !std::mem::replace(&mut self.is_waiting[link.index()], true) {
            kernel.occupancies[target.index()].waiters.push(link);
        }
    }

    #[inline(always)]
    pub fn wake_waiters(&mut self, target: ElementId, plan: &Plan, kernel: &mut Kernel) {
        while let Some(link) = kernel.occupancies[target.index()].waiters.pop() {
            self.is_waiting[link.index()] = false;
            self.wake(plan.link(link).from, kernel);
        }
    }
}
