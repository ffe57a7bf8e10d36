//! What the elements of a replication share: the clock, the loads, the live state and the books.

use std::borrow::Cow;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{ElementId, Expr, LoadId, Model, Property, State, Time, Value, VarId};
use indexmap::IndexMap;

use super::activity::Activity;
use super::belt::Crossing;
use super::breakdown::Wears;
use super::bulk::{Books, Bulk};
use super::choosing::Choosers;
use super::fleet::{Crowding, Traffic};
use super::loads::Loads;
use super::passage::{Passage, Status, Total};
use super::plan::Plan;
use super::resource::Resources;
use super::rules::Rules;
use super::trigger::Triggers;
use super::watchers::Watchers;
use crate::Observers;
use crate::agenda::{Agenda, Alarm, Phase};

/// The owners of alarms that are no element's. At one instant they come after the elements, in this order.
pub mod owner {
    use super::Alarm;

    pub const CHOOSER: u32 = Alarm::LAST_OWNER - 6;
    pub const DROPPER: u32 = Alarm::LAST_OWNER - 5;
    pub const WEAR: u32 = Alarm::LAST_OWNER - 4;
    pub const CLOCK: u32 = Alarm::LAST_OWNER - 3;
    pub const WATCHER: u32 = Alarm::LAST_OWNER - 2;
    pub const WALKER: u32 = Alarm::LAST_OWNER - 1;
    pub const GRANT: u32 = Alarm::LAST_OWNER;
}

pub struct World<'a, 'w> {
    pub plan: &'a Plan<'a>,
    replication: u32,
    pub now: Time,
    pub agenda: Agenda,
    /// The main loop pauses before the first event that is later.
    pub horizon: Time,
    /// Loads do not move while an event of an earlier phase is due.
    pub moves_after: Phase,
    /// The steps that the main loop may take before it looks round.
    pub fuel: i64,
    pub stop: Option<Box<Diagnostic>>,
    pub loads: Loads,
    /// For each element.
    pub passages: Vec<Passage>,
    pub status: Vec<Status>,
    /// For each link, whether its sender has asked to be woken.
    pub is_waiting: Vec<bool>,
    /// The senders that may have a load that can move.
    pub awake: Vec<ElementId>,
    pub total: Total,
    pub activity: Activity,
    pub vars: Vec<Value>,
    pub machine: Interpreter,
    pub rules: Rules<'a>,
    pub triggers: Triggers<'a>,
    pub watchers: Watchers<'a>,
    pub resources: Resources<'a>,
    pub wears: Wears<'a>,
    pub traffic: Traffic,
    pub crowding: Crowding,
    pub choosers: Choosers,
    /// Of the load in hand, while it runs from one belt onto the next.
    pub crossing: Option<Crossing>,
    pub negative_times: IndexMap<Span, u64>,
    pub watch: Observers<'w>,
    pub bulk: Box<Bulk<'a>>,
}

impl<'a, 'w> World<'a, 'w> {
    pub fn new(plan: &'a Plan<'a>, replication: u32, watch: Observers<'w>) -> World<'a, 'w> {
        let model = plan.model;
        let stream = |name, field| Stream::new(model.run.seed, replication, &[name, field]);
        let passage = |(id, element): (ElementId, &'a diorama_ir::Element)| {
            let luck = || stream(element.name.as_str(), "weight");
            Passage::new(
                &plan.exits[id.index()],
                luck,
                watch.trace.is_some() || plan.listeners.hears(id),
            )
        };
        let mut world = World {
            plan,
            replication,
            now: Time::ZERO,
            agenda: Agenda::default(),
            horizon: Time::ZERO,
            moves_after: Phase::CREATE,
            fuel: 0,
            stop: None,
            loads: Loads::new(model),
            passages: plan.elements().map(passage).collect(),
            status: vec![Status::default(); model.elements.len()],
            is_waiting: vec![false; plan.links.len()],
            awake: Vec::new(),
            total: Total::new(model),
            activity: Activity::new(model.elements.len()),
            vars: model.vars.iter().map(|var| var.initial.clone()).collect(),
            machine: Interpreter::new(model),
            rules: Rules::default(),
            triggers: Triggers::default(),
            watchers: Watchers::new(model),
            resources: Resources::default(),
            wears: Wears::default(),
            traffic: Traffic::new(&plan.roads),
            crowding: Crowding::new(plan.roads.network.nodes.len()),
            choosers: Choosers::default(),
            crossing: None,
            negative_times: IndexMap::new(),
            watch,
            bulk: Box::new(Bulk::new(model)),
        };
        world.add_resources();
        world.add_wears();
        world
    }

    pub fn stream(&self, key: &[&str]) -> Stream {
        Stream::new(self.plan.model.run.seed, self.replication, key)
    }

    pub fn name(&self, element: ElementId) -> &'a str {
        &self.plan.element(element).name
    }

    /// Ends the run after the step in hand. The first reason stands.
    #[cold]
    pub fn halt(&mut self, reason: impl Into<Box<Diagnostic>>) {
        self.stop.get_or_insert(reason.into());
        self.fuel = 0;
    }

    /// Tells whoever watches how far the run is, and ends it if they say so.
    pub fn heed_cancellation(&mut self) {
        if self
            .watch
            .progress
            .is_some_and(|progress| progress(self.now).is_break())
        {
            self.halt(Diagnostic::error(Code::Cancelled, "the run was cancelled"));
        }
    }

    /// Lets a run with no duration see whether it is over, once this instant has settled.
    pub fn could_end(&mut self) {
        if self.plan.model.run.duration.is_none() {
            self.horizon = self.now;
        }
    }

    pub fn try_work_out(
        &mut self,
        node: &Expr,
        span: Span,
        subject: Bindings,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        let World {
            now,
            loads,
            passages,
            status,
            vars,
            bulk,
            ..
        } = self;
        let moment = Moment {
            now: *now,
            model: self.plan.model,
            loads,
            passages,
            status,
            vars,
            books: &bulk.books,
        };
        self.machine.eval(node, span, &moment, subject, stream)
    }

    /// A formula that fails halts the run, and gives no value.
    pub fn eval(
        &mut self,
        node: &Expr,
        span: Span,
        subject: Bindings,
        stream: &mut Stream,
    ) -> Value {
        self.try_work_out(node, span, subject, stream)
            .unwrap_or_else(|fault| {
                self.halt(fault);
                Value::Missing
            })
    }

    pub fn moment(&self) -> impl Env {
        let World {
            now,
            plan,
            loads,
            passages,
            status,
            vars,
            bulk,
            ..
        } = self;
        Moment {
            now: *now,
            model: plan.model,
            loads,
            passages,
            status,
            vars,
            books: &bulk.books,
        }
    }
}

struct Moment<'m> {
    now: Time,
    model: &'m Model,
    loads: &'m Loads,
    passages: &'m [Passage],
    status: &'m [Status],
    vars: &'m [Value],
    books: &'m [Books],
}

impl Env for Moment<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        let status = &self.status[element.index()];
        match state {
            State::Content => Value::Number(self.passages[element.index()].wip.get().into()),
            State::IsDown | State::IsOpen | State::IsOn | State::IsCovered => {
                Value::Bool(status.flag)
            }
            State::IsBlocked => Value::Bool(status.is_blocked),
            State::Free => Value::Number(status.free.into()),
            State::Progress => Value::Missing,
            State::Count | State::TotalMass => self.books[element.index()].ever.read(state),
        }
    }

    #[inline]
    fn of_load(&self, id: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        let load = &self.loads[id];
        let load_type = || &self.model.load_types[load.load_type.index()];
        Some(Cow::Owned(match property {
            Property::Attribute(attribute) => {
                return self.loads.attribute(id, attribute).map(Cow::Borrowed);
            }
            Property::Id => Value::Number(load.number as f64),
            Property::Created => Value::Number(load.created.seconds()),
            Property::Age => Value::Number((self.now - load.created).seconds()),
            Property::Length => Value::Number(load_type().length.metres()),
            Property::Width => Value::Number(load_type().width),
            Property::Height => Value::Number(load_type().height),
            Property::Mass => Value::Number(load_type().mass),
            Property::Contents => Value::List(
                self.loads
                    .details(id)
                    .contents
                    .iter()
                    .map(|id| Value::Load(*id))
                    .collect(),
            ),
            Property::Type => Value::LoadType(load.load_type),
            Property::Is(load_type) => Value::Bool(load.load_type == load_type),
        }))
    }
}
