//! The code that finds a row of a table, a field of a record or a member of a list.

use std::sync::Arc;

use diorama_ir::{Expr, Index, Property, Value, VarRef};

use super::compiler::{Compiler, Traits};
use super::operand::{Leaf, Operand, SlotField};
use super::{Code, Frame, KeyMap, Word};

/// Stands in a map for keys that match no row. No row is boxed.
const NO_ROW: Word = Word::boxed(0);

/// The rows of a table by their keys.
#[derive(Clone)]
pub(super) enum RowMap {
    One(Arc<KeyMap<1, Word>>),
    Two(Arc<KeyMap<2, Word>>),
    Three(Arc<KeyMap<3, Word>>),
    Four(Arc<KeyMap<4, Word>>),
}

impl<'m> Compiler<'m> {
    pub(super) fn field(
        &mut self,
        of: &'m Arc<Expr>,
        name: &Arc<str>,
        traits: &mut Traits,
    ) -> Option<Code> {
        let record = self.compound(of, traits)?;
        let first_row = match &**of {
            Expr::Lookup { index, .. } => index.rows.values().next(),
            _ => None,
        };
        let like = first_row.map_or(Word::UNKNOWN, |row| self.intern(row));
        let field = self.interner.column(name, like)?;
        if let Some(Leaf::Slot(slot)) = record.leaf {
            return Some(Code::leaf(Leaf::Field(SlotField(slot, field))));
        }
        Some(Code::call(move |frame| {
            frame.symbols.field(record.run(frame), field)
        }))
    }

    /// The code of `list[index]`.
    pub(super) fn member(
        &mut self,
        list: &'m Arc<Expr>,
        index: &'m Arc<Expr>,
        traits: &mut Traits,
    ) -> Option<Code> {
        if let Expr::Var(VarRef::One(var)) = **list {
            traits.notes_reads = true;
            let index = self.part(index, traits);
            return Some(Code::try_call(move |frame| {
                let Value::List(members) = frame.read_var(var) else {
                    return None;
                };
                let member = members.get(index.run(frame).as_index()?)?;
                Some(frame.symbols.word(member))
            }));
        }
        let attribute = match &**list {
            Expr::OfLoad { load, property, .. } if matches!(**load, Expr::Load) => Some(*property),
            _ => None,
        };
        let list = self.compound(list, traits)?;
        let index = self.part(index, traits);
        Some(Code::try_call(move |frame| {
            let list = list.run(frame);
            let index = index.run(frame).as_index()?;
            match frame.symbols.members(list) {
                Some(members) => members.get(index).copied(),
                None => member_of_own_list(attribute?, index, frame),
            }
        }))
    }

    pub(super) fn lookup(&mut self, lookup: &'m Expr, traits: &mut Traits) -> Option<Code> {
        let Expr::Lookup {
            index,
            keys,
            default,
            ..
        } = lookup
        else {
            return None;
        };
        let map = self.row_map(index)?;
        let keys = self.parts(keys, traits);
        let default = default.as_ref().map(|default| self.part(default, traits));
        match map {
            RowMap::One(map) => search(map, keys, default),
            RowMap::Two(map) => search(map, keys, default),
            RowMap::Three(map) => search(map, keys, default),
            RowMap::Four(map) => search(map, keys, default),
        }
    }

    fn row_map(&mut self, index: &Arc<Index>) -> Option<RowMap> {
        if let Some(map) = self.tables.get(&Arc::as_ptr(index)) {
            return map.clone();
        }
        let map = match index.key_names.len() {
            1 => self.key_map(index).map(RowMap::One),
            2 => self.key_map(index).map(RowMap::Two),
            3 => self.key_map(index).map(RowMap::Three),
            4 => self.key_map(index).map(RowMap::Four),
            _ => None,
        };
        self.tables.insert(Arc::as_ptr(index), map.clone());
        map
    }

    fn key_map<const N: usize>(&mut self, index: &Index) -> Option<Arc<KeyMap<N, Word>>> {
        // The texts of one key are interned together, so that their numbers lie close.
        let mut keys = vec![[Word::UNKNOWN; N]; index.rows.len()];
        for column in 0..N {
            for (words, values) in keys.iter_mut().zip(index.rows.keys()) {
                words[column] = self.intern(values.get(column)?);
            }
        }
        let rows = index.rows.values().map(|row| self.intern(row));
        KeyMap::new(keys.into_iter().zip(rows), NO_ROW).map(Arc::new)
    }
}

/// A member of a list that a load has as an attribute, and that has no word since the run made it.
#[inline(never)]
fn member_of_own_list(attribute: Property, index: usize, frame: &Frame) -> Option<Word> {
    let Value::List(members) = &*frame.host.of_load(frame.load?, attribute)? else {
        return None;
    };
    Some(frame.symbols.word(members.get(index)?))
}

fn search<const N: usize>(
    map: Arc<KeyMap<N, Word>>,
    keys: Vec<Code>,
    default: Option<Code>,
) -> Option<Code> {
    let slot_of = |key: &Code| match key.leaf {
        Some(Leaf::Slot(slot)) => Some(Some(slot)),
        Some(Leaf::Previous) => Some(None),
        _ => None,
    };
    let default = default.unwrap_or_default();
    Some(match keys.iter().map(slot_of).collect::<Option<Vec<_>>>() {
        Some(slots) => search_by(map, slots.try_into().ok()?, default),
        None => search_by(map, keys.try_into().ok()?, default),
    })
}

fn search_by<const N: usize>(
    map: Arc<KeyMap<N, Word>>,
    keys: [impl Operand; N],
    default: Code,
) -> Code {
    Code::call(move |frame| {
        let mut words = [Word::UNKNOWN; N];
        for (word, key) in words.iter_mut().zip(&keys) {
            *word = key.get(frame);
        }
        match map.get(words) {
            Some(NO_ROW) => default.run(frame),
            Some(row) => row,
            None => Word::UNKNOWN,
        }
    })
}
