//! Where the loads that leave an element go, in the long run.

use diorama_ir::{Dispatch, ElementId, Gate, Kind, LoadId, Role, Route};

use super::flow::Traffic;

impl<'m> Traffic<'_, 'm> {
    /// The routes that a class takes, each with how many loads take it for one that comes to the sender.
    pub(super) fn shares(
        &mut self,
        from: ElementId,
        class: LoadId,
    ) -> Option<Vec<(&'m Route, f64)>> {
        self.estimator.spend(1 + self.layout.outgoing(from).len())?;
        let leaving = self.leaving_per_load(from, class)?;
        let mut shares = self.choices(from, class)?;
        for (_, share) in shares.iter_mut() {
            *share *= leaving;
        }
        Some(shares)
    }

    fn leaving_per_load(&mut self, id: ElementId, class: LoadId) -> Option<f64> {
        match self.layout.kind(id) {
            Kind::Buffer(buffer) if buffer.patience.is_some() => None,
            Kind::Gate(Gate::When(_)) => None,
            Kind::Station(station) => match &station.role {
                Role::Separator { copies } => self.estimator.mean(copies.as_ref()?, Some(class)),
                _ => Some(1.0),
            },
            _ => Some(1.0),
        }
    }

    fn choices(&mut self, from: ElementId, class: LoadId) -> Option<Vec<(&'m Route, f64)>> {
        let mut open = self.open_routes(from, class, false)?;
        if open.is_empty() {
            open = self.open_routes(from, class, true)?;
        }
        open.sort_by_key(|route| route.leaves_at.map_or(i64::MAX, |distance| distance.0));
        let Some(&first) = open.first() else {
            return matches!(self.layout.kind(from), Kind::Sink).then(Vec::new);
        };
        let dispatch = self.layout.element(from).dispatch;
        let takes_all = self.layout.is_bottomless(first.to);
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
        } else if open.len() == 1 || dispatch == Dispatch::First && takes_all {
            return Some(vec![(first, 1.0)]);
        } else if dispatch == Dispatch::RoundRobin {
            open.iter()
                .map(|route| route.when.is_none().then_some(1.0))
                .collect::<Option<_>>()?
        } else {
            self.pooled(&open, dispatch, class)?
        };
        let total: f64 = weights.iter().sum();
        (total > 0.0).then(|| {
            open.into_iter()
                .zip(weights)
                .map(|(route, weight)| (route, weight / total))
                .collect()
        })
    }

    fn open_routes(
        &mut self,
        from: ElementId,
        class: LoadId,
        otherwise: bool,
    ) -> Option<Vec<&'m Route>> {
        let mut open = Vec::new();
        for route in self
            .layout
            .exits(from)
            .filter(|route| route.otherwise == otherwise)
        {
            if route.when.as_ref().map_or(Some(true), |when| {
                self.estimator.verdict(&when.node, Some(class))
            })? {
                open.push(route);
            }
        }
        Some(open)
    }

    /// Stations side by side, between the same two elements, work as one: each takes what it can do.
    fn pooled(&mut self, routes: &[&Route], dispatch: Dispatch, class: LoadId) -> Option<Vec<f64>> {
        let layout = self.layout;
        let onward = |id: ElementId| match layout.outgoing(id) {
            [only] if only.when.is_none() => Some(only.to),
            _ => None,
        };
        let joint = onward(routes.first()?.to)?;
        let pace = |route: &&Route| {
            let is_plain = matches!(layout.kind(route.to), Kind::Station(station) if matches!(station.role, Role::Plain));
            let passes_on = dispatch == Dispatch::Shortest || !layout.is_bottomless(route.to);
            let is_beside = layout.incoming(route.to).len() == 1 && onward(route.to)? == joint;
            let work = self
                .work(route.to, class)
                .filter(|_| is_plain && passes_on && is_beside && route.when.is_none())?;
            (work.share > 0.0).then(|| 1.0 / work.share)
        };
        routes.iter().map(pace).collect()
    }
}
