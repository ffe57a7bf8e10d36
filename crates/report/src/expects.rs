//! Says how a model's `expect`s came out.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::show;
use diorama_study::{Figure, Verdict};

use crate::numbers::full_text;
use crate::text::{BAD, BOLD, GOOD, printable, styled};

/// The most `expect`s that are all listed. If there are more, those that pass are only counted.
const MAX_LISTED: usize = 20;

/// The block of a run's table, if there are `expect`s. With `show_all`, each one is listed.
pub(crate) fn block(verdicts: &[Verdict], show_all: bool) -> Option<String> {
    if verdicts.is_empty() {
        return None;
    }
    let count = verdicts.len();
    let passed = count_passed(verdicts);
    let mut text = format!("{}: {passed} of {count} passed\n", styled(BOLD, "Expect"));
    for verdict in verdicts {
        let condition = condition(verdict);
        if !verdict.passed {
            text += &format!("{} {condition} (line {})\n", styled(BAD, "✗"), verdict.line);
            for side in sides(verdict) {
                text += &format!("    {side}\n");
            }
        } else if show_all || count <= MAX_LISTED {
            text += &format!("{} {condition}\n", styled(GOOD, "✓"));
        }
    }
    Some(text)
}

/// An error for each `expect` that failed, which points at its source.
pub fn failures(verdicts: &[Verdict]) -> Vec<Diagnostic> {
    let failure = |verdict: &Verdict| {
        let sides = sides(verdict);
        let values = if sides.is_empty() {
            "this is false".to_owned()
        } else {
            sides.join(", and ")
        };
        Diagnostic::error(Code::Expect, format!("expected {}", condition(verdict)))
            .label(verdict.span, values)
    };
    verdicts
        .iter()
        .filter(|verdict| !verdict.passed)
        .map(failure)
        .collect()
}

pub(crate) fn count_passed(verdicts: &[Verdict]) -> usize {
    verdicts.iter().filter(|verdict| verdict.passed).count()
}

/// The text of an `expect`, on one line.
pub(crate) fn condition(verdict: &Verdict) -> String {
    on_one_line(&verdict.text)
}

/// Phrases that give the value of each side of the comparisons in a failed `expect`.
pub(crate) fn sides(verdict: &Verdict) -> Vec<String> {
    let mut phrases = Vec::new();
    for (text, figure) in &verdict.sides {
        let text = on_one_line(text);
        let value = full_text(figure);
        // A side that is its own value is left out, since `550/h is 550/h` says nothing.
        if *figure == Figure::Missing {
            phrases.push(format!(
                "{text} has no value: it is blank, or nothing was observed"
            ));
        } else if text.trim_matches('"') != value {
            phrases.push(format!("{text} is {value}"));
        }
    }
    phrases.extend(hidden_difference(verdict));
    phrases
}

/// A phrase with the difference of two sides that are not equal but are shown alike.
fn hidden_difference(verdict: &Verdict) -> Option<String> {
    let [(_, Figure::Number(left)), (_, Figure::Number(right))] = &verdict.sides[..] else {
        return None;
    };
    let shown = |si| show(si, left.scale.dimension());
    let is_hidden = left.mean != right.mean && shown(left.mean) == shown(right.mean);
    is_hidden.then(|| format!("they differ by {}", shown((left.mean - right.mean).abs())))
}

fn on_one_line(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    printable(&lines.join(" "))
}
