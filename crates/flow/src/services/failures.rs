//! Failures and repairs. Each server, belt or vehicle has a clock for each breakdown that covers
//! it, which counts time, busy time or loads to the next failure (MTBF), and then the repair
//! (MTTR).

use std::ops::Range;

use diorama_ir::{self as ir, Clock, ElementId, Kind, Time};

use super::resources::Resources;
use super::resources::allocator::Allocator;
use super::resources::claim::{ClaimId, ClaimNews, Requester};
use super::work::Work;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{Phase, Timer, owner};
use crate::kernel::stats::TimeWeighted;
use crate::plan::Plan;

/// The failure clocks of a replication.
pub struct Failures<'a> {
    /// Sorted by what fails: element, then unit, then breakdown.
    clocks: Vec<FailureClock<'a>>,
    /// For each element: where its clocks begin, and how many breakdowns cover it.
    ranges: Vec<(u32, u32)>,
    /// For each element, the failures that it has caused as a breakdown.
    pub records: Vec<FailureRecord>,
}

/// The statistics of one breakdown.
#[derive(Clone, Default)]
pub struct FailureRecord {
    pub count: u64,
    /// The units that it has down.
    pub down: TimeWeighted,
}

/// One breakdown of one server, belt or vehicle.
struct FailureClock<'a> {
    breakdown: ElementId,
    spec: &'a ir::Breakdown,
    /// The element that fails, of which `unit` is the server or vehicle.
    of: ElementId,
    unit: u32,
    after: BoundFormula<'a>,
    repair_time: BoundFormula<'a>,
    /// The repair crew.
    by: Option<BoundFormula<'a>>,
    priority: Option<BoundFormula<'a>>,
    state: FailureState,
    /// The time to the next failure. It shares its event key with `repair`, since only one of them
    /// runs.
    wear: Work,
    repair: Work,
    /// The loads to the next failure, for a clock that counts those.
    loads_left: u64,
    is_busy: bool,
    failures: u64,
}

/// Where a failure clock is in its cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FailureState {
    Wearing,
    Down,
    /// It has had its `limit` of failures.
    Exhausted,
}

/// A failure, or the end of a repair.
#[derive(Clone, Copy)]
pub struct FailureEvent {
    /// The number of its clock.
    clock: u32,
    pub breakdown: ElementId,
    /// The element that it strikes, of which `unit` is the server or vehicle.
    pub of: ElementId,
    pub unit: u32,
    /// Whether the unit goes down, and not up again.
    pub fails: bool,
}

/// What brings on the next failure, or the end of a repair.
pub enum Failing {
    InTime,
    WithWorkOf(ElementId),
}

impl<'a> Failures<'a> {
    pub fn new(plan: &Plan<'a>, resources: &mut Resources, kernel: &Kernel) -> Failures<'a> {
        let mut covering = vec![Vec::new(); plan.model.elements.len()];
        for (id, element) in plan.elements() {
            if let Kind::Breakdown(spec) = &element.kind {
                for of in &spec.of {
                    covering[of.index()].push((id, &**spec));
                }
            }
        }
        let mut failures = Failures {
            clocks: Vec::new(),
            ranges: Vec::new(),
            records: vec![FailureRecord::default(); covering.len()],
        };
        for ((of, _), breakdowns) in plan.elements().zip(covering) {
            failures
                .ranges
                .push((failures.clocks.len() as u32, breakdowns.len() as u32));
            if breakdowns.is_empty() {
                continue;
            }
            for unit in 0..plan.profile(of).units {
                for &(breakdown, spec) in &breakdowns {
                    failures.add_clock(breakdown, spec, of, unit, resources, kernel);
                }
            }
        }
        failures
    }

    fn add_clock(
        &mut self,
        breakdown: ElementId,
        spec: &'a ir::Breakdown,
        of: ElementId,
        unit: u32,
        resources: &mut Resources,
        kernel: &Kernel,
    ) {
        let number = self.clocks.len() as u32;
        let unit_name = unit.to_string();
        let field = |name, formula| {
            BoundFormula::new(
                formula,
                &[kernel.name(breakdown), kernel.name(of), &unit_name, name],
                kernel,
            )
        };
        let requester = Requester {
            owner: breakdown,
            slot: number,
            serves: Some(of),
        };
        let claim = spec.by.is_some().then(|| resources.add_claim(requester));
        let timer = || Timer::new(Phase::SWITCH, owner::FAILURE, number);
        self.clocks.push(FailureClock {
            breakdown,
            spec,
            of,
            unit,
            after: field("after", &spec.after),
            repair_time: field("repair", &spec.repair),
            by: spec.by.as_ref().map(|by| field("by", by)),
            priority: spec
                .priority
                .as_ref()
                .map(|priority| field("priority", priority)),
            state: FailureState::Exhausted,
            wear: Work::new(timer(), None),
            repair: Work::new(timer(), claim),
            loads_left: 0,
            is_busy: false,
            failures: 0,
        });
    }

    /// Draws the way to each first failure.
    pub fn start(&mut self, kernel: &mut Kernel) {
        for clock in &mut self.clocks {
            clock.renew(kernel);
        }
    }

    pub fn restart_results(&mut self, now: Time) {
        for record in &mut self.records {
            record.count = 0;
            record.down.restart(now);
        }
    }

    /// Whether any breakdown strikes this element.
    pub fn covers(&self, element: ElementId) -> bool {
        self.ranges[element.index()].1 > 0
    }

    /// Whether any breakdown of this element goes by its busy time or its loads.
    pub fn follow_work_of(&self, element: ElementId) -> bool {
        let clocks = &self.clocks[self.clocks_of(element, 0)];
        clocks.iter().any(|clock| clock.spec.clock != Clock::Time)
    }

    /// What brings on the next change of each clock of a breakdown, or of an element that has some.
    pub fn failing(&self, id: ElementId) -> impl Iterator<Item = Failing> {
        let clocks = self
            .clocks
            .iter()
            .filter(move |clock| clock.breakdown == id || clock.of == id);
        clocks.filter_map(|clock| match clock.state {
            FailureState::Exhausted => None,
            FailureState::Wearing if !clock.wear.is_running() => {
                Some(Failing::WithWorkOf(clock.of))
            }
            FailureState::Wearing | FailureState::Down => Some(Failing::InTime),
        })
    }

    fn clocks_of(&self, element: ElementId, unit: u32) -> Range<usize> {
        let (start, count) = self.ranges[element.index()];
        let first = start as usize + unit as usize * count as usize;
        first..first + count as usize
    }

    /// Starts or stops the busy clocks of a server, belt or vehicle.
    pub fn set_busy(&mut self, element: ElementId, unit: u32, is_busy: bool, kernel: &mut Kernel) {
        for index in self.clocks_of(element, unit) {
            let clock = &mut self.clocks[index];
            let has_changed = std::mem::replace(&mut clock.is_busy, is_busy) != is_busy;
            // A failure that is due now happens, even if the work has just ended.
            if has_changed
                && clock.spec.clock == Clock::Busy
                && clock.state == FailureState::Wearing
                && clock.wear.end() != kernel.now
            {
                if is_busy {
                    clock.wear.run(kernel);
                } else {
                    clock.wear.suspend(kernel.now);
                }
            }
        }
    }

    /// Counts finished loads toward the failures of a server, belt or vehicle.
    pub fn count_loads(&mut self, element: ElementId, unit: u32, loads: u64, kernel: &mut Kernel) {
        for index in self.clocks_of(element, unit) {
            let clock = &mut self.clocks[index];
            if clock.spec.clock == Clock::Loads && clock.state == FailureState::Wearing {
                clock.loads_left = clock.loads_left.saturating_sub(loads);
                if clock.loads_left == 0 {
                    clock.wear.set_duration(Time::ZERO);
                    clock.wear.run(kernel);
                }
            }
        }
    }

    /// Handles the event of a clock. Once the element has been told of it,
    /// [`Failures::begin_next_phase`] goes on.
    pub fn on_event(&mut self, number: u32, kernel: &mut Kernel) -> Option<FailureEvent> {
        let clock = &mut self.clocks[number as usize];
        let fails = clock.state == FailureState::Wearing;
        let work = if fails {
            &mut clock.wear
        } else {
            &mut clock.repair
        };
        if !work.ends(kernel) {
            return None;
        }
        let record = &mut self.records[clock.breakdown.index()];
        if fails {
            clock.state = FailureState::Down;
            clock.failures += 1;
            record.count += 1;
            record.down.raise(kernel.now);
        } else {
            record.down.lower(kernel.now);
        }
        Some(FailureEvent {
            clock: number,
            breakdown: clock.breakdown,
            of: clock.of,
            unit: clock.unit,
            fails,
        })
    }

    /// The claim of the crew for this event's repairs, if they need one.
    pub fn crew_claim(&self, event: FailureEvent) -> Option<ClaimId> {
        self.clocks[event.clock as usize].repair.claim()
    }

    /// Begins the repair after a failure, or lets the crew go and wears anew after a repair.
    pub fn begin_next_phase(&mut self, event: FailureEvent, allocator: &mut Allocator) {
        let clock = &mut self.clocks[event.clock as usize];
        if !event.fails {
            clock.repair.drop_needs(allocator);
            return clock.renew(allocator.kernel);
        }
        if let Some(by) = &mut clock.by {
            let crew = by.value(None, allocator.kernel);
            let priority = clock
                .priority
                .as_mut()
                .map_or(0.0, |priority| priority.number(None, allocator.kernel));
            clock.repair.set_needs(&crew, priority, allocator);
        }
        let time = clock.repair_time.time(None, allocator.kernel);
        clock.repair.set_duration(time);
        clock.repair.resume(allocator);
    }

    /// Goes on with a repair whose crew has come, or pauses one whose crew has gone and asks for it
    /// again.
    pub fn on_claim(&mut self, number: u32, news: ClaimNews, allocator: &mut Allocator) {
        let repair = &mut self.clocks[number as usize].repair;
        match news {
            ClaimNews::Granted => repair.resume(allocator),
            // A repair that is due now ends.
            ClaimNews::Revoked if repair.end() == allocator.kernel.now => {}
            ClaimNews::Revoked => {
                repair.pause(allocator);
                repair.resume(allocator);
            }
        }
    }
}

impl FailureClock<'_> {
    /// Draws the time or the loads to the next failure.
    fn renew(&mut self, kernel: &mut Kernel) {
        if self.spec.limit.is_some_and(|limit| self.failures >= limit) {
            self.state = FailureState::Exhausted;
            return;
        }
        self.state = FailureState::Wearing;
        if self.spec.clock == Clock::Loads {
            let loads = ir::snapped(self.after.number(None, kernel));
            self.loads_left = loads.ceil().max(1.0) as u64;
            return;
        }
        self.wear.set_duration(self.after.time(None, kernel));
        if self.spec.clock == Clock::Time || self.is_busy {
            self.wear.run(kernel);
        }
    }
}
