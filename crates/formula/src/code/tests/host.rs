//! A run for formulas to read. It keeps attributes and memos as an engine must.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use diorama_ir::{
    ElementId, LoadId, LoadTypeId, LocalId, Model, Property, State, Time, Value, VarId,
};

use super::values::{Dice, TYPES, Type};
use crate::code::{Compiler, Host, Programs, Symbols, Word};
use crate::{Env, Interpreter};

const LOADS: usize = 2;
const VALUES_PER_TYPE: usize = 8;

/// The values that attributes take, by type, each with its word if it has been interned.
pub struct Stock(Vec<Vec<(Value, Word)>>);

impl Stock {
    pub fn new(compiler: &mut Compiler, dice: &mut Dice) -> Stock {
        let mut entry = |of: Type| match dice.below(8) {
            0 if of == Type::Text => (Value::Text("made in the run".into()), Word::UNKNOWN),
            0 => (dice.value(of), Word::UNKNOWN),
            _ => {
                let value = dice.value(of);
                let word = compiler.intern(&value);
                (value, word)
            }
        };
        let entries = |of| (0..VALUES_PER_TYPE).map(|_| entry(of)).collect();
        Stock(TYPES.map(entries).into())
    }
}

/// The state of a run. Its attributes, `var`s and first locals are numbered as the [`TYPES`] are.
pub struct MockHost<'p> {
    pub symbols: &'p Symbols,
    pub now: Time,
    interpreter: RefCell<Interpreter>,
    stock: Stock,
    loads: Vec<Load>,
    vars: Vec<Value>,
}

#[derive(Clone)]
struct Load {
    attributes: Vec<Value>,
    slots: Vec<Cell<Word>>,
}

impl<'p> MockHost<'p> {
    pub fn new(model: &Model, programs: &'p Programs, stock: Stock, dice: &mut Dice) -> Self {
        let load = Load {
            attributes: vec![Value::Missing; TYPES.len()],
            slots: vec![Cell::new(Word::UNKNOWN); TYPES.len() + programs.memo_count],
        };
        let mut host = MockHost {
            symbols: &programs.symbols,
            now: Time::ZERO,
            interpreter: Interpreter::new(model).into(),
            stock,
            loads: vec![load; LOADS],
            vars: Vec::new(),
        };
        for load in 0..LOADS {
            for of in TYPES {
                host.change_attribute(load, of, dice);
            }
        }
        host
    }

    /// Changes the time, the `var`s, the locals that rules bind, and attributes of one load. The
    /// other keeps its memos.
    pub fn go_on(&mut self, oracle: &mut Interpreter, dice: &mut Dice) {
        self.now += Time::from_seconds(dice.pick(&[0.0, 0.1, 0.5, 1.0]));
        self.vars = TYPES.map(|of| self.any_value(of, dice).0).into();
        for of in TYPES {
            let (value, _) = self.any_value(of, dice);
            let local = LocalId(of as u32);
            oracle.bind(local, value.clone());
            self.interpreter.get_mut().bind(local, value);
        }
        let load = dice.below(LOADS);
        for _ in 0..4 {
            self.change_attribute(load, dice.pick(&TYPES), dice);
        }
    }

    fn change_attribute(&mut self, load: usize, of: Type, dice: &mut Dice) {
        let (value, word) = self.any_value(of, dice);
        let load = &mut self.loads[load];
        let is_boxed = !word.is_known() && value != Value::Missing;
        load.slots[of as usize].set(if is_boxed { Word::boxed(0) } else { word });
        load.slots[TYPES.len()..].fill(Cell::new(Word::UNKNOWN));
        load.attributes[of as usize] = value;
    }

    /// A value of the stock, with its word or else [`Word::UNKNOWN`].
    pub fn any_value(&self, of: Type, dice: &mut Dice) -> (Value, Word) {
        match dice.pick(&self.stock.0[of as usize]) {
            (value, word) if word.is_known() => (value, word),
            (value, _) => {
                let word = self.symbols.word(&value);
                (value, word)
            }
        }
    }

    pub fn any_load(&self, dice: &mut Dice) -> LoadId {
        LoadId(dice.below(LOADS) as u32)
    }

    pub fn slots(&self, load: LoadId) -> &[Cell<Word>] {
        &self.loads[load.index()].slots
    }

    pub fn has_filled_memo(&self) -> bool {
        let memos = self.loads.iter().map(|load| &load.slots[TYPES.len()..]);
        memos.flatten().any(|memo| memo.get().is_known())
    }
}

impl Env for MockHost<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        let count = (u64::from(element.0) + self.now.seconds() as u64) % 4;
        match state {
            State::Content => Value::Number(count as f64),
            State::IsDown => Value::Bool(count < 2),
            _ => Value::Missing,
        }
    }

    fn of_load(&self, load: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        let load_type = LoadTypeId(load.0);
        let number = f64::from(load.0);
        Some(Cow::Owned(match property {
            Property::Attribute(attribute) => {
                let value = &self.loads[load.index()].attributes[attribute.index()];
                return (*value != Value::Missing).then_some(Cow::Borrowed(value));
            }
            Property::Id => Value::Number(number + 1.0),
            Property::Age => Value::Number(self.now.seconds() + number),
            Property::Type => Value::LoadType(load_type),
            Property::Is(asked) => Value::Bool(asked == load_type),
            Property::Contents => Value::List([Value::Load(LoadId(1 - load.0))].into()),
            _ => Value::Number(0.5 + number),
        }))
    }
}

impl Host for MockHost<'_> {
    fn interpreter(&self) -> &RefCell<Interpreter> {
        &self.interpreter
    }
}
