//! Choosing the next move among all that are possible, and making it.

use std::cell::RefCell;
use std::collections::HashSet;

use diorama_formula::random::{Stream, weighted};
use diorama_ir::{Dispatch, ElementId, EventKind, Gate, Kind, Length, LoadId, Route, Time};

use super::World;
use super::usage::Usage;

/// A load that could leave, and where on a sorter it is.
#[derive(Clone, Copy)]
pub struct Offer {
    pub from: ElementId,
    pub load: LoadId,
    pub at: Option<Length>,
    pub is_dropped: bool,
    /// It is behind the first load of a buffer, from where only a combiner with `match` takes it.
    pub is_behind: bool,
}

/// Indices into the model's list of routes: one, and one more for each gate on the way.
pub type Way = Vec<usize>;

/// The ranks of a move's priorities, since when its load is ready, whether a vehicle brings it, its way, and the place
/// of that vehicle's fleet in `by`.
type Precedence = (Vec<usize>, Time, bool, Way, Option<usize>);

/// A load on offer, and the way that it can take.
#[derive(Clone)]
pub struct Move {
    pub offer: Offer,
    pub way: Way,
}

/// A sender's search for its next move.
#[derive(Default)]
pub struct Search {
    /// With one, the search supposes that no other target has room.
    pub only_target: Option<ElementId>,
    /// The targets that it has tried, and found to have no room.
    pub turned_away_by: RefCell<Vec<ElementId>>,
}

impl<'m> World<'m> {
    pub(super) fn route(&self, number: usize) -> &'m Route {
        &self.model.routes[number]
    }

    pub(super) fn make_ready(&mut self, id: ElementId, load: LoadId) {
        self.load_mut(load).ready = Some(self.now);
        if !self.is_sorter(id) {
            self.draw_for_route(id, load);
        }
    }

    pub(super) fn draw_for_route(&mut self, id: ElementId, load: LoadId) {
        if self
            .model
            .routes
            .iter()
            .any(|route| route.from == id && route.weight.is_some())
        {
            self.load_mut(load).route_draw =
                self.with_stream(&[self.name(id), "weight"], Stream::unit);
        }
    }

    pub(super) fn prepare_gates(&mut self) {
        for (id, _) in self
            .elements()
            .filter(|(_, kind)| matches!(kind, Kind::Gate(_)))
        {
            self.renew_route_draw(id);
        }
    }

    fn renew_route_draw(&mut self, gate: ElementId) {
        self.state_mut(gate).route_draw =
            self.with_stream(&[self.name(gate), "weight"], Stream::unit);
    }

    pub(super) fn is_open(&self, gate: ElementId) -> bool {
        match self.kind(gate) {
            Kind::Gate(Gate::Cycle {
                open,
                closed,
                offset,
            }) => {
                (self.now.0 as i64 - offset.0 as i64).rem_euclid((*open + *closed).0 as i64)
                    < open.0 as i64
            }
            Kind::Gate(Gate::When(condition)) => self.holds(Some(condition), None),
            _ => panic!("no gate"),
        }
    }

    pub(super) fn move_a_load(&mut self) -> bool {
        let Some(next) = self
            .prompt_moves()
            .into_iter()
            .min_by_key(|one| self.precedence(one))
        else {
            return false;
        };
        self.note_if(
            self.is_ranking(next.offer.from),
            Usage::FullBufferMovesEarly,
        );
        self.make_move(next);
        true
    }

    /// The move of the first load on offer that can move.
    pub(super) fn move_from(&self, from: ElementId, search: &Search) -> Option<Move> {
        let offer = |load, at| Offer {
            from,
            load,
            at,
            is_dropped: false,
            is_behind: false,
        };
        let with_way = |offer: Offer| {
            if let Some(ask) = self.ask_of(offer.load) {
                return self.granted_move(ask, search);
            }
            let way = if self.has_called(offer.load) {
                None
            } else {
                self.way_from(from, &offer, search)
            };
            Some(Move { offer, way: way? })
        };
        let leave = |load, at| with_way(offer(load, at));
        let deliver = |(load, number)| {
            self.admits_reserved(self.route(number), load)
                .then(|| Move {
                    offer: offer(load, None),
                    way: vec![number],
                })
        };
        match self.kind(from) {
            Kind::Source(source) => leave(self.source_offers(from, source)?, None),
            Kind::Buffer(buffer) => {
                let mut loads = self.buffer_offers(from, buffer).into_iter().enumerate();
                loads.find_map(|(place, load)| {
                    with_way(Offer {
                        is_behind: place > 0 && buffer.rack.is_none(),
                        ..offer(load, None)
                    })
                })
            }
            Kind::Station(_) => self
                .station_offers(from)
                .into_iter()
                .find_map(|load| leave(load, None)),
            Kind::Belt(_) => self
                .belt_offers(from)
                .into_iter()
                .find_map(|(load, at)| leave(load, at)),
            Kind::Vehicle(_) => self
                .fleet_offers(from)
                .into_iter()
                .map(|call| (call.load, call.route))
                .find_map(deliver),
            _ => None,
        }
    }

    /// The last route of each load that a vehicle is to bring, or whose target keeps a place while it asks for units.
    fn reserved_routes(&self) -> impl Iterator<Item = &'m Route> {
        let by_calls = self.calls.iter().map(|call| self.route(call.route));
        by_calls.chain(self.routes_reserved_by_asks())
    }

    pub(super) fn reservations(&self, target: ElementId) -> usize {
        self.reserved_routes()
            .filter(|route| route.to == target)
            .count()
    }

    pub(super) fn reservations_on(&self, route: &Route) -> usize {
        self.reserved_routes()
            .filter(|other| std::ptr::eq(*other, route))
            .count()
    }

    /// Whether one of those loads gets in, now that it has come.
    pub(super) fn admits_reserved(&self, route: &Route, load: LoadId) -> bool {
        match self.kind(route.to) {
            Kind::Belt(_) => self.belt_has_room(route, load),
            Kind::Station(_) if self.gathers(route.to) => self.places_in_station(route, load) > 0,
            _ => true,
        }
    }

    pub(super) fn target(&self, one: &Move) -> ElementId {
        self.last_hop(&one.way).to
    }

    /// What orders moves that compete. The lowest goes first.
    pub(super) fn precedence(&self, Move { offer, way }: &Move) -> Precedence {
        let rank = |route: &Route| {
            let rivals = self
                .model
                .routes
                .iter()
                .filter(|rival| rival.to == route.to && rival.priority < route.priority);
            rivals
                .map(|rival| rival.priority.to_bits())
                .collect::<HashSet<_>>()
                .len()
        };
        let mut ranks: Vec<_> = way
            .iter()
            .rev()
            .map(|number| rank(self.route(*number)))
            .collect();
        ranks.resize(self.model.elements.len(), 0);
        let mut fleets = self.route(way[0]).fleets().iter();
        (
            ranks,
            self.load(offer.load).ready.unwrap(),
            self.has_called(offer.load),
            way.clone(),
            fleets.position(|fleet| *fleet == offer.from),
        )
    }

    /// The routes that are open to an offered load, out of its sender or out of a gate that it passes.
    pub(super) fn open_routes(&self, id: ElementId, offer: &Offer) -> Vec<usize> {
        let (is_dropped, at) = if id == offer.from {
            (offer.is_dropped, offer.at)
        } else {
            (false, None)
        };
        let open = |otherwise: bool| {
            // At a divert, the routes further along count too.
            let is_open = |route: &Route| {
                (route.from, route.dropped, route.otherwise) == (id, is_dropped, otherwise)
                    && (at.is_some() || route.leaves_at.is_none())
                    && self.holds(route.when.as_ref(), Some(offer.load))
            };
            (0..self.model.routes.len())
                .filter(|number| is_open(self.route(*number)))
                .collect::<Vec<_>>()
        };
        Some(open(false))
            .filter(|routes| !routes.is_empty())
            .unwrap_or_else(|| open(true))
    }

    /// How an offered load would go on from there.
    fn way_from(&self, id: ElementId, offer: &Offer, search: &Search) -> Option<Way> {
        let is_dropped = id == offer.from && offer.is_dropped;
        let at = offer.at.filter(|_| id == offer.from);
        let open = self.open_routes(id, offer);
        let over = |number: usize| {
            if self.route(number).leaves_at == at {
                self.way_over(number, offer, search)
            } else {
                None
            }
        };
        let weight = |number: &usize| {
            self.eval(self.route(*number).weight.as_ref()?, Some(offer.load))
                .number()
        };
        if let Some(weights) = open.iter().map(weight).collect::<Option<Vec<_>>>() {
            let draw = if id == offer.from {
                self.load(offer.load).route_draw
            } else {
                self.state(id).route_draw
            };
            let chosen = weighted(weights.into_iter(), draw)?;
            return over(open[chosen]);
        }
        match self.model.elements[id.index()].dispatch {
            Dispatch::RoundRobin if !is_dropped => over(
                open.into_iter()
                    .min_by_key(|number| *number < self.state(id).turn)?,
            ),
            Dispatch::Shortest => self.shortest(open.into_iter().filter_map(over).collect()),
            _ => open.into_iter().find_map(over),
        }
    }

    fn way_over(&self, number: usize, offer: &Offer, search: &Search) -> Option<Way> {
        let route = self.route(number);
        let id = route.to;
        let load = offer.load;
        let has_room = match self.kind(id) {
            Kind::Gate(_) if self.is_open(id) => {
                return Some([vec![number], self.way_from(id, offer, search)?].concat());
            }
            _ if search.only_target.is_some_and(|target| target != id) => return None,
            _ if offer.is_behind && !self.is_sought(route, load) => return None,
            _ => self.has_room(route, offer),
        };
        if !has_room {
            search.turned_away_by.borrow_mut().push(id);
        }
        has_room.then(|| vec![number])
    }

    pub(super) fn has_room(&self, route: &Route, offer: &Offer) -> bool {
        let id = route.to;
        match self.kind(id) {
            Kind::Sink => true,
            Kind::Buffer(buffer) if buffer.rack.is_some() => {
                id == offer.from && route.carriage.is_none()
                    || !self.slots_for(id, offer.load).is_empty()
            }
            Kind::Buffer(buffer) => {
                let others =
                    self.content(id) + self.reservations(id) - usize::from(id == offer.from);
                buffer
                    .capacity
                    .is_none_or(|capacity| others < capacity as usize)
            }
            Kind::Station(_) => self.station_has_room(route, offer.load),
            Kind::Belt(_) => route.carriage.is_some() || self.belt_has_room(route, offer.load),
            _ => false,
        }
    }

    pub(super) fn last_hop(&self, way: &Way) -> &'m Route {
        self.route(*way.last().unwrap())
    }

    pub(super) fn make_move(&mut self, next: Move) {
        let Offer { from, load, at, .. } = next.offer;
        let way = &next.way;
        self.note_if(next.offer.is_behind, Usage::MatchFromInsideBuffer);
        if let (Kind::Buffer(buffer), Some(_)) = (self.kind(from), self.rack(from)) {
            let first = self.buffer_offers(from, buffer).first().copied();
            self.note_if(first != Some(load), Usage::RackOffersEveryLoad);
        }
        let is_to_call = self.last_hop(way).carriage.is_some() && !self.has_called(load);
        if self.ask_of(load).is_some() {
            self.note_if(is_to_call, Usage::GrantedLoadCallsVehicle);
            self.asks.retain(|ask| ask.load() != load);
        } else if !self.has_called(load) {
            self.use_turns(way);
            if self.ask(&next) {
                return;
            }
        }
        if is_to_call {
            return self.call_vehicle(load, way[0]);
        }
        self.hand_over(from, load, at, self.last_hop(way).to);
        self.travel(load, way);
    }

    /// The sender's part of a move.
    pub(super) fn hand_over(
        &mut self,
        from: ElementId,
        load: LoadId,
        at: Option<Length>,
        target: ElementId,
    ) {
        if self.load(load).at.is_none() {
            self.load_mut(load).created = self.now;
            self.stamp(from, load);
            self.create(from, load);
        }
        if let Kind::Belt(_) = self.kind(from) {
            self.leave_belt(from, load, at, target);
        }
        self.empty_slot(from, load, true);
        self.pass_out(from, load);
        self.release_attendant(load);
        if let Kind::Belt(_) = self.kind(from) {
            self.count_load_toward_failure((from, 0), load);
        }
        self.free_place(from, load);
    }

    /// A dropped load takes a `dropped` route that has room right now, or is lost.
    pub(super) fn drop_load(&mut self, from: ElementId, load: LoadId) {
        let offer = Offer {
            from,
            load,
            at: None,
            is_dropped: true,
            is_behind: false,
        };
        self.withdraw(load);
        self.count(Some(from), "dropped");
        self.empty_slot(from, load, false);
        self.load_mut(load).at = None;
        self.emit(from, EventKind::Drop, Some(load));
        self.release_attendant(load);
        self.give_all(load, from);
        self.free_place(from, load);
        match self.way_from(from, &offer, &Search::default()) {
            Some(way) => {
                self.use_turns(&way);
                self.travel(load, &way);
            }
            None => self.count(None, "dropped"),
        }
    }

    fn free_place(&mut self, from: ElementId, load: LoadId) {
        match self.kind(from) {
            Kind::Source(source) => self.leave_source(from, source, load),
            Kind::Vehicle(_) => self.leave_vehicle(load),
            Kind::Station(_) => self.leave_station(from, load),
            _ => self.leave_line(from, load),
        }
    }

    /// Each round robin on the way goes on to its next route, and each gate to its next draw.
    fn use_turns(&mut self, way: &Way) {
        for &number in way {
            let route = self.route(number);
            if !route.dropped {
                self.state_mut(route.from).turn = number + 1;
            }
            if let Kind::Gate(_) = self.kind(route.to) {
                self.renew_route_draw(route.to);
            }
        }
    }

    fn travel(&mut self, load: LoadId, way: &Way) {
        for &number in way {
            let route = self.route(number);
            if route.carriage.is_none() {
                self.give_on(route, self.route(way[0]).from, load);
            }
        }
        for &number in way {
            let route = self.route(number);
            if let Kind::Station(_) = self.kind(route.to) {
                self.make_room(route);
            }
            self.fill_slot(route.to, load);
            self.pass_in(route.to, load);
            match self.kind(route.to) {
                Kind::Gate(_) => {
                    self.pass_out(route.to, load);
                }
                Kind::Buffer(buffer) => self.store(route.to, buffer, load),
                Kind::Station(_) => self.enter_station(route, load),
                Kind::Belt(_) => self.board(route, load),
                _ => self.deliver(route.to, load),
            }
        }
    }

    pub(super) fn pass_in(&mut self, id: ElementId, load: LoadId) {
        let now = self.now;
        let entering = self.load_mut(load);
        entering.at = Some(id);
        entering.entered = now;
        entering.ready = None;
        self.emit(id, EventKind::Enter, Some(load));
    }

    fn pass_out(&mut self, id: ElementId, load: LoadId) {
        self.load_mut(load).at = None;
        self.count(Some(id), "done");
        self.observe(
            Some(id),
            "stay",
            (self.now - self.load(load).entered).seconds(),
        );
        self.emit(id, EventKind::Leave, Some(load));
    }

    fn deliver(&mut self, sink: ElementId, load: LoadId) {
        self.give_all(load, sink);
        self.load_mut(load).at = None;
        for owner in [Some(sink), None] {
            self.count(owner, "done");
            self.observe(
                owner,
                "lead",
                (self.now - self.load(load).created).seconds(),
            );
        }
    }
}
