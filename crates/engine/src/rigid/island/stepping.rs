//! Cuts an island's step into time slices of adaptive length, and integrates each.

use super::direct::DirectSolver;
use super::impact::INSTANT;
use super::joints::{JointFit, JointWork, Phase};
use super::solver_body::SolverBody;
use super::system::ConstraintSystem;
use super::{Island, JointFailure};
use crate::rigid::body::BodyState;

/// How many `iterations` of a heap one slice of an island is as accurate as.
const ITERATIONS_PER_SLICE: u32 = 4;
/// The most slices that a step is cut into for accuracy, unless `iterations` asks for more.
const MAX_SLICES: f64 = 32.0;
/// The most slices that a step is cut into to keep a body from turning through a wall.
const MAX_SLICES_AT_WALLS: f64 = 1024.0;
/// The most slices that a step is cut into, for a moment, to keep joints whole and a chain that
/// snaps taut from gaining energy.
const MAX_SLICES_WHEN_SNAPPING: f64 = 1e6;
/// The most slices in one step that may be shorter than [`MAX_SLICES_AT_WALLS`] allows. With more,
/// the island fails.
const MAX_SHORT_SLICES: usize = 4096;
/// How many times as long as the last a slice may be, after one that had to be shortened.
const GROWTH: f64 = 1.2;
/// The share of the island's kinetic energy that joints may add or take in a slice.
const WORK_TOLERANCE: f64 = 2e-5;
/// The most radians that a body turns in a slice.
const MAX_TURN: f64 = 0.2;
/// The most radians that a body with a joint turns in a slice.
const MAX_JOINTED_TURN: f64 = 0.1;
/// The most radians of its oscillation that a joint's spring goes through in a slice.
const SPRING_PHASE: f64 = 0.1;
/// The radians that a taut chain is meant to swing across itself in a slice, by its geometric
/// stiffness.
const CHAIN_PHASE: f64 = 1.4;
/// The radians of that swing past which a slice is redone, since the chain would soon gain energy.
const MAX_CHAIN_PHASE: f64 = 2.2;
/// The miss of a joint at which Newton's method has converged.
const CONVERGED_MISS: f64 = 1e-7;
/// The miss of a joint above which Newton's method has failed.
const FAILED_MISS: f64 = 1e-4;
/// The most iterations of Newton's method in a slice.
const MAX_NEWTON_STEPS: usize = 8;

/// A time slice of a step.
#[derive(Clone, Copy)]
pub struct TimeSlice {
    pub seconds: f64,
    /// The seconds that it would last if it did not end at an impact.
    pub uncut: f64,
}

/// What the first half of a slice has found.
struct FirstHalf {
    /// The states that the solver bodies come to.
    ends: Vec<BodyState>,
    fit: JointFit,
    work: JointWork,
}

impl Island<'_, '_> {
    /// Makes the island's step, slice by slice.
    pub(super) fn step(&mut self) {
        let dt = self.context.dt;
        let mut left = dt;
        let iterations = self.context.physics.iterations;
        let usual = dt / f64::from(iterations.div_ceil(ITERATIONS_PER_SLICE));
        let mut longest = usual;
        self.find_contacts();
        self.depenetrate();
        while left > 0.0
            && self.failure.is_none()
            && self.solver_bodies.iter().all(|body| body.state.is_finite())
        {
            if left < dt {
                self.find_contacts();
            }
            for entry in &mut self.contacts {
                entry.choose_friction(&self.solver_bodies);
            }
            let mut uncut = longest.min(self.accurate_slice());
            if self.resolve_impacts(uncut.min(left)) {
                self.find_contacts();
                uncut = longest.min(self.accurate_slice());
            }
            let slices_left = (left / uncut - 1e-9).ceil().max(1.0);
            let mut seconds = left / slices_left;
            let impact = self.next_impact();
            if impact < seconds - INSTANT * dt {
                seconds = impact;
                self.cuts += 1;
            } else if self.cuts == 0 {
                uncut = seconds;
            }
            let made = self.integrate_slice(TimeSlice {
                seconds,
                uncut: uncut.max(seconds),
            });
            let last = if made < seconds { made } else { longest };
            longest = usual.min(GROWTH * last);
            left -= made;
        }
    }

    /// The seconds of the longest slice that follows the motion closely.
    fn accurate_slice(&self) -> f64 {
        let spin = |end: usize| self.solver_bodies[end].state.spin.length();
        let turning = |end: usize| {
            if self.solver_bodies[end].is_ball {
                0.0
            } else {
                spin(end) / MAX_TURN
            }
        };
        let mut wanted = (0..self.members.len()).map(turning).fold(0.0, f64::max);
        let near = self
            .contacts
            .iter()
            .filter(|entry| !entry.contact.points.is_empty());
        let touching = near
            .flat_map(|entry| entry.surfaces.ends)
            .map(turning)
            .fold(0.0, f64::max);
        let mut chain = 0.0;
        if !self.joints.is_empty() {
            let joined = self
                .joints
                .iter()
                .flat_map(|joint| joint.ends)
                .map(spin)
                .fold(0.0, f64::max);
            wanted = wanted
                .max(joined / MAX_JOINTED_TURN)
                .max(self.spring_frequency() / SPRING_PHASE);
            chain = self.chain_frequency(|constraint| constraint.force).0 / CHAIN_PHASE;
        }
        let limited = |rate: f64, max_slices: f64| (1.0 / rate).max(self.context.dt / max_slices);
        limited(wanted, MAX_SLICES)
            .min(limited(touching, MAX_SLICES_AT_WALLS))
            .min(limited(chain, MAX_SLICES_WHEN_SNAPPING))
    }

    /// An empty system of rows, for a slice of some seconds.
    pub(super) fn system(&self, seconds: f64) -> ConstraintSystem {
        let direct = DirectSolver::new(self.members.len(), self.effort);
        ConstraintSystem::new(&self.solver_bodies, seconds, direct)
    }

    /// Integrates a slice, and halves it as often as the joints need. Returns the seconds that it
    /// has covered.
    fn integrate_slice(&mut self, mut slice: TimeSlice) -> f64 {
        if self.joints.is_empty() {
            let FirstHalf { ends, mut work, .. } = self.first_half(slice);
            self.second_half(slice, ends, &mut work);
            return slice.seconds;
        }
        loop {
            let saved_bodies = self.solver_bodies.clone();
            let saved_contacts = self.contacts.clone();
            let saved_joints = self.joints.clone();
            if self.try_with_joints(slice) {
                return slice.seconds;
            }
            self.solver_bodies = saved_bodies;
            self.contacts = saved_contacts;
            self.joints = saved_joints;
            slice = TimeSlice {
                seconds: slice.seconds / 2.0,
                uncut: slice.uncut / 2.0,
            };
        }
    }

    /// Tries a slice. Returns true if it has been made or the island has failed, and false if it
    /// was too long.
    fn try_with_joints(&mut self, slice: TimeSlice) -> bool {
        let dt = self.context.dt;
        let slices = dt / slice.seconds;
        let FirstHalf {
            ends,
            fit,
            mut work,
        } = self.first_half(slice);
        let (frequency, joint_index) =
            self.chain_frequency(|constraint| constraint.impulse * 2.0 / slice.seconds);
        let is_too_taut = frequency * slice.seconds > MAX_CHAIN_PHASE;
        if (is_too_taut || fit.loose.is_some() || fit.miss > FAILED_MISS)
            && slices < MAX_SLICES_WHEN_SNAPPING
        {
            return false;
        }
        // A body at rest counts with what its forces give it in a step.
        let energy = |body: &SolverBody| {
            body.energy() + body.mass * (body.acceleration() * dt).length_squared()
        };
        let energy: f64 = self.free_bodies().iter().map(energy).sum();
        self.second_half(slice, ends, &mut work);
        let gains = work.of_locks + work.of_limits > WORK_TOLERANCE * energy;
        let loses = work.of_locks < -WORK_TOLERANCE * energy;
        if (gains && slices < MAX_SLICES_WHEN_SNAPPING) || (loses && slices < MAX_SLICES) {
            return false;
        }
        self.short_slices += usize::from(slices > MAX_SLICES_AT_WALLS);
        if let Some(joint_index) = fit.loose {
            self.failure = Some(JointFailure::Torn(joint_index));
        } else if self.short_slices > MAX_SHORT_SLICES {
            let pull = self.greatest_pull();
            let heaviest = self.chain_frequency(|_| pull).0;
            let times = (f64::max(2.0 * frequency, heaviest) * dt / MAX_SLICES_AT_WALLS).max(4.0);
            // In a loop, a pull far beyond all weight comes from its being stretched, which no step
            // mends.
            let is_stretched = self.has_loop && frequency > 10.0 * heaviest;
            self.failure = Some(if is_stretched {
                JointFailure::Torn(joint_index)
            } else {
                JointFailure::TooTaut(joint_index, times)
            });
        }
        true
    }

    /// Lets the forces act on the free bodies for some seconds.
    fn kick(&mut self, seconds: f64) {
        for body in &mut self.solver_bodies[..self.members.len()] {
            body.kick(seconds);
        }
    }

    /// Finds the velocities that the bodies have through a slice.
    fn first_half(&mut self, slice: TimeSlice) -> FirstHalf {
        let mut system = self.system(slice.seconds);
        let joint_rows = self.add_joints(Phase::FirstHalf(slice), &mut system);
        self.kick(slice.seconds / 2.0);
        self.forget_contact_rows();
        self.add_closing_contacts(slice, &mut system);
        system.warm_start(&mut self.solver_bodies);
        let mut newton_steps = 0;
        let mut last_miss = f64::INFINITY;
        let (ends, fit) = loop {
            system.solve(&mut self.solver_bodies);
            newton_steps += 1;
            if newton_steps < MAX_NEWTON_STEPS && self.add_closing_contacts(slice, &mut system) {
                continue;
            }
            let ends: Vec<BodyState> = self
                .solver_bodies
                .iter()
                .map(|body| body.drifted(slice.seconds))
                .collect();
            let fit = self.retarget_joints(&joint_rows, &ends, slice, &mut system);
            if fit.miss <= CONVERGED_MISS
                || fit.miss > 0.9 * last_miss
                || newton_steps >= MAX_NEWTON_STEPS
            {
                break (ends, fit);
            }
            last_miss = fit.miss;
        };
        self.keep_joint_impulses(&joint_rows, &system);
        self.keep_contact_impulses(&system);
        self.is_solved &= system.is_solved();
        let mut work = JointWork::default();
        self.add_work(&joint_rows, &system, &mut work);
        FirstHalf { ends, fit, work }
    }

    /// Moves the bodies to their `ends`, and finds their velocities there.
    fn second_half(&mut self, slice: TimeSlice, ends: Vec<BodyState>, work: &mut JointWork) {
        for (body, state) in self.solver_bodies.iter_mut().zip(ends) {
            body.drift_to(state);
        }
        if !self.solver_bodies.iter().all(|body| body.state.is_finite()) {
            return;
        }
        self.follow_joints(slice.seconds);
        self.find_contacts();
        let mut system = self.system(slice.seconds);
        let joint_rows = self.add_joints(Phase::SecondHalf(slice), &mut system);
        self.add_closed_contacts(slice, &mut system);
        self.kick(slice.seconds / 2.0);
        system.warm_start(&mut self.solver_bodies);
        system.solve(&mut self.solver_bodies);
        self.keep_joint_impulses(&joint_rows, &system);
        self.keep_joint_forces(slice.seconds, slice.uncut);
        self.keep_contact_forces(slice, &system);
        self.is_solved &= system.is_solved();
        self.add_work(&joint_rows, &system, work);
    }
}
