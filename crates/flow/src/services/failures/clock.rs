//! One breakdown of one server, belt, vehicle or unit: the way to its next stop, and the repair.

use diorama_ir::{self as ir, Clock, ElementId, Event, LoadId, StopCause, Time, Value};

use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{Phase, Timer, owner};
use crate::kernel::rank::{BoundRank, priority_of};
use crate::services::resources::Resources;
use crate::services::resources::allocator::Allocator;
use crate::services::resources::claim::Requester;
use crate::services::resources::wants::Needs;
use crate::services::work::Work;

/// The cycle of stops and repairs of one unit by one breakdown. What each finished load touches comes
/// first, in one cache line.
#[repr(C, align(64))]
pub(super) struct FailureClock<'a> {
    pub state: FailureState,
    /// What counts towards the next stop, unless an event brings that on.
    pub counts: Option<Clock>,
    pub is_busy: bool,
    /// On the clock of loads: what they have counted, and what brings on the stop.
    counted: f64,
    count_due: f64,
    wear_of_load: Wear<'a>,
    pub breakdown: ElementId,
    pub spec: &'a ir::Breakdown,
    /// The element that fails, of which `unit` is the server, vehicle or unit.
    pub of: ElementId,
    pub unit: u32,
    /// The time to the next stop. It shares its event key with `repair`, since only one of them
    /// runs.
    pub wear: Work,
    pub repair: Work,
    /// With `on: every(…)`, when its last stop was due.
    last_due: Option<Time>,
    /// When its event last came while the stop was pending or under way. It counts if the stop ends in
    /// that instant.
    passed_over: Time,
    pub failures: u64,
    after: Option<BoundFormula<'a>>,
    /// The way to the first stop, until that has been drawn.
    first: Option<Box<BoundFormula<'a>>>,
    repair_time: BoundFormula<'a>,
    /// The repair crew.
    by: Option<BoundFormula<'a>>,
    priority: Option<BoundRank<'a>>,
}

/// What one load counts.
enum Wear<'a> {
    Fixed(f64),
    Formula(Box<BoundFormula<'a>>),
}

/// Where a failure clock is in its cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FailureState {
    /// It goes towards its next stop, or waits for the event of that.
    Wearing,
    /// Its stop is due, and waits for the work in hand.
    Pending,
    Down,
    /// It has had its `limit` of failures.
    Exhausted,
}

impl<'a> FailureClock<'a> {
    /// The clock of this number, for one unit of the element `of`.
    pub fn new(
        number: u32,
        (breakdown, spec): (ElementId, &'a ir::Breakdown),
        (of, unit): (ElementId, u32),
        resources: &mut Resources,
        kernel: &Kernel,
    ) -> FailureClock<'a> {
        let unit_name = unit.to_string();
        let names = |field| [kernel.name(breakdown), kernel.name(of), &unit_name, field];
        let field = |name, formula| BoundFormula::new(formula, &names(name), kernel);
        let (after, wear) = match &spec.cause {
            StopCause::After { after, wear, .. } => (Some(after), wear.as_ref()),
            StopCause::On(_) => (None, None),
        };
        let requester = Requester {
            serves: Some(of),
            ..Requester::new(breakdown, number)
        };
        let claim = spec
            .by
            .is_some()
            .then(|| resources.add_claim(requester, spec.preempts));
        let timer = || Timer::new(Phase::SWITCH, owner::FAILURE, number);
        let priority = spec.priority.as_ref();
        FailureClock {
            state: FailureState::Exhausted,
            counts: spec.clock(),
            is_busy: false,
            passed_over: Time::NEVER,
            breakdown,
            spec,
            of,
            unit,
            wear: Work::new(timer(), None),
            repair: Work::new(timer(), claim),
            counted: 0.0,
            count_due: 0.0,
            last_due: None,
            failures: 0,
            after: after.map(|after| field("after", after)),
            first: spec
                .first
                .as_ref()
                .map(|first| field("first", first).into()),
            wear_of_load: match wear.map(|wear| (wear, wear.constant().and_then(Value::number))) {
                None => Wear::Fixed(1.0),
                Some((_, Some(fixed))) => Wear::Fixed(fixed),
                Some((wear, None)) => Wear::Formula(field("wear", wear).into()),
            },
            repair_time: field("repair", &spec.repair),
            by: spec.by.as_ref().map(|by| field("by", by)),
            priority: priority.map(|rank| BoundRank::new(rank, &names("priority"), kernel)),
        }
    }

    /// Draws the time or the count to the next stop.
    pub fn renew(&mut self, kernel: &mut Kernel) {
        if self.spec.limit.is_some_and(|limit| self.failures >= limit) {
            self.state = FailureState::Exhausted;
            return;
        }
        self.state = FailureState::Wearing;
        kernel.server = self.unit;
        let mut first = self.first.take();
        let is_first = first.is_some();
        let way = first.as_deref_mut().or(self.after.as_mut());
        match (&self.spec.cause, way) {
            (StopCause::On(Event::Every(period)), first) => {
                let due = match (self.last_due, first) {
                    (Some(last), _) => next_in_calendar(last, *period, kernel.now),
                    (None, Some(first)) => first.time(None, kernel),
                    (None, None) => *period,
                };
                self.last_due = Some(due);
                self.wear.run_for(due - kernel.now, kernel);
            }
            (
                StopCause::After {
                    clock: Clock::Loads,
                    ..
                },
                Some(way),
            ) => {
                self.counted = 0.0;
                self.count_due = ir::snapped(way.number(None, kernel));
                if is_first && self.count_due <= 0.0 {
                    self.make_due(kernel);
                }
            }
            (StopCause::After { clock, .. }, Some(way)) => {
                let time = way.time(None, kernel);
                self.wear.set_duration(time);
                if *clock == Clock::Time || self.is_busy || is_first && time == Time::ZERO {
                    self.wear.run(kernel);
                }
            }
            _ => {
                if std::mem::replace(&mut self.passed_over, Time::NEVER) == kernel.now {
                    self.make_due(kernel);
                }
            }
        }
    }

    /// Has its stop looked at when the switches of this instant are due.
    pub fn make_due(&mut self, kernel: &mut Kernel) {
        self.wear.run_for(Time::ZERO, kernel);
    }

    /// Takes in the event of its `on`.
    pub fn bring_on(&mut self, kernel: &mut Kernel) {
        match self.state {
            FailureState::Wearing => self.make_due(kernel),
            FailureState::Pending | FailureState::Down => self.passed_over = kernel.now,
            FailureState::Exhausted => {}
        }
    }

    /// Counts a finished load on the clock of loads.
    pub fn count(&mut self, load: LoadId, kernel: &mut Kernel) {
        self.counted += match &mut self.wear_of_load {
            Wear::Fixed(wear) => *wear,
            Wear::Formula(field) => {
                kernel.server = self.unit;
                let wear = field.number(load, kernel);
                if wear < 0.0 {
                    field.refuse(
                        &format!("this gives {wear}, but `wear` cannot be negative"),
                        kernel,
                    );
                }
                wear
            }
        };
        if ir::Operator::Less.compare(self.counted, self.count_due) == Some(false) {
            self.make_due(kernel);
        }
    }

    /// Asks for the crew, and draws the time of the repair.
    pub fn begin_repair(&mut self, allocator: &mut Allocator) {
        allocator.kernel.server = self.unit;
        if let Some(by) = &mut self.by {
            let needs = Needs {
                resources: &by.value(None, allocator.kernel),
                priority: priority_of(&mut self.priority, None, allocator.kernel),
                load: None,
            };
            self.repair.set_needs(needs, allocator);
        }
        let time = self.repair_time.time(None, allocator.kernel);
        self.repair.set_duration(time);
        self.repair.resume(allocator);
    }
}

/// The first time that is a whole number of periods after `last`, and not before `now`.
fn next_in_calendar(last: Time, period: Time, now: Time) -> Time {
    let periods = (now - last).0.div_ceil(period.0.max(1)).max(1);
    let due = last.0.saturating_add(periods.saturating_mul(period.0));
    Time(due).min(Time::NEVER)
}
