//! Smooth noise.

use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64;

/// From −1 to 1, and about one new value for each unit that `at` moves. Its slope and curvature have no jumps.
pub fn noise(at: DVec3) -> f64 {
    let cell = at.floor();
    let eased = (at - cell).map(|s| s * s * s * (10.0 + s * (6.0 * s - 15.0)));
    let corner = |bits: u8| {
        let far = DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0)));
        let weight = (far * eased + (1.0 - far) * (1.0 - eased)).element_product();
        let hash = xxh3_64(
            (cell + far)
                .to_array()
                .map(|part| (part as i64).to_le_bytes())
                .as_flattened(),
        );
        weight * (hash as i64 as f64 / i64::MAX as f64)
    };
    (0..8).map(corner).sum::<f64>().clamp(-1.0, 1.0)
}
