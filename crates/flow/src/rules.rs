//! What listens to events: rules, tallies, and sources that an event fires.

use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Signal, chosen_var};
use diorama_ir::{
    self as ir, ElementId, Event, EventKind, Formula, Kind, LoadId, Model, Statement, Time, Timing,
    Value, VarRef,
};
use indexmap::IndexMap;

use super::field::Field;
use super::watchers::Watched;
use super::world::{World, owner};
use crate::agenda::{Alarm, Phase};
use crate::spread::QuantileSketch;

/// The most groups of one tally.
const MAX_GROUPS: usize = 1_000_000;

/// Who listens to what. Rules come first, then tallies and sources, each as written.
pub struct Listeners<'a> {
    /// For each element.
    of_elements: Vec<Vec<(EventKind, u32)>>,
    /// The events that are no element's.
    others: Vec<(&'a Event, u32)>,
    all: Vec<Listener<'a>>,
}

#[derive(Clone, Copy)]
enum Listener<'a> {
    Rule(&'a ir::Rule),
    Tally(ElementId, &'a ir::Tally),
    Source(ElementId, &'a Option<Formula>),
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
                .zip(0..)
                .filter_map(|(element, id)| match &element.kind {
                    Kind::Tally(tally) => Some((&tally.on, Listener::Tally(ElementId(id), tally))),
                    Kind::Source(source) => match &source.timing {
                        Timing::On { event, when, .. } => {
                            Some((event, Listener::Source(ElementId(id), when)))
                        }
                        _ => None,
                    },
                    _ => None,
                });
        for (event, listener) in rules.chain(elements) {
            listeners.subscribe(event);
            listeners.all.push(listener);
        }
        listeners
    }

    fn subscribe(&mut self, event: &'a Event) {
        let listener = self.all.len() as u32;
        match event {
            Event::Of(element, happening) => {
                self.of_elements[element.index()].push((*happening, listener))
            }
            Event::Any(events) => {
                for event in events.iter() {
                    self.subscribe(event);
                }
            }
            _ => self.others.push((event, listener)),
        }
    }

    pub fn hears(&self, element: ElementId) -> bool {
        !self.of_elements[element.index()].is_empty()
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
    pub fn has_appointment_after(&self, now: Time) -> bool {
        self.others
            .iter()
            .any(|(event, _)| matches!(event, Event::At(time) if *time > now))
    }
}

/// The state of the listeners in one replication.
#[derive(Default)]
pub struct Rules<'a> {
    reactions: Vec<Reaction<'a>>,
    pub tallies: IndexMap<ElementId, Tallied>,
}

enum Reaction<'a> {
    Rule(&'a ir::Rule, Stream),
    Tally {
        place: usize,
        when: Option<Field<'a>>,
        value: Field<'a>,
        by: Option<Field<'a>>,
    },
    Source(ElementId, Option<Field<'a>>),
}

#[derive(Default)]
pub struct Tallied {
    pub all: QuantileSketch,
    pub groups: IndexMap<Value, QuantileSketch>,
}

impl<'a> World<'a, '_> {
    pub fn start_listening(&mut self) {
        let listeners = &self.plan.listeners;
        let mut twins: IndexMap<&str, u32> = IndexMap::new();
        for listener in &listeners.all {
            let reaction = match *listener {
                Listener::Rule(rule) => {
                    let twin = twins
                        .entry(&rule.name)
                        .and_modify(|twin| *twin += 1)
                        .or_default();
                    Reaction::Rule(rule, self.stream(&["on", &rule.name, &twin.to_string()]))
                }
                Listener::Tally(id, tally) => Reaction::Tally {
                    place: self.rules.tallies.insert_full(id, Tallied::default()).0,
                    when: Field::optional(id, "when", &tally.when, self),
                    value: Field::of(id, "value", &tally.value, self),
                    by: Field::optional(id, "by", &tally.by, self),
                },
                Listener::Source(id, when) => {
                    Reaction::Source(id, Field::optional(id, "when", when, self))
                }
            };
            self.rules.reactions.push(reaction);
        }
        for ((event, listener), number) in listeners.others.iter().zip(0..) {
            match event {
                Event::At(time) | Event::Every(time) => {
                    self.agenda.schedule(*time, clock_alarm(number))
                }
                Event::When(condition) => {
                    _ = self.add_watcher(Watched::Event(*listener), condition)
                }
                Event::Of(..) | Event::Any(_) | Event::Step(_) => {}
            }
        }
    }

    pub fn ring_clock(&mut self, alarm: Alarm) {
        let (event, listener) = self.plan.listeners.others[alarm.slot() as usize];
        if let Event::Every(period) = event {
            self.agenda.schedule(self.now + *period, alarm);
        }
        self.react(listener, None);
    }

    pub fn tell_listeners(
        &mut self,
        element: ElementId,
        happening: EventKind,
        load: Option<LoadId>,
    ) {
        for (_, listener) in self.plan.listeners.of_elements[element.index()]
            .iter()
            .filter(|(one, _)| *one == happening)
        {
            self.react(*listener, load);
        }
    }

    /// Counts a load as created in a source, here and now.
    #[inline(always)]
    pub fn bear(&mut self, source: ElementId, load: LoadId) {
        self.announce(source, load);
        self.passages[source.index()].wip.raise(self.now);
        if self.passages[source.index()].is_observed {
            self.note_creation(source, load);
        }
    }

    /// A load that a source creates enters it, but the trace has only its creation.
    #[inline(never)]
    fn note_creation(&mut self, source: ElementId, load: LoadId) {
        self.signal(Signal::Element(source));
        self.tell_listeners(source, EventKind::Enter, Some(load));
    }

    pub fn react(&mut self, listener: u32, load: Option<LoadId>) {
        // Only a source that creates causes other reactions, so until then they can be lent out of the world.
        let mut reactions = std::mem::take(&mut self.rules.reactions);
        let subject = load.map(Bindings::from).unwrap_or_default();
        if let Listener::Source(source, _) = self.plan.listeners.all[listener as usize] {
            self.bind_cause(source, load);
        }
        let mut fired = None;
        let mut holds = |when: &mut Option<Field>| {
            when.as_mut()
                .is_none_or(|when| when.value(subject, self).is_true())
        };
        match &mut reactions[listener as usize] {
            Reaction::Rule(rule, stream) => self.perform(&rule.body, subject, stream),
            Reaction::Tally {
                place,
                when,
                value,
                by,
            } => {
                if holds(when) {
                    self.tally(*place, value, by.as_mut(), subject);
                }
            }
            Reaction::Source(source, when) => fired = holds(when).then_some(*source),
        }
        self.rules.reactions = reactions;
        if let Some(source) = fired {
            self.fire(source, load);
        }
    }

    fn tally(
        &mut self,
        place: usize,
        field: &mut Field,
        by: Option<&mut Field>,
        subject: Bindings,
    ) {
        let value = field.number(subject, self);
        if !value.is_finite() {
            return field.refuse("a tally needs a finite value", self);
        }
        self.rules.tallies[place].all.record(value);
        let Some(by) = by else { return };
        let key = by.key(subject, self);
        let groups = &mut self.rules.tallies[place].groups;
        groups.entry(key).or_default().record(value);
        if groups.len() > MAX_GROUPS {
            by.refuse(
                "this gives more than a million groups; use a coarser key",
                self,
            );
        }
    }

    fn perform(&mut self, statements: &[Statement], subject: Bindings, stream: &mut Stream) {
        for statement in statements {
            let (Statement::Let(_, formula)
            | Statement::SetVar(_, formula)
            | Statement::SetAttribute(_, formula)
            | Statement::If {
                condition: formula, ..
            }) = statement;
            let value = self.eval(&formula.node, formula.span, subject, stream);
            match statement {
                Statement::Let(local, _) => self.machine.bind(*local, value),
                Statement::SetAttribute(attribute, _) => {
                    if let Some(load) = subject.load {
                        self.loads.set_attribute(load, *attribute, value.clone());
                    }
                }
                Statement::If {
                    then, otherwise, ..
                } => {
                    self.perform(
                        if value.is_true() { then } else { otherwise },
                        subject,
                        stream,
                    );
                }
                Statement::SetVar(var, _) => {
                    let var = match var {
                        VarRef::One(var) => Ok(*var),
                        VarRef::Chosen { among, position } => chosen_var(
                            among,
                            &self.eval(position, formula.span, subject, stream),
                            formula.span,
                        ),
                    };
                    match var {
                        Ok(var) if self.vars[var.index()] == value => {}
                        Ok(var) => {
                            self.vars[var.index()] = value;
                            self.signal(Signal::Var(var));
                        }
                        Err(fault) => self.halt(fault),
                    }
                }
            }
        }
    }

    /// The span and name of a listener, for messages.
    pub fn describe_listener(&self, listener: u32) -> (diorama_base::source::Span, &'a str) {
        match self.plan.listeners.all[listener as usize] {
            Listener::Rule(rule) => (rule.span, &rule.name),
            Listener::Tally(id, _) | Listener::Source(id, _) => {
                (self.plan.element(id).span, self.name(id))
            }
        }
    }
}

fn clock_alarm(number: u32) -> Alarm {
    Alarm::new(Phase::SWITCH, owner::CLOCK, number)
}
