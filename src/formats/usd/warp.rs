//! The points of an exported cloth over time. A stage is read with only the first of them, so a digest stands for all.

use xxhash_rust::xxh3::Xxh3Default;

use super::Fault;
use super::attribute::Attributes;

/// The attribute with the digest of the samples that were exported.
pub const MOTION: &str = "diorama:motion";
/// No loss to a model that makes the same motion itself.
pub const FROZEN: &str = "a cloth keeps the shape of its first frame";

/// The same before the samples are written and after they are read back.
pub fn digest<P: IntoIterator<Item = f64>>(samples: impl Iterator<Item = (f64, P)>) -> String {
    let mut digest = Xxh3Default::new();
    for (code, parts) in samples {
        digest.update(&(code + 0.0).to_le_bytes());
        parts.into_iter().for_each(|part| digest.update(&(part as f32 + 0.0).to_le_bytes()));
    }
    format!("{:016x}", digest.digest())
}

/// That of the samples that a prim has now, if it was exported with any.
pub fn found(attributes: &Attributes) -> Result<Option<String>, Fault> {
    attributes.has(MOTION).then(|| Ok(digest(attributes.coded_arrays("points", 3)?.into_iter()))).transpose()
}

pub fn first_points(attributes: &Attributes) -> Result<Vec<f64>, Fault> {
    let Some(exported) = attributes.word(MOTION)? else { return attributes.array("points", 3) };
    let samples = attributes.coded_arrays("points", 3)?;
    if digest(samples.iter().map(|(code, parts)| (*code, parts.iter().copied()))) != exported {
        return attributes.array("points", 3);
    }
    attributes.note_loss(FROZEN.to_owned());
    Ok(samples.into_iter().next().map(|(_, parts)| parts).unwrap_or_default())
}
