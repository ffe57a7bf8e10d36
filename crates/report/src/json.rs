//! Results for a program, under the names that a model uses.

use std::sync::Arc;

use diorama_base::units::Dimension;
use diorama_study::{
    Estimate, Figure, Figures, Ranking, Results, Settings, Standing, StudyResult, Sweep, Variant,
    Verdict,
};
use serde_json::{Map, Value as Json, json};

use super::figures::fully;

const FORMAT: u32 = 1;

/// `warnings` are diagnostics in the shape that `check --json` gives.
pub fn run(findings: &StudyResult, warnings: Vec<Json>) -> String {
    let results = &findings.results;
    pretty(&object([
        ("format", FORMAT.into()),
        ("units", units()),
        ("run", settings(&results.run)),
        ("params", params(&findings.params)),
        ("results", record(&results.elements, Part::Mean)),
        ("reports", record(&results.reports, Part::Mean)),
        ("half_widths", half_widths(Some(results))),
        ("expects", findings.verdicts.iter().map(verdict).collect()),
        ("warnings", warnings.into()),
    ]))
}

pub fn sweep(sweep: &Sweep, ranking: &Ranking) -> String {
    let goal_name = goal_name(sweep);
    let variants = sweep.variants.iter().zip(&ranking.standings);
    pretty(&object([
        ("format", FORMAT.into()),
        ("units", units()),
        ("experiment", sweep.design.experiment.clone().into()),
        (
            "complete",
            (sweep.variants.len() == sweep.design.variant_count).into(),
        ),
        (
            "variants",
            variants
                .map(|(own, standing)| variant(own, standing, goal_name))
                .collect(),
        ),
        ("best", ranking.best.into()),
    ]))
}

/// Indented, and with a line end.
pub fn pretty(value: &impl serde::Serialize) -> String {
    // Only a map whose keys are not text can fail, and Diorama has none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// Unlike `json!`, this does not copy what it is given.
fn object<const N: usize>(fields: [(&str, Json); N]) -> Json {
    fields.into_iter().collect()
}

fn units() -> Json {
    json!({ "time": "s", "length": "m", "mass": "kg", "angle": "rad", "throughput": "1/h" })
}

fn settings(run: &Settings) -> Json {
    let duration = run.duration.map(number);
    let warmup = number(run.warmup);
    json!({ "duration": duration, "warmup": warmup, "seed": run.seed, "replications": run.replications })
}

fn verdict(verdict: &Verdict) -> Json {
    let mut json = json!({ "text": verdict.text, "line": verdict.line, "passed": verdict.passed });
    if !verdict.passed {
        json["sides"] = verdict
            .sides
            .iter()
            .map(|(text, side)| json!({ "text": text, "shown": fully(side) }))
            .collect();
    }
    json
}

fn variant(variant: &Variant, standing: &Standing, goal_name: &str) -> Json {
    let results = variant.results();
    let mut half_widths = half_widths(results);
    let is_replicated = results.is_some_and(|results| results.run.replications > 1);
    let half_width = |name: &str, own: &Figure| {
        Json::from(figure(name, own, Part::HalfWidth).filter(|_| is_replicated))
    };
    half_widths["goal"] = half_width(goal_name, &standing.goal);
    half_widths["difference"] = half_width(goal_name, &standing.difference);
    let side = |(text, own): (&Arc<str>, &Figure)| {
        let name = result_name(text);
        json!({ "text": text, "value": figure(name, own, Part::Mean), "half_width": half_width(name, own) })
    };
    object([
        ("params", params(&variant.params)),
        ("run", results.map(|results| settings(&results.run)).into()),
        (
            "results",
            results.map_or_else(
                || json!({}),
                |results| record(&results.elements, Part::Mean),
            ),
        ),
        (
            "reports",
            results.map_or_else(|| json!({}), |results| record(&results.reports, Part::Mean)),
        ),
        ("half_widths", half_widths),
        ("goal", figure(goal_name, &standing.goal, Part::Mean).into()),
        (
            "difference",
            figure(goal_name, &standing.difference, Part::Mean).into(),
        ),
        ("feasible", variant.is_feasible().into()),
        ("undecided", variant.is_undecided().into()),
        (
            "sides",
            variant
                .run()
                .into_iter()
                .flat_map(|run| &run.sides)
                .map(side)
                .collect(),
        ),
        ("tied", standing.tied.into()),
        ("error", variant.error().into()),
        ("warnings", variant.warnings.clone().into()),
    ])
}

/// Empty, unless there were several replications.
fn half_widths(results: Option<&Results>) -> Json {
    let results = results.filter(|results| results.run.replications > 1);
    let of = |figures: Option<&Figures>| {
        figures.map_or_else(|| json!({}), |figures| record(figures, Part::HalfWidth))
    };
    object([
        ("results", of(results.map(|all| &all.elements))),
        ("reports", of(results.map(|all| &all.reports))),
    ])
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Mean,
    HalfWidth,
}

fn params(params: &Figures) -> Json {
    params
        .iter()
        .map(|(name, param)| (&**name, figure("", param, Part::Mean)))
        .collect()
}

fn record(figures: &Figures, part: Part) -> Json {
    let fields = figures
        .iter()
        .filter_map(|(name, own)| Some((name.to_string(), figure(name, own, part)?)));
    Json::Object(fields.collect::<Map<_, _>>())
}

/// Text and truth have no half-width.
fn figure(name: &str, own: &Figure, part: Part) -> Option<Json> {
    Some(match (own, part) {
        (Figure::Missing, _) => Json::Null,
        (Figure::Number(estimate), Part::Mean) => number(estimate.mean * factor(name, estimate)),
        // An extreme has no interval, but format 1 has a number here.
        (Figure::Number(estimate), Part::HalfWidth) if estimate.is_extreme => 0.into(),
        (Figure::Number(estimate), Part::HalfWidth) => estimate
            .half_width
            .map(|half_width| number(half_width * factor(name, estimate)))
            .into(),
        (Figure::List(items), _) => items.iter().map(|item| figure(name, item, part)).collect(),
        (Figure::Record(fields), _) => record(fields, part),
        (Figure::Text(text), Part::Mean) => text.as_str().into(),
        (Figure::Truth(truth), Part::Mean) => (*truth).into(),
        (Figure::Text(_) | Figure::Truth(_), Part::HalfWidth) => return None,
    })
}

/// From SI to what programs get: a rate named `throughput` is per hour.
pub fn factor(name: &str, estimate: &Estimate) -> f64 {
    if name == "throughput" && estimate.scale.dimension() == Dimension::RATE {
        3600.0
    } else {
        1.0
    }
}

pub(super) fn goal_name(sweep: &Sweep) -> &str {
    sweep
        .design
        .goal
        .as_ref()
        .map_or("", |goal| result_name(&goal.text))
}

/// A formula that is one result has that result's name, and so its unit.
pub(super) fn result_name(formula: &str) -> &str {
    if formula.contains(['+', '-', '*', '/', '^', '(']) {
        ""
    } else {
        formula.rsplit('.').next().unwrap_or_default()
    }
}

/// Rounded to 6 decimals, or to 6 significant digits where that is finer. A whole number has no point.
pub(super) fn number(exact: f64) -> Json {
    let text = if exact.abs() < 0.1 {
        format!("{exact:.5e}")
    } else {
        format!("{exact:.6}")
    };
    match text.parse::<f64>().unwrap_or(exact) {
        whole if whole.fract() == 0.0 && whole.abs() < 9e15 => (whole as i64).into(),
        rounded => rounded.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_keep_six_decimals_or_six_digits() {
        let shown = [
            28800.0,
            -0.0,
            1_234.567_890_12,
            1.0 / 3.0,
            0.012_345_678,
            2.999_999_9,
        ]
        .map(|x| number(x).to_string());
        assert_eq!(
            shown,
            ["28800", "0", "1234.56789", "0.333333", "0.0123457", "3"]
        );
    }
}
