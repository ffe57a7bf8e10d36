//! The checks that need the whole model. They read the IR alone, in time linear in its size.

mod attributes;
mod belts;
mod bridge;
mod endless;
mod estimate;
pub mod journeys;
mod layout;
mod reach;
pub mod steps;
mod traffic;
mod ways;

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{ElementId, Model};
use indexmap::IndexMap;

pub use self::belts::{pitch, types_held, types_reaching};
use self::layout::Layout;
use self::reach::Reach;
pub use self::traffic::{OfferedLoad, offered_loads};

/// Errors and warnings about how the elements fit together.
///
/// `flawed` lists the elements that have had an error, or have lost a route to one. Nothing is said about them or about
/// what lies behind them, and with any of them there are no warnings, since those could merely follow.
/// None of them may be a node, a path or a vehicle.
pub fn check(model: &Model, flawed: &[ElementId]) -> Vec<Diagnostic> {
    let layout = Layout::new(model, flawed);
    let mut reach = Reach::new(&layout);
    let mut found = ways::dead_ends(&layout, &reach);
    found.extend(ways::gate_circles(&layout));
    found.extend(endless::sources(&layout, &mut reach));
    found.extend(attributes::lacking(&layout, &mut reach));
    found.extend(belts::misfits(&layout, &reach));
    found.extend(journeys::impossible(&layout));
    found.extend(bridge::unfit_loads(&layout, &reach));
    if flawed.is_empty() {
        found.extend(bridge::loose_ends(&layout, &reach));
        found.extend(ways::unreached(&layout, &reach));
        found.extend(ways::refusals(&layout, &mut reach));
        found.extend(belts::blind_eyes(&layout, &reach));
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(traffic::overloads(&layout));
        }
    }
    once_per_place(found)
}

/// A loop or template makes many elements from one line, which should get one message.
pub fn once_per_place(found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut places = IndexMap::new();
    for diagnostic in found {
        places
            .entry((diagnostic.span(), diagnostic.code))
            .or_insert((diagnostic, 0_usize))
            .1 += 1;
    }
    places.sort_keys();
    let summed_up = |(mut diagnostic, count): (Diagnostic, usize)| {
        if count > 1 {
            diagnostic.message += &format!(" (and {} more like it here)", count - 1);
        }
        diagnostic
    };
    places.into_values().map(summed_up).collect()
}
