//! A field's formula with its own random stream.

use std::mem::replace;

use diorama_formula::random::{Sampler, Stream};
use diorama_formula::{Bindings, fault, sampler};
use diorama_ir::{ElementId, Formula, LoadTypeId, Time, Value};

use super::world::World;

/// Most draws touch only the 64 bytes from `stream` on.
#[derive(Clone)]
#[repr(C)]
pub struct Field<'a> {
    pub formula: &'a Formula,
    stream: Stream,
    /// The sampler's next number. It is drawn ahead, so that an event need not wait for it.
    drawn: f64,
    /// A constant or a bare distribution skips the formula machine.
    sampler: Option<Sampler>,
}

impl<'a> Field<'a> {
    pub fn new(formula: &'a Formula, key: &[&str], world: &World) -> Field<'a> {
        let sampler = sampler(formula);
        let mut stream = world.stream(key);
        let drawn = sampler.map_or(0.0, |sampler| sampler.draw(&mut stream));
        Field {
            sampler,
            drawn,
            stream,
            formula,
        }
    }

    pub fn of(element: ElementId, name: &str, formula: &'a Formula, world: &World) -> Field<'a> {
        Field::new(formula, &[world.name(element), name], world)
    }

    pub fn optional(
        element: ElementId,
        name: &str,
        formula: &'a Option<Formula>,
        world: &World,
    ) -> Option<Field<'a>> {
        formula
            .as_ref()
            .map(|formula| Field::of(element, name, formula, world))
    }

    pub fn value<'s>(&mut self, subject: impl Into<Bindings<'s>>, world: &mut World) -> Value {
        match &self.sampler {
            Some(sampler) => {
                Value::Number(replace(&mut self.drawn, sampler.draw(&mut self.stream)))
            }
            None => world.eval(
                &self.formula.node,
                self.formula.span,
                subject.into(),
                &mut self.stream,
            ),
        }
    }

    /// The value in the form in which it is compared with others.
    pub fn key<'s>(&mut self, subject: impl Into<Bindings<'s>>, world: &mut World) -> Value {
        self.value(subject, world).as_key()
    }

    #[inline(always)]
    pub fn number<'s>(&mut self, subject: impl Into<Bindings<'s>>, world: &mut World) -> f64 {
        match &self.sampler {
            Some(sampler) => replace(&mut self.drawn, sampler.draw(&mut self.stream)),
            None => self.worked_number(subject.into(), world),
        }
    }

    #[inline(never)]
    fn worked_number(&mut self, subject: Bindings, world: &mut World) -> f64 {
        self.value(subject, world).number().unwrap_or_else(|| {
            self.refuse("this gives no number", world);
            0.0
        })
    }

    /// What comes out negative counts as 0, and is noted.
    #[inline(always)]
    pub fn time<'s>(&mut self, subject: impl Into<Bindings<'s>>, world: &mut World) -> Time {
        let seconds = self.number(subject, world);
        Time::from_usual_seconds(seconds).unwrap_or_else(|| self.odd_time(seconds, world))
    }

    #[cold]
    fn odd_time(&self, seconds: f64, world: &mut World) -> Time {
        if seconds < -0.5e-9 {
            *world.negative_times.entry(self.formula.span).or_default() += 1;
        }
        Time::from_seconds(seconds)
    }

    /// A whole number of `least` or more.
    pub fn count<'s>(
        &mut self,
        least: u32,
        subject: impl Into<Bindings<'s>>,
        world: &mut World,
    ) -> u32 {
        let number = diorama_ir::snapped(self.number(subject, world));
        if number.fract() == 0.0 && number >= f64::from(least) {
            return number as u32;
        }
        self.refuse(
            &format!("this gives {number}, but a whole number of {least} or more is needed"),
            world,
        );
        least
    }

    pub fn load_type(&mut self, world: &mut World) -> LoadTypeId {
        match self.value(Bindings::default(), world) {
            Value::LoadType(load_type) => load_type,
            _ => {
                self.refuse("this gives no load type", world);
                LoadTypeId(0)
            }
        }
    }

    #[cold]
    pub fn refuse(&self, message: &str, world: &mut World) {
        world.halt(fault(self.formula.span, message));
    }
}

/// A number as a key that sorts as numbers do. Those that a model counts as equal nearly always tie.
pub fn sortable(number: f64) -> u64 {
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
