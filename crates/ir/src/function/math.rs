//! Functions of numbers and vectors. Given lists, they go member by member.

use serde::Serialize;

use crate::{Fault, Value, distance, snapped, type_mismatch};

/// The parts of a vector.
type Triple = [f64; 3];

/// The most arguments that a function takes, which `hermite` does.
const MAX_ARGUMENTS: usize = 5;

/// A function of numbers or vectors, named as in the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Math {
    Negate,
    Abs,
    Min,
    Max,
    Clamp,
    Floor,
    Ceil,
    Round,
    Mod,
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan2,
    Lerp,
    Smoothstep,
    Hermite,
    Noise,
    /// A conversion from a unit to SI: `x * times / per`.
    Scale,
    Length,
    Distance,
    Normalize,
    Dot,
    Cross,
    Angle,
    Rotate,
}

impl Math {
    pub(super) fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        if let Some(numbers) = all_numbers(arguments, &mut [0.0; MAX_ARGUMENTS]) {
            return self.of_numbers(numbers).map(Value::Number);
        }
        let mut lengths = arguments.iter().filter_map(|argument| match argument {
            Value::List(members) => Some(members.len()),
            _ => None,
        });
        let Some(length) = lengths.next() else {
            return self.of_vectors(arguments);
        };
        if lengths.any(|other| other != length) {
            return Err("these lists differ in length".into());
        }
        let row = |index: usize| {
            let member = |argument: &Value| match argument {
                Value::List(members) => members[index].clone(),
                single => single.clone(),
            };
            super::Function::Math(self).apply(&arguments.iter().map(member).collect::<Vec<_>>())
        };
        (0..length)
            .map(row)
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    /// The function of plain numbers.
    pub fn of_numbers(self, numbers: &[f64]) -> Result<f64, Fault> {
        let result = match (self, numbers) {
            (Math::Negate, &[x]) => 0.0 - x,
            (Math::Abs, &[x]) => x.abs(),
            (Math::Min, &[a, b]) => a.min(b),
            (Math::Max, &[a, b]) => a.max(b),
            (Math::Clamp, &[_, min, max]) if min > max => {
                return Err("`clamp(x, min, max)` needs min ≤ max".into());
            }
            (Math::Clamp, &[x, min, max]) => x.max(min).min(max),
            (Math::Floor, &[x]) => snapped(x).floor(),
            (Math::Ceil, &[x]) => snapped(x).ceil() + 0.0,
            (Math::Round, &[x]) => (snapped(2.0 * x) / 2.0).round() + 0.0,
            (Math::Mod, &[_, 0.0]) => return Err("this divides by zero".into()),
            (Math::Mod, &[a, b]) => remainder(a, b),
            (Math::Sqrt, &[x]) if x < 0.0 => {
                return Err("`sqrt` of a negative number gives no number (NaN)".into());
            }
            (Math::Sqrt, &[x]) => x.sqrt(),
            (Math::Exp, &[x]) => libm::exp(x),
            (Math::Ln, &[x]) if x <= 0.0 => {
                return Err("`ln` of 0 or less gives no number (NaN)".into());
            }
            (Math::Ln, &[x]) => libm::log(x),
            (Math::Sin, &[x]) => libm::sin(x),
            (Math::Cos, &[x]) => libm::cos(x),
            (Math::Tan, &[x]) => libm::tan(x),
            (Math::Asin, &[x]) => libm::asin(if x.abs() > 1.0 { snapped(x) } else { x }),
            (Math::Acos, &[x]) => libm::acos(if x.abs() > 1.0 { snapped(x) } else { x }),
            (Math::Atan2, &[y, x]) => libm::atan2(y, x),
            (Math::Lerp, &[a, b, t]) => a * (1.0 - t) + b * t,
            (Math::Smoothstep, &[from, to, x]) if from == to => f64::from(u8::from(x >= to)),
            (Math::Smoothstep, &[from, to, x]) => {
                let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
                t * t * (3.0 - 2.0 * t)
            }
            (Math::Hermite, &[a, slope_a, b, slope_b, t]) => {
                let rest = 1.0 - t;
                rest * rest * ((1.0 + 2.0 * t) * a + t * slope_a)
                    + t * t * ((3.0 - 2.0 * t) * b - rest * slope_b)
            }
            (Math::Noise, &[x]) => noise([x, 0.0, 0.0]),
            (Math::Scale, &[x, times, per]) => x * times / per,
            _ => return Err(type_mismatch()),
        };
        if result.is_nan() {
            Err("this gives no number (NaN)".into())
        } else {
            Ok(result)
        }
    }

    /// The functions of vectors. A function of numbers goes part by part.
    fn of_vectors(self, arguments: &[Value]) -> Result<Value, Fault> {
        use Value::{Number, Vector};
        let result = match (self, arguments) {
            (Math::Length, [Vector(v)]) => Number(length(v)),
            (Math::Distance, [Vector(a), Vector(b)]) => Number(distance(a, b)),
            (Math::Normalize, [Vector(v)]) => Vector(direction(v)?.into()),
            (Math::Dot, [Vector(a), Vector(b)]) => Number(dot(a, b)),
            (Math::Cross, [Vector(a), Vector(b)]) => Vector(cross(a, b).into()),
            (Math::Angle, [Vector(a), Vector(b)]) => {
                let a = direction(a)?;
                let b = direction(b)?;
                Number(libm::atan2(length(&cross(&a, &b)), dot(&a, &b)))
            }
            (Math::Rotate, [Vector(v), Number(angle), Vector(axis)]) => {
                let axis = direction(axis)?;
                let (sin, cos) = libm::sincos(*angle);
                let across = cross(&axis, v);
                let along = dot(&axis, v) * (1.0 - cos);
                Vector(
                    [0, 1, 2]
                        .map(|i| v[i] * cos + across[i] * sin + axis[i] * along)
                        .into(),
                )
            }
            (Math::Noise, [Vector(v)]) => Number(noise(**v)),
            _ => {
                let part = |axis: usize| {
                    let numbers = arguments.iter().map(|argument| match argument {
                        Vector(vector) => Ok(vector[axis]),
                        other => other.number().ok_or_else(type_mismatch),
                    });
                    self.of_numbers(&numbers.collect::<Result<Vec<_>, _>>()?)
                };
                Vector([part(0)?, part(1)?, part(2)?].into())
            }
        };
        match &result {
            Number(x) if x.is_nan() => Err("this gives no number (NaN)".into()),
            Vector(v) if v.iter().any(|x| x.is_nan()) => Err("this gives no number (NaN)".into()),
            _ => Ok(result),
        }
    }
}

/// The arguments, copied into `buffer`, if all are plain numbers. That usual case allocates
/// nothing.
#[inline(always)]
fn all_numbers<'b>(arguments: &[Value], buffer: &'b mut [f64]) -> Option<&'b [f64]> {
    let numbers = buffer.get_mut(..arguments.len())?;
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = argument.number()?;
    }
    Some(numbers)
}

/// The remainder, with the sign of `b`. It is 0 where `a` equals a multiple of `b`, as 0.3 does of
/// 0.1, and exact for whole numbers.
fn remainder(a: f64, b: f64) -> f64 {
    let is_whole = a.fract() == 0.0 && b.fract() == 0.0;
    let rest = a % b;
    let is_multiple = || a / b != 0.0 && snapped(a / b).fract() == 0.0;
    if rest == 0.0 || (!is_whole && is_multiple()) {
        0.0
    } else if (rest < 0.0) == (b < 0.0) {
        rest
    } else {
        rest + b
    }
}

fn dot(a: &Triple, b: &Triple) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: &Triple, b: &Triple) -> Triple {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

fn length(v: &Triple) -> f64 {
    dot(v, v).sqrt()
}

/// The unit vector along `v`.
fn direction(v: &Triple) -> Result<Triple, Fault> {
    match length(v) {
        0.0 => Err("a vector of length 0 has no direction".into()),
        length => Ok(v.map(|part| part / length)),
    }
}

fn noise(point: Triple) -> f64 {
    diorama_geometry::noise(point.into())
}
