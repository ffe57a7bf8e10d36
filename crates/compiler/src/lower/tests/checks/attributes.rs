//! The check that every load type which reaches a formula has the attributes that it reads.

use super::gives_what_it_marks;

const MIXED: &str = "
    load Carton { with: { items: uniform_int(1, 5) } }; load Tote
    source parts { every: 1 min, load: choice([Carton, Tote]) }
    sink out";

#[test]
fn every_type_that_reaches_a_formula_has_what_it_reads() {
    gives_what_it_marks(&format!(
        "{MIXED}
         station pack {{ time: load.items * 1 s }}           // error: Tote, pack, items
         buffer store {{ order: load.items }}                // error: Tote, store
         tally sizes {{ on: out.enter, value: load.items }}  // error: Tote, out
         var n = 0
         on pack.finish {{ n = n + load.items }}             // error: Tote, pack
         parts -> pack -> store
         store -> out {{ when: load.items > 0 }}             // error: Tote, store"
    ));
}

#[test]
fn a_question_for_the_type_guards_what_follows() {
    gives_what_it_marks(&format!(
        "{MIXED}
         station a {{ time: if load is Carton {{ load.items * 1 s }} else {{ 1 s }} }}
         station b {{ time: if load is Tote or load.items > 2 {{ 1 s }} else {{ load.items * 1 s }} }}
         station c {{ time: if load is Tote {{ load.items * 1 s }} else {{ 1 s }} }} // error: Tote
         station d {{ time: load.items * 1 s }}
         tally sizes {{ on: out.enter, when: load is Carton, value: load.items }}
         var n = 0
         on a.finish {{ let counts = not (load is Tote); if counts {{ n = n + load.items }} }}
         parts -> a -> b -> c
         c -> out {{ when: load is Tote or load.items > 4 }}
         c -> d {{ otherwise: true }}
         d -> out"
    ));
}

#[test]
fn a_rule_that_always_assigns_gives_the_attribute() {
    let with_rule = |body: &str, mark: &str| {
        gives_what_it_marks(&format!(
            "{MIXED}; on parts.leave {{ {body} }}; parts -> pack -> out
             station pack {{ time: load.items * 1 s }} {mark}"
        ));
    };
    with_rule("load.items = 1", "");
    with_rule("if load is Tote { load.items = 1 }", "");
    with_rule("if chance(50 %) { load.items = 1 }", "// error: Tote");
}

#[test]
fn an_arrival_table_decides_the_types() {
    gives_what_it_marks(
        "load Order { with: { due: 0 s, rush: 0, lines: uniform_int(1, 3) } }; load Sample { with: { due: 0 s, rush: 0 } }
         source orders { arrivals: table(\"orders.csv\") } // warning: rush, empty
         station a { time: load.due }
         station b { time: load.lines * 1 s } // error: Sample, lines
         sink urgent; sink out
         orders -> a -> b
         b -> urgent { when: load.rush == 1 }
         b -> out { otherwise: true }",
    );
}

#[test]
fn carriers_and_their_contents_are_told_apart() {
    gives_what_it_marks(
        "load Pallet { with: { layers: 2 } }; load Carton { with: { items: 3 } }; load Label
         source pallets { every: 1 min, load: Pallet }
         source cartons { every: 1 min, load: Carton }
         source labels { every: 1 min, load: Label }
         combiner stack { time: load.layers * 1 s }
         station weigh { time: sum([c.items for c in load.contents]) * load.layers * 1 s }
         combiner mark
         station guarded { time: sum([c.items for c in load.contents if c is Carton]) * 1 s }
         station count { time: sum([c.items for c in load.contents]) * 1 s } // error: Label, items
         separator unstack { time: load.layers * 1 s }
         station empty { time: len([c.layers for c in load.contents]) * 1 s }
         station loose { time: load.items * 1 s }                            // error: Label, items
         sink out
         [pallets, cartons] -> stack
         stack -> weigh
         [weigh, labels] -> mark
         mark -> guarded -> count -> unstack
         unstack -> empty { when: load is Pallet }
         unstack -> loose { otherwise: true }
         [empty, loose] -> out",
    );
}
