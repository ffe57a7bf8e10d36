//! The report of a run.

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::Model;
use diorama_replay::{Recording, player};
use diorama_study::{History, StudyResult, Verdict};
use maud::{Markup, PreEscaped, html};

use super::page::{alert, card, finding, headline_cards, page, prose, section, table, warnings};
use super::{diagram, panels, states, trends};
use crate::figures::Reading;
use crate::table::{INTERVALS, description, listing};
use crate::{bottleneck, expects, growth, sections};

/// With more reports than this, they are listed in a table.
const MAX_CARDS: usize = 9;

pub struct RunReport<'a> {
    /// The model's file, without its folder.
    pub file: &'a str,
    /// The lines of the comment that opens it. Their first paragraph introduces the report.
    pub comment: &'a [&'a str],
    pub model: &'a Model,
    pub findings: &'a StudyResult,
    pub warnings: &'a [Diagnostic],
    pub history: &'a History,
    pub film: Option<&'a Recording>,
}

pub fn run(report: &RunReport) -> String {
    let RunReport {
        model,
        findings,
        history,
        ..
    } = report;
    let results = &findings.results;
    let introduction = html! {
        @if let Some(paragraph) = first_paragraph(report.comment) { p.about { (prose(&paragraph)) } }
        @if let Some(settings) = description(findings) {
            p.note { (settings) ". " @if results.run.replications > 1 { (prose(INTERVALS)) } }
        }
    };
    let mut complaints: Vec<String> = report
        .warnings
        .iter()
        .map(|warning| warning.message.clone())
        .collect();
    let failed = findings
        .verdicts
        .iter()
        .filter(|verdict| !verdict.passed)
        .count();
    if failed > 0 {
        complaints.insert(
            0,
            format!(
                "{failed} of the model's {} expectations failed",
                findings.verdicts.len()
            ),
        );
    }
    let reports_are_cards = results.reports.len() <= MAX_CARDS;
    let content = html! {
        (alert(&growth::sentences(findings)))
        (headline_cards(results, true))
        @if reports_are_cards && !results.reports.is_empty() {
            dl.cards.lesser { @for (name, figure) in &results.reports { (card(&name.replace('_', " "), Some(figure), Reading::full, "")) } }
        }
        (finding(&bottleneck::sentences(findings).unwrap_or_default()))
        (warnings(&complaints))
        (replay(report))
        @if results.total().is_some() {
            (diagram::section(model, results, history))
            (states::section(model, results))
            (trends::section(model, results, history))
        }
        @if let Some(grid) = listing("Report", &results.reports).filter(|_| !reports_are_cards) {
            (section("Reports", "", table("Reports", &grid)))
        }
        (expectations(&findings.verdicts))
        (elements(findings))
        @if let Some(grid) = listing("Param", &findings.params) {
            (section("Parameters", "The values that this run was made with.", table("Parameters", &grid)))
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

fn replay(
    RunReport {
        model,
        findings,
        film,
        ..
    }: &RunReport,
) -> Markup {
    let Some(film) = film.filter(|film| !film.things.is_empty() || !film.swarms.is_empty()) else {
        return html! {};
    };
    let player = player::embed(film, model, &|thing| {
        panels::of(thing, film, model, findings)
    });
    section(
        if film.frames > 1 { "Replay" } else { "Scene" },
        "",
        PreEscaped(player),
    )
}

fn expectations(verdicts: &[Verdict]) -> Markup {
    let passed = verdicts.iter().filter(|verdict| verdict.passed).count();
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
    html! { @if !verdicts.is_empty() { (section("Expectations", &format!("{passed} of {} passed.", verdicts.len()), list)) } }
}

fn elements(findings: &StudyResult) -> Markup {
    let tables = html! {
        @for block in sections::blocks(&findings.results, false) {
            (table(block.heading, &block.grid))
            @if block.left_out > 0 { p.note { "These are the " (block.kept) "; " (block.left_out) " more are left out." } }
        }
    };
    html! { @if findings.results.elements.len() > 1 { (section("Results by element", "", tables)) } }
}
