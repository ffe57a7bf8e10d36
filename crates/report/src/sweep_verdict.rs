//! Says in plain words what a sweep has found.

use diorama_base::diagnostic::joined;
use diorama_study::{Ranking, Standing, Sweep, Variant};

use super::figures::{assignments, fully};
use super::sweep_table::{goal_is_param, is_literal};
use super::text::counted;

/// So many variants are named in one sentence.
const MAX_NAMED: usize = 5;

pub(super) fn conclusion(sweep: &Sweep, ranking: &Ranking) -> Vec<String> {
    let verdict = Verdict { sweep, ranking };
    let mut sentences = verdict.losses();
    match ranking.best {
        Some(best) => sentences.extend(verdict.winner(best)),
        None => sentences.extend(verdict.no_winner()),
    }
    sentences.extend(verdict.undecided());
    sentences.extend(verdict.growing());
    sentences.extend(verdict.lone_replication());
    sentences
}

struct Verdict<'a> {
    sweep: &'a Sweep,
    ranking: &'a Ranking,
}

impl<'a> Verdict<'a> {
    fn those(&self, test: impl Fn(&Variant, &Standing) -> bool) -> Vec<&'a Variant> {
        let all = self.sweep.variants.iter().zip(&self.ranking.standings);
        all.filter(|(variant, standing)| test(variant, standing))
            .map(|(variant, _)| variant)
            .collect()
    }

    /// The variants that gave no results.
    fn losses(&self) -> Vec<String> {
        let finished = self.sweep.variants.len();
        let planned = self.sweep.design.variant_count;
        let mut sentences = Vec::new();
        if finished < planned {
            sentences.push(format!(
                "The sweep was interrupted after {finished} of {planned} variants."
            ));
        }
        let failed = self.those(|variant, _| variant.error().is_some());
        if !failed.is_empty() {
            sentences.push(format!(
                "{} failed: {}.",
                counted(failed.len(), "variant"),
                named(&failed)
            ));
        }
        sentences
    }

    fn winner(&self, best: usize) -> Vec<String> {
        let variant = &self.sweep.variants[best];
        let goal = self
            .sweep
            .design
            .goal
            .as_ref()
            .filter(|_| !goal_is_param(self.sweep));
        let mut sentences = vec![match goal {
            Some(goal) => {
                let value = fully(&self.ranking.standings[best].goal);
                format!(
                    "The best is {}, where {} is {value}.",
                    named(&[variant]),
                    goal.text
                )
            }
            None => format!("The best is {}.", named(&[variant])),
        }];
        let tied = self.those(|_, standing| standing.tied);
        let is_replicated = variant
            .results()
            .is_some_and(|results| results.run.replications > 1);
        if !tied.is_empty() {
            sentences.push(format!(
                "Within the noise, it is tied with {}.",
                named(&tied)
            ));
        } else if self.has_rivals() && is_replicated {
            sentences.push(
                "It beats each other feasible variant by more than the noise, at 95 % confidence."
                    .to_owned(),
            );
        }
        sentences
    }

    /// Whether several variants are compared on a goal that may have noise.
    fn has_rivals(&self) -> bool {
        self.ranking.best.is_some()
            && !goal_is_param(self.sweep)
            && self.those(|variant, _| variant.can_win()).len() > 1
    }

    fn no_winner(&self) -> Option<String> {
        let variants = &self.sweep.variants;
        let has_run = variants.iter().any(|variant| variant.error().is_none());
        (has_run && !variants.iter().any(Variant::is_feasible))
            .then(|| "No variant is feasible.".to_owned())
    }

    /// Those that would win if they were feasible, or all if none is best.
    fn undecided(&self) -> Vec<String> {
        let has_best = self.ranking.best.is_some();
        let would_win = |variant: &Variant, standing: &Standing| {
            standing.is_ahead && variant.run().is_some_and(|run| !run.goal_is_unsteady)
        };
        let undecided = self.those(|variant, standing| {
            variant.is_undecided() && (!has_best || would_win(variant, standing))
        });
        let status = if has_best {
            "would beat it, but is undecided"
        } else {
            "is undecided"
        };
        let sentence =
            |variant: &&Variant| format!("{} {status}{}.", named(&[variant]), sides(variant));
        let mut sentences: Vec<String> = undecided.iter().take(MAX_NAMED).map(sentence).collect();
        if undecided.len() > MAX_NAMED {
            sentences.push(format!(
                "The same holds for {} more.",
                undecided.len() - MAX_NAMED
            ));
        }
        if undecided.iter().any(|variant| !variant.is_growing()) {
            sentences.push(
                "More or longer replications narrow the intervals, and may decide that.".to_owned(),
            );
        }
        sentences
    }

    fn growing(&self) -> Option<String> {
        let growing = self.those(|variant, _| variant.is_growing());
        let which = if growing.len() == 1 { "it" } else { "they" };
        let consequence = format!("so {which} cannot win on a time or on the work in process");
        let consequence = if self.sweep.design.goal.is_some() {
            &consequence
        } else {
            "so times mean little there"
        };
        (!growing.is_empty()).then(|| {
            format!(
                "The work in process keeps growing with {}, {consequence}.",
                named(&growing)
            )
        })
    }

    fn lone_replication(&self) -> Option<String> {
        let is_one_sample = |variant: &Variant| {
            variant.run().is_some_and(|run| !run.is_exact)
                && variant
                    .results()
                    .is_some_and(|own| own.run.replications == 1)
        };
        let is_judged = self.has_rivals() || self.sweep.design.subject_to.is_some();
        (is_judged && self.sweep.variants.iter().any(is_one_sample)).then(|| {
            "One replication cannot tell a difference from noise: try `--replications 10`."
                .to_owned()
        })
    }
}

/// `: out.lead.mean is 238 ± 12 s`
fn sides(variant: &Variant) -> String {
    let sides = variant
        .run()
        .into_iter()
        .flat_map(|run| &run.sides)
        .filter(|(text, _)| !is_literal(text));
    let phrases = joined(
        sides.map(|(text, figure)| format!("{text} is {}", fully(figure))),
        "and",
    );
    if phrases.is_empty() {
        phrases
    } else {
        format!(": {phrases}")
    }
}

/// `places = 1; places = 3`
pub(super) fn named(variants: &[&Variant]) -> String {
    let names = variants
        .iter()
        .take(MAX_NAMED)
        .map(|variant| assignments(&variant.varied).join(", "));
    let more =
        (variants.len() > MAX_NAMED).then(|| format!("and {} more", variants.len() - MAX_NAMED));
    names.chain(more).collect::<Vec<_>>().join("; ")
}
