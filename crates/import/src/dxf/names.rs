//! Decodes the names of layers and blocks.

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1252};

/// The encoding that a `$DWGCODEPAGE` such as `ANSI_1251` names. For one that is unknown, it is the
/// format's default.
pub fn code_page(name: &[u8]) -> &'static Encoding {
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let label = match name.trim_start_matches("ansi_").trim_start_matches("dos") {
        "932" => return SHIFT_JIS,
        "936" => return GBK,
        "949" => return EUC_KR,
        "950" => return BIG5,
        "874" => "windows-874".to_owned(),
        number if number.parse::<u16>().is_ok() => format!("cp{number}"),
        other => other.replace('_', "-"),
    };
    let known = Encoding::for_label(label.as_bytes());
    known
        .filter(|encoding| encoding.is_ascii_compatible())
        .unwrap_or(WINDOWS_1252)
}

/// A name as text. A letter that its code page lacks is written as in `\U+00E4`.
pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> String {
    let (text, _) = encoding.decode_without_bom_handling(bytes);
    let mut parts = text.split("\\U+");
    let mut name = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let escaped = part.split_at_checked(4).and_then(|(digits, rest)| {
            let letter = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            Some(format!("{letter}{rest}"))
        });
        name += &escaped.unwrap_or_else(|| format!("\\U+{part}"));
    }
    name
}

/// The form by which a name is looked up, since CAD programs ignore its letter case.
pub fn key(name: &str) -> String {
    name.to_lowercase()
}
