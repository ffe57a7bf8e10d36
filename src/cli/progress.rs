//! Shows a progress bar for work that takes a while, and lets a signal stop that work in good
//! order.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use diorama_base::units::{Dimension, show};
use diorama_report::text::counted;
use diorama_study::Monitor;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

/// How long work must last before it gets a bar.
const BAR_DELAY: Duration = Duration::from_millis(400);
/// The time between two drawings of the bar.
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// The length of the bar, in indicatif's whole steps.
const BAR_STEPS: f64 = 1e6;

/// Does `work`, which is so many `runs`, with a bar on standard error if that is a terminal.
pub fn with_progress_bar<T>(monitor: &Monitor, runs: usize, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(BAR_DELAY) {
                let bar = ProgressBar::new(BAR_STEPS as u64);
                while goes_on(REDRAW_INTERVAL) {
                    draw(&bar, monitor, runs);
                }
                bar.finish_and_clear();
            }
        });
        // Dropping the sender ends the bar, even if `work` panics.
        let _working = working;
        work()
    })
}

fn draw(bar: &ProgressBar, monitor: &Monitor, runs: usize) {
    let share = monitor.runs() / runs.max(1) as f64;
    // With `precision`, a pilot run or no `duration`, nobody knows how much is left.
    let template = if share > 0.0 {
        "{bar:40.cyan/blue} {percent:>3} %  {eta} left  {wide_msg}"
    } else {
        "{spinner} {wide_msg}"
    };
    bar.set_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    );
    bar.set_position((share * BAR_STEPS) as u64);
    bar.set_message(match monitor.replications() {
        0 => format!(
            "at {}",
            show(monitor.clock().seconds().round(), Dimension::TIME)
        ),
        done => format!("{} done", counted(done as usize, "replication")),
    });
}

/// While `work` runs, Ctrl-C and a scheduler's SIGTERM interrupt it through the monitor instead of
/// ending the process.
pub fn catching_signals<T>(monitor: &Monitor, work: impl FnOnce() -> T) -> T {
    let is_over = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Where no handler can be set, the signal simply ends the process.
        let _ = signal_hook::flag::register_conditional_default(signal, is_over.clone())
            .and_then(|_| signal_hook::flag::register(signal, monitor.interrupt.clone()));
    }
    let result = work();
    // After an interrupt the results must still get out, however often the key is pressed.
    is_over.store(!monitor.is_interrupted(), Ordering::SeqCst);
    result
}
