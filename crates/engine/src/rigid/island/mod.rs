//! Solves one step of an island: some free bodies, their joints, and what they touch.
//!
//! The integrator is RATTLE, which is velocity Verlet with constraints. It is exact under a steady
//! force, and joints keep their energy in it. A step is cut into as many time slices as the island
//! needs. Each slice goes so:
//!
//! 1. Contacts that have just closed at speed take their [`impact`].
//! 2. Half of the forces act, with the impulses that keep joints and contacts whole at its end.
//! 3. The bodies move, and their contacts are found anew.
//! 4. The other half acts, with the impulses that leave no velocity against a constraint.

mod contacts;
mod direct;
mod frequencies;
mod impact;
mod joints;
mod motors;
mod overlap;
mod row;
mod seams;
mod skyline;
mod solver_body;
mod stepping;
mod system;

use diorama_ir::Physics;

use self::contacts::IslandContact;
use self::direct::Effort;
use self::joints::{IslandJoint, has_loop};
pub use self::row::SpatialVector;
use self::solver_body::SolverBody;
use super::body::{Bodies, BodyId, BodyState};
use super::grouping::{Group, is_uneven};
use super::joint::SimulatedJoint;
use super::manifold::{Contact, ContactDetector};

/// What all the islands of a step share.
pub struct IslandContext<'s> {
    pub physics: &'s Physics,
    /// The seconds of the step.
    pub dt: f64,
    pub detector: &'s ContactDetector,
}

/// One island during its step. It works on copies, so islands can be solved in parallel.
pub struct Island<'s, 'a> {
    context: &'s IslandContext<'s>,
    /// Its free bodies.
    members: Vec<BodyId>,
    /// The members, and then what is fixed or driven, once for each contact or joint with it.
    solver_bodies: Vec<SolverBody>,
    contacts: Vec<IslandContact<'s>>,
    joints: Vec<IslandJoint<'a>>,
    /// Whether its joints close a loop, if need be through what is not free.
    has_loop: bool,
    /// How many slices of this step have ended at an impact.
    cuts: usize,
    /// How many slices have been so short that a run of them would take too long.
    short_slices: usize,
    effort: Effort,
    /// Whether all its systems have been solved to their tolerance.
    is_solved: bool,
    failure: Option<JointFailure>,
}

/// Why the step of an island could not be made. Each case has the index of a joint.
#[derive(Clone, Copy)]
pub enum JointFailure {
    /// The joints contradict each other, or a driven body.
    Torn(usize),
    /// The joint pulls so hard on a light body that the step must be so many times shorter.
    TooTaut(usize, f64),
}

/// An island after its step.
pub struct IslandResult<'a> {
    pub states: Vec<(BodyId, BodyState)>,
    /// The joints, each with its index among all joints.
    pub joints: Vec<(usize, SimulatedJoint<'a>)>,
    pub contacts: Vec<Contact>,
    pub is_solved: bool,
    pub failure: Option<JointFailure>,
    /// The speed of the slowest running conveyor that bears on it. It is infinite if there is none.
    pub slowest_conveyor: f64,
    pub is_motor_running: bool,
}

impl<'s, 'a> Island<'s, 'a> {
    pub fn new(
        group: Group,
        bodies: &'s Bodies,
        all_joints: &[SimulatedJoint<'a>],
        context: &'s IslandContext<'s>,
    ) -> Island<'s, 'a> {
        let mut members = group.members;
        // This gives reverse Cuthill–McKee order, which keeps the matrix of the direct solver
        // narrow.
        members.reverse();
        let gravity = context.physics.gravity;
        let mut solver_bodies: Vec<SolverBody> = members
            .iter()
            .map(|&id| SolverBody::new(&bodies[id], gravity))
            .collect();
        let mut indices: Vec<(BodyId, usize)> = members.iter().copied().zip(0..).collect();
        indices.sort_unstable();
        let mut solver_index = |end: Option<BodyId>| {
            if let Some(id) = end
                && let Ok(found) = indices.binary_search_by_key(&id, |entry| entry.0)
            {
                return indices[found].1;
            }
            solver_bodies.push(end.map_or_else(SolverBody::world, |id| {
                SolverBody::new(&bodies[id], gravity)
            }));
            solver_bodies.len() - 1
        };
        let mut contacts = Vec::with_capacity(group.contacts.len());
        for contact in group.contacts {
            let [first, second] = contact.ends;
            let ends = [solver_index(Some(first)), solver_index(Some(second))];
            contacts.push(IslandContact::new(
                contact,
                ends,
                [&bodies[first], &bodies[second]],
            ));
        }
        let mut joints = Vec::with_capacity(group.joints.len());
        for index in group.joints {
            let state = all_joints[index].clone();
            let ends = state.ends.map(&mut solver_index);
            joints.push(IslandJoint::new(index, state, ends));
        }
        let effort = if joints.is_empty() && !is_uneven(&members, bodies) {
            Effort::Usual
        } else {
            Effort::Great
        };
        let has_loop = has_loop(&joints, members.len());
        Island {
            context,
            members,
            solver_bodies,
            contacts,
            joints,
            has_loop,
            cuts: 0,
            short_slices: 0,
            effort,
            is_solved: true,
            failure: None,
        }
    }

    /// Makes the step.
    pub fn solve(mut self) -> IslandResult<'a> {
        self.step();
        let dt = self.context.dt;
        let states = self
            .members
            .iter()
            .zip(&self.solver_bodies)
            .map(|(&id, body)| (id, body.state));
        let conveyor_speeds = self.contacts.iter().map(IslandContact::conveyor_speed);
        let slowest_conveyor = conveyor_speeds.fold(f64::INFINITY, f64::min);
        let is_motor_running = self.joints.iter().any(|joint| joint.is_running(dt));
        let joints = self
            .joints
            .into_iter()
            .map(|joint| (joint.index, joint.state));
        IslandResult {
            states: states.collect(),
            is_solved: self.is_solved,
            failure: self.failure,
            slowest_conveyor,
            is_motor_running,
            joints: joints.collect(),
            contacts: self
                .contacts
                .into_iter()
                .map(|entry| entry.contact)
                .collect(),
        }
    }

    /// The solver bodies of the members.
    fn free_bodies(&self) -> &[SolverBody] {
        &self.solver_bodies[..self.members.len()]
    }
}
