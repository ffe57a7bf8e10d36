//! Finds which loads can get where, by a worklist algorithm that runs to a fixed point.
//!
//! Loads are followed in groups: one for each type, one more for each set of attributes that a
//! source or its table gives, and one more for each combiner at which it carries others. A
//! [`LoadId`] stands for such a group here. A route is taken unless its condition always refuses
//! the group.

use diorama_ir::{
    Arrivals, AttributeId, ElementId, Event, EventKind, Expr, Formula, Gate, Kind, LoadId,
    LoadType, LoadTypeId, LocalId, Role, Route, Timing, Value,
};
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::estimate::{Estimate, Estimator};
use super::graph::FlowGraph;
pub use super::whereabouts::Location;
use super::whereabouts::Whereabouts;

/// The groups of loads that can get to each location.
pub struct Reachability<'l, 'm> {
    graph: &'l FlowGraph<'m>,
    pub estimator: Estimator<'m>,
    loads: Whereabouts,
    /// For each location, the others that get whatever it gets.
    feeds: HashMap<Location, IndexSet<Location>>,
    /// The arrivals whose consequences are still to be followed.
    worklist: Vec<(Location, LoadId)>,
    /// The groups of new loads, by their type and the attributes that they are given.
    created: HashMap<(LoadTypeId, Vec<AttributeId>), LoadId>,
    /// The groups of carriers, by the combiner and the group as it was created.
    carriers: HashMap<(ElementId, LoadId), LoadId>,
    /// For each group of carriers, the group as it was created.
    origins: HashMap<LoadId, LoadId>,
    /// For each element, whether loads of an unknown type may come to it.
    may_get_unknown_loads: Vec<bool>,
}

impl<'l, 'm> Reachability<'l, 'm> {
    pub fn new(graph: &'l FlowGraph<'m>) -> Reachability<'l, 'm> {
        let mut reach = Reachability {
            graph,
            estimator: Estimator::new(graph.model),
            loads: Whereabouts::new(graph.model.elements.len()),
            feeds: HashMap::default(),
            worklist: Vec::new(),
            created: HashMap::default(),
            carriers: HashMap::default(),
            origins: HashMap::default(),
            may_get_unknown_loads: vec![false; graph.model.elements.len()],
        };
        for (id, _) in graph.outlets() {
            reach.feed(Location::Body, Location::Arriving(id));
        }
        let creators: Vec<_> = graph
            .elements()
            .filter_map(|(id, element)| Some((id, created_by(&element.kind)?)))
            .collect();
        for &(id, (formula, table)) in &creators {
            if reach.create(id, formula, table).is_none() {
                reach.give_up_behind(id);
            }
        }
        while let Some((location, load)) = reach.worklist.pop() {
            if reach.follow(location, load).is_none() {
                for (id, _) in &creators {
                    reach.give_up_behind(*id);
                }
                break;
            }
        }
        reach
    }

    /// The groups that can get to a location.
    pub fn at(&self, location: Location) -> Vec<LoadId> {
        self.loads.at(location).to_vec()
    }

    /// The type of each group that can get to a location.
    pub fn types_at(&self, location: Location) -> impl Iterator<Item = &'m LoadType> {
        self.at(location)
            .into_iter()
            .map(|load| self.load_type(load))
    }

    /// Whether any load may come to an element.
    pub fn is_reached(&self, id: ElementId) -> bool {
        self.may_get_unknown_loads[id.index()] || !self.loads.at(Location::Arriving(id)).is_empty()
    }

    pub fn load_type(&self, load: LoadId) -> &'m LoadType {
        &self.graph.model.load_types[self.estimator.profile(load).load_type.index()]
    }

    /// The group as it was before it carried anything.
    pub fn origin(&self, load: LoadId) -> LoadId {
        self.origins.get(&load).copied().unwrap_or(load)
    }

    /// Where the loads are that an element works on: for a combiner, the carriers.
    pub fn worked_on(&self, id: ElementId) -> Location {
        if self.graph.is_combiner(id) {
            Location::Leaving(id)
        } else {
            Location::Arriving(id)
        }
    }

    /// The loads that an event can be about.
    pub fn loads_of_event(&self, event: &Event) -> Vec<LoadId> {
        if let Event::Any(events) = event {
            return events
                .iter()
                .flat_map(|event| self.loads_of_event(event))
                .collect();
        }
        let &Event::Of(id, event_kind) = event else {
            return Vec::new();
        };
        if let Kind::Sensor(sensor) = self.graph.kind(id) {
            return self.at(Location::Arriving(sensor.belt));
        }
        if event_kind == EventKind::Stop {
            return self.loads_on_tours(id);
        }
        self.at(match event_kind {
            EventKind::Leave => Location::Leaving(id),
            EventKind::Start | EventKind::Finish | EventKind::Preempt => self.worked_on(id),
            _ => Location::Arriving(id),
        })
    }

    /// The loads that a fleet carries, of those that may come by a route with `via`.
    fn loads_on_tours(&self, fleet: ElementId) -> Vec<LoadId> {
        let mut at_senders = IndexSet::new();
        for route in &self.graph.model.routes {
            if route.via().is_some() && route.fleets().contains(&fleet) {
                at_senders.extend(self.at(Location::Leaving(route.from)));
            }
        }
        let mut loads = self.at(Location::Arriving(fleet));
        loads.retain(|load| at_senders.contains(load));
        loads
    }

    /// The routes out of an element that can be open to these loads, once it is through with them.
    pub fn open_exits(&mut self, from: ElementId, load: LoadId) -> Vec<&'m Route> {
        let exits: Vec<_> = self.graph.exits(from).collect();
        self.open_among(&exits, load)
    }

    /// The `dropped` routes out of an element that can be open to these loads, as they came in.
    pub fn open_drops(&mut self, from: ElementId, load: LoadId) -> Vec<&'m Route> {
        let drops: Vec<_> = self.graph.drops(from).collect();
        self.open_among(&drops, load)
    }

    /// Whether a route's own condition can hold for these loads.
    pub fn may_take(&mut self, route: &Route, load: LoadId) -> bool {
        self.verdict(route.when.as_ref(), load) != Some(false)
    }

    /// The routes that can be open to these loads. One with `otherwise` is not, if another always
    /// is.
    fn open_among(&mut self, routes: &[&'m Route], load: LoadId) -> Vec<&'m Route> {
        let mut open = Vec::new();
        let mut is_one_always_open = false;
        for otherwise in [false, true] {
            if is_one_always_open {
                break;
            }
            for &route in routes.iter().filter(|route| route.otherwise == otherwise) {
                let verdict = self.verdict(route.when.as_ref(), load);
                // A load that finds no room at a divert rides on.
                is_one_always_open |= verdict == Some(true) && route.leaves_at.is_none();
                if verdict != Some(false) {
                    open.push(route);
                }
            }
        }
        open
    }

    /// Gives a name in formulas a value, for the verdicts that follow.
    pub fn bind(&mut self, local: LocalId, value: Value) {
        self.estimator.bind(local, Some(Estimate::certain(value)));
    }

    /// What a condition always gives for a group, if that is known. No condition counts as true.
    pub fn verdict(&mut self, condition: Option<&Formula>, load: LoadId) -> Option<bool> {
        condition.map_or(Some(true), |condition| {
            self.estimator.verdict(&condition.node, Some(load))
        })
    }

    /// Adds the groups that an element creates. `None` if their types cannot be told.
    fn create(&mut self, id: ElementId, formula: &Formula, table: Option<&Arrivals>) -> Option<()> {
        let mut groups = Vec::new();
        if let Some(table) = table
            && let Some(types) = &table.types
        {
            let mut rows_by_type = IndexMap::<_, Vec<_>>::new();
            for (row, load_type) in types.iter().enumerate() {
                rows_by_type.entry(*load_type).or_default().push(row);
            }
            for (load_type, rows) in rows_by_type {
                groups.push((load_type, filled_attributes(table, &rows)));
            }
        } else {
            let given = table.map_or(Vec::new(), |table| {
                let all_rows: Vec<_> = (0..table.times.len()).collect();
                filled_attributes(table, &all_rows)
            });
            for load_type in self.types_of(&formula.node)? {
                groups.push((load_type, given.clone()));
            }
        }
        for (load_type, mut given) in groups {
            if let Kind::Source(source) = self.graph.kind(id) {
                given.extend(source.attributes.iter().map(|(attribute, _)| *attribute));
            }
            let entry = self.created.entry((load_type, given));
            let load = *entry.or_insert_with_key(|(load_type, given)| {
                self.estimator.add_created(*load_type, given)
            });
            self.add(Location::Arriving(id), load);
        }
        Some(())
    }

    /// The types that a formula can give: those that it is known to, or else those that it chooses
    /// from.
    fn types_of(&mut self, expr: &Expr) -> Option<IndexSet<LoadTypeId>> {
        let estimate = self.estimator.estimate(expr, None);
        let mut types = IndexSet::new();
        if let Some(outcomes) = estimate.as_ref().and_then(|estimate| estimate.outcomes()) {
            let mut values: Vec<_> = outcomes.iter().map(|(value, _)| value).rev().collect();
            while let Some(value) = values.pop() {
                match value {
                    Value::LoadType(load_type) => {
                        types.insert(*load_type);
                    }
                    Value::List(members) => values.extend(members.iter().rev()),
                    _ => return None,
                }
            }
            return Some(types);
        }
        let choices = match expr {
            Expr::If {
                then, otherwise, ..
            } => vec![&**then, otherwise],
            Expr::Let { local, body, .. } => {
                self.estimator.bind(*local, None);
                vec![&**body]
            }
            // `choice(types, weights)` and `types[index]`
            Expr::Draw { .. } | Expr::Call { .. } => expr.parts().into_iter().take(1).collect(),
            _ => return None,
        };
        for choice in choices {
            types.extend(self.types_of(choice)?);
        }
        Some(types)
    }

    /// Notes that unknown loads may come to `start` and to everything downstream of it.
    fn give_up_behind(&mut self, start: ElementId) {
        let mut unvisited = vec![start];
        while let Some(id) = unvisited.pop() {
            if !self.graph.is_flawed(id) && !self.may_get_unknown_loads[id.index()] {
                self.may_get_unknown_loads[id.index()] = true;
                unvisited.extend(self.graph.outgoing(id).iter().map(|route| route.to));
                if let Kind::Inlet(_) = self.graph.kind(id) {
                    unvisited.extend(self.graph.outlets().map(|(outlet, _)| outlet));
                }
            }
        }
    }

    fn add(&mut self, location: Location, load: LoadId) {
        if self.loads.insert(location, load) {
            self.worklist.push((location, load));
        }
    }

    /// Makes whatever gets to `from` get to `to` as well.
    fn feed(&mut self, from: Location, to: Location) {
        if self.feeds.entry(from).or_default().insert(to) {
            for load in self.at(from) {
                self.add(to, load);
            }
        }
    }

    /// Takes a group one step on from a location. `None` if the budget is used up.
    fn follow(&mut self, location: Location, load: LoadId) -> Option<()> {
        let fed: Vec<_> = self
            .feeds
            .get(&location)
            .into_iter()
            .flatten()
            .copied()
            .collect();
        self.estimator.spend(1 + fed.len())?;
        for location in fed {
            self.add(location, load);
        }
        match location {
            Location::Arriving(id) => {
                self.pass_through(id, load);
                let open = self.open_drops(id, load);
                self.estimator.spend(open.len())?;
                for route in open {
                    self.travel(route, load);
                }
            }
            Location::Leaving(id) => {
                let open = self.open_exits(id, load);
                // With the budget used up, conditions would seem to let everything through.
                self.estimator.spend(self.graph.outgoing(id).len())?;
                for route in open {
                    self.travel(route, load);
                }
            }
            Location::Packed(_) | Location::Inside(_) | Location::Body => {}
        }
        Some(())
    }

    /// Takes a group from the entry of an element to its exit.
    fn pass_through(&mut self, id: ElementId, load: LoadId) {
        let kind = self.graph.kind(id);
        if let Kind::Gate(Gate::When(when)) = kind
            && self.verdict(Some(when), load) == Some(false)
        {
            return;
        }
        if let Kind::Station(station) = kind {
            match station.role {
                // `travel` has sent the carrier on.
                Role::Combiner { .. } => return,
                Role::Separator { copies: None } => {
                    self.feed(Location::Inside(load), Location::Leaving(id));
                    self.add(Location::Leaving(id), self.origin(load));
                    return;
                }
                Role::Plain | Role::Separator { copies: Some(_) } => {}
            }
        }
        if let Kind::Inlet(_) = kind {
            self.add(Location::Body, load);
        }
        self.add(Location::Leaving(id), load);
    }

    /// Takes a group along a route.
    fn travel(&mut self, route: &Route, load: LoadId) {
        let id = route.to;
        if self.graph.is_flawed(id) {
            return;
        }
        for &fleet in route.fleets() {
            self.add(Location::Arriving(fleet), load);
        }
        self.add(Location::Arriving(id), load);
        if !self.graph.is_combiner(id) {
            return;
        }
        // The first route into a combiner brings the carrier, and the others what it packs.
        if !std::ptr::eq(route, self.graph.incoming(id)[0]) {
            self.add(Location::Packed(id), load);
            return;
        }
        if let Some(count) = &route.count
            && count.constant() != Some(&Value::Number(1.0))
        {
            self.add(Location::Packed(id), load);
        }
        let origin = self.origin(load);
        let new_group = || self.estimator.add(self.estimator.profile(origin).clone());
        let carrier = *self.carriers.entry((id, origin)).or_insert_with(new_group);
        self.origins.insert(carrier, origin);
        self.feed(Location::Inside(load), Location::Inside(carrier));
        self.feed(Location::Packed(id), Location::Inside(carrier));
        self.add(Location::Leaving(id), carrier);
    }
}

/// For an element that creates loads, the formula for their type and the table that they come from.
fn created_by(kind: &Kind) -> Option<(&Formula, Option<&Arrivals>)> {
    if let Kind::Source(source) = kind {
        let table = match &source.timing {
            Timing::Arrivals(table) => Some(table),
            _ => None,
        };
        return Some((&source.load, table));
    }
    let Kind::Buffer(buffer) = kind else {
        return None;
    };
    (buffer.initial > 0).then_some((&buffer.load, None))
}

/// The attributes for which a table has a value in at least one of these rows.
fn filled_attributes(table: &Arrivals, rows: &[usize]) -> Vec<AttributeId> {
    let has_value = |cells: &[Value]| rows.iter().any(|row| cells[*row] != Value::Missing);
    table
        .attributes
        .iter()
        .filter(|(_, cells)| has_value(cells))
        .map(|(attribute, _)| *attribute)
        .collect()
}
