//! Desires as a `force`. The things that it acts on steer as flying members do, and are each
//! other's neighbours.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::with_sim_time;
use diorama_ir::{self as ir, Formula, Time, Value};
use glam::DVec3;
use rayon::prelude::*;

use super::desire::{DesireMemory, Perception, StepContext};
use super::flock::in_sight;
use super::grid::Grid;
use super::member::{Locomotion, Member, Traits};
use super::steering::Steering;
use super::weighted_desire;

/// The radius in metres that a thing with none steers with. It is the default of a crowd's member.
const DEFAULT_RADIUS: f64 = 0.25;

/// A `force` whose value is desires, with what it keeps from step to step.
pub struct SteeringForce {
    span: Span,
    limits: ir::SteeringLimits,
    seed: u64,
    step: u64,
    /// How many memories each thing has.
    slots: usize,
    memories: Vec<DesireMemory>,
    grid: Grid,
}

/// One of the things that a steering force acts on, at the start of a step.
pub struct SteeredPoint {
    pub position: DVec3,
    pub velocity: DVec3,
    pub radius: f64,
    /// What the force's formula gives for it.
    pub desires: Value,
}

impl SteeringForce {
    pub fn new(formula: &Formula, limits: ir::SteeringLimits, mut stream: Stream) -> SteeringForce {
        let slots = weighted_desire::mentions(&formula.node, ir::Desire::has_memory);
        SteeringForce {
            span: formula.span,
            limits,
            seed: stream.bits(),
            step: 0,
            slots,
            memories: Vec::new(),
            grid: Grid::default(),
        }
    }

    /// The acceleration of each thing in the step from `now`. The things must come in the same
    /// order each time.
    pub fn accelerations(
        &mut self,
        things: &[SteeredPoint],
        now: Time,
        seconds: f64,
    ) -> Result<Vec<DVec3>, Box<Diagnostic>> {
        let ir::SteeringLimits {
            speed,
            acceleration,
            response,
            sight,
        } = self.limits;
        let desires = things
            .iter()
            .map(|thing| weighted_desire::desires(&thing.desires, self.span));
        let desires = desires
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| with_sim_time(*error, now))?;
        let reach = desires
            .iter()
            .flatten()
            .filter_map(|(_, desire)| desire.reach())
            .reduce(f64::max);
        let reach = reach.map(|reach| reach.min(sight));
        let order: Vec<usize> = match reach.zip(things.first()) {
            Some((reach, first)) => {
                self.grid
                    .sort_into_cells(things, |thing| thing.position, first.position, reach);
                self.grid.sources().collect()
            }
            None => (0..things.len()).collect(),
        };
        let member = |&index: &usize| {
            Member::new(index as u32, things[index].position, things[index].velocity)
        };
        let members = order.iter().map(member).collect::<Vec<_>>();
        let mut sweep = self.grid.sweep();
        let locomotion = Locomotion {
            is_flying: true,
            is_banking: false,
        };
        let context = &StepContext {
            locomotion,
            step: self.step,
            now: now.seconds(),
            seconds,
            seed: self.seed,
        };
        self.step += 1;
        self.memories
            .resize(things.len() * self.slots, DesireMemory::Blank);
        let mut accelerations = vec![DVec3::ZERO; things.len()];
        for (rank, &index) in order.iter().enumerate() {
            let radius = if things[index].radius > 0.0 {
                things[index].radius
            } else {
                DEFAULT_RADIUS
            };
            let traits = &Traits {
                speed,
                min_speed: 0.0,
                acceleration,
                response,
                radius,
                sight,
                fov_cosine: -1.0,
            };
            let neighbours = reach.map_or(&[][..], |reach| {
                in_sight(&mut sweep, &members, rank, reach, traits.fov_cosine)
            });
            let perception = Perception {
                member: &members[rank],
                traits,
                context,
                members: &members,
                neighbours,
            };
            let memories = &mut self.memories[index * self.slots..][..self.slots];
            let mut steering = Steering::new(perception, memories);
            weighted_desire::add(&mut steering, 1.0, &desires[index], 0..self.slots);
            accelerations[index] = steering.acceleration();
        }
        Ok(accelerations)
    }
}
