//! Events, and the rules, tallies, sources and breakdowns that listen to them.

use diorama_engine::{TraceEvent, TraceRow};
use diorama_formula::Bindings;
use diorama_ir::{
    ElementId, Event, EventKind, Kind, LoadId, Rule, Statement, StopCause, Time, Timing, VarRef,
};

use super::World;

/// What an event can set off: a rule by its index, or a tally, source or breakdown.
#[derive(Clone, Copy)]
enum Listener {
    Rule(usize),
    Element(ElementId),
}

impl<'m> World<'m> {
    /// All listeners with their events. Rules come first.
    fn listeners(&self) -> impl Iterator<Item = (Listener, &'m Event)> + use<'m> {
        let rules = self
            .model
            .rules
            .iter()
            .enumerate()
            .map(|(place, rule)| (Listener::Rule(place), &rule.event));
        let elements = self.elements().filter_map(|(id, kind)| match kind {
            Kind::Tally(tally) => Some((Listener::Element(id), &tally.on)),
            Kind::Source(source) => match &source.timing {
                Timing::On { event, .. } => Some((Listener::Element(id), event)),
                _ => None,
            },
            Kind::Breakdown(breakdown) => match &breakdown.cause {
                // Each server has a calendar of its own for that.
                StopCause::On(Event::Every(_)) => None,
                StopCause::On(event) => Some((Listener::Element(id), event)),
                StopCause::After { .. } => None,
            },
            _ => None,
        });
        rules.chain(elements).flat_map(|(listener, event)| {
            let events = match event {
                Event::Any(events) => events,
                one => std::slice::from_ref(one),
            };
            events.iter().map(move |event| (listener, event))
        })
    }

    pub(super) fn record(&mut self, element: ElementId, event: TraceEvent, load: Option<LoadId>) {
        let load = load.map(|load| (u64::from(load.0), self.load(load).load_type));
        self.trace.push(TraceRow {
            time: self.now,
            load,
            element,
            event,
            vehicle: None,
        });
    }

    pub(super) fn emit(&mut self, id: ElementId, kind: EventKind, load: Option<LoadId>) {
        self.record(id, kind.into(), load);
        self.announce(id, kind, load);
    }

    /// An event at which `server` is this number.
    pub(super) fn emit_for_server(
        &mut self,
        number: usize,
        id: ElementId,
        kind: EventKind,
        load: Option<LoadId>,
    ) {
        let outer = self.server_at_hand.replace(Some(number));
        self.emit(id, kind, load);
        self.server_at_hand.set(outer);
    }

    /// The listeners hear of an event.
    pub(super) fn announce(&mut self, id: ElementId, kind: EventKind, load: Option<LoadId>) {
        for (listener, event) in self.listeners() {
            if matches!(*event, Event::Of(element, awaited) if (element, awaited) == (id, kind)) {
                self.tell(listener, load);
            }
        }
    }

    pub(super) fn notice_conditions(&mut self) -> bool {
        self.notice(|world, event| {
            if let Event::When(condition) = event {
                Some(world.holds(Some(condition), None))
            } else {
                None
            }
        })
    }

    pub(super) fn notice_clock(&mut self) -> bool {
        self.notice(|world, event| match event {
            Event::At(time) => Some(world.now == *time),
            Event::Every(period) => {
                Some(world.now > Time::ZERO && world.now.0.is_multiple_of(period.0))
            }
            _ => None,
        })
    }

    /// Tells the first listener whose event holds now, and did not before.
    fn notice(&mut self, holds: fn(&Self, &Event) -> Option<bool>) -> bool {
        for (listener, event) in self.listeners() {
            let Some(holds) = holds(self, event) else {
                continue;
            };
            if self.held.insert(event, holds) != Some(true) && holds {
                self.tell(listener, None);
                return true;
            }
        }
        false
    }

    fn tell(&mut self, listener: Listener, load: Option<LoadId>) {
        let id = match listener {
            Listener::Rule(place) => {
                return self.run_statements(
                    &self.model.rules[place],
                    &self.model.rules[place].body,
                    load,
                );
            }
            Listener::Element(id) => id,
        };
        let applies = |when: &Option<_>| {
            when.as_ref()
                .is_none_or(|when| self.field(id, "when", when, load).is_true())
        };
        match self.kind(id) {
            Kind::Tally(tally) if applies(&tally.when) => {
                self.observe(Some(id), "", self.number(id, "value", &tally.value, load))
            }
            Kind::Source(source) => self.fire(id, source, load),
            Kind::Breakdown(_) => self.call_stops(id),
            _ => {}
        }
    }

    fn run_statements(&mut self, rule: &Rule, statements: &[Statement], load: Option<LoadId>) {
        for statement in statements {
            let value = |formula| {
                self.draw(
                    &["on", &rule.name, "0"],
                    formula,
                    Bindings {
                        load,
                        previous: None,
                    },
                )
            };
            match statement {
                Statement::Let(local, formula) => {
                    let value = value(formula);
                    self.interpreter.get_mut().bind(*local, value);
                }
                Statement::SetVar(VarRef::One(var), formula) => {
                    self.vars[var.index()] = value(formula)
                }
                Statement::SetVar(VarRef::Chosen { .. }, _) => {
                    panic!("families of vars are not covered")
                }
                Statement::SetAttribute(attribute, formula) => {
                    self.load_mut(load.unwrap()).attributes[attribute.index()] =
                        Some(value(formula));
                }
                Statement::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.run_statements(
                        rule,
                        if value(condition).is_true() {
                            then
                        } else {
                            otherwise
                        },
                        load,
                    );
                }
            }
        }
    }
}
