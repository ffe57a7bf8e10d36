//! The checks that need the whole model: dead ends, endless sources, missing attributes, overloads
//! and the like.
//!
//! # Invariants
//!
//! - The checks read the IR alone, and simulate nothing.
//! - Estimates count their work against a budget in proportion to the model. Past it, they are
//!   unknown, and nothing is reported that rests on them.
//! - An element that already has an error draws no further message.
//! - What a kind of element can do is asked of [`diorama_ir::Kind::capabilities`], so a new plain
//!   kind needs no edit here.
//!
//! # Modules
//!
//! Five analyses serve the checks: `graph` (the routes as a graph), `estimate` (what a formula can
//! give), `reach` (which loads can get where, kept in `whereabouts`), [`needs`] (which resources a
//! formula names) and `holdings` (which units loads hold where).
//!
//! | module | what it finds |
//! | --- | --- |
//! | `routes` | dead ends, unreached elements, refused loads, circles of gates |
//! | `endless` | sources that would create loads without end in no time |
//! | `attributes` | formulas that read an attribute of a load that lacks it |
//! | `servers` | loads that no server fits, and lists with no member for some server |
//! | `requests` | requests that can never be met, and a `give` or `preempts` that does nothing |
//! | `belts` | loads too long for a belt, and photo-eyes that miss a queue |
//! | `racks` | loads that fit no slot |
//! | `bodies` | loads that cannot become bodies, or cannot come back |
//! | [`journeys`] | trips that the paths do not allow, and homes that are in the way |
//! | `traffic` | offered loads, and elements that cannot keep up |
//! | [`steps`] | runs with too many physics steps, or too long ones |
//!
//! # Example
//!
//! A loop that declares three sinks which nothing reaches gets one message, not three:
//!
//! ```
//! use diorama_base::diagnostic::{Code, Diagnostic};
//!
//! let warning = |index| {
//!     Diagnostic::warning(Code::Unreached, format!("no load can reach `out[{index}]`"))
//! };
//! let merged = diorama_check::once_per_place((0..3).map(warning).collect());
//! assert_eq!(merged.len(), 1);
//! assert_eq!(merged[0].message, "no load can reach `out[0]` (and 2 more like it here)");
//! ```

mod attributes;
mod belts;
mod bodies;
mod endless;
mod estimate;
mod graph;
mod holdings;
pub mod journeys;
pub mod needs;
mod racks;
mod reach;
mod requests;
mod routes;
mod servers;
pub mod steps;
mod traffic;
mod whereabouts;

use diorama_base::diagnostic::Diagnostic;
use diorama_ir::{ElementId, Model};
use indexmap::IndexMap;

pub use self::belts::{pitch, types_held, types_reaching};
use self::graph::FlowGraph;
use self::reach::Reachability;
pub use self::traffic::{OfferedLoad, offered_loads};

/// Errors and warnings about how the elements fit together.
///
/// `flawed` lists the elements that have had an error, or have lost a route to one. Nothing is said
/// about them or about what lies behind them, and with any of them there are no warnings, since
/// those could merely follow. None of them may be a node, a path or a vehicle.
pub fn check(model: &Model, flawed: &[ElementId]) -> Vec<Diagnostic> {
    let graph = FlowGraph::new(model, flawed);
    let mut reach = Reachability::new(&graph);
    let mut found = routes::dead_ends(&graph, &reach);
    found.extend(routes::gate_cycles(&graph));
    found.extend(endless::endless_sources(&graph, &mut reach));
    found.extend(attributes::missing_attributes(&graph, &mut reach));
    found.extend(belts::loads_too_long(&graph, &reach));
    found.extend(journeys::impossible_journeys(&graph, &mut reach));
    found.extend(bodies::unfit_loads(&graph, &reach));
    if flawed.is_empty() {
        found.extend(bodies::loose_ends(&graph, &reach));
        found.extend(routes::unreached(&graph, &reach));
        found.extend(routes::refused_loads(&graph, &mut reach));
        found.extend(servers::unserved_loads(&graph, &mut reach));
        found.extend(servers::short_lists(&graph));
        found.extend(requests::doubtful_requests(&graph, &mut reach));
        found.extend(belts::blind_eyes(&graph, &reach));
        found.extend(racks::loads_without_slot(&graph, &mut reach));
        found.extend(journeys::tours::needless_stop_fields(&graph));
        drop(reach);
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(traffic::overloads(&graph));
        }
    }
    once_per_place(found)
}

/// Merges the diagnostics that have one code and one span, and sorts them by span. A loop or
/// template makes many elements from one line, which should get one message.
pub fn once_per_place(found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut by_place = IndexMap::new();
    for diagnostic in found {
        let key = (diagnostic.span(), diagnostic.code);
        let (_, count) = by_place.entry(key).or_insert((diagnostic, 0_usize));
        *count += 1;
    }
    by_place.sort_keys();
    let mut merged = Vec::new();
    for (mut diagnostic, count) in by_place.into_values() {
        if count > 1 {
            diagnostic.message += &format!(" (and {} more like it here)", count - 1);
        }
        merged.push(diagnostic);
    }
    merged
}
