//! The code of operators and of functions of numbers.

use diorama_ir::{Math, Operator};

use super::operand::{Leaf, Operand, Until};
use super::{Code, Frame, Word};

pub(super) fn operation(operator: Operator, left: Code, right: Code) -> Code {
    // Each closure is compiled for its own operator.
    macro_rules! ordering {
        ($operator:expr) => {
            binary(left, right, |a, b| {
                $operator
                    .compare(a.number()?, b.number()?)
                    .map(Word::of_bool)
            })
        };
    }
    match operator {
        Operator::Add
            if let (Some(Leaf::Slot(slot)), Some(Leaf::Constant(by))) = (left.leaf, right.leaf) =>
        {
            Code::leaf(Leaf::Sum(slot, by.float()))
        }
        Operator::Add => calculation(left, right, |a, b| a + b),
        Operator::Subtract
            if let (Some(Leaf::Slot(time)), Some(Leaf::Now(_))) = (left.leaf, right.leaf) =>
        {
            Code::leaf(Leaf::Until(Until(time)))
        }
        Operator::Subtract => calculation(left, right, |a, b| a - b),
        Operator::Multiply => calculation(left, right, |a, b| a * b),
        Operator::Divide => {
            calculation(left, right, |a, b| if b == 0.0 { f64::NAN } else { a / b })
        }
        Operator::Power => binary(left, right, |a, b| {
            let power = Operator::Power.calculate(a.number()?, b.number()?);
            power.ok().map(Word::of_number)
        }),
        Operator::Equal => binary(left, right, |a, b| Some(Word::of_bool(are_equal(a, b)?))),
        Operator::NotEqual => binary(left, right, |a, b| Some(Word::of_bool(!are_equal(a, b)?))),
        Operator::Less => ordering!(Operator::Less),
        Operator::LessOrEqual => ordering!(Operator::LessOrEqual),
        Operator::Greater => ordering!(Operator::Greater),
        Operator::GreaterOrEqual => ordering!(Operator::GreaterOrEqual),
    }
}

#[inline(always)]
fn are_equal(a: Word, b: Word) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.as_atom(), b.as_atom()) {
        return Some(a == b);
    }
    match (a.number(), b.number()) {
        (Some(a), Some(b)) => Operator::Equal.compare(a, b),
        // A blank equals nothing.
        _ if a == Word::BLANK => (b.is_known() || b == Word::BLANK).then_some(false),
        _ => (b == Word::BLANK && a.is_known()).then_some(false),
    }
}

/// The code of a function of two words. The right one is often a constant.
fn binary(
    left: Code,
    right: Code,
    apply: impl Fn(Word, Word) -> Option<Word> + Send + Sync + 'static,
) -> Code {
    with_operand!(left, [Slot] left => with_operand!(right, [Constant] right => {
        Code::try_call(move |frame| apply(left.get(frame), right.get(frame)))
    }))
}

/// The code of an operation that gives NaN if either side is NaN.
fn calculation(
    left: Code,
    right: Code,
    apply: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Code {
    with_operand!(left, [Constant, Slot, Field, Now, Until] left => with_operand!(right, [Constant, Slot, Field] right => {
        Code::call(move |frame| {
            Word::of_number(apply(left.get(frame).float(), right.get(frame).float()))
        })
    }))
}

/// Whether a function can be of numbers, and not only of vectors.
pub(super) fn takes_numbers(math: Math) -> bool {
    use Math::{Angle, Cross, Distance, Dot, Length, Normalize, Rotate};
    !matches!(
        math,
        Length | Distance | Normalize | Dot | Cross | Angle | Rotate
    )
}

pub(super) fn math(math: Math, arguments: Vec<Code>) -> Option<Code> {
    Some(match (math, &arguments[..]) {
        (Math::Min, [a, b]) => binary(a.clone(), b.clone(), |a, b| {
            Some(Word::of_number(a.number()?.min(b.number()?)))
        }),
        (Math::Max, [a, b]) => binary(a.clone(), b.clone(), |a, b| {
            Some(Word::of_number(a.number()?.max(b.number()?)))
        }),
        _ => of_numbers(arguments, move |numbers, _| {
            math.of_numbers(numbers).ok().map(Word::of_number)
        })?,
    })
}

/// The code that evaluates up to five numbers, and hands them to `apply`.
pub(super) fn of_numbers(
    arguments: Vec<Code>,
    apply: impl Fn(&[f64], &mut Frame) -> Option<Word> + Send + Sync + 'static,
) -> Option<Code> {
    const MOST: usize = 5;
    (arguments.len() <= MOST).then(|| {
        Code::try_call(move |frame| {
            let mut numbers = [0.0; MOST];
            for (number, argument) in numbers.iter_mut().zip(&arguments) {
                *number = argument.run(frame).number()?;
            }
            apply(&numbers[..arguments.len()], frame)
        })
    })
}
