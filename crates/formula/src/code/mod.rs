//! Formulas compiled once into closures over eight-byte [`Word`]s.
//!
//! Code is speculative. It knows the usual cases, and gives [`Word::UNKNOWN`] for any other, such as
//! a blank, a vector or an error. The formula is then evaluated again by the [`Interpreter`], with
//! the stream as it was. So code has no messages, and can differ from the interpreter only in speed.

// It goes first, since the others use its macro.
#[macro_use]
mod operand;

mod arithmetic;
mod compiler;
mod datum;
mod draws;
mod key_map;
mod memos;
mod reading;
mod symbols;
mod tables;
#[cfg(test)]
mod tests;
mod word;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use diorama_ir::{Expr, LoadId, Time};
use foldhash::HashMap;

pub use self::compiler::Compiler;
pub use self::datum::Datum;
pub use self::key_map::KeyMap;
use self::operand::{Leaf, Operand};
pub use self::symbols::Symbols;
pub use self::word::Word;
use crate::random::Stream;
use crate::{Env, Interpreter};

/// The run in which code is evaluated.
pub trait Host: Env {
    /// The interpreter, which evaluates rare nodes and notes what is read.
    fn interpreter(&self) -> &RefCell<Interpreter>;
}

/// What one evaluation works on.
pub struct Frame<'f> {
    pub host: &'f dyn Host,
    pub symbols: &'f Symbols,
    pub now: Time,
    pub load: Option<LoadId>,
    /// The load's attributes, and then its [memos](Programs::memo_count). With no load, it is empty.
    pub slots: &'f [Cell<Word>],
    /// What `previous` reads.
    pub previous: Word,
    pub stream: &'f mut Stream,
}

type Closure = Box<dyn Fn(&mut Frame) -> Word + Send + Sync>;

/// A compiled formula, or a part of one. The default always gives up.
#[derive(Clone)]
pub struct Code {
    /// A box is called more cheaply than an `Arc`, which must work out where its content lies.
    closure: Arc<Closure>,
    leaf: Option<Leaf>,
}

impl Default for Code {
    fn default() -> Code {
        Code::leaf(Leaf::Constant(Word::UNKNOWN))
    }
}

impl Code {
    fn call(closure: impl Fn(&mut Frame) -> Word + Send + Sync + 'static) -> Code {
        Code {
            closure: Arc::new(Box::new(closure)),
            leaf: None,
        }
    }

    /// The same for a closure that gives `None` where the interpreter must decide.
    fn try_call(closure: impl Fn(&mut Frame) -> Option<Word> + Send + Sync + 'static) -> Code {
        Code::call(move |frame| closure(frame).unwrap_or(Word::UNKNOWN))
    }

    fn leaf(leaf: Leaf) -> Code {
        let code = match leaf {
            Leaf::Constant(word) => Code::call(move |_| word),
            Leaf::Slot(slot) => Code::call(move |frame| slot.get(frame)),
            Leaf::Field(field) => Code::call(move |frame| field.get(frame)),
            Leaf::Previous => Code::call(|frame| frame.previous),
            Leaf::Now(now) => Code::call(move |frame| now.get(frame)),
            Leaf::Sum(slot, by) => Code::call(move |frame| slot.get(frame).plus(by)),
            Leaf::Until(until) => Code::call(move |frame| until.get(frame)),
        };
        let leaf = Some(leaf);
        Code { leaf, ..code }
    }

    /// The slot of the load, if it only reads that.
    #[inline(always)]
    pub fn slot(&self) -> Option<usize> {
        match self.leaf {
            Some(Leaf::Slot(slot)) => Some(slot.0 as usize),
            _ => None,
        }
    }

    /// The slot of the load and the constant, if it only adds those.
    pub fn sum(&self) -> Option<(usize, f64)> {
        match self.leaf {
            Some(Leaf::Sum(slot, by)) => Some((slot.0 as usize, by)),
            _ => None,
        }
    }

    /// Evaluates it. If the word is not [known](Word::is_known), the draws have been in vain.
    #[inline(always)]
    pub fn run(&self, frame: &mut Frame) -> Word {
        (self.closure)(frame)
    }
}

/// The code of a model's formulas, which all its replications share.
#[derive(Default)]
pub struct Programs {
    pub symbols: Symbols,
    /// How many slots each load has after its attributes, for what has been worked out from
    /// those. They must be emptied whenever an attribute changes.
    pub memo_count: usize,
    by_address: HashMap<usize, Code>,
    gives_up: Code,
}

impl Programs {
    /// The code of a formula. It always gives up, unless the formula was [added](Compiler::add).
    pub fn of(&self, formula: &Expr) -> Code {
        let code = self.by_address.get(&address(formula)).cloned();
        code.unwrap_or_else(|| self.gives_up.clone())
    }
}

fn address(expr: &Expr) -> usize {
    std::ptr::from_ref(expr).addr()
}
