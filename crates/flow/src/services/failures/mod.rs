//! Failures, planned stops and repairs. Each server, belt, vehicle or unit of a resource has a clock
//! for each breakdown that covers it. That counts time, busy time or loads to the next failure (MTBF)
//! or waits for an event, and then takes the time of the repair (MTTR).

mod clock;

use std::ops::Range;

use diorama_ir::{Clock, ElementId, Kind, LoadId, ShiftEnd, Time};
use foldhash::HashMap;

use self::clock::{FailureClock, FailureState};
use super::resources::Resources;
use super::resources::allocator::Allocator;
use super::resources::claim::{ClaimId, ClaimNews};
use crate::kernel::Kernel;
use crate::kernel::stats::TimeWeighted;
use crate::plan::Plan;

/// The failure clocks of a replication.
pub struct Failures<'a> {
    /// Sorted by what fails: element, then unit, then breakdown.
    clocks: Vec<FailureClock<'a>>,
    covers: Vec<Cover>,
    /// The clocks of each breakdown with `on`.
    planned: HashMap<ElementId, Vec<u32>>,
    /// For each element, the failures that it has caused as a breakdown.
    pub records: Vec<FailureRecord>,
}

/// The clocks of one element.
#[derive(Clone, Copy)]
struct Cover {
    /// Where they begin.
    start: u32,
    /// How many each unit has.
    count: u32,
    has_busy_clock: bool,
}

/// The statistics of one breakdown.
#[derive(Clone, Default)]
pub struct FailureRecord {
    pub count: u64,
    /// The units that it has down.
    pub down: TimeWeighted,
}

/// A failure, or the end of a repair.
#[derive(Clone, Copy)]
pub struct FailureEvent {
    /// The number of its clock.
    clock: u32,
    pub breakdown: ElementId,
    /// The element that it strikes, of which `unit` is the server, vehicle or unit.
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
            covers: Vec::new(),
            planned: HashMap::default(),
            records: vec![FailureRecord::default(); covering.len()],
        };
        for ((of, element), breakdowns) in plan.elements().zip(covering) {
            let mut clocks = breakdowns.iter().map(|(_, spec)| spec.clock());
            failures.covers.push(Cover {
                start: failures.clocks.len() as u32,
                count: breakdowns.len() as u32,
                has_busy_clock: clocks.any(|clock| clock == Some(Clock::Busy)),
            });
            if breakdowns.is_empty() {
                continue;
            }
            let units = element.kind.unit_count();
            resources.number_units(of, units);
            for unit in 0..units {
                for &(breakdown, spec) in &breakdowns {
                    let number = failures.clocks.len() as u32;
                    if spec.clock().is_none() {
                        failures.planned.entry(breakdown).or_default().push(number);
                    }
                    let clock =
                        FailureClock::new(number, (breakdown, spec), (of, unit), resources, kernel);
                    failures.clocks.push(clock);
                }
            }
        }
        failures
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
        self.covers[element.index()].count > 0
    }

    /// Whether any breakdown of this element goes by its busy time or its loads, or waits for the end
    /// of its work.
    pub fn follow_work_of(&self, element: ElementId) -> bool {
        self.clocks[self.clocks_of(element, 0)].iter().any(|clock| {
            matches!(clock.counts, Some(Clock::Busy | Clock::Loads))
                || clock.spec.ending == ShiftEnd::Finish
        })
    }

    /// What brings on the next change of each clock of a breakdown, or of an element that has some.
    pub fn failing(&self, id: ElementId) -> impl Iterator<Item = Failing> {
        let clocks = self
            .clocks
            .iter()
            .filter(move |clock| clock.breakdown == id || clock.of == id);
        clocks.filter_map(|clock| match clock.state {
            FailureState::Exhausted => None,
            FailureState::Wearing if clock.counts.is_some() && !clock.wear.is_running() => {
                Some(Failing::WithWorkOf(clock.of))
            }
            FailureState::Wearing | FailureState::Pending | FailureState::Down => {
                Some(Failing::InTime)
            }
        })
    }

    fn clocks_of(&self, element: ElementId, unit: u32) -> Range<usize> {
        let Cover { start, count, .. } = self.covers[element.index()];
        let first = start as usize + unit as usize * count as usize;
        first..first + count as usize
    }

    /// Starts or stops the busy clocks of a server, belt, vehicle or unit.
    pub fn set_busy(&mut self, element: ElementId, unit: u32, is_busy: bool, kernel: &mut Kernel) {
        if !self.covers[element.index()].has_busy_clock {
            return;
        }
        for index in self.clocks_of(element, unit) {
            let clock = &mut self.clocks[index];
            let has_changed = std::mem::replace(&mut clock.is_busy, is_busy) != is_busy;
            // A failure that is due now happens, even if the work has just ended.
            if has_changed
                && clock.counts == Some(Clock::Busy)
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

    /// Takes in that a server, belt, vehicle or unit is through with its work in hand. It counts the
    /// load if one has been finished, and has pending stops looked at.
    pub fn end_work(
        &mut self,
        element: ElementId,
        unit: u32,
        finished: Option<LoadId>,
        kernel: &mut Kernel,
    ) {
        for index in self.clocks_of(element, unit) {
            let clock = &mut self.clocks[index];
            match (clock.state, clock.counts, finished) {
                (FailureState::Pending, ..) => clock.make_due(kernel),
                (FailureState::Wearing, Some(Clock::Loads), Some(load)) => {
                    clock.count(load, kernel)
                }
                _ => {}
            }
        }
    }

    /// Takes in the event of a breakdown with `on`.
    pub fn bring_on(&mut self, breakdown: ElementId, kernel: &mut Kernel) {
        for &number in self.planned.get(&breakdown).into_iter().flatten() {
            self.clocks[number as usize].bring_on(kernel);
        }
    }

    /// Handles the event of a clock. Once the element has been told of it,
    /// [`Failures::begin_next_phase`] goes on. `has_work` says whether a unit has work in hand.
    pub fn on_event(
        &mut self,
        number: u32,
        has_work: impl FnOnce(ElementId, u32) -> bool,
        kernel: &mut Kernel,
    ) -> Option<FailureEvent> {
        let clock = &mut self.clocks[number as usize];
        let fails = matches!(clock.state, FailureState::Wearing | FailureState::Pending);
        let work = if fails {
            &mut clock.wear
        } else {
            &mut clock.repair
        };
        if !work.ends(kernel) {
            return None;
        }
        if fails && clock.spec.ending == ShiftEnd::Finish && has_work(clock.of, clock.unit) {
            clock.state = FailureState::Pending;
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
        if event.fails {
            clock.begin_repair(allocator);
        } else {
            clock.repair.drop_needs(allocator);
            clock.renew(allocator.kernel);
        }
    }

    /// Goes on with a repair whose crew has come, or pauses one whose crew has gone and asks for it
    /// again.
    pub fn on_claim(&mut self, number: u32, news: ClaimNews, allocator: &mut Allocator) {
        let repair = &mut self.clocks[number as usize].repair;
        match news {
            ClaimNews::Granted => repair.resume(allocator),
            // A repair that is due now ends.
            ClaimNews::Revoked if repair.end() == allocator.kernel.now => {}
            ClaimNews::Revoked | ClaimNews::Preempted => {
                repair.pause(allocator);
                repair.resume(allocator);
            }
        }
    }
}
