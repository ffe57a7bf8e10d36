//! Evaluates the formulas for what each member can do.

use std::f64::consts::TAU;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir as ir;

use super::inputs::{CrowdEnv, MemberFormula};
use super::member::Traits;

/// The values that a trait accepts.
struct Requirement {
    /// The words for them in an error.
    text: &'static str,
    is_met: fn(f64) -> bool,
}

/// The requirement on a speed or a radius.
const SIZE: Requirement = Requirement {
    text: "a finite value that is not negative",
    is_met: |value| value >= 0.0 && value.is_finite(),
};
/// The requirement on a limit, which may be infinite.
const NOT_NEGATIVE: Requirement = Requirement {
    text: "a value that is not negative",
    is_met: |value| value >= 0.0,
};
/// The requirement on the response time and the field of view.
const POSITIVE: Requirement = Requirement {
    text: "a finite value above 0",
    is_met: |value| value > 0.0 && value.is_finite(),
};

/// The field of a crowd that gives one trait.
struct TraitField<'a> {
    name: &'static str,
    requirement: Requirement,
    term: MemberFormula<'a>,
}

/// The formulas of all the [`Traits`], in the order of their fields.
pub struct TraitFormulas<'a>([TraitField<'a>; 7]);

impl<'a> TraitFormulas<'a> {
    pub fn new(traits: &'a ir::Traits, stream: impl Fn(&str) -> Stream) -> TraitFormulas<'a> {
        let field = |name: &'static str, requirement, formula| TraitField {
            name,
            requirement,
            term: MemberFormula::new(formula, stream(name)),
        };
        TraitFormulas([
            field("speed", SIZE, &traits.speed),
            field("min_speed", SIZE, &traits.min_speed),
            field("acceleration", NOT_NEGATIVE, &traits.acceleration),
            field("response", POSITIVE, &traits.response),
            field("radius", SIZE, &traits.radius),
            field("sight", NOT_NEGATIVE, &traits.sight),
            field("fov", POSITIVE, &traits.fov),
        ])
    }

    pub fn terms(&self) -> impl Iterator<Item = &MemberFormula<'a>> {
        self.0.iter().map(|field| &field.term)
    }

    pub fn eval(
        &self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<Traits, Box<Diagnostic>> {
        let mut numbers = [0.0; 7];
        for (number, field) in numbers.iter_mut().zip(&self.0) {
            let TraitField {
                name,
                requirement,
                term,
            } = field;
            let value = term.value(env, interpreter)?.number();
            let Some(value) = value.filter(|&value| (requirement.is_met)(value)) else {
                let message = format!("`{name}` needs {}", requirement.text);
                let error = fault(term.formula.span, message)
                    .help("keep it within bounds, with `max` or `clamp`");
                return Err(env.add_context(error.into()));
            };
            *number = value;
        }
        let [speed, min_speed, acceleration, response, radius, sight, fov] = numbers;
        Ok(Traits {
            speed,
            min_speed,
            acceleration,
            response,
            radius,
            sight,
            fov_cosine: half_angle_cosine(fov),
        })
    }
}

/// The cosine of half a field of view, which is exactly −1 for a full circle.
fn half_angle_cosine(fov: f64) -> f64 {
    if fov >= TAU {
        -1.0
    } else {
        libm::cos(fov / 2.0)
    }
}
