//! The engine and the reference agree on when `until` ends a run.

use std::cell::Cell;

use proptest::sample::select;

use super::agreement::agree;
use super::census::Census;
use super::models::sketches;
use super::{EVERYTHING, model_of};
use crate::World;

/// Conditions that last, that pass again, and that may hold only in the middle of an instant.
const CONDITIONS: &[&str] = &[
    "arrived >= 3",
    "arrived == 2 or arrived == 5",
    "e0.content > 0",
    "e0.content + e1.content == 0",
    "e1.content >= 2 or now >= 17.25 s",
    "e1.content == 1 and arrived > 0",
];

#[test]
fn on_when_a_condition_ends_the_run() {
    let ended_early = Cell::new(0);
    let cases = Cell::new(0);
    let strategy = (sketches(EVERYTHING), select(CONDITIONS));
    let census = Census::take(strategy, |(sketch, condition)| {
        let text = sketch.text();
        // Something must be measured first.
        let first = if text.contains("warmup:") { 11 } else { 1 };
        let until = format!("\nrun {{ until: now >= {first} s and ({condition}), ");
        let text = text.replace("\nrun { ", &until)
            + "var arrived = 0\non out.enter { arrived = arrived + 1 }\n";
        let model = model_of(&text);
        let mut reference = World::start(&model);
        reference.run();
        cases.set(cases.get() + 1);
        ended_early.set(ended_early.get() + usize::from(reference.until_met.is_some()));
        agree(&text)
    });
    census.falls_short_in_at_most(15);
    assert!(3 * ended_early.get() > cases.get());
}
