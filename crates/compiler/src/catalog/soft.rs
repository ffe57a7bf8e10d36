//! The fields and readouts of particles, springs, bends, cloth and forces, and the air in `world`.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::field::DISTANCE;
use super::reading::{Gives, Readout, readout};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

const POSITIVE_MASS: Accepts = Accepts::Quantity(Dimension::MASS, Positive);
const SPRING_RATE: Accepts = Accepts::Quantity(Dimension::STIFFNESS, NotNegative);
/// A damping coefficient, in N*s/m, which is the dimension kg/s.
const DAMPER: Accepts = Accepts::Quantity(Dimension::MASS_FLOW, NotNegative);

fields! { PARTICLE:
    /// Where it starts. A fixed one goes wherever this says.
    PARTICLE_AT "at": Accepts::Position, EachStep, Nothing, "(0, 0, 2) m";
    /// Its mass, which only a fixed one can do without.
    PARTICLE_MASS "mass": POSITIVE_MASS, AtStart, Nothing, "2 kg";
    /// Its velocity at the start.
    VELOCITY "velocity": Accepts::Vector(Dimension::SPEED), AtStart, Nothing, "(1, 0, 0) m/s";
    /// Whether no force moves it.
    FIXED "fixed": Accepts::Bool, Fixed, Bool(false), "true";
    /// The radius with which it rests on bodies, and by which `viscosity` brakes it.
    RADIUS "radius": DISTANCE, AtStart, Number(0.0), "5 cm";
}

fields! { RESTING:
    /// It rests on a body if their masks share a bit, and none that is in `lone_mask`.
    MASK "mask": Accepts::Count(NotNegative), Fixed, Number(5.0), "0b1000";
}

fields! { SPRING:
    /// Its two ends: particles, bodies or points. A point of a cloth is pulled, and so is `to_world(body, point)`.
    ENDS "between": Accepts::PointsOrThings, EachStep, Required, "[(0, 0, 2) m, bob]";
    /// Its force for each length that it is stretched.
    STIFFNESS "stiffness": SPRING_RATE, AtStart, Required, "50 N/m";
    /// Its force for each speed at which it stretches.
    DAMPING "damping": DAMPER, AtStart, Number(0.0), "2 N*s/m";
    /// The length at which it has no force. Without it, its first length.
    REST "rest": DISTANCE, AtStart, Nothing, "1 m";
}

fields! { BEND:
    /// Three particles, or other ends as a spring has. The angle is at the second.
    CORNER "between": Accepts::PointsOrThings, EachStep, Required, "[(0, 0, 2) m, bob, bead]";
    /// Its torque for each angle that it is bent.
    BEND_STIFFNESS "stiffness": Accepts::Quantity(Dimension::TORSION, NotNegative), AtStart, Required, "2 N*m/rad";
    /// Its torque for each speed at which it bends.
    BEND_DAMPING "damping": Accepts::Quantity(Dimension::TORSION_DAMPING, NotNegative), AtStart, Number(0.0),
        "0.1 N*m*s/rad";
    /// The angle at which it has no torque; 180 deg is straight. Without it, its first angle.
    BEND_REST "rest": Accepts::Quantity(Dimension::ANGLE, NotNegative), AtStart, Nothing, "180 deg";
}

fields! { CLOTH:
    /// Its shape at rest. Each edge is a spring.
    SHAPE "shape": Accepts::Shape, Fixed, Required, "loft([[(x, y) for y in [0, 1] m] for x in [0, 1, 2] m])";
    /// Where its shape is put at the start.
    CLOTH_AT "at": Accepts::Position, AtStart, Nothing, "(0, 0, 2) m";
    /// How its shape is turned at the start.
    CLOTH_TURN "turn": Accepts::Turn, AtStart, Number(0.0), "90 deg";
    /// Its mass in all, which is spread by area.
    CLOTH_MASS "mass": POSITIVE_MASS, AtStart, Required, "200 g";
    /// That of each spring.
    CLOTH_STIFFNESS "stiffness": SPRING_RATE, AtStart, Required, "500 N/m";
    /// That of each spring.
    CLOTH_DAMPING "damping": DAMPER, AtStart, Number(0.0), "0.1 N*s/m";
    /// How two faces resist folding along their edge: in N*m/rad, or in N/m at their far corners.
    BENDING "bending": Accepts::Amount, AtStart, Number(0.0), "0.001 N*m/rad";
    /// Points or placed things. The point of the cloth nearest to each is held, and moves as that does.
    PINNED "pinned": Accepts::PointsOrThings, EachStep, Nothing, "[(0, 0, 0) m, (0, 1, 0) m]";
}

fields! { FORCE:
    /// What it acts on.
    ON "on": Accepts::Elements(Kinds::PUSHED), Fixed, Required, "[bob, bead]";
    /// The force on each, in the world; or the desires by which each steers. `self` is the one that it acts on.
    VALUE "value": Accepts::ForceOrDesires, EachStep, Required, "self.mass * (0, 0, 2) m/s^2";
}

fields! { AIR:
    /// The velocity of the air. `self` is the particle, body or point of cloth that it blows on.
    WIND "wind": Accepts::Vector(Dimension::SPEED), EachStep, Nothing, "(5, 0, 0) m/s";
    /// It brakes particles and bodies with 6π × this × their radius × their speed against the wind.
    VISCOSITY "viscosity": Accepts::Quantity(Dimension::VISCOSITY, NotNegative), Fixed, Number(0.0), "0.1 Pa*s";
    /// It makes the air drag on the faces of cloth.
    AIR_DENSITY "air_density": Accepts::Quantity(Dimension::DENSITY, NotNegative), Fixed, Number(0.0), "1.2 kg/m^3";
    /// Whether all masses attract each other, by Newton's law.
    ATTRACTION "attraction": Accepts::Bool, Fixed, Bool(false), "true";
    /// How particles, springs and cloth are stepped. Only `"implicit"` takes steps of any length.
    INTEGRATOR "integrator": Accepts::Choice(&["verlet", "euler", "rk4", "implicit"]), Fixed, Text("verlet"),
        "\"implicit\"";
}

/// A readout of just one kind.
const fn of(kind: Kind, name: &'static str, gives: Gives, doc: &'static str) -> Readout {
    readout(name, Kinds::only(kind), gives, doc)
}

const SPEED: Gives = Gives::Vector(Reading::Velocity, Dimension::SPEED);
const MASS: Gives = Gives::Quantity(Reading::Mass, Dimension::MASS);

/// What formulas can read of particles, springs, bends and cloth.
pub(super) const READOUTS: &[Readout] = &[
    of(Kind::Particle, "velocity", SPEED, "Its velocity."),
    of(Kind::Particle, "mass", MASS, "Its mass."),
    of(
        Kind::Particle,
        "radius",
        Gives::Quantity(Reading::Radius, Dimension::LENGTH),
        "Its radius.",
    ),
    of(
        Kind::Spring,
        "length",
        Gives::Quantity(Reading::Measure, Dimension::LENGTH),
        "The distance between its ends.",
    ),
    of(
        Kind::Spring,
        "tension",
        Gives::Quantity(Reading::Tension, Dimension::FORCE),
        "The force with which it pulls, that of its damping included. It is negative while it pushes.",
    ),
    of(
        Kind::Bend,
        "angle",
        Gives::Quantity(Reading::Measure, Dimension::ANGLE),
        "Its angle, from 0 to 180 deg.",
    ),
    of(
        Kind::Cloth,
        "points",
        Gives::Parts,
        "Where each point of its shape is. Those of a loft go section by section.",
    ),
    of(
        Kind::Cloth,
        "center",
        Gives::Vector(Reading::ClothCenter, Dimension::LENGTH),
        "Where its centre of mass is.",
    ),
    of(
        Kind::Cloth,
        "velocity",
        SPEED,
        "The velocity of its centre of mass.",
    ),
    of(Kind::Cloth, "mass", MASS, "Its mass."),
];
