//! The results of a run, for a person at a terminal.

use super::figures::{Reading, assignments, briefly, fully, own_unit};
use super::grid::{Cell, Grid};
use super::text::{BOLD, FAINT, counted, flowed, paragraph, printable, styled};
use super::{bottleneck, expects, sections};
use crate::study::{Figure, Figures, Findings, Settings};
use crate::units::{Dimension, show, show_number};

/// With ANSI colours. A long list of elements is cut to those that matter most, unless `all` are wanted.
pub fn render(name: &str, findings: &Findings, all: bool) -> String {
    let results = &findings.results;
    let total = results.elements.get("total").filter(|_| results.elements.len() > 1);
    let mut head = styled(BOLD, &printable(name));
    head += &total.map_or("\n".to_owned(), |total| format!(": {}\n", settings(&results.run, Some(total))));
    if !findings.params.is_empty() {
        head += &flowed(assignments(&findings.params).iter().map(String::as_str), ", ");
    }
    if results.run.replications > 1 {
        head +=
            &(styled(FAINT, "Figures are means over the replications; ± gives the 95 % confidence interval.") + "\n");
    }
    let mut blocks = vec![head];
    blocks.extend(total.map(summary));
    blocks.extend(sections::blocks(&results.elements, all));
    blocks.extend(reports(&results.reports));
    blocks.extend(expects::block(&findings.verdicts, all));
    blocks.extend(bottleneck::sentences(findings).map(paragraph));
    if blocks.len() == 1 {
        blocks.push(
            "There is nothing to show: the model has no elements with results, no `report` and no `expect`.\n\
             To look at a scene, add `--report scene.html`.\n"
                .into(),
        );
    }
    blocks.join("\n")
}

/// `8 h after a warm-up of 30 min, 10 replications, seed 1`
pub(super) fn settings(run: &Settings, total: Option<&Figure>) -> String {
    let time = |seconds| show(seconds, Dimension::TIME);
    let mut text = match (run.duration, total) {
        (Some(duration), _) => time(duration),
        (None, Some(total)) => format!("{} until empty", briefly(total.at("elapsed"))),
        (None, None) => "until empty".to_owned(),
    };
    match (run.warmup > 0.0, run.warmup_is_auto) {
        (true, false) => text += &format!(" after a warm-up of {}", time(run.warmup)),
        (true, true) => text += &format!(" after an automatic warm-up of {}", time(run.warmup)),
        (false, true) => text += ", which needed no warm-up",
        (false, false) => {}
    }
    text += &format!(", {}", counted(run.replications as usize, "replication"));
    if let Some(share) = run.precision {
        text += &format!(" for a precision of {} %", show_number(share * 100.0, 3));
    }
    text + &format!(", seed {}", run.seed)
}

fn summary(total: &Figure) -> String {
    let main = |path| match total.at(path) {
        Some(Figure::Number(estimate)) => Reading::brief(estimate, &own_unit(estimate)).to_string(),
        other => briefly(other),
    };
    let brief = |path| briefly(total.at(path));
    let fates = ["created", "done", "packed", "dropped"];
    let fates = fates.into_iter().filter(|path| *path == "done" || total.mean_at(path) > 0.0);
    let fates: Vec<String> = fates.map(|path| format!("{} {path}", brief(path))).collect();
    let spread = match total.mean_at("lead.count") > 0.0 {
        true => {
            format!("median {}, 95 % within {}, longest {}", brief("lead.median"), brief("lead.p95"), brief("lead.max"))
        }
        false => "no load reached a sink".to_owned(),
    };
    let mut grid = Grid::default();
    grid.push("", ["Throughput", "Lead time", "Work in process"].map(|name| Cell::Text(name.to_owned(), BOLD)));
    grid.push("", ["throughput", "lead.mean", "wip.mean"].map(|path| Cell::plain(main(path))));
    let at_the_end = format!("at most {}, and {} at the end", brief("wip.max"), brief("in_system"));
    grid.push("", [fates.join(", "), spread, at_the_end].map(|text| Cell::Text(text, FAINT)));
    grid.body()
}

fn reports(reports: &Figures) -> Option<String> {
    let value = |figure: &Figure| match figure {
        Figure::Number(estimate) => Reading::full(estimate, &own_unit(estimate)).to_string(),
        other => fully(other),
    };
    let mut grid = Grid::default();
    grid.push("Report", reports.keys().map(|name| Cell::plain(printable(name))));
    grid.push("value", reports.values().map(|figure| Cell::plain(value(figure))));
    (!reports.is_empty()).then(|| grid.render())
}
