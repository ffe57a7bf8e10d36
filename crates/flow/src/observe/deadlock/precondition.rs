//! How an element tells the deadlock search what it waits for.
//!
//! The search asks a [`Question`], and the element answers from its own state with a
//! [`Precondition`]. The search follows that to other elements, so no element looks into another.

use diorama_ir::{ElementId, Event, Formula, State};

use super::{Party, Reason};
use crate::plan::{Leg, Link};
use crate::transfer::offer::Offer;
use crate::world::World;

/// What the search asks of an element: what must come about before this can happen?
#[derive(Clone, Copy)]
pub enum Question {
    /// It makes room for a load. A fleet answers a call.
    Room {
        /// Whether vehicles are to fetch loads from it, or bring some.
        has_calls: bool,
        /// Whether the run has given up waiting for the events that are still due.
        is_over: bool,
    },
    /// A load enters it, or is created there.
    Arrival,
    /// A load leaves it by a route.
    Departure,
    /// It gives a load up.
    Drop,
    /// It works on a load, drives it or carries it along.
    Work,
    /// This part of its live state changes.
    Change(State),
    /// It takes units of this resource, or gives some back.
    UseOf(ElementId),
}

/// What must come about first. "It" is the element that answers. In doubt an answer is
/// [`Precondition::Met`], so that a deadlock which is named is one.
pub enum Precondition<'a> {
    /// Nothing: it may happen as things are.
    Met,
    Impossible,
    Any(Vec<Precondition<'a>>),
    All(Vec<Precondition<'a>>),
    /// The party goes on.
    Happens(Party),
    /// The same, and the element counts as waiting for the party, which can close a circle.
    Awaits(Party, Reason),
    /// That element gives a load up.
    DropAt(ElementId),
    /// That element works.
    WorkAt(ElementId),
    /// That element or breakdown has a failure, or ends a repair.
    FailureAt(ElementId),
    /// Some element takes units of that resource, or gives some back.
    UseOf(ElementId),
    /// An event of the model happens.
    Event(&'a Event),
    /// A watched formula gets another value.
    Changes(&'a Formula),
    /// A condition that stops its loads holds.
    Holds(&'a Formula),
    /// A formula gives something other than 0.
    NonZero(&'a Formula),
    /// A vehicle fetches a load from it, or brings one.
    Carriage,
    /// One of these loads of its own leaves.
    OneLeaves(Vec<Offer>),
    /// A route sends a load that it has room for, or a vehicle brings one.
    ArrivalByRoute,
    /// See [`Precondition::room`].
    Room(Vec<Offer>, Box<Precondition<'a>>),
    /// See [`Precondition::departure`].
    Departure(Vec<Offer>, Box<Precondition<'a>>),
}

impl<'a> Precondition<'a> {
    /// One of the offered loads leaves, a vehicle comes, or room is made in another way. With no
    /// offer and nothing to wait for, it is met.
    pub fn room(offers: Vec<Offer>, other_way: Precondition<'a>) -> Precondition<'a> {
        Precondition::Room(offers, Box::new(other_way))
    }

    /// One of the offered loads leaves, a vehicle comes, or by `renewal` it offers another load
    /// that has a way.
    pub fn departure(offers: Vec<Offer>, renewal: Precondition<'a>) -> Precondition<'a> {
        Precondition::Departure(offers, Box::new(renewal))
    }

    /// The element, which has nothing more to pass on, gets another load.
    pub fn next_load(id: ElementId) -> Precondition<'a> {
        Precondition::Awaits(Party::Arrival(id), Reason::Empty)
    }

    /// The link's sender sends a load along it.
    pub fn sent_by(link: &Link, reason: Reason) -> Precondition<'a> {
        if link.route.dropped {
            Precondition::DropAt(link.from)
        } else {
            Precondition::Awaits(Party::Departure(link.from), reason)
        }
    }

    /// A load enters or leaves the element.
    pub fn any_move(id: ElementId) -> Precondition<'a> {
        Precondition::move_or(id, Precondition::Impossible)
    }

    /// The same, or something else comes about.
    pub fn move_or(id: ElementId, other: Precondition<'a>) -> Precondition<'a> {
        Precondition::Any(vec![
            Precondition::Happens(Party::Arrival(id)),
            Precondition::Happens(Party::Departure(id)),
            other,
        ])
    }

    /// The answer to [`Question::Change`] for an element whose content changes only by moves and
    /// drops.
    pub fn usual_change(id: ElementId, state: State) -> Precondition<'a> {
        match state {
            State::IsDown => Precondition::FailureAt(id),
            State::Content => Precondition::move_or(id, Precondition::DropAt(id)),
            _ => Precondition::Met,
        }
    }

    /// The answers of an element that loads never enter.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn outside_the_flow(id: ElementId, question: Question) -> Precondition<'a> {
        match question {
            Question::Room { .. } | Question::Departure => Precondition::Met,
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Drop | Question::UseOf(_) => Precondition::Impossible,
            Question::Work => Precondition::any_move(id),
            Question::Change(state) => Precondition::usual_change(id, state),
        }
    }
}

/// [`Receiver::is_shut_to`](crate::elements::protocol::Receiver::is_shut_to) for a target that
/// takes any load up to its capacity. A load that comes back finds its own place free, and one that
/// is delivered its reserved one.
pub fn is_shut_by_capacity(link: &Link, sender: ElementId, world: &World) -> bool {
    !link.returns_to(sender)
        && link.leg != Leg::Delivery
        && world.kernel.occupancies[link.to.index()].is_full()
}
