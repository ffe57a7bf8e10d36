//! Memos: parts of formulas that a load's attributes decide, and whose values the load remembers in
//! slots of its own. So the formulas that use one row of a routing look it up once.
//!
//! A formula first fills the memos that it reads, and then reads them as it does attributes.

use diorama_ir::{Expr, Property};

use super::compiler::{Compiler, Node, Traits};
use super::operand::{Leaf, Operand, Slot};
use super::{Code, Frame, Word};

/// The most values that a load remembers.
const MAX_MEMOS: usize = 6;

/// A part, and the code that works it out.
pub(super) struct Memo<'m> {
    part: &'m Expr,
    code: Code,
}

/// Whether the attributes and the type of the load decide a part.
pub(super) fn can_be_remembered(part: &Expr) -> bool {
    !part.any(&|node| match node {
        Expr::OfLoad { load, property, .. } => {
            let is_fixed = matches!(property, Property::Attribute(_) | Property::Type);
            !(is_fixed && matches!(**load, Expr::Load))
        }
        Expr::Local(_) => true,
        _ => node.varies_for_a_load(),
    })
}

impl<'m> Compiler<'m> {
    /// The node that reads a part from its memo. If no slot is left, it is this one.
    pub(super) fn remembered(&mut self, part: &'m Expr, node: Node) -> Node {
        let known = self.memos.iter().position(|memo| memo.part.is_same(part));
        let number = known.unwrap_or(self.memos.len());
        if number == MAX_MEMOS {
            return node;
        }
        if known.is_none() {
            let code = self.with_memos_filled(node);
            self.memos.push(Memo { part, code });
        }
        let traits = Traits {
            memos: 1 << number,
            ..Traits::default()
        };
        let code = Code::leaf(Leaf::Slot(self.slot_of(number)));
        Node { code, traits }
    }

    fn slot_of(&self, memo: usize) -> Slot {
        Slot((self.model.attributes.len() + memo) as u32)
    }

    /// The code that fills a node's memos, and then runs it.
    pub(super) fn with_memos_filled(&self, node: Node) -> Code {
        let read = (0..self.memos.len()).filter(|number| node.traits.memos >> number & 1 == 1);
        read.fold(node.code, |rest, number| {
            let slot = self.slot_of(number);
            let work_out = self.memos[number].code.clone();
            with_operand!(rest, [Slot, Field] rest => filling(slot, work_out, rest))
        })
    }
}

fn filling(slot: Slot, work_out: Code, rest: impl Operand) -> Code {
    /// It is apart, so that the usual case needs no stack frame.
    #[inline(never)]
    fn fill_first(slot: Slot, work_out: &Code, rest: &impl Operand, frame: &mut Frame) -> Word {
        let word = work_out.run(frame);
        // A box has one owner.
        if word.as_boxed().is_none()
            && let Some(slot) = frame.slots.get(slot.0 as usize)
        {
            slot.set(word);
        }
        rest.get(frame)
    }
    Code::call(move |frame| match slot.get(frame) {
        Word::UNKNOWN => fill_first(slot, &work_out, &rest, frame),
        _ => rest.get(frame),
    })
}
