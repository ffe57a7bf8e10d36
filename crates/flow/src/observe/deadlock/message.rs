//! Says who waits for whom in a deadlock.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{ElementId, Kind, LoadId, Time};

use super::{Cause, Party, WaitStep};
use crate::elements::Element;
use crate::simulation::Simulation;

/// A longer circle is cut short.
const MAX_SHOWN: usize = 12;

impl Simulation<'_, '_> {
    pub(super) fn describe_deadlock(&self, steps: &[WaitStep]) -> Diagnostic {
        let plan = self.world.plan;
        let since = steps
            .iter()
            .map(|step| step.wait.since)
            .max()
            .unwrap_or_default();
        let steps = self.without_inner_steps(steps);
        let mut clauses: Vec<_> = steps
            .iter()
            .take(MAX_SHOWN)
            .map(|step| self.clause(step))
            .collect();
        if steps.len() > MAX_SHOWN {
            clauses.push(format!(
                "and so on through {} more",
                steps.len() - MAX_SHOWN
            ));
        }
        let mut stop = Diagnostic::error(
            Code::Deadlock,
            format!("deadlock since {since}: {}", clauses.join(", ")),
        );
        for (WaitStep { party, wait, cause }, clause) in steps.iter().take(MAX_SHOWN).zip(clauses) {
            let since = if wait.since > Time::ZERO {
                format!(" since {}", wait.since)
            } else {
                String::new()
            };
            if let Some(place) = cause.and_then(|cause| cause.at).or(self.element_of(*party)) {
                stop = stop.label(plan.element(place).span, clause + &since);
            }
        }
        stop.help(self.remedy(&steps))
    }

    fn element_of(&self, party: Party) -> Option<ElementId> {
        match party {
            Party::Room(id)
            | Party::Vehicle((id, _))
            | Party::Arrival(id)
            | Party::Departure(id)
            | Party::State(id, _)
            | Party::Release(id) => Some(id),
            Party::Request(claim) => Some(self.world.resources.requester(claim).site()),
            Party::Load(load) => Some(self.world.kernel.loads[load].place),
            Party::Var(_) => None,
        }
    }

    /// Whether a step only leads from one party of an element or a load to another.
    fn is_inner(&self, party: Party, cause: Cause) -> bool {
        let is_load = |party| matches!(party, Party::Load(_));
        let is_same = if is_load(party) || is_load(cause.party) {
            self.element_of(party) == self.element_of(cause.party)
        } else {
            self.name_of(party) == self.name_of(cause.party)
        };
        is_same && cause.at.is_none()
    }

    /// Leaves out the steps from one party of an element to another, and those through gates.
    fn without_inner_steps<'p>(&self, steps: &[WaitStep<'p>]) -> Vec<WaitStep<'p>> {
        let is_gate = |party| {
            self.element_of(party)
                .is_some_and(|id| self.world.plan.is_gate(id))
        };
        let mut kept: Vec<WaitStep> = Vec::new();
        for &step in steps {
            let last = kept.last_mut().and_then(|last| last.cause.as_mut());
            match (last, step.cause) {
                (Some(last), Some(cause)) if is_gate(step.party) => last.party = cause.party,
                (_, Some(cause)) if self.is_inner(step.party, cause) => {}
                _ => kept.push(step),
            }
        }
        if kept.is_empty() {
            steps[..1].to_vec()
        } else {
            kept
        }
    }

    /// A party as a message names it.
    fn name_of(&self, party: Party) -> String {
        match party {
            Party::Load(load) => self.name_of_load(load),
            Party::Request(claim)
                if let Some(load) = self.world.resources.requester(claim).load =>
            {
                self.name_of_load(load)
            }
            Party::Vehicle((id, number))
                if let Element::Fleet(fleet) = &self.elements[id.index()] =>
            {
                format!("`{}`", fleet.name_of(number, &self.world))
            }
            _ => format!(
                "`{}`",
                self.element_of(party).map_or("", |id| self.world.name(id))
            ),
        }
    }

    fn name_of_load(&self, load: LoadId) -> String {
        let load = &self.world.kernel.loads[load];
        let load_type = &self.world.plan.model.load_types[load.load_type.index()];
        format!(
            "{} {} in `{}`",
            load_type.name,
            load.number,
            self.world.name(load.place)
        )
    }

    fn clause(&self, WaitStep { party, cause, .. }: &WaitStep) -> String {
        let name = self.name_of(*party);
        let Some(Cause {
            party: other, at, ..
        }) = *cause
        else {
            return format!("{name} is parked there with nothing to do");
        };
        let other = self.name_of(other);
        match at {
            Some(gate) if self.world.plan.is_gate(gate) => {
                format!("{name} waits at `{}` for {other}", self.world.name(gate))
            }
            Some(place) => format!(
                "{name} waits for {other} to leave `{}`",
                self.world.name(place)
            ),
            None if matches!(party, Party::Release(_)) => format!("{name} is held by {other}"),
            None => format!("{name} waits for {other}"),
        }
    }

    fn remedy(&self, steps: &[WaitStep]) -> String {
        let plan = self.world.plan;
        let places = || steps.iter().filter_map(|step| step.cause?.at);
        let mixes_keys = |id: &ElementId| {
            let element = &self.elements[id.index()];
            matches!(element, Element::Station(station) if station.gathers_by_key())
        };
        let is_held_up_by_length = |step: &WaitStep| {
            let has_length = |id| matches!(&plan.element(id).kind, Kind::Vehicle(fleet) if fleet.length.is_some());
            let place = step.cause.and_then(|cause| cause.at);
            matches!(step.party, Party::Vehicle((id, _)) if has_length(id))
                && place.is_some_and(|place| !plan.is_gate(place))
        };
        let held = steps
            .iter()
            .filter(|step| matches!(step.party, Party::Release(_)));
        let held: Vec<_> = held
            .filter_map(|step| self.element_of(step.party))
            .map(|id| self.world.name(id))
            .collect();
        if let [first, second, ..] = held[..] {
            format!(
                "take them together, as in `take: [{first}, {second}]`, or in the same order everywhere, or `give` one before asking for the next"
            )
        } else if let [only] = held[..] {
            format!(
                "`give` `{only}` back sooner, take it on an earlier route, or add room where its holders wait"
            )
        } else if steps.iter().any(is_held_up_by_length) {
            "a vehicle that waits for the flow is in the way; let it stop on a path of its own, or add room where it delivers".into()
        } else if places().any(|place| !plan.is_gate(place)) {
            "raise a `capacity`, make the paths a one-way loop, or send idle vehicles home with `returns: true`".into()
        } else if let Some(gate) = places().next() {
            format!(
                "let more loads through `{}`, or give a batch behind it a `max_wait`",
                self.world.name(gate)
            )
        } else if let Some(station) = steps
            .iter()
            .filter_map(|step| self.element_of(step.party))
            .find(mixes_keys)
        {
            let name = self.world.name(station);
            format!(
                "give `{name}` a `queue` in which loads of other keys can wait, or a `max_wait`"
            )
        } else {
            "add room inside the circle with a `queue` or a buffer, or limit what enters it with a gate".into()
        }
    }
}
