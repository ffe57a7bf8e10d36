//! Computes the digests of what a stage holds now, to compare with those that were exported.

use super::ReadError;
use super::attribute::Attributes;
use super::curve::Curve;
use super::schema::digest::{Digest, Sample};

/// The keys of an attribute's curve, as they were written.
pub fn samples<'c>(
    attributes: &Attributes,
    name: &str,
    curve: &'c Curve<f64>,
) -> Result<Vec<Sample<'c>>, ReadError> {
    let values = curve
        .keys
        .iter()
        .map(|(_, numbers)| numbers.as_deref().unwrap_or_default());
    let codes = attributes.codes_as_written(name, curve)?;
    Ok(codes.into_iter().zip(values).collect())
}

/// The digest of a mesh's points over time.
pub fn of_points(attributes: &Attributes) -> Result<String, ReadError> {
    let mut digest = Digest::default();
    let points = attributes.reals("points", 3)?;
    for (code, numbers) in samples(attributes, "points", &points)? {
        digest.add_array(code, numbers.iter().copied());
    }
    Ok(digest.text())
}
