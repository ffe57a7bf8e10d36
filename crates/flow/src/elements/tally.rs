//! A tally reports on the values that the rules service has recorded for it.

use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, ElementId, Function, SampleRead, Time, Value};

use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Demand};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::plan::Plan;
use crate::quantile_sketch::QuantileSketch;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A series of observations, as the model names it.
pub struct Tally {
    id: ElementId,
}

impl<'a> Declared<'a> for Tally {
    type Spec = ir::Tally;

    fn profile(_: &ir::Tally) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, _: &'a ir::Tally, _: &mut World<'a, '_>) -> Self {
        Tally { id }
    }
}

impl<'a> Behavior<'a> for Tally {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    fn on_event(&mut self, _: EventKey, _: &mut World<'a, '_>) -> Option<FollowUp> {
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

takes_no_loads!(Tally);

sends_no_loads!(Tally);

impl Observable for Tally {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, _: Window, _: Others, world: &mut World) -> Fields {
        let Some(tally) = world.rules.tallies.get_mut(&self.id) else {
            return Vec::new();
        };
        // Groups with numbers for keys sort by those, and others by their text.
        let mut groups: Vec<_> = tally
            .groups
            .iter_mut()
            .map(|(key, group)| ((key.number(), key_text(key, world.plan)), group))
            .collect();
        groups.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let read = |path: &[&str]| world.plan.model.samples.get(Some(self.id), path);
        let groups = Value::record(groups.into_iter().map(|((_, text), group)| {
            let figures = figures(group, read(&["groups", &text]));
            (text, Value::record(figures))
        }));
        let mut fields = figures(&mut tally.all, read(&[]));
        fields.push(("groups", groups));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[])
    }

    fn show(&self, _: &mut Viewer, _: &Simulation) {}

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, _: &Demand, _: &World) -> Option<Candidate> {
        None
    }
}

impl<'a> Liveness<'a> for Tally {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, _: &World) -> bool {
        false
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        None
    }

    fn precondition(&mut self, question: Question, _: &mut World<'a, '_>) -> Precondition<'a> {
        Precondition::outside_the_flow(self.id, question)
    }
}

/// The results of one series.
fn figures(values: &mut QuantileSketch, read: Option<&SampleRead>) -> Fields {
    let mut fields = values.results(1.0, read);
    fields.insert(1, ("sum", Value::Number(values.sum())));
    fields
}

/// The key of a group, as results name it.
pub fn key_text(key: &Value, plan: &Plan) -> String {
    if let Value::LoadType(load_type) = key {
        return plan.model.load_types[load_type.index()].name.clone();
    }
    if let Value::Element(element) = key {
        return plan.element(*element).name.clone();
    }
    match Function::Show(Dimension::NONE).apply(std::slice::from_ref(key)) {
        Ok(Value::Text(text)) => text.to_string(),
        _ => format!("{key:?}"),
    }
}
