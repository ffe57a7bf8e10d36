//! Units against their definitions, and quantities as they print.

use super::print::{show, show_number};
use super::{Dimension, Unit};

fn si(count: f64, unit: &str) -> (f64, Dimension) {
    let unit = Unit::parse(unit).unwrap();
    (unit.to_si(count), unit.dimension())
}

#[test]
fn units_match_their_definitions() {
    let equal = [
        ((35.0, "cm"), (0.35, "m")),
        ((1.0, "inch"), (25.4, "mm")),
        ((1.0, "yd"), (3.0, "feet")),
        ((1.0, "mi"), (5280.0, "ft")),
        ((1.0, "lb"), (453.59237, "g")),
        ((1.0, "year"), (365.0, "days")),
        ((1.0, "week"), (168.0, "h")),
        ((1.0, "rpm"), (6.0, "°/s")),
        ((1.0, "mph"), (88.0, "fpm")),
        ((1.0, "fpm"), (1.0, "ft/min")),
        ((1.0, "kWh"), (3600.0, "kN*m")),
        ((1.0, "MPa"), (1.0, "N/mm^2")),
        ((1.0, "W"), (1.0, "kg*m^2*s^-3")),
        ((1.0, "L"), (1000.0, "cm^3")),
        ((1.0, "Hz"), (3600.0, "1/h")),
    ];
    for (left, right) in equal {
        let (a, a_dimension) = si(left.0, left.1);
        let (b, b_dimension) = si(right.0, right.1);
        assert!(
            (a / b - 1.0).abs() < 1e-15 && a_dimension == b_dimension,
            "{left:?} is not {right:?}"
        );
    }
    assert_eq!(si(35.0, "cm").0, 0.35);
}

#[test]
fn dimensions_combine_or_refuse() {
    assert_eq!(
        Dimension::LENGTH.checked_div(Dimension::TIME),
        Some(Dimension::SPEED)
    );
    assert_eq!(Dimension::AREA.checked_root(2), Some(Dimension::LENGTH));
    assert_eq!(Dimension::TIME.checked_root(2), None);
    assert_eq!(Dimension::AREA.checked_pow(i32::MAX), None);
    assert_eq!(si(1.0, "m*s/kg^2").1.describe(), "a quantity in m*s/kg^2");
}

#[test]
fn the_si_unit_of_a_dimension_reads_back() {
    for dimension in Dimension::type_names()
        .filter_map(Dimension::from_type_name)
        .filter(|&d| d != Dimension::NONE)
    {
        assert_eq!(si(1.0, Unit::si(dimension).text()), (1.0, dimension));
    }
}

#[test]
fn quantities_print_in_the_unit_that_a_person_would_choose() {
    let times = [0.0, 0.02, 90.0, 750.0, 11_520.0, f64::INFINITY]
        .map(|seconds| show(seconds, Dimension::TIME));
    assert_eq!(
        times,
        ["0 s", "20 ms", "90 s", "12.5 min", "3.2 h", "unlimited"]
    );
    assert_eq!(show(550.0 / 3600.0, Dimension::RATE), "550/h");
    assert_eq!(show(-0.4, Dimension::LENGTH), "-40 cm");
    let numbers =
        [1234567.8, 0.00012345, 9.9996, 1e20, 2.5e-9].map(|number| show_number(number, 3));
    assert_eq!(numbers, ["1234568", "0.000123", "10", "1e20", "2.5e-9"]);
}
