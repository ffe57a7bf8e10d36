//! How a model's `expect`s came out.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::show;
use diorama_study::{Figure, Verdict};

use super::figures::fully;
use super::text::{BAD, BOLD, GOOD, printable, styled};

/// With more than so many, those that hold are only counted.
const MAX_LISTED: usize = 20;

/// For the table of a run.
pub(super) fn block(verdicts: &[Verdict], all: bool) -> Option<String> {
    let passed = verdicts.iter().filter(|verdict| verdict.passed).count();
    let mut text = format!(
        "{}: {passed} of {} passed\n",
        styled(BOLD, "Expect"),
        verdicts.len()
    );
    for verdict in verdicts {
        if !verdict.passed {
            text += &format!(
                "{} {} (line {})\n",
                styled(BAD, "✗"),
                condition(verdict),
                verdict.line
            );
            text.extend(sides(verdict).iter().map(|side| format!("    {side}\n")));
        } else if all || verdicts.len() <= MAX_LISTED {
            text += &format!("{} {}\n", styled(GOOD, "✓"), condition(verdict));
        }
    }
    (!verdicts.is_empty()).then_some(text)
}

/// Each one that failed, pointing at its source.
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

pub(super) fn condition(verdict: &Verdict) -> String {
    on_one_line(&verdict.text)
}

pub(super) fn sides(verdict: &Verdict) -> Vec<String> {
    let side = |(text, figure): &(String, Figure)| {
        let text = on_one_line(text);
        let value = fully(figure);
        match figure {
            Figure::Missing => Some(format!(
                "{text} has no value: it is blank, or nothing was observed"
            )),
            // `550/h is 550/h` says nothing.
            _ if text.trim_matches('"') == value => None,
            _ => Some(format!("{text} is {value}")),
        }
    };
    verdict
        .sides
        .iter()
        .filter_map(side)
        .chain(hidden_difference(verdict))
        .collect()
}

/// For two numbers that are shown alike.
fn hidden_difference(verdict: &Verdict) -> Option<String> {
    let [(_, Figure::Number(left)), (_, Figure::Number(right))] = &verdict.sides[..] else {
        return None;
    };
    let shown = |si| show(si, left.scale.dimension());
    let is_hidden = left.mean != right.mean && shown(left.mean) == shown(right.mean);
    is_hidden.then(|| format!("they differ by {}", shown((left.mean - right.mean).abs())))
}

fn on_one_line(text: &str) -> String {
    printable(&text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
