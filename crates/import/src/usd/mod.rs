//! Reads USD stages: text, binary and zipped ones. No module outside this one sees `openusd`.
//!
//! That crate parses and composes the layers. What it gets wrong or leaves out is done here, and each file says why.
//!
//! - Files: `layers` hands them to `openusd`, once `text`, `binary` or `package` has checked them. `open` opens the
//!   stage, and `references` finds the arcs that lead nowhere.
//! - Values: `attribute` resolves them to a `curve` over time, with `value` and `clips`.
//! - Prims: `tree` walks them, with `transform`, `mesh`, `solid`, `instancer`, `light` and `camera`, and `flatten`
//!   lists them. `binding`, `color` and `parts` give them colours. `omissions` warns of what is not read.
//! - Exported stages: [`schema`] is what the writer adds to plain USD, and `digest` recomputes its fingerprints.
//!   [`Edits`] takes another program's edits into a model, and [`changes`] lists them. Both find prims by `named`.

mod attribute;
mod binary;
mod binding;
mod camera;
pub mod changes;
mod clips;
mod color;
mod curve;
mod digest;
mod edits;
mod error;
mod flatten;
mod instancer;
mod layers;
mod light;
mod mesh;
mod named;
mod omissions;
mod open;
mod package;
mod parts;
mod references;
pub mod schema;
mod shaping;
mod solid;
#[cfg(test)]
mod tests;
mod text;
mod transform;
mod tree;
mod value;

use std::collections::HashSet;

use std::path::Path;
use std::sync::mpsc;
use std::thread;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Files;
use diorama_ir::UsdStage;

pub use self::edits::Edits;
use self::error::ReadError;
use self::layers::Layers;
pub use self::light::LightUnits;

/// The size of the largest file in a stage.
const MAX_LAYER_BYTES: u64 = 2 << 30;
/// The most files in a stage.
const MAX_LAYERS: usize = 100_000;
/// The most prims in a stage, with each instance counted.
const MAX_PRIMS: usize = 1_000_000;
/// The deepest nesting of prims, of the brackets in a text layer, and of the values in a binary one.
const MAX_DEPTH: usize = 256;
/// The stack of the reader's thread, on which `openusd` recurses as deep as the prims are nested.
const STACK_BYTES: usize = 256 << 20;

/// The name of the thread on which `openusd` runs. It panics on some damaged files, which [`read`] reports as an error,
/// so a program may keep the panics of this thread quiet.
pub const READER_THREAD: &str = "usd reader";

/// A stage that has been read.
pub struct LoadedStage {
    pub stage: UsdStage,
    /// What Diorama had put into the stage, if it is an export.
    exported: Option<ExportedNames>,
    /// The warnings about what was left out. They have no labels.
    pub warnings: Vec<Diagnostic>,
}

/// The names of all that a stage had when it was exported.
pub struct ExportedNames {
    /// The names of the scene's things.
    pub things: HashSet<String>,
    /// The names of the point instancers. A stage of format 1 does not list them.
    pub instancers: Vec<String>,
}

/// How a stage is to be read.
#[derive(Clone, Copy, Default)]
struct ReadOptions {
    light_units: LightUnits,
    /// Whether the stage is an export, maybe under layers of edits that do not repeat its units.
    is_edited: bool,
}

/// Reads a stage with all the files that it names. An error has no label.
pub fn read(files: &dyn Files, path: &Path) -> Result<LoadedStage, Diagnostic> {
    read_with(files, path, ReadOptions::default())
}

/// Reads a stage as [`read`] does, with its lights in the given units.
pub fn read_with_light_units(
    files: &dyn Files,
    path: &Path,
    light_units: LightUnits,
) -> Result<LoadedStage, Diagnostic> {
    read_with(
        files,
        path,
        ReadOptions {
            light_units,
            ..ReadOptions::default()
        },
    )
}

/// Runs the reader on a thread of its own, for a large stack and to contain its panics, and serves it files from this
/// one.
fn read_with(
    files: &dyn Files,
    path: &Path,
    options: ReadOptions,
) -> Result<LoadedStage, Diagnostic> {
    let (sender, requests) = mpsc::channel();
    let outcome = thread::scope(|scope| {
        let work = move || open::read(&Layers::new(sender), path, options);
        let reader = diorama_base::thread::start(scope, READER_THREAD, STACK_BYTES, work)
            .map_err(|refusal| ReadError::new(refusal.message))?;
        // This ends once the reader has dropped its senders.
        for request in requests {
            request(files);
        }
        reader.join().unwrap_or_else(|_| Err(ReadError::damaged()))
    });
    outcome.map_err(|ReadError { reason, help, .. }| Diagnostic {
        help,
        ..Diagnostic::error(
            Code::File,
            format!("cannot read `{}`: {reason}", path.display()),
        )
    })
}

/// Reads a stage that must have been exported by Diorama.
pub fn read_exported(
    files: &dyn Files,
    path: &Path,
) -> Result<(LoadedStage, ExportedNames), Diagnostic> {
    let mut reading = read_with(
        files,
        path,
        ReadOptions {
            is_edited: true,
            ..ReadOptions::default()
        },
    )?;
    let Some(exported) = reading.exported.take() else {
        let message = format!(
            "`{}` is not a stage that Diorama has exported",
            path.display()
        );
        let help = "edit a stage from `diorama run --export`, in a program that keeps the `diorama:` attributes";
        return Err(Diagnostic::error(Code::File, message).help(help));
    };
    Ok((reading, exported))
}

/// Whether a file's name says that it is a stage.
pub fn is_stage(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["usd", "usda", "usdc", "usdz"]
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}
