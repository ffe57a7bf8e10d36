//! The calls for vehicles, and which vehicle answers which.

use diorama_formula::Bindings;
use diorama_ir::{
    Blank, Carriage, ElementId, Formula, Kind, LoadId, Rank, Route, Terminal, Time, Value,
};

use super::World;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::Purpose;

/// A load that waits for a vehicle or rides on one.
#[derive(Clone, Copy)]
pub struct Call {
    pub load: LoadId,
    /// An index into the model's list of routes.
    pub route: usize,
    pub by: Option<UnitId>,
    pub from: Berth,
    pub to: Berth,
    priority: [f64; Rank::MAX_KEYS],
    /// When its load has called.
    pub made: Time,
    /// Whether its loading has yet to start.
    pub is_waiting: bool,
    /// Whether its vehicle has stayed with the load at the sender.
    pub is_attended: bool,
}

/// Where a vehicle stops: a node, or for a crane also a slot or the `at` of an element.
#[derive(Clone, Copy, PartialEq)]
pub struct Berth {
    pub element: ElementId,
    pub at: [f64; 3],
}

/// A call, by its place among all, and the vehicle that a fleet would send to it.
#[derive(Clone, Copy)]
struct Choice {
    place: usize,
    unit: UnitId,
    /// The metres to the load, or for a shared call the seconds.
    remoteness: f64,
}

impl<'m> World<'m> {
    pub(super) fn trip(&self, call: &Call) -> (&'m Route, &'m Carriage) {
        let route = &self.model.routes[call.route];
        (route, route.carriage.as_ref().unwrap())
    }

    pub(super) fn berth_at(&self, element: ElementId) -> Berth {
        let at = self.model.elements[element.index()].at.unwrap_or_default();
        Berth { element, at }
    }

    /// Evaluates a formula of a route. Routes between the same two elements have streams of their own.
    pub(super) fn formula_of_route(
        &self,
        number: usize,
        field: &[&str],
        formula: &Formula,
        load: LoadId,
    ) -> Value {
        let route = &self.model.routes[number];
        let is_twin = |other: &&Route| {
            other.carriage.is_some() && (other.from, other.to) == (route.from, route.to)
        };
        let repeat = self.model.routes[..number].iter().filter(is_twin).count();
        let repeat = repeat.to_string();
        let stream = [self.name(route.from), self.name(route.to), &repeat];
        self.note(Usage::CallHasFormula);
        self.draw(&[&stream[..], field].concat(), formula, load.into())
    }

    pub(super) fn call_vehicle(&mut self, load: LoadId, number: usize) {
        let route = &self.model.routes[number];
        let carriage = route.carriage.as_ref().unwrap();
        let value = |field: &[&str], formula| self.formula_of_route(number, field, formula, load);
        let berth = |field, terminal: &'m Terminal, element| {
            self.berth_at(match terminal {
                Terminal::Node(node) => *node,
                Terminal::Computed { node, .. } => value(&[field], node).element().unwrap(),
                Terminal::Element | Terminal::Slot { .. } => element,
            })
        };
        let mut call = Call {
            load,
            route: number,
            by: None,
            from: berth("from", &carriage.from, route.from),
            to: berth("to", &carriage.to, route.to),
            priority: [0.0; _],
            made: self.now,
            is_waiting: true,
            is_attended: false,
        };
        call.priority[0] = route.priority;
        let keys = carriage.priority.iter().flat_map(|rank| &rank.keys);
        for (place, formula) in keys.enumerate() {
            let suffix = place.to_string();
            let stream = ["call", &suffix];
            let key = value(&stream[..1 + place.min(1)], formula);
            call.priority[place] = key.number().unwrap();
        }
        self.book_slot(route.to, load);
        call.from = self
            .berth_at_slot(&carriage.from, route.from, load, false)
            .unwrap_or(call.from);
        call.to = self
            .berth_at_slot(&carriage.to, route.to, load, true)
            .unwrap_or(call.to);
        self.load_mut(load).patience_ends = None;
        self.calls.push(call);
        self.let_attendant_take_over();
    }

    pub(super) fn has_called(&self, load: LoadId) -> bool {
        self.calls.iter().any(|call| call.load == load)
    }

    /// How many loads wait for a vehicle of this fleet to start loading them.
    pub(super) fn waiting_calls(&self, fleet: ElementId) -> usize {
        let is_for_fleet = |call: &&Call| match call.by {
            Some(unit) => unit.0 == fleet && call.is_waiting,
            None => self.trip(call).1.by.contains(&fleet),
        };
        self.calls.iter().filter(is_for_fleet).count()
    }

    /// The places of the calls that a fleet could take on: by priority, and then the oldest first.
    pub(super) fn open_calls(&self, fleet: ElementId) -> Vec<usize> {
        let is_open = |place: &usize| {
            let call = &self.calls[*place];
            call.by.is_none() && self.trip(call).1.by.contains(&fleet)
        };
        let mut open: Vec<_> = (0..self.calls.len()).filter(is_open).collect();
        let priority = |place: &usize| self.calls[*place].priority;
        open.sort_by(|a, b| priority(a).partial_cmp(&priority(b)).unwrap());
        open
    }

    /// If a call is for the best of the loads that have called by its route, the places of all their calls.
    fn calls_that_swap(&self, place: usize) -> Option<Vec<usize>> {
        let call = self.calls[place];
        let (route, carriage) = self.trip(&call);
        let is_open = |other: &usize| {
            self.calls[*other].by.is_none() && self.calls[*other].route == call.route
        };
        let swaps = matches!(self.kind(route.from), Kind::Buffer(_))
            && self.is_ranking(route.from)
            && carriage.has_like_calls();
        swaps.then(|| (0..self.calls.len()).filter(is_open).collect())
    }

    /// The place of the call whose load would go, if this one were answered.
    fn best_for(&self, place: usize) -> usize {
        let sender = self.trip(&self.calls[place]).0.from;
        let (Some(open), Kind::Buffer(buffer)) = (self.calls_that_swap(place), self.kind(sender))
        else {
            return place;
        };
        let rank = |other: &usize| {
            let load = self.calls[*other].load;
            (self.rank(&buffer.order, load, None), self.load(load).ticket)
        };
        open.into_iter()
            .min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap())
            .unwrap()
    }

    pub(super) fn take_on(&mut self, unit: UnitId, place: usize) {
        let best = self.best_for(place);
        self.note_if(best != place, Usage::CallIsForTheBest);
        self.calls.swap(place, best);
        let call = self.calls.remove(place);
        self.vehicle_mut(unit).previous = Some(self.trip(&call).0.from);
        self.calls.push(Call {
            by: Some(unit),
            ..call
        });
    }

    pub(super) fn top_up(&mut self, unit: UnitId) {
        let trip = |world: &Self, call: &Call| {
            let (route, carriage) = world.trip(call);
            (!carriage.stays).then_some((call.from, call.to, route.to))
        };
        let jobs = |world: &Self| {
            let jobs = world.calls.iter().filter(|call| call.by == Some(unit));
            jobs.copied().collect::<Vec<_>>()
        };
        let Some(first) = trip(self, &jobs(self)[0]) else {
            return;
        };
        while jobs(self).len() < self.fleet(unit.0).capacity as usize
            && let Some(place) = self
                .open_calls(unit.0)
                .into_iter()
                .find(|place| trip(self, &self.calls[*place]) == Some(first))
        {
            self.take_on(unit, place);
        }
    }

    /// The fleets that routes join with this one, and itself, in written order.
    fn team_of(&self, fleet: ElementId) -> Vec<ElementId> {
        let mut team = vec![fleet];
        for _ in &self.model.routes {
            for fleets in self.model.routes.iter().map(Route::fleets) {
                if fleets.iter().any(|one| team.contains(one)) {
                    team.extend(fleets);
                    team.sort();
                    team.dedup();
                }
            }
        }
        team
    }

    pub(super) fn send_vehicle(&mut self) -> bool {
        self.elements().any(|(id, kind)| {
            matches!(kind, Kind::Vehicle(_))
                && (self.begin_round(id)
                    || self.answer_call(id)
                    || self.tend_chargers(id)
                    || self.send_home(id))
        })
    }

    /// In the turn of the first fleet of a team, one of them answers a call.
    fn answer_call(&mut self, id: ElementId) -> bool {
        if self.round(id).is_some() || self.calls.iter().all(|call| call.by.is_some()) {
            return false;
        }
        let team = self.team_of(id);
        if team[0] != id {
            return false;
        }
        let choices: Vec<_> = team.iter().filter_map(|one| self.choice_of(*one)).collect();
        let order = |choice: &Choice| {
            let call = &self.calls[choice.place];
            let mut fleets = self.trip(call).1.by.iter();
            let turn = fleets.position(|fleet| *fleet == choice.unit.0);
            (call.priority, choice.place, choice.remoteness, turn)
        };
        let best = choices
            .iter()
            .min_by(|a, b| order(a).partial_cmp(&order(b)).unwrap());
        let Some(&Choice { place, unit, .. }) = best else {
            return false;
        };
        let rivals = choices.iter().filter(|choice| choice.place == place);
        self.note_if(rivals.count() > 1, Usage::FleetsCompete);
        self.note_if(place != self.open_calls(unit.0)[0], Usage::PickPassesOldest);
        self.note_if(
            self.vehicle(unit).task.purpose().is_some(),
            Usage::CallOnTheWayHome,
        );
        self.note_if(self.may_leave_charger(unit), Usage::CallEndsTopUp);
        let from = self.calls[place].from;
        self.take_on(unit, place);
        self.top_up(unit);
        self.set_out(unit, Purpose::Fetch, from);
        true
    }

    /// The call that a fleet would answer by its own rule, and the vehicle that would go.
    fn choice_of(&self, id: ElementId) -> Option<Choice> {
        let mut open = self.open_calls(id);
        let first = self.calls[*open.first()?];
        if self.fleet(id).pick.is_none() {
            open.truncate(1);
        }
        open.retain(|place| {
            self.calls[*place].priority == first.priority
                && self
                    .calls_that_swap(*place)
                    .is_none_or(|all| all[0] == *place)
        });
        let mut pairs = Vec::new();
        for place in open {
            let call = self.calls[self.best_for(place)];
            for unit in self.all_vehicles() {
                if unit.0 == id
                    && self.is_free(unit)
                    && let Some((metres, seconds)) = self.approach(unit, call.from)
                {
                    let is_shared = self.trip(&call).1.by.len() > 1;
                    let remoteness = if is_shared { seconds } else { metres };
                    let order = (self.pick(unit, &call, metres), place, remoteness);
                    let choice = Choice {
                        place,
                        unit,
                        remoteness,
                    };
                    pairs.push((order, choice));
                }
            }
        }
        let best = pairs
            .into_iter()
            .min_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap());
        best.map(|(_, choice)| choice)
    }

    /// The keys of its fleet's `pick`, for a vehicle that is so many metres from a call.
    fn pick(&self, unit: UnitId, call: &Call, metres: f64) -> Vec<f64> {
        let Some(pick) = &self.fleet(unit.0).pick else {
            return Vec::new();
        };
        let route = self.trip(call).0;
        let loaded = self.loaded_metres(unit.0, call);
        let waited = (self.now - call.made).seconds();
        for (local, value) in [
            (pick.trip.empty, Value::Number(metres)),
            (pick.trip.loaded, Value::Number(loaded)),
            (pick.trip.wait, Value::Number(waited)),
            (pick.trip.sender, Value::Element(route.from)),
            (pick.trip.target, Value::Element(route.to)),
        ] {
            self.interpreter.borrow_mut().bind(local, value);
        }
        let previous = self.vehicle(unit).previous;
        let previous =
            previous.map_or_else(|| Value::Blank(Blank::of_name("previous")), Value::Element);
        let key = |formula| {
            let bindings = Bindings {
                load: Some(call.load),
                previous: Some(&previous),
            };
            self.draw(&[], formula, bindings).number().unwrap()
        };
        pick.rank.keys.iter().map(key).collect()
    }
}
