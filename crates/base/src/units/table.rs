//! The table of named units, and the misspellings that lead to them.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use super::Dimension;
use crate::diagnostic::did_you_mean;

/// A unit with a name of its own. One of it is `numerator / denominator` in SI.
///
/// The two stay apart so that `35 cm` is 35 / 100, the very same `f64` as `0.35 m`, which 35 × 0.01
/// is not.
pub(super) struct NamedUnit {
    spellings: &'static [&'static str],
    pub numerator: f64,
    pub denominator: f64,
    pub dimension: Dimension,
}

/// One row of [`UNITS`].
const fn unit(
    spellings: &'static [&'static str],
    numerator: f64,
    denominator: f64,
    dimension: Dimension,
) -> NamedUnit {
    NamedUnit {
        spellings,
        numerator,
        denominator,
        dimension,
    }
}

/// Every named unit. A new spelling changes what `6/name` means in a model that has a value of that
/// name.
static UNITS: &[NamedUnit] = &[
    unit(
        &["s", "sec", "secs", "second", "seconds"],
        1.0,
        1.0,
        Dimension::TIME,
    ),
    unit(&["min", "minute", "minutes"], 60.0, 1.0, Dimension::TIME),
    unit(
        &["h", "hr", "hrs", "hour", "hours"],
        3600.0,
        1.0,
        Dimension::TIME,
    ),
    unit(
        &["ms", "millisecond", "milliseconds"],
        1.0,
        1e3,
        Dimension::TIME,
    ),
    unit(&["day", "days"], 86_400.0, 1.0, Dimension::TIME),
    unit(&["week", "weeks"], 604_800.0, 1.0, Dimension::TIME),
    unit(&["year", "years"], 31_536_000.0, 1.0, Dimension::TIME),
    unit(
        &["m", "metre", "metres", "meter", "meters"],
        1.0,
        1.0,
        Dimension::LENGTH,
    ),
    unit(
        &[
            "mm",
            "millimetre",
            "millimetres",
            "millimeter",
            "millimeters",
        ],
        1.0,
        1e3,
        Dimension::LENGTH,
    ),
    unit(
        &[
            "cm",
            "centimetre",
            "centimetres",
            "centimeter",
            "centimeters",
        ],
        1.0,
        100.0,
        Dimension::LENGTH,
    ),
    unit(
        &["km", "kilometre", "kilometres", "kilometer", "kilometers"],
        1e3,
        1.0,
        Dimension::LENGTH,
    ),
    unit(&["inch", "inches"], 254.0, 1e4, Dimension::LENGTH),
    unit(&["ft", "foot", "feet"], 3048.0, 1e4, Dimension::LENGTH),
    unit(&["yd", "yard", "yards"], 9144.0, 1e4, Dimension::LENGTH),
    unit(
        &["mi", "mile", "miles"],
        1_609_344.0,
        1e3,
        Dimension::LENGTH,
    ),
    unit(&["kg", "kilogram", "kilograms"], 1.0, 1.0, Dimension::MASS),
    unit(&["g", "gram", "grams"], 1.0, 1e3, Dimension::MASS),
    unit(&["t", "tonne", "tonnes"], 1e3, 1.0, Dimension::MASS),
    unit(
        &["lb", "lbs", "pound", "pounds"],
        45_359_237.0,
        1e8,
        Dimension::MASS,
    ),
    unit(
        &["deg", "°", "degree", "degrees"],
        PI,
        180.0,
        Dimension::ANGLE,
    ),
    unit(&["rad", "radian", "radians"], 1.0, 1.0, Dimension::ANGLE),
    unit(
        &["rev", "revolution", "revolutions"],
        TAU,
        1.0,
        Dimension::ANGLE,
    ),
    unit(&["rpm"], TAU, 60.0, Dimension::ANGULAR_SPEED),
    unit(&["Hz", "hertz"], 1.0, 1.0, Dimension::RATE),
    unit(&["N", "newton", "newtons"], 1.0, 1.0, Dimension::FORCE),
    unit(
        &["kN", "kilonewton", "kilonewtons"],
        1e3,
        1.0,
        Dimension::FORCE,
    ),
    unit(&["Pa", "pascal", "pascals"], 1.0, 1.0, Dimension::PRESSURE),
    unit(
        &["kPa", "kilopascal", "kilopascals"],
        1e3,
        1.0,
        Dimension::PRESSURE,
    ),
    unit(
        &["MPa", "megapascal", "megapascals"],
        1e6,
        1.0,
        Dimension::PRESSURE,
    ),
    unit(&["J", "joule", "joules"], 1.0, 1.0, Dimension::ENERGY),
    unit(&["Wh"], 3600.0, 1.0, Dimension::ENERGY),
    unit(&["kWh"], 3.6e6, 1.0, Dimension::ENERGY),
    unit(&["W", "watt", "watts"], 1.0, 1.0, Dimension::POWER),
    unit(&["kW", "kilowatt", "kilowatts"], 1e3, 1.0, Dimension::POWER),
    unit(
        &["L", "litre", "litres", "liter", "liters"],
        1.0,
        1e3,
        Dimension::VOLUME,
    ),
    unit(
        &["lm", "lumen", "lumens"],
        1.0,
        1.0,
        Dimension::LUMINOUS_FLUX,
    ),
    unit(&["%", "percent"], 1.0, 100.0, Dimension::NONE),
    unit(&["mph"], 1_609_344.0, 3.6e6, Dimension::SPEED),
    unit(&["fpm"], 3048.0, 6e5, Dimension::SPEED),
];

/// Spellings that people use and the language does not, each with the one to write. Edit distance
/// misleads on words this short.
const FOREIGN_SPELLINGS: &[(&str, &str)] = &[
    ("mins", "min"),
    ("mn", "min"),
    ("d", "day"),
    ("wk", "week"),
    ("y", "year"),
    ("yr", "year"),
    ("msec", "ms"),
    ("in", "inch"),
    ("kgs", "kg"),
    ("kph", "km/h"),
    ("kmh", "km/h"),
    ("mps", "m/s"),
    ("mpm", "m/min"),
    ("m2", "m^2"),
    ("m3", "m^3"),
    ("s2", "s^2"),
    ("pct", "%"),
    ("º", "°"),
];

/// Foreign spellings with more than one meaning, which are suggested but never assumed.
const DOUBTFUL_SPELLINGS: &[(&str, &str)] = &[("ton", "t"), ("tons", "t"), ("nm", "N*m")];

/// The names of each unit, the usual one first.
pub fn spellings() -> impl Iterator<Item = &'static [&'static str]> {
    UNITS.iter().map(|unit| unit.spellings)
}

/// The unit with exactly this spelling.
pub(super) fn find(spelling: &str) -> Option<&'static NamedUnit> {
    static BY_SPELLING: LazyLock<HashMap<&str, &NamedUnit>> = LazyLock::new(|| {
        UNITS
            .iter()
            .flat_map(|unit| unit.spellings.iter().map(move |&name| (name, unit)))
            .collect()
    });
    BY_SPELLING.get(spelling).copied()
}

/// The language's spelling of a unit name from a data file, which may be in any letter case.
pub(super) fn respell(written: &str) -> Option<&'static str> {
    let own = UNITS
        .iter()
        .flat_map(|unit| unit.spellings)
        .map(|&name| (name, name));
    own.chain(FOREIGN_SPELLINGS.iter().copied())
        .find(|(name, _)| name.eq_ignore_ascii_case(written))
        .map(|(_, own)| own)
}

/// The unit that someone who wrote the unknown unit `written` probably meant.
pub fn closest_unit(written: &str) -> Option<&'static str> {
    let mut known_misspellings = FOREIGN_SPELLINGS.iter().chain(DOUBTFUL_SPELLINGS);
    if let Some((_, meant)) =
        known_misspellings.find(|(foreign, _)| foreign.eq_ignore_ascii_case(written))
    {
        return Some(meant);
    }
    // Many everyday words are two edits from some unit, as `parts` is from `yards`. So the first
    // letter must match.
    let initial = |word: &str| word.bytes().next().map(|byte| byte.to_ascii_lowercase());
    let spellings = UNITS.iter().flat_map(|unit| unit.spellings).copied();
    let candidates = spellings.filter(|name| initial(name) == initial(written));
    did_you_mean(written, candidates)
}
