//! Who listens to which event of the model: rules, tallies, and the sources and breakdowns that an
//! event fires.

use diorama_base::source::Span;
use diorama_ir::{
    self as ir, ElementId, Event, EventKind, Expr, Formula, Kind, Model, Statement, StopCause,
    Time, Timing, VarRef,
};

/// The listeners of a model. Rules come first, then the elements, each as written.
pub struct Listeners<'a> {
    /// For each element, its events that are heard, with their listeners.
    pub of_elements: Vec<Vec<(EventKind, u32)>>,
    /// The events that are no element's.
    pub others: Vec<(&'a Event, u32)>,
    pub all: Vec<Listener<'a>>,
}

/// Something that reacts to an event. A source comes with its `when`.
#[derive(Clone, Copy)]
pub enum Listener<'a> {
    Rule(&'a ir::Rule),
    Tally(ElementId, &'a ir::Tally),
    Source(ElementId, &'a Option<Formula>),
    Breakdown(ElementId),
}

fn reads_server(formula: &Formula) -> bool {
    formula.node.any(&|node| matches!(node, Expr::Server))
}

fn any_reads_server(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::SetVar(VarRef::Chosen { position, .. }, formula) => {
            position.any(&|node| matches!(node, Expr::Server)) || reads_server(formula)
        }
        Statement::Let(_, formula)
        | Statement::SetVar(VarRef::One(_), formula)
        | Statement::SetAttribute(_, formula) => reads_server(formula),
        Statement::If {
            condition,
            then,
            otherwise,
        } => reads_server(condition) || any_reads_server(then) || any_reads_server(otherwise),
    })
}

impl Listener<'_> {
    fn reads_server(self) -> bool {
        match self {
            Listener::Rule(rule) => any_reads_server(&rule.body),
            Listener::Tally(_, tally) => {
                let mut optional = tally.when.iter().chain(&tally.by);
                reads_server(&tally.value) || optional.any(reads_server)
            }
            Listener::Source(_, when) => when.as_ref().is_some_and(reads_server),
            Listener::Breakdown(_) => false,
        }
    }

    /// Whether it is the same rule for another element of a family, and draws nothing. One reaction
    /// then serves both, and stays in the cache.
    fn is_copy_of(self, other: Listener) -> bool {
        let (Listener::Rule(own), Listener::Rule(other)) = (self, other) else {
            return false;
        };
        let is_same = |pair: (&Statement, &Statement)| match pair {
            (Statement::SetAttribute(a, own), Statement::SetAttribute(b, other)) => {
                let draws = |node: &Expr| matches!(node, Expr::Draw { .. });
                a == b
                    && own.span == other.span
                    && own.node.is_same(&other.node)
                    && !own.node.any(&draws)
            }
            _ => false,
        };
        matches!(own.event, Event::Of(..))
            && own.span == other.span
            && own.body.len() == other.body.len()
            && own.body.iter().zip(&other.body).all(is_same)
    }
}

impl<'a> Listeners<'a> {
    pub fn new(model: &'a Model) -> Listeners<'a> {
        let of_elements = vec![Vec::new(); model.elements.len()];
        let mut listeners = Listeners {
            of_elements,
            others: Vec::new(),
            all: Vec::new(),
        };
        let rules = model
            .rules
            .iter()
            .map(|rule| (&rule.event, Listener::Rule(rule)));
        let elements =
            model
                .elements
                .iter()
                .zip((0..).map(ElementId))
                .filter_map(|(element, id)| {
                    if let Kind::Tally(tally) = &element.kind {
                        return Some((&tally.on, Listener::Tally(id, tally)));
                    }
                    if let Kind::Source(source) = &element.kind
                        && let Timing::On { event, when, .. } = &source.timing
                    {
                        return Some((event, Listener::Source(id, when)));
                    }
                    // The failure clocks keep a calendar themselves, since each may have its own.
                    if let Kind::Breakdown(breakdown) = &element.kind
                        && let StopCause::On(event) = &breakdown.cause
                        && !matches!(event, Event::Every(_))
                    {
                        return Some((event, Listener::Breakdown(id)));
                    }
                    None
                });
        // The rule that stands for the copies which follow it.
        let mut original = 0;
        for ((event, listener), number) in rules.chain(elements).zip(0..) {
            if !listeners
                .all
                .get(original as usize)
                .is_some_and(|first| listener.is_copy_of(*first))
            {
                original = number;
            }
            listeners.subscribe(event, original);
            listeners.all.push(listener);
        }
        listeners
    }

    fn subscribe(&mut self, event: &'a Event, listener: u32) {
        match event {
            Event::Of(element, kind) => self.of_elements[element.index()].push((*kind, listener)),
            Event::Any(events) => {
                for event in events.iter() {
                    self.subscribe(event, listener);
                }
            }
            _ => self.others.push((event, listener)),
        }
    }

    /// The span and name of a listener, for messages.
    pub fn describe(&self, listener: u32, model: &'a Model) -> (Span, &'a str) {
        match self.all[listener as usize] {
            Listener::Rule(rule) => (rule.span, &rule.name),
            Listener::Tally(id, _) | Listener::Source(id, _) | Listener::Breakdown(id) => {
                let element = &model.elements[id.index()];
                (element.span, &element.name)
            }
        }
    }

    /// Whether anything listens to an event of this element.
    pub fn hears(&self, element: ElementId) -> bool {
        !self.of_elements[element.index()].is_empty()
    }

    /// Whether a station's formulas, or what listens to it, read `server`.
    pub fn read_server_of(&self, id: ElementId, station: &ir::Station) -> bool {
        let mut listeners = self.of_elements[id.index()].iter();
        station.work_formulas().any(reads_server)
            || listeners.any(|(_, listener)| self.all[*listener as usize].reads_server())
    }

    /// The sources that the clock will fire after `now`.
    pub fn sources_due_after(&self, now: Time) -> impl Iterator<Item = ElementId> {
        self.others.iter().filter_map(move |(event, listener)| {
            match (event, self.all[*listener as usize]) {
                (Event::At(time), Listener::Source(source, _)) if *time > now => Some(source),
                (Event::Every(_), Listener::Source(source, _)) => Some(source),
                _ => None,
            }
        })
    }

    /// Whether a rule is still to run at a set time.
    pub fn has_timed_rule_after(&self, now: Time) -> bool {
        self.others
            .iter()
            .any(|(event, _)| matches!(event, Event::At(time) if *time > now))
    }
}
