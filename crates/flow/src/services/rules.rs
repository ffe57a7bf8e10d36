//! What listens to events: rules, tallies, and the sources and breakdowns that an event fires.

use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Event, LoadId, Model, Value};
use indexmap::IndexMap;

use super::actions::{Action, bind_statements, execute};
use super::triggers::bind_cause;
use super::watchers::{Watched, Watchers};
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, owner};
use crate::plan::listeners::{Listener, Listeners};
use crate::quantile_sketch::QuantileSketch;

/// The most groups of one tally.
const MAX_GROUPS: usize = 1_000_000;

/// The state of the listeners in one replication.
#[derive(Default)]
pub struct Rules<'a> {
    reactions: Vec<Reaction<'a>>,
    pub tallies: IndexMap<ElementId, TallyValues>,
}

/// A listener, with the streams of its formulas.
enum Reaction<'a> {
    Rule(Vec<Action<'a>>, Stream),
    Tally {
        index: usize,
        when: Option<BoundFormula<'a>>,
        value: BoundFormula<'a>,
        by: Option<BoundFormula<'a>>,
    },
    Source(ElementId, Option<BoundFormula<'a>>),
    Breakdown(ElementId),
}

/// What a tally has recorded, in all and by its `by`.
pub struct TallyValues {
    pub all: QuantileSketch,
    pub groups: IndexMap<Value, QuantileSketch>,
}

impl<'a> Rules<'a> {
    /// Gives each listener its streams, and schedules or watches the events that are no element's.
    pub fn start(
        listeners: &Listeners<'a>,
        watchers: &mut Watchers<'a>,
        kernel: &mut Kernel,
    ) -> Rules<'a> {
        let mut rules = Rules::default();
        // Rules on the same event are told apart by their order.
        let mut duplicates: IndexMap<&str, u32> = IndexMap::new();
        for listener in &listeners.all {
            let reaction = match *listener {
                Listener::Rule(rule) => {
                    let duplicate = duplicates
                        .entry(&rule.name)
                        .and_modify(|count| *count += 1)
                        .or_default();
                    Reaction::Rule(
                        bind_statements(&rule.body, kernel),
                        kernel.stream(&["on", &rule.name, &duplicate.to_string()]),
                    )
                }
                Listener::Tally(id, tally) => Reaction::Tally {
                    index: rules
                        .tallies
                        .insert_full(id, TallyValues::of(kernel.model, id))
                        .0,
                    when: BoundFormula::optional(id, "when", &tally.when, kernel),
                    value: BoundFormula::of(id, "value", &tally.value, kernel),
                    by: BoundFormula::optional(id, "by", &tally.by, kernel),
                },
                Listener::Source(id, when) => {
                    Reaction::Source(id, BoundFormula::optional(id, "when", when, kernel))
                }
                Listener::Breakdown(id) => Reaction::Breakdown(id),
            };
            rules.reactions.push(reaction);
        }
        for (&(event, listener), number) in listeners.others.iter().zip(0..) {
            match event {
                Event::At(time) | Event::Every(time) => kernel
                    .events
                    .schedule(*time, EventKey::new(Phase::SWITCH, owner::CLOCK, number)),
                Event::When(condition) => {
                    watchers.add(Watched::Event(listener), condition, kernel);
                }
                Event::Of(..) | Event::Any(_) | Event::Step(_) => {}
            }
        }
        rules
    }

    pub fn restart_results(&mut self) {
        for tally in self.tallies.values_mut() {
            tally.all = tally.all.emptied();
            tally.groups.clear();
        }
    }

    /// Handles an `at(…)` or `every(…)` event: schedules its next, and gives its listener.
    pub fn on_clock_event(key: EventKey, listeners: &Listeners, kernel: &mut Kernel) -> u32 {
        let (event, listener) = listeners.others[key.slot() as usize];
        if let Event::Every(period) = event {
            kernel.events.schedule(kernel.now + *period, key);
        }
        listener
    }

    /// Runs a rule that only counts an attribute up, and says whether it has.
    #[inline(always)]
    pub fn count_up(&self, listener: u32, load: Option<LoadId>, kernel: &mut Kernel) -> bool {
        match &self.reactions[listener as usize] {
            Reaction::Rule(actions, _) if let [only] = &actions[..] => {
                only.add_to_attribute(load, kernel)
            }
            _ => false,
        }
    }

    /// Runs a rule or records a tally. For a breakdown, or a source whose `when` holds, it gives that
    /// element, which is then to fire.
    #[inline(always)]
    pub fn react(
        &mut self,
        listener: u32,
        load: Option<LoadId>,
        watchers: &mut Watchers,
        kernel: &mut Kernel,
    ) -> Option<ElementId> {
        if let Reaction::Rule(actions, stream) = &mut self.reactions[listener as usize] {
            execute(actions, load, stream, watchers, kernel);
            return None;
        }
        self.react_apart(listener, load, watchers, kernel)
    }

    #[inline(never)]
    fn react_apart(
        &mut self,
        listener: u32,
        load: Option<LoadId>,
        watchers: &mut Watchers,
        kernel: &mut Kernel,
    ) -> Option<ElementId> {
        match &mut self.reactions[listener as usize] {
            Reaction::Rule(actions, stream) => execute(actions, load, stream, watchers, kernel),
            Reaction::Tally {
                index,
                when,
                value,
                by,
            } => {
                if holds(when, load, kernel) {
                    self.tallies[*index].record(value, by.as_mut(), load, kernel);
                }
            }
            Reaction::Source(source, when) => {
                bind_cause(*source, load, kernel);
                return holds(when, load, kernel).then_some(*source);
            }
            Reaction::Breakdown(id) => return Some(*id),
        }
        None
    }
}

/// Whether a listener's `when` holds. One that has none always reacts.
fn holds(when: &mut Option<BoundFormula>, load: Option<LoadId>, kernel: &mut Kernel) -> bool {
    when.as_mut().is_none_or(|when| when.holds(load, kernel))
}

impl TallyValues {
    /// Those of a tally that has recorded nothing. The whole and its groups count the same limits.
    fn of(model: &Model, tally: ElementId) -> TallyValues {
        let reads = model.samples.of(Some(tally)).iter();
        let limits = reads.flat_map(|read| read.limits.iter().copied());
        TallyValues {
            all: QuantileSketch::with_limits(limits, 1.0),
            groups: IndexMap::new(),
        }
    }

    fn record(
        &mut self,
        field: &mut BoundFormula,
        by: Option<&mut BoundFormula>,
        load: Option<LoadId>,
        kernel: &mut Kernel,
    ) {
        let value = field.number(load, kernel);
        if !value.is_finite() {
            return field.refuse("a tally needs a finite value", kernel);
        }
        self.all.record(value);
        let Some(by) = by else { return };
        let key = by.key(load, kernel);
        let group = self.groups.entry(key).or_insert_with(|| self.all.emptied());
        group.record(value);
        if self.groups.len() > MAX_GROUPS {
            by.refuse(
                "this gives more than a million groups; use a coarser key",
                kernel,
            );
        }
    }
}
