//! A binary layer, checked before `openusd` reads it.
//!
//! That reader allocates whatever a count in the file asks for, and follows nested values without limit. Either ends
//! the process, where its other failures can be caught.

use std::io::Cursor;

use openusd::usdc::CrateFile;

use super::{Fault, MAX_DEPTH};

/// The versions 0.x of the format that `openusd` reads.
const VERSIONS: std::ops::RangeInclusive<u8> = 4..=12;
/// LZ4 shrinks by less than 256 times, and a coded integer takes at least two bits.
const MAX_ITEMS_PER_BYTE: u64 = 1024;

const ARRAY: u64 = 1 << 63;
const INLINED: u64 = 1 << 62;
const COMPRESSED: u64 = 1 << 61;
const PAYLOAD: u64 = (1 << 48) - 1;

pub fn check(bytes: &[u8]) -> Result<(), Fault> {
    let Some(&[major, minor]) = bytes.get(8..10) else {
        return Err(Fault::damaged());
    };
    if major != 0 || !VERSIONS.contains(&minor) {
        let oldest = VERSIONS.start();
        let newest = VERSIONS.end();
        let reason = format!(
            "it is binary USD of version {major}.{minor}, and only 0.{oldest} to 0.{newest} are read"
        );
        return Err(Fault::new(reason).help("save it as text, with the ending `.usda`"));
    }
    let file = Reader {
        bytes,
        at: 0,
        minor,
    };
    file.sections().ok_or_else(Fault::damaged)?;
    let tables = CrateFile::open(Cursor::new(bytes)).map_err(|_| Fault::damaged())?;
    tables.validate().map_err(|_| Fault::damaged())?;
    // Values are shared, so a sound file can mention more than it holds, but not without bound.
    let mut visits = 64 * bytes.len();
    let sound = tables
        .fields
        .iter()
        .try_for_each(|field| file.value(field.value_rep.0, 0, &mut visits));
    sound.ok_or_else(Fault::damaged)
}

/// Every method gives `None` where the file cannot hold what it claims.
#[derive(Clone, Copy)]
struct Reader<'a> {
    bytes: &'a [u8],
    at: u64,
    minor: u8,
}

impl<'a> Reader<'a> {
    fn sections(self) -> Option<()> {
        let mut contents = self.at(self.at(16).word()?);
        for _ in 0..contents.count(1)? {
            let name = contents.take(16)?.split(|&byte| byte == 0).next()?;
            let mut section = self.at(contents.word()?);
            contents.word()?;
            let (counts, blocks) = match name {
                b"STRINGS" => (1, 0),
                b"TOKENS" => (2, 1),
                b"FIELDSETS" => (1, 1),
                b"FIELDS" => (1, 2),
                b"PATHS" => (2, 3),
                b"SPECS" => (1, 3),
                _ => (0, 0),
            };
            (0..counts).try_for_each(|_| section.count(MAX_ITEMS_PER_BYTE).map(drop))?;
            (0..blocks).try_for_each(|_| section.list(1))?;
        }
        Some(())
    }

    fn value(self, representation: u64, depth: usize, visits: &mut usize) -> Option<()> {
        *visits = visits.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let kind = (representation >> 48) as u8;
        let payload = representation & PAYLOAD;
        let mut data = self.at(payload);
        if representation & ARRAY != 0 {
            return if payload == 0 {
                Some(())
            } else {
                data.array(kind, representation & COMPRESSED != 0)
            };
        }
        match kind {
            _ if representation & INLINED != 0 => {
                (kind < 32 || matches!(kind, 42..=44 | 51..=53 | 56 | 57)).then_some(())
            }
            // A dictionary: each entry is a key and the way to its value.
            31 => (0..data.count(1)?).try_for_each(|_| {
                data.take(4)?;
                data.jump()?;
                self.value(data.word()?, depth + 1, visits)
            }),
            // Edits of a list: a bit in the first byte for each list that follows.
            32..=34 | 36..=39 | 54 => {
                let lists = (data.take(1)?.first()? >> 1).count_ones();
                (0..lists).try_for_each(|_| data.list(if matches!(kind, 37 | 39) { 8 } else { 4 }))
            }
            35 | 55 => (0..(data.take(1)?.first()? >> 1).count_ones())
                .try_for_each(|_| data.arcs(kind, depth, visits)),
            // Vectors and maps.
            40 | 41 | 45 | 48..=50 | 58 => data.count(1).map(drop),
            // Time samples: the times, and then a value for each.
            46 => {
                data.jump()?;
                self.value(data.word()?, depth + 1, visits)?;
                data.jump()?;
                (0..data.count(1)?).try_for_each(|_| self.value(data.word()?, depth + 1, visits))
            }
            _ => Some(()),
        }
    }

    /// A list of references, of `kind` 35, or of payloads.
    fn arcs(&mut self, kind: u8, depth: usize, visits: &mut usize) -> Option<()> {
        for _ in 0..self.count(1)? {
            self.take(if kind == 35 || self.minor >= 8 { 24 } else { 8 })?;
            for _ in 0..if kind == 35 { self.count(1)? } else { 0 } {
                self.take(4)?;
                self.jump()?;
                let representation = self.word()?;
                self.value(representation, depth + 1, visits)?;
            }
        }
        Some(())
    }

    fn array(&mut self, kind: u8, is_compressed: bool) -> Option<()> {
        if self.minor < 5 {
            self.take(4)?;
        }
        let count = if self.minor < 7 {
            self.half_word()?
        } else {
            self.word()?
        };
        if !is_compressed {
            return self.take(count).map(drop);
        }
        // Floats are coded as integers, or as indices into a table.
        if matches!(kind, 7..=9 | 56) && self.take(1)? == b"t" {
            let entries = self.half_word()?;
            self.take(entries * if kind == 56 { 8 } else { 2 << (kind - 7) })?;
        }
        let length = self.count(1)?;
        (count <= length * MAX_ITEMS_PER_BYTE).then_some(())
    }

    fn at(self, at: u64) -> Reader<'a> {
        Reader { at, ..self }
    }

    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        let taken = self
            .bytes
            .get(usize::try_from(self.at).ok()?..)?
            .get(..usize::try_from(length).ok()?)?;
        self.at += length;
        Some(taken)
    }

    fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.take(8)?.try_into().ok()?))
    }

    fn half_word(&mut self) -> Option<u64> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?).into())
    }

    fn count(&mut self, items_per_byte: u64) -> Option<u64> {
        let count = self.word()?;
        (count <= (self.bytes.len() as u64 - self.at) * items_per_byte).then_some(count)
    }

    fn list(&mut self, item_bytes: u64) -> Option<()> {
        let count = self.count(1)?;
        self.take(count * item_bytes).map(drop)
    }

    fn jump(&mut self) -> Option<()> {
        self.at = self.at.checked_add_signed(self.word()?.cast_signed())?;
        Some(())
    }
}
