//! Where the loads that leave an element go, in the long run.

use diorama_ir::{Dispatch, ElementId, Gate, Kind, LoadId, Role, Route};

use super::solver::{Flow, Traffic};

impl<'m> Traffic<'_, 'm> {
    /// The routes that a class takes, each with how many loads take it for one that comes to the
    /// sender.
    pub(super) fn shares(
        &mut self,
        from: ElementId,
        class: LoadId,
    ) -> Option<Vec<(&'m Route, f64)>> {
        self.estimator.spend(1 + self.graph.outgoing(from).len())?;
        let leaving = self.leaving_per_load(from, class)?;
        let mut shares = self.choices(from, class)?;
        for (_, share) in shares.iter_mut() {
            *share *= leaving;
        }
        Some(shares)
    }

    /// How many loads leave an element for each one that comes.
    fn leaving_per_load(&mut self, id: ElementId, class: LoadId) -> Option<f64> {
        let kind = self.graph.kind(id);
        let capabilities = kind.capabilities();
        // What a source drops is settled in `source_flow`.
        let loses_loads = capabilities.can_drop && capabilities.takes_loads;
        if loses_loads || matches!(kind, Kind::Gate(Gate::When(_))) {
            return None;
        }
        if let Kind::Station(station) = kind
            && let Role::Separator { copies } = &station.role
        {
            return self.estimator.mean(copies.as_ref()?, Some(class));
        }
        Some(1.0)
    }

    /// The routes that a class takes out of an element, each with its probability.
    fn choices(&mut self, from: ElementId, class: LoadId) -> Option<Vec<(&'m Route, f64)>> {
        let mut open = self.open_routes(from, class, false)?;
        if open.is_empty() {
            open = self.open_routes(from, class, true)?;
        }
        open.sort_by_key(|route| route.leaves_at.map_or(i64::MAX, |distance| distance.0));
        let Some(&first) = open.first() else {
            return matches!(self.graph.kind(from), Kind::Sink).then(Vec::new);
        };
        let dispatch = self.graph.element(from).dispatch;
        let takes_all = self.graph.has_unlimited_room(first.to);
        let weights: Vec<f64> = if first.leaves_at.is_some() {
            // A load rides past a divert that has no room.
            return takes_all.then_some(vec![(first, 1.0)]);
        } else if first.weight.is_some() {
            let mut weight = |route: &Route| {
                self.estimator
                    .estimate(&route.weight.as_ref()?.node, Some(class))?
                    .only()?
                    .number()
            };
            open.iter()
                .map(|route| weight(route))
                .collect::<Option<_>>()?
        } else if open.len() == 1 || (dispatch == Dispatch::First && takes_all) {
            return Some(vec![(first, 1.0)]);
        } else if dispatch == Dispatch::RoundRobin {
            open.iter()
                .map(|route| route.when.is_none().then_some(1.0))
                .collect::<Option<_>>()?
        } else {
            self.pooled_weights(&open, dispatch, class)?
        };
        let total: f64 = weights.iter().sum();
        (total > 0.0).then(|| {
            open.into_iter()
                .zip(weights)
                .map(|(route, weight)| (route, weight / total))
                .collect()
        })
    }

    /// The exits, with or without `otherwise`, that are open to a class. `None` if that depends on
    /// the run.
    fn open_routes(
        &mut self,
        from: ElementId,
        class: LoadId,
        otherwise: bool,
    ) -> Option<Vec<&'m Route>> {
        let mut open = Vec::new();
        for route in self
            .graph
            .exits(from)
            .filter(|route| route.otherwise == otherwise)
        {
            let is_open = match &route.when {
                Some(when) => self.estimator.verdict(&when.node, Some(class))?,
                None => true,
            };
            if is_open {
                open.push(route);
            }
        }
        Some(open)
    }

    /// The weights of routes to parallel stations. Side by side between the same two elements, they
    /// work as one: each takes what it can do.
    fn pooled_weights(
        &mut self,
        routes: &[&Route],
        dispatch: Dispatch,
        class: LoadId,
    ) -> Option<Vec<f64>> {
        let graph = self.graph;
        let onward = |id: ElementId| match graph.outgoing(id) {
            [only] if only.when.is_none() => Some(only.to),
            _ => None,
        };
        let taken_on = |route: &Route| route.take.as_ref().map(|take| take.needs.span);
        let merge_point = onward(routes.first()?.to)?;
        let capacity = |route: &&Route| {
            let is_plain = matches!(
                graph.kind(route.to),
                Kind::Station(station) if matches!(station.role, Role::Plain)
                    && station.fits.is_none()
                    && station.patience.is_none()
            ) && taken_on(route) == taken_on(routes[0]);
            let passes_on = dispatch == Dispatch::Shortest || !graph.has_unlimited_room(route.to);
            let is_beside = graph.incoming(route.to).len() == 1 && onward(route.to)? == merge_point;
            let work = self
                .offered_load(route.to, &Flow::from_iter([(class, 1.0)]))
                .filter(|_| is_plain && passes_on && is_beside && route.when.is_none())?;
            (work.share > 0.0).then(|| 1.0 / work.share)
        };
        routes.iter().map(capacity).collect()
    }
}
