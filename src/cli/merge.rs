//! `diorama merge`

use std::path::PathBuf;

use diorama_base::source::{Disk, Files, Sources, decode, unreadable};
use diorama_study::shard::{ShardFile, merge};
use encoding_rs::UTF_8;

use super::files::can_write;
use super::{Failure, Status, console, sweep};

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
    can_write(&[&arguments.output.report], &arguments.shards)?;
    let mut files = Vec::new();
    let mut unusable = Vec::new();
    for path in arguments.shards.iter().cloned() {
        let text = Disk
            .read(&path, MAX_SHARD_BYTES)
            .and_then(|bytes| decode(&bytes, UTF_8));
        match text
            .map_err(|cause| unreadable(&path, &cause))
            .and_then(|text| ShardFile::parse(&path, &text))
        {
            Ok(file) => files.push((path, file)),
            Err(mistake) => unusable.push(mistake),
        }
    }
    match merge(files) {
        Ok(sweep) if unusable.is_empty() => {
            sweep::show(&sweep, &arguments.output, &arguments.shards)
        }
        merged => {
            unusable.extend(merged.err().into_iter().flatten());
            console::complain(&Sources::default(), &unusable);
            Ok(Status::Mistake)
        }
    }
}
