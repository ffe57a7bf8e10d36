//! Finds the samples whose distributions a model reads, so that a run keeps only those.

use diorama_ir::{ElementId, Expr, Formula, Model, SampleReads, Statistic};

use super::pooling::path_read;
use crate::catalog;

/// What the formulas that are evaluated after a run read.
pub(super) fn of_model(model: &Model) -> SampleReads {
    let reports = model.reports.iter().map(|report| &report.formula);
    let expects = model.expects.iter().map(|expect| &expect.condition);
    let experiments = model.experiments.iter().flat_map(|experiment| {
        let goal = experiment.goal.iter().map(|goal| &goal.measure.formula);
        goal.chain(experiment.subject_to.iter().map(|limit| &limit.condition))
    });
    let measures = model.run.precision.iter().flat_map(|asked| &asked.of);
    let measures = measures.map(|side| &side.formula);
    of_formulas(
        model,
        reports.chain(expects).chain(experiments).chain(measures),
    )
}

/// What some formulas read.
pub fn of_formulas<'f>(model: &Model, formulas: impl Iterator<Item = &'f Formula>) -> SampleReads {
    let mut reads = SampleReads::default();
    for node in formulas.flat_map(|formula| formula.node.all()) {
        let Some((owner, path)) = path_read(node) else {
            continue;
        };
        let Some((sample, asked)) = sample_in(&path) else {
            continue;
        };
        for owner in possible_owners(model, owner) {
            let kind = owner.map_or("total", |id| model.elements[id.index()].kind.name());
            // The key of a group or the name of an element may look like a statistic.
            if catalog::result_at(kind, &[sample, &["p95"]].concat())
                .is_some_and(|result| result.name == "p95")
            {
                reads.add(owner, sample, asked);
            }
        }
    }
    reads
}

/// The path of the sample and the function that is asked of it, if a path of results ends in more
/// than every run gives and shows.
fn sample_in<'p, 'n>(path: &'p [&'n str]) -> Option<(&'p [&'n str], Option<Statistic>)> {
    match path {
        [sample @ .., function, key] if let Some(asked) = Statistic::at_place(function, key) => {
            Some((sample, Some(asked)))
        }
        [sample @ .., "sd"] => Some((sample, None)),
        ["wait" | "stay", "median" | "p95"] => Some((&path[..1], None)),
        _ => None,
    }
}

/// The elements that a formula can give, or `total` for no formula.
fn possible_owners(model: &Model, owner: Option<&Expr>) -> Vec<Option<ElementId>> {
    let all = 0..model.elements.len() as u32;
    match owner {
        None => vec![None],
        Some(Expr::Constant(known)) => {
            let id = known.element().filter(|id| all.contains(&id.0));
            id.into_iter().map(Some).collect()
        }
        Some(_) => all.map(|index| Some(ElementId(index))).collect(),
    }
}
