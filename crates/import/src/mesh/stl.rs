//! STL, as text or binary. The order of a facet's corners says which way it faces; its stated normal is not used.

use diorama_geometry::Mesh;
use glam::DVec3;

use super::MeshError;
use super::weld::Welder;
use super::words::{Words, coordinate, is_binary, quoted, text};

/// 80 bytes of anything, and the number of triangles.
const HEADER: usize = 84;
/// A normal, three corners and two spare bytes.
const RECORD: usize = 50;

/// Many binary files start with `solid` as text does, so their length tells them apart.
pub fn read(bytes: &[u8], unit: f64) -> Result<Mesh, MeshError> {
    let Some(([.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER>() else {
        return if is_binary(bytes) {
            Err(MeshError::damaged("it is cut off in its header"))
        } else {
            written(bytes, unit)
        };
    };
    let stated = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
    let (records, _) = body.as_chunks::<RECORD>();
    let found = records.len();
    if stated == found {
        packed(records, unit)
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
        written(bytes, unit)
    }
}

fn packed(records: &[[u8; RECORD]], unit: f64) -> Result<Mesh, MeshError> {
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

fn written(bytes: &[u8], unit: f64) -> Result<Mesh, MeshError> {
    let text = text(bytes);
    let mut reader = Reader {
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
        .solids()
        .map_err(|error| reader.words.locate(error))?;
    Ok(reader.welder.finish()?)
}

struct Reader<'t> {
    words: Words<'t>,
    welder: Welder,
    corners: Vec<u32>,
    unit: f64,
}

impl<'t> Reader<'t> {
    fn solids(&mut self) -> Result<(), MeshError> {
        while self.words.clone().next().is_some() {
            // In a file of one line, a later `solid` has passed for a part of the name before it.
            if !self.is_at_facet() {
                self.expect(&["solid"])?;
                self.skip_name();
            }
            while self.expect(&["facet", "endsolid"])? == "facet" {
                self.facet()?;
            }
            self.skip_name();
        }
        Ok(())
    }

    /// A name is the rest of the line, unless the facets follow in that line.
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

    fn facet(&mut self) -> Result<(), MeshError> {
        if self.expect(&["normal", "outer"])? == "normal" {
            self.words.nth(2);
            self.expect(&["outer"])?;
        }
        self.expect(&["loop"])?;
        self.corners.clear();
        while self.expect(if self.corners.len() < 3 {
            &["vertex"]
        } else {
            &["endloop", "vertex"]
        })? == "vertex"
        {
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

    fn expect(&mut self, keywords: &[&'static str]) -> Result<&'static str, MeshError> {
        let word = self.word()?;
        keywords
            .iter()
            .copied()
            .find(|keyword| word.eq_ignore_ascii_case(keyword))
            .ok_or_else(|| {
                if self.words.clone().next().is_none() && keywords != ["solid"] {
                    return cut_off();
                }
                MeshError::damaged(format!(
                    "expected `{}`, but found {}",
                    keywords.join("` or `"),
                    quoted(word)
                ))
            })
    }
}

fn cut_off() -> MeshError {
    MeshError::damaged("it is cut off before `endsolid`")
}
