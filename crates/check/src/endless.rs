//! Saturated sources that would create loads without end in one instant.

use std::collections::HashMap;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{
    Dispatch, ElementId, Expr, Formula, Gate, Kind, Property, Role, Route, Timing, Value,
};

use super::layout::Layout;
use super::reach::{Place, Reach};

pub fn sources(layout: &Layout, reach: &mut Reach) -> Vec<Diagnostic> {
    let is_endless = |kind: &Kind| matches!(kind, Kind::Source(source) if matches!(source.timing, Timing::Saturated) && source.limit.is_none());
    if !layout
        .elements()
        .any(|(_, element)| is_endless(&element.kind))
    {
        return Vec::new();
    }
    let drains = drains(layout, reach);
    let endless = layout
        .elements()
        .filter(|(_, element)| is_endless(&element.kind));
    let report = endless.filter_map(|(id, element)| {
        let drain = layout.element(*drains.get(&id)?);
        let message = format!("`{}` would create loads without end in no time: nothing holds it back", element.name);
        let error = Diagnostic::error(Code::Endless, message)
            .label(element.span, "it creates a load whenever one can leave")
            .label(drain.span, format!("`{}` takes any number at once", drain.name))
            .help("give the source a pace, as in `every: 10 s`, or a `limit`; or limit the room behind it");
        Some(error)
    });
    report.collect()
}

/// The elements through which any number of loads can go in one instant, each with one in which they end up.
fn drains(layout: &Layout, reach: &mut Reach) -> HashMap<ElementId, ElementId> {
    let bottomless = layout
        .elements()
        .map(|(id, _)| id)
        .filter(|id| layout.is_bottomless(*id));
    let mut unfollowed: Vec<_> = bottomless.collect();
    let mut drains: HashMap<_, _> = unfollowed.iter().map(|id| (*id, *id)).collect();
    let mut exits_in_doubt = HashMap::new();
    while let Some(target) = unfollowed.pop() {
        for route in layout
            .incoming(target)
            .iter()
            .filter(|route| !route.dropped && route.carriage.is_none())
        {
            let sender = route.from;
            if drains.contains_key(&sender) || !takes_no_time(layout, sender) {
                continue;
            }
            let in_doubt = exits_in_doubt
                .entry(sender)
                .or_insert_with(|| layout.exits(sender).count());
            let conditions = [&route.when, &route.weight];
            *in_doubt -= usize::from(
                !conditions
                    .into_iter()
                    .flatten()
                    .any(|formula| can_change(&formula.node)),
            );
            if *in_doubt == 0 || takes_all_others_refuse(layout, reach, route) {
                drains.insert(sender, drains[&target]);
                unfollowed.push(sender);
            }
        }
    }
    drains
}

fn takes_no_time(layout: &Layout, id: ElementId) -> bool {
    let is_zero = |time: &Formula| time.constant() == Some(&Value::Number(0.0));
    !layout.is_flawed(id)
        && match layout.kind(id) {
            Kind::Source(_) => true,
            Kind::Gate(Gate::Cycle { open, .. }) => open.0 > 0,
            Kind::Gate(Gate::When(when)) => when.constant().is_some_and(Value::is_true),
            Kind::Buffer(buffer) => buffer.dwell.as_ref().is_none_or(is_zero),
            Kind::Station(station) => {
                let stands_alone = station.needs.is_none() && layout.breakdowns(id).is_empty();
                let joins_loads = matches!(station.role, Role::Combiner { .. });
                is_zero(&station.time) && station.setup.is_none() && stands_alone && !joins_loads
            }
            _ => false,
        }
}

fn takes_all_others_refuse(layout: &Layout, reach: &mut Reach, route: &Route) -> bool {
    let loads = reach.at(Place::Leaving(route.from));
    let is_free_choice =
        route.weight.is_none() && layout.element(route.from).dispatch != Dispatch::RoundRobin;
    let is_open = |load| reach.verdict(route.when.as_ref(), load) == Some(true);
    is_free_choice && !route.otherwise && !loads.is_empty() && loads.into_iter().all(is_open)
}

/// Whether a formula reads anything by which it could come to hold loads back.
fn can_change(node: &Expr) -> bool {
    node.any(&|node| {
        node.reads_run()
            || matches!(
                node,
                Expr::OfLoad {
                    property: Property::Age | Property::Id,
                    ..
                }
            )
    })
}
