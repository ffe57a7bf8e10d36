//! The headline of a closed model. With no sink it has no lead time and no output, so one element
//! stands for it.

use diorama_base::units::Dimension;
use diorama_ir::{ElementId, Kind, Model};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};

use super::figure::{Estimate, Figure, Figures, Scale};

/// The headline of a model with no sink. Its serde form is part of the shard format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closed {
    /// The element whose throughput stands for the model's.
    pub element: String,
    /// The mean time in which a load comes round to it again. It is missing unless a fixed number
    /// go round one loop.
    pub cycle_time: Figure,
}

/// The element at which the loads of a model with no sink are counted.
pub(super) struct Checkpoint {
    pub element: ElementId,
    /// Whether it lies on the only loop, which no route leaves.
    is_on_only_loop: bool,
}

impl Checkpoint {
    /// Chooses the first station that is written on a loop; or else the first element on a loop,
    /// the first station, or the first element that sends loads. The choice depends on no result,
    /// so the variants of a sweep agree on it.
    ///
    /// The loops are the strongly connected components of the routes, by Kosaraju's algorithm,
    /// which petgraph runs without recursion.
    pub fn of(model: &Model) -> Option<Checkpoint> {
        let mut elements = model.elements.iter();
        if elements.any(|element| matches!(element.kind, Kind::Sink)) {
            return None;
        }
        let graph = DiGraph::<(), ()>::from_edges(
            model.routes.iter().map(|route| (route.from.0, route.to.0)),
        );
        let mut loops = kosaraju_scc(&graph);
        loops.retain(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
        let mut is_on_loop = vec![false; model.elements.len()];
        for node in loops.iter().flatten() {
            is_on_loop[node.index()] = true;
        }
        let is_station =
            |id: &ElementId| matches!(model.elements[id.index()].kind, Kind::Station(_));
        let senders = model.routes.iter().map(|route| route.from);
        let element = senders.min_by_key(|id| (!is_on_loop[id.index()], !is_station(id), *id))?;
        let is_on_only_loop = loops.len() == 1
            && model
                .routes
                .iter()
                .all(|route| is_on_loop[route.to.index()]);
        Some(Checkpoint {
            element,
            is_on_only_loop,
        })
    }

    /// Makes the headline from the `results` of all elements.
    pub fn closed(&self, model: &Model, results: &Figures) -> Closed {
        let element = model.elements[self.element.index()].name.clone();
        let cycle_time = self
            .cycle_time(model, results, &element)
            .map_or(Figure::Missing, Figure::Number);
        Closed {
            element,
            cycle_time,
        }
    }

    /// The cycle time by Little's law, which needs a fixed number of loads on one loop.
    fn cycle_time(&self, model: &Model, results: &Figures, element: &str) -> Option<Estimate> {
        let total = results.get("total")?;
        let throughput = results
            .get(element)?
            .at("throughput")?
            .estimate()
            .filter(|rate| rate.mean > 0.0)?;
        let loads = total.mean_at("wip.mean");
        let can_count_change = model
            .elements
            .iter()
            .any(|element| element.kind.capabilities().changes_load_count);
        let is_fixed = loads >= 0.99 * total.mean_at("wip.max") && !can_count_change;
        let mean = loads / throughput.mean;
        let half_width = throughput
            .half_width
            .map(|half_width| mean * half_width / throughput.mean);
        let estimate = Estimate {
            half_width,
            ..Estimate::exact(mean, Scale::Natural(Dimension::TIME))
        };
        (self.is_on_only_loop && is_fixed).then_some(estimate)
    }
}
