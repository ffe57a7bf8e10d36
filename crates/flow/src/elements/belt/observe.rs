//! A belt's results, its look, and its saturation.

use diorama_ir::{ElementId, Length, State, Time, Value};

use super::drive::{FineLength, fine_length};
use super::{Belt, Cargo, DOWN, STOPPED};
use crate::elements::protocol::Observable;
use crate::kernel::stats::Window;
use crate::observe::bottleneck::saturation::{Candidate, Constraint, Demand, share_of};
use crate::observe::results::{Fields, Others, flow_results};
use crate::observe::snapshot::{LoadPosition, Viewer};
use crate::observe::unit_state::UnitState;
use crate::plan::Plan;
use crate::simulation::Simulation;
use crate::world::World;

impl Observable for Belt<'_> {
    fn restart_results(&mut self, now: Time) {
        self.feeding = 0.0;
        self.clock.restart(now);
        for eye in &mut self.eyes {
            eye.count = 0;
            eye.covered.restart(now);
            eye.blocked.restart(now);
        }
    }

    fn results(&mut self, window: Window, _: Others, world: &mut World) -> Fields {
        let mut fields = flow_results(self.id, window, world);
        let stopped = self.clock.spent(window.end, STOPPED);
        let down = self.clock.spent(window.end, DOWN);
        fields.push(("stopped", window.share(stopped + down)));
        fields.push(("down", window.share(down)));
        fields
    }

    fn live_state(&self, simulation: &Simulation) -> Value {
        simulation.live_record(self.id, &[State::Content, State::IsDown])
    }

    fn show(&self, viewer: &mut Viewer, simulation: &Simulation) {
        let share = match self.clock.state() {
            DOWN => UnitState::Down,
            STOPPED if self.stops.off_shift.is_some() => UnitState::OffShift,
            STOPPED => UnitState::Stopped,
            _ => UnitState::Running,
        };
        viewer.fixed_unit(share);
        let ahead = self.ahead(simulation.now());
        let metre = fine_length(Length::from_metres(1.0)) as f64;
        let position_at = |tail: FineLength| LoadPosition::Belt(tail as f64 / metre);
        match &self.cargo {
            Cargo::Lane(lane) => {
                for (rider, tail) in
                    (0..).map_while(|place| lane.get(place).zip(lane.tail(place, &ahead)))
                {
                    let position = tail.position();
                    viewer.note_motion(
                        tail.0
                            .iter()
                            .all(|line| line.rate > 0 || line.position > position),
                    );
                    viewer.load(rider.load, position_at(position));
                }
            }
            Cargo::Track(track) => {
                viewer.note_motion(ahead.belt.rate > 0 && self.len() > 0);
                if track.cells.is_some() {
                    let first_tail = ahead.belt.position.rem_euclid(self.length);
                    viewer.cells(first_tail as f64 / metre, ahead.belt.rate > 0);
                }
                for rider in track.riders() {
                    let tail = ahead.belt.position + rider.coordinate;
                    let tail = if self.spec.closed {
                        tail.rem_euclid(self.length)
                    } else {
                        tail
                    };
                    viewer.load(rider.load, position_at(tail));
                }
            }
        }
    }

    fn note_demand(&self, _: &mut Demand, _: &World) {}

    fn bottleneck_candidate(&self, demand: &Demand, world: &World) -> Option<Candidate> {
        let end = demand.window.end;
        let work = self.feeding / f64::from(feeding_zones(self.id, world.plan))
            + self.clock.spent(end, DOWN);
        let saturation = share_of(
            work - world.resources.time_without_crew(self.id, end),
            demand.time_on(self.spec.shift, world),
        );
        Some(Candidate::new(self.id, Constraint::Way, saturation))
    }
}

/// How often a place on a sorter can be used on one way round: once for each run of entries with a
/// divert after it.
fn feeding_zones(belt: ElementId, plan: &Plan) -> u32 {
    let diverts = &plan.exits[belt.index()].diverts;
    let entries = plan.inlets[belt.index()]
        .iter()
        .map(|link| plan.link(*link).route.joins_at.unwrap_or_default());
    let mut zones: Vec<_> = entries
        .map(|at| diverts.partition_point(|(divert, _)| *divert <= at))
        .collect();
    zones.sort_unstable();
    zones.dedup();
    zones.len().max(1) as u32
}
