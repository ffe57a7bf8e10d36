//! The digests of what a stage holds now, to compare with those that were exported.

use super::Fault;
use super::attribute::Attributes;
use super::curve::Curve;
pub use super::schema::digest::{Digest, Sample, of_color, of_content};

/// The keys of an attribute's curve, as they were written.
pub fn samples<'c>(
    attributes: &Attributes,
    name: &str,
    curve: &'c Curve<f64>,
) -> Result<Vec<Sample<'c>>, Fault> {
    let values = curve
        .keys
        .iter()
        .map(|(_, numbers)| numbers.as_deref().unwrap_or_default());
    Ok(attributes
        .codes_as_written(name, curve)?
        .into_iter()
        .zip(values)
        .collect())
}

/// The digest of a mesh's points over time.
pub fn of_points(attributes: &Attributes) -> Result<String, Fault> {
    let mut digest = Digest::default();
    for (code, numbers) in samples(attributes, "points", &attributes.reals("points", 3)?)? {
        digest.add_array(code, numbers.iter().copied());
    }
    Ok(digest.text())
}
