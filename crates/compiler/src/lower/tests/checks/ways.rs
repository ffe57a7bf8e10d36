//! The checks that loads, vehicles and people have a way to where they must go.

use diorama_base::diagnostic::Code;

use super::{compiled, gives_what_it_marks};

#[test]
fn loads_need_a_way_out() {
    gives_what_it_marks(
        "source parts { every: 1 min }
         source idle { every: 1 min }       // error: idle, never leave
         buffer store                       // error: store, never leave
         station again { time: 1 s }        // error: again, never leave
         buffer perishing { patience: 1 h }
         buffer pallets { initial: 3 }
         station wash { time: 1 s }
         parts -> [store, again, perishing]
         again -> again
         pallets -> wash -> pallets",
    );
}

#[test]
fn a_loop_of_like_mistakes_gets_one_message() {
    gives_what_it_marks(
        "source parts { every: 1 min }
         for i in 0..50 { buffer lane[i] } // error: lane[0], 49 more
         parts -> lane",
    );
}

#[test]
fn nothing_is_said_that_follows_from_another_mistake() {
    gives_what_it_marks(
        "source parts
         station press { time: 8 }     // error: time
         station pack { time: 8 s }
         source crates { every: 1 min }
         station stuck { time: 8 s }   // error: stuck
         sink shipped
         parts -> press -> pack -> shiped // error: shipped
         crates -> stuck",
    );
}

#[test]
fn elements_that_no_load_reaches_get_a_warning() {
    gives_what_it_marks(
        "load A; load B
         source parts { every: 1 min, load: A }
         station spare { time: 1 s }   // warning: spare
         sink others                   // warning: others
         sink out
         parts -> out { when: load is A }
         parts -> others { otherwise: true }",
    );
}

#[test]
fn a_type_that_every_route_refuses_gets_a_warning() {
    gives_what_it_marks(
        "load A; load B
         source parts { every: 1 min, load: choice([A, B]) } // warning: `B`, refuses
         sink out
         parts -> out { when: load is A }",
    );
}

#[test]
fn gates_may_not_form_a_circle() {
    gives_what_it_marks(
        "source parts { every: 1 min }
         gate a { when: now > 1 s } // error: `a` and `b`, circle
         gate b { when: now > 1 s }
         gate c { when: now > 1 s } // error: `c`, itself
         gate d { when: now > 1 s }
         buffer rest { dwell: 1 s }
         parts -> a -> b -> [a, c]
         c -> [c, d]
         d -> rest -> d",
    );
}

#[test]
fn a_saturated_source_must_be_held_back() {
    let is_endless = |rest: &str| {
        let found = compiled(&format!("var n = 0; source parts; sink out; {rest}")).diagnostics;
        assert!(
            found
                .iter()
                .all(|found| !found.is_error() || found.code == Code::Endless),
            "{found:?}"
        );
        found.iter().any(|found| found.code == Code::Endless)
    };
    assert!(is_endless(
        "buffer store { dwell: 1 s }; parts -> store -> out"
    ));
    assert!(is_endless(
        "buffer store { capacity: 1 }; parts -> store -> out"
    ));
    assert!(is_endless(
        "station press { time: 1 s, queue: unlimited }; parts -> press -> out"
    ));
    assert!(is_endless(
        "station press { time: 0 s }; parts -> press -> out"
    ));
    assert!(is_endless(
        "station press { time: 1 s }; parts -> [press, out]; press -> out"
    ));
    assert!(is_endless(
        "gate light { open: 1 s, closed: 1 s }; parts -> light -> out"
    ));
    assert!(is_endless("parts -> [out, out] { weight: 1 }"));
    assert!(!is_endless(
        "buffer store { capacity: 1, dwell: 1 s }; parts -> store -> out"
    ));
    assert!(!is_endless(
        "station press { time: 1 s }; parts -> [press, out] { weight: 1 }; press -> out"
    ));
    assert!(!is_endless(
        "gate cards { when: n < 5 }; parts -> cards -> out"
    ));
    assert!(!is_endless("parts -> out { when: n < 5 }"));
}

#[test]
fn a_load_must_fit_the_belts_that_it_can_reach() {
    gives_what_it_marks(
        "load Beam { length: 3 m, with: { big: true } }; load Box { with: { big: false } }
         source parts { every: 1 min, load: choice([Beam, Box]) }
         belt by_type { length: 2 m, speed: 1 m/s }
         belt by_length { length: 2 m, speed: 1 m/s }
         belt by_attribute { length: 2 m, speed: 1 m/s }
         belt exact { length: 3 m, speed: 1 m/s }
         belt short { length: 2 m, speed: 1 m/s }              // error: Beam, short, 3 m
         belt zoned { length: 9 m, speed: 1 m/s, pitch: 2 m }  // error: Beam, pitch
         sink out
         parts -> by_type { when: load is Box and out.content == 0 }
         parts -> by_length { when: load.length < 1 m }
         parts -> by_attribute { when: not load.big }
         parts -> [exact, short, zoned]
         [by_type, by_length, by_attribute, exact, short, zoned] -> out",
    );
}

#[test]
fn an_eye_must_not_look_between_queued_loads() {
    // Queued loads stand from 9 to 10 m, 7.5 to 8.5 m, and so on.
    gives_what_it_marks(
        "load Crate { length: 1 m }
         source parts { every: 1 min, load: Crate }
         belt front { length: 4 m, speed: 1 m/s, gap: 50 cm }
         belt back { length: 6 m, speed: 1 m/s, gap: 50 cm, entry: \"inline\" }
         sensor at_tail { belt: back, distance: 5 m }
         sensor at_head { belt: back, distance: 4.5 m }
         sensor between { belt: back, distance: 4.7 m }  // warning: between, Crate, `distance: 4 m`
         sensor far_back { belt: front, distance: 2.8 m } // warning: far_back, `distance: 3.5 m`
         sensor sound { belt: front, distance: 2 m }
         station press { time: 1 s }
         sink out
         parts -> front -> back -> press -> out",
    );
}

#[test]
fn vehicles_and_people_need_a_way_on_the_paths() {
    gives_what_it_marks(
        "node a { at: (0, 0) m }; node b { at: (9, 0) m }; node island { at: (0, 9) m }
         path lane { through: [a, b], one_way: true }
         vehicle agv { home: a, speed: 1 m/s }
         vehicle stranded { home: b, speed: 1 m/s }
         vehicle flat { home: a, speed: 1 m/s, range: 1 km, charger: island, charge_time: 1 h } // error: island, charger
         resource ann { speed: 1 m/s, home: a }
         station near { time: 1 s, needs: ann, at: (8, 0) m }
         station far { time: 1 s, needs: ann, at: (0, 8) m }  // error: ann, island
         station nowhere { time: 1 s, needs: ann }            // error: ann, `at`
         source parts { every: 1 min }
         sink out
         parts -> near -> far -> nowhere -> out
         parts -> out { by: agv, from: a, to: b }
         parts -> out { by: agv, from: b, to: a }      // error: from `b` to `a`, out
         parts -> out { by: stranded, from: a, to: b } // error: from `b` to `a`, fetch
         parts -> out { by: flat, from: a, to: b }",
    );
}
