//! A resource reports on a pool of units, such as operators or tools, which the resources service
//! keeps.

use diorama_base::source::Span;
use diorama_formula::fault;
use diorama_ir::{self as ir, ElementId, State, Time, Value};

use super::protocol::{Behavior, Declared, FollowUp, Liveness, Observable, Profile};
use super::stops::Interruption;
use crate::kernel::event_queue::EventKey;
use crate::kernel::stats::{Window, ratio};
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, Served, share_of};
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::results::{Fields, Others};
use crate::observe::snapshot::Viewer;
use crate::services::resources::claim::ClaimNews;
use crate::simulation::Simulation;
use crate::world::World;

/// A pool, as the model names it.
pub struct Resource<'a> {
    id: ElementId,
    spec: &'a ir::Resource,
}

impl<'a> Declared<'a> for Resource<'a> {
    type Spec = ir::Resource;

    fn profile(_: &ir::Resource) -> Profile {
        Profile::OUTSIDE_THE_FLOW
    }

    fn new(id: ElementId, spec: &'a ir::Resource, _: &mut World<'a, '_>) -> Self {
        Resource { id, spec }
    }
}

impl<'a> Behavior<'a> for Resource<'a> {
    fn start(&mut self, _: &mut World<'a, '_>) {}

    /// Tells the failure clocks what has become of their units.
    fn on_event(&mut self, _: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        let kernel = &mut world.kernel;
        for unit in world.resources.take_unit_news(self.id, kernel) {
            world
                .failures
                .set_busy(self.id, unit.number, unit.is_busy, kernel);
            if !unit.is_taken {
                world.failures.end_work(self.id, unit.number, None, kernel);
            }
        }
        world.set_flag(self.id, world.resources.is_down(self.id));
        None
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, value: &Value, span: Span, world: &mut World) {
        let number = value.number().unwrap_or(f64::NAN);
        if number >= 0.0 && ir::snapped(number).fract() == 0.0 {
            world
                .allocator()
                .set_unit_count(self.id, number.round() as u32);
        } else {
            world.kernel.halt(fault(
                span,
                format!("this gives {number}, which is no count"),
            ));
        }
    }
}

takes_no_loads!(Resource<'_>);

sends_no_loads!(Resource<'a>);

impl Observable for Resource<'_> {
    fn restart_results(&mut self, _: Time) {}

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let Some(pool) = world.resources.pools.get(self.id) else {
            return Vec::new();
        };
        let present = pool.present.area(window.end);
        vec![
            ("utilization", ratio(pool.used.area(window.end), present)),
            ("down", ratio(pool.away.area(window.end), present)),
            ("wait", pool.wait.results()),
        ]
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Free, State::IsDown])
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let world = &simulation.world;
        world.resources.show(self.id, viewer, world);
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        let pool = world.resources.pools.get(self.id)?;
        let end = demand.window.end;
        let users = demand.users.get(&self.id).map_or(&[][..], Vec::as_slice);
        let used = pool.used.area(end);
        let contention = share_of(
            world.resources.time_short(self.id, end),
            demand.time_on(self.spec.shift, world),
        );
        let most_work = users
            .iter()
            .map(|user| user.active_time)
            .fold(0.0, f64::max);
        let mut serves: Vec<_> = users.iter().map(|user| Served::At(user.element)).collect();
        let mut constraint = Constraint::Resource;
        if let Some(places) = demand.taken_into.get(&self.id) {
            serves.extend(places);
            constraint = Constraint::Held;
        }
        // Where jobs need several units, some are always left over.
        let saturation =
            share_of(used + pool.away.area(end), pool.present.area(end)).max(contention);
        Some(Candidate {
            serves,
            contention,
            largest_user: share_of(most_work, used).min(1.0),
            users_saturation: users.iter().map(|user| user.saturation).fold(0.0, f64::max),
            ..Candidate::new(self.id, constraint, saturation)
        })
    }
}

impl<'a> Liveness<'a> for Resource<'a> {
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

    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        let has_fixed_units = self.spec.shift.is_none()
            && self.spec.count.constant().is_some()
            && !world.failures.covers(self.id);
        if has_fixed_units
            && !world.plan.has_takes
            && let Question::Change(_) = question
        {
            return Precondition::UseOf(self.id);
        }
        Precondition::outside_the_flow(self.id, question)
    }
}
