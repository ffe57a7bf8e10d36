//! The kinds of element, behind the protocol by which loads are handed over.

use diorama_ir::{Element, ElementId, Kind, LoadId, ShiftEnd};

use super::belt::Belt;
use super::buffer::Buffer;
use super::bulk;
use super::fleet::Fleet;
use super::gate::Gate;
use super::plan::{Leg, Link, LinkId};
use super::shift::Shift;
use super::sink::Sink;
use super::source::Source;
use super::station::Station;
use super::world::World;

#[repr(u8, align(64))]
pub enum Place<'a> {
    Station(Station<'a>),
    Source(Source<'a>),
    Sink(Sink),
    Buffer(Box<Buffer<'a>>),
    Belt(Box<Belt<'a>>),
    Fleet(Box<Fleet<'a>>),
    Gate(Gate<'a>),
    Shift(Shift<'a>),
    Inlet(Box<bulk::Inlet<'a>>),
    Outlet(bulk::Outlet),
    /// One that loads do not pass, and that the world or a belt looks after.
    Other,
}

/// A load that is ready to leave.
#[derive(Clone, Copy)]
pub struct Offer {
    pub load: LoadId,
    /// Where the element keeps it. Its meaning is the element's own.
    pub spot: u32,
    pub outlet: Outlet,
}

/// The routes that an offer may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlet {
    Ordinary,
    /// It is not its turn, so only a combiner that looks for it may take it.
    Sought,
    /// One of a sorter's diverts, or with `None` the end of a loop. The load rides on if it cannot leave.
    Passing(Option<u32>),
    Delivery(LinkId),
    Dropped,
}

impl Offer {
    #[inline(always)]
    pub fn ordinary(load: LoadId, spot: u32) -> Offer {
        Offer {
            load,
            spot,
            outlet: Outlet::Ordinary,
        }
    }
}

/// Why a server, belt or vehicle does not work.
#[derive(Clone, Copy, Default)]
pub struct Stops {
    /// How many breakdowns hold it.
    pub failures: u32,
    /// How its shift has ended, while that is off.
    pub off_shift: Option<ShiftEnd>,
}

impl Stops {
    pub fn is_down(self) -> bool {
        self.failures > 0
    }

    /// Whether it may begin something new.
    pub fn is_available(self) -> bool {
        !self.is_down() && self.off_shift.is_none()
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
        }
    }
}

#[derive(Clone, Copy)]
pub enum Interruption {
    Fails,
    Repaired,
    Shift(Option<ShiftEnd>),
}

impl<'a> Place<'a> {
    pub fn new(id: ElementId, element: &'a Element, world: &mut World<'a, '_>) -> Place<'a> {
        match &element.kind {
            Kind::Source(spec) => Place::Source(Source::new(id, spec, world)),
            Kind::Buffer(spec) => Place::Buffer(Box::new(Buffer::new(id, spec, world))),
            Kind::Station(spec) => Place::Station(Station::new(id, spec, world)),
            Kind::Belt(spec) => Place::Belt(Box::new(Belt::new(id, spec, world))),
            Kind::Vehicle(spec) => Place::Fleet(Box::new(Fleet::new(id, spec, world))),
            Kind::Gate(spec) => Place::Gate(Gate::new(id, spec, world)),
            Kind::Shift(spec) => Place::Shift(Shift::new(id, spec, world)),
            Kind::Sink => Place::Sink(Sink::new(id, world)),
            Kind::Inlet(spec) => Place::Inlet(Box::new(bulk::Inlet::new(id, spec, world))),
            Kind::Outlet(_) => Place::Outlet(bulk::Outlet::new(id)),
            _ => Place::Other,
        }
    }

    /// The load whose turn it is.
    #[inline(always)]
    pub fn offer(&mut self, world: &mut World<'a, '_>) -> Option<Offer> {
        match self {
            Place::Station(station) => station.offer(0),
            Place::Source(source) => source.offer(),
            _ => self.nth_offer(0, world),
        }
    }

    /// The loads that may leave, in the order in which they try.
    pub fn nth_offer(&mut self, place: usize, world: &mut World<'a, '_>) -> Option<Offer> {
        match self {
            Place::Station(station) => station.offer(place),
            Place::Source(source) if place == 0 => source.offer(),
            Place::Buffer(buffer) if place == 0 => buffer.offer(world),
            Place::Belt(belt) => belt.offer(place, world),
            Place::Fleet(fleet) => fleet.offer(place),
            Place::Outlet(outlet) => outlet.offers().get(place).copied(),
            _ => None,
        }
    }

    /// For an element that is choosy. A load that is refused is woken through [`World::offer_room`].
    pub fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World<'a, '_>) -> bool {
        match self {
            Place::Station(station) => station.can_take(load, link, world),
            // A vehicle waits at a belt or an inlet, and reserves nothing.
            Place::Belt(belt) => {
                matches!(link.leg, Leg::Call { .. }) || belt.can_take(load, link, world)
            }
            Place::Inlet(inlet) => {
                matches!(link.leg, Leg::Call { .. }) || inlet.can_take(load, world)
            }
            _ => false,
        }
    }

    /// Keeps a place for a load that a vehicle will bring, or with `false` gives it up.
    pub fn reserve(&mut self, link: &Link, is_kept: bool, world: &mut World) {
        let passage = &mut world.passages[link.to.index()];
        let expected = &mut world.status[link.to.index()].expected;
        *expected = if is_kept {
            *expected + 1
        } else {
            *expected - 1
        };
        match self {
            Place::Station(station) if passage.is_choosy => station.reserve(link, is_kept),
            _ if passage.is_choosy => {}
            _ if is_kept => passage.room -= 1,
            _ => passage.room += 1,
        }
    }

    #[inline(always)]
    pub fn take(&mut self, load: LoadId, link: LinkId, world: &mut World<'a, '_>) {
        match self {
            Place::Station(station) => station.take(load, link, world),
            Place::Sink(sink) => sink.take(load, world),
            _ => self.take_elsewhere(load, link, world),
        }
    }

    #[inline(never)]
    fn take_elsewhere(&mut self, load: LoadId, link: LinkId, world: &mut World<'a, '_>) {
        match self {
            Place::Buffer(buffer) => buffer.take(load, world),
            Place::Belt(belt) => belt.take(load, world.plan.link(link), world),
            Place::Inlet(inlet) => inlet.take(load, world),
            _ => {}
        }
    }

    /// Stops offering a load, which keeps its place. Gives the spot to release it from.
    #[inline(always)]
    pub fn withdraw(&mut self, offer: Offer, world: &mut World<'a, '_>) -> u32 {
        match self {
            Place::Station(station) => return station.withdraw(offer, world),
            Place::Source(source) => source.withdraw(world),
            _ => self.withdraw_elsewhere(offer, world),
        }
        offer.spot
    }

    #[inline(never)]
    fn withdraw_elsewhere(&mut self, offer: Offer, world: &mut World<'a, '_>) {
        match self {
            Place::Buffer(buffer) => buffer.withdraw(offer, world),
            Place::Belt(belt) => belt.withdraw(offer),
            Place::Fleet(fleet) => fleet.withdraw(offer, world),
            Place::Outlet(outlet) => outlet.withdraw(offer, world),
            _ => {}
        }
    }

    /// Lets a withdrawn load go, by `link`, and frees its place.
    #[inline(always)]
    pub fn release(&mut self, load: LoadId, spot: u32, link: LinkId, world: &mut World<'a, '_>) {
        match self {
            Place::Station(station) => station.release(load, spot, world),
            Place::Source(source) => source.release(load, world),
            _ => self.release_elsewhere(load, spot, link, world),
        }
    }

    #[inline(never)]
    fn release_elsewhere(
        &mut self,
        load: LoadId,
        spot: u32,
        link: LinkId,
        world: &mut World<'a, '_>,
    ) {
        match self {
            Place::Buffer(buffer) => buffer.release(load, world),
            Place::Belt(belt) => belt.release(load, spot, world.plan.link(link), world),
            Place::Fleet(fleet) => fleet.release(load, spot, world),
            Place::Outlet(outlet) => outlet.release(load, spot, world),
            _ => {}
        }
    }

    /// `unit` is a server or vehicle; with none, all of them.
    pub fn interrupt(
        &mut self,
        unit: Option<u32>,
        change: Interruption,
        world: &mut World<'a, '_>,
    ) {
        match self {
            Place::Station(station) => station.interrupt(unit, change, world),
            Place::Source(source) => {
                source.set_shift(matches!(change, Interruption::Shift(Some(_))), world)
            }
            Place::Belt(belt) => belt.interrupt(change, world),
            Place::Fleet(fleet) => fleet.interrupt(unit, change, world),
            _ => {}
        }
    }
}
