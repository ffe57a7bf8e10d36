//! The files that carry the parts of a sweep, and putting those together again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use serde::{Deserialize, Serialize};

use super::sweep::{Shard, Sweep, Variant};

/// Every later release reads this format too. Format 1 has means of percentiles and of extremes, and no undecided
/// variants; its files read as they are.
const FORMAT: u32 = 2;
const KIND: &str = "diorama shard";
const RELEASE: &str = env!("CARGO_PKG_VERSION");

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
    /// Two releases may simulate a model differently, so their shards do not mix.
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

    /// JSON, on one line.
    pub fn to_text(&self) -> String {
        // Only a map whose keys are not text could fail.
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    /// Reads the text of the file at `path`.
    pub fn parse(path: &Path, text: &str) -> Result<ShardFile, Diagnostic> {
        let refuse =
            |what: &str, help: &str| mistake(format!("`{}` {what}", path.display())).help(help);
        let again = "run that shard again";
        match serde_json::from_str::<Header>(text) {
            Ok(header) if header.kind == KIND && header.format > FORMAT => {
                let what = format!(
                    "has shard format {}, but this release reads up to {FORMAT}",
                    header.format
                );
                return Err(refuse(&what, "use a later release of Diorama"));
            }
            Ok(header) if header.kind == KIND => {}
            Err(_) if text.trim().is_empty() => {
                return Err(refuse("is empty: it was cut off", again));
            }
            Err(_)
                if text.lines().any(|line| {
                    serde_json::from_str::<Header>(line).is_ok_and(|own| own.kind == KIND)
                }) =>
            {
                let help = "give each shard a file of its own, and keep standard error out of it";
                return Err(refuse("has other text beside its shard", help));
            }
            Err(error) if error.is_eof() => return Err(refuse("is cut off", again)),
            Err(error) if text.contains(KIND) => {
                return Err(refuse(&format!("is damaged: {error}"), again));
            }
            _ => {
                return Err(refuse(
                    "is not a shard",
                    "a shard is what `diorama sweep --shard K/N` prints",
                ));
            }
        }
        let file: ShardFile = serde_json::from_str(text)
            .map_err(|error| refuse(&format!("is damaged: {error}"), again))?;
        let shard = file.shard;
        let variants = &file.sweep.variants;
        let is_dealt = |variant: &Variant| {
            variant.number < file.sweep.design.variant_count
                && variant.number % shard.of == shard.number.get() - 1
        };
        if shard.number > shard.of
            || !variants.iter().all(is_dealt)
            || !variants.is_sorted_by(|a, b| a.number < b.number)
        {
            return Err(refuse(
                &format!(
                    "is damaged: it does not hold the variants of shard {}",
                    file.shard
                ),
                again,
            ));
        }
        Ok(file)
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

/// Joins all the shards of one sweep, given in any order, or names every one that is amiss.
pub fn merge(files: Vec<(PathBuf, ShardFile)>) -> Result<Sweep, Vec<Diagnostic>> {
    // The odd one out is the foreign one, wherever it stands.
    let mut votes = BTreeMap::<_, (usize, usize)>::new();
    for (place, (_, file)) in files.iter().enumerate() {
        let origin = (
            &file.sweep.design.fingerprint,
            file.shard.of,
            &file.release,
            file.format,
        );
        votes.entry(origin).or_insert((0, place)).0 += 1;
    }
    let commonest = votes
        .values()
        .min_by_key(|(count, place)| (usize::MAX - count, *place));
    let Some((usual_path, usual)) = commonest.map(|(_, place)| &files[*place]) else {
        return Err(vec![mistake("no shard can be used".to_owned())]);
    };
    let mut mistakes = Vec::new();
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
            mistakes.push(mistake(message).help("run every shard with the same files and options"));
        } else if let Some(first) = seen.insert(shard.number.get(), path) {
            let message = format!(
                "shard {shard} is repeated: it is in `{}` and in `{name}`",
                first.display()
            );
            mistakes.push(mistake(message).help("name each shard once"));
        } else if finished < dealt {
            let message = format!(
                "`{name}` was cut off: shard {shard} has {finished} of its {dealt} variants"
            );
            mistakes.push(mistake(message).help("run that shard again"));
        }
    }
    mistakes.extend(missing(usual.shard.of.get(), &seen));
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let design = usual.sweep.design.clone();
    let mut variants: Vec<_> = files
        .into_iter()
        .flat_map(|(_, file)| file.sweep.variants)
        .collect();
    variants.sort_by_key(|variant| variant.number);
    Ok(Sweep { design, variants })
}

fn missing(shards: usize, seen: &BTreeMap<usize, &PathBuf>) -> Option<Diagnostic> {
    const NAMED: usize = 20;
    let absent = (1..=shards).filter(|number| !seen.contains_key(number));
    let names = absent
        .take(NAMED)
        .map(|number| format!("{number}/{shards}"))
        .collect::<Vec<_>>()
        .join(", ");
    let message = match shards - seen.len() {
        0 => return None,
        1 => format!("shard {names} is missing"),
        2..=NAMED => format!("shards {names} are missing"),
        count => format!("shards {names} and {} more are missing", count - NAMED),
    };
    Some(mistake(message).help("`diorama merge` needs the file of every shard"))
}

fn mistake(message: String) -> Diagnostic {
    Diagnostic::error(Code::Shard, message)
}
