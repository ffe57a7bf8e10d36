//! Reads Wavefront OBJ: the vertices and faces of all its objects and groups.
//!
//! The reader is our own because `tobj` 4 accepts NaN, loads a file that is no OBJ as an empty mesh, loses a vertex in
//! the first line after a byte order mark, and cuts concave faces into fans, which is wrong.

use diorama_geometry::{GeometryError, MAX_TRIANGLES, Mesh, triangulate};
use glam::DVec3;

use super::MeshError;
use super::words::{Words, coordinate, is_binary, quoted, text};

/// The statements of the format that add no surface: materials, groups, lines and curves.
const IGNORED_STATEMENTS: &[&str] = &[
    "vt",
    "vn",
    "s",
    "g",
    "o",
    "usemtl",
    "mtllib",
    "l",
    "p",
    "vp",
    "mg",
    "cstype",
    "deg",
    "bmat",
    "step",
    "curv",
    "curv2",
    "parm",
    "trim",
    "hole",
    "scrv",
    "sp",
    "end",
    "con",
    "bevel",
    "c_interp",
    "d_interp",
    "lod",
    "usemap",
    "maplib",
    "shadow_obj",
    "trace_obj",
    "ctech",
    "stech",
];

/// The statements of a material file, and the vertex colours that some programs add. They bear only on the look.
const MATERIAL_STATEMENTS: &[&str] = &[
    "vc", "newmtl", "Ka", "Kd", "Ks", "Ke", "Ns", "Ni", "Tr", "Tf", "d", "illum", "bump",
];

/// The mesh in an OBJ file. `unit` is the length of 1 in the file, in metres.
pub fn read(bytes: &[u8], unit: f64) -> Result<Mesh, MeshError> {
    if is_binary(bytes) {
        return Err(MeshError::new(
            "it is a binary file, not Wavefront OBJ",
            "export it as Wavefront OBJ",
        ));
    }
    let text = text(bytes);
    let mut reader = ObjParser {
        words: Words::new(&text),
        unit,
        points: Vec::new(),
        corners: Vec::new(),
        faces: Vec::new(),
    };
    reader
        .read_statements()
        .map_err(|error| reader.words.locate(error))?;
    // Faces are triangulated only now, as one may come before its vertices.
    let ObjParser {
        points,
        corners,
        faces,
        ..
    } = reader;
    let mut triangles = Vec::new();
    let mut start = 0;
    for Face { end, words } in faces {
        triangulate(&points, &corners[start..end], &mut triangles).map_err(|flaw| match flaw {
            GeometryError::NoSuchPoint { index, points } => {
                words.locate(no_vertex(i64::from(index) + 1, points))
            }
            flaw => words.locate(flaw),
        })?;
        start = end;
    }
    Ok(Mesh::new(points, triangles)?)
}

/// The state of one pass over the statements of a file.
struct ObjParser<'t> {
    words: Words<'t>,
    unit: f64,
    points: Vec<DVec3>,
    /// The index in `points` of each corner of each face.
    corners: Vec<u32>,
    faces: Vec<Face<'t>>,
}

/// A face that is yet to be triangulated.
struct Face<'t> {
    /// The index in [`ObjParser::corners`] after its last corner.
    end: usize,
    /// Its place in the text, for an error.
    words: Words<'t>,
}

impl<'t> ObjParser<'t> {
    /// Reads the whole file.
    fn read_statements(&mut self) -> Result<(), MeshError> {
        while let Some(word) = self.words.next() {
            // Files that were joined have a byte order mark in the middle.
            match word.trim_start_matches('\u{feff}') {
                "v" | "V" => self.read_vertex()?,
                "f" | "F" | "fo" => self.read_face()?,
                word if word.starts_with('#') => {}
                word if word.is_empty() || is_ignored(word) => {
                    while self.next_argument().is_some() {}
                }
                "surf" => {
                    return Err(MeshError::new(
                        "it has a free-form surface",
                        "export it as a polygon mesh",
                    ));
                }
                word => {
                    return Err(MeshError::damaged(format!(
                        "{} is not a statement of OBJ",
                        quoted(word)
                    )));
                }
            }
            self.words.skip_line();
        }
        Ok(())
    }

    /// The next word of a statement, which ends at a comment, and goes on in the next line after a backslash.
    fn next_argument(&mut self) -> Option<&'t str> {
        loop {
            let mut word = self.words.next_in_line()?;
            if let Some((before, _)) = word.split_once('#') {
                self.words.skip_line();
                return Some(before).filter(|before| !before.is_empty());
            }
            if let Some(before) = word.strip_suffix('\\')
                && self.words.join_next_line()
            {
                word = before;
            }
            if !word.is_empty() {
                return Some(word);
            }
        }
    }

    /// Reads the arguments of `v`. A weight or a colour may follow the coordinates. Neither is used, so they need not
    /// be finite.
    fn read_vertex(&mut self) -> Result<(), MeshError> {
        let mut point = DVec3::ZERO;
        let mut count = 0;
        while let Some(word) = self.next_argument() {
            if count < 3 {
                point[count] = coordinate(word)? * self.unit;
            } else if !is_like_a_number(word) {
                return Err(MeshError::damaged(format!(
                    "{} is not a number",
                    quoted(word)
                )));
            }
            count += 1;
        }
        if count < 3 {
            return Err(MeshError::damaged(format!(
                "a vertex needs 3 numbers, but this has {count}"
            )));
        }
        self.points.push(point);
        Ok(())
    }

    /// Reads the corners of `f`, each as `vertex/texture/normal`. A negative vertex counts back from the latest one.
    fn read_face(&mut self) -> Result<(), MeshError> {
        let start = self.corners.len();
        let vertices_so_far = self.points.len();
        let mut parts_of_first_corner = None;
        while let Some(word) = self.next_argument() {
            let mut parts = word.split('/');
            let number = parts.next().and_then(|number| number.parse::<i64>().ok());
            let number = number.ok_or_else(|| {
                MeshError::damaged(format!("{} is not a vertex number", quoted(word)))
            })?;
            let index = if number < 0 {
                number + vertices_so_far as i64
            } else {
                number - 1
            };
            self.corners
                .push(u32::try_from(index).map_err(|_| no_vertex(number, vertices_so_far))?);
            // The format has no end mark, but a last corner that lacks the parts of the others gives a cut away.
            let given = parts.filter(|part| !part.is_empty()).count();
            let expected = *parts_of_first_corner.get_or_insert(given);
            if given < expected && self.words.is_at_end() {
                return Err(MeshError::damaged("it is cut off in a face"));
            }
        }
        let count = self.corners.len() - start;
        if count < 3 {
            return Err(MeshError::damaged(format!(
                "a face needs 3 vertices, but this has {count}"
            )));
        }
        self.faces.push(Face {
            end: self.corners.len(),
            words: self.words.clone(),
        });
        // A face of n corners gives n − 2 triangles.
        if self.corners.len() - 2 * self.faces.len() > MAX_TRIANGLES {
            return Err(GeometryError::TooManyTriangles.into());
        }
        Ok(())
    }
}

fn is_ignored(statement: &str) -> bool {
    statement.starts_with("map_")
        || IGNORED_STATEMENTS
            .iter()
            .chain(MATERIAL_STATEMENTS)
            .any(|vertices_so_far| statement.eq_ignore_ascii_case(vertices_so_far))
}

/// Whether a word starts as C libraries print a number, such as `-nan(ind)`. A second statement in the line does not.
fn is_like_a_number(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['+', '-']).to_ascii_lowercase();
    unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        || ["nan", "inf"].iter().any(|name| unsigned.starts_with(name))
}

fn no_vertex(number: i64, count: usize) -> MeshError {
    MeshError::damaged(format!(
        "a face uses vertex {number}, but there are {count}, numbered from 1"
    ))
}
