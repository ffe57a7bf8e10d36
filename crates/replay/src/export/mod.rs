//! Writes a film as GLB, or its last frame as OBJ or STL.

mod glb;
mod still;
#[cfg(test)]
mod tests;
mod usd;

use std::io;

use glam::DVec3;

pub use self::glb::glb;
pub use self::still::{obj, stl};
pub use self::usd::write as usd;

/// What the files say of their maker.
const MAKER: &str = concat!("Diorama ", env!("CARGO_PKG_VERSION"));

/// All three formats are read as single precision.
fn single(point: DVec3) -> io::Result<[f32; 3]> {
    let point = point.as_vec3();
    point
        .is_finite()
        .then_some(point.into())
        .ok_or_else(too_large)
}

fn too_large() -> io::Error {
    io::Error::other("a coordinate is too large for the format")
}
