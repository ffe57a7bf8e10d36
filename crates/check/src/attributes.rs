//! Formulas that read an attribute of a load that lacks it.

use std::collections::HashSet;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{
    AttributeId, ElementId, Event, Expr, Formula, Function, Kind, ListFunction, LoadId, LocalId,
    Order, Property, Role, Statement, Timing, Value, VarRef,
};
use indexmap::{IndexMap, IndexSet};

use super::estimate::Estimate;
use super::layout::Layout;
use super::reach::{Place, Reach};

pub fn lacking(layout: &Layout, reach: &mut Reach) -> Vec<Diagnostic> {
    let model = layout.model;
    if model.attributes.is_empty() {
        return Vec::new();
    }
    let mut reader = Reader {
        reach,
        gained: HashSet::new(),
        place: ElementId(0),
        lacks: IndexMap::new(),
    };
    let rules = || {
        model
            .rules
            .iter()
            .filter_map(|rule| Some((place_of(&rule.event)?, rule)))
    };
    for (_, rule) in rules() {
        for load in reader.reach.of_event(&rule.event) {
            let origin = reader.reach.origin(load);
            let assigned = reader.always_assigned(&rule.body, load);
            reader
                .gained
                .extend(assigned.into_iter().map(|attribute| (origin, attribute)));
        }
    }
    for (place, rule) in rules() {
        reader.place = place;
        for load in reader.reach.of_event(&rule.event) {
            reader.statements(&rule.body, load);
        }
    }
    for (id, _) in layout.elements() {
        reader.element(layout, id);
    }
    let report = reader.lacks.into_iter().map(|(span, Lack { load, attribute, place })| {
        let load_type = &reach.load_type(load).name;
        let attribute = &model.attributes[attribute.index()];
        let place = layout.element(place);
        Diagnostic::error(Code::Attribute, format!("a `{load_type}` can reach `{}`, but has no `{attribute}`", place.name))
            .label(span, format!("this reads `{attribute}`"))
            .help(format!(
                "give `{load_type}` the attribute, as in `with: {{ {attribute}: … }}`, or ask for the type first, as \
                 in `if load is {load_type} {{ … }} else {{ … }}`"
            ))
    });
    report.collect()
}

fn place_of(event: &Event) -> Option<ElementId> {
    if let Event::Of(element, _) = event {
        Some(*element)
    } else {
        None
    }
}

struct Lack {
    load: LoadId,
    attribute: AttributeId,
    place: ElementId,
}

/// Goes through formulas as they would be worked out for a group of loads.
struct Reader<'r, 'l, 'm> {
    reach: &'r mut Reach<'l, 'm>,
    /// The attributes that rules give to loads.
    gained: HashSet<(LoadId, AttributeId)>,
    /// Where the loads are.
    place: ElementId,
    lacks: IndexMap<Span, Lack>,
}

impl Reader<'_, '_, '_> {
    fn element(&mut self, layout: &Layout, id: ElementId) {
        self.place = id;
        let arriving = self.reach.at(Place::Arriving(id));
        fn ranking(order: &Order) -> Option<&Formula> {
            if let Order::OnEntry(rank) | Order::Pick(rank) = order {
                Some(rank)
            } else {
                None
            }
        }
        match layout.kind(id) {
            Kind::Source(source) => {
                self.drawn_at_creation(&arriving);
                let attributes = || source.attributes.iter().map(|(_, formula)| Some(formula));
                self.formulas(&arriving, attributes());
                if let Timing::On { event, when, cause } = &source.timing {
                    self.place = place_of(event).unwrap_or(id);
                    for load in self.reach.of_event(event) {
                        self.reach
                            .estimator
                            .bind(*cause, Some(Estimate::certain(Value::Load(load))));
                        self.formulas(&[load], [when.as_ref()]);
                        if self.reach.verdict(when.as_ref(), load) != Some(false) {
                            self.formulas(&[load], [Some(&source.load), source.batch.as_ref()]);
                            self.formulas(&arriving, attributes());
                        }
                    }
                    self.reach.estimator.bind(*cause, None);
                }
            }
            Kind::Buffer(buffer) => {
                self.formulas(
                    &arriving,
                    [
                        ranking(&buffer.order),
                        buffer.dwell.as_ref(),
                        buffer.patience.as_ref(),
                    ],
                );
            }
            Kind::Station(station) => {
                let (matching, copies) = match &station.role {
                    Role::Plain => (None, None),
                    Role::Combiner { matching } => (matching.as_ref(), None),
                    Role::Separator { copies } => (None, copies.as_ref()),
                };
                self.formulas(
                    &arriving,
                    [
                        ranking(&station.order),
                        station.batch_key.as_ref(),
                        matching,
                    ],
                );
                let worked_on = self.reach.at(self.reach.worked_on(id));
                let work = [
                    &station.setup,
                    &station.setup_key,
                    &station.needs,
                    &station.setup_needs,
                ];
                let counts = layout.incoming(id).iter().map(|route| &route.count);
                let optional = work
                    .into_iter()
                    .chain([&station.attended, &station.priority])
                    .chain(counts);
                self.formulas(
                    &worked_on,
                    optional
                        .map(Option::as_ref)
                        .chain([Some(&station.time), copies]),
                );
            }
            Kind::Vehicle(fleet) => self.formulas(
                &arriving,
                [Some(&fleet.load_time), Some(&fleet.unload_time)],
            ),
            Kind::Inlet(inlet) => self.formulas(
                &arriving,
                inlet.matter.formulas().chain([&inlet.turn]).map(Some),
            ),
            Kind::Tally(tally) => self.at_event(
                &tally.on,
                tally.when.as_ref(),
                [Some(&tally.value), tally.by.as_ref()],
            ),
            _ => {}
        }
        self.place = id;
        for load in self.reach.at(Place::Leaving(id)) {
            let open = self.reach.open_routes(id, load);
            let conditions = layout
                .outgoing(id)
                .iter()
                .filter(|route| !route.otherwise)
                .chain(&open);
            self.formulas(&[load], conditions.map(|route| route.when.as_ref()));
            self.formulas(&[load], open.iter().map(|route| route.weight.as_ref()));
        }
    }

    fn drawn_at_creation(&mut self, loads: &[LoadId]) {
        for &load in loads {
            let attributes = &self.reach.load_type(load).attributes;
            self.formulas(&[load], attributes.iter().map(|(_, formula)| Some(formula)));
        }
    }

    fn at_event(&mut self, event: &Event, when: Option<&Formula>, formulas: [Option<&Formula>; 2]) {
        self.place = place_of(event).unwrap_or(self.place);
        let mut loads = self.reach.of_event(event);
        self.formulas(&loads, [when]);
        loads.retain(|load| self.reach.verdict(when, *load) != Some(false));
        self.formulas(&loads, formulas);
    }

    fn formulas<'f>(
        &mut self,
        loads: &[LoadId],
        formulas: impl IntoIterator<Item = Option<&'f Formula>>,
    ) {
        for formula in formulas
            .into_iter()
            .flatten()
            .filter(|formula| formula.constant().is_none())
        {
            for load in loads.iter() {
                self.node(&formula.node, *load);
            }
        }
    }

    /// The branches that a condition can lead to.
    fn branches<'b, B: ?Sized>(
        &mut self,
        condition: &Expr,
        load: LoadId,
        then: &'b B,
        otherwise: &'b B,
    ) -> Vec<&'b B> {
        match self.reach.estimator.verdict(condition, Some(load)) {
            Some(true) => vec![then],
            Some(false) => vec![otherwise],
            None => vec![then, otherwise],
        }
    }

    fn always_assigned(&mut self, statements: &[Statement], load: LoadId) -> IndexSet<AttributeId> {
        let mut assigned = IndexSet::new();
        for statement in statements {
            match statement {
                Statement::SetAttribute(attribute, _) => assigned.extend([*attribute]),
                Statement::Let(local, value) => self.bind(*local, &value.node, load),
                Statement::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let branches = self
                        .branches(&condition.node, load, then, otherwise)
                        .into_iter();
                    let each = branches.map(|branch| self.always_assigned(branch, load));
                    assigned.extend(
                        each.reduce(|first, second| &first & &second)
                            .unwrap_or_default(),
                    );
                }
                Statement::SetVar(..) => {}
            }
        }
        assigned
    }

    fn statements(&mut self, statements: &[Statement], load: LoadId) {
        for statement in statements {
            match statement {
                Statement::Let(local, value) => {
                    self.node(&value.node, load);
                    self.bind(*local, &value.node, load);
                }
                Statement::SetVar(VarRef::Chosen { position, .. }, value) => {
                    self.node(position, load);
                    self.node(&value.node, load);
                }
                Statement::SetVar(_, value) | Statement::SetAttribute(_, value) => {
                    self.node(&value.node, load)
                }
                Statement::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.node(&condition.node, load);
                    for branch in self.branches(&condition.node, load, then, otherwise) {
                        self.statements(branch, load);
                    }
                }
            }
        }
    }

    fn bind(&mut self, local: LocalId, value: &Expr, load: LoadId) {
        let estimate = self.reach.estimator.estimate(value, Some(load));
        self.reach.estimator.bind(local, estimate);
    }

    fn node(&mut self, node: &Expr, load: LoadId) {
        if self.reach.estimator.spend(1).is_none() {
            return;
        }
        match node {
            Expr::Let { local, value, body } => {
                self.node(value, load);
                self.bind(*local, value, load);
                self.node(body, load);
            }
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                self.node(condition, load);
                for branch in self.branches(condition, load, then, otherwise) {
                    self.node(branch, load);
                }
            }
            Expr::Each {
                local,
                over,
                filter,
                body,
                ..
            } => {
                self.node(over, load);
                let members = self
                    .members(over, load)
                    .map(|loads| loads.into_iter().map(Some).collect());
                for member in members.unwrap_or(vec![None]) {
                    self.reach.estimator.bind(
                        *local,
                        member.map(|member| Estimate::certain(Value::Load(member))),
                    );
                    if let Some(filter) = filter {
                        self.node(filter, load);
                    }
                    if self.is_kept(filter.as_deref(), load) {
                        self.node(body, load);
                    }
                }
            }
            Expr::OfLoad {
                load: owner,
                property: Property::Attribute(attribute),
                span,
            } => {
                self.node(owner, load);
                self.read(owner, *attribute, *span, load);
            }
            _ => {
                for part in node.parts() {
                    self.node(part, load);
                }
            }
        }
    }

    fn is_kept(&mut self, filter: Option<&Expr>, load: LoadId) -> bool {
        filter.is_none_or(|filter| self.reach.estimator.verdict(filter, Some(load)) != Some(false))
    }

    fn read(&mut self, owner: &Expr, attribute: AttributeId, span: Span, load: LoadId) {
        // Which of several types stands at a place in a list cannot be told, so one that has it is enough.
        let owners = match owner {
            Expr::Call {
                function: Function::List(ListFunction::Index),
                arguments,
                ..
            } => arguments
                .first()
                .and_then(|list| self.members(list, load))
                .unwrap_or_default(),
            _ => Vec::from_iter(self.one_load(owner, load)),
        };
        let lacks_it = |owner: &LoadId| {
            let is_gained = self
                .gained
                .contains(&(self.reach.origin(*owner), attribute));
            self.reach
                .estimator
                .profile(*owner)
                .attribute(attribute)
                .is_none()
                && !is_gained
        };
        if let Some(&load) = owners.first().filter(|_| owners.iter().all(lacks_it)) {
            self.lacks.entry(span).or_insert(Lack {
                load,
                attribute,
                place: self.place,
            });
        }
    }

    fn one_load(&mut self, node: &Expr, load: LoadId) -> Option<LoadId> {
        match self.reach.estimator.estimate(node, Some(load))?.only()? {
            Value::Load(load) => Some(*load),
            _ => None,
        }
    }

    /// The groups in a list of loads.
    fn members(&mut self, list: &Expr, load: LoadId) -> Option<Vec<LoadId>> {
        match list {
            Expr::OfLoad {
                load: carrier,
                property: Property::Contents,
                ..
            } => {
                let carrier = self.one_load(carrier, load)?;
                Some(self.reach.at(Place::Inside(carrier)))
            }
            Expr::Each {
                local,
                over,
                filter,
                body,
                ..
            } if matches!(**body, Expr::Local(kept) if kept == *local) => {
                let mut members = self.members(over, load)?;
                members.retain(|member| {
                    self.reach
                        .estimator
                        .bind(*local, Some(Estimate::certain(Value::Load(*member))));
                    self.is_kept(filter.as_deref(), load)
                });
                Some(members)
            }
            _ => None,
        }
    }
}
