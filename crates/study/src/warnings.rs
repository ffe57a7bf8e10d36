//! The warnings that the pooled replications of a run give rise to.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{Element, Kind, Model};

use super::accumulator::Accumulator;
use super::results::Results;

/// The engine's own warnings, and those that take all replications to tell.
pub(super) fn of_run(model: &Model, all: &Accumulator, results: &Results) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (span, count) in &all.negative_times {
        warnings.push(negative_times(*span, *count));
    }
    warnings.extend(all.warnings.values().cloned());
    if let Some((count, node)) = all.crowding {
        warnings.push(crowded(count, &model.elements[node.index()]));
    }
    for element in &model.elements {
        if let Kind::Inlet(_) = element.kind {
            warnings.extend(of_inlet(element, results));
        }
    }
    warnings
}

fn negative_times(formula: Span, count: u64) -> Diagnostic {
    let how_often = if count == 1 {
        "once".to_owned()
    } else {
        format!("{count} times")
    };
    let message = format!("a time came out negative {how_often}, and counted as 0");
    Diagnostic::warning(Code::Negative, message)
        .label(formula, "in this formula")
        .help("`lognormal` and `gamma` are never negative; `max(0, …)` says that it is meant")
}

fn crowded(count: u32, node: &Element) -> Diagnostic {
    let name = &node.name;
    let message = format!("{count} vehicles handled loads or charged at `{name}` at once");
    Diagnostic::warning(Code::Crowded, message)
        .label(node.span, "")
        .help("vehicles take no room; give the node a `capacity` that says how many fit")
}

/// A warning if an inlet lost bodies, or never had room for one.
fn of_inlet(inlet: &Element, results: &Results) -> Option<Diagnostic> {
    let name = inlet.name.as_str();
    let own = results.elements.get(name)?;
    let replications = results.run.replications;
    let lost = (own.mean_at("lost.count") * f64::from(replications)).round();
    let has_made_none = own.mean_at("count") + own.mean_at("remaining.count") == 0.0;
    let warning = if lost > 0.0 {
        lost_bodies(name, lost, replications)
    } else if has_made_none && own.mean_at("blocked") > 0.0 {
        let message = format!("`{name}` had no room for a single body");
        Diagnostic::warning(Code::NoRoom, message).help(
            "a new body may overlap no other; move the inlet clear of what is there, or widen its `size`",
        )
    } else {
        return None;
    };
    Some(warning.label(inlet.span, ""))
}

fn lost_bodies(inlet: &str, lost: f64, replications: u32) -> Diagnostic {
    let bodies = if lost == 1.0 {
        "1 body".to_owned()
    } else {
        format!("{lost} bodies")
    };
    let runs = if replications > 1 {
        ", over all replications"
    } else {
        ""
    };
    let message = format!("{bodies} from `{inlet}` fell out of the world{runs}");
    Diagnostic::warning(Code::Lost, message)
        .help("catch them with a floor or an outlet; the replay shows where they go")
}
