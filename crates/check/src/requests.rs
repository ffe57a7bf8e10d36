//! Checks what asks for resources: requests that can never be met, and a `give` or a `preempts` that
//! does nothing.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{ElementId, Formula, Kind, LoadId, Rank};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::graph::FlowGraph;
use super::holdings::{Held, Holdings};
use super::needs::{Named, sure_units};
use super::reach::{Location, Reachability};

/// All the warnings about requests.
pub fn doubtful_requests(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let holdings = Holdings::new(graph, &mut reach.estimator);
    let mut found = shortages(graph, reach, &holdings);
    found.extend(needless_gives(graph, &holdings));
    found.extend(needless_preemption(graph));
    found
}

/// The work of a station or a breakdown, as far as it asks for resources.
struct Work<'m> {
    needs: Vec<&'m Formula>,
    priority: Option<&'m Rank>,
    /// Whether it has `preempts` for the sake of resources alone.
    preempts: bool,
}

impl<'m> Work<'m> {
    fn of(kind: &'m Kind) -> Option<Work<'m>> {
        let work = match kind {
            Kind::Station(station) => Work {
                needs: station.needs.iter().chain(&station.setup_needs).collect(),
                priority: station.priority.as_ref(),
                preempts: station.preempts && !station.preempts_servers(),
            },
            Kind::Breakdown(breakdown) => Work {
                needs: breakdown.by.iter().collect(),
                priority: breakdown.priority.as_ref(),
                preempts: breakdown.preempts,
            },
            _ => return None,
        };
        (!work.needs.is_empty()).then_some(work)
    }

    fn resources(&self) -> Named {
        Named::by(self.needs.iter().copied())
    }

    /// The key of its priority that counts for pre-emption, if that is always the same.
    fn urgency(&self) -> Option<f64> {
        match self.priority.and_then(|rank| rank.keys.first()) {
            Some(key) => key.constant()?.number(),
            None => Some(0.0),
        }
    }
}

/// Warnings for the requests for more units than there ever are.
fn shortages(graph: &FlowGraph, reach: &mut Reachability, holdings: &Holdings) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        let Some(work) = Work::of(&element.kind) else {
            continue;
        };
        let loads = reach.at(reach.worked_on(id));
        let asker = format!("`{}`", element.name);
        for needs in work.needs {
            found.extend(shortage(
                graph,
                reach,
                (&asker, needs),
                &loads,
                &Held::new(),
            ));
        }
    }
    for route in &graph.model.routes {
        let Some(take) = &route.take else {
            continue;
        };
        // It asks before it leaves, so what it is to give on this route counts too.
        let held = holdings.setting_out(graph, route).unwrap_or_default();
        let mut loads = reach.at(Location::Leaving(route.from));
        loads.retain(|load| reach.may_take(route, *load));
        let asker = format!("a load in `{}`", graph.element(route.from).name);
        found.extend(shortage(graph, reach, (&asker, &take.needs), &loads, &held));
    }
    found
}

/// The warning for one request, if it is for too many units beside those that are `held`. `loads`
/// are the groups that it is made for.
fn shortage(
    graph: &FlowGraph,
    reach: &mut Reachability,
    (asker, needs): (&str, &Formula),
    loads: &[LoadId],
    held: &Held,
) -> Option<Diagnostic> {
    let values = match needs.constant() {
        Some(value) => vec![value.clone()],
        None => loads
            .iter()
            .filter_map(|load| reach.estimator.value(needs, Some(*load)))
            .collect(),
    };
    for (id, count) in values.iter().flat_map(sure_units) {
        let resource = graph.element(id);
        let most = resource.kind.unit_count();
        let own = held.get(&id).map_or(0, |bounds| bounds.least);
        if count.saturating_add(own) <= most {
            continue;
        }
        let name = &resource.name;
        let units = if count == 1 { "unit" } else { "units" };
        let (holding, help) = if count > most {
            (String::new(), "raise its `count`, or ask for fewer")
        } else {
            let help = "`give` it on an earlier route, or keep it and leave out this `take`";
            (format!(" while it holds {own}"), help)
        };
        let message = format!(
            "{asker} asks for {count} {units} of `{name}`{holding}, but that never has more than {most}"
        );
        let warning = Diagnostic::warning(Code::Shortage, message)
            .label(needs.span, "this is never granted")
            .label(resource.span, "");
        return Some(warning.help(help));
    }
    None
}

/// Warnings for a `give` of what no load holds there. One that stands for many routes need only be
/// of use on one of them.
fn needless_gives(graph: &FlowGraph, holdings: &Holdings) -> Vec<Diagnostic> {
    if holdings.is_open_ended {
        return Vec::new();
    }
    // For each `give` as it is written, what it frees on none of its routes so far.
    let mut unheld = IndexMap::<Span, Vec<ElementId>>::new();
    for route in &graph.model.routes {
        let Some(give) = &route.give else {
            continue;
        };
        let Some(held) = holdings.setting_out(graph, route) else {
            continue;
        };
        let named = Named::by([&**give]);
        let frees_some =
            !named.is_complete || named.resources.iter().any(|id| held.contains_key(id));
        let mut lacking: Vec<_> = if frees_some {
            let sure = give.constant().map(sure_units).unwrap_or_default();
            sure.into_keys().collect()
        } else {
            named.resources.into_iter().collect()
        };
        lacking.retain(|id| !held.contains_key(id));
        let so_far = unheld.entry(give.span).or_insert_with(|| lacking.clone());
        if lacking.is_empty() {
            so_far.clear();
        }
    }
    let warning = |(span, resources): (Span, Vec<ElementId>)| {
        let name = &graph.element(*resources.first()?).name;
        let message =
            format!("`give` does nothing here, since no load holds `{name}` on this route");
        let help = format!(
            "a load holds it from a route with `take: {name}` to the next `give`; what a station `needs`, it gives back by itself"
        );
        let warning = Diagnostic::warning(Code::Needless, message).label(span, "");
        Some(warning.help(help))
    };
    unheld.into_iter().filter_map(warning).collect()
}

/// Warnings for work with `preempts` that shares its resources with no work of a worse `priority`.
fn needless_preemption(graph: &FlowGraph) -> Vec<Diagnostic> {
    let all_work = || {
        let elements = graph.elements();
        elements.filter_map(|(_, element)| Some((element, Work::of(&element.kind)?)))
    };
    if !all_work().any(|(_, work)| work.preempts) {
        return Vec::new();
    }
    // The worst priority of the work that may have each resource, and of that which may have any.
    let mut worst = HashMap::<ElementId, f64>::default();
    let mut worst_of_any = f64::NEG_INFINITY;
    for (_, work) in all_work() {
        let urgency = work.urgency().unwrap_or(f64::INFINITY);
        let named = work.resources();
        if !named.is_complete {
            worst_of_any = worst_of_any.max(urgency);
        }
        for resource in named.resources {
            let so_far = worst.entry(resource).or_insert(urgency);
            *so_far = so_far.max(urgency);
        }
    }
    let mut found = Vec::new();
    for (element, work) in all_work().filter(|(_, work)| work.preempts) {
        let named = work.resources();
        let mut rivals = named
            .resources
            .iter()
            .map(|id| worst[id])
            .chain([worst_of_any]);
        let Some(urgency) = work.urgency() else {
            continue;
        };
        if named.is_complete && rivals.all(|rival| rival <= urgency) {
            let message = format!(
                "`preempts` does nothing here, since no work with the resources of `{}` has a worse `priority`",
                element.name
            );
            let help = "give it a lower `priority` than the work that it is to interrupt; the default is 0";
            let warning = Diagnostic::warning(Code::Needless, message).label(element.span, "");
            found.push(warning.help(help));
        }
    }
    found
}
