//! Joints. Each has a frame on either body, which are the same at the start and have the axis as their X.
//!
//! A joint is a list of restraints, each of which puts a law on one coordinate of the second frame against the first.

use std::f64::consts::{PI, TAU};

use diorama_geometry::Placement;
use diorama_ir::{Joint, JointKind};
use glam::{DMat3, DQuat, DVec3};

use super::body::{Bodies, Body, BodyId, Moving};
use super::island::Twist;

/// What the fields of a joint have given, in the world.
pub struct Drawn {
    pub at: Option<DVec3>,
    pub axis: DVec3,
    pub strength: Option<f64>,
    pub linear: Spring,
    pub angular: Spring,
    pub length: Option<f64>,
}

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
    /// A part of the whole turn, about an axis of the first frame.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    /// It stays at the restraint's `rest`.
    Lock,
    /// It stays there or above.
    Least,
    /// It stays there or below.
    Most,
    /// It changes at the speed of the link's motor.
    Motor { strength: Option<f64> },
}

#[derive(Clone, Copy, Debug)]
pub struct Restraint {
    pub coordinate: Coordinate,
    pub law: Law,
    pub rest: f64,
    /// The stiffness and the damping of one that gives.
    pub spring: Option<[f64; 2]>,
    /// What it bore last, which is the first guess at what it bears next.
    pub force: f64,
    /// What it has borne so far in this part of a step.
    pub impulse: f64,
}

impl Restraint {
    fn new(coordinate: Coordinate, law: Law, rest: f64) -> Restraint {
        Restraint {
            coordinate,
            law,
            rest,
            spring: None,
            force: 0.0,
            impulse: 0.0,
        }
    }
}

#[derive(Clone)]
pub struct Link<'a> {
    pub spec: &'a Joint,
    /// With none, the world.
    pub ends: [Option<BodyId>; 2],
    /// From the centre of mass of each body, in its own axes.
    frames: [(DVec3, DQuat); 2],
    pub restraints: Vec<Restraint>,
    /// Between the frames at the start.
    distance: f64,
    /// Of a rope.
    pub length: f64,
    /// The radius of its smaller body.
    pub size: f64,
    /// The speed that is asked for.
    pub motor: Option<f64>,
    /// With the whole turns counted.
    twist: f64,
    pub angle: f64,
    pub offset: f64,
    pub placement: Placement,
}

/// The frames of a joint in the world, at one moment.
pub struct Stance {
    /// From the centre of mass of each body to its frame.
    pub arms: [DVec3; 2],
    /// From the first frame to the second.
    apart: DVec3,
    /// Of the first frame.
    axes: DMat3,
    /// The X of the second frame.
    pointer: DVec3,
    /// Of the second frame, within the first.
    turn: DQuat,
    /// The twist is the one within half a turn of this.
    expected_twist: f64,
}

impl<'a> Link<'a> {
    pub fn new(spec: &'a Joint, drawn: &Drawn, bodies: [Option<&Body>; 2]) -> Link<'a> {
        let origins = bodies.map(|body| body.map_or(DVec3::ZERO, |body| body.frame().translation));
        let states = bodies.map(|body| body.map_or(Moving::default(), |body| body.state));
        let anchors = match spec.kind {
            JointKind::Rope => [drawn.at.unwrap_or(origins[0]), origins[1]],
            _ => [drawn.at.unwrap_or(origins[1]); 2],
        };
        let turn = DQuat::from_rotation_arc(DVec3::X, drawn.axis);
        let frames = [0, 1].map(|end| {
            let inward = states[end].turn.conjugate();
            (inward * (anchors[end] - states[end].center), inward * turn)
        });
        let distance = anchors[0].distance(anchors[1]);
        let length = drawn.length.unwrap_or(distance);
        let radii = bodies.into_iter().flatten().map(|body| body.form.radius);
        let mut link = Link {
            spec,
            ends: bodies.map(|body| body.map(|body| body.id)),
            frames,
            restraints: restraints(spec, drawn, length),
            distance,
            length,
            size: radii.fold(f64::INFINITY, f64::min),
            motor: None,
            twist: 0.0,
            angle: 0.0,
            offset: 0.0,
            placement: Placement::IDENTITY,
        };
        link.follow([&states[0], &states[1]], 0.0);
        link
    }

    /// From end to end.
    pub fn span(&self) -> f64 {
        self.distance + self.offset
    }

    /// Its stance where its bodies are in these states, some seconds after it last followed them.
    pub fn stance(&self, [first, second]: [&Moving; 2], seconds: f64) -> Stance {
        let arms = [
            first.turn * self.frames[0].0,
            second.turn * self.frames[1].0,
        ];
        let turns = [
            first.turn * self.frames[0].1,
            second.turn * self.frames[1].1,
        ];
        let axes = DMat3::from_quat(turns[0]);
        Stance {
            arms,
            apart: (second.center - first.center) + (arms[1] - arms[0]),
            axes,
            pointer: turns[1] * DVec3::X,
            turn: turns[0].conjugate() * turns[1],
            expected_twist: self.twist + (second.spin - first.spin).dot(axes.x_axis) * seconds,
        }
    }

    /// Takes its readings, after its bodies have moved for some seconds.
    pub fn follow(&mut self, states: [&Moving; 2], seconds: f64) {
        let stance = self.stance(states, seconds);
        let kind = self.spec.kind;
        let has_axis = self.spec.axis.is_some()
            || self.spec.motor.is_some()
            || matches!(kind, JointKind::Hinge | JointKind::Slider);
        self.twist = stance.value(Coordinate::Twist);
        self.angle = if has_axis {
            self.twist
        } else {
            rotation_vector(stance.turn).length()
        };
        self.offset = match kind {
            JointKind::Slider => stance.value(Coordinate::Slide(0)),
            _ => stance.apart.length() - self.distance,
        };
        let first = states[0];
        self.placement = Placement::new(
            first.center + stance.arms[0],
            first.turn * self.frames[0].1,
            DVec3::ONE,
        );
    }

    /// The same for a joint none of whose bodies is free. It does nothing to any other.
    pub fn follow_driven(&mut self, bodies: &Bodies) {
        let state = |end: Option<BodyId>| match end {
            Some(id) => bodies
                .get(id)
                .filter(|body| !body.status.is_free())
                .map(|body| body.state),
            None => Some(Moving::default()),
        };
        if let [Some(first), Some(second)] = self.ends.map(state) {
            self.follow([&first, &second], 0.0);
        }
    }
}

impl Stance {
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

    /// How fast a coordinate changes with the velocity of either body.
    pub fn jacobian(&self, coordinate: Coordinate) -> [Twist; 2] {
        let about = |axis: DVec3| [Twist::about(-axis), Twist::about(axis)];
        let along =
            |way: DVec3, arm: DVec3| [Twist::along(-way, arm), Twist::along(way, self.arms[1])];
        let axis = self.axes.x_axis;
        match coordinate {
            Coordinate::Shift(place) => along(DVec3::AXES[place], self.arms[0]),
            Coordinate::Slide(place) => along(self.axes.col(place), self.arms[0] + self.apart),
            Coordinate::Distance => along(self.apart.normalize_or_zero(), self.arms[0]),
            Coordinate::Turn(place) => about(self.axes.col(place)),
            Coordinate::Lean(place) => about(self.pointer.cross(self.axes.col(place))),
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

fn restraints(spec: &Joint, drawn: &Drawn, length: f64) -> Vec<Restraint> {
    use Coordinate::{Distance, Lean, Shift, Slide, Swing, Turn, Twist};
    const SHIFTS: [Coordinate; 3] = [Shift(0), Shift(1), Shift(2)];
    const TURNS: [Coordinate; 3] = [Turn(0), Turn(1), Turn(2)];

    let mut all = Vec::new();
    let mut add = |coordinates: &[Coordinate], law: Law, rest: f64, spring: Option<[f64; 2]>| {
        all.extend(coordinates.iter().map(|&coordinate| Restraint {
            spring,
            ..Restraint::new(coordinate, law, rest)
        }));
    };
    let [linear, angular] = [drawn.linear, drawn.angular].map(|spring| {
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
            add(&SHIFTS, Law::Lock, 0.0, giving(linear));
            (&TURNS, angular)
        }
        JointKind::Hinge => {
            add(&SHIFTS, Law::Lock, 0.0, giving(linear));
            add(&[Lean(1), Lean(2)], Law::Lock, 0.0, None);
            (&[Twist], angular)
        }
        JointKind::Slider => {
            add(
                &[Slide(1), Slide(2), Turn(0), Turn(1), Turn(2)],
                Law::Lock,
                0.0,
                None,
            );
            (&[Slide(0)], linear)
        }
        JointKind::Fixed => {
            add(&SHIFTS, Law::Lock, 0.0, giving(linear));
            add(&TURNS, Law::Lock, 0.0, giving(angular));
            (&[], None)
        }
        JointKind::Rope => {
            add(&[Distance], Law::Most, length, giving(linear));
            (&[], None)
        }
    };
    if spring.is_some() {
        add(free, Law::Lock, 0.0, spring);
    }
    let driven = [if spec.kind == JointKind::Slider {
        Slide(0)
    } else {
        Twist
    }];
    if spec.motor.is_some() {
        add(
            &driven,
            Law::Motor {
                strength: drawn.strength.filter(|strength| strength.is_finite()),
            },
            0.0,
            None,
        );
    }
    if let Some([least, most]) = spec.limits {
        for (law, limit) in [(Law::Least, least), (Law::Most, most)] {
            if limit.is_finite() {
                add(&driven, law, limit, None);
            }
        }
        let cone = most.max(-least);
        if spec.kind == JointKind::Ball && cone < PI {
            add(&[Swing], Law::Most, cone, None);
        }
    }
    all
}
