//! Finds how much work each element is offered in the long run, by the traffic equations of a
//! queueing network, which need the means alone.
//!
//! Loads are followed in classes of one type and, where there are few combinations, of the same
//! attributes. Whatever depends on the state of the run, such as the flow behind a gate with a
//! `when`, is unknown, and so is all behind it.

mod arrivals;
mod duty;
mod equations;
mod resources;
mod rounds;
mod shares;
mod solver;
mod stops;
mod tours;
mod work;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{Kind, Model};

use self::solver::Traffic;
use super::graph::FlowGraph;

/// The work that an element is offered: its traffic intensity ρ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OfferedLoad {
    /// The work as a share of what it can do. At 1 or more it cannot keep up.
    pub share: f64,
    /// Whether something that cannot be known, such as the number of setups, adds to it.
    pub is_lower_bound: bool,
}

/// For each element, its offered load if that can be known. Stations, belts, resources and fleets
/// have one.
pub fn offered_loads(model: &Model) -> Vec<Option<OfferedLoad>> {
    Traffic::solve(&FlowGraph::new(model, &[]))
        .into_iter()
        .map(|demand| demand.map(|demand| demand.load))
        .collect()
}

/// What an element is offered, and how many loads a second that is.
#[derive(Clone, Copy, Debug)]
struct Demand {
    load: OfferedLoad,
    rate: f64,
}

/// Warnings for the elements that cannot keep up. A flow is only known where no load has been turned
/// away, so the queue before such an element has no limit, unless its own loads run out of patience.
pub(super) fn overloads(graph: &FlowGraph) -> Vec<Diagnostic> {
    let demands = graph.model.elements.iter().zip(Traffic::solve(graph));
    let demands = demands.filter(|(element, _)| !element.kind.capabilities().can_drop);
    let report = demands.filter_map(|(element, demand)| {
        let Demand { load, rate } = demand.filter(|demand| demand.load.share >= 1.0 - 1e-9)?;
        let at_least = if load.is_lower_bound { "at least " } else { "" };
        let message = format!(
            "`{}` is offered {at_least}{} % of the work that it can do",
            element.name,
            (load.share * 100.0).round()
        );
        let per_time = |rate: f64| units::show(rate, Dimension::RATE);
        let remedy = remedy(&element.kind);
        let prospect = if load.share > 1.0 + 1e-9 {
            "grows without end"
        } else {
            "never recovers from a delay"
        };
        let at_most = if load.is_lower_bound { "at most " } else { "" };
        let warning = Diagnostic::warning(Code::Overload, message)
            .label(
                element.span,
                format!(
                    "{} come, and it can take {at_most}{}",
                    per_time(rate),
                    per_time(rate / load.share)
                ),
            )
            .help(format!(
                "the queue before it {prospect}; {remedy}, or send it fewer loads"
            ));
        Some(warning)
    });
    report.collect()
}

/// What to try for an overloaded belt, resource, fleet or station. No other kind has a [`Demand`].
fn remedy(kind: &Kind) -> &'static str {
    if let Kind::Belt(_) = kind {
        "raise its `speed` or shorten its pitch"
    } else if let Kind::Resource(_) = kind {
        "raise its `count` or shorten the time for which it is needed"
    } else if matches!(kind, Kind::Vehicle(fleet) if fleet.round.is_some()) {
        "raise its `capacity`, or let it make more rounds"
    } else if let Kind::Vehicle(_) = kind {
        "raise its `count` or `speed`"
    } else {
        "add `servers` or shorten its `time`"
    }
}
