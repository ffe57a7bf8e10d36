//! Joints. Each has a frame on either body, which are the same at the start and have the axis as their X.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DQuat, DVec3};
use rapier3d_f64::math::Pose as Frame;
use rapier3d_f64::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask as Axes, JointAxis, MotorModel, PhysicsWorld, RigidBodyHandle,
    SpringCoefficients,
};

use super::body::BodyId;
use crate::geometry::Placement;
use crate::ir::{Joint, JointKind};

/// A motor is a damper toward its speed. With this much damping it gives nothing.
const UNYIELDING: f64 = 1e30;
/// Rapier warms up a joint's impulses, but a chain of them needs more than one pass.
const EXTRA_PASSES: usize = 3;
const PLACES: [JointAxis; 3] = [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ];
const TURNS: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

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

impl Spring {
    /// An implicit step of `part` seconds damps by stiffness × `part` of itself. This takes that off, as far as it is
    /// safe for bodies that an impulse speeds up by at most `mobility`.
    fn as_stepped(self, part: f64, mobility: f64) -> Spring {
        let Some(stiffness) = self.stiffness else { return self };
        let safe = 0.99 / (1.0 + 4.0 * stiffness * mobility * part * part);
        Spring { damping: Some(self.damping.unwrap_or(0.0) - safe * stiffness * part), ..self }
    }
}

pub struct Link<'a> {
    pub spec: &'a Joint,
    ends: [RigidBodyHandle; 2],
    frames: [Frame; 2],
    held: Axes,
    /// It has what is rigid, the limits and the motor.
    main: ImpulseJointHandle,
    /// Rapier's springs are motors, and a joint has only one of those for each axis.
    springs: Option<ImpulseJointHandle>,
    /// Between the frames at the start.
    distance: f64,
    /// Of a rope.
    pub length: f64,
    motor: Option<f64>,
    /// With the whole turns counted.
    pub angle: f64,
    pub offset: f64,
    pub placement: Placement,
}

/// What a joint keeps from moving just now.
pub struct Hold {
    pub arms: [DVec3; 2],
    pub places: Vec<DVec3>,
    pub turns: Vec<DVec3>,
}

impl<'a> Link<'a> {
    pub fn new(
        spec: &'a Joint,
        drawn: &Drawn,
        ends: [RigidBodyHandle; 2],
        softness: SpringCoefficients<f64>,
        world: &mut PhysicsWorld,
    ) -> Link<'a> {
        let poses = ends.map(|end| *world.bodies[end].position());
        let anchors = match spec.kind {
            JointKind::Rope => [drawn.at.unwrap_or(poses[0].translation), poses[1].translation],
            _ => [drawn.at.unwrap_or(poses[1].translation); 2],
        };
        let turn = DQuat::from_rotation_arc(DVec3::X, drawn.axis);
        let frames = [0, 1].map(|end| poses[end].inverse() * Frame::from_parts(anchors[end], turn));
        let distance = anchors[0].distance(anchors[1]);
        let length = drawn.length.unwrap_or(distance);
        // Joined bodies mostly overlap at the joint.
        let touches = spec.kind == JointKind::Rope;
        let blank = GenericJoint {
            local_frame1: frames[0],
            local_frame2: frames[1],
            contacts_enabled: touches,
            softness,
            ..GenericJoint::default()
        };
        let (mut main, mut springs) = (blank, blank);
        main.locked_axes = held(spec.kind, drawn);
        limit(&mut main, spec, drawn, length);
        if let Some(strength) = drawn.strength {
            main.set_motor_max_force(free_axis(spec.kind), strength);
        }
        let part = world.integration_parameters.dt / world.integration_parameters.num_solver_iterations as f64;
        let [mut linear, mut angular] = [0.0; 2];
        for (end, frame) in ends.iter().zip(&frames).filter(|(end, _)| !world.bodies[**end].is_fixed()) {
            let mass = &world.bodies[*end].mass_properties().local_mprops;
            let turning = mass.inv_principal_inertia.max_element();
            linear += mass.inv_mass + turning * frame.translation.distance_squared(mass.local_com);
            angular += turning;
        }
        let (linear, angular) = (drawn.linear.as_stepped(part, linear), drawn.angular.as_stepped(part, angular));
        add_springs(&mut springs, spec.kind, [linear, angular], length);
        for end in ends {
            world.bodies[end].set_additional_pgs_iterations(EXTRA_PASSES);
        }
        let mut link = Link {
            spec,
            ends,
            frames,
            held: main.locked_axes,
            main: world.insert_impulse_joint(ends[0], ends[1], main),
            springs: (!springs.motor_axes.is_empty()).then(|| world.insert_impulse_joint(ends[0], ends[1], springs)),
            distance,
            length,
            motor: None,
            angle: 0.0,
            offset: 0.0,
            placement: Placement::IDENTITY,
        };
        link.follow(world, 0.0);
        link
    }

    pub fn ends(&self) -> [BodyId; 2] {
        self.ends.map(BodyId::from)
    }

    /// From end to end.
    pub fn span(&self) -> f64 {
        self.distance + self.offset
    }

    /// Says whether that is a change.
    pub fn drive(&mut self, speed: f64, world: &mut PhysicsWorld) -> bool {
        let is_new = self.motor.replace(speed) != Some(speed);
        if is_new && let Some(joint) = world.impulse_joints.get_mut(self.main, true) {
            joint.data.set_motor_velocity(free_axis(self.spec.kind), speed, UNYIELDING);
        }
        is_new
    }

    /// Its frames in the world. There are none once one of its bodies has been removed.
    fn placed(&self, world: &PhysicsWorld) -> Option<[Frame; 2]> {
        let frame = |end: usize| Some(*world.bodies.get(self.ends[end])?.position() * self.frames[end]);
        Some([frame(0)?, frame(1)?])
    }

    /// Measures it after a step of `span` seconds, and makes it ready for the next.
    pub fn follow(&mut self, world: &mut PhysicsWorld, span: f64) {
        let Some([first, second]) = self.placed(world) else { return };
        let (kind, between, before) = (self.spec.kind, first.inverse() * second, (self.angle, self.offset));
        let turn = between.rotation;
        self.angle = if self.spec.axis.is_none()
            && !matches!(kind, JointKind::Hinge | JointKind::Slider)
            && self.motor.is_none()
        {
            2.0 * libm::atan2(turn.xyz().length(), turn.w.abs())
        } else {
            // Of all the angles that look the same, it is the one nearest to where its spin has taken it.
            let [one, other] = self.ends.map(|end| world.bodies[end].angvel());
            let expected = self.angle + (other - one).dot(first.rotation * DVec3::X) * span;
            let seen = 2.0 * libm::atan2(turn.x, turn.w);
            seen + ((expected - seen) / TAU).round() * TAU
        };
        self.offset = match kind {
            JointKind::Slider => between.translation.x,
            _ => between.translation.length() - self.distance,
        };
        self.placement = Placement::new(first.translation, first.rotation, DVec3::ONE);
        let gone = if kind == JointKind::Slider { self.offset - before.1 } else { self.angle - before.0 };
        // However slow a motor is, it runs until something stops it.
        if self.motor.is_some_and(|speed| speed != 0.0 && gone / speed > span / 2.0) {
            self.ends.into_iter().for_each(|end| world.wake_up(end, true));
        }
        self.move_limits(world);
        if kind == JointKind::Rope {
            self.slacken(world, span);
        }
    }

    /// Rapier knows an angle only within one turn, so limits that are further apart are a window that goes along.
    fn move_limits(&self, world: &mut PhysicsWorld) {
        let Some([least, most]) = self.spec.limits.filter(|[least, most]| most - least > 1.5 * PI) else { return };
        let middle = self.angle.clamp(least, most).round();
        let window = [least.max(middle - 2.0), most.min(middle + 2.0)];
        let now = world.impulse_joints.get(self.main).and_then(|joint| joint.data.limits(JointAxis::AngX));
        if now.is_some_and(|now| [now.min, now.max] != window)
            && let Some(joint) = world.impulse_joints.get_mut(self.main, false)
        {
            joint.data.set_limits(JointAxis::AngX, window);
        }
    }

    /// A rope that stretches pulls, but never pushes.
    fn slacken(&self, world: &mut PhysicsWorld, span: f64) {
        let (Some(springs), Some(frames)) = (self.springs, self.placed(world)) else { return };
        let [one, other] = [0, 1].map(|end| {
            frames[end].translation
                + world.bodies[self.ends[end]].velocity_at_point(frames[end].translation) * span / 2.0
        });
        let pulling = if one.distance(other) > self.length { Axes::LIN_X } else { Axes::empty() };
        if world.impulse_joints.get(springs).is_some_and(|joint| joint.data.motor_axes != pulling)
            && let Some(joint) = world.impulse_joints.get_mut(springs, false)
        {
            joint.data.motor_axes = pulling;
            joint.data.motors[0].impulse = 0.0;
        }
    }

    pub fn hold(&self, world: &PhysicsWorld) -> Option<Hold> {
        let frames = self.placed(world)?;
        let axes = DMat3::from_quat(frames[0].rotation);
        let held = |all: [JointAxis; 3]| -> Vec<_> {
            (0..3).filter(|&axis| self.held.contains(all[axis].into())).map(|axis| axes.col(axis)).collect()
        };
        let mut points = frames.map(|frame| frame.translation);
        let mut places = held(PLACES);
        match self.spec.kind {
            JointKind::Rope if self.springs.is_none() && self.span() > 0.999 * self.length => {
                places.extend((points[1] - points[0]).try_normalize());
            }
            JointKind::Slider => points[0] = points[1],
            _ => {}
        }
        let arms = [0, 1].map(|end| points[end] - world.bodies[self.ends[end]].center_of_mass());
        Some(Hold { arms, places, turns: held(TURNS) })
    }
}

fn free_axis(kind: JointKind) -> JointAxis {
    if kind == JointKind::Slider { JointAxis::LinX } else { JointAxis::AngX }
}

fn held(kind: JointKind, drawn: &Drawn) -> Axes {
    let unless = |spring: Spring, axes| if spring.stiffness.is_some() { Axes::empty() } else { axes };
    let place = unless(drawn.linear, Axes::LIN_AXES);
    match kind {
        JointKind::Ball => place,
        JointKind::Hinge => place | Axes::ANG_Y | Axes::ANG_Z,
        JointKind::Slider => Axes::LOCKED_PRISMATIC_AXES,
        JointKind::Fixed => place | unless(drawn.angular, Axes::ANG_AXES),
        JointKind::Rope => Axes::empty(),
    }
}

fn limit(joint: &mut GenericJoint, spec: &Joint, drawn: &Drawn, length: f64) {
    if spec.kind == JointKind::Rope && drawn.linear.stiffness.is_none() {
        joint.coupled_axes = Axes::LIN_AXES;
        joint.set_limits(JointAxis::LinX, [0.0, length]);
    }
    let Some([least, most]) = spec.limits else { return };
    joint.set_limits(free_axis(spec.kind), [least.max(-1e12), most.min(1e12)]);
    let cone = most.max(-least);
    if spec.kind == JointKind::Ball && cone < PI {
        joint.coupled_axes = Axes::ANG_Y | Axes::ANG_Z;
        joint.set_limits(JointAxis::AngY, [-cone, cone]);
    }
}

fn add_springs(joint: &mut GenericJoint, kind: JointKind, [linear, angular]: [Spring; 2], length: f64) {
    let places = if matches!(kind, JointKind::Slider | JointKind::Rope) { &PLACES[..1] } else { &PLACES };
    let turns = if kind == JointKind::Hinge { &TURNS[..1] } else { &TURNS };
    let rest = if kind == JointKind::Rope { length } else { 0.0 };
    if kind == JointKind::Rope {
        joint.coupled_axes = Axes::LIN_AXES;
    }
    for (axes, Spring { stiffness, damping }) in [(places, linear), (turns, angular)] {
        let (stiffness, damping) = (stiffness.unwrap_or(0.0), damping.unwrap_or(0.0));
        for &axis in axes.iter().filter(|_| stiffness > 0.0 || damping > 0.0) {
            joint.set_motor_model(axis, MotorModel::ForceBased).set_motor(axis, rest, 0.0, stiffness, damping);
        }
    }
}
