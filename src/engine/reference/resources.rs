//! Resources, and the claims that work and repairs have on them.

use super::World;
use super::station::Seat;
use crate::ir::{ElementId, Ending, Formula, Kind, Resource, Time, Value};

pub struct Claim {
    /// One of each list is needed.
    needs: Vec<Vec<ElementId>>,
    priority: f64,
    state: ClaimState,
}

#[derive(PartialEq)]
enum ClaimState {
    /// The work is paused.
    Shelved,
    Asked(Time),
    Granted(Vec<ElementId>),
}

#[derive(Clone, Copy)]
enum Claimant {
    Server(Seat),
    /// By its place among all wear.
    Repair(usize),
}

impl Claim {
    pub fn new(needs: &Value, priority: f64, now: Time) -> Option<Claim> {
        let choices = |need: &Value| match need {
            Value::Any(resources) => resources.to_vec(),
            one => vec![one.element().unwrap()],
        };
        let needs: Vec<_> =
            if let Value::List(all) = needs { all.iter().map(choices).collect() } else { vec![choices(needs)] };
        (!needs.is_empty()).then_some(Claim { needs, priority, state: ClaimState::Asked(now) })
    }

    pub fn is_granted(&self) -> bool {
        matches!(self.state, ClaimState::Granted(_))
    }

    fn held(&self) -> &[ElementId] {
        if let ClaimState::Granted(held) = &self.state { held } else { &[] }
    }
}

impl<'m> World<'m> {
    fn resource(&self, id: ElementId) -> &'m Resource {
        let Kind::Resource(resource) = self.kind(id) else { panic!("no resource") };
        resource
    }

    pub(super) fn claim_for(&mut self, seat: Seat, needs: Option<&Formula>) {
        let load = Some(self.server(seat).loads[0]);
        let priority =
            self.station(seat.0).priority.as_ref().map_or(0.0, |rank| self.number(seat.0, "priority", rank, load));
        self.server_mut(seat).claim = needs.and_then(|needs| Claim::new(&self.look(needs, load), priority, self.now));
    }

    /// In written order.
    fn claims(&self) -> Vec<(Claimant, &Claim)> {
        let work = self.seats().into_iter().map(|seat| (seat.0, Claimant::Server(seat), &self.server(seat).claim));
        let repairs =
            self.wear.iter().enumerate().map(|(place, wear)| (wear.breakdown, Claimant::Repair(place), &wear.claim));
        let mut all: Vec<_> = work.chain(repairs).collect();
        all.sort_by_key(|(element, ..)| *element);
        all.into_iter().filter_map(|(_, claimant, claim)| Some((claimant, claim.as_ref()?))).collect()
    }

    fn set_claim(&mut self, claimant: Claimant, state: ClaimState) {
        let claim = match claimant {
            Claimant::Server(seat) => &mut self.server_mut(seat).claim,
            Claimant::Repair(place) => &mut self.wear[place].claim,
        };
        claim.as_mut().unwrap().state = state;
    }

    pub(super) fn busy_units(&self, id: ElementId) -> usize {
        self.claims().iter().flat_map(|(_, claim)| claim.held()).filter(|held| **held == id).count()
    }

    pub(super) fn units_on_shift(&self, id: ElementId) -> usize {
        let resource = self.resource(id);
        if self.is_on(resource.shift) { self.look(&resource.count, None).number().unwrap() as usize } else { 0 }
    }

    pub(super) fn free_units(&self, id: ElementId) -> usize {
        self.units_on_shift(id).saturating_sub(self.busy_units(id))
    }

    /// Paused work gives its resources back, and asks for them anew when it may go on.
    pub(super) fn pause_work(&mut self) -> bool {
        let goes_home = |id: &ElementId| {
            let shift = self.resource(*id).shift;
            !self.is_on(shift) && self.ending(shift) == Ending::Pause
        };
        let change = self.claims().into_iter().find_map(|(claimant, claim)| {
            let may_go_on = match claimant {
                Claimant::Server(seat) => self.may_go_on(seat),
                // A repair that ends with the shift is done.
                Claimant::Repair(place) if self.wear[place].is_due() => return None,
                Claimant::Repair(_) => true,
            };
            let is_shelved = claim.state == ClaimState::Shelved;
            match may_go_on {
                true if is_shelved || claim.held().iter().any(goes_home) => {
                    Some((claimant, ClaimState::Asked(self.now)))
                }
                false if !is_shelved => Some((claimant, ClaimState::Shelved)),
                _ => None,
            }
        });
        change.map(|(claimant, state)| self.set_claim(claimant, state)).is_some()
    }

    /// The first choice of units that meets all these needs, beside those `taken`.
    fn units_for(&self, needs: &[Vec<ElementId>], taken: Vec<ElementId>) -> Option<Vec<ElementId>> {
        let Some((choices, rest)) = needs.split_first() else { return Some(taken) };
        let is_free = |id: &&ElementId| self.free_units(**id) > taken.iter().filter(|other| other == id).count();
        choices.iter().filter(is_free).find_map(|id| self.units_for(rest, [&taken[..], &[*id]].concat()))
    }

    pub(super) fn grant_request(&mut self) -> bool {
        let possible = self.claims().into_iter().filter_map(|(claimant, claim)| {
            let ClaimState::Asked(since) = claim.state else { return None };
            Some(((claim.priority, since), claimant, self.units_for(&claim.needs, Vec::new())?))
        });
        let Some(((_, since), claimant, units)) = possible.min_by(|a, b| a.0.partial_cmp(&b.0).unwrap()) else {
            return false;
        };
        units.iter().for_each(|id| self.observe(Some(*id), "wait", (self.now - since).seconds()));
        self.set_claim(claimant, ClaimState::Granted(units));
        if let Claimant::Server(seat) = claimant {
            self.start_work(seat);
        }
        true
    }
}
