//! Says in plain words what limits the output. The study has already named the bottleneck.

use diorama_base::diagnostic::joined;
use diorama_study::{Figure, Figures, StudyResult};

/// The share of its arrivals that a model must get rid of, to count as keeping up with them.
const KEEPS_UP_SHARE: f64 = 0.97;
/// The share of its time on shift that the bottleneck must then have to spare, for the arrivals to
/// be what limits the output.
const SPARE_SHARE: f64 = 0.02;
/// The share of its time on shift that a bottleneck may stand and still limit the output by itself.
const MAX_STANDING_SHARE: f64 = 0.5;
/// The share of the time blocked above which what comes after an element limits the output too.
const MAX_BLOCKED_SHARE: f64 = 0.15;
/// The share of the time as the bottleneck from which another element is named as well.
const MIN_RIVAL_SHARE: f64 = 0.15;
/// The share of the time from which a state is worth naming.
const MIN_STATE_SHARE: f64 = 0.05;

/// The sentences about the bottleneck, about loads that give up, and about a jam of bodies. There may be none.
pub fn sentences(study: &StudyResult) -> Vec<String> {
    let mut sentences = describe_bottleneck(study).unwrap_or_default();
    sentences.extend(describe_loss(&study.results.elements));
    sentences.extend(describe_jam(&study.results.elements));
    sentences
}

/// Names the element in which most loads ran out of patience, if those are many.
fn describe_loss(elements: &Figures) -> Option<String> {
    let has_patience =
        |results: &Figure| matches!(kind_of(results), Some("buffer" | "station" | "separator"));
    let (name, results) = elements
        .iter()
        .filter(|(_, results)| has_patience(results))
        .max_by(|(_, a), (_, b)| a.mean_at("dropped").total_cmp(&b.mean_at("dropped")))?;
    let dropped = results.mean_at("dropped");
    let share = percent(dropped / (dropped + results.mean_at("done")));
    (dropped > (1.0 - KEEPS_UP_SHARE) * elements.get("total")?.mean_at("created"))
        .then(|| format!("In `{name}`, {share} of the loads run out of patience."))
}

/// Names the inlet that held loads back most, if it did so often.
fn describe_jam(elements: &Figures) -> Option<String> {
    let is_fed_inlet =
        |results: &Figure| kind_of(results) == Some("inlet") && results.mean_at("wip.max") > 0.0;
    let (name, blocked) = elements
        .iter()
        .filter(|(_, results)| is_fed_inlet(results))
        .map(|(name, results)| (name, results.mean_at("blocked")))
        .max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    let share = percent(blocked);
    (blocked > MAX_BLOCKED_SHARE)
        .then(|| format!("Bodies back up to `{name}`, which has no room {share} of the time."))
}

/// The sentences about the bottleneck, or `None` if nothing ever worked.
fn describe_bottleneck(study: &StudyResult) -> Option<Vec<String>> {
    let elements = &study.results.elements;
    let total = elements.get("total")?;
    let name = total.at("bottleneck")?.text()?;
    let finished = total.mean_at("done") + total.mean_at("packed");
    // A load that gives up is `done` too, if a `dropped` route takes it to a sink.
    let loses_loads = describe_loss(elements).is_some();
    let keeps_up =
        study.is_paced && !loses_loads && finished >= KEEPS_UP_SHARE * total.mean_at("created");
    let results = elements.get(name);
    // Only what has servers or vehicles has its time counted by state.
    let Some(results) = results.filter(|results| results.at("idle").is_some()) else {
        let saturation = total.mean_at("bottleneck_saturation");
        let sentence = describe_saturation(name, results, saturation, keeps_up, loses_loads);
        return Some(vec![sentence]);
    };

    let on_shift = (1.0 - results.mean_at("off_shift")).max(f64::MIN_POSITIVE);
    let idle = results.mean_at("idle");
    let blocked = if is_fleet(results) {
        0.0
    } else {
        results.mean_at("blocked")
    };
    let standing = idle + results.mean_at("waiting") + blocked;
    let time = time_spent(results);
    if keeps_up && idle / on_shift >= SPARE_SHARE {
        return Some(vec![format!(
            "The arrivals limit the output. The nearest bottleneck is `{name}`, which {time}."
        )]);
    }
    let verdict = if standing / on_shift > MAX_STANDING_SHARE && !loses_loads {
        format!(
            "Nothing limits the output by itself. The nearest bottleneck is `{name}`, which {time}."
        )
    } else if blocked / on_shift > MAX_BLOCKED_SHARE {
        format!(
            "The bottleneck is `{name}`, but what comes after it limits the output too: it {time}."
        )
    } else {
        format!("The bottleneck is `{name}`, which limits the output: it {time}.")
    };
    let mut sentences = vec![verdict];
    sentences.extend(describe_rivals(total, name));
    Some(sentences)
}

/// The sentence for a bottleneck with no servers, which goes by the share of its capacity that is
/// used. A path or a node has no results.
fn describe_saturation(
    name: &str,
    results: Option<&Figure>,
    saturation: f64,
    keeps_up: bool,
    loses_loads: bool,
) -> String {
    let kind = results.and_then(kind_of);
    let away = results.map_or(0.0, |results| results.mean_at("down"));
    let share = percent(saturation);
    let (state, remedy) = match kind {
        Some("buffer") => (
            format!("has loads dwelling in {share} of its places"),
            "A higher `capacity`",
        ),
        Some("belt") => (
            format!("carries {share} of what it can"),
            "More speed or a shorter pitch",
        ),
        Some("resource") if away >= MIN_STATE_SHARE => (
            format!(
                "is in demand {} and away {} of the time",
                percent(saturation - away),
                percent(away)
            ),
            "Another unit",
        ),
        Some("resource") => (format!("is in demand {share} of the time"), "Another unit"),
        Some("gate") => (
            format!("has a load waiting at it {share} of the time"),
            "Letting more through",
        ),
        None | Some("path" | "node" | "zone") => (
            format!("is taken up by vehicles {share} of the time"),
            "A higher `capacity`",
        ),
        Some(_) => (
            format!("is used to {share} of its capacity"),
            "More capacity",
        ),
    };
    if keeps_up && saturation <= 1.0 - SPARE_SHARE {
        format!("The arrivals limit the output. The nearest bottleneck is `{name}`, which {state}.")
    } else if saturation < 1.0 - MAX_STANDING_SHARE && kind != Some("gate") && !loses_loads {
        format!(
            "Nothing limits the output by itself. The nearest bottleneck is `{name}`, which {state}."
        )
    } else {
        format!(
            "The bottleneck is `{name}`, which limits the output: it {state}. {remedy} would help most."
        )
    }
}

/// A phrase such as `is working 60 % and down 40 % of the time`, without the rare states.
fn time_spent(results: &Figure) -> String {
    let working = if is_fleet(results) {
        "in use"
    } else {
        "working"
    };
    let mut phrases = vec![format!(
        "{working} {}",
        percent(results.mean_at("utilization"))
    )];
    for (path, state) in [
        ("in_setup", "setting up"),
        ("down", "down"),
        ("waiting", "waiting for a resource"),
        ("blocked", "blocked"),
        ("idle", "idle"),
        ("off_shift", "off shift"),
    ] {
        let share = results.mean_at(path);
        if share >= MIN_STATE_SHARE {
            phrases.push(format!("{state} {}", percent(share)));
        }
    }
    format!("is {} of the time", joined(phrases, "and"))
}

/// The sentence about a shifting bottleneck, if other elements are it for much of the time.
fn describe_rivals(total: &Figure, bottleneck: &str) -> Option<String> {
    let mut shares: Vec<(&str, f64)> = total
        .at("bottleneck_shares")?
        .fields()?
        .iter()
        .filter_map(|(name, share)| Some((&**name, share.estimate()?.mean)))
        .filter(|&(name, share)| share >= MIN_RIVAL_SHARE || name == bottleneck)
        .collect();
    shares.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    // Where saturation has overruled the active periods, their shares would only mislead.
    if shares.len() < 2 || shares[0].0 != bottleneck {
        return None;
    }
    let phrases = shares
        .iter()
        .map(|(name, share)| format!("`{name}` for {}", percent(*share)));
    Some(format!(
        "The bottleneck moves, though: it is {} of the time.",
        joined(phrases, "and")
    ))
}

fn kind_of(results: &Figure) -> Option<&str> {
    results.at("kind")?.text()
}

fn is_fleet(results: &Figure) -> bool {
    results.at("trips").is_some()
}

fn percent(share: f64) -> String {
    format!("{:.0} %", share * 100.0)
}
