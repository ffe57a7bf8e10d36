//! The kinds of element, and the one list of them.
//!
//! To add a kind, write a file that implements [`ElementKind`], and name it
//! here. The list is a `match` on the IR's kinds, so the compiler asks for the entry, and the trait
//! asks for the rest. Dispatch is static, by a `match` on [`Element`], so that the hot paths
//! inline.

// It goes first, since the kinds use its macros.
#[macro_use]
pub mod protocol;

pub mod belt;
mod breakdown;
pub mod buffer;
pub mod bulk;
pub mod fleet;
mod gate;
mod queue;
mod resource;
mod road;
mod sensor;
mod shift;
pub mod sink;
mod source;
pub mod station;
pub mod stops;
pub mod tally;

use diorama_base::source::Span;
use diorama_ir::{ElementId, Kind, LoadId, Time, Value};

use self::belt::Belt;
use self::breakdown::Breakdown;
use self::buffer::Buffer;
use self::bulk::inlet::Inlet;
use self::bulk::outlet::Outlet;
use self::fleet::Fleet;
use self::gate::Gate;
use self::protocol::{
    Behavior, Declared, ElementKind, FollowUp, Liveness, Observable, Profile, Receiver,
    Reservation, Sender,
};
use self::resource::Resource;
use self::road::Road;
use self::sensor::Sensor;
use self::shift::Shift;
use self::sink::Sink;
use self::source::Source;
use self::station::Station;
use self::stops::Interruption;
use self::tally::Tally;
use crate::kernel::event_queue::EventKey;
use crate::kernel::link::LinkId;
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::{LoadPosition, Viewer};
use crate::plan::Link;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::transfer::offer::Offer;
use crate::world::World;

/// Defines [`Element`], its constructors, and `dispatch!`, which calls a method of whatever kind an
/// element is. `$d` is a `$`, for the inner macro.
macro_rules! element_kinds {
    ($d:tt $($kind:ident($stored:ty): $pattern:pat => $spec:expr,)*) => {
        /// An element of a running model. The small and frequent kinds lie in it, not behind a
        /// pointer, and a station's fields are laid out by the cache lines of this enum.
        #[repr(u8, align(64))]
        pub enum Element<'a> {
            $($kind($stored),)*
        }

        #[deny(clippy::wildcard_enum_match_arm)]
        impl<'a> Element<'a> {
            pub fn new(id: ElementId, kind: &'a Kind, world: &mut World<'a, '_>) -> Element<'a> {
                match kind {
                    $($pattern => Element::$kind(build::<$kind>(id, $spec, world).into()),)*
                }
            }

            pub fn profile(kind: &Kind) -> Profile {
                match kind {
                    $($pattern => $kind::profile($spec),)*
                }
            }
        }

        macro_rules! dispatch {
            ($d element:expr, $d name:ident => $d call:expr) => {
                match $d element {
                    $(Element::$kind($d name) => $d call,)*
                }
            };
        }
    };
}

element_kinds! { $
    Station(Station<'a>): Kind::Station(spec) => spec,
    Source(Source<'a>): Kind::Source(spec) => spec,
    Sink(Sink): Kind::Sink => &(),
    Buffer(Box<Buffer<'a>>): Kind::Buffer(spec) => spec,
    Belt(Box<Belt<'a>>): Kind::Belt(spec) => spec,
    Fleet(Box<Fleet<'a>>): Kind::Vehicle(spec) => spec,
    Gate(Gate<'a>): Kind::Gate(spec) => spec,
    Inlet(Box<Inlet<'a>>): Kind::Inlet(spec) => spec,
    Outlet(Outlet): Kind::Outlet(spec) => spec,
    Shift(Shift<'a>): Kind::Shift(spec) => spec,
    Sensor(Sensor<'a>): Kind::Sensor(spec) => spec,
    Resource(Resource<'a>): Kind::Resource(spec) => spec,
    Breakdown(Breakdown<'a>): Kind::Breakdown(spec) => spec,
    Tally(Tally): Kind::Tally(spec) => spec,
    Road(Road): Kind::Node { .. } | Kind::Path(_) | Kind::Zone(_) => &(),
}

/// Makes an element. Its bound has the compiler name each part of the trait that a kind lacks.
fn build<'a, K: ElementKind<'a>>(id: ElementId, spec: &'a K::Spec, world: &mut World<'a, '_>) -> K {
    K::new(id, spec, world)
}

/// The methods of [`ElementKind`], for an element of any kind.
impl<'a> Element<'a> {
    pub fn start(&mut self, world: &mut World<'a, '_>) {
        dispatch!(self, element => element.start(world))
    }

    #[inline]
    pub fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        dispatch!(self, element => element.on_event(event, world))
    }

    pub fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World) {
        dispatch!(self, element => element.interrupt(unit, change, world))
    }

    pub fn on_claim(&mut self, slot: u32, news: ClaimNews, world: &mut World) {
        dispatch!(self, element => element.on_claim(slot, news, world))
    }

    pub fn on_setting(&mut self, setting: u32, value: &Value, span: Span, world: &mut World) {
        dispatch!(self, element => element.on_setting(setting, value, span, world))
    }

    pub fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        dispatch!(self, element => element.can_take(load, link, world))
    }

    pub fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        dispatch!(self, element => element.can_take_back(load, link, world))
    }

    pub fn reserve(&mut self, link: &Link, change: Reservation) {
        dispatch!(self, element => element.reserve(link, change))
    }

    #[inline(never)]
    pub fn take(&mut self, load: LoadId, link: LinkId, world: &mut World) {
        dispatch!(self, element => element.take(load, link, world))
    }

    pub fn is_full(&self, world: &World) -> bool {
        dispatch!(self, element => element.is_full(world))
    }

    pub fn is_shut_to(
        &mut self,
        load: LoadId,
        link: &Link,
        sender: ElementId,
        world: &mut World,
    ) -> bool {
        dispatch!(self, element => element.is_shut_to(load, link, sender, world))
    }

    #[inline(never)]
    pub fn offer(&mut self, index: usize, world: &mut World) -> Option<Offer> {
        dispatch!(self, element => element.offer(index, world))
    }

    #[inline(never)]
    pub fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        dispatch!(self, element => element.withdraw(offer, world))
    }

    #[inline(never)]
    pub fn release(&mut self, load: LoadId, spot: u32, link: LinkId, world: &mut World<'a, '_>) {
        dispatch!(self, element => element.release(load, spot, link, world))
    }

    pub fn position_of_withdrawn(&self, spot: u32) -> Option<LoadPosition> {
        dispatch!(self, element => element.position_of_withdrawn(spot))
    }

    pub fn restart_results(&mut self, now: Time) {
        dispatch!(self, element => element.restart_results(now))
    }

    pub fn results(&mut self, window: Window, others: Others, world: &mut World) -> Fields {
        dispatch!(self, element => element.results(window, others, world))
    }

    pub fn live_state(&self, simulation: &Simulation) -> Value {
        dispatch!(self, element => element.live_state(simulation))
    }

    pub fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        dispatch!(self, element => element.show(viewer, simulation))
    }

    pub fn note_demand(&self, demand: &mut Demand, world: &World) {
        dispatch!(self, element => element.note_demand(demand, world))
    }

    pub fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        dispatch!(self, element => element.bottleneck_candidate(demand, world))
    }

    pub fn has_more_loads(&self, world: &World) -> bool {
        dispatch!(self, element => element.has_more_loads(world))
    }

    pub fn is_working(&self, world: &World) -> bool {
        dispatch!(self, element => element.is_working(world))
    }

    pub fn uncreated_loads(&self, world: &World) -> u32 {
        dispatch!(self, element => element.uncreated_loads(world))
    }

    pub fn hindrance(&self, world: &World) -> Option<String> {
        dispatch!(self, element => element.hindrance(world))
    }

    pub fn precondition(
        &mut self,
        question: Question,
        world: &mut World<'a, '_>,
    ) -> Precondition<'a> {
        dispatch!(self, element => element.precondition(question, world))
    }
}

/// The same for the main loop, with the kinds that most moves are between inlined.
impl<'a> Element<'a> {
    #[inline(always)]
    pub fn first_offer_fast(&mut self, world: &mut World) -> Option<Offer> {
        if let Element::Station(station) = self {
            station.offer(0, world)
        } else if let Element::Source(source) = self {
            source.offer(0, world)
        } else {
            self.offer(0, world)
        }
    }

    /// `is_last` says that this ends the only step of the instant.
    #[inline(always)]
    pub fn take_fast(&mut self, load: LoadId, link: LinkId, is_last: bool, world: &mut World) {
        if let Element::Station(station) = self {
            station.take_inline(load, link, is_last, world);
        } else if let Element::Sink(sink) = self {
            sink.take(load, link, world);
        } else {
            self.take(load, link, world);
        }
    }

    #[inline(always)]
    pub fn withdraw_fast(&mut self, offer: Offer, world: &mut World) -> u32 {
        if let Element::Station(station) = self {
            station.withdraw(offer, world)
        } else if let Element::Source(source) = self {
            source.withdraw(offer, world)
        } else {
            self.withdraw(offer, world)
        }
    }

    #[inline(always)]
    pub fn release_fast(
        &mut self,
        load: LoadId,
        spot: u32,
        link: LinkId,
        world: &mut World<'a, '_>,
    ) {
        if let Element::Station(station) = self {
            station.release(load, spot, link, world);
        } else if let Element::Source(source) = self {
            source.release(load, spot, link, world);
        } else {
            self.release(load, spot, link, world);
        }
    }
}
