//! Formulas compiled once into closures over eight-byte [`Word`]s.
//!
//! Code is speculative. It knows the usual cases, and gives [`Word::UNKNOWN`] for any other, such as
//! a blank, a vector or an error. The formula is then evaluated again by the [`Interpreter`], with
//! the stream as it was. So code has no messages, and can differ from the interpreter only in speed.

mod arithmetic;
mod compiler;
mod datum;
mod draws;
mod key_map;
mod reading;
mod symbols;
mod tables;
mod word;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use diorama_ir::{Expr, LoadId, Time};
use foldhash::HashMap;

pub use self::compiler::Compiler;
pub use self::datum::Datum;
pub use self::key_map::KeyMap;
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

type Closure = Arc<dyn Fn(&mut Frame) -> Word + Send + Sync>;

/// A compiled formula, or a part of one. The commonest leaves need no call.
#[derive(Clone)]
pub struct Code(Step);

#[derive(Clone)]
enum Step {
    Constant(Word),
    Now,
    /// What a slot of the load holds.
    Slot(u32),
    /// The same, but the closure fills the slot if it is empty.
    Memo(u32, Closure),
    Call(Closure),
}

impl Code {
    fn call(closure: impl Fn(&mut Frame) -> Word + Send + Sync + 'static) -> Code {
        Code(Step::Call(Arc::new(closure)))
    }

    /// The same for a closure that gives `None` where the interpreter must decide.
    fn try_call(closure: impl Fn(&mut Frame) -> Option<Word> + Send + Sync + 'static) -> Code {
        Code::call(move |frame| closure(frame).unwrap_or(Word::UNKNOWN))
    }

    /// The code that remembers what `closure` gives in a slot of the load.
    fn memo(slot: u32, closure: impl Fn(&mut Frame) -> Word + Send + Sync + 'static) -> Code {
        let fill = move |frame: &mut Frame| {
            let word = closure(frame);
            if word.is_known()
                && let Some(slot) = frame.slots.get(slot as usize)
            {
                slot.set(word);
            }
            word
        };
        Code(Step::Memo(slot, Arc::new(fill)))
    }

    /// Evaluates it. If the word is not [known](Word::is_known), the draws have been in vain.
    #[inline(always)]
    pub fn run(&self, frame: &mut Frame) -> Word {
        let slot = |slot: &u32| {
            let slot = frame.slots.get(*slot as usize);
            slot.map_or(Word::UNKNOWN, Cell::get)
        };
        let closure = match &self.0 {
            Step::Constant(word) => return *word,
            Step::Now => return Word::of_number(frame.now.seconds()),
            Step::Slot(number) => return slot(number),
            Step::Memo(number, _) if slot(number) != Word::UNKNOWN => return slot(number),
            Step::Memo(_, closure) | Step::Call(closure) => closure,
        };
        closure(frame)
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
}

impl Programs {
    /// The code of a formula. It always gives up, unless the formula was [added](Compiler::add).
    pub fn of(&self, formula: &Expr) -> Code {
        let code = self.by_address.get(&address(formula)).cloned();
        code.unwrap_or(Code(Step::Constant(Word::UNKNOWN)))
    }
}

fn address(expr: &Expr) -> usize {
    std::ptr::from_ref(expr).addr()
}
