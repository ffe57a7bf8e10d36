//! Physical dimensions: what a quantity measures, whatever its unit.

use serde::Serialize;

/// A physical dimension, as the exponents of length, mass, time, angle and luminous flux.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Dimension([i8; 5]);

/// The symbols of the base units, in the order of the exponents.
const BASE_UNITS: [&str; 5] = ["m", "kg", "s", "rad", "lm"];

/// A dimension that models and messages know by name.
struct NamedDimension {
    dimension: Dimension,
    /// The name in a type annotation, such as `Speed`.
    type_name: &'static str,
    /// The name in a message, such as "a speed".
    words: &'static str,
    si_unit: &'static str,
}

/// Declares a constant on [`Dimension`] and a row of `NAMED_DIMENSIONS` for each line.
macro_rules! named_dimensions {
    ($($constant:ident $exponents:tt $type_name:literal $words:literal $si_unit:literal;)*) => {
        impl Dimension {
            $(pub const $constant: Dimension = Dimension($exponents);)*
        }

        const NAMED_DIMENSIONS: &[NamedDimension] =
            &[$(NamedDimension { dimension: Dimension::$constant, type_name: $type_name, words: $words, si_unit: $si_unit }),*];
    };
}

named_dimensions! {
    NONE          [0, 0, 0, 0, 0]   "Number"       "a plain number"   "";
    LENGTH        [1, 0, 0, 0, 0]   "Length"       "a length"         "m";
    MASS          [0, 1, 0, 0, 0]   "Mass"         "a mass"           "kg";
    TIME          [0, 0, 1, 0, 0]   "Time"         "a time"           "s";
    ANGLE         [0, 0, 0, 1, 0]   "Angle"        "an angle"         "rad";
    LUMINOUS_FLUX [0, 0, 0, 0, 1]   "LuminousFlux" "a luminous flux"  "lm";
    AREA          [2, 0, 0, 0, 0]   "Area"         "an area"          "m^2";
    VOLUME        [3, 0, 0, 0, 0]   "Volume"       "a volume"         "m^3";
    RATE          [0, 0, -1, 0, 0]  "Rate"         "a rate"           "/s";
    SPEED         [1, 0, -1, 0, 0]  "Speed"        "a speed"          "m/s";
    ACCELERATION  [1, 0, -2, 0, 0]  "Acceleration" "an acceleration"  "m/s^2";
    ANGULAR_SPEED [0, 0, -1, 1, 0]  "AngularSpeed" "an angular speed" "rad/s";
    DENSITY       [-3, 1, 0, 0, 0]  "Density"      "a density"        "kg/m^3";
    MASS_FLOW     [0, 1, -1, 0, 0]  "MassFlow"     "a mass per time"  "kg/s";
    FORCE         [1, 1, -2, 0, 0]  "Force"        "a force"          "N";
    STIFFNESS     [0, 1, -2, 0, 0]  "Stiffness"    "a stiffness"      "N/m";
    PRESSURE      [-1, 1, -2, 0, 0] "Pressure"     "a pressure"       "Pa";
    ENERGY        [2, 1, -2, 0, 0]  "Energy"       "an energy"        "J";
    POWER         [2, 1, -3, 0, 0]  "Power"        "a power"          "W";
}

impl Dimension {
    /// The dimension with these exponents, and no luminous flux.
    pub const fn mechanical(length: i8, mass: i8, time: i8, angle: i8) -> Dimension {
        Dimension([length, mass, time, angle, 0])
    }
    /// The stiffness of a torsion spring, in `N*m/rad`.
    pub const TORSION: Dimension = Dimension([2, 1, -2, -1, 0]);
    /// The damping of a torsion spring, in `N*m*s/rad`.
    pub const TORSION_DAMPING: Dimension = Dimension([2, 1, -1, -1, 0]);
    /// Dynamic viscosity, in `Pa*s`.
    pub const VISCOSITY: Dimension = Dimension([-1, 1, -1, 0, 0]);

    /// The dimension of a product, or `None` if an exponent leaves the range ±127.
    pub fn checked_mul(self, other: Dimension) -> Option<Dimension> {
        self.map(|axis, exponent| Some(exponent + i32::from(other.0[axis])))
    }

    /// The dimension of a quotient, or `None` if an exponent leaves the range ±127.
    pub fn checked_div(self, other: Dimension) -> Option<Dimension> {
        self.map(|axis, exponent| Some(exponent - i32::from(other.0[axis])))
    }

    /// The dimension of a power, or `None` if an exponent leaves the range ±127.
    pub fn checked_pow(self, power: i32) -> Option<Dimension> {
        self.map(|_, exponent| exponent.checked_mul(power))
    }

    /// The dimension of a root, or `None` if an exponent would not be whole.
    pub fn checked_root(self, degree: i32) -> Option<Dimension> {
        self.map(|_, exponent| (exponent.checked_rem(degree)? == 0).then(|| exponent / degree))
    }

    /// The dimension whose exponents `change` gives, from the index and value of each. −128 is
    /// refused, so that every exponent can be negated.
    fn map(self, change: impl Fn(usize, i32) -> Option<i32>) -> Option<Dimension> {
        let mut exponents = self.0;
        for (axis, exponent) in exponents.iter_mut().enumerate() {
            let changed = change(axis, i32::from(*exponent))?;
            *exponent = i8::try_from(changed)
                .ok()
                .filter(|&narrow| narrow != i8::MIN)?;
        }
        Some(Dimension(exponents))
    }

    /// The dimension that an annotation such as `Length` names.
    pub fn from_type_name(name: &str) -> Option<Dimension> {
        NAMED_DIMENSIONS
            .iter()
            .find(|named| named.type_name == name)
            .map(|named| named.dimension)
    }

    /// All the names that [`Dimension::from_type_name`] knows.
    pub fn type_names() -> impl Iterator<Item = &'static str> {
        NAMED_DIMENSIONS.iter().map(|named| named.type_name)
    }

    /// Whether it has a name of its own, such as "a speed".
    pub fn has_name(self) -> bool {
        self.named().is_some()
    }

    /// The dimension in words, for messages: "a speed", "a plain number", "a quantity in m*s".
    pub fn describe(self) -> String {
        match self.named() {
            Some(named) => named.words.to_owned(),
            None if self.si_unit().starts_with('/') => format!("a quantity in 1{}", self.si_unit()),
            None => format!("a quantity in {}", self.si_unit()),
        }
    }

    /// The SI unit as a model would write it after a number: `m/s`, `/s`, or nothing for a plain
    /// number.
    pub(super) fn si_unit(self) -> String {
        if let Some(named) = self.named() {
            return named.si_unit.to_owned();
        }
        match self {
            Dimension::TORSION => return "N*m/rad".to_owned(),
            Dimension::TORSION_DAMPING => return "N*m*s/rad".to_owned(),
            Dimension::VISCOSITY => return "Pa*s".to_owned(),
            _ => {}
        }
        let powers = |sign: i8| {
            BASE_UNITS
                .iter()
                .zip(self.0)
                .filter(move |(_, exponent)| exponent.signum() == sign)
                .map(|(symbol, exponent)| match exponent.abs() {
                    1 => symbol.to_string(),
                    power => format!("{symbol}^{power}"),
                })
        };
        let numerator = powers(1).collect::<Vec<_>>().join("*");
        powers(-1).fold(numerator, |text, divisor| format!("{text}/{divisor}"))
    }

    fn named(self) -> Option<&'static NamedDimension> {
        NAMED_DIMENSIONS
            .iter()
            .find(|named| named.dimension == self)
    }
}
