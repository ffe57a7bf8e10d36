//! Says in plain words that the work in process keeps growing.

use diorama_base::diagnostic::joined;
use diorama_base::units::Dimension;
use diorama_study::{Growth, StudyResult};

use super::figures::brief_quantity;

/// Nothing, unless it does.
pub(super) fn sentences(findings: &StudyResult) -> Vec<String> {
    let Some(growth) = &findings.results.growth else {
        return Vec::new();
    };
    let mut sentences = vec![
        format!("The work in process keeps growing{}.", piles(growth)),
        format!(
            "{} come, and only {} leave.",
            rate(growth.arrivals),
            rate(growth.departures)
        ),
    ];
    if let Some(unfinished) = findings.unfinished {
        let when = if findings.results.run.replications > 1 {
            "The first replication"
        } else {
            "The run"
        };
        let [mean, oldest] = [unfinished.mean_age, unfinished.greatest_age]
            .map(|age| brief_quantity(age, Dimension::TIME));
        let count = brief_quantity(unfinished.count.into(), Dimension::NONE);
        sentences.push(format!(
            "{when} ends with {count} unfinished, {mean} old on average and {oldest} at most."
        ));
    }
    sentences.push(
        "Times count only the loads that got through, and change with the duration, so they have no interval."
            .to_owned(),
    );
    sentences.push("If the model is only filling up, lengthen the warm-up.".to_owned());
    sentences
}

fn piles(growth: &Growth) -> String {
    if growth.piles.is_empty() {
        return String::new();
    }
    let piles = growth
        .piles
        .iter()
        .map(|(element, gain)| format!("in `{element}` by {}", rate(*gain)));
    format!(": loads pile up {}", joined(piles, "and"))
}

fn rate(per_second: f64) -> String {
    brief_quantity(per_second, Dimension::RATE)
}
