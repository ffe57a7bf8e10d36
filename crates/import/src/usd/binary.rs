//! Checks a binary layer (USD's "crate" format) before `openusd` reads it.
//!
//! The check is our own because that reader allocates whatever a count in the file asks for, and follows nested values
//! without limit. Either ends the process, where its other failures can be caught.

use std::io::Cursor;

use openusd::usdc::CrateFile;

use super::{MAX_DEPTH, ReadError};

/// The versions 0.x of the format that `openusd` reads.
const VERSIONS: std::ops::RangeInclusive<u8> = 4..=12;
/// The most items that one compressed byte can hold: LZ4 shrinks by less than 256 times, and a coded integer takes at
/// least two bits.
const MAX_ITEMS_PER_BYTE: u64 = 1024;

// A value is represented by 64 bits: three flags, a byte for its type, and a payload.
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINED: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;
/// The bits that hold the value itself if it is inlined, and else its offset in the file.
const PAYLOAD_BITS: u64 = (1 << 48) - 1;

/// The numbers that the format gives to the types of values.
mod types {
    pub const HALF: u8 = 7;
    pub const DOUBLE: u8 = 9;
    pub const DICTIONARY: u8 = 31;
    pub const TOKEN_LIST_OP: u8 = 32;
    pub const PATH_LIST_OP: u8 = 34;
    pub const REFERENCE_LIST_OP: u8 = 35;
    pub const INT_LIST_OP: u8 = 36;
    pub const INT64_LIST_OP: u8 = 37;
    pub const UINT64_LIST_OP: u8 = 39;
    pub const PATH_VECTOR: u8 = 40;
    pub const TOKEN_VECTOR: u8 = 41;
    pub const SPECIFIER: u8 = 42;
    pub const VARIABILITY: u8 = 44;
    pub const VARIANT_SELECTION_MAP: u8 = 45;
    pub const TIME_SAMPLES: u8 = 46;
    pub const DOUBLE_VECTOR: u8 = 48;
    pub const STRING_VECTOR: u8 = 50;
    pub const VALUE_BLOCK: u8 = 51;
    pub const UNREGISTERED_VALUE: u8 = 53;
    pub const UNREGISTERED_VALUE_LIST_OP: u8 = 54;
    pub const PAYLOAD_LIST_OP: u8 = 55;
    pub const TIME_CODE: u8 = 56;
    pub const PATH_EXPRESSION: u8 = 57;
    pub const RELOCATES: u8 = 58;
}

/// Refuses a layer of an unknown version, or one whose counts and offsets do not fit in its bytes.
pub fn check(bytes: &[u8]) -> Result<(), ReadError> {
    let Some(&[major, minor]) = bytes.get(8..10) else {
        return Err(ReadError::damaged());
    };
    if major != 0 || !VERSIONS.contains(&minor) {
        let oldest = VERSIONS.start();
        let newest = VERSIONS.end();
        let reason = format!(
            "it is binary USD of version {major}.{minor}, and only 0.{oldest} to 0.{newest} are read"
        );
        return Err(ReadError::new(reason).help("save it as text, with the ending `.usda`"));
    }
    let file = CrateCursor {
        bytes,
        at: 0,
        minor,
    };
    file.check_sections().ok_or_else(ReadError::damaged)?;
    let tables = CrateFile::open(Cursor::new(bytes)).map_err(|_| ReadError::damaged())?;
    tables.validate().map_err(|_| ReadError::damaged())?;
    // Values are shared, so a sound file can mention more than it holds, but not without bound.
    let mut visits = 64 * bytes.len();
    for field in &tables.fields {
        file.check_value(field.value_rep.0, 0, &mut visits)
            .ok_or_else(ReadError::damaged)?;
    }
    Ok(())
}

/// A position in a binary layer. Every method gives `None` where the file cannot hold what it claims.
#[derive(Clone, Copy)]
struct CrateCursor<'a> {
    bytes: &'a [u8],
    at: u64,
    /// The minor version of the format, on which some layouts depend.
    minor: u8,
}

impl<'a> CrateCursor<'a> {
    /// Checks the counts and the compressed blocks at the start of each section in the table of contents.
    fn check_sections(self) -> Option<()> {
        let contents_offset = self.at(16).read_u64()?;
        let mut contents = self.at(contents_offset);
        for _ in 0..contents.count(1)? {
            let name = contents.take(16)?.split(|&byte| byte == 0).next()?;
            let mut section = self.at(contents.read_u64()?);
            let _section_length = contents.read_u64()?;
            let (counts, blocks) = match name {
                b"STRINGS" => (1, 0),
                b"TOKENS" => (2, 1),
                b"FIELDSETS" => (1, 1),
                b"FIELDS" => (1, 2),
                b"PATHS" => (2, 3),
                b"SPECS" => (1, 3),
                _ => (0, 0),
            };
            for _ in 0..counts {
                section.count(MAX_ITEMS_PER_BYTE)?;
            }
            for _ in 0..blocks {
                section.skip_list(1)?;
            }
        }
        Some(())
    }

    /// Checks a value and all that is nested in it. `visits` is how many more values may be looked at.
    fn check_value(self, representation: u64, depth: usize, visits: &mut usize) -> Option<()> {
        use types::*;

        if depth >= MAX_DEPTH {
            return None;
        }
        *visits = visits.checked_sub(1)?;
        let kind = (representation >> 48) as u8;
        let payload = representation & PAYLOAD_BITS;
        let mut data = self.at(payload);
        if representation & IS_ARRAY != 0 {
            let is_empty = payload == 0;
            return if is_empty {
                Some(())
            } else {
                data.check_array(kind, representation & IS_COMPRESSED != 0)
            };
        }
        if representation & IS_INLINED != 0 {
            let may_be_inlined = matches!(kind, 0..=DICTIONARY | SPECIFIER..=VARIABILITY | VALUE_BLOCK..=UNREGISTERED_VALUE | TIME_CODE | PATH_EXPRESSION);
            return may_be_inlined.then_some(());
        }
        match kind {
            DICTIONARY => data.check_dictionary(depth, visits)?,
            TOKEN_LIST_OP..=PATH_LIST_OP
            | INT_LIST_OP..=UINT64_LIST_OP
            | UNREGISTERED_VALUE_LIST_OP => {
                let is_wide = matches!(kind, INT64_LIST_OP | UINT64_LIST_OP);
                for _ in 0..data.list_op_header()? {
                    data.skip_list(if is_wide { 8 } else { 4 })?;
                }
            }
            REFERENCE_LIST_OP | PAYLOAD_LIST_OP => {
                for _ in 0..data.list_op_header()? {
                    data.check_arcs(kind, depth, visits)?;
                }
            }
            PATH_VECTOR
            | TOKEN_VECTOR
            | VARIANT_SELECTION_MAP
            | DOUBLE_VECTOR..=STRING_VECTOR
            | RELOCATES => {
                data.count(1)?;
            }
            // The times come first, and then a value for each.
            TIME_SAMPLES => {
                data.jump()?;
                self.check_value(data.read_u64()?, depth + 1, visits)?;
                data.jump()?;
                for _ in 0..data.count(1)? {
                    self.check_value(data.read_u64()?, depth + 1, visits)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Checks a dictionary, each of whose entries is a key and the offset of its value.
    fn check_dictionary(&mut self, depth: usize, visits: &mut usize) -> Option<()> {
        for _ in 0..self.count(1)? {
            let _key = self.take(4)?;
            self.jump()?;
            let representation = self.read_u64()?;
            self.check_value(representation, depth + 1, visits)?;
        }
        Some(())
    }

    /// Reads the first byte of a list op, which has a bit for each list that follows, and gives their number.
    fn list_op_header(&mut self) -> Option<u32> {
        let flags = self.take(1)?.first()?;
        Some((flags >> 1).count_ones())
    }

    /// Checks a list of references or of payloads. Only a reference has a dictionary of custom data.
    fn check_arcs(&mut self, kind: u8, depth: usize, visits: &mut usize) -> Option<()> {
        let is_reference = kind == types::REFERENCE_LIST_OP;
        let has_layer_offset = is_reference || self.minor >= 8;
        for _ in 0..self.count(1)? {
            self.take(if has_layer_offset { 24 } else { 8 })?;
            if is_reference {
                self.check_dictionary(depth, visits)?;
            }
        }
        Some(())
    }

    /// Checks that the file has room for as many items as an array claims.
    fn check_array(&mut self, kind: u8, is_compressed: bool) -> Option<()> {
        if self.minor < 5 {
            self.take(4)?;
        }
        let count = if self.minor < 7 {
            self.read_u32()?
        } else {
            self.read_u64()?
        };
        if !is_compressed {
            return self.take(count).map(drop);
        }
        // Floats are coded as integers, or as indices into a table.
        if matches!(kind, types::HALF..=types::DOUBLE | types::TIME_CODE) && self.take(1)? == b"t" {
            let entries = self.read_u32()?;
            let entry_bytes = if kind == types::TIME_CODE {
                8
            } else {
                2 << (kind - types::HALF)
            };
            self.take(entries * entry_bytes)?;
        }
        let length = self.count(1)?;
        (count <= length * MAX_ITEMS_PER_BYTE).then_some(())
    }

    fn at(self, at: u64) -> CrateCursor<'a> {
        CrateCursor { at, ..self }
    }

    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        let taken = self
            .bytes
            .get(usize::try_from(self.at).ok()?..)?
            .get(..usize::try_from(length).ok()?)?;
        self.at += length;
        Some(taken)
    }

    fn read_u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.take(8)?.try_into().ok()?))
    }

    fn read_u32(&mut self) -> Option<u64> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?).into())
    }

    /// Reads a count, of no more items than the rest of the file can hold.
    fn count(&mut self, items_per_byte: u64) -> Option<u64> {
        let count = self.read_u64()?;
        (count <= (self.bytes.len() as u64 - self.at) * items_per_byte).then_some(count)
    }

    /// Skips a count and that many items.
    fn skip_list(&mut self, item_bytes: u64) -> Option<()> {
        let count = self.count(1)?;
        self.take(count * item_bytes).map(drop)
    }

    /// Reads an offset, which counts from its own position, and goes there.
    fn jump(&mut self) -> Option<()> {
        self.at = self.at.checked_add_signed(self.read_u64()?.cast_signed())?;
        Some(())
    }
}
