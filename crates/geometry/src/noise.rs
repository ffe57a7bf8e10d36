//! Value noise: a smooth pseudo-random function of a point.

use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64;

/// Value noise from −1 to 1, with about one new value for each unit that `at` moves.
///
/// Each point of the integer lattice hashes to a value, so there is no table and no state. The
/// values are blended by the quintic smootherstep, so slope and curvature have no jumps.
pub fn noise(at: DVec3) -> f64 {
    let cell = at.floor();
    let eased = (at - cell).map(|s| s * s * s * (10.0 + s * (6.0 * s - 15.0)));
    let corner = |bits: u8| {
        let far = DVec3::from([1, 2, 4].map(|bit| f64::from(bits & bit != 0)));
        let weight = (far * eased + (1.0 - far) * (1.0 - eased)).element_product();
        let lattice_point = (cell + far)
            .to_array()
            .map(|part| (part as i64).to_le_bytes());
        let hash = xxh3_64(lattice_point.as_flattened());
        weight * (hash as i64 as f64 / i64::MAX as f64)
    };
    (0..8).map(corner).sum::<f64>().clamp(-1.0, 1.0)
}
