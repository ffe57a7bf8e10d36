//! The standard library: the modules that a model imports with `use std.NAME`.
//!
//! The `.flow` files beside this one are built into the program, so an installed binary needs no
//! other files. Their comments are their reference pages. A new module needs a line in [`LIBRARY`].

/// The name and the text of each module.
pub const LIBRARY: &[(&str, &str)] = &[
    ("control", include_str!("control.flow")),
    ("creatures", include_str!("creatures.flow")),
    ("lif", include_str!("lif.flow")),
    ("loads", include_str!("loads.flow")),
    ("people", include_str!("people.flow")),
    ("picking", include_str!("picking.flow")),
    ("shifts", include_str!("shifts.flow")),
    ("trees", include_str!("trees.flow")),
    ("wheels", include_str!("wheels.flow")),
];
