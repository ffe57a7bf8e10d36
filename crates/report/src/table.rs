//! The results of a run, for a person at a terminal.

use diorama_base::units::show_number;
use diorama_study::{Figure, Figures, Results, Settings, StudyResult};

use crate::grid::{Cell, Grid, Tone};
use crate::headline::Headlines;
use crate::numbers::{NumberText, assignments, brief_text, duration_text};
use crate::sections::Block;
use crate::text::{BOLD, FAINT, NOTABLE, counted, paragraph, printable, styled, wrapped};
use crate::{bottleneck, expects, growth, samples, sections};

/// The note on how to read the figures of several replications.
pub(crate) const INTERVALS_NOTE: &str = "Percentiles and extremes are of all replications, the rest are means; ± gives the 95 % interval.";

/// The results of the model with this name, with ANSI colours. Unless `show_all` is set, a long
/// list of elements is cut to those that matter most.
pub fn render(name: &str, study: &StudyResult, show_all: bool) -> String {
    let results = &study.results;
    let mut blocks = vec![header(name, study)];
    blocks.extend(alert(&growth::sentences(study)));
    blocks.extend(headline(results));
    blocks.extend(sections::blocks(results, show_all).iter().map(render_block));
    blocks.extend(
        samples::block(&study.samples, show_all)
            .as_ref()
            .map(render_block),
    );
    blocks.extend(listing("Report", &results.reports).map(|grid| grid.render()));
    blocks.extend(expects::block(&study.verdicts, show_all));
    let bottleneck = bottleneck::sentences(study);
    if !bottleneck.is_empty() {
        blocks.push(paragraph(bottleneck));
    }
    if blocks.len() == 1 {
        let advice = if study.things > 0 {
            "The scene has no `report` and no `expect`. To look at it, use `diorama view`, `--report` or `--export`.\n"
        } else {
            "There is nothing to show: the model has no elements with results, no `report` and no `expect`.\n"
        };
        blocks.push(advice.to_owned());
    }
    blocks.join("\n")
}

/// The lines with the model's name, how it was run, and its params.
fn header(name: &str, study: &StudyResult) -> String {
    let mut text = styled(BOLD, &printable(name));
    if let Some(description) = describe_run(study) {
        text += &format!(": {description}");
    }
    text += "\n";
    if !study.params.is_empty() {
        let params = assignments(&study.params);
        text += &wrapped(params.iter().map(String::as_str), ", ");
    }
    if study.results.run.replications > 1 {
        text += &styled(FAINT, INTERVALS_NOTE);
        text += "\n";
    }
    text
}

/// A phrase that says what was run, or `None` for a model that only calculates.
pub(crate) fn describe_run(study: &StudyResult) -> Option<String> {
    let results = &study.results;
    let run = &results.run;
    if results.total().is_some() || results.elements.len() > 1 {
        return Some(describe_settings(run, results.elements.get("total")));
    }
    if study.things == 0 {
        return None;
    }
    let scene = counted(study.things, "thing");
    Some(match (run.duration, &run.until) {
        (_, Some(_)) => format!("{scene} {}", describe_settings(run, None)),
        (Some(_), None) => format!("{scene} for {}", describe_settings(run, None)),
        (None, None) => format!("{scene} at time 0, seed {}", run.seed),
    })
}

/// A phrase such as `8 h after a warm-up of 30 min, 10 replications, seed 1`. For a run with no
/// fixed duration, `total` has the time that it took.
pub(crate) fn describe_settings(run: &Settings, total: Option<&Figure>) -> String {
    let elapsed = total.map_or(String::new(), |total| brief_text(total.at("elapsed")) + " ");
    let mut text = match (run.duration, run.until.as_deref().map(printable)) {
        (Some(duration), None) => duration_text(duration),
        (Some(duration), Some(until)) => {
            format!(
                "{elapsed}until {until} (at most {})",
                duration_text(duration)
            )
        }
        (None, Some(until)) => format!("{elapsed}until {until}"),
        (None, None) => format!("{elapsed}until empty"),
    };
    if run.warmup > 0.0 {
        let article = if run.warmup_is_auto {
            "an automatic"
        } else {
            "a"
        };
        text += &format!(" after {article} warm-up of {}", duration_text(run.warmup));
    } else if run.warmup_is_auto {
        text += ", which needed no warm-up";
    }
    text += &format!(", {}", counted(run.replications as usize, "replication"));
    if let Some(share) = run.precision {
        text += &format!(" for a precision of {} %", show_number(share * 100.0, 3));
    }
    text + &format!(", seed {}", run.seed)
}

/// The block with the headline figures, if the model has a flow.
fn headline(results: &Results) -> Option<String> {
    let mut names = Vec::new();
    let mut values = Vec::new();
    let mut details = Vec::new();
    for headline in Headlines::of(results).into_list() {
        names.push(Cell::Text(headline.name, Tone::Strong));
        values.push(Cell::of(headline.figure, NumberText::brief).unaligned());
        details.push(Cell::Text(headline.detail, Tone::Faint));
    }
    if names.is_empty() {
        return None;
    }
    let mut grid = Grid::default();
    for cells in [names, values, details] {
        grid.add_column("", cells);
    }
    Some(grid.render())
}

/// A paragraph whose first sentence stands out, if there are any sentences.
fn alert(sentences: &[String]) -> Option<String> {
    let (first, rest) = sentences.split_first()?;
    Some(styled(NOTABLE.bold(), &printable(first)) + "\n" + &paragraph(rest.iter().cloned()))
}

fn render_block(block: &Block) -> String {
    let Block { kept, left_out, .. } = block;
    let mut text = block.grid.render();
    if *left_out > 0 {
        let note = format!("These are the {kept}. `--all` shows {left_out} more.");
        text += &styled(FAINT, &note);
        text += "\n";
    }
    text
}

/// A table with a row for each name and its figure, if there are any.
pub(crate) fn listing(heading: &str, figures: &Figures) -> Option<Grid> {
    if figures.is_empty() {
        return None;
    }
    let names = figures.keys().map(|name| Cell::plain(printable(name)));
    let values = figures
        .values()
        .map(|figure| Cell::of(Some(figure), NumberText::full).unaligned());
    let mut grid = Grid::default();
    grid.add_column(heading, names);
    grid.add_column("value", values);
    Some(grid)
}
