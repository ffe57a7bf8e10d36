//! The search through a buffer for a load that a combiner with `match` takes out of turn, and
//! through a rack for any that can leave.

use diorama_ir::ElementId;

use super::Move;
use super::offer::{Exit, Offer};
use crate::elements::Element;
use crate::elements::buffer::match_index::MatchIndex;
use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// The move of the best load that a combiner seeks, if the sender is a buffer.
    pub(super) fn search_match(&mut self, sender: ElementId) -> Option<Move> {
        let is_buffer = matches!(self.elements[sender.index()], Element::Buffer(_));
        if !(is_buffer && self.is_sought(sender)) {
            return None;
        }
        let Element::Buffer(buffer) = &mut self.elements[sender.index()] else {
            return None;
        };
        // The index is taken out meanwhile, since trying a route borrows all elements.
        let Some(mut index) = buffer.match_index.take() else {
            return buffer
                .offers_to_search(&mut self.world)
                .into_iter()
                .find_map(|offer| self.try_offer(sender, offer));
        };
        let found = self.search_index(sender, &mut index);
        if let Element::Buffer(buffer) = &mut self.elements[sender.index()] {
            buffer.match_index = Some(index);
        }
        found
    }

    /// The move of the best load that has one, of those behind the first of a rack.
    #[inline(never)]
    pub(super) fn search_rack(&mut self, sender: ElementId) -> Option<Move> {
        let Element::Buffer(rack) = &mut self.elements[sender.index()] else {
            return None;
        };
        let mut offers = rack.offers_to_search(&mut self.world).into_iter().skip(1);
        offers.find_map(|offer| self.try_offer(sender, Offer::ordinary(offer.load, offer.spot)))
    }

    fn search_index(&mut self, buffer: ElementId, index: &mut MatchIndex) -> Option<Move> {
        let plan = self.world.plan;
        index.begin_search(|id| {
            let link = plan.link(id);
            // A load that is not tried may be the next that this combiner seeks.
            if link.from == buffer {
                self.world.wait_for(id, link.to);
            }
            let combiner = match &self.elements[link.to.index()] {
                Element::Station(station) => Some(station),
                _ => None,
            };
            combiner
                .into_iter()
                .flat_map(|one| one.uncovered_keys(link))
        });
        while let Some(load) = index.proposal() {
            let offer = Offer {
                load,
                spot: 0,
                exit: Exit::Sought,
            };
            if let Some(found) = self.try_offer(buffer, offer) {
                return Some(found);
            }
            index.pass_over(load, &self.world.kernel);
        }
        None
    }

    /// Whether a combiner may want a load from inside this buffer. If not, the buffer is woken when
    /// that changes.
    fn is_sought(&mut self, buffer: ElementId) -> bool {
        let plan = self.world.plan;
        plan.exits[buffer.index()].ordinary.iter().any(|&id| {
            let link = plan.link(id);
            self.world.wait_for(id, link.to);
            let target = &self.elements[link.to.index()];
            plan.is_gate(link.to)
                || matches!(target, Element::Station(station) if station.seeks(link))
        })
    }
}
