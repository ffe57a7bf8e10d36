//! The rows of an island's joints.

use diorama_ir::EARTH_GRAVITY;
use petgraph::unionfind::UnionFind;

use super::Island;
use super::motors::driven;
use super::row::{Bound, Row, clamped};
use super::solver_body::SolverBody;
use super::stepping::TimeSlice;
use super::system::ConstraintSystem;
use crate::rigid::MAX_DEPENETRATION_SPEED;
use crate::rigid::body::BodyState;
use crate::rigid::joint::{ConstraintKind, JointConstraint, JointFrames, SimulatedJoint};

/// The speed in rad/s at which a joint that starts beyond a limit turns back.
const TURNING_BACK: f64 = 30.0;
/// The share of its size by which a joint in a loop gives under the weight of the island. Were it
/// rigid, a chain that is stretched straight between two hooks would have to pull without bound.
const LOOP_GIVE: f64 = 1e-6;
/// The error at which a joint has come loose, as a share of its size or in radians.
const LOOSE: f64 = 0.01;

/// A joint while its island is solved.
#[derive(Clone)]
pub struct IslandJoint<'a> {
    /// Its index among all the joints.
    pub index: usize,
    /// A working copy of the joint.
    pub state: SimulatedJoint<'a>,
    /// The indices of its two solver bodies.
    pub ends: [usize; 2],
    /// The value of the coordinate that its motor drives, at the start of the step.
    pub started: f64,
}

/// What a row of a joint stands for.
pub struct JointRow {
    /// The index of the joint in the island.
    joint: usize,
    /// The index of the constraint in that joint.
    constraint: usize,
    /// How far the coordinate is from its rest.
    stretch: f64,
    /// How far it is to be from its rest at the end of the slice, if it is rigid.
    goal: Option<f64>,
    /// The speed and the impulse that the row began with, if it is rigid and so should do no work.
    began: Option<(f64, f64)>,
    /// The speed at which a joint of a loop goes back from where it has given.
    returning: f64,
}

/// What a system of rows is built for.
#[derive(Clone, Copy)]
pub enum Phase {
    FirstHalf(TimeSlice),
    SecondHalf(TimeSlice),
    Impact,
    /// The undoing of deep overlaps.
    Depenetration,
}

/// How well the joints would hold at the end of a slice.
pub struct JointFit {
    /// The most by which one misses its goal, as a share of its size or in radians.
    pub miss: f64,
    /// The index among all joints of one that is loose, and getting looser.
    pub loose: Option<usize>,
}

/// The energy that joints give the bodies in a slice. It should be none, except that reaching a
/// limit takes some.
#[derive(Default)]
pub struct JointWork {
    pub of_locks: f64,
    pub of_limits: f64,
}

impl<'a> IslandJoint<'a> {
    pub fn new(index: usize, state: SimulatedJoint<'a>, ends: [usize; 2]) -> IslandJoint<'a> {
        IslandJoint {
            index,
            started: driven(&state),
            state,
            ends,
        }
    }

    pub fn world_frames(&self, solver_bodies: &[SolverBody]) -> JointFrames {
        self.state.world_frames(
            [
                &solver_bodies[self.ends[0]].state,
                &solver_bodies[self.ends[1]].state,
            ],
            0.0,
        )
    }

    /// The length or the angle that a coordinate is measured in.
    fn unit(&self, constraint: &JointConstraint) -> f64 {
        if constraint.coordinate.is_length() {
            self.state.size
        } else {
            1.0
        }
    }
}

/// Whether the joints close a loop, by union-find. The first `free` solver bodies are the free
/// ones, and all others count as one.
pub fn has_loop(joints: &[IslandJoint], free: usize) -> bool {
    if joints.len() < 2 {
        return false;
    }
    let mut joined = UnionFind::new(free + 1);
    for joint in joints {
        let [one, other] = joint.ends.map(|end| end.min(free));
        if !joined.union(one, other) {
            return true;
        }
    }
    false
}

/// How far a coordinate is on the wrong side of its rest.
fn excess(kind: ConstraintKind, stretch: f64) -> f64 {
    match kind {
        ConstraintKind::Lock => stretch,
        ConstraintKind::LowerLimit => stretch.min(0.0),
        ConstraintKind::UpperLimit => stretch.max(0.0),
        ConstraintKind::Motor { .. } => 0.0,
    }
}

impl Island<'_, '_> {
    /// Adds the rows of the joints, which must be the first of the system. Returns what each stands
    /// for.
    pub(super) fn add_joints(&self, phase: Phase, system: &mut ConstraintSystem) -> Vec<JointRow> {
        let mut joint_rows = Vec::new();
        let creep = if self.has_loop { self.creep() } else { 0.0 };
        for (joint_index, joint) in self.joints.iter().enumerate() {
            let world_frames = joint.world_frames(&self.solver_bodies);
            for (index, constraint) in joint.state.constraints.iter().enumerate() {
                let stretch = world_frames.value(constraint.coordinate) - constraint.rest;
                let jacobian = world_frames.jacobian(constraint.coordinate);
                let mut row = Row::new(joint.ends, jacobian, &self.solver_bodies);
                let mut joint_row = JointRow {
                    joint: joint_index,
                    constraint: index,
                    stretch,
                    goal: None,
                    began: None,
                    returning: 0.0,
                };
                if row.mobility > 0.0 && self.configure_row(&mut row, &mut joint_row, phase, creep)
                {
                    system.rows.push(row);
                    joint_rows.push(joint_row);
                }
            }
        }
        system.joint_row_count = joint_rows.len();
        joint_rows
    }

    /// How fast the joints of a loop give, in their own sizes a second for each newton. They return
    /// within a step, as all do, so they give by `LOOP_GIVE` at the most that the island is likely
    /// to pull.
    fn creep(&self) -> f64 {
        let dt = self.context.dt;
        let pull = |body: &SolverBody| {
            body.mass
                * (body.acceleration().length().max(EARTH_GRAVITY)
                    + body.state.velocity.length() / dt)
        };
        let total_pull: f64 = self.free_bodies().iter().map(pull).sum();
        LOOP_GIVE / dt / total_pull
    }

    /// Sets a row's bound, target and softness from its constraint, and returns whether it takes
    /// part.
    fn configure_row(
        &self,
        row: &mut Row,
        joint_row: &mut JointRow,
        phase: Phase,
        creep: f64,
    ) -> bool {
        let joint = &self.joints[joint_row.joint];
        let constraint = &joint.state.constraints[joint_row.constraint];
        if let Phase::FirstHalf(slice) | Phase::SecondHalf(slice) = phase {
            row.guess = constraint.force * slice.seconds / 2.0;
        }
        if let Phase::SecondHalf(_) = phase {
            row.impulse = constraint.impulse;
        }
        match constraint.kind {
            ConstraintKind::Lock => {}
            ConstraintKind::LowerLimit => row.bound = Bound::Between(0.0, f64::INFINITY),
            ConstraintKind::UpperLimit => row.bound = Bound::Between(f64::NEG_INFINITY, 0.0),
            ConstraintKind::Motor { strength } => {
                return self.configure_motor(row, joint, joint_row.stretch, strength, phase);
            }
        }
        let physics = self.context.physics;
        let spring = constraint
            .spring
            .or_else(|| (physics.give > 0.0).then(|| row.giving(physics.give)));
        let is_beyond = |stretch: f64| {
            constraint.kind == ConstraintKind::Lock || excess(constraint.kind, stretch) != 0.0
        };
        let is_reached =
            is_beyond(joint_row.stretch) || joint_row.stretch.abs() < 1e-7 * joint.unit(constraint);
        let creep = if constraint.coordinate.is_length() {
            creep * joint.state.size
        } else {
            0.0
        };
        let is_in_place =
            excess(constraint.kind, joint_row.stretch).abs() < LOOSE * joint.unit(constraint);
        if spring.is_none() && is_in_place && physics.stabilization {
            joint_row.began = Some((row.speed(&self.solver_bodies), row.impulse));
            joint_row.returning = if creep > 0.0 {
                -excess(constraint.kind, joint_row.stretch) / self.context.dt
            } else {
                0.0
            };
        }
        match (phase, spring) {
            (Phase::FirstHalf(slice), Some(spring)) => {
                let is_pulled_back = physics.stabilization || constraint.spring.is_some();
                let stretch = if is_pulled_back {
                    joint_row.stretch
                } else {
                    0.0
                };
                row.spring_first(spring, stretch, slice.seconds);
                is_beyond(joint_row.stretch + row.speed(&self.solver_bodies) * slice.seconds / 2.0)
            }
            (Phase::FirstHalf(slice), None) => {
                // What is off is undone over a whole step, since doing so in a short slice would
                // take great speed.
                let max_speed = if constraint.coordinate.is_length() {
                    MAX_DEPENETRATION_SPEED
                } else {
                    TURNING_BACK
                };
                let excess = excess(constraint.kind, joint_row.stretch);
                let speed = if physics.stabilization {
                    clamped(excess / self.context.dt, -max_speed, max_speed)
                } else {
                    0.0
                };
                let goal = excess - speed * slice.seconds;
                row.target = (goal - joint_row.stretch) / slice.seconds;
                row.softness = creep * 2.0 / slice.seconds;
                joint_row.goal = physics.stabilization.then_some(goal);
                true
            }
            (Phase::SecondHalf(slice), Some(spring)) => {
                row.spring_second(spring, slice.seconds, &self.solver_bodies);
                constraint.kind == ConstraintKind::Lock || constraint.impulse != 0.0
            }
            (Phase::SecondHalf(slice), None) => {
                if creep > 0.0 && joint_row.began.is_some() {
                    row.softness = creep * 2.0 / slice.seconds;
                    row.target = row.softness * constraint.impulse + joint_row.returning;
                }
                is_reached || constraint.impulse != 0.0
            }
            (Phase::Impact | Phase::Depenetration, _) => is_reached && constraint.spring.is_none(),
        }
    }

    /// Takes a step of Newton's method: sets the target of each rigid row so that it meets its
    /// goal, from the states that the bodies would now end in.
    pub(super) fn retarget_joints(
        &self,
        joint_rows: &[JointRow],
        ends: &[BodyState],
        slice: TimeSlice,
        system: &mut ConstraintSystem,
    ) -> JointFit {
        let mut fit = JointFit {
            miss: 0.0,
            loose: None,
        };
        let mut rows = system.rows.iter_mut();
        for joint_rows in joint_rows.chunk_by(|one, other| one.joint == other.joint) {
            let joint = &self.joints[joint_rows[0].joint];
            let world_frames = joint
                .state
                .world_frames([&ends[joint.ends[0]], &ends[joint.ends[1]]], slice.seconds);
            for (joint_row, row) in joint_rows.iter().zip(&mut rows) {
                let Some(goal) = joint_row.goal else { continue };
                let constraint = &joint.state.constraints[joint_row.constraint];
                let stretch = world_frames.value(constraint.coordinate) - constraint.rest;
                row.target = row.speed(&self.solver_bodies) - (stretch - goal) / slice.seconds;
                let off = stretch - goal + row.softness * row.impulse * slice.seconds;
                let miss = if row.impulse == 0.0 {
                    excess(constraint.kind, off)
                } else {
                    off
                };
                fit.miss = fit.miss.max(miss.abs() / joint.unit(constraint));
                let allowed = excess(constraint.kind, joint_row.stretch)
                    .abs()
                    .max(LOOSE * joint.unit(constraint));
                if excess(constraint.kind, stretch).abs() > allowed {
                    fit.loose = fit.loose.or(Some(joint.index));
                }
            }
        }
        fit
    }

    /// Adds the energy that the rigid rows of a solved system have given the bodies.
    pub(super) fn add_work(
        &self,
        joint_rows: &[JointRow],
        system: &ConstraintSystem,
        work: &mut JointWork,
    ) {
        for (joint_row, row) in joint_rows.iter().zip(&system.rows) {
            let Some((speed, impulse)) = joint_row.began else {
                continue;
            };
            let given = row.impulse - impulse;
            // What a joint of a loop takes in giving, and hands back, is no error.
            let giving = joint_row.returning - row.softness * given;
            let done = given * ((speed + row.speed(&self.solver_bodies)) / 2.0 - giving);
            match self.joints[joint_row.joint].state.constraints[joint_row.constraint].kind {
                ConstraintKind::Lock => work.of_locks += done,
                ConstraintKind::LowerLimit
                | ConstraintKind::UpperLimit
                | ConstraintKind::Motor { .. } => work.of_limits += done,
            }
        }
    }

    /// Stores the impulses of a solved system in the constraints.
    pub(super) fn keep_joint_impulses(
        &mut self,
        joint_rows: &[JointRow],
        system: &ConstraintSystem,
    ) {
        for joint in &mut self.joints {
            for constraint in &mut joint.state.constraints {
                constraint.impulse = 0.0;
            }
        }
        for (joint_row, row) in joint_rows.iter().zip(&system.rows) {
            self.joints[joint_row.joint].state.constraints[joint_row.constraint].impulse =
                row.impulse;
        }
    }

    /// Updates the forces from the stored impulses, which acted over some `seconds`. If that is
    /// less than the `whole` of a slice, they count for less.
    pub(super) fn keep_joint_forces(&mut self, seconds: f64, whole: f64) {
        for joint in &mut self.joints {
            for constraint in &mut joint.state.constraints {
                constraint.force += (constraint.impulse - constraint.force * seconds) / whole;
            }
        }
    }

    /// Updates the joints' readings, after the bodies have moved for some seconds.
    pub(super) fn follow_joints(&mut self, seconds: f64) {
        for IslandJoint { state, ends, .. } in &mut self.joints {
            state.follow(ends.map(|end| &self.solver_bodies[end].state), seconds);
        }
    }
}
