//! Evaluates formulas in a run: by their code, and by the interpreter where that gives up.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Bindings;
use diorama_formula::code::{Code, Datum, Frame, Word};
use diorama_formula::random::Stream;
use diorama_ir::{AttributeId, Formula, LoadId, Value};

use super::Kernel;

/// What `load` and `previous` refer to.
#[derive(Clone, Copy, Default)]
pub struct Subject<'s> {
    pub load: Option<LoadId>,
    pub previous: Option<&'s Datum>,
}

impl<'s> Subject<'s> {
    /// A load that follows one with this setup key.
    pub fn after(previous: &'s Datum, load: LoadId) -> Subject<'s> {
        Subject {
            load: Some(load),
            previous: Some(previous),
        }
    }
}

impl From<LoadId> for Subject<'_> {
    fn from(load: LoadId) -> Self {
        Some(load).into()
    }
}

impl From<Option<LoadId>> for Subject<'_> {
    fn from(load: Option<LoadId>) -> Self {
        Subject {
            load,
            previous: None,
        }
    }
}

impl Kernel<'_, '_> {
    #[inline(always)]
    pub fn frame<'f>(&'f self, subject: Subject, stream: &'f mut Stream) -> Frame<'f> {
        Frame {
            host: self,
            symbols: self.symbols,
            now: self.now,
            load: subject.load,
            slots: match subject.load {
                Some(load) => self.loads.attributes.of(load),
                None => &[],
            },
            previous: match subject.previous {
                Some(previous) => previous.word(),
                None => Word::UNKNOWN,
            },
            stream,
        }
    }

    /// Runs code that draws nothing.
    #[inline(always)]
    pub fn run_pure(&self, code: &Code, load: LoadId) -> Word {
        code.run(&mut self.frame(load.into(), &mut self.spare_stream.clone()))
    }

    /// Runs code. If it gives up, the stream is as it was.
    #[inline(always)]
    pub fn run(&self, code: &Code, subject: Subject, stream: &mut Stream) -> Word {
        let before = stream.clone();
        let word = code.run(&mut self.frame(subject, stream));
        if !word.is_known() {
            std::hint::cold_path();
            *stream = before;
        }
        word
    }

    /// The value of a formula that has this code. One that fails halts the run, and is missing.
    #[inline(always)]
    pub fn eval(
        &mut self,
        formula: &Formula,
        code: &Code,
        subject: Subject,
        stream: &mut Stream,
    ) -> Datum {
        match self.run(code, subject, stream) {
            word if word.is_scalar() => Datum::Word(word),
            word => self.settle(word, formula, subject, stream),
        }
    }

    /// The same for a formula whose code has given this word, which is no number or atom.
    #[cold]
    #[inline(never)]
    pub(super) fn settle(
        &mut self,
        word: Word,
        formula: &Formula,
        subject: Subject,
        stream: &mut Stream,
    ) -> Datum {
        let symbols = self.symbols;
        let outcome = if word.is_known() {
            let interpreter = self.interpreter.get_mut();
            let verdict = interpreter.refuse_blank(&symbols.value(word), formula.span);
            verdict.map(|()| Datum::Word(word))
        } else {
            let value = self.interpret(formula, subject, stream);
            value.map(|value| Datum::new(value, symbols))
        };
        outcome.unwrap_or_else(|fault| {
            self.halt(fault);
            Datum::Value(Value::Missing)
        })
    }

    /// Evaluates a formula by the interpreter, and leaves it to the caller what a failure means.
    pub fn interpret(
        &self,
        formula: &Formula,
        subject: Subject,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        let previous = subject.previous.map(|key| key.value(self.symbols));
        let bindings = Bindings {
            load: subject.load,
            previous: previous.as_deref(),
        };
        let mut interpreter = self.interpreter.borrow_mut();
        interpreter.eval(&formula.node, formula.span, self, bindings, stream)
    }

    /// Sets an attribute to the value of a formula, whose code has given this word.
    #[inline(always)]
    pub fn store(
        &mut self,
        word: Word,
        formula: &Formula,
        load: LoadId,
        attribute: AttributeId,
        stream: &mut Stream,
    ) {
        if word.is_scalar() {
            self.loads
                .attributes
                .set(load, attribute, Datum::Word(word));
        } else {
            self.store_unusual(word, formula, load, attribute, stream);
        }
    }

    #[inline(never)]
    fn store_unusual(
        &mut self,
        word: Word,
        formula: &Formula,
        load: LoadId,
        attribute: AttributeId,
        stream: &mut Stream,
    ) {
        let datum = self.settle(word, formula, load.into(), stream);
        self.loads.attributes.set(load, attribute, datum);
    }

    /// Sets an attribute to a value that does not come from a formula.
    pub fn set_attribute(&mut self, load: LoadId, attribute: AttributeId, value: &Value) {
        let datum = match self.symbols.word(value) {
            Word::UNKNOWN => Datum::Value(value.clone()),
            word => Datum::Word(word),
        };
        self.loads.attributes.set(load, attribute, datum);
    }
}
