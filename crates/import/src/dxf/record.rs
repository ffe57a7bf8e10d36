//! Groups tags into records, each of which starts with the group code 0 and its type.

use glam::{DMat3, DVec3};

use super::tags::{Tag, Tags};
use super::{DxfProblem, MAX_PARTS, Place};

/// The group code after which a record holds another, whose codes are not its own.
const EMBEDDED_OBJECT: i16 = 101;

/// An entity, an entry of a table, or a mark such as `SECTION` or `ENDBLK`.
pub struct Record<'f> {
    pub kind: &'f [u8],
    pub place: Place,
    pub tags: Vec<Tag<'f>>,
}

impl<'f> Record<'f> {
    fn find(&self, code: i16) -> Option<&Tag<'f>> {
        self.tags.iter().find(|tag| tag.code == code)
    }

    /// The text with this code, which is empty if there is none.
    pub fn bytes(&self, code: i16) -> &'f [u8] {
        self.find(code).map_or(b"", Tag::bytes)
    }

    pub fn number(&self, code: i16) -> Result<Option<f64>, DxfProblem> {
        self.find(code).map(Tag::number).transpose()
    }

    pub fn number_or(&self, code: i16, default: f64) -> Result<f64, DxfProblem> {
        Ok(self.number(code)?.unwrap_or(default))
    }

    pub fn required(&self, code: i16) -> Result<f64, DxfProblem> {
        self.number(code)?.ok_or_else(|| {
            let kind = String::from_utf8_lossy(self.kind);
            DxfProblem::damaged(self.place, format!("this {kind} lacks group {code}"))
        })
    }

    /// All numbers with this code.
    pub fn numbers(&self, code: i16) -> Result<Vec<f64>, DxfProblem> {
        let tags = self.tags.iter().filter(|tag| tag.code == code);
        tags.map(Tag::number).collect()
    }

    /// Whether any of these bits is set in its flags.
    pub fn has_flag(&self, bits: i32) -> Result<bool, DxfProblem> {
        Ok(self.number_or(70, 0.0)? as i32 & bits != 0)
    }

    /// The point whose X has this code. Its Z may be left out.
    pub fn point(&self, code: i16) -> Result<DVec3, DxfProblem> {
        Ok(DVec3::new(
            self.required(code)?,
            self.required(code + 10)?,
            self.number_or(code + 20, 0.0)?,
        ))
    }

    pub fn point_or(&self, code: i16, default: DVec3) -> Result<DVec3, DxfProblem> {
        Ok(DVec3::new(
            self.number_or(code, default.x)?,
            self.number_or(code + 10, default.y)?,
            self.number_or(code + 20, default.z)?,
        ))
    }

    /// Each run of its tags that starts with an X, as a record of its own.
    pub fn vertices(&self) -> impl Iterator<Item = Record<'f>> {
        let runs = self.tags.chunk_by(|_, next| next.code != 10);
        runs.filter(|run| run[0].code == 10).map(|run| Record {
            kind: b"vertex",
            place: run[0].place,
            tags: run.to_vec(),
        })
    }

    /// The axes of its object coordinate system (OCS), by the format's "arbitrary axis algorithm".
    /// A CAD program mirrors a flat entity by turning its Z down.
    pub fn axes(&self) -> Result<DMat3, DxfProblem> {
        let z = self.point_or(210, DVec3::Z)?.normalize_or(DVec3::Z);
        let is_near_pole = z.x.abs().max(z.y.abs()) < 1.0 / 64.0;
        let across = if is_near_pole { DVec3::Y } else { DVec3::Z };
        let x = across.cross(z).normalize();
        Ok(DMat3::from_cols(x, z.cross(x), z))
    }
}

/// The reader of a file's records.
pub struct Records<'f> {
    tags: Tags<'f>,
    /// The first tag of the next record.
    next: Option<Tag<'f>>,
}

impl<'f> Records<'f> {
    pub fn new(file: &'f [u8]) -> Result<Records<'f>, DxfProblem> {
        let mut tags = Tags::new(file);
        let next = tags.next_tag()?;
        if next.is_none_or(|tag| tag.code != 0 || tag.bytes() != b"SECTION") {
            let cause = "a DXF file starts with a `SECTION`, but this does not";
            return Err(DxfProblem::damaged(tags.place(), cause));
        }
        Ok(Records { tags, next })
    }

    /// The type of the next record, unless the file ends.
    pub fn peek(&self) -> Option<&'f [u8]> {
        self.next.map(|tag| tag.bytes())
    }

    pub fn next_record(&mut self) -> Result<Record<'f>, DxfProblem> {
        let Some(first) = self.next.take() else {
            let cause = "the file is cut off: it ends with no `EOF`";
            return Err(DxfProblem::damaged(self.tags.place(), cause));
        };
        let mut tags = Vec::new();
        let mut is_embedded = false;
        while let Some(tag) = self.tags.next_tag()? {
            if tag.code == 0 {
                self.next = Some(tag);
                return Ok(Record {
                    kind: first.bytes(),
                    place: first.place,
                    tags,
                });
            }
            is_embedded |= tag.code == EMBEDDED_OBJECT;
            if tags.len() == MAX_PARTS {
                return Err(DxfProblem::too_many(
                    first.place,
                    MAX_PARTS,
                    "values in one entity",
                ));
            } else if !is_embedded {
                tags.push(tag);
            }
        }
        // There is no next one, so this says that the file is cut off.
        self.next_record()
    }
}
