//! Which request for resources is served next, and whose work it pre-empts.

use std::collections::BTreeSet;

use diorama_ir::{ElementId, Time};

use super::World;
use super::resources::{Claim, ClaimState, Claimant};
use super::usage::Usage;

/// A claim with its owner.
type Owned<'w> = (Claimant, &'w Claim);

/// A request that can be met.
struct Grant {
    claimant: Claimant,
    /// The time of its latest asking.
    asked: Time,
    /// The resource of each unit that it gets.
    resources: Vec<ElementId>,
    /// Those who must give back what they have.
    preempted: Vec<Claimant>,
}

fn count_of(id: ElementId, resources: &[ElementId]) -> usize {
    resources.iter().filter(|other| **other == id).count()
}

/// The first choice of resources that meets all these needs, beside those already `chosen`.
fn choose(
    needs: &[Vec<ElementId>],
    chosen: Vec<ElementId>,
    available: &dyn Fn(ElementId) -> usize,
) -> Option<Vec<ElementId>> {
    let Some((choices, rest)) = needs.split_first() else {
        return Some(chosen);
    };
    choices
        .iter()
        .filter(|id| available(**id) > count_of(**id, &chosen))
        .find_map(|id| choose(rest, [&chosen[..], &[*id]].concat(), available))
}

impl World<'_> {
    /// What would meet a claim, out of the free units that are not `kept` and those of these holders.
    fn resources_for(
        &self,
        claim: &Claim,
        kept: &[ElementId],
        holders: &[Owned],
    ) -> Option<Vec<ElementId>> {
        let available = |id| {
            let free = self.free_units(id).len().saturating_sub(count_of(id, kept));
            let units = holders.iter().flat_map(|(_, holder)| &holder.units);
            let freed = units
                .filter(|unit| unit.0 == id && self.is_on_shift(id))
                .count();
            free + freed.saturating_sub(self.surplus(id))
        };
        choose(&claim.needs, Vec::new(), &available)
    }

    /// The units that a waiting request keeps from those of a worse priority, as far as they are free.
    fn kept_by(&self, claim: &Claim) -> Vec<ElementId> {
        let has_choice = claim.needs.iter().any(|choices| choices.len() > 1);
        let resources = claim.needs.concat();
        let is_enough = |&id: &ElementId| {
            let in_reach = self
                .units_there(id)
                .filter(|unit| !self.is_away(*unit) && !self.is_held(*unit));
            self.is_on_shift(id) && in_reach.count() >= count_of(id, &resources) + self.surplus(id)
        };
        if !has_choice && resources.iter().all(is_enough) {
            resources
        } else {
            Vec::new()
        }
    }

    /// The holders whose units a request would take. There are none if it needs none, or if all would not do.
    fn holders_to_preempt(&self, claim: &Claim, kept: &[ElementId]) -> Vec<Owned<'_>> {
        if !claim.preempts {
            return Vec::new();
        }
        let would_do = |holders: &[Owned]| self.resources_for(claim, kept, holders).is_some();
        let mut worse = self.claims();
        worse.retain(|(_, other)| !other.units.is_empty() && other.priority[0] > claim.priority[0]);
        let badness = |(_, holder): &Owned| (holder.priority[0], holder.ticket);
        worse.sort_by(|a, b| badness(b).partial_cmp(&badness(a)).unwrap());
        let Some(count) = (0..=worse.len()).find(|count| would_do(&worse[..*count])) else {
            return Vec::new();
        };
        worse.truncate(count);
        for place in (0..count).rev() {
            let holder = worse.remove(place);
            if would_do(&worse) {
                self.note(Usage::HolderIsSpared);
            } else {
                worse.insert(place, holder);
            }
        }
        worse
    }

    fn next_grant(&self) -> Option<Grant> {
        let mut requests = Vec::new();
        for (claimant, claim) in self.claims() {
            if let ClaimState::Asked(asked) = claim.state
                && self.can_use_own(claim)
            {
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
            let holders = self.holders_to_preempt(claim, &kept);
            let Some(resources) = self.resources_for(claim, &kept, &holders) else {
                self.note_if(
                    self.resources_for(claim, &[], &[]).is_some(),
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
            return Some(Grant {
                claimant,
                asked,
                resources,
                preempted: holders.into_iter().map(|(holder, _)| holder).collect(),
            });
        }
        None
    }

    pub(super) fn grant_request(&mut self) -> bool {
        let Some(Grant {
            claimant,
            asked,
            resources,
            preempted,
        }) = self.next_grant()
        else {
            return false;
        };
        let now = self.now;
        for holder in preempted {
            self.note(Usage::UnitsArePreempted);
            if let Claimant::Server(unit) = holder {
                self.interrupt(unit);
            }
            self.claim_mut(holder).ask(now);
            while self.follow_rosters() {}
        }
        let mut arrival = now;
        for id in resources {
            let unit = self.nearest(&self.free_units(id), claimant);
            arrival = arrival.max(now + self.walk(unit, claimant));
            match claimant {
                Claimant::Load(load) => self.take(load, unit),
                _ => self.claim_mut(claimant).units.push(unit),
            }
        }
        let ticket = self.next_ticket();
        let claim = self.claim_mut(claimant);
        claim.ticket = ticket;
        claim.state = ClaimState::Awaited { asked, arrival };
        if arrival == now {
            self.end_wait(claimant, asked);
        }
        true
    }

    /// All that a claim needs is there.
    pub(super) fn end_wait(&mut self, claimant: Claimant, asked: Time) {
        let units = match claimant {
            Claimant::Load(load) => self.new_units_of(load),
            _ => self.claim_mut(claimant).units.clone(),
        };
        // A request for several units of one resource has waited once.
        for id in units.iter().map(|unit| unit.0).collect::<BTreeSet<_>>() {
            self.observe(Some(id), "wait", (self.now - asked).seconds());
        }
        self.claim_mut(claimant).state = ClaimState::Granted;
        match claimant {
            Claimant::Server(unit) => {
                self.start_work(unit);
            }
            Claimant::Load(_) => self.note_if(asked < self.now, Usage::LoadWaitsForUnits),
            Claimant::Repair(_) => {}
        }
    }
}
