//! The report of a run.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::Model;
use diorama_replay::{Recording, Thing, player};
use diorama_study::{History, Results, StudyResult, Verdict};
use maud::{Markup, PreEscaped, html};

use super::page::{
    CardSize, alert, card, finding, headline_cards, page, prose, section, table, warnings,
};
use super::{diagram, distributions, panels, state_bars, trends};
use crate::numbers::NumberText;
use crate::table::{INTERVALS_NOTE, describe_run, listing};
use crate::{bottleneck, expects, growth, sections};

/// The most of the model's reports that get cards. If there are more, they are listed in a table.
const MAX_CARDS: usize = 9;

/// All that the report of a run is made from.
pub struct RunReport<'a> {
    /// The name of the model's file, without its folder.
    pub file: &'a str,
    /// The lines of the comment that opens the file. Their first paragraph introduces the report.
    pub comment: &'a [&'a str],
    pub model: &'a Model,
    /// The results of all replications.
    pub study_result: &'a StudyResult,
    pub warnings: &'a [Diagnostic],
    /// The course of the first replication, for the charts and the flow diagram.
    pub history: &'a History,
    /// The recording for the 3D replay, if there is to be one.
    pub recording: Option<&'a Recording>,
}

/// The HTML page with the report of a run.
pub fn run(report: &RunReport) -> String {
    let study = report.study_result;
    let results = &study.results;
    let introduction = html! {
        @if let Some(paragraph) = first_paragraph(report.comment) {
            p.about { (prose(&paragraph)) }
        }
        @if let Some(description) = describe_run(study) {
            p.note {
                (description) ". "
                @if results.run.replications > 1 { (prose(INTERVALS_NOTE)) }
            }
        }
    };
    let reports_are_cards = results.reports.len() <= MAX_CARDS;
    let content = html! {
        (alert(&growth::sentences(study)))
        (headline_cards(results, CardSize::Full))
        @if reports_are_cards { (report_cards(results)) }
        (finding(&bottleneck::sentences(study)))
        (warnings(&warning_messages(report)))
        (replay(report))
        @if results.total().is_some() {
            (diagram::section(report.model, results, report.history))
            (state_bars::section(report.model, results))
            (trends::section(report.model, results, report.history))
        }
        (distributions::section(&study.samples))
        @if !reports_are_cards {
            @if let Some(grid) = listing("Report", &results.reports) {
                (section("Reports", "", table("Reports", &grid)))
            }
        }
        (expectations(&study.verdicts))
        (element_tables(results))
        @if let Some(grid) = listing("Param", &study.params) {
            @let note = "The values that this run was made with.";
            (section("Parameters", note, table("Parameters", &grid)))
        }
    };
    page(report.file, "Simulation report", introduction, content)
}

fn first_paragraph(lines: &[&str]) -> Option<String> {
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| line.trim())
        .take_while(|line| !line.is_empty())
        .collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}

/// A card for each of the model's own `report`s.
fn report_cards(results: &Results) -> Markup {
    html! {
        @if !results.reports.is_empty() {
            dl.cards.lesser {
                @for (name, figure) in &results.reports {
                    (card(&name.replace('_', " "), Some(figure), NumberText::full, ""))
                }
            }
        }
    }
}

/// A message on the `expect`s that failed, if any did, and then the warnings.
fn warning_messages(report: &RunReport) -> Vec<String> {
    let verdicts = &report.study_result.verdicts;
    let count = verdicts.len();
    let failed = count - expects::count_passed(verdicts);
    let mut messages = Vec::new();
    if failed > 0 {
        messages.push(format!(
            "{failed} of the model's {count} expectations failed"
        ));
    }
    for warning in report.warnings {
        messages.push(warning.message.clone());
    }
    messages
}

/// The section with the 3D player, if there is something to see.
fn replay(report: &RunReport) -> Markup {
    let Some(recording) = report.recording else {
        return html! {};
    };
    if recording.things.is_empty() && recording.instance_sets.is_empty() {
        return html! {};
    }
    let panel_of = |thing: &Thing| panels::of(thing, recording, report.model, report.study_result);
    let player = player::embed(recording, report.model, &panel_of);
    let heading = if recording.frames > 1 {
        "Replay"
    } else {
        "Scene"
    };
    section(heading, "", PreEscaped(player))
}

/// The section that lists the `expect`s, if there are any.
fn expectations(verdicts: &[Verdict]) -> Markup {
    if verdicts.is_empty() {
        return html! {};
    }
    let list = html! {
        ul.expects {
            @for verdict in verdicts {
                li {
                    @if verdict.passed { span.good { "✓ passed" } } @else { span.bad { "✗ failed" } }
                    div {
                        code { (expects::condition(verdict)) }
                        @for side in expects::sides(verdict) { p.note { (side) } }
                    }
                }
            }
        }
    };
    let passed = expects::count_passed(verdicts);
    let note = format!("{passed} of {} passed.", verdicts.len());
    section("Expectations", &note, list)
}

/// The section with a table for each kind of element, if there are results other than `total`.
fn element_tables(results: &Results) -> Markup {
    if results.elements.len() <= 1 {
        return html! {};
    }
    let tables = html! {
        @for block in sections::blocks(results, false) {
            (table(&block.heading, &block.grid))
            @if block.left_out > 0 {
                p.note {
                    "These are the " (block.kept) "; " (block.left_out) " more are left out."
                }
            }
        }
    };
    section("Results by element", "", tables)
}
