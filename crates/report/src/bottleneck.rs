//! Says in plain words what limits the output.

use diorama_base::diagnostic::joined;
use diorama_study::{Figure, StudyResult};

/// A model keeps up with its arrivals if it gets rid of this share of them,
const KEEPS_UP: f64 = 0.97;
/// and its bottleneck has this share of its time on shift to spare.
const SPARE: f64 = 0.02;
/// A bottleneck that stands for more than this share of its time on shift is held up by something else.
const HELD_UP: f64 = 0.5;
/// One that is blocked for more than this share does not limit the output alone.
const BLOCKED: f64 = 0.15;
/// Another candidate is named if it is the bottleneck for this share of the time.
const RIVAL: f64 = 0.15;

/// Nothing, for a model in which nothing ever worked, and that has no jam.
pub(super) fn sentences(findings: &StudyResult) -> Option<Vec<String>> {
    let sentences: Vec<_> = of_bottleneck(findings)
        .into_iter()
        .flatten()
        .chain(of_jam(findings))
        .collect();
    (!sentences.is_empty()).then_some(sentences)
}

/// Names the inlet that held loads back most.
fn of_jam(findings: &StudyResult) -> Option<String> {
    let takes_loads = |own: &Figure| {
        own.at("kind").and_then(Figure::text) == Some("inlet") && own.mean_at("wip.max") > 0.0
    };
    let inlets = findings
        .results
        .elements
        .iter()
        .filter(|(_, own)| takes_loads(own));
    let (name, blocked) = inlets
        .map(|(name, own)| (name, own.mean_at("blocked")))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    (blocked > BLOCKED).then(|| {
        format!(
            "Bodies back up to `{name}`, which has no room {} of the time.",
            percent(blocked)
        )
    })
}

fn of_bottleneck(findings: &StudyResult) -> Option<Vec<String>> {
    let elements = &findings.results.elements;
    let total = elements.get("total")?;
    let name = total.at("bottleneck")?.text()?;
    let left = total.mean_at("done") + total.mean_at("packed");
    let keeps_up = findings.is_paced && left >= KEEPS_UP * total.mean_at("created");
    let Some(own) = elements.get(name).filter(|own| own.at("idle").is_some()) else {
        return Some(vec![of_other_kind(
            name,
            elements.get(name),
            total.mean_at("bottleneck_saturation"),
            keeps_up,
        )]);
    };
    let on_shift = (1.0 - own.mean_at("off_shift")).max(f64::MIN_POSITIVE);
    let is_fleet = own.at("trips").is_some();
    let blocked = if is_fleet {
        0.0
    } else {
        own.mean_at("blocked")
    };
    let standing = (own.mean_at("idle") + own.mean_at("waiting") + blocked) / on_shift;

    let time = time_spent(own);
    if keeps_up && own.mean_at("idle") / on_shift >= SPARE {
        return Some(vec![format!(
            "The arrivals limit the output. The nearest bottleneck is `{name}`, which {time}."
        )]);
    }
    let verdict = if standing > HELD_UP {
        format!(
            "Nothing limits the output by itself. The nearest bottleneck is `{name}`, which {time}."
        )
    } else if blocked / on_shift > BLOCKED {
        format!(
            "The bottleneck is `{name}`, but what comes after it limits the output too: it {time}."
        )
    } else {
        format!("The bottleneck is `{name}`, which limits the output: it {time}.")
    };
    Some([verdict].into_iter().chain(rivals(total, name)).collect())
}

/// The finding for a belt, a buffer, a resource, a gate, a path or a node.
fn of_other_kind(name: &str, own: Option<&Figure>, saturation: f64, keeps_up: bool) -> String {
    let share = percent(saturation);
    let kind = own.and_then(|own| own.at("kind")?.text());
    let (state, remedy) = match kind {
        Some("buffer") => (
            format!("has loads dwelling in {share} of its places"),
            "A higher `capacity`",
        ),
        Some("belt") => (
            format!("carries {share} of what it can"),
            "More speed or a shorter pitch",
        ),
        Some("resource") => (format!("is in demand {share} of the time"), "Another unit"),
        Some("gate") => (
            format!("has a load waiting at it {share} of the time"),
            "Letting more through",
        ),
        _ => (
            format!("is taken up by vehicles {share} of the time"),
            "A higher `capacity`",
        ),
    };
    if keeps_up && saturation <= 1.0 - SPARE {
        format!("The arrivals limit the output. The nearest bottleneck is `{name}`, which {state}.")
    } else if saturation < 1.0 - HELD_UP && kind != Some("gate") {
        format!(
            "Nothing limits the output by itself. The nearest bottleneck is `{name}`, which {state}."
        )
    } else {
        format!(
            "The bottleneck is `{name}`, which limits the output: it {state}. {remedy} would help most."
        )
    }
}

/// `is working 60 % and down 40 % of the time`
fn time_spent(results: &Figure) -> String {
    let working = if results.at("trips").is_some() {
        "in use"
    } else {
        "working"
    };
    let states = [
        ("utilization", working),
        ("in_setup", "setting up"),
        ("down", "down"),
        ("waiting", "waiting for a resource"),
        ("blocked", "blocked"),
        ("idle", "idle"),
        ("off_shift", "off shift"),
    ];
    let notable = states
        .iter()
        .filter(|(path, _)| *path == "utilization" || results.mean_at(path) >= 0.05);
    let phrases = notable.map(|(path, word)| format!("{word} {}", percent(results.mean_at(path))));
    format!("is {} of the time", joined(phrases, "and"))
}

fn rivals(total: &Figure, bottleneck: &str) -> Option<String> {
    let shares = total.at("bottleneck_shares")?.fields()?;
    let shares = shares
        .iter()
        .filter_map(|(name, share)| Some((name, share.estimate()?.mean)));
    let mut shares: Vec<_> = shares
        .filter(|(name, share)| *share >= RIVAL || &***name == bottleneck)
        .collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let phrases = shares
        .iter()
        .map(|(name, share)| format!("`{name}` for {}", percent(*share)));
    // Where saturation has overruled the active periods, their shares would only mislead.
    (shares.len() > 1 && &**shares[0].0 == bottleneck).then(|| {
        format!(
            "The bottleneck moves, though: it is {} of the time.",
            joined(phrases, "and")
        )
    })
}

fn percent(share: f64) -> String {
    format!("{:.0} %", share * 100.0)
}
