//! The fields and readouts of crowds and their members.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::field::{DISTANCE, PERIOD};
use super::reading::{Gives, Readout, readout};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

const SPEED_OR_ZERO: Accepts = Accepts::Quantity(Dimension::SPEED, NotNegative);

fields! { START:
    /// Where the members start: a point for each.
    AT "at": Accepts::Positions, AtStart, Required, "scatter(50, rect((0, 0) m, (20, 20) m), spacing: 1 m)";
    /// The velocity with which a member starts.
    VELOCITY "velocity": Accepts::Vector(Dimension::SPEED), AtStart, Nothing, "(1, 0) m/s";
    /// Each member's attributes, with their first values. A rule `on` the crowd's `step` can change them.
    WITH "with": Accepts::Attributes, AtStart, Nothing, "{ state: \"calm\" }";
}

fields! { TRAITS:
    /// The most that a member goes.
    SPEED "speed": SPEED_OR_ZERO, EachStep, Required, "2 m/s";
    /// The least that a member goes.
    MIN_SPEED "min_speed": SPEED_OR_ZERO, EachStep, Number(0.0), "0.5 m/s";
    /// The most that a member speeds up, brakes or swerves.
    ACCELERATION "acceleration": Accepts::Quantity(Dimension::ACCELERATION, PositiveOrUnlimited), EachStep, Number(10.0),
        "4 m/s^2";
    /// The time that a member takes to answer a desire of weight 1.
    RESPONSE "response": PERIOD, EachStep, Number(0.5), "0.2 s";
    /// What a member keeps from an obstacle.
    RADIUS "radius": DISTANCE, EachStep, Number(0.25), "40 cm";
    /// How far off a member sees its neighbours.
    SIGHT "sight": Accepts::Quantity(Dimension::LENGTH, NotNegativeOrUnlimited), EachStep, Number(5.0), "8 m";
    /// The whole angle, round its `forward`, in which a member sees its neighbours.
    FOV "fov": Accepts::Quantity(Dimension::ANGLE, Positive), EachStep, Number(std::f64::consts::TAU), "270 deg";
}

fields! { FIELDS:
    /// What the members want.
    DESIRES "desires": Accepts::Desires, EachStep, Nothing, "[align(), cohere(), separate(weight: 3)]";
    /// Whether the members move in all three directions. Otherwise they stay on the `ground`, or level.
    FLYING "flying": Accepts::Bool, Fixed, Bool(false), "true";
    /// The thing on whose shape the members stay.
    GROUND "ground": Accepts::Placed, Fixed, Nothing, "hill";
    /// Whether the members lean into their turns.
    BANKING "banking": Accepts::Bool, Fixed, Bool(false), "true";
    /// What a member looks like, with +X forward. Unless it flies, the shape stands on its position.
    SHAPE "shape": Accepts::Shape, EachStep, Nothing, "capsule(20 cm, 1.3 m)";
    /// A CSS colour name, or `"#rrggbb"`. A formula must choose among colours that are written out.
    COLOR "color": Accepts::Color, EachStep, Nothing, "\"orange\"";
}

fields! { STEERING:
    /// With desires: the speed that they ask for at most.
    WANTED_SPEED "speed": SPEED_OR_ZERO, Fixed, Number(1.0), "3 m/s";
    /// With desires: the most acceleration that they give.
    MAX_ACCELERATION "acceleration": Accepts::Quantity(Dimension::ACCELERATION, PositiveOrUnlimited), Fixed,
        Number(10.0), "30 m/s^2";
    /// With desires: the time in which a thing answers one of weight 1.
    ANSWER_TIME "response": PERIOD, Fixed, Number(0.5), "0.2 s";
    /// With desires: how far off a thing sees the others in `on`.
    RANGE "sight": Accepts::Quantity(Dimension::LENGTH, NotNegativeOrUnlimited), Fixed, Number(5.0), "8 m";
}

const CROWD: Kinds = Kinds::only(Kind::Crowd);
const MEMBER: Kinds = Kinds::only(Kind::Member);

/// What formulas can read of crowds and members.
#[rustfmt::skip]
pub const READOUTS: &[Readout] = &[
    readout("count", CROWD, Gives::Parts, "How many members it has."),
    readout("members", CROWD, Gives::Parts, "Its members as placed things, in the order of `at`."),
    readout("center", CROWD, Gives::Vector(Reading::Center, Dimension::LENGTH),
        "The mean of the members' positions, which is also its own."),
    readout("velocity", CROWD, Gives::Vector(Reading::Velocity, Dimension::SPEED), "The mean of their velocities."),
    readout("spread", CROWD, Gives::Quantity(Reading::Spread, Dimension::LENGTH),
        "The root mean square of their distances from the centre."),
    readout("order", CROWD, Gives::Quantity(Reading::Order, Dimension::NONE),
        "The length of the mean of their unit velocities: 1 if all go one way."),
    readout("nearest", CROWD, Gives::Quantity(Reading::Nearest, Dimension::LENGTH),
        "The least distance between two of them."),
    readout("velocity", MEMBER, Gives::Vector(Reading::Velocity, Dimension::SPEED), "How it moves."),
    readout("index", MEMBER, Gives::Quantity(Reading::Index, Dimension::NONE), "Its place in `members`."),
];
