//! The report of a sweep.

use diorama_study::{Ranking, Sweep, Variant};
use maud::{Markup, html};

use super::page::{CardSize, card, finding, headline_cards, page, section, table, warnings};
use super::sweep_charts;
use crate::numbers::NumberText;
use crate::sweep_conclusion::conclusion;
use crate::sweep_table::{describe_sweep, grid, measured_goal, question, variant_diagnostics};

/// The HTML page with the report of a sweep.
pub fn sweep(sweep: &Sweep, ranking: &Ranking) -> String {
    let is_replicated = sweep
        .variants
        .iter()
        .filter_map(Variant::summary)
        .any(|results| results.run.replications > 1);
    let introduction = html! {
        @for line in question(sweep) { p.about { (line) } }
        p.note {
            (describe_sweep(sweep)) ". "
            @if is_replicated { "± gives the 95 % confidence interval." }
        }
    };
    let messages: Vec<String> = variant_diagnostics(sweep)
        .into_iter()
        .map(|diagnostic| diagnostic.message)
        .collect();
    let content = html! {
        @if let Some(best) = ranking.best { (best_cards(sweep, ranking, best)) }
        (finding(&conclusion(sweep, ranking)))
        (sweep_charts::section(sweep, ranking))
        (section("Variants", "", table("Variants", &grid(sweep, ranking))))
        (warnings(&messages))
    };
    page(
        &sweep.design.model,
        "Comparison of variants",
        introduction,
        content,
    )
}

/// The cards with the best variant's params, goal and headline.
fn best_cards(sweep: &Sweep, ranking: &Ranking, best: usize) -> Markup {
    let variant = &sweep.variants[best];
    html! {
        dl.cards {
            @for name in variant.varied.keys() {
                (card(&format!("Best {name}"), variant.params.get(name), NumberText::full, ""))
            }
            @if let Some(goal) = measured_goal(sweep) {
                (card(goal, Some(&ranking.standings[best].goal), NumberText::full, ""))
            }
        }
        @if let Some(results) = variant.summary() { (headline_cards(results, CardSize::Compact)) }
    }
}
