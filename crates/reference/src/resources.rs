//! Resources, and the claims that work, repairs and loads have on them.

use diorama_formula::Bindings;
use diorama_ir::{ElementId, Formula, Kind, LoadId, Resource, ShiftEnd, Time, Value};

use super::World;
use super::formulas::Keys;
use super::station::UnitId;
use super::usage::Usage;

/// One unit out of each list of resources.
pub type Needs = Vec<Vec<ElementId>>;

/// The resources that one piece of work, one repair or one load asks for or has.
pub struct Claim {
    pub needs: Needs,
    /// The units that the work needs beside those, and that its load holds.
    own: Vec<UnitId>,
    pub priority: Keys,
    pub preempts: bool,
    /// The time of its first request, which it keeps through pauses.
    pub first_asked: Time,
    pub state: ClaimState,
    /// What it has been granted. A load's units are among the holdings instead.
    pub units: Vec<UnitId>,
    /// Its turn among those that were granted.
    pub ticket: usize,
}

/// Whether a claim waits, and for what.
#[derive(Clone, Copy, PartialEq)]
pub enum ClaimState {
    /// The work is paused.
    Paused,
    Asked(Time),
    /// It has its units, but some are still walking.
    Awaited {
        asked: Time,
        arrival: Time,
    },
    Granted,
}

/// The owner of a claim.
#[derive(Clone, Copy, PartialEq)]
pub enum Claimant {
    Server(UnitId),
    /// The repair of the failure clock with this index.
    Repair(usize),
    Load(LoadId),
}

/// What a resource, an `any` or a list of those asks for.
pub fn needs_of(value: &Value) -> Needs {
    let choices = |need: &Value| match need {
        Value::Any(resources) => resources.to_vec(),
        one => vec![one.element().unwrap()],
    };
    match value {
        Value::List(all) => all.iter().map(choices).collect(),
        one => vec![choices(one)],
    }
}

impl Claim {
    /// An empty list is no claim.
    pub fn new(needs: &Value, priority: Keys, preempts: bool, now: Time) -> Option<Claim> {
        let needs = needs_of(needs);
        (!needs.is_empty()).then_some(Claim {
            needs,
            own: Vec::new(),
            priority,
            preempts,
            first_asked: now,
            state: ClaimState::Asked(now),
            units: Vec::new(),
            ticket: 0,
        })
    }

    pub fn is_granted(&self) -> bool {
        self.state == ClaimState::Granted
    }

    /// Gives back what it has, and asks anew.
    pub fn ask(&mut self, now: Time) {
        self.units.clear();
        self.state = ClaimState::Asked(now);
    }

    fn pause(&mut self) {
        self.units.clear();
        self.state = ClaimState::Paused;
    }

    /// Meets the needs with a load's units, as far as they go: plain resources first, and then each `any`.
    fn use_own(&mut self, mut held: Vec<UnitId>) {
        for is_plain in [true, false] {
            self.needs.retain(|choices| {
                let place_of = |id: &ElementId| held.iter().position(|unit| unit.0 == *id);
                let place = choices.iter().find_map(place_of);
                let place = place.filter(|_| is_plain == (choices.len() == 1));
                self.own.extend(place.map(|place| held.remove(place)));
                place.is_none()
            });
        }
    }
}

impl<'m> World<'m> {
    pub(super) fn resource(&self, id: ElementId) -> &'m Resource {
        let Kind::Resource(resource) = self.kind(id) else {
            panic!("no resource")
        };
        resource
    }

    pub(super) fn claim_for(&mut self, unit: UnitId, needs: Option<&Formula>) {
        let station = self.station(unit.0);
        let load = self.server(unit).loads[0];
        let mut claim = self.for_server(unit.1, || {
            let stream = [self.name(unit.0), "priority"];
            let priority = self.keys(&stream, station.priority.as_ref(), Bindings::from(load));
            Claim::new(
                &self.eval(needs?, Some(load)),
                priority,
                station.preempts,
                self.now,
            )
        });
        if let Some(claim) = &mut claim {
            claim.use_own(self.units_of(load));
            self.note_if(!claim.own.is_empty(), Usage::HeldUnitMeetsNeeds);
            if claim.needs.is_empty() && self.can_use_own(claim) {
                claim.state = ClaimState::Granted;
            }
        }
        self.server_mut(unit).claim = claim;
    }

    /// All claims, in the written order of their elements. At a station, those of its servers come first.
    pub(super) fn claims(&self) -> Vec<(Claimant, &Claim)> {
        let mut all = Vec::new();
        for (id, _) in self.elements() {
            for (number, server) in self.state(id).servers.iter().enumerate() {
                all.extend(
                    server
                        .claim
                        .as_ref()
                        .map(|claim| (id, Claimant::Server((id, number)), claim)),
                );
            }
        }
        for (index, clock) in self.failure_clocks.iter().enumerate() {
            all.extend(
                clock
                    .claim
                    .as_ref()
                    .map(|claim| (clock.breakdown, Claimant::Repair(index), claim)),
            );
        }
        for ask in &self.asks {
            all.push((ask.next.offer.from, Claimant::Load(ask.load()), &ask.claim));
        }
        all.sort_by_key(|(element, ..)| *element);
        all.into_iter()
            .map(|(_, claimant, claim)| (claimant, claim))
            .collect()
    }

    pub(super) fn claim_mut(&mut self, claimant: Claimant) -> &mut Claim {
        match claimant {
            Claimant::Server(unit) => self.server_mut(unit).claim.as_mut().unwrap(),
            Claimant::Repair(index) => self.failure_clocks[index].claim.as_mut().unwrap(),
            Claimant::Load(load) => {
                &mut self
                    .asks
                    .iter_mut()
                    .find(|ask| ask.load() == load)
                    .unwrap()
                    .claim
            }
        }
    }

    /// Whether work, a repair or a load has it.
    pub(super) fn is_taken(&self, unit: UnitId) -> bool {
        let servers = self.states.iter().flat_map(|state| &state.servers);
        let of_work = servers.filter_map(|server| server.claim.as_ref());
        let of_repairs = self
            .failure_clocks
            .iter()
            .filter_map(|clock| clock.claim.as_ref());
        self.is_held(unit)
            || of_work
                .chain(of_repairs)
                .any(|claim| claim.units.contains(&unit))
    }

    pub(super) fn is_away(&self, unit: UnitId) -> bool {
        self.is_down(unit.0, Some(unit.1))
    }

    pub(super) fn is_on_shift(&self, id: ElementId) -> bool {
        self.is_on(self.resource(id).shift)
    }

    /// Whether it is away, or off a shift that pauses.
    pub(super) fn has_left(&self, unit: UnitId) -> bool {
        let shift = self.resource(unit.0).shift;
        self.is_away(unit) || !self.is_on(shift) && self.ending(shift) == ShiftEnd::Pause
    }

    /// The units that could be granted, the lowest first.
    pub(super) fn free_units(&self, id: ElementId) -> Vec<UnitId> {
        let is_free =
            |unit: &UnitId| self.is_on_shift(id) && !self.is_away(*unit) && !self.is_taken(*unit);
        self.units_there(id).filter(is_free).collect()
    }

    /// Whether work could begin with the units that its load holds.
    pub(super) fn can_use_own(&self, claim: &Claim) -> bool {
        let is_there = |unit: &UnitId| self.is_on_shift(unit.0) && !self.is_away(*unit);
        let can_use = claim.own.iter().all(is_there);
        self.note_if(!can_use, Usage::HeldUnitStopsWork);
        can_use
    }

    /// Paused work gives its resources back, and asks for them again when it may go on.
    pub(super) fn pause_work(&mut self) -> bool {
        let now = self.now;
        for (claimant, claim) in self.claims() {
            let may_go_on = match claimant {
                Claimant::Server(unit) => self.may_go_on(unit),
                // A repair that ends with the shift is done.
                Claimant::Repair(index) if self.failure_clocks[index].is_repaired() => continue,
                Claimant::Repair(_) | Claimant::Load(_) => true,
            };
            let has_lost_unit = claim
                .units
                .iter()
                .chain(&claim.own)
                .any(|unit| self.has_left(*unit));
            match claim.state {
                ClaimState::Paused if !may_go_on => continue,
                _ if !may_go_on => self.claim_mut(claimant).pause(),
                ClaimState::Paused if claim.needs.is_empty() && self.can_use_own(claim) => {
                    self.claim_mut(claimant).state = ClaimState::Granted;
                }
                ClaimState::Paused => self.claim_mut(claimant).ask(now),
                ClaimState::Awaited { .. } | ClaimState::Granted if has_lost_unit => {
                    self.note_if(
                        claim.units.iter().any(|unit| self.is_away(*unit)),
                        Usage::UnitLeavesItsWork,
                    );
                    self.claim_mut(claimant).ask(now);
                }
                _ => continue,
            }
            return true;
        }
        false
    }
}
