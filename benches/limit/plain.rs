//! The three plain models.

use crate::calendar::Calendar;
use crate::random::Rng;
use crate::results::{Queue, Sink};

/// Gaps of mean 10 s, one server of mean 9 s, unlimited FIFO queue.
pub fn mm1(rng: &mut Rng, horizon: f64) -> (Sink, Vec<Queue>) {
    const ARRIVAL: usize = 0;
    const FINISH: usize = 1;
    let mut calendar = Calendar::default();
    let mut sink = Sink::default();
    let mut queue = Queue::default();
    let mut serving: Option<f64> = None;

    calendar.schedule(rng.exponential(10.0), ARRIVAL);
    while let Some((now, id)) = calendar.next_before(horizon) {
        if id == ARRIVAL {
            calendar.schedule(now + rng.exponential(10.0), ARRIVAL);
            if serving.is_some() {
                queue.push(now, now);
                continue;
            }
            serving = Some(now);
        } else if let Some(entered) = serving {
            sink.record(now - entered);
            serving = queue.pop(now);
        }
        if serving.is_some() {
            calendar.schedule(now + rng.exponential(9.0), FINISH);
        }
    }
    (sink, vec![queue])
}

/// Ten stations of mean 10 s, three places before each, blocking after service.
pub fn line(rng: &mut Rng, horizon: f64) -> (Sink, Vec<Queue>) {
    const STATIONS: usize = 10;
    const PLACES: usize = 3;
    const MEAN: f64 = 10.0;
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Idle,
        Busy,
        Blocked,
    }
    let mut calendar = Calendar::default();
    let mut sink = Sink::default();
    let mut queues: [Queue; STATIONS] = Default::default();
    let mut state = [State::Idle; STATIONS];
    let mut holding = [0.0; STATIONS];

    for _ in 0..PLACES {
        queues[0].push(0.0, 0.0);
    }
    state[0] = State::Busy;
    calendar.schedule(rng.exponential(MEAN), 0);
    while let Some((now, mut i)) = calendar.next_before(horizon) {
        if i + 1 == STATIONS {
            sink.record(now - holding[i]);
        } else if state[i + 1] == State::Idle {
            state[i + 1] = State::Busy;
            holding[i + 1] = holding[i];
            calendar.schedule(now + rng.exponential(MEAN), i + 1);
        } else if queues[i + 1].loads.len() < PLACES {
            queues[i + 1].push(now, holding[i]);
        } else {
            state[i] = State::Blocked;
            continue;
        }
        // Station i is empty: refill it, and pass the free place upstream.
        loop {
            let Some(entered) = queues[i].pop(now) else {
                state[i] = State::Idle;
                break;
            };
            state[i] = State::Busy;
            holding[i] = entered;
            calendar.schedule(now + rng.exponential(MEAN), i);
            if i == 0 {
                queues[0].push(now, now);
                break;
            }
            if state[i - 1] != State::Blocked {
                break;
            }
            queues[i].push(now, holding[i - 1]);
            i -= 1;
        }
    }
    (sink, queues.into())
}

/// Twenty two-server stations of mean 14 s; one job in five skips the next station.
pub fn jobshop(rng: &mut Rng, horizon: f64) -> (Sink, Vec<Queue>) {
    const STATIONS: usize = 20;
    const MEAN: f64 = 14.0;
    // Station i owns servers 2i and 2i + 1; a server's number is its event id.
    const ARRIVAL: usize = 2 * STATIONS;
    let mut calendar = Calendar::default();
    let mut sink = Sink::default();
    let mut queues: [Queue; STATIONS] = Default::default();
    // Bit k is set while the station's server k is idle.
    let mut idle = [0b11_u8; STATIONS];
    let mut holding = [0.0; 2 * STATIONS];

    calendar.schedule(rng.exponential(10.0), ARRIVAL);
    while let Some((now, id)) = calendar.next_before(horizon) {
        let (entered, target) = if id == ARRIVAL {
            calendar.schedule(now + rng.exponential(10.0), ARRIVAL);
            (now, 0)
        } else {
            let (station, entered) = (id / 2, holding[id]);
            if let Some(next) = queues[station].pop(now) {
                holding[id] = next;
                calendar.schedule(now + rng.exponential(MEAN), id);
            } else {
                idle[station] |= 1 << (id % 2);
            }
            (entered, station + 1 + usize::from(rng.uniform() >= 0.8))
        };
        if target >= STATIONS {
            sink.record(now - entered);
        } else if idle[target] == 0 {
            queues[target].push(now, entered);
        } else {
            let server = 2 * target + idle[target].trailing_zeros() as usize;
            idle[target] &= idle[target] - 1;
            holding[server] = entered;
            calendar.schedule(now + rng.exponential(MEAN), server);
        }
    }
    (sink, queues.into())
}
