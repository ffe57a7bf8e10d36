//! What `dispatch: "shortest"` compares.

use diorama_ir::ElementId;

use crate::kernel::Kernel;
use crate::plan::Plan;

/// How much waits at a target. The fields count in their order, and the lowest wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Backlog {
    is_off_shift: bool,
    /// The bits of a number that is not negative, which sort as it does.
    loads_per_server: u64,
    is_down: bool,
}

#[inline]
pub fn backlog_of(target: ElementId, plan: &Plan, kernel: &Kernel) -> Backlog {
    let profile = plan.profile(target);
    let shift = plan.element(target).kind.shift();
    let status = &kernel.status[target.index()];
    // Those that vehicles are to bring count too, or all calls would go to one target.
    let loads = kernel.content(target) + status.expected;
    let loads_per_server = match status.units {
        u32::MAX => 0.0,
        units => f64::from(loads) / f64::from(units.max(1)),
    };
    Backlog {
        is_off_shift: status.units == 0 || shift.is_some_and(|shift| !kernel.flag(shift)),
        loads_per_server: loads_per_server.to_bits(),
        is_down: profile.can_fail && kernel.flag(target),
    }
}
