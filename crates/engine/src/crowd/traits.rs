//! Works out what each member can do.

use std::f64::consts::TAU;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, fault};
use diorama_ir as ir;

use super::member::Traits;
use super::outlook::{Term, View};

/// What a trait needs, in words and as a test.
type Needs = (&'static str, fn(f64) -> bool);

const SIZE: Needs = ("a finite value that is not negative", |value| {
    value >= 0.0 && value.is_finite()
});
const NOT_NEGATIVE: Needs = ("a value that is not negative", |value| value >= 0.0);
const POSITIVE: Needs = ("a finite value above 0", |value| {
    value > 0.0 && value.is_finite()
});

pub struct TraitTerms<'a>([(&'static str, Needs, Term<'a>); 7]);

impl<'a> TraitTerms<'a> {
    pub fn new(traits: &'a ir::Traits, stream: impl Fn(&str) -> Stream) -> TraitTerms<'a> {
        let all = [
            ("speed", SIZE, &traits.speed),
            ("min_speed", SIZE, &traits.min_speed),
            ("acceleration", NOT_NEGATIVE, &traits.acceleration),
            ("response", POSITIVE, &traits.response),
            ("radius", SIZE, &traits.radius),
            ("sight", NOT_NEGATIVE, &traits.sight),
            ("fov", POSITIVE, &traits.fov),
        ];
        TraitTerms(
            all.map(|(name, needs, formula)| (name, needs, Term::new(formula, stream(name)))),
        )
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term<'a>> {
        self.0.iter().map(|(.., term)| term)
    }

    pub fn eval(&self, view: &View, machine: &mut Interpreter) -> Result<Traits, Box<Diagnostic>> {
        let mut numbers = [0.0; 7];
        for (number, (name, (needs, is_sound), term)) in numbers.iter_mut().zip(&self.0) {
            *number = term
                .value(view, machine)?
                .number()
                .filter(|value| is_sound(*value))
                .ok_or_else(|| {
                    let stop = fault(term.formula.span, format!("`{name}` needs {needs}"));
                    view.blame(
                        stop.help("keep it within bounds, with `max` or `clamp`")
                            .into(),
                    )
                })?;
        }
        let [speed, min_speed, acceleration, response, radius, sight, fov] = numbers;
        Ok(Traits {
            speed,
            min_speed,
            acceleration,
            response,
            radius,
            sight,
            view: view_of(fov),
        })
    }
}

fn view_of(fov: f64) -> f64 {
    if fov >= TAU {
        -1.0
    } else {
        libm::cos(fov / 2.0)
    }
}
