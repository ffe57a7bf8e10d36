//! Says in plain words what a sweep has found.

use diorama_base::diagnostic::joined;
use diorama_study::{Ranking, Standing, Sweep, Variant};

use crate::numbers::{assignments, full_text};
use crate::sweep_table::{measured_goal, measured_sides};
use crate::text::counted;

/// The most variants that are named one by one.
const MAX_NAMED: usize = 5;

/// The sentences that conclude a sweep.
pub fn conclusion(sweep: &Sweep, ranking: &Ranking) -> Vec<String> {
    let ranked = RankedSweep { sweep, ranking };
    let mut sentences = ranked.missing_results();
    match ranking.best {
        Some(best) => sentences.extend(ranked.winner(best)),
        None => sentences.extend(ranked.no_winner()),
    }
    sentences.extend(ranked.undecided());
    sentences.extend(ranked.growing());
    sentences.extend(ranked.single_replication());
    sentences
}

/// A sweep with its ranking. Most methods give the sentences on one subject, or none.
struct RankedSweep<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
}

impl<'a> RankedSweep<'a> {
    fn variants_where(&self, test: impl Fn(&Variant, &Standing) -> bool) -> Vec<&'a Variant> {
        let all = self.sweep.variants.iter().zip(&self.ranking.standings);
        all.filter(|(variant, standing)| test(variant, standing))
            .map(|(variant, _)| variant)
            .collect()
    }

    /// Whether several variants are compared on a goal that may have noise.
    fn has_rivals(&self) -> bool {
        self.ranking.best.is_some()
            && measured_goal(self.sweep).is_some()
            && self.variants_where(|variant, _| variant.can_win()).len() > 1
    }

    /// Says which variants were not run, or failed.
    fn missing_results(&self) -> Vec<String> {
        let finished = self.sweep.variants.len();
        let planned = self.sweep.design.variant_count;
        let mut sentences = Vec::new();
        if finished < planned {
            sentences.push(format!(
                "The sweep was interrupted after {finished} of {planned} variants."
            ));
        }
        let failed = self.variants_where(|variant, _| variant.error().is_some());
        if !failed.is_empty() {
            let count = counted(failed.len(), "variant");
            sentences.push(format!("{count} failed: {}.", variant_names(&failed)));
        }
        sentences
    }

    /// Names the best variant, and says whether it stands out from the noise.
    fn winner(&self, best: usize) -> Vec<String> {
        let variant = &self.sweep.variants[best];
        let name = variant_names(&[variant]);
        let mut sentences = vec![match measured_goal(self.sweep) {
            Some(goal) => {
                let value = full_text(&self.ranking.standings[best].goal);
                format!("The best is {name}, where {goal} is {value}.")
            }
            None => format!("The best is {name}."),
        }];
        let tied = self.variants_where(|_, standing| standing.tied);
        let is_replicated = variant
            .summary()
            .is_some_and(|results| results.run.replications > 1);
        if !tied.is_empty() {
            let tied = variant_names(&tied);
            sentences.push(format!("Within the noise, it is tied with {tied}."));
        } else if self.has_rivals() && is_replicated {
            sentences.push(
                "It beats each other feasible variant by more than the noise, at 95 % confidence."
                    .to_owned(),
            );
        }
        sentences
    }

    fn no_winner(&self) -> Option<String> {
        let variants = &self.sweep.variants;
        let has_run = variants.iter().any(|variant| variant.error().is_none());
        let has_feasible = variants.iter().any(Variant::is_feasible);
        (has_run && !has_feasible).then(|| "No variant is feasible.".to_owned())
    }

    /// Names the variants whose feasibility is undecided: those that would win if they were
    /// feasible, or all of them if none is best.
    fn undecided(&self) -> Vec<String> {
        let has_best = self.ranking.best.is_some();
        let would_win = |variant: &Variant, standing: &Standing| {
            standing.is_ahead && variant.run().is_some_and(|run| !run.goal_is_unsteady)
        };
        let undecided = self.variants_where(|variant, standing| {
            variant.is_undecided() && (!has_best || would_win(variant, standing))
        });
        let status = if has_best {
            "would beat it, but is undecided"
        } else {
            "is undecided"
        };
        let mut sentences = Vec::new();
        for &variant in undecided.iter().take(MAX_NAMED) {
            let name = variant_names(&[variant]);
            sentences.push(format!("{name} {status}{}.", side_values(variant)));
        }
        if undecided.len() > MAX_NAMED {
            let more = undecided.len() - MAX_NAMED;
            sentences.push(format!("The same holds for {more} more."));
        }
        if undecided.iter().any(|variant| !variant.is_growing()) {
            sentences.push(
                "More or longer replications narrow the intervals, and may decide that.".to_owned(),
            );
        }
        sentences
    }

    /// Names the variants that reach no steady state.
    fn growing(&self) -> Option<String> {
        let growing = self.variants_where(|variant, _| variant.is_growing());
        if growing.is_empty() {
            return None;
        }
        let consequence = if self.sweep.design.goal.is_some() {
            let pronoun = if growing.len() == 1 { "it" } else { "they" };
            format!("so {pronoun} cannot win on a time or on the work in process")
        } else {
            "so times mean little there".to_owned()
        };
        let names = variant_names(&growing);
        Some(format!(
            "The work in process keeps growing with {names}, {consequence}."
        ))
    }

    /// Warns if a random model is judged by one replication.
    fn single_replication(&self) -> Option<String> {
        let is_one_sample = |variant: &Variant| {
            let is_random = variant.run().is_some_and(|run| !run.is_exact);
            let replications = variant.summary().map(|results| results.run.replications);
            is_random && replications == Some(1)
        };
        let is_judged = self.has_rivals() || self.sweep.design.subject_to.is_some();
        (is_judged && self.sweep.variants.iter().any(is_one_sample)).then(|| {
            "One replication cannot tell a difference from noise: try `--replications 10`."
                .to_owned()
        })
    }
}

/// A clause with what `subject_to` compares, such as `: out.lead.mean is 238 ± 12 s`, or nothing.
fn side_values(variant: &Variant) -> String {
    let phrases =
        measured_sides(variant).map(|(text, figure)| format!("{text} is {}", full_text(figure)));
    let list = joined(phrases, "and");
    if list.is_empty() {
        list
    } else {
        format!(": {list}")
    }
}

/// Names some variants by their params, as in `places = 1; places = 3`.
pub fn variant_names(variants: &[&Variant]) -> String {
    let mut names: Vec<String> = variants
        .iter()
        .take(MAX_NAMED)
        .map(|variant| assignments(&variant.varied).join(", "))
        .collect();
    if variants.len() > MAX_NAMED {
        names.push(format!("and {} more", variants.len() - MAX_NAMED));
    }
    names.join("; ")
}
