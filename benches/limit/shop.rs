//! The job shop with operators, setups and shifts.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::calendar::Calendar;
use crate::random::Rng;
use crate::results::{Queue, Sink};
use crate::{DAY, HOUR, MINUTE};

/// The start and the length of the nth stretch of work: two shifts from 6:00 on five days, each with one break.
fn stretch(n: usize) -> (f64, f64) {
    let (start, length) = [(6.0, 4.0), (10.5, 7.5), (18.5, 3.5)][n % 3];
    let day = n / 15 * 7 + n / 3 % 5;
    (day as f64 * DAY + start * HOUR, length * HOUR)
}

/// `shop.flow`. Everything keeps the same shifts, so events are timed in working hours, and none moves at a break.
pub fn shop(rng: &mut Rng, horizon: f64) -> (Sink, Vec<Queue>) {
    const MACHINES: [usize; 8] = [2, 2, 3, 3, 3, 2, 3, 3];
    const OPERATORS: usize = 9;
    const PARTS: usize = 12;
    const FAMILIES: usize = 4;
    const ORDER_GAP: f64 = 11.0 * MINUTE;
    const ATTENDED: f64 = 0.3;
    // A machine's number is its event id.
    const ORDER: usize = 32;
    struct Step {
        /// `MACHINES.len()` after the last step.
        centre: usize,
        piece: f64,
    }
    #[derive(Clone, Copy)]
    struct Job {
        step: usize,
        family: usize,
        pieces: f64,
        due: f64,
        created: f64,
    }
    #[derive(Default)]
    struct Centre {
        /// A bit for each idle machine, by its number in the whole shop.
        idle: u32,
        /// The bits of the due date, and the job.
        queue: BinaryHeap<Reverse<(u64, usize)>>,
    }
    #[derive(Clone, Default)]
    struct Machine {
        centre: usize,
        family: usize,
        job: usize,
        /// The time with an operator that is to come, and the time without.
        attended: f64,
        alone: f64,
        /// When its event is due. Any other event is left over from before a break.
        until: f64,
    }

    let mut steps = Vec::new();
    let first_steps: [usize; PARTS] = std::array::from_fn(|p| {
        let first = steps.len();
        steps.extend((1..=4 + p % 5).map(|step| Step {
            centre: (3 * p + (1 + 2 * (p % 3)) * step) % MACHINES.len(),
            piece: (60 + 10 * ((5 * p + 7 * step) % 13)) as f64,
        }));
        steps.push(Step {
            centre: MACHINES.len(),
            piece: 0.0,
        });
        first
    });
    let changeovers: [[f64; FAMILIES]; FAMILIES] = std::array::from_fn(|a| {
        std::array::from_fn(|b| {
            if a == b {
                0.0
            } else {
                (4 + 2 * ((3 * a + 2 * b) % 7)) as f64 * MINUTE
            }
        })
    });
    let mut machines = Vec::new();
    let mut centres: [Centre; MACHINES.len()] = Default::default();
    for (centre, &count) in MACHINES.iter().enumerate() {
        centres[centre].idle = ((1 << count) - 1) << machines.len();
        machines.resize(
            machines.len() + count,
            Machine {
                centre,
                ..Machine::default()
            },
        );
    }
    // A bit for each machine that is set up for the family.
    let mut set_up = [0_u32; FAMILIES];
    set_up[0] = u32::MAX;

    let mut calendar = Calendar::default();
    let mut sink = Sink::default();
    let mut jobs: Vec<Job> = Vec::new();
    let mut unused = Vec::new();
    // A bit for each machine that has an operator, and the machines that wait for one.
    let mut tended = 0_u32;
    let mut free = OPERATORS;
    let mut asking: VecDeque<usize> = VecDeque::new();
    let (mut worked, mut tardiness) = (0.0, 0.0);

    macro_rules! ask {
        ($number:expr, $now:expr) => {
            if free == 0 {
                asking.push_back($number);
            } else {
                free -= 1;
                tended |= 1 << $number;
                let machine = &mut machines[$number];
                machine.until = $now + machine.attended;
                calendar.schedule(machine.until, $number);
            }
        };
    }
    macro_rules! begin {
        ($number:expr, $job:expr, $now:expr) => {
            let (machine, job) = (&mut machines[$number], &jobs[$job]);
            let time = job.pieces * steps[job.step].piece;
            machine.attended = changeovers[machine.family][job.family] + ATTENDED * time;
            machine.alone = (1.0 - ATTENDED) * time;
            worked += machine.attended;
            set_up[machine.family] &= !(1 << $number);
            set_up[job.family] |= 1 << $number;
            (machine.family, machine.job) = (job.family, $job);
            ask!($number, $now);
        };
    }

    calendar.schedule(0.0, ORDER);
    let mut end = 0.0;
    for (start, length) in (0..).map(stretch).take_while(|(start, _)| *start < horizon) {
        // After a break all ask anew, and the operators go to the machines with the lowest numbers.
        if !asking.is_empty() {
            let mut all = asking
                .drain(..)
                .fold(tended, |all, number| all | 1_u32 << number);
            for rank in 0..all.count_ones() as usize {
                let number = all.trailing_zeros() as usize;
                all &= all - 1;
                let (machine, was_tended) = (&mut machines[number], tended >> number & 1 == 1);
                if rank < OPERATORS && !was_tended {
                    tended |= 1 << number;
                    machine.until = end + machine.attended;
                    calendar.schedule(machine.until, number);
                } else if rank >= OPERATORS {
                    asking.push_back(number);
                    if was_tended {
                        tended &= !(1 << number);
                        (machine.attended, machine.until) = (machine.until - end, f64::NAN);
                    }
                }
            }
        }
        // The time off shift so far.
        let off = start - end;
        end += length.min(horizon - start);
        while let Some((now, id)) = calendar.next_before(end) {
            let moving = if id == ORDER {
                calendar.schedule(now + rng.exponential(ORDER_GAP), ORDER);
                let (part, pieces, created) =
                    (rng.below(PARTS), (5 + rng.below(11)) as f64, now + off);
                let due = created + rng.between(8.0 * HOUR, 32.0 * HOUR);
                let job = Job {
                    step: first_steps[part],
                    family: part % FAMILIES,
                    pieces,
                    due,
                    created,
                };
                let slot = unused.pop().unwrap_or_else(|| {
                    jobs.push(job);
                    jobs.len() - 1
                });
                jobs[slot] = job;
                slot
            } else if machines[id].until != now {
                continue;
            } else if tended >> id & 1 == 1 {
                tended &= !(1 << id);
                free += 1;
                machines[id].until = now + machines[id].alone;
                calendar.schedule(machines[id].until, id);
                if let Some(number) = asking.pop_front() {
                    ask!(number, now);
                }
                continue;
            } else {
                let (centre, finished) = (&mut centres[machines[id].centre], machines[id].job);
                jobs[finished].step += 1;
                if let Some(Reverse((_, next))) = centre.queue.pop() {
                    begin!(id, next, now);
                } else {
                    centre.idle |= 1 << id;
                }
                finished
            };
            let job = &jobs[moving];
            match centres.get_mut(steps[job.step].centre) {
                None => {
                    sink.record(now + off - job.created);
                    tardiness += (now + off - job.due).max(0.0);
                    unused.push(moving);
                }
                Some(centre) if centre.idle == 0 => {
                    centre.queue.push(Reverse((job.due.to_bits(), moving)))
                }
                Some(centre) => {
                    let suited = centre.idle & set_up[job.family];
                    let number =
                        if suited == 0 { centre.idle } else { suited }.trailing_zeros() as usize;
                    centre.idle &= !(1 << number);
                    begin!(number, moving, now);
                }
            }
        }
    }
    sink.figures
        .push(("utilization", worked / (OPERATORS as f64 * end)));
    sink.figures
        .push(("tardiness_mean", tardiness / sink.done as f64));
    (sink, Vec::new())
}
