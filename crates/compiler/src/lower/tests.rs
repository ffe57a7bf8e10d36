//! Tests of the compiler from text to IR, and what they share.

mod arrivals;
mod catalog;
mod checks;
mod limits;
mod overrides;
mod shortcuts;

use std::path::Path;

use diorama_base::source::MemoryFiles;
use diorama_ir as ir;

use crate::{Compiled, Overrides, compile};

fn compiled_with(files: MemoryFiles, text: &str, overrides: &Overrides) -> Compiled {
    compile(
        &files.with("model.flow", text),
        Path::new("model.flow"),
        overrides,
    )
}

fn compiled(text: &str) -> Compiled {
    compiled_with(MemoryFiles::default(), text, &Overrides::default())
}

impl Compiled {
    /// The model, which must have no errors.
    #[track_caller]
    fn sound(self) -> ir::Model {
        self.model
            .unwrap_or_else(|| panic!("{:#?}", self.diagnostics))
    }

    /// Asserts that there is just one diagnostic, and that its message or help has all these
    /// phrases.
    #[track_caller]
    fn says(self, phrases: &[&str]) -> Compiled {
        let [only] = &self.diagnostics[..] else {
            panic!("{:#?}", self.diagnostics)
        };
        let text = format!(
            "{}: {}",
            only.message,
            only.help.as_deref().unwrap_or_default()
        );
        assert!(
            phrases.iter().all(|phrase| text.contains(phrase)),
            "{phrases:?} are not in: {text}"
        );
        self
    }

    /// Asserts the same of an error.
    #[track_caller]
    fn refuses(self, phrases: &[&str]) {
        assert!(self.says(phrases).model.is_none());
    }
}

/// The values of the reports that are known before the run.
fn known_reports(model: &ir::Model) -> Vec<ir::Value> {
    model
        .reports
        .iter()
        .map(|report| report.formula.constant().unwrap().clone())
        .collect()
}

#[test]
fn elements_are_numbered_in_written_order_whatever_needs_them_first() {
    let model = compiled(
        "for i in 0..len(late) { sink early[i] }\nsink middle\nfor i in 0..2 { sink late[i] }",
    )
    .sound();
    let names: Vec<_> = model
        .elements
        .iter()
        .map(|element| element.name.as_str())
        .collect();
    assert_eq!(
        names,
        ["early[0]", "early[1]", "middle", "late[0]", "late[1]"]
    );
}

#[test]
fn only_the_load_types_that_are_used_join_a_model() {
    let model = compiled(
        "use std.loads\nsource a { arrivals: [0] s, load: Tote }\nbuffer b\nsink c\na -> b -> c",
    )
    .sound();
    assert_eq!(
        model
            .load_types
            .iter()
            .map(|each| each.name.as_str())
            .collect::<Vec<_>>(),
        ["Tote"]
    );
}

#[test]
fn the_hours_of_a_shift_are_wrapped_sorted_and_merged() {
    let hours = |fields: &str| {
        let model = compiled(&format!("shift s {{ {fields} }}")).sound();
        let ir::Kind::Shift(shift) = &model.elements[0].kind else {
            panic!()
        };
        shift
            .hours
            .iter()
            .map(|(from, to)| (from.seconds() / 3600.0, to.seconds() / 3600.0))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        hours("hours: [22 h..6 h, 5 h..8 h]"),
        [(0.0, 8.0), (22.0, 24.0)]
    );
    assert_eq!(hours("hours: 22 h..30 h"), [(0.0, 6.0), (22.0, 24.0)]);
    assert_eq!(
        hours("hours: [22 h..6 h, 166 h..2 h], repeat: 1 week"),
        [(0.0, 2.0), (22.0, 30.0), (166.0, 168.0)]
    );
}

#[test]
fn a_gate_s_offset_is_brought_into_its_cycle() {
    let model =
        compiled("gate g { open: 1 s, closed: 3 s, offset: -9 s }\nsink out\ng -> out").sound();
    let ir::Kind::Gate(ir::Gate::Cycle { offset, .. }) = model.elements[0].kind else {
        panic!()
    };
    assert_eq!(offset.seconds(), 3.0);
}

#[test]
fn a_distance_goes_to_the_sorter_that_it_fits() {
    let belts = "belt a { length: 3 m, speed: 1 m/s, accumulating: false }
                 belt b { length: 9 m, speed: 1 m/s, accumulating: false }\nsink out\n[a, b] -> out\n";
    let ends = |route: &str| {
        let route = compiled(&format!("{belts}{route}"))
            .sound()
            .routes
            .pop()
            .unwrap();
        [route.leaves_at, route.joins_at].map(|at| at.map(ir::Length::metres))
    };
    assert_eq!(ends("a -> b { distance: 5 m }"), [None, Some(5.0)]);
    assert_eq!(ends("b -> a { distance: 5 m }"), [Some(5.0), None]);
    assert_eq!(
        ends("a -> b { leaves_at: 1 m, joins_at: 2 m }"),
        [Some(1.0), Some(2.0)]
    );
}

#[test]
fn a_mistake_in_one_line_does_not_hide_a_dead_end_in_another() {
    let text = "source a { limit: 1 }\nstation b { time: 1 }\nsink c\na -> b -> c\nsource d { limit: 1 }\nbuffer e\nd -> e";
    let codes: Vec<_> = compiled(text)
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code.name())
        .collect();
    assert_eq!(codes, ["dimension", "dead_end"]);
}
