//! A value that is a word wherever it can be.

use std::borrow::Cow;

use diorama_ir::{Value, key_of_number};

use super::{Symbols, Word};

/// A value. It is a word if the symbols have one for it.
#[derive(Clone, Debug)]
pub enum Datum {
    Word(Word),
    Value(Value),
}

impl Datum {
    #[inline]
    pub fn new(value: Value, symbols: &Symbols) -> Datum {
        match symbols.word(&value) {
            Word::UNKNOWN => Datum::Value(value),
            word => Datum::Word(word),
        }
    }

    /// Its word, or else [`Word::UNKNOWN`].
    #[inline(always)]
    pub fn word(&self) -> Word {
        match self {
            Datum::Word(word) => *word,
            Datum::Value(_) => Word::UNKNOWN,
        }
    }

    #[inline]
    pub fn value<'v>(&'v self, symbols: &'v Symbols) -> Cow<'v, Value> {
        match self {
            Datum::Word(word) => symbols.value(*word),
            Datum::Value(value) => Cow::Borrowed(value),
        }
    }

    #[inline]
    pub fn into_value(self, symbols: &Symbols) -> Value {
        match self {
            Datum::Word(word) => symbols.value(word).into_owned(),
            Datum::Value(value) => value,
        }
    }

    /// The form in which it is compared with others: see [`Value::as_key`].
    #[inline(always)]
    pub fn into_key(self, symbols: &Symbols) -> Datum {
        match self {
            Datum::Word(word) if word.as_atom().is_some() => self,
            Datum::Word(word) if let Some(number) = word.number() => {
                Datum::Word(Word::of_number(key_of_number(number)))
            }
            _ => self.into_compound_key(symbols),
        }
    }

    #[cold]
    fn into_compound_key(self, symbols: &Symbols) -> Datum {
        Datum::Value(self.value(symbols).as_key())
    }

    /// Whether two [keys](Datum::into_key) are the same.
    #[inline(always)]
    pub fn is_same_key(&self, other: &Datum) -> bool {
        match (self, other) {
            (Datum::Word(a), Datum::Word(b)) => (a == b) | (a.float() == b.float()),
            (Datum::Value(a), Datum::Value(b)) => a == b,
            _ => false,
        }
    }
}
