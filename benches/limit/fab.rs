//! The wafer fab.

use crate::calendar::LargeCalendar;
use crate::random::Rng;
use crate::results::{Queue, Sink};
use crate::{HOUR, MINUTE};

/// `fab.flow`. Failures are no events: each tool knows when it next fails, and repairs lengthen the work that they hit.
pub fn fab(rng: &mut Rng, horizon: f64) -> (Sink, Vec<Queue>) {
    const GROUPS: usize = 100;
    const RELEASE_GAP: f64 = 50.0 * MINUTE;
    const UP: f64 = 50.0 * HOUR;
    const REPAIR: f64 = 2.0 * HOUR;
    /// Steps, stride and lots.
    const PRODUCTS: [(usize, usize, usize); 2] = [(350, 31, 410), (550, 47, 650)];
    // Event ids: the tools, then the release, then the lots in transport.
    const RELEASE: usize = 1023;
    struct Step {
        /// `GROUPS` after the last step.
        group: usize,
        time: f64,
        /// One over the planned work that is left.
        urgency: f64,
    }
    #[derive(Clone, Copy, Default)]
    struct Lot {
        step: usize,
        due: f64,
        created: f64,
    }
    struct Waiting {
        due: f64,
        urgency: f64,
        lot: usize,
    }
    struct Group {
        first_tool: usize,
        /// Bit k is set while tool k has no event pending. It may have failed since.
        idle: u32,
        queue: Vec<Waiting>,
    }
    struct Tool {
        group: usize,
        lot: Option<usize>,
        fails: f64,
    }

    let mut steps = Vec::new();
    let mut first_steps = Vec::new();
    let mut demand = [0.0; GROUPS];
    for (count, stride, _) in PRODUCTS {
        first_steps.push(steps.len());
        for step in 1..=count {
            let group = (stride * step * step + 17 * step) % 1009 % GROUPS;
            let time = (4 + (13 * group % 37).pow(2) / 20 + 7 * step % 9) as f64 * MINUTE;
            demand[group] += time;
            steps.push(Step {
                group,
                time,
                urgency: 1.0 / ((count + 1 - step) as f64 * 29.0 * MINUTE),
            });
        }
        steps.push(Step {
            group: GROUPS,
            time: 0.0,
            urgency: 0.0,
        });
    }
    let mut tools = Vec::new();
    let mut groups = Vec::new();
    for (group, demand) in demand.iter().enumerate() {
        let count = (demand / (0.92 * RELEASE_GAP)).ceil() as usize;
        groups.push(Group {
            first_tool: tools.len(),
            idle: (1 << count) - 1,
            queue: Vec::new(),
        });
        tools.extend((0..count).map(|_| Tool {
            group,
            lot: None,
            fails: rng.exponential(UP),
        }));
    }
    assert!(tools.len() <= RELEASE, "too many tools");

    let mut calendar = LargeCalendar::new();
    let mut sink = Sink::default();
    let mut lots = vec![Lot::default(); LargeCalendar::IDS];
    let mut unused: Vec<usize> = (RELEASE + 1..LargeCalendar::IDS).rev().collect();
    let mut worked = 0.0;
    let transport = |rng: &mut Rng| rng.between(5.0 * MINUTE, 10.0 * MINUTE);

    for (&(count, _, planned), first) in PRODUCTS.iter().zip(&first_steps) {
        for k in 1..planned {
            let lot = unused.pop().expect("too many lots");
            let due = (planned - k) as f64 * RELEASE_GAP;
            lots[lot] = Lot {
                step: first + k * count / planned,
                due,
                created: 0.0,
            };
            calendar.schedule(transport(rng), lot);
        }
    }
    calendar.schedule(0.0, RELEASE);
    'events: while let Some((now, id)) = calendar.next_before(horizon) {
        // Find the tool and the lot that start now, if any do.
        let (number, lot) = if id < RELEASE {
            let tool = &mut tools[id];
            if let Some(lot) = tool.lot.take() {
                lots[lot].step += 1;
                calendar.schedule(now + transport(rng), lot);
            }
            let group = &mut groups[tool.group];
            if group.queue.is_empty() {
                group.idle |= 1 << (id - group.first_tool);
                continue;
            }
            let (mut best, mut lowest) = (0, f64::INFINITY);
            for (i, waiting) in group.queue.iter().enumerate() {
                let ratio = (waiting.due - now) * waiting.urgency;
                (best, lowest) = if ratio < lowest {
                    (i, ratio)
                } else {
                    (best, lowest)
                };
            }
            (id, group.queue.swap_remove(best).lot)
        } else if id > RELEASE {
            let lot = &lots[id];
            let step = &steps[lot.step];
            let Some(group) = groups.get_mut(step.group) else {
                sink.record(now - lot.created);
                unused.push(id);
                continue;
            };
            loop {
                if group.idle == 0 {
                    group.queue.push(Waiting {
                        due: lot.due,
                        urgency: step.urgency,
                        lot: id,
                    });
                    continue 'events;
                }
                let number = group.first_tool + group.idle.trailing_zeros() as usize;
                group.idle &= group.idle - 1;
                // Catch up on the failures of its idle time.
                let (tool, mut repaired) = (&mut tools[number], 0.0);
                while tool.fails <= now {
                    repaired = tool.fails + rng.exponential(REPAIR);
                    tool.fails = repaired + rng.exponential(UP);
                }
                if repaired <= now {
                    break (number, id);
                }
                calendar.schedule(repaired, number);
            }
        } else {
            calendar.schedule(now + RELEASE_GAP, RELEASE);
            for (&(_, _, planned), &step) in PRODUCTS.iter().zip(&first_steps) {
                let lot = unused.pop().expect("too many lots");
                lots[lot] = Lot {
                    step,
                    due: now + planned as f64 * RELEASE_GAP,
                    created: now,
                };
                calendar.schedule(now + transport(rng), lot);
            }
            continue;
        };
        let time = steps[lots[lot].step].time * rng.between(0.8, 1.2);
        worked += time;
        let (tool, mut end) = (&mut tools[number], now + time);
        while tool.fails < end {
            let repair = rng.exponential(REPAIR);
            end += repair;
            tool.fails += repair + rng.exponential(UP);
        }
        tool.lot = Some(lot);
        calendar.schedule(end, number);
    }
    sink.figures
        .push(("utilization", worked / (tools.len() as f64 * horizon)));
    (sink, Vec::new())
}
