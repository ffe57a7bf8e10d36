//! Reads the sections of a file into layers, blocks and entities.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use glam::DVec3;
use indexmap::IndexMap;

use super::insert::Insert;
use super::outline::Outline;
use super::record::{Record, Records};
use super::tags::shown;
use super::{DxfProblem, MAX_ENTITIES, MAX_PARTS, Place, names};

/// The types of entity that only label, fill or frame what others draw.
const ANNOTATIONS: &[&str] = &[
    "ACAD_TABLE",
    "ARC_DIMENSION",
    "ATTDEF",
    "ATTRIB",
    "DIMENSION",
    "HATCH",
    "IMAGE",
    "LARGE_RADIAL_DIMENSION",
    "LEADER",
    "LIGHT",
    "MLEADER",
    "MTEXT",
    "MULTILEADER",
    "OLE2FRAME",
    "POINT",
    "RAY",
    "SEQEND",
    "SOLID",
    "TEXT",
    "TOLERANCE",
    "VIEWPORT",
    "WIPEOUT",
    "XLINE",
];

/// A drawing as its file has it: in its own units, and with each block once.
pub struct Document {
    /// The `$INSUNITS` of the header, or 0.
    pub(super) unit_code: i32,
    /// The layers by the keys of their names.
    pub(super) layers: IndexMap<String, Layer>,
    /// The blocks by the keys of their names.
    pub(super) blocks: IndexMap<String, Block>,
    /// The entities of the model space.
    pub(super) entities: Vec<Entity>,
}

/// The number of the layer `0`, whose entities in a block take the layer of its insert.
pub const LAYER_ZERO: usize = 0;

pub struct Layer {
    pub name: String,
    pub is_off: bool,
    /// Freezing a layer also hides all that is in the blocks which are inserted on it.
    pub is_frozen: bool,
}

pub struct Block {
    /// The point that an insert places.
    pub base: DVec3,
    pub entities: Vec<Entity>,
    /// Whether it stands for another file (an xref).
    pub is_external: bool,
}

pub struct Entity {
    pub place: Place,
    /// Its number among the layers.
    pub layer: usize,
    pub content: Content,
}

pub enum Content {
    Outline(Outline),
    Insert(Box<Insert>),
    /// Geometry that is not read, with what a message calls it.
    Omitted(String),
}

impl Document {
    /// Reads the bytes of a DXF file.
    pub fn read(bytes: &[u8]) -> Result<Document, DxfProblem> {
        if bytes.starts_with(b"AC10") {
            return Err(DxfProblem::new(
                "this file is DWG, but `drawing` reads DXF",
                "save it as DXF",
            ));
        }
        match Encoding::for_bom(bytes) {
            Some((encoding, _)) => Reader::read(encoding.decode(bytes).0.as_bytes(), Some(UTF_8)),
            None => Reader::read(bytes, None),
        }
    }
}

struct Reader<'f> {
    records: Records<'f>,
    document: Document,
    /// The encoding of names, once a byte order mark or the header has told it.
    encoding: Option<&'static Encoding>,
    /// How many entities, layers and blocks there are.
    count: usize,
}

impl<'f> Reader<'f> {
    fn read(bytes: &'f [u8], encoding: Option<&'static Encoding>) -> Result<Document, DxfProblem> {
        let mut reader = Reader {
            records: Records::new(bytes)?,
            document: Document {
                unit_code: 0,
                layers: IndexMap::new(),
                blocks: IndexMap::new(),
                entities: Vec::new(),
            },
            encoding,
            count: 0,
        };
        reader.layer(b"0", Place::Line(1))?;
        while reader.records.peek() != Some(b"EOF") {
            reader.section()?;
        }
        Ok(reader.document)
    }

    fn section(&mut self) -> Result<(), DxfProblem> {
        let section = self.records.next_record()?;
        if section.kind != b"SECTION" {
            return Err(misplaced(&section));
        }
        let name = section.bytes(2);
        if name == b"HEADER" {
            self.header(&section)?;
        }
        while let Some(record) = self.next_before(b"ENDSEC")? {
            match (name, record.kind) {
                (b"TABLES", b"LAYER") => self.layer_entry(&record)?,
                (b"BLOCKS", b"BLOCK") => self.block(&record)?,
                (b"BLOCKS", _) => return Err(misplaced(&record)),
                (b"ENTITIES", _) => {
                    let entity = self.entity(&record)?;
                    let is_on_paper = record.number_or(67, 0.0)? != 0.0;
                    self.document
                        .entities
                        .extend(entity.filter(|_| !is_on_paper));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The next record, or `None` if that is the mark which ends this section or block.
    fn next_before(&mut self, end: &[u8]) -> Result<Option<Record<'f>>, DxfProblem> {
        let record = self.records.next_record()?;
        match record.kind {
            kind if kind == end => Ok(None),
            b"SECTION" | b"ENDSEC" => Err(misplaced(&record)),
            _ => Ok(Some(record)),
        }
    }

    fn header(&mut self, header: &Record) -> Result<(), DxfProblem> {
        let variable = |name: &[u8]| {
            let mut pairs = header.tags.windows(2);
            let pair = pairs.find(|pair| pair[0].code == 9 && pair[0].bytes() == name)?;
            Some(pair[1])
        };
        if let Some(units) = variable(b"$INSUNITS") {
            self.document.unit_code = units.number()? as i32;
        }
        // From AutoCAD 2007 on, files are UTF-8, whichever code page they name.
        let is_unicode =
            variable(b"$ACADVER").is_some_and(|tag| tag.bytes() >= b"AC1021".as_slice());
        let code_page = variable(b"$DWGCODEPAGE").map(|tag| names::code_page(tag.bytes()));
        self.encoding = self.encoding.or(is_unicode.then_some(UTF_8)).or(code_page);
        Ok(())
    }

    fn name(&self, bytes: &[u8]) -> String {
        names::decode(bytes, self.encoding.unwrap_or(WINDOWS_1252))
    }

    fn count_one(&mut self, place: Place) -> Result<(), DxfProblem> {
        self.count += 1;
        if self.count > MAX_ENTITIES {
            return Err(DxfProblem::too_many(
                place,
                MAX_ENTITIES,
                "entities, layers and blocks",
            ));
        }
        Ok(())
    }

    /// The number of a layer. One that the table of layers lacks is added.
    fn layer(&mut self, name: &[u8], place: Place) -> Result<usize, DxfProblem> {
        let name = self.name(if name.is_empty() { b"0" } else { name });
        let key = names::key(&name);
        if let Some(number) = self.document.layers.get_index_of(&key) {
            return Ok(number);
        }
        self.count_one(place)?;
        let layer = Layer {
            name,
            is_off: false,
            is_frozen: false,
        };
        Ok(self.document.layers.insert_full(key, layer).0)
    }

    fn layer_entry(&mut self, entry: &Record) -> Result<(), DxfProblem> {
        let number = self.layer(entry.bytes(2), entry.place)?;
        let layer = &mut self.document.layers[number];
        // A negative colour switches it off.
        layer.is_off = entry.number_or(62, 0.0)? < 0.0;
        layer.is_frozen = entry.has_flag(1)?;
        Ok(())
    }

    fn block(&mut self, start: &Record) -> Result<(), DxfProblem> {
        self.count_one(start.place)?;
        let mut entities = Vec::new();
        while let Some(record) = self.next_before(b"ENDBLK")? {
            entities.extend(self.entity(&record)?);
        }
        let block = Block {
            base: start.point_or(10, DVec3::ZERO)?,
            entities,
            is_external: start.has_flag(4 | 8)?,
        };
        let key = names::key(&self.name(start.bytes(2)));
        self.document.blocks.insert(key, block);
        Ok(())
    }

    /// The entity that starts with this record, unless it is an annotation or invisible.
    fn entity(&mut self, record: &Record) -> Result<Option<Entity>, DxfProblem> {
        let layer = self.layer(record.bytes(8), record.place)?;
        let omitted = |name: &str| Content::Omitted(name.to_owned());
        let content = match record.kind {
            b"LINE" => Content::Outline(Outline::line(record)?),
            b"LWPOLYLINE" => Content::Outline(Outline::light_polyline(record)?),
            b"POLYLINE" => {
                let outline = Outline::polyline(record, self.vertices())?;
                outline.map_or_else(|| omitted("`POLYLINE` mesh"), Content::Outline)
            }
            b"CIRCLE" | b"ARC" => Content::Outline(Outline::arc(record)?),
            b"ELLIPSE" => Content::Outline(Outline::ellipse(record)?),
            b"SPLINE" => Outline::spline(record)?.map_or_else(
                || omitted("`SPLINE` with no control points"),
                Content::Outline,
            ),
            b"INSERT" => {
                let insert = Insert::read(record, self.name(record.bytes(2)))?;
                Content::Insert(Box::new(insert))
            }
            b"VERTEX" | b"BLOCK" | b"ENDBLK" => return Err(misplaced(record)),
            kind if ANNOTATIONS.iter().any(|known| known.as_bytes() == kind) => return Ok(None),
            kind => Content::Omitted(shown(kind)),
        };
        self.count_one(record.place)?;
        let is_visible = record.number_or(60, 0.0)? == 0.0;
        Ok(is_visible.then_some(Entity {
            place: record.place,
            layer,
            content,
        }))
    }

    /// The records of the vertices that follow a `POLYLINE`.
    fn vertices(&mut self) -> impl Iterator<Item = Result<Record<'f>, DxfProblem>> {
        (0..).map_while(|count: usize| {
            self.records.peek().filter(|kind| *kind == b"VERTEX")?;
            Some(self.records.next_record().and_then(|vertex| match count {
                ..MAX_PARTS => Ok(vertex),
                _ => Err(DxfProblem::too_many(vertex.place, MAX_PARTS, "points")),
            }))
        })
    }
}

fn misplaced(record: &Record) -> DxfProblem {
    let cause = format!("{} does not belong here", shown(record.kind));
    DxfProblem::damaged(record.place, cause)
}
