//! The frame of a report, and the parts that runs and sweeps share.

use diorama_study::{Estimate, Figure, Results};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::grid::{Cell, Column, Grid, Tone};
use crate::headline::{Headline, Headlines};
use crate::numbers::{NumberText, full_text};
use crate::text::{capitalized, printable};

/// The page's content security policy, by which nothing is loaded from anywhere. Only
/// `diorama view` uses the connection to the page's own server.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'";

/// A whole page about the model in `file`. `kind` says what sort of report it is.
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
                footer {
                    "Made from " (printable(file)) " by Diorama " (env!("CARGO_PKG_VERSION")) "."
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// The title for a file's name: `job_shop.flow` gives `Job shop`.
fn title(file: &str) -> String {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    capitalized(&printable(stem).replace('_', " "))
}

/// The page for a model that has errors. `diagnostics` is what a terminal would show.
pub fn error_page(file: &str, diagnostics: &str) -> String {
    let introduction = html! { p.about { "Mend this and save, and the page reloads." } };
    let content = html! {
        section { pre.mistakes tabindex="0" { (anstream::adapter::strip_str(diagnostics)) } }
    };
    page(file, "No results", introduction, content)
}

/// A page with a script that reloads it when its server's `/version` is no longer this one.
pub fn with_reload_script(page: &str, version: &str) -> String {
    let script = html! {
        script type="module" data-version=(version) { (PreEscaped(include_str!("reload.js"))) }
    };
    let (before, after) = page.rsplit_once("</body>").unwrap_or((page, ""));
    format!("{before}{}</body>{after}", script.into_string())
}

/// A section with a heading, and a note below that unless it is empty.
pub fn section(heading: &str, note: &str, content: Markup) -> Markup {
    html! {
        section {
            h2 { (heading) }
            @if !note.is_empty() { p.note { (prose(note)) } }
            (content)
        }
    }
}

/// A sentence in which what stands between backticks is set as code.
pub fn prose(sentence: &str) -> Markup {
    let text = printable(sentence).replace(" %", "\u{a0}%");
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index.is_multiple_of(2) { (part) } @else { code { (part) } }
        }
    }
}

/// The box with what the reader should take away, if there is anything.
pub fn finding(sentences: &[String]) -> Markup {
    html! {
        @if !sentences.is_empty() {
            div.finding { @for sentence in sentences { p { (prose(sentence)) } } }
        }
    }
}

/// The box with what changes how all the figures are to be read, if anything does.
pub fn alert(sentences: &[String]) -> Markup {
    html! {
        @if let Some((first, rest)) = sentences.split_first() {
            div.finding.alert { p.strong { (prose(first)) } p { (prose(&rest.join(" "))) } }
        }
    }
}

/// The list of warnings, if there are any.
pub fn warnings(messages: &[String]) -> Markup {
    html! {
        @if !messages.is_empty() {
            ul.warnings { @for message in messages { li { (prose(message)) } } }
        }
    }
}

/// How much room the headline's cards take.
#[derive(Clone, Copy, PartialEq)]
pub enum CardSize {
    /// They are large, and have their details.
    Full,
    /// They are smaller, and have only their figures.
    Compact,
}

/// The cards of the headline. With several load types, the times get a row of their own, so that
/// each stands below its type's throughput.
pub fn headline_cards(results: &Results, size: CardSize) -> Markup {
    let mut headlines = Headlines::of(results);
    let second_row = if headlines.throughputs.len() > 1 {
        std::mem::take(&mut headlines.times)
    } else {
        Vec::new()
    };
    let first_row = headlines.into_list();
    let columns = first_row.len().max(second_row.len());
    let is_compact = size == CardSize::Compact;
    html! {
        @for row in [first_row, second_row] {
            @if !row.is_empty() {
                dl.cards.headline.lesser[is_compact] style={ "--columns:" (columns) } {
                    @for Headline { name, figure, detail } in &row {
                        @let detail = if is_compact { "" } else { detail };
                        (card(name, *figure, NumberText::brief, detail))
                    }
                }
            }
        }
    }
}

/// The card of one large figure. `format` gives the text of a number.
pub fn card(
    name: &str,
    figure: Option<&Figure>,
    format: fn(&Estimate) -> NumberText,
    detail: &str,
) -> Markup {
    html! {
        div.card {
            dt { (printable(name)) }
            @match figure.unwrap_or(&Figure::Missing) {
                Figure::Number(estimate) => {
                    @let NumberText { number, half_width, unit } = format(estimate);
                    dd.value {
                        (number) span.unit { (unit) }
                        @if let Some(half_width) = half_width {
                            " " span.interval { "±\u{a0}" (half_width) }
                        }
                    }
                }
                other => dd.value.text { (full_text(other)) },
            }
            @if !detail.is_empty() { dd.detail { (prose(detail)) } }
        }
    }
}

/// A box in which what is wider than a phone scrolls by itself, by keyboard too.
pub fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scrolls tabindex="0" role="group" aria-label=(label) { (content) } }
}

/// A table. A row with a cell in [`Tone::Good`], as that of the best variant, is marked.
pub fn table(label: &str, grid: &Grid) -> Markup {
    let columns: Vec<(&Column, bool)> = grid
        .columns
        .iter()
        .map(|column| (column, column.has_numbers()))
        .collect();
    let is_marked = |row: usize| {
        let mut cells = grid.columns.iter().map(|column| &column.cells[row]);
        cells.any(|cell| matches!(cell, Cell::Text(_, Tone::Good)))
    };
    let table = html! {
        table {
            thead {
                tr {
                    @for &(column, has_numbers) in &columns {
                        th.number[has_numbers] scope="col" { (column.heading) }
                    }
                }
            }
            tbody {
                @for row in 0..grid.row_count() {
                    tr.marked[is_marked(row)] {
                        @for &(column, has_numbers) in &columns {
                            td.number[has_numbers] { (cell(&column.cells[row])) }
                        }
                    }
                }
            }
        }
    };
    scrolling(label, table)
}

fn cell(cell: &Cell) -> Markup {
    html! {
        @match cell {
            Cell::Text(text, tone) => span class=[class_of(*tone)] { (text) },
            Cell::Number(NumberText { number, half_width, unit }) => {
                (number)
                @if let Some(half_width) = half_width { span.faint { " ± " (half_width) } }
                (unit)
            }
        }
    }
}

/// The style sheet's class for a tone.
fn class_of(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Plain => None,
        Tone::Strong => Some("strong"),
        Tone::Faint => Some("faint"),
        Tone::Good => Some("good"),
        Tone::Notable => Some("notable"),
        Tone::Bad => Some("bad"),
    }
}
