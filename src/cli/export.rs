//! `diorama run --export`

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

#[derive(Clone, Copy)]
enum Format {
    Glb,
    Usda,
    Obj,
    Stl,
}

impl Export {
    pub fn to(path: PathBuf) -> Result<Export, &'static str> {
        let format = match ending(&path).as_str() {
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

    pub fn write(&self, film: &Recording, model: &Model) -> Result<(), Diagnostic> {
        let unfit = |cause| {
            Diagnostic::error(
                Code::File,
                format!("cannot write `{}`: {cause}", self.path.display()),
            )
        };
        write_whole(
            &self.path,
            self.bytes(film, &model.scene.edited).map_err(unfit)?,
        )?;
        if let Some(excerpt) = &film.excerpt {
            console::remark(&format!("{}: {excerpt}\n", self.path.display()));
        }
        Ok(())
    }

    fn bytes(&self, film: &Recording, edited: &[String]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.format {
            Format::Glb => export::glb(film, &mut bytes)?,
            Format::Usda => bytes = export::usd(film, edited).into_bytes(),
            Format::Obj => export::obj(film, &mut bytes)?,
            Format::Stl => export::stl(film, &mut bytes)?,
        }
        Ok(bytes)
    }
}

fn ending(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}
