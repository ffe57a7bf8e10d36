//! `diorama merge`: joins the shards of a sweep, and shows the whole.

use std::path::PathBuf;

use diorama_base::source::Sources;
use diorama_study::shard::{ShardFile, merge};

use super::files::check_outputs;
use super::{Failure, Status, console, sweep};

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
        match ShardFile::read(path) {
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
