//! A row is one constraint on the velocities of two bodies, with the impulse that keeps it.

use glam::DVec3;

use super::mover::Mover;
use crate::rigid::body::Moving;

/// A velocity with a spin, or an impulse with its moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Twist {
    pub linear: DVec3,
    pub angular: DVec3,
}

// The sums are written out, since a debug build spends most of a step here and inlines nothing of glam.
impl Twist {
    /// A unit impulse at the end of an arm.
    pub fn along(way: DVec3, arm: DVec3) -> Twist {
        Twist {
            linear: way,
            angular: arm.cross(way),
        }
    }

    pub fn about(axis: DVec3) -> Twist {
        Twist {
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

    /// With the first six values.
    pub fn dot_slice(&self, values: &[f64]) -> f64 {
        (self.linear.x * values[0] + self.linear.y * values[1] + self.linear.z * values[2])
            + (self.angular.x * values[3] + self.angular.y * values[4] + self.angular.z * values[5])
    }

    /// To the first six values.
    pub fn add_to_slice(&self, values: &mut [f64], times: f64) {
        values[0] += self.linear.x * times;
        values[1] += self.linear.y * times;
        values[2] += self.linear.z * times;
        values[3] += self.angular.x * times;
        values[4] += self.angular.y * times;
        values[5] += self.angular.z * times;
    }

    fn add_to(&self, state: &mut Moving, times: f64) {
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
pub struct Side {
    pub mover: usize,
    pub jacobian: Twist,
    /// To a unit impulse of the row.
    response: Twist,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Between(f64, f64),
    /// One of two rows that follow a contact's normal. Together they stay within this coefficient of its impulse.
    Friction(f64),
}

/// One equation: speed + softness × impulse = target, as far as the bound of the impulse lets it be.
pub struct Row {
    pub sides: [Option<Side>; 2],
    /// The speed that it has from ends that are not free.
    carried: f64,
    /// The change of its speed from a unit impulse.
    pub mobility: f64,
    pub softness: f64,
    pub target: f64,
    pub bound: Bound,
    /// What the bodies have had of it.
    pub impulse: f64,
    /// What they are expected to get on top.
    pub guess: f64,
}

impl Row {
    /// A rigid row with no bound, whose target is 0.
    pub fn new(ends: [usize; 2], jacobians: [Twist; 2], movers: &[Mover]) -> Row {
        let bound = Bound::Between(f64::NEG_INFINITY, f64::INFINITY);
        let sides = [None, None];
        let mut row = Row {
            sides,
            carried: 0.0,
            mobility: 0.0,
            softness: 0.0,
            target: 0.0,
            bound,
            impulse: 0.0,
            guess: 0.0,
        };
        row.add_end(0, ends[0], jacobians[0], &movers[ends[0]]);
        row.add_end(1, ends[1], jacobians[1], &movers[ends[1]]);
        row
    }

    fn add_end(&mut self, side: usize, place: usize, jacobian: Twist, mover: &Mover) {
        if mover.is_free {
            let response = mover.response(&jacobian);
            self.mobility += jacobian.dot(&response.linear, &response.angular);
            self.sides[side] = Some(Side {
                mover: place,
                jacobian,
                response,
            });
        } else {
            self.carried += jacobian.dot(&mover.state.velocity, &mover.state.spin);
        }
    }

    pub fn speed(&self, movers: &[Mover]) -> f64 {
        let mut speed = self.carried;
        if let Some(side) = &self.sides[0] {
            let state = &movers[side.mover].state;
            speed += side.jacobian.dot(&state.velocity, &state.spin);
        }
        if let Some(side) = &self.sides[1] {
            let state = &movers[side.mover].state;
            speed += side.jacobian.dot(&state.velocity, &state.spin);
        }
        speed
    }

    /// Were the movers in these states.
    pub fn speed_in(&self, states: &[Moving]) -> f64 {
        let of = |side: &Side| {
            side.jacobian
                .dot(&states[side.mover].velocity, &states[side.mover].spin)
        };
        self.carried
            + self.sides[0].as_ref().map_or(0.0, of)
            + self.sides[1].as_ref().map_or(0.0, of)
    }

    /// Whether its speed is one of turning, and its impulse a moment.
    pub fn is_angular(&self) -> bool {
        self.sides
            .iter()
            .flatten()
            .all(|side| side.jacobian.linear == DVec3::ZERO)
    }

    /// By how much its speed falls short.
    pub fn error(&self, movers: &[Mover]) -> f64 {
        self.target - self.speed(movers) - self.softness * self.impulse
    }

    /// Gives the bodies the difference to the impulse so far, and returns by how much that changes the speed.
    pub fn set_impulse(&mut self, impulse: f64, movers: &mut [Mover]) -> f64 {
        let change = impulse - self.impulse;
        if change == 0.0 {
            return 0.0;
        }
        self.impulse = impulse;
        if let Some(side) = &self.sides[0] {
            side.response.add_to(&mut movers[side.mover].state, change);
        }
        if let Some(side) = &self.sides[1] {
            side.response.add_to(&mut movers[side.mover].state, change);
        }
        change.abs() * self.mobility
    }

    /// Makes it a spring that is `stretch` from its rest, for the first half of a part of some seconds. This is the
    /// implicit midpoint rule, which keeps the energy of a spring of any stiffness.
    pub fn spring_first(&mut self, [stiffness, damping]: [f64; 2], stretch: f64, seconds: f64) {
        let resistance = stiffness * seconds / 2.0 + damping;
        self.softness = 2.0 / (seconds * resistance);
        self.target = -stiffness * stretch / resistance;
    }

    /// The same for the second half, in which the force is that of the first. Only a spring that is too stiff for the
    /// part also resists a change of speed, or else it would ring from one part to the next.
    pub fn spring_second(
        &mut self,
        [stiffness, damping]: [f64; 2],
        seconds: f64,
        movers: &[Mover],
    ) {
        let resistance = stiffness * seconds / 2.0 + damping;
        let excess = self.mobility * resistance * seconds / 2.0;
        self.softness = 2.0 * (1.0 + excess) / (seconds * resistance * excess);
        self.target = self.speed(movers) + self.softness * 2.0 * self.impulse;
    }

    /// The stiffness and the critical damping with which it gives so many metres for each m/s² that it holds against.
    pub fn giving(&self, give: f64) -> [f64; 2] {
        [
            1.0 / (self.mobility * give),
            2.0 / (self.mobility * give.sqrt()),
        ]
    }
}

/// Unlike `clamp`, it does not panic on a bound that is no number.
pub fn within(value: f64, least: f64, most: f64) -> f64 {
    if value < least {
        least
    } else if value > most {
        most
    } else {
        value
    }
}

/// Meets one row by itself, and gives the change of its speed.
pub fn relax(row: &mut Row, movers: &mut [Mover]) -> f64 {
    let Bound::Between(least, most) = row.bound else {
        return 0.0;
    };
    let wanted = row.impulse + row.error(movers) / (row.mobility + row.softness);
    row.set_impulse(within(wanted, least, most), movers)
}

/// Both rows take one mobility, so that a contact that slips is braked straight against its slip.
pub fn relax_friction([one, other]: [&mut Row; 2], normal: f64, movers: &mut [Mover]) -> f64 {
    let Bound::Friction(coefficient) = one.bound else {
        return 0.0;
    };
    if normal == 0.0 {
        return one.set_impulse(0.0, movers) + other.set_impulse(0.0, movers);
    }
    let mobility = if one.mobility > other.mobility {
        one.mobility
    } else {
        other.mobility
    };
    let wanted = [
        one.impulse + one.error(movers) / mobility,
        other.impulse + other.error(movers) / mobility,
    ];
    let [first, second] = within_disc(wanted, coefficient * normal);
    one.set_impulse(first, movers) + other.set_impulse(second, movers)
}

pub fn within_disc([x, y]: [f64; 2], radius: f64) -> [f64; 2] {
    let length = (x * x + y * y).sqrt();
    if length <= radius {
        [x, y]
    } else {
        [x * radius / length, y * radius / length]
    }
}
