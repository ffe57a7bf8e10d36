//! The distributions that a model reads, for the tables and charts of a run.

use diorama_ir::Model;

use super::figure::Figure;
use super::percentiles::Percentiles;
use super::results::Results;

/// How many of a run's samples keep their values, for charts.
const MAX_WITH_VALUES: usize = 6;

/// A `lead`, a `wait`, a `stay` or a tally whose distribution the model reads.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Its name as a model writes it, such as `desk.wait`.
    pub name: String,
    /// Its results.
    pub figure: Figure,
    /// Its values in all replications, in SI and in no order, each with how often it came. Only the
    /// first few samples have them.
    pub values: Vec<(f64, u64)>,
}

impl Sample {
    /// Those of a run, in the order in which the model reads them.
    pub(super) fn all(model: &Model, results: &Results, percentiles: &Percentiles) -> Vec<Sample> {
        let mut samples = Vec::new();
        for (owner, read) in model.samples.iter() {
            let element = owner.map_or("total", |id| &model.elements[id.index()].name);
            let path: Vec<&str> = read.path.iter().map(String::as_str).collect();
            let figure = results.elements.get(element).and_then(|whole| {
                let mut names = path.iter();
                names.try_fold(whole, |figure, name| figure.fields()?.get(*name))
            });
            // A tally has no record of a group that nothing fell into.
            let Some(figure) = figure else { continue };
            let name = match path[..] {
                ["groups", key] => format!("{element}.groups[{key}]"),
                _ => [&[element], &path[..]].concat().join("."),
            };
            let values = if samples.len() < MAX_WITH_VALUES {
                percentiles.values(model, &(owner, path))
            } else {
                Vec::new()
            };
            samples.push(Sample {
                name,
                figure: figure.clone(),
                values,
            });
        }
        samples
    }
}
