//! `diorama fmt`: rewrites models in the standard style.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use diorama_base::source::{Disk, FileError, MAX_MODEL_BYTES, MemoryFiles, Sources, unreadable};
use diorama_syntax as syntax;

use super::files::{models_below, write_whole};
use super::{Failure, Status, console};

#[derive(clap::Args)]
pub struct Arguments {
    /// Models, or folders of them. `-` formats standard input to standard output
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let mut worst = Status::Fine;
    for path in models_below(&arguments.paths)? {
        worst = worst.max(format(&path, arguments.check).unwrap_or_else(Failure::show));
    }
    Ok(worst)
}

/// Formats one file, or with `check` only says whether that would change it.
fn format(path: &Path, check: bool) -> Result<Status, Failure> {
    let is_piped = path == "-";
    let mut sources = Sources::default();
    let file = if is_piped {
        standard_input(path).and_then(|files| sources.load(&files, path))
    } else {
        sources.load(&Disk, path)
    };
    let file = file.map_err(|error| unreadable(path, &error))?;
    let text = sources.text(file);
    let formatted = syntax::format(file, text).map_err(|errors| {
        console::print_diagnostics(&sources, &errors);
        Failure::Shown(Status::Mistake)
    })?;
    let differs = formatted != **text;
    if check && differs {
        let same = text
            .split_inclusive('\n')
            .zip(formatted.split_inclusive('\n'))
            .take_while(|(old, new)| old == new);
        let line = same.count() + 1;
        console::print(&format!("{}:{line}: not formatted\n", path.display()))?;
        return Ok(Status::Unmet);
    }
    if is_piped && !check {
        console::print_data(&formatted)?;
    } else if differs {
        write_whole(path, &formatted)?;
    }
    Ok(Status::Fine)
}

/// Reads standard input into a file of this name in memory.
fn standard_input(name: &Path) -> Result<MemoryFiles, FileError> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_MODEL_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(MemoryFiles::default().with(name, bytes))
}
