//! Writes a recording as GLB or USD, or its last frame as OBJ or STL.

mod glb;
mod still;
#[cfg(test)]
mod tests;
mod usd;

use std::io;

use glam::DVec3;

pub use self::glb::glb;
pub use self::still::{obj, stl};
pub use self::usd::usd;

/// The name of the program, as the files give it.
const GENERATOR: &str = concat!("Diorama ", env!("CARGO_PKG_VERSION"));

/// A vector in single precision, in which GLB, OBJ and STL are read, or an error if it overflows.
fn to_f32(vector: DVec3) -> io::Result<[f32; 3]> {
    let vector = vector.as_vec3();
    if vector.is_finite() {
        Ok(vector.into())
    } else {
        Err(too_large())
    }
}

fn too_large() -> io::Error {
    io::Error::other("a coordinate is too large for the format")
}
