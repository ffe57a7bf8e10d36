//! A field's formula with its own random stream.

use std::hint::select_unpredictable;
use std::mem::replace;

use diorama_formula::code::{Code, Datum, Word};
use diorama_formula::random::{Sampler, Stream};
use diorama_formula::{fault, sampler};
use diorama_ir::{AttributeId, ElementId, Formula, LoadId, LoadTypeId, Time, Value, key_of_number};

use super::Kernel;
use super::evaluation::Subject;

/// A field's formula, bound to its own random stream in one replication. Most draws touch only the
/// 64 bytes from `stream` on.
#[derive(Clone)]
#[repr(C)]
pub struct BoundFormula<'a> {
    pub formula: &'a Formula,
    stream: Stream,
    /// The sampler's next number. It is drawn ahead, so that an event need not wait for it.
    drawn: f64,
    method: Method,
}

/// How a formula gets its values.
#[derive(Clone)]
enum Method {
    /// It is a constant number or a bare distribution.
    Sampler(Sampler),
    Code(Code),
}

impl<'a> BoundFormula<'a> {
    pub fn new(formula: &'a Formula, key: &[&str], kernel: &Kernel) -> BoundFormula<'a> {
        let mut stream = kernel.stream(key);
        let (drawn, method) = match sampler(formula) {
            Some(sampler) => (sampler.draw(&mut stream), Method::Sampler(sampler)),
            None => (0.0, Method::Code(kernel.programs.of(&formula.node))),
        };
        BoundFormula {
            formula,
            stream,
            drawn,
            method,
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

    /// Takes its next random numbers from the start of this stream.
    pub fn draw_from(&mut self, stream: Stream) {
        self.stream = stream;
        if let Method::Sampler(sampler) = &self.method {
            self.drawn = sampler.draw(&mut self.stream);
        }
    }

    /// The word that the sampler or the code gives.
    #[inline(always)]
    fn word(&mut self, subject: Subject, kernel: &Kernel) -> Word {
        if let Method::Code(code) = &self.method
            && let (Some(slot), Some(load)) = (code.slot(), subject.load)
        {
            return kernel.loads.attributes.of(load)[slot].get();
        }
        self.worked_out(subject, kernel)
    }

    #[inline(always)]
    fn worked_out(&mut self, subject: Subject, kernel: &Kernel) -> Word {
        let Method::Code(code) = &self.method else {
            return self.sampled();
        };
        match (subject.load, subject.previous) {
            (Some(load), None) => run_for_load(code, load, &mut self.stream, kernel),
            (load, previous) => run_for_any(code, load, previous, &mut self.stream, kernel),
        }
    }

    #[inline(never)]
    fn sampled(&mut self) -> Word {
        let Method::Sampler(Sampler::Uniform { min, width }) = self.method else {
            return self.sampled_anyhow();
        };
        Word::of_number(replace(&mut self.drawn, min + width * self.stream.unit()))
    }

    #[inline(never)]
    fn sampled_anyhow(&mut self) -> Word {
        let Method::Sampler(sampler) = &self.method else {
            return Word::UNKNOWN;
        };
        Word::of_number(replace(&mut self.drawn, sampler.draw(&mut self.stream)))
    }

    #[inline(always)]
    pub fn datum<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> Datum {
        let subject = subject.into();
        match self.word(subject, kernel) {
            word if word.is_scalar() => Datum::Word(word),
            word => kernel.settle(word, self.formula, subject, &mut self.stream),
        }
    }

    /// Its value, unless that is a blank.
    #[inline(always)]
    pub fn unless_blank(&mut self, load: LoadId, kernel: &mut Kernel) -> Option<Datum> {
        match self.word(load.into(), kernel) {
            word if word.is_scalar() => Some(Datum::Word(word)),
            Word::BLANK => None,
            word => match kernel.settle(word, self.formula, load.into(), &mut self.stream) {
                Datum::Value(Value::Blank(_)) | Datum::Word(Word::BLANK) => None,
                datum => Some(datum),
            },
        }
    }

    /// Evaluates it for a load, and makes that one of the load's attributes.
    #[inline(always)]
    pub fn draw_into(&mut self, load: LoadId, attribute: AttributeId, kernel: &mut Kernel) {
        let word = self.worked_out(load.into(), kernel);
        kernel.store(word, self.formula, load, attribute, &mut self.stream);
    }

    pub fn value<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> Value {
        self.datum(subject, kernel).into_value(kernel.symbols)
    }

    /// The value in the form in which it is compared with others.
    pub fn key<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> Value {
        self.value(subject, kernel).as_key()
    }

    /// Its word, if it only reads an attribute that is an atom. Nothing is drawn.
    #[inline(always)]
    pub fn bare_atom(&self, load: LoadId, kernel: &Kernel) -> Option<Word> {
        let Method::Code(code) = &self.method else {
            return None;
        };
        let word = kernel.loads.attributes.of(load)[code.slot()?].get();
        word.is_atom().then_some(word)
    }

    /// Whether a condition holds.
    pub fn holds<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> bool {
        self.datum(subject, kernel).word() == Word::TRUE
    }

    /// Evaluates to a number, with the commonest times of work inlined.
    #[inline(always)]
    pub fn number<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> f64 {
        if let Method::Sampler(Sampler::Exponential { mean }) = self.method {
            return replace(&mut self.drawn, mean * self.stream.exponential());
        }
        if let Method::Sampler(Sampler::Constant(number)) = self.method {
            return number;
        }
        let subject = subject.into();
        let word = self.worked_out(subject, kernel);
        match word.number() {
            Some(number) => number,
            None => self.unusual_number(word, subject.load, subject.previous, kernel),
        }
    }

    /// Evaluates to a rank, as [`sort_key`] gives it. A bare attribute is inlined.
    #[inline(always)]
    pub fn rank(&mut self, load: LoadId, kernel: &mut Kernel) -> u64 {
        let word = self.word(load.into(), kernel);
        sort_key(match word.number() {
            Some(number) => number,
            None => self.unusual_number(word, Some(load), None, kernel),
        })
    }

    #[cold]
    #[inline(never)]
    fn unusual_number(
        &mut self,
        word: Word,
        load: Option<LoadId>,
        previous: Option<&Datum>,
        kernel: &mut Kernel,
    ) -> f64 {
        let subject = Subject { load, previous };
        let datum = kernel.settle(word, self.formula, subject, &mut self.stream);
        datum.word().number().unwrap_or_else(|| {
            self.refuse("this gives no number", kernel);
            0.0
        })
    }

    /// The number that a formula which draws nothing gives for a load. A failure stops nothing.
    #[inline(always)]
    pub fn try_number(&mut self, load: LoadId, kernel: &Kernel) -> Option<f64> {
        match self.word(load.into(), kernel).number() {
            Some(number) => Some(number),
            None => self.try_interpreting(load, kernel),
        }
    }

    #[cold]
    fn try_interpreting(&mut self, load: LoadId, kernel: &Kernel) -> Option<f64> {
        let value = kernel.interpret(self.formula, load.into(), &mut self.stream);
        value.ok()?.number()
    }

    /// The first of these loads that has the lowest [`sort_key`], with its spot. `None` if
    /// code cannot tell; the stream is then as it was.
    #[inline(always)]
    pub fn lowest(
        &mut self,
        loads: impl Iterator<Item = (LoadId, u32)>,
        kernel: &Kernel,
    ) -> Option<(LoadId, u32)> {
        let Method::Code(code) = &self.method else {
            return None;
        };
        let before = self.stream.clone();
        let mut frame = kernel.frame(Subject::default(), &mut self.stream);
        let mut best = (LoadId(0), 0);
        let mut lowest_key = u64::MAX;
        for (load, spot) in loads {
            frame.load = Some(load);
            frame.slots = kernel.loads.attributes.of(load);
            let Some(number) = code.run(&mut frame).number() else {
                self.stream = before;
                return None;
            };
            // Which is lowest is a matter of chance, so a branch would often be mispredicted.
            let key = sort_key(number);
            best = select_unpredictable(key < lowest_key, (load, spot), best);
            lowest_key = lowest_key.min(key);
        }
        (lowest_key < u64::MAX).then_some(best)
    }

    /// Evaluates to a time. What comes out negative counts as 0, and is noted.
    #[inline(always)]
    pub fn time<'s>(&mut self, subject: impl Into<Subject<'s>>, kernel: &mut Kernel) -> Time {
        let seconds = self.number(subject, kernel);
        match Time::from_usual_seconds(seconds) {
            Some(time) => time,
            None => self.unusual_time(seconds, kernel),
        }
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
        subject: impl Into<Subject<'s>>,
        kernel: &mut Kernel,
    ) -> u32 {
        let number = diorama_ir::snapped(self.number(subject, kernel));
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
        match self.value(None, kernel) {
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

#[inline(never)]
fn run_for_load(code: &Code, load: LoadId, stream: &mut Stream, kernel: &Kernel) -> Word {
    kernel.run(code, load.into(), stream)
}

/// It takes the subject in parts, so that those come in registers.
#[inline(never)]
fn run_for_any(
    code: &Code,
    load: Option<LoadId>,
    previous: Option<&Datum>,
    stream: &mut Stream,
    kernel: &Kernel,
) -> Word {
    kernel.run(code, Subject { load, previous }, stream)
}

/// A number as a key that sorts as numbers do. Those that a model counts as equal nearly always
/// tie.
#[inline(always)]
pub fn sort_key(number: f64) -> u64 {
    let bits = key_of_number(number + 0.0).to_bits();
    // All bits of a negative number are flipped, and of any other only the sign.
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}
