//! How much work each element is offered in the long run, from the means alone.
//!
//! Loads are followed in classes of one type and, where there are few combinations, of the same attributes. Whatever
//! depends on the state of the run, such as the flow behind a gate with a `when`, is unknown, and so is all behind it.

mod arrivals;
mod circle;
mod flow;
mod shares;
mod work;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{Kind, Model};

use self::flow::Traffic;
use super::layout::Layout;

/// The work that an element is offered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OfferedLoad {
    /// Of what it can do: at 1 or more it cannot keep up.
    pub share: f64,
    /// Something that cannot be known, such as the number of setups, adds to it.
    pub is_lower_bound: bool,
}

/// For each element, its offered load if that can be known. Stations, belts, resources and fleets have one.
pub fn offered_loads(model: &Model) -> Vec<Option<OfferedLoad>> {
    Traffic::solve(&Layout::new(model, &[]))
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

/// A flow is only known where no load is ever turned away, so the queue before an overloaded element has no limit.
pub(super) fn overloads(layout: &Layout) -> Vec<Diagnostic> {
    let demands = layout.model.elements.iter().zip(Traffic::solve(layout));
    let report = demands.filter_map(|(element, demand)| {
        let Demand { load, rate } = demand.filter(|demand| demand.load.share >= 1.0 - 1e-9)?;
        let at_least = if load.is_lower_bound { "at least " } else { "" };
        let message = format!(
            "`{}` is offered {at_least}{} % of the work that it can do",
            element.name,
            (load.share * 100.0).round()
        );
        let per_time = |rate: f64| units::show(rate, Dimension::RATE);
        let remedy = match element.kind {
            Kind::Belt(_) => "raise its `speed` or shorten its pitch",
            Kind::Resource(_) => "raise its `count` or shorten the work that needs it",
            Kind::Vehicle(_) => "raise its `count` or `speed`",
            _ => "add `servers` or shorten its `time`",
        };
        let outlook = if load.share > 1.0 + 1e-9 {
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
                "the queue before it {outlook}; {remedy}, or send it fewer loads"
            ));
        Some(warning)
    });
    report.collect()
}
