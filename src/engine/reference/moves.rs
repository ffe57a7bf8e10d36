//! Choosing the next move among all that are possible, and making it.

use std::collections::HashSet;

use super::World;
use super::vehicle::Call;
use crate::engine::random::{Stream, weighted};
use crate::ir::{Dispatch, ElementId, Gate, Happening, Kind, Length, LoadId, Route, Time};

/// A load that could leave, and where on a sorter it is.
#[derive(Clone, Copy)]
pub struct Offer {
    pub from: ElementId,
    pub load: LoadId,
    pub at: Option<Length>,
    pub is_dropped: bool,
}

/// Places in the model's list of routes: one, and one more for each gate on the way.
type Way = Vec<usize>;

impl<'m> World<'m> {
    fn route(&self, number: usize) -> &'m Route {
        &self.model.routes[number]
    }

    pub(super) fn make_ready(&mut self, id: ElementId, load: LoadId) {
        self.load_mut(load).ready = Some(self.now);
        if self.model.routes.iter().any(|route| route.from == id && route.weight.is_some()) {
            self.load_mut(load).luck = self.with_stream(&[self.name(id), "weight"], Stream::unit);
        }
    }

    pub(super) fn prepare_gates(&mut self) {
        self.elements().filter(|(_, kind)| matches!(kind, Kind::Gate(_))).for_each(|(id, _)| self.renew_luck(id));
    }

    fn renew_luck(&mut self, gate: ElementId) {
        self.spot_mut(gate).luck = self.with_stream(&[self.name(gate), "weight"], Stream::unit);
    }

    pub(super) fn is_open(&self, gate: ElementId) -> bool {
        match self.kind(gate) {
            Kind::Gate(Gate::Cycle { open, closed, offset }) => {
                (self.now.0 as i64 - offset.0 as i64).rem_euclid((*open + *closed).0 as i64) < open.0 as i64
            }
            Kind::Gate(Gate::When(condition)) => self.holds(Some(condition), None),
            _ => panic!("no gate"),
        }
    }

    pub(super) fn move_a_load(&mut self) -> bool {
        let possible = self.elements().filter_map(|(id, _)| self.move_from(id));
        let next = possible.min_by_key(|(offer, way)| self.precedence(offer, way));
        next.map(|(offer, way)| self.make_move(offer, &way)).is_some()
    }

    /// The first load on offer that can move.
    fn move_from(&self, from: ElementId) -> Option<(Offer, Way)> {
        let offer = |load, at| Offer { from, load, at, is_dropped: false };
        let with_way = |load, at| {
            Some((offer(load, at), (!self.has_called(load)).then(|| self.way_from(from, &offer(load, at)))??))
        };
        let at_end = |load| with_way(load, None);
        let delivery = |call: Call| {
            let route = self.route(call.route);
            let is_kept_out = matches!(self.kind(route.to), Kind::Belt(_)) && !self.belt_has_room(route, call.load);
            (!is_kept_out).then(|| (offer(call.load, None), vec![call.route]))
        };
        match self.kind(from) {
            Kind::Source(source) => self.source_offers(from, source).and_then(at_end),
            Kind::Buffer(buffer) => self.buffer_offers(from, buffer).and_then(at_end),
            Kind::Station(_) => self.station_offers(from).into_iter().find_map(at_end),
            Kind::Belt(_) => self.belt_offers(from).into_iter().find_map(|(load, at)| with_way(load, at)),
            Kind::Vehicle(_) => self.fleet_offers(from).into_iter().find_map(delivery),
            _ => None,
        }
    }

    fn precedence(&self, offer: &Offer, way: &Way) -> (Vec<usize>, Time, bool, Way) {
        let rank = |route: &Route| {
            let rivals =
                self.model.routes.iter().filter(|rival| rival.to == route.to && rival.priority < route.priority);
            rivals.map(|rival| rival.priority.to_bits()).collect::<HashSet<_>>().len()
        };
        let mut ranks: Vec<_> = way.iter().rev().map(|number| rank(self.route(*number))).collect();
        ranks.resize(self.model.elements.len(), 0);
        (ranks, self.load(offer.load).ready.unwrap(), self.has_called(offer.load), way.clone())
    }

    /// How an offered load would go on from its sender, or from a gate that it passes.
    fn way_from(&self, id: ElementId, offer: &Offer) -> Option<Way> {
        let (is_dropped, at) = if id == offer.from { (offer.is_dropped, offer.at) } else { (false, None) };
        let open = |otherwise: bool| {
            // At a divert, the routes further along count too.
            let is_open = |route: &Route| {
                (route.from, route.dropped, route.otherwise) == (id, is_dropped, otherwise)
                    && (at.is_some() || route.leaves_at.is_none())
                    && self.holds(route.when.as_ref(), Some(offer.load))
            };
            (0..self.model.routes.len()).filter(|number| is_open(self.route(*number))).collect::<Vec<_>>()
        };
        let open = Some(open(false)).filter(|routes| !routes.is_empty()).unwrap_or_else(|| open(true));
        let over = |number: usize| self.way_over(number, offer).filter(|_| self.route(number).leaves_at == at);
        let weight = |number: &usize| self.look(self.route(*number).weight.as_ref()?, Some(offer.load)).number();
        if let Some(weights) = open.iter().map(weight).collect::<Option<Vec<_>>>() {
            return over(
                open[weighted(
                    weights.into_iter(),
                    if id == offer.from { self.load(offer.load).luck } else { self.spot(id).luck },
                )?],
            );
        }
        let fullness = |way: &Way| self.content(self.last_hop(way).to) + self.reservations(self.last_hop(way).to);
        match self.model.elements[id.index()].dispatch {
            Dispatch::RoundRobin if !is_dropped => {
                over(open.into_iter().min_by_key(|number| *number < self.spot(id).turn)?)
            }
            Dispatch::Shortest => open.into_iter().filter_map(over).min_by_key(fullness),
            _ => open.into_iter().find_map(over),
        }
    }

    fn way_over(&self, number: usize, offer: &Offer) -> Option<Way> {
        let route = self.route(number);
        let (id, load) = (route.to, offer.load);
        let has_room = match self.kind(id) {
            Kind::Gate(_) if self.is_open(id) => return Some([vec![number], self.way_from(id, offer)?].concat()),
            Kind::Sink => true,
            Kind::Buffer(buffer) => {
                let others = self.content(id) + self.reservations(id) - usize::from(id == offer.from);
                buffer.capacity.is_none_or(|capacity| others < capacity as usize)
            }
            Kind::Station(_) => self.station_has_room(route, load),
            Kind::Belt(_) => route.carriage.is_some() || self.belt_has_room(route, load),
            _ => false,
        };
        has_room.then(|| vec![number])
    }

    fn last_hop(&self, way: &Way) -> &'m Route {
        self.route(*way.last().unwrap())
    }

    fn make_move(&mut self, offer: Offer, way: &Way) {
        let Offer { from, load, at, .. } = offer;
        if self.last_hop(way).carriage.is_some() && !self.has_called(load) {
            self.spot_mut(from).turn = way[0] + 1;
            return self.call_vehicle(load, way[0]);
        }
        self.hand_over(from, load, at, self.last_hop(way).to);
        self.travel(load, way);
    }

    /// The sender's part of a move.
    pub(super) fn hand_over(&mut self, from: ElementId, load: LoadId, at: Option<Length>, target: ElementId) {
        if self.load(load).at.is_none() {
            self.count_as_created(from, load);
        }
        if let Kind::Belt(_) = self.kind(from) {
            self.leave_belt(from, load, at, target);
        }
        self.pass_out(from, load);
        self.free_place(from, load);
    }

    /// A dropped load takes a `dropped` route that has room right now, or is lost.
    pub(super) fn drop_load(&mut self, from: ElementId, load: LoadId) {
        let offer = Offer { from, load, at: None, is_dropped: true };
        self.count(Some(from), "dropped");
        self.load_mut(load).at = None;
        self.happen(from, Happening::Drop, Some(load));
        self.free_place(from, load);
        match self.way_from(from, &offer) {
            Some(way) => self.travel(load, &way),
            None => self.count(None, "dropped"),
        }
    }

    fn free_place(&mut self, from: ElementId, load: LoadId) {
        match self.kind(from) {
            Kind::Source(source) => self.leave_source(from, source, load),
            Kind::Vehicle(_) => self.leave_vehicle(load),
            Kind::Station(_) => self.leave_station(from, load),

            _ => self.spot_mut(from).waiting.retain(|other| *other != load),
        }
    }

    fn travel(&mut self, load: LoadId, way: &Way) {
        for &number in way {
            let route = self.route(number);
            if !route.dropped && route.carriage.is_none() {
                self.spot_mut(route.from).turn = number + 1;
            }
            self.pass_in(route.to, load);
            match self.kind(route.to) {
                Kind::Gate(_) => {
                    self.renew_luck(route.to);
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
        (entering.at, entering.entered, entering.ready) = (Some(id), now, None);
        self.happen(id, Happening::Enter, Some(load));
    }

    fn pass_out(&mut self, id: ElementId, load: LoadId) {
        self.load_mut(load).at = None;
        self.count(Some(id), "done");
        self.observe(Some(id), "stay", (self.now - self.load(load).entered).seconds());
        self.happen(id, Happening::Leave, Some(load));
    }

    fn deliver(&mut self, sink: ElementId, load: LoadId) {
        self.load_mut(load).at = None;
        for whose in [Some(sink), None] {
            self.count(whose, "done");
            self.observe(whose, "lead", (self.now - self.load(load).created).seconds());
        }
    }
}
