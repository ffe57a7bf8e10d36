//! The frame of a report, and the parts that runs and sweeps share.

use diorama_study::{Estimate, Figure, Results};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::figures::{Reading, fully};
use crate::grid::{Cell, Grid, Tone};
use crate::headline::{Headline, headlines};
use crate::text::printable;

/// Nothing is loaded from anywhere. Only `diorama view` uses the connection to the page's own server.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'";

/// `file` is the model's, and `kind` says what sort of report this is.
pub fn page(file: &str, kind: &str, introduction: Markup, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title(file)) ": " (kind) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                header { p.eyebrow { (kind) } h1 { (title(file)) } (introduction) }
                main { (content) }
                footer { "Made from " (printable(file)) " by Diorama " (env!("CARGO_PKG_VERSION")) "." }
            }
        }
    };
    page.into_string() + "\n"
}

/// `job_shop.flow` gives `Job shop`.
fn title(file: &str) -> String {
    let stem = printable(file.rsplit_once('.').map_or(file, |(stem, _)| stem)).replace('_', " ");
    let mut letters = stem.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// The page for a model that gives no results. `drawn` is what a terminal would show.
pub fn mistakes(file: &str, drawn: &str) -> String {
    let content =
        html! { section { pre.mistakes tabindex="0" { (anstream::adapter::strip_str(drawn)) } } };
    page(
        file,
        "No results",
        html! { p.about { "Mend this and save, and the page reloads." } },
        content,
    )
}

/// A page that reloads itself when its server's `/version` is no longer this one.
pub fn reloading(page: &str, version: &str) -> String {
    let script = html! { script type="module" data-version=(version) { (PreEscaped(include_str!("reload.js"))) } };
    let (before, after) = page.rsplit_once("</body>").unwrap_or((page, ""));
    format!("{before}{}</body>{after}", script.into_string())
}

pub fn section(heading: &str, note: &str, content: Markup) -> Markup {
    html! { section { h2 { (heading) } @if !note.is_empty() { p.note { (prose(note)) } } (content) } }
}

/// A sentence in which `names` are set as code.
pub fn prose(sentence: &str) -> Markup {
    html! {
        @for (place, stretch) in printable(sentence).replace(" %", "\u{a0}%").split('`').enumerate() {
            @if place % 2 == 0 { (stretch) } @else { code { (stretch) } }
        }
    }
}

/// What the reader should take away, if there is anything.
pub fn finding(sentences: &[String]) -> Markup {
    html! { @if !sentences.is_empty() { div.finding { @for sentence in sentences { p { (prose(sentence)) } } } } }
}

/// What changes how all the figures are to be read, if anything does.
pub fn alert(sentences: &[String]) -> Markup {
    html! {
        @if let Some((first, rest)) = sentences.split_first() {
            div.finding.alert { p.strong { (prose(first)) } p { (prose(&rest.join(" "))) } }
        }
    }
}

/// The headline figures. Where there are several types, each figure has a row in which they stand side by side.
pub fn headline_cards(results: &Results, is_main: bool) -> Markup {
    let [throughputs, times, wip] = headlines(results);
    let rows: Vec<Vec<Headline>> = match throughputs.len() {
        0 | 1 => vec![throughputs.into_iter().chain(times).chain(wip).collect()],
        _ => vec![throughputs.into_iter().chain(wip).collect(), times],
    };
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    html! {
        @for row in rows.iter().filter(|row| !row.is_empty()) {
            dl.cards.headline.lesser[!is_main] style={ "--columns:" (columns) } {
                @for Headline { name, figure, detail } in row {
                    (card(name, *figure, Reading::brief, if is_main { detail } else { "" }))
                }
            }
        }
    }
}

pub fn warnings(messages: &[String]) -> Markup {
    html! { @if !messages.is_empty() { ul.warnings { @for message in messages { li { (prose(message)) } } } } }
}

/// One large figure.
pub fn card(
    name: &str,
    figure: Option<&Figure>,
    read: fn(&Estimate) -> Reading,
    detail: &str,
) -> Markup {
    html! {
        div.card {
            dt { (printable(name)) }
            @match figure.unwrap_or(&Figure::Missing) {
                Figure::Number(estimate) => {
                    @let Reading { number, half_width, unit } = read(estimate);
                    dd.value {
                        (number) span.unit { (unit) }
                        @if let Some(half_width) = half_width { " " span.interval { "±\u{a0}" (half_width) } }
                    }
                }
                other => dd.value.text { (fully(other)) },
            }
            @if !detail.is_empty() { dd.detail { (prose(detail)) } }
        }
    }
}

/// What is wider than a phone scrolls by itself, by keyboard too.
pub fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scrolls tabindex="0" role="group" aria-label=(label) { (content) } }
}

pub fn table(label: &str, grid: &Grid) -> Markup {
    let has_numbers: Vec<bool> = grid
        .columns
        .iter()
        .map(|column| column.has_numbers())
        .collect();
    let columns = || grid.columns.iter().zip(has_numbers.iter().copied());
    let is_marked = |row: usize| {
        columns().any(|(column, _)| matches!(column.cells[row], Cell::Text(_, Tone::Good)))
    };
    let table = html! {
        table {
            thead { tr { @for (column, is_number) in columns() { th.number[is_number] scope="col" { (column.heading) } } } }
            tbody {
                @for row in 0..grid.rows() {
                    tr.marked[is_marked(row)] {
                        @for (column, is_number) in columns() { td.number[is_number] { (cell(&column.cells[row])) } }
                    }
                }
            }
        }
    };
    scrolling(label, table)
}

fn cell(cell: &Cell) -> Markup {
    let class = |tone: &Tone| match tone {
        Tone::Plain => None,
        Tone::Strong => Some("strong"),
        Tone::Faint => Some("faint"),
        Tone::Good => Some("good"),
        Tone::Notable => Some("notable"),
        Tone::Bad => Some("bad"),
    };
    html! {
        @match cell {
            Cell::Text(text, tone) => span class=[class(tone)] { (text) },
            Cell::Number(Reading { number, half_width, unit }) => {
                (number) @if let Some(half_width) = half_width { span.faint { " ± " (half_width) } } (unit)
            }
        }
    }
}
