//! Results as JSON for a program, under the names that a model uses.

use std::io::{self, BufWriter, Write};

use diorama_base::units::Dimension;
use diorama_study::{
    Estimate, Figure, Figures, Ranking, Results, Settings, Standing, StudyResult, Sweep, Variant,
    Verdict,
};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};

use crate::numbers::full_text;

/// The version of the JSON's layout. Users store these files, so it must stay readable.
const FORMAT: u32 = 1;

/// The JSON of a run. `warnings` are diagnostics in the shape that `check --json` gives.
pub fn run(study: &StudyResult, warnings: Vec<Json>) -> String {
    let results = &study.results;
    let replicated = Some(results).filter(|results| results.run.replications > 1);
    let none = Figures::default();
    let half_widths = |figures| Record(figures, Statistic::HalfWidth);
    pretty(&Run {
        format: FORMAT,
        units: units(),
        run: settings(&results.run),
        params: params(&study.params),
        results: Record(&results.elements, Statistic::Mean),
        reports: Record(&results.reports, Statistic::Mean),
        half_widths: HalfWidths {
            results: half_widths(replicated.map_or(&none, |results| &results.elements)),
            reports: half_widths(replicated.map_or(&none, |results| &results.reports)),
        },
        expects: study.verdicts.iter().map(verdict).collect(),
        warnings,
    })
}

/// The layout of a run. The figures, of which a large model has many, are written from where they
/// are.
#[derive(serde::Serialize)]
struct Run<'a> {
    format: u32,
    units: Json,
    run: Json,
    params: Json,
    results: Record<'a>,
    reports: Record<'a>,
    half_widths: HalfWidths<'a>,
    expects: Json,
    warnings: Vec<Json>,
}

#[derive(serde::Serialize)]
struct HalfWidths<'a> {
    results: Record<'a>,
    reports: Record<'a>,
}

/// Writes the JSON of a sweep. It is made variant by variant, since the whole may not fit into
/// memory.
pub fn sweep(sweep: &Sweep, ranking: &Ranking, output: &mut dyn Write) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    let mut serializer = serde_json::Serializer::pretty(&mut output);
    let mut fields = serializer.serialize_map(None)?;
    let is_complete = sweep.variants.len() == sweep.design.variant_count;
    fields.serialize_entry("format", &FORMAT)?;
    fields.serialize_entry("units", &units())?;
    fields.serialize_entry("experiment", &sweep.design.experiment)?;
    fields.serialize_entry("complete", &is_complete)?;
    fields.serialize_entry("variants", &Variants { sweep, ranking })?;
    fields.serialize_entry("best", &ranking.best)?;
    fields.end()?;
    output.write_all(b"\n")?;
    output.flush()
}

/// The list of a sweep's variants.
struct Variants<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
}

impl Serialize for Variants<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let goal_name = goal_name(self.sweep);
        let ranked = self.sweep.variants.iter().zip(&self.ranking.standings);
        serializer.collect_seq(ranked.map(|(one, standing)| variant(one, standing, goal_name)))
    }
}

/// Any value as indented JSON, with a line end.
pub fn pretty(value: &impl Serialize) -> String {
    // Only a map whose keys are not text can fail, and Diorama has none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// An object with these fields. Unlike `json!`, this does not copy them.
fn object<const N: usize>(fields: [(&str, Json); N]) -> Json {
    fields.into_iter().collect()
}

fn units() -> Json {
    json!({ "time": "s", "length": "m", "mass": "kg", "angle": "rad", "throughput": "1/h" })
}

fn settings(run: &Settings) -> Json {
    let mut settings = json!({
        "duration": run.duration.map(number),
        "warmup": number(run.warmup),
        "seed": run.seed,
        "replications": run.replications,
    });
    if let Some(until) = &run.until {
        settings["until"] = until.as_str().into();
    }
    settings
}

fn verdict(verdict: &Verdict) -> Json {
    let mut json = json!({ "text": verdict.text, "line": verdict.line, "passed": verdict.passed });
    if !verdict.passed {
        json["sides"] = verdict
            .sides
            .iter()
            .map(|(text, side)| json!({ "text": text, "shown": full_text(side) }))
            .collect();
    }
    json
}

fn variant(variant: &Variant, standing: &Standing, goal_name: &str) -> Json {
    let results = variant.results();
    let results = results.as_ref();
    let is_replicated = results.is_some_and(|results| results.run.replications > 1);
    let mean = |name: &str, value: &Figure| figure(name, value, Statistic::Mean);
    let half_width = |name: &str, value: &Figure| {
        if is_replicated {
            figure(name, value, Statistic::HalfWidth)
        } else {
            Json::Null
        }
    };
    let mut half_widths = half_widths(results);
    half_widths["goal"] = half_width(goal_name, &standing.goal);
    half_widths["difference"] = half_width(goal_name, &standing.difference);

    let mut sides = Vec::new();
    for (text, side) in variant.run().into_iter().flat_map(|run| &run.sides) {
        let name = result_name(text);
        sides.push(json!({
            "text": text,
            "value": mean(name, side),
            "half_width": half_width(name, side),
        }));
    }
    let [elements, reports] = elements_and_reports(results, Statistic::Mean);
    object([
        ("params", params(&variant.params)),
        ("run", results.map(|results| settings(&results.run)).into()),
        ("results", elements),
        ("reports", reports),
        ("half_widths", half_widths),
        ("goal", mean(goal_name, &standing.goal)),
        ("difference", mean(goal_name, &standing.difference)),
        ("feasible", variant.is_feasible().into()),
        ("undecided", variant.is_undecided().into()),
        ("sides", sides.into()),
        ("tied", standing.tied.into()),
        ("error", variant.error().into()),
        ("warnings", variant.warnings.clone().into()),
    ])
}

/// The half-widths of the results and the reports, which are empty after just one replication.
fn half_widths(results: Option<&Results>) -> Json {
    let replicated = results.filter(|results| results.run.replications > 1);
    let [elements, reports] = elements_and_reports(replicated, Statistic::HalfWidth);
    object([("results", elements), ("reports", reports)])
}

/// An object for the elements' results and one for the reports. With no results, both are empty.
fn elements_and_reports(results: Option<&Results>, statistic: Statistic) -> [Json; 2] {
    match results {
        Some(results) => [&results.elements, &results.reports].map(|all| record(all, statistic)),
        None => [json!({}), json!({})],
    }
}

/// Which number of an estimate is written.
#[derive(Clone, Copy)]
enum Statistic {
    Mean,
    HalfWidth,
}

/// The params, which are in SI whatever their names.
fn params(params: &Figures) -> Json {
    params
        .iter()
        .map(|(name, param)| (&**name, figure("", param, Statistic::Mean)))
        .collect()
}

fn record(figures: &Figures, statistic: Statistic) -> Json {
    json!(Record(figures, statistic))
}

/// A statistic of the figure with this name.
fn figure(name: &str, value: &Figure, statistic: Statistic) -> Json {
    json!(Named(name, value, statistic))
}

/// A statistic of each of some figures, as an object. It leaves out the half-width of a text or a
/// truth.
struct Record<'a>(&'a Figures, Statistic);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Record(figures, statistic) = *self;
        let has_statistic = |figure: &Figure| {
            matches!(statistic, Statistic::Mean)
                || !matches!(figure, Figure::Text(_) | Figure::Truth(_))
        };
        let fields = figures.iter().filter(|(_, figure)| has_statistic(figure));
        serializer.collect_map(fields.map(|(name, figure)| (name, Named(name, figure, statistic))))
    }
}

/// A statistic of a figure, whose name decides its unit.
struct Named<'a>(&'a str, &'a Figure, Statistic);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Named(name, figure, statistic) = *self;
        match (figure, statistic) {
            (Figure::Number(estimate), Statistic::Mean) => {
                number(estimate.mean * factor(name, estimate)).serialize(serializer)
            }
            // An extreme has no interval, but format 1 has a number here.
            (Figure::Number(estimate), Statistic::HalfWidth) if estimate.is_extreme => {
                serializer.serialize_u8(0)
            }
            (Figure::Number(estimate), Statistic::HalfWidth) => estimate
                .half_width
                .map(|half_width| number(half_width * factor(name, estimate)))
                .serialize(serializer),
            (Figure::List(items), _) => {
                serializer.collect_seq(items.iter().map(|item| Named(name, item, statistic)))
            }
            (Figure::Record(fields), _) => Record(fields, statistic).serialize(serializer),
            (Figure::Text(text), Statistic::Mean) => serializer.serialize_str(text),
            (Figure::Truth(truth), Statistic::Mean) => serializer.serialize_bool(*truth),
            (Figure::Missing | Figure::Text(_) | Figure::Truth(_), _) => {
                serializer.serialize_none()
            }
        }
    }
}

/// The factor from SI to the unit that programs get: a rate named `throughput` is per hour.
pub fn factor(name: &str, estimate: &Estimate) -> f64 {
    if name == "throughput" && estimate.scale.dimension() == Dimension::RATE {
        3600.0
    } else {
        1.0
    }
}

/// The [`result_name`] of a sweep's goal.
pub(crate) fn goal_name(sweep: &Sweep) -> &str {
    let goal = sweep.design.goal.as_ref();
    goal.map_or("", |goal| result_name(&goal.text))
}

/// The name that decides a formula's unit: that of the result if it is just one, and else none.
pub(crate) fn result_name(formula: &str) -> &str {
    if formula.contains(['+', '-', '*', '/', '^', '(']) {
        ""
    } else {
        formula.rsplit('.').next().unwrap_or_default()
    }
}

/// A number rounded to 6 decimals, or to 6 significant digits where that is finer. A whole number
/// has no point.
pub(crate) fn number(exact: f64) -> Json {
    let rounded = rounded_by_scaling(exact).unwrap_or_else(|| rounded_by_printing(exact));
    if rounded.fract() == 0.0 && rounded.abs() < 9e15 {
        (rounded as i64).into()
    } else {
        rounded.into()
    }
}

fn rounded_by_printing(exact: f64) -> f64 {
    let text = if exact.abs() < 0.1 {
        format!("{exact:.5e}")
    } else {
        format!("{exact:.6}")
    };
    text.parse().unwrap_or(exact)
}

/// The same as [`rounded_by_printing`], ten times as fast. `None` where the error of scaling could
/// change a digit.
fn rounded_by_scaling(exact: f64) -> Option<f64> {
    if exact == exact as i64 as f64 {
        return Some(exact);
    }
    // Powers of ten are exact up to 10²².
    let mut scale = 1e6;
    while exact.abs() * scale < 1e5 && scale < 1e22 {
        scale *= 10.0;
    }
    let scaled = exact * scale;
    let digits = scaled.round();
    let is_sure = (1e5..1e12).contains(&scaled.abs()) && (scaled - digits).abs() < 0.499;
    is_sure.then(|| digits / scale)
}

#[cfg(test)]
mod tests {
    use super::{number, rounded_by_printing, rounded_by_scaling};

    #[test]
    fn scaling_rounds_as_printing_does() {
        let mut scaled = 0;
        let mut state = 1_u64;
        for exponent in -20..12 {
            for _ in 0..300 {
                state = state
                    .wrapping_mul(6_364_136_223_846_793_005)
                    .wrapping_add(1);
                let digits = (state >> 33) % 900_000 + 100_000;
                // Anywhere, on a tie, and at a power of ten.
                for text in [
                    format!("0.{digits}{}e{exponent}", state >> 40),
                    format!("-0.{digits}5e{exponent}"),
                    format!("{digits}.0000005"),
                    format!("0.9999999999999999e{exponent}"),
                ] {
                    let exact: f64 = text.parse().unwrap();
                    if let Some(rounded) = rounded_by_scaling(exact) {
                        assert_eq!(rounded, rounded_by_printing(exact), "{text}");
                        scaled += 1;
                    }
                }
            }
        }
        assert!(scaled > 10_000, "{scaled}");
    }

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
