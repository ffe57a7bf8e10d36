//! What stops a server, belt or vehicle: failures, the end of its shift, and a roster.

use diorama_ir::ShiftEnd;

/// The reasons for which a server, belt or vehicle does not work.
#[derive(Clone, Copy, Default)]
pub struct Stops {
    /// How many breakdowns hold it.
    pub failures: u32,
    /// How its shift has ended, while that is off.
    pub off_shift: Option<ShiftEnd>,
    /// Whether a roster has sent it home, which it does only to an idle server.
    pub is_absent: bool,
    /// Whether any of these holds.
    is_stopped: bool,
}

impl Stops {
    pub fn is_down(self) -> bool {
        self.failures > 0
    }

    /// Whether it may begin something new.
    pub fn is_available(self) -> bool {
        !self.is_stopped
    }

    /// Whether it may go on with what it has begun.
    pub fn may_go_on(self) -> bool {
        !self.is_down() && self.off_shift != Some(ShiftEnd::Pause)
    }

    pub fn apply(&mut self, change: Interruption) {
        match change {
            Interruption::Fails => self.failures += 1,
            Interruption::Repaired => self.failures -= 1,
            Interruption::Shift(off_shift) => self.off_shift = off_shift,
            Interruption::Roster { is_absent } => self.is_absent = is_absent,
        }
        self.is_stopped = self.is_down() || self.off_shift.is_some() || self.is_absent;
    }
}

/// A change to those reasons.
#[derive(Clone, Copy)]
pub enum Interruption {
    Fails,
    Repaired,
    /// Its shift has begun, or has ended in this way.
    Shift(Option<ShiftEnd>),
    Roster {
        is_absent: bool,
    },
}
