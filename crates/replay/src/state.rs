//! What a station, belt, vehicle, person, gate or sensor is doing.

use super::Color;

/// The state of a unit, which the replay and the report show by one set of colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    Working,
    Setup,
    Handling,
    /// A vehicle stands by a load that it has brought.
    Attending,
    /// A vehicle or a person on the way to work.
    Travelling,
    Charging,
    /// It waits for a resource.
    Waiting,
    /// It cannot pass a load on or go further, or it is a belt that has stopped.
    Blocked,
    Down,
    Idle,
    OffShift,
}

impl State {
    /// The words for it in a legend.
    pub fn name(self) -> &'static str {
        match self {
            State::Working => "working",
            State::Setup => "in setup",
            State::Handling => "handling",
            State::Attending => "attending",
            State::Travelling => "on the way",
            State::Charging => "charging",
            State::Waiting => "waiting",
            State::Blocked => "blocked",
            State::Down => "down",
            State::Idle => "idle",
            State::OffShift => "off shift",
        }
    }

    /// The colour that shows it.
    pub fn color(self) -> Color {
        let hex: u32 = match self {
            State::Working => 0x2fa66a,
            State::Setup | State::Handling => 0x3d8bdb,
            State::Attending => 0xd98cb3,
            State::Travelling => 0x7cc9c0,
            State::Charging | State::Waiting => 0x9b72d4,
            State::Blocked => 0xf0a92e,
            State::Down => 0xdc4444,
            State::Idle => 0xb4bcc8,
            State::OffShift => 0x5c6675,
        };
        let [_, color @ ..] = hex.to_be_bytes();
        color
    }
}
