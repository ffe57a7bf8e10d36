//! The constants of a model's formulas, numbered so that a word can name each.

use std::borrow::Cow;
use std::sync::Arc;

use diorama_ir::{LoadTypeId, Model, Record, Value};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Word;

/// The most cells. The records and lists past them are left to the interpreter.
const MAX_CELLS: usize = 1 << 24;
/// The most entries in the table of positions.
const MAX_POSITIONS: usize = 1 << 22;
/// The position of a field that a shape lacks. It lies past all cells.
const ABSENT: u32 = MAX_CELLS as u32;

/// What the words of a model stand for. Texts are interned, and records and lists are laid out flat.
#[derive(Default)]
pub struct Symbols {
    /// False, true, the load types, and then the texts and elements.
    atoms: IndexSet<Value, RandomState>,
    /// For each record, list and opaque constant: its place in `originals`, for a list its length,
    /// and then its parts.
    cells: Vec<Word>,
    originals: Vec<Value>,
    /// For each shape and then each field name that a formula reads, the field's cell in a record.
    positions: Vec<u32>,
    name_count: usize,
}

/// A field that a formula reads, and where it lies in the records that it is most likely read of.
#[derive(Clone, Copy)]
pub(super) struct Column {
    /// The number of its name.
    name: u16,
    usual_shape: u16,
    /// Its cell in a record of that shape, or 0 if there is none.
    usual_position: u16,
}

impl Symbols {
    /// The word of a number or of an interned atom, and else [`Word::UNKNOWN`].
    #[inline]
    pub fn word(&self, value: &Value) -> Word {
        match *value {
            Value::Number(number) => Word::of_number(number),
            Value::Bool(truth) => Word::of_bool(truth),
            Value::LoadType(load_type) => Symbols::load_type(load_type),
            Value::Text(_) | Value::Element(_) => self.find_atom(value),
            _ => Word::UNKNOWN,
        }
    }

    fn find_atom(&self, value: &Value) -> Word {
        let index = self.atoms.get_index_of(value);
        index.map_or(Word::UNKNOWN, |index| Word::atom(index as u32))
    }

    #[inline(always)]
    pub fn load_type(load_type: LoadTypeId) -> Word {
        Word::atom(2 + load_type.0)
    }

    /// What a word stands for. One that is not [known](Word::is_known) is missing.
    #[inline]
    pub fn value(&self, word: Word) -> Cow<'_, Value> {
        if let Some(number) = word.number() {
            Cow::Owned(Value::Number(number))
        } else if let Some(index) = word.as_atom() {
            Cow::Borrowed(&self.atoms[index as usize])
        } else if word.is_known() {
            let original = self.cells[word.offset() as usize].float();
            Cow::Borrowed(&self.originals[original as usize])
        } else {
            Cow::Owned(Value::Missing)
        }
    }

    #[inline(always)]
    pub(super) fn field(&self, record: Word, column: Column) -> Word {
        let Some((shape, offset)) = record.as_record() else {
            std::hint::cold_path();
            return Word::UNKNOWN;
        };
        let position = if shape == column.usual_shape && column.usual_position != 0 {
            u32::from(column.usual_position)
        } else {
            let entry = usize::from(shape) * self.name_count + usize::from(column.name);
            self.positions.get(entry).copied().unwrap_or(ABSENT)
        };
        let cell = self.cells.get(offset as usize + position as usize);
        cell.copied().unwrap_or(Word::UNKNOWN)
    }

    #[inline]
    pub(super) fn members(&self, list: Word) -> Option<&[Word]> {
        let offset = list.as_list()? as usize;
        let length = self.cells[offset + 1].float() as usize;
        Some(&self.cells[offset + 2..][..length])
    }
}

/// Gives constants their words, while formulas are compiled.
#[derive(Default)]
pub(super) struct Interner {
    symbols: Symbols,
    /// The records and lists that have a word, by their address.
    seen: HashMap<usize, Word>,
    /// The field names of each kind of record.
    shapes: IndexSet<Arc<[Arc<str>]>, RandomState>,
    last_shape: usize,
    names: IndexSet<Arc<str>, RandomState>,
}

impl Interner {
    pub fn new(model: &Model) -> Interner {
        let mut interner = Interner::default();
        let load_types = (0..model.load_types.len() as u32).map(LoadTypeId);
        let atoms = &mut interner.symbols.atoms;
        atoms.extend([Value::Bool(false), Value::Bool(true)]);
        atoms.extend(load_types.map(Value::LoadType));
        interner
    }

    pub fn atom_count(&self) -> usize {
        self.symbols.atoms.len()
    }

    pub fn intern(&mut self, value: &Value) -> Word {
        match value {
            Value::Number(number) => Word::of_number(*number),
            Value::Bool(_) | Value::Text(_) | Value::Element(_) | Value::LoadType(_) => {
                let atoms = &mut self.symbols.atoms;
                let known = atoms.get_index_of(value);
                Word::atom(known.unwrap_or_else(|| atoms.insert_full(value.clone()).0) as u32)
            }
            Value::Record(record) => self.once(Arc::as_ptr(record).addr(), |this| {
                let shape = this.shape(record)?;
                let fields = this.intern_all(&record.values)?;
                Some(Word::record(shape, this.lay_out(value, fields)?))
            }),
            Value::List(members) => self.once(Arc::as_ptr(members).addr(), |this| {
                let length = Word::of_number(members.len() as f64);
                let members = this.intern_all(members)?;
                let cells = std::iter::once(length).chain(members).collect();
                Some(Word::list(this.lay_out(value, cells)?))
            }),
            Value::Vector(_)
            | Value::Range(_)
            | Value::Any(_)
            | Value::Thing(_)
            | Value::Geometry(_) => self
                .lay_out(value, Vec::new())
                .map_or(Word::UNKNOWN, Word::opaque),
            Value::Blank(_) => Word::BLANK,
            Value::Load(_) | Value::Missing => Word::UNKNOWN,
        }
    }

    fn once(&mut self, address: usize, make: impl FnOnce(&mut Self) -> Option<Word>) -> Word {
        if let Some(word) = self.seen.get(&address) {
            return *word;
        }
        let word = make(self).unwrap_or(Word::UNKNOWN);
        self.seen.insert(address, word);
        word
    }

    fn intern_all(&mut self, values: &[Value]) -> Option<Vec<Word>> {
        let fits = self.symbols.cells.len() + values.len() < MAX_CELLS;
        fits.then(|| values.iter().map(|value| self.intern(value)).collect())
    }

    /// Appends the cells of a value, and gives their offset.
    fn lay_out(&mut self, original: &Value, parts: Vec<Word>) -> Option<u32> {
        let Symbols {
            cells, originals, ..
        } = &mut self.symbols;
        let offset = cells.len();
        if offset + 1 + parts.len() > MAX_CELLS {
            return None;
        }
        cells.push(Word::of_number(originals.len() as f64));
        cells.extend(parts);
        originals.push(original.clone());
        Some(offset as u32)
    }

    fn shape(&mut self, record: &Record) -> Option<u16> {
        // The rows of a table come one after another, and need no hashing.
        let last = self.shapes.get_index(self.last_shape);
        if !last.is_some_and(|last| Arc::ptr_eq(last, &record.names)) {
            self.last_shape = self.shapes.insert_full(record.names.clone()).0;
        }
        self.last_shape.try_into().ok()
    }

    /// The column of a field, which is mostly read of records like this one.
    pub fn column(&mut self, name: &Arc<str>, like: Word) -> Option<Column> {
        let usual_shape = like.as_record().map_or(0, |(shape, _)| shape);
        let names = self.shapes.get_index(usual_shape.into());
        let place = names.and_then(|names| names.iter().position(|own| own == name));
        Some(Column {
            name: self.names.insert_full(name.clone()).0.try_into().ok()?,
            usual_shape,
            usual_position: place.map_or(0, |place| (place + 1).try_into().unwrap_or(0)),
        })
    }

    pub fn finish(mut self) -> Symbols {
        let shapes = self.shapes.iter();
        for shape in shapes.take(MAX_POSITIONS / self.names.len().max(1)) {
            let position = |name| shape.iter().position(|field| field == name);
            let positions = self.names.iter().map(position);
            self.symbols
                .positions
                .extend(positions.map(|position| position.map_or(ABSENT, |at| at as u32 + 1)));
        }
        self.symbols.name_count = self.names.len();
        self.symbols
    }
}
