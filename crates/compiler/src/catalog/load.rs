//! The fields of load types, and the properties that every load has.

use diorama_base::units::Dimension;

use super::field::SIZE;
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

/// The name of the built-in load type.
pub const PLAIN: &str = "Load";

/// The names of what every load has, beside its attributes.
pub const PROPERTIES: &[&str] = &[
    "length", "width", "height", "mass", "id", "created", "age", "contents", "type",
];

/// The doc line of one of the [`PROPERTIES`].
pub fn meaning(property: &str) -> &'static str {
    match property {
        "id" => "Its number, from 1, among the loads of the elements that routes join.",
        "created" => "The time at which it was created.",
        "age" => "The time since it was created.",
        "contents" => "The list of the loads that are packed into it.",
        "type" => "Its load type, unless it has an attribute of this name.",
        _ => FIELDS
            .iter()
            .find(|field| field.name == property)
            .map_or("", |field| field.doc),
    }
}

fields! { FIELDS:
    /// Its size along a belt.
    LENGTH "length": SIZE, Fixed, Number(0.5), "40 cm";
    /// Its size across a belt.
    WIDTH "width": SIZE, Fixed, Number(0.4), "30 cm";
    /// Its size upward.
    HEIGHT "height": SIZE, Fixed, Number(0.3), "25 cm";
    /// Its own mass, without what it carries.
    MASS "mass": Accepts::Quantity(Dimension::MASS, NotNegative), Fixed, Number(1.0), "12 kg";
    /// Attributes, drawn when a load is created. A later one may read an earlier one through `load`.
    WITH "with": Accepts::Attributes, EachLoad, Nothing, "{ items: uniform_int(1, 5) }";
}
