//! The least that a pick tour asks of a vehicle.

use diorama_ir::{Fleet, LoadId, Route, TourRule, distance};

use super::solver::Traffic;
use crate::estimate::Estimate;
use crate::journeys::tours::known_tours;

/// Lower bounds for the means of a tour.
#[derive(Default)]
pub struct LeastTour {
    pub metres: f64,
    pub seconds_at_stops: f64,
}

impl Traffic<'_, '_> {
    /// Those of a class on a route, if the lists of its `via` are known. `ends` are the places of
    /// loading and unloading, where those are known.
    pub(super) fn least_tour(
        &mut self,
        route: &Route,
        fleet: &Fleet,
        class: LoadId,
        [start, goal]: [Option<[f64; 3]>; 2],
    ) -> Option<LeastTour> {
        let via = route.via()?;
        let nodes = &self.graph.network().nodes;
        let straight_through = |inner: &[[f64; 3]]| {
            let points: Vec<_> = start.iter().chain(inner).chain(&goal).collect();
            let legs = points.windows(2).map(|leg| distance(leg[0], leg[1]));
            legs.sum::<f64>()
        };
        let mut least = LeastTour::default();
        for (waypoints, chance) in known_tours(via, class, self.graph, &mut self.estimator)? {
            let points = waypoints.iter().map(|it| nodes[it.node as usize].at);
            let points: Vec<_> = points.collect();
            // In any order, it must go as far as to each member. Another load may bring another rule.
            let metres = if via.tour == TourRule::Listed && fleet.capacity == 1 {
                straight_through(&points)
            } else {
                let detours = points.chunks(1).map(straight_through);
                detours.fold(straight_through(&[]), f64::max)
            };
            least.metres += chance * metres;
            for stop in waypoints.into_iter().filter_map(|it| it.stop) {
                self.estimator.bind(via.stop, Some(Estimate::certain(stop)));
                let time = fleet.stop_time.as_ref();
                let seconds = time.and_then(|time| self.estimator.mean(time, Some(class)));
                least.seconds_at_stops += chance * seconds.unwrap_or(0.0).max(0.0);
            }
        }
        self.estimator.bind(via.stop, None);
        Some(least)
    }
}
