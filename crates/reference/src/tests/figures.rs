//! The engine and the reference agree on when `until` ends a run, and on the distributions that a model reads.

use std::cell::Cell;

use diorama_ir::Kind;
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

#[test]
fn on_the_distributions_of_all_samples() {
    let census = Census::take(sketches(EVERYTHING), |sketch| {
        let mut text = sketch.text();
        let mut samples = vec![("total.lead".to_owned(), "s")];
        for element in &model_of(&text).elements {
            let results: &[_] = match element.kind {
                Kind::Station(_) => &[".wait", ".stay"],
                Kind::Resource(_) => &[".wait"],
                Kind::Sink => &[".lead"],
                Kind::Source(_)
                | Kind::Buffer(_)
                | Kind::Belt(_)
                | Kind::Gate(_)
                | Kind::Vehicle(_) => &[".stay"],
                _ => &[],
            };
            samples.extend(
                results
                    .iter()
                    .map(|it| (format!("{}{it}", element.name), "s")),
            );
        }
        text += "tally sizes { on: out.enter, value: load.size }\n";
        samples.push(("sizes".to_owned(), ""));
        for (number, (sample, unit)) in samples.iter().enumerate() {
            text += &format!(
                "report figures{number} = {{
                  low: percentile({sample}, 30 %), none: share_within({sample}, 0 {unit}), some: share_within({sample}, 2 {unit})
                }}\n"
            );
        }
        agree(&text)
    });
    census.falls_short_in_at_most(15);
}
