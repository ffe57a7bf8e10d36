//! The draw among the routes of a sorter, where their weights are constant and none has a
//! condition.

use super::Link;
use crate::kernel::link::LinkId;

/// Roulette-wheel selection by bisection. It falls exactly as
/// [`weighted`](diorama_formula::random::weighted) does.
pub struct Roulette {
    /// The routes whose weight is above 0, each with the sum of the weights up to its own.
    slots: Vec<(f64, LinkId)>,
}

impl Roulette {
    pub fn new(routes: &[LinkId], links: &[Link]) -> Option<Roulette> {
        let mut slots = Vec::new();
        let mut sum = 0.0;
        for &link in routes {
            let route = links[link.index()].route;
            let weight = route.weight.as_ref()?.constant()?.number()?;
            if route.when.is_some() || route.otherwise || !(0.0..=f64::MAX).contains(&weight) {
                return None;
            }
            sum += weight;
            if weight > 0.0 {
                slots.push((sum, link));
            }
        }
        (!slots.is_empty()).then_some(Roulette { slots })
    }

    /// The route on which a draw from 0 up to 1 falls.
    pub fn route_for(&self, route_draw: f64) -> LinkId {
        let last = self.slots.len() - 1;
        let threshold = self.slots[last].0 * route_draw;
        let passed = self.slots[..last].partition_point(|(sum, _)| *sum <= threshold);
        self.slots[passed].1
    }
}
