//! `diorama run --export`: writes a recording for other 3D programs.

use std::io;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::Model;
use diorama_replay::Recording;
use diorama_replay::export;

use super::console;
use super::files::write_whole;

/// A file to export to, in the format that its ending names.
#[derive(Clone)]
pub struct Export {
    pub path: PathBuf,
    format: Format,
}

/// The file formats that can be exported.
#[derive(Clone, Copy)]
enum Format {
    Glb,
    Usda,
    Obj,
    Stl,
}

impl Export {
    /// Chooses the format by the file's extension, or says which to use instead.
    pub fn to(path: PathBuf) -> Result<Export, &'static str> {
        let format = match lowercase_extension(&path).as_str() {
            "glb" => Format::Glb,
            "usda" => Format::Usda,
            "obj" => Format::Obj,
            "stl" => Format::Stl,
            "gltf" => return Err("glTF is written in its binary form, so end the name in `.glb`"),
            "usd" | "usdc" | "usdz" => {
                return Err("USD is written as text, so end the name in `.usda`");
            }
            "flow" | "scene" => {
                return Err(
                    "that is the name of a model; end it in `.glb`, `.usda`, `.obj` or `.stl`",
                );
            }
            _ => return Err("the name must end in `.glb`, `.usda`, `.obj` or `.stl`"),
        };
        Ok(Export { path, format })
    }

    pub fn write(&self, recording: &Recording, model: &Model) -> Result<(), Diagnostic> {
        let bytes = self
            .bytes(recording, &model.scene.edited)
            .map_err(|cause| {
                let message = format!("cannot write `{}`: {cause}", self.path.display());
                Diagnostic::error(Code::File, message)
            })?;
        write_whole(&self.path, bytes)?;
        if let Some(excerpt) = &recording.excerpt {
            console::print_to_stderr(&format!("{}: {excerpt}\n", self.path.display()));
        }
        Ok(())
    }

    fn bytes(&self, recording: &Recording, edited: &[String]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.format {
            Format::Glb => export::glb(recording, &mut bytes)?,
            Format::Usda => bytes = export::usd(recording, edited).into_bytes(),
            Format::Obj => export::obj(recording, &mut bytes)?,
            Format::Stl => export::stl(recording, &mut bytes)?,
        }
        Ok(bytes)
    }
}

fn lowercase_extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}
