//! Resources, and the claims that work and repairs have on them.

use std::collections::BTreeSet;

use diorama_ir::{ElementId, Formula, Kind, Resource, ShiftEnd, Time, Value};

use super::World;
use super::station::UnitId;
use super::usage::Usage;

/// The resources that one piece of work or one repair asks for or holds.
pub struct Claim {
    /// One of each list is needed.
    needs: Vec<Vec<ElementId>>,
    priority: f64,
    /// The time of its first request, which it keeps through pauses.
    first_asked: Time,
    state: ClaimState,
}

/// Whether a claim waits, and what it holds.
#[derive(PartialEq)]
enum ClaimState {
    /// The work is paused.
    Paused,
    Asked(Time),
    Granted(Vec<ElementId>),
}

/// The owner of a claim.
#[derive(Clone, Copy)]
enum Claimant {
    Server(UnitId),
    /// The repair of the failure clock with this index.
    Repair(usize),
}

impl Claim {
    pub fn new(needs: &Value, priority: f64, now: Time) -> Option<Claim> {
        let choices = |need: &Value| match need {
            Value::Any(resources) => resources.to_vec(),
            one => vec![one.element().unwrap()],
        };
        let needs: Vec<_> = if let Value::List(all) = needs {
            all.iter().map(choices).collect()
        } else {
            vec![choices(needs)]
        };
        (!needs.is_empty()).then_some(Claim {
            needs,
            priority,
            first_asked: now,
            state: ClaimState::Asked(now),
        })
    }

    pub fn is_granted(&self) -> bool {
        matches!(self.state, ClaimState::Granted(_))
    }

    fn held(&self) -> &[ElementId] {
        if let ClaimState::Granted(held) = &self.state {
            held
        } else {
            &[]
        }
    }
}

impl<'m> World<'m> {
    fn resource(&self, id: ElementId) -> &'m Resource {
        let Kind::Resource(resource) = self.kind(id) else {
            panic!("no resource")
        };
        resource
    }

    pub(super) fn claim_for(&mut self, unit: UnitId, needs: Option<&Formula>) {
        let load = Some(self.server(unit).loads[0]);
        let priority = self.station(unit.0).priority.as_ref().map_or(0.0, |rank| {
            self.number(unit.0, "priority", &rank.keys[0], load)
        });
        self.server_mut(unit).claim =
            needs.and_then(|needs| Claim::new(&self.eval(needs, load), priority, self.now));
    }

    /// All claims, in the written order of their elements.
    fn claims(&self) -> Vec<(Claimant, &Claim)> {
        let work = self
            .all_servers()
            .into_iter()
            .map(|unit| (unit.0, Claimant::Server(unit), &self.server(unit).claim));
        let repairs = self
            .failure_clocks
            .iter()
            .enumerate()
            .map(|(place, clock)| (clock.breakdown, Claimant::Repair(place), &clock.claim));
        let mut all: Vec<_> = work.chain(repairs).collect();
        all.sort_by_key(|(element, ..)| *element);
        all.into_iter()
            .filter_map(|(_, claimant, claim)| Some((claimant, claim.as_ref()?)))
            .collect()
    }

    fn set_claim(&mut self, claimant: Claimant, state: ClaimState) {
        let claim = match claimant {
            Claimant::Server(unit) => &mut self.server_mut(unit).claim,
            Claimant::Repair(place) => &mut self.failure_clocks[place].claim,
        };
        claim.as_mut().unwrap().state = state;
    }

    pub(super) fn busy_units(&self, id: ElementId) -> usize {
        self.claims()
            .iter()
            .flat_map(|(_, claim)| claim.held())
            .filter(|held| **held == id)
            .count()
    }

    pub(super) fn units_on_shift(&self, id: ElementId) -> usize {
        let resource = self.resource(id);
        if self.is_on(resource.shift) {
            self.eval(&resource.count, None).number().unwrap() as usize
        } else {
            0
        }
    }

    pub(super) fn free_units(&self, id: ElementId) -> usize {
        self.units_on_shift(id).saturating_sub(self.busy_units(id))
    }

    /// Paused work gives its resources back, and asks for them again when it may go on.
    pub(super) fn pause_work(&mut self) -> bool {
        let goes_home = |id: &ElementId| {
            let shift = self.resource(*id).shift;
            !self.is_on(shift) && self.ending(shift) == ShiftEnd::Pause
        };
        let change = self.claims().into_iter().find_map(|(claimant, claim)| {
            let may_go_on = match claimant {
                Claimant::Server(unit) => self.may_go_on(unit),
                // A repair that ends with the shift is done.
                Claimant::Repair(place) if self.failure_clocks[place].is_due() => return None,
                Claimant::Repair(_) => true,
            };
            let is_paused = claim.state == ClaimState::Paused;
            match may_go_on {
                true if is_paused || claim.held().iter().any(goes_home) => {
                    Some((claimant, ClaimState::Asked(self.now)))
                }
                false if !is_paused => Some((claimant, ClaimState::Paused)),
                _ => None,
            }
        });
        let Some((claimant, state)) = change else {
            return false;
        };
        self.set_claim(claimant, state);
        true
    }

    /// The first choice of units that meets all these needs, beside those `taken`.
    fn units_for(&self, needs: &[Vec<ElementId>], taken: Vec<ElementId>) -> Option<Vec<ElementId>> {
        let Some((choices, rest)) = needs.split_first() else {
            return Some(taken);
        };
        let is_free = |id: &&ElementId| {
            self.free_units(**id) > taken.iter().filter(|other| other == id).count()
        };
        choices
            .iter()
            .filter(is_free)
            .find_map(|id| self.units_for(rest, [&taken[..], &[*id]].concat()))
    }

    /// The units that a waiting request keeps from those of a worse priority, as far as they are free.
    fn kept_by(&self, claim: &Claim) -> Vec<ElementId> {
        let has_choice = claim.needs.iter().any(|choices| choices.len() > 1);
        let units = claim.needs.concat();
        let is_enough = |id: &ElementId| {
            self.units_on_shift(*id) >= units.iter().filter(|unit| *unit == id).count()
        };
        if !has_choice && units.iter().all(is_enough) {
            units
        } else {
            Vec::new()
        }
    }

    /// The request that is served next, with the time of its latest asking and its units.
    fn next_grant(&self) -> Option<(Claimant, Time, Vec<ElementId>)> {
        let mut requests = Vec::new();
        for (claimant, claim) in self.claims() {
            if let ClaimState::Asked(asked) = claim.state {
                requests.push((claimant, claim, asked));
            }
        }
        requests.sort_by(|(_, a, _), (_, b, _)| {
            (a.priority, a.first_asked)
                .partial_cmp(&(b.priority, b.first_asked))
                .unwrap()
        });
        for &(claimant, claim, asked) in &requests {
            let better = requests
                .iter()
                .filter(|(_, other, _)| other.priority < claim.priority);
            let kept: Vec<_> = better
                .flat_map(|(_, other, _)| self.kept_by(other))
                .collect();
            let Some(units) = self.units_for(&claim.needs, kept.clone()) else {
                self.note_if(
                    self.units_for(&claim.needs, Vec::new()).is_some(),
                    Usage::UnitsAreKept,
                );
                continue;
            };
            let passes = |(_, other, other_asked): &(_, &Claim, Time)| {
                other.priority == claim.priority
                    && other.needs == claim.needs
                    && *other_asked < asked
            };
            self.note_if(requests.iter().any(passes), Usage::RequestKeepsItsAge);
            return Some((claimant, asked, units[kept.len()..].to_vec()));
        }
        None
    }

    pub(super) fn grant_request(&mut self) -> bool {
        let Some((claimant, asked, units)) = self.next_grant() else {
            return false;
        };
        // A request for several units of one resource has waited once.
        for &id in units.iter().collect::<BTreeSet<_>>() {
            self.observe(Some(id), "wait", (self.now - asked).seconds());
        }
        self.set_claim(claimant, ClaimState::Granted(units));
        if let Claimant::Server(unit) = claimant {
            self.start_work(unit);
        }
        true
    }
}
