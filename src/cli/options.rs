//! The options that several commands share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use diorama_base::source::{Disk, Sources};
use diorama_compiler::{Compiled, Overrides};
use diorama_ir::Model;
use diorama_study::Project;

use super::{Failure, Status, console};

/// A model, and what replaces its own settings.
#[derive(clap::Args, Clone)]
pub struct ModelOptions {
    /// The model
    file: PathBuf,
    /// Replace a param, as in --set 'speed=0.5 m/s'
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Choose the random numbers
    #[arg(long, value_name = "N", value_parser = seed)]
    seed: Option<u64>,
    /// Average this many independent runs
    #[arg(long, value_name = "N", value_parser = count::<NonZeroU32>)]
    replications: Option<NonZeroU32>,
    /// Measure for this long, as in --duration '8 h'
    #[arg(long, value_name = "TIME")]
    duration: Option<String>,
}

impl ModelOptions {
    /// The model's file on disk, with these options as its overrides.
    pub fn project(self) -> Project {
        let overrides = Overrides {
            params: self.set,
            seed: self.seed,
            replications: self.replications.map(NonZeroU32::get),
            duration: self.duration,
            ..Overrides::default()
        };
        Project::new(Disk, &self.file, overrides)
    }
}

/// Shows what is wrong with a model, and gives it up if that is more than warnings.
pub fn checked_model(compiled: &Compiled) -> Result<(&Model, &Sources), Failure> {
    console::print_diagnostics(&compiled.sources, &compiled.diagnostics);
    compiled
        .model
        .as_ref()
        .map(|model| (model, &compiled.sources))
        .ok_or(Failure::Shown(Status::Mistake))
}

/// The option `--jobs`.
#[derive(clap::Args)]
pub struct Threads {
    /// Use this many threads [default: one for each core]. The results are the same for any number
    #[arg(long, short, value_name = "N", value_parser = count::<NonZeroUsize>)]
    pub jobs: Option<NonZeroUsize>,
}

/// The options `--json` and `--csv`, of which clap allows one.
#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Format {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Print CSV instead of a table
    #[arg(long)]
    csv: bool,
}

/// The form in which results are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputFormat {
    Table,
    Json,
    Csv,
}

impl Format {
    pub fn chosen(&self) -> OutputFormat {
        if self.json {
            OutputFormat::Json
        } else if self.csv {
            OutputFormat::Csv
        } else {
            OutputFormat::Table
        }
    }
}

/// Parses `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text
        .split_once('=')
        .map(|(name, value)| (name.trim(), value.trim()))
    {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => {
            Ok((name.to_owned(), value.to_owned()))
        }
        _ => Err("write the name of a param, `=` and what it is to be, as in `packers=3`"),
    }
}

/// Parses a whole number above 0, as `N` is a `NonZero` type.
fn count<N: std::str::FromStr>(text: &str) -> Result<N, &'static str> {
    text.trim()
        .parse()
        .map_err(|_| "this needs a whole number from 1 to 4294967295")
}

fn seed(text: &str) -> Result<u64, String> {
    text.trim()
        .parse()
        .map_err(|_| format!("this needs a whole number from 0 to {}", u64::MAX))
}
