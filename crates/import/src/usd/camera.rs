//! Cameras.

use diorama_ir::{PrimContent, Samples};

use super::Fault;
use super::attribute::Attributes;
use super::curve::frames;

pub fn read(attributes: &Attributes) -> Result<Samples<PrimContent>, Fault> {
    if attributes
        .word("projection")?
        .is_some_and(|projection| projection == "orthographic")
    {
        attributes
            .note_loss("replays and exports show an orthographic camera as one with perspective");
    }
    let aperture = attributes.amounts("verticalAperture")?;
    let focal_length = attributes.amounts("focalLength")?;
    let lens = attributes.sampled(&frames(&[&aperture, &focal_length], Vec::new()), |moment| {
        let half_height = aperture.number(moment, 15.2908) / 2.0;
        Ok(PrimContent::Camera {
            fov: 2.0 * libm::atan2(half_height, focal_length.number(moment, 50.0)),
        })
    })?;
    if !lens.is_steady() {
        attributes.note_loss("a camera zooms, and replays and exports show its lens at time 0");
    }
    Ok(lens)
}
