//! What combiners pack, and what separators make of a load.

use diorama_engine::TraceEvent;
use diorama_ir::{ElementId, Kind, LoadId, Role, Route};

use super::World;
use super::batch::Action;
use super::station::{ServerState, UnitId};
use super::usage::Usage;

impl<'m> World<'m> {
    pub(super) fn is_combiner(&self, id: ElementId) -> bool {
        matches!(self.station(id).role, Role::Combiner { .. })
    }

    fn routes_into(&self, id: ElementId) -> impl Iterator<Item = &'m Route> + use<'m> {
        self.model.routes.iter().filter(move |route| route.to == id)
    }

    fn route_of_carriers(&self, id: ElementId) -> &'m Route {
        self.routes_into(id).next().unwrap()
    }

    /// Whether loads of this route use the queue of the station that it leads to.
    pub(super) fn uses_queue(&self, route: &Route) -> bool {
        !self.is_combiner(route.to) || std::ptr::eq(route, self.route_of_carriers(route.to))
    }

    /// How many more loads a carrier wants from this route.
    fn lack(&self, unit: UnitId, route: &Route) -> usize {
        let server = self.server(unit);
        let count = route.count.as_ref().map_or(1.0, |count| {
            self.eval(count, Some(server.loads[0])).number().unwrap()
        });
        (count as usize).saturating_sub(
            server
                .came_by
                .iter()
                .filter(|other| std::ptr::eq(**other, route))
                .count(),
        )
    }

    /// The servers whose carrier would take this load from this route, the oldest first.
    fn servers_lacking(&self, route: &Route, load: LoadId) -> Vec<UnitId> {
        let key = self.batch_key(route.to, load);
        let mut units = self.gathering_servers(route.to);
        units.retain(|unit| self.lack(*unit, route) > 0 && *self.key_of_batch(*unit) == key);
        units
    }

    /// Whether this route leads to a carrier that the load matches, and that would take it from anywhere in a buffer.
    pub(super) fn is_sought(&self, route: &Route, load: LoadId) -> bool {
        let Kind::Station(station) = self.kind(route.to) else {
            return false;
        };
        matches!(station.role, Role::Combiner { matching: Some(_) })
            && !self.servers_lacking(route, load).is_empty()
    }

    /// The queued loads that a carrier would take.
    fn wanted_by_carrier(&self, unit: UnitId) -> Vec<LoadId> {
        let lacks = self.lack(unit, self.route_of_carriers(unit.0)) > 0;
        if lacks {
            self.queued_with_key(unit.0, self.key_of_batch(unit))
        } else {
            Vec::new()
        }
    }

    /// The servers that could take the next carrier.
    fn servers_for_carrier(&self, id: ElementId) -> Vec<UnitId> {
        if self.servers_in(id, ServerState::Gathering).next().is_some() {
            Vec::new()
        } else {
            self.free_servers(id)
        }
    }

    /// How many loads of this route the servers would take right now.
    pub(super) fn places_in_combiner(&self, route: &Route, load: LoadId) -> usize {
        let on_carriers: usize = self
            .servers_lacking(route, load)
            .into_iter()
            .map(|unit| self.lack(unit, route))
            .sum();
        on_carriers
            + usize::from(self.uses_queue(route) && !self.servers_for_carrier(route.to).is_empty())
    }

    pub(super) fn next_combiner_action(&self, id: ElementId) -> Option<Action> {
        let queue = &self.state(id).waiting;
        if let Some(unit) = self
            .gathering_servers(id)
            .into_iter()
            .find(|unit| !self.wanted_by_carrier(*unit).is_empty())
        {
            return Some(Action::TopUp(unit));
        }
        let (unit, load) = self.best_pairing(&self.servers_for_carrier(id), queue)?;
        Some(Action::Begin(unit, load))
    }

    pub(super) fn do_combiner_action(&mut self, action: Action) {
        let (Action::TopUp(unit) | Action::Begin(unit, _)) = action else {
            panic!("a combiner never gives way")
        };
        let route = self.route_of_carriers(unit.0);
        if let Action::Begin(_, carrier) = action {
            self.note_if(
                self.load(carrier).entered < self.now,
                Usage::CarrierFromQueue,
            );
            self.give_first_load(unit, carrier);
            self.server_mut(unit).came_by = vec![route];
        }
        while let Some(load) = self.best_load_for(unit, &self.wanted_by_carrier(unit)) {
            self.leave_line(unit.0, load);
            self.pack(unit, route, load);
        }
        self.close_if_complete(unit);
    }

    /// For a load that does not use the queue. If a rule has changed its key on the way in, it is packed all the same.
    pub(super) fn pack_on_entry(&mut self, route: &Route, load: LoadId) {
        let unit = self.servers_lacking(route, load).first().copied();
        let unit = unit
            .or_else(|| {
                self.gathering_servers(route.to)
                    .into_iter()
                    .find(|unit| self.lack(*unit, route) > 0)
            })
            .unwrap();
        self.pack(unit, route, load);
        self.close_if_complete(unit);
    }

    fn pack(&mut self, unit: UnitId, route: &Route, load: LoadId) {
        self.note_if(
            self.server(unit).stage != ServerState::Gathering,
            Usage::ClosedCarrierTakesMore,
        );
        let carrier = self.server(unit).loads[0];
        self.server_mut(unit).came_by.push(route);
        self.load_mut(load).at = None;
        self.load_mut(carrier).contents.push(load);
        self.count(None, "packed");
        self.record(unit.0, TraceEvent::Pack, Some(load));
        self.release_attendant(load);
    }

    fn close_if_complete(&mut self, unit: UnitId) {
        let is_complete = self
            .routes_into(unit.0)
            .all(|route| self.lack(unit, route) == 0);
        if is_complete && self.server(unit).stage == ServerState::Gathering {
            self.close(unit);
        }
    }

    /// The loads that a finished one turns into.
    pub(super) fn separate(&mut self, (id, server): UnitId, load: LoadId) -> Vec<LoadId> {
        let Role::Separator { copies } = &self.station(id).role else {
            return vec![load];
        };
        let Some(copies) = copies else {
            let contents = std::mem::take(&mut self.load_mut(load).contents);
            for &part in &contents {
                (self.load_mut(part).at, self.load_mut(part).entered) =
                    (Some(id), self.load(load).entered);
                self.add(None, "packed", -1.0);
                self.record(id, TraceEvent::Unpack, Some(part));
            }
            return [contents, vec![load]].concat();
        };
        let mut loads = vec![load];
        let copies = self.for_server(server, || self.number(id, "copies", copies, Some(load)));
        for _ in 1..copies as usize {
            let copy = self.new_load(id, self.load(load).load_type);
            self.count_as_created(id, copy);
            let original = self.load(load);
            let inherited = (
                original.attributes.clone(),
                original.created,
                original.entered,
            );
            let new = self.load_mut(copy);
            (new.attributes, new.created, new.entered) = inherited;
            loads.push(copy);
        }
        loads
    }
}
