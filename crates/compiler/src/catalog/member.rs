//! The live state and the events of elements.

use super::{Kind, Kinds};

/// Declares the members that some kinds have beside their fields and results.
macro_rules! members {
    ($(#[$about:meta])* $set:ident: $($(#[doc = $doc:literal])+ $member:ident $name:literal $kinds:expr;)*) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $set { $($(#[doc = $doc])+ $member),* }

        impl $set {
            /// Those that a kind has.
            pub fn of(kind: Kind) -> impl Iterator<Item = $set> {
                [$($set::$member),*].into_iter().filter(move |member| member.kinds().has(kind))
            }

            pub fn name(self) -> &'static str {
                match self { $($set::$member => $name),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $($set::$member => concat!($($doc),+).trim_ascii()),* }
            }

            /// The kinds that have it.
            pub fn kinds(self) -> Kinds {
                match self { $($set::$member => $kinds),* }
            }
        }
    };
}

members! {
    /// What a formula can ask of an element during the run.
    Live:
    /// How many loads are in it, its queue included.
    Content "content" Kinds::PASSED.and(Kind::Vehicle);
    /// Whether it is broken down, or all its units are away.
    IsDown "is_down" Kinds::FAILING;
    /// Whether loads may pass.
    IsOpen "is_open" Kinds::only(Kind::Gate);
    /// Whether the shift is on.
    IsOn "is_on" Kinds::only(Kind::Shift);
    /// Whether a load is in front of it.
    IsCovered "is_covered" Kinds::only(Kind::Sensor);
    /// Whether it has been covered for its `delay`, and not yet clear for its `clear_delay`.
    IsBlocked "is_blocked" Kinds::only(Kind::Sensor);
    /// How many units or slots are free. A vehicle is, if it is idle or on its way home, and neither down nor off shift.
    Free "free" Kinds::only(Kind::Resource).and(Kind::Vehicle).and(Kind::Rack);
    /// How many places it keeps for loads that vehicles are to bring, or that wait for resources.
    Reserved "reserved" Kinds::STATIONS.and(Kind::Buffer).and(Kind::Rack);
    /// As `stock[key]`: how many loads of that key are in it, and have not called a vehicle.
    Stock "stock" Kinds::only(Kind::Rack);
    /// As `coming[key]`: how many loads of that key have a slot, and have yet to enter.
    Coming "coming" Kinds::only(Kind::Rack);
    /// For a scene: the share of its present work that is done. It is 0 with no work, and 1 until the load has left.
    Progress "progress" Kinds::STATIONS;
    /// How many bodies it has made, removed or marked since time 0. After the run, it is the result of that name.
    Count "count" Kinds::OPENINGS;
    /// The mass of those bodies.
    TotalMass "total_mass" Kinds::OPENINGS;
}

members! {
    /// What can happen at an element.
    Event:
    /// A load comes in.
    Enter "enter" Kinds::PASSED.and(Kind::Vehicle);
    /// A load goes out.
    Leave "leave" Kinds::PASSED.and(Kind::Vehicle);
    /// A load is dropped.
    Drop "drop" Kinds::DROPPING;
    /// Work on a load starts.
    Start "start" Kinds::STATIONS;
    /// Work on a load ends.
    Finish "finish" Kinds::STATIONS;
    /// A load's setup or work is interrupted for more urgent work.
    Preempt "preempt" Kinds::STATIONS;
    /// A vehicle begins a stop of a tour, whose record is `stop`.
    Stop "stop" Kinds::only(Kind::Vehicle);
    /// A load's head reaches it.
    Cover "cover" Kinds::only(Kind::Sensor);
    /// A load's tail passes it.
    Uncover "uncover" Kinds::only(Kind::Sensor);
    /// It becomes blocked.
    Block "block" Kinds::only(Kind::Sensor);
    /// It stops being blocked.
    Clear "clear" Kinds::only(Kind::Sensor);
    /// Something that it covers fails.
    Fail "fail" Kinds::only(Kind::Breakdown);
    /// A repair ends.
    Repaired "repaired" Kinds::only(Kind::Breakdown);
    /// A frame begins. A rule runs once for each member, which is `self`.
    Step "step" Kinds::only(Kind::Crowd);
}

impl Event {
    /// Whether `load` has a meaning at this event.
    pub fn has_load(self) -> bool {
        !matches!(
            self,
            Event::Block | Event::Clear | Event::Fail | Event::Repaired | Event::Step
        )
    }
}
