//! `diorama merge`: joins the shards of a sweep, and shows the whole.

use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Disk, Files, Sources, decode, unreadable};
use diorama_study::shard::{ShardFile, merge};
use encoding_rs::UTF_8;

use super::files::check_outputs;
use super::{Failure, Status, console, sweep};

/// The size of the largest shard file that is read.
const MAX_SHARD_BYTES: u64 = 4 << 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `diorama sweep --shard` printed, for every shard, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: sweep::Output,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    check_outputs(&[&arguments.output.report], &arguments.shards)?;
    let mut files = Vec::new();
    let mut unusable = Vec::new();
    for path in &arguments.shards {
        match read_shard(path) {
            Ok(file) => files.push((path.clone(), file)),
            Err(error) => unusable.push(error),
        }
    }
    match merge(files) {
        Ok(sweep) if unusable.is_empty() => {
            sweep::show(&sweep, &arguments.output, &arguments.shards)
        }
        merged => {
            unusable.extend(merged.err().into_iter().flatten());
            console::print_diagnostics(&Sources::default(), &unusable);
            Ok(Status::Mistake)
        }
    }
}

fn read_shard(path: &Path) -> Result<ShardFile, Diagnostic> {
    let text = Disk
        .read(path, MAX_SHARD_BYTES)
        .and_then(|bytes| decode(&bytes, UTF_8))
        .map_err(|cause| unreadable(path, &cause))?;
    ShardFile::parse(path, &text)
}
