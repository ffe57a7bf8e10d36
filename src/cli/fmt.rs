//! `diorama fmt`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use diorama_base::source::{Disk, FileError, MAX_MODEL_BYTES, Memory, Sources, unreadable};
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

fn format(path: &Path, check: bool) -> Result<Status, Failure> {
    let is_piped = path == "-";
    let mut sources = Sources::default();
    let file = match is_piped {
        true => standard_input(path).and_then(|files| sources.load(&files, path)),
        false => sources.load(&Disk, path),
    };
    let file = file.map_err(|error| unreadable(path, &error))?;
    let text = sources.text(file);
    let formatted = syntax::format(file, text).map_err(|mistakes| {
        console::complain(&sources, &mistakes);
        Failure::Shown(Status::Mistake)
    })?;
    let differs = formatted != **text;
    if check && differs {
        let same = text
            .split_inclusive('\n')
            .zip(formatted.split_inclusive('\n'))
            .take_while(|(old, new)| old == new);
        console::print(&format!(
            "{}:{}: not formatted\n",
            path.display(),
            same.count() + 1
        ))?;
        return Ok(Status::Unmet);
    }
    if is_piped && !check {
        console::emit(&formatted)?;
    } else if differs {
        write_whole(path, &formatted)?;
    }
    Ok(Status::Fine)
}

fn standard_input(name: &Path) -> Result<Memory, FileError> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_MODEL_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(Memory::default().with(name, bytes))
}
