//! Reads the triangles of STL, OBJ and glTF files.
//!
//! `stl`, `obj` and `gltf` each read one format. `words` splits the two text formats into words, and `weld` joins the
//! corners that STL and glTF repeat.

mod gltf;
mod obj;
mod stl;
#[cfg(test)]
mod tests;
mod weld;
mod words;

use std::path::Path;

use diorama_base::source::{FileError, Files};
use diorama_geometry::{GeometryError, Mesh};

/// The largest mesh file, in bytes. A binary STL with the most triangles fits.
const MAX_BYTES: u64 = 1 << 30;

/// Why a file gave no mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MeshError {
    /// The cause. In an error from [`read`], it names the file.
    pub message: String,
    /// What to try.
    pub help: Option<&'static str>,
}

/// The mesh in a file, in metres and with Z up. `unit` is the length of 1 in the file, which glTF knows to be a metre.
pub fn read(files: &dyn Files, path: &Path, unit: Option<f64>) -> Result<Mesh, MeshError> {
    read_by_extension(files, path, unit).map_err(|error| MeshError {
        message: format!("cannot read `{}`: {}", path.display(), error.message),
        ..error
    })
}

/// Chooses the reader by the file's extension.
fn read_by_extension(files: &dyn Files, path: &Path, unit: Option<f64>) -> Result<Mesh, MeshError> {
    let bytes = || files.read(path, MAX_BYTES);
    let ending = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_uppercase();
    match (ending.as_str(), unit) {
        ("STL", Some(unit)) => stl::read(&bytes()?, unit),
        ("OBJ", Some(unit)) => obj::read(&bytes()?, unit),
        ("GLTF" | "GLB", _) => gltf::read(&bytes()?, unit.unwrap_or(1.0), files, path),
        ("STL" | "OBJ", None) => Err(MeshError::new(
            format!("an {ending} file does not say what unit its numbers have"),
            "add `unit: 1 mm`, or the unit that it was drawn in",
        )),

        _ => Err(MeshError::new(
            "its name does not end in .stl, .obj, .gltf, .glb, .usd, .usda, .usdc or .usdz",
            "export it in one of these formats",
        )),
    }
}

impl MeshError {
    fn new(message: impl Into<String>, help: &'static str) -> MeshError {
        MeshError {
            message: message.into(),
            help: Some(help),
        }
    }

    /// An error in a file that breaks the rules of its format.
    fn damaged(message: impl Into<String>) -> MeshError {
        MeshError::new(message, "copy or export the file again")
    }

    /// Puts the place in the file, such as `line 7`, before the message.
    fn at(self, place: impl std::fmt::Display) -> MeshError {
        MeshError {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }
}

impl From<GeometryError> for MeshError {
    fn from(flaw: GeometryError) -> MeshError {
        MeshError {
            message: flaw.to_string(),
            help: flaw
                .help()
                .or(Some("export the file again, with its faces")),
        }
    }
}

impl From<FileError> for MeshError {
    fn from(error: FileError) -> MeshError {
        let is_large = matches!(error, FileError::TooLarge { .. });
        let help = if is_large {
            Some("use a coarser mesh, or a binary format")
        } else {
            error.help()
        };
        MeshError {
            message: error.to_string(),
            help,
        }
    }
}
