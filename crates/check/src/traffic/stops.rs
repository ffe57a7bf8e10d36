//! What breakdowns, planned stops and absence take from a server, a belt or a unit that is kept busy.
//! Where the means do not settle that, it takes the least that they allow.

use diorama_ir::{
    Breakdown, Clock, ElementId, Event, Formula, LoadId, ShiftEnd, StopCause, snapped,
};

use super::solver::Traffic;

/// What a server, a belt or a unit does in one go.
#[derive(Clone, Copy)]
pub struct Job {
    pub seconds: f64,
    /// Whether it always takes just so long.
    pub is_steady: bool,
    /// How many loads it is for.
    pub loads: f64,
    /// Their class, if they have one.
    pub class: Option<LoadId>,
}

/// The time that a job takes up, with its part of the stops.
pub struct Cost {
    pub seconds: f64,
    /// The longest mean repair that work brings on. It may go on in a pause, where it costs nothing.
    pub longest_repair: f64,
    pub is_lower_bound: bool,
}

/// What one breakdown takes.
enum Loss {
    /// So many seconds for each job.
    PerJob(f64),
    /// This share of all time, at random moments.
    AtRandom(f64),
    /// This share of all time, at moments that may be planned to coincide with other pauses.
    Planned(f64),
}

impl Loss {
    /// The share of the time that it takes, where such jobs fill the rest.
    fn share_beside(&self, job: Job) -> f64 {
        match *self {
            Loss::PerJob(repairs) => repairs / (job.seconds + repairs),
            Loss::AtRandom(share) | Loss::Planned(share) => share,
        }
    }
}

impl Traffic<'_, '_> {
    /// The cost of a job at an element. `has_calendar` says that its units come and go by the clock.
    pub(super) fn with_stops(&mut self, id: ElementId, job: Job, has_calendar: bool) -> Cost {
        let mut is_lower_bound = false;
        let mut losses = Vec::new();
        let mut between_jobs = Vec::new();
        let breakdowns = self.graph.breakdowns(id).iter();
        for breakdown in breakdowns.filter(|breakdown| breakdown.limit.is_none()) {
            let Some(repair) = self.estimator.mean(&breakdown.repair, None) else {
                is_lower_bound = true;
                continue;
            };
            let Some((loss, is_exact)) = self.loss(breakdown, repair, job) else {
                is_lower_bound = true;
                continue;
            };
            is_lower_bound |= !is_exact || breakdown.by.is_some();
            if breakdown.ending == ShiftEnd::Finish || breakdown.clock() == Some(Clock::Loads) {
                between_jobs.push((loss, repair));
            } else {
                losses.push((loss, repair));
            }
        }
        // Stops that begin as a job ends may all begin together, so only the costliest is sure.
        is_lower_bound |= between_jobs.len() > 1;
        let costliest = between_jobs
            .into_iter()
            .max_by(|(a, _), (b, _)| a.share_beside(job).total_cmp(&b.share_beside(job)));

        let mut seconds = job.seconds;
        let mut longest_repair: f64 = 0.0;
        let mut share_up = 1.0;
        let mut planned = Vec::new();
        for (loss, repair) in losses.into_iter().chain(costliest) {
            match loss {
                Loss::PerJob(repairs) => {
                    seconds += repairs;
                    longest_repair = longest_repair.max(repair);
                    is_lower_bound |= has_calendar;
                }
                Loss::AtRandom(share) => share_up *= 1.0 - share,
                Loss::Planned(share) => planned.push(share),
            }
        }
        // Planned stops may all lie within the longest, and that may lie off shift.
        is_lower_bound |= planned.len() + usize::from(has_calendar) > 1;
        if !has_calendar {
            share_up *= 1.0 - planned.into_iter().fold(0.0, f64::max);
        }
        Cost {
            seconds: seconds / share_up,
            longest_repair,
            is_lower_bound,
        }
    }

    /// What a breakdown with this mean `repair` takes, and whether that is exact. If not, it takes more.
    fn loss(&mut self, breakdown: &Breakdown, repair: f64, job: Job) -> Option<(Loss, bool)> {
        let is_repair_steady = self.estimator.value(&breakdown.repair, None).is_some();
        // How long a stop that is due may wait for the work in hand.
        let is_put_off = breakdown.ending == ShiftEnd::Finish;
        let delay = if is_put_off { job.seconds } else { 0.0 };
        let (after, clock, wear) = match &breakdown.cause {
            StopCause::After { after, clock, wear } => (after, clock, wear),
            StopCause::On(Event::Every(period)) => {
                let period = period.seconds();
                // A stop that comes during the last is passed over.
                let is_steady = is_repair_steady && (job.is_steady || !is_put_off);
                let cycle = if is_steady {
                    ((repair + delay) / period).ceil().max(1.0) * period
                } else {
                    repair + delay + period
                };
                return Some((Loss::Planned(repair / cycle), is_steady && !is_put_off));
            }
            StopCause::On(_) => return None,
        };
        if *clock == Clock::Loads {
            let (jobs, is_exact) = self.jobs_between_stops(after, wear.as_ref(), job)?;
            return Some((Loss::PerJob(repair / jobs), is_exact));
        }
        let uptime = self.estimator.mean(after, None)? + delay;
        let loss = if *clock == Clock::Busy {
            Loss::PerJob(job.seconds * repair / uptime)
        } else if is_repair_steady && self.estimator.value(after, None).is_some() {
            Loss::Planned(repair / (uptime + repair))
        } else {
            Loss::AtRandom(repair / (uptime + repair))
        };
        Some((loss, !is_put_off))
    }

    /// How many jobs it takes to count up to `after`, and whether that is exact. If not, it takes fewer.
    fn jobs_between_stops(
        &mut self,
        after: &Formula,
        wear: Option<&Formula>,
        job: Job,
    ) -> Option<(f64, bool)> {
        let each = wear.map_or(Some(1.0), |wear| self.estimator.mean(wear, job.class))?;
        let jobs = self.estimator.mean(after, None)? / (each * job.loads);
        let is_steady = self.estimator.value(after, None).is_some()
            && wear.is_none_or(|wear| wear.constant().is_some());
        // What the last job counts beyond `after` is forgotten.
        Some(if is_steady {
            (snapped(jobs).ceil().max(1.0), true)
        } else if wear.is_none() && job.loads == 1.0 {
            (jobs, true)
        } else {
            (jobs + 1.0, false)
        })
    }
}
