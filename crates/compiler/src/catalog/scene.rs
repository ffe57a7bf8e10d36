//! The fields of objects, lamps, cameras and stages, and the members of placed things and shapes.

use diorama_base::units::Dimension;

use super::field::SIZE;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

fields! { PLACE:
    /// Where it is, inside its parent.
    AT "at": Accepts::Position, EachStep, Nothing, "(4, 2, 1) m";
    /// How it is turned: an angle about Z, three angles about the fixed X, Y and then Z, or a `rotation`.
    TURN "turn": Accepts::Turn, EachStep, Number(0.0), "90 deg";
    /// The placed thing that it moves with.
    PARENT "parent": Accepts::Placed, Fixed, Nothing, "bench";
}

fields! { SHAPED:
    /// What it looks like.
    SHAPE "shape": Accepts::Shape, Fixed, Nothing, "box((40, 30, 25) cm)";
}

fields! { OBJECT:
    /// How much larger it is: a number, or one for each axis.
    SCALE "scale": Accepts::Scale, EachStep, Number(1.0), "2";
}

fields! { LAMP:
    /// How much light it gives.
    OUTPUT "output": Accepts::Quantity(Dimension::LUMINOUS_FLUX, NotNegative), Fixed, Number(1000.0), "5000 lm";
    /// The radius of a round lamp.
    RADIUS "radius": SIZE, Fixed, Nothing, "5 cm";
    /// The sides of a flat lamp, which shines down its own Z.
    PANEL "size": Accepts::Extent, Fixed, Nothing, "(120, 30) cm";
}

fields! { STAGE:
    /// A USD file: text, binary or zipped.
    FILE "file": Accepts::File, Fixed, Required, "\"hall.usda\"";
    /// How much later its animation plays.
    DELAY "delay": Accepts::Quantity(Dimension::TIME, Any), Fixed, Number(0.0), "2 s";
    /// The unit of its lights' `intensity`: `"nits"`, as USD has it, or `"watts"` for W/(sr·m²), at 683 lm/W.
    LIGHT_UNITS "light_units": Accepts::Choice(&["nits", "watts"]), Fixed, Text("nits"), "\"watts\"";
}

fields! { WORLD:
    /// A USD stage that was exported from this model. What another program has changed in it is taken over.
    EDITS "edits": Accepts::File, Fixed, Nothing, "\"edited.usda\"";
}

fields! { CAMERA:
    /// The point or thing that it looks at. Without one, it looks along its own X.
    TARGET "target": Accepts::Position, EachStep, Nothing, "(0, 0, 1) m";
    /// Its field of view.
    FOV "fov": Accepts::Quantity(Dimension::ANGLE, Positive), Fixed, Number(50.0 * std::f64::consts::PI / 180.0), "35 deg";
}

/// The members that a thing of this kind has, in world coordinates, each with its doc line.
pub fn of_placed(kind: Kind) -> impl Iterator<Item = (&'static str, &'static str)> {
    let prims = (kind == Kind::Stage).then_some(PRIMS);
    let readouts = super::reading::of(kind).map(|readout| (readout.name, readout.doc));
    OF_PLACED
        .iter()
        .copied()
        .filter(move |_| Kinds::THINGS.has(kind))
        .chain(prims)
        .chain(readouts)
}

/// The name and the doc line of a stage's `prims`.
pub const PRIMS: (&str, &str) = (
    "prims",
    "Its prims as placed things, by their paths: `prims[\"/World/Crate\"]`.",
);

/// The members that every placed thing has, each with its doc line.
const OF_PLACED: &[(&str, &str)] = &[
    ("position", "Where its origin is."),
    ("forward", "The unit vector of its +X."),
    ("up", "The unit vector of its +Z."),
    (
        "bounds",
        "The `min` and `max` of the box around its shape; for a group, around all that it holds.",
    ),
];

/// The names of a shape's members.
pub const OF_SHAPE: &[&str] = &["faces", "area", "volume", "bounds"];
