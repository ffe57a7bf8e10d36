//! Operands that a closure reads without a call. A closure is compiled once for each kind.

use super::symbols::Column;
use super::{Code, Frame, Word};

/// How a closure gets one of its inputs.
pub(super) trait Operand: Send + Sync + 'static {
    fn get(&self, frame: &mut Frame) -> Word;
}

/// A constant is its own operand.
impl Operand for Word {
    #[inline(always)]
    fn get(&self, _: &mut Frame) -> Word {
        *self
    }
}

/// What a slot of the load holds.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub u32);

impl Operand for Slot {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        match frame.slots.get(self.0 as usize) {
            Some(slot) => slot.get(),
            None => {
                std::hint::cold_path();
                Word::UNKNOWN
            }
        }
    }
}

/// A field of the record in a slot.
#[derive(Clone, Copy)]
pub(super) struct SlotField(pub Slot, pub Column);

impl Operand for SlotField {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        frame.symbols.field(self.0.get(frame), self.1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Now;

impl Operand for Now {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        Word::of_sure_number(frame.now.seconds())
    }
}

/// The time from now until the one in a slot, such as `load.due - now`.
#[derive(Clone, Copy)]
pub(super) struct Until(pub Slot);

impl Operand for Until {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        Word::of_number(self.0.get(frame).float() - frame.now.seconds())
    }
}

/// The usual key of a lookup: what a slot holds or, with none, `previous`.
impl Operand for Option<Slot> {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        match self {
            Some(slot) => slot.get(frame),
            None => frame.previous,
        }
    }
}

/// Any other code is called.
impl Operand for Code {
    #[inline(always)]
    fn get(&self, frame: &mut Frame) -> Word {
        self.run(frame)
    }
}

/// What code amounts to, if its parent can do without calling it.
#[derive(Clone, Copy)]
pub(super) enum Leaf {
    Constant(Word),
    Slot(Slot),
    Field(SlotField),
    Previous,
    Now(Now),
    Until(Until),
    /// A slot plus a constant, such as `load.step + 1`.
    Sum(Slot, f64),
}

/// Evaluates `$body` with `$name` as the best [`Operand`] for this code, of the listed kinds.
macro_rules! with_operand {
    ($code:expr, [$($kind:ident),*] $name:ident => $body:expr) => {
        match $code.leaf {
            $(Some($crate::code::operand::Leaf::$kind($name)) => $body,)*
            _ => {
                let $name = $code.clone();
                $body
            }
        }
    };
}
