//! An outlet offers the loads that lie in its box. Each stays a body until it is taken.

use diorama_ir::{ElementId, LoadId};

use super::{Freight, Standing, Trip};
use crate::place::Offer;
use crate::world::World;

pub struct Outlet {
    id: ElementId,
    /// In the order of their coming. The spot of each is the slot of its body.
    pub(super) offers: Vec<Offer>,
}

impl Outlet {
    pub fn new(id: ElementId) -> Outlet {
        Outlet {
            id,
            offers: Vec::new(),
        }
    }

    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    pub fn withdraw(&mut self, offer: Offer, world: &mut World) {
        self.offers.retain(|other| other.load != offer.load);
        if let Some(Trip {
            visit: Some(visit), ..
        }) = world.bulk.body(offer.spot).and_then(|body| body.trip())
        {
            visit.standing = Standing::SpokenFor;
        }
        if !self.offers.is_empty() {
            world.wake(self.id);
        }
    }

    pub fn release(&mut self, load: LoadId, spot: u32, world: &mut World) {
        let origin = world
            .remove_body(spot, Some(self.id))
            .and_then(|body| body.origin);
        let Some((
            inlet,
            Freight::Load(Trip {
                began,
                visit: Some(visit),
                ..
            }),
        )) = origin
        else {
            return;
        };
        for (element, entered) in [(inlet, began), (self.id, visit.began)] {
            world.loads[load].entered = entered;
            world.leave(element, load);
        }
    }
}
