//! Checks the stations that tell their servers apart: loads that no server fits, and lists that have
//! no member for some server.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{Expr, Formula, Function, Kind, ListFunction, LoadId, Route, Station, Value};

use super::estimate::Estimator;
use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// The most servers for which a formula is estimated one by one.
const MAX_TOLD_APART: u32 = 256;

pub fn reads_server(formula: &Formula) -> bool {
    formula.node.any(&|node| matches!(node, Expr::Server))
}

/// The values of `server` to try: each number if that matters and they are few, or else none.
pub fn numbers(station: &Station, matters: bool) -> Vec<Option<u32>> {
    match station.servers.most() {
        Some(most) if matters && most <= MAX_TOLD_APART => (0..most).map(Some).collect(),
        _ => vec![None],
    }
}

/// Whether these loads may fit the server that the estimator has at hand.
pub fn may_fit(estimator: &mut Estimator, station: &Station, load: LoadId) -> bool {
    let fits = station.fits.as_ref();
    fits.is_none_or(|fits| estimator.verdict(&fits.node, Some(load)) != Some(false))
}

/// Warnings for the loads that can come to a station, and fit none of its servers.
pub fn unserved_loads(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        let Kind::Station(station) = &element.kind else {
            continue;
        };
        // With no `queue` such a load stays outside, and may well have another way.
        let has_other_way = |route: &&Route| graph.outgoing(route.from).len() > 1;
        let is_passed_by = station.queue == Some(0) && graph.incoming(id).iter().any(has_other_way);
        let Some(fits) = station.fits.as_ref().filter(|_| !is_passed_by) else {
            continue;
        };
        let numbers = numbers(station, reads_server(fits));
        let mut loads = reach.at(Location::Arriving(id)).into_iter();
        let unserved = loads.find(|load| {
            !numbers.iter().any(|number| {
                reach.estimator.server = *number;
                may_fit(&mut reach.estimator, station, *load)
            })
        });
        reach.estimator.server = None;
        if let Some(load) = unserved {
            let message = format!(
                "a `{}` can reach `{}`, but fits none of its servers",
                reach.load_type(load).name,
                element.name
            );
            let help = "`server` counts from 0; to keep such loads away, give the route into the station a `when`";
            let warning = Diagnostic::warning(Code::Refused, message).label(fits.span, "");
            found.push(warning.help(help));
        }
    }
    found
}

/// Warnings for a list such as `[12, 10][server]` that is too short for its station.
pub fn short_lists(graph: &FlowGraph) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (_, element) in graph.elements() {
        let Kind::Station(station) = &element.kind else {
            continue;
        };
        // With `fits`, a server may never get as far as the other formulas.
        let formulas = match &station.fits {
            Some(fits) => vec![fits],
            None => station.work_formulas().collect(),
        };
        let most = station.servers.most();
        let mut lists = formulas.into_iter().flat_map(lists_by_server);
        let is_short =
            |(length, _): &(usize, Span)| most.is_none_or(|most| *length < most as usize);
        if let Some((length, span)) = lists.find(is_short) {
            let servers = most.map_or("unlimited".to_owned(), |most| most.to_string());
            let message = format!(
                "`{}` has {servers} servers, but this list has a member for only {length}",
                element.name
            );
            let help = "the run would stop when a further server gets a load; lengthen the list";
            let warning = Diagnostic::warning(Code::Index, message).label(span, "");
            found.push(warning.help(help));
        }
    }
    found
}

/// The length of each known list that a formula is sure to index by `server`, and where it does.
fn lists_by_server(formula: &Formula) -> Vec<(usize, Span)> {
    let mut lists = Vec::new();
    let mut nodes = vec![&*formula.node];
    while let Some(node) = nodes.pop() {
        match node {
            Expr::If { condition, .. } => nodes.push(condition),
            Expr::Each { over, .. } => nodes.push(over),
            Expr::Call {
                function: Function::List(ListFunction::Index),
                span,
                ..
            } if let [Expr::Constant(Value::List(list)), Expr::Server] = node.parts()[..] => {
                lists.push((list.len(), *span));
            }
            _ => nodes.extend(node.parts()),
        }
    }
    lists
}
