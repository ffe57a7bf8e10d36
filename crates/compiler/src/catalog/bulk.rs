//! The fields of inlets and outlets, where bulk material enters and leaves.

use diorama_base::units::Dimension;

use super::field::UNLIMITED;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

/// Bodies per time, or mass per time.
const RATES: Accepts = Accepts::Either([Dimension::RATE, Dimension::MASS_FLOW]);
/// A number of bodies, or a mass.
const AMOUNTS: Accepts = Accepts::Either([Dimension::NONE, Dimension::MASS]);
const FRICTION_COEFFICIENT: Accepts = Accepts::Quantity(Dimension::NONE, NotNegative);

fields! { POURING:
    /// The shape of the bodies that it pours. A load has its own.
    SHAPE "shape": Accepts::Shape, EachBody, Nothing, "sphere(uniform(2 cm, 4 cm))";
    /// How many bodies it pours per time, or how much mass. With none, as many as there is room for.
    RATE "rate": RATES, Watched, Nothing, "2 kg/s";
    /// How many bodies it pours in all, or at most how much mass.
    LIMIT "limit": AMOUNTS, Fixed, UNLIMITED, "500";
    /// How much larger a poured body is: a number, or one for each axis.
    SCALE "scale": Accepts::Scale, EachBody, Number(1.0), "uniform(0.8, 1.2)";
    /// The colour of a poured body: a CSS name, or `"#rrggbb"`.
    COLOR "color": Accepts::Color, EachBody, Nothing, "choice([\"gray\", \"tan\"])";
    /// The mass of a poured body. A load has its own.
    MASS "mass": Accepts::Quantity(Dimension::MASS, Positive), EachBody, Nothing, "50 g";
    /// The density of a poured body that has no `mass`.
    DENSITY "density": Accepts::Quantity(Dimension::DENSITY, Positive), EachBody, Number(1000.0), "2500 kg/m^3";
}

fields! { INLET:
    /// The middle of its box.
    AT "at": Accepts::Position, Fixed, Nothing, "(0, 0, 2) m";
    /// The sides of the box in which the centres of new bodies lie. With none, it is a point.
    SPREAD "size": Accepts::Extent, Fixed, Nothing, "(30, 20, 15) cm";
    /// How a new body is turned: an angle about Z, or three angles about the fixed X, Y and then Z.
    TURN "turn": Accepts::Turn, EachBody, Number(0.0), "uniform(0 deg, 360 deg)";
    /// The velocity of a new body.
    VELOCITY "velocity": Accepts::Vector(Dimension::SPEED), EachBody, Nothing, "(1, 0, 0) m/s";
    /// How fast a new body turns, about the axis that this vector points along.
    SPIN "spin": Accepts::Vector(Dimension::ANGULAR_SPEED), EachBody, Nothing, "(0, 0, 30) rpm";
    /// The friction of a body while it slides.
    FRICTION "friction": FRICTION_COEFFICIENT, EachBody, Number(0.5), "0.3";
    /// The friction of a body at rest. With none, it is `friction`.
    STATIC_FRICTION "static_friction": FRICTION_COEFFICIENT, EachBody, Nothing, "0.6";
    /// The share of its speed that a body keeps in a bounce, from 0 to 1.
    BOUNCE "bounce": Accepts::Quantity(Dimension::NONE, NotNegative), EachBody, Number(0.0), "0.2";
    /// The bits that say what a body collides with, and which outlets take it. With none, `0b0101`.
    MASK "mask": Accepts::Count(NotNegative), EachBody, Nothing, "0b1001";
}

fields! { OUTLET:
    /// The sides of its box, which is centred on `at`.
    SIZE "size": Accepts::Extent, Fixed, Required, "(1, 1, 0.5) m";
    /// It takes notice only of the bodies whose masks share a bit with this, and none of `lone_mask`.
    TAKES "mask": Accepts::Count(Positive), Fixed, Number(4.0), "0b1000";
    /// It sets these bits in the mask of each body, and removes none.
    MARK "mark": Accepts::Count(Positive), Fixed, Nothing, "0b1000";
}
