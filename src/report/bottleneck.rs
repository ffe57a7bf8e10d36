//! Says in plain words what limits the output.

use crate::diagnostic::joined;
use crate::study::{Figure, Findings};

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

/// Nothing, for a model with no station or fleet that ever worked, and no jam.
pub(super) fn sentences(findings: &Findings) -> Option<Vec<String>> {
    let sentences: Vec<_> = of_bottleneck(findings).into_iter().flatten().chain(of_jam(findings)).collect();
    (!sentences.is_empty()).then_some(sentences)
}

/// Names the inlet that held loads back most.
fn of_jam(findings: &Findings) -> Option<String> {
    let takes_loads =
        |own: &Figure| own.at("kind").and_then(Figure::text) == Some("inlet") && own.mean_at("wip.max") > 0.0;
    let inlets = findings.results.elements.iter().filter(|(_, own)| takes_loads(own));
    let (name, blocked) =
        inlets.map(|(name, own)| (name, own.mean_at("blocked"))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (blocked > BLOCKED)
        .then(|| format!("Bodies back up to `{name}`, which has no room {} of the time.", percent(blocked)))
}

fn of_bottleneck(findings: &Findings) -> Option<Vec<String>> {
    let elements = &findings.results.elements;
    let total = elements.get("total")?;
    let name = total.at("bottleneck")?.text()?;
    let own = elements.get(name)?;
    let on_shift = (1.0 - own.mean_at("off_shift")).max(f64::MIN_POSITIVE);
    let is_fleet = own.at("trips").is_some();
    let blocked = if is_fleet { 0.0 } else { own.mean_at("blocked") };
    let standing = (own.mean_at("idle") + own.mean_at("waiting") + blocked) / on_shift;

    let left = total.mean_at("done") + total.mean_at("packed");
    let keeps_up = findings.is_paced && left >= KEEPS_UP * total.mean_at("created");
    let time = time_spent(own);
    if keeps_up && own.mean_at("idle") / on_shift >= SPARE {
        return Some(vec![format!("The arrivals limit the output. The nearest bottleneck is `{name}`, which {time}.")]);
    }
    let verdict = if standing > HELD_UP {
        format!("No station or fleet limits the output by itself. The nearest bottleneck is `{name}`, which {time}.")
    } else if blocked / on_shift > BLOCKED {
        format!("The bottleneck is `{name}`, but what comes after it limits the output too: it {time}.")
    } else {
        format!("The bottleneck is `{name}`, which limits the output: it {time}.")
    };
    Some([verdict].into_iter().chain(rivals(total, name)).collect())
}

/// `is working 60 % and down 40 % of the time`
fn time_spent(results: &Figure) -> String {
    let working = if results.at("trips").is_some() { "in use" } else { "working" };
    let states = [
        ("utilization", working),
        ("in_setup", "setting up"),
        ("down", "down"),
        ("waiting", "waiting for a resource"),
        ("blocked", "blocked"),
        ("idle", "idle"),
        ("off_shift", "off shift"),
    ];
    let notable = states.iter().filter(|(path, _)| *path == "utilization" || results.mean_at(path) >= 0.05);
    let phrases = notable.map(|(path, word)| format!("{word} {}", percent(results.mean_at(path))));
    format!("is {} of the time", joined(phrases, "and"))
}

fn rivals(total: &Figure, bottleneck: &str) -> Option<String> {
    let shares = total.at("bottleneck_shares")?.fields()?;
    let shares = shares.iter().filter_map(|(name, share)| Some((name, share.estimate()?.mean)));
    let mut shares: Vec<_> = shares.filter(|(name, share)| *share >= RIVAL || &***name == bottleneck).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let phrases = shares.iter().map(|(name, share)| format!("`{name}` for {}", percent(*share)));
    (shares.len() > 1).then(|| format!("The bottleneck moves, though: it is {} of the time.", joined(phrases, "and")))
}

fn percent(share: f64) -> String {
    format!("{:.0} %", share * 100.0)
}
