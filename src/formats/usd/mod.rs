//! USD stages: text, binary and zipped ones are read, and text is written. No other module sees `openusd`.

mod attribute;
mod binary;
pub mod changes;
mod color;
mod edits;
mod flatten;
mod instancer;
mod layers;
mod light;
mod named;
mod references;
mod solid;
#[cfg(test)]
mod tests;
mod text;
mod transform;
mod tree;
mod warp;
mod write;

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::{Once, mpsc};
use std::{panic, thread};

pub use self::edits::Edits;
use self::layers::Layers;
pub use self::write::write;
use crate::diagnostic::Diagnostic;
use crate::ir::Stage;
use crate::source::{FileError, Files};

/// The version of what an exported stage holds beside plain USD.
const FORMAT: i64 = 1;
/// The key of [`FORMAT`] in a layer's custom data.
const FORMAT_KEY: &str = "dioramaFormat";
/// The attribute with a prim's name in the model, percent-encoded because `openusd` reads no escapes in a text.
const NAME: &str = "diorama:name";
/// The attribute of the root with every [`NAME`], which tells a prim that was deleted from one that was never there.
const NAMES: &str = "diorama:names";
/// The attribute with the [`transform::Digest`] of the ops that were exported.
const DIGEST: &str = "diorama:digest";
/// The attribute with the digests of the content and the colour that were exported.
const LOOK: &str = "diorama:look";
/// The attribute with a lamp's exact output.
const LUMENS: &str = "diorama:lumens";
/// The child that holds the shape of an exported thing with parts, since USD wants no prims below a mesh.
const OWN_SHAPE: &str = "_shape";

const MAX_LAYER_BYTES: u64 = 2 << 30;
const MAX_PRIMS: usize = 1_000_000;
/// Of prims, and of the brackets in a text.
const MAX_DEPTH: usize = 256;
const STACK_BYTES: usize = 256 << 20;

pub struct Reading {
    pub stage: Stage,
    /// If it is an exported stage, the names of all that it had then.
    exported: Option<HashSet<String>>,
    /// What was left out. They have no labels.
    pub warnings: Vec<Diagnostic>,
}

/// Reads a stage with all the files that it names. An error has no label.
pub fn read(files: &dyn Files, path: &Path) -> Result<Reading, Diagnostic> {
    let (errands, asked) = mpsc::channel();
    let outcome = thread::scope(|scope| {
        let work = move || {
            hush_panics();
            tree::read(&Layers::new(errands), path)
        };
        let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        asked.into_iter().for_each(|errand| errand(files));
        reader.join().unwrap_or_else(|_| Err(Fault::damaged()))
    });
    outcome.map_err(|Fault { reason, help }| Diagnostic {
        help,
        ..Diagnostic::error("file", format!("cannot read `{}`: {reason}", path.display()))
    })
}

/// Reads a stage that must have been exported by Diorama, and gives the names of all that it had then.
pub fn read_exported(files: &dyn Files, path: &Path) -> Result<(Reading, HashSet<String>), Diagnostic> {
    let mut reading = read(files, path)?;
    let Some(exported) = reading.exported.take() else {
        let message = format!("`{}` is not a stage that Diorama has exported", path.display());
        let help = "edit a stage from `diorama run --export`, in a program that keeps the `diorama:` attributes";
        return Err(Diagnostic::error("file", message).help(help));
    };
    reading.warnings.retain(|warning| !warning.message.contains(warp::FROZEN));
    Ok((reading, exported))
}

/// Whether a file's name says that it is a stage.
pub fn is_stage(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["usd", "usda", "usdc", "usdz"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// `openusd` panics on some damaged files. That ends only this thread, and the user is told in better words.
fn hush_panics() {
    thread_local!(static IS_HUSHED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    IS_HUSHED.set(true);
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |report| {
            if !IS_HUSHED.get() {
                usual(report);
            }
        }));
    });
}

/// Why a stage cannot be read, as a clause that can follow "cannot read `path`: ".
#[derive(Clone, Debug)]
struct Fault {
    reason: String,
    help: Option<String>,
}

impl Fault {
    fn new(reason: impl Into<String>) -> Fault {
        Fault { reason: reason.into(), help: None }
    }

    fn damaged() -> Fault {
        Fault::new("it is cut off or damaged").help("save or copy it again")
    }

    fn too_many_prims() -> Fault {
        Fault::new(format!("a stage may have at most {} million prims, instances included", MAX_PRIMS / 1_000_000))
    }

    /// What `openusd` says, with its causes.
    fn of_library(error: impl Display) -> Fault {
        Fault::new(format!("{error:#}"))
    }

    fn help(self, help: &str) -> Fault {
        Fault { help: Some(help.to_owned()), ..self }
    }

    fn within(self, place: &str) -> Fault {
        Fault { reason: format!("{place}: {}", self.reason), ..self }
    }
}

impl From<FileError> for Fault {
    fn from(error: FileError) -> Fault {
        Fault { reason: error.to_string(), help: error.help().map(str::to_owned) }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Fault {
        FileError::from(error).into()
    }
}
