//! How loads leave a source.

use diorama_ir::{LoadId, WhenBlocked};

use super::Source;
use super::arrivals::ArrivalProcess;
use crate::elements::protocol::Sender;
use crate::kernel::link::LinkId;
use crate::observe::snapshot::LoadPosition;
use crate::transfer::offer::Offer;
use crate::world::World;

takes_no_loads!(Source<'_>);

impl<'a> Sender<'a> for Source<'a> {
    #[inline(always)]
    fn offer(&mut self, index: usize, _: &mut World) -> Option<Offer> {
        if index == 0 { self.first_offer() } else { None }
    }

    #[inline(always)]
    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        self.backlog.pop_front();
        if !self.backlog.is_empty() {
            world.wake(self.id);
        }
        offer.spot
    }

    #[inline(always)]
    fn release(&mut self, load: LoadId, _: u32, _: LinkId, world: &mut World<'a, '_>) {
        if let ArrivalProcess::Saturated { uncreated } = &mut self.process {
            *uncreated -= 1;
            self.create_drawn(load, world);
            world.leave(self.id, load);
            return self.refill(world);
        }
        world.leave(self.id, load);
        if self.when_blocked == WhenBlocked::Wait && world.kernel.content(self.id) == 0 {
            self.resume_arrivals(world);
        }
    }

    fn position_of_withdrawn(&self, _: u32) -> Option<LoadPosition> {
        // A saturated source's load does not exist until it leaves.
        (!self.is_saturated()).then_some(LoadPosition::Pile)
    }
}
