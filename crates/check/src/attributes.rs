//! Finds formulas that read an attribute of a load that lacks it.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{
    AttributeId, Breakdown, ElementId, Event, Expr, Formula, Function, Kind, ListFunction, LoadId,
    LocalId, Property, Route, Source, Statement, Station, StopCause, Tally, Timing, Value, VarRef,
};
use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::estimate::Estimate;
use super::graph::FlowGraph;
use super::reach::{Location, Reachability};
use super::servers;

/// Errors for the reads of an attribute that some load that can get there lacks.
pub fn missing_attributes(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let model = graph.model;
    if reach.estimator.all_have_every_attribute() {
        return Vec::new();
    }
    let mut checker = Checker {
        reach,
        gained: HashSet::default(),
        element: ElementId(0),
        missing: IndexMap::new(),
    };
    let rules = || {
        model
            .rules
            .iter()
            .filter_map(|rule| Some((element_of(&rule.event)?, rule)))
    };
    for (_, rule) in rules() {
        for load in checker.reach.loads_of_event(&rule.event) {
            let origin = checker.reach.origin(load);
            let assigned = checker.always_assigned(&rule.body, load);
            checker
                .gained
                .extend(assigned.into_iter().map(|attribute| (origin, attribute)));
        }
    }
    for (element, rule) in rules() {
        checker.element = element;
        for load in checker.reach.loads_of_event(&rule.event) {
            checker.statements(&rule.body, load);
        }
    }
    for (id, _) in graph.elements() {
        checker.check_element(graph, id);
    }
    let mut found = Vec::new();
    for (span, missing) in checker.missing {
        let load_type = &reach.load_type(missing.load).name;
        let attribute = &model.attributes[missing.attribute.index()];
        let element = &graph.element(missing.element).name;
        let message = format!("a `{load_type}` can reach `{element}`, but has no `{attribute}`");
        let help = format!(
            "give `{load_type}` the attribute, as in `with: {{ {attribute}: … }}`, \
             or ask for the type first, as in `if load is {load_type} {{ … }} else {{ … }}`"
        );
        let error = Diagnostic::error(Code::Attribute, message)
            .label(span, format!("this reads `{attribute}`"))
            .help(help);
        found.push(error);
    }
    found
}

/// The element at which an event happens.
fn element_of(event: &Event) -> Option<ElementId> {
    if let Event::Of(element, _) = event {
        Some(*element)
    } else {
        None
    }
}

/// An attribute that is read at an element, of a group of loads that lacks it.
struct MissingAttribute {
    load: LoadId,
    attribute: AttributeId,
    element: ElementId,
}

/// A walk through formulas as they would be evaluated for a group of loads. It skips the branches
/// that the group cannot take.
struct Checker<'r, 'l, 'm> {
    reach: &'r mut Reachability<'l, 'm>,
    /// The attributes that rules give to loads.
    gained: HashSet<(LoadId, AttributeId)>,
    /// The element that the loads are at.
    element: ElementId,
    /// The first finding for each read.
    missing: IndexMap<Span, MissingAttribute>,
}

impl Checker<'_, '_, '_> {
    /// Checks the formulas of an element, and of the routes out of it.
    fn check_element(&mut self, graph: &FlowGraph, id: ElementId) {
        self.element = id;
        let kind = graph.kind(id);
        let arriving = self.reach.at(Location::Arriving(id));
        self.check(&arriving, kind.entry_formulas());
        if let Kind::Source(source) = kind {
            self.check_source(source, &arriving);
        }
        if let Kind::Station(station) = kind {
            self.check_work(graph, id, station);
        }
        if let Kind::Tally(tally) = kind {
            self.check_tally(tally);
        }
        if let Kind::Breakdown(breakdown) = kind {
            self.check_wear(breakdown);
        }
        self.element = id;
        let exits: Vec<_> = graph.exits(id).collect();
        for load in self.reach.at(Location::Leaving(id)) {
            let open = self.reach.open_exits(id, load);
            self.check_routes(&exits, &open, load);
            self.check_tours(graph, &open, load);
        }
        let drops: Vec<_> = graph.drops(id).collect();
        for load in arriving {
            let open = self.reach.open_drops(id, load);
            self.check_routes(&drops, &open, load);
        }
    }

    /// Checks the conditions of the routes that a group tries, and all else of those that are `open`.
    fn check_routes(&mut self, routes: &[&Route], open: &[&Route], load: LoadId) {
        let tried = routes.iter().filter(|route| !route.otherwise).chain(open);
        self.check(&[load], tried.flat_map(|route| &route.when));
        for route in open {
            self.check(&[load], route.weight.iter().chain(route.holding_formulas()));
            self.check(&[load], route.call_formulas());
        }
    }

    /// Checks the `via` of some routes, and what their fleets evaluate at its stops.
    fn check_tours(&mut self, graph: &FlowGraph, routes: &[&Route], load: LoadId) {
        for route in routes {
            let Some(via) = route.via() else { continue };
            self.check(&[load], [&via.list]);
            for &fleet in route.fleets() {
                self.check(&[load], graph.kind(fleet).other_formulas());
            }
        }
    }

    /// Checks what a breakdown counts for each load.
    fn check_wear(&mut self, breakdown: &Breakdown) {
        let StopCause::After {
            wear: Some(wear), ..
        } = &breakdown.cause
        else {
            return;
        };
        for &id in &breakdown.of {
            self.element = id;
            let loads = self.reach.at(self.reach.worked_on(id));
            self.check(&loads, [wear]);
        }
    }

    /// Checks what is drawn for the `created` loads, and what a source reads of its event's load.
    fn check_source(&mut self, source: &Source, created: &[LoadId]) {
        for &load in created {
            let of_type = &self.reach.load_type(load).attributes;
            self.check(&[load], of_type.iter().map(|(_, formula)| formula));
        }
        let attributes = || source.attributes.iter().map(|(_, formula)| formula);
        self.check(created, attributes());
        let Timing::On { event, when, cause } = &source.timing else {
            return;
        };
        self.element = element_of(event).unwrap_or(self.element);
        for load in self.reach.loads_of_event(event) {
            self.bind_load(*cause, Some(load));
            self.check(&[load], when);
            if self.reach.verdict(when.as_ref(), load) != Some(false) {
                self.check(&[load], [&source.load].into_iter().chain(&source.batch));
                self.check(created, attributes());
            }
        }
        self.bind_load(*cause, None);
    }

    /// Checks the formulas that a station evaluates for the load that it works on.
    fn check_work(&mut self, graph: &FlowGraph, id: ElementId, station: &Station) {
        let loads = self.reach.at(self.reach.worked_on(id));
        if let Some(fits) = &station.fits {
            // It may keep a load from the servers on which a formula would read what that lacks.
            for number in servers::numbers(station, servers::reads_server(fits)) {
                self.reach.estimator.server = number;
                self.check(&loads, [fits]);
                let mut fitting = loads.clone();
                fitting.retain(|load| servers::may_fit(&mut self.reach.estimator, station, *load));
                self.check(&fitting, station.work_formulas());
            }
            self.reach.estimator.server = None;
        } else {
            self.check(&loads, station.work_formulas());
        }
        self.check(
            &loads,
            graph.incoming(id).iter().flat_map(|route| &route.count),
        );
    }

    fn check_tally(&mut self, tally: &Tally) {
        self.element = element_of(&tally.on).unwrap_or(self.element);
        let mut loads = self.reach.loads_of_event(&tally.on);
        self.check(&loads, &tally.when);
        loads.retain(|load| self.reach.verdict(tally.when.as_ref(), *load) != Some(false));
        self.check(&loads, [&tally.value].into_iter().chain(&tally.by));
    }

    /// Checks each formula for each group of loads.
    fn check<'f>(&mut self, loads: &[LoadId], formulas: impl IntoIterator<Item = &'f Formula>) {
        for formula in formulas {
            if formula.constant().is_none() {
                for &load in loads {
                    self.visit(&formula.node, load);
                }
            }
        }
    }

    /// Binds a local to a group of loads, or to something unknown.
    fn bind_load(&mut self, local: LocalId, load: Option<LoadId>) {
        let estimate = load.map(|load| Estimate::certain(Value::Load(load)));
        self.reach.estimator.bind(local, estimate);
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

    /// The attributes that statements set, whichever branches they take.
    fn always_assigned(&mut self, statements: &[Statement], load: LoadId) -> IndexSet<AttributeId> {
        let mut assigned = IndexSet::new();
        for statement in statements {
            match statement {
                Statement::SetAttribute(attribute, _) => {
                    assigned.insert(*attribute);
                }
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
                    let in_all = each.reduce(|first, second| &first & &second);
                    assigned.extend(in_all.unwrap_or_default());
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
                    self.visit(&value.node, load);
                    self.bind(*local, &value.node, load);
                }
                Statement::SetVar(VarRef::Chosen { position, .. }, value) => {
                    self.visit(position, load);
                    self.visit(&value.node, load);
                }
                Statement::SetVar(_, value) | Statement::SetAttribute(_, value) => {
                    self.visit(&value.node, load)
                }
                Statement::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.visit(&condition.node, load);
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

    /// Checks every read in an expression.
    fn visit(&mut self, expr: &Expr, load: LoadId) {
        if self.reach.estimator.spend(1).is_none() {
            return;
        }
        match expr {
            Expr::Let { local, value, body } => {
                self.visit(value, load);
                self.bind(*local, value, load);
                self.visit(body, load);
            }
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                self.visit(condition, load);
                for branch in self.branches(condition, load, then, otherwise) {
                    self.visit(branch, load);
                }
            }
            Expr::Each {
                local,
                over,
                filter,
                body,
                ..
            } => {
                self.visit(over, load);
                let members = self
                    .members(over, load)
                    .map(|loads| loads.into_iter().map(Some).collect());
                for member in members.unwrap_or(vec![None]) {
                    self.bind_load(*local, member);
                    if let Some(filter) = filter {
                        self.visit(filter, load);
                    }
                    if self.is_kept(filter.as_deref(), load) {
                        self.visit(body, load);
                    }
                }
            }
            Expr::OfLoad {
                load: owner,
                property: Property::Attribute(attribute),
                span,
            } => {
                self.visit(owner, load);
                self.check_read(owner, *attribute, *span, load);
            }
            _ => {
                for part in expr.parts() {
                    self.visit(part, load);
                }
            }
        }
    }

    /// Whether the filter of a comprehension may let the current member through.
    fn is_kept(&mut self, filter: Option<&Expr>, load: LoadId) -> bool {
        filter.is_none_or(|filter| self.reach.estimator.verdict(filter, Some(load)) != Some(false))
    }

    /// Checks one read of an attribute of the load that `owner` gives.
    fn check_read(&mut self, owner: &Expr, attribute: AttributeId, span: Span, load: LoadId) {
        // Which of several types stands at a place in a list cannot be told, so one that has it is
        // enough.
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
            let profile = self.reach.estimator.profile(*owner);
            profile.attribute(attribute).is_none() && !is_gained
        };
        if let Some(&load) = owners.first()
            && owners.iter().all(lacks_it)
        {
            self.missing.entry(span).or_insert(MissingAttribute {
                load,
                attribute,
                element: self.element,
            });
        }
    }

    /// The group that an expression surely gives.
    fn one_load(&mut self, expr: &Expr, load: LoadId) -> Option<LoadId> {
        match self.reach.estimator.estimate(expr, Some(load))?.only()? {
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
                Some(self.reach.at(Location::Inside(carrier)))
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
                    self.bind_load(*local, Some(*member));
                    self.is_kept(filter.as_deref(), load)
                });
                Some(members)
            }
            _ => None,
        }
    }
}
