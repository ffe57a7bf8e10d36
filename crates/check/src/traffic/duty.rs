//! Means over time of what follows a calendar: `steps`, shifts, and the units that both leave on duty.

use diorama_ir::{ElementId, Formula, Kind, Shift, ShiftEnd, Time, common_period};

use super::solver::Traffic;

/// The most stretches that are followed through one round of a calendar.
const MAX_STRETCHES: usize = 10_000;

/// The servers of a station, or the units of a resource, in the long run.
pub struct Duty {
    /// The mean number that are there and on shift.
    units: f64,
    /// How many go each second, and how many of those first finish their work in hand.
    leavers: f64,
    finishers: f64,
    most: f64,
    /// Whether they can do less than [`Duty::capacity`] says.
    pub is_upper_bound: bool,
    /// Whether their number goes by the clock.
    pub has_calendar: bool,
}

impl Duty {
    /// The seconds of work that they can do in a second, where a job and a repair take so long. Each
    /// that goes may add a whole job of overtime, and be repaired in its pause.
    pub fn capacity(&self, job: f64, repair: f64) -> f64 {
        (self.units + self.finishers * job + self.leavers * repair).min(self.most)
    }
}

/// A part of a calendar's round in which nothing changes.
struct Stretch {
    seconds: f64,
    value: f64,
    is_on_shift: bool,
}

impl<'m> Traffic<'_, 'm> {
    fn calendar(&self, shift: Option<ElementId>) -> Option<&'m Shift> {
        match self.graph.kind(shift?) {
            Kind::Shift(shift) => Some(shift),
            _ => None,
        }
    }

    /// The share of the time that a shift is on. With no shift, it is 1.
    pub(super) fn shift_share(&self, shift: Option<ElementId>) -> f64 {
        let Some(shift) = self.calendar(shift) else {
            return 1.0;
        };
        let periods = shift
            .hours
            .iter()
            .map(|(start, end)| (*end - *start).seconds());
        periods.sum::<f64>() / shift.repeat.seconds()
    }

    /// The mean over time of a formula, if any `steps` in it repeat.
    pub(super) fn time_average(&mut self, formula: &Formula) -> Option<f64> {
        let stretches = self.stretches(formula, None)?;
        let round: f64 = stretches.iter().map(|stretch| stretch.seconds).sum();
        let weighted = |stretch: &Stretch| stretch.value * (stretch.seconds / round);
        Some(stretches.iter().map(weighted).sum())
    }

    /// The duty of at most so many units. With no `count`, that is their number.
    pub(super) fn duty(
        &mut self,
        count: Option<&Formula>,
        most: u32,
        shift: Option<ElementId>,
    ) -> Duty {
        let most = f64::from(most);
        let count = count.filter(|count| count.constant().is_none());
        let calendar = self.calendar(shift);
        let is_finishing = calendar.is_some_and(|shift| shift.ending == ShiftEnd::Finish);
        let leavers = calendar.map_or(0.0, |shift| most * ends_per_second(shift));
        let mut duty = Duty {
            units: most * self.shift_share(shift),
            leavers,
            finishers: if is_finishing { leavers } else { 0.0 },
            most,
            is_upper_bound: false,
            has_calendar: count.is_some() || calendar.is_some(),
        };
        match count.map(|count| self.stretches(count, calendar)) {
            None => {}
            Some(None) => duty.is_upper_bound = true,
            Some(Some(stretches)) => {
                let round: f64 = stretches.iter().map(|stretch| stretch.seconds).sum();
                duty.units = 0.0;
                duty.leavers = 0.0;
                duty.finishers = 0.0;
                for (stretch, next) in stretches.iter().zip(stretches.iter().cycle().skip(1)) {
                    if stretch.is_on_shift {
                        duty.units += stretch.value * stretch.seconds / round;
                    }
                    let fall = (stretch.value - next.value).max(0.0);
                    let is_over = stretch.is_on_shift && !next.is_on_shift;
                    let going = if is_over { stretch.value } else { fall };
                    duty.leavers += going / round;
                    duty.finishers += if is_finishing { going } else { fall } / round;
                }
            }
        }
        duty.is_upper_bound |= duty.finishers > 0.0;
        duty
    }

    /// One round after which both a formula and a shift repeat. `None` if there is no such round, or
    /// it has too many changes.
    fn stretches(&mut self, formula: &Formula, shift: Option<&Shift>) -> Option<Vec<Stretch>> {
        let all_steps: Vec<_> = formula.node.steps().collect();
        let repeats: Vec<_> = all_steps
            .iter()
            .map(|steps| steps.repeat)
            .collect::<Option<_>>()?;
        let round = common_period(repeats.into_iter().chain(shift.map(|shift| shift.repeat)))?;
        let mut stretches = Vec::new();
        let mut now = Time::ZERO;
        while now < round {
            if stretches.len() == MAX_STRETCHES {
                return None;
            }
            self.estimator.moment = Some(now);
            let value = self.estimator.mean(formula, None);
            self.estimator.moment = None;
            let (is_on_shift, switch) = shift.map_or((true, round), |shift| state_at(shift, now));
            let changes = all_steps.iter().map(|steps| steps.at(now).1);
            let end = changes.fold(switch.min(round), Time::min);
            stretches.push(Stretch {
                seconds: (end - now).seconds(),
                value: value?,
                is_on_shift,
            });
            now = end;
        }
        Some(stretches)
    }
}

/// Whether a shift is on, and a later time before which that does not change.
fn state_at(shift: &Shift, now: Time) -> (bool, Time) {
    let within = Time(now.0 % shift.repeat.0);
    let passed = shift.hours.partition_point(|(_, end)| *end <= within);
    let (is_on, edge) = match shift.hours.get(passed) {
        Some(&(start, end)) if start <= within => (true, end),
        Some(&(start, _)) => (false, start),
        None => (false, shift.repeat),
    };
    (is_on, now - within + edge)
}

/// How often a shift ends.
fn ends_per_second(shift: &Shift) -> f64 {
    let starts_at_zero = shift
        .hours
        .first()
        .is_some_and(|hours| hours.0 == Time::ZERO);
    let ends_at_repeat = shift
        .hours
        .last()
        .is_some_and(|hours| hours.1 == shift.repeat);
    let ends = shift.hours.len() - usize::from(starts_at_zero && ends_at_repeat);
    ends as f64 / shift.repeat.seconds()
}
