//! Joints. Each has a frame on either body. The two frames are aligned at the start, and have the
//! joint's axis as their X.
//!
//! A joint is a list of scalar constraints, each on one coordinate of the second frame relative to
//! the first.

use std::f64::consts::{PI, TAU};

use diorama_geometry::Placement;
use diorama_ir::{Joint, JointKind};
use glam::{DMat3, DQuat, DVec3};

use super::body::{Bodies, BodyId, BodyState, SimulatedBody};
use super::island::SpatialVector;

/// The evaluated fields of a joint, in world coordinates.
pub struct JointParameters {
    pub at: Option<DVec3>,
    pub axis: DVec3,
    /// The greatest force or torque of its motor.
    pub strength: Option<f64>,
    pub linear: Spring,
    pub angular: Spring,
    /// The length of a rope.
    pub length: Option<f64>,
}

/// The stiffness and the damping that a joint's fields give.
#[derive(Clone, Copy)]
pub struct Spring {
    pub stiffness: Option<f64>,
    pub damping: Option<f64>,
}

/// One way in which the second frame can differ from the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// The offset along an axis of the world.
    Shift(usize),
    /// The offset along an axis of the first frame.
    Slide(usize),
    Distance,
    /// A component of the rotation vector, along an axis of the first frame.
    Turn(usize),
    /// How far the second X leans toward an axis of the first frame.
    Lean(usize),
    /// The turn about X, with the whole turns counted.
    Twist,
    /// The angle between the two X.
    Swing,
}

impl Coordinate {
    pub fn is_length(self) -> bool {
        matches!(
            self,
            Coordinate::Shift(_) | Coordinate::Slide(_) | Coordinate::Distance
        )
    }
}

/// What a constraint demands of its coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstraintKind {
    /// It stays at the constraint's `rest`.
    Lock,
    /// It stays at `rest` or above.
    LowerLimit,
    /// It stays at `rest` or below.
    UpperLimit,
    /// It changes at the speed of the joint's motor.
    Motor { strength: Option<f64> },
}

/// A constraint on one coordinate of a joint.
#[derive(Clone, Copy, Debug)]
pub struct JointConstraint {
    pub coordinate: Coordinate,
    pub kind: ConstraintKind,
    pub rest: f64,
    /// The stiffness and the damping, if the constraint is soft.
    pub spring: Option<[f64; 2]>,
    /// The force that it bore last, from which the next solution is warm-started.
    pub force: f64,
    /// The impulse that it has borne so far in this slice of a step.
    pub impulse: f64,
}

impl JointConstraint {
    fn new(coordinate: Coordinate, kind: ConstraintKind, rest: f64) -> JointConstraint {
        JointConstraint {
            coordinate,
            kind,
            rest,
            spring: None,
            force: 0.0,
            impulse: 0.0,
        }
    }
}

/// A joint in the simulation.
#[derive(Clone)]
pub struct SimulatedJoint<'a> {
    pub spec: &'a Joint,
    /// Its two bodies. None stands for the world.
    pub ends: [Option<BodyId>; 2],
    /// Its frame on each body, from the centre of mass and in the body's own axes.
    frames: [(DVec3, DQuat); 2],
    pub constraints: Vec<JointConstraint>,
    /// The distance between the frames at the start.
    distance: f64,
    /// The length of a rope.
    pub length: f64,
    /// The radius of its smaller body.
    pub size: f64,
    /// The speed that its motor is asked for.
    pub motor: Option<f64>,
    /// The turn about X, with the whole turns counted.
    twist: f64,
    /// What a formula reads as its `angle`.
    pub angle: f64,
    /// What a formula reads as its `offset`.
    pub offset: f64,
    /// Where its first frame is in the world.
    pub placement: Placement,
}

/// The frames of a joint in the world, at one moment.
pub struct JointFrames {
    /// The vector from the centre of mass of each body to its frame.
    pub arms: [DVec3; 2],
    /// The vector from the first frame to the second.
    apart: DVec3,
    /// The axes of the first frame.
    axes: DMat3,
    /// The X of the second frame.
    pointer: DVec3,
    /// The rotation of the second frame within the first.
    turn: DQuat,
    /// An estimate of the twist, which settles the number of whole turns.
    expected_twist: f64,
}

impl<'a> SimulatedJoint<'a> {
    pub fn new(
        spec: &'a Joint,
        parameters: &JointParameters,
        bodies: [Option<&SimulatedBody>; 2],
    ) -> SimulatedJoint<'a> {
        let origins = bodies.map(|body| body.map_or(DVec3::ZERO, |body| body.frame().translation));
        let states = bodies.map(|body| body.map_or(BodyState::default(), |body| body.state));
        let anchors = match spec.kind {
            JointKind::Rope => [parameters.at.unwrap_or(origins[0]), origins[1]],
            _ => [parameters.at.unwrap_or(origins[1]); 2],
        };
        let turn = DQuat::from_rotation_arc(DVec3::X, parameters.axis);
        let frames = [0, 1].map(|end| {
            let inward = states[end].turn.conjugate();
            (inward * (anchors[end] - states[end].center), inward * turn)
        });
        let distance = anchors[0].distance(anchors[1]);
        let length = parameters.length.unwrap_or(distance);
        let radii = bodies
            .into_iter()
            .flatten()
            .map(|body| body.geometry.radius);
        let mut joint = SimulatedJoint {
            spec,
            ends: bodies.map(|body| body.map(|body| body.id)),
            frames,
            constraints: constraints(spec, parameters, length),
            distance,
            length,
            size: radii.fold(f64::INFINITY, f64::min),
            motor: None,
            twist: 0.0,
            angle: 0.0,
            offset: 0.0,
            placement: Placement::IDENTITY,
        };
        joint.follow([&states[0], &states[1]], 0.0);
        joint
    }

    /// The distance from end to end.
    pub fn extent(&self) -> f64 {
        self.distance + self.offset
    }

    /// Its frames when its bodies are in these states, some seconds after it last followed them.
    pub fn world_frames(&self, [first, second]: [&BodyState; 2], seconds: f64) -> JointFrames {
        let arms = [
            first.turn * self.frames[0].0,
            second.turn * self.frames[1].0,
        ];
        let turns = [
            first.turn * self.frames[0].1,
            second.turn * self.frames[1].1,
        ];
        let axes = DMat3::from_quat(turns[0]);
        JointFrames {
            arms,
            apart: (second.center - first.center) + (arms[1] - arms[0]),
            axes,
            pointer: turns[1] * DVec3::X,
            turn: turns[0].conjugate() * turns[1],
            expected_twist: self.twist + (second.spin - first.spin).dot(axes.x_axis) * seconds,
        }
    }

    /// Updates its readings, after its bodies have moved for some seconds.
    pub fn follow(&mut self, states: [&BodyState; 2], seconds: f64) {
        let world_frames = self.world_frames(states, seconds);
        let kind = self.spec.kind;
        let has_axis = self.spec.axis.is_some()
            || self.spec.motor.is_some()
            || matches!(kind, JointKind::Hinge | JointKind::Slider);
        self.twist = world_frames.value(Coordinate::Twist);
        self.angle = if has_axis {
            self.twist
        } else {
            rotation_vector(world_frames.turn).length()
        };
        self.offset = match kind {
            JointKind::Slider => world_frames.value(Coordinate::Slide(0)),
            _ => world_frames.apart.length() - self.distance,
        };
        let first = states[0];
        self.placement = Placement::new(
            first.center + world_frames.arms[0],
            first.turn * self.frames[0].1,
            DVec3::ONE,
        );
    }

    /// Updates its readings if none of its bodies is free.
    pub fn follow_driven(&mut self, bodies: &Bodies) {
        let state = |end: Option<BodyId>| match end {
            Some(id) => bodies
                .get(id)
                .filter(|body| !body.status.is_free())
                .map(|body| body.state),
            None => Some(BodyState::default()),
        };
        if let [Some(first), Some(second)] = self.ends.map(state) {
            self.follow([&first, &second], 0.0);
        }
    }
}

impl JointFrames {
    /// The current value of a coordinate.
    pub fn value(&self, coordinate: Coordinate) -> f64 {
        match coordinate {
            Coordinate::Shift(axis) => self.apart[axis],
            Coordinate::Slide(axis) => self.apart.dot(self.axes.col(axis)),
            Coordinate::Distance => self.apart.length(),
            Coordinate::Turn(axis) => rotation_vector(self.turn)[axis],
            Coordinate::Lean(axis) => self.pointer.dot(self.axes.col(axis)),
            Coordinate::Twist => {
                let seen = 2.0 * libm::atan2(self.turn.x, self.turn.w);
                seen + ((self.expected_twist - seen) / TAU).round() * TAU
            }
            Coordinate::Swing => libm::atan2(
                self.axes.x_axis.cross(self.pointer).length(),
                self.axes.x_axis.dot(self.pointer),
            ),
        }
    }

    /// The Jacobian of a coordinate: how fast it changes with the velocity of either body.
    pub fn jacobian(&self, coordinate: Coordinate) -> [SpatialVector; 2] {
        let about = |axis: DVec3| [SpatialVector::about(-axis), SpatialVector::about(axis)];
        let along = |direction: DVec3, arm: DVec3| {
            [
                SpatialVector::along(-direction, arm),
                SpatialVector::along(direction, self.arms[1]),
            ]
        };
        let axis = self.axes.x_axis;
        match coordinate {
            Coordinate::Shift(component) => along(DVec3::AXES[component], self.arms[0]),
            Coordinate::Slide(component) => {
                along(self.axes.col(component), self.arms[0] + self.apart)
            }
            Coordinate::Distance => along(self.apart.normalize_or_zero(), self.arms[0]),
            Coordinate::Turn(component) => about(self.axes.col(component)),
            Coordinate::Lean(component) => about(self.pointer.cross(self.axes.col(component))),
            // A twist has no meaning where the two X are opposite.
            Coordinate::Twist => {
                about((axis + self.pointer) / (1.0 + axis.dot(self.pointer)).max(0.01))
            }
            Coordinate::Swing => about(axis.cross(self.pointer).normalize_or_zero()),
        }
    }
}

/// A turn as its axis times its angle, which is at most half a turn.
pub fn rotation_vector(turn: DQuat) -> DVec3 {
    let sine = turn.xyz().length();
    if sine == 0.0 {
        return DVec3::ZERO;
    }
    turn.xyz() * (2.0 * libm::atan2(sine, turn.w.abs()) / sine).copysign(turn.w)
}

/// The constraints that make up a joint of some kind, with its springs, motor and limits.
fn constraints(spec: &Joint, parameters: &JointParameters, length: f64) -> Vec<JointConstraint> {
    use Coordinate::{Distance, Lean, Shift, Slide, Swing, Turn, Twist};
    const SHIFTS: [Coordinate; 3] = [Shift(0), Shift(1), Shift(2)];
    const TURNS: [Coordinate; 3] = [Turn(0), Turn(1), Turn(2)];

    let mut all = Vec::new();
    let mut add =
        |coordinates: &[Coordinate], kind: ConstraintKind, rest: f64, spring: Option<[f64; 2]>| {
            all.extend(coordinates.iter().map(|&coordinate| JointConstraint {
                spring,
                ..JointConstraint::new(coordinate, kind, rest)
            }));
        };
    let [linear, angular] = [parameters.linear, parameters.angular].map(|spring| {
        let parts = [
            spring.stiffness.unwrap_or(0.0),
            spring.damping.unwrap_or(0.0),
        ];
        Some(parts).filter(|&parts| parts != [0.0; 2])
    });
    // What is held gives only with a stiffness. What is free is slowed by damping alone too.
    let giving = |spring: Option<[f64; 2]>| spring.filter(|[stiffness, _]| *stiffness > 0.0);
    let (free, spring): (&[Coordinate], _) = match spec.kind {
        JointKind::Ball => {
            add(&SHIFTS, ConstraintKind::Lock, 0.0, giving(linear));
            (&TURNS, angular)
        }
        JointKind::Hinge => {
            add(&SHIFTS, ConstraintKind::Lock, 0.0, giving(linear));
            add(&[Lean(1), Lean(2)], ConstraintKind::Lock, 0.0, None);
            (&[Twist], angular)
        }
        JointKind::Slider => {
            add(
                &[Slide(1), Slide(2), Turn(0), Turn(1), Turn(2)],
                ConstraintKind::Lock,
                0.0,
                None,
            );
            (&[Slide(0)], linear)
        }
        JointKind::Fixed => {
            add(&SHIFTS, ConstraintKind::Lock, 0.0, giving(linear));
            add(&TURNS, ConstraintKind::Lock, 0.0, giving(angular));
            (&[], None)
        }
        JointKind::Rope => {
            add(
                &[Distance],
                ConstraintKind::UpperLimit,
                length,
                giving(linear),
            );
            (&[], None)
        }
    };
    if spring.is_some() {
        add(free, ConstraintKind::Lock, 0.0, spring);
    }
    let driven = if spec.kind == JointKind::Slider {
        [Slide(0)]
    } else {
        [Twist]
    };
    if spec.motor.is_some() {
        let strength = parameters.strength.filter(|strength| strength.is_finite());
        add(&driven, ConstraintKind::Motor { strength }, 0.0, None);
    }
    if let Some([lower, upper]) = spec.limits {
        for (kind, limit) in [
            (ConstraintKind::LowerLimit, lower),
            (ConstraintKind::UpperLimit, upper),
        ] {
            if limit.is_finite() {
                add(&driven, kind, limit, None);
            }
        }
        let cone = upper.max(-lower);
        if spec.kind == JointKind::Ball && cone < PI {
            add(&[Swing], ConstraintKind::UpperLimit, cone, None);
        }
    }
    all
}
