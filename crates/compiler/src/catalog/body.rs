//! The fields and readouts of rigid bodies and joints, and what `world` says of their contacts.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::field::{SIZE, TIME_SPAN, UNLIMITED};
use super::reading::{Gives::*, Readout, readout};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

/// A plain number that is not negative.
const RATIO: Accepts = Accepts::Quantity(Dimension::NONE, NotNegative);

fields! { FORM:
    /// Its form, which is filled evenly. One that moves freely needs a volume.
    SHAPE "shape": Accepts::Shape, Fixed, Required, "box((40, 30, 25) cm)";
    /// Where it starts. If this changes with time, it drives the body.
    AT "at": Accepts::Position, EachStep, Nothing, "(4, 2, 1) m";
    /// How it is turned at the start. If this changes with time, it drives the body.
    TURN "turn": Accepts::Turn, EachStep, Number(0.0), "90 deg";
    /// The placed thing that `at` and `turn` count from. If that moves, it drives the body.
    PARENT "parent": Accepts::Placed, Fixed, Nothing, "bench";
    /// How much larger it is: a number, or one for each axis.
    SCALE "scale": Accepts::Scale, AtStart, Number(1.0), "2";
}

fields! { MATTER:
    /// Its mass, in place of a `density`.
    MASS "mass": Accepts::Quantity(Dimension::MASS, Positive), AtStart, Nothing, "2 kg";
    /// Its mass for each volume.
    DENSITY "density": Accepts::Quantity(Dimension::DENSITY, Positive), AtStart, Number(1000.0), "2500 kg/m^3";
    /// The velocity that its centre of mass starts with.
    VELOCITY "velocity": Accepts::Vector(Dimension::SPEED), AtStart, Nothing, "(2, 0, 0) m/s";
    /// How fast it turns at the start, right-handed about this vector.
    SPIN "spin": Accepts::Vector(Dimension::ANGULAR_SPEED), AtStart, Nothing, "(0, 0, 60) rpm";
    /// The coefficient of friction while it slides. A contact has the lower of its two.
    FRICTION "friction": RATIO, AtStart, Number(0.5), "0.3";
    /// The coefficient of friction that holds it still, if that is more than `friction`.
    STATIC_FRICTION "static_friction": RATIO, AtStart, Nothing, "0.7";
    /// The share of its speed that it leaves an impact with, from 0 to 1. A contact has the higher of its two.
    BOUNCE "bounce": RATIO, AtStart, Number(0.0), "0.8";
    /// Two things collide if their masks share a bit, and none that is in `lone_mask`. Without one, what moves has
    /// `0b0101`, and what is fixed `0b0011`.
    MASK "mask": Accepts::Count(NotNegative), AtStart, Nothing, "0b1001";
}

fields! { FIELDS:
    /// Whether contacts, joints and forces leave it where it is. A `plane()` is fixed without saying so.
    FIXED "fixed": Accepts::Bool, Fixed, Bool(false), "true";
    /// The velocity of its surface, in its own frame, as of a conveyor.
    SURFACE_VELOCITY "surface_velocity": Accepts::Vector(Dimension::SPEED), EachStep, Nothing, "(1, 0, 0) m/s";
    /// Until this time `at` and `turn` hold or drive it. Then it goes on freely, at the velocity that it has.
    RELEASE "release": TIME_SPAN, AtStart, Nothing, "2 s";
}

fields! { JOINT:
    /// What it leaves free: any turn, the turn about its axis, the way along that, nothing, or all within a length.
    TYPE "type": Accepts::Choice(&["ball", "hinge", "slider", "fixed", "rope"]), Fixed, Required, "\"hinge\"";
    /// Two bodies, or one that it joins to the world.
    BETWEEN "between": Accepts::Elements(Kinds::only(Kind::Body)), Fixed, Required, "[frame, door]";
    /// Where it is at the start; without one, at the last of its bodies. A rope goes from here to that body.
    ANCHOR "at": Accepts::Position, AtStart, Nothing, "(0, 0, 1) m";
    /// The direction that it turns about or slides along, at the start. Without one it is Z.
    AXIS "axis": Accepts::Vector(Dimension::NONE), AtStart, Nothing, "(0, 1, 0)";
    /// The `angle` or `offset` that it keeps within. A ball also swings no further from its axis than the wider end.
    LIMITS "limits": Accepts::Limits, Fixed, Nothing, "-20 deg..90 deg";
    /// The speed that it drives the second body at: an angular speed, or for a slider a speed.
    MOTOR "motor": Accepts::Amount, EachStep, Nothing, "30 rpm";
    /// The most torque of the motor, or for a slider the most force.
    STRENGTH "strength": Accepts::Amount, AtStart, UNLIMITED, "20 N*m";
    /// In N/m, it makes the joint a spring that pulls back to its place. In N*m/rad, one that turns back.
    STIFFNESS "stiffness": Accepts::Amount, AtStart, UNLIMITED, "500 N/m";
    /// In N*s/m, it slows what `stiffness` lets move, or a slider. In N*m*s/rad, it slows turning.
    DAMPING "damping": Accepts::Amount, AtStart, Nothing, "0.1 N*m*s/rad";
    /// How long a rope is. Without one, it is just taut at the start.
    LENGTH "length": SIZE, AtStart, Nothing, "2 m";
}

fields! { CONTACTS:
    /// The acceleration of all that falls. Without one it is `(0, 0, -9.81) m/s^2`.
    GRAVITY "gravity": Accepts::Vector(Dimension::ACCELERATION), Fixed, Nothing, "(0, 0, -1.62) m/s^2";
    /// Whether contacts have friction.
    HAS_FRICTION "friction": Accepts::Bool, Fixed, Bool(true), "false";
    /// Whether contacts bounce.
    HAS_BOUNCE "bounce": Accepts::Bool, Fixed, Bool(true), "false";
    /// Whether bodies that overlap are pushed apart, and joints that have drifted are pulled together.
    STABILIZATION "stabilization": Accepts::Bool, Fixed, Bool(true), "false";
    /// How much contacts and joints give: the centimetres that a ball sinks in under its own weight on Earth.
    SOFTNESS "softness": RATIO, Fixed, Number(0.0), "0.5";
    /// The parts that a step of a heap is solved in. More makes it firmer. Other bodies get at least a quarter as many.
    ITERATIONS "iterations": Accepts::Count(Positive), Fixed, Number(4.0), "12";
    /// Things whose masks share one of these bits do not collide.
    LONE_MASK "lone_mask": Accepts::Count(NotNegative), Fixed, Number(2.0), "0b0110";
}

const BODIES: Kinds = Kinds::only(Kind::Body);
const JOINTS: Kinds = Kinds::only(Kind::Joint);

/// What formulas can read of bodies and joints.
#[rustfmt::skip]
pub(super) const READOUTS: &[Readout] = &[
    readout("velocity", BODIES, Vector(Reading::Velocity, Dimension::SPEED), "The velocity of its centre of mass."),
    readout("spin", BODIES, Vector(Reading::Spin, Dimension::ANGULAR_SPEED), "Its angular velocity, in the world."),
    readout("mass", BODIES, Quantity(Reading::Mass, Dimension::MASS), "Its mass."),
    readout("inertia", BODIES, Vector(Reading::Inertia, Dimension::mechanical(2, 1, 0, 0)),
        "Its moments of inertia, about its own axes through its centre of mass."),
    readout("energy", BODIES, Quantity(Reading::Energy, Dimension::ENERGY), "Its kinetic energy."),
    readout("angle", JOINTS, Quantity(Reading::Turned, Dimension::ANGLE),
        "How far the second body has turned against the first, right-handed about `axis`."),
    readout("offset", JOINTS, Quantity(Reading::Offset, Dimension::LENGTH),
        "How far a slider has gone along `axis`; of another joint, how much further apart its ends are than at first."),
];
