//! Converts between sRGB, in which models name colours, and the linear light of glTF and USD.

/// The linear light of an sRGB colour, from 0 to 1 in each channel, by the transfer function of IEC 61966-2-1.
pub fn linear(color: [u8; 3]) -> [f32; 3] {
    let linear = |share: f64| {
        if share <= 0.040_45 {
            share / 12.92
        } else {
            libm::pow((share + 0.055) / 1.055, 2.4)
        }
    };
    color.map(|channel| linear(f64::from(channel) / 255.0) as f32)
}

/// The sRGB value of one channel of linear light. Light outside 0 to 1 is clamped.
pub(crate) fn to_srgb(linear: f64) -> u8 {
    let share = if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055
    };
    (share * 255.0).round() as u8
}
