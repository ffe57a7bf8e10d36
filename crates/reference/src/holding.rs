//! Loads that take units on one route, and give them on another.

use diorama_engine::TraceEvent;
use diorama_ir::{ElementId, Kind, LoadId, Route};

use super::World;
use super::moves::{Move, Offer, Search};
use super::resources::{Claim, needs_of};
use super::station::UnitId;
use super::usage::Usage;

/// A move that waits for units.
pub struct Ask {
    pub next: Move,
    pub claim: Claim,
}

impl Ask {
    pub fn load(&self) -> LoadId {
        self.next.offer.load
    }
}

/// A unit that a load holds.
pub struct Holding {
    load: LoadId,
    unit: UnitId,
    /// The load has yet to leave by the route on which it takes the unit.
    is_new: bool,
}

impl<'m> World<'m> {
    pub(super) fn ask_of(&self, load: LoadId) -> Option<&Ask> {
        self.asks.iter().find(|ask| ask.load() == load)
    }

    pub(super) fn is_held(&self, unit: UnitId) -> bool {
        self.holdings.iter().any(|holding| holding.unit == unit)
    }

    /// The one taken first comes first.
    pub(super) fn units_of(&self, load: LoadId) -> Vec<UnitId> {
        let own = self
            .holdings
            .iter()
            .filter(|holding| holding.load == load && !holding.is_new);
        own.map(|holding| holding.unit).collect()
    }

    pub(super) fn new_units_of(&self, load: LoadId) -> Vec<UnitId> {
        let new = self
            .holdings
            .iter()
            .filter(|holding| holding.load == load && holding.is_new);
        new.map(|holding| holding.unit).collect()
    }

    /// What `free` reads. Units count until the load that was granted them moves, or calls its vehicle.
    pub(super) fn shown_as_free(&self, id: ElementId) -> usize {
        let granted = self
            .asks
            .iter()
            .flat_map(|ask| self.new_units_of(ask.load()));
        let granted = granted.filter(|unit| unit.0 == id && self.is_on_shift(id));
        self.free_units(id).len() + granted.count()
    }

    /// The load asks for units in place of this move, if its route has some to take.
    pub(super) fn ask(&mut self, next: &Move) -> bool {
        let Offer { from, load, .. } = next.offer;
        let Some(take) = &self.route(next.way[0]).take else {
            return false;
        };
        let priority = self.keys(
            &[self.name(from), "priority"],
            take.priority.as_ref(),
            load.into(),
        );
        let Some(claim) = Claim::new(
            &self.eval(&take.needs, Some(load)),
            priority,
            false,
            self.now,
        ) else {
            return false;
        };
        let next = next.clone();
        self.asks.push(Ask { next, claim });
        true
    }

    /// The last routes of the asks whose targets keep a place.
    pub(super) fn routes_reserved_by_asks(&self) -> impl Iterator<Item = &'m Route> {
        let reserving = self.asks.iter().filter(|ask| self.keeps_place(&ask.next));
        reserving.map(|ask| self.last_hop(&ask.next.way))
    }

    fn keeps_place(&self, next: &Move) -> bool {
        let target = self.target(next);
        let stays_put = target == next.offer.from && self.last_hop(&next.way).carriage.is_none();
        !stays_put && !matches!(self.kind(target), Kind::Belt(_))
    }

    /// The move of a load that has asked, once it has its units and there is room.
    pub(super) fn granted_move(&self, ask: &Ask, search: &Search) -> Option<Move> {
        let route = self.last_hop(&ask.next.way);
        if !ask.claim.is_granted() || search.only_target.is_some_and(|only| only != route.to) {
            return None;
        }
        let has_room = if route.carriage.is_some() {
            true
        } else if self.keeps_place(&ask.next) {
            self.admits_reserved(route, ask.load())
        } else {
            self.has_room(route, &ask.next.offer)
        };
        self.note_if(!has_room, Usage::GrantedLoadWaitsForRoom);
        has_room.then(|| ask.next.clone())
    }

    /// Whether its sender still offers the load, and all on its way is still open.
    fn still_stands(&self, ask: &Ask) -> bool {
        let Move { offer, way } = &ask.next;
        let is_offered = match self.kind(offer.from) {
            Kind::Source(source) => self.source_offers(offer.from, source) == Some(offer.load),
            Kind::Belt(_) => self.belt_offers(offer.from).contains(&(offer.load, None)),
            _ => true,
        };
        let is_open = |number: &usize| {
            let route = self.route(*number);
            let is_shut_gate =
                matches!(self.kind(route.to), Kind::Gate(_)) && !self.is_open(route.to);
            self.open_routes(route.from, offer).contains(number) && !is_shut_gate
        };
        is_offered && way.iter().all(is_open)
    }

    pub(super) fn withdraw_ask(&mut self) -> bool {
        let Some(ask) = self.asks.iter().find(|ask| !self.still_stands(ask)) else {
            return false;
        };
        let Offer { from, load, .. } = ask.next.offer;
        self.note(Usage::AskIsWithdrawn);
        self.withdraw(load);
        if let Kind::Station(_) = self.kind(from) {
            self.load_mut(load).ticket = self.next_ticket();
        }
        true
    }

    /// Another load of this buffer has become ready, so the one that has asked may no longer be the best.
    pub(super) fn displace_asker(&mut self, id: ElementId) {
        if let Some(ask) = self.asks.iter().find(|ask| ask.next.offer.from == id)
            && let Kind::Buffer(buffer) = self.kind(id)
            && self.ready_by_rank(id, buffer)[0] != ask.load()
        {
            self.note(Usage::BetterLoadDisplacesAsker);
            self.withdraw(ask.load());
        }
    }

    /// The load gives up its request, its place and the units that it was granted.
    pub(super) fn withdraw(&mut self, load: LoadId) {
        self.asks.retain(|ask| ask.load() != load);
        self.holdings
            .retain(|holding| holding.load != load || !holding.is_new);
    }

    pub(super) fn take(&mut self, load: LoadId, unit: UnitId) {
        self.holdings.push(Holding {
            load,
            unit,
            is_new: true,
        });
    }

    fn give(&mut self, load: LoadId, unit: UnitId, at: ElementId) {
        self.holdings.retain(|holding| holding.unit != unit);
        self.leave_behind(unit, at);
        self.follow_roster(unit.0);
        self.record(unit.0, TraceEvent::Give, Some(load));
    }

    /// The load has left its sender by this route. It gives first, and only then counts what it took there as its own.
    pub(super) fn give_on(&mut self, route: &Route, sender: ElementId, load: LoadId) {
        let named = route
            .give
            .as_ref()
            .map(|give| needs_of(&self.eval(give, Some(load))));
        for choices in named.unwrap_or_default() {
            let held = self.units_of(load);
            let first_of = |id: &ElementId| held.iter().find(|unit| unit.0 == *id);
            if let Some(&unit) = choices.iter().find_map(first_of) {
                self.note(Usage::UnitIsGivenOnRoute);
                self.give(load, unit, sender);
            }
        }
        for unit in self.new_units_of(load) {
            self.record(unit.0, TraceEvent::Take, Some(load));
        }
        for holding in &mut self.holdings {
            holding.is_new &= holding.load != load;
        }
    }

    /// Frees all that a load and its contents hold.
    pub(super) fn give_all(&mut self, load: LoadId, at: ElementId) {
        for unit in self.units_of(load) {
            self.note_if(!matches!(self.kind(at), Kind::Sink), Usage::DropFreesUnits);
            self.give(load, unit, at);
        }
        for part in self.load(load).contents.clone() {
            self.note_if(!self.units_of(part).is_empty(), Usage::PackedLoadHoldsUnits);
            self.give_all(part, at);
        }
    }
}
