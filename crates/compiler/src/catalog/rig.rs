//! The fields and readouts of constraints, rigs and walkers.

use diorama_base::units::Dimension;
use diorama_ir::Reading;

use super::field::{DISTANCE, SIZE};
use super::reading::{Gives, Readout, readout};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Kind, Kinds, Timing::*};

fields! { CONSTRAINT:
    /// The object, lamp, camera, stage or rig that it moves.
    OBJECT "object": Accepts::Placed, Fixed, Required, "bench";
    /// One of `look_at`, `copy`, `limit`, `child_of`, `follow` and `on_surface`; or for a rig, `reach`.
    RULE "rule": Accepts::Described("a rule"), EachStep, Required, "look_at((4, 2, 1) m)";
    /// How much of the way it takes the object, from 0 to 1.
    INFLUENCE "influence": Accepts::Quantity(Dimension::NONE, NotNegative), EachStep, Number(1.0), "50 %";
}

fields! { RIG:
    /// Its joints at rest, from the root to the tip. A bone goes from each to the next.
    JOINTS "joints": Accepts::Described("a list of points"), Fixed, Required, "[(0, 0, 0), (0, 0, 1), (1, 0, 1)] m";
    /// For a robot: the axis of the hinge at the start of each bone, at rest. Without them, the joints are balls.
    AXES "axes": Accepts::Described("a list of directions"), Fixed, Nothing, "[(0, 0, 1), (0, 1, 0)]";
    /// How far each hinge can turn from rest, right-handed about its axis.
    LIMITS "limits": Accepts::Described("a list of intervals of angle"), Fixed, Nothing,
        "[-170 deg..170 deg, -60 deg..60 deg]";
}

fields! { BONES:
    /// How thick its bones are drawn; 0 hides them. Without it, that goes by their length.
    RADIUS "radius": DISTANCE, Fixed, Nothing, "4 cm";
}

fields! { WALKER:
    /// The way that it walks. It stops at the end, or goes round a closed one.
    PATH "path": Accepts::Points, Fixed, Nothing, "[(0, 0), (10, 0)] m";
    /// How fast it goes along its `path`.
    SPEED "speed": Accepts::Quantity(Dimension::SPEED, NotNegative), Fixed, Nothing, "1 m/s";
    /// The placed thing that it keeps over or under, in place of a `path`.
    FOLLOWS "follows": Accepts::Placed, Fixed, Nothing, "bench";
    /// What it walks on, which may be a group. Without it, the ground is as high as its path or its leader.
    GROUND "ground": Accepts::Described("a placed thing, or a shape"), Fixed, Nothing, "plane()";
    /// How high its body is over the ground. Without it, as high as it is over its feet in `legs`.
    HEIGHT "height": DISTANCE, Fixed, Nothing, "45 cm";
    /// The distance of one walk cycle. Without it, half the length of its shortest leg.
    CYCLE "cycle": SIZE, Fixed, Nothing, "40 cm";
    /// How high a foot is over the ground half way through its swing. Without it, a fifth of the `cycle`.
    LIFT "lift": DISTANCE, Fixed, Nothing, "15 cm";
    /// For each leg: its `hip` and `foot` in the body's frame, the lengths of its `bones`, and the `start` and
    /// `duration` of its swing, as shares of the cycle.
    LEGS "legs": Accepts::Described("a list of records"), Fixed, Required,
        "[{ hip: (0, 10, 0) cm, foot: (0, 60, -40) cm, bones: [50, 50] cm, start: 0, duration: 0.4 }]";
}

/// The kinds that formulas place, and whose velocity is measured from frame to frame.
const MEASURED: Kinds = Kinds::CONSTRAINED.and(Kind::Walker).and(Kind::Bone);
const VELOCITY: Gives = Gives::Vector(Reading::Velocity, Dimension::SPEED);

/// What formulas can read of rigs, walkers, their parts, and other things that formulas place.
#[rustfmt::skip]
pub(super) const READOUTS: &[Readout] = &[
    readout("velocity", MEASURED, VELOCITY, "Its mean velocity over the last frame; 0 until one has passed."),
    readout("points", Kinds::only(Kind::Rig), Gives::Parts, "Where its joints are, from the root to the tip."),
    readout("tip", Kinds::only(Kind::Rig), Gives::Parts, "Where its last bone ends."),
    readout("bones", Kinds::only(Kind::Rig), Gives::Parts, "Its bones, as placed things."),
    readout("angles", Kinds::only(Kind::Rig), Gives::Parts, "How far each hinge has turned from rest."),
    readout("feet", Kinds::only(Kind::Walker), Gives::Parts, "Its feet, as placed things."),
    readout("velocity", Kinds::only(Kind::Foot), VELOCITY, "How fast it swings."),
    readout("is_planted", Kinds::only(Kind::Foot), Gives::Truth(Reading::IsPlanted), "Whether it stands on the ground."),
];
