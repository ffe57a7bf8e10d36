//! Ends a run by its `until`, and says why where that cannot be.

use diorama_base::diagnostic::{Code, Diagnostic};

use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// Notes the new value of the condition. The main loop then pauses once this instant has
    /// settled, since only what holds at its end counts.
    pub(crate) fn note_until(&mut self, is_met: bool) {
        self.is_until_met = is_met;
        if is_met {
            self.world.kernel.horizon = self.world.kernel.now;
        }
    }

    /// Halts a run that has come to its `until`, if its results would mislead.
    pub(crate) fn check_end_by_until(&mut self) {
        let warmup = self.world.plan.model.run.warmup;
        if self.counted_from.is_none() {
            self.stop_for_until(
                &format!("holds within the warm-up of {warmup}, so nothing is measured"),
                "shorten the `warmup`, or count only what comes after it",
            );
        }
        self.stop_if_deadlocked();
    }

    /// Halts a run with no duration in which no load is left or to come, or that has reached the
    /// limit of the clock.
    pub(crate) fn stop_with_until_unmet(&mut self) {
        let finding = if self.has_run_empty() {
            let last_load = self.world.kernel.total.wip.changed();
            format!("never holds: from {last_load} on, the model is empty")
        } else {
            "has not held in 100 years, the longest run".to_owned()
        };
        self.stop_for_until(
            &finding,
            "check the condition, or give `run` a `duration` at which it ends anyway",
        );
    }

    /// Halts a run with no duration that has taken too many steps toward its `until`.
    pub(crate) fn give_up_until(&mut self) {
        self.stop_if_deadlocked();
        self.stop_for_until(
            "has not held in 100 million events",
            "check the condition; to go on for longer, give `run` a `duration` as the limit",
        );
    }

    /// Halts the run with a message that says `finding` of the condition.
    fn stop_for_until(&mut self, finding: &str, help: &str) {
        if let Some(until) = &self.world.plan.model.run.until {
            let stop = Diagnostic::error(Code::Until, format!("`until: {}` {finding}", until.text));
            let stop = stop.label(until.formula.span, "").help(help);
            self.world.kernel.halt(stop);
        }
    }
}
