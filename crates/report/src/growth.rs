//! Says in plain words that the work in process keeps growing, so that there is no steady state.

use diorama_base::diagnostic::joined;
use diorama_base::units::Dimension;
use diorama_study::{Growth, StudyResult};

use crate::numbers::brief_quantity;

/// The sentences that say so, or none if it does not grow.
pub fn sentences(study: &StudyResult) -> Vec<String> {
    let Some(growth) = &study.results.growth else {
        return Vec::new();
    };
    let arrivals = rate(growth.arrivals);
    let departures = rate(growth.departures);
    let mut sentences = vec![
        format!("The work in process keeps growing{}.", piles(growth)),
        format!("{arrivals} come, and only {departures} leave."),
    ];
    if let Some(unfinished) = study.unfinished {
        let run = if study.results.run.replications > 1 {
            "The first replication"
        } else {
            "The run"
        };
        let count = brief_quantity(unfinished.count.into(), Dimension::NONE);
        let mean = brief_quantity(unfinished.mean_age, Dimension::TIME);
        let oldest = brief_quantity(unfinished.greatest_age, Dimension::TIME);
        sentences.push(format!(
            "{run} ends with {count} unfinished, {mean} old on average and {oldest} at most."
        ));
    }
    sentences.push(
        "Times count only the loads that got through, and change with the duration, so they have no interval."
            .to_owned(),
    );
    sentences.push("If the model is only filling up, lengthen the warm-up.".to_owned());
    sentences
}

/// The clause that says where loads pile up, which is empty if that is not known.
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
