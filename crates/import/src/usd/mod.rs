//! USD stages: text, binary and zipped ones are read, and text is written. No other module sees `openusd`.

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
mod flatten;
mod instancer;
mod layers;
mod light;
mod losses;
mod mesh;
mod named;
mod open;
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

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{FileError, Files};
use diorama_ir::UsdStage;

pub use self::edits::Edits;
use self::layers::Layers;
pub use self::light::LightUnits;
use self::schema::{
    DIGEST, FORMAT, FORMAT_KEY, LIGHT_UNITS, LOOK, LUMENS, MOTION, NAME, NAMES, OWN_SHAPE, SWARMS,
};

const MAX_LAYER_BYTES: u64 = 2 << 30;
const MAX_LAYERS: usize = 100_000;
const MAX_PRIMS: usize = 1_000_000;
/// Of prims, and of the brackets in a text.
const MAX_DEPTH: usize = 256;
const STACK_BYTES: usize = 256 << 20;

/// The name of the thread on which `openusd` runs. It panics on some damaged files, which [`read`] reports as an error,
/// so a program may keep the panics of this thread quiet.
pub const READER_THREAD: &str = "usd reader";

pub struct Reading {
    pub stage: UsdStage,
    exported: Option<Exported>,
    /// What was left out. They have no labels.
    pub warnings: Vec<Diagnostic>,
}

/// The names of all that a stage had when it was exported.
pub struct Exported {
    pub things: HashSet<String>,
    /// The point instancers. A stage of format 1 does not list them.
    pub swarms: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Options {
    light_units: LightUnits,
    /// Whether the stage is an export, maybe under layers of edits that do not repeat its units.
    is_edited: bool,
}

/// Reads a stage with all the files that it names. An error has no label.
pub fn read(files: &dyn Files, path: &Path) -> Result<Reading, Diagnostic> {
    read_with(files, path, Options::default())
}

/// The same, for lights in other units than USD's own.
pub fn read_in(
    files: &dyn Files,
    path: &Path,
    light_units: LightUnits,
) -> Result<Reading, Diagnostic> {
    read_with(
        files,
        path,
        Options {
            light_units,
            ..Options::default()
        },
    )
}

fn read_with(files: &dyn Files, path: &Path, options: Options) -> Result<Reading, Diagnostic> {
    let (errands, asked) = mpsc::channel();
    let outcome = thread::scope(|scope| {
        let work = move || open::read(&Layers::new(errands), path, options);
        let reader = diorama_base::thread::start(scope, READER_THREAD, STACK_BYTES, work)
            .map_err(|refusal| Fault::new(refusal.message))?;
        for errand in asked {
            errand(files);
        }
        reader.join().unwrap_or_else(|_| Err(Fault::damaged()))
    });
    outcome.map_err(|Fault { reason, help }| Diagnostic {
        help,
        ..Diagnostic::error(
            Code::File,
            format!("cannot read `{}`: {reason}", path.display()),
        )
    })
}

/// Reads a stage that must have been exported by Diorama.
pub fn read_exported(files: &dyn Files, path: &Path) -> Result<(Reading, Exported), Diagnostic> {
    let mut reading = read_with(
        files,
        path,
        Options {
            is_edited: true,
            ..Options::default()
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

/// Why a stage cannot be read, as a clause that can follow "cannot read `path`: ".
#[derive(Clone, Debug)]
struct Fault {
    reason: String,
    help: Option<String>,
}

impl Fault {
    fn new(reason: impl Into<String>) -> Fault {
        Fault {
            reason: reason.into(),
            help: None,
        }
    }

    fn damaged() -> Fault {
        Fault::new("it is cut off or damaged").help("save or copy it again")
    }

    fn too_many_prims() -> Fault {
        Fault::new(format!(
            "a stage may have at most {} million prims, instances included",
            MAX_PRIMS / 1_000_000
        ))
    }

    /// What `openusd` says, with its causes.
    fn of_library(error: impl Display) -> Fault {
        Fault::new(format!("{error:#}"))
    }

    fn help(self, help: &str) -> Fault {
        Fault {
            help: Some(help.to_owned()),
            ..self
        }
    }

    fn within(self, place: &str) -> Fault {
        Fault {
            reason: format!("{place}: {}", self.reason),
            ..self
        }
    }
}

impl From<FileError> for Fault {
    fn from(error: FileError) -> Fault {
        Fault {
            reason: error.to_string(),
            help: error.help().map(str::to_owned),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Fault {
        FileError::from(error).into()
    }
}
