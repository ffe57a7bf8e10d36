//! A field's formula with its own random stream.

use std::mem::replace;

use diorama_formula::random::{Sampler, Stream};
use diorama_formula::{Bindings, fault, sampler};
use diorama_ir::{ElementId, Formula, LoadTypeId, Time, Value};

use super::Kernel;

/// A field's formula, bound to its own random stream in one replication. Most draws touch only the
/// 64 bytes from `stream` on.
#[derive(Clone)]
#[repr(C)]
pub struct BoundFormula<'a> {
    pub formula: &'a Formula,
    stream: Stream,
    /// The sampler's next number. It is drawn ahead, so that an event need not wait for it.
    drawn: f64,
    /// The sampler of a constant or a bare distribution, which skips the interpreter.
    sampler: Option<Sampler>,
}

impl<'a> BoundFormula<'a> {
    pub fn new(formula: &'a Formula, key: &[&str], kernel: &Kernel) -> BoundFormula<'a> {
        let sampler = sampler(formula);
        let mut stream = kernel.stream(key);
        let drawn = sampler.map_or(0.0, |sampler| sampler.draw(&mut stream));
        BoundFormula {
            sampler,
            drawn,
            stream,
            formula,
        }
    }

    /// The field of an element that has this name, which keys its stream.
    pub fn of(
        element: ElementId,
        name: &str,
        formula: &'a Formula,
        kernel: &Kernel,
    ) -> BoundFormula<'a> {
        BoundFormula::new(formula, &[kernel.name(element), name], kernel)
    }

    pub fn optional(
        element: ElementId,
        name: &str,
        formula: &'a Option<Formula>,
        kernel: &Kernel,
    ) -> Option<BoundFormula<'a>> {
        formula
            .as_ref()
            .map(|formula| BoundFormula::of(element, name, formula, kernel))
    }

    pub fn value<'s>(&mut self, bindings: impl Into<Bindings<'s>>, kernel: &mut Kernel) -> Value {
        match &self.sampler {
            Some(sampler) => {
                Value::Number(replace(&mut self.drawn, sampler.draw(&mut self.stream)))
            }
            None => kernel.eval(
                &self.formula.node,
                self.formula.span,
                bindings.into(),
                &mut self.stream,
            ),
        }
    }

    /// The value in the form in which it is compared with others.
    pub fn key<'s>(&mut self, bindings: impl Into<Bindings<'s>>, kernel: &mut Kernel) -> Value {
        self.value(bindings, kernel).as_key()
    }

    #[inline(always)]
    pub fn number<'s>(&mut self, bindings: impl Into<Bindings<'s>>, kernel: &mut Kernel) -> f64 {
        match &self.sampler {
            Some(sampler) => replace(&mut self.drawn, sampler.draw(&mut self.stream)),
            None => self.evaluated_number(bindings.into(), kernel),
        }
    }

    #[inline(never)]
    fn evaluated_number(&mut self, bindings: Bindings, kernel: &mut Kernel) -> f64 {
        self.value(bindings, kernel).number().unwrap_or_else(|| {
            self.refuse("this gives no number", kernel);
            0.0
        })
    }

    /// Evaluates to a time. What comes out negative counts as 0, and is noted.
    #[inline(always)]
    pub fn time<'s>(&mut self, bindings: impl Into<Bindings<'s>>, kernel: &mut Kernel) -> Time {
        let seconds = self.number(bindings, kernel);
        Time::from_usual_seconds(seconds).unwrap_or_else(|| self.unusual_time(seconds, kernel))
    }

    #[cold]
    fn unusual_time(&self, seconds: f64, kernel: &mut Kernel) -> Time {
        if seconds < -0.5e-9 {
            *kernel.negative_times.entry(self.formula.span).or_default() += 1;
        }
        Time::from_seconds(seconds)
    }

    /// Evaluates to a whole number of `least` or more.
    pub fn count<'s>(
        &mut self,
        least: u32,
        bindings: impl Into<Bindings<'s>>,
        kernel: &mut Kernel,
    ) -> u32 {
        let number = diorama_ir::snapped(self.number(bindings, kernel));
        if number.fract() == 0.0 && number >= f64::from(least) {
            return number as u32;
        }
        self.refuse(
            &format!("this gives {number}, but a whole number of {least} or more is needed"),
            kernel,
        );
        least
    }

    pub fn load_type(&mut self, kernel: &mut Kernel) -> LoadTypeId {
        match self.value(Bindings::default(), kernel) {
            Value::LoadType(load_type) => load_type,
            _ => {
                self.refuse("this gives no load type", kernel);
                LoadTypeId(0)
            }
        }
    }

    /// Halts the run with a message that points at the formula.
    #[cold]
    pub fn refuse(&self, message: &str, kernel: &mut Kernel) {
        kernel.halt(fault(self.formula.span, message));
    }
}

/// A number as a key that sorts as numbers do. Those that a model counts as equal nearly always
/// tie.
pub fn sort_key(number: f64) -> u64 {
    let bits = Value::Number(number + 0.0)
        .as_key()
        .number()
        .unwrap_or(number)
        .to_bits();
    if bits >> 63 == 1 {
        !bits
    } else {
        bits | 1 << 63
    }
}
