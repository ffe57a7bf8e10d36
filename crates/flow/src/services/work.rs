//! The one way to ask for resources, take time, pause and resume. A server's steps, a repair, a
//! vehicle's tasks and the time to a failure are all [`Work`].
//!
//! The owner says what the next step [needs](Work::set_needs) and [how long](Work::set_duration) it
//! takes, and calls [`Work::resume`] whenever the step might be able to go on: at first, when its
//! claim is granted, and after a stop. [`Work::pause`] keeps the time that is left and gives the
//! resources back; the claim keeps its age for the next request. Needs and time are set apart, so
//! steps that leave the needs alone keep the units, and a pause need not come from the owner's own
//! stops: a resource that goes off shift or away revokes its claims, and more urgent work pre-empts
//! them. The owner then pauses in the same way.

use diorama_ir::Time;

use super::resources::allocator::Allocator;
use super::resources::claim::ClaimId;
use super::resources::wants::Needs;
use crate::kernel::Kernel;
use crate::kernel::event_queue::Timer;

/// A step that takes time, and may need resources while it does.
pub struct Work {
    /// It is set while the step runs.
    timer: Timer,
    /// The time left of a step that has not started or is paused, or else [`NO_TIME`]. An `Option`
    /// would cost each station a cache line.
    left: Time,
    /// `None` for work that never needs resources.
    claim: Option<ClaimId>,
}

/// Stands in [`Work::left`] while no step waits to run.
const NO_TIME: Time = Time(u64::MAX);

impl Work {
    /// Work with no step yet. The end of each step is an event of `timer`.
    pub fn new(timer: Timer, claim: Option<ClaimId>) -> Work {
        Work {
            timer,
            left: NO_TIME,
            claim,
        }
    }

    pub fn claim(&self) -> Option<ClaimId> {
        self.claim
    }

    /// Gives back what it holds, and notes what the next steps will ask for.
    pub fn set_needs(&self, needs: Needs, allocator: &mut Allocator) {
        if let Some(claim) = self.claim {
            allocator.set_wants(claim, needs);
        }
    }

    /// Has the next steps ask for what was last [set](Work::set_needs). It must hold nothing.
    #[inline(always)]
    pub fn renew_needs(&self, allocator: &mut Allocator) {
        if let Some(claim) = self.claim {
            allocator.renew_wants(claim);
        }
    }

    /// Gives back what it holds. The next steps need nothing.
    #[inline(always)]
    pub fn drop_needs(&self, allocator: &mut Allocator) {
        if let Some(claim) = self.claim {
            allocator.drop_wants(claim);
        }
    }

    /// Sets the length of the next step, which [`Work::run`] starts.
    #[inline]
    pub fn set_duration(&mut self, duration: Time) {
        self.left = duration;
    }

    /// Whether it has all that it needs. If not, it has asked, and the claim's owner is told of the
    /// grant.
    #[inline(always)]
    pub fn acquire(&self, allocator: &mut Allocator) -> bool {
        match self.claim {
            Some(claim) => allocator.acquire(claim),
            None => true,
        }
    }

    /// Whether it has got what it needs without asking: see [`Allocator::take_at_once`].
    #[inline(always)]
    pub fn acquire_at_once(&self, renews: bool, allocator: &mut Allocator) -> bool {
        match self.claim {
            Some(claim) => allocator.take_at_once(claim, renews),
            None => true,
        }
    }

    /// Runs a step of this length now. It must have its resources.
    #[inline(always)]
    pub fn run_for(&mut self, duration: Time, kernel: &mut Kernel) {
        self.timer.set(kernel.now + duration, &mut kernel.events);
    }

    /// Lets the time of the step pass, if one waits to run. It must have its resources.
    #[inline(always)]
    pub fn run(&mut self, kernel: &mut Kernel) {
        let left = std::mem::replace(&mut self.left, NO_TIME);
        if left != NO_TIME {
            self.timer.set(kernel.now + left, &mut kernel.events);
        }
    }

    /// Runs the step if it has its resources, and else asks for them.
    #[inline]
    pub fn resume(&mut self, allocator: &mut Allocator) {
        if self.acquire(allocator) {
            self.run(allocator.kernel);
        }
    }

    /// Stops the time of the step, but keeps its resources.
    #[inline]
    pub fn suspend(&mut self, now: Time) {
        if self.timer.is_set() {
            self.left = self.timer.due() - now;
            self.timer.stop();
        }
    }

    /// Stops the time of the step, and gives back its resources or withdraws its request.
    #[inline]
    pub fn pause(&mut self, allocator: &mut Allocator) {
        self.suspend(allocator.kernel.now);
        if let Some(claim) = self.claim {
            allocator.release(claim);
        }
    }

    /// Calls a step off that is paused or has not begun, and gives the time that it had left.
    pub fn call_off(&mut self, allocator: &mut Allocator) -> Time {
        self.drop_needs(allocator);
        match std::mem::replace(&mut self.left, NO_TIME) {
            NO_TIME => Time::ZERO,
            left => left,
        }
    }

    /// To be called at each event of its timer: whether the step has ended.
    #[inline(always)]
    pub fn ends(&mut self, kernel: &mut Kernel) -> bool {
        self.timer.fires(kernel.now, &mut kernel.events)
    }

    /// Whether a step runs, and will end unless it is paused.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.timer.is_set()
    }

    /// When the step that runs will end. With none, never.
    #[inline]
    pub fn end(&self) -> Time {
        self.timer.due()
    }

    /// The time that the step still takes. `None` if there is no step, or it never ends.
    pub fn remaining(&self, now: Time) -> Option<Time> {
        if self.left != NO_TIME {
            return Some(self.left);
        }
        self.timer.is_set().then(|| self.timer.due().max(now) - now)
    }
}
