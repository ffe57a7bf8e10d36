//! The least that its loads ask of a milk run. Its fullest leg decides how many rounds it must make.

use diorama_ir::{ElementId, Fleet, Kind, LoadId, Round, Route, Terminal, distance};

use super::solver::Traffic;

impl<'m> Traffic<'_, 'm> {
    fn round_of(&self, id: ElementId) -> Option<(&'m Fleet, &'m Round)> {
        match self.graph.kind(id) {
            Kind::Vehicle(fleet) => Some((fleet, fleet.round.as_ref()?)),
            _ => None,
        }
    }

    /// The places in a round at which a class may be at one end of a route, each with its chance. A
    /// node that the round has twice has no one place.
    fn places_in_round(
        &mut self,
        terminal: &Terminal,
        round: &Round,
        class: LoadId,
    ) -> Option<Vec<(usize, f64)>> {
        let place_of = |node: ElementId| {
            let first = round.nodes.iter().position(|other| *other == node)?;
            (!round.nodes[first + 1..].contains(&node)).then_some(first)
        };
        let Some(formula) = terminal.formula() else {
            return Some(vec![(place_of(terminal.node()?)?, 1.0)]);
        };
        let nodes = self.estimator.estimate(&formula.node, Some(class))?;
        let outcomes = nodes.outcomes()?.iter();
        outcomes
            .map(|(node, chance)| Some((place_of(node.element()?)?, *chance)))
            .collect()
    }

    /// Adds loads to the legs of a round that they ride, if it is known which those are.
    pub(super) fn add_round_flow(
        &mut self,
        route: &Route,
        fleet: ElementId,
        class: LoadId,
        rate: f64,
    ) -> Option<()> {
        let (_, round) = self.round_of(fleet)?;
        let carriage = route.carriage.as_ref()?;
        let starts = self.places_in_round(&carriage.from, round, class)?;
        let goals = self.places_in_round(&carriage.to, round, class)?;
        // Two ends that both vary may go together in any way.
        if starts.len() > 1 && goals.len() > 1 {
            return None;
        }
        let count = round.nodes.len();
        self.estimator.spend(starts.len() * goals.len() * count)?;
        let flows = self.round_flows.entry(fleet).or_default();
        flows.resize(count, 0.0);
        for (start, start_chance) in starts {
            for (goal, goal_chance) in &goals {
                let legs = (goal + count - start - 1) % count + 1;
                for leg in start..start + legs {
                    flows[leg % count] += rate * start_chance * goal_chance;
                }
            }
        }
        Some(())
    }

    /// The offered load of a fleet with a round, of whose time the `handling` takes this share.
    pub(super) fn share_with_rounds(&self, id: ElementId, handling: f64) -> Option<f64> {
        let (fleet, round) = self.round_of(id)?;
        let fullest = self
            .round_flows
            .get(&id)?
            .iter()
            .copied()
            .reduce(f64::max)?;
        let rounds_per_second = fullest / f64::from(fleet.capacity);
        let at = |node| self.graph.element(node).at.unwrap_or_default();
        let metres: f64 = round.legs().map(|(a, b)| distance(&at(a), &at(b))).sum();
        let speed = fleet.pace(true)?.speed.max(fleet.pace(false)?.speed);
        let vehicles = fleet.homes.len() as f64 * self.shift_share(fleet.shift);
        let of_time = handling + rounds_per_second * metres / speed / vehicles;
        let of_timetable = round
            .every
            .map_or(0.0, |it| rounds_per_second * it.seconds());
        Some(of_time.max(of_timetable)).filter(|share| share.is_finite())
    }
}
