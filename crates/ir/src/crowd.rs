//! Crowds, and the desires (steering behaviours) that move their members.

use diorama_geometry::Placement;
use serde::Serialize;

use crate::{Formula, ThingId, Value};

/// Many like agents that steer by desires. A distribution in any of its formulas is drawn once for
/// each member.
#[derive(Clone, Debug, Serialize)]
pub struct Crowd {
    pub thing: ThingId,
    pub count: u32,
    /// The placement of its template, inside which `at` and `velocity` count.
    pub base: Placement,
    /// The list of all starting points.
    pub at: Formula,
    pub velocity: Formula,
    pub traits: Traits,
    pub is_flying: bool,
    /// Whether the members lean into their turns.
    pub is_banking: bool,
    /// The list of placed shapes that the members stay on.
    pub ground: Option<Formula>,
    pub shape: Option<Formula>,
    /// A member's colour, as a vector of red, green and blue from 0 to 255.
    pub color: Option<Formula>,
    /// The attributes of its `with`. Each comes after those that it reads.
    pub attributes: Vec<MemberAttribute>,
    #[serde(rename = "wishes")]
    pub weighted_desires: Vec<WeightedDesire>,
    /// The members that the model names, each with its index in `at`.
    pub named: Vec<(ThingId, u32)>,
}

/// The limits of a member's motion and perception.
#[derive(Clone, Debug, Serialize)]
pub struct Traits {
    pub speed: Formula,
    pub min_speed: Formula,
    pub acceleration: Formula,
    /// The time that a member takes to answer a desire of weight 1.
    pub response: Formula,
    pub radius: Formula,
    /// The distance up to which it sees its neighbours.
    pub sight: Formula,
    /// The whole angle in which it sees them.
    pub fov: Formula,
}

/// An attribute that each member of a crowd has.
#[derive(Clone, Debug, Serialize)]
pub struct MemberAttribute {
    /// Its name, which keys its random stream.
    pub name: String,
    /// Its index, as in [`crate::Reading::Attribute`].
    pub place: u32,
    /// The formula for its initial value.
    pub first: Formula,
}

/// An entry of `desires`. Its weight is kept apart, since often only that differs from member to
/// member.
#[derive(Clone, Debug, Serialize)]
pub struct WeightedDesire {
    pub weight: Formula,
    /// A desire or a list of them, whose own weights multiply `weight`.
    pub desires: Formula,
}

/// A steering behaviour, named as the language's function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Desire {
    Head,
    Wander,
    Seek,
    Flee,
    MothSeek,
    Arrive,
    Pursue,
    Shadow,
    FollowCurve,
    FollowSurface,
    Avoid,
    Align,
    Cohere,
    Separate,
    KeepDistance,
}

impl Desire {
    /// Every desire, in the order of its discriminant.
    const ALL: [Desire; 15] = {
        use Desire::*;
        [
            Head,
            Wander,
            Seek,
            Flee,
            MothSeek,
            Arrive,
            Pursue,
            Shadow,
            FollowCurve,
            FollowSurface,
            Avoid,
            Align,
            Cohere,
            Separate,
            KeepDistance,
        ]
    };

    /// Encodes a desire as a value: a list of its number and its arguments. Those are the weight,
    /// and then the others in the manual's order.
    pub fn value(self, arguments: &[Value]) -> Value {
        let tag = Value::Number(f64::from(self as u8));
        Value::List([tag].into_iter().chain(arguments.iter().cloned()).collect())
    }

    /// Decodes what [`Desire::value`] made. `None` for anything else, such as a list of desires.
    pub fn of(value: &Value) -> Option<(Desire, &[Value])> {
        let Value::List(parts) = value else {
            return None;
        };
        let (number, arguments) = parts.split_first()?;
        Some((*Desire::ALL.get(number.number()? as usize)?, arguments))
    }

    /// Whether it needs a search for neighbours.
    pub fn looks_at_neighbours(self) -> bool {
        matches!(
            self,
            Desire::Align | Desire::Cohere | Desire::Separate | Desire::KeepDistance
        )
    }

    /// Whether it keeps state from one step to the next.
    pub fn has_memory(self) -> bool {
        matches!(self, Desire::Pursue | Desire::Shadow | Desire::FollowCurve)
    }
}

/// The limits, in SI, of the things that a force with desires steers. See [`Traits`].
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SteeringLimits {
    pub speed: f64,
    pub acceleration: f64,
    pub response: f64,
    pub sight: f64,
}
