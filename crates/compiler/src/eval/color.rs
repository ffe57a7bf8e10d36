//! Colours, by their CSS names or as `#rrggbb`.

use csscolorparser::NAMED_COLORS;

/// The red, green and blue of a colour, or `None` if the text names none.
pub fn parse(text: &str) -> Option<[u8; 3]> {
    let Some(digits) = text.strip_prefix('#') else {
        return NAMED_COLORS.get(text.into()).copied();
    };
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

/// The CSS names of colours.
pub fn names<'n>() -> impl Iterator<Item = &'n str> {
    NAMED_COLORS.keys().map(|name| name.as_str())
}
