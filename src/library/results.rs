//! The results of a run, by the names that a model uses.

use std::fmt;

use diorama_report::{csv, diagnostics, expects, json, table};
use diorama_study::{Figure, Figures, StudyResult};

use super::{Model, Problem};

/// What a run found. It prints as the table of `diorama run`.
///
/// A result is named as an `expect` names it: `pack.wait.mean`, `s[3].utilization`,
/// `total.throughput`, or `cost` for a `report`. Numbers are in SI, but a result named `throughput`
/// is per hour. A `percentile` or `share_within` that the model takes goes by its percent or its
/// limit: `pack.wait.percentile[90]`, `pack.wait.share_within[20]`.
#[derive(Clone, Debug)]
pub struct Results {
    /// The name of the model's file, for the title of the table.
    name: String,
    study_result: StudyResult,
    failures: Vec<Problem>,
    warnings: Vec<Problem>,
    warnings_as_json: Vec<serde_json::Value>,
}

impl Results {
    pub(super) fn new(model: &Model, study_result: StudyResult) -> Results {
        let Model {
            project, sources, ..
        } = model;
        let warnings = [model.warnings.as_slice(), &study_result.warnings].concat();
        Results {
            name: project.name(),
            failures: Problem::all(sources, &expects::failures(&study_result.verdicts)),
            warnings: Problem::all(sources, &warnings),
            warnings_as_json: warnings
                .iter()
                .map(|warning| diagnostics::lsp_json(sources, &project.path, warning))
                .collect(),
            study_result,
        }
    }

    /// A result's mean over the replications; a percentile, `sd`, `share_within`, minimum or maximum
    /// is that of all of them together.
    ///
    /// There is none for a statistic of no observations, or an unknown name.
    pub fn number(&self, name: &str) -> Option<f64> {
        let estimate = self.find(name)?.estimate()?;
        Some(estimate.mean * json::factor(last_part(name), estimate))
    }

    /// Half the width of a result's 95 % confidence interval. It takes two replications or more. A
    /// minimum or a maximum has none, nor has a time while `total.is_growing`.
    pub fn half_width(&self, name: &str) -> Option<f64> {
        let estimate = self.find(name)?.estimate()?;
        Some(estimate.half_width? * json::factor(last_part(name), estimate))
    }

    /// A result that is text or a name, such as `total.bottleneck`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.find(name)?.text()
    }

    /// A result that is true or false, such as `total.is_growing`.
    pub fn truth(&self, name: &str) -> Option<bool> {
        if let Figure::Truth(truth) = self.find(name)? {
            Some(*truth)
        } else {
            None
        }
    }

    /// How many replications were run.
    pub fn replications(&self) -> u32 {
        self.study_result.results.run.replications
    }

    /// Whether every `expect` holds.
    pub fn passed(&self) -> bool {
        self.study_result.passed()
    }

    /// The `expect`s that do not hold.
    pub fn failures(&self) -> &[Problem] {
        &self.failures
    }

    /// The warnings of the model and of the run.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// What `diorama run --json` prints.
    pub fn to_json(&self) -> String {
        json::run(&self.study_result, self.warnings_as_json.clone())
    }

    /// What `diorama run --csv` prints.
    pub fn to_csv(&self) -> String {
        csv::run(&self.study_result)
    }

    fn find(&self, name: &str) -> Option<&Figure> {
        let results = &self.study_result.results;
        in_record(&results.elements, name).or_else(|| in_record(&results.reports, name))
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        anstream::adapter::strip_str(&table::render(&self.name, &self.study_result, false)).fmt(f)
    }
}

/// The last name of a dotted path, which decides the unit of a result.
fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Looks a path up in a record. The name of an element may itself hold dots and brackets, so every
/// place where it could end is tried.
fn in_record<'a>(figures: &'a Figures, path: &str) -> Option<&'a Figure> {
    let mut ends = path
        .match_indices(['.', '['])
        .map(|(end, _)| end)
        .chain([path.len()]);
    ends.find_map(|end| within(figures.get(&path[..end])?, &path[end..]))
}

/// Follows the rest of a path, which is empty or starts with `.` or `[`, into a figure.
fn within<'a>(figure: &'a Figure, rest: &str) -> Option<&'a Figure> {
    if rest.is_empty() {
        return Some(figure);
    }
    let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    match (figure, subscript) {
        (Figure::Record(fields), None) => in_record(fields, rest.strip_prefix('.')?),
        (Figure::Record(fields), Some((key, rest))) => {
            within(fields.get(key.trim_matches('"'))?, rest)
        }
        (Figure::List(items), Some((index, rest))) => {
            within(items.get(index.parse::<usize>().ok()?)?, rest)
        }
        _ => None,
    }
}
