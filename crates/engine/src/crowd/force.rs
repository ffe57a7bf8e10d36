//! Desires as a `force`. The things that it acts on steer as flying members do, and are each other's neighbours.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::dated;
use diorama_formula::random::Stream;
use diorama_ir::{self as ir, Formula, Time, Value};
use glam::DVec3;
use rayon::prelude::*;

use super::desire::{Memory, Moment, Senses};
use super::flock::in_sight;
use super::grid::Grid;
use super::member::{Gait, Member, Traits};
use super::steering::Steering;
use super::wish;

/// What a thing with no radius counts as, in metres: that of a crowd's member.
const USUAL_RADIUS: f64 = 0.25;

/// What one force keeps from step to step.
pub struct Steerer {
    span: Span,
    limits: ir::SteeringLimits,
    seed: u64,
    step: u64,
    /// So many for each thing.
    slots: usize,
    memories: Vec<Memory>,
    grid: Grid,
}

/// One of the things, as a step begins.
pub struct Steered {
    pub position: DVec3,
    pub velocity: DVec3,
    pub radius: f64,
    /// What the force's formula gives for it.
    pub desires: Value,
}

impl Steerer {
    pub fn new(formula: &Formula, limits: ir::SteeringLimits, mut stream: Stream) -> Steerer {
        let slots = wish::mentions(&formula.node, ir::Desire::has_memory);
        Steerer {
            span: formula.span,
            limits,
            seed: stream.bits(),
            step: 0,
            slots,
            memories: Vec::new(),
            grid: Grid::default(),
        }
    }

    /// For the step from `now`. The things must come in the same order each time.
    pub fn accelerations(
        &mut self,
        things: &[Steered],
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
            .map(|thing| wish::desires(&thing.desires, self.span));
        let desires = desires
            .collect::<Result<Vec<_>, _>>()
            .map_err(|stop| dated(*stop, now))?;
        let reach = desires
            .iter()
            .flatten()
            .filter_map(|(_, desire)| desire.reach())
            .reduce(f64::max);
        let reach = reach.map(|reach| reach.min(sight));
        let order: Vec<usize> = match reach.zip(things.first()) {
            Some((reach, first)) => {
                self.grid
                    .arrange(things, |thing| thing.position, first.position, reach);
                self.grid.sources().collect()
            }
            None => (0..things.len()).collect(),
        };
        let member = |&index: &usize| {
            Member::new(index as u32, things[index].position, things[index].velocity)
        };
        let members = order.iter().map(member).collect::<Vec<_>>();
        let mut sweep = self.grid.sweep();
        let gait = Gait {
            is_flying: true,
            is_banking: false,
        };
        let moment = &Moment {
            gait,
            step: self.step,
            now: now.seconds(),
            seconds,
            seed: self.seed,
        };
        self.step += 1;
        self.memories
            .resize(things.len() * self.slots, Memory::Blank);
        let mut accelerations = vec![DVec3::ZERO; things.len()];
        for (place, &index) in order.iter().enumerate() {
            let radius = if things[index].radius > 0.0 {
                things[index].radius
            } else {
                USUAL_RADIUS
            };
            let traits = &Traits {
                speed,
                min_speed: 0.0,
                acceleration,
                response,
                radius,
                sight,
                view: -1.0,
            };
            let neighbours = reach.map_or(&[][..], |reach| {
                in_sight(&mut sweep, &members, place, reach, traits.view)
            });
            let senses = Senses {
                member: &members[place],
                traits,
                moment,
                members: &members,
                neighbours,
            };
            let mut steering = Steering::new(
                senses,
                &mut self.memories[index * self.slots..][..self.slots],
            );
            wish::add(&mut steering, 1.0, &desires[index], 0..self.slots);
            accelerations[index] = steering.acceleration();
        }
        Ok(accelerations)
    }
}
