//! Writes and reads the files that carry the parts of a sweep, and merges them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::{Disk, Files, decode, unreadable};
use encoding_rs::UTF_8;
use serde::{Deserialize, Serialize};

use super::sweep::{Shard, Sweep};
use super::variant::Variant;

/// The format that is written, which every later release reads too. Format 1 has means of
/// percentiles and of extremes, and no undecided variants; its files read as they are.
const FORMAT: u32 = 2;
/// The `kind` that marks a JSON file as a shard.
const KIND: &str = "diorama shard";
/// The release that writes the file.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// The size of the largest file that is read.
const MAX_BYTES: u64 = 4 << 30;
/// The help for a shard that is incomplete or damaged.
const RUN_AGAIN: &str = "run that shard again";

/// The fields that every format has. They are read first, to tell why a file cannot be used.
#[derive(Deserialize)]
struct Header {
    kind: String,
    format: u32,
}

/// One shard's variants, with every number exact.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShardFile {
    kind: String,
    format: u32,
    /// The release that made it. Two may simulate a model differently, so their shards do not mix.
    release: String,
    shard: Shard,
    sweep: Sweep,
}

impl ShardFile {
    pub fn new(shard: Shard, sweep: Sweep) -> ShardFile {
        ShardFile {
            kind: KIND.to_owned(),
            format: FORMAT,
            release: RELEASE.to_owned(),
            shard,
            sweep,
        }
    }

    /// Writes the file: JSON, on one line.
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        serde_json::to_writer(&mut output, self)?;
        output.write_all(b"\n")?;
        output.flush()
    }

    /// Reads the file at `path`. A sound one in UTF-8 is packed variant by variant, so its text is
    /// never held whole.
    pub fn read(path: &Path) -> Result<ShardFile, Diagnostic> {
        if let Some(file) = ShardFile::stream(path) {
            return Ok(file);
        }
        let text = Disk
            .read(path, MAX_BYTES)
            .and_then(|bytes| decode(&bytes, UTF_8))
            .map_err(|cause| unreadable(path, &cause))?;
        ShardFile::parse(path, &text)
    }

    /// The shard at `path`, unless anything is amiss.
    fn stream(path: &Path) -> Option<ShardFile> {
        // Asked before opening, because opening a pipe waits for a writer.
        let is_readable = |about: &Metadata| about.is_file() && about.len() <= MAX_BYTES;
        path.metadata().ok().filter(is_readable)?;
        let input = BufReader::with_capacity(1 << 16, File::open(path).ok()?);
        let file: ShardFile = serde_json::from_reader(input).ok()?;
        (file.kind == KIND && file.format <= FORMAT && file.holds_own_variants()).then_some(file)
    }

    /// Reads the text of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<ShardFile, Diagnostic> {
        check_header(path, text)?;
        let damaged = |cause: String| unusable(path, &format!("is damaged: {cause}"), RUN_AGAIN);
        let file: ShardFile =
            serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        if !file.holds_own_variants() {
            let shard = file.shard;
            return Err(damaged(format!(
                "it does not hold the variants of shard {shard}"
            )));
        }
        Ok(file)
    }

    /// Whether its variants are among those dealt to its shard, and in order.
    fn holds_own_variants(&self) -> bool {
        let shard = self.shard;
        let variants = &self.sweep.variants;
        let is_dealt = |variant: &Variant| {
            variant.number < self.sweep.design.variant_count
                && variant.number % shard.of == shard.number.get() - 1
        };
        shard.number <= shard.of
            && variants.iter().all(is_dealt)
            && variants.is_sorted_by(|a, b| a.number < b.number)
    }

    /// Why the two cannot be parts of one sweep.
    fn differs_from(&self, other: &ShardFile) -> Option<String> {
        let own = &self.sweep.design;
        let others = &other.sweep.design;
        if own.model != others.model {
            Some(format!(
                "it comes from `{}`, not `{}`",
                own.model, others.model
            ))
        } else if self.release != other.release {
            Some(format!(
                "it was made by Diorama {}, not {}",
                self.release, other.release
            ))
        } else if self.format != other.format {
            Some(format!(
                "another release of Diorama made it, with shard format {}, not {}",
                self.format, other.format
            ))
        } else if own != others {
            Some("the model, its tables, the experiment or the options differ".to_owned())
        } else {
            (self.shard.of != other.shard.of).then(|| {
                format!(
                    "it is one of {} shards, not of {}",
                    self.shard.of, other.shard.of
                )
            })
        }
    }
}

/// Refuses a text that is no shard of a known format, and names the likely cause.
fn check_header(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let refuse = |what: &str, help: &str| Err(unusable(path, what, help));
    let is_shard =
        |line: &str| serde_json::from_str::<Header>(line).is_ok_and(|own| own.kind == KIND);
    match serde_json::from_str::<Header>(text) {
        Ok(header) if header.kind == KIND && header.format > FORMAT => {
            let format = header.format;
            let what = format!("has shard format {format}, but this release reads up to {FORMAT}");
            refuse(&what, "use a later release of Diorama")
        }
        Ok(header) if header.kind == KIND => Ok(()),
        Err(_) if text.trim().is_empty() => refuse("is empty: it was cut off", RUN_AGAIN),
        Err(_) if text.lines().any(is_shard) => refuse(
            "has other text beside its shard",
            "give each shard a file of its own, and keep standard error out of it",
        ),
        Err(error) if error.is_eof() => refuse("is cut off", RUN_AGAIN),
        Err(error) if text.contains(KIND) => refuse(&format!("is damaged: {error}"), RUN_AGAIN),
        _ => refuse(
            "is not a shard",
            "a shard is what `diorama sweep --shard K/N` prints",
        ),
    }
}

fn unusable(path: &Path, what: &str, help: &str) -> Diagnostic {
    shard_error(format!("`{}` {what}", path.display())).help(help)
}

/// The first file of the sweep that most files come from. The others are compared with it, so that
/// the odd one out is named as foreign wherever it stands.
fn most_typical(files: &[(PathBuf, ShardFile)]) -> Option<&(PathBuf, ShardFile)> {
    let mut by_origin = BTreeMap::<_, Vec<usize>>::new();
    for (index, (_, file)) in files.iter().enumerate() {
        let origin = (
            &file.sweep.design.fingerprint,
            file.shard.of,
            &file.release,
            file.format,
        );
        by_origin.entry(origin).or_default().push(index);
    }
    let commonest = by_origin
        .values()
        .min_by_key(|indices| (Reverse(indices.len()), indices[0]))?;
    Some(&files[commonest[0]])
}

/// Joins all the shards of one sweep, given in any order, or names every one that is amiss.
pub fn merge(files: Vec<(PathBuf, ShardFile)>) -> Result<Sweep, Vec<Diagnostic>> {
    let Some((usual_path, usual)) = most_typical(&files) else {
        return Err(vec![shard_error("no shard can be used".to_owned())]);
    };
    let mut errors = Vec::new();
    let mut seen = BTreeMap::new();
    for (path, file) in &files {
        let name = path.display();
        let shard = file.shard;
        let finished = file.sweep.variants.len();
        let dealt = shard.variants(file.sweep.design.variant_count).len();
        if let Some(reason) = file.differs_from(usual) {
            let message = format!(
                "`{name}` belongs to a different sweep than `{}`: {reason}",
                usual_path.display()
            );
            errors
                .push(shard_error(message).help("run every shard with the same files and options"));
        } else if let Some(first) = seen.insert(shard.number.get(), path) {
            let message = format!(
                "shard {shard} is repeated: it is in `{}` and in `{name}`",
                first.display()
            );
            errors.push(shard_error(message).help("name each shard once"));
        } else if finished < dealt {
            let message = format!(
                "`{name}` was cut off: shard {shard} has {finished} of its {dealt} variants"
            );
            errors.push(shard_error(message).help(RUN_AGAIN));
        }
    }
    errors.extend(missing(usual.shard.of.get(), &seen));
    if !errors.is_empty() {
        return Err(errors);
    }
    let design = usual.sweep.design.clone();
    let mut variants: Vec<_> = files
        .into_iter()
        .flat_map(|(_, file)| file.sweep.variants)
        .collect();
    variants.sort_by_key(|variant| variant.number);
    Ok(Sweep { design, variants })
}

/// An error that names the shards that have not been `seen`, if there are any.
fn missing(shards: usize, seen: &BTreeMap<usize, &PathBuf>) -> Option<Diagnostic> {
    const MAX_NAMED: usize = 20;
    let absent = (1..=shards).filter(|number| !seen.contains_key(number));
    let names = absent
        .take(MAX_NAMED)
        .map(|number| format!("{number}/{shards}"))
        .collect::<Vec<_>>()
        .join(", ");
    let message = match shards - seen.len() {
        0 => return None,
        1 => format!("shard {names} is missing"),
        2..=MAX_NAMED => format!("shards {names} are missing"),
        count => format!("shards {names} and {} more are missing", count - MAX_NAMED),
    };
    Some(shard_error(message).help("`diorama merge` needs the file of every shard"))
}

fn shard_error(message: String) -> Diagnostic {
    Diagnostic::error(Code::Shard, message)
}
