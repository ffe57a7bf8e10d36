//! The trait that every kind of element implements.
//!
//! [`ElementKind`] comes in parts, so that a large kind can keep each in a file of its own. No
//! method has a default: a kind does not compile until it has answered every question.

use diorama_base::source::Span;
use diorama_ir::{ElementId, LoadId, ShiftEnd, Time, Value};

use super::belt::joint::JointNews;
use super::fleet::Pickup;
use super::stops::Interruption;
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

/// All that the engine asks of a kind of element.
pub trait ElementKind<'a>:
    Declared<'a> + Behavior<'a> + Receiver + Sender<'a> + Observable + Liveness<'a>
{
}

impl<'a, T> ElementKind<'a> for T where
    T: Declared<'a> + Behavior<'a> + Receiver + Sender<'a> + Observable + Liveness<'a>
{
}

/// How an element comes from its declaration in the model.
pub trait Declared<'a> {
    /// The settings that the IR has for this kind.
    type Spec;

    /// What the plan must know before any replication exists.
    fn profile(spec: &Self::Spec) -> Profile;

    /// Makes the element, empty. One that takes any load up to a capacity sets that in its
    /// occupancy here; any other has an admission rule, [`Receiver::can_take`].
    fn new(id: ElementId, spec: &'a Self::Spec, world: &mut World<'a, '_>) -> Self;
}

/// How an element reacts to its own events, and to news from the services.
pub trait Behavior<'a> {
    /// Acts at time 0, once all shifts, watchers and listeners are in place.
    fn start(&mut self, world: &mut World<'a, '_>);

    /// Handles an event that it owns, and gives what that means for other elements.
    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp>;

    /// Takes in a failure, a repair or a change of shift. `unit` is a server or vehicle; with none,
    /// it is for all.
    fn interrupt(&mut self, unit: Option<u32>, change: Interruption, world: &mut World);

    /// Takes in a grant of resources, or their loss. `slot` is that of its `Requester`.
    fn on_claim(&mut self, slot: u32, news: ClaimNews, world: &mut World);

    /// Takes in the new value of a watched field, whose formula is at `span`.
    fn on_setting(&mut self, setting: u32, value: &Value, span: Span, world: &mut World);
}

/// How an element takes loads. A kind that no route leads into says `takes_no_loads!`.
pub trait Receiver {
    /// Whether it takes this load now. It is asked only if it has an admission rule, and not just a
    /// capacity. It must call [`World::offer_room`] when a refusal may have ceased to hold.
    fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool;

    /// The same for a load that is itself leaving this element.
    fn can_take_back(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool;

    /// Keeps a place for a load that a vehicle will bring or that waits for resources, or gives it
    /// up. It is told only if it has an admission rule.
    fn reserve(&mut self, link: &Link, change: Reservation);

    /// Takes in a load for which it has room.
    fn take(&mut self, load: LoadId, link: LinkId, world: &mut World);

    /// For the deadlock search: whether it takes no load at all until one leaves it.
    fn is_full(&self, world: &World) -> bool;

    /// For the deadlock search: whether it does not take this load until one leaves it.
    fn is_shut_to(
        &mut self,
        load: LoadId,
        link: &Link,
        sender: ElementId,
        world: &mut World,
    ) -> bool;
}

/// How an element hands loads on: it offers one, withdraws it once a route is found, and releases
/// it when it goes. A kind that offers none says `sends_no_loads!`.
pub trait Sender<'a> {
    /// One of the loads that may leave, counted in the order in which they try.
    fn offer(&mut self, index: usize, world: &mut World) -> Option<Offer>;

    /// Stops offering a load, and gives the spot to release it from. The load keeps its place,
    /// which matters while it waits for a vehicle.
    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32;

    /// Lets a withdrawn load go by `link`, and frees its place.
    fn release(&mut self, load: LoadId, spot: u32, link: LinkId, world: &mut World<'a, '_>);

    /// Where a snapshot shows a withdrawn load, unless [`Observable::show`] still lists it.
    fn position_of_withdrawn(&self, spot: u32) -> Option<LoadPosition>;
}

/// What an element shows of itself. None of this changes the course of a run.
pub trait Observable {
    /// Wipes the statistics that it keeps itself, at the end of the warm-up.
    fn restart_results(&mut self, now: Time);

    /// Its results, by the names that the catalog declares.
    fn results(&mut self, window: Window, others: Others, world: &mut World) -> Fields;

    /// A record of the live state that formulas may read of it after the run.
    fn live_state(&self, simulation: &Simulation) -> Value;

    /// Lists its loads and units in a snapshot.
    fn show(&self, viewer: &mut Viewer, simulation: &Simulation);

    /// Notes what it asks of other elements, whose saturation depends on that.
    fn note_demand(&self, demand: &mut Demand, world: &World);

    /// How saturated it is, if it can limit the output.
    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate>;
}

/// Whether an element can go on, and what it waits for if not.
pub trait Liveness<'a> {
    /// Whether it will bring more loads or bodies into the model by itself. It is asked only if its
    /// kind `starts_flow`.
    fn has_more_loads(&self, world: &World) -> bool;

    /// Whether time alone will take something in it further, so that a run with no duration is not
    /// stranded.
    fn is_working(&self, world: &World) -> bool;

    /// The loads that it has drawn, and that do not count as created yet.
    fn uncreated_loads(&self, world: &World) -> u32;

    /// Why loads are stranded in it, if the reason is one of its kind. It follows their count in
    /// the message.
    fn hindrance(&self, world: &World) -> Option<String>;

    /// For the deadlock search: what must come about before the thing asked about can happen.
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a>;
}

/// What the engine's own workings need to know of an element, beyond the IR's table of
/// capabilities.
#[derive(Clone, Copy)]
pub struct Profile {
    /// The most servers or vehicles that share its backlog, or else 1. Unlimited ones are [`u32::MAX`].
    pub units: u32,
    /// Whether its status flag says that it is down.
    pub can_fail: bool,
    pub selectivity: Selectivity,
    /// The bytes that a load takes beyond its own while it waits here.
    pub queueing_bytes: usize,
    /// Whether the loads here need their [`Details`](crate::kernel::loads::Details).
    pub needs_details: bool,
}

impl Profile {
    /// That of an element which no load enters from another, and which cannot fail.
    pub const OUTSIDE_THE_FLOW: Profile = Profile {
        units: 1,
        can_fail: false,
        selectivity: Selectivity::None,
        queueing_bytes: 0,
        needs_details: false,
    };
}

/// Whether an element may take one load while it refuses another. If not, a sender need try only
/// its first.
#[derive(Clone, Copy)]
pub enum Selectivity {
    None,
    /// Only loads that differ in length.
    ByLength,
    ByAnything,
}

/// A change to the places that a target keeps for loads that are to come.
#[derive(Clone, Copy)]
pub enum Reservation {
    Keep,
    Cancel,
}

/// What an element's event means for other elements. The simulation carries it out.
pub enum FollowUp {
    /// It has given up this load, which takes a `dropped` route or leaves the model.
    Drop(LoadId),
    /// A belt has news for each of these belts that feed it.
    TellFeeders(Vec<(ElementId, JointNews)>),
    /// A vehicle has loaded this load, which its sender is to release.
    Stow { vehicle: u32, pickup: Pickup },
    /// The fleets that share calls with this one are to choose together.
    AnswerSharedCall,
    /// A shift has switched. `ending` is how it has ended, if it is now off.
    SwitchShift {
        members: Vec<ElementId>,
        ending: Option<ShiftEnd>,
    },
}

/// Implements [`Receiver`] for a kind that no route can lead into.
macro_rules! takes_no_loads {
    ($kind:ty) => {
        impl $crate::elements::protocol::Receiver for $kind {
            fn can_take(
                &mut self,
                _: diorama_ir::LoadId,
                _: &$crate::plan::Link,
                _: &mut $crate::world::World,
            ) -> bool {
                false
            }

            fn can_take_back(
                &mut self,
                _: diorama_ir::LoadId,
                _: &$crate::plan::Link,
                _: &mut $crate::world::World,
            ) -> bool {
                false
            }

            fn reserve(
                &mut self,
                _: &$crate::plan::Link,
                _: $crate::elements::protocol::Reservation,
            ) {
            }

            fn take(
                &mut self,
                _: diorama_ir::LoadId,
                _: $crate::kernel::link::LinkId,
                _: &mut $crate::world::World,
            ) {
            }

            fn is_full(&self, _: &$crate::world::World) -> bool {
                false
            }

            fn is_shut_to(
                &mut self,
                _: diorama_ir::LoadId,
                _: &$crate::plan::Link,
                _: diorama_ir::ElementId,
                _: &mut $crate::world::World,
            ) -> bool {
                false
            }
        }
    };
}

/// Implements [`Sender`] for a kind that never offers a load.
macro_rules! sends_no_loads {
    ($kind:ty) => {
        impl<'a> $crate::elements::protocol::Sender<'a> for $kind {
            fn offer(
                &mut self,
                _: usize,
                _: &mut $crate::world::World,
            ) -> Option<$crate::transfer::offer::Offer> {
                None
            }

            fn withdraw(
                &mut self,
                offer: $crate::transfer::offer::Offer,
                _: &mut $crate::world::World,
            ) -> u32 {
                offer.spot
            }

            fn release(
                &mut self,
                _: diorama_ir::LoadId,
                _: u32,
                _: $crate::kernel::link::LinkId,
                _: &mut $crate::world::World<'a, '_>,
            ) {
            }

            fn position_of_withdrawn(
                &self,
                _: u32,
            ) -> Option<$crate::observe::snapshot::LoadPosition> {
                None
            }
        }
    };
}
