//! A value in eight bytes (NaN boxing).

/// A number, or a NaN whose bits name something in the [`Symbols`](super::Symbols).
///
/// No formula has NaN for a value, so arithmetic on a word that is no number gives
/// [`Word::UNKNOWN`] without a test of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(u64);

/// The bits below the tag.
const PAYLOAD_BITS: u32 = 48;

// The tags, from the lowest. All are those of negative quiet NaNs.
/// A truth value, a text, an element or a load type. Two atoms are equal if their words are.
const ATOM: u64 = 0xfff9;
const RECORD: u64 = 0xfffa;
const LIST: u64 = 0xfffb;
/// Any other constant, such as a vector. Code only passes it on.
const OPAQUE: u64 = 0xfffc;
/// From here on, a word is no value that code may give.
const BLANK: u64 = 0xfffd;
const BOXED: u64 = 0xfffe;
const UNKNOWN: u64 = 0xffff;

impl Word {
    pub const FALSE: Word = Word::atom(0);
    pub const TRUE: Word = Word::atom(1);
    /// An empty cell of a table.
    pub const BLANK: Word = Word::tagged(BLANK, 0);
    /// What code gives where the interpreter must decide, and what an empty slot holds.
    pub const UNKNOWN: Word = Word::tagged(UNKNOWN, 0);

    const fn tagged(tag: u64, payload: u64) -> Word {
        Word(tag << PAYLOAD_BITS | payload)
    }

    #[inline(always)]
    fn payload_if(self, tag: u64) -> Option<u32> {
        (self.0 >> PAYLOAD_BITS == tag).then_some(self.0 as u32)
    }

    #[inline(always)]
    pub fn of_number(number: f64) -> Word {
        if number.is_nan() {
            Word::UNKNOWN
        } else {
            Word(number.to_bits())
        }
    }

    /// The word of a number that cannot be NaN.
    #[inline(always)]
    pub(super) fn of_sure_number(number: f64) -> Word {
        Word(number.to_bits())
    }

    #[inline(always)]
    pub fn of_bool(truth: bool) -> Word {
        Word::atom(truth as u32)
    }

    #[inline(always)]
    pub(super) const fn atom(index: u32) -> Word {
        Word::tagged(ATOM, index as u64)
    }

    /// A record whose cells start at `offset`.
    pub(super) fn record(shape: u16, offset: u32) -> Word {
        Word::tagged(RECORD, u64::from(shape) << 32 | u64::from(offset))
    }

    pub(super) fn list(offset: u32) -> Word {
        Word::tagged(LIST, offset.into())
    }

    pub(super) fn opaque(offset: u32) -> Word {
        Word::tagged(OPAQUE, offset.into())
    }

    /// Stands for a value that has no word, and that its owner keeps at `index`.
    pub const fn boxed(index: u32) -> Word {
        Word::tagged(BOXED, index as u64)
    }

    /// Its number, or NaN if it is none.
    #[inline(always)]
    pub(super) fn float(self) -> f64 {
        f64::from_bits(self.0)
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub fn number(self) -> Option<f64> {
        Some(self.float()).filter(|number| !number.is_nan())
    }

    #[inline(always)]
    pub fn plus(self, number: f64) -> Word {
        Word::of_number(self.float() + number)
    }

    /// Its number, if that is whole and not negative.
    #[inline(always)]
    pub fn as_index(self) -> Option<usize> {
        let index = self.float() as u32;
        (f64::from(index) == self.float()).then_some(index as usize)
    }

    #[inline(always)]
    pub fn truth(self) -> Option<bool> {
        let index = self.0.wrapping_sub(Word::FALSE.0);
        (index < 2).then_some(index == 1)
    }

    #[inline(always)]
    pub(super) fn as_atom(self) -> Option<u32> {
        self.payload_if(ATOM)
    }

    #[inline(always)]
    pub fn is_atom(self) -> bool {
        self.as_atom().is_some()
    }

    /// The shape and the offset of a record.
    #[inline(always)]
    pub(super) fn as_record(self) -> Option<(u16, u32)> {
        let offset = self.payload_if(RECORD)?;
        Some(((self.0 >> 32) as u16, offset))
    }

    #[inline(always)]
    pub(super) fn as_list(self) -> Option<u32> {
        self.payload_if(LIST)
    }

    /// The offset of a record, a list or an opaque constant.
    pub(super) fn offset(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn as_boxed(self) -> Option<u32> {
        self.payload_if(BOXED)
    }

    /// Whether the symbols can say what it stands for.
    #[inline(always)]
    pub fn is_known(self) -> bool {
        self.0 < Word::BLANK.0
    }

    /// Whether it is a number or an atom.
    #[inline(always)]
    pub fn is_scalar(self) -> bool {
        self.0 < RECORD << PAYLOAD_BITS
    }
}
