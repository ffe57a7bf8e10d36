//! Which loads can get where.
//!
//! Loads are followed in groups: one for each type, one more for each arrival table that fills its attributes, and one
//! more for each combiner at which it carries others. A route is taken unless its condition always refuses the group.

use std::collections::HashMap;

use diorama_ir::{
    Arrivals, AttributeId, ElementId, Event, EventKind, Expr, Formula, Gate, Kind, LoadId,
    LoadType, LoadTypeId, Role, Route, Timing, Value, WhenBlocked,
};
use indexmap::{IndexMap, IndexSet};

use super::estimate::Estimator;
use super::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Entering an element, or created in it.
    Arriving(ElementId),
    Leaving(ElementId),
    /// Packed by a combiner.
    Packed(ElementId),
    /// Carried by a group of loads.
    Inside(LoadId),
    /// Moving as a body, which may come to any outlet.
    Body,
}

pub struct Reach<'l, 'm> {
    layout: &'l Layout<'m>,
    pub estimator: Estimator<'m>,
    loads: HashMap<Place, IndexSet<LoadId>>,
    /// Whatever gets to a place gets to these too.
    feeds: HashMap<Place, IndexSet<Place>>,
    unfollowed: Vec<(Place, LoadId)>,
    created: HashMap<(LoadTypeId, Vec<AttributeId>), LoadId>,
    /// By the combiner and the group as it was created.
    carriers: HashMap<(ElementId, LoadId), LoadId>,
    origins: HashMap<LoadId, LoadId>,
    /// Behind these, loads of an unknown type may come.
    unfathomed: Vec<bool>,
}

impl<'l, 'm> Reach<'l, 'm> {
    pub fn new(layout: &'l Layout<'m>) -> Reach<'l, 'm> {
        let mut reach = Reach {
            layout,
            estimator: Estimator::new(layout.model),
            loads: HashMap::new(),
            feeds: HashMap::new(),
            unfollowed: Vec::new(),
            created: HashMap::new(),
            carriers: HashMap::new(),
            origins: HashMap::new(),
            unfathomed: vec![false; layout.model.elements.len()],
        };
        for (id, _) in layout.outlets() {
            reach.feed(Place::Body, Place::Arriving(id));
        }
        let creators: Vec<_> = layout
            .elements()
            .filter_map(|(id, element)| Some((id, created_by(&element.kind)?)))
            .collect();
        for &(id, (formula, table)) in &creators {
            if reach.create(id, formula, table).is_none() {
                reach.give_up_behind(id);
            }
        }
        while let Some((place, load)) = reach.unfollowed.pop() {
            if reach.follow(place, load).is_none() {
                for (id, _) in creators.iter() {
                    reach.give_up_behind(*id);
                }
                break;
            }
        }
        reach
    }

    pub fn at(&self, place: Place) -> Vec<LoadId> {
        self.loads
            .get(&place)
            .map_or(Vec::new(), |loads| loads.iter().copied().collect())
    }

    pub fn is_reached(&self, id: ElementId) -> bool {
        self.unfathomed[id.index()] || self.loads.contains_key(&Place::Arriving(id))
    }

    pub fn load_type(&self, load: LoadId) -> &'m LoadType {
        &self.layout.model.load_types[self.estimator.profile(load).load_type.index()]
    }

    /// The group as it was before it carried anything.
    pub fn origin(&self, load: LoadId) -> LoadId {
        self.origins.get(&load).copied().unwrap_or(load)
    }

    /// Where the loads are that an element works on: for a combiner, the carriers.
    pub fn worked_on(&self, id: ElementId) -> Place {
        match self.layout.kind(id) {
            Kind::Station(station) if matches!(station.role, Role::Combiner { .. }) => {
                Place::Leaving(id)
            }
            _ => Place::Arriving(id),
        }
    }

    /// The loads that an event can be about.
    pub fn of_event(&self, event: &Event) -> Vec<LoadId> {
        if let Event::Any(events) = event {
            return events
                .iter()
                .flat_map(|event| self.of_event(event))
                .collect();
        }
        let &Event::Of(id, happening) = event else {
            return Vec::new();
        };
        self.at(match (self.layout.kind(id), happening) {
            (Kind::Sensor(sensor), _) => Place::Arriving(sensor.belt),
            (_, EventKind::Leave) => Place::Leaving(id),
            (_, EventKind::Start | EventKind::Finish) => self.worked_on(id),
            _ => Place::Arriving(id),
        })
    }

    /// The routes out of an element that can be open to these loads.
    pub fn open_routes(&mut self, from: ElementId, load: LoadId) -> Vec<&'m Route> {
        let can_drop = match self.layout.kind(from) {
            Kind::Source(source) => source.when_blocked == WhenBlocked::Drop,
            Kind::Buffer(buffer) => buffer.patience.is_some(),
            _ => false,
        };
        let mut open = Vec::new();
        for dropped in [false, true]
            .into_iter()
            .filter(|dropped| !dropped || can_drop)
        {
            let mut is_one_always_open = false;
            for otherwise in [false, true] {
                if otherwise && is_one_always_open {
                    break;
                }
                let routes = self.layout.outgoing(from).iter();
                for route in
                    routes.filter(|route| (route.dropped, route.otherwise) == (dropped, otherwise))
                {
                    let verdict = self.verdict(route.when.as_ref(), load);
                    // A load that finds no room at a divert rides on.
                    is_one_always_open |= verdict == Some(true) && route.leaves_at.is_none();
                    if verdict != Some(false) {
                        open.push(*route);
                    }
                }
            }
        }
        open
    }

    pub fn verdict(&mut self, condition: Option<&Formula>, load: LoadId) -> Option<bool> {
        condition.map_or(Some(true), |condition| {
            self.estimator.verdict(&condition.node, Some(load))
        })
    }

    fn create(&mut self, id: ElementId, formula: &Formula, table: Option<&Arrivals>) -> Option<()> {
        let filled = |rows: &mut dyn Iterator<Item = usize>| {
            let rows: Vec<_> = rows.collect();
            let columns = table.into_iter().flat_map(|table| &table.attributes);
            let has_cell = |cells: &[Value]| rows.iter().any(|row| cells[*row] != Value::Missing);
            columns
                .filter(|(_, cells)| has_cell(cells))
                .map(|(attribute, _)| *attribute)
                .collect::<Vec<_>>()
        };
        let groups: Vec<_> = if let Some(types) = table.and_then(|table| table.types.as_ref()) {
            let mut rows = IndexMap::<_, Vec<_>>::new();
            for (row, load_type) in types.iter().enumerate() {
                rows.entry(*load_type).or_default().push(row);
            }
            rows.into_iter()
                .map(|(load_type, rows)| (load_type, filled(&mut rows.into_iter())))
                .collect()
        } else {
            let given = filled(&mut (0..table.map_or(0, |table| table.times.len())));
            self.types_of(&formula.node)?
                .into_iter()
                .map(|load_type| (load_type, given.clone()))
                .collect()
        };
        for mut group in groups {
            if let Kind::Source(source) = self.layout.kind(id) {
                group
                    .1
                    .extend(source.attributes.iter().map(|(attribute, _)| *attribute));
            }
            let entry = self.created.entry(group);
            let load = *entry
                .or_insert_with_key(|(load_type, given)| self.estimator.add_new(*load_type, given));
            self.add(Place::Arriving(id), load);
        }
        Some(())
    }

    /// The types that a formula can give: those that it is known to, or else those that it chooses from.
    fn types_of(&mut self, node: &Expr) -> Option<IndexSet<LoadTypeId>> {
        let estimate = self.estimator.estimate(node, None);
        let mut types = IndexSet::new();
        if let Some(outcomes) = estimate.as_ref().and_then(|estimate| estimate.outcomes()) {
            let mut values: Vec<_> = outcomes.iter().map(|(value, _)| value).rev().collect();
            while let Some(value) = values.pop() {
                match value {
                    Value::LoadType(load_type) => types.extend([*load_type]),
                    Value::List(members) => values.extend(members.iter().rev()),
                    _ => return None,
                }
            }
            return Some(types);
        }
        let choices = match node {
            Expr::If {
                then, otherwise, ..
            } => vec![&**then, otherwise],
            Expr::Let { local, body, .. } => {
                self.estimator.bind(*local, None);
                vec![&**body]
            }
            // `choice(types, weights)` and `types[place]`
            Expr::Draw { .. } | Expr::Call { .. } => node.parts().into_iter().take(1).collect(),
            _ => return None,
        };
        for choice in choices {
            types.extend(self.types_of(choice)?);
        }
        Some(types)
    }

    fn give_up_behind(&mut self, start: ElementId) {
        let mut unvisited = vec![start];
        while let Some(id) = unvisited.pop() {
            if !self.layout.is_flawed(id)
                && !std::mem::replace(&mut self.unfathomed[id.index()], true)
            {
                unvisited.extend(self.layout.outgoing(id).iter().map(|route| route.to));
                if let Kind::Inlet(_) = self.layout.kind(id) {
                    unvisited.extend(self.layout.outlets().map(|(outlet, _)| outlet));
                }
            }
        }
    }

    fn add(&mut self, place: Place, load: LoadId) {
        if self.loads.entry(place).or_default().insert(load) {
            self.unfollowed.push((place, load));
        }
    }

    fn feed(&mut self, from: Place, to: Place) {
        if self.feeds.entry(from).or_default().insert(to) {
            for load in self.at(from) {
                self.add(to, load);
            }
        }
    }

    fn follow(&mut self, place: Place, load: LoadId) -> Option<()> {
        let fed: Vec<_> = self
            .feeds
            .get(&place)
            .into_iter()
            .flatten()
            .copied()
            .collect();
        self.estimator.spend(1 + fed.len())?;
        for place in fed {
            self.add(place, load);
        }
        match place {
            Place::Arriving(id) => self.pass_through(id, load),
            Place::Leaving(id) => {
                let open = self.open_routes(id, load);
                // Without the allowance, conditions would seem to let everything through.
                self.estimator.spend(self.layout.outgoing(id).len())?;
                for route in open {
                    self.travel(route, load);
                }
            }
            Place::Packed(_) | Place::Inside(_) | Place::Body => {}
        }
        Some(())
    }

    fn pass_through(&mut self, id: ElementId, load: LoadId) {
        match self.layout.kind(id) {
            Kind::Gate(Gate::When(when)) if self.verdict(Some(when), load) == Some(false) => {}
            Kind::Inlet(_) => {
                for place in [Place::Body, Place::Leaving(id)] {
                    self.add(place, load);
                }
            }
            Kind::Station(station) => match station.role {
                Role::Combiner { .. } => {}
                Role::Separator { copies: None } => {
                    self.feed(Place::Inside(load), Place::Leaving(id));
                    self.add(Place::Leaving(id), self.origin(load));
                }
                _ => self.add(Place::Leaving(id), load),
            },
            _ => self.add(Place::Leaving(id), load),
        }
    }

    fn travel(&mut self, route: &Route, load: LoadId) {
        let id = route.to;
        if self.layout.is_flawed(id) {
            return;
        }
        if let Some(carriage) = route.carriage {
            self.add(Place::Arriving(carriage.by), load);
        }
        self.add(Place::Arriving(id), load);
        if self.worked_on(id) == Place::Arriving(id) {
            return;
        }
        if !std::ptr::eq(route, self.layout.incoming(id)[0]) {
            return self.add(Place::Packed(id), load);
        }
        if route
            .count
            .as_ref()
            .is_some_and(|count| count.constant() != Some(&Value::Number(1.0)))
        {
            self.add(Place::Packed(id), load);
        }
        let origin = self.origin(load);
        let new_group = || self.estimator.add(self.estimator.profile(origin).clone());
        let carrier = *self.carriers.entry((id, origin)).or_insert_with(new_group);
        self.origins.insert(carrier, origin);
        self.feed(Place::Inside(load), Place::Inside(carrier));
        self.feed(Place::Packed(id), Place::Inside(carrier));
        self.add(Place::Leaving(id), carrier);
    }
}

/// For an element that creates loads, the formula for their type and the table that they come from.
fn created_by(kind: &Kind) -> Option<(&Formula, Option<&Arrivals>)> {
    match kind {
        Kind::Source(source) => match &source.timing {
            Timing::Arrivals(table) => Some((&source.load, Some(table))),
            _ => Some((&source.load, None)),
        },
        Kind::Buffer(buffer) if buffer.initial > 0 => Some((&buffer.load, None)),
        _ => None,
    }
}
