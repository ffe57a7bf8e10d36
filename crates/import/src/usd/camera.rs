//! Reads a camera's vertical field of view over time.

use diorama_ir::{PrimContent, Samples};

use super::ReadError;
use super::attribute::Attributes;
use super::curve::frame_times;

/// The `verticalAperture` that `UsdGeomCamera` defaults to.
const DEFAULT_APERTURE: f64 = 15.2908;
/// The `focalLength` that it defaults to, in the same unit.
const DEFAULT_FOCAL_LENGTH: f64 = 50.0;

/// The lens of a `Camera` prim.
pub fn read(attributes: &Attributes) -> Result<Samples<PrimContent>, ReadError> {
    if attributes.word("projection")?.as_deref() == Some("orthographic") {
        attributes.note_omission(
            "replays and exports show an orthographic camera as one with perspective",
        );
    }
    let aperture = attributes.amounts("verticalAperture")?;
    let focal_length = attributes.amounts("focalLength")?;
    let lens = attributes.sampled(
        &frame_times(&[&aperture, &focal_length], Vec::new()),
        |when| {
            let half_height = aperture.number(when, DEFAULT_APERTURE) / 2.0;
            let distance = focal_length.number(when, DEFAULT_FOCAL_LENGTH);
            Ok(PrimContent::Camera {
                fov: 2.0 * libm::atan2(half_height, distance),
            })
        },
    )?;
    if !lens.is_steady() {
        attributes.note_omission("a camera zooms, and replays and exports show its lens at time 0");
    }
    Ok(lens)
}
