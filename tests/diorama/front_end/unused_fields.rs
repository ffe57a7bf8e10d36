//! `at`, `turn` and `color` either change something, or get a warning.

use diorama_replay::{Purpose, record};

use super::compiled;

/// Each word in capitals stands for a further field of its element.
const PLANT: &str = "
    node dock { at: (0, 0) m, NODE }; node rack { at: (9, 0) m }; path lane { through: [dock, rack], PATH }
    source parts { every: 2 s, SOURCE }; buffer stock { dwell: 1 s, BUFFER }; gate light { when: true, GATE }
    station press { time: 1 s, needs: setter, STATION }; belt infeed { length: 2 m, speed: 1 m/s, BELT }
    sink out { SINK }; sensor eye { belt: infeed, distance: 1 m, SENSOR }
    vehicle cart { home: dock, speed: 9 m/s, VEHICLE }
    resource setter { CREW }; resource fitter { speed: 1 m/s, home: dock, WALKING }
    shift day { hours: [0 h..8 h], SHIFT }; tally seen { on: out.enter, TALLY }
    breakdown jam { of: press, after: 2 s, repair: 0.1 s, BREAKDOWN }
    parts -> stock -> light -> press -> infeed
    infeed -> out { by: cart, from: dock, to: rack }
    run { duration: 8 s, fps: 1 }\n";
const KINDS: &str = "NODE PATH SOURCE BUFFER GATE STATION BELT SINK SENSOR VEHICLE CREW WALKING SHIFT TALLY BREAKDOWN";

fn plant(kind: &str, field: &str) -> String {
    KINDS.split(' ').fold(PLANT.to_owned(), |text, each| {
        text.replace(each, if each == kind { field } else { "" })
    })
}

fn codes(text: &str) -> Vec<&'static str> {
    compiled(text)
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code.name())
        .collect()
}

#[test]
fn a_field_gets_the_warning_just_where_it_leaves_the_recording_as_it_is() {
    let recording = |text: &str| {
        format!(
            "{:?}",
            record(&compiled(text).model.unwrap(), Purpose::Export).unwrap()
        )
    };
    let plain = recording(&plant("", ""));
    for kind in KINDS.split(' ') {
        for field in ["at: (30, 40) m", "turn: 35 deg", "color: \"red\""] {
            if kind != "NODE" || !field.starts_with("at") {
                let text = plant(kind, field);
                let expected: &[&str] = if recording(&text) == plain {
                    &["needless"]
                } else {
                    &[]
                };
                assert_eq!(codes(&text), expected, "{kind} with {field}");
            }
        }
    }
}

#[test]
fn a_field_that_the_model_reads_is_of_use() {
    let placed = plant("TALLY", "at: (3, 4) m");
    let [only] = &compiled(&placed).diagnostics[..] else {
        panic!("there is just one warning")
    };
    crate::sandbox::holds(
        &only.message,
        &["`at` does nothing here, since a tally is not drawn"],
    );
    for reader in [
        "report r = seen.at",
        "report r = seen.position",
        "object o { parent: seen }",
        "lamp l { at: seen }",
    ] {
        assert_eq!(codes(&format!("{placed}{reader}")), [""; 0], "{reader}");
    }
    assert_eq!(
        codes(&format!(
            "{}report r = day.color",
            plant("SHIFT", "color: \"red\"")
        )),
        [""; 0]
    );
    let family = "for i in 0..3 { shift s[i] { hours: [0 h..1 h], at: (i * 1 m, 0) } }\n";
    assert_eq!(
        (codes(family), codes(&format!("{family}report r = s[1].at"))),
        (vec!["needless"], vec![])
    );
}

#[test]
fn a_fleet_s_place_is_where_its_repairer_walks_to() {
    let repaired = "breakdown flat { of: cart, after: 1 s, repair: 1 s, by: fitter }";
    assert_eq!(
        codes(&(plant("VEHICLE", "at: (9, 0) m") + repaired)),
        [""; 0]
    );
}
