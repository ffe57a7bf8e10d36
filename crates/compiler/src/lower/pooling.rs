//! What the results that a formula reads mean for pooling it over several replications.

use diorama_base::units::Dimension;
use diorama_ir::{
    self as ir, Element, Expr, Function, ListFunction, Model, Notation, State, Summary,
};

use crate::catalog::{self, Kind, Measure, Pooling, ResultSpec};

/// What a formula's value and its interval are taken from. Where several apply, the last does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// It is evaluated in each replication.
    Replications,
    /// It reads a percentile. Its value comes from all replications together, and its interval from
    /// groups of them.
    Groups,
    /// It reads a minimum or a maximum of all replications, and has no interval.
    Extremes,
}

/// The basis of a formula: the last among those of all the results and probes that it reads.
pub fn basis(model: &Model, formula: &Expr) -> Basis {
    let own = match formula {
        Expr::Probe(probe) => match model
            .scene
            .probes
            .get(probe.index())
            .map(|probe| probe.summary)
        {
            Some(Summary::Highest | Summary::Lowest) => Basis::Extremes,
            _ => Basis::Replications,
        },
        _ => match result_read(model, formula).map(|(result, _)| result.pooling) {
            Some(Pooling::Least | Pooling::Greatest) => Basis::Extremes,
            Some(Pooling::Together) => Basis::Groups,
            Some(Pooling::Mean) | None => Basis::Replications,
        },
    };
    formula
        .parts()
        .into_iter()
        .map(|part| basis(model, part))
        .fold(own, Basis::max)
}

/// Whether a formula reads a time that loads spend, or the work in process.
pub fn reads_congestion(model: &Model, formula: &Expr) -> bool {
    formula.any(&|node| {
        matches!(
            node,
            Expr::Live {
                state: State::Content,
                ..
            }
        ) || result_read(model, node)
            .is_some_and(|(result, element)| is_congestion(result, element))
    })
}

/// Whether a result of an element, or of `total`, has no steady value while loads pile up.
pub fn is_congestion(result: &ResultSpec, element: Option<&Element>) -> bool {
    let is_of_times_or_loads = match element.map(|element| &element.kind) {
        Some(ir::Kind::Tally(tally)) => matches!(
            tally.notation,
            Notation::Quantity {
                dimension: Dimension::TIME,
                ..
            }
        ),
        _ => result.measure() != Some(Measure::Tallied),
    };
    result.is_congestion && is_of_times_or_loads
}

/// The results that this very node reads: the formula for their element, or none for `total`, and
/// the names that lead from there. An index into a list is an empty name.
pub(super) fn path_read(mut node: &Expr) -> Option<(Option<&Expr>, Vec<&str>)> {
    let mut path = Vec::new();
    let owner = loop {
        match node {
            Expr::Results(owner) => break owner,
            Expr::Field { of, name } => {
                path.push(&**name);
                node = of;
            }
            Expr::Call {
                function: Function::List(ListFunction::Index),
                arguments,
                ..
            } => {
                path.push("");
                node = arguments.first()?;
            }
            _ => return None,
        }
    };
    path.reverse();
    Some((owner.as_deref(), path))
}

/// The single result that this very node reads, with its element if that is known before the run.
fn result_read<'m>(
    model: &'m Model,
    node: &Expr,
) -> Option<(&'static ResultSpec, Option<&'m Element>)> {
    let (owner, path) = path_read(node)?;
    match owner {
        None => Some((catalog::result_at("total", &path)?, None)),
        Some(Expr::Constant(known)) => {
            let element = model.elements.get(known.element()?.index())?;
            Some((
                catalog::result_at(element.kind.name(), &path)?,
                Some(element),
            ))
        }
        Some(_) => Some((
            Kind::ALL
                .iter()
                .find_map(|kind| catalog::result_at(kind.name(), &path))?,
            None,
        )),
    }
}
