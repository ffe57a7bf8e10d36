//! Whether a condition may still change: only if something that can still happen can change what it
//! reads.

use std::borrow::Cow;
use std::cell::RefCell;

use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{
    ElementId, Event, EventKind, Expr, Formula, Function, Kind, LoadId, LocalId, Property, State,
    Statement, Time, Value, VarId, VarRef,
};
use foldhash::HashMap;

use super::logic::Prospect;
use super::{Analysis, Party, Reason, Wait};
use crate::kernel::event_queue::Phase;
use crate::services::failures::Failing;

/// Whether a condition may hold, now or later, and whether it may fail.
#[derive(Clone, Copy)]
pub struct Outcomes {
    pub holds: Prospect,
    pub fails: Prospect,
}

/// A change to the live state, with which a condition is tried.
#[derive(Clone, Copy)]
enum Assumption<'v> {
    Nothing,
    /// All elements but this one are empty, and their sensors clear.
    Empty {
        except: ElementId,
    },
    Var(VarId, &'v Value),
}

/// The live state of the moment with one change. It notes what is read.
struct AssumedEnv<'v> {
    env: &'v dyn Env,
    assumption: Assumption<'v>,
    reads: RefCell<Vec<Party>>,
}

impl Env for AssumedEnv<'_> {
    fn now(&self) -> Time {
        self.env.now()
    }

    fn var(&self, var: VarId) -> &Value {
        self.reads.borrow_mut().push(Party::Var(var));
        match self.assumption {
            Assumption::Var(changed, value) if changed == var => value,
            _ => self.env.var(var),
        }
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        self.reads.borrow_mut().push(Party::State(element, state));
        match (self.assumption, state) {
            (Assumption::Empty { except }, State::Content) if except != element => {
                Value::Number(0.0)
            }
            (Assumption::Empty { .. }, State::IsCovered | State::IsBlocked) => Value::Bool(false),
            _ => self.env.live(element, state),
        }
    }

    fn live_of_key(&self, rack: ElementId, state: State, key: &Value) -> Value {
        self.reads.borrow_mut().push(Party::State(rack, state));
        self.env.live_of_key(rack, state, key)
    }

    fn of_load(&self, load: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        self.env.of_load(load, property)
    }
}

/// What a formula gives, if it can be evaluated, and what it has read.
struct Trial {
    value: Option<Value>,
    reads: Vec<Party>,
    changes_with_clock: bool,
}

/// The values that these statements may put into `var`s.
fn assignments<'r>(statements: &'r [Statement], into: &mut Vec<(VarId, &'r Formula)>) {
    for statement in statements {
        match statement {
            Statement::SetVar(VarRef::One(var), value) => into.push((*var, value)),
            Statement::SetVar(VarRef::Chosen { among, .. }, value) => {
                into.extend(among.iter().map(|var| (*var, value)))
            }
            Statement::If {
                then, otherwise, ..
            } => {
                assignments(then, into);
                assignments(otherwise, into);
            }
            Statement::Let(..) | Statement::SetAttribute(..) => {}
        }
    }
}

/// For each `var`, the events at which rules assign to it, with the values.
pub type Assigners<'a> = HashMap<VarId, Vec<(&'a Event, &'a Formula)>>;

impl<'a> Analysis<'_, 'a, '_> {
    /// Evaluates a formula on trial: it changes nothing in the run, and one that fails stops
    /// nothing.
    fn try_formula(
        &mut self,
        node: &Expr,
        span: Span,
        load: Option<LoadId>,
        assumption: Assumption,
    ) -> Trial {
        let world = &self.simulation.world;
        let interpreter = self
            .interpreter
            .get_or_insert_with(|| Interpreter::new(world.plan.model));
        let env = AssumedEnv {
            env: &world.kernel,
            assumption,
            reads: RefCell::default(),
        };
        let bindings = load.map(Bindings::from).unwrap_or_default();
        let value = interpreter
            .eval(node, span, &env, bindings, &mut Stream::unused())
            .ok();
        Trial {
            value,
            reads: env.reads.into_inner(),
            changes_with_clock: interpreter.next_change < Time::NEVER,
        }
    }

    fn change_of(&mut self, trial: Trial) -> Prospect {
        if trial.changes_with_clock || trial.value.is_none() {
            return Prospect::SURE;
        }
        let changes: Vec<_> = trial
            .reads
            .into_iter()
            .map(|read| self.prospect(read))
            .collect();
        self.logic.any(changes)
    }

    /// Whether a condition may hold or fail for a load, or with none for any that may come. A
    /// missing condition always holds.
    pub(super) fn outcomes(
        &mut self,
        condition: Option<&Formula>,
        load: Option<LoadId>,
    ) -> Outcomes {
        let always = Outcomes {
            holds: Prospect::SURE,
            fails: Prospect::NEVER,
        };
        condition.map_or(always, |condition| {
            self.outcomes_of(&condition.node, condition.span, load)
        })
    }

    /// The sides of `and` and `or` are taken one by one, so that one which keeps changing does not
    /// hide one that is stuck.
    fn outcomes_of(&mut self, node: &Expr, span: Span, load: Option<LoadId>) -> Outcomes {
        match node {
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|part| self.outcomes_of(part, span, load));
                let mut either = |if_so, if_not| {
                    let branches = [
                        self.logic.all([condition.holds, if_so]),
                        self.logic.all([condition.fails, if_not]),
                    ];
                    self.logic.any(branches)
                };
                Outcomes {
                    holds: either(then.holds, otherwise.holds),
                    fails: either(then.fails, otherwise.fails),
                }
            }
            Expr::Call {
                function: Function::Not,
                arguments,
                ..
            } if let [inner] = &arguments[..] => {
                let inner = self.outcomes_of(inner, span, load);
                Outcomes {
                    holds: inner.fails,
                    fails: inner.holds,
                }
            }
            _ if load.is_none() && node.any(&|part| matches!(part, Expr::Load)) => Outcomes {
                holds: Prospect::SURE,
                fails: Prospect::SURE,
            },
            _ => {
                let trial = self.try_formula(node, span, load, Assumption::Nothing);
                let holds_now = trial.value.as_ref().is_some_and(Value::is_true);
                let changes = self.change_of(trial);
                if holds_now {
                    Outcomes {
                        holds: Prospect::SURE,
                        fails: changes,
                    }
                } else {
                    Outcomes {
                        holds: changes,
                        fails: Prospect::SURE,
                    }
                }
            }
        }
    }

    /// Notes what would make a condition hold that now stops a load of `sender`: that elements
    /// empty, or a rule runs.
    pub(super) fn note_causes(
        &mut self,
        condition: &Formula,
        load: Option<LoadId>,
        sender: ElementId,
        gate: Option<ElementId>,
        wait: &mut Wait,
    ) {
        let plan = self.simulation.world.plan;
        let holds = |this: &mut Self, assumption: Assumption| {
            this.try_formula(&condition.node, condition.span, load, assumption)
                .value
                .is_some_and(|value| value.is_true())
        };
        let trial = self.try_formula(&condition.node, condition.span, load, Assumption::Nothing);
        if trial.reads.is_empty() || trial.value.is_none_or(|value| value.is_true()) {
            return;
        }
        let holds_when_empty = holds(self, Assumption::Empty { except: sender });
        let mut causes = Vec::new();
        for read in trial.reads {
            match read {
                Party::State(id, state) if holds_when_empty => {
                    let holder = if let Kind::Sensor(sensor) = &plan.element(id).kind {
                        Some(sensor.belt)
                    } else {
                        (state == State::Content).then_some(id)
                    };
                    let holder = holder
                        .filter(|holder| *holder != sender && self.simulation.content(*holder) > 0);
                    causes.extend(holder.map(|holder| (Party::Departure(holder), Reason::Blocked)));
                }
                Party::Var(var) => {
                    for (event, value) in self.assigners_of(var) {
                        let value = self
                            .try_formula(&value.node, value.span, None, Assumption::Nothing)
                            .value;
                        let party = match *event {
                            Event::Of(id, EventKind::Enter) => Party::Arrival(id),
                            Event::Of(
                                id,
                                EventKind::Start | EventKind::Finish | EventKind::Leave,
                            ) => Party::Departure(id),
                            _ => continue,
                        };
                        if value.is_some_and(|value| holds(self, Assumption::Var(var, &value))) {
                            causes.push((party, Reason::Signal));
                        }
                    }
                }
                _ => {}
            }
        }
        for (party, reason) in causes {
            self.prospect(party);
            wait.add(party, reason, gate);
        }
    }

    /// That a fleet's `stop_when` holds for a load, with this value for the name of `stop`. The vehicle
    /// waits for the loads whose moves change what that reads, and for those who carry them.
    pub fn stop_begins(
        &mut self,
        condition: &Formula,
        (local, stop): (LocalId, Value),
        load: LoadId,
        wait: &mut Wait,
    ) -> Prospect {
        let model = self.simulation.world.plan.model;
        self.interpreter
            .get_or_insert_with(|| Interpreter::new(model))
            .bind(local, stop);
        let load = Some(load);
        let trial = self.try_formula(&condition.node, condition.span, load, Assumption::Nothing);
        let mut places = Vec::new();
        for read in trial.reads {
            match read {
                Party::State(id, _) => places.push(id),
                Party::Var(var) => {
                    for (event, _) in self.assigners_of(var) {
                        if let Event::Of(id, _) = event {
                            places.push(*id);
                        }
                    }
                }
                _ => {}
            }
        }
        for id in places {
            let mut parties = self.carriers.get(&id).cloned().unwrap_or_default();
            if model.elements[id.index()].kind.capabilities().takes_loads {
                parties.push(Party::Arrival(id));
            }
            for party in parties {
                self.wait_for(party, Reason::Signal, wait);
            }
        }
        self.outcomes(Some(condition), load).holds
    }

    fn assigners_of(&mut self, var: VarId) -> Vec<(&'a Event, &'a Formula)> {
        let rules = &self.simulation.world.plan.model.rules;
        let assigners = self.assigners.get_or_insert_with(|| {
            let mut assigners = Assigners::default();
            for rule in rules {
                let mut assigned = Vec::new();
                assignments(&rule.body, &mut assigned);
                for (var, value) in assigned {
                    assigners.entry(var).or_default().push((&rule.event, value));
                }
            }
            assigners
        });
        assigners.get(&var).cloned().unwrap_or_default()
    }

    pub(super) fn var_change(&mut self, var: VarId) -> Prospect {
        let events: Vec<_> = self
            .assigners_of(var)
            .into_iter()
            .map(|(event, _)| self.event(event))
            .collect();
        self.logic.any(events)
    }

    pub(super) fn formula_change(&mut self, formula: &Formula) -> Prospect {
        let world = &self.simulation.world;
        // What it reads may have changed in this instant, and it has yet to be looked at.
        if world
            .kernel
            .events
            .is_due_before(world.kernel.now, Phase::CREATE)
        {
            return Prospect::SURE;
        }
        let trial = self.try_formula(&formula.node, formula.span, None, Assumption::Nothing);
        self.change_of(trial)
    }

    /// That a `batch_key` or a `match` gets another value for a load.
    pub(super) fn key_change(&mut self, key: &Formula, load: LoadId) -> Prospect {
        // A trial has other random numbers, and so may read other things.
        if key.node.any(&|part| matches!(part, Expr::Draw { .. })) {
            return Prospect::SURE;
        }
        let trial = self.try_formula(&key.node, key.span, Some(load), Assumption::Nothing);
        self.change_of(trial)
    }

    /// That a formula gives something other than 0.
    pub(super) fn non_zero(&mut self, formula: &Formula) -> Prospect {
        let trial = self.try_formula(&formula.node, formula.span, None, Assumption::Nothing);
        if trial.value == Some(Value::Number(0.0)) {
            self.change_of(trial)
        } else {
            Prospect::SURE
        }
    }

    pub(super) fn event(&mut self, event: &Event) -> Prospect {
        let world = &self.simulation.world;
        match *event {
            Event::Of(id, _) if let Kind::Sensor(sensor) = &world.plan.element(id).kind => {
                self.work(sensor.belt)
            }
            Event::Of(id, EventKind::Enter) => self.prospect(Party::Arrival(id)),
            Event::Of(id, EventKind::Leave) => self.prospect(Party::Departure(id)),
            Event::Of(id, EventKind::Drop) => self.drop_at(id),
            Event::Of(id, EventKind::Fail | EventKind::Repaired) => {
                self.prospect(Party::State(id, State::IsDown))
            }
            Event::Of(id, _) => self.work(id),
            Event::At(time) => Prospect::known(
                time > world.kernel.now
                    || world
                        .kernel
                        .events
                        .is_due_before(world.kernel.now, Phase::CREATE),
            ),
            Event::Every(_) | Event::Step(_) => Prospect::SURE,
            Event::When(ref condition) => self.formula_change(condition),
            Event::Any(ref events) => {
                let events: Vec<_> = events.iter().map(|event| self.event(event)).collect();
                self.logic.any(events)
            }
        }
    }

    /// That a breakdown, or an element that has some, has a failure or ends a repair.
    pub(super) fn failure_or_repair(&mut self, id: ElementId) -> Prospect {
        let mut changes = Vec::new();
        for failing in self
            .simulation
            .world
            .failures
            .failing(id)
            .collect::<Vec<_>>()
        {
            changes.push(match failing {
                Failing::InTime => Prospect::SURE,
                Failing::WithWorkOf(element) => self.work(element),
            });
        }
        self.logic.any(changes)
    }
}
