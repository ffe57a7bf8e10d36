//! The results of a run, for a person at a terminal.

use super::figures::{Reading, assignments, briefly, span};
use super::grid::{Cell, Grid, Tone};
use super::sections::Block;
use super::text::{BOLD, FAINT, counted, flowed, paragraph, printable, styled};
use super::{bottleneck, expects, sections};
use crate::study::{Figure, Figures, Findings, Settings};
use crate::units::show_number;

pub(super) const INTERVALS: &str = "Figures are means over the replications; ± gives the 95 % confidence interval.";

/// With ANSI colours. A long list of elements is cut to those that matter most, unless `all` are wanted.
pub fn render(name: &str, findings: &Findings, all: bool) -> String {
    let results = &findings.results;
    let total = results.total();
    let mut head = styled(BOLD, &printable(name));
    head += &description(findings).map_or("\n".to_owned(), |description| format!(": {description}\n"));
    if !findings.params.is_empty() {
        head += &flowed(assignments(&findings.params).iter().map(String::as_str), ", ");
    }
    if results.run.replications > 1 {
        head += &(styled(FAINT, INTERVALS) + "\n");
    }
    let mut blocks = vec![head];
    blocks.extend(total.map(summary));
    blocks.extend(sections::blocks(&results.elements, all).map(block));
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
pub(super) fn description(Findings { results, things, .. }: &Findings) -> Option<String> {
    let scene = counted(*things, "thing");
    match (results.total(), results.run.duration) {
        (Some(total), _) => Some(settings(&results.run, Some(total))),
        (None, _) if results.elements.len() > 1 => Some(settings(&results.run, results.elements.get("total"))),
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

/// One of the three figures that sum a run up.
pub(super) struct Headline<'a> {
    pub name: &'static str,
    pub figure: Option<&'a Figure>,
    pub detail: String,
}

pub(super) fn headlines(total: &Figure) -> [Headline<'_>; 3] {
    let brief = |path| briefly(total.at(path));
    let fates = ["created", "done", "packed", "dropped"].into_iter();
    let fates = fates.filter(|path| *path == "done" || total.mean_at(path) > 0.0);
    let fates: Vec<String> = fates.map(|path| format!("{} {path}", brief(path))).collect();
    let spread = match total.mean_at("lead.count") > 0.0 {
        true => {
            format!("median {}, 95 % within {}, longest {}", brief("lead.median"), brief("lead.p95"), brief("lead.max"))
        }
        false => "no load reached a sink".to_owned(),
    };
    let levels = format!("at most {}, and {} at the end", brief("wip.max"), brief("in_system"));
    [
        ("Throughput", "throughput", fates.join(", ")),
        ("Lead time", "lead.mean", spread),
        ("Work in process", "wip.mean", levels),
    ]
    .map(|(name, path, detail)| Headline { name, figure: total.at(path), detail })
}

fn summary(total: &Figure) -> String {
    let headlines = headlines(total);
    let mut grid = Grid::default();
    grid.push("", headlines.iter().map(|headline| Cell::Text(headline.name.to_owned(), Tone::Strong)));
    grid.push("", headlines.iter().map(|headline| as_text(Cell::of(headline.figure, Reading::brief))));
    grid.push("", headlines.map(|headline| Cell::Text(headline.detail, Tone::Faint)));
    grid.render()
}

/// Figures of different kinds gain nothing from being lined up.
fn as_text(cell: Cell) -> Cell {
    if let Cell::Number(reading) = cell { Cell::plain(reading.to_string()) } else { cell }
}

fn block(Block { grid, kept, left_out, .. }: Block) -> String {
    let note = || styled(FAINT, &format!("These are the {kept}. `--all` shows {left_out} more.")) + "\n";
    grid.render() + &if left_out > 0 { note() } else { String::new() }
}

/// A row for each name and its figure.
pub(super) fn listing(heading: &str, figures: &Figures) -> Option<Grid> {
    let mut grid = Grid::default();
    grid.push(heading, figures.keys().map(|name| Cell::plain(printable(name))));
    grid.push("value", figures.values().map(|figure| as_text(Cell::of(Some(figure), Reading::full))));
    (!figures.is_empty()).then_some(grid)
}
