//! Offered loads, against hand calculations.

use diorama_check::offered_loads;

use super::{compiled, gives_what_it_marks};

/// The offered load of `work`, in percent.
pub(super) fn percent(text: &str) -> Option<f64> {
    let compiled = compiled(&format!("sink out; {text}"));
    let model = compiled
        .model
        .unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
    let work = model
        .elements
        .iter()
        .position(|element| element.name == "work")
        .unwrap();
    offered_loads(&model)[work].map(|load| (load.share * 1e8).round() / 1e6)
}

/// The offered load of `work` when it stands between a source and a sink.
pub(super) fn between(source: &str, work: &str, rest: &str) -> Option<f64> {
    percent(&format!(
        "source parts {{ {source} }}; station work {{ {work} }}; parts -> work -> out; {rest}"
    ))
}

#[test]
fn work_is_rate_times_mean_time_over_servers() {
    assert_eq!(
        between(
            "every: exponential(10 s)",
            "time: triangular(7 s, 10 s, 13 s), servers: 4",
            ""
        ),
        Some(25.0)
    );
    assert_eq!(
        between(
            "rate: 360/h, batch: uniform_int(1, 3)",
            "time: 12 s, batch: 4",
            ""
        ),
        Some(60.0)
    );
    assert_eq!(
        between(
            "rate: steps(at: [0, 6] h, values: [720, 240]/h, repeat: 1 day)",
            "time: 5 s",
            ""
        ),
        Some(50.0)
    );
}

#[test]
fn times_follow_types_and_attributes() {
    let types = "load A { with: { items: uniform_int(1, 5) } }; load B";
    let time = "time: if load is A { 2 s + load.items * uniform(1 s, 3 s) } else { 4 s }";
    // ¾ × 8 s + ¼ × 4 s
    assert_eq!(
        between(
            "every: 10 s, load: choice([A, B], weights: [3, 1])",
            time,
            types
        ),
        Some(70.0)
    );
    // The mean of 1, 4, 9, 16 and 25 is 11.
    assert_eq!(
        between(
            "every: 10 s, load: A",
            "time: load.items * load.items * 1 s",
            types
        ),
        Some(110.0)
    );
}

#[test]
fn shifts_and_repairs_count() {
    let day = "shift day { hours: [22 h..6 h] }";
    assert_eq!(
        between("every: 10 s", "time: 2 s, shift: day", day),
        Some(60.0)
    );
    assert_eq!(
        between("every: 10 s, shift: day", "time: 6 s", day),
        Some(20.0)
    );
    let with_breakdown = |fields: &str| {
        between(
            "every: 10 s",
            "time: 6 s",
            &format!("breakdown jam {{ of: work, {fields} }}"),
        )
    };
    assert_eq!(
        with_breakdown("after: exponential(1 h), repair: 30 min"),
        Some(90.0)
    );
    assert_eq!(
        with_breakdown("after: 3 h, repair: 1 h, clock: \"time\""),
        Some(80.0)
    );
    assert_eq!(
        with_breakdown("after: 60, repair: 1 min, clock: \"loads\""),
        Some(70.0)
    );
}

#[test]
fn loads_that_come_round_again_count() {
    // x = 1 + x/4 + (3x/4)/3, so each load comes twice.
    let model =
        "source parts { every: 10 s }; station work { time: 3 s }; station test { time: 1 s }
                 parts -> work; work -> work { weight: 1 }; work -> test { weight: 3 }
                 test -> work { weight: 1 }; test -> out { weight: 2 }";
    assert_eq!(percent(model), Some(60.0));
}

#[test]
fn two_conditions_on_one_attribute_keep_in_step() {
    let model = "load A { with: { big: chance(30 %) } }; source parts { every: 10 s, load: A }
                 buffer side; station work { time: 10 s }
                 parts -> side { when: load.big }; side -> work { when: load.big }
                 [parts, side, work] -> out { otherwise: true }";
    assert_eq!(percent(model), Some(30.0));
}

#[test]
fn stations_side_by_side_share_the_work() {
    let pair = |dispatch: &str| {
        percent(&format!(
            "source parts {{ every: 10 s, dispatch: \"{dispatch}\" }}; parts -> [work, slow] -> out
             station work {{ time: 10 s }}; station slow {{ time: 40 s }}"
        ))
    };
    assert_eq!(
        [pair("round_robin"), pair("first")],
        [Some(50.0), Some(80.0)]
    );
}

#[test]
fn an_element_passes_on_no_more_than_it_can_do() {
    let behind = |source: &str| {
        percent(&format!(
            "source parts {{ {source} }}; parts -> slow -> work -> out
             station slow {{ time: 20 s }}; station work {{ time: 15 s, queue: unlimited }}"
        ))
    };
    assert_eq!([behind("every: 10 s"), behind("")], [Some(75.0); 2]);
}

#[test]
fn packing_and_copying_change_the_flow() {
    let model = "source pallets; source cartons { every: 5 s }; combiner stack { time: 1 s }; separator cut { copies: 3 }
                 pallets -> stack; cartons -> stack { count: 4 }; stack -> cut -> work -> out; station work { time: 2 s }";
    assert_eq!(percent(model), Some(30.0));
}

#[test]
fn what_depends_on_the_run_is_unknown() {
    for source in [
        "",
        "every: 1 s, limit: 9",
        "arrivals: [0, 1] s",
        "every: 1 s, when_blocked: \"drop\"",
        "every: 1 s, when_blocked: \"wait\"",
    ] {
        assert_eq!(between(source, "time: 9 s", ""), None, "{source}");
    }
    assert_eq!(between("every: 1 s", "time: parts.content * 1 s", ""), None);
    for before in [
        "gate before { when: work.content < 5 }",
        "buffer before { patience: 9 s }",
    ] {
        let model = format!(
            "source parts {{ every: 1 s }}; {before}; station work {{ time: 9 s }}; parts -> before -> work -> out"
        );
        assert_eq!(percent(&model), None, "{before}");
    }
}

#[test]
fn overloaded_elements_get_a_warning() {
    gives_what_it_marks(
        "sink out; for i in 0..6 { source parts[i] { every: 10 s } }
         station full { time: 10 s }                      // warning: full, offered 100 %
         station nearly { time: 9.99 s }
         station changing { time: 12 s, setup: 1 s }      // warning: at least 120 %
         belt slow { length: 9 m, speed: 4 cm/s }         // warning: slow, 125 %
         resource ann                                     // warning: ann, 130 %
         station mill { time: 9 s, needs: ann }
         station lathe { time: 9 s, needs: ann, attended: 4 s }
         let all = [full, nearly, changing, slow, mill, lathe]
         for i in 0..6 { parts[i] -> all[i] -> out }",
    );
}

#[test]
fn a_fleet_is_offered_at_least_its_loaded_trips() {
    gives_what_it_marks(
        "node a { at: (0, 0) m }; node b { at: (30, 0) m }; path aisle { through: [a, b] }
         vehicle agv { count: 2, home: a, speed: 1 m/s, load_time: 6 s } // warning: agv, at least 180 %
         source parts { every: 10 s }; sink out
         parts -> out { by: agv, from: a, to: b }",
    );
}

#[test]
fn a_long_line_of_rework_loops_is_solved() {
    // Across each joint, x/2 forwards is 1 more than x/2 backwards. So x is 2 at the end, and 2
    // more at each step back.
    let model = "source parts { every: 1 h }; station work { time: 0.18 s }; for i in 0..4999 { station s[i] { time: 0 s } }
                 parts -> work; work -> [work, s[0]] { weight: 1 }; s[0] -> [work, s[1]] { weight: 1 }
                 for i in 1..4998 { s[i] -> [s[i - 1], s[i + 1]] { weight: 1 } }; s[4998] -> [s[4997], out] { weight: 1 }";
    assert!((percent(model).unwrap() - 50.0).abs() < 1e-4);
}
