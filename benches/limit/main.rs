//! Special-purpose event loops for five baseline models: a yardstick for how
//! fast a general engine built on an event heap could hope to be.
//!
//! Build: `rustc -O -o limit main.rs` (64-bit Linux or macOS).
//! Usage: `limit NAME HORIZON_SECONDS [SEED]`, NAME one of mm1, line, jobshop, fab, shop.
//!
//! Prints one JSON line on stdout, as `simpy_models.py` does. The three plain
//! models also print the time-weighted mean and the maximum length of each queue
//! on stderr. Lead time runs from a load's creation to the exit; there is no warm-up.

// It has no dependencies, and need not give the same bits on every platform.
#![allow(clippy::disallowed_methods)]

mod calendar;
mod fab;
mod plain;
mod random;
mod results;
mod shop;

use std::process::ExitCode;

use self::fab::fab;
use self::plain::{jobshop, line, mm1};
use self::random::Rng;
use self::shop::shop;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

/// CPU seconds used by this process so far.
fn cpu_seconds() -> f64 {
    extern "C" {
        fn clock() -> std::ffi::c_long;
    }
    // SAFETY: `clock` takes no arguments and has no preconditions.
    // POSIX fixes its unit at one microsecond.
    unsafe { clock() as f64 / 1e6 }
}

fn run(args: &[String]) -> Option<()> {
    let (name, horizon, seed) = match args {
        [name, horizon] => (name, horizon, 1),
        [name, horizon, seed] => (name, horizon, seed.parse().ok()?),
        _ => return None,
    };
    let horizon = horizon
        .parse()
        .ok()
        .filter(|h: &f64| h.is_finite() && *h > 0.0)?;
    let model = match name.as_str() {
        "mm1" => mm1,
        "line" => line,
        "jobshop" => jobshop,
        "fab" => fab,
        "shop" => shop,
        _ => return None,
    };

    let started = cpu_seconds();
    let (sink, mut queues) = model(&mut Rng::new(seed), horizon);
    let cpu_s = cpu_seconds() - started;

    let done = sink.done;
    let lead_mean = match done {
        0 => "null".to_owned(),
        _ => (sink.lead_sum / done as f64).to_string(),
    };
    let known = sink.figures.iter().filter(|(_, value)| value.is_finite());
    let figures: String = known
        .map(|(key, value)| format!(r#", "{key}": {value}"#))
        .collect();
    println!(
        r#"{{"model": "{name}", "done": {done}, "lead_mean": {lead_mean}{figures}, "cpu_s": {cpu_s}}}"#
    );
    for (i, queue) in queues.iter_mut().enumerate() {
        queue.account(horizon);
        eprintln!(
            "queue {i}: mean {:.4}, max {}",
            queue.area / horizon,
            queue.longest
        );
    }
    Some(())
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if run(&args).is_some() {
        return ExitCode::SUCCESS;
    }
    eprintln!("usage: limit mm1|line|jobshop|fab|shop HORIZON_SECONDS [SEED]");
    ExitCode::from(2)
}
