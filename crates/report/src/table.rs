//! The results of a run, for a person at a terminal.

use diorama_base::units::show_number;
use diorama_study::{Figure, Figures, Results, Settings, StudyResult};

use super::figures::{Reading, assignments, briefly, span};
use super::grid::{Cell, Grid, Tone};
use super::headline::{Headline, headlines};
use super::sections::Block;
use super::text::{BOLD, FAINT, NOTABLE, counted, flowed, paragraph, printable, styled};
use super::{bottleneck, expects, growth, sections};

pub(super) const INTERVALS: &str = "Percentiles and extremes are of all replications, the rest are means; ± gives the 95 % interval.";

/// With ANSI colours. A long list of elements is cut to those that matter most, unless `all` are wanted.
pub fn render(name: &str, findings: &StudyResult, all: bool) -> String {
    let results = &findings.results;
    let mut head = styled(BOLD, &printable(name));
    head +=
        &description(findings).map_or("\n".to_owned(), |description| format!(": {description}\n"));
    if !findings.params.is_empty() {
        head += &flowed(
            assignments(&findings.params).iter().map(String::as_str),
            ", ",
        );
    }
    if results.run.replications > 1 {
        head += &(styled(FAINT, INTERVALS) + "\n");
    }
    let mut blocks = vec![head];
    blocks.extend(alert(&growth::sentences(findings)));
    blocks.extend(summary(results));
    blocks.extend(sections::blocks(results, all).map(block));
    blocks.extend(listing("Report", &results.reports).map(|grid| grid.render()));
    blocks.extend(expects::block(&findings.verdicts, all));
    blocks.extend(bottleneck::sentences(findings).map(paragraph));
    if blocks.len() == 1 && findings.things > 0 {
        blocks.push(
            "The scene has no `report` and no `expect`. To look at it, use `diorama view`, `--report` or `--export`.\n"
                .into(),
        );
    } else if blocks.len() == 1 {
        blocks.push(
            "There is nothing to show: the model has no elements with results, no `report` and no `expect`.\n".into(),
        );
    }
    blocks.join("\n")
}

/// What was run. Nothing, for a model that only calculates.
pub(super) fn description(
    StudyResult {
        results, things, ..
    }: &StudyResult,
) -> Option<String> {
    let scene = counted(*things, "thing");
    match (results.total(), results.run.duration) {
        (Some(total), _) => Some(settings(&results.run, Some(total))),
        (None, _) if results.elements.len() > 1 => {
            Some(settings(&results.run, results.elements.get("total")))
        }
        (None, _) if *things == 0 => None,
        (None, Some(_)) => Some(format!("{scene} for {}", settings(&results.run, None))),
        (None, None) => Some(format!("{scene} at time 0, seed {}", results.run.seed)),
    }
}

/// `8 h after a warm-up of 30 min, 10 replications, seed 1`
pub(super) fn settings(run: &Settings, total: Option<&Figure>) -> String {
    let mut text = match (run.duration, total) {
        (Some(duration), _) => span(duration),
        (None, Some(total)) => format!("{} until empty", briefly(total.at("elapsed"))),
        (None, None) => "until empty".to_owned(),
    };
    match (run.warmup > 0.0, run.warmup_is_auto) {
        (true, false) => text += &format!(" after a warm-up of {}", span(run.warmup)),
        (true, true) => text += &format!(" after an automatic warm-up of {}", span(run.warmup)),
        (false, true) => text += ", which needed no warm-up",
        (false, false) => {}
    }
    text += &format!(", {}", counted(run.replications as usize, "replication"));
    if let Some(share) = run.precision {
        text += &format!(" for a precision of {} %", show_number(share * 100.0, 3));
    }
    text + &format!(", seed {}", run.seed)
}

fn summary(results: &Results) -> Option<String> {
    let headlines: Vec<Headline> = headlines(results).into_iter().flatten().collect();
    let mut grid = Grid::default();
    grid.push(
        "",
        headlines
            .iter()
            .map(|headline| Cell::Text(headline.name.clone(), Tone::Strong)),
    );
    grid.push(
        "",
        headlines
            .iter()
            .map(|headline| as_text(Cell::of(headline.figure, Reading::brief))),
    );
    grid.push(
        "",
        headlines
            .iter()
            .map(|headline| Cell::Text(headline.detail.clone(), Tone::Faint)),
    );
    (!headlines.is_empty()).then(|| grid.render())
}

/// The first sentence stands out.
fn alert(sentences: &[String]) -> Option<String> {
    let (first, rest) = sentences.split_first()?;
    Some(styled(NOTABLE.bold(), &printable(first)) + "\n" + &paragraph(rest.iter().cloned()))
}

/// Figures of different kinds gain nothing from being lined up.
fn as_text(cell: Cell) -> Cell {
    if let Cell::Number(reading) = cell {
        Cell::plain(reading.to_string())
    } else {
        cell
    }
}

fn block(
    Block {
        grid,
        kept,
        left_out,
        ..
    }: Block,
) -> String {
    let note = || {
        styled(
            FAINT,
            &format!("These are the {kept}. `--all` shows {left_out} more."),
        ) + "\n"
    };
    grid.render() + &if left_out > 0 { note() } else { String::new() }
}

/// A row for each name and its figure.
pub(super) fn listing(heading: &str, figures: &Figures) -> Option<Grid> {
    let mut grid = Grid::default();
    grid.push(
        heading,
        figures.keys().map(|name| Cell::plain(printable(name))),
    );
    grid.push(
        "value",
        figures
            .values()
            .map(|figure| as_text(Cell::of(Some(figure), Reading::full))),
    );
    (!figures.is_empty()).then_some(grid)
}
