//! Reads STL, as text or binary. The order of a facet's corners says which way it faces; its stated normal is not used.
//!
//! The reader is our own because `stl_io` 0.11 silently drops every solid after the first, and refuses upper case, a
//! nameless `solid`, leading space, a byte order mark and most binary files whose header starts with `solid `.

use diorama_geometry::Mesh;
use glam::DVec3;

use super::MeshError;
use super::weld::Welder;
use super::words::{Words, coordinate, is_binary, quoted, text};

/// The length of a binary file's header: 80 bytes of anything, and the number of triangles.
const HEADER_BYTES: usize = 84;
/// The length of a triangle in a binary file: a normal, three corners and two spare bytes.
const RECORD_BYTES: usize = 50;

/// The mesh in an STL file. `unit` is the length of 1 in the file, in metres.
///
/// Many binary files start with `solid` as text does, so their length tells them apart.
pub fn read(bytes: &[u8], unit: f64) -> Result<Mesh, MeshError> {
    let Some(([.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return if is_binary(bytes) {
            Err(MeshError::damaged("it is cut off in its header"))
        } else {
            read_text(bytes, unit)
        };
    };
    let stated = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
    let (records, _) = body.as_chunks::<RECORD_BYTES>();
    let found = records.len();
    if stated == found {
        read_binary(records, unit)
    } else if is_binary(bytes) {
        let cause = if stated > found {
            "it is cut off, or its count is false"
        } else {
            "its count is false"
        };
        Err(MeshError::damaged(format!(
            "{cause}: the header says {stated} triangles, but there is room for {found}"
        )))
    } else {
        read_text(bytes, unit)
    }
}

fn read_binary(records: &[[u8; RECORD_BYTES]], unit: f64) -> Result<Mesh, MeshError> {
    let mut welder = Welder::for_triangles(records.len())?;
    for (index, record) in records.iter().enumerate() {
        let numbers = record.as_chunks().0;
        let corner = |first: usize| {
            DVec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[first + axis]).into()))
        };
        let corners = [3, 6, 9].map(|first| corner(first) * unit);
        welder
            .triangle(corners)
            .map_err(|flaw| MeshError::from(flaw).at(format_args!("triangle {}", index + 1)))?;
    }
    Ok(welder.finish()?)
}

fn read_text(bytes: &[u8], unit: f64) -> Result<Mesh, MeshError> {
    let text = text(bytes);
    let mut reader = TextParser {
        words: Words::new(&text),
        welder: Welder::default(),
        corners: Vec::new(),
        unit,
    };
    match reader.words.clone().next() {
        None => return Err(MeshError::damaged("it is empty")),
        Some(word) if word.eq_ignore_ascii_case("solid") => {}
        Some(word) => {
            return Err(MeshError::damaged(format!(
                "it is not STL: it starts with {}, not `solid`",
                quoted(word)
            )));
        }
    }
    reader
        .read_solids()
        .map_err(|error| reader.words.locate(error))?;
    Ok(reader.welder.finish()?)
}

/// A recursive-descent parser of text STL.
struct TextParser<'t> {
    words: Words<'t>,
    welder: Welder,
    /// The corners of the current facet, as indices from the welder.
    corners: Vec<u32>,
    unit: f64,
}

impl<'t> TextParser<'t> {
    fn read_solids(&mut self) -> Result<(), MeshError> {
        while self.words.clone().next().is_some() {
            // In a file of one line, a later `solid` has passed for a part of the name before it.
            if !self.is_at_facet() {
                self.expect(&["solid"])?;
                self.skip_name();
            }
            while self.expect(&["facet", "endsolid"])? == "facet" {
                self.read_facet()?;
            }
            self.skip_name();
        }
        Ok(())
    }

    /// Skips the name of a solid, which is the rest of the line unless the facets follow in that line.
    fn skip_name(&mut self) {
        while !self.is_at_facet() && self.words.next_in_line().is_some() {}
    }

    fn is_at_facet(&self) -> bool {
        let mut ahead = self.words.clone();
        ["facet", "normal"].iter().all(|wanted| {
            ahead
                .next()
                .is_some_and(|word| word.eq_ignore_ascii_case(wanted))
        })
    }

    /// Reads what follows the word `facet`. It may lack its normal, and have more than three corners.
    fn read_facet(&mut self) -> Result<(), MeshError> {
        if self.expect(&["normal", "outer"])? == "normal" {
            // Skips the three numbers of the normal.
            self.words.nth(2);
            self.expect(&["outer"])?;
        }
        self.expect(&["loop"])?;
        self.corners.clear();
        loop {
            let keywords: &[&str] = if self.corners.len() < 3 {
                &["vertex"]
            } else {
                &["endloop", "vertex"]
            };
            if self.expect(keywords)? == "endloop" {
                break;
            }
            let point = DVec3::new(
                coordinate(self.word()?)?,
                coordinate(self.word()?)?,
                coordinate(self.word()?)?,
            );
            self.corners.push(self.welder.point(point * self.unit)?);
        }
        self.expect(&["endfacet"])?;
        Ok(self.welder.face(&self.corners)?)
    }

    fn word(&mut self) -> Result<&'t str, MeshError> {
        self.words.next().ok_or_else(cut_off)
    }

    /// Reads a word that must be one of `keywords`, in either letter case, and says which it is.
    fn expect(&mut self, keywords: &[&'static str]) -> Result<&'static str, MeshError> {
        let word = self.word()?;
        if let Some(keyword) = keywords
            .iter()
            .find(|keyword| word.eq_ignore_ascii_case(keyword))
        {
            return Ok(keyword);
        }
        let is_last_word = self.words.clone().next().is_none();
        let is_inside_solid = keywords != ["solid"];
        if is_last_word && is_inside_solid {
            return Err(cut_off());
        }
        Err(MeshError::damaged(format!(
            "expected `{}`, but found {}",
            keywords.join("` or `"),
            quoted(word)
        )))
    }
}

fn cut_off() -> MeshError {
    MeshError::damaged("it is cut off before `endsolid`")
}
