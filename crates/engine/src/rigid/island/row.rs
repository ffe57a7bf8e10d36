//! A row of the Jacobian: one scalar constraint on the velocities of two bodies, with the impulse
//! that keeps it.

use glam::DVec3;

use super::solver_body::SolverBody;
use crate::rigid::body::BodyState;

/// A velocity with a spin, or an impulse with its moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpatialVector {
    pub linear: DVec3,
    pub angular: DVec3,
}

// The sums are written out, since a debug build spends most of a step here and inlines nothing of
// glam.
impl SpatialVector {
    /// A unit impulse at the end of an arm.
    pub fn along(direction: DVec3, arm: DVec3) -> SpatialVector {
        SpatialVector {
            linear: direction,
            angular: arm.cross(direction),
        }
    }

    /// A unit angular impulse.
    pub fn about(axis: DVec3) -> SpatialVector {
        SpatialVector {
            linear: DVec3::ZERO,
            angular: axis,
        }
    }

    pub fn to_array(self) -> [f64; 6] {
        [
            self.linear.x,
            self.linear.y,
            self.linear.z,
            self.angular.x,
            self.angular.y,
            self.angular.z,
        ]
    }

    fn dot(&self, linear: &DVec3, angular: &DVec3) -> f64 {
        (self.linear.x * linear.x + self.linear.y * linear.y + self.linear.z * linear.z)
            + (self.angular.x * angular.x + self.angular.y * angular.y + self.angular.z * angular.z)
    }

    /// The dot product with the first six values.
    pub fn dot_slice(&self, values: &[f64]) -> f64 {
        (self.linear.x * values[0] + self.linear.y * values[1] + self.linear.z * values[2])
            + (self.angular.x * values[3] + self.angular.y * values[4] + self.angular.z * values[5])
    }

    /// Adds a multiple of itself to the first six values.
    pub fn add_to_slice(&self, values: &mut [f64], times: f64) {
        values[0] += self.linear.x * times;
        values[1] += self.linear.y * times;
        values[2] += self.linear.z * times;
        values[3] += self.angular.x * times;
        values[4] += self.angular.y * times;
        values[5] += self.angular.z * times;
    }

    fn add_to(&self, state: &mut BodyState, times: f64) {
        state.velocity.x += self.linear.x * times;
        state.velocity.y += self.linear.y * times;
        state.velocity.z += self.linear.z * times;
        state.spin.x += self.angular.x * times;
        state.spin.y += self.angular.y * times;
        state.spin.z += self.angular.z * times;
    }
}

/// A free body's part in a row.
#[derive(Clone, Copy)]
pub struct RowSide {
    /// The index of the solver body.
    pub body: usize,
    pub jacobian: SpatialVector,
    /// The change of the body's velocity from a unit impulse of the row.
    response: SpatialVector,
}

/// What limits the impulse of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// A lower and an upper limit.
    Between(f64, f64),
    /// The row is one of two that follow a contact's normal. Together they stay within this
    /// coefficient of its impulse: the friction cone.
    Friction(f64),
}

/// One equation: speed + softness × impulse = target, as far as the bound of the impulse lets it
/// be.
pub struct Row {
    pub sides: [Option<RowSide>; 2],
    /// The speed that it has from ends that are not free.
    kinematic_speed: f64,
    /// The change of its speed from a unit impulse, which is the inverse of its effective mass.
    pub mobility: f64,
    /// Its compliance, which is 0 for a rigid row.
    pub softness: f64,
    pub target: f64,
    pub bound: Bound,
    /// The impulse that the bodies have had from it.
    pub impulse: f64,
    /// The impulse that they are expected to get on top, for warm starting.
    pub guess: f64,
}

impl Row {
    /// A rigid row with no bound, whose target is 0.
    pub fn new(
        ends: [usize; 2],
        jacobians: [SpatialVector; 2],
        solver_bodies: &[SolverBody],
    ) -> Row {
        let bound = Bound::Between(f64::NEG_INFINITY, f64::INFINITY);
        let sides = [None, None];
        let mut row = Row {
            sides,
            kinematic_speed: 0.0,
            mobility: 0.0,
            softness: 0.0,
            target: 0.0,
            bound,
            impulse: 0.0,
            guess: 0.0,
        };
        row.add_end(0, ends[0], jacobians[0], &solver_bodies[ends[0]]);
        row.add_end(1, ends[1], jacobians[1], &solver_bodies[ends[1]]);
        row
    }

    fn add_end(&mut self, side: usize, index: usize, jacobian: SpatialVector, body: &SolverBody) {
        if body.is_free {
            let response = body.response(&jacobian);
            self.mobility += jacobian.dot(&response.linear, &response.angular);
            self.sides[side] = Some(RowSide {
                body: index,
                jacobian,
                response,
            });
        } else {
            self.kinematic_speed += jacobian.dot(&body.state.velocity, &body.state.spin);
        }
    }

    /// The speed along the row: the Jacobian times the velocities.
    pub fn speed(&self, solver_bodies: &[SolverBody]) -> f64 {
        let mut speed = self.kinematic_speed;
        if let Some(side) = &self.sides[0] {
            let state = &solver_bodies[side.body].state;
            speed += side.jacobian.dot(&state.velocity, &state.spin);
        }
        if let Some(side) = &self.sides[1] {
            let state = &solver_bodies[side.body].state;
            speed += side.jacobian.dot(&state.velocity, &state.spin);
        }
        speed
    }

    /// The speed along the row, were the bodies in these states.
    pub fn speed_in(&self, states: &[BodyState]) -> f64 {
        let of = |side: &RowSide| {
            side.jacobian
                .dot(&states[side.body].velocity, &states[side.body].spin)
        };
        let first = self.sides[0].as_ref().map_or(0.0, of);
        let second = self.sides[1].as_ref().map_or(0.0, of);
        self.kinematic_speed + first + second
    }

    /// Whether its speed is one of turning, and its impulse a moment.
    pub fn is_angular(&self) -> bool {
        self.sides
            .iter()
            .flatten()
            .all(|side| side.jacobian.linear == DVec3::ZERO)
    }

    /// The amount by which its speed falls short of its equation.
    pub fn error(&self, solver_bodies: &[SolverBody]) -> f64 {
        self.target - self.speed(solver_bodies) - self.softness * self.impulse
    }

    /// Gives the bodies the difference to the impulse so far, and returns by how much that changes
    /// the speed.
    pub fn set_impulse(&mut self, impulse: f64, solver_bodies: &mut [SolverBody]) -> f64 {
        let change = impulse - self.impulse;
        if change == 0.0 {
            return 0.0;
        }
        self.impulse = impulse;
        if let Some(side) = &self.sides[0] {
            side.response
                .add_to(&mut solver_bodies[side.body].state, change);
        }
        if let Some(side) = &self.sides[1] {
            side.response
                .add_to(&mut solver_bodies[side.body].state, change);
        }
        change.abs() * self.mobility
    }

    /// Makes it a spring that is `stretch` from its rest, for the first half of a slice of some
    /// seconds. This is the implicit midpoint rule, which keeps the energy of a spring of any
    /// stiffness.
    pub fn spring_first(&mut self, [stiffness, damping]: [f64; 2], stretch: f64, seconds: f64) {
        let resistance = stiffness * seconds / 2.0 + damping;
        self.softness = 2.0 / (seconds * resistance);
        self.target = -stiffness * stretch / resistance;
    }

    /// Makes it a spring for the second half, in which the force is that of the first. Only a
    /// spring that is too stiff for the slice also resists a change of speed, or else it would ring
    /// from one slice to the next.
    pub fn spring_second(
        &mut self,
        [stiffness, damping]: [f64; 2],
        seconds: f64,
        solver_bodies: &[SolverBody],
    ) {
        let resistance = stiffness * seconds / 2.0 + damping;
        let excess = self.mobility * resistance * seconds / 2.0;
        self.softness = 2.0 * (1.0 + excess) / (seconds * resistance * excess);
        self.target = self.speed(solver_bodies) + self.softness * 2.0 * self.impulse;
    }

    /// The stiffness and the critical damping with which it gives so many metres for each m/s² that
    /// it holds against.
    pub fn giving(&self, give: f64) -> [f64; 2] {
        [
            1.0 / (self.mobility * give),
            2.0 / (self.mobility * give.sqrt()),
        ]
    }
}

/// Clamps a value. Unlike `f64::clamp`, it does not panic on a bound that is NaN.
pub fn clamped(value: f64, lower: f64, upper: f64) -> f64 {
    if value < lower {
        lower
    } else if value > upper {
        upper
    } else {
        value
    }
}

/// A Gauss–Seidel update: meets one row by itself, and returns the change of its speed.
pub fn relax(row: &mut Row, solver_bodies: &mut [SolverBody]) -> f64 {
    let Bound::Between(lower, upper) = row.bound else {
        return 0.0;
    };
    let wanted = row.impulse + row.error(solver_bodies) / (row.mobility + row.softness);
    row.set_impulse(clamped(wanted, lower, upper), solver_bodies)
}

/// A Gauss–Seidel update of the two rows of friction, under a `normal` impulse. Both take one
/// mobility, so that a contact that slips is braked straight against its slip.
pub fn relax_friction(
    [one, other]: [&mut Row; 2],
    normal: f64,
    solver_bodies: &mut [SolverBody],
) -> f64 {
    let Bound::Friction(coefficient) = one.bound else {
        return 0.0;
    };
    if normal == 0.0 {
        return one.set_impulse(0.0, solver_bodies) + other.set_impulse(0.0, solver_bodies);
    }
    let mobility = if one.mobility > other.mobility {
        one.mobility
    } else {
        other.mobility
    };
    let wanted = [
        one.impulse + one.error(solver_bodies) / mobility,
        other.impulse + other.error(solver_bodies) / mobility,
    ];
    let [first, second] = clamped_to_disc(wanted, coefficient * normal);
    one.set_impulse(first, solver_bodies) + other.set_impulse(second, solver_bodies)
}

/// Projects a point onto a disc round the origin.
pub fn clamped_to_disc([x, y]: [f64; 2], radius: f64) -> [f64; 2] {
    let length = (x * x + y * y).sqrt();
    if length <= radius {
        [x, y]
    } else {
        [x * radius / length, y * radius / length]
    }
}
