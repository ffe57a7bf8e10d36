//! The code that reads a load, a local, a `var` or an element.

use std::sync::Arc;

use diorama_ir::{Expr, LocalId, Property, State, Value, VarId};

use super::compiler::{Compiler, Traits};
use super::operand::{Leaf, Slot};
use super::{Code, Frame};
use crate::Signal;

impl<'m> Compiler<'m> {
    pub(super) fn of_load(&self, load: &Expr, property: Property) -> Option<Code> {
        match (load, property) {
            (Expr::Load, Property::Attribute(attribute)) => {
                Some(Code::leaf(Leaf::Slot(Slot(attribute.0))))
            }
            (Expr::Load, Property::Contents) => None,
            (Expr::Load, _) => Some(Code::property(property)),
            _ => None,
        }
    }

    pub(super) fn local(&self, local: LocalId) -> Code {
        if self.word_locals.contains(&local) {
            return Code::call(move |frame| {
                frame.host.interpreter().borrow().word_locals[local.index()]
            });
        }
        Code::call(move |frame| {
            let interpreter = frame.host.interpreter().borrow();
            frame.symbols.word(interpreter.local(local))
        })
    }

    pub(super) fn var(&self, var: VarId, traits: &mut Traits) -> Code {
        traits.notes_reads = true;
        Code::call(move |frame| frame.symbols.word(frame.read_var(var)))
    }

    pub(super) fn live(
        &mut self,
        element: &'m Arc<Expr>,
        state: State,
        traits: &mut Traits,
    ) -> Code {
        traits.notes_reads = true;
        let element = self.part(element, traits);
        Code::try_call(move |frame| {
            let element = frame.symbols.value(element.run(frame)).element()?;
            frame.note_read(Signal::Element(element));
            Some(frame.symbols.word(&frame.host.live(element, state)))
        })
    }
}

impl Code {
    /// The code that gives the type of the load.
    pub fn load_type() -> Code {
        Code::property(Property::Type)
    }

    fn property(property: Property) -> Code {
        Code::try_call(move |frame| {
            let value = frame.host.of_load(frame.load?, property)?;
            Some(frame.symbols.word(&value))
        })
    }
}

impl<'f> Frame<'f> {
    fn note_read(&self, signal: Signal) {
        self.host.interpreter().borrow_mut().reads.push(signal);
    }

    pub(super) fn read_var(&self, var: VarId) -> &'f Value {
        self.note_read(Signal::Var(var));
        self.host.var(var)
    }
}
