//! The random distributions: which parameters they accept, and their means.

use serde::Serialize;

/// A random distribution, named as the language's function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Distribution {
    Uniform,
    Exponential,
    Erlang,
    Normal,
    Triangular,
    Lognormal,
    Gamma,
    Weibull,
    UniformInt,
    /// A Bernoulli trial.
    Chance,
    /// One of a list of values, perhaps with a list of weights.
    Choice,
}

impl Distribution {
    /// The mean with these parameters. `choice` has none here, since its values need not be
    /// numbers.
    pub fn mean(self, parameters: &[f64]) -> Option<f64> {
        use Distribution::*;
        match (self, parameters) {
            (Uniform | UniformInt, &[min, max]) => Some((min + max) / 2.0),
            (Exponential | Erlang | Normal | Lognormal | Gamma | Chance, &[mean, ..]) => Some(mean),
            (Triangular, &[min, mode, max]) => Some((min + mode + max) / 3.0),
            (Weibull, &[scale, shape]) => Some(scale * libm::tgamma(1.0 + 1.0 / shape)),
            _ => None,
        }
    }

    /// What is wrong with these numeric parameters, if anything. For `choice`, they are the
    /// weights.
    pub fn objection(self, parameters: &[f64]) -> Option<&'static str> {
        use Distribution::*;
        let whole = |x: f64| x.fract() == 0.0 && x.abs() <= 9e15;
        let (sound, objection) = match (self, parameters) {
            _ if parameters.iter().any(|x| !x.is_finite()) => {
                (false, "a distribution needs finite parameters")
            }
            (Uniform, &[min, max]) => (min <= max, "`uniform(min, max)` needs min ≤ max"),
            (Exponential, &[mean]) => (
                mean >= 0.0,
                "`exponential(mean)` needs a mean that is not negative",
            ),
            (Erlang, &[mean, k]) => (
                mean >= 0.0 && k >= 1.0 && whole(k),
                "`erlang(mean, k)` needs a mean that is not negative, and a whole k of 1 or more",
            ),
            (Normal, &[_, sd]) => (
                sd >= 0.0,
                "`normal(mean, sd)` needs an sd that is not negative",
            ),
            (Triangular, &[min, mode, max]) => (
                min <= mode && mode <= max,
                "`triangular(min, mode, max)` needs min ≤ mode ≤ max",
            ),
            (Lognormal, &[mean, sd]) => (
                mean > 0.0 && sd >= 0.0,
                "`lognormal(mean, sd)` needs a mean above 0 and an sd that is not negative",
            ),
            (Gamma, &[mean, sd]) => (
                mean > 0.0 && sd >= 0.0,
                "`gamma(mean, sd)` needs a mean above 0 and an sd that is not negative",
            ),
            (Weibull, &[scale, shape]) => (
                scale > 0.0 && shape > 0.0,
                "`weibull(scale, shape)` needs a scale and a shape above 0",
            ),
            (UniformInt, &[min, max]) => (
                min <= max && whole(min) && whole(max),
                "`uniform_int(min, max)` needs whole numbers with min ≤ max",
            ),
            (Chance, &[p]) => (
                (0.0..=1.0).contains(&p),
                "`chance(p)` needs a p from 0 to 100 %",
            ),
            (Choice, weights) => (
                weights.iter().all(|weight| *weight >= 0.0)
                    && weights.iter().any(|weight| *weight > 0.0),
                "`choice` needs weights that are not negative, and one above 0",
            ),
            _ => (
                false,
                "this distribution has the wrong number of parameters",
            ),
        };
        (!sound).then_some(objection)
    }
}
