//! Crowds and their desires.

use diorama_geometry::Placement;
use serde::Serialize;

use super::{Formula, ThingId, Value};

/// A distribution in any of its formulas is drawn once for each member.
#[derive(Clone, Debug, Serialize)]
pub struct Crowd {
    pub thing: ThingId,
    pub count: u32,
    /// The place of its template, inside which `at` and `velocity` count.
    pub base: Placement,
    /// The list of all starting points.
    pub at: Formula,
    pub velocity: Formula,
    pub traits: Traits,
    pub is_flying: bool,
    pub is_banking: bool,
    /// A list of placed shapes.
    pub ground: Option<Formula>,
    pub shape: Option<Formula>,
    /// A vector of red, green and blue, from 0 to 255.
    pub color: Option<Formula>,
    /// Each comes after those that it reads.
    pub attributes: Vec<MemberAttribute>,
    pub wishes: Vec<WeightedDesire>,
    /// The members that the model names, each with its place in `at`.
    pub named: Vec<(ThingId, u32)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Traits {
    pub speed: Formula,
    pub min_speed: Formula,
    pub acceleration: Formula,
    pub response: Formula,
    pub radius: Formula,
    pub sight: Formula,
    pub fov: Formula,
}

#[derive(Clone, Debug, Serialize)]
pub struct MemberAttribute {
    /// It keys the draws.
    pub name: String,
    /// That of [`super::Reading::Attribute`].
    pub place: u32,
    pub first: Formula,
}

/// An entry of `desires`. Its weight is kept apart, since often only that differs from member to member.
#[derive(Clone, Debug, Serialize)]
pub struct WeightedDesire {
    pub weight: Formula,
    /// A desire or a list of them, whose own weights multiply `weight`.
    pub desires: Formula,
}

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

    /// As a formula gives it. The arguments are the weight, and then the others in the manual's order.
    pub fn value(self, arguments: &[Value]) -> Value {
        Value::List(
            [Value::Number(f64::from(self as u8))]
                .into_iter()
                .chain(arguments.iter().cloned())
                .collect(),
        )
    }

    /// What [`Desire::value`] was given. `None` for anything else, such as a list of desires.
    pub fn of(value: &Value) -> Option<(Desire, &[Value])> {
        let Value::List(parts) = value else {
            return None;
        };
        let (number, arguments) = parts.split_first()?;
        Some((*Desire::ALL.get(number.number()? as usize)?, arguments))
    }

    pub fn looks_at_neighbours(self) -> bool {
        matches!(
            self,
            Desire::Align | Desire::Cohere | Desire::Separate | Desire::KeepDistance
        )
    }

    pub fn has_memory(self) -> bool {
        matches!(self, Desire::Pursue | Desire::Shadow | Desire::FollowCurve)
    }
}

/// How the things steer that a force with desires acts on, in SI.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SteeringLimits {
    pub speed: f64,
    pub acceleration: f64,
    pub response: f64,
    pub sight: f64,
}
